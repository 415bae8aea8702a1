/* Bad arguments, and handles that have ended or never were. */
#include "support/game.h"

static void ignore_batch(const htch_batch *batch, void *user) {
    (void)batch;
    (void)user;
}

static void ignore_post(htch_world *world, void *user) {
    (void)world;
    (void)user;
}

/* Checks for HTCH_INVALID, with a message that holds `word`. */
#define assert_refused(call, word)                                                                 \
    (assert_status(call, HTCH_INVALID), assert_mentions(htch_last_error(), word))

static void assert_gives_nothing(htch_world *world, htch_instance instance) {
    const bool gives_nothing =
        htch_get_state(world, instance) == HTCH_DEAD &&
        htch_get(world, instance, game.body) == NULL &&
        htch_get_transform(world, instance) == NULL && htch_get_pool(world, instance).id == 0 &&
        htch_get_parent(world, instance).id == 0 && htch_get_group(world, instance) == 0 &&
        htch_get_children(world, instance, NULL, 0) == 0 &&
        htch_get_child(world, instance, "gun").id == 0 &&
        htch_get_time_left(world, instance) == 0 && htch_despawn_many(world, &instance, 1) == 0;
    if (!gives_nothing) {
        ck_abort_msg("the handle %llx names something", (unsigned long long)instance.id);
    }
}

static void assert_fails_with(htch_world *world, htch_instance instance, htch_status status) {
    htch_transform global;
    assert_status(htch_despawn(world, instance), status);
    assert_status(htch_discard(world, instance), status);
    assert_status(htch_activate(world, instance), status);
    assert_status(htch_despawn_after(world, instance, 1), status);
    assert_status(htch_set_parent(world, instance, (htch_instance){0}), status);
    assert_status(htch_get_global_transform(world, instance, &global), status);
    assert_gives_nothing(world, instance);
}

static void assert_stale(htch_instance instance) {
    assert_fails_with(game.world, instance, HTCH_STALE);
}

static void assert_pool_refused(htch_world *world, htch_pool pool, const char *word) {
    htch_instance instance = {1};
    assert_refused(htch_spawn(world, pool, NULL, &instance), word);
    ck_assert_uint_eq(instance.id, 0);
    assert_refused(htch_spawn_at(world, pool, (htch_vec3){0}, NULL), word);
    assert_refused(htch_spawn_async(world, pool, NULL, NULL), word);
    assert_refused(htch_spawn_many(world, pool, NULL, 1, NULL, NULL), word);
    assert_refused(htch_pool_open(world, pool, NULL), word);
    assert_refused(htch_pool_close(world, pool), word);
    assert_refused(htch_pool_grow(world, pool, 1), word);
    assert_refused(htch_pool_clear(world, pool), word);
    assert_refused(htch_pool_set_policy(world, pool, NULL), word);
    ck_assert_ptr_null(htch_pool_key(world, pool));
    ck_assert_uint_eq(htch_despawn_pool(world, pool), 0);
    ck_assert(!htch_pool_get_stats(world, pool).loaded);
    ck_assert_uint_eq(htch_pool_instances(world, pool, &instance, 1), 0);
    htch_pool_counters counters = {.loads = 1};
    assert_refused(htch_pool_get_counters(world, pool, &counters), word);
    ck_assert_uint_eq(counters.loads, 0);
}

/* [G5] A NULL world is refused by every call. */
START_TEST(a_null_world_is_refused) {
    const htch_pool pool = open_prefab("ship", "");
    assert_pool_refused(NULL, pool, "world");
    assert_fails_with(NULL, spawn(pool), HTCH_INVALID);
    assert_refused(htch_update(NULL, 0), "world");
    assert_refused(htch_wait(NULL, 1), "world");
    assert_refused(htch_post(NULL, ignore_post, NULL), "world");
    assert_refused(htch_each(NULL, NULL, ignore_batch, NULL), "world");
    assert_refused(htch_component_register(NULL, &(htch_component_desc){.name = "x"}, NULL),
                   "world");
    assert_refused(htch_world_destroy(NULL), "world");
    assert_refused(htch_world_reset_counters(NULL), "world");
    ck_assert_uint_eq(htch_world_pools(NULL, NULL, 0), 0);
    ck_assert_uint_eq(htch_pool_of(NULL, "ship.prefab").id, 0);
    ck_assert_ptr_null(htch_world_assets(NULL));
    ck_assert_double_le(htch_progress(NULL), 1);
    ck_assert_uint_eq(htch_despawn_all(NULL) + htch_despawn_group(NULL, 1), 0);
    ck_assert_uint_eq(htch_release_unused(NULL), 0);
}
END_TEST

/* [G5] So is any other NULL that has no meaning. */
START_TEST(other_nulls_are_refused) {
    const htch_instance ship = spawn(open_prefab("ship", ""));
    htch_world *world = game.world;
    assert_refused(htch_world_create(NULL, NULL, &world), "asset manager");
    ck_assert_ptr_null(world);
    assert_refused(htch_world_create(game.assets, NULL, NULL), "world");
    assert_refused(htch_post(game.world, NULL, NULL), "function");
    assert_refused(htch_each(game.world, NULL, NULL, NULL), "visitor");
    assert_refused(htch_get_global_transform(game.world, ship, NULL), "transform");
    assert_status(htch_component_register(game.world, NULL, NULL), HTCH_INVALID);
    ck_assert_uint_eq(htch_despawn_many(game.world, NULL, 3), 0);
    assert_refused(htch_pool_get_counters(game.world, htch_get_pool(game.world, ship), NULL),
                   "NULL");
    ck_assert_ptr_null(htch_hook_sibling(NULL, game.body));
    assert_state(ship, HTCH_ACTIVE);
}
END_TEST

/* [S1] [A3] [L] A bad key has no pool. */
START_TEST(a_bad_key_has_no_pool) {
    char long_key[2000] = "";
    for (size_t i = 0; i + 1 < sizeof long_key; i++) {
        long_key[i] = 'a';
    }
    const char *const keys[] = {NULL, "", "../ship.prefab", long_key};
    const char *const causes[] = {"key", "key", "outside", "key"};
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        ck_assert_uint_eq(htch_pool_of(game.world, keys[i]).id, 0);
        assert_mentions(htch_last_error(), causes[i]);
    }
}
END_TEST

/* [G6] A key that is not a prefab's never spawns, and the message says why. */
START_TEST(a_texture_cannot_be_spawned) {
    put_texture("hull.tga");
    const htch_pool pool = htch_pool_of(game.world, "hull.tga");
    if (pool.id == 0) {
        assert_mentions(htch_last_error(), "prefab");
        return;
    }
    outcome result = {0};
    request_spawn(pool, (htch_spawn_desc){0}, &result);
    wait_for_requests();
    ck_assert_int_ne(result.status, HTCH_OK);
    assert_mentions(result.error, "prefab");
}
END_TEST

/* [G4] Made-up pool and component ids are refused. */
START_TEST(made_up_ids_are_refused) {
    const htch_instance ship = spawn(open_prefab("ship", ""));
    const uint32_t ids[] = {0, 4, 64, 1000, 0x80000000U, UINT32_MAX};
    for (size_t i = 0; i < sizeof ids / sizeof ids[0]; i++) {
        assert_pool_refused(game.world, (htch_pool){ids[i]}, "pool");
        ck_assert_ptr_null(htch_get(game.world, ship, (htch_component){ids[i]}));
        if (ids[i] != 0) {
            const htch_query by_pool = {.pool = {ids[i]}};
            const htch_query by_component = {.with = {game.body, {ids[i]}}};
            assert_refused(htch_each(game.world, &by_pool, ignore_batch, NULL), "pool");
            assert_refused(htch_each(game.world, &by_component, ignore_batch, NULL), "component");
        }
    }
}
END_TEST

/* [G4] Made-up handles are stale, also those that differ from a real one in a bit or two. */
START_TEST(made_up_handles_are_stale) {
    const htch_pool pool = open_prefab("ship", "'pool': {'prewarm': 3}");
    const htch_instance ship = spawn(pool);
    assert_stale((htch_instance){0});
    assert_stale((htch_instance){UINT64_MAX});
    for (int high = 0; high < 64; high++) {
        for (int low = 0; low <= high; low++) {
            const uint64_t flipped = ((uint64_t)1 << high) | ((uint64_t)1 << low);
            assert_stale((htch_instance){ship.id ^ flipped});
        }
    }
    assert_counts(pool, 1, 2, 0);
}
END_TEST

/* [G4] An ended handle stays stale after its object is reused, and is no parent either. */
START_TEST(an_ended_handle_is_stale) {
    const htch_pool pool = open_prefab("ship", "'children': {'gun': {}}");
    const htch_instance ended = spawn(pool);
    despawn(ended);
    for (int i = 0; i < 70000; i++) {
        const htch_instance ship = spawn(pool);
        assert_state(ended, HTCH_DEAD);
        despawn(ship);
    }
    const htch_instance ship = spawn(pool);
    assert_stale(ended);
    assert_status(htch_set_parent(game.world, ship, ended), HTCH_STALE);
    assert_status(htch_spawn(game.world, pool, &(htch_spawn_desc){.parent = ended}, NULL),
                  HTCH_STALE);
    assert_counts(pool, 1, 0, 0);
}
END_TEST

#define ROUNDS 20
#define EACH_ROUND 40

/* [G4] It stays stale when pools are released and rebuilt, in memory that others have had. */
START_TEST(a_handle_stays_stale_across_releases) {
    static htch_instance ended[ROUNDS][EACH_ROUND];
    const htch_pool pools[] = {define_prefab("a", ""), put_prefab("b.prefab", "{}")};
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < EACH_ROUND; i++) {
            assert_ok(htch_spawn_async(game.world, pools[round % 2], NULL, &ended[round][i]));
        }
        if (round % 3 != 0) {
            wait_for_requests();
        }
        for (size_t i = 0; i < round * EACH_ROUND; i++) {
            assert_stale(ended[i / EACH_ROUND][i % EACH_ROUND]);
        }
        ck_assert_uint_eq(htch_despawn_all(game.world), EACH_ROUND);
        wait_for_requests();
        htch_release_unused(game.world);
    }
}
END_TEST

static void assert_spawn_refused(htch_pool pool, htch_spawn_desc desc, const char *word) {
    assert_refused(htch_spawn(game.world, pool, &desc, NULL), word);
    assert_refused(htch_spawn_async(game.world, pool, &desc, NULL), word);
    assert_refused(htch_spawn_many(game.world, pool, &desc, 2, NULL, NULL), word);
}

static void assert_policy_refused(htch_pool pool, htch_policy policy, const char *word) {
    htch_world *world = NULL;
    assert_refused(htch_pool_set_policy(game.world, pool, &policy), word);
    assert_refused(htch_world_create(game.assets, &(htch_world_desc){&policy, false}, &world),
                   word);
}

/* [G5] A time that is negative or not a number is refused by name, and changes nothing. */
START_TEST(bad_times_are_refused) {
    const htch_pool pool =
        open_pool(put_prefab("ship.prefab", "{'pool': {'prewarm': 2, 'auto_despawn': 4}}"));
    const double times[] = {-1, NAN, -INFINITY};
    for (size_t i = 0; i < sizeof times / sizeof times[0]; i++) {
        const double bad = times[i];
        assert_spawn_refused(pool, (htch_spawn_desc){.auto_despawn = bad}, "auto_despawn");
        assert_spawn_refused(pool, (htch_spawn_desc){.memory_release_ttl = bad}, "release_ttl");
        assert_policy_refused(pool, (htch_policy){.auto_despawn = bad}, "auto_despawn");
        assert_policy_refused(pool, (htch_policy){.memory_release_ttl = bad}, "release_ttl");
        assert_policy_refused(pool, (htch_policy){.trim_interval = bad}, "trim_interval");
        assert_policy_refused(pool, (htch_policy){.shrink_after = bad}, "shrink_after");
        assert_refused(htch_wait(game.world, bad), "timeout");
    }
    assert_policy_refused(pool, (htch_policy){.when_full = (htch_when_full)3}, "when_full");
    assert_counts(pool, 0, 2, 0);
    ck_assert_double_eq_tol(htch_get_time_left(game.world, spawn(pool)), 4, 0.0011);
}
END_TEST

/* [H1] A parent whose transform is not finite would spoil the child's, so it is refused. */
START_TEST(a_parent_that_is_nowhere_is_refused) {
    const htch_pool pool = open_prefab("ship", "");
    const htch_instance lost = spawn(pool);
    const htch_instance ship = spawn(pool);
    htch_get_transform(game.world, lost)->scale.x = NAN;
    assert_status(htch_set_parent(game.world, ship, lost), HTCH_INVALID);
    ck_assert_float_eq(htch_get_transform(game.world, ship)->scale.x, 1);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_null_world_is_refused);
    tcase_add_test(tests, other_nulls_are_refused);
    tcase_add_test(tests, a_bad_key_has_no_pool);
    tcase_add_test(tests, a_texture_cannot_be_spawned);
    tcase_add_test(tests, made_up_ids_are_refused);
    tcase_add_test(tests, made_up_handles_are_stale);
    tcase_add_test(tests, an_ended_handle_is_stale);
    tcase_add_test(tests, a_handle_stays_stale_across_releases);
    tcase_add_test(tests, bad_times_are_refused);
    tcase_add_test(tests, a_parent_that_is_nowhere_is_refused);
}
