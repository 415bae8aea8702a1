/* Saving a world, and getting the same world back. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "support/scene_fixture.h"
#include "support/test_allocator.h"

#define RANDOM_STEPS 150

static const htch_scene_desc plain;
static htch_component gears;
static htch_pool coin, ship;

static void define_prefabs(void) {
    assert_ok(register_gear(game.world, trace_restored, &gears));
    put_texture("gold.png");
    coin = put_prefab("coin.prefab", "{'components': {'probe': {'name': 'coin'}, 'gear': {}}}");
    ship = put_prefab(
        "ship.prefab",
        "{'components': {'probe': {'name': 'ship'}, 'gear': {'target': '#/turret/barrel'}},"
        " 'children': {'light': {'pool': {'auto_despawn': 3.3}}, 'turret': {'transform':"
        " {'position': [1, 0]}, 'children': {'barrel': {'components': {'gear': {'target': "
        "'#'}}}}}}}");
}

static void open_pools(void) {
    open_pool(coin);
    open_pool(ship);
}

static gear *gear_of(htch_instance instance) {
    return htch_get(game.world, instance, gears);
}

static void assert_save_has(const htch_save_desc *desc, const char *part) {
    char *text = save_world(desc);
    assert_mentions(text, part);
    free(text);
}

/* Saves the world, ends it, spawns the save, and checks that this saves as the same text. */
static const scene_outcome *reload_world(htch_scene_desc desc) {
    char *before = save_world(NULL);
    htch_despawn_all(game.world);
    forget_trace();
    const scene_outcome *result = spawn_text(before, desc);
    assert_scene(result, HTCH_OK);
    char *after = save_world(NULL);
    size_t same = 0;
    while (before[same] != '\0' && before[same] == after[same]) {
        same++;
    }
    const size_t from = same > 200 ? same - 200 : 0;
    ck_assert_msg(desc.inactive || before[same] == after[same], "\n%.400s\nbecame\n%.400s",
                  before + from, after + from);
    free(before);
    free(after);
    return result;
}

/* [C5] Only what differs is saved, so a patch to the prefab reaches an old save. */
START_TEST(a_save_has_only_what_differs) {
    open_pools();
    probe_of(spawn(coin))->value = 3;
    assert_ok(htch_spawn_async(game.world, coin, NULL, NULL));
    char *text = save_world(NULL);
    ck_assert_str_eq(text, "{\n  \"hatchery_scene\": 1,\n  \"saved\": true,\n  \"instances\": [\n"
                           "    {\"prefab\": \"@coin.prefab\", \"components\": {\"probe\": "
                           "{\"value\": 3}}}\n  ]\n}\n");
    htch_despawn_all(game.world);
    put_prefab("coin.prefab", "{" PROBE("patched") "}");
    assert_ok(htch_assets_refresh(game.assets));
    wait_for_requests();
    const probe *loaded = probe_of(spawn_text(text, plain)->instances[0]);
    ck_assert_str_eq(loaded->name, "patched");
    ck_assert_int_eq(loaded->value, 3);
    free(text);
}
END_TEST

/* [C5] [C6] */
START_TEST(children_that_left_are_saved) {
    open_pools();
    const htch_instance first = spawn(ship);
    despawn(child_of(first, "light"));
    assert_ok(htch_set_parent(game.world, child_of(first, "turret/barrel"), first));
    assert_save_has(NULL, "\"light\": null");
    assert_save_has(NULL, "\"node\": \"turret/barrel\"");
    const htch_instance *made = reload_world(plain)->instances;
    ck_assert_uint_eq(htch_get_parent(game.world, made[1]).id, made[0].id);
    ck_assert_uint_eq(gear_of(made[0])->target.id, made[1].id);
    ck_assert_uint_eq(gear_of(made[1])->target.id, made[0].id);
    ck_assert_uint_eq(htch_get_child(game.world, made[0], "turret/barrel").id, 0);
}
END_TEST

static bool is_coin(const htch_instance *instance, void *user) {
    ++*(size_t *)user;
    assert_status(htch_despawn(game.world, *instance), HTCH_INVALID);
    return htch_get_pool(game.world, *instance).id == coin.id;
}

/* [C5] [V8] */
START_TEST(what_is_left_out_is_not_named) {
    open_pools();
    const htch_instance above = spawn_with(ship, (htch_spawn_desc){.position.x = 5});
    const htch_spawn_desc under = {.parent = child_of(above, "turret"), .group = 2};
    gear_of(spawn_with(coin, under))->target = above;
    size_t asked = 0;
    const htch_save_desc descs[] = {{.group = 2}, {.filter = is_coin, .user = &asked}};
    char *text = save_world(&descs[_i]);
    ck_assert_uint_eq(asked, 2 * (size_t)_i);
    const scene_outcome *loaded = spawn_text(text, plain);
    ck_assert_uint_eq(loaded->count, 1);
    ck_assert_float_eq(htch_get_transform(game.world, loaded->instances[0])->position.x, 6);
    ck_assert_uint_eq(gear_of(loaded->instances[0])->target.id, 0);
    free(text);
}
END_TEST

/* [C6] Those that were saved inactive have their first spawn still to come. */
START_TEST(hooks_see_that_they_are_restored) {
    open_pools();
    spawn(coin);
    spawn_with(coin, (htch_spawn_desc){.inactive = true});
    assert_trace("spawn:coin");
    reload_world(plain);
    assert_trace("spawn:coin restored");
    const htch_instance *made = reload_world((htch_scene_desc){.inactive = true})->instances;
    assert_ok(htch_activate(game.world, made[1]));
    assert_trace("spawn:coin");
    assert_ok(htch_activate(game.world, made[0]));
    assert_trace("spawn:coin restored");
    despawn(made[0]);
    spawn(coin);
    assert_trace("despawn:coin(call) spawn:coin");
}
END_TEST

/* [C6] A game loads its far rooms inactive, and saves again before the player has been there. */
START_TEST(a_save_of_a_save_remembers_who_has_spawned) {
    open_pools();
    spawn(coin);
    spawn_with(coin, (htch_spawn_desc){.inactive = true});
    spawn(ship);
    const htch_instance half = spawn_with(ship, (htch_spawn_desc){.inactive = true});
    assert_ok(htch_activate(game.world, child_of(half, "turret")));
    reload_world((htch_scene_desc){.inactive = true});
    assert_save_has(NULL, "\"inactive\": true, \"restored\": true");
    const htch_instance *made = reload_world(plain)->instances;
    assert_trace("");
    static const char *const expected[] = {"spawn:coin restored", "spawn:coin",
                                           "restored spawn:ship restored", "restored spawn:ship"};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_ok(htch_activate(game.world, made[i]));
        assert_trace(expected[i]);
    }
}
END_TEST

static char *autosave;

static void save_once(const htch_hook_event *event) {
    (void)event;
    if (autosave == NULL) {
        autosave = save_world(NULL);
    }
}

/* [C5] [C6] A checkpoint saves from its hook, before the next coin has had its turn to start. */
START_TEST(a_save_from_a_hook_has_what_is_about_to_start) {
    open_pools();
    game.on_spawn = save_once;
    if (_i == 0) {
        assert_ok(htch_spawn_many(game.world, coin, NULL, 2, NULL, NULL));
    } else {
        assert_scene(spawn_entries("{'prefab': '@coin.prefab'}, {'prefab': '@coin.prefab'},"
                                   "{'prefab': '@coin.prefab', 'inactive': true}",
                                   plain),
                     HTCH_OK);
    }
    htch_despawn_all(game.world);
    forget_trace();
    assert_scene(spawn_text(autosave, plain), HTCH_OK);
    assert_trace("spawn:coin restored spawn:coin");
    free(autosave);
    autosave = NULL;
}
END_TEST

/* [C6] The oldest is the child of a younger one, and lies in a later slot. */
START_TEST(the_order_of_recycling_is_kept) {
    set_policy(open_pool(coin), (htch_policy){.max = 3, .when_full = HTCH_WHEN_FULL_RECYCLE});
    const htch_instance gone = spawn(coin);
    const htch_instance a = spawn_named(coin, "a", (htch_spawn_desc){0});
    despawn(gone);
    spawn_named(coin, "b", (htch_spawn_desc){0});
    assert_ok(htch_set_parent(game.world, a, spawn_named(coin, "c", (htch_spawn_desc){0})));
    reload_world(plain);
    forget_trace();
    spawn(coin);
    spawn(coin);
    assert_trace("despawn:a(recycled) spawn:coin despawn:b(recycled) spawn:coin");
}
END_TEST

/* [C5] */
START_TEST(a_save_past_the_limit_is_refused) {
    start_game(&(htch_assets_desc){.limits = &(htch_limits){.json_size = 1000}}, NULL);
    define_prefabs();
    open_pools();
    assert_ok(htch_spawn_many(game.world, coin, NULL, 40, NULL, NULL));
    char *text = NULL;
    assert_status(htch_scene_save(game.world, NULL, keep_text, &text), HTCH_TOO_LARGE);
    assert_mentions(htch_last_error(), "json_size");
    assert_status(htch_scene_save(game.world, NULL, NULL, NULL), HTCH_INVALID);
    ck_assert_ptr_null(text);
}
END_TEST

/* The component "c" has one field, "f", which is a list of lists of that depth. */
static void register_nested_lists(int depth) {
    static const htch_field field = {"f", 0, sizeof(htch_items), HTCH_FIELD_LIST, 1, NULL};
    static const htch_field list = {"", 0, sizeof(htch_items), HTCH_FIELD_LIST, 1, NULL};
    static const htch_field number = {"", 0, sizeof(int32_t), HTCH_FIELD_I32, 1, NULL};
    const htch_component_desc desc = {
        .name = "c", .size = sizeof(htch_items), .fields = &field, .field_count = 1};
    htch_component component;
    assert_ok(htch_component_register(game.world, &desc, &component));
    char name[256] = "f";
    for (int level = 1; level <= depth; level++) {
        const htch_field *item = level < depth ? &list : &number;
        const htch_field_desc items = {
            .item_size = item->size, .item_fields = item, .item_field_count = 1};
        assert_ok(htch_field_describe(game.world, component, name, &items));
        memcpy(name + strlen(name), "[]", sizeof "[]");
    }
}

/* [C5] However short it is, a save that could not be read again is refused. */
START_TEST(a_save_that_nests_too_deep_is_refused) {
    const int depth = 59 + _i;
    register_nested_lists(depth);
    const htch_pool pool = put_prefab("a.prefab", "{'components': {'c': {}}}");
    char opening[64] = "";
    char closing[64] = "";
    memset(opening, '[', (size_t)depth);
    memset(closing, ']', (size_t)depth);
    char values[256];
    (void)snprintf(values, sizeof values, "{\"components\": {\"c\": {\"f\": %s%s}}}", opening,
                   closing);
    assert_ok(htch_set_json(game.world, spawn(open_pool(pool)), values));
    char *text = NULL;
    if (_i == 0) {
        text = save_world(NULL);
        assert_scene(spawn_text(text, plain), HTCH_OK);
    } else {
        assert_status(htch_scene_save(game.world, NULL, keep_text, &text), HTCH_TOO_LARGE);
        assert_mentions(htch_last_error(), "nest deeper");
    }
    free(text);
}
END_TEST

START_TEST(a_key_that_looks_like_a_mark_is_saved) {
    spawn(open_pool(put_prefab(_i == 0 ? "@home.prefab" : "?what.prefab", "{}")));
    reload_world(plain);
}
END_TEST

static const scene_outcome *spawn_version_1(void) {
    static scene_outcome result;
    request_scene("version1.scene", plain, &result);
    wait_for_requests();
    return &result;
}

START_TEST(version_1_is_read) {
    assert_ok(htch_mount(game.assets, HATCHERY_SOURCE_DIR "/tests/data/scenes", NULL));
    const scene_outcome *loaded = spawn_version_1();
    assert_scene(loaded, HTCH_OK);
    assert_trace("spawn:coin restored restored");
    const htch_instance *made = loaded->instances;
    const gear *values = gear_of(made[1]);
    ck_assert_uint_eq(values->target.id, made[3].id);
    ck_assert_str_eq(values->label, "@home");
    ck_assert_uint_eq(values->counts.count, 2);
    ck_assert_str_eq(htch_asset_key(game.assets, values->skin), "gold.png");
    ck_assert_uint_eq(values->drops.id, ship.id);
    ck_assert(isinf(values->weight) && values->worth == 9007199254740993 && values->mode == 1);
    ck_assert_float_eq(htch_get_transform(game.world, made[0])->rotation.z, 1);
    ck_assert_double_eq(htch_get_time_left(game.world, made[0]), 1.5);
    assert_state(made[2], HTCH_INACTIVE);
    assert_state(child_of(made[2], "light"), HTCH_ACTIVE);
    ck_assert(isinf(htch_get_time_left(game.world, child_of(made[2], "light"))));
    assert_save_has(NULL, "\"sibling\": 1, \"inactive\": true, \"auto_despawn\": 4");
    assert_save_has(NULL, "\"turret\": {\"restored\": true");
    ck_assert_float_eq(htch_get_transform(game.world, made[3])->rotation.z, 2);
    reload_world(plain);
    ck_assert_uint_eq(htch_despawn_group(game.world, 7), 4);
}
END_TEST

/* --- Random worlds --- */

static uint64_t dice;
static htch_instance known[4 * RANDOM_STEPS];
static size_t known_count;

static uint32_t roll(uint32_t sides) {
    dice = dice * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(dice >> 33) % sides;
}

static htch_instance any_instance(void) {
    return known_count > 0 ? known[roll((uint32_t)known_count)] : (htch_instance){0};
}

static void spawn_any(void) {
    const htch_spawn_desc desc = {.position = {(float)roll(1000) / 7, (float)roll(3), 0},
                                  .rotation = {0, 0, (float)roll(3), (float)roll(5)},
                                  .parent = roll(3) == 0 ? any_instance() : (htch_instance){0},
                                  .group = roll(3),
                                  .auto_despawn = roll(3) == 0 ? roll(9000) / 701.0 : 0,
                                  .inactive = roll(4) == 0};
    htch_instance made;
    if (htch_spawn(game.world, roll(2) == 0 ? coin : ship, &desc, &made) != HTCH_OK) {
        return;
    }
    known[known_count++] = made;
    static const char *const paths[] = {"light", "turret", "turret/barrel"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        known[known_count] = htch_get_child(game.world, made, paths[i]);
        known_count += known[known_count].id != 0;
    }
}

static void change_values(htch_instance instance) {
    static const char *const changes[] = {
        "{\"components\": {\"gear\": {\"label\": \"@@ \\\"#1\\n\", \"counts\": [1, -2]}}}",
        "{\"components\": {\"gear\": {\"drops\": \"@?later.prefab\", \"mode\": \"on\"}}}",
        "{\"components\": {\"gear\": {\"drops\": \"@ship.prefab\", \"weight\": \"nan\"}}}",
    };
    gear *values = gear_of(instance);
    if (values != NULL) {
        assert_ok(htch_set_json(game.world, instance, changes[roll(COUNT_OF(changes))]));
        values->target = any_instance();
        values->weight = roll(2) == 0 ? roll(1000) / 3.0 : values->weight;
        values->worth = (int64_t)dice;
        htch_get_transform(game.world, instance)->rotation.x = (float)roll(2) / 3;
    }
}

/* Many of these calls are refused, because the instance has ended or would be its own ancestor. */
static void take_random_step(void) {
    const htch_instance instance = any_instance();
    const uint32_t choice = roll(16);
    if (choice < 5) {
        spawn_any();
    } else if (choice < 8) {
        (void)htch_set_parent(game.world, instance,
                              roll(4) > 0 ? any_instance() : (htch_instance){0});
    } else if (choice < 11) {
        change_values(instance);
    } else if (choice == 11) {
        (void)htch_despawn(game.world, instance);
    } else if (choice == 12) {
        (void)htch_activate(game.world, instance);
    } else if (choice == 13) {
        (void)htch_despawn_after(game.world, instance, roll(3) > 0 ? roll(40) / 3.0 : HTCH_FOREVER);
    } else {
        update(roll(100) / 307.0);
    }
}

static bool is_in_group(const htch_instance *instance, void *group) {
    return htch_get_group(game.world, *instance) == *(const uint32_t *)group;
}

/* [C5] A group is found by its own list, and a filter by a walk of the world. */
static void assert_group_saves_as_filtered(uint32_t group) {
    char *listed = save_world(&(htch_save_desc){.group = group});
    char *filtered = save_world(&(htch_save_desc){.filter = is_in_group, .user = &group});
    ck_assert_msg(strcmp(listed, filtered) == 0, "\n%.400s\nis not\n%.400s", listed, filtered);
    free(listed);
    free(filtered);
}

/* [C5] [C6] The world goes on from each save, so later rounds start from a restored one. */
START_TEST(a_random_world_comes_back_the_same) {
    dice = (uint64_t)_i;
    open_pools();
    set_policy(coin, (htch_policy){.max = 20, .when_full = HTCH_WHEN_FULL_RECYCLE});
    set_policy(ship, (htch_policy){.auto_despawn = _i % 2 == 0 ? 7.7 : 0});
    known_count = 0;
    for (int round = 0; round < 3; round++) {
        for (int step = 0; step < RANDOM_STEPS / 2; step++) {
            take_random_step();
        }
        assert_group_saves_as_filtered(1 + roll(3));
        if (roll(4) == 0) {
            reload_world((htch_scene_desc){.inactive = true});
        }
        const uint32_t coins = stats_of(coin).live;
        const size_t geared = count_matches((htch_query){.with = {gears}});
        const scene_outcome *loaded = reload_world(plain);
        ck_assert_uint_eq(stats_of(coin).live, coins);
        ck_assert_uint_eq(count_matches((htch_query){.with = {gears}}), geared);
        known_count = loaded->count < SCENE_ENTRIES_KEPT ? loaded->count : SCENE_ENTRIES_KEPT;
        memcpy(known, loaded->instances, known_count * sizeof *known);
    }
}
END_TEST

static void act_at_random(const htch_hook_event *event) {
    (void)event;
    const uint32_t choice = roll(60);
    if (choice == 0) {
        htch_despawn_group(game.world, 1 + roll(2));
    } else if (choice < 4) {
        (void)htch_despawn(game.world, any_instance());
    } else if (choice < 6) {
        (void)htch_spawn(game.world, coin, NULL, NULL);
    } else if (choice < 8) {
        free(save_world(NULL));
    }
}

/* [C3] [C4] [G2] Scenes overlap, a few entries in each update, while the game and its hooks go on.
 * Each completes once, and afterwards no pool has a slot that is neither live nor idle. */
START_TEST(scenes_arrive_in_a_busy_world) {
    dice = (uint64_t)_i;
    open_pools();
    set_policy(
        coin,
        (htch_policy){.max = 12, .when_full = HTCH_WHEN_FULL_RECYCLE, .single_use = _i % 3 == 0});
    set_policy(ship, (htch_policy){.max = 30, .when_full = HTCH_WHEN_FULL_RECYCLE});
    known_count = 0;
    static scene_outcome results[6];
    game.on_spawn = act_at_random;
    game.on_despawn = act_at_random;
    game.tick = 0.0002;
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        for (int step = 0; step < RANDOM_STEPS / 6; step++) {
            take_random_step();
            forget_trace();
        }
        char *text = save_world(&(htch_save_desc){.group = roll(3)});
        assert_ok(htch_put(game.assets, "quick.scene", text, strlen(text)));
        free(text);
        request_scene("quick.scene", (htch_scene_desc){.inactive = roll(4) == 0}, &results[i]);
        assert_ok(htch_assets_wait(game.assets, HTCH_FOREVER));
    }
    wait_for_requests();
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        const htch_status status = results[i].status;
        assert_scene(&results[i],
                     status == HTCH_FULL || status == HTCH_CANCELLED ? status : HTCH_OK);
    }
    game.on_despawn = NULL;
    ck_assert_uint_le(stats_of(coin).live, 12);
    htch_despawn_all(game.world);
    const htch_pool pools[] = {coin, ship, htch_pool_of(game.world, "ship.prefab#turret")};
    for (size_t i = 0; i < COUNT_OF(pools); i++) {
        const htch_pool_stats stats = stats_of(pools[i]);
        ck_assert_uint_eq(stats.live + stats.pending, 0);
        ck_assert_uint_eq(stats.created - stats.destroyed, stats.idle);
    }
}
END_TEST

/* --- Running out of memory --- */

/* [C5] A large world is saved a chunk at a time, so one chunk must not cost as much as the world.
 */
START_TEST(a_groups_save_takes_memory_by_its_own_size) {
    static test_allocator heap;
    test_allocator_init(&heap);
    start_game(&(htch_assets_desc){.allocator = &heap.allocator}, NULL);
    const htch_pool rock = open_pool(put_prefab("rock.prefab", "{}"));
    assert_ok(htch_spawn_many(game.world, rock, NULL, 100000, NULL, NULL));
    spawn_with(rock, (htch_spawn_desc){.group = 1});
    const size_t before = heap.bytes;
    heap.peak_bytes = before;
    assert_save_has(&(htch_save_desc){.group = 1}, "rock.prefab");
    ck_assert_uint_lt(heap.peak_bytes - before, 20000);
}
END_TEST

/* [G5] [C4] Each allocation fails in turn, alone or with all that follow. The scene recycles. */
START_TEST(every_allocation_may_fail) {
    static test_allocator heap;
    for (size_t skipped = 0, failures = 1; failures > 0; skipped++) {
        test_allocator_init(&heap);
        start_game(&(htch_assets_desc){.allocator = &heap.allocator, .workers = 1}, NULL);
        define_prefabs();
        assert_ok(htch_mount(game.assets, HATCHERY_SOURCE_DIR "/tests/data/scenes", NULL));
        set_policy(open_pool(coin), (htch_policy){.max = 2, .when_full = HTCH_WHEN_FULL_RECYCLE});
        const htch_instance old = spawn(coin);
        forget_trace();

        test_allocator_fail(&heap, skipped, _i == 0 ? 1 : SIZE_MAX);
        scene_outcome result = {0};
        const htch_scene_desc desc = {
            .on_complete = record_scene, .user = &result, .lenient = true};
        const bool was_asked =
            assert_ok_or_no_memory(htch_scene_spawn(game.world, "version1.scene", &desc));
        wait_for_requests();
        ck_assert_uint_eq(result.calls, was_asked);
        char *text = NULL;
        if (was_asked && result.status == HTCH_OK) {
            assert_state(old, HTCH_DEAD);
            if (assert_ok_or_no_memory(htch_scene_save(game.world, NULL, keep_text, &text))) {
                assert_mentions(text, "\"counts\": [1, 2], \"skin\": \"@gold.png\"");
            }
        } else {
            ck_assert_msg(!was_asked || result.status == HTCH_NO_MEMORY, "%s", result.error);
            assert_trace("");
            ck_assert_uint_eq(stats_of(coin).pending + stats_of(ship).pending, 0);
        }
        free(text);
        failures = heap.failures;
        stop_game();
        ck_assert_uint_eq(heap.blocks, 0);
    }
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_checked_fixture(tests, define_prefabs, NULL);
    tcase_add_test(tests, a_save_has_only_what_differs);
    tcase_add_test(tests, children_that_left_are_saved);
    tcase_add_loop_test(tests, what_is_left_out_is_not_named, 0, 2);
    tcase_add_test(tests, hooks_see_that_they_are_restored);
    tcase_add_test(tests, a_save_of_a_save_remembers_who_has_spawned);
    tcase_add_loop_test(tests, a_save_from_a_hook_has_what_is_about_to_start, 0, 2);
    tcase_add_test(tests, the_order_of_recycling_is_kept);
    tcase_add_test(tests, a_save_past_the_limit_is_refused);
    tcase_add_loop_test(tests, a_save_that_nests_too_deep_is_refused, 0, 2);
    tcase_add_loop_test(tests, a_key_that_looks_like_a_mark_is_saved, 0, 2);
    tcase_add_test(tests, version_1_is_read);
    tcase_add_loop_test(tests, a_random_world_comes_back_the_same, 0, 40);
    tcase_add_loop_test(tests, scenes_arrive_in_a_busy_world, 0, 30);
    tcase_add_test(tests, a_groups_save_takes_memory_by_its_own_size);
    tcase_add_loop_test(tests, every_allocation_may_fail, 0, 2);
}
