/* Objects: on_create, on_destroy, and what stays good between them. */
#include <stdio.h>

#include "support/game.h"

static bool fail_to_create(const htch_hook_event *event) {
    (void)event;
    return htch_fail("no voices left");
}

static bool fail_third_object(const htch_hook_event *event) {
    return game.creates < 2 || fail_to_create(event);
}

static bool fail_flash(const htch_hook_event *event) {
    return !is_named(event, "flash") || fail_to_create(event);
}

static bool check_prefab_values(const htch_hook_event *event) {
    const probe *self = event->data;
    const body *sibling = htch_hook_sibling(event, game.body);
    ck_assert_uint_eq(event->instance.id, 0);
    ck_assert_str_eq(htch_pool_key(event->world, event->pool), "ship.prefab");
    ck_assert_int_eq(self->value, 3);
    ck_assert_int_eq(sibling->health, 40);
    return true;
}

/* [S11] on_create sees the prefab's values, and runs once per object. */
START_TEST(on_create_sees_the_prefab) {
    const htch_pool pool = open_pool(put_prefab(
        "ship.prefab", "{'components': {'probe': {'value': 3}, 'body': {'health': 40}}}"));
    game.on_create = check_prefab_values;
    despawn(spawn(pool));
    despawn(spawn(pool));
    ck_assert_uint_eq(game.creates, 1);
}
END_TEST

static bool refuse_voice(const htch_hook_event *event, void *user) {
    (void)user;
    return fail_to_create(event);
}

static void trace_wrong_destroy(const htch_hook_event *event, void *user) {
    (void)event;
    (void)user;
    trace("destroy:voice");
}

/* [S11] The components already created are destroyed, and the message names the one that failed. */
START_TEST(a_failed_on_create_undoes_the_object) {
    const htch_component_desc voice = {
        .name = "voice", .size = 4, .on_create = refuse_voice, .on_destroy = trace_wrong_destroy};
    assert_ok(htch_component_register(game.world, &voice, NULL));
    const htch_pool pool = open_pool(
        put_prefab("siren.prefab", "{'components': {'voice': {}, 'probe': {}, 'echo': {}}}"));
    game.traces_resources = true;
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_HOOK_FAILED);
    assert_mentions(htch_last_error(), "no voices left");
    assert_mentions(htch_last_error(), "siren.prefab");
    assert_trace("create:probe create:echo destroy:echo destroy:probe");
    assert_counts(pool, 0, 0, 0);
}
END_TEST

static bool write_own_field(const htch_hook_event *event) {
    probe *self = event->data;
    self->value = 1;
    return true;
}

static bool write_sibling(const htch_hook_event *event) {
    body *sibling = htch_hook_sibling(event, game.body);
    sibling->scratch = 1;
    return true;
}

/* [S11] A write that the first spawn would wipe is reported, with its cure. */
START_TEST(on_create_may_write_only_kept_fields) {
    const htch_pool pool = open_prefab("ship", "");
    game.on_create = _i == 0 ? write_own_field : write_sibling;
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_HOOK_FAILED);
    assert_mentions(htch_last_error(), "probe");
    assert_mentions(htch_last_error(), "kept");
    ck_assert_uint_eq(game.destroys, 1);
    assert_counts(pool, 0, 0, 0);
    game.on_create = NULL;
    ck_assert_uint_eq(body_of(spawn(pool))->scratch, 0);
}
END_TEST

/* [S10] [G5] When one of many cannot be created, none spawns and the others stay idle. */
START_TEST(a_failed_batch_leaves_its_objects_idle) {
    const htch_pool pool = open_prefab("spark", "");
    game.on_create = fail_third_object;
    assert_status(htch_spawn_many(game.world, pool, NULL, 4, NULL, NULL), HTCH_HOOK_FAILED);
    assert_mentions(htch_last_error(), "probe");
    assert_trace("");
    assert_counts(pool, 0, 2, 0);
    ck_assert_uint_eq(stats_of(pool).spawned, 0);
}
END_TEST

/* [S10] [G5] A spawn that fails has recycled nobody. */
START_TEST(a_failed_batch_recycles_nothing) {
    const htch_pool pool = open_prefab("decal", "'pool': {'max': 3, 'when_full': 'recycle'}");
    const htch_instance oldest = spawn(pool);
    game.on_create = fail_third_object;
    assert_status(htch_spawn_many(game.world, pool, NULL, 3, NULL, NULL), HTCH_HOOK_FAILED);
    assert_state(oldest, HTCH_ACTIVE);
}
END_TEST

/* [S10] A tree spawns whole or not at all. */
START_TEST(a_failed_child_fails_the_tree) {
    const htch_pool pool = open_prefab(
        "ship", "'children': {'gun': {" PROBE("gun") "}, 'flash': {" PROBE("flash") "}}");
    game.on_create = fail_flash;
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_HOOK_FAILED);
    assert_trace("");
    ck_assert_uint_eq(stats_of(pool).live, 0);
    ck_assert_uint_eq(htch_despawn_all(game.world), 0);
    game.on_create = NULL;
    assert_state(child_of(spawn(pool), "flash"), HTCH_ACTIVE);
}
END_TEST

/* [S11] [G2] An async spawn and an open report the failure in their completions. */
START_TEST(a_failed_on_create_fails_requests) {
    const htch_pool pool = define_prefab("siren", "");
    game.on_create = fail_to_create;
    outcome spawned = {0};
    outcome opened = {0};
    const htch_instance siren = request_spawn(pool, (htch_spawn_desc){0}, &spawned);
    request_open(pool, 2, &opened);
    wait_for_requests();
    assert_outcome(spawned, HTCH_HOOK_FAILED);
    assert_outcome(opened, HTCH_HOOK_FAILED);
    assert_mentions(spawned.error, "no voices left");
    assert_mentions(opened.error, "no voices left");
    assert_state(siren, HTCH_DEAD);
    assert_counts(pool, 0, 0, 0);
    assert_status(htch_pool_close(game.world, pool), HTCH_INVALID);
}
END_TEST

/* [G5] A pool that a failed spawn loaded is not kept for ever. */
START_TEST(a_pool_whose_only_spawn_failed_is_released) {
    const htch_pool pool = cache_prefab("siren", "");
    game.on_create = fail_third_object;
    assert_status(htch_spawn_many(game.world, pool, NULL, 3, NULL, NULL), HTCH_HOOK_FAILED);
    update(31);
    ck_assert(!stats_of(pool).loaded);
    ck_assert_uint_eq(game.destroys, 2);
}
END_TEST

static void use_texture(const htch_hook_event *event) {
    const body *sibling = htch_hook_sibling(event, game.body);
    const htch_texture *texture = htch_asset_texture(game.assets, sibling->image);
    ck_assert_uint_eq(event->instance.id, 0);
    ck_assert(texture != NULL && texture->user != NULL);
    trace("used");
}

/* [S12] A prefab's strings and assets are good until on_destroy returns. */
START_TEST(strings_and_assets_last_until_on_destroy) {
    put_texture("ship.tga");
    const htch_pool pool = open_pool(put_prefab(
        "ship.prefab", "{'components': {'probe': {'name': 'x'}, 'body': {'image': '@ship.tga'}}}"));
    despawn(spawn(pool));
    assert_ok(htch_pool_close(game.world, pool));
    forget_trace();
    game.traces_resources = true;
    game.on_destroy = use_texture;
    htch_release_unused(game.world);
    assert_trace("destroy:x used unload:ship.tga");
}
END_TEST

/* [S12] What the game writes into a field stays the game's. */
START_TEST(the_games_values_are_never_released) {
    put_texture("skin.tga");
    htch_asset skin;
    assert_ok(htch_load(game.assets, "skin.tga", &skin));
    const htch_pool pool = cache_prefab("ship", "");
    const htch_instance ship = spawn_named(pool, "not from the heap", (htch_spawn_desc){0});
    body_of(ship)->image = skin;
    despawn(ship);
    htch_release_unused(game.world);
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert_ptr_nonnull(htch_asset_texture(game.assets, skin));
    assert_ok(htch_asset_release(game.assets, skin));
}
END_TEST

static bool name_many_pools(const htch_hook_event *event) {
    for (int i = 0; i < 300; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "%d.prefab", i);
        ck_assert_uint_ne(htch_pool_of(event->world, key).id, 0);
    }
    return true;
}

/* [G3] A hook may name new pools while its own is half way through a spawn. */
START_TEST(on_create_may_name_new_pools) {
    const htch_pool pool = open_prefab("ship", "");
    game.on_create = name_many_pools;
    assert_state(spawn(pool), HTCH_ACTIVE);
    assert_counts(pool, 1, 0, 0);
}
END_TEST

/* [F5] Each world checks the prefab against its own components. */
START_TEST(an_unknown_component_fails_only_a_strict_world) {
    const htch_pool pool = put_prefab("ship.prefab", "{'components': {'bdoy': {}}}");
    outcome opened = {0};
    request_open(pool, 0, &opened);
    wait_for_requests();
    assert_outcome(opened, HTCH_BAD_DATA);
    assert_mentions(opened.error, "bdoy");
    assert_mentions(opened.error, "body");

    htch_world *tool = add_world(&(htch_world_desc){.ignore_unknown_components = true});
    assert_ok(htch_load_async(game.assets, "ship.prefab", NULL, NULL));
    wait_for_requests();
    assert_ok(htch_spawn(tool, htch_pool_of(tool, "ship.prefab"), NULL, NULL));
    assert_status(htch_spawn(game.world, pool, NULL, NULL), HTCH_BAD_DATA);
    assert_ok(htch_world_destroy(tool));
}
END_TEST

START_TEST(default_strings_are_copied) {
    char name[] = "nobody";
    static const htch_field fields[] = {HTCH_FIELD(probe, name, HTCH_FIELD_STRING)};
    const htch_component_desc desc = {.name = "label",
                                      .size = sizeof(probe),
                                      .fields = fields,
                                      .field_count = 1,
                                      .defaults = &(probe){.name = name}};
    htch_component label;
    assert_ok(htch_component_register(game.world, &desc, &label));
    name[0] = 'x';
    const htch_pool pool = open_pool(put_prefab("sign.prefab", "{'components': {'label': {}}}"));
    const probe *data = htch_get(game.world, spawn(pool), label);
    ck_assert_str_eq(data->name, "nobody");
}
END_TEST

/* [G6] */
START_TEST(an_unknown_component_names_its_archive) {
    assert_ok(htch_mount(game.assets, HATCHERY_GAME_ZIP, NULL));
    outcome opened = {0};
    request_open(htch_pool_of(game.world, "effects/burst.prefab"), 0, &opened);
    wait_for_requests();
    assert_outcome(opened, HTCH_BAD_DATA);
    assert_mentions(opened.error, "game.zip");
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, on_create_sees_the_prefab);
    tcase_add_test(tests, a_failed_on_create_undoes_the_object);
    tcase_add_loop_test(tests, on_create_may_write_only_kept_fields, 0, 2);
    tcase_add_test(tests, a_failed_batch_leaves_its_objects_idle);
    tcase_add_test(tests, a_failed_batch_recycles_nothing);
    tcase_add_test(tests, a_failed_child_fails_the_tree);
    tcase_add_test(tests, a_failed_on_create_fails_requests);
    tcase_add_test(tests, a_pool_whose_only_spawn_failed_is_released);
    tcase_add_test(tests, strings_and_assets_last_until_on_destroy);
    tcase_add_test(tests, the_games_values_are_never_released);
    tcase_add_test(tests, on_create_may_name_new_pools);
    tcase_add_test(tests, an_unknown_component_fails_only_a_strict_world);
    tcase_add_test(tests, default_strings_are_copied);
    tcase_add_test(tests, an_unknown_component_names_its_archive);
}
