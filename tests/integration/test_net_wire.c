/* The stream as bytes: the recording of version 1, and all that a client must refuse. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "support/match.h"
#include "support/scratch.h"
#include "support/test_allocator.h"

#define RECORDING HATCHERY_SOURCE_DIR "/tests/data/net/version-1.stream"

/* --- Version 1. Never record it again: every later client must read this file --- */

static const node_unit veteran = {"plain", {0.5, -2},  -5000000000,  42,
                                  1.5F,    TEAM_GREEN, {1, 2, 3, 4}, true};
static const htch_transform pose = {{1, 2, 3}, {0, 0.6F, 0, 0.8F}, {4, 5, 6}};

/* Every type of message, and every flag. */
static void play_recorded_game(void) {
    const htch_instance ship = node_spawn(&host, host.ship, 10);
    const htch_instance drone = node_spawn(&host, host.drone, 20);
    node_spawn_with(&host, host.bolt, (htch_spawn_desc){.parent = drone, .auto_despawn = 1});
    assert_ok(htch_set_parent(host.world, host_child(ship, "trail"), drone));
    assert_ok(htch_update(host.world, 1));
    assert_ok(htch_despawn(host.world, ship));
    *node_unit_of(&host, drone) = veteran;
    *htch_get_transform(host.world, drone) = pose;
    assert_ok(htch_server_sync(host.server, drone));
    assert_ok(htch_server_flush(host.server));
}

/* [N7] */
START_TEST(a_server_still_writes_version_1) {
    size_t size;
    void *recording = read_whole_file(RECORDING, &size);
    play_recorded_game();
    ck_assert_uint_eq(line.stream.size, size);
    ck_assert_mem_eq(line.stream.bytes, recording, size);
    free(recording);
}
END_TEST

static void check_recorded_game(void) {
    assert_hooks(guest, "spawn:barrel@2 spawn:turret@1 spawn:trail@-4 spawn:ship@10 spawn:drone@20 "
                        "spawn:bolt@0 despawn:bolt@0(timer) despawn:ship@10(call) "
                        "despawn:turret@11(parent) despawn:barrel@13(parent)");
    const htch_instance drone = htch_client_instance(guest.client, 5);
    const node_unit *unit = node_unit_of(&guest, drone);
    ck_assert(unit->range[0] == 0.5 && unit->range[1] == -2 && unit->score == veteran.score);
    ck_assert(unit->health == 42 && unit->speed == 1.5F && unit->team == TEAM_GREEN && unit->armed);
    ck_assert_mem_eq(unit->tint, veteran.tint, sizeof unit->tint);
    ck_assert_mem_eq(htch_get_transform(guest.world, drone), &pose, sizeof pose);
    const htch_instance trail = htch_client_instance(guest.client, 2);
    ck_assert_uint_eq(htch_get_parent(guest.world, trail).id, drone.id);
}

/* [N7] With an update between the two parts, wherever they are cut. */
START_TEST(a_client_reads_version_1) {
    size_t size;
    uint8_t *recording = read_whole_file(RECORDING, &size);
    for (size_t cut = 0; cut < size; cut++) {
        rejoin((node_desc){0}, (htch_client_desc){0});
        assert_ok(htch_client_receive(guest.client, recording, cut));
        assert_ok(htch_wait(guest.world, HTCH_FOREVER));
        assert_ok(htch_client_receive(guest.client, recording + cut, size - cut));
        assert_ok(htch_wait(guest.world, HTCH_FOREVER));
        check_recorded_game();
    }
    free(recording);
}
END_TEST

/* --- Streams written by the test --- */

/* Words are a byte in hex, "00*12" for that many, or "'name" for a text with its length. */
static size_t assemble(const char *words, uint8_t *out) {
    size_t size = 0;
    for (; *words != '\0'; words += strspn(words, " ")) {
        const size_t length = strcspn(words, " ");
        if (words[0] == '\'') {
            out[size] = (uint8_t)(length - 1);
            memcpy(out + size + 1, words + 1, length - 1);
            size += length;
        } else {
            const size_t count = length > 2 ? strtoul(words + 3, NULL, 10) : 1;
            memset(out + size, (int)strtoul(words, NULL, 16), count);
            size += count;
        }
        words += length;
    }
    return size;
}

static void inject_bytes(const char *words) {
    uint8_t bytes[2048];
    htch__buffer_append(&line.stream, bytes, assemble(words, bytes));
}

/* Its length goes first, always in two bytes. */
static void inject_message(const char *words) {
    uint8_t bytes[2048];
    const size_t size = assemble(words, bytes + 2);
    bytes[0] = (uint8_t)(size | 0x80);
    bytes[1] = (uint8_t)(size >> 7);
    htch__buffer_append(&line.stream, bytes, size + 2);
}

/* The client has stopped for good: it applies nothing more, and keeps its replicas. */
static void assert_stops(htch_status status, const char *why) {
    assert_status(try_relay(), status);
    assert_mentions(htch_last_error(), why);
    const size_t spawns = guest.spawns;
    const size_t despawns = guest.despawns;
    node_spawn(&host, host.bolt, 0);
    (void)htch_despawn_all(host.world);
    assert_status(try_relay(), status);
    assert_mentions(htch_last_error(), why);
    ck_assert(guest.spawns == spawns && guest.despawns == despawns);
}

typedef struct bad_input {
    const char *words;
    const char *why;
} bad_input;

#define NAN_BITS "00 00 c0 7f"
#define INFINITE_BITS "00 00 80 7f"

/* The stream has keys and shapes 0, a bolt, and 1, a drone. Bolt 2 is a child of bolt 1. A unit's
 * values are 39 bytes, with `armed` first and `team` after 33. */
static const bad_input bad_messages[] = {
    {"", "cut short"},
    {"00", "not a type of message"},
    {"08", "not a type of message"},
    {"01 'mark 00", "this client has none"},
    {"01 'unit 07", "described twice"},
    {"02 '../secret.prefab", "../secret.prefab"},
    {"02 'a/../../secret.prefab", "secret.prefab"},
    {"02 '..\\secret.prefab", "secret.prefab"},
    {"02 '\xFF.prefab", "UTF-8"},
    {"02 'save.dat", "not a prefab's"},
    {"02 '", "empty"},
    {"02 03 61 00 61", "holds a NUL"},
    {"02 81 08 61*1025", "too long"},
    {"02 ff*9 01", "cut short"},
    {"03 02 ' 00*40", "unknown key"},
    {"03 00 81 08 61*1025 00*40", "bad path"},
    {"03 00 ' 00*36 " NAN_BITS, "not finite"},
    {"03 00 ' 00*40 01", "unknown or out of order"},
    {"03 00 ' 00*40 00 00", "unknown or out of order"},
    {"04", "cut short"},
    {"04 00 00 00", "an id of 0"},
    {"04 ff*9 02 00 00", "too large"},
    {"04 09 02 00", "unknown shape"},
    {"04 09 00 20", "unknown flags"},
    {"04 09 00 08 09", "is itself"},
    {"04 09 00 08 00", "is missing"},
    {"04 09 00 10", "is missing"},
    {"04 09 00 01 00*8 " NAN_BITS, "not finite"},
    {"04 09 00 02 00*12 " INFINITE_BITS, "not finite"},
    {"04 09 00 04 " INFINITE_BITS " 00*8", "not finite"},
    {"04 09 01 00 00*38", "cut short"},
    {"04 09 01 00 02 00*38", "2 is out of range for \"armed\""},
    {"04 09 01 00 00*33 00 01 00*4", "256 is out of range for \"team\""},
    {"04 09 00 00 0a 01 00 00*39", "two prefabs"},
    {"04 01 00 00", "repeats a live id"},
    {"04 09 00 00 0a 00 00", "a prefab's node"},
    {"05 01 00 00 00", "left over"},
    {"05 01 01 00 00*39", "only the server's prefab has component \"unit\""},
    {"05 03 00 00", "only the client's prefab has component \"unit\""},
    {"06 01 00 08 02", "cycle"},
    {"07 00 01", "an id of 0"},
    {"07 01 00", "unknown reason"},
    {"07 01 08", "unknown reason"},
};

static void start_stream(void) {
    const htch_instance bolt = node_spawn(&host, host.bolt, 1);
    node_spawn_with(&host, host.bolt, (htch_spawn_desc){.parent = bolt});
    node_spawn(&host, host.drone, 3);
    assert_mirrored(3);
}

/* [N7] */
START_TEST(a_malformed_message_stops_the_client) {
    start_stream();
    inject_message(bad_messages[_i].words);
    assert_stops(HTCH_BAD_DATA, bad_messages[_i].why);
    assert_hooks(guest, "");
}
END_TEST

/* [N5] Bolt 9 takes the object that bolt 2 had. */
START_TEST(messages_for_an_ended_life_do_nothing) {
    start_stream();
    static const char *const messages[] = {
        "07 02 01", "04 09 00 00", "05 02 00 01 00 00 80 3f 00*8", "06 02 00 08 01", "07 02 01",
    };
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        inject_message(messages[i]);
    }
    relay();
    assert_hooks(guest, "despawn:bolt@0(call) spawn:bolt@0");
    const htch_instance next = htch_client_instance(guest.client, 9);
    ck_assert(htch_get_transform(guest.world, next)->position.x == 0);
    ck_assert_uint_eq(htch_get_parent(guest.world, next).id, 0);
    ck_assert_uint_eq(htch_pool_get_stats(guest.world, guest.bolt).created, 2);
}
END_TEST

#define HEADER "48 54 43 48 01 00 00 00 "

static const struct {
    bad_input input;
    htch_status status;
} bad_starts[] = {
    {{"47", "not the start of a hatchery server's stream"}, HTCH_BAD_DATA},
    {{"48 54 43 48 02 00 00 00", "version 2"}, HTCH_UNSUPPORTED},
    {{HEADER "03 07 01 01", "does not start with"}, HTCH_BAD_DATA},
    {{HEADER "01 01", "\"unit\", and the server has none"}, HTCH_BAD_DATA},
    {{HEADER "07 01 'unit 06", "the server sends 6"}, HTCH_BAD_DATA},
    {{HEADER "0c 01 'unit 07 'ammo", "\"ammo\" where this client has \"armed\""}, HTCH_BAD_DATA},
    {{HEADER "81 80 80 08", "max_backlog"}, HTCH_TOO_LARGE},
    {{HEADER "80*10", "max_backlog"}, HTCH_TOO_LARGE},
};

/* [N7] */
START_TEST(a_stream_that_starts_wrongly_stops_the_client) {
    relay();
    assert_ok(htch_server_remove_peer(host.server, &line));
    assert_ok(htch_client_destroy(guest.client));
    assert_ok(htch_client_create(guest.world, NULL, &guest.client));
    inject_bytes(bad_starts[_i].input.words);
    assert_stops(bad_starts[_i].status, bad_starts[_i].input.why);
}
END_TEST

/* [N7] No call is there to return it, so it is logged too. */
START_TEST(a_prefab_with_other_replicated_components_stops_the_client) {
    node_put(&guest, "drone.prefab", "{'components': {'mark': {'name': 'drone'}}}");
    node_spawn(&host, host.drone, 0);
    assert_stops(HTCH_BAD_DATA, "drone.prefab has other replicated fields on the server");
    assert_mentions(guest.log, "the client has stopped");
    ck_assert_uint_eq(htch_pool_get_stats(guest.world, guest.drone).live, 0);
}
END_TEST

/* --- Limits --- */

/* [N7] */
START_TEST(max_instances_counts_the_living) {
    rejoin((node_desc){0}, (htch_client_desc){.max_instances = 5});
    assert_ok(htch_despawn(host.world, node_spawn(&host, host.ship, 0)));
    node_spawn(&host, host.ship, 0);
    node_spawn(&host, host.bolt, 0);
    assert_in_step(5);
    node_spawn(&host, host.bolt, 0);
    assert_stops(HTCH_TOO_LARGE, "max_instances of 5");
}
END_TEST

/* [N7] */
START_TEST(max_backlog_counts_what_is_not_applied) {
    rejoin((node_desc){0}, (htch_client_desc){.max_backlog = 1000});
    for (size_t count = 10; count <= 100; count += 10) {
        assert_ok(htch_spawn_many(host.world, host.drone, NULL, 10, NULL, NULL));
        assert_in_step(count);
    }
    assert_ok(htch_spawn_many(host.world, host.drone, NULL, 30, NULL, NULL));
    assert_stops(HTCH_TOO_LARGE, "max_backlog of 1000");
}
END_TEST

/* [N7] */
START_TEST(max_keys_bounds_keys_and_shapes) {
    rejoin((node_desc){0}, (htch_client_desc){.max_keys = 3});
    start_stream();
    const char *const definition = _i == 0 ? "02 'other.prefab" : "03 00 'child 00*40";
    inject_message(definition);
    relay();
    inject_message(definition);
    assert_stops(HTCH_TOO_LARGE, "max_keys of 3");
}
END_TEST

/* [N7] */
START_TEST(spawns_of_a_missing_prefab_use_no_more_and_more_memory) {
    static test_allocator heap;
    test_allocator_init(&heap);
    rejoin((node_desc){.allocator = &heap.allocator, .lacks_ship = true}, (htch_client_desc){0});
    size_t settled = 0;
    for (int round = 0; round < 200; round++) {
        node_spawn(&host, host.ship, 0);
        relay();
        settled = round == 20 ? heap.bytes : settled;
    }
    ck_assert_uint_le(heap.bytes, settled);
}
END_TEST

/* [N7] A world never frees a pool's record, so a stream must not make one for a made-up key. */
START_TEST(keys_of_missing_prefabs_go_with_their_client) {
    static const char *const forms[] = {"02 '%d.prefab", "02 'bolt.prefab#%d.prefab"};
    static test_allocator heap;
    test_allocator_init(&heap);
    rejoin((node_desc){.allocator = &heap.allocator}, (htch_client_desc){0});
    relay();
    const size_t greeting_size = line.stream.size;
    size_t settled = 0;
    for (int round = 0; round < 10; round++) {
        char key[64];
        (void)snprintf(key, sizeof key, forms[_i], round);
        inject_message(key);
        inject_message("03 00 ' 00*40");
        inject_message("04 01 00 00");
        relay();
        assert_mentions(guest.log, key + strlen("02 '"));
        guest.log[0] = '\0';

        assert_ok(htch_client_destroy(guest.client));
        settled = round == 0 ? heap.bytes : settled;
        ck_assert_uint_eq(heap.bytes, settled);
        assert_ok(htch_client_create(guest.world, NULL, &guest.client));
        line.stream.size = greeting_size;
        line.delivered = 0;
    }
}
END_TEST

void add_tests(TCase *tests) {
    use_match(tests);
    tcase_add_test(tests, a_server_still_writes_version_1);
    tcase_add_test(tests, a_client_reads_version_1);
    tcase_add_test(tests, messages_for_an_ended_life_do_nothing);
    tcase_add_test(tests, a_prefab_with_other_replicated_components_stops_the_client);
    tcase_add_test(tests, max_instances_counts_the_living);
    tcase_add_test(tests, max_backlog_counts_what_is_not_applied);
    tcase_add_test(tests, spawns_of_a_missing_prefab_use_no_more_and_more_memory);
    tcase_add_loop_test(tests, a_malformed_message_stops_the_client, 0, COUNT_OF(bad_messages));
    tcase_add_loop_test(tests, a_stream_that_starts_wrongly_stops_the_client, 0,
                        COUNT_OF(bad_starts));
    tcase_add_loop_test(tests, max_keys_bounds_keys_and_shapes, 0, 2);
    tcase_add_loop_test(tests, keys_of_missing_prefabs_go_with_their_client, 0, 2);
}
