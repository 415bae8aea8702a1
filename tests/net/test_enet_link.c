/* The glue in examples/enet_link.c, with both ends in this process. */
#include <string.h>

#include <uv.h>

#include "enet_link.h"
#include "support/check_main.h"
#include "support/net_node.h"

/* Longer than any test, so that a busy machine loses no connection. */
#define PATIENCE_MS 600000

static net_node host, guest;
static link_server server;
static link_client client;

static void start(void) {
    ck_assert_int_eq(enet_initialize(), 0);
    node_open(&host, (node_desc){.is_server = true});
    node_load(&host);
    node_open(&guest, (node_desc){0});
}

static void stop(void) {
    link_client_close(&client);
    link_server_close(&server);
    node_close(&guest);
    node_close(&host);
    enet_deinitialize();
}

static void serve(size_t max_backlog) {
    const link_desc desc = {
        .token = "sesame", .max_backlog = max_backlog, .timeout_ms = PATIENCE_MS};
    ck_assert(link_server_open(&server, host.world, &desc));
}

static void knock(const char *token) {
    const link_desc desc = {.port = server.port, .token = token, .timeout_ms = PATIENCE_MS};
    ck_assert(link_client_open(&client, guest.world, &desc));
}

/* False once the client's connection has ended. */
static bool pump(void) {
    uv_sleep(1);
    link_server_pump(&server);
    const bool is_connected = link_client_pump(&client);
    assert_ok(htch_wait(guest.world, HTCH_FOREVER));
    return is_connected;
}

static void join(size_t max_backlog) {
    serve(max_backlog);
    knock("sesame");
    while (server.peer_count == 0 || !link_server_is_idle(&server)) {
        ck_assert(pump());
    }
}

START_TEST(both_ends_keep_to_loopback_and_lower_enets_limits) {
    join(0);
    const ENetHost *const hosts[] = {server.host, client.host};
    for (size_t i = 0; i < 2; i++) {
        ENetAddress address;
        ck_assert_int_eq(enet_socket_get_address(hosts[i]->socket, &address), 0);
        ck_assert_uint_eq(ENET_NET_TO_HOST_32(address.host), 0x7F000001);
        ck_assert_uint_le(hosts[i]->maximumPacketSize, HTCH_SEND_MAX);
        ck_assert_uint_le(hosts[i]->maximumWaitingData, 1 << 20);
    }
}
END_TEST

START_TEST(a_wrong_token_is_sent_nothing) {
    static const char *const tokens[] = {NULL, "sesam", "sesamE", "sesame!"};
    serve(0);
    node_spawn(&host, host.bolt, 0);
    knock(tokens[_i]);
    while (pump()) {
        ck_assert_uint_eq(server.peer_count, 0);
    }
    assert_mentions(client.error, "check the token");
    ck_assert_uint_eq(guest.spawns, 0);
}
END_TEST

START_TEST(a_peer_that_says_no_token_loses_its_seat) {
    serve(0);
    knock("sesame");
    /* Past the glue, which would send the token. */
    ENetEvent event = {0};
    while (event.type != ENET_EVENT_TYPE_DISCONNECT) {
        link_server_pump(&server);
        if (enet_host_service(client.host, &event, 1) > 0) {
            ck_assert_int_ne(event.type, ENET_EVENT_TYPE_RECEIVE);
        }
        if (server.host->connectedPeers == 1) {
            server.timeout_ms = 1;
        }
    }
}
END_TEST

/* [N7] About 800 KB wait in the server, not in ENet, and then all arrive. */
START_TEST(a_client_that_pauses_holds_the_server_back) {
    join(0);
    const htch_spawn_desc desc = {.position.x = 1};
    assert_ok(htch_spawn_many(host.world, host.bolt, &desc, 40000, NULL, NULL));
    for (int frame = 0; frame < 10; frame++) {
        link_server_pump(&server);
    }
    size_t queued = 0;
    ENetList *lists[] = {&server.host->peers[0].outgoingCommands,
                         &server.host->peers[0].sentReliableCommands};
    for (size_t i = 0; i < 2; i++) {
        queued += enet_list_size(lists[i]) * server.host->mtu;
    }
    ck_assert_uint_lt(queued, 400 << 10);
    while (guest.spawns < 40000) {
        ck_assert(pump());
    }
}
END_TEST

/* [N7] */
START_TEST(a_dropped_client_is_told_why) {
    join(1000);
    assert_ok(htch_spawn_many(host.world, host.drone, NULL, 10000, NULL, NULL));
    while (pump()) {
    }
    assert_mentions(client.error, "dropped");
    assert_mentions(server.error, "max_backlog");
    ck_assert(server.drop_count == 1 && server.peer_count == 0);
}
END_TEST

START_TEST(each_end_hears_the_other_close) {
    join(0);
    link_client_close(&client);
    while (server.peer_count > 0) {
        link_server_pump(&server);
    }
    knock("sesame");
    while (server.peer_count == 0) {
        ck_assert(pump());
    }
    link_server_close(&server);
    while (link_client_pump(&client)) {
    }
    assert_mentions(client.error, "has closed");
}
END_TEST

/* [N7] The client's ENet holds what follows a lost packet, and has only so much room for it. */
static int lost_packet_start;
static bool is_losing;

static int ENET_CALLBACK lose_the_first_large_packet(ENetHost *receiver, ENetEvent *event) {
    (void)event;
    ENetProtocolSendFragment fragment;
    if (!is_losing || receiver->receivedDataLength < sizeof(ENetProtocolHeader) + sizeof fragment) {
        return 0;
    }
    memcpy(&fragment, receiver->receivedData + sizeof(ENetProtocolHeader), sizeof fragment);
    if ((fragment.header.command & ENET_PROTOCOL_COMMAND_MASK) !=
        ENET_PROTOCOL_COMMAND_SEND_FRAGMENT) {
        return 0;
    }
    if (lost_packet_start == 0) {
        lost_packet_start = fragment.startSequenceNumber;
    }
    return fragment.startSequenceNumber == lost_packet_start;
}

START_TEST(a_packet_that_is_lost_for_a_while_holds_the_server_back) {
    enum {
        COUNT = 100000
    };
    join(0);
    client.host->intercept = lose_the_first_large_packet;
    is_losing = true;
    const htch_spawn_desc desc = {.position.x = 1};
    assert_ok(htch_spawn_many(host.world, host.bolt, &desc, COUNT, NULL, NULL));
    for (int frame = 0; frame < 200; frame++) {
        ck_assert(pump());
    }
    ck_assert_uint_eq(guest.spawns, 0);
    ck_assert_uint_gt(client.peer->totalWaitingData, 0);
    ck_assert_uint_lt(client.peer->totalWaitingData, client.host->maximumWaitingData / 2);
    is_losing = false;
    while (guest.spawns < COUNT) {
        ck_assert(pump());
    }
}
END_TEST

/* ENet gives up a turn at each datagram that is larger than its buffer. */
START_TEST(datagrams_that_are_too_large_stall_neither_end) {
    static uint8_t bytes[ENET_PROTOCOL_MAXIMUM_MTU + 1];
    join(0);
    const ENetSocket target = _i == 0 ? server.host->socket : client.host->socket;
    const ENetSocket sender = _i == 0 ? client.host->socket : server.host->socket;
    ENetAddress address;
    ck_assert_int_eq(enet_socket_get_address(target, &address), 0);
    const ENetBuffer datagram = {.data = bytes, .dataLength = sizeof bytes};
    node_spawn(&host, host.bolt, 0);
    for (int frame = 0; frame < 6; frame++) {
        for (int i = 0; i < 12; i++) {
            ck_assert_int_eq(enet_socket_send(sender, &address, &datagram, 1), sizeof bytes);
        }
        ck_assert(pump());
    }
    ck_assert(link_server_is_idle(&server));
    ck_assert_uint_eq(guest.spawns, 1);
}
END_TEST

START_TEST(a_server_may_have_as_many_peers_as_enet_allows) {
    ck_assert(!link_server_open(&server, host.world, &(link_desc){.max_peers = 4096}));
    assert_mentions(server.error, "4,095");
    ck_assert(link_server_open(&server, host.world, &(link_desc){.max_peers = 4095}));
}
END_TEST

START_TEST(a_link_that_cannot_open_says_why) {
    serve(0);
    link_server second;
    ck_assert(!link_server_open(&second, host.world, &(link_desc){.port = server.port}));
    assert_mentions(second.error, "in use");
    char token[257] = {0};
    memset(token, 'a', 256);
    ck_assert(!link_client_open(&client, guest.world, &(link_desc){.token = token}));
    assert_mentions(client.error, "255 bytes");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, stop);
    tcase_add_test(tests, both_ends_keep_to_loopback_and_lower_enets_limits);
    tcase_add_loop_test(tests, a_wrong_token_is_sent_nothing, 0, 4);
    tcase_add_test(tests, a_peer_that_says_no_token_loses_its_seat);
    tcase_add_test(tests, a_client_that_pauses_holds_the_server_back);
    tcase_add_test(tests, a_dropped_client_is_told_why);
    tcase_add_test(tests, each_end_hears_the_other_close);
    tcase_add_test(tests, a_packet_that_is_lost_for_a_while_holds_the_server_back);
    tcase_add_loop_test(tests, datagrams_that_are_too_large_stall_neither_end, 0, 2);
    tcase_add_test(tests, a_server_may_have_as_many_peers_as_enet_allows);
    tcase_add_test(tests, a_link_that_cannot_open_says_why);
}
