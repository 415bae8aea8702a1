/* The manager's lock is free while a thread looks at the disk. A test makes the disk slow by
 * holding the lock of the file system, which every look-up needs. */
#include <uv.h>

#include "assets/state.h"
#include "files/file_stack.h"
#include "support/assets_fixture.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

/* Only a look-up tells whether this is a file or a frame. */
#define FRAME "body.atlas#leg"
#define PAUSE_MS 50
#define PATIENCE_MS 2000

static void start_with_atlas(void) {
    fixture_start((htch_assets_desc){.workers = 1});
    fixture_put("body.atlas", "b.png\nleg\n bounds: 0, 0, 2, 2\n");
    fixture_put_image("b.png", 2, 2, 1);
}

/* Gives the other thread time to reach the disk first. */
static bool finds_manager_free(void) {
    uv_sleep(PAUSE_MS);
    for (int waited = 0; waited < PATIENCE_MS; waited++) {
        if (uv_mutex_trylock(&fixture.assets->lock) == 0) {
            uv_mutex_unlock(&fixture.assets->lock);
            return true;
        }
        uv_sleep(1);
    }
    return false;
}

/* [U4] [E3] */
START_TEST(a_worker_looks_up_a_dependency_unlocked) {
    start_with_atlas();
    fixture_put("a.note", "needs:" FRAME);
    fixture_block_worker();
    load_result result = {0};
    fixture_request("a.note", 0, &result);
    uv_mutex_lock(&fixture.assets->files->lock);
    fixture_unblock();
    fixture_await_decodes(2);
    const bool is_free = finds_manager_free();
    uv_mutex_unlock(&fixture.assets->files->lock);
    ck_assert(is_free);
    fixture_wait();
    assert_completed(&result, HTCH_OK);
}
END_TEST

static atomic_bool is_disk_slow, was_manager_free;

static void be_slow_disk(void *unused) {
    (void)unused;
    uv_mutex_lock(&fixture.assets->files->lock);
    is_disk_slow = true;
    was_manager_free = finds_manager_free();
    uv_mutex_unlock(&fixture.assets->files->lock);
}

/* [E3] */
START_TEST(a_request_looks_up_its_key_unlocked) {
    start_with_atlas();
    uv_thread_t disk;
    ck_assert_int_eq(uv_thread_create(&disk, be_slow_disk, NULL), 0);
    while (!is_disk_slow) {
        uv_sleep(1);
    }
    fixture_cache(FRAME);
    ck_assert_int_eq(uv_thread_join(&disk), 0);
    ck_assert(was_manager_free);
}
END_TEST

/* [U3] [E3] The owner does not look, but has the workers follow such a reference again. */
START_TEST(a_mount_makes_a_file_of_a_pending_frame) {
    start_with_atlas();
    fixture_put("a.note", "needs:" FRAME);
    load_result result = {0};
    fixture_request("a.note", 0, &result);
    while (fixture_stats().loading < 2) {
        uv_sleep(1);
    }
    assert_ok(htch_mount(fixture.assets, zip_of_text("mod.zip", FRAME, "a file"), NULL));
    fixture_wait();
    assert_completed(&result, HTCH_OK);
    const htch_asset dependency = htch__asset_dependency(fixture.assets, result.asset, 0);
    ck_assert_str_eq(fixture_text(dependency), "a file");
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, a_worker_looks_up_a_dependency_unlocked);
    tcase_add_test(tests, a_request_looks_up_its_key_unlocked);
    tcase_add_test(tests, a_mount_makes_a_file_of_a_pending_frame);
}
