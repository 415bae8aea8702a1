/* The release countdown, and what happens when it ends. */
#include <uv.h>

#include "support/game.h"
#include "support/test_allocator.h"

#define TOLERANCE 0.0011

static const htch_spawn_desc plain;

static htch_instance spawn_with_ttl(htch_pool pool, double ttl) {
    return spawn_with(pool, (htch_spawn_desc){.memory_release_ttl = ttl});
}

/* A prefab with a texture, loaded by a spawn that has ended: its countdown runs. */
static htch_pool use_once(const char *key, const char *texture) {
    const htch_pool pool = put_prefab(
        key, "{'components': {'probe': {'name': 'x'}, 'body': {'image': '@%s'}}}", texture);
    outcome result = {0};
    request_spawn(pool, plain, &result);
    wait_for_requests();
    despawn(result.instance);
    forget_trace();
    return pool;
}

/* [R1] The countdown starts when the last instance ends, and takes 30 s by default. */
START_TEST(the_countdown_starts_when_nothing_is_live) {
    const htch_pool pool = cache_prefab("spark", "");
    const htch_instance active = spawn(pool);
    const htch_instance inactive = spawn_with(pool, (htch_spawn_desc){.inactive = true});
    despawn(active);
    update(100);
    ck_assert_double_infinite(stats_of(pool).release_in);
    despawn(inactive);
    ck_assert_double_eq_tol(stats_of(pool).release_in, 30, TOLERANCE);
    update(29);
    ck_assert_double_eq_tol(stats_of(pool).release_in, 1, TOLERANCE);
    assert_counts(pool, 0, 2, 0);
    update(1);
    const htch_pool_stats released = stats_of(pool);
    ck_assert(!released.loaded);
    ck_assert_uint_eq(released.destroyed, 2);
    ck_assert_uint_eq(released.bytes, 0);
    ck_assert_double_infinite(released.release_in);
}
END_TEST

/* [R1] An open pool has none, and its last close starts one. */
START_TEST(an_open_pool_has_no_countdown) {
    const htch_pool pool = open_prefab("spark", "");
    despawn(spawn(pool));
    update(1000);
    ck_assert_uint_eq(htch_release_unused(game.world), 0);
    assert_counts(pool, 0, 1, 0);
    assert_ok(htch_pool_close(game.world, pool));
    ck_assert_double_eq_tol(stats_of(pool).release_in, 30, TOLERANCE);
}
END_TEST

/* [R1] [S2] A pending spawn stops it, and its cancellation starts it afresh. */
START_TEST(a_pending_spawn_stops_the_countdown) {
    const htch_pool pool = cache_prefab("spark", "");
    despawn(spawn(pool));
    update(20);
    outcome result = {0};
    const htch_instance pending = request_spawn(pool, plain, &result);
    ck_assert_double_infinite(stats_of(pool).release_in);
    despawn(pending);
    update(0);
    ck_assert_double_eq_tol(stats_of(pool).release_in, 30, TOLERANCE);
}
END_TEST

/* [S2] [R1] The latest TTL supplied is the pool's, and every spawn cancels the countdown. */
START_TEST(the_latest_ttl_wins) {
    const htch_pool pool = cache_prefab("spark", "");
    const htch_instance first = spawn_with_ttl(pool, 100);
    despawn(spawn_with_ttl(pool, 5));
    despawn(first);
    update(4);
    const htch_instance later = spawn(pool);
    ck_assert_double_infinite(stats_of(pool).release_in);
    despawn(later);
    update(4);
    ck_assert(stats_of(pool).loaded);
    update(1);
    ck_assert(!stats_of(pool).loaded);
}
END_TEST

/* [S2] [G5] A spawn that fails sets no TTL and leaves the countdown running. */
START_TEST(a_failed_spawn_leaves_the_countdown) {
    const htch_pool pool = cache_prefab("spark", "'pool': {'max': 1}");
    despawn(spawn(pool));
    update(10);
    const htch_spawn_desc desc = {.memory_release_ttl = 500};
    assert_status(htch_spawn_many(game.world, pool, &desc, 2, NULL, NULL), HTCH_FULL);
    ck_assert_double_eq_tol(stats_of(pool).release_in, 20, TOLERANCE);
    despawn(spawn(pool));
    ck_assert_double_eq_tol(stats_of(pool).release_in, 30, TOLERANCE);
}
END_TEST

/* [R1] HTCH_NOW releases in the next update, and HTCH_FOREVER never. */
START_TEST(a_ttl_may_be_now_or_never) {
    const htch_pool brief = cache_prefab("brief", "");
    const htch_pool lasting = cache_prefab("lasting", "");
    despawn(spawn_with_ttl(brief, HTCH_NOW));
    despawn(spawn_with_ttl(lasting, HTCH_FOREVER));
    ck_assert(stats_of(brief).loaded);
    update(1.0 / 60);
    ck_assert(!stats_of(brief).loaded);
    update(1e9);
    ck_assert(stats_of(lasting).loaded);
}
END_TEST

/* [D3] The countdown uses the world's clock, not real time. */
START_TEST(a_pause_stops_the_countdown) {
    const htch_pool pool = cache_prefab("spark", "");
    despawn(spawn(pool));
    game.now += 1000;
    update(0);
    ck_assert_double_eq_tol(stats_of(pool).release_in, 30, TOLERANCE);
}
END_TEST

static void check_not_loaded(const htch_hook_event *event) {
    ck_assert(!stats_of(event->pool).loaded);
}

/* [R2] Not loaded, then the objects, then the prefab and what nobody else holds. */
START_TEST(a_release_goes_in_order) {
    put_texture("own.tga");
    put_texture("shared.tga");
    use_once("a.prefab", "own.tga");
    use_once("b.prefab", "shared.tga");
    open_pool(use_once("c.prefab", "shared.tga"));
    game.traces_resources = true;
    game.on_destroy = check_not_loaded;
    update(30);
    assert_trace("destroy:x destroy:x unload:own.tga");
    ck_assert(!htch_is_loaded(game.assets, "a.prefab"));
    ck_assert(!htch_is_loaded(game.assets, "b.prefab"));
    ck_assert(htch_is_loaded(game.assets, "shared.tga"));
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).sweeps, 0);
}
END_TEST

/* [R2] A prefab that the game or another world holds stays. */
START_TEST(a_release_frees_nothing_that_others_hold) {
    const htch_pool pool = cache_prefab("spark", "");
    htch_world *menu = add_world(NULL);
    assert_ok(htch_spawn(menu, htch_pool_of(menu, "spark.prefab"), NULL, NULL));
    despawn(spawn(pool));
    update(30);
    ck_assert(!stats_of(pool).loaded);
    ck_assert(htch_is_loaded(game.assets, "spark.prefab"));
    assert_state(spawn(pool), HTCH_ACTIVE);
    assert_ok(htch_world_destroy(menu));
}
END_TEST

/* [R2] All but a sliver of a large pool's memory goes back to the allocator. */
START_TEST(a_release_returns_the_memory) {
    test_allocator heap;
    test_allocator_init(&heap);
    start_game(&(htch_assets_desc){.allocator = &heap.allocator}, NULL);
    const htch_pool pool = cache_prefab("spark", "");
    const size_t before = heap.bytes;
    const htch_spawn_desc desc = {.group = 1, .auto_despawn = 1};
    assert_ok(htch_spawn_many(game.world, pool, &desc, 50000, NULL, NULL));
    const size_t used = heap.bytes - before;
    ck_assert_uint_ge(stats_of(pool).bytes, 50000 * (sizeof(body) + sizeof(probe)));
    ck_assert_uint_le(stats_of(pool).bytes, used);
    update(1);
    update(30);
    ck_assert_uint_lt(heap.bytes, before + (used / 50));
    stop_game();
}
END_TEST

static void spawn_from_timer(const htch_hook_event *event) {
    static outcome result = {.name = "late"};
    game.on_despawn = NULL;
    request_spawn(htch_pool_of(event->world, "a.prefab"), plain, &result);
}

/* [R2] A spawn on the very update in which the TTL ends gets a valid prefab, on either side. */
START_TEST(a_spawn_as_the_ttl_ends_works) {
    put_texture("own.tga");
    const htch_pool pool = use_once("a.prefab", "own.tga");
    const double delay = 29.99 + (0.01 * _i);
    spawn_with(cache_prefab("fuse", ""), (htch_spawn_desc){.auto_despawn = delay});
    game.on_despawn = spawn_from_timer;
    update(30.02);
    wait_for_requests();
    assert_trace("spawn:fuse despawn:fuse(timer) spawn:x late:ok");
    ck_assert_ptr_nonnull(htch_asset_texture(game.assets, body_of(spawn(pool))->image));
}
END_TEST

/* [R2] [G8] A spawn in the middle of a release starts a fresh pool, which the release spares. */
START_TEST(a_spawn_during_a_release_starts_afresh) {
    put_texture("own.tga");
    const htch_pool pool = use_once("a.prefab", "own.tga");
    assert_ok(htch_pool_grow(game.world, pool, 999));
    game.tick = 1;
    update(30);
    ck_assert(!stats_of(pool).loaded);
    ck_assert_uint_gt(game.destroys, 0);
    ck_assert_uint_lt(game.destroys, 1000);

    outcome result = {0};
    const htch_instance fresh = request_spawn(pool, plain, &result);
    game.tick = 0;
    wait_for_requests();
    update(0);
    ck_assert_uint_eq(game.destroys, 1000);
    ck_assert_uint_eq(probe_of(fresh)->serial, 1001);
    ck_assert_ptr_nonnull(htch_asset_texture(game.assets, body_of(fresh)->image));
    assert_counts(pool, 1, 0, 0);
}
END_TEST

/* [R2] htch_release_unused ends every countdown now, and spares pools in use. */
START_TEST(release_unused_ends_the_countdowns) {
    put_texture("own.tga");
    use_once("a.prefab", "own.tga");
    use_once("b.prefab", "own.tga");
    const htch_instance kept = spawn(cache_prefab("kept", ""));
    ck_assert_uint_eq(htch_release_unused(game.world), 2);
    ck_assert_uint_eq(game.destroys, 2);
    ck_assert(!htch_is_loaded(game.assets, "own.tga"));
    assert_state(kept, HTCH_ACTIVE);
    ck_assert_uint_eq(htch_release_unused(game.world), 0);
}
END_TEST

static void release_from_hook(const htch_hook_event *event) {
    htch_release_unused(event->world);
    assert_ok(htch_pool_clear(event->world, event->pool));
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert(is_named(event, "spark"));
}

/* [G3] [R2] A hook may ask for all memory back, even in the last despawn of its own pool. */
START_TEST(a_hook_may_release_unused_pools) {
    put_texture("own.tga");
    const htch_pool other = use_once("a.prefab", "own.tga");
    const htch_pool pool = cache_prefab("spark", "");
    game.on_despawn = release_from_hook;
    despawn(spawn(pool));
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).sweeps, 0);
    update(0);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).sweeps, 1);
    ck_assert(!stats_of(other).loaded);
    ck_assert(!htch_is_loaded(game.assets, "own.tga"));
}
END_TEST

/* [S6] [G2] A cancel at each stage of a load gives one callback, and leaves nothing behind. */
START_TEST(a_cancel_at_any_stage_leaves_nothing) {
    put_texture("own.tga");
    put_prefab("base.prefab", "{'components': {'body': {'image': '@own.tga'}}}");
    put_prefab("shot.prefab", "{'base': '@base.prefab'}");
    const htch_pool pool =
        put_prefab("gun.prefab", "{'components': {'body': {'link': '@shot.prefab'}}}");
    outcome result = {0};
    const htch_instance gun = request_spawn(pool, plain, &result);
    game.tick = 1;
    for (int stage = 0; stage < _i; stage++) {
        uv_sleep(2);
        assert_ok(htch_assets_update(game.assets));
    }
    game.tick = 0;
    despawn(gun);
    wait_for_requests();
    assert_outcome(result, HTCH_CANCELLED);
    while (htch_assets_get_stats(game.assets).loading > 0) {
        uv_sleep(1);
        update(0);
    }
    update(0);
    update(30);
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert_uint_eq(stats_of(pool).bytes, 0);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).loaded, 0);
    ck_assert_double_eq(htch_progress(game.world), 1);
}
END_TEST

/* [S2] An async spawn supplies the TTL at its call, even one that is then cancelled. */
START_TEST(an_async_spawn_supplies_the_ttl) {
    const htch_pool pool = cache_prefab("spark", "");
    despawn(spawn_with_ttl(pool, 100));
    outcome result = {0};
    despawn(request_spawn(pool, (htch_spawn_desc){.memory_release_ttl = 5}, &result));
    update(0);
    ck_assert_double_eq_tol(stats_of(pool).release_in, 5, TOLERANCE);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, the_countdown_starts_when_nothing_is_live);
    tcase_add_test(tests, an_open_pool_has_no_countdown);
    tcase_add_test(tests, a_pending_spawn_stops_the_countdown);
    tcase_add_test(tests, the_latest_ttl_wins);
    tcase_add_test(tests, a_failed_spawn_leaves_the_countdown);
    tcase_add_test(tests, a_ttl_may_be_now_or_never);
    tcase_add_test(tests, a_pause_stops_the_countdown);
    tcase_add_test(tests, a_release_goes_in_order);
    tcase_add_test(tests, a_release_frees_nothing_that_others_hold);
    tcase_add_test(tests, a_release_returns_the_memory);
    tcase_add_loop_test(tests, a_spawn_as_the_ttl_ends_works, 0, 3);
    tcase_add_test(tests, a_spawn_during_a_release_starts_afresh);
    tcase_add_test(tests, release_unused_ends_the_countdowns);
    tcase_add_test(tests, a_hook_may_release_unused_pools);
    tcase_add_loop_test(tests, a_cancel_at_any_stage_leaves_nothing, 0, 8);
    tcase_add_test(tests, an_async_spawn_supplies_the_ttl);
}
