/* A server's peers, what it sends them, and the lives of servers and clients. */
#include <string.h>

#include "base/compiler.h"
#include "support/match.h"
#include "support/test_allocator.h"

static void flush(void) {
    assert_ok(htch_server_flush(host.server));
}

/* Replaces the host's server. */
static void serve_anew(htch_server_desc desc) {
    assert_ok(htch_server_destroy(host.server));
    assert_ok(htch_server_create(host.world, &desc, &host.server));
    rejoin((node_desc){0}, (htch_client_desc){0});
}

/* --- Cost --- */

START_TEST(a_key_crosses_once_and_events_are_small) {
    enum {
        COUNT = 30000
    };
    static htch_instance bolts[COUNT];
    const htch_spawn_desc desc = {.position = {1, 2, 3}, .rotation = {0, 0.6F, 0, 0.8F}};
    assert_ok(htch_spawn_many(host.world, host.bolt, &desc, COUNT, NULL, bolts));
    flush();
    const size_t spawned = line.stream.size;
    ck_assert_uint_eq(htch_despawn_many(host.world, bolts, COUNT), COUNT);
    flush();
    ck_assert_uint_le(spawned, (size_t)40 * COUNT);
    ck_assert_uint_le(line.stream.size - spawned, (size_t)8 * COUNT);

    assert_ok(htch_pool_close(host.world, host.bolt));
    ck_assert_uint_eq(htch_release_unused(host.world), 1);
    node_load(&host);
    node_spawn(&host, host.bolt, 0);
    assert_in_step(1);
    ck_assert_uint_eq(pipe_count(&line, "bolt.prefab"), 1);
}
END_TEST

static void play_round(void) {
    htch_instance ships[100];
    for (size_t i = 0; i < COUNT_OF(ships); i++) {
        ships[i] = node_spawn(&host, host.ship, 1);
        assert_ok(htch_server_sync(host.server, ships[i]));
    }
    relay();
    ck_assert_uint_eq(htch_despawn_many(host.world, ships, COUNT_OF(ships)), COUNT_OF(ships));
    relay();
}

static void host_with(const htch_allocator *allocator) {
    node_close(&host);
    node_open(&host, (node_desc){.allocator = allocator, .is_server = true});
    node_load(&host);
    const htch_server_desc desc = pipe_server_desc(0);
    assert_ok(htch_server_create(host.world, &desc, &host.server));
}

/* [N1] */
START_TEST(warm_pools_allocate_nothing_on_either_end) {
    static test_allocator heap;
    test_allocator_init(&heap);
    host_with(&heap.allocator);
    rejoin((node_desc){.allocator = &heap.allocator}, (htch_client_desc){0});
    play_round();
    play_round();
    const size_t calls = heap.calls;
    play_round();
    ck_assert_uint_eq(heap.calls, calls);
    ck_assert_uint_eq(guest.despawns, 1200);
}
END_TEST

/* Messages are encoded when they happen, into one buffer for all. */
START_TEST(peers_share_one_copy_of_the_stream) {
    static test_allocator heap;
    static net_pipe pipes[64];
    size_t growth[2];
    test_allocator_init(&heap);
    for (size_t run = 0; run < 2; run++) {
        host_with(&heap.allocator);
        for (size_t i = 0; i < (run == 0 ? 1 : COUNT_OF(pipes)); i++) {
            pipes[i].is_stalled = true;
            assert_ok(htch_server_add_peer(host.server, &pipes[i]));
        }
        const size_t before = heap.bytes;
        assert_ok(htch_spawn_many(host.world, host.drone, NULL, 1000, NULL, NULL));
        flush();
        growth[run] = heap.bytes - before;
    }
    ck_assert_uint_eq(growth[1], growth[0]);
}
END_TEST

/* --- Peers --- */

/* [N7] */
START_TEST(what_a_peer_refuses_is_offered_again) {
    net_pipe eager = {0};
    assert_ok(htch_server_add_peer(host.server, &eager));
    for (int frame = 0; frame < 10; frame++) {
        line.is_stalled = frame % 4 != 1;
        assert_ok(htch_spawn_many(host.world, host.drone, NULL, 500, NULL, NULL));
        flush();
    }
    assert_in_step(5000);
    ck_assert_uint_eq(eager.stream.size, line.stream.size);
    ck_assert_mem_eq(eager.stream.bytes, line.stream.bytes, line.stream.size);
    assert_ok(htch_server_remove_peer(host.server, &eager));
    pipe_free(&eager);
}
END_TEST

/* [N7] Only what a flush leaves behind counts. */
START_TEST(a_drop_with_no_callback_is_logged) {
    htch_server_desc desc = pipe_server_desc(100);
    desc.on_drop = NULL;
    serve_anew(desc);
    assert_ok(htch_spawn_many(host.world, host.drone, NULL, 10, NULL, NULL));
    assert_in_step(10);
    line.is_stalled = true;
    assert_ok(htch_spawn_many(host.world, host.drone, NULL, 10, NULL, NULL));
    flush();
    assert_mentions(host.log, "max_backlog of 100");
    assert_status(htch_server_remove_peer(host.server, &line), HTCH_NOT_FOUND);
}
END_TEST

static net_pipe newcomers[40];

static void meddle(net_pipe *pipe, const void *bytes, size_t size) {
    (void)bytes;
    (void)size;
    pipe->on_send = NULL;
    assert_ok(htch_spawn_many(host.world, host.drone, NULL, 1000, NULL, NULL));
    for (size_t i = 0; i < COUNT_OF(newcomers); i++) {
        newcomers[i].is_stalled = true;
        assert_ok(htch_server_add_peer(host.server, &newcomers[i]));
    }
    assert_ok(htch_server_remove_peer(host.server, &newcomers[0]));
    flush();
    assert_status(htch_server_destroy(host.server), HTCH_INVALID);
    assert_status(htch_update(host.world, 0), HTCH_INVALID);
}

/* [G3] */
START_TEST(send_may_spawn_and_change_the_peers) {
    node_spawn(&host, host.bolt, 0);
    line.on_send = meddle;
    relay();
    ck_assert_uint_eq(guest.spawns, 1);
    assert_in_step(1001);
}
END_TEST

static void hang_up(net_pipe *pipe, const void *bytes, size_t size) {
    (void)bytes;
    (void)size;
    assert_ok(htch_server_remove_peer(host.server, pipe));
}

START_TEST(a_peer_that_send_removes_gets_no_more) {
    assert_ok(htch_spawn_many(host.world, host.drone, NULL, 2000, NULL, NULL));
    line.on_send = hang_up;
    flush();
    flush();
    ck_assert(line.stream.size == HTCH_SEND_MAX && line.drops == 0);
}
END_TEST

static void add_again(net_pipe *pipe) {
    pipe->is_stalled = false;
    assert_ok(htch_server_add_peer(host.server, pipe));
}

START_TEST(on_drop_may_start_the_peer_afresh) {
    serve_anew(pipe_server_desc(1));
    line.is_stalled = true;
    line.on_drop = add_again;
    node_spawn(&host, host.ship, 0);
    flush();
    ck_assert(line.drops == 1 && line.stream.size == 0);
    assert_in_step(4);
}
END_TEST

/* --- Values --- */

static void spoil(const htch_spawn_event *event, void *user) {
    (void)user;
    node_unit_of(&host, event->instance)->team = 3;
    htch_get_transform(event->world, event->instance)->scale.y = NAN;
}

/* [N7] One bad value on the server must not stop every client. */
START_TEST(values_that_a_client_would_refuse_are_not_sent) {
    const htch_spawn_desc desc = {.position.x = 1, .init = spoil};
    const htch_instance drone = node_spawn_with(&host, host.drone, desc);
    assert_mentions(host.log, "\"team\" of component \"unit\" is out of range");
    node_unit_of(&host, drone)->team = TEAM_BLUE;
    assert_status(htch_server_sync(host.server, drone), HTCH_INVALID);
    assert_mentions(htch_last_error(), "not finite");
    relay();
    const htch_transform *transform = htch_get_transform(guest.world, replica_of(drone));
    ck_assert(transform->position.x == 1 && transform->scale.y == 1);
    ck_assert_int_eq(node_unit_of(&guest, replica_of(drone))->team, TEAM_RED);
}
END_TEST

typedef struct cargo {
    uint8_t crates[200];
    int16_t mass;
} cargo;

typedef struct other_cargo {
    int16_t mass;
    void *model;
    uint8_t crates[200];
} other_cargo;

static htch_component register_cargo(net_node *node, size_t size, htch_field a, htch_field b) {
    const htch_field fields[] = {a, b};
    const htch_component_desc desc = {
        .name = "cargo", .size = size, .fields = fields, .field_count = 2, .replicated = true};
    htch_component component;
    assert_ok(htch_component_register(node->world, &desc, &component));
    node_put(node, "barge.prefab", "{'components': {'cargo': {}}}");
    assert_ok(htch_load(node->assets, "barge.prefab", NULL));
    return component;
}

/* [N2] */
START_TEST(a_component_may_come_late_and_be_laid_out_differently) {
    relay();
    const htch_component sent = register_cargo(
        &host, sizeof(cargo), (htch_field)HTCH_ARRAY_FIELD(cargo, crates, HTCH_FIELD_U8, 200),
        (htch_field)HTCH_FIELD(cargo, mass, HTCH_FIELD_I16));
    const htch_component received = register_cargo(
        &guest, sizeof(other_cargo), (htch_field)HTCH_FIELD(other_cargo, mass, HTCH_FIELD_I16),
        (htch_field)HTCH_ARRAY_FIELD(other_cargo, crates, HTCH_FIELD_U8, 200));
    const htch_instance barge = node_spawn(&host, htch_pool_of(host.world, "barge.prefab"), 0);
    *(cargo *)htch_get(host.world, barge, sent) = (cargo){.crates[199] = 5, .mass = -300};
    assert_ok(htch_server_sync(host.server, barge));
    assert_in_step(1);
    const other_cargo *copy = htch_get(guest.world, replica_of(barge), received);
    ck_assert(copy->crates[199] == 5 && copy->mass == -300);
}
END_TEST

static void redefine_bolt(net_node *node, const char *json) {
    (void)htch_pool_close(node->world, node->bolt);
    ck_assert_uint_eq(htch_release_unused(node->world), 1);
    node_put(node, "bolt.prefab", json);
    node_load(node);
}

/* [N2] */
START_TEST(a_prefab_that_changes_is_described_again) {
    static const char *const versions[] = {"{'transform': {'scale': 2}}",
                                           "{'components': {'unit': {'health': 3}}}", "{}"};
    node_load(&guest);
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        redefine_bolt(&host, versions[i]);
        redefine_bolt(&guest, versions[i]);
        const htch_instance bolt = node_spawn(&host, host.bolt, 0);
        assert_in_step(1);
        assert_ok(htch_despawn(host.world, bolt));
        assert_in_step(0);
    }
    ck_assert_uint_eq(pipe_count(&line, "bolt.prefab"), 1);
}
END_TEST

/* [N2] Both spellings name one private pool. */
START_TEST(a_child_renamed_in_letter_case_is_described_again) {
    static const char *const versions[] = {"{'children': {'Glow': {}}}",
                                           "{'children': {'glow': {}}}"};
    node_load(&guest);
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        redefine_bolt(&host, versions[i]);
        redefine_bolt(&guest, versions[i]);
        const htch_instance bolt = node_spawn(&host, host.bolt, 0);
        assert_in_step(2);
        assert_ok(htch_despawn(host.world, bolt));
        assert_in_step(0);
    }
}
END_TEST

/* --- Lives of servers and clients --- */

/* [N4] */
START_TEST(a_new_server_takes_on_the_instances_that_there_are) {
    node_spawn(&host, host.ship, 1);
    node_spawn(&host, host.rock, 2);
    serve_anew(pipe_server_desc(0));
    assert_in_step(4);
    ck_assert_uint_eq(host.despawns, 0);
}
END_TEST

/* [N1] */
START_TEST(a_client_may_serve_its_replicas_to_others) {
    static net_node far;
    net_pipe onward = {0};
    const htch_server_desc desc = pipe_server_desc(0);
    assert_ok(htch_pool_set_policy(guest.world, guest.ship, &(htch_policy){.replicated = true}));
    assert_ok(htch_server_create(guest.world, &desc, &guest.server));
    assert_ok(htch_server_add_peer(guest.server, &onward));
    node_open(&far, (node_desc){0});
    assert_ok(htch_client_create(far.world, NULL, &far.client));

    const htch_instance ship = node_spawn(&host, host.ship, 10);
    assert_ok(htch_set_parent(host.world, host_child(ship, "trail"), (htch_instance){0}));
    assert_ok(htch_despawn(host.world, ship));
    relay();
    assert_ok(htch_server_flush(guest.server));
    assert_ok(pipe_deliver(&onward, far.client));
    assert_ok(htch_wait(far.world, HTCH_FOREVER));
    assert_hooks(far, host.trace);
    node_close(&far);
    pipe_free(&onward);
}
END_TEST

/* [X2] The guest is still loading a prefab. */
START_TEST(servers_and_clients_may_outlive_their_worlds) {
    const htch_instance bolt = node_spawn(&host, host.bolt, 1);
    assert_mirrored(1);
    node_spawn(&host, host.ship, 2);
    flush();
    assert_ok(pipe_deliver(&line, guest.client));
    assert_ok(htch_world_destroy(host.world));
    assert_ok(htch_assets_destroy(guest.assets));
    host.world = NULL;
    guest.assets = NULL;
    assert_hooks(guest, "despawn:bolt@1(shutdown)");

    assert_status(htch_server_flush(host.server), HTCH_SHUT_DOWN);
    assert_status(htch_server_add_peer(host.server, &host), HTCH_SHUT_DOWN);
    assert_status(htch_server_remove_peer(host.server, &line), HTCH_SHUT_DOWN);
    assert_status(htch_server_sync(host.server, bolt), HTCH_SHUT_DOWN);
    assert_status(htch_client_receive(guest.client, NULL, 0), HTCH_SHUT_DOWN);
    ck_assert(htch_server_id(host.server, bolt) == 0 && htch_client_id(guest.client, bolt) == 0);
    ck_assert_uint_eq(htch_server_instance(host.server, 1).id, 0);
    ck_assert_uint_eq(htch_client_instance(guest.client, 1).id, 0);
}
END_TEST

/* [N4] [R1] Its load is given up. An open pool would hold its prefab through the sweep. */
START_TEST(a_client_destroyed_while_it_loads_leaves_no_pool_open) {
    node_spawn(&host, host.ship, 0);
    flush();
    assert_ok(pipe_deliver(&line, guest.client));
    assert_ok(htch_client_destroy(guest.client));
    guest.client = NULL;
    assert_ok(htch_wait(guest.world, HTCH_FOREVER));
    assert_ok(htch_update(guest.world, 0));
    assert_ok(htch_assets_sweep(guest.assets));
    const htch_assets_stats stats = htch_assets_get_stats(guest.assets);
    ck_assert(stats.loaded == 0 && stats.loading == 0);
    ck_assert_uint_eq(htch_release_unused(guest.world), 0);
    ck_assert_uint_eq(guest.spawns, 0);
}
END_TEST

static void receive_more(const htch_hook_event *event) {
    (void)event;
    guest.on_spawn = NULL;
    assert_ok(htch_spawn_many(host.world, host.drone, NULL, 1000, NULL, NULL));
    flush();
    assert_ok(pipe_deliver(&line, guest.client));
    assert_status(htch_client_destroy(guest.client), HTCH_INVALID);
}

/* [G3] */
START_TEST(a_replicas_hook_may_receive) {
    guest.on_spawn = receive_more;
    node_spawn(&host, host.ship, 0);
    relay();
    assert_in_step(1004);
}
END_TEST

START_TEST(misuse_is_refused_and_changes_nothing) {
    const htch_server_desc desc = pipe_server_desc(0);
    htch_server *server = host.server;
    htch_client *client = guest.client;
    assert_status(htch_server_create(NULL, &desc, &server), HTCH_INVALID);
    assert_status(htch_client_create(NULL, NULL, &client), HTCH_INVALID);
    ck_assert(server == NULL && client == NULL);
    assert_status(htch_server_create(host.world, NULL, &server), HTCH_INVALID);
    assert_status(htch_server_create(host.world, &(htch_server_desc){0}, &server), HTCH_INVALID);
    assert_status(htch_server_create(host.world, &desc, NULL), HTCH_INVALID);
    assert_status(htch_client_create(guest.world, NULL, NULL), HTCH_INVALID);
    assert_status(htch_server_flush(NULL), HTCH_INVALID);
    assert_status(htch_server_destroy(NULL), HTCH_INVALID);
    assert_status(htch_client_destroy(NULL), HTCH_INVALID);
    assert_status(htch_client_receive(NULL, "", 1), HTCH_INVALID);
    assert_status(htch_client_receive(guest.client, NULL, 1), HTCH_INVALID);
    assert_status(htch_server_add_peer(host.server, &line), HTCH_EXISTS);
    assert_status(htch_server_remove_peer(host.server, &host), HTCH_NOT_FOUND);
    assert_status(htch_server_sync(host.server, (htch_instance){0}), HTCH_STALE);
    node_spawn(&host, host.bolt, 0);
    assert_mirrored(1);
}
END_TEST

void add_tests(TCase *tests) {
    use_match(tests);
    tcase_add_test(tests, a_key_crosses_once_and_events_are_small);
    tcase_add_test(tests, warm_pools_allocate_nothing_on_either_end);
    tcase_add_test(tests, peers_share_one_copy_of_the_stream);
    tcase_add_test(tests, what_a_peer_refuses_is_offered_again);
    tcase_add_test(tests, a_drop_with_no_callback_is_logged);
    tcase_add_test(tests, send_may_spawn_and_change_the_peers);
    tcase_add_test(tests, a_peer_that_send_removes_gets_no_more);
    tcase_add_test(tests, on_drop_may_start_the_peer_afresh);
    tcase_add_test(tests, values_that_a_client_would_refuse_are_not_sent);
    tcase_add_test(tests, a_component_may_come_late_and_be_laid_out_differently);
    tcase_add_test(tests, a_prefab_that_changes_is_described_again);
    tcase_add_test(tests, a_child_renamed_in_letter_case_is_described_again);
    tcase_add_test(tests, a_new_server_takes_on_the_instances_that_there_are);
    tcase_add_test(tests, a_client_may_serve_its_replicas_to_others);
    tcase_add_test(tests, servers_and_clients_may_outlive_their_worlds);
    tcase_add_test(tests, a_client_destroyed_while_it_loads_leaves_no_pool_open);
    tcase_add_test(tests, a_replicas_hook_may_receive);
    tcase_add_test(tests, misuse_is_refused_and_changes_nothing);
}
