/* Loading a level: linked opens, and one pool's progress and wait. */
#include <string.h>

#include "support/game.h"

#define LINKED_PREFAB                                                                              \
    "{'pool': {'prewarm': %d}, 'components': {'probe': {'name': '%s'}, 'body': {'link': '@%s'}}}"

static htch_pool ships, shots, sparks;
static const char *held_key;

/* A ship links to a shot, that to a spark, and that back to the ship. */
static void define_level(void) {
    ships = put_prefab("ship.prefab", LINKED_PREFAB, 2, "ship", "shot.prefab");
    shots = put_prefab("shot.prefab", LINKED_PREFAB, 60, "shot", "spark.prefab");
    sparks = put_prefab("spark.prefab", LINKED_PREFAB, 30, "spark", "ship.prefab");
}

static void open_linked(htch_pool pool, uint32_t prewarm, outcome *result) {
    const htch_open_desc desc = {.on_complete = record_open, .user = result, .prewarm = prewarm};
    assert_ok(htch_pool_open_linked(game.world, pool, &desc));
}

/* Lets every countdown end, and returns how many of the level's pools are still loaded. */
static int pools_kept(void) {
    update(0);
    update(1000);
    return stats_of(ships).loaded + stats_of(shots).loaded + stats_of(sparks).loaded;
}

/* [W7] */
START_TEST(a_linked_open_prewarms_all_that_it_reaches) {
    define_level();
    outcome result = {0};
    open_linked(ships, 5, &result);
    update_until(&result.calls, 1);
    assert_outcome(result, HTCH_OK);
    assert_counts(ships, 0, 5, 0);
    assert_counts(shots, 0, 60, 0);
    assert_counts(sparks, 0, 30, 0);
    assert_status(htch_pool_close(game.world, shots), HTCH_INVALID);
    ck_assert_int_eq(pools_kept(), 3);
    close_pool(ships);
    assert_status(htch_pool_close(game.world, ships), HTCH_INVALID);
    ck_assert_int_eq(pools_kept(), 0);
}
END_TEST

/* [W7] Neither waits for the other, and what both reach stays until both are closed. */
START_TEST(linked_opens_may_reach_each_other) {
    define_level();
    outcome results[2] = {{0}};
    open_linked(ships, 0, &results[0]);
    open_linked(shots, 0, &results[1]);
    wait_for_requests();
    assert_outcome(results[0], HTCH_OK);
    assert_outcome(results[1], HTCH_OK);
    close_pool(ships);
    ck_assert_int_eq(pools_kept(), 3);
    close_pool(shots);
    ck_assert_int_eq(pools_kept(), 0);
}
END_TEST

/* [W7] [P2] The world's end frees the linked open that is left. */
START_TEST(a_close_undoes_the_latest_open) {
    define_level();
    outcome result = {0};
    open_pool(ships);
    open_linked(ships, 0, &result);
    open_pool(ships);
    close_pool(ships);
    ck_assert_int_eq(pools_kept(), 3);
    close_pool(ships);
    ck_assert_int_eq(pools_kept(), 1);
    assert_ok(htch_pool_open_linked(game.world, ships, NULL));
    wait_for_requests();
    ck_assert_int_eq(pools_kept(), 3);
}
END_TEST

/* Makes every reading of the clock use a good part of an update's budget. */
static void start_slow_game(void) {
    start_game(&(htch_assets_desc){.update_budget = 0.001}, NULL);
    game.tick = 0.0005;
    define_level();
}

/* [W7] [P2] It is closed, or its world goes, after each number of updates in turn. */
START_TEST(an_unfinished_linked_open_can_be_ended) {
    for (int updates = 0; updates < 12; updates++) {
        start_slow_game();
        open_pool(ships);
        close_pool(ships);
        outcome result = {0};
        open_linked(ships, 0, &result);
        for (int i = 0; i < updates; i++) {
            update(0);
        }
        if (_i == 0) {
            close_pool(ships);
            wait_for_requests();
            ck_assert_int_eq(pools_kept(), 0);
        }
        stop_game();
        assert_outcome(result, _i == 0 ? HTCH_CANCELLED : HTCH_SHUT_DOWN);
    }
}
END_TEST

static bool refuse_sparks(const htch_hook_event *event) {
    return !is_named(event, "spark") || htch_fail("no sparks today");
}

/* [W7] [W8] With and without a budget, which decides who comes to that pool first. */
START_TEST(a_link_that_cannot_prewarm_fails_the_open) {
    start_slow_game();
    game.on_create = refuse_sparks;
    outcome result = {0};
    open_linked(ships, 0, &result);
    if (_i == 0) {
        update_until(&result.calls, 1);
    }
    assert_status(htch_pool_wait(game.world, ships, HTCH_FOREVER), HTCH_HOOK_FAILED);
    assert_mentions(htch_last_error(), "no sparks today");
    assert_outcome(result, HTCH_HOOK_FAILED);
    assert_mentions(result.error, "spark.prefab");
    ck_assert_str_eq(game.log, "");
    assert_status(htch_pool_close(game.world, ships), HTCH_INVALID);
    game.tick = 0;
    ck_assert_int_eq(pools_kept(), 0);
}
END_TEST

/* [W8] [G8] */
START_TEST(a_pools_progress_rises_until_its_completion) {
    start_slow_game();
    const htch_pool other = define_prefab("other", "");
    ck_assert_double_eq(htch_pool_progress(game.world, ships), 1);
    outcome result = {0};
    open_linked(ships, 0, &result);
    int middling = 0;
    for (double last = 0; result.calls == 0; update(0)) {
        const double progress = htch_pool_progress(game.world, ships);
        ck_assert(progress >= last && progress < 1);
        ck_assert_double_eq(htch_pool_progress(game.world, other), 1);
        middling += progress > 0.25 && progress < 0.75;
        last = progress;
    }
    ck_assert_int_gt(middling, 3);
    ck_assert_double_eq(htch_pool_progress(game.world, ships), 1);
}
END_TEST

static htch_status hold_read(const char *key, void *user) {
    (void)user;
    return held_key != NULL && strcmp(key, held_key) == 0 ? HTCH_NOT_LOADED : HTCH_OK;
}

/* [W8] [W9] */
START_TEST(a_pools_wait_ignores_other_loads) {
    define_level();
    const htch_pool slow = define_prefab("slow", "");
    held_key = "slow.prefab";
    assert_ok(htch_assets_on_read(game.assets, hold_read, NULL));
    assert_ok(htch_pool_open(game.world, slow, NULL));
    assert_ok(htch_pool_open_linked(game.world, ships, NULL));
    assert_ok(htch_pool_wait(game.world, ships, 30));
    assert_counts(shots, 0, 60, 0);
    assert_status(htch_pool_wait(game.world, slow, 0.01), HTCH_TIMED_OUT);
    assert_mentions(htch_last_error(), "slow.prefab");
    ck_assert_double_lt(htch_pool_progress(game.world, slow), 1);
    held_key = NULL;
    assert_ok(htch_pool_wait(game.world, slow, 30));
    ck_assert(stats_of(slow).loaded);
}
END_TEST

/* [W8] For an open and for an async spawn; also once the load is over, until another ends. */
START_TEST(a_pools_wait_gives_its_own_failure) {
    define_level();
    const htch_pool broken = put_prefab("broken.prefab", LINKED_PREFAB, 1, "broken", "lost.prefab");
    outcome result = {0};
    if (_i == 0) {
        request_open(broken, 0, &result);
    } else {
        request_spawn(broken, (htch_spawn_desc){0}, &result);
    }
    assert_ok(htch_pool_open(game.world, ships, NULL));
    for (int round = 0; round < 2; round++) {
        assert_status(htch_pool_wait(game.world, broken, 30), HTCH_NOT_FOUND);
        ck_assert_str_eq(htch_last_error(), result.error);
        assert_ok(htch_pool_wait(game.world, ships, 30));
    }
    define_prefab("lost", "");
    assert_ok(htch_pool_open(game.world, broken, NULL));
    assert_ok(htch_pool_wait(game.world, broken, 30));
}
END_TEST

/* [W7] [W8] */
START_TEST(misuse_is_refused) {
    define_level();
    const htch_pool none = {0};
    assert_status(htch_pool_open_linked(game.world, none, NULL), HTCH_INVALID);
    assert_status(htch_pool_open_linked(NULL, ships, NULL), HTCH_INVALID);
    assert_status(htch_pool_wait(game.world, none, 0), HTCH_INVALID);
    assert_status(htch_pool_wait(game.world, ships, -1), HTCH_INVALID);
    assert_status(htch_pool_wait(NULL, ships, 0), HTCH_INVALID);
    ck_assert_double_eq(htch_pool_progress(game.world, none), 0);
    ck_assert_double_eq(htch_pool_progress(NULL, ships), 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_linked_open_prewarms_all_that_it_reaches);
    tcase_add_test(tests, linked_opens_may_reach_each_other);
    tcase_add_test(tests, a_close_undoes_the_latest_open);
    tcase_add_loop_test(tests, an_unfinished_linked_open_can_be_ended, 0, 2);
    tcase_add_loop_test(tests, a_link_that_cannot_prewarm_fails_the_open, 0, 2);
    tcase_add_test(tests, a_pools_progress_rises_until_its_completion);
    tcase_add_test(tests, a_pools_wait_ignores_other_loads);
    tcase_add_loop_test(tests, a_pools_wait_gives_its_own_failure, 0, 2);
    tcase_add_test(tests, misuse_is_refused);
}
