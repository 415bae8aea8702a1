/* A manager on a loop of the game's own, and a game's test that holds or fails reads. */
#include <string.h>

#include <uv.h>

#include "support/assets_fixture.h"
#include "support/scratch.h"

static atomic_size_t wakes;
static uv_sem_t woken;

static void wake(void *user) {
    atomic_fetch_add(&wakes, 1);
    uv_sem_post(user);
}

static void start_with_wake(htch_assets_desc desc) {
    ck_assert_int_eq(uv_sem_init(&woken, 0), 0);
    fixture_start(desc);
    assert_ok(htch_assets_set_wake(fixture.assets, wake, &woken));
}

/* The whole of a game's loop. The clock stands still, so only a wake ends its sleep. */
static void run_until(const size_t *count, size_t goal) {
    while (*count < goal) {
        if (htch_assets_next_due(fixture.assets) > 0) {
            uv_sem_wait(&woken);
        }
        assert_ok(htch_assets_update(fixture.assets));
    }
}

/* [W2] */
START_TEST(the_next_due_time_is_now_or_the_next_sweep) {
    fixture_start((htch_assets_desc){.sweep_interval = 10, .memory_budget = 50});
    fixture.now = 4;
    ck_assert_double_eq(htch_assets_next_due(fixture.assets), 6);
    fixture_put("a.note", "size:100");
    const htch_asset asset = fixture_load("a.note");
    assert_ok(htch_assets_update(fixture.assets));
    ck_assert_double_eq(htch_assets_next_due(fixture.assets), 6);

    load_result hit;
    fixture_request("a.note", 0, &hit);
    ck_assert_double_eq(htch_assets_next_due(fixture.assets), 0);
    assert_ok(htch_assets_update(fixture.assets));
    assert_ok(htch_asset_release(fixture.assets, asset));
    ck_assert_double_eq(htch_assets_next_due(fixture.assets), 6);
    assert_ok(htch_asset_release(fixture.assets, asset));
    ck_assert_double_eq(htch_assets_next_due(fixture.assets), 0);
    assert_ok(htch_assets_update(fixture.assets));

    fixture.now = 11;
    ck_assert_double_eq(htch_assets_next_due(fixture.assets), 0);
    assert_ok(htch_assets_update(fixture.assets));
    ck_assert_double_eq(htch_assets_next_due(fixture.assets), 10);

    fixture_start((htch_assets_desc){.sweep_interval = HTCH_FOREVER});
    ck_assert(isinf(htch_assets_next_due(fixture.assets)) && isinf(htch_assets_next_due(NULL)));
}
END_TEST

/* [W3] */
START_TEST(results_and_changed_files_wake_the_game) {
    start_with_wake((htch_assets_desc){.watch = true});
    scratch_write_text("game/a.note", "needs:b.note");
    scratch_write_text("game/b.note", "");
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
    load_result result;
    fixture_request("a.note", 0, &result);
    run_until(&result.calls, 1);
    scratch_write_text("game/b.note", "edited");
    run_until(&fixture.reloads, 1);
}
END_TEST

/* [W3] */
START_TEST(only_a_call_that_makes_work_wakes_the_game) {
    start_with_wake((htch_assets_desc){0});
    fixture_put("a.note", "size:100");
    fixture_cache("a.note");
    assert_ok(htch_assets_update(fixture.assets));
    assert_ok(htch_assets_add_weight(fixture.assets, 1));
    ck_assert_uint_eq(wakes, 0);
    assert_ok(htch_assets_set_memory_budget(fixture.assets, 1));
    ck_assert_uint_eq(wakes, 1);
    assert_ok(htch_assets_update(fixture.assets));
    assert_ok(htch_assets_add_weight(fixture.assets, 9));
    ck_assert_uint_eq(wakes, 2);
    assert_ok(htch_assets_update(fixture.assets));

    assert_ok(htch_assets_set_wake(fixture.assets, NULL, NULL));
    assert_ok(htch_assets_add_weight(fixture.assets, 10));
    ck_assert_uint_eq(wakes, 2);
}
END_TEST

static htch_status verdict;
static size_t asks;
static uv_thread_t owner;

static htch_status judge_leaf(const char *key, void *user) {
    (void)user;
    const uv_thread_t self = uv_thread_self();
    ck_assert(uv_thread_equal(&self, &owner));
    assert_status(htch_assets_update(fixture.assets), HTCH_INVALID);
    const bool is_leaf = strcmp(key, "base.prefab") == 0;
    asks += is_leaf ? 1 : 0;
    return is_leaf ? verdict : HTCH_OK;
}

static void start_judging(htch_status status) {
    fixture_start((htch_assets_desc){0});
    fixture_put("ship.prefab", "{'base': '@base.prefab'}");
    fixture_put("base.prefab", "{}");
    owner = uv_thread_self();
    verdict = status;
    assert_ok(htch_assets_on_read(fixture.assets, judge_leaf, NULL));
}

/* [W9] It is then let go, failed, cancelled or shut down. */
START_TEST(a_held_read_is_asked_about_once_in_each_update) {
    static const htch_status endings[] = {HTCH_OK, HTCH_IO_ERROR, HTCH_CANCELLED, HTCH_SHUT_DOWN};
    start_judging(HTCH_NOT_LOADED);
    load_result result;
    const htch_request request = fixture_request("ship.prefab", 0, &result);
    fixture_update_until(&asks, 1);
    assert_ok(htch_assets_update(fixture.assets));
    ck_assert_uint_eq(asks, 2);
    ck_assert_double_le(htch_assets_next_due(fixture.assets), 0.01);
    assert_status(htch_assets_wait(fixture.assets, 0.02), HTCH_TIMED_OUT);
    ck_assert_uint_eq(fixture_stats().files_read, 1);

    if (endings[_i] == HTCH_SHUT_DOWN) {
        fixture_stop();
    } else if (endings[_i] == HTCH_CANCELLED) {
        assert_ok(htch_load_cancel(fixture.assets, request));
        fixture_wait();
    } else {
        verdict = endings[_i];
        fixture_wait();
    }
    assert_completed(&result, endings[_i]);
    if (endings[_i] == HTCH_IO_ERROR) {
        assert_mentions(result.error, "base.prefab: on_read failed its read");
    }
}
END_TEST

/* [W9] Also a read that was held before the blocking load. */
START_TEST(a_held_read_fails_a_blocking_load) {
    start_judging(HTCH_NOT_LOADED);
    if (_i == 1) {
        assert_ok(htch_load_async(fixture.assets, "ship.prefab", NULL, NULL));
        fixture_update_until(&asks, 1);
    }
    assert_status(htch_load(fixture.assets, "ship.prefab", NULL), HTCH_NOT_LOADED);
    assert_ok(htch_assets_on_read(fixture.assets, NULL, NULL));
    assert_ok(htch_load(fixture.assets, "ship.prefab", NULL));
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, the_next_due_time_is_now_or_the_next_sweep);
    tcase_add_test(tests, results_and_changed_files_wake_the_game);
    tcase_add_test(tests, only_a_call_that_makes_work_wakes_the_game);
    tcase_add_loop_test(tests, a_held_read_is_asked_about_once_in_each_update, 0, 4);
    tcase_add_loop_test(tests, a_held_read_fails_a_blocking_load, 0, 2);
}
