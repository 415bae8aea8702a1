/* [V7] Cycles of links that pass through a game's own assets. */
#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "base/compiler.h"
#include "support/maps.h"
#include "support/test_allocator.h"
#include "support/why.h"

static htch_pool to_a, to_b;

/* Each of two maps links to a portal that holds the other. */
static void put_two_maps(void) {
    register_maps();
    put_texture("b.png");
    put_map("a.map", "a l:to_b.prefab");
    put_map("b.map", "b l:to_a.prefab d:b.png");
    to_a = put_holding("to_a.prefab", "a.map");
    to_b = put_holding("to_b.prefab", "b.map");
}

static size_t loaded_count(void) {
    return htch_assets_get_stats(game.assets).loaded;
}

static void assert_sweep_frees_all(void) {
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert_uint_eq(loaded_count(), 0);
    ck_assert_uint_eq(maps_in_use, 0);
}

static const char *map_behind(htch_pool portals) {
    const htch_instance portal = spawn(portals);
    const char *name = map_of(body_of(portal)->image)->name;
    despawn(portal);
    return name;
}

static void release_pools(void) {
    (void)htch_release_unused(game.world);
    update(0);
}

START_TEST(a_map_can_link_to_a_prefab_that_holds_it) {
    put_map("a.map", "a l:to_a.prefab");
    const htch_asset asset = load_asset(_i == 0 ? "a.map" : "to_a.prefab");
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert_str_eq(map_behind(to_a), "a");
    release_pools();
    ck_assert_uint_eq(loaded_count(), 2);
    assert_ok(htch_asset_release(game.assets, asset));
    assert_sweep_frees_all();
}

/* [A6] */
START_TEST(a_cycle_that_nobody_holds_stays_cached_until_a_sweep) {
    const htch_asset asset = load_asset("a.map");
    assert_ok(htch_asset_release(game.assets, asset));
    update(0);
    ck_assert_uint_eq(loaded_count(), 5);
    assert_ok(htch_asset_retain(game.assets, asset));
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert_uint_eq(loaded_count(), 5);
    assert_ok(htch_asset_release(game.assets, asset));
    assert_sweep_frees_all();
}

/* [I2] */
START_TEST(why_tells_whether_anything_keeps_a_cycle) {
    assert_ok(htch_load(game.assets, "a.map", NULL));
    const htch_asset texture = htch_asset_find(game.assets, "b.png");
    assert_mentions(why(game.assets, texture), "So nothing keeps it.");
    open_pool(to_a);
    const char *text = why(game.assets, texture);
    assert_mentions(text, "a link from a.map, which is held by");
    assert_mentions(text, "the pool of to_a.prefab (1 open)");
    ck_assert_ptr_null(strstr(text, "nothing"));
}

/* [R2] */
START_TEST(a_pools_release_frees_its_cycle) {
    open_pool(to_a);
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert_str_eq(map_behind(to_b), "b");
    close_pool(to_a);
    update(100);
    update(0);
    ck_assert_uint_eq(loaded_count(), 0);
}

/* [R6] */
START_TEST(the_memory_budget_frees_a_cycle) {
    assert_ok(htch_load(game.assets, "a.map", NULL));
    assert_ok(htch_assets_set_memory_budget(game.assets, 1));
    update(0);
    ck_assert_uint_eq(loaded_count(), 0);
}

static const struct {
    const char *key, *text;
    htch_status status;
    const char *message;
} faults[] = {
    {"a.map", "bad l:to_b.prefab", HTCH_HOOK_FAILED, "a bad map"},
    {"b.map", "bad l:to_a.prefab", HTCH_HOOK_FAILED, "to_b.prefab:1:35: b.map: on_load"},
    {"b.map", "b l:to_a.prefab d:gone.png", HTCH_NOT_FOUND, "gone.png"},
    {"b.map", "b l:to_a.prefab l:gone.prefab", HTCH_NOT_FOUND, "gone.prefab"},
    {"b.map", "bad l:to_a.prefab l:gone.prefab", HTCH_NOT_FOUND, "gone.prefab"},
    {"b.map", "b l:to_a.prefab d:to_b.prefab", HTCH_BAD_DATA, "cycle"},
};

START_TEST(one_bad_member_fails_the_whole_cycle) {
    put_map(faults[_i].key, faults[_i].text);
    assert_status(htch_load(game.assets, "a.map", NULL), faults[_i].status);
    assert_mentions(htch_last_error(), faults[_i].message);
    ck_assert_uint_eq(maps_in_use, 0);
    ck_assert(!htch_is_loaded(game.assets, "a.map") && !htch_is_loaded(game.assets, "to_a.prefab"));
    put_map(faults[_i].key, "mended l:to_a.prefab");
    assert_ok(htch_load(game.assets, "a.map", NULL));
    assert_sweep_frees_all();
}

/* [U5] */
START_TEST(a_reload_can_close_change_and_open_a_cycle) {
    static const char *const edits[] = {"closed l:to_a.prefab", "changed l:to_a.prefab", "open"};
    put_map("b.map", "b");
    open_pool(to_a);
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        put_map("b.map", edits[i]);
        refresh_and_wait();
        ck_assert_str_eq(map_behind(to_b), i == 0 ? "closed" : i == 1 ? "changed" : "open");
        ck_assert(htch_is_loaded(game.assets, "a.map") && htch_is_loaded(game.assets, "b.map"));
        ck_assert_uint_eq(maps_in_use, 2);
    }
    ck_assert_str_eq(game.log, "");
    close_pool(to_a);
    release_pools();
    assert_sweep_frees_all();
}

static htch_status hold_the_texture(const char *key, void *user) {
    *(size_t *)user += strcmp(key, "b.png") == 0;
    return strcmp(key, "b.png") == 0 ? HTCH_NOT_LOADED : HTCH_OK;
}

/* [X3] */
START_TEST(shutdown_frees_a_cycle_that_is_still_loading) {
    static test_allocator heap;
    stop_game();
    test_allocator_init(&heap);
    start_game(&(htch_assets_desc){.allocator = &heap.allocator}, NULL);
    put_two_maps();
    size_t asked = 0;
    assert_ok(htch_assets_on_read(game.assets, hold_the_texture, &asked));
    assert_ok(htch_load_async(game.assets, "a.map", NULL, NULL));
    update_until(&asked, 50);
    ck_assert_uint_eq(loaded_count(), 0);
    stop_game();
    ck_assert_uint_eq(heap.blocks, 0);
}

/* [A4] */
START_TEST(a_cancelled_cycle_does_not_wait_for_its_reads) {
    size_t asked = 0;
    htch_request request;
    assert_ok(htch_assets_on_read(game.assets, hold_the_texture, &asked));
    assert_ok(htch_load_async(game.assets, "a.map", NULL, &request));
    update_until(&asked, 50);
    assert_ok(htch_load_cancel(game.assets, request));
    update(0);
    update(0);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).loading, 0);
    assert_ok(htch_assets_on_read(game.assets, NULL, NULL));
    ck_assert_uint_eq(maps_in_use, 0);
    assert_ok(htch_load(game.assets, "a.map", NULL));
    assert_sweep_frees_all();
}

/* [A4] */
START_TEST(a_cancel_leaves_a_cycle_to_those_who_still_want_it) {
    size_t asked = 0;
    htch_request request;
    outcome opened = {0};
    assert_ok(htch_assets_on_read(game.assets, hold_the_texture, &asked));
    assert_ok(htch_load_async(game.assets, "a.map", NULL, &request));
    request_open(to_b, 0, &opened);
    update_until(&asked, 50);
    assert_ok(htch_load_cancel(game.assets, request));
    update(0);
    assert_ok(htch_assets_on_read(game.assets, NULL, NULL));
    wait_for_requests();
    assert_outcome(opened, HTCH_OK);
    ck_assert_str_eq(map_behind(to_a), "a");
}

/* [U3] [X3] When the portal lets go of the changed map, nothing holds the portal either. */
START_TEST(a_change_can_overtake_a_cancelled_cycle) {
    static test_allocator heap;
    stop_game();
    test_allocator_init(&heap);
    start_game(&(htch_assets_desc){.allocator = &heap.allocator, .workers = 1}, NULL);
    put_two_maps();
    htch_request request;
    assert_ok(htch_load_async(game.assets, "a.map", NULL, &request));
    while (htch_assets_get_stats(game.assets).loading < 5) {
        uv_sleep(1);
    }
    uv_sleep(20);
    assert_ok(htch_load_cancel(game.assets, request));
    put_map("a.map", "changed l:to_b.prefab");
    if (_i == 1) {
        ck_assert_str_eq(map_of(load_asset("a.map"))->name, "changed");
    }
    stop_game();
    ck_assert_uint_eq(heap.blocks, 0);
}

/* [U8] */
START_TEST(a_cycle_does_not_wait_for_what_links_to_it) {
    size_t asked = 0;
    put_map("b.map", "b l:to_a.prefab");
    put_map("c.map", "c l:to_a.prefab d:b.png");
    assert_ok(htch_assets_on_read(game.assets, hold_the_texture, &asked));
    assert_ok(htch_load_async(game.assets, "c.map", NULL, NULL));
    update_until(&maps_in_use, 2);
    ck_assert(htch_is_loaded(game.assets, "a.map") && !htch_is_loaded(game.assets, "c.map"));
    assert_ok(htch_assets_on_read(game.assets, NULL, NULL));
}

/* [G4] A sweep with no time frees one asset in each update. */
START_TEST(a_map_that_has_lost_its_links_cannot_be_retained) {
    assert_ok(htch_load(game.assets, "a.map", NULL));
    const htch_asset maps[] = {htch_asset_find(game.assets, "a.map"),
                               htch_asset_find(game.assets, "b.map")};
    game.tick = 1;
    assert_ok(htch_assets_add_weight(game.assets, 1000000));
    while (htch_is_loaded(game.assets, "a.map")) {
        update(0);
    }
    ck_assert_uint_gt(maps_in_use, 0);
    assert_status(htch_asset_retain(game.assets, maps[0]), HTCH_STALE);
    assert_status(htch_asset_retain(game.assets, maps[1]), HTCH_STALE);
}

/* [R5] Each turn of the loop holds another member, and releases it at another step of the sweep. */
START_TEST(a_cycle_can_lose_its_holder_in_the_middle_of_a_sweep) {
    static const char *const keys[] = {"a.map", "to_b.prefab", "b.map", "to_a.prefab"};
    assert_ok(htch_load(game.assets, "a.map", NULL));
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        assert_ok(htch_load(game.assets, keys[COUNT_OF(keys) - 1 - i], NULL));
    }
    const htch_asset held = load_asset(keys[_i % 4]);
    game.tick = 1;
    assert_ok(htch_assets_add_weight(game.assets, 1000000));
    for (int step = 0; step <= _i / 4; step++) {
        update(0);
    }
    assert_ok(htch_asset_release(game.assets, held));
    assert_sweep_frees_all();
}

/* --- Large worlds, at which anything quadratic would hang --- */

enum {
    SIDE = 100,
    ROOMS = SIDE * SIDE
};

typedef enum world_shape {
    RING,
    GRID,
    CORRIDOR, /* It leads one way, and so has no cycle. */
    SHAPE_COUNT
} world_shape;

/* It does not assert, because each assertion that passes writes to a file. */
static void put_room(world_shape shape, int room) {
    const int ahead = (room + 1) % ROOMS;
    const int exits[] = {
        shape != CORRIDOR || ahead != 0 ? ahead : -1,
        shape != CORRIDOR ? (room + ROOMS - 1) % ROOMS : -1,
        shape == GRID ? (room + SIDE) % ROOMS : -1,
        shape == GRID ? (room + ROOMS - SIDE) % ROOMS : -1,
    };
    char key[32];
    char text[128] = "room";
    for (size_t i = 0; i < COUNT_OF(exits) && exits[i] >= 0; i++) {
        const size_t size = strlen(text);
        (void)snprintf(text + size, sizeof text - size, " l:%d.prefab", exits[i]);
    }
    (void)snprintf(key, sizeof key, "%d.map", room);
    (void)htch_put(game.assets, key, text, strlen(text));
    (void)snprintf(text, sizeof text, "{\"components\": {\"body\": {\"image\": \"@%s\"}}}", key);
    (void)snprintf(key, sizeof key, "%d.prefab", room);
    (void)htch_put(game.assets, key, text, strlen(text));
}

START_TEST(ten_thousand_maps_load_and_are_freed) {
    traces_maps = false;
    for (int room = 0; room < ROOMS; room++) {
        put_room((world_shape)_i, room);
    }
    const htch_asset first = load_asset("0.map");
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert_uint_eq(maps_in_use, ROOMS);
    assert_ok(htch_asset_release(game.assets, first));
    assert_sweep_frees_all();
}

/* --- Random graphs. Files with even numbers are maps, and the others prefabs --- */

enum {
    FILES = 12,
    REFERENCES = 2,
    NO_FILE = FILES
};

typedef struct graph_file {
    char key[16];
    uint32_t targets[REFERENCES];
    bool is_bad;
    htch_asset held;
} graph_file;

static graph_file files[FILES];
static uint64_t dice;

static uint32_t below(uint32_t bound) {
    dice = dice * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(dice >> 33) % bound;
}

static uint32_t any_prefab(void) {
    return below(4) == 0 ? NO_FILE : 2 * below(FILES / 2) + 1;
}

/* A map has only an earlier one as its base, so dependencies alone form no cycle. */
static void put_any_map(uint32_t number) {
    graph_file *file = &files[number];
    file->is_bad = below(12) == 0;
    file->targets[0] = number > 0 && below(3) == 0 ? 2 * below(number / 2) : any_prefab();
    file->targets[1] = any_prefab();
    char text[64];
    size_t size = (size_t)snprintf(text, sizeof text, "%s", file->is_bad ? "bad" : "good");
    for (size_t i = 0; i < REFERENCES; i++) {
        const uint32_t target = file->targets[i];
        if (target != NO_FILE) {
            size += (size_t)snprintf(text + size, sizeof text - size, " %c:%s",
                                     target % 2 == 0 ? 'b' : 'l', files[target].key);
        }
    }
    put_map(file->key, text);
}

static void put_any_file(uint32_t number) {
    graph_file *file = &files[number];
    if (number % 2 == 0) {
        put_any_map(number);
        return;
    }
    file->targets[0] = 2 * below(FILES / 2);
    file->targets[1] = below(2) == 0 ? number : 2 * below(FILES / 2) + 1;
    put_prefab(file->key, "{'components': {'body': {'image': '@%s', 'link': '@%s'}}}",
               files[file->targets[0]].key, files[file->targets[1]].key);
}

static bool reaches_bad_file(uint32_t number, uint32_t *seen) {
    if (number == NO_FILE || (*seen & 1U << number) != 0) {
        return false;
    }
    *seen |= 1U << number;
    const graph_file *file = &files[number];
    return file->is_bad || reaches_bad_file(file->targets[0], seen) ||
           reaches_bad_file(file->targets[1], seen);
}

static void spawn_links_of(htch_asset asset) {
    const level_map *map = map_of(asset);
    for (size_t i = map->has_base; i < map->count; i++) {
        const htch_instance first =
            spawn(htch_pool_of(game.world, htch_asset_key(game.assets, map->places[i])));
        despawn(spawn(body_of(first)->link));
        despawn(first);
    }
}

/* After an edit, an old version may stand in for a bad one. */
static void load_or_release_a_map(bool was_edited) {
    const uint32_t number = 2 * below(FILES / 2);
    graph_file *file = &files[number];
    if (file->held.id != 0) {
        if (!was_edited) {
            spawn_links_of(file->held);
        }
        assert_ok(htch_asset_release(game.assets, file->held));
        file->held = (htch_asset){0};
        return;
    }
    uint32_t seen = 0;
    const htch_status expected = reaches_bad_file(number, &seen) ? HTCH_HOOK_FAILED : HTCH_OK;
    const htch_status status = htch_load(game.assets, file->key, &file->held);
    if (!was_edited) {
        assert_status(status, expected);
    }
}

static void play(bool may_edit) {
    bool was_edited = false;
    htch_request request = {0};
    for (int step = 0; step < 60; step++) {
        const uint32_t number = below(FILES);
        const uint32_t action = below(may_edit ? 10 : 8);
        if (action < 2) {
            load_or_release_a_map(was_edited);
        } else if (action == 2) {
            const htch_load_desc desc = {.priority = (int)below(3)};
            assert_ok(htch_load_async(game.assets, files[number].key, &desc, &request));
        } else if (action == 3) {
            (void)htch_load_cancel(game.assets, request);
        } else if (action == 4) {
            const htch_spawn_desc desc = {.auto_despawn = 1, .memory_release_ttl = 1};
            const htch_pool pool = htch_pool_of(game.world, files[number | 1].key);
            assert_ok(htch_spawn_async(game.world, pool, &desc, NULL));
        } else if (action == 5) {
            assert_ok(htch_assets_sweep(game.assets));
        } else if (action == 6) {
            update(0.6);
        } else if (action == 7) {
            assert_ok(htch_wait(game.world, HTCH_FOREVER));
        } else if (action == 8) {
            put_any_file(number);
            was_edited = true;
        } else {
            assert_ok(htch_assets_refresh(game.assets));
        }
        const char *fault = step % 8 == 0 ? audit_holders(game.assets, false) : NULL;
        ck_assert_msg(fault == NULL, "%s", fault);
        game.log[0] = '\0';
    }
}

static void let_everything_go(void) {
    for (size_t i = 0; i < FILES; i++) {
        if (files[i].held.id != 0) {
            assert_ok(htch_asset_release(game.assets, files[i].held));
        }
    }
    (void)htch_despawn_all(game.world);
    do {
        wait_for_requests();
    } while (htch_progress(game.world) < 1);
    release_pools();
    /* A worker may still have a cancelled load, which holds its links until the next update. */
    for (int waited = 0; waited < 5000 && loaded_count() > 0; waited++) {
        update(0);
        assert_ok(htch_assets_sweep(game.assets));
        uv_sleep(loaded_count() > 0 ? 1 : 0);
    }
    assert_sweep_frees_all();
}

START_TEST(random_graphs_load_and_are_freed) {
    static test_allocator heap;
    for (uint64_t seed = (uint64_t)_i * 20; seed < ((uint64_t)_i + 1) * 20; seed++) {
        stop_game();
        dice = seed;
        test_allocator_init(&heap);
        start_game(
            &(htch_assets_desc){.allocator = &heap.allocator, .workers = 3, .watch = seed % 4 == 3},
            NULL);
        register_maps();
        traces_maps = false;
        for (uint32_t i = 0; i < FILES; i++) {
            files[i] = (graph_file){0};
            (void)snprintf(files[i].key, sizeof files[i].key, "%u.%s", i,
                           i % 2 == 0 ? "map" : "prefab");
        }
        for (uint32_t i = 0; i < FILES; i++) {
            put_any_file(i);
        }
        assert_ok(htch_assets_set_memory_budget(game.assets, seed % 3 == 0 ? 1 + below(20000) : 0));
        play(seed % 2 == 1);
        if (below(2) == 0) {
            let_everything_go();
        }
        stop_game();
        ck_assert_uint_eq(maps_in_use, 0);
        ck_assert_uint_eq(heap.blocks, 0);
    }
}

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_checked_fixture(tests, put_two_maps, NULL);
    tcase_add_loop_test(tests, a_map_can_link_to_a_prefab_that_holds_it, 0, 2);
    tcase_add_test(tests, a_cycle_that_nobody_holds_stays_cached_until_a_sweep);
    tcase_add_test(tests, why_tells_whether_anything_keeps_a_cycle);
    tcase_add_test(tests, a_pools_release_frees_its_cycle);
    tcase_add_test(tests, the_memory_budget_frees_a_cycle);
    tcase_add_loop_test(tests, one_bad_member_fails_the_whole_cycle, 0, COUNT_OF(faults));
    tcase_add_test(tests, a_reload_can_close_change_and_open_a_cycle);
    tcase_add_test(tests, shutdown_frees_a_cycle_that_is_still_loading);
    tcase_add_test(tests, a_cancelled_cycle_does_not_wait_for_its_reads);
    tcase_add_test(tests, a_cancel_leaves_a_cycle_to_those_who_still_want_it);
    tcase_add_loop_test(tests, a_change_can_overtake_a_cancelled_cycle, 0, 2);
    tcase_add_test(tests, a_cycle_does_not_wait_for_what_links_to_it);
    tcase_add_test(tests, a_map_that_has_lost_its_links_cannot_be_retained);
    tcase_add_loop_test(tests, a_cycle_can_lose_its_holder_in_the_middle_of_a_sweep, 0, 12);
    tcase_add_loop_test(tests, ten_thousand_maps_load_and_are_freed, 0, SHAPE_COUNT);
    tcase_add_loop_test(tests, random_graphs_load_and_are_freed, 0, 10);
}
