/* A pool's counters, on each path that a spawn can take. */
#include "support/scene_fixture.h"
#include "world/pool/counters.h"
#include "world/pool/table.h"

static htch_pool_counters counters_of(htch_pool pool) {
    htch_pool_counters counters;
    assert_ok(htch_pool_get_counters(game.world, pool, &counters));
    return counters;
}

static uint32_t take_demand(htch_pool pool) {
    pool_record *record = htch__pool_at(game.world, pool);
    const uint32_t demand = record->recent_occupied;
    htch__pool_restart_peaks(record);
    return demand;
}

/* [I4] Prewarming and growing are not late. A child's object counts in the child's pool. */
START_TEST(objects_that_a_spawn_creates_are_late) {
    const htch_pool ship = open_prefab("ship", "'pool': {'prewarm': 2}, 'children': {'gun': {}}");
    const htch_pool gun = htch_pool_of(game.world, "ship.prefab#gun");
    assert_ok(htch_pool_grow(game.world, ship, 1));
    assert_ok(htch_spawn_many(game.world, ship, NULL, 3, NULL, NULL));
    ck_assert_uint_eq(counters_of(ship).created_late + counters_of(gun).created_late, 0);

    spawn(ship);
    assert_ok(htch_spawn_many(game.world, ship, NULL, 2, NULL, NULL));
    assert_ok(htch_spawn_async(game.world, ship, NULL, NULL));
    ck_assert_uint_eq(counters_of(ship).created_late, 3);
    update(0);
    spawn_entries("{'prefab': '@ship.prefab', 'children': {'gun': null}}", (htch_scene_desc){0});
    ck_assert_uint_eq(counters_of(ship).created_late, 5);
    ck_assert_uint_eq(counters_of(gun).created_late, 4);
    ck_assert_uint_eq(counters_of(ship).peak_since_reset, 8);
    ck_assert_uint_eq(counters_of(gun).peak_since_reset, 7);
}
END_TEST

/* [I4] */
START_TEST(loads_and_waits_outlive_a_release_and_a_reload) {
    const htch_pool ship = define_prefab("ship", "");
    const htch_pool gun = htch_pool_of(game.world, "ship.prefab#gun");
    assert_ok(htch_spawn_async(game.world, ship, NULL, NULL));
    assert_ok(htch_spawn_async(game.world, ship, NULL, NULL));
    ck_assert_uint_eq(counters_of(ship).loads, 0);
    wait_for_requests();
    assert_ok(htch_spawn_async(game.world, ship, NULL, NULL));
    ck_assert_uint_eq(counters_of(ship).waited, 2);

    define_prefab("ship", "'children': {'gun': {}}");
    assert_ok(htch_assets_refresh(game.assets));
    wait_for_requests();
    ck_assert_uint_eq(counters_of(ship).loads, 1);
    ck_assert_uint_eq(counters_of(gun).loads, 1);

    htch_despawn_all(game.world);
    ck_assert_uint_eq(htch_release_unused(game.world), 1);
    open_pool(open_pool(ship));
    const htch_pool_counters counters = counters_of(ship);
    ck_assert_uint_eq(counters.loads, 2);
    ck_assert_uint_eq(counters.waited, 2);
    ck_assert_uint_eq(counters.opens, 2);
    ck_assert_uint_eq(counters.peak_since_reset, 3);
    ck_assert_uint_eq(counters_of(gun).loads, 2);
}
END_TEST

/* [I4] */
START_TEST(each_full_answer_is_one_refusal) {
    const htch_pool ship = define_prefab("ship", "'pool': {'max': 1}");
    outcome results[3] = {0};
    for (size_t i = 0; i < 3; i++) {
        request_spawn(ship, (htch_spawn_desc){0}, &results[i]);
    }
    wait_for_requests();
    ck_assert_uint_eq(counters_of(ship).refused, 2);
    assert_status(htch_spawn(game.world, ship, NULL, NULL), HTCH_FULL);
    assert_status(htch_spawn_async(game.world, ship, NULL, NULL), HTCH_FULL);
    assert_status(htch_spawn_many(game.world, ship, NULL, 5, NULL, NULL), HTCH_FULL);
    const char *entries = "{'prefab': '@ship.prefab'}, {'prefab': '@ship.prefab'}";
    assert_scene(spawn_entries(entries, (htch_scene_desc){0}), HTCH_FULL);
    ck_assert_uint_eq(counters_of(ship).refused, 6);
    ck_assert_uint_eq(counters_of(ship).recycled, 0);
}
END_TEST

/* [I4] A victim dies quietly, with a timer to cancel, or with hooks. */
START_TEST(each_victim_is_counted) {
    const char *const members[] = {"", ", 'auto_despawn': 9", "}, 'components': {'probe': {}"};
    const htch_pool decal = open_pool(
        put_prefab("decal.prefab", "{'pool': {'max': 2, 'when_full': 'recycle'%s}}", members[_i]));
    for (size_t i = 0; i < 5; i++) {
        spawn(decal);
    }
    ck_assert_uint_eq(counters_of(decal).recycled, 3);
    assert_ok(htch_spawn_many(game.world, decal, NULL, 2, NULL, NULL));
    assert_ok(htch_spawn_async(game.world, decal, NULL, NULL));
    update(0);
    spawn_entries("{'prefab': '@decal.prefab'}, {'prefab': '@decal.prefab'}", (htch_scene_desc){0});
    ck_assert_uint_eq(counters_of(decal).recycled, 8);
    ck_assert_uint_eq(counters_of(decal).created_late, 2);
    ck_assert_uint_eq(counters_of(decal).refused, 0);
}
END_TEST

/* [I4] */
START_TEST(a_reset_leaves_the_opens_and_the_stats) {
    const htch_pool ship = open_prefab("ship", "");
    htch_instance ships[5];
    assert_ok(htch_spawn_many(game.world, ship, NULL, 5, NULL, ships));
    htch_despawn_many(game.world, ships, 3);
    assert_ok(htch_world_reset_counters(game.world));
    const htch_pool_counters expected = {.opens = 1, .peak_since_reset = 2};
    const htch_pool_counters counters = counters_of(ship);
    ck_assert_mem_eq(&counters, &expected, sizeof counters);

    despawn(spawn(ship));
    ck_assert_uint_eq(counters_of(ship).peak_since_reset, 3);
    ck_assert_uint_eq(stats_of(ship).peak, 5);
    ck_assert_uint_eq(take_demand(ship), 5);
    ck_assert_uint_eq(counters_of(ship).peak_since_reset, 3);
    ck_assert_uint_eq(stats_of(ship).peak, 5);
}
END_TEST

START_TEST(the_demand_includes_what_came_and_went) {
    const htch_pool rock = open_pool(put_prefab("rock.prefab", "{'pool': {'prewarm': 9}}"));
    spawn(rock);
    despawn(spawn(rock));
    ck_assert_uint_eq(take_demand(rock), 2);
    ck_assert_uint_eq(take_demand(rock), 1);

    htch_instance pending[2];
    assert_ok(htch_spawn_async(game.world, rock, NULL, &pending[0]));
    ck_assert_uint_eq(take_demand(rock), 2);
    assert_ok(htch_spawn_async(game.world, rock, &(htch_spawn_desc){.group = 1}, &pending[1]));
    ck_assert_uint_eq(take_demand(rock), 3);
    despawn(spawn(rock));
    htch_despawn_many(game.world, pending, 2);
    ck_assert_uint_eq(take_demand(rock), 4);
    ck_assert_uint_eq(stats_of(rock).peak, 2);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, objects_that_a_spawn_creates_are_late);
    tcase_add_test(tests, loads_and_waits_outlive_a_release_and_a_reload);
    tcase_add_test(tests, each_full_answer_is_one_refusal);
    tcase_add_loop_test(tests, each_victim_is_counted, 0, 3);
    tcase_add_test(tests, a_reset_leaves_the_opens_and_the_stats);
    tcase_add_test(tests, the_demand_includes_what_came_and_went);
}
