/* Async spawns: pending handles, their order, and their one completion. */
#include "support/game.h"

static const htch_spawn_desc plain;

/* [S5] [G2] The handle comes at once, and the callback directly after the instance comes alive. */
START_TEST(a_pending_handle_comes_alive) {
    const htch_pool pool = define_prefab("ship", "");
    outcome first = {.name = "first"};
    outcome second = {.name = "second"};
    const htch_instance ship = request_spawn(pool, (htch_spawn_desc){.position.x = 5}, &first);
    request_spawn(pool, plain, &second);
    assert_state(ship, HTCH_PENDING);
    assert_counts(pool, 0, 0, 2);
    assert_trace("");

    wait_for_requests();
    assert_trace("spawn:ship first:ok spawn:ship second:ok");
    assert_outcome(first, HTCH_OK);
    ck_assert_uint_eq(first.instance.id, ship.id);
    ck_assert_float_eq(htch_get_transform(game.world, ship)->position.x, 5);
    assert_counts(pool, 2, 0, 0);
}
END_TEST

/* [G2] Even on a loaded pool the completion waits, and only its own world's update runs it. */
START_TEST(a_completion_runs_only_in_its_worlds_update) {
    htch_world *menu = add_world(NULL);
    const htch_pool pool = open_prefab("ship", "");
    outcome spawned = {0};
    outcome opened = {0};
    const htch_instance ship = request_spawn(pool, plain, &spawned);
    request_open(pool, 0, &opened);
    assert_ok(htch_assets_update(game.assets));
    assert_ok(htch_assets_wait(game.assets, HTCH_FOREVER));
    assert_ok(htch_update(menu, 1));
    assert_ok(htch_wait(menu, HTCH_FOREVER));
    cache_prefab("other", "");
    ck_assert_uint_eq(spawned.calls + opened.calls, 0);
    assert_state(ship, HTCH_PENDING);
    update(0);
    assert_outcome(spawned, HTCH_OK);
    assert_outcome(opened, HTCH_OK);
    assert_ok(htch_world_destroy(menu));
}
END_TEST

static void request_again(const htch_spawn_event *event, void *user) {
    size_t *completions = user;
    if (++*completions < 100) {
        const htch_spawn_desc desc = {.on_complete = request_again, .user = user};
        (void)htch_spawn_async(event->world, event->pool, &desc, NULL);
    }
}

/* [G2] [G10] A request made in an update completes in a later one, and a wait does not chase it. */
START_TEST(a_request_made_in_an_update_waits) {
    const htch_pool pool = open_prefab("ship", "");
    size_t completions = 0;
    const htch_spawn_desc desc = {.on_complete = request_again, .user = &completions};
    assert_ok(htch_spawn_async(game.world, pool, &desc, NULL));
    update(0);
    ck_assert_uint_eq(completions, 1);
    update(0);
    ck_assert_uint_eq(completions, 2);
    wait_for_requests();
    ck_assert_uint_eq(completions, 3);
    stop_game();
    ck_assert_uint_eq(completions, 4);
}
END_TEST

static void request_from_hook(const htch_hook_event *event) {
    static outcome spawned = {.name = "spawned"};
    static outcome cancelled = {.name = "cancelled"};
    static outcome opened = {.name = "opened"};
    request_spawn(event->pool, plain, &spawned);
    despawn(request_spawn(event->pool, plain, &cancelled));
    request_open(event->pool, 0, &opened);
}

/* [G2] That holds for requests made early in the update too, whatever their end. */
START_TEST(a_request_made_by_a_timer_waits) {
    spawn_with(open_prefab("ship", ""), (htch_spawn_desc){.auto_despawn = 1});
    game.on_despawn = request_from_hook;
    update(1);
    assert_trace("spawn:ship despawn:ship(timer)");
    update(0);
    assert_mentions(game.trace, "spawned:ok");
    assert_mentions(game.trace, "cancelled:cancelled");
    assert_mentions(game.trace, "opened:ok");
}
END_TEST

/* [G2] A request that is refused gets no completion. */
START_TEST(a_refused_request_never_completes) {
    const htch_pool pool = open_prefab("ship", "'pool': {'max': 1}");
    spawn(pool);
    outcome result = {0};
    const htch_spawn_desc desc = {.on_complete = record_spawn, .user = &result};
    htch_instance instance = {1};
    assert_status(htch_spawn_async(game.world, pool, &desc, &instance), HTCH_FULL);
    ck_assert_uint_eq(instance.id, 0);
    wait_for_requests();
    stop_game();
    ck_assert_uint_eq(result.calls, 0);
}
END_TEST

/* [G2] A failure that has no callback is logged. */
START_TEST(a_failure_without_a_callback_is_logged) {
    assert_ok(htch_spawn_async(game.world, htch_pool_of(game.world, "lost.prefab"), NULL, NULL));
    assert_ok(htch_pool_open(game.world, htch_pool_of(game.world, "gone.prefab"), NULL));
    wait_for_requests();
    assert_mentions(game.log, "lost.prefab");
    assert_mentions(game.log, "gone.prefab");
}
END_TEST

/* [S5] [A4] A hundred spawns of a cold key read each file once. */
START_TEST(many_spawns_read_each_file_once) {
    put_texture("fire.tga");
    put_prefab("effect.prefab", "{'components': {'body': {'image': '@fire.tga'}}}");
    const htch_pool pool = define_prefab("fireball", "'base': '@effect.prefab'");
    outcome all = {0};
    for (int i = 0; i < 100; i++) {
        request_spawn(pool, plain, &all);
    }
    wait_for_requests();
    ck_assert_uint_eq(all.calls, 100);
    assert_counts(pool, 100, 0, 0);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).files_read, 3);
}
END_TEST

/* [S5] On one pool, priority does not let a request pass another. */
START_TEST(requests_on_a_pool_complete_in_order) {
    const htch_pool pool = define_prefab("ship", "");
    outcome results[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};
    for (int i = 0; i < 3; i++) {
        request_spawn(pool, (htch_spawn_desc){.priority = i, .inactive = true}, &results[i]);
    }
    wait_for_requests();
    assert_trace("a:ok b:ok c:ok");
    assert_state(results[2].instance, HTCH_INACTIVE);
}
END_TEST

/* [S5] [G6] A failed load fails them all; once the file is there, the next request loads it. */
START_TEST(a_failed_load_is_tried_again) {
    const htch_pool pool =
        put_prefab("ship.prefab", "{'components': {'body': {'image': '@hull.tga'}}}");
    outcome first = {.name = "first"};
    outcome second = {.name = "second"};
    const htch_instance failed = request_spawn(pool, plain, &first);
    request_spawn(pool, plain, &second);
    wait_for_requests();
    assert_trace("first:not_found second:not_found");
    assert_mentions(second.error, "hull.tga");
    assert_mentions(second.error, "ship.prefab");
    ck_assert_uint_eq(first.instance.id, failed.id);
    assert_counts(pool, 0, 0, 0);

    put_texture("hull.tga");
    outcome retry = {0};
    const htch_instance ship = request_spawn(pool, plain, &retry);
    wait_for_requests();
    assert_outcome(retry, HTCH_OK);
    assert_state(ship, HTCH_ACTIVE);
    assert_state(failed, HTCH_DEAD);
}
END_TEST

static void supply_and_retry(const htch_spawn_event *event, void *user) {
    assert_status(event->status, HTCH_NOT_FOUND);
    request_spawn(define_prefab("late", ""), plain, user);
}

/* [S5] A retry from the failure's own callback is not failed with the rest. */
START_TEST(a_failure_may_retry_from_its_callback) {
    const htch_pool pool = htch_pool_of(game.world, "late.prefab");
    outcome retry = {0};
    outcome other = {0};
    const htch_spawn_desc desc = {.on_complete = supply_and_retry, .user = &retry};
    assert_ok(htch_spawn_async(game.world, pool, &desc, NULL));
    request_spawn(pool, plain, &other);
    wait_for_requests();
    wait_for_requests();
    assert_outcome(other, HTCH_NOT_FOUND);
    assert_outcome(retry, HTCH_OK);
}
END_TEST

/* [S5] [F3] Links are loaded too, also in a cycle, and a broken one fails the spawn. */
START_TEST(a_spawn_loads_the_links) {
    const htch_pool hen =
        put_prefab("hen.prefab", "{'components': {'body': {'link': '@egg.prefab'}}}");
    outcome broken = {0};
    request_spawn(hen, plain, &broken);
    wait_for_requests();
    assert_outcome(broken, HTCH_NOT_FOUND);
    assert_mentions(broken.error, "egg.prefab");
    assert_mentions(broken.error, "hen.prefab");

    put_prefab("egg.prefab", "{'components': {'body': {'link': '@hen.prefab'}}}");
    outcome mended = {0};
    const htch_instance first = request_spawn(hen, plain, &mended);
    wait_for_requests();
    ck_assert_uint_eq(body_of(spawn(body_of(first)->link))->link.id, hen.id);
    htch_despawn_all(game.world);
    ck_assert_uint_eq(htch_release_unused(game.world), 2);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).loaded, 0);
}
END_TEST

/* [S5] On a loaded pool the call reserves the object, so nothing can take it away. */
START_TEST(the_call_reserves_the_object) {
    const htch_pool pool = open_prefab("ship", "'pool': {'prewarm': 1, 'max': 1}");
    outcome result = {0};
    const htch_instance ship = request_spawn(pool, plain, &result);
    assert_counts(pool, 0, 0, 1);
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_FULL);
    assert_ok(htch_pool_clear(game.world, pool));
    update(0);
    assert_outcome(result, HTCH_OK);
    ck_assert_uint_eq(probe_of(ship)->serial, 1);
}
END_TEST

/* [S5] The call itself recycles, but a pending spawn is never the victim. */
START_TEST(the_call_recycles_but_never_a_pending_spawn) {
    const htch_pool pool = open_prefab("decal", "'pool': {'max': 1, 'when_full': 'recycle'}");
    spawn(pool);
    outcome result = {0};
    const htch_instance pending = request_spawn(pool, plain, &result);
    assert_trace("spawn:decal despawn:decal(recycled)");
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_FULL);
    assert_status(htch_spawn_async(game.world, pool, NULL, NULL), HTCH_FULL);
    update(0);
    assert_state(pending, HTCH_ACTIVE);
}
END_TEST

/* [S4] [S5] A spawn now works while older requests still wait, and they complete as well. */
START_TEST(a_spawn_may_pass_pending_ones) {
    const htch_pool pool = define_prefab("ship", "");
    outcome result = {0};
    const htch_instance pending = request_spawn(pool, plain, &result);
    assert_ok(htch_load_async(game.assets, "ship.prefab", NULL, NULL));
    assert_ok(htch_assets_wait(game.assets, HTCH_FOREVER));
    assert_state(spawn(pool), HTCH_ACTIVE);
    assert_state(pending, HTCH_PENDING);
    wait_for_requests();
    assert_outcome(result, HTCH_OK);
    assert_counts(pool, 2, 0, 0);
}
END_TEST

/* [S6] A cancelled spawn is dead at once, and its callback comes later. Cold, then loaded. */
START_TEST(a_pending_spawn_can_be_cancelled) {
    const htch_pool pool = _i == 0 ? define_prefab("ship", "") : open_prefab("ship", "");
    outcome result = {0};
    const htch_instance ship = request_spawn(pool, plain, &result);
    despawn(ship);
    assert_state(ship, HTCH_DEAD);
    assert_status(htch_despawn(game.world, ship), HTCH_STALE);
    ck_assert_uint_eq(stats_of(pool).pending, 0);
    ck_assert_uint_eq(result.calls, 0);
    wait_for_requests();
    assert_outcome(result, HTCH_CANCELLED);
    ck_assert_uint_eq(result.instance.id, ship.id);
    assert_trace("");
}
END_TEST

static void cancel_other(const htch_spawn_event *event, void *user) {
    (void)event;
    const htch_instance *other = user;
    despawn(*other);
}

/* [S6] A callback may cancel the spawn that is next in line. */
START_TEST(a_callback_may_cancel_the_next_spawn) {
    const htch_pool pool = define_prefab("ship", "");
    htch_instance next = {0};
    const htch_spawn_desc desc = {.on_complete = cancel_other, .user = &next};
    assert_ok(htch_spawn_async(game.world, pool, &desc, NULL));
    outcome cancelled = {0};
    outcome last = {0};
    next = request_spawn(pool, plain, &cancelled);
    request_spawn(pool, plain, &last);
    wait_for_requests();
    assert_outcome(cancelled, HTCH_CANCELLED);
    assert_outcome(last, HTCH_OK);
    ck_assert_uint_eq(game.spawns, 2);
}
END_TEST

/* [S6] A spawn waits for its pending parent, and [S5] the next on its pool waits for it. */
START_TEST(a_spawn_waits_for_a_pending_parent) {
    const htch_pool guns = open_prefab("gun", "");
    outcome results[] = {{.name = "parent"}, {.name = "child"}, {.name = "next"}};
    const htch_instance ship = request_spawn(define_prefab("ship", ""), plain, &results[0]);
    const htch_instance gun = request_spawn(guns, (htch_spawn_desc){.parent = ship}, &results[1]);
    request_spawn(guns, plain, &results[2]);
    wait_for_requests();
    assert_trace("spawn:ship parent:ok spawn:gun child:ok spawn:gun next:ok");
    ck_assert_uint_eq(htch_get_parent(game.world, gun).id, ship.id);
}
END_TEST

/* [S6] A spawn whose parent ends first is cancelled: a live, a cancelled or a failed parent. */
START_TEST(a_spawn_ends_with_its_parent) {
    const htch_pool guns = open_prefab("gun", "");
    const htch_pool lost = htch_pool_of(game.world, "lost.prefab");
    outcome results[3] = {{0}};
    const htch_instance ship = _i == 0 ? spawn(guns) : request_spawn(lost, plain, &results[0]);
    const htch_instance gun = request_spawn(guns, (htch_spawn_desc){.parent = ship}, &results[1]);
    const htch_instance sight = request_spawn(guns, (htch_spawn_desc){.parent = gun}, &results[2]);
    if (_i < 2) {
        despawn(ship);
    }
    wait_for_requests();
    assert_outcome(results[1], HTCH_CANCELLED);
    assert_outcome(results[2], HTCH_CANCELLED);
    assert_state(sight, HTCH_DEAD);
    ck_assert_uint_eq(stats_of(guns).live + stats_of(guns).pending, 0);
}
END_TEST

/* [S6] Anything else on a pending handle is HTCH_NOT_LOADED or NULL. */
START_TEST(a_pending_handle_allows_nothing_else) {
    const htch_pool pool = open_prefab("ship", "'children': {'gun': {}}");
    const htch_instance live = spawn(pool);
    htch_instance pending;
    assert_ok(htch_spawn_async(game.world, pool, NULL, &pending));
    htch_transform global;
    assert_status(htch_activate(game.world, pending), HTCH_NOT_LOADED);
    assert_status(htch_despawn_after(game.world, pending, 1), HTCH_NOT_LOADED);
    assert_status(htch_get_global_transform(game.world, pending, &global), HTCH_NOT_LOADED);
    assert_status(htch_set_parent(game.world, pending, live), HTCH_NOT_LOADED);
    assert_status(htch_set_parent(game.world, live, pending), HTCH_NOT_LOADED);
    assert_status(htch_spawn(game.world, pool, &(htch_spawn_desc){.parent = pending}, NULL),
                  HTCH_NOT_LOADED);
    ck_assert_ptr_null(htch_get(game.world, pending, game.body));
    ck_assert_ptr_null(htch_get_transform(game.world, pending));
    ck_assert_uint_eq(htch_get_pool(game.world, pending).id, 0);
    ck_assert_uint_eq(htch_get_child(game.world, pending, "gun").id, 0);
    ck_assert_double_eq(htch_get_time_left(game.world, pending), 0);
    assert_state(pending, HTCH_PENDING);
}
END_TEST

/* [D4] An async spawn's timer counts from its activation, not from the call. */
START_TEST(an_async_timer_counts_from_activation) {
    outcome result = {0};
    const htch_instance ship =
        request_spawn(open_prefab("ship", ""), (htch_spawn_desc){.auto_despawn = 2}, &result);
    update(100);
    ck_assert_double_eq_tol(htch_get_time_left(game.world, ship), 2, 0.0011);
    update(2);
    assert_trace("spawn:ship despawn:ship(timer)");
}
END_TEST

static void register_and_retry(const htch_spawn_event *event, void *user) {
    assert_status(event->status, HTCH_BAD_DATA);
    assert_ok(htch_component_register(event->world, &(htch_component_desc){.name = "tag"}, NULL));
    request_spawn(event->pool, plain, user);
}

/* [S5] [G2] A retry from a callback completes too when it has nothing left to load. */
START_TEST(a_retry_may_find_the_prefab_cached) {
    const htch_pool pool = put_prefab("ship.prefab", "{'components': {'tag': {}}}");
    outcome retry = {0};
    const htch_spawn_desc desc = {.on_complete = register_and_retry, .user = &retry};
    assert_ok(htch_spawn_async(game.world, pool, &desc, NULL));
    wait_for_requests();
    update(0);
    assert_outcome(retry, HTCH_OK);
}
END_TEST

/* [S5] [A2] The world has yet to hear of the failure when the next request comes. */
START_TEST(a_request_after_a_failure_tries_again) {
    const htch_pool pool = htch_pool_of(game.world, "late.prefab");
    outcome first = {0};
    outcome second = {0};
    request_spawn(pool, (htch_spawn_desc){0}, &first);
    assert_ok(htch_assets_update(game.assets));
    define_prefab("late", "");
    request_spawn(pool, (htch_spawn_desc){0}, &second);
    wait_for_requests();
    assert_outcome(first, HTCH_NOT_FOUND);
    assert_mentions(first.error, "late.prefab: not found");
    assert_outcome(second, HTCH_OK);
    assert_counts(pool, 1, 0, 0);
}
END_TEST

/* [S6] A despawn that succeeds cancels the spawn, even if its load has failed already. */
START_TEST(a_spawn_bound_to_fail_can_be_cancelled) {
    const htch_pool pool = htch_pool_of(game.world, "missing.prefab");
    outcome first = {0};
    outcome second = {0};
    const htch_instance pending = request_spawn(pool, (htch_spawn_desc){0}, &first);
    assert_ok(htch_assets_update(game.assets));
    request_spawn(pool, (htch_spawn_desc){0}, &second);
    despawn(pending);
    wait_for_requests();
    assert_outcome(first, HTCH_CANCELLED);
    assert_mentions(first.error, "cancelled");
    assert_outcome(second, HTCH_NOT_FOUND);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_pending_handle_comes_alive);
    tcase_add_test(tests, a_completion_runs_only_in_its_worlds_update);
    tcase_add_test(tests, a_request_made_in_an_update_waits);
    tcase_add_test(tests, a_request_made_by_a_timer_waits);
    tcase_add_test(tests, a_refused_request_never_completes);
    tcase_add_test(tests, a_failure_without_a_callback_is_logged);
    tcase_add_test(tests, many_spawns_read_each_file_once);
    tcase_add_test(tests, requests_on_a_pool_complete_in_order);
    tcase_add_test(tests, a_failed_load_is_tried_again);
    tcase_add_test(tests, a_failure_may_retry_from_its_callback);
    tcase_add_test(tests, a_spawn_loads_the_links);
    tcase_add_test(tests, the_call_reserves_the_object);
    tcase_add_test(tests, the_call_recycles_but_never_a_pending_spawn);
    tcase_add_test(tests, a_spawn_may_pass_pending_ones);
    tcase_add_loop_test(tests, a_pending_spawn_can_be_cancelled, 0, 2);
    tcase_add_test(tests, a_callback_may_cancel_the_next_spawn);
    tcase_add_test(tests, a_spawn_waits_for_a_pending_parent);
    tcase_add_loop_test(tests, a_spawn_ends_with_its_parent, 0, 3);
    tcase_add_test(tests, a_pending_handle_allows_nothing_else);
    tcase_add_test(tests, an_async_timer_counts_from_activation);
    tcase_add_test(tests, a_retry_may_find_the_prefab_cached);
    tcase_add_test(tests, a_request_after_a_failure_tries_again);
    tcase_add_test(tests, a_spawn_bound_to_fail_can_be_cancelled);
}
