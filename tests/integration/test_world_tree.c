/* The hierarchy: transforms, a prefab's children, and what a parent's end does. */
#include "support/game.h"

#define CLOSE 1e-3F
/* A ship has a trail and a turret, and the turret has a barrel. */
#define BARREL "'children': {'barrel': {" PROBE("barrel") "}}"
#define PARTS                                                                                      \
    "'children': {'trail': {" PROBE("trail") "}, 'turret': {" PROBE("turret") ", " BARREL "}}"

static const htch_spawn_desc plain;
static const htch_instance nobody;

static htch_transform global_of(htch_instance instance) {
    htch_transform global;
    assert_ok(htch_get_global_transform(game.world, instance, &global));
    return global;
}

static void assert_at(htch_transform transform, float x, float y, float degrees, float scale) {
    const float half_angle = degrees * acosf(-1) / 360;
    const htch_quat turn = transform.rotation;
    ck_assert_float_eq_tol(transform.position.x, x, CLOSE);
    ck_assert_float_eq_tol(transform.position.y, y, CLOSE);
    ck_assert_float_eq_tol(fabsf((turn.z * sinf(half_angle)) + (turn.w * cosf(half_angle))), 1,
                           CLOSE);
    ck_assert_float_eq_tol(transform.scale.x, scale, CLOSE);
}

static void set_parent(htch_instance instance, htch_instance parent) {
    assert_ok(htch_set_parent(game.world, instance, parent));
}

static htch_pool open_joint(void) {
    return open_prefab("joint", "'transform': {'position': [10, 0], 'rotation': 90, 'scale': 2}");
}

/* [H1] A transform is local, and the global one is the product up the chain. */
START_TEST(transforms_multiply_up_the_chain) {
    const htch_pool pool = open_joint();
    const htch_instance hip = spawn(pool);
    const htch_instance knee = spawn_with(pool, (htch_spawn_desc){.parent = hip});
    const htch_instance foot = spawn_with(pool, (htch_spawn_desc){.parent = knee});
    assert_at(*htch_get_transform(game.world, foot), 10, 0, 90, 2);
    assert_at(global_of(knee), 10, 20, 180, 4);
    assert_at(global_of(foot), -30, 20, 270, 8);
    htch_get_transform(game.world, hip)->position.y = 5;
    assert_at(global_of(foot), -30, 25, 270, 8);
}
END_TEST

/* [H1] Attaching, moving to another parent and detaching all keep the global transform. */
START_TEST(reparenting_keeps_the_global_transform) {
    const htch_pool pool = open_joint();
    const htch_instance hip = spawn(pool);
    const htch_instance knee = spawn_with(pool, (htch_spawn_desc){.parent = hip});
    const htch_instance tool = spawn_with(pool, (htch_spawn_desc){.position.y = 4});
    const htch_instance parents[] = {hip, hip, knee, nobody, nobody};
    for (size_t i = 0; i < 5; i++) {
        set_parent(tool, parents[i]);
        ck_assert_uint_eq(htch_get_parent(game.world, tool).id, parents[i].id);
        assert_at(global_of(tool), 10, 4, 90, 2);
    }
    set_parent(tool, hip);
    assert_at(*htch_get_transform(game.world, tool), 2, 0, 0, 1);
}
END_TEST

/* [H1] [G5] A cycle or a parent of zero scale, its own or inherited, is refused. */
START_TEST(a_bad_parent_is_refused) {
    const htch_pool pool = open_joint();
    const htch_instance hip = spawn(pool);
    const htch_instance knee = spawn_with(pool, (htch_spawn_desc){.parent = hip});
    const htch_instance foot = spawn_with(pool, (htch_spawn_desc){.parent = knee});
    assert_status(htch_set_parent(game.world, hip, hip), HTCH_INVALID);
    assert_status(htch_set_parent(game.world, hip, foot), HTCH_INVALID);
    assert_mentions(htch_last_error(), "cycle");

    const htch_instance tool = spawn(pool);
    htch_get_transform(game.world, hip)->scale.y = 0;
    assert_status(htch_set_parent(game.world, tool, hip), HTCH_INVALID);
    assert_status(htch_set_parent(game.world, tool, foot), HTCH_INVALID);
    assert_mentions(htch_last_error(), "scale");
    ck_assert_uint_eq(htch_get_parent(game.world, tool).id, 0);
    assert_at(global_of(tool), 10, 0, 90, 2);
}
END_TEST

static void check_whole_tree(htch_instance instance) {
    htch_instance root = instance;
    while (htch_get_parent(game.world, root).id != 0) {
        root = htch_get_parent(game.world, root);
    }
    ck_assert_str_eq(probe_of(child_of(root, "trail"))->name, "trail");
    assert_at(global_of(child_of(root, "turret/barrel")), 5, 0, 0, 1);
}

static void check_tree_in_hook(const htch_hook_event *event) {
    check_whole_tree(event->instance);
}

static void check_tree_in_init(const htch_spawn_event *event, void *user) {
    (void)user;
    check_whole_tree(event->instance);
    trace("init");
}

/* [H2] The tree is in place before any hook. Children spawn first and despawn last. */
START_TEST(a_tree_spawns_and_despawns_in_order) {
    const htch_pool pool = open_prefab("ship", PARTS);
    game.on_spawn = check_tree_in_hook;
    const htch_instance ship =
        spawn_with(pool, (htch_spawn_desc){.init = check_tree_in_init, .position.x = 5});
    assert_trace("init spawn:trail spawn:barrel spawn:turret spawn:ship");
    despawn(child_of(ship, "trail"));
    despawn(ship);
    assert_trace("despawn:trail(call) despawn:ship(call) despawn:turret(parent) "
                 "despawn:barrel(parent)");
}
END_TEST

/* [H2] A child is found by its name or path while it is attached, and only in this life. */
START_TEST(children_are_found_by_name) {
    const htch_pool pool = open_prefab("ship", PARTS);
    const htch_instance ship = spawn(pool);
    const htch_instance other = spawn(pool);
    ck_assert_uint_eq(child_of(child_of(ship, "turret"), "barrel").id,
                      child_of(ship, "turret/barrel").id);
    const char *const wrong[] = {"", "barrel", "tur", "turret/", "turret/barrel/x", "/", NULL};
    for (size_t i = 0; i < sizeof wrong / sizeof wrong[0]; i++) {
        ck_assert_uint_eq(htch_get_child(game.world, ship, wrong[i]).id, 0);
    }
    const htch_instance own = child_of(other, "trail");
    set_parent(child_of(ship, "trail"), other);
    ck_assert_uint_eq(htch_get_child(game.world, ship, "trail").id, 0);
    ck_assert_uint_eq(child_of(other, "trail").id, own.id);
    despawn(own);
    ck_assert_uint_eq(htch_get_child(game.world, other, "trail").id, 0);
}
END_TEST

/* [H3] Each child goes back to its own pool. */
START_TEST(children_return_to_their_own_pools) {
    const htch_pool ships = open_prefab("ship", "");
    const htch_pool crew = open_prefab("pilot", "");
    const htch_instance ship = spawn_with(ships, (htch_spawn_desc){.auto_despawn = 1});
    spawn_with(crew, (htch_spawn_desc){.parent = ship});
    set_parent(spawn_with(crew, (htch_spawn_desc){.inactive = true}), ship);
    update(1);
    assert_trace("spawn:ship spawn:pilot despawn:ship(timer) despawn:pilot(parent)");
    assert_counts(ships, 0, 1, 0);
    assert_counts(crew, 0, 2, 0);
}
END_TEST

static void let_the_trail_go(const htch_hook_event *event) {
    if (is_named(event, "ship")) {
        assert_state(child_of(event->instance, "turret/barrel"), HTCH_ACTIVE);
        set_parent(child_of(event->instance, "trail"), nobody);
    }
}

/* [H3] Children are live during their parent's on_despawn, which may detach one. */
START_TEST(a_parents_hook_may_save_a_child) {
    const htch_instance ship =
        spawn_with(open_prefab("ship", PARTS), (htch_spawn_desc){.position.x = 5});
    const htch_instance trail = child_of(ship, "trail");
    forget_trace();
    game.on_despawn = let_the_trail_go;
    despawn(ship);
    assert_trace("despawn:ship(call) despawn:turret(parent) despawn:barrel(parent)");
    assert_state(trail, HTCH_ACTIVE);
    assert_at(global_of(trail), 5, 0, 0, 1);
}
END_TEST

static void end_turret_and_look_up(const htch_hook_event *event) {
    if (is_named(event, "ship")) {
        despawn(child_of(event->instance, "turret"));
    } else {
        ck_assert_float_eq(global_of(event->instance).position.x, 5);
    }
}

/* [H3] [D2] In its own on_despawn a child is still where it was, whoever ended it. */
START_TEST(an_ending_child_knows_where_it_is) {
    const htch_instance ship =
        spawn_with(open_prefab("ship", PARTS), (htch_spawn_desc){.position.x = 5});
    game.on_despawn = end_turret_and_look_up;
    despawn(ship);
    assert_mentions(game.trace, "despawn:turret(call)");
    ck_assert_uint_eq(game.despawns, 4);
}
END_TEST

/* [H3] In a teardown children end with the parent's reason, after it, in whatever group. */
START_TEST(a_teardown_passes_its_reason_down) {
    const htch_pool pool = open_prefab("ship", "");
    const htch_instance child = spawn_named(pool, "child", (htch_spawn_desc){.group = 1});
    const htch_instance grandchild = spawn(open_prefab("flag", ""));
    set_parent(child, spawn_named(pool, "parent", (htch_spawn_desc){.group = 1}));
    set_parent(grandchild, child);
    forget_trace();
    if (_i == 0) {
        ck_assert_uint_eq(htch_despawn_group(game.world, 1), 2);
    } else if (_i == 1) {
        ck_assert_uint_eq(htch_despawn_pool(game.world, pool), 2);
    } else {
        ck_assert_uint_eq(htch_despawn_all(game.world), 3);
    }
    assert_trace("despawn:parent(teardown) despawn:child(teardown) despawn:flag(teardown)");
}
END_TEST

/* [H4] A child's private pool is loaded, prewarmed, cleared and released with the root's. */
START_TEST(a_child_has_a_private_pool) {
    const htch_pool ships = open_prefab("ship", "'pool': {'prewarm': 3, 'max': 3}, " PARTS);
    ck_assert_uint_eq(game.creates, 12);
    const htch_instance ship = spawn(ships);
    const htch_pool trails = htch_get_pool(game.world, child_of(ship, "trail"));
    ck_assert_str_eq(htch_pool_key(game.world, trails), "ship.prefab#trail");
    ck_assert_uint_eq(htch_pool_of(game.world, "Ship.prefab#Trail").id, trails.id);
    ck_assert(stats_of(trails).loaded);
    assert_counts(ships, 1, 2, 0);
    assert_counts(trails, 1, 2, 0);
    assert_status(htch_spawn(game.world, trails, NULL, NULL), HTCH_INVALID);

    assert_ok(htch_pool_clear(game.world, ships));
    ck_assert_uint_eq(game.destroys, 8);
    despawn(ship);
    assert_ok(htch_pool_close(game.world, ships));
    ck_assert_uint_eq(htch_release_unused(game.world), 1);
    ck_assert_uint_eq(game.destroys, 12);
    ck_assert(!stats_of(trails).loaded);
}
END_TEST

/* [H4] Of a child's own settings only auto_despawn applies. */
START_TEST(only_a_childs_timer_applies) {
    define_prefab("flash",
                  "'pool': {'auto_despawn': 1, 'max': 1, 'prewarm': 9, 'single_use': true}");
    const htch_pool ships = open_prefab("ship", "'children': {'flash': {'base': '@flash.prefab'}}");
    ck_assert_uint_eq(game.creates, 0);
    assert_ok(htch_spawn_many(game.world, ships, NULL, 2, NULL, NULL));
    forget_trace();
    update(1);
    assert_trace("despawn:flash(timer) despawn:flash(timer)");
    ck_assert_uint_eq(game.destroys, 0);
    ck_assert_uint_eq(stats_of(htch_pool_of(game.world, "flash.prefab")).spawned, 0);
}
END_TEST

static void keep_only_the_flash(const htch_spawn_event *event, void *user) {
    htch_instance *flash = user;
    *flash = child_of(event->instance, "flash");
    set_parent(*flash, nobody);
    despawn(event->instance);
}

/* [D4] A child that its spawn never activated has no timer running until it is activated. */
START_TEST(a_child_left_inactive_waits_for_its_timer) {
    const htch_pool ships =
        open_prefab("ship", "'children': {'flash': {'pool': {'auto_despawn': 1}}}");
    htch_instance flash = nobody;
    spawn_with(ships, (htch_spawn_desc){.init = keep_only_the_flash, .user = &flash});
    update(5);
    assert_state(flash, HTCH_INACTIVE);
    assert_ok(htch_activate(game.world, flash));
    update(1);
    assert_state(flash, HTCH_DEAD);
}
END_TEST

/* [H4] A detached child keeps the root's pool from release, but takes none of its `max`. */
START_TEST(a_detached_child_keeps_the_pool) {
    const htch_pool ships = cache_prefab("ship", "'pool': {'max': 1}, " PARTS);
    const htch_instance ship = spawn_with(ships, plain);
    const htch_instance barrel = child_of(ship, "turret/barrel");
    set_parent(barrel, nobody);
    despawn(ship);
    despawn(spawn(ships));
    update(1000);
    ck_assert_uint_eq(htch_release_unused(game.world), 0);
    assert_counts(ships, 0, 1, 0);
    ck_assert_str_eq(probe_of(barrel)->name, "barrel");
    despawn(barrel);
    update(30);
    ck_assert(!stats_of(ships).loaded);
    ck_assert_uint_eq(game.destroys, game.creates);
}
END_TEST

/* [H2] [L] The largest tree, of 4,096 instances, spawns and despawns whole. */
START_TEST(the_largest_tree_spawns) {
    put_prefab("0.prefab", "{" PROBE("node") "}");
    for (int level = 1; level < 12; level++) {
        char key[] = "?.prefab";
        key[0] = "0123456789ab"[level];
        put_prefab(key,
                   "{" PROBE("node") ", 'children': {'l': {'base': '@%x.prefab'}, "
                                     "'r': {'base': '@%x.prefab'}}}",
                   level - 1, level - 1);
    }
    despawn(spawn(open_prefab("root", "'children': {'all': {'base': '@b.prefab'}}")));
    ck_assert_uint_eq(game.despawns, 4096);
}
END_TEST

static htch_instance passenger;

static void bail_out(const htch_hook_event *event) {
    if (is_named(event, "ship")) {
        set_parent(passenger, nobody);
    }
}

/* [H3] [D7] A child that a teardown does not match can be saved from it too. */
START_TEST(a_child_may_be_saved_from_a_teardown) {
    const htch_instance ship = spawn_with(open_prefab("ship", ""), (htch_spawn_desc){.group = 1});
    passenger = spawn_with(open_prefab("pilot", ""), (htch_spawn_desc){.parent = ship});
    game.on_despawn = bail_out;
    ck_assert_uint_eq(htch_despawn_group(game.world, 1), 1);
    assert_state(passenger, HTCH_ACTIVE);
}
END_TEST

/* [H1] A mirrored and stretched parent keeps its child in place too. */
START_TEST(a_stretched_parent_keeps_the_global_transform) {
    const htch_instance mirror =
        spawn(open_prefab("mirror", "'transform': {'rotation': 30, 'scale': [-2, 5]}"));
    const htch_instance tool = spawn_with(open_joint(), (htch_spawn_desc){.position.y = 4});
    set_parent(tool, mirror);
    assert_at(global_of(tool), 10, 4, 90, 2);
    ck_assert_float_eq_tol(global_of(tool).scale.y, 2, CLOSE);
    set_parent(tool, nobody);
    assert_at(global_of(tool), 10, 4, 90, 2);
}
END_TEST

/* [S7] As in a prefab file. */
START_TEST(a_spawns_rotation_is_normalised) {
    const htch_pool pool = open_prefab("ship", "'transform': {'position': [1, 0]}");
    const htch_instance ship = spawn_with(pool, (htch_spawn_desc){.rotation = {0, 0, 1, 1}});
    const htch_transform *place = htch_get_transform(game.world, ship);
    ck_assert_float_eq_tol(place->position.x, 0, 1e-6);
    ck_assert_float_eq_tol(place->position.y, 1, 1e-6);
    ck_assert_float_eq_tol(place->rotation.w, 0.70710678, 1e-6);
}
END_TEST

/* [G6] */
START_TEST(a_misspelt_child_is_explained) {
    const htch_instance ship = spawn(open_prefab("ship", "'children': {'trail': {}}"));
    ck_assert_uint_eq(htch_get_child(game.world, ship, "trial").id, 0);
    assert_mentions(htch_last_error(), "ship.prefab");
    assert_mentions(htch_last_error(), "did you mean \"trail\"");
    ck_assert(!stats_of(htch_pool_of(game.world, "ship.prefab#trial")).loaded);
    ck_assert(stats_of(htch_pool_of(game.world, "ship.prefab#trail")).loaded);
}
END_TEST

static void assert_same_point(htch_vec3 actual, htch_vec3 expected) {
    ck_assert_float_eq_tol(actual.x, expected.x, 1e-4);
    ck_assert_float_eq_tol(actual.y, expected.y, 1e-4);
    ck_assert_float_eq_tol(actual.z, expected.z, 1e-4);
}

/* Where a renderer that is given only `transform` would draw the point. */
static htch_vec3 point_in(htch_transform transform, htch_vec3 point) {
    const htch_pool pool = put_prefab("marker.prefab", "{}");
    const htch_instance frame = spawn(open_pool(pool));
    *htch_get_transform(game.world, frame) = transform;
    return global_of(spawn_with(pool, (htch_spawn_desc){.parent = frame, .position = point}))
        .position;
}

/* [H1] Under a mirror in any axes, a gun is drawn where its muzzle is, and moves nowhere when it is
 * dropped or picked up. Turns about z, slanted ones and deep chains all take their own way. */
START_TEST(a_mirrored_parent_mirrors_rotations) {
    const htch_vec3 mirror = {_i & 1 ? -2 : 2, _i & 2 ? -2 : 2, _i & 4 ? -2 : 2};
    const char *turn = _i & 8 ? "[1, 2, 3, 4]" : "30";
    const htch_pool pool = open_pool(put_prefab(
        "hero.prefab",
        "{'transform': {'rotation': %s}, 'children': {'gun': {'transform': {'rotation': %s}, "
        "'children': {'muzzle': {'transform': {'position': [2, 1, 3]}}}}}}",
        turn, turn));
    htch_instance hero = {0};
    for (int depth = _i & 16 ? 20 : 1; depth > 0; depth--) {
        hero = spawn_with(pool, (htch_spawn_desc){.parent = hero});
    }
    htch_get_transform(game.world, hero)->scale = mirror;
    const htch_instance gun = child_of(hero, "gun");
    const htch_instance muzzle = child_of(gun, "muzzle");
    const htch_vec3 held = global_of(muzzle).position;
    assert_same_point(point_in(global_of(gun), (htch_vec3){2, 1, 3}), held);
    set_parent(gun, nobody);
    assert_same_point(global_of(muzzle).position, held);
    set_parent(gun, hero);
    assert_same_point(global_of(muzzle).position, held);
}
END_TEST

static htch_instance branch, leaf;

static void check_leaf_outlives_branch(const htch_hook_event *event) {
    ck_assert(htch_get_state(event->world, leaf) != HTCH_DEAD ||
              htch_get_state(event->world, branch) == HTCH_DEAD);
}

/* [H3] The leaf has no hook, but its sibling has, so the branch must wait for its turn. */
START_TEST(no_hook_sees_a_child_end_before_its_parent) {
    const htch_pool quiet = open_pool(put_prefab("quiet.prefab", "{}"));
    const htch_pool hooked = open_prefab("hooked", "");
    const htch_instance root = spawn(quiet);
    branch = root;
    for (int depth = 0; depth < 3; depth++) {
        branch = spawn_with(quiet, (htch_spawn_desc){.parent = branch});
    }
    leaf = spawn_with(quiet, (htch_spawn_desc){.parent = branch});
    spawn_with(hooked, (htch_spawn_desc){.parent = branch});
    spawn_with(hooked, (htch_spawn_desc){.parent = root});
    game.on_despawn = check_leaf_outlives_branch;
    despawn(root);
    ck_assert_uint_eq(game.despawns, 2);
    assert_state(leaf, HTCH_DEAD);
}
END_TEST

/* [H4] [P3] No more children stay idle than `max`, also when one hangs from another. */
START_TEST(a_tree_of_children_keeps_to_max) {
    const htch_pool pool = open_pool(put_prefab("ship.prefab", "{'children': {'gun': {}}}"));
    const htch_instance upper = child_of(spawn(pool), "gun");
    const htch_instance lower = child_of(spawn(pool), "gun");
    set_policy(pool, (htch_policy){.max = 1});
    set_parent(upper, nobody);
    set_parent(lower, upper);
    despawn(upper);
    assert_counts(htch_pool_of(game.world, "ship.prefab#gun"), 0, 1, 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_tree_of_children_keeps_to_max);
    tcase_add_test(tests, no_hook_sees_a_child_end_before_its_parent);
    tcase_add_test(tests, transforms_multiply_up_the_chain);
    tcase_add_test(tests, reparenting_keeps_the_global_transform);
    tcase_add_loop_test(tests, a_mirrored_parent_mirrors_rotations, 0, 32);
    tcase_add_test(tests, a_bad_parent_is_refused);
    tcase_add_test(tests, a_tree_spawns_and_despawns_in_order);
    tcase_add_test(tests, children_are_found_by_name);
    tcase_add_test(tests, children_return_to_their_own_pools);
    tcase_add_test(tests, a_parents_hook_may_save_a_child);
    tcase_add_test(tests, an_ending_child_knows_where_it_is);
    tcase_add_loop_test(tests, a_teardown_passes_its_reason_down, 0, 3);
    tcase_add_test(tests, a_child_has_a_private_pool);
    tcase_add_test(tests, only_a_childs_timer_applies);
    tcase_add_test(tests, a_child_left_inactive_waits_for_its_timer);
    tcase_add_test(tests, a_detached_child_keeps_the_pool);
    tcase_add_test(tests, the_largest_tree_spawns);
    tcase_add_test(tests, a_child_may_be_saved_from_a_teardown);
    tcase_add_test(tests, a_stretched_parent_keeps_the_global_transform);
    tcase_add_test(tests, a_spawns_rotation_is_normalised);
    tcase_add_test(tests, a_misspelt_child_is_explained);
}
