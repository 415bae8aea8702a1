/* Prefabs that change while their pools are in use. */
#include <string.h>
#include <uv.h>

#include "support/game.h"

static const htch_spawn_desc plain;

static void start_watching(void) {
    start_game(&(htch_assets_desc){.watch = true}, NULL);
}

/* Puts ship.prefab, with a probe named `version`. */
static htch_pool put_ship(const char *version, const char *members) {
    return put_prefab("ship.prefab", "{'components': {'probe': {'name': '%s'}, 'body': {}}, %s}",
                      version, members);
}

static void edit_ship(const char *version, const char *members) {
    put_ship(version, members);
    update_until(&game.reloads, game.reloads + 1);
}

static void update_until_logged(const char *text) {
    while (strstr(game.log, text) == NULL) {
        uv_sleep(1);
        update(0);
    }
}

static htch_pool open_ship(const char *members) {
    start_watching();
    return open_pool(put_ship("old", members));
}

/* [A10] Live instances finish their life, old objects are never reused, later spawns are new. */
START_TEST(an_object_belongs_to_its_version) {
    const htch_pool pool = open_ship("");
    const htch_instance veteran = spawn_with(pool, (htch_spawn_desc){.auto_despawn = 1});
    const probe *data = probe_of(veteran);
    despawn(spawn(pool));
    edit_ship("new", "");
    ck_assert_ptr_eq(probe_of(veteran), data);
    ck_assert_uint_eq(probe_of(spawn(pool))->serial, 3);
    ck_assert_uint_eq(stats_of(pool).live, 2);
    forget_trace();
    update(1);
    ck_assert_uint_eq(probe_of(spawn(pool))->serial, 4);
    assert_trace("despawn:old(timer) spawn:new");
    ck_assert_uint_eq(game.destroys, 2);
    assert_counts(pool, 2, 0, 0);
}
END_TEST

/* [A10] The same when only a base changes. */
START_TEST(a_changed_base_reloads_its_variants) {
    start_watching();
    put_ship("old", "");
    const htch_pool pool = open_pool(put_prefab("elite.prefab", "{'base': '@ship.prefab'}"));
    const htch_instance veteran = spawn(pool);
    game.traces_resources = true;
    put_ship("new", "");
    while (strstr(game.trace, "reload:elite.prefab") == NULL) {
        update_until(&game.reloads, game.reloads + 1);
    }
    ck_assert_str_eq(probe_of(spawn(pool))->name, "new");
    ck_assert_str_eq(probe_of(veteran)->name, "old");
}
END_TEST

/* [A10] Wholly new: other components and children, beside the old ones in queries and teardown. */
START_TEST(a_new_version_may_have_another_shape) {
    const htch_pool pool =
        open_ship("'children': {'gun': {" PROBE("gun") "}, 'wing': {" PROBE("old_wing") "}}");
    const htch_instance veteran = spawn_with(pool, (htch_spawn_desc){.inactive = true});
    despawn(spawn(pool));
    put_prefab("ship.prefab", "{'components': {'echo': {}}, 'children': "
                              "{'wing': {" PROBE("new_wing") "}, 'fin': {" PROBE("fin") "}}}");
    update_until(&game.reloads, 1);
    forget_trace();
    const htch_instance rookie = spawn(pool);
    assert_ok(htch_activate(game.world, veteran));
    assert_mentions(game.trace, "spawn:echo spawn:gun spawn:old_wing spawn:old");
    ck_assert_str_eq(probe_of(child_of(rookie, "wing"))->name, "new_wing");
    ck_assert_str_eq(probe_of(child_of(veteran, "wing"))->name, "old_wing");
    ck_assert_uint_eq(htch_get_child(game.world, rookie, "gun").id, 0);
    ck_assert_ptr_null(htch_get(game.world, rookie, game.body));
    ck_assert_uint_eq(count_matches((htch_query){.with = {game.body}}), 1);
    ck_assert_uint_eq(count_matches((htch_query){.with = {game.echo}}), 1);
    ck_assert_uint_eq(count_matches((htch_query){.with = {game.probe}}), 4 + 1);
    ck_assert_uint_eq(htch_despawn_pool(game.world, pool), 2);
    assert_ok(htch_pool_close(game.world, pool));
    update(30);
    ck_assert_uint_eq(game.destroys, game.creates);
    ck_assert_uint_eq(stats_of(pool).bytes, 0);
}
END_TEST

/* [S5] A spawn that reserved its object keeps that version, children and all. */
START_TEST(a_pending_spawn_keeps_its_version) {
    const htch_pool pool = open_ship("'children': {'gun': {" PROBE("gun") "}}");
    outcome before = {.name = "before"};
    outcome after = {.name = "after"};
    request_spawn(pool, plain, &before);
    put_ship("new", "");
    while (game.reloads == 0) {
        uv_sleep(1);
        game.now += 0.001;
        assert_ok(htch_assets_update(game.assets));
    }
    request_spawn(pool, plain, &after);
    wait_for_requests();
    assert_trace("spawn:gun spawn:old before:ok spawn:new after:ok");
}
END_TEST

/* [S12] An old instance keeps the texture that the new version no longer names. */
START_TEST(an_old_instance_keeps_its_assets) {
    start_watching();
    put_texture("hull.tga");
    const htch_pool pool =
        open_pool(put_prefab("ship.prefab", "{'components': {'body': {'image': '@hull.tga'}}}"));
    const htch_instance veteran = spawn(pool);
    edit_ship("new", "");
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert_ptr_nonnull(htch_asset_texture(game.assets, body_of(veteran)->image));
    despawn(veteran);
    update(0);
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert(!htch_is_loaded(game.assets, "hull.tga"));
}
END_TEST

/* [F3] [A10] A link that an edit adds works at once, even an edit of a prefab that is only linked.
 */
START_TEST(a_new_link_can_be_spawned) {
    start_watching();
    define_prefab("burst", "");
    define_prefab("shot", "");
    const htch_pool guns =
        open_pool(put_prefab("gun.prefab", "{'components': {'body': {'link': '@shot.prefab'}}}"));
    put_prefab("shot.prefab", "{'components': {'body': {'link': '@burst.prefab'}}}");
    update_until(&game.reloads, 1);
    assert_ok(htch_assets_sweep(game.assets));
    const htch_instance shot = spawn(body_of(spawn(guns))->link);
    ck_assert_str_eq(probe_of(spawn(body_of(shot)->link))->name, "burst");
}
END_TEST

/* [A9] An edit that this world cannot use is logged, and the old version stays until the next. */
START_TEST(a_broken_edit_keeps_the_old_version) {
    const htch_pool pool = open_ship("");
    put_prefab("ship.prefab", "{'components': {'body': {'helth': 5}}}");
    update_until_logged("helth");
    ck_assert_uint_eq(game.reloads, 0);
    ck_assert_str_eq(probe_of(spawn(pool))->name, "old");
    edit_ship("new", "");
    ck_assert_str_eq(probe_of(spawn(pool))->name, "new");
}
END_TEST

/* [P1] A policy and a spawn's TTL outlive a reload, and the file's new settings apply under them.
 */
START_TEST(settings_outlive_a_reload) {
    const htch_pool pool = open_ship("'pool': {'auto_despawn': 1}");
    set_policy(pool, (htch_policy){.max = 1});
    despawn(spawn_with(pool, (htch_spawn_desc){.memory_release_ttl = 7}));
    edit_ship("new", "'pool': {'auto_despawn': 2, 'max': 9, 'memory_release_ttl': 99}");
    const htch_instance ship = spawn(pool);
    ck_assert_double_eq_tol(htch_get_time_left(game.world, ship), 2, 0.0011);
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_FULL);
    despawn(ship);
    assert_ok(htch_pool_close(game.world, pool));
    ck_assert_double_eq_tol(stats_of(pool).release_in, 7, 0.0011);
}
END_TEST

/* [A10] [P3] A fixed pool is refilled with new objects, and its old ones count until they end. */
START_TEST(a_fixed_pool_stays_fixed) {
    const char *fixed = "'pool': {'prewarm': 3, 'max': 3}";
    const htch_pool pool = open_ship(fixed);
    const htch_instance veteran = spawn(pool);
    edit_ship("new", fixed);
    update(0);
    assert_counts(pool, 1, 2, 0);
    assert_status(htch_spawn_many(game.world, pool, NULL, 3, NULL, NULL), HTCH_FULL);
    despawn(veteran);
    assert_ok(htch_spawn_many(game.world, pool, NULL, 3, NULL, NULL));
}
END_TEST

/* [A10] [P4] Recycling an old instance makes room, but its object is not what the spawn gets. */
START_TEST(recycling_never_reuses_an_old_object) {
    const char *capped = "'pool': {'max': 1, 'when_full': 'recycle'}";
    const htch_pool pool = open_ship(capped);
    spawn(pool);
    edit_ship("new", capped);
    ck_assert_uint_eq(probe_of(spawn(pool))->serial, 2);
    assert_trace("spawn:old despawn:old(recycled) spawn:new");
}
END_TEST

/* [A2] Without `watch` a loaded pool keeps its version, and loads the new one after a release. */
START_TEST(without_watch_a_pool_keeps_its_version) {
    const htch_pool pool = open_pool(put_ship("old", ""));
    put_ship("new", "");
    wait_for_requests();
    despawn(spawn(pool));
    assert_ok(htch_pool_close(game.world, pool));
    htch_release_unused(game.world);
    spawn(open_pool(pool));
    assert_trace("spawn:old despawn:old(call) spawn:new");
}
END_TEST

static void spawn_on_reload(const char *what) {
    if (strcmp(what, "reload") == 0) {
        spawn(htch_pool_of(game.world, "ship.prefab"));
    }
}

/* [A9] [A10] [G3] on_reload may spawn, and gets the new version. */
START_TEST(on_reload_spawns_the_new_version) {
    open_ship("'pool': {'prewarm': 2}");
    game.on_manager_event = spawn_on_reload;
    edit_ship("new", "");
    assert_trace("spawn:new");
}
END_TEST

static void request_on_reload(const char *what) {
    if (strcmp(what, "reload") == 0) {
        const htch_pool pool = htch_pool_of(game.world, "ship.prefab");
        assert_ok(htch_spawn_async(game.world, pool, NULL, NULL));
        ck_assert(stats_of(pool).loaded);
    }
}

/* [U9] [R1] In on_reload an unused pool has its new version already, so a request keeps that. */
START_TEST(on_reload_does_not_renew_an_unused_pool_again) {
    const htch_pool pool = open_ship("");
    assert_ok(htch_pool_close(game.world, pool));
    game.on_manager_event = request_on_reload;
    edit_ship("new", "");
    wait_for_requests();
    assert_trace("spawn:new");
}
END_TEST

/* [U9] A request that follows an edit waits for the reload, if its pool is not in use. */
START_TEST(an_unused_pool_waits_for_its_reload) {
    const htch_pool pool = open_ship("");
    assert_ok(htch_pool_close(game.world, pool));
    put_ship("new", "");
    assert_ok(htch_spawn_async(game.world, pool, NULL, NULL));
    wait_for_requests();
    assert_trace("spawn:new");
}
END_TEST

/* [A9] A changed texture stands behind the handle that live instances have; no object is remade. */
START_TEST(a_changed_texture_leaves_the_objects) {
    start_watching();
    put_texture("hull.tga");
    const htch_pool pool = open_pool(put_prefab(
        "ship.prefab", "{'pool': {'prewarm': 2}, 'components': {'body': {'image': '@hull.tga'}}}"));
    const htch_instance ship = spawn(pool);
    put_texture("hull.tga");
    update_until(&game.reloads, 1);
    update(0);
    ck_assert_ptr_nonnull(htch_asset_texture(game.assets, body_of(ship)->image)->user);
    ck_assert_uint_eq(stats_of(pool).destroyed, 0);
}
END_TEST

/* [A10] [R1] [R3] A pool that is on its way out is still released after an edit. */
START_TEST(a_reload_does_not_stop_a_release) {
    const char *settings =
        _i == 0 ? "'pool': {'prewarm': 3}" : "'pool': {'prewarm': 3, 'trim_interval': 100}";
    const htch_pool pool = open_ship(settings);
    assert_ok(htch_pool_close(game.world, pool));
    update(20);
    edit_ship("new", settings);
    update(_i == 0 ? 10 : 30);
    ck_assert(!stats_of(pool).loaded);
    ck_assert_uint_eq(game.destroys, game.creates);
}
END_TEST

/* [F3] [A9] The linked prefab's own pool is not loaded, so it has no old version to fall back on.
 */
START_TEST(a_broken_edit_leaves_a_link_working) {
    start_watching();
    const htch_pool ships = put_ship("old", "");
    open_pool(put_prefab("dock.prefab", "{'components': {'body': {'link': '@ship.prefab'}}}"));
    put_prefab("ship.prefab", "{'components': {'body': {'helth': 5}}}");
    update_until_logged("helth");
    put_prefab("ship.prefab", "{'components': {'body': {'link': '@gone.prefab'}}}");
    update_until_logged("gone.prefab: not found");
    ck_assert_str_eq(probe_of(spawn(ships))->name, "old");
}
END_TEST

/* [A9] */
START_TEST(a_link_may_be_saved_before_its_file) {
    const htch_pool pool = open_ship("");
    put_ship("new", "'children': {'gun': {'components': {'body': {'link': '@shot.prefab'}}}}");
    update_until_logged("shot.prefab");
    define_prefab("shot", "");
    update_until(&game.reloads, 1);
    ck_assert_str_eq(probe_of(spawn(pool))->name, "new");
}
END_TEST

/* [F3] [A2] Without `watch`, two pools may hold two versions of one link. Either can go first. */
START_TEST(a_link_outlives_the_pools_of_another_version) {
    const char *shooter = "{'components': {'body': {'link': '@ship.prefab'}}}";
    const htch_pool ships = put_ship("old", "");
    open_pool(put_prefab("dock.prefab", "%s", shooter));
    define_prefab("shot", "");
    put_prefab("ship.prefab", "{'components': {'body': {'link': '@shot.prefab'}}}");
    assert_ok(htch_pool_close(game.world, open_pool(put_prefab("base.prefab", "%s", shooter))));
    htch_release_unused(game.world);
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert_str_eq(probe_of(spawn(ships))->name, "old");
}
END_TEST

static bool take_one_of_three_voices(const htch_hook_event *event) {
    (void)event;
    return game.creates - game.destroys <= 3 || htch_fail("no voice is left");
}

/* [P3] [A10] Old objects go before new ones come. */
START_TEST(a_reload_keeps_to_max) {
    const char *fixed = "'pool': {'prewarm': 3, 'max': 3}";
    const htch_pool pool = open_ship(fixed);
    game.on_create = take_one_of_three_voices;
    edit_ship("new", fixed);
    update(0);
    assert_counts(pool, 0, 3, 0);
}
END_TEST

static bool take_one_of_sixteen_voices(const htch_hook_event *event) {
    (void)event;
    return game.creates - game.destroys < 16 || htch_fail("no voice is left");
}

/* [P3] [A10] Each old tree that ends is replaced, and there are never more than `max` of them. */
START_TEST(a_fixed_pool_refills_as_its_old_instances_end) {
    const char *fixed = "'pool': {'prewarm': 8, 'max': 8}, 'children': {'gun': {" PROBE("gun") "}}";
    const htch_pool pool = open_ship(fixed);
    game.on_create = take_one_of_sixteen_voices;
    htch_instance veterans[4];
    assert_ok(htch_spawn_many(game.world, pool, NULL, 4, NULL, veterans));
    for (int edits = 0; edits <= _i; edits++) {
        edit_ship("new", fixed);
    }
    for (uint32_t ended = 0; ended < 4; ended++) {
        update(0);
        assert_counts(pool, 4 - ended, 4 + ended, 0);
        despawn(veterans[ended]);
    }
    update(0);
    const size_t creates = game.creates;
    assert_ok(htch_spawn_many(game.world, pool, NULL, 8, NULL, NULL));
    ck_assert_uint_eq(game.creates, creates);
    ck_assert_str_eq(game.log, "");
}
END_TEST

/* [A10] */
START_TEST(one_veteran_does_not_keep_its_versions_memory) {
    const htch_pool pool = open_ship("");
    spawn(pool);
    assert_ok(htch_pool_grow(game.world, pool, 10000));
    const size_t full = stats_of(pool).bytes;
    edit_ship("new", "");
    update(0);
    ck_assert_uint_lt(stats_of(pool).bytes, full / 10);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, an_object_belongs_to_its_version);
    tcase_add_test(tests, a_changed_base_reloads_its_variants);
    tcase_add_test(tests, a_new_version_may_have_another_shape);
    tcase_add_test(tests, a_pending_spawn_keeps_its_version);
    tcase_add_test(tests, an_old_instance_keeps_its_assets);
    tcase_add_test(tests, a_new_link_can_be_spawned);
    tcase_add_test(tests, a_broken_edit_keeps_the_old_version);
    tcase_add_test(tests, settings_outlive_a_reload);
    tcase_add_test(tests, a_fixed_pool_stays_fixed);
    tcase_add_test(tests, recycling_never_reuses_an_old_object);
    tcase_add_test(tests, without_watch_a_pool_keeps_its_version);
    tcase_add_test(tests, on_reload_spawns_the_new_version);
    tcase_add_test(tests, on_reload_does_not_renew_an_unused_pool_again);
    tcase_add_test(tests, an_unused_pool_waits_for_its_reload);
    tcase_add_test(tests, a_changed_texture_leaves_the_objects);
    tcase_add_loop_test(tests, a_reload_does_not_stop_a_release, 0, 2);
    tcase_add_test(tests, a_broken_edit_leaves_a_link_working);
    tcase_add_test(tests, a_link_may_be_saved_before_its_file);
    tcase_add_test(tests, a_link_outlives_the_pools_of_another_version);
    tcase_add_test(tests, a_reload_keeps_to_max);
    tcase_add_loop_test(tests, a_fixed_pool_refills_as_its_old_instances_end, 0, 2);
    tcase_add_test(tests, one_veteran_does_not_keep_its_versions_memory);
}
