/* The calls that list pools, instances, children and assets. */
#include <string.h>

#include "support/game.h"

#define ROOM 8

static size_t count_of(htch_instance wanted, const htch_instance *list, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        found += list[i].id == wanted.id;
    }
    return found;
}

static void assert_instances(htch_pool pool, const htch_instance *expected, size_t count) {
    htch_instance listed[ROOM] = {0};
    ck_assert_uint_eq(htch_pool_instances(game.world, pool, NULL, 0), count);
    ck_assert_uint_eq(htch_pool_instances(game.world, pool, listed, ROOM), count);
    for (size_t i = 0; i < count; i++) {
        ck_assert_uint_eq(count_of(expected[i], listed, count), 1);
    }
    ck_assert_uint_eq(listed[count].id, 0);
}

/* [I1] */
START_TEST(every_root_pool_is_listed) {
    ck_assert_uint_eq(htch_world_pools(game.world, NULL, 0), 0);
    const htch_pool ship = open_prefab("ship", "'children': {'gun': {}}");
    const htch_pool never_loaded = htch_pool_of(game.world, "nothing.prefab");
    htch_pool pools[3] = {0};
    ck_assert_uint_eq(htch_world_pools(game.world, pools, 1), 2);
    ck_assert_uint_eq(pools[1].id, 0);
    ck_assert_uint_eq(htch_world_pools(game.world, pools, 3), 2);
    ck_assert(pools[0].id == ship.id && pools[1].id == never_loaded.id && pools[2].id == 0);
}
END_TEST

/* [I1] Inactive instances and those of an older version are live; pending ones are not. */
START_TEST(a_pools_live_instances_are_listed) {
    const htch_pool ship = open_prefab("ship", "'pool': {'prewarm': 600}, 'children': {'gun': {}}");
    htch_instance ships[3] = {spawn(ship), spawn_with(ship, (htch_spawn_desc){.inactive = true})};
    define_prefab("ship", "");
    assert_ok(htch_assets_refresh(game.assets));
    wait_for_requests();
    ships[2] = spawn(ship);
    despawn(spawn(ship));
    assert_ok(htch_spawn_async(game.world, ship, NULL, NULL));
    assert_instances(ship, ships, 3);

    const htch_instance guns[] = {child_of(ships[0], "gun"), child_of(ships[1], "gun")};
    assert_instances(htch_pool_of(game.world, "ship.prefab#gun"), guns, 2);

    htch_instance few[3] = {0};
    ck_assert_uint_eq(htch_pool_instances(game.world, ship, few, 2), 3);
    ck_assert(count_of(few[0], ships, 3) == 1 && count_of(few[1], ships, 3) == 1 && few[2].id == 0);
}
END_TEST

static void replace_and_list(const htch_batch *batch, void *user) {
    const htch_pool ship = *(const htch_pool *)user;
    despawn(htch_batch_instance(batch, 0));
    const htch_instance live[] = {htch_batch_instance(batch, 1), spawn(ship)};
    assert_instances(ship, live, 2);
    trace("listed");
}

/* [I1] */
START_TEST(a_visitor_sees_its_own_spawns_and_despawns) {
    htch_pool ship = open_pool(put_prefab("ship.prefab", "{}"));
    assert_ok(htch_spawn_many(game.world, ship, NULL, 2, NULL, NULL));
    assert_ok(htch_each(game.world, NULL, replace_and_list, &ship));
    assert_trace("listed");
}
END_TEST

static void trace_family(const htch_hook_event *event) {
    trace("children:%zu group:%u", htch_get_children(game.world, event->instance, NULL, 0),
          htch_get_group(game.world, event->instance));
}

/* [I1] [H3] A prefab's children come first, and a parent's on_despawn still sees them. */
START_TEST(children_are_listed_in_the_order_attached) {
    const htch_pool rock = open_pool(put_prefab("rock.prefab", "{}"));
    const htch_pool ships =
        open_prefab("ship", "'children': {'gun': {'children': {'sight': {}}}, 'fin': {}}");
    const htch_instance loose = spawn(rock);
    const htch_instance ship = spawn_with(ships, (htch_spawn_desc){.group = 7});
    const htch_instance cargo = spawn_with(rock, (htch_spawn_desc){.parent = ship});
    outcome result = {0};
    const htch_instance pending =
        request_spawn(rock, (htch_spawn_desc){.parent = ship, .group = 7}, &result);
    assert_ok(htch_set_parent(game.world, loose, ship));

    const htch_instance expected[5] = {child_of(ship, "gun"), child_of(ship, "fin"), cargo, loose};
    htch_instance children[5] = {0};
    ck_assert_uint_eq(htch_get_children(game.world, ship, children, 1), 4);
    ck_assert_uint_eq(children[1].id, 0);
    ck_assert_uint_eq(htch_get_children(game.world, ship, children, 5), 4);
    ck_assert_mem_eq(children, expected, sizeof children);
    ck_assert_uint_eq(htch_get_group(game.world, child_of(ship, "gun/sight")), 7);
    ck_assert_uint_eq(htch_get_group(game.world, cargo), 0);
    ck_assert_uint_eq(htch_get_group(game.world, pending), 0);

    forget_trace();
    game.on_despawn = trace_family;
    despawn(ship);
    assert_trace("despawn:ship(call) children:4 group:7");
    update(0);
}
END_TEST

/* [I1] */
START_TEST(an_asset_that_was_replaced_is_listed_but_not_found) {
    put_texture("hull.tga");
    ck_assert_uint_eq(htch_asset_find(game.assets, "hull.tga").id, 0);
    const htch_asset old = load_asset("hull.tga");
    ck_assert_uint_eq(htch_asset_find(game.assets, "./HULL.tga").id, old.id);
    assert_ok(htch_unput(game.assets, "hull.tga"));
    ck_assert_uint_eq(htch_asset_find(game.assets, "hull.tga").id, 0);
    put_prefab("base.prefab", "{}");
    cache_prefab("ship", "'base': '@base.prefab'");
    const htch_asset ship = htch_asset_find(game.assets, "ship.prefab");
    assert_status(htch_asset_release(game.assets, ship), HTCH_INVALID);

    htch_asset loaded[3] = {0};
    ck_assert_uint_eq(htch_assets_loaded(game.assets, loaded, 1), 2);
    ck_assert_uint_eq(loaded[1].id, 0);
    ck_assert_uint_eq(htch_assets_loaded(game.assets, loaded, 3), 2);
    ck_assert(loaded[0].id == old.id && loaded[1].id == ship.id && loaded[2].id == 0);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).loaded, 2);
    assert_ok(htch_asset_release(game.assets, old));
}
END_TEST

static void list_in_unload_hook(const char *what) {
    htch_asset loaded[ROOM] = {0};
    const size_t count = htch_assets_loaded(game.assets, loaded, ROOM);
    if (strcmp(what, "unload") == 0) {
        trace("left:%zu", count);
        for (size_t i = 0; i < count; i++) {
            ck_assert_ptr_nonnull(htch_asset_key(game.assets, loaded[i]));
        }
    }
}

/* [I1] [X3] The leaked prefab has reloaded, so shutdown passes over its newer texture first. */
START_TEST(the_list_stays_whole_through_shutdown) {
    put_texture("a.tga");
    put_texture("b.tga");
    put_prefab("ship.prefab", "{}");
    load_asset("ship.prefab");
    load_asset("a.tga");
    put_prefab("ship.prefab", "{'components': {'body': {'image': '@b.tga'}}}");
    assert_ok(htch_assets_refresh(game.assets));
    wait_for_requests();
    game.on_manager_event = list_in_unload_hook;
    assert_ok(htch_assets_destroy(game.assets));
    game.assets = NULL;
    assert_trace("left:2 left:0");
}
END_TEST

static bool list_in_resource_hook(const htch_hook_event *event) {
    (void)event;
    const htch_pool ship = htch_pool_of(game.world, "ship.prefab");
    htch_pool_counters counters;
    assert_ok(htch_pool_get_counters(game.world, ship, &counters));
    assert_status(htch_world_reset_counters(game.world), HTCH_INVALID);
    trace("%zu %zu %zu", htch_world_pools(game.world, NULL, 0),
          htch_pool_instances(game.world, ship, NULL, 0), htch_assets_loaded(game.assets, NULL, 0));
    return htch_asset_find(game.assets, "ship.prefab").id != 0;
}

/* [I1] [G3] */
START_TEST(a_resource_hook_may_list) {
    const htch_pool ship = open_prefab("ship", "");
    spawn(ship);
    forget_trace();
    game.on_create = list_in_resource_hook;
    spawn(ship);
    assert_trace("1 1 1 spawn:ship");
}
END_TEST

/* [G5] */
START_TEST(a_capacity_needs_an_array) {
    const htch_pool ships = open_prefab("ship", "'children': {'gun': {}}");
    ck_assert_uint_eq(htch_get_children(game.world, spawn(ships), NULL, 1), 0);
    assert_mentions(htch_last_error(), "htch_get_children: `out` is NULL");
    ck_assert_uint_eq(htch_world_pools(game.world, NULL, 1), 0);
    ck_assert_uint_eq(htch_pool_instances(game.world, ships, NULL, 1), 0);
    ck_assert_uint_eq(htch_assets_loaded(game.assets, NULL, 1), 0);
    ck_assert_uint_eq(htch_assets_loaded(NULL, NULL, 0), 0);
    ck_assert_uint_eq(htch_asset_find(NULL, "ship.prefab").id, 0);
    ck_assert_uint_eq(htch_asset_find(game.assets, NULL).id, 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, every_root_pool_is_listed);
    tcase_add_test(tests, a_pools_live_instances_are_listed);
    tcase_add_test(tests, a_visitor_sees_its_own_spawns_and_despawns);
    tcase_add_test(tests, children_are_listed_in_the_order_attached);
    tcase_add_test(tests, an_asset_that_was_replaced_is_listed_but_not_found);
    tcase_add_test(tests, the_list_stays_whole_through_shutdown);
    tcase_add_test(tests, a_resource_hook_may_list);
    tcase_add_test(tests, a_capacity_needs_an_array);
}
