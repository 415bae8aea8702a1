/* What happens in a networked game, whatever carries the stream. */
#include <stdatomic.h>
#include <string.h>

#include <uv.h>

#include "lan.h"
#include "support/check_main.h"
#include "support/random_play.h"

/* --- Jobs that several scenarios use --- */

static random_play play;

static void play_frame(net_node *node) {
    play.node = node;
    random_play_frame(&play, 200);
}

static void apply_all(net_node *node) {
    must(htch_wait(node->world, HTCH_FOREVER) == HTCH_OK);
}

static machine_report catch_up(machine client) {
    lan_deliver();
    return lan_run(client, apply_all);
}

static machine_report assert_follows(machine client) {
    const machine_report copy = catch_up(client);
    const machine_report original = lan_run(SERVER, NULL);
    ck_assert_str_eq(copy.error, "");
    ck_assert_str_eq(copy.node.log, "");
    ck_assert_uint_eq(copy.summary.count, original.summary.count);
    ck_assert_uint_eq(copy.summary.digest, original.summary.digest);
    return copy;
}

static void start_with(node_desc client) {
    lan_serve(0);
    lan_join(FIRST, client);
    lan_deliver();
}

/* [N4] The server never pauses for the second client. */
START_TEST(a_late_joiner_ends_with_the_servers_set) {
    start_with((node_desc){0});
    for (int frame = 0; frame < 20; frame++) {
        lan_run(SERVER, play_frame);
    }
    lan_join(SECOND, (node_desc){0});
    for (int frames_with_both = 0; frames_with_both < 3;) {
        frames_with_both += lan_run(SERVER, play_frame).peers == 2;
    }
    const machine_report early = assert_follows(FIRST);
    const machine_report late = assert_follows(SECOND);
    ck_assert_uint_gt(late.summary.count, 100);
    ck_assert_uint_lt(late.node.spawns, early.node.spawns);
}
END_TEST

/* --- A slow load --- */

static atomic_bool may_load;

static bool decode_slowly(htch_decode *job, void *user) {
    (void)job;
    (void)user;
    while (!may_load) {
        uv_sleep(1);
    }
    return true;
}

static void make_drones_slow(net_node *node) {
    const htch_type_desc type = {.name = "slow",
                                 .extensions = (const char *const[]){".slow", NULL},
                                 .decode = decode_slowly};
    must(htch_type_register(node->assets, &type) == HTCH_OK);
    const htch_field file = {"file", 0, sizeof(htch_asset), HTCH_FIELD_ASSET, 1, NULL};
    const htch_component_desc skin = {
        .name = "skin", .size = sizeof(htch_asset), .fields = &file, .field_count = 1};
    must(htch_component_register(node->world, &skin, NULL) == HTCH_OK);
    must(htch_put(node->assets, "a.slow", "a", 1) == HTCH_OK);
    node_put(
        node, "drone.prefab",
        "{'components': {'mark': {'name': 'drone'}, 'unit': {}, 'skin': {'file': '@a.slow'}}}");
}

static void wait_in_vain(net_node *node) {
    must(htch_wait(node->world, 0.01) == HTCH_TIMED_OUT);
}

static void finish_loading(net_node *node) {
    (void)node;
    may_load = true;
}

static htch_instance first_drone;

static void spawn_drone(net_node *node) {
    first_drone = node_spawn(node, node->drone, 1);
}

static void sync_and_despawn_drone(net_node *node) {
    htch_get_transform(node->world, first_drone)->position.x = 2;
    must(htch_server_sync(node->server, first_drone) == HTCH_OK);
    must(htch_despawn(node->world, first_drone) == HTCH_OK);
    node_spawn(node, node->bolt, 3);
}

/* [N3] */
START_TEST(messages_wait_while_the_prefab_loads) {
    start_with((node_desc){0});
    lan_run(FIRST, make_drones_slow);
    machine_job *const steps[] = {spawn_drone, sync_and_despawn_drone};
    for (size_t i = 0; i < 2; i++) {
        lan_run(SERVER, steps[i]);
        lan_deliver();
        ck_assert_uint_eq(lan_run(FIRST, wait_in_vain).node.spawns, 0);
    }
    lan_run(FIRST, finish_loading);
    const machine_report client = assert_follows(FIRST);
    ck_assert_str_eq(client.node.trace, "spawn:drone@1 despawn:drone@2(call) spawn:bolt@3");
}
END_TEST

/* --- Reuse --- */

static void reuse_drone(net_node *node) {
    const node_unit *object = node_unit_of(node, first_drone);
    must(htch_despawn(node->world, first_drone) == HTCH_OK);
    must(node_unit_of(node, node_spawn(node, node->drone, 9)) == object);
}

static void require_one_drone_object(net_node *node) {
    must(htch_pool_get_stats(node->world, node->drone).created == 1);
}

/* [N1] */
START_TEST(an_object_reused_in_one_frame_is_two_lives) {
    start_with((node_desc){0});
    lan_run(SERVER, spawn_drone);
    assert_follows(FIRST);
    lan_run(SERVER, reuse_drone);
    const machine_report client = assert_follows(FIRST);
    ck_assert_str_eq(client.node.trace, "spawn:drone@1 despawn:drone@1(call) spawn:drone@9");
    lan_run(FIRST, require_one_drone_object);
}
END_TEST

static void sync_and_reuse_drone(net_node *node) {
    node_unit_of(node, first_drone)->health = 1;
    must(htch_server_sync(node->server, first_drone) == HTCH_OK);
    reuse_drone(node);
    must(htch_server_sync(node->server, first_drone) == HTCH_STALE);
}

static bool refuse_once(const htch_hook_event *event) {
    (void)event;
    static bool has_refused;
    const bool refuses = !has_refused;
    has_refused = true;
    return !refuses || htch_fail("not this one");
}

static void skip_first_life(net_node *node) {
    node->on_create = refuse_once;
}

/* [N5] The second client skips the first life, so its sync and despawn find nothing there. */
START_TEST(a_message_for_an_ended_life_never_touches_the_next) {
    start_with((node_desc){0});
    lan_join(SECOND, (node_desc){0});
    lan_run(SECOND, skip_first_life);
    lan_deliver();
    lan_run(SERVER, spawn_drone);
    const machine_report server = lan_run(SERVER, sync_and_reuse_drone);
    assert_follows(FIRST);
    lan_run(FIRST, require_one_drone_object);
    const machine_report second = catch_up(SECOND);
    ck_assert_str_eq(second.node.trace, "spawn:drone@9");
    ck_assert_uint_eq(second.summary.digest, server.summary.digest);
}
END_TEST

/* --- Failures --- */

static void spawn_fleet(net_node *node) {
    const htch_instance ship = node_spawn(node, node->ship, 10);
    node_spawn_with(node, node->bolt, (htch_spawn_desc){.parent = ship});
    node_spawn(node, node->drone, 20);
}

static void forget_trace(net_node *node) {
    node->trace[0] = '\0';
}

/* [N4] */
START_TEST(each_replica_despawns_once_when_the_server_is_killed) {
    start_with((node_desc){0});
    lan_run(SERVER, spawn_fleet);
    ck_assert_uint_eq(assert_follows(FIRST).summary.count, 6);
    lan_run(FIRST, forget_trace);
    lan_kill_server();
    const machine_report client = lan_run(FIRST, apply_all);
    assert_mentions(client.error, "does not answer");
    ck_assert_uint_eq(client.node.despawns, 6);
    static const char *const despawns[] = {
        "ship@10(disconnect)", "turret@11(disconnect)", "barrel@13(disconnect)",
        "trail@6(disconnect)", "bolt@10(disconnect)",   "drone@20(disconnect)",
    };
    for (size_t i = 0; i < 6; i++) {
        assert_mentions(client.node.trace, despawns[i]);
    }
}
END_TEST

/* [N7] The first client applies each frame before the next, so only the second falls behind. */
START_TEST(a_stalled_peer_is_dropped_and_the_others_go_on) {
    lan_serve(256 << 10);
    lan_join(FIRST, (node_desc){0});
    lan_join(SECOND, (node_desc){0});
    lan_deliver();
    lan_stall(SECOND);
    machine_report server;
    do {
        server = lan_run(SERVER, play_frame);
        while (lan_run(FIRST, apply_all).summary.digest != server.summary.digest) {
            uv_sleep(1);
        }
    } while (server.drops == 0);
    assert_mentions(server.error, "max_backlog");
    server = lan_run(SERVER, play_frame);
    ck_assert(server.drops == 1 && server.peers == 1);
    assert_follows(FIRST);
}
END_TEST

static void despawn_all(net_node *node) {
    (void)htch_despawn_all(node->world);
}

/* [N3] The bolt is a child of the ship. */
START_TEST(a_prefab_that_the_client_lacks_is_skipped_with_its_descendants) {
    start_with((node_desc){.lacks_ship = true});
    lan_run(SERVER, spawn_fleet);
    lan_run(SERVER, despawn_all);
    const machine_report client = catch_up(FIRST);
    ck_assert_str_eq(client.node.trace, "spawn:drone@20 despawn:drone@20(teardown)");
    assert_mentions(client.node.log, "ship.prefab");
    ck_assert_str_eq(client.error, "");
}
END_TEST

/* [N7] */
START_TEST(a_client_with_other_fields_stops_and_the_others_go_on) {
    start_with((node_desc){0});
    lan_run(SERVER, spawn_fleet);
    lan_join(SECOND, (node_desc){.has_other_fields = true});
    const machine_report stranger = catch_up(SECOND);
    assert_mentions(stranger.error, "component \"unit\" has other replicated fields");
    assert_mentions(stranger.error, "\"speed\"");
    ck_assert_uint_eq(stranger.node.spawns, 0);
    ck_assert_uint_eq(lan_run(SERVER, play_frame).peers, 1);
    assert_follows(FIRST);
}
END_TEST

void add_tests(TCase *tests) {
    lan_prepare();
    tcase_add_checked_fixture(tests, lan_start, lan_stop);
    tcase_add_test(tests, a_late_joiner_ends_with_the_servers_set);
    tcase_add_test(tests, messages_wait_while_the_prefab_loads);
    tcase_add_test(tests, an_object_reused_in_one_frame_is_two_lives);
    tcase_add_test(tests, a_message_for_an_ended_life_never_touches_the_next);
    tcase_add_test(tests, each_replica_despawns_once_when_the_server_is_killed);
    tcase_add_test(tests, a_stalled_peer_is_dropped_and_the_others_go_on);
    tcase_add_test(tests, a_prefab_that_the_client_lacks_is_skipped_with_its_descendants);
    tcase_add_test(tests, a_client_with_other_fields_stops_and_the_others_go_on);
}
