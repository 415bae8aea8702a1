/* Pools when a prefab's source changes without `watch`, and how many updates a cold pool needs. */
#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "support/game.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

static const htch_spawn_desc plain;
static const htch_spawn_desc lingering = {.memory_release_ttl = 100};

static htch_pool put_ship(const char *version) {
    return put_prefab("ship.prefab", "{'components': {'probe': {'name': '%s'}}}", version);
}

static void refresh(void) {
    assert_ok(htch_assets_refresh(game.assets));
    wait_for_requests();
}

static htch_instance spawn_and_wait(htch_pool pool, htch_spawn_desc desc) {
    outcome result = {0};
    request_spawn(pool, desc, &result);
    wait_for_requests();
    assert_outcome(result, HTCH_OK);
    return result.instance;
}

/* --- A pool that is not in use --- */

/* [U9] By an async spawn, an open and a plain spawn; with a countdown, and with none. */
START_TEST(an_unused_pool_loads_afresh_after_a_mod_is_mounted) {
    const char *const json[] = {"{\"components\": {\"probe\": {\"name\": \"game\"}}}",
                                "{\"components\": {\"probe\": {\"name\": \"mod\"}}}"};
    assert_ok(htch_mount(game.assets, zip_of_text("game.zip", "ship.prefab", json[0]), NULL));
    const htch_pool pool = htch_pool_of(game.world, "ship.prefab");
    set_policy(pool, (htch_policy){.memory_release_ttl = _i < 3 ? 100 : HTCH_FOREVER});
    open_pool(pool);
    despawn(spawn(pool));
    assert_ok(htch_pool_close(game.world, pool));
    despawn(spawn(pool));
    assert_ok(htch_mount(game.assets, zip_of_text("mod.zip", "ship.prefab", json[1]), NULL));

    if (_i % 3 == 0) {
        ck_assert_str_eq(probe_of(spawn_and_wait(pool, plain))->name, "mod");
        return;
    }
    if (_i % 3 == 1) {
        open_pool(pool);
    } else {
        htch_instance none;
        assert_status(htch_spawn_at(game.world, pool, (htch_vec3){0}, &none), HTCH_NOT_LOADED);
        assert_ok(htch_load(game.assets, "ship.prefab", NULL));
    }
    ck_assert_str_eq(probe_of(spawn(pool))->name, "mod");
}
END_TEST

/* [U9] With `watch`, the request waits for the reload. */
START_TEST(a_request_to_an_unused_pool_waits_for_its_reload) {
    start_game(&(htch_assets_desc){.watch = true}, NULL);
    const htch_pool pool = put_ship("old");
    despawn(spawn_and_wait(pool, lingering));
    put_ship("new");
    ck_assert_str_eq(probe_of(spawn_and_wait(pool, plain))->name, "new");
}
END_TEST

/* [U9] The second time it is a plain prefab, whose spawns and despawns take the fast paths. */
START_TEST(a_pool_in_use_keeps_its_prefab_until_it_is_empty) {
    const char *const format = "{'components': {'body': {'health': %d}%s}}";
    const char *const hooks = _i == 0 ? ", 'probe': {'name': 'ship'}" : "";
    const htch_pool pool = put_prefab("ship.prefab", format, 1, hooks);
    set_policy(pool, (htch_policy){.memory_release_ttl = HTCH_FOREVER});
    const htch_instance veteran = spawn_and_wait(pool, plain);
    put_prefab("ship.prefab", format, 2, hooks);
    assert_ok(htch_load(game.assets, "ship.prefab", NULL));
    const htch_instance second = spawn(pool);
    ck_assert_int_eq(body_of(second)->health, 1);
    despawn(second);
    despawn(veteran);
    ck_assert_int_eq(body_of(spawn(pool))->health, 2);
}
END_TEST

/* [U9] A changed base counts, and an unrelated change costs no objects. */
START_TEST(only_a_change_to_what_it_is_made_of_renews_an_unused_pool) {
    put_ship("old");
    const htch_pool pool = put_prefab("elite.prefab", "{'base': '@ship.prefab'}");
    despawn(spawn_and_wait(pool, lingering));
    put_prefab("other.prefab", "{}");
    assert_ok(htch_mount(game.assets, zip_of_text("mod.zip", "a.txt", ""), NULL));
    despawn(spawn(pool));
    ck_assert_uint_eq(game.creates, 1);
    put_ship("new");
    ck_assert_str_eq(probe_of(spawn_and_wait(pool, plain))->name, "new");
}
END_TEST

/* [U9] [F3] */
START_TEST(a_link_can_be_spawned_after_its_source_has_changed) {
    const htch_pool ship = put_ship("old");
    open_pool(put_prefab("gun.prefab", "{'components': {'body': {'link': '@ship.prefab'}}}"));
    despawn(spawn_with(ship, lingering));
    put_ship("new");
    despawn(spawn(ship));
    ck_assert_str_eq(probe_of(spawn_and_wait(ship, plain))->name, "new");
}
END_TEST

/* --- Refreshing --- */

/* [U5] [A10] */
START_TEST(a_refresh_reloads_a_pool_that_is_in_use) {
    const htch_pool pool = open_pool(put_ship("old"));
    const htch_instance veteran = spawn(pool);
    const htch_pool link = define_prefab("shot", "");
    put_prefab("ship.prefab", "{'components': {'probe': {'name': 'new'}, "
                              "'body': {'link': '@shot.prefab'}}}");
    if (_i == 1) {
        /* This supersedes the asset that the pool holds. */
        assert_ok(htch_load(game.assets, "ship.prefab", NULL));
    }
    ck_assert_str_eq(probe_of(spawn(pool))->name, "old");
    assert_ok(htch_assets_refresh(game.assets));
    while (htch_progress(game.world) < 1) {
        (void)htch_update(game.world, 0);
    }
    ck_assert_str_eq(probe_of(spawn(pool))->name, "new");
    ck_assert_str_eq(probe_of(veteran)->name, "old");
    spawn(link);
}
END_TEST

/* [U5] */
START_TEST(a_pool_whose_prefab_has_gone_keeps_its_instances_and_refuses_spawns) {
    const htch_pool pool = open_pool(put_prefab("ship.prefab", "{'components': {'body': {}}}"));
    const htch_instance veteran = spawn(pool);
    despawn(spawn(pool));
    assert_ok(htch_unput(game.assets, "ship.prefab"));
    refresh();
    assert_state(veteran, HTCH_ACTIVE);
    htch_instance none;
    assert_status(htch_spawn_at(game.world, pool, (htch_vec3){0}, &none), HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), "ship.prefab");
    outcome result = {0};
    request_spawn(pool, plain, &result);
    wait_for_requests();
    assert_outcome(result, HTCH_NOT_FOUND);

    put_ship("back");
    refresh();
    ck_assert_str_eq(probe_of(spawn(pool))->name, "back");
}
END_TEST

/* [U5] [F3] */
START_TEST(a_link_whose_prefab_has_gone_can_still_be_spawned) {
    const htch_pool ship = open_pool(put_ship("old"));
    open_pool(put_prefab("gun.prefab", "{'components': {'body': {'link': '@ship.prefab'}}}"));
    assert_ok(htch_unput(game.assets, "ship.prefab"));
    refresh();
    ck_assert_str_eq(probe_of(spawn(ship))->name, "old");
}
END_TEST

/* --- Cold pools --- */

/* [U3] Each prefab links to the next, and the last back to the first. */
START_TEST(a_chain_of_links_needs_one_update) {
    enum {
        CHAIN = 6
    };
    start_game(&(htch_assets_desc){.workers = 1}, NULL);
    for (int i = 0; i < CHAIN; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "%d.prefab", i);
        put_prefab(key, "{'components': {'body': {'link': '@%d.prefab'}}}", (i + 1) % CHAIN);
    }
    outcome result = {0};
    request_spawn(htch_pool_of(game.world, "0.prefab"), plain, &result);
    /* The one worker reads this last. */
    assert_ok(htch_put(game.assets, "last.txt", "", 0));
    assert_ok(htch_load_async(game.assets, "last.txt", &(htch_load_desc){.priority = -1}, NULL));
    while (htch_assets_get_stats(game.assets).files_read < CHAIN + 1) {
        uv_sleep(1);
    }
    update(0);
    assert_outcome(result, HTCH_OK);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_loop_test(tests, an_unused_pool_loads_afresh_after_a_mod_is_mounted, 0, 6);
    tcase_add_loop_test(tests, a_pool_in_use_keeps_its_prefab_until_it_is_empty, 0, 2);
    tcase_add_test(tests, a_request_to_an_unused_pool_waits_for_its_reload);
    tcase_add_test(tests, only_a_change_to_what_it_is_made_of_renews_an_unused_pool);
    tcase_add_test(tests, a_link_can_be_spawned_after_its_source_has_changed);
    tcase_add_loop_test(tests, a_refresh_reloads_a_pool_that_is_in_use, 0, 2);
    tcase_add_test(tests, a_pool_whose_prefab_has_gone_keeps_its_instances_and_refuses_spawns);
    tcase_add_test(tests, a_link_whose_prefab_has_gone_can_still_be_spawned);
    tcase_add_test(tests, a_chain_of_links_needs_one_update);
}
