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

static uv_thread_t stuck_disk;
static atomic_bool is_test_done, has_disk_given_up;

static void be_stuck_disk(void *unused) {
    (void)unused;
    uv_mutex_lock(&fixture.assets->files->lock);
    is_disk_slow = true;
    for (int waited = 0; waited < PATIENCE_MS && !is_test_done; waited++) {
        uv_sleep(1);
    }
    has_disk_given_up = !is_test_done;
    uv_mutex_unlock(&fixture.assets->files->lock);
}

static void stop_disk(void) {
    ck_assert_int_eq(uv_thread_create(&stuck_disk, be_stuck_disk, NULL), 0);
    while (!is_disk_slow) {
        uv_sleep(1);
    }
}

static void assert_nothing_waited_for_disk(void) {
    is_test_done = true;
    ck_assert_int_eq(uv_thread_join(&stuck_disk), 0);
    ck_assert(!has_disk_given_up);
}

typedef struct picture_frame {
    htch_asset image;
} picture_frame;

static htch_world *create_world(const char *asset_type) {
    static const htch_field fields[] = {HTCH_FIELD(picture_frame, image, HTCH_FIELD_ASSET)};
    const htch_component_desc desc = {
        .name = "frame", .size = sizeof(picture_frame), .fields = fields, .field_count = 1};
    htch_world *world = NULL;
    htch_component frame;
    assert_ok(htch_world_create(fixture.assets, NULL, &world));
    assert_ok(htch_component_register(world, &desc, &frame));
    assert_ok(
        htch_field_describe(world, frame, "image", &(htch_field_desc){.asset_type = asset_type}));
    return world;
}

/* [U4] [E3] [V2] The key is a frame, a file, or a frame again now that its file has gone. */
START_TEST(an_update_knows_a_frame_from_a_file_without_the_disk) {
    start_with_atlas();
    if (_i > 0) {
        fixture_put(FRAME, "a file");
        fixture_cache(FRAME);
    }
    if (_i == 2) {
        assert_ok(htch_unput(fixture.assets, FRAME));
    }
    fixture_put("a.prefab", "{\"components\": {\"frame\": {\"image\": \"@" FRAME "\"}}}");
    fixture_cache("a.prefab");
    const htch_asset loaded = htch_asset_find(fixture.assets, FRAME);
    htch_world *world = create_world(_i == 1 ? "bytes" : "texture");
    const htch_pool pool = htch_pool_of(world, "a.prefab");
    assert_ok(htch_pool_open(world, pool, NULL));
    stop_disk();
    assert_ok(htch_pool_wait(world, pool, HTCH_FOREVER));
    const htch_asset found = htch__assets_find(fixture.assets, FRAME);
    assert_nothing_waited_for_disk();
    ck_assert(found.id != 0 && found.id == loaded.id);
    assert_ok(htch_world_destroy(world));
}
END_TEST

static bool is_looking_up_a_link(void) {
    htch__assets_lock(fixture.assets);
    const bool is_looking = htch__table_get(&fixture.assets->index.by_key, "b.prefab") != NULL;
    htch__assets_unlock(fixture.assets);
    return is_looking;
}

/* [A4] [R2] */
START_TEST(a_worker_that_looks_up_a_link_holds_no_prefab) {
    fixture_start((htch_assets_desc){.workers = 1});
    fixture_put("a.prefab", "{\"components\": {\"frame\": {\"image\": \"@b.prefab\"}}}");
    htch_world *world = create_world(NULL);
    const htch_pool pool = htch_pool_of(world, "a.prefab");
    fixture_block_worker();
    assert_ok(htch_pool_open(world, pool, NULL));
    stop_disk();
    fixture_unblock();
    while (!is_looking_up_a_link()) {
        uv_sleep(1);
    }
    assert_ok(htch_pool_close(world, pool));
    assert_ok(htch_wait(world, HTCH_FOREVER));
    const bool is_loaded = htch_is_loaded(fixture.assets, "a.prefab");
    assert_nothing_waited_for_disk();
    ck_assert(!is_loaded);
    assert_ok(htch_world_destroy(world));
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, a_worker_looks_up_a_dependency_unlocked);
    tcase_add_test(tests, a_request_looks_up_its_key_unlocked);
    tcase_add_test(tests, a_mount_makes_a_file_of_a_pending_frame);
    tcase_add_loop_test(tests, an_update_knows_a_frame_from_a_file_without_the_disk, 0, 3);
    tcase_add_test(tests, a_worker_that_looks_up_a_link_holds_no_prefab);
}
