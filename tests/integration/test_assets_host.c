/* Living beside a host that has its own libuv loop and its own use of PhysicsFS. */
#include <stdio.h>
#include <string.h>

#include <physfs.h>
#include <uv.h>

#include "support/assets_fixture.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

static uv_loop_t loop;

static void start_on_loop(bool watch) {
    ck_assert_int_eq(uv_loop_init(&loop), 0);
    fixture_start((htch_assets_desc){.loop = &loop, .watch = watch});
}

static void stop_and_close_loop(void) {
    fixture_stop();
    ck_assert_int_eq(uv_run(&loop, UV_RUN_NOWAIT), 0);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}

/* [G11] [G2] With and without `watch`. */
START_TEST(the_loop_lives_just_while_loads_are_outstanding) {
    start_on_loop(_i == 1);
    fixture_write_image("game/a.png", 1, 1, 1);
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
    fixture_put("a.prefab", "{'components': {'a': {'b': '@a.png'}}}");
    ck_assert_int_eq(uv_loop_alive(&loop), 0);
    const char *const keys[] = {"a.prefab", "a.prefab", "missing.txt"};
    for (size_t i = 0; i < 3; i++) {
        load_result result;
        fixture_request(keys[i], 0, &result);
        ck_assert_int_ne(uv_loop_alive(&loop), 0);
        ck_assert_int_eq(uv_run(&loop, UV_RUN_DEFAULT), 0);
        assert_completed(&result, i < 2 ? HTCH_OK : HTCH_NOT_FOUND);
    }
    stop_and_close_loop();
}
END_TEST

/* [G11] */
START_TEST(a_cancelled_load_lets_the_loop_end) {
    start_on_loop(false);
    fixture_put("a.note", "block");
    load_result result;
    const htch_request request = fixture_request("a.note", 0, &result);
    fixture_await_decodes(1);
    assert_ok(htch_load_cancel(fixture.assets, request));
    ck_assert_int_eq(uv_run(&loop, UV_RUN_DEFAULT), 0);
    assert_completed(&result, HTCH_CANCELLED);
    stop_and_close_loop();
}
END_TEST

static void destroy_manager(uv_timer_t *timer) {
    fixture_stop();
    uv_close((uv_handle_t *)timer, NULL);
}

/* [G10] [G11] The timer is due all along, so it shows whether the library ever runs the loop. */
START_TEST(waits_leave_the_loop_alone_and_destroy_works_from_it) {
    start_on_loop(true);
    uv_timer_t timer;
    uv_timer_init(&loop, &timer);
    uv_timer_start(&timer, destroy_manager, 0, 0);
    fixture_put("a.txt", "a");
    fixture_put("b.note", "block");
    load_result results[2];
    fixture_request("a.txt", 0, &results[0]);
    fixture_wait();
    fixture_cache("a.txt");
    assert_completed(&results[0], HTCH_OK);
    ck_assert_ptr_nonnull(fixture.assets);

    fixture_request("b.note", 0, &results[1]);
    ck_assert_int_eq(uv_run(&loop, UV_RUN_DEFAULT), 0);
    assert_completed(&results[1], HTCH_SHUT_DOWN);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}
END_TEST

static void run_loop_inside(const char *what) {
    if (strcmp(what, "sweep") == 0) {
        uv_run(&loop, UV_RUN_NOWAIT);
    } else if (strcmp(what, "done") == 0) {
        assert_status(htch_assets_update(fixture.assets), HTCH_INVALID);
        assert_status(htch_assets_destroy(fixture.assets), HTCH_INVALID);
    }
}

/* [G3] */
START_TEST(completions_on_the_loop_respect_the_gate) {
    start_on_loop(false);
    fixture.on_event = run_loop_inside;
    load_result result;
    fixture_request("missing.txt", 0, &result);
    assert_ok(htch_assets_sweep(fixture.assets));
    ck_assert_uint_eq(result.calls, 0);
    ck_assert_int_eq(uv_run(&loop, UV_RUN_DEFAULT), 0);
    assert_completed(&result, HTCH_NOT_FOUND);
    stop_and_close_loop();
}
END_TEST

static void close_once_reloaded(uv_timer_t *timer) {
    if (fixture.reloads > 0) {
        uv_close((uv_handle_t *)timer, NULL);
    }
}

/* [A9] */
START_TEST(hot_reload_works_from_the_loop_alone) {
    start_on_loop(true);
    scratch_write_text("game/a.txt", "old");
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
    const htch_asset asset = fixture_load("a.txt");
    uv_timer_t keep_alive;
    uv_timer_init(&loop, &keep_alive);
    uv_timer_start(&keep_alive, close_once_reloaded, 10, 10);
    ck_assert_int_eq(rename(scratch_write_text("a.txt", "newer"), scratch_path("game/a.txt")), 0);
    ck_assert_int_eq(uv_run(&loop, UV_RUN_DEFAULT), 0);
    ck_assert_str_eq(fixture_text(asset), "newer");
    stop_and_close_loop();
}
END_TEST

static size_t count_host_root(void) {
    char **names = PHYSFS_enumerateFiles("/");
    size_t count = 0;
    while (names[count] != NULL) {
        count++;
    }
    PHYSFS_freeList(names);
    return count;
}

/* [G7] Both mount the same archive. */
START_TEST(a_hosts_physfs_is_undisturbed) {
    const char *path = zip_of_text("game.zip", "a.txt", "shared");
    ck_assert(PHYSFS_init(NULL) && PHYSFS_mount(path, NULL, 1));
    start_on_loop(false);
    assert_status(htch_load(fixture.assets, "a.txt", NULL), HTCH_NOT_FOUND);
    assert_ok(htch_mount(fixture.assets, path, NULL));
    assert_ok(htch_mount(fixture.assets, zip_of_text("ours.zip", "b.txt", "ours"), NULL));
    ck_assert_str_eq(fixture_text(fixture_cache("a.txt")), "shared");
    ck_assert(!PHYSFS_exists("b.txt"));
    ck_assert_uint_le(count_host_root(), 2);
    stop_and_close_loop();

    ck_assert(PHYSFS_isInit() && PHYSFS_exists("a.txt"));
    ck_assert_uint_eq(count_host_root(), 1);
    ck_assert(PHYSFS_deinit());
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_loop_test(tests, the_loop_lives_just_while_loads_are_outstanding, 0, 2);
    tcase_add_test(tests, a_cancelled_load_lets_the_loop_end);
    tcase_add_test(tests, waits_leave_the_loop_alone_and_destroy_works_from_it);
    tcase_add_test(tests, completions_on_the_loop_respect_the_gate);
    tcase_add_test(tests, hot_reload_works_from_the_loop_alone);
    tcase_add_test(tests, a_hosts_physfs_is_undisturbed);
}
