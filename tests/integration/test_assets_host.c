/* Living beside a host that has its own libuv loop and its own use of PhysicsFS. */
#include <stdio.h>
#include <string.h>

#if !defined(_WIN32)
#include <unistd.h>
#endif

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
    ck_assert_int_eq(
        scratch_rename(scratch_write_text("a.txt", "newer"), scratch_path("game/a.txt")), 0);
    ck_assert_int_eq(uv_run(&loop, UV_RUN_DEFAULT), 0);
    ck_assert_str_eq(fixture_text(asset), "newer");
    stop_and_close_loop();
}
END_TEST

static void pass_time(uv_timer_t *timer) {
    if (fixture_stats().sweeps == 2) {
        uv_close((uv_handle_t *)timer, NULL);
    }
    fixture.now += 0.005;
}

/* [W6] No load is outstanding: only the host's own timer keeps the loop going. */
START_TEST(sweeps_and_the_budget_work_with_no_load_outstanding) {
    ck_assert_int_eq(uv_loop_init(&loop), 0);
    fixture_start((htch_assets_desc){.loop = &loop, .memory_budget = 150, .sweep_interval = 0.02});
    fixture_put("a.note", "size:100");
    fixture_put("b.note", "size:100");
    const htch_asset assets[] = {fixture_load("a.note"), fixture_load("b.note")};
    uv_timer_t timer;
    uv_timer_init(&loop, &timer);
    uv_timer_start(&timer, pass_time, 5, 5);
    uv_run(&loop, UV_RUN_NOWAIT);
    fixture_forget();
    assert_ok(htch_asset_release(fixture.assets, assets[0]));
    assert_ok(htch_asset_release(fixture.assets, assets[1]));
    ck_assert_int_eq(uv_run(&loop, UV_RUN_DEFAULT), 0);
    assert_traced("unload:a.note unload:b.note sweep sweep");
    stop_and_close_loop();
}
END_TEST

static size_t turns;

static void on_turn(uv_check_t *check) {
    (void)check;
    turns++;
}

static void close_timer(uv_timer_t *timer) {
    uv_close((uv_handle_t *)timer, NULL);
}

static void wait_on_loop_inside(const char *what) {
    if (strcmp(what, "done") == 0 || strcmp(what, "sweep") == 0) {
        fixture.on_event = NULL;
        static load_result inner;
        fixture_request("missing.txt", 0, &inner);
        uv_timer_t timer;
        uv_timer_init(&loop, &timer);
        uv_timer_start(&timer, close_timer, 50, 0);
        while (!uv_is_closing((uv_handle_t *)&timer)) {
            uv_run(&loop, strcmp(what, "done") == 0 ? UV_RUN_DEFAULT : UV_RUN_ONCE);
        }
        uv_run(&loop, UV_RUN_NOWAIT);
        ck_assert_uint_eq(inner.calls, 0);
    }
}

/* [W5] From a completion, and from a callback that is outside any update. */
START_TEST(a_callback_that_runs_the_loop_again_does_not_spin) {
    start_on_loop(false);
    uv_check_t counter;
    uv_check_init(&loop, &counter);
    uv_check_start(&counter, on_turn);
    uv_unref((uv_handle_t *)&counter);
    fixture.on_event = wait_on_loop_inside;
    load_result outer;
    fixture_request("missing.txt", 0, &outer);
    if (_i == 1) {
        assert_ok(htch_assets_sweep(fixture.assets));
        fixture_forget();
    }
    ck_assert_int_eq(uv_run(&loop, UV_RUN_DEFAULT), 0);
    assert_traced("done:missing.txt(not_found) done:missing.txt(not_found)");
    ck_assert_uint_le(turns, 20);
    uv_close((uv_handle_t *)&counter, NULL);
    stop_and_close_loop();
}
END_TEST

static size_t closed_handles;

static void count_closed(uv_handle_t *handle) {
    (void)handle;
    closed_handles++;
}

static void close_any(uv_handle_t *handle, void *count) {
    *(size_t *)count += 1;
    uv_close(handle, count_closed);
}

/* [G11] The manager ends while its handles are closing, and after the loop itself has closed. */
START_TEST(a_host_may_close_every_handle_of_its_loop) {
    start_on_loop(true);
    fixture_put("a.note", "block");
    load_result result;
    fixture_request("a.note", 0, &result);
    size_t handles = 0;
    uv_walk(&loop, close_any, &handles);
    if (_i == 0) {
        fixture_stop();
    }
    ck_assert_int_eq(uv_run(&loop, UV_RUN_DEFAULT), 0);
    ck_assert_uint_eq(closed_handles, handles);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
    if (_i == 1) {
        fixture_unblock();
        fixture_wait();
    }
    assert_completed(&result, _i == 0 ? HTCH_SHUT_DOWN : HTCH_OK);
}
END_TEST

#if !defined(_WIN32)

/* [G5] The test has a process of its own. */
START_TEST(closed_standard_streams_are_not_taken_for_other_files) {
    scratch_write_text("game/a.txt", "a");
    ck_assert(close(STDIN_FILENO) == 0 && close(STDOUT_FILENO) == 0);
    fixture_start((htch_assets_desc){.watch = true});
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
    ck_assert_str_eq(fixture_text(fixture_cache("a.txt")), "a");
    ck_assert_int_eq(write(STDOUT_FILENO, "lost", 4), -1);
}
END_TEST

#endif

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
    tcase_add_test(tests, sweeps_and_the_budget_work_with_no_load_outstanding);
    tcase_add_loop_test(tests, a_callback_that_runs_the_loop_again_does_not_spin, 0, 2);
    tcase_add_loop_test(tests, a_host_may_close_every_handle_of_its_loop, 0, 2);
#if !defined(_WIN32)
    tcase_add_test(tests, closed_standard_streams_are_not_taken_for_other_files);
#endif
    tcase_add_test(tests, a_hosts_physfs_is_undisturbed);
}
