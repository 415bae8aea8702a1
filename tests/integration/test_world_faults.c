/* Faults that people report against other pools. */
#include "support/game.h"

#define MINES 100000
#define CHAIN 1000000

static const htch_spawn_desc plain;

/* With hooks or without, which a pool handles in different ways. */
static htch_pool open_either(int with_hooks, const char *members) {
    if (with_hooks != 0) {
        return open_prefab("thing", members);
    }
    return open_pool(put_prefab("thing.prefab", "{'components': {'body': {}}, %s}", members));
}

/* [D1] A double despawn must not hand one object to two callers. */
START_TEST(a_double_despawn_shares_no_object) {
    const htch_pool pool = open_either(_i, "");
    const htch_instance ended = spawn(pool);
    despawn(ended);
    assert_status(htch_despawn(game.world, ended), HTCH_STALE);
    const htch_instance first = spawn(pool);
    assert_status(htch_despawn(game.world, ended), HTCH_STALE);
    ck_assert_ptr_ne(body_of(spawn(pool)), body_of(first));
}
END_TEST

/* [D5] [P4] A victim's timer must not run on in the new life. */
START_TEST(recycling_stops_the_victims_timer) {
    const htch_pool pool = open_either(_i, "'pool': {'max': 1, 'when_full': 'recycle'}");
    spawn_with(pool, (htch_spawn_desc){.auto_despawn = 1});
    const htch_instance next = spawn(pool);
    update(5);
    assert_state(next, HTCH_ACTIVE);
}
END_TEST

/* [S7] No value, parent, child, group or timer survives into the next life. */
START_TEST(nothing_survives_into_the_next_life) {
    const htch_pool pool = open_either(_i, "");
    const htch_pool others = open_prefab("other", "");
    const htch_instance parent = spawn(others);
    const htch_instance worn =
        spawn_with(pool, (htch_spawn_desc){.parent = parent, .group = 1, .auto_despawn = 1});
    spawn_with(others, (htch_spawn_desc){.parent = worn});
    body *data = body_of(worn);
    *data = (body){.health = 1, .armed = true, .scratch = 2};
    despawn(worn);

    const htch_instance fresh = spawn(pool);
    const htch_instance former_child = spawn(others);
    ck_assert_ptr_eq(body_of(fresh), data);
    ck_assert(data->health == 100 && !data->armed && data->scratch == 0);
    ck_assert_uint_eq(htch_get_parent(game.world, fresh).id, 0);
    ck_assert_uint_eq(htch_despawn_group(game.world, 1), 0);
    despawn(parent);
    update(5);
    assert_state(fresh, HTCH_ACTIVE);
    despawn(fresh);
    assert_state(former_child, HTCH_ACTIVE);
}
END_TEST

static void set_off_the_next(const htch_hook_event *event) {
    const body *mine = htch_hook_sibling(event, game.body);
    if (mine->scratch != 0) {
        despawn((htch_instance){mine->scratch});
    }
}

/* [D2] A hundred thousand mines, each of which despawns the next. */
START_TEST(a_chain_of_mines_goes_off) {
    const htch_pool mines = open_prefab("mine", "");
    htch_instance mine = {0};
    for (int i = 0; i < MINES; i++) {
        const htch_instance next = mine;
        mine = spawn(mines);
        body_of(mine)->scratch = next.id;
    }
    game.on_despawn = set_off_the_next;
    despawn(mine);
    ck_assert_uint_eq(game.despawns, MINES);
    assert_counts(mines, 0, MINES, 0);
}
END_TEST

/* [H1] A parent chain a million deep takes no stack, and its spawns do not walk it. */
START_TEST(a_very_deep_chain_works) {
    const htch_pool links = open_either(0, "");
    const htch_instance root = spawn(links);
    htch_instance tip = root;
    for (int i = 1; i < CHAIN; i++) {
        tip = spawn_with(links, (htch_spawn_desc){.parent = tip, .position.x = 1});
    }
    htch_transform global;
    assert_ok(htch_get_global_transform(game.world, tip, &global));
    ck_assert_float_eq(global.position.x, CHAIN - 1);
    assert_status(htch_set_parent(game.world, root, tip), HTCH_INVALID);
    despawn(root);
    assert_counts(links, 0, CHAIN, 0);
}
END_TEST

/* [H1] [S6] Nor does a deep chain of pending spawns, whether it is cancelled or comes alive. */
START_TEST(a_deep_pending_chain_works) {
    const htch_pool pools[] = {put_prefab("a.prefab", "{}"), put_prefab("b.prefab", "{}")};
    outcome all = {0};
    const htch_instance root = request_spawn(pools[0], plain, &all);
    htch_instance tip = root;
    for (int i = 1; i < MINES; i++) {
        tip = request_spawn(pools[i % 2], (htch_spawn_desc){.parent = tip}, &all);
    }
    if (_i == 0) {
        despawn(root);
    }
    wait_for_requests();
    ck_assert_uint_eq(all.calls, MINES);
    assert_state(tip, _i == 0 ? HTCH_DEAD : HTCH_ACTIVE);
    ck_assert_uint_eq(htch_despawn_all(game.world), _i == 0 ? 0 : MINES);
}
END_TEST

static void split_in_two(const htch_hook_event *event) {
    const probe *rock = event->data;
    for (int i = 0; rock->value < 10 && i < 2; i++) {
        probe_of(spawn(event->pool))->value = rock->value + 1;
    }
}

static void shoot_all(const htch_batch *batch, void *user) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        despawn(htch_batch_instance(batch, i));
    }
}

/* [H5] [D2] Spawning inside a hook inside a visitor must not corrupt the pool. */
START_TEST(asteroids_split_while_they_are_visited) {
    const htch_pool rocks = open_prefab("rock", "");
    spawn(rocks);
    game.on_despawn = split_in_two;
    for (int wave = 0; wave <= 10; wave++) {
        ck_assert_uint_eq(stats_of(rocks).live, 1U << wave);
        assert_ok(htch_each(game.world, NULL, shoot_all, NULL));
    }
    assert_counts(rocks, 0, (uint32_t)game.creates, 0);
    ck_assert_uint_eq(game.despawns, 2047);
}
END_TEST

/* [D1] An idle object must not die with its former parent. */
START_TEST(an_idle_object_outlives_its_former_parent) {
    const htch_pool arrows = open_prefab("arrow", "");
    const htch_instance target = spawn(cache_prefab("target", ""));
    despawn(spawn_with(arrows, (htch_spawn_desc){.parent = target}));
    assert_ok(htch_discard(game.world, target));
    htch_release_unused(game.world);
    assert_counts(arrows, 0, 1, 0);
    ck_assert_uint_eq(probe_of(spawn(arrows))->serial, 2);
}
END_TEST

/* [D3] Timers must not run during a pause. */
START_TEST(timers_stand_still_in_a_pause) {
    const htch_instance grenade =
        spawn_with(open_prefab("grenade", ""), (htch_spawn_desc){.auto_despawn = 0.01});
    for (int frame = 0; frame < 1000; frame++) {
        game.now += 1;
        update(0);
    }
    ck_assert_double_eq_tol(htch_get_time_left(game.world, grenade), 0.01, 0.0011);
}
END_TEST

/* [P2] [P3] Two overlapping prewarms must not pass the cap, with spawns in between. */
START_TEST(overlapping_prewarms_keep_to_the_cap) {
    const htch_pool pool = open_prefab("bullet", "'pool': {'max': 10}");
    outcome both = {0};
    game.tick = 0.01;
    request_open(pool, 8, &both);
    update(0);
    request_open(pool, 12, &both);
    assert_ok(htch_spawn_many(game.world, pool, NULL, 4, NULL, NULL));
    update_until(&both.calls, 2);
    assert_counts(pool, 4, 6, 0);
}
END_TEST

/* [P2] Opening level 2 and then closing level 1 must not drop a pool that both use. */
START_TEST(a_shared_pool_survives_a_level_change) {
    const htch_pool shared = open_prefab("coin", "'pool': {'prewarm': 5, 'memory_release_ttl': 0}");
    outcome level_two = {0};
    request_open(shared, 0, &level_two);
    assert_ok(htch_pool_close(game.world, shared));
    htch_release_unused(game.world);
    update(100);
    assert_outcome(level_two, HTCH_OK);
    ck_assert_uint_eq(game.destroys, 0);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).files_read, 1);
}
END_TEST

/* [R6] Memory pressure must not free what is in use: live, open, pending or linked. */
START_TEST(pressure_frees_nothing_in_use) {
    start_game(&(htch_assets_desc){.memory_budget = 1}, NULL);
    put_texture("hull.tga");
    define_prefab("shot", "");
    const htch_pool ships = put_prefab(
        "ship.prefab", "{'components': {'body': {'image': '@hull.tga', 'link': '@shot.prefab'}}}");
    outcome result = {0};
    const htch_instance ship = request_spawn(ships, plain, &result);
    const htch_pool open = open_prefab("coin", "'pool': {'prewarm': 5}");
    update(1);
    assert_outcome(result, HTCH_OK);
    ck_assert_ptr_nonnull(htch_asset_texture(game.assets, body_of(ship)->image));
    for (int i = 0; i < 2; i++) {
        despawn(spawn(body_of(ship)->link));
        update(1);
    }
    assert_counts(open, 0, 5, 0);
    despawn(ship);
    update(0);
    ck_assert(!htch_is_loaded(game.assets, "hull.tga"));
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_loop_test(tests, a_double_despawn_shares_no_object, 0, 2);
    tcase_add_loop_test(tests, recycling_stops_the_victims_timer, 0, 2);
    tcase_add_loop_test(tests, nothing_survives_into_the_next_life, 0, 2);
    tcase_add_test(tests, a_chain_of_mines_goes_off);
    tcase_add_test(tests, a_very_deep_chain_works);
    tcase_add_loop_test(tests, a_deep_pending_chain_works, 0, 2);
    tcase_add_test(tests, asteroids_split_while_they_are_visited);
    tcase_add_test(tests, an_idle_object_outlives_its_former_parent);
    tcase_add_test(tests, timers_stand_still_in_a_pause);
    tcase_add_test(tests, overlapping_prewarms_keep_to_the_cap);
    tcase_add_test(tests, a_shared_pool_survives_a_level_change);
    tcase_add_test(tests, pressure_frees_nothing_in_use);
}
