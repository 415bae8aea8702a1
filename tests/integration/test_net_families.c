/* Parents and children across the wire, and what a late joiner gets. */
#include "support/match.h"
#include "support/random_play.h"

static htch_instance spawn_under(htch_instance parent, htch_pool pool, float x) {
    return node_spawn_with(&host, pool, (htch_spawn_desc){.parent = parent, .position.x = x});
}

static void join_late(void) {
    rejoin((node_desc){0}, (htch_client_desc){0});
}

/* [N2] [N5] */
START_TEST(a_prefabs_children_travel_with_their_root) {
    const htch_instance ship = node_spawn(&host, host.ship, 10);
    assert_mirrored(4);
    const htch_instance barrel = htch_get_child(guest.world, replica_of(ship), "turret/barrel");
    ck_assert(barrel.id != 0 && barrel.id == replica_of(host_child(ship, "turret/barrel")).id);
    assert_ok(htch_despawn(host.world, ship));
    assert_mirrored(0);
}
END_TEST

/* [N1] [N2] */
START_TEST(parent_changes_are_replicated) {
    const htch_instance ship = node_spawn(&host, host.ship, 10);
    const htch_instance drone = node_spawn(&host, host.drone, 20);
    const htch_instance turret = host_child(ship, "turret");
    const htch_instance parents[] = {drone, {0}, ship};
    for (size_t i = 0; i < 3; i++) {
        assert_ok(htch_set_parent(host.world, turret, parents[i]));
        assert_mirrored(5);
        ck_assert_uint_eq(htch_get_child(guest.world, replica_of(ship), "turret").id,
                          replica_of(htch_get_child(host.world, ship, "turret")).id);
    }
    assert_ok(htch_despawn(host.world, ship));
    assert_mirrored(1);
}
END_TEST

static void rescue_barrel(const htch_hook_event *event) {
    if (node_hook_is(event, "turret")) {
        assert_ok(
            htch_set_parent(host.world, host_child(event->instance, "barrel"), (htch_instance){0}));
    }
}

/* [N1] [H3] The ship has ended by then, but its grandchild must not end with it. */
START_TEST(a_child_that_a_hook_detaches_lives_on) {
    host.on_despawn = rescue_barrel;
    assert_ok(htch_despawn(host.world, node_spawn(&host, host.ship, 10)));
    assert_mirrored(1);
}
END_TEST

/* [N2] */
START_TEST(a_parent_that_is_not_replicated_is_sent_as_none) {
    const htch_instance rock = node_spawn(&host, host.rock, 100);
    const htch_instance bolt = spawn_under(rock, host.bolt, 1);
    assert_in_step(1);
    ck_assert_uint_eq(htch_get_parent(guest.world, replica_of(bolt)).id, 0);
    assert_ok(htch_despawn(host.world, rock));
    assert_in_step(0);
    assert_hooks(guest, "spawn:bolt@101 despawn:bolt@101(parent)");
}
END_TEST

/* [N2] */
START_TEST(children_join_a_parent_that_is_activated_after_them) {
    const htch_spawn_desc inactive = {.position.x = 10, .inactive = true};
    const htch_instance ship = node_spawn_with(&host, host.ship, inactive);
    spawn_under(ship, host.bolt, 5);
    assert_ok(htch_activate(host.world, host_child(ship, "turret")));
    assert_in_step(3);
    assert_hooks(guest, "spawn:bolt@15 spawn:barrel@2 spawn:turret@11");
    assert_ok(htch_activate(host.world, ship));
    assert_in_step(5);
    assert_hooks(guest, "spawn:trail@-4 spawn:ship@10");
    ck_assert_uint_ne(htch_get_child(guest.world, replica_of(ship), "turret/barrel").id, 0);
}
END_TEST

/* [N4] Each parent here is younger than its child. */
START_TEST(a_late_joiner_gets_parents_first_as_they_are_now) {
    const htch_instance bolt = node_spawn(&host, host.bolt, 3);
    const htch_instance drone = node_spawn(&host, host.drone, 2);
    assert_ok(htch_set_parent(host.world, bolt, drone));
    assert_ok(htch_set_parent(host.world, drone, node_spawn(&host, host.bolt, 0)));
    node_unit_of(&host, drone)->health = 7;
    node_spawn_with(&host, host.bolt, (htch_spawn_desc){.inactive = true});
    join_late();
    assert_in_step(3);
    assert_hooks(guest, "spawn:bolt@0 spawn:drone@2 spawn:bolt@1");
}
END_TEST

/* [N2] [N4] */
START_TEST(a_late_joiner_gets_only_the_children_that_are_left) {
    const htch_instance first = node_spawn(&host, host.ship, 10);
    const htch_instance second = node_spawn(&host, host.ship, 20);
    assert_ok(htch_despawn(host.world, host_child(first, "turret")));
    assert_ok(htch_set_parent(host.world, host_child(second, "trail"), first));
    assert_ok(htch_despawn(host.world, second));
    join_late();
    assert_in_step(3);
    assert_hooks(guest, "spawn:trail@-4 spawn:ship@10 spawn:trail@6");
}
END_TEST

static void join_once(const htch_hook_event *event) {
    (void)event;
    host.on_spawn = host.on_despawn = NULL;
    join_late();
}

/* [N4] */
START_TEST(a_peer_may_join_inside_a_hook) {
    host.on_spawn = join_once;
    const htch_instance ship = node_spawn(&host, host.ship, 10);
    assert_in_step(4);
    host.on_despawn = join_once;
    assert_ok(htch_despawn(host.world, ship));
    assert_in_step(0);
}
END_TEST

/* [N4] [H1] */
START_TEST(a_chain_may_be_any_depth) {
    enum {
        DEPTH = 50000
    };
    htch_instance last = {0};
    for (int i = 0; i < DEPTH; i++) {
        last = spawn_under(last, host.bolt, 0);
    }
    join_late();
    assert_in_step(DEPTH);
    assert_ok(htch_client_destroy(guest.client));
    guest.client = NULL;
    ck_assert_uint_eq(guest.despawns, DEPTH);
}
END_TEST

/* [N4] [N6] */
START_TEST(a_clients_own_child_ends_with_the_replica) {
    const htch_instance drones[] = {node_spawn(&host, host.drone, 1),
                                    node_spawn(&host, host.drone, 2)};
    node_load(&guest);
    assert_mirrored(2);
    for (size_t i = 0; i < 2; i++) {
        node_spawn_with(&guest, guest.rock, (htch_spawn_desc){.parent = replica_of(drones[i])});
    }
    node_spawn(&guest, guest.rock, 9);
    assert_ok(htch_despawn(host.world, drones[0]));
    relay();
    assert_ok(htch_client_destroy(guest.client));
    guest.client = NULL;
    assert_hooks(guest, "spawn:rock@0 spawn:rock@0 spawn:rock@9 despawn:drone@1(call) "
                        "despawn:rock@1(parent) despawn:drone@2(disconnect) "
                        "despawn:rock@2(disconnect)");
}
END_TEST

/* [N3] */
START_TEST(a_replica_moved_under_a_skipped_life_stays_where_it_is) {
    rejoin((node_desc){.lacks_ship = true}, (htch_client_desc){0});
    const htch_instance ship = node_spawn(&host, host.ship, 10);
    const htch_instance bolt = spawn_under(node_spawn(&host, host.drone, 1), host.bolt, 2);
    assert_ok(htch_set_parent(host.world, bolt, ship));
    assert_ok(htch_server_sync(host.server, ship));
    assert_ok(htch_despawn(host.world, ship));
    relay();
    assert_hooks(guest, "spawn:drone@1 spawn:bolt@2 despawn:bolt@3(parent)");
}
END_TEST

/* [N3] */
START_TEST(children_that_only_one_end_has_are_left_out) {
    node_put(&guest, "ship.prefab",
             "{'components': {'mark': {'name': 'ship'}, 'unit': {}}, 'children': {"
             "  'flag': {'components': {'mark': {'name': 'flag'}}},"
             "  'trail': {'components': {'mark': {'name': 'trail'}}}}}");
    node_spawn(&host, host.ship, 10);
    relay();
    assert_hooks(guest, "spawn:trail@-4 spawn:ship@10");
    assert_mentions(guest.log, "a child \"turret\" on the server but not here");
}
END_TEST

/* [N1] [N2] [N4] */
START_TEST(a_client_follows_random_play) {
    static random_play play = {.node = &host};
    play.random = (uint64_t)_i;
    for (int frame = 1; frame <= 60; frame++) {
        random_play_frame(&play, 150);
        if (frame % 20 == 0) {
            join_late();
        }
        assert_in_step(node_summarise(&host).count);
    }
    ck_assert_uint_gt(node_summarise(&guest).count, 100);
    ck_assert_str_eq(guest.log, "");
}
END_TEST

void add_tests(TCase *tests) {
    use_match(tests);
    tcase_add_test(tests, a_prefabs_children_travel_with_their_root);
    tcase_add_test(tests, parent_changes_are_replicated);
    tcase_add_test(tests, a_child_that_a_hook_detaches_lives_on);
    tcase_add_test(tests, a_parent_that_is_not_replicated_is_sent_as_none);
    tcase_add_test(tests, children_join_a_parent_that_is_activated_after_them);
    tcase_add_test(tests, a_late_joiner_gets_parents_first_as_they_are_now);
    tcase_add_test(tests, a_late_joiner_gets_only_the_children_that_are_left);
    tcase_add_test(tests, a_peer_may_join_inside_a_hook);
    tcase_add_test(tests, a_chain_may_be_any_depth);
    tcase_add_test(tests, a_clients_own_child_ends_with_the_replica);
    tcase_add_test(tests, a_replica_moved_under_a_skipped_life_stays_where_it_is);
    tcase_add_test(tests, children_that_only_one_end_has_are_left_out);
    tcase_add_loop_test(tests, a_client_follows_random_play, 1, 5);
}
