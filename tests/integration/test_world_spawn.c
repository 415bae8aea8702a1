/* Spawning now: which object is used, what it holds, and in what order things happen. */
#include <string.h>

#include "support/game.h"

#define CLOSE 1e-4F

/* [S1] A key has one pool id, however it is spelt, and asking for it loads nothing. */
START_TEST(a_key_has_one_pool) {
    const htch_pool pool = define_prefab("fx/spark", "");
    ck_assert_uint_ne(pool.id, 0);
    ck_assert_uint_eq(htch_pool_of(game.world, "./FX\\Spark.prefab").id, pool.id);
    ck_assert_uint_ne(htch_pool_of(game.world, "fx/other.prefab").id, pool.id);
    wait_for_requests();
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).files_read, 0);
    ck_assert(!stats_of(pool).loaded);
    ck_assert_str_eq(htch_pool_key(game.world, pool), "fx/spark.prefab");
}
END_TEST

/* [S1] The id and its key outlive a release. */
START_TEST(a_pool_id_outlives_a_release) {
    const htch_pool pool = cache_prefab("spark", "");
    const char *key = htch_pool_key(game.world, pool);
    despawn(spawn(pool));
    ck_assert_uint_eq(htch_release_unused(game.world), 1);
    ck_assert_uint_eq(htch_pool_of(game.world, "spark.prefab").id, pool.id);
    ck_assert_str_eq(key, "spark.prefab");
    ck_assert_uint_eq(htch_get_pool(game.world, spawn(open_pool(pool))).id, pool.id);
}
END_TEST

/* [S3] The object despawned last is reused first, and one is created only when none is idle. */
START_TEST(the_last_despawned_object_is_reused) {
    const htch_pool pool = open_prefab("spark", "");
    const htch_instance first = spawn(pool);
    const htch_instance second = spawn(pool);
    const htch_instance third = spawn(pool);
    despawn(third);
    despawn(first);
    despawn(second);
    ck_assert_uint_eq(probe_of(spawn(pool))->serial, 2);
    ck_assert_uint_eq(probe_of(spawn(pool))->serial, 1);
    ck_assert_uint_eq(probe_of(spawn(pool))->serial, 3);
    ck_assert_uint_eq(stats_of(pool).created, 3);
    ck_assert_uint_eq(probe_of(spawn(pool))->serial, 4);
    ck_assert_uint_eq(stats_of(pool).spawned, 7);
    ck_assert_uint_eq(stats_of(pool).peak, 4);
}
END_TEST

/* [S4] A spawn neither waits nor starts a load, and its message says what does. */
START_TEST(a_spawn_needs_the_prefab_in_the_cache) {
    const htch_pool pool = define_prefab("spark", "");
    htch_instance instance = {1};
    assert_status(htch_spawn(game.world, pool, NULL, &instance), HTCH_NOT_LOADED);
    assert_mentions(htch_last_error(), "spark.prefab");
    assert_mentions(htch_last_error(), "htch_spawn_async");
    ck_assert_uint_eq(instance.id, 0);
    wait_for_requests();
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).files_read, 0);

    assert_ok(htch_load_async(game.assets, "spark.prefab", NULL, NULL));
    assert_ok(htch_assets_wait(game.assets, HTCH_FOREVER));
    assert_state(spawn(pool), HTCH_ACTIVE);
    ck_assert(stats_of(pool).loaded);
}
END_TEST

/* [S4] It needs the links too, and then a spawn on a link works. */
START_TEST(a_spawn_needs_the_links_in_the_cache) {
    const htch_pool gun =
        put_prefab("gun.prefab", "{'components': {'body': {'link': '@shot.prefab'}}}");
    assert_ok(htch_load_async(game.assets, "gun.prefab", NULL, NULL));
    wait_for_requests();
    assert_status(htch_spawn(game.world, gun, NULL, NULL), HTCH_NOT_LOADED);
    assert_mentions(htch_last_error(), "shot.prefab");
    ck_assert(!stats_of(gun).loaded);

    const htch_pool shot = cache_prefab("shot", "");
    const htch_pool link = body_of(spawn(gun))->link;
    ck_assert_uint_eq(link.id, shot.id);
    assert_ok(htch_assets_sweep(game.assets));
    assert_state(spawn(link), HTCH_ACTIVE);
}
END_TEST

/* [S7] Every byte is reset, padding and members that are not fields too, but for kept fields. */
START_TEST(a_reused_object_equals_a_fresh_one) {
    const htch_pool pool = open_prefab("spark", "'transform': {'position': [1, 2], 'scale': 3}");
    const htch_instance first = spawn(pool);
    uint8_t fresh_body[sizeof(body)];
    uint8_t fresh_transform[sizeof(htch_transform)];
    memcpy(fresh_body, body_of(first), sizeof fresh_body);
    memcpy(fresh_transform, htch_get_transform(game.world, first), sizeof fresh_transform);
    memset(body_of(first), 0xEE, sizeof(body));
    memset(htch_get_transform(game.world, first), 0xEE, sizeof(htch_transform));
    *probe_of(first) = (probe){.name = "worn", .value = 5, .serial = 77};
    despawn(first);

    const htch_instance second = spawn(pool);
    ck_assert_mem_eq(body_of(second), fresh_body, sizeof fresh_body);
    ck_assert_mem_eq(htch_get_transform(game.world, second), fresh_transform,
                     sizeof fresh_transform);
    ck_assert_str_eq(probe_of(second)->name, "spark");
    ck_assert_int_eq(probe_of(second)->value, 0);
    ck_assert_uint_eq(probe_of(second)->serial, 77);
}
END_TEST

static void check_placed(const htch_spawn_event *event, void *user) {
    const htch_instance *parent = user;
    ck_assert_ptr_eq(event->world, game.world);
    ck_assert_uint_eq(htch_get_parent(event->world, event->instance).id, parent->id);
    ck_assert_uint_eq(htch_get_pool(event->world, event->instance).id, event->pool.id);
    ck_assert_float_eq(htch_get_transform(event->world, event->instance)->position.x, 4);
    assert_state(event->instance, HTCH_INACTIVE);
    probe_of(event->instance)->value = 9;
    trace("init");
}

static void check_active(const htch_hook_event *event) {
    assert_state(event->instance, HTCH_ACTIVE);
    ck_assert_ptr_eq(event->data, probe_of(event->instance));
    ck_assert_int_eq(probe_of(event->instance)->value, 9);
    ck_assert_ptr_eq(htch_hook_sibling(event, game.echo),
                     htch_get(event->world, event->instance, game.echo));
    ck_assert_ptr_null(htch_hook_sibling(event, game.body));
}

/* [S7] Parented and placed, `init`, active, then on_spawn by registration, not by the file. */
START_TEST(a_spawn_goes_in_order) {
    htch_instance parent = spawn(open_prefab("ship", ""));
    const htch_pool pool =
        open_pool(put_prefab("gun.prefab", "{'components': {'echo': {}, 'probe': {}}}"));
    game.on_spawn = check_active;
    spawn_with(pool, (htch_spawn_desc){
                         .init = check_placed, .user = &parent, .parent = parent, .position.x = 4});
    assert_trace("spawn:ship init spawn:probe spawn:echo");
}
END_TEST

/* [S7] position = spawn position + spawn rotation x prefab position; rotation = spawn x prefab. */
START_TEST(a_spawn_is_placed_around_the_prefab) {
    const htch_pool pool = open_prefab(
        "gun", "'transform': {'position': [2, 0, 1], 'rotation': [1, 0, 0, 0], 'scale': 3}");
    const htch_quat quarter_turn = {.z = sqrtf(0.5F), .w = sqrtf(0.5F)};
    const htch_instance gun =
        spawn_with(pool, (htch_spawn_desc){.position = {10, 20, 30}, .rotation = quarter_turn});
    const htch_transform *placed = htch_get_transform(game.world, gun);
    ck_assert_float_eq_tol(placed->position.x, 10, CLOSE);
    ck_assert_float_eq_tol(placed->position.y, 22, CLOSE);
    ck_assert_float_eq_tol(placed->position.z, 31, CLOSE);
    ck_assert_float_eq_tol(placed->rotation.x, sqrtf(0.5F), CLOSE);
    ck_assert_float_eq_tol(placed->rotation.y, sqrtf(0.5F), CLOSE);
    ck_assert_float_eq(placed->scale.y, 3);
}
END_TEST

/* [S7] An all-zero quaternion is no rotation, and the place is local to the parent. */
START_TEST(a_place_is_local_to_the_parent) {
    const htch_pool pool = open_prefab("gun", "'transform': {'position': [2, 0]}");
    htch_instance parent;
    assert_ok(htch_spawn_at(game.world, pool, (htch_vec3){100, 0, 0}, &parent));
    const htch_instance gun =
        spawn_with(pool, (htch_spawn_desc){.parent = parent, .position.x = 1});
    ck_assert_float_eq(htch_get_transform(game.world, parent)->position.x, 102);
    ck_assert_float_eq(htch_get_transform(game.world, gun)->position.x, 3);
    ck_assert_float_eq(htch_get_transform(game.world, gun)->rotation.w, 1);
}
END_TEST

/* [S8] An inactive tree runs no hook and no timer until it is activated. */
START_TEST(activation_starts_the_whole_tree) {
    const htch_pool pool = open_prefab(
        "ship", "'children': {'flash': {'pool': {'auto_despawn': 1}, " PROBE("flash") "}}");
    const htch_instance ship =
        spawn_with(pool, (htch_spawn_desc){.inactive = true, .auto_despawn = 2});
    const htch_instance flash = child_of(ship, "flash");
    update(100);
    assert_state(ship, HTCH_INACTIVE);
    assert_state(flash, HTCH_INACTIVE);
    assert_counts(pool, 1, 0, 0);
    assert_trace("");

    assert_ok(htch_activate(game.world, ship));
    assert_trace("spawn:flash spawn:ship");
    assert_state(flash, HTCH_ACTIVE);
    assert_status(htch_activate(game.world, ship), HTCH_INVALID);
    update(1);
    assert_trace("despawn:flash(timer)");
    update(1);
    assert_trace("despawn:ship(timer)");
}
END_TEST

/* [S8] Children that ended while the tree was inactive are left out. */
START_TEST(activation_skips_a_child_that_has_ended) {
    const htch_pool pool =
        open_prefab("ship", "'children': {'a': {" PROBE("a") "}, 'b': {" PROBE("b") "}}");
    const htch_instance ship = spawn_with(pool, (htch_spawn_desc){.inactive = true});
    despawn(child_of(ship, "a"));
    assert_ok(htch_activate(game.world, ship));
    assert_trace("spawn:b spawn:ship");
}
END_TEST

/* [S9] Growing the pool and clearing around an instance do not move it. */
START_TEST(a_live_instance_never_moves) {
    const htch_pool pool = open_prefab("spark", "");
    const htch_instance before = spawn(pool);
    const htch_instance instance = spawn(pool);
    body *data = body_of(instance);
    const htch_transform *transform = htch_get_transform(game.world, instance);
    data->health = 7;
    assert_ok(htch_spawn_many(game.world, pool, &(htch_spawn_desc){.group = 1}, 5000, NULL, NULL));
    despawn(before);
    ck_assert_uint_eq(htch_despawn_group(game.world, 1), 5000);
    assert_ok(htch_pool_clear(game.world, pool));
    update(1);
    ck_assert_ptr_eq(body_of(instance), data);
    ck_assert_ptr_eq(htch_get_transform(game.world, instance), transform);
    ck_assert_int_eq(data->health, 7);
}
END_TEST

static void trace_index(const htch_spawn_event *event, void *user) {
    (void)user;
    trace("init:%zu", event->index);
}

/* [S10] Each of many gets its index and its position. */
START_TEST(many_spawn_in_order) {
    const htch_pool pool = open_prefab("spark", "");
    const htch_vec3 positions[] = {{1, 0, 0}, {2, 0, 0}};
    const htch_spawn_desc desc = {.init = trace_index, .position.x = 50};
    htch_instance sparks[2];
    assert_ok(htch_spawn_many(game.world, pool, &desc, 2, positions, sparks));
    assert_mentions(game.trace, "init:0");
    assert_mentions(strstr(game.trace, "init:0"), "init:1");
    ck_assert_uint_eq(game.spawns, 2);
    ck_assert_float_eq(htch_get_transform(game.world, sparks[0])->position.x, 1);
    ck_assert_float_eq(htch_get_transform(game.world, sparks[1])->position.x, 2);
    assert_ok(htch_spawn_many(game.world, pool, &desc, 0, NULL, NULL));
    assert_counts(pool, 2, 0, 0);
}
END_TEST

static void expect_last_handle(const htch_spawn_event *event, void *user) {
    const htch_instance *last = user;
    ck_assert_int_eq(htch_get_state(event->world, *last), HTCH_INACTIVE);
}

/* [S10] Hooks can use the handles before the spawn returns. */
START_TEST(handles_are_written_before_any_hook) {
    const htch_pool pool = open_prefab("spark", "'pool': {'prewarm': 1}");
    htch_instance sparks[3] = {0};
    htch_spawn_desc desc = {.init = expect_last_handle, .user = &sparks[0]};
    assert_ok(htch_spawn(game.world, pool, &desc, &sparks[0]));
    desc.user = &sparks[2];
    assert_ok(htch_spawn_many(game.world, pool, &desc, 2, NULL, &sparks[1]));
}
END_TEST

/* [S10] Without room for all, none spawns. */
START_TEST(many_spawn_or_none) {
    const htch_pool pool = open_prefab("spark", "'pool': {'max': 2}");
    htch_instance sparks[3] = {{1}, {1}, {1}};
    assert_status(htch_spawn_many(game.world, pool, NULL, 3, NULL, sparks), HTCH_FULL);
    ck_assert_uint_eq(sparks[0].id | sparks[1].id | sparks[2].id, 0);
    ck_assert_uint_eq(stats_of(pool).live, 0);
    assert_trace("");
}
END_TEST

/* [S10] Every object is got first, then the victims go, then the hooks run. */
START_TEST(many_create_then_recycle_then_run_hooks) {
    const htch_pool pool = open_prefab("decal", "'pool': {'max': 3, 'when_full': 'recycle'}");
    spawn_named(pool, "a", (htch_spawn_desc){0});
    spawn_named(pool, "b", (htch_spawn_desc){0});
    forget_trace();
    game.traces_resources = true;
    assert_ok(htch_spawn_many(game.world, pool, NULL, 3, NULL, NULL));
    assert_trace("create:decal despawn:a(recycled) despawn:b(recycled) "
                 "spawn:decal spawn:decal spawn:decal");
}
END_TEST

static void despawn_self(const htch_hook_event *event) {
    despawn(event->instance);
}

/* [S10] HTCH_OK may give a handle that a hook has already ended. */
START_TEST(a_hook_may_end_what_is_being_spawned) {
    const htch_pool pool = open_prefab("dud", "");
    game.on_spawn = despawn_self;
    const htch_instance dud = spawn(pool);
    ck_assert_uint_ne(dud.id, 0);
    assert_state(dud, HTCH_DEAD);
    assert_trace("spawn:dud despawn:dud(call)");

    htch_instance duds[3];
    assert_ok(htch_spawn_many(game.world, pool, NULL, 3, NULL, duds));
    assert_state(duds[2], HTCH_DEAD);
    ck_assert_uint_ne(duds[2].id, 0);
    assert_counts(pool, 0, 3, 0);
}
END_TEST

static void despawn_in_init(const htch_spawn_event *event, void *user) {
    (void)user;
    despawn(event->instance);
}

/* [S10] [D1] An instance that `init` ends never became active, so it runs neither hook. */
START_TEST(init_may_end_the_instance) {
    const htch_pool pool = open_prefab("dud", "'children': {'fuse': {" PROBE("fuse") "}}");
    const htch_spawn_desc desc = {.init = despawn_in_init, .auto_despawn = 1};
    assert_state(spawn_with(pool, desc), HTCH_DEAD);
    assert_trace("");
    assert_counts(pool, 0, 1, 0);
    const htch_instance next = spawn(pool);
    update(5);
    assert_state(next, HTCH_ACTIVE);
}
END_TEST

static void activate_in_init(const htch_spawn_event *event, void *user) {
    (void)user;
    (void)htch_activate(event->world, event->instance);
}

/* [S7] on_spawn runs once per life, even if `init` asks for the activation that is on its way. */
START_TEST(init_cannot_make_on_spawn_run_twice) {
    const htch_pool pool = open_prefab("spark", "");
    assert_state(spawn_with(pool, (htch_spawn_desc){.init = activate_in_init}), HTCH_ACTIVE);
    assert_trace("spawn:spark");
}
END_TEST

/* [L] A pool holds at most 16,777,216 objects, and says so before it makes any. */
START_TEST(a_pool_has_a_largest_size) {
    const uint32_t too_many = 16777216 + 1;
    const htch_pool pool = open_prefab("spark", "");
    assert_status(htch_pool_grow(game.world, pool, too_many), HTCH_TOO_LARGE);
    assert_status(htch_pool_grow(game.world, pool, UINT32_MAX), HTCH_TOO_LARGE);
    assert_status(htch_spawn_many(game.world, pool, NULL, too_many, NULL, NULL), HTCH_TOO_LARGE);
    assert_status(htch_spawn_many(game.world, pool, NULL, SIZE_MAX, NULL, NULL), HTCH_TOO_LARGE);
    ck_assert_uint_eq(game.creates, 0);
    spawn(pool);
    assert_status(htch_pool_grow(game.world, pool, too_many - 1), HTCH_TOO_LARGE);

    outcome opened = {0};
    const htch_open_desc desc = {.on_complete = record_open, .user = &opened, .prewarm = too_many};
    const htch_status status = htch_pool_open(game.world, pool, &desc);
    wait_for_requests();
    assert_status(status == HTCH_OK ? opened.status : status, HTCH_TOO_LARGE);
    ck_assert_uint_eq(game.creates, 1);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_key_has_one_pool);
    tcase_add_test(tests, a_pool_id_outlives_a_release);
    tcase_add_test(tests, the_last_despawned_object_is_reused);
    tcase_add_test(tests, a_spawn_needs_the_prefab_in_the_cache);
    tcase_add_test(tests, a_spawn_needs_the_links_in_the_cache);
    tcase_add_test(tests, a_reused_object_equals_a_fresh_one);
    tcase_add_test(tests, a_spawn_goes_in_order);
    tcase_add_test(tests, a_spawn_is_placed_around_the_prefab);
    tcase_add_test(tests, a_place_is_local_to_the_parent);
    tcase_add_test(tests, activation_starts_the_whole_tree);
    tcase_add_test(tests, activation_skips_a_child_that_has_ended);
    tcase_add_test(tests, a_live_instance_never_moves);
    tcase_add_test(tests, many_spawn_in_order);
    tcase_add_test(tests, handles_are_written_before_any_hook);
    tcase_add_test(tests, many_spawn_or_none);
    tcase_add_test(tests, many_create_then_recycle_then_run_hooks);
    tcase_add_test(tests, a_hook_may_end_what_is_being_spawned);
    tcase_add_test(tests, init_may_end_the_instance);
    tcase_add_test(tests, init_cannot_make_on_spawn_run_twice);
    tcase_add_test(tests, a_pool_has_a_largest_size);
}
