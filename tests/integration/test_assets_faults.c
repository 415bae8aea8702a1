/* Memory that runs out, and threads that cannot start. The fixture checks for leaks. */
#include <string.h>

#include <uv.h>

#include "support/assets_fixture.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

#define SHEET(x) "{\"frames\": {\"a\": {\"frame\": {\"x\": " #x ", \"y\": 0, \"w\": 1, \"h\": 1}}}}"

static size_t threads_left = SIZE_MAX;

/* Stands in for uv_thread_create, for the library in this program. */
int faulty_thread_create(uv_thread_t *tid, uv_thread_cb entry, void *arg) {
    if (threads_left == 0) {
        return UV_EAGAIN;
    }
    threads_left--;
    return uv_thread_create_ex(tid, &(uv_thread_options_t){0}, entry, arg);
}

/* [G5] Three workers, and then the watcher. */
START_TEST(a_thread_that_cannot_start_fails_create) {
    for (size_t started = 0; started < 4; started++) {
        fixture_reset();
        threads_left = started;
        ck_assert(fixture_create((htch_assets_desc){.workers = 3, .watch = true}) != HTCH_OK);
        assert_mentions(htch_last_error(), "cannot start");
        ck_assert_ptr_null(fixture.assets);
    }
    threads_left = SIZE_MAX;
}
END_TEST

static const char *archive;

static void write_files(void) {
    zip_builder zip = {0};
    zip_add_text(&zip, "level.note", "needs:ship.prefab needs:plain.txt");
    zip_add_text(&zip, "ship.prefab", "{\"base\": \"@base.prefab\"}");
    zip_add_text(&zip, "base.prefab", "{\"components\": {\"a\": {\"b\": \"@s.json#a\"}}}");
    zip_add_text(&zip, "s.json", SHEET(0));
    zip_add_text(&zip, "plain.txt", "plain");
    zip_add_text(&zip, "loop.note", "needs:loop.note");
    archive = zip_save(&zip, "archives/game.zip");
    fixture_write_image("game/s.png", 2, 1, 1);
}

static bool is_ok_or_out_of_memory(htch_status status) {
    ck_assert_msg(status == HTCH_OK || status == HTCH_NO_MEMORY, "%s", htch_last_error());
    return status == HTCH_OK;
}

static bool mount_files(void) {
    return is_ok_or_out_of_memory(htch_mount(fixture.assets, archive, NULL)) &&
           is_ok_or_out_of_memory(htch_mount(fixture.assets, scratch_path("game"), NULL));
}

static void load_a_level(void) {
    const char *const keys[] = {"level.note", "loop.note", "missing.txt"};
    const htch_status expected[] = {HTCH_OK, HTCH_BAD_DATA, HTCH_NOT_FOUND};
    load_result results[3] = {0};
    bool is_accepted[3];
    for (size_t i = 0; i < 3; i++) {
        const htch_load_desc desc = {.on_complete = fixture_record, .user = &results[i]};
        is_accepted[i] =
            is_ok_or_out_of_memory(htch_load_async(fixture.assets, keys[i], &desc, NULL));
    }
    fixture_wait();
    for (size_t i = 0; i < 3; i++) {
        ck_assert_uint_eq(results[i].calls, is_accepted[i]);
        if (is_accepted[i] && results[i].status != HTCH_NO_MEMORY) {
            assert_completed(&results[i], expected[i]);
        }
    }
}

/* [G5] Once, and from then on. Afterwards the same manager works again. */
START_TEST(every_allocation_of_a_load_fails_in_turn) {
    write_files();
    size_t failures = 1;
    for (size_t skipped = 0; failures > 0; skipped++) {
        fixture_reset();
        test_allocator_fail(&fixture.heap, skipped, _i == 0 ? 1 : SIZE_MAX);
        if (is_ok_or_out_of_memory(fixture_create((htch_assets_desc){.workers = 1})) &&
            mount_files()) {
            load_a_level();
            test_allocator_fail(&fixture.heap, 0, 0);
            fixture_load("level.note");
        }
        failures = atomic_load(&fixture.heap.failures);
        test_allocator_fail(&fixture.heap, 0, SIZE_MAX);
    }
}
END_TEST

/* [G5] [A9] Either version is whole, and the next change brings the new one. */
START_TEST(every_allocation_of_a_reload_fails_in_turn) {
    write_files();
    size_t failures = 1;
    for (size_t skipped = 0; failures > 0; skipped++) {
        fixture_start((htch_assets_desc){.workers = 1, .watch = true});
        ck_assert(mount_files());
        fixture_load("level.note");
        const htch_asset sprite = fixture_load("s.json#a");
        fixture_put("s.json", SHEET(1));
        fixture_put("base.prefab", "{'components': {'a': {'b': '@plain.txt'}}}");
        fixture_put_image("s.png", 2, 1, 2);
        test_allocator_fail(&fixture.heap, skipped, _i == 0 ? 1 : SIZE_MAX);
        fixture_wait();
        ck_assert_int_eq(htch_asset_texture(fixture.assets, sprite)->width, 2);
        test_allocator_fail(&fixture.heap, 0, 0);
        failures = atomic_load(&fixture.heap.failures);

        fixture_put("unrelated.txt", "");
        fixture_wait();
        const htch_frame *frame = htch_asset_frames(fixture.assets, sprite, NULL);
        ck_assert(frame->x == 1 && frame->texture->pixels[0] == 2);
    }
}
END_TEST

/* [G5] [A9] */
START_TEST(a_watch_that_cannot_be_set_gives_way_to_polling) {
    fixture_start((htch_assets_desc){.watch = true});
    scratch_write_text("game/a.txt", "old");
    for (size_t skipped = 0; fixture.logs == 0; skipped++) {
        (void)htch_unmount(fixture.assets, scratch_path("game"));
        test_allocator_fail(&fixture.heap, skipped, SIZE_MAX);
        is_ok_or_out_of_memory(htch_mount(fixture.assets, scratch_path("game"), NULL));
        test_allocator_fail(&fixture.heap, 0, 0);
    }
    assert_mentions(fixture.log, "every second");
    const htch_asset asset = fixture_load("a.txt");
    scratch_write_text("game/a.txt", "newer");
    while (strcmp(fixture_text(asset), "newer") != 0) {
        fixture_update_until(&fixture.reloads, fixture.reloads + 1);
    }
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, a_thread_that_cannot_start_fails_create);
    tcase_add_loop_test(tests, every_allocation_of_a_load_fails_in_turn, 0, 2);
    tcase_add_loop_test(tests, every_allocation_of_a_reload_fails_in_turn, 0, 2);
    tcase_add_test(tests, a_watch_that_cannot_be_set_gives_way_to_polling);
}
