/* Spawning scenes: their entries, their order, and that they come whole or not at all. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "support/scene_fixture.h"
#include "support/scratch.h"
#include "support/text.h"

#define COIN "{'prefab': '@coin.prefab'}"

static const htch_scene_desc plain;
static htch_component gears;
static htch_pool coin, ship;

static void define_prefabs(void) {
    assert_ok(register_gear(game.world, trace_restored, &gears));
    coin = put_prefab("coin.prefab", "{'components': {'probe': {'name': 'coin'}, 'gear': {}}}");
    ship = put_prefab("ship.prefab",
                      "{'components': {'probe': {'name': 'ship'}, 'gear': {'target': '#/light'}},"
                      " 'children': {'light': {" PROBE("light") "}, 'turret': {" PROBE(
                          "turret") ", 'children': {'barrel': {" PROBE("barrel") "}}}}}");
}

static const gear *gear_of(htch_instance instance) {
    return htch_get(game.world, instance, gears);
}

static htch_vec3 position_of(htch_instance instance) {
    return htch_get_transform(game.world, instance)->position;
}

static void check_value_is_set(const htch_hook_event *event) {
    ck_assert_int_eq(((const probe *)event->data)->value, is_named(event, "gold") ? 7 : 0);
}

/* [C1] Values are there before on_spawn, what they name is loaded, and they last for one life. */
START_TEST(entries_get_their_values) {
    put_texture("art/gold.png");
    game.on_spawn = check_value_is_set;
    const scene_outcome *level = spawn_entries(
        "{'prefab': '@coin.prefab', 'transform': {'position': [10, 20]}, 'components': {"
        "  'probe': {'name': 'gold', 'value': 7}, 'gear': {'counts': [4, 5], 'label': '@?./no.txt',"
        "  'skin': '@./art/gold.png', 'drops': '@ship.prefab'}}}, " COIN,
        (htch_scene_desc){.position.x = 1});
    assert_scene(level, HTCH_OK);
    assert_trace("spawn:gold spawn:coin");
    ck_assert_float_eq(position_of(level->instances[0]).x, 11);
    ck_assert_uint_eq(htch_get_pool(game.world, level->instances[0]).id, coin.id);
    htch_release_unused(game.world);
    update(1000);
    const gear *first = gear_of(level->instances[0]);
    ck_assert_int_eq(((const int32_t *)first->counts.items)[1], 5);
    ck_assert_str_eq(first->label, "no.txt");
    ck_assert_str_eq(htch_asset_key(game.assets, first->skin), "art/gold.png");
    spawn(first->drops);
    despawn(level->instances[0]);
    ck_assert_str_eq(probe_of(spawn(coin))->name, "coin");
    assert_status(htch_pool_close(game.world, coin), HTCH_INVALID);
}
END_TEST

/* [C1] */
START_TEST(a_null_child_does_not_spawn) {
    const scene_outcome *level = spawn_entries(
        "{'prefab': '@ship.prefab', 'children': {'turret': null, 'light': null}},"
        "{'prefab': '@ship.prefab', 'node': 'turret', 'children': {'barrel': {'time_left': 1}}}",
        plain);
    assert_scene(level, HTCH_OK);
    assert_trace("spawn:ship spawn:barrel spawn:turret");
    ck_assert_uint_eq(gear_of(level->instances[0])->target.id, 0);
    assert_counts(ship, 1, 0, 0);
    update(1);
    assert_trace("despawn:barrel(timer)");
}
END_TEST

/* [C1] */
START_TEST(entries_have_groups_timers_and_states) {
    static const char entries[] =
        "{'prefab': '@coin.prefab', 'group': 3, 'time_left': 0},"
        "{'prefab': '@coin.prefab', 'group': 3, 'time_left': 'never'}," COIN ","
        "{'prefab': '@coin.prefab', 'inactive': true, 'auto_despawn': 2}";
    set_policy(coin, (htch_policy){.auto_despawn = 5});
    const htch_instance *made = spawn_entries(entries, plain)->instances;
    assert_state(made[0], HTCH_ACTIVE);
    update(0);
    assert_state(made[0], HTCH_DEAD);
    ck_assert_double_eq_tol(htch_get_time_left(game.world, made[2]), 5, 0.001);
    update(100);
    assert_state(made[1], HTCH_ACTIVE);
    assert_ok(htch_activate(game.world, made[3]));
    ck_assert_double_eq_tol(htch_get_time_left(game.world, made[3]), 2, 0.001);
    ck_assert_uint_eq(htch_despawn_group(game.world, 3), 1);

    spawn_entries(entries, (htch_scene_desc){.group = 9, .inactive = true});
    update(100);
    ck_assert_uint_eq(htch_despawn_group(game.world, 3), 0);
    ck_assert_uint_eq(htch_despawn_group(game.world, 9), 4);
}
END_TEST

/* [C2] [C3] */
START_TEST(names_reach_earlier_and_later_entries) {
    const scene_outcome *level = spawn_entries(
        "{'prefab': '@coin.prefab', 'parent': '#big/turret', 'name': 'c',"
        " 'components': {'gear': {'target': '#big/turret/barrel', 'label': '#big'}}}," COIN ","
        "{'prefab': '@ship.prefab', 'name': 'big', 'components': {'gear': {'target': '#c'}}}",
        (htch_scene_desc){.position.x = 5});
    assert_scene(level, HTCH_OK);
    const htch_instance *made = level->instances;
    assert_trace("spawn:light spawn:barrel spawn:turret spawn:ship spawn:coin spawn:coin");
    ck_assert_str_eq(level->names, "c - big");
    ck_assert_uint_eq(htch_get_parent(game.world, made[0]).id, child_of(made[2], "turret").id);
    ck_assert_uint_eq(gear_of(made[0])->target.id, child_of(made[2], "turret/barrel").id);
    ck_assert_uint_eq(gear_of(made[2])->target.id, made[0].id);
    ck_assert_str_eq(gear_of(made[0])->label, "#big");
    ck_assert_float_eq(position_of(made[0]).x, 0);
}
END_TEST

static const struct {
    const char *entry;
    htch_status status;
    const char *place, *cause;
} bad_entries[] = {
    {"{'prefab': '@coim.prefab'}", HTCH_NOT_FOUND, "3:12: instances[1].prefab", "coin.prefab"},
    {"{'prefab': 'coin.prefab'}", HTCH_BAD_DATA, "3:12", "@coin.prefab"},
    {"{'prefab': '@a.png'}", HTCH_BAD_DATA, "3:12", "expected a prefab"},
    {"{'prefab': '@?coin.prefab'}", HTCH_BAD_DATA, "3:12", "deferred"},
    {"{'prefab': '@../coin.prefab'}", HTCH_BAD_DATA, "3:12", "mount"},
    {"{}", HTCH_BAD_DATA, "3:1: instances[1]", "needs a \"prefab\""},
    {"7", HTCH_BAD_DATA, "3:1", "expected an object"},
    {"{'prefab': '@coin.prefab', 'grop': 1}", HTCH_BAD_DATA, "3:28", "\"group\""},
    {"{'prefab': '@coin.prefab', 'group': -1}", HTCH_BAD_DATA, "].group", "whole number"},
    {"{'prefab': '@coin.prefab', 'time_left': -1}", HTCH_BAD_DATA, "].time_left", "negative"},
    {"{'prefab': '@coin.prefab', 'inactive': 1}", HTCH_BAD_DATA, "].inactive", "true or false"},
    {"{'prefab': '@coin.prefab', 'restored': 1}", HTCH_BAD_DATA, "].restored", "true or false"},
    {"{'prefab': '@coin.prefab', 'name': 'gate'}", HTCH_BAD_DATA, "].name", "line 2"},
    {"{'prefab': '@coin.prefab', 'name': 'a/b'}", HTCH_BAD_DATA, "].name", "'/'"},
    {"{'prefab': '@coin.prefab', 'parent': '#gaet'}", HTCH_BAD_DATA, "].parent", "\"gate\""},
    {"{'prefab': '@coin.prefab', 'parent': '#gate/turet'}", HTCH_BAD_DATA, "].parent", "turret"},
    {"{'prefab': '@coin.prefab', 'parent': '#gate/light'}", HTCH_BAD_DATA, "].parent", "null"},
    {"{'prefab': '@coin.prefab', 'name': 'a', 'parent': '#b'},"
     "{'prefab': '@coin.prefab', 'name': 'b', 'parent': '#a'}",
     HTCH_BAD_DATA, "].parent", "cycle: a -> b -> a"},
    {"{'prefab': '@ship.prefab', 'node': 'turet'}", HTCH_BAD_DATA, "].node", "turret"},
    {"{'prefab': '@ship.prefab', 'children': {'lite': null}}", HTCH_BAD_DATA, "children", "lite"},
    {"{'prefab': '@ship.prefab', 'children': {'light': {'group': 1}}}", HTCH_BAD_DATA, "light",
     "unknown key"},
    {"{'prefab': '@coin.prefab', 'components': {'gear': {'target': '#gaet'}}}", HTCH_BAD_DATA,
     "gear.target", "\"gate\""},
    {"{'prefab': '@coin.prefab', 'components': {'gear': {'mode': 'up'}}}", HTCH_BAD_DATA,
     "instances[1].components.gear.mode", "\"up\""},
    {"{'prefab': '@coin.prefab', 'components': {'gear': {'skin': '@no.png'}}}", HTCH_NOT_FOUND,
     "gear.skin", "no.png"},
    {"{'prefab': '@ship.prefab'}, {'prefab': '@ship.prefab'}", HTCH_FULL, "instances[2]", "max"},
    {"{'prefab': '@coin.prefab'", HTCH_BAD_DATA, "3:", "}"},
};

/* [C2] [C4] The first entry is good, and would have had to recycle. */
START_TEST(a_bad_scene_leaves_nothing) {
    const htch_pool spark = open_prefab("spark", "");
    set_policy(spark, (htch_policy){.max = 1, .when_full = HTCH_WHEN_FULL_RECYCLE});
    set_policy(ship, (htch_policy){.max = 2});
    const htch_instance old = spawn(spark);
    forget_trace();
    char entries[512];
    (void)snprintf(entries, sizeof entries,
                   "{'prefab': '@ship.prefab', 'name': 'gate', 'children': {'light': null}},\n%s,"
                   "{'prefab': '@spark.prefab'}",
                   bad_entries[_i].entry);
    const scene_outcome *level = spawn_entries(entries, plain);
    assert_scene(level, bad_entries[_i].status);
    assert_mentions(level->error, "level.scene:");
    assert_mentions(level->error, bad_entries[_i].place);
    assert_mentions(level->error, bad_entries[_i].cause);
    ck_assert_uint_eq(level->count, 0);
    assert_trace("");
    assert_state(old, HTCH_ACTIVE);
    ck_assert_uint_eq(stats_of(ship).live + stats_of(ship).pending + stats_of(coin).pending, 0);
    update(1000);
    ck_assert(!stats_of(ship).loaded);
}
END_TEST

START_TEST(the_version_is_checked_first) {
    assert_scene(spawn_text("{\"hatchery_scene\": 2, \"actors\": 1}", plain), HTCH_UNSUPPORTED);
}
END_TEST

START_TEST(other_json_is_no_scene) {
    const scene_outcome *level = spawn_text("{\"instances\": []}", plain);
    assert_scene(level, HTCH_BAD_DATA);
    assert_mentions(level->error, "hatchery_scene");
    level =
        spawn_text("\xEF\xBB\xBF// A level.\r\n{\"hatchery_scene\": 1, \"instances\": [],}", plain);
    assert_scene(level, HTCH_OK);
    assert_status(htch_scene_spawn(game.world, NULL, NULL), HTCH_INVALID);
    assert_status(htch_scene_spawn(game.world, "../a.scene", NULL), HTCH_INVALID);
    assert_status(htch_scene_spawn(NULL, "a.scene", NULL), HTCH_INVALID);
    assert_ok(htch_scene_spawn(game.world, "none.scene", NULL));
    wait_for_requests();
    assert_mentions(game.log, "none.scene");
}
END_TEST

/* [C3] Its bytes being cached and held, and its size being the same, make no difference. */
START_TEST(the_file_is_read_afresh) {
    scratch_write_text("saves/quick.scene", "");
    assert_ok(htch_mount(game.assets, scratch_path("saves"), NULL));
    htch_asset bytes = {0};
    for (int round = 1; round <= 3; round++) {
        char text[128];
        (void)snprintf(
            text, sizeof text,
            "{'hatchery_scene': 1, 'instances': [{'prefab': '@coin.prefab', 'group': %d}]}", round);
        make_quotes_double(text);
        scratch_write_text("saves/quick.scene", text);
        if (round == 1) {
            assert_ok(htch_load(game.assets, "quick.scene", &bytes));
            ck_assert_ptr_nonnull(htch_asset_bytes(game.assets, bytes, NULL));
        }
        scene_outcome result;
        request_scene("quick.scene", plain, &result);
        wait_for_requests();
        ck_assert_uint_eq(htch_despawn_group(game.world, (uint32_t)round), 1);
    }
    htch_asset_release(game.assets, bytes);
}
END_TEST

/* Each reading of the clock takes a whole budget, so an update reserves one entry or so. */
static void reserve_slowly(scene_outcome *result) {
    put_scene("level.scene", "{'prefab': '@ship.prefab', 'group': 4}," COIN "," COIN "," COIN
                             "," COIN "," COIN "," COIN "," COIN);
    game.tick = 1;
    request_scene("level.scene", plain, result);
    while (stats_of(coin).pending == 0) {
        ck_assert_double_lt(htch_progress(game.world), 1);
        update(0);
    }
    ck_assert_uint_eq(result->calls, 0);
    ck_assert_double_eq(htch_world_next_due(game.world), 0);
    assert_trace("");
}

/* [C3] A reload half-way does not mix two revisions in one scene. */
START_TEST(a_scene_is_reserved_over_several_updates) {
    scene_outcome result;
    reserve_slowly(&result);
    put_prefab("coin.prefab", "{" PROBE("new") "}");
    assert_ok(htch_assets_refresh(game.assets));
    assert_ok(htch_assets_wait(game.assets, HTCH_FOREVER));
    while (result.calls == 0) {
        ck_assert_uint_eq(game.spawns, 0);
        update(0);
    }
    assert_scene(&result, HTCH_OK);
    for (size_t i = 1; i < result.count; i++) {
        ck_assert_str_eq(probe_of(result.instances[i])->name, "new");
    }
    ck_assert_uint_eq(stats_of(coin).live, 7);
}
END_TEST

/* [C3] [A2] What a value names gets a new source after it has loaded. */
START_TEST(a_change_of_source_does_not_fail_a_scene) {
    scene_outcome result;
    put_texture("gold.png");
    put_scene("level.scene", COIN "," COIN "," COIN "," COIN "," COIN "," COIN ","
                                  "{'prefab': '@coin.prefab', 'components': {'gear': {'skin': "
                                  "'@gold.png', 'drops': '@ship.prefab'}}}");
    game.tick = 1;
    request_scene("level.scene", plain, &result);
    while (stats_of(coin).pending == 0) {
        update(0);
    }
    if (_i == 0) {
        put_texture("gold.png");
    } else {
        put_prefab("ship.prefab", "{}");
    }
    wait_for_requests();
    assert_scene(&result, HTCH_OK);
    ck_assert_str_eq(htch_asset_key(game.assets, gear_of(result.instances[6])->skin), "gold.png");
    spawn(gear_of(result.instances[6])->drops);
}
END_TEST

/* [V3] [U4] What "@?" means is settled when the file is read. An update does not look again. */
START_TEST(a_reference_is_read_once) {
    scene_outcome result;
    put_scene("level.scene", COIN "," COIN "," COIN "," COIN "," COIN "," COIN ","
                                  "{'prefab': '@coin.prefab', 'components': {'gear': {'drops': "
                                  "'@?ship.prefab'}}}");
    game.tick = 1;
    request_scene("level.scene", plain, &result);
    while (stats_of(coin).pending == 0) {
        update(0);
    }
    put_prefab("?ship.prefab", "{}");
    wait_for_requests();
    assert_scene(&result, HTCH_OK);
    ck_assert_uint_eq(gear_of(result.instances[6])->drops.id, ship.id);
}
END_TEST

static void tear_down(int way) {
    if (way == 0) {
        htch_despawn_all(game.world);
    } else if (way == 1) {
        htch_despawn_group(game.world, 4);
    } else {
        htch_despawn_pool(game.world, coin);
    }
}

/* [C4] */
START_TEST(a_teardown_cancels_a_reserved_scene) {
    scene_outcome result;
    reserve_slowly(&result);
    htch_despawn_group(game.world, 5);
    ck_assert_uint_gt(stats_of(coin).pending, 0);
    tear_down(_i);
    ck_assert_uint_eq(stats_of(coin).pending + stats_of(ship).pending + result.calls, 0);
    wait_for_requests();
    assert_scene(&result, HTCH_CANCELLED);
    assert_trace("");
}
END_TEST

/* [C4] The entries are not known yet when the teardown comes. */
START_TEST(a_teardown_cancels_an_unread_scene) {
    scene_outcome matched;
    scene_outcome later;
    put_scene("level.scene", "{'prefab': '@coin.prefab', 'group': 4}");
    request_scene("level.scene", plain, &matched);
    tear_down(_i);
    request_scene("level.scene", plain, &later);
    htch_despawn_pool(game.world, ship);
    wait_for_requests();
    assert_scene(&matched, HTCH_CANCELLED);
    assert_scene(&later, HTCH_OK);
}
END_TEST

/* [C4] */
START_TEST(a_lone_node_is_matched_by_its_own_pool) {
    scene_outcome result;
    put_scene("level.scene", "{'prefab': '@ship.prefab', 'node': 'turret/barrel'}");
    request_scene("level.scene", plain, &result);
    const htch_pool barrel = htch_pool_of(game.world, "ship.prefab#turret/barrel");
    htch_despawn_pool(game.world, _i == 0 ? ship : barrel);
    wait_for_requests();
    assert_scene(&result, _i == 0 ? HTCH_OK : HTCH_CANCELLED);
}
END_TEST

/* [W7] [P2] The game opens and closes the scene's pools while the scene holds them. */
START_TEST(a_scene_and_the_game_keep_their_own_opens) {
    scene_outcome result;
    const htch_pool spark = define_prefab("spark", "");
    put_prefab("coin.prefab", "{'components': {'gear': {'drops': '@spark.prefab'}}}");
    reserve_slowly(&result);
    assert_status(htch_pool_close(game.world, ship), HTCH_INVALID);
    assert_ok(htch_pool_open_linked(game.world, coin, NULL));
    wait_for_requests();
    assert_scene(&result, HTCH_OK);
    update(1000);
    ck_assert(stats_of(spark).loaded);
    close_pool(coin);
    update(1000);
    ck_assert(!stats_of(spark).loaded);
}
END_TEST

static size_t held_reads;

static htch_status hold_ship(const char *key, void *user) {
    (void)user;
    const bool is_held = strcmp(key, "ship.prefab") == 0;
    held_reads += is_held;
    return is_held ? HTCH_NOT_LOADED : HTCH_OK;
}

/* [C4] [P2] Only the game's own close cancels the game's open, and the scene goes on. */
START_TEST(a_cancelled_scene_stops_loading) {
    scene_outcome result;
    outcome opened = {0};
    held_reads = 0;
    assert_ok(htch_assets_on_read(game.assets, hold_ship, NULL));
    put_scene("level.scene", "{'prefab': '@ship.prefab'}");
    request_scene("level.scene", (htch_scene_desc){.group = 4}, &result);
    update_until(&held_reads, 1);
    request_open(ship, 0, &opened);
    close_pool(ship);
    update(0);
    ck_assert_uint_eq(result.calls, 0);

    htch_despawn_group(game.world, 4);
    update(0);
    assert_scene(&result, HTCH_CANCELLED);
    assert_outcome(opened, HTCH_CANCELLED);
    held_reads = 0;
    update(0);
    ck_assert_uint_eq(held_reads, 0);
    ck_assert_double_eq(htch_progress(game.world), 1);
    ck_assert_str_eq(game.log, "");
}
END_TEST

static void ask_for_level(const htch_hook_event *event) {
    assert_status(htch_scene_spawn(event->world, "level.scene", NULL), HTCH_CANCELLED);
}

/* [D7] */
START_TEST(a_teardown_refuses_a_scene) {
    spawn_entries(COIN, plain);
    game.on_despawn = ask_for_level;
    htch_despawn_all(game.world);
    wait_for_requests();
    assert_counts(coin, 0, 1, 0);
}
END_TEST

/* [X1] [X3] The world ends after any number of updates. */
START_TEST(shutdown_completes_a_scene) {
    scene_outcome result;
    if (_i == 4) {
        reserve_slowly(&result);
    } else {
        game.tick = 1;
        put_scene("level.scene", COIN "," COIN "," COIN "," COIN "," COIN "," COIN);
        request_scene("level.scene", plain, &result);
    }
    for (int i = 0; i < _i % 4; i++) {
        update(0);
    }
    stop_game();
    assert_scene(&result, HTCH_SHUT_DOWN);
}
END_TEST

/* [C3] [P4] The pool never has more objects than its max. */
START_TEST(a_scene_recycles_in_its_last_update) {
    set_policy(open_pool(coin), (htch_policy){.max = 3, .when_full = HTCH_WHEN_FULL_RECYCLE});
    set_policy(open_pool(ship), (htch_policy){.max = 1, .when_full = HTCH_WHEN_FULL_RECYCLE});
    spawn_named(coin, "a", (htch_spawn_desc){.parent = spawn(ship)});
    const htch_instance kept = spawn_named(coin, "b", (htch_spawn_desc){0});
    const scene_outcome *level = spawn_entries(
        "{'prefab': '@ship.prefab', 'components': {'gear': {'target': '#last'}}}," COIN
        ", {'prefab': '@coin.prefab', 'name': 'last'}",
        plain);
    assert_scene(level, HTCH_OK);
    assert_mentions(game.trace, "despawn:a(recycled)");
    assert_state(kept, HTCH_ACTIVE);
    ck_assert_uint_eq(gear_of(level->instances[0])->target.id, level->instances[2].id);
    ck_assert_uint_eq(stats_of(coin).created, 3);
    forget_trace();
    assert_scene(spawn_entries(COIN "," COIN "," COIN "," COIN, plain), HTCH_FULL);
}
END_TEST

static bool refuse_ships(const htch_hook_event *event) {
    return !is_named(event, "ship") || htch_fail("no more ships");
}

/* [P3] [C4] The coin's victim has no object to give, so one was made before the ship failed. */
START_TEST(an_update_sheds_what_a_failed_scene_made) {
    const htch_policy policy = {.max = 1, .when_full = HTCH_WHEN_FULL_RECYCLE, .single_use = true};
    set_policy(open_pool(ship), policy);
    set_policy(open_pool(coin), policy);
    const htch_instance old = spawn(coin);
    spawn(ship);
    game.on_create = refuse_ships;
    const scene_outcome *level = spawn_entries(COIN ", {'prefab': '@ship.prefab'}", plain);
    assert_scene(level, HTCH_HOOK_FAILED);
    assert_mentions(level->error, "instances[1]");
    update(0);
    assert_state(old, HTCH_ACTIVE);
    assert_counts(coin, 1, 0, 0);
}
END_TEST

static void end_everything(const htch_hook_event *event) {
    htch_despawn_all(event->world);
}

/* [S10] [C4] A scene's own hook ends its instances. A victim's hook cancels it. */
START_TEST(hooks_may_end_everything) {
    game.on_spawn = end_everything;
    const scene_outcome *level = spawn_entries(COIN ", {'prefab': '@ship.prefab'}", plain);
    assert_scene(level, HTCH_OK);
    assert_trace("spawn:coin despawn:coin(teardown)");
    assert_counts(ship, 0, 1, 0);

    game.on_spawn = NULL;
    game.on_despawn = end_everything;
    set_policy(coin, (htch_policy){.max = 1, .when_full = HTCH_WHEN_FULL_RECYCLE});
    spawn(coin);
    level = spawn_entries(COIN, plain);
    assert_scene(level, HTCH_CANCELLED);
    assert_counts(coin, 0, 1, 0);
}
END_TEST

static void end_own_life(const htch_hook_event *event) {
    despawn(event->instance);
}

/* [C3] [H3] [D7] Were the child to start, its hook could spawn into a level that has ended. */
START_TEST(an_entry_whose_parent_has_ended_never_starts) {
    game.on_spawn = _i == 0 ? end_own_life : end_everything;
    const scene_outcome *level = spawn_entries("{'prefab': '@coin.prefab', 'name': 'chest'},"
                                               "{'prefab': '@ship.prefab', 'parent': '#chest'}",
                                               plain);
    assert_scene(level, HTCH_OK);
    assert_trace(_i == 0 ? "spawn:coin despawn:coin(call)" : "spawn:coin despawn:coin(teardown)");
    assert_counts(ship, 0, 1, 0);
}
END_TEST

/* [C1] [C4] [S7] Reserved objects have the scene's values already, and a later life must not. */
START_TEST(a_failed_scene_leaves_no_value_behind) {
    open_pool(coin);
    const char *entry = "{'prefab': '@coin.prefab', 'components': {'probe': {'name': 'gold', "
                        "'value': 7}, 'gear': {'mode': 'up'}}}";
    assert_scene(spawn_entries(entry, plain), HTCH_BAD_DATA);
    const size_t bytes = stats_of(coin).bytes;
    assert_scene(spawn_entries(entry, plain), HTCH_BAD_DATA);
    ck_assert_uint_eq(stats_of(coin).bytes, bytes);
    const probe *next = probe_of(spawn(coin));
    ck_assert_str_eq(next->name, "coin");
    ck_assert_int_eq(next->value, 0);
}
END_TEST

/* [C1] [P1] The pool gets a timer and starts to recycle after some entries were reserved. */
START_TEST(a_scene_follows_the_latest_policy) {
    scene_outcome result;
    reserve_slowly(&result);
    set_policy(coin,
               (htch_policy){.auto_despawn = 3, .max = 7, .when_full = HTCH_WHEN_FULL_RECYCLE});
    wait_for_requests();
    assert_scene(&result, HTCH_OK);
    spawn(coin);
    assert_state(result.instances[1], HTCH_DEAD);
    update(3);
    ck_assert_uint_eq(stats_of(coin).live, 0);
}
END_TEST

static size_t count_in_log(const char *part) {
    size_t count = 0;
    for (const char *at = game.log; (at = strstr(at, part)) != NULL; at++) {
        count++;
    }
    return count;
}

/* [C7] */
START_TEST(a_lenient_scene_skips_what_is_gone) {
    static const char old_coin[] =
        "{'prefab': '@coin.prefab', 'children': {'glow': {}}, 'components': {'wings': {},"
        " 'gear': {'mode': 'up', 'shine': 1, 'worth': 0.5, 'skin': '@old.png', 'weight': 2,"
        " 'target': '#cart'}}}";
    char entries[1024];
    (void)snprintf(
        entries, sizeof entries,
        "%s, %s, {'prefab': '@cart.prefab', 'name': 'cart', 'transform': {'position':"
        " [5, 0]}}, {'prefab': '@ship.prefab', 'node': 'mast'},"
        " {'prefab': '@coin.prefab', 'parent': '#cart', 'transform': {'position': [1, 0]}}",
        old_coin, old_coin);
    const htch_scene_desc lenient = {.lenient = true};
    const scene_outcome *level = spawn_entries(entries, lenient);
    assert_scene(level, HTCH_OK);
    ck_assert_double_eq(gear_of(level->instances[1])->weight, 2);
    ck_assert_uint_eq(gear_of(level->instances[1])->target.id, 0);
    ck_assert_uint_eq(level->instances[2].id | level->instances[3].id, 0);
    ck_assert_float_eq(position_of(level->instances[4]).x, 6);
    ck_assert_uint_eq(count_in_log("(skipped)"), 8);
    level = spawn_text("{\"hatchery_scene\": 1, \"instances\": [", lenient);
    assert_scene(level, HTCH_BAD_DATA);
}
END_TEST

typedef struct bag {
    htch_items things; /* of htch_asset */
    htch_pool hands[2];
    htch_instance friends[2];
} bag;

static htch_component register_bag(void) {
    static const htch_field fields[] = {
        {"things", offsetof(bag, things), sizeof(htch_items), HTCH_FIELD_LIST, 1, NULL},
        {"hands", offsetof(bag, hands), 2 * sizeof(htch_pool), HTCH_FIELD_POOL, 2, NULL},
        {"friends", offsetof(bag, friends), 2 * sizeof(htch_instance), HTCH_FIELD_INSTANCE, 2,
         NULL},
    };
    static const htch_field thing = {"", 0, sizeof(htch_asset), HTCH_FIELD_ASSET, 1, NULL};
    const htch_component_desc desc = {
        .name = "bag", .size = sizeof(bag), .fields = fields, .field_count = COUNT_OF(fields)};
    const htch_field_desc things = {
        .item_size = sizeof(htch_asset), .item_fields = &thing, .item_field_count = 1};
    htch_component bags;
    assert_ok(htch_component_register(game.world, &desc, &bags));
    assert_ok(htch_field_describe(game.world, bags, "things", &things));
    return bags;
}

/* [C7] A patch that removes one item does not empty the player's inventory. */
START_TEST(a_lenient_scene_skips_only_the_item_that_is_gone) {
    const htch_component bags = register_bag();
    put_texture("sword.png");
    put_prefab("hero.prefab",
               "{'components': {'bag': {'hands': ['@coin.prefab', '@coin.prefab']}}}");
    const scene_outcome *level = spawn_entries(
        COIN ", {'prefab': '@hero.prefab', 'components': {'bag': {'things': ['@wand.png', "
             "'@sword.png', '@wand.png'], 'hands': ['@torch.prefab', '@ship.prefab'], "
             "'friends': ['#nobody', '#']}}}",
        (htch_scene_desc){.lenient = true});
    assert_scene(level, HTCH_OK);
    const bag *kept = htch_get(game.world, level->instances[1], bags);
    ck_assert_uint_eq(kept->things.count, 1);
    ck_assert_str_eq(htch_asset_key(game.assets, *(const htch_asset *)kept->things.items),
                     "sword.png");
    ck_assert_uint_eq(kept->hands[0].id, coin.id);
    ck_assert_uint_eq(kept->hands[1].id, ship.id);
    ck_assert_uint_eq(kept->friends[0].id, 0);
    ck_assert_uint_eq(kept->friends[1].id, level->instances[1].id);
    ck_assert_uint_eq(count_in_log("wand.png, or a file that it needs, was not found"), 1);
    ck_assert_uint_eq(count_in_log("torch.prefab, or a file that it needs, was not found"), 1);
}
END_TEST

/* [C7] [V4] */
START_TEST(a_skipped_instance_in_an_array_is_the_prefabs) {
    const htch_component bags = register_bag();
    put_prefab("hero.prefab",
               "{'components': {'bag': {'friends': ['#/pet', '#/pet']}}, 'children': {'pet': {}}}");
    const scene_outcome *level = spawn_entries(
        "{'prefab': '@hero.prefab', 'components': {'bag': {'friends': ['#/gone', null]}}}",
        (htch_scene_desc){.lenient = true});
    assert_scene(level, HTCH_OK);
    const bag *kept = htch_get(game.world, level->instances[0], bags);
    ck_assert_uint_eq(kept->friends[0].id, child_of(level->instances[0], "pet").id);
    ck_assert_uint_eq(kept->friends[1].id, 0);
}
END_TEST

/* [C7] The cart is gone in one case, and only its seat in the other. */
START_TEST(an_entry_under_a_lost_child_keeps_its_place) {
    if (_i == 1) {
        put_prefab("cart.prefab", "{}");
    }
    const scene_outcome *level =
        spawn_entries("{'prefab': '@cart.prefab', 'name': 'cart', 'transform': {'position':"
                      " [100, 0]}, 'children': {'seat': {'transform': {'position': [20, 0]}}}},"
                      "{'prefab': '@coin.prefab', 'parent': '#cart/seat', 'transform':"
                      " {'position': [1, 0]}}",
                      (htch_scene_desc){.lenient = true});
    assert_scene(level, HTCH_OK);
    htch_transform global;
    assert_ok(htch_get_global_transform(game.world, level->instances[1], &global));
    ck_assert_float_eq(global.position.x, 121);
}
END_TEST

/* [C7] Were each skip to search the whole file for its path, this would take minutes. */
START_TEST(every_entry_of_a_large_scene_may_be_skipped_in_part) {
    static const char entry[] = "{'prefab': '@coin.prefab', 'components': {'gear': {'old': 1}}},";
    const size_t count = 50000;
    const size_t length = sizeof entry - 1;
    char *entries = calloc(count + 1, length);
    ck_assert_ptr_nonnull(entries);
    for (size_t i = 0; i < count; i++) {
        memcpy(entries + i * length, entry, length);
    }
    put_prefab("coin.prefab", "{'components': {'gear': {}}}");
    const scene_outcome *level = spawn_entries(entries, (htch_scene_desc){.lenient = true});
    free(entries);
    assert_scene(level, HTCH_OK);
    ck_assert_uint_eq(stats_of(coin).live, count);
    ck_assert_uint_eq(count_in_log("(skipped)"), 1);
    assert_mentions(game.log, "level.scene:2:52: components.gear.old: unknown field");
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_checked_fixture(tests, define_prefabs, NULL);
    tcase_add_test(tests, entries_get_their_values);
    tcase_add_test(tests, a_null_child_does_not_spawn);
    tcase_add_test(tests, entries_have_groups_timers_and_states);
    tcase_add_test(tests, names_reach_earlier_and_later_entries);
    tcase_add_loop_test(tests, a_bad_scene_leaves_nothing, 0, COUNT_OF(bad_entries));
    tcase_add_test(tests, the_version_is_checked_first);
    tcase_add_test(tests, other_json_is_no_scene);
    tcase_add_test(tests, the_file_is_read_afresh);
    tcase_add_test(tests, a_scene_is_reserved_over_several_updates);
    tcase_add_loop_test(tests, a_change_of_source_does_not_fail_a_scene, 0, 2);
    tcase_add_test(tests, a_reference_is_read_once);
    tcase_add_loop_test(tests, a_teardown_cancels_a_reserved_scene, 0, 3);
    tcase_add_loop_test(tests, a_teardown_cancels_an_unread_scene, 0, 3);
    tcase_add_loop_test(tests, a_lone_node_is_matched_by_its_own_pool, 0, 2);
    tcase_add_test(tests, a_scene_and_the_game_keep_their_own_opens);
    tcase_add_test(tests, a_cancelled_scene_stops_loading);
    tcase_add_test(tests, a_teardown_refuses_a_scene);
    tcase_add_loop_test(tests, shutdown_completes_a_scene, 0, 5);
    tcase_add_test(tests, a_scene_recycles_in_its_last_update);
    tcase_add_test(tests, an_update_sheds_what_a_failed_scene_made);
    tcase_add_test(tests, hooks_may_end_everything);
    tcase_add_loop_test(tests, an_entry_whose_parent_has_ended_never_starts, 0, 2);
    tcase_add_test(tests, a_failed_scene_leaves_no_value_behind);
    tcase_add_test(tests, a_scene_follows_the_latest_policy);
    tcase_add_test(tests, a_lenient_scene_skips_what_is_gone);
    tcase_add_test(tests, a_lenient_scene_skips_only_the_item_that_is_gone);
    tcase_add_test(tests, a_skipped_instance_in_an_array_is_the_prefabs);
    tcase_add_loop_test(tests, an_entry_under_a_lost_child_keeps_its_place, 0, 2);
    tcase_add_test(tests, every_entry_of_a_large_scene_may_be_skipped_in_part);
}
