/* Every allocation of a server or a client fails in turn, once and from then on. The two are then
 * in step, or one of them has said that they are not; and a new stream mends it. */
#include "support/match.h"
#include "support/test_allocator.h"

static test_allocator heap;

static void open_host(const htch_allocator *allocator) {
    node_open(&host, (node_desc){.allocator = allocator, .is_server = true});
    node_load(&host);
    node_spawn(&host, host.drone, 1);
}

static bool start_server(void) {
    const htch_server_desc desc = pipe_server_desc(0);
    return assert_ok_or_no_memory(htch_server_create(host.world, &desc, &host.server));
}

/* Enough to make each table and buffer grow. */
static void play(void) {
    htch_instance previous = {0};
    for (int i = 0; i < 24; i++) {
        htch_instance ship;
        const htch_spawn_desc desc = {.position.x = (float)i};
        (void)assert_ok_or_no_memory(htch_spawn(host.world, host.bolt, &desc, NULL));
        if (!assert_ok_or_no_memory(htch_spawn(host.world, host.ship, &desc, &ship))) {
            continue;
        }
        (void)assert_ok_or_no_memory(
            htch_set_parent(host.world, host_child(ship, "trail"), previous));
        node_unit_of(&host, ship)->health = i;
        if (!assert_ok_or_no_memory(htch_server_sync(host.server, ship))) {
            node_unit_of(&host, ship)->health = 100;
        }
        if (i % 3 == 0) {
            assert_ok(htch_despawn(host.world, ship));
        } else {
            previous = ship;
        }
    }
}

static void fail_the_server(size_t skipped, size_t count) {
    open_host(&heap.allocator);
    node_open(&guest, (node_desc){0});
    assert_ok(htch_client_create(guest.world, NULL, &guest.client));
    test_allocator_fail(&heap, skipped, count);
    if (!start_server() || !assert_ok_or_no_memory(htch_server_add_peer(host.server, &line))) {
        return;
    }
    play();
    relay();
    if (line.drops > 0) {
        assert_mentions(line.why, "memory");
    } else {
        assert_in_step(node_summarise(&host).count);
    }
}

static void fail_the_client(size_t skipped, size_t count) {
    open_host(NULL);
    node_open(&guest, (node_desc){.allocator = &heap.allocator});
    ck_assert(start_server() && assert_ok_or_no_memory(htch_server_add_peer(host.server, &line)));
    play();
    test_allocator_fail(&heap, skipped, count);
    if (!assert_ok_or_no_memory(htch_client_create(guest.world, NULL, &guest.client))) {
        return;
    }
    if (assert_ok_or_no_memory(try_relay())) {
        assert_in_step(node_summarise(&host).count);
    }
}

/* The same worlds, with a new stream. */
static void check_recovery(void) {
    ck_assert(guest.client == NULL || htch_client_destroy(guest.client) == HTCH_OK);
    ck_assert_uint_eq(guest.despawns, guest.spawns);
    test_allocator_fail(&heap, 0, 0);
    assert_ok(htch_wait(guest.world, HTCH_FOREVER));
    ck_assert(host.server != NULL || start_server());
    (void)htch_server_remove_peer(host.server, &line);
    pipe_free(&line);
    assert_ok(htch_server_add_peer(host.server, &line));
    assert_ok(htch_client_create(guest.world, NULL, &guest.client));
    assert_in_step(host.spawns - host.despawns);
}

/* [G5] [N7] */
START_TEST(every_allocation_fails_in_turn) {
    const size_t count = _i % 2 == 0 ? 1 : SIZE_MAX;
    size_t skipped = 0;
    do {
        test_allocator_init(&heap);
        (_i < 2 ? fail_the_server : fail_the_client)(skipped++, count);
        check_recovery();
        node_close(&guest);
        node_close(&host);
        pipe_free(&line);
        ck_assert_msg(heap.blocks == 0, "a failure after %zu allocations leaks", skipped - 1);
    } while (heap.failures > 0);
    ck_assert_uint_gt(skipped, 20);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_allocation_fails_in_turn, 0, 4);
}
