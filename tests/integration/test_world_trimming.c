/* Memory that goes back a little at a time: trimming, shrinking, sweeps and the budget. */
#include <stdlib.h>

#include "support/game.h"

#define TOLERANCE 0.0011
#define MEGABYTE ((size_t)1 << 20)

/* Leaves `count` objects idle. */
static void spike(htch_pool pool, size_t count) {
    assert_ok(htch_spawn_many(game.world, pool, &(htch_spawn_desc){.group = 9}, count, NULL, NULL));
    htch_despawn_group(game.world, 9);
}

static double seconds_until_one_goes(htch_pool pool) {
    const uint32_t idle = stats_of(pool).idle;
    int steps = 0;
    while (stats_of(pool).idle == idle && steps < 10000) {
        update(0.01);
        steps++;
    }
    assert_counts(pool, 0, idle - 1, 0);
    return steps * 0.01;
}

static uint64_t sweeps(void) {
    return htch_assets_get_stats(game.assets).sweeps;
}

/* [R3] The interval falls from the whole with one idle object to a fifth with 20 or more. */
START_TEST(trimming_slows_as_the_pool_empties) {
    const htch_pool pool = cache_prefab("spark", "'pool': {'trim_interval': 9.5}");
    spike(pool, 23);
    for (int idle = 23; idle > 0; idle--) {
        ck_assert_double_infinite(stats_of(pool).release_in);
        const double expected = 9.5 - (0.4 * (idle < 20 ? idle - 1 : 19));
        ck_assert_double_eq_tol(seconds_until_one_goes(pool), expected, 0.021);
    }
    ck_assert(stats_of(pool).loaded);
    ck_assert_double_eq_tol(stats_of(pool).release_in, 30, 0.021);
}
END_TEST

/* [R3] A spawn stops the trimming, and so does an open. */
START_TEST(use_stops_the_trimming) {
    const htch_pool pool = cache_prefab("spark", "'pool': {'trim_interval': 1}");
    spike(pool, 5);
    seconds_until_one_goes(pool);
    const htch_instance spark = spawn(pool);
    update(100);
    assert_counts(pool, 1, 3, 0);
    despawn(spark);
    seconds_until_one_goes(pool);
    open_pool(pool);
    update(100);
    assert_counts(pool, 0, 3, 0);
}
END_TEST

/* [R3] Such a pool leaves its assets for the next sweep. */
START_TEST(a_trimmed_pool_leaves_its_assets) {
    const htch_pool pool = cache_prefab("spark", "'pool': {'trim_interval': 1}");
    spike(pool, 1);
    update(1);
    update(30);
    ck_assert(!stats_of(pool).loaded);
    ck_assert(htch_is_loaded(game.assets, "spark.prefab"));
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert(!htch_is_loaded(game.assets, "spark.prefab"));
}
END_TEST

/* [R3] The countdown starts when no idle object is left, however they went. */
START_TEST(clearing_ends_the_trimming) {
    const htch_pool pool = cache_prefab("spark", "'pool': {'trim_interval': 1000}");
    spike(pool, 5);
    assert_ok(htch_pool_clear(game.world, pool));
    update(0);
    ck_assert_double_eq_tol(stats_of(pool).release_in, 30, TOLERANCE);
}
END_TEST

/* [D3] Trimming and shrinking use the world's clock. */
START_TEST(a_pause_stops_trimming_and_shrinking) {
    spike(cache_prefab("trimmed", "'pool': {'trim_interval': 1}"), 3);
    spike(open_prefab("shrunk", "'pool': {'shrink_after': 1}"), 3);
    for (int i = 0; i < 10; i++) {
        game.now += 10;
        update(0);
    }
    ck_assert_uint_eq(game.destroys, 0);
}
END_TEST

static void run_for(int seconds) {
    for (int i = 0; i < seconds; i++) {
        update(1);
    }
}

/* [R4] Objects that stayed idle that long go, down to the prewarmed size. */
START_TEST(a_pool_shrinks_to_its_prewarmed_size) {
    const htch_pool pool = open_prefab("spark", "'pool': {'prewarm': 4, 'shrink_after': 10}");
    spawn(pool);
    run_for(7);
    spike(pool, 600);
    run_for(9);
    assert_counts(pool, 1, 600, 0);
    run_for(2);
    assert_counts(pool, 1, 3, 0);
    run_for(100);
    assert_counts(pool, 1, 3, 0);
}
END_TEST

/* [R4] Objects that keep being used stay, also in a pool that only a live instance keeps. */
START_TEST(objects_in_rotation_are_not_shrunk) {
    const htch_pool pool = cache_prefab("spark", "'pool': {'shrink_after': 10}");
    spawn(pool);
    spike(pool, 50);
    for (int i = 0; i < 40; i++) {
        spike(pool, 5);
        update(1);
    }
    assert_counts(pool, 1, 5, 0);
    ck_assert_uint_eq(stats_of(pool).created, 51);
}
END_TEST

/* [R4] An open's prewarm counts as the prewarmed size too. */
START_TEST(shrinking_respects_an_opens_prewarm) {
    const htch_pool pool = define_prefab("spark", "'pool': {'shrink_after': 1}");
    outcome opened = {0};
    request_open(pool, 8, &opened);
    wait_for_requests();
    spike(pool, 20);
    run_for(5);
    assert_counts(pool, 0, 8, 0);
}
END_TEST

/* [R4] [H4] The children's objects shrink with the root's. */
START_TEST(children_shrink_too) {
    const htch_pool pool =
        open_prefab("ship", "'pool': {'shrink_after': 1}, 'children': {'gun': {" PROBE("gun") "}}");
    spike(pool, 10);
    run_for(5);
    ck_assert_uint_eq(game.destroys, 20);
}
END_TEST

/* [R4] [P6] A pool whose objects are destroyed at despawn gives their memory back too. */
START_TEST(a_single_use_pool_shrinks) {
    const htch_pool pool = open_prefab("spark", "'pool': {'single_use': true, 'shrink_after': 1}");
    spike(pool, 5000);
    run_for(5);
    ck_assert_uint_lt(stats_of(pool).bytes, 1000 * sizeof(body));
}
END_TEST

static void use_and_release(htch_pool pool) {
    despawn(spawn(open_pool(pool)));
    assert_ok(htch_pool_close(game.world, pool));
    update(30);
    update(0);
}

/* [R5] Each released pool weighs 1, the game may add more, and a sweep resets the weight. */
START_TEST(released_pools_add_up_to_a_sweep) {
    start_game(&(htch_assets_desc){.sweep_weight = 3}, NULL);
    cache_prefab("unheld", "");
    const htch_pool pool = define_prefab("ship", "'children': {'a': {}, 'b': {}}");
    use_and_release(pool);
    use_and_release(pool);
    ck_assert_uint_eq(sweeps(), 0);
    ck_assert(htch_is_loaded(game.assets, "unheld.prefab"));
    use_and_release(pool);
    ck_assert_uint_eq(sweeps(), 1);
    ck_assert(!htch_is_loaded(game.assets, "unheld.prefab"));

    use_and_release(pool);
    assert_ok(htch_assets_add_weight(game.assets, 1));
    update(0);
    ck_assert_uint_eq(sweeps(), 1);
    assert_ok(htch_assets_add_weight(game.assets, 1));
    game.traces_resources = true;
    forget_trace();
    update(0);
    assert_trace("sweep");
}
END_TEST

/* [R5] Real time brings a sweep too, and the world's clock does not. It spares pools' assets. */
START_TEST(real_time_brings_a_sweep) {
    open_prefab("held", "");
    put_texture("unheld.tga");
    put_prefab("unheld.prefab", "{'components': {'body': {'image': '@unheld.tga'}}}");
    assert_ok(htch_load_async(game.assets, "unheld.prefab", NULL, NULL));
    wait_for_requests();
    assert_ok(htch_assets_add_weight(game.assets, 9));
    game.traces_resources = true;
    game.now += 299;
    update(1000);
    assert_trace("");
    game.now += 2;
    update(0);
    assert_trace("unload:unheld.tga sweep");
    ck_assert(htch_is_loaded(game.assets, "held.prefab"));

    assert_ok(htch_assets_add_weight(game.assets, 9));
    game.now += 299;
    update(0);
    assert_trace("");
}
END_TEST

static void cache_bytes(const char *key, size_t size) {
    void *bytes = calloc(size, 1);
    assert_ok(htch_put(game.assets, key, bytes, size));
    free(bytes);
    assert_ok(htch_load_async(game.assets, key, NULL, NULL));
    wait_for_requests();
}

static void grow_to(htch_pool pool, size_t bytes) {
    while (stats_of(pool).bytes < bytes) {
        assert_ok(htch_pool_grow(game.world, pool, 256));
    }
    update(0);
}

/* [R6] Pools count against the budget. Unheld assets go first, oldest first, and then pools. */
START_TEST(the_budget_frees_assets_before_pools) {
    start_game(&(htch_assets_desc){.memory_budget = 4 * MEGABYTE}, NULL);
    const htch_pool resting = cache_prefab("resting", "");
    spike(resting, 1);
    grow_to(resting, MEGABYTE);
    const htch_pool busy = open_prefab("busy", "");
    cache_bytes("old.bin", MEGABYTE);
    cache_bytes("new.bin", MEGABYTE);
    ck_assert(htch_is_loaded(game.assets, "old.bin"));

    grow_to(busy, 5 * MEGABYTE / 4);
    ck_assert(!htch_is_loaded(game.assets, "old.bin"));
    ck_assert(htch_is_loaded(game.assets, "new.bin"));
    grow_to(busy, 9 * MEGABYTE / 4);
    ck_assert(!htch_is_loaded(game.assets, "new.bin"));
    ck_assert(stats_of(resting).loaded);
    grow_to(busy, 13 * MEGABYTE / 4);
    ck_assert(!stats_of(resting).loaded);
    ck_assert_uint_eq(stats_of(busy).destroyed, 0);
}
END_TEST

/* [R6] It releases no more pools than it must, in any world, from the manager's update too. */
START_TEST(the_budget_releases_only_enough) {
    start_game(&(htch_assets_desc){.memory_budget = 3 * MEGABYTE}, NULL);
    const htch_pool pools[] = {cache_prefab("a", ""), cache_prefab("b", "")};
    for (int i = 0; i < 2; i++) {
        spike(pools[i], 1);
        grow_to(pools[i], MEGABYTE);
    }
    htch_asset held;
    void *bytes = calloc(3 * MEGABYTE / 2, 1);
    assert_ok(htch_put(game.assets, "held.bin", bytes, 3 * MEGABYTE / 2));
    free(bytes);
    assert_ok(htch_load(game.assets, "held.bin", &held));
    assert_ok(htch_assets_update(game.assets));
    ck_assert(stats_of(pools[0]).loaded != stats_of(pools[1]).loaded);
    assert_ok(htch_asset_release(game.assets, held));
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, trimming_slows_as_the_pool_empties);
    tcase_add_test(tests, use_stops_the_trimming);
    tcase_add_test(tests, a_trimmed_pool_leaves_its_assets);
    tcase_add_test(tests, clearing_ends_the_trimming);
    tcase_add_test(tests, a_pause_stops_trimming_and_shrinking);
    tcase_add_test(tests, a_pool_shrinks_to_its_prewarmed_size);
    tcase_add_test(tests, objects_in_rotation_are_not_shrunk);
    tcase_add_test(tests, shrinking_respects_an_opens_prewarm);
    tcase_add_test(tests, children_shrink_too);
    tcase_add_test(tests, a_single_use_pool_shrinks);
    tcase_add_test(tests, released_pools_add_up_to_a_sweep);
    tcase_add_test(tests, real_time_brings_a_sweep);
    tcase_add_test(tests, the_budget_frees_assets_before_pools);
    tcase_add_test(tests, the_budget_releases_only_enough);
}
