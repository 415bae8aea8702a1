/* An update's budget, waits and progress. */
#include <limits.h>
#include <stdatomic.h>
#include <uv.h>

#include "support/game.h"
#include "support/test_allocator.h"

#define CROWD 1000

static const htch_spawn_desc plain;

static bool take_time(const htch_hook_event *event) {
    (void)event;
    game.now += 0.00001;
    return true;
}

static void take_time_too(const htch_hook_event *event) {
    take_time(event);
}

/* The default budget is 2 ms, and each item takes 0.01 ms. */
static void assert_one_budget_of(size_t items) {
    ck_assert_uint_ge(items, 199);
    ck_assert_uint_le(items, 201);
}

/* [G8] Prewarming stops at the budget. */
START_TEST(prewarming_keeps_to_the_budget) {
    const htch_pool pool = open_prefab("spark", "");
    game.on_create = take_time;
    outcome opened = {0};
    request_open(pool, CROWD, &opened);
    ck_assert_uint_eq(game.creates, 0);
    update(0);
    assert_one_budget_of(game.creates);
    ck_assert_uint_eq(opened.calls, 0);
    assert_ok(htch_assets_set_update_budget(game.assets, HTCH_FOREVER));
    update(0);
    assert_outcome(opened, HTCH_OK);
    assert_counts(pool, 0, CROWD, 0);
}
END_TEST

/* [G8] [G10] Async spawns stop at the budget, but a wait has none. */
START_TEST(async_spawns_keep_to_the_budget) {
    const htch_pool pool = open_prefab("spark", "");
    game.on_spawn = take_time_too;
    for (int i = 0; i < CROWD; i++) {
        assert_ok(htch_spawn_async(game.world, pool, NULL, NULL));
    }
    update(0);
    assert_one_budget_of(game.spawns);
    assert_ok(htch_wait(game.world, HTCH_NOW));
    assert_counts(pool, CROWD, 0, 0);
}
END_TEST

/* [G8] Destroying stops at the budget, in a release and in shrinking. */
START_TEST(destroying_keeps_to_the_budget) {
    const htch_pool pool = open_prefab("spark", _i == 0 ? "" : "'pool': {'shrink_after': 5}");
    assert_ok(htch_pool_grow(game.world, pool, CROWD));
    if (_i == 0) {
        assert_ok(htch_pool_close(game.world, pool));
    }
    game.on_destroy = take_time_too;
    while (game.destroys == 0) {
        update(1);
    }
    assert_one_budget_of(game.destroys);
    for (int i = 0; i < 5; i++) {
        update(0.001);
    }
    ck_assert_uint_eq(game.destroys, CROWD);
}
END_TEST

/* [G8] With the budget gone, each kind of work still gets an item, and timers all fire. */
START_TEST(each_kind_of_work_gets_a_turn) {
    const htch_pool released = cache_prefab("released", "");
    assert_ok(htch_pool_grow(game.world, released, 10));
    const htch_pool prewarmed = open_prefab("prewarmed", "");
    const htch_pool requested = open_prefab("requested", "");
    const htch_pool timed = open_prefab("timed", "");
    const htch_spawn_desc brief = {.auto_despawn = 1};
    assert_ok(htch_spawn_many(game.world, timed, &brief, CROWD, NULL, NULL));
    assert_ok(htch_pool_open(game.world, prewarmed, &(htch_open_desc){.prewarm = 10}));
    for (int i = 0; i < 10; i++) {
        assert_ok(htch_spawn_async(game.world, requested, NULL, NULL));
    }
    game.tick = 0.01;
    update(30);
    assert_counts(timed, 0, CROWD, 0);
    assert_counts(requested, 1, 0, 9);
    assert_counts(prewarmed, 0, 1, 0);
    ck_assert_uint_eq(game.destroys, 1);
}
END_TEST

/* [G8] An update with nothing to do allocates nothing, and nor does a warm pool's traffic. */
START_TEST(a_quiet_update_allocates_nothing) {
    test_allocator heap;
    test_allocator_init(&heap);
    start_game(&(htch_assets_desc){.allocator = &heap.allocator}, NULL);
    const htch_pool pool = open_prefab("spark", "'pool': {'prewarm': 2}");
    spawn_with(pool, (htch_spawn_desc){.auto_despawn = 1000});
    despawn(spawn(cache_prefab("resting", "")));
    update(0);
    const size_t calls = heap.calls;
    for (int i = 0; i < 1000; i++) {
        update(1.0 / 60);
        despawn(spawn(pool));
    }
    ck_assert_uint_eq(heap.calls, calls);
    stop_game();
}
END_TEST

static atomic_int decodes, decodes_allowed;

/* Holds the worker until the test lets it go. */
static bool decode_slowly(htch_decode *job, void *user) {
    (void)user;
    (void)job;
    const int number = ++decodes;
    while (number > decodes_allowed) {
        uv_sleep(1);
    }
    return true;
}

static void add_slow_type(void) {
    static const char *const extensions[] = {".slow", NULL};
    const htch_type_desc type = {.name = "slow", .extensions = extensions, .decode = decode_slowly};
    assert_ok(htch_type_register(game.assets, &type));
    decodes_allowed = 0;
    decodes = 0;
}

static htch_pool define_slow(const char *key, const char *file) {
    assert_ok(htch_put(game.assets, file, "x", 1));
    return put_prefab(key, "{'components': {'body': {'image': '@%s'}}}", file);
}

/* [G10] A wait times out without failing the request, and never moves the world's clock. */
START_TEST(a_wait_may_time_out) {
    add_slow_type();
    const htch_instance timed =
        spawn_with(open_prefab("spark", ""), (htch_spawn_desc){.auto_despawn = 0.01});
    outcome result = {0};
    const htch_instance ship = request_spawn(define_slow("ship.prefab", "a.slow"), plain, &result);
    game.tick = 0.002;
    assert_status(htch_wait(game.world, 0.02), HTCH_TIMED_OUT);
    assert_state(ship, HTCH_PENDING);
    decodes_allowed = 1;
    wait_for_requests();
    assert_outcome(result, HTCH_OK);
    assert_state(timed, HTCH_ACTIVE);
}
END_TEST

/* [S6] [G10] A spawn cancelled in the middle of a decode completes without waiting for it. */
START_TEST(a_cancel_does_not_wait_for_the_worker) {
    add_slow_type();
    outcome result = {0};
    const htch_instance ship = request_spawn(define_slow("ship.prefab", "a.slow"), plain, &result);
    while (decodes == 0) {
        uv_sleep(1);
        update(0);
    }
    despawn(ship);
    wait_for_requests();
    assert_outcome(result, HTCH_CANCELLED);
    decodes_allowed = 1;
}
END_TEST

/* [A5] A spawn's priority reaches its load and that load's dependencies, even once it is queued. */
START_TEST(an_urgent_spawn_passes_the_queue) {
    start_game(&(htch_assets_desc){.workers = 1}, NULL);
    add_slow_type();
    for (char key[] = "a.slow"; key[0] <= 'z'; key[0]++) {
        assert_ok(htch_put(game.assets, key, "x", 1));
        assert_ok(htch_load_async(game.assets, key, NULL, NULL));
    }
    const htch_pool pool = define_slow("ship.prefab", "z.slow");
    outcome both = {0};
    request_spawn(pool, (htch_spawn_desc){.priority = -1}, &both);
    request_spawn(pool, (htch_spawn_desc){.priority = 1}, &both);
    while (both.calls < 2) {
        decodes_allowed = decodes;
        uv_sleep(1);
        update(0);
    }
    ck_assert_int_lt(decodes, 20);
    decodes_allowed = INT_MAX;
}
END_TEST

/* [G9] [A5] With no budget, opens complete by priority and then as asked, not as they load. */
START_TEST(opens_take_their_turn) {
    add_slow_type();
    outcome results[] = {{.name = "slow"}, {.name = "quick"}, {.name = "urgent"}};
    request_open(define_slow("slow.prefab", "a.slow"), 0, &results[0]);
    request_open(define_prefab("quick", ""), 0, &results[1]);
    const htch_open_desc urgent = {.on_complete = record_open, .user = &results[2], .priority = 1};
    assert_ok(htch_pool_open(game.world, define_prefab("urgent", ""), &urgent));
    while (results[2].calls == 0 || !htch_is_loaded(game.assets, "quick.prefab")) {
        assert_status(htch_wait(game.world, 0.001), HTCH_TIMED_OUT);
    }
    decodes_allowed = 1;
    wait_for_requests();
    assert_trace("urgent:ok slow:ok quick:ok");
}
END_TEST

static void count_load(const htch_load_event *event, void *user) {
    size_t *count = user;
    (*count)++;
    assert_ok(htch_asset_release(event->assets, event->asset));
}

/* [G10] A world's wait covers the manager's loads too. */
START_TEST(a_wait_covers_plain_loads) {
    put_texture("hull.tga");
    size_t loads = 0;
    const htch_load_desc desc = {.on_complete = count_load, .user = &loads};
    assert_ok(htch_load_async(game.assets, "hull.tga", &desc, NULL));
    wait_for_requests();
    ck_assert_uint_eq(loads, 1);
}
END_TEST

/* Progress starts afresh after each time that it was done, and a failure ends it too. */
START_TEST(progress_starts_afresh) {
    ck_assert_double_eq(htch_progress(game.world), 1);
    const htch_pool pool = open_prefab("spark", "'pool': {'prewarm': 100}");
    ck_assert_double_eq(htch_progress(game.world), 1);
    assert_ok(htch_pool_open(game.world, pool, &(htch_open_desc){.prewarm = 110}));
    ck_assert_double_lt(htch_progress(game.world), 0.5);
    assert_ok(htch_pool_open(game.world, htch_pool_of(game.world, "lost.prefab"), NULL));
    wait_for_requests();
    ck_assert_double_eq(htch_progress(game.world), 1);
}
END_TEST

static void note_progress(const htch_spawn_event *event, void *progress) {
    *(double *)progress = htch_progress(event->world);
}

/* The pool that prewarms has had its turn in this update, or is the one being served. */
START_TEST(progress_is_right_inside_a_completion) {
    game.on_create = take_time;
    const htch_pool pools[] = {open_prefab("small", ""),
                               cache_prefab("large", "'pool': {'prewarm': 2000}")};
    spawn(pools[1]);
    for (size_t i = 0; i < 2; i++) {
        update(0);
        double progress = 1;
        const htch_spawn_desc desc = {.on_complete = note_progress, .user = &progress};
        assert_ok(htch_spawn_async(game.world, pools[i], &desc, NULL));
        update(0);
        ck_assert_double_lt(progress, 1);
    }
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, prewarming_keeps_to_the_budget);
    tcase_add_test(tests, async_spawns_keep_to_the_budget);
    tcase_add_loop_test(tests, destroying_keeps_to_the_budget, 0, 2);
    tcase_add_test(tests, each_kind_of_work_gets_a_turn);
    tcase_add_test(tests, a_quiet_update_allocates_nothing);
    tcase_add_test(tests, a_wait_may_time_out);
    tcase_add_test(tests, a_cancel_does_not_wait_for_the_worker);
    tcase_add_test(tests, an_urgent_spawn_passes_the_queue);
    tcase_add_test(tests, opens_take_their_turn);
    tcase_add_test(tests, a_wait_covers_plain_loads);
    tcase_add_test(tests, progress_starts_afresh);
    tcase_add_test(tests, progress_is_right_inside_a_completion);
}
