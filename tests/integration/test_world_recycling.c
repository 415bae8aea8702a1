/* Full pools that make room by despawning. */
#include "support/game.h"

#define RECYCLES(max) "'pool': {'max': " #max ", 'when_full': 'recycle'}"

static const htch_spawn_desc plain;

/* [P4] The victim is the earliest spawned, active or not, whichever object it is in. */
START_TEST(the_earliest_spawned_goes) {
    const htch_pool pool = open_prefab("decal", RECYCLES(3));
    const htch_instance gone = spawn(pool);
    const htch_instance inactive = spawn_with(pool, (htch_spawn_desc){.inactive = true});
    spawn_named(pool, "a", plain);
    despawn(gone);
    spawn_named(pool, "b", plain);
    forget_trace();
    spawn_named(pool, "c", plain);
    assert_state(inactive, HTCH_DEAD);
    spawn_named(pool, "d", plain);
    spawn_named(pool, "e", plain);
    assert_trace("spawn:c despawn:a(recycled) spawn:d despawn:b(recycled) spawn:e");
    ck_assert_uint_eq(stats_of(pool).created, 3);
}
END_TEST

/* [P4] The order holds when recycling is turned on for a pool that is already in use. */
START_TEST(recycling_may_be_turned_on_late) {
    const htch_pool pool = open_prefab("decal", "");
    const htch_instance gone = spawn(pool);
    const htch_instance earliest = spawn(pool);
    despawn(gone);
    const htch_instance later = spawn(pool);
    set_policy(pool, (htch_policy){.max = 2, .when_full = HTCH_WHEN_FULL_RECYCLE});
    spawn(pool);
    assert_state(earliest, HTCH_DEAD);
    assert_state(later, HTCH_ACTIVE);
}
END_TEST

static void spawn_a_sibling(const htch_hook_event *event) {
    game.on_spawn = NULL;
    game.on_despawn = NULL;
    trace("%s", htch_status_name(htch_spawn(event->world, event->pool, NULL, NULL)));
}

/* [P4] An instance that is running its hooks is skipped. */
START_TEST(an_instance_in_its_hooks_is_skipped) {
    const htch_pool pool = open_prefab("decal", RECYCLES(2));
    const htch_instance earliest = spawn_named(pool, "a", (htch_spawn_desc){.inactive = true});
    spawn_named(pool, "b", plain);
    game.on_spawn = spawn_a_sibling;
    assert_ok(htch_activate(game.world, earliest));
    assert_trace("spawn:b spawn:a despawn:b(recycled) spawn:decal ok");
    assert_state(earliest, HTCH_ACTIVE);
}
END_TEST

/* [P4] With no victim, the spawn is HTCH_FULL. */
START_TEST(no_victim_means_full) {
    const htch_pool pool = open_prefab("decal", RECYCLES(1));
    game.on_spawn = spawn_a_sibling;
    const htch_instance only = spawn(pool);
    game.on_despawn = spawn_a_sibling;
    despawn(only);
    assert_trace("spawn:decal full despawn:decal(call) full");
}
END_TEST

static void spawn_a_root(const htch_hook_event *event) {
    const htch_pool roots = htch_pool_of(event->world, "ship.prefab");
    game.on_spawn = NULL;
    trace("%s", htch_status_name(htch_spawn(event->world, roots, NULL, NULL)));
}

/* [P4] A root is running hooks while its children's run. */
START_TEST(a_tree_in_its_hooks_is_skipped) {
    const htch_pool pool =
        open_prefab("ship", RECYCLES(1) ", 'children': {'gun': {" PROBE("gun") "}}");
    game.on_spawn = spawn_a_root;
    assert_state(spawn(pool), HTCH_ACTIVE);
    assert_trace("spawn:gun full spawn:ship");
}
END_TEST

static void spawn_in_visit(const htch_batch *batch, void *user) {
    const htch_pool *pool = user;
    trace("%s", htch_status_name(htch_spawn(batch->world, *pool, NULL, NULL)));
}

/* [P4] An instance in the batch being visited is skipped. */
START_TEST(a_visited_instance_is_skipped) {
    htch_pool pool = open_prefab("decal", RECYCLES(1));
    const htch_instance visited = spawn(pool);
    assert_ok(htch_each(game.world, NULL, spawn_in_visit, &pool));
    assert_trace("spawn:decal full");
    assert_state(visited, HTCH_ACTIVE);
}
END_TEST

/* [P4] An inactive neighbour is in no batch, so it can go. */
START_TEST(an_unvisited_neighbour_is_recycled) {
    htch_pool pool = open_prefab("decal", RECYCLES(2));
    const htch_instance visited = spawn(pool);
    const htch_instance inactive = spawn_with(pool, (htch_spawn_desc){.inactive = true});
    assert_ok(htch_each(game.world, NULL, spawn_in_visit, &pool));
    assert_trace("spawn:decal spawn:decal ok");
    assert_state(visited, HTCH_ACTIVE);
    assert_state(inactive, HTCH_DEAD);
}
END_TEST

/* [P4] An ancestor of the new instance is skipped, however far up, in async spawns too. */
START_TEST(an_ancestor_is_skipped) {
    const htch_pool pool = open_prefab("decal", RECYCLES(2));
    const htch_instance ancestor = spawn(pool);
    const htch_instance other = spawn(pool);
    const htch_instance between =
        spawn_with(open_prefab("wall", ""), (htch_spawn_desc){.parent = ancestor});
    htch_instance decal;
    const htch_spawn_desc desc = {.parent = between};
    assert_ok((_i == 0 ? htch_spawn : htch_spawn_async)(game.world, pool, &desc, &decal));
    update(0);
    assert_state(other, HTCH_DEAD);
    assert_state(decal, HTCH_ACTIVE);
    assert_status(htch_spawn(game.world, pool, &(htch_spawn_desc){.parent = decal}, NULL),
                  HTCH_FULL);
}
END_TEST

/* [P4] So is an ancestor by way of a parent that is still pending. */
START_TEST(an_ancestor_of_a_pending_parent_is_skipped) {
    const htch_pool pool = open_prefab("decal", RECYCLES(2));
    const htch_instance ancestor = spawn(pool);
    const htch_instance other = spawn(pool);
    outcome results[2] = {{0}};
    const htch_instance wall = request_spawn(define_prefab("wall", ""),
                                             (htch_spawn_desc){.parent = ancestor}, &results[0]);
    request_spawn(pool, (htch_spawn_desc){.parent = wall}, &results[1]);
    wait_for_requests();
    assert_state(other, HTCH_DEAD);
    assert_outcome(results[1], HTCH_OK);
}
END_TEST

/* [P4] [S10] A call never recycles what it made: too many for the pool despawn nobody. */
START_TEST(a_batch_never_recycles_itself) {
    const htch_pool pool = open_prefab("decal", RECYCLES(3));
    const htch_instance old = spawn(pool);
    assert_status(htch_spawn_many(game.world, pool, NULL, 4, NULL, NULL), HTCH_FULL);
    assert_status(
        htch_spawn_many(game.world, pool, &(htch_spawn_desc){.parent = old}, 3, NULL, NULL),
        HTCH_FULL);
    assert_state(old, HTCH_ACTIVE);
    assert_trace("spawn:decal");
}
END_TEST

/* [P4] From inside a recycle of the same pool, a spawn is HTCH_FULL and cannot steal the room. */
START_TEST(a_recycle_does_not_nest) {
    const htch_pool pool = open_prefab("decal", RECYCLES(2));
    spawn_named(pool, "a", plain);
    spawn_named(pool, "b", plain);
    game.on_despawn = spawn_a_sibling;
    spawn_named(pool, "c", plain);
    assert_trace("spawn:a spawn:b despawn:a(recycled) full spawn:c");
}
END_TEST

/* [P4] [H3] A victim's children go with it, even those that were to be victims themselves. */
START_TEST(a_victim_takes_its_children) {
    const htch_pool pool = open_prefab("decal", RECYCLES(3));
    const htch_instance parent = spawn_named(pool, "a", plain);
    spawn_with(pool, (htch_spawn_desc){.parent = parent});
    const htch_instance last = spawn(pool);
    assert_ok(htch_spawn_many(game.world, pool, NULL, 2, NULL, NULL));
    assert_state(parent, HTCH_DEAD);
    assert_state(last, HTCH_ACTIVE);
    assert_counts(pool, 3, 0, 0);
}
END_TEST

/* [P4] [P6] A pool whose objects are used once recycles too, with a new object. */
START_TEST(a_single_use_pool_recycles) {
    const htch_pool pool =
        open_prefab("decal", "'pool': {'max': 1, 'when_full': 'recycle', 'single_use': true}");
    spawn(pool);
    ck_assert_uint_eq(probe_of(spawn(pool))->serial, 2);
    ck_assert_uint_eq(game.destroys, 1);
    assert_counts(pool, 1, 0, 0);
}
END_TEST

/* [P4] [H4] A victim's detached child lives on, and the new tree gets another. */
START_TEST(a_victims_detached_child_lives_on) {
    const htch_pool pool =
        open_prefab("ship", RECYCLES(1) ", 'children': {'trail': {" PROBE("trail") "}}");
    const htch_instance trail = child_of(spawn(pool), "trail");
    assert_ok(htch_set_parent(game.world, trail, (htch_instance){0}));
    const htch_instance next = child_of(spawn(pool), "trail");
    ck_assert_ptr_ne(probe_of(next), probe_of(trail));
}
END_TEST

static htch_instance wall;

static void end_the_wall(const htch_hook_event *event) {
    (void)htch_despawn(event->world, wall);
}

/* [P4] [S6] When a victim's hook ends the new instance's parent, no orphan is left. */
START_TEST(a_victim_may_end_the_new_parent) {
    const htch_pool pool = open_prefab("decal", RECYCLES(1));
    wall = spawn(open_prefab("wall", ""));
    spawn(pool);
    game.on_despawn = end_the_wall;
    const htch_spawn_desc desc = {.parent = wall};
    (void)(_i == 0 ? htch_spawn : htch_spawn_async)(game.world, pool, &desc, NULL);
    wait_for_requests();
    assert_state(wall, HTCH_DEAD);
    assert_counts(pool, 0, 1, 0);
}
END_TEST

static void empty_the_pool(const htch_hook_event *event) {
    const htch_pool ships = htch_pool_of(event->world, "ship.prefab");
    htch_despawn_pool(event->world, ships);
    assert_ok(htch_pool_clear(event->world, ships));
    htch_release_unused(event->world);
}

/* [P4] [G3] A victim's hook may empty, clear and release the pool that is recycling it. */
START_TEST(a_victim_may_empty_its_pool) {
    const htch_pool pool =
        cache_prefab("ship", RECYCLES(2) ", 'children': {'gun': {" PROBE("gun") "}}");
    assert_ok(htch_spawn_many(game.world, pool, NULL, 2, NULL, NULL));
    game.on_despawn = empty_the_pool;
    htch_instance ship;
    (void)(_i == 0 ? htch_spawn : htch_spawn_async)(game.world, pool, NULL, &ship);
    game.on_despawn = NULL;
    wait_for_requests();
    const bool survived = htch_get_state(game.world, ship) == HTCH_ACTIVE;
    ck_assert_uint_eq(stats_of(pool).live, survived ? 1 : 0);
    ck_assert_uint_eq(game.spawns - game.despawns, survived ? 2 : 0);
}
END_TEST

static bool refuse_guns(const htch_hook_event *event) {
    return !is_named(event, "gun") || htch_fail("no more guns");
}

/* [P3] [G5] The victim's object cannot be reused, so the spawn had made one beyond `max`. */
START_TEST(an_update_sheds_what_a_failed_recycle_made) {
    const htch_pool pool =
        open_prefab("ship", "'pool': {'max': 1, 'when_full': 'recycle', 'single_use': true},"
                            "'children': {'gun': {" PROBE("gun") "}}");
    const htch_instance ship = spawn(pool);
    game.on_create = refuse_guns;
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_HOOK_FAILED);
    update(0);
    assert_state(ship, HTCH_ACTIVE);
    assert_counts(pool, 1, 0, 0);
}
END_TEST

static void stop_recycling_and_spawn(const htch_hook_event *event) {
    game.on_despawn = NULL;
    set_policy(event->pool, (htch_policy){.max = 3, .when_full = HTCH_WHEN_FULL_FAIL});
    spawn_named(event->pool, "earlier", plain);
}

/* [P4] The order holds when a victim's hook turns recycling off, and it is turned on again later.
 */
START_TEST(a_victims_hook_may_turn_recycling_off) {
    const htch_pool pool = open_prefab("decal", RECYCLES(1));
    spawn(pool);
    game.on_despawn = stop_recycling_and_spawn;
    spawn_named(pool, "later", plain);
    set_policy(pool, (htch_policy){.max = 2});
    forget_trace();
    spawn(pool);
    assert_trace("despawn:earlier(recycled) spawn:decal");
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_victims_hook_may_turn_recycling_off);
    tcase_add_test(tests, an_update_sheds_what_a_failed_recycle_made);
    tcase_add_test(tests, the_earliest_spawned_goes);
    tcase_add_test(tests, recycling_may_be_turned_on_late);
    tcase_add_test(tests, an_instance_in_its_hooks_is_skipped);
    tcase_add_test(tests, no_victim_means_full);
    tcase_add_test(tests, a_tree_in_its_hooks_is_skipped);
    tcase_add_test(tests, a_visited_instance_is_skipped);
    tcase_add_test(tests, an_unvisited_neighbour_is_recycled);
    tcase_add_loop_test(tests, an_ancestor_is_skipped, 0, 2);
    tcase_add_test(tests, an_ancestor_of_a_pending_parent_is_skipped);
    tcase_add_test(tests, a_batch_never_recycles_itself);
    tcase_add_test(tests, a_recycle_does_not_nest);
    tcase_add_test(tests, a_victim_takes_its_children);
    tcase_add_test(tests, a_single_use_pool_recycles);
    tcase_add_test(tests, a_victims_detached_child_lives_on);
    tcase_add_loop_test(tests, a_victim_may_end_the_new_parent, 0, 2);
    tcase_add_loop_test(tests, a_victim_may_empty_its_pool, 0, 2);
}
