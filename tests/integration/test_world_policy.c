/* Pool policy: where settings come from, opens, bounds and growth. */
#include "support/game.h"

#define TOLERANCE 0.0011

static const htch_spawn_desc plain;

static double lifetime_in(htch_pool pool) {
    const htch_instance instance = spawn(pool);
    const double lifetime = htch_get_time_left(game.world, instance);
    despawn(instance);
    return lifetime;
}

/* [P1] Built-in, world, file, call: the last one given wins, setting by setting. */
START_TEST(settings_apply_in_order) {
    ck_assert_double_infinite(lifetime_in(open_prefab("bare", "")));
    const htch_policy everywhere = {.auto_despawn = 1, .prewarm = 2};
    start_game(NULL, &(htch_world_desc){.policy = &everywhere});
    ck_assert_double_eq_tol(lifetime_in(open_prefab("bare", "")), 1, TOLERANCE);

    const htch_pool pool = open_prefab("spark", "'pool': {'auto_despawn': 2}");
    assert_counts(pool, 0, 2, 0);
    ck_assert_double_eq_tol(lifetime_in(pool), 2, TOLERANCE);
    set_policy(pool, (htch_policy){.auto_despawn = 3});
    ck_assert_double_eq_tol(lifetime_in(pool), 3, TOLERANCE);
    set_policy(pool, (htch_policy){.auto_despawn = HTCH_FOREVER});
    ck_assert_double_infinite(lifetime_in(pool));
}
END_TEST

/* [P1] A second call replaces the first, and NULL removes it. */
START_TEST(a_second_policy_replaces_the_first) {
    const htch_pool pool = open_prefab("spark", "'pool': {'auto_despawn': 2}");
    set_policy(pool, (htch_policy){.auto_despawn = 3});
    set_policy(pool, (htch_policy){.max = 1});
    ck_assert_double_eq_tol(lifetime_in(pool), 2, TOLERANCE);
    spawn(pool);
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_FULL);
    assert_ok(htch_pool_set_policy(game.world, pool, NULL));
    spawn(pool);
}
END_TEST

/* [P1] A spawn's TTL outranks even a later policy, and both outlive a release. */
START_TEST(a_policy_and_a_ttl_outlive_a_release) {
    const htch_pool pool = cache_prefab("spark", "'pool': {'memory_release_ttl': 2}");
    despawn(spawn_with(pool, (htch_spawn_desc){.memory_release_ttl = 7}));
    set_policy(pool, (htch_policy){.memory_release_ttl = 3, .auto_despawn = 5});
    ck_assert_uint_eq(htch_release_unused(game.world), 1);
    ck_assert_double_eq_tol(lifetime_in(open_pool(pool)), 5, TOLERANCE);
    close_pool(pool);
    ck_assert_double_eq_tol(stats_of(pool).release_in, 7, TOLERANCE);
}
END_TEST

/* [P1] In a file, 0 and false are values that override the world's. */
START_TEST(zero_is_a_value_in_a_file) {
    const htch_policy everywhere = {
        .prewarm = 1, .max = 1, .auto_despawn = 1, .memory_release_ttl = 9, .single_use = true};
    start_game(NULL, &(htch_world_desc){.policy = &everywhere});
    const htch_pool pool =
        open_prefab("spark", "'pool': {'prewarm': 0, 'max': 0, 'auto_despawn': 0, "
                             "'memory_release_ttl': 0, 'single_use': false}");
    assert_counts(pool, 0, 0, 0);
    const htch_instance first = spawn(pool);
    ck_assert_double_infinite(lifetime_in(pool));
    assert_counts(pool, 1, 1, 0);
    despawn(first);
    close_pool(pool);
    update(1.0 / 60);
    ck_assert(!stats_of(pool).loaded);
}
END_TEST

/* [P1] In a file, "never" is HTCH_FOREVER. */
START_TEST(never_is_a_value_in_a_file) {
    const htch_policy everywhere = {.auto_despawn = 1, .trim_interval = 1, .shrink_after = 1};
    start_game(NULL, &(htch_world_desc){.policy = &everywhere});
    const htch_pool pool =
        open_prefab("spark", "'pool': {'auto_despawn': 'never', 'memory_release_ttl': 'never', "
                             "'trim_interval': 'never', 'shrink_after': 'never'}");
    ck_assert_double_infinite(lifetime_in(pool));
    update(1e6);
    close_pool(pool);
    update(1e6);
    assert_counts(pool, 0, 1, 0);
}
END_TEST

static void check_prewarmed(const htch_open_event *event, void *user) {
    ck_assert_ptr_eq(event->world, game.world);
    assert_counts(event->pool, 0, 5, 0);
    record_open(event, user);
}

/* [P2] An open loads, prewarms and only then calls back. Nothing is spawned. */
START_TEST(an_open_prewarms_before_it_calls_back) {
    outcome opened = {0};
    const htch_open_desc desc = {.on_complete = check_prewarmed, .user = &opened, .prewarm = 5};
    assert_ok(htch_pool_open(game.world, define_prefab("spark", "'pool': {'prewarm': 3}"), &desc));
    wait_for_requests();
    assert_outcome(opened, HTCH_OK);
    assert_trace("");
}
END_TEST

/* [P2] A prefab's prewarm applies too when a spawn is what loads the pool. */
START_TEST(a_spawn_that_loads_a_pool_prewarms_it) {
    const htch_pool pool = cache_prefab("spark", "'pool': {'prewarm': 4}");
    spawn(pool);
    update(0);
    assert_counts(pool, 1, 3, 0);
}
END_TEST

/* [P2] Opens are counted. */
START_TEST(each_open_needs_its_close) {
    const htch_pool pool = open_pool(open_prefab("spark", ""));
    close_pool(pool);
    update(1000);
    ck_assert(stats_of(pool).loaded);
    close_pool(pool);
    assert_status(htch_pool_close(game.world, pool), HTCH_INVALID);
    assert_mentions(htch_last_error(), "open");
    update(30);
    ck_assert(!stats_of(pool).loaded);
}
END_TEST

/* [P2] A failed open counts for nothing. */
START_TEST(a_failed_open_needs_no_close) {
    const htch_pool pool = htch_pool_of(game.world, "spark.prefab");
    outcome failed = {0};
    request_open(pool, 50, &failed);
    wait_for_requests();
    assert_outcome(failed, HTCH_NOT_FOUND);
    assert_status(htch_pool_close(game.world, pool), HTCH_INVALID);
    close_pool(open_prefab("spark", ""));
    assert_counts(pool, 0, 0, 0);
    ck_assert_double_eq_tol(stats_of(pool).release_in, 30, TOLERANCE);
}
END_TEST

/* [P2] Only the last close cancels unfinished opens, and an open after it is a new one. */
START_TEST(the_last_close_cancels_an_open) {
    const htch_pool pool = define_prefab("spark", "");
    outcome results[4] = {{0}};
    request_open(pool, 50, &results[0]);
    close_pool(pool);
    ck_assert_uint_eq(results[0].calls, 0);
    request_open(pool, 2, &results[1]);
    request_open(pool, 2, &results[2]);
    close_pool(pool);
    wait_for_requests();
    assert_outcome(results[0], HTCH_CANCELLED);
    assert_outcome(results[1], HTCH_OK);
    assert_outcome(results[2], HTCH_OK);
    assert_counts(pool, 0, 2, 0);

    request_open(pool, 50, &results[3]);
    close_pool(pool);
    close_pool(pool);
    wait_for_requests();
    assert_outcome(results[3], HTCH_CANCELLED);
    assert_counts(pool, 0, 2, 0);
}
END_TEST

static void close_in_callback(const htch_open_event *event, void *user) {
    record_open(event, user);
    close_pool(event->pool);
    htch_release_unused(event->world);
}

/* [P2] An open's own callback may close it. */
START_TEST(an_open_may_close_itself) {
    const htch_pool pool = define_prefab("spark", "'pool': {'prewarm': 3}");
    outcome opened = {0};
    const htch_open_desc desc = {.on_complete = close_in_callback, .user = &opened};
    assert_ok(htch_pool_open(game.world, pool, &desc));
    wait_for_requests();
    update(0);
    assert_outcome(opened, HTCH_OK);
    ck_assert_uint_eq(game.destroys, 3);
}
END_TEST

static void open_again(const htch_open_event *event, void *user) {
    request_open(event->pool, 0, user);
}

/* [P2] [G2] Or open the pool again. */
START_TEST(an_open_may_open_again) {
    const htch_pool pool = define_prefab("spark", "'pool': {'prewarm': 3}");
    outcome again = {0};
    const htch_open_desc desc = {.on_complete = open_again, .user = &again};
    assert_ok(htch_pool_open(game.world, pool, &desc));
    wait_for_requests();
    update(0);
    assert_outcome(again, HTCH_OK);
}
END_TEST

static bool make_at_most_three(const htch_hook_event *event) {
    (void)event;
    return game.creates < 3 || htch_fail("no voices left");
}

/* [P2] The prewarm of a failed open is forgotten, although another open keeps the pool. */
START_TEST(a_failed_prewarm_does_not_fail_later_opens) {
    const htch_pool pool = open_prefab("voice", "");
    game.on_create = make_at_most_three;
    outcome greedy = {0};
    request_open(pool, 50, &greedy);
    wait_for_requests();
    assert_outcome(greedy, HTCH_HOOK_FAILED);
    open_pool(pool);
}
END_TEST

/* [P2] Prewarms do not add up, with each other or with live instances. */
START_TEST(prewarms_do_not_add_up) {
    const htch_pool pool = cache_prefab("spark", "");
    spawn(pool);
    outcome both = {0};
    request_open(pool, 10, &both);
    request_open(pool, 6, &both);
    wait_for_requests();
    ck_assert_uint_eq(both.calls, 2);
    assert_counts(pool, 1, 9, 0);
}
END_TEST

/* [P3] `prewarm` is cut to `max`, and a full pool says so, with its cure. */
START_TEST(max_bounds_the_objects) {
    const htch_pool pool = open_prefab("spark", "'pool': {'prewarm': 10, 'max': 2}");
    assert_counts(pool, 0, 2, 0);
    const htch_instance first = spawn(pool);
    spawn_with(pool, (htch_spawn_desc){.inactive = true});
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_FULL);
    assert_mentions(htch_last_error(), "spark.prefab");
    assert_mentions(htch_last_error(), "max");
    despawn(first);
    spawn(pool);
    ck_assert_uint_eq(stats_of(pool).created, 2);
}
END_TEST

/* [P3] Before the pool is loaded, HTCH_FULL comes in the completion, recycling or not. */
START_TEST(a_cold_pool_is_full_in_the_completion) {
    const htch_pool pool = define_prefab("spark", "");
    const htch_when_full when_full = _i == 0 ? HTCH_WHEN_FULL_FAIL : HTCH_WHEN_FULL_RECYCLE;
    set_policy(pool, (htch_policy){.prewarm = 2, .max = 2, .when_full = when_full});
    outcome results[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};
    for (int i = 0; i < 3; i++) {
        request_spawn(pool, plain, &results[i]);
    }
    wait_for_requests();
    assert_trace("spawn:spark a:ok spawn:spark b:ok c:full");
    assert_counts(pool, 2, 0, 0);
    ck_assert_uint_eq(stats_of(pool).created, 2);
}
END_TEST

/* [P3] Lowering `max` despawns nothing, and then holds although idle objects are at hand. */
START_TEST(lowering_max_despawns_nothing) {
    const htch_pool pool = open_prefab("spark", "");
    htch_instance sparks[4];
    assert_ok(htch_spawn_many(game.world, pool, NULL, 4, NULL, sparks));
    set_policy(pool, (htch_policy){.max = 2});
    update(1);
    ck_assert_uint_eq(stats_of(pool).live, 4);
    ck_assert_uint_eq(htch_despawn_many(game.world, sparks, 2), 2);
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_FULL);
    despawn(sparks[2]);
    spawn(pool);
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_FULL);
}
END_TEST

/* [P5] Growing adds idle objects now, and raises `max` only as far as it must. */
START_TEST(growing_adds_idle_objects) {
    const htch_pool pool = define_prefab("spark", "'pool': {'max': 3}");
    assert_status(htch_pool_grow(game.world, pool, 1), HTCH_NOT_LOADED);
    spawn(open_pool(pool));
    assert_ok(htch_pool_grow(game.world, pool, 1));
    assert_counts(pool, 1, 1, 0);
    assert_ok(htch_pool_grow(game.world, pool, 3));
    assert_counts(pool, 1, 4, 0);
    assert_ok(htch_spawn_many(game.world, pool, NULL, 4, NULL, NULL));
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_FULL);
}
END_TEST

/* [P5] [R1] A pool that growing has loaded is released like any other. */
START_TEST(a_grown_pool_counts_down) {
    const htch_pool pool = cache_prefab("spark", "");
    assert_ok(htch_pool_grow(game.world, pool, 3));
    assert_counts(pool, 0, 3, 0);
    update(30);
    ck_assert_uint_eq(game.destroys, 3);
}
END_TEST

/* [P5] Clearing destroys the idle objects for good, and leaves live ones alone. */
START_TEST(clearing_destroys_idle_objects) {
    const htch_pool pool = open_prefab("spark", "'pool': {'prewarm': 5}");
    const htch_instance spark = spawn(pool);
    assert_ok(htch_pool_clear(game.world, pool));
    ck_assert_uint_eq(game.destroys, 4);
    update(1);
    assert_counts(pool, 1, 0, 0);
    despawn(spark);
    assert_counts(pool, 0, 1, 0);
    assert_ok(htch_pool_clear(game.world, define_prefab("cold", "")));
}
END_TEST

/* [P6] With `single_use`, or after a discard, the object is destroyed at despawn. */
START_TEST(an_object_may_be_used_once) {
    const htch_pool pool = open_prefab("spark", _i == 0 ? "'pool': {'single_use': true}" : "");
    game.traces_resources = true;
    const htch_instance spark = spawn(pool);
    assert_ok(_i == 0 ? htch_despawn(game.world, spark) : htch_discard(game.world, spark));
    assert_trace("create:spark spawn:spark despawn:spark(call) destroy:spark");
    assert_counts(pool, 0, 0, 0);
    ck_assert_uint_eq(probe_of(spawn(pool))->serial, 2);
    assert_state(spark, HTCH_DEAD);
}
END_TEST

/* [P6] A discard is for one object: the one that takes its place is reused as usual. */
START_TEST(a_discard_does_not_stick) {
    const htch_pool pool = open_prefab("spark", "");
    assert_ok(htch_discard(game.world, spawn(pool)));
    despawn(spawn(pool));
    assert_counts(pool, 0, 1, 0);
}
END_TEST

/* [P6] An open pool gives back the memory of what it has destroyed. */
START_TEST(single_use_objects_leave_no_memory) {
    const htch_pool pool = open_prefab("spark", "'pool': {'single_use': true}");
    assert_ok(htch_spawn_many(game.world, pool, NULL, 10000, NULL, NULL));
    const size_t full = stats_of(pool).bytes;
    htch_despawn_pool(game.world, pool);
    update(0);
    ck_assert_uint_lt(stats_of(pool).bytes, full / 10);
}
END_TEST

/* [P3] [H4] */
START_TEST(a_lowered_max_sheds_children_too) {
    const htch_pool pool = open_prefab("ship", "'children': {'gun': {}}");
    assert_ok(htch_spawn_many(game.world, pool, NULL, 100, NULL, NULL));
    set_policy(pool, (htch_policy){.max = 10});
    htch_despawn_pool(game.world, pool);
    update(0);
    assert_counts(pool, 0, 10, 0);
    assert_counts(htch_pool_of(game.world, "ship.prefab#gun"), 0, 10, 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, settings_apply_in_order);
    tcase_add_test(tests, a_second_policy_replaces_the_first);
    tcase_add_test(tests, a_policy_and_a_ttl_outlive_a_release);
    tcase_add_test(tests, zero_is_a_value_in_a_file);
    tcase_add_test(tests, never_is_a_value_in_a_file);
    tcase_add_test(tests, an_open_prewarms_before_it_calls_back);
    tcase_add_test(tests, a_spawn_that_loads_a_pool_prewarms_it);
    tcase_add_test(tests, each_open_needs_its_close);
    tcase_add_test(tests, a_failed_open_needs_no_close);
    tcase_add_test(tests, the_last_close_cancels_an_open);
    tcase_add_test(tests, an_open_may_close_itself);
    tcase_add_test(tests, an_open_may_open_again);
    tcase_add_test(tests, a_failed_prewarm_does_not_fail_later_opens);
    tcase_add_test(tests, prewarms_do_not_add_up);
    tcase_add_test(tests, max_bounds_the_objects);
    tcase_add_loop_test(tests, a_cold_pool_is_full_in_the_completion, 0, 2);
    tcase_add_test(tests, lowering_max_despawns_nothing);
    tcase_add_test(tests, growing_adds_idle_objects);
    tcase_add_test(tests, a_grown_pool_counts_down);
    tcase_add_test(tests, clearing_destroys_idle_objects);
    tcase_add_loop_test(tests, an_object_may_be_used_once, 0, 2);
    tcase_add_test(tests, a_discard_does_not_stick);
    tcase_add_test(tests, single_use_objects_leave_no_memory);
    tcase_add_test(tests, a_lowered_max_sheds_children_too);
}
