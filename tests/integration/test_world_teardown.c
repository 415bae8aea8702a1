/* Teardowns that hooks ask for or disturb, and the order of their hooks. */
#include "support/game.h"

enum {
    SCENE = 1,
    NEXT_SCENE = 2,
    FIRST_SQUAD = 100,
    SQUADS = 200
};

static const htch_instance nobody;
static htch_pool units, debris;
static htch_instance moved, shelter;
static size_t attempts, refusals;

static void open_pools(void) {
    units = open_prefab("unit", "");
    debris = open_pool(put_prefab("debris.prefab", "{}"));
    attempts = 0;
    refusals = 0;
}

static htch_instance add_unit(const char *name, uint32_t group, htch_instance parent) {
    const htch_instance unit =
        spawn_named(units, name, (htch_spawn_desc){.group = group, .parent = parent});
    forget_trace();
    return unit;
}

static htch_status leave_debris(uint32_t group) {
    return htch_spawn(game.world, debris, &(htch_spawn_desc){.group = group}, NULL);
}

/* A leader ends the squad that its value names. Anyone else leaves debris in that squad. */
static void end_squad(const htch_hook_event *event) {
    const probe *self = event->data;
    const uint32_t squad = (uint32_t)self->value;
    if (is_named(event, "leader")) {
        htch_despawn_group(event->world, squad);
    } else {
        attempts++;
        refusals += leave_debris(squad) == HTCH_CANCELLED;
    }
}

/* [D7] The leaders end side by side, or each in the teardown that the one before asked for. A
 * member's child is in no group, and is refused all the same. */
START_TEST(hooks_may_ask_for_any_number_of_teardowns) {
    open_pools();
    for (int32_t squad = FIRST_SQUAD; squad < FIRST_SQUAD + SQUADS; squad++) {
        const int32_t led_from = _i == 0 || squad == FIRST_SQUAD ? SCENE : squad - 1;
        const htch_instance member = add_unit("member", (uint32_t)squad, nobody);
        const htch_instance child = add_unit("child", 0, member);
        probe_of(add_unit("leader", (uint32_t)led_from, nobody))->value = squad;
        probe_of(member)->value = squad;
        probe_of(child)->value = squad;
        probe_of(add_unit("grandchild", 0, child))->value = squad;
    }
    game.on_despawn = end_squad;
    htch_despawn_group(game.world, SCENE);
    ck_assert_uint_eq(attempts, (size_t)3 * SQUADS);
    ck_assert_uint_eq(refusals, attempts);
    ck_assert_uint_eq(stats_of(units).live, 0);
    assert_ok(leave_debris(FIRST_SQUAD));
}
END_TEST

static void start_next_scene(const htch_hook_event *event) {
    if (is_named(event, "director")) {
        htch_despawn_group(event->world, NEXT_SCENE);
        trace("%s", htch_status_name(leave_debris(SCENE)));
    }
    trace("%s", htch_status_name(leave_debris(NEXT_SCENE)));
}

/* [D7] The hook that asks may fill the group again. The hooks of what it ends may not. */
START_TEST(a_hook_may_clear_and_start_the_next_scene) {
    open_pools();
    add_unit("leftover", NEXT_SCENE, nobody);
    const htch_instance director = add_unit("director", SCENE, nobody);
    game.on_despawn = start_next_scene;
    if (_i == 0) {
        despawn(director);
        assert_trace("despawn:director(call) ok ok despawn:leftover(teardown) cancelled");
    } else {
        htch_despawn_group(game.world, SCENE);
        assert_trace(
            "despawn:director(teardown) cancelled ok despawn:leftover(teardown) cancelled");
    }
    ck_assert_uint_eq(htch_despawn_group(game.world, NEXT_SCENE), 1);
}
END_TEST

static void end_scene_once(const htch_hook_event *event) {
    if (is_named(event, "boss")) {
        ck_assert_uint_eq(htch_despawn_group(event->world, SCENE), 3);
    }
}

/* [D7] [H2] Parents go first, whoever was spawned first, also through one that does not match. */
START_TEST(a_teardown_runs_hooks_from_the_top_down) {
    static const int orders[][4] = {{0, 1, 2, 3}, {3, 2, 1, 0}, {2, 0, 3, 1}};
    static const char *const names[] = {"a", "b", "c", "d"};
    open_pools();
    htch_instance chain[4];
    for (int i = 0; i < 4; i++) {
        const int depth = orders[_i % 3][i];
        chain[depth] = add_unit(names[depth], depth == 1 ? 0 : SCENE, nobody);
    }
    for (int depth = 1; depth < 4; depth++) {
        assert_ok(htch_set_parent(game.world, chain[depth], chain[depth - 1]));
    }
    if (_i < 3) {
        ck_assert_uint_eq(htch_despawn_group(game.world, SCENE), 3);
    } else {
        game.on_spawn = end_scene_once;
        spawn_named(units, "boss", (htch_spawn_desc){0});
    }
    assert_mentions(game.trace, "despawn:a(teardown) despawn:b(teardown) despawn:c(teardown) "
                                "despawn:d(teardown)");
}
END_TEST

static void move_to_shelter(const htch_hook_event *event) {
    if (is_named(event, "top")) {
        assert_ok(htch_set_parent(event->world, moved, shelter));
    }
}

/* [D7] [H3] A hook can save a child that does not match, but not the matches under it. */
START_TEST(a_moved_tree_does_not_escape) {
    open_pools();
    shelter = _i == 0 ? nobody : add_unit("shelter", 0, nobody);
    moved = add_unit("guest", 0, add_unit("top", SCENE, nobody));
    const htch_instance friend = add_unit("friend", 0, moved);
    add_unit("c", SCENE, add_unit("b", 0, add_unit("a", SCENE, friend)));
    game.on_despawn = move_to_shelter;
    ck_assert_uint_eq(htch_despawn_group(game.world, SCENE), 3);
    assert_trace("despawn:top(teardown) despawn:a(teardown) despawn:b(teardown) "
                 "despawn:c(teardown)");
    assert_state(friend, HTCH_ACTIVE);
    despawn(moved);
    assert_trace("despawn:guest(call) despawn:friend(parent)");
}
END_TEST

static void end_guest(const htch_hook_event *event) {
    if (is_named(event, "top")) {
        despawn(moved);
    }
}

/* [D7] [H3] A match still ends, once and after its parent, if a hook ends that parent first. */
START_TEST(a_match_follows_a_parent_that_a_hook_ends) {
    open_pools();
    moved = add_unit("guest", 0, add_unit("top", SCENE, nobody));
    add_unit("match", SCENE, moved);
    game.on_despawn = end_guest;
    htch_despawn_group(game.world, SCENE);
    assert_trace("despawn:top(teardown) despawn:guest(call) despawn:match(parent)");
}
END_TEST

/* [D7] Many groups come and go, and each call ends exactly its own. */
START_TEST(many_groups_stay_apart) {
    const uint32_t groups = 5000;
    open_pools();
    for (uint32_t i = 0; i < 3 * groups; i++) {
        ck_assert(leave_debris((1 + i % groups) << 12) == HTCH_OK);
    }
    size_t wrong = 0;
    for (uint32_t i = 0; i < groups; i++) {
        wrong += htch_despawn_group(game.world, (1 + i * 7 % groups) << 12) != 3;
        if (i % 500 == 0) {
            assert_ok(htch_pool_clear(game.world, debris));
        }
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(stats_of(debris).live, 0);
}
END_TEST

/* [H1] [H3] A walk up the chain for each link would take this test far past its time limit. */
START_TEST(a_deep_chain_ends_from_its_leaf) {
    const uint32_t depth = 200000;
    const htch_pool links = open_pool(put_prefab("link.prefab", "{'children': {'charm': {}}}"));
    htch_instance leaf = {0};
    for (uint32_t i = 0; i < depth; i++) {
        (void)htch_spawn(game.world, links, &(htch_spawn_desc){.parent = leaf}, &leaf);
    }
    ck_assert_uint_eq(stats_of(links).live, depth);
    while (leaf.id != 0) {
        const htch_instance parent = htch_get_parent(game.world, leaf);
        (void)htch_despawn(game.world, leaf);
        leaf = parent;
    }
    assert_counts(links, 0, depth, 0);
    assert_counts(htch_pool_of(game.world, "link.prefab#charm"), 0, depth, 0);
}
END_TEST

/* [P3] [P6] The discarded parent goes first and brings the pool down to `max`, so its child stays.
 */
START_TEST(a_pool_over_its_max_takes_a_parent_back_first) {
    open_pools();
    const htch_instance parent = spawn(debris);
    spawn_with(debris, (htch_spawn_desc){.parent = parent});
    set_policy(debris, (htch_policy){.max = 1});
    assert_ok(htch_discard(game.world, parent));
    assert_counts(debris, 0, 1, 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_loop_test(tests, hooks_may_ask_for_any_number_of_teardowns, 0, 2);
    tcase_add_loop_test(tests, a_hook_may_clear_and_start_the_next_scene, 0, 2);
    tcase_add_loop_test(tests, a_teardown_runs_hooks_from_the_top_down, 0, 6);
    tcase_add_loop_test(tests, a_moved_tree_does_not_escape, 0, 2);
    tcase_add_test(tests, a_match_follows_a_parent_that_a_hook_ends);
    tcase_add_test(tests, a_pool_over_its_max_takes_a_parent_back_first);
    tcase_add_test(tests, many_groups_stay_apart);
    tcase_add_test(tests, a_deep_chain_ends_from_its_leaf);
}
