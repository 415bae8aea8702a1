/* A client's pools, as the counters and htch_asset_why see them. */
#include <string.h>
#include <uv.h>

#include "support/match.h"
#include "support/why.h"

static htch_pool_counters guest_counters(htch_pool pool) {
    htch_pool_counters counters;
    assert_ok(htch_pool_get_counters(guest.world, pool, &counters));
    return counters;
}

/* [I4] Only the server's pool makes room. Its spawns wait for a load, as async ones do. */
START_TEST(replicas_count_as_spawns) {
    const htch_policy policy = {.max = 2, .when_full = HTCH_WHEN_FULL_RECYCLE, .replicated = true};
    assert_ok(htch_pool_set_policy(host.world, host.bolt, &policy));
    for (int i = 0; i < 3; i++) {
        node_spawn(&host, host.bolt, 0);
    }
    relay();
    const htch_pool_counters expected = {
        .peak_since_reset = 2, .loads = 1, .waited = 3, .created_late = 2};
    const htch_pool_counters counters = guest_counters(guest.bolt);
    ck_assert_mem_eq(&counters, &expected, sizeof counters);
    assert_mentions(why(guest.assets, htch_asset_find(guest.assets, "bolt.prefab")),
                    "(2 live instances, 2 of them a server's)");
    node_spawn(&host, host.bolt, 0);
    relay();
    ck_assert_uint_eq(guest_counters(guest.bolt).waited, 3);
}
END_TEST

static htch_status hold_ship(const char *key, void *user) {
    (void)user;
    return strcmp(key, "ship.prefab") == 0 ? HTCH_NOT_LOADED : HTCH_OK;
}

/* [I2] [N3] The bolt waits behind the ship. The game can neither see nor close the client's hold.
 */
START_TEST(a_client_keeps_a_pool_without_opening_it) {
    assert_ok(htch_assets_on_read(guest.assets, hold_ship, NULL));
    node_spawn(&host, host.ship, 0);
    node_spawn(&host, host.bolt, 0);
    assert_ok(htch_server_flush(host.server));
    assert_ok(pipe_deliver(&line, guest.client));
    ck_assert_uint_eq(guest_counters(guest.bolt).opens, 0);
    assert_status(htch_pool_close(guest.world, guest.bolt), HTCH_INVALID);
    while (!htch_pool_get_stats(guest.world, guest.bolt).loaded) {
        assert_ok(htch_update(guest.world, 0));
        uv_sleep(1);
    }
    assert_mentions(why(guest.assets, htch_asset_find(guest.assets, "bolt.prefab")),
                    "a client, until it has applied the server's spawns");
    ck_assert_pstr_eq(audit_holders(guest.assets, true), NULL);
    if (_i == 1) {
        assert_ok(htch_assets_destroy(guest.assets));
        guest.assets = NULL;
    }
}
END_TEST

void add_tests(TCase *tests) {
    use_match(tests);
    tcase_add_test(tests, replicas_count_as_spawns);
    tcase_add_loop_test(tests, a_client_keeps_a_pool_without_opening_it, 0, 2);
}
