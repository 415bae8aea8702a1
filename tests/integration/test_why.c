/* htch_asset_why, with each kind of holder. */
#include <stdio.h>
#include <string.h>

#include "support/maps.h"
#include "support/scene_fixture.h"
#include "support/why.h"

#define USES_HULL "'components': {'body': {'image': '@hull.tga'}}"
#define SWEEP                                                                                      \
    "The next sweep frees it: in 300 s, at a sweep weight of 10 (now 0), or at "                   \
    "htch_assets_sweep.\n"

static const char *why_key(const char *key) {
    ck_assert_pstr_eq(audit_holders(game.assets, true), NULL);
    return why(game.assets, htch_asset_find(game.assets, key));
}

#define assert_why(key, expected) ck_assert_str_eq(why_key(key), expected)

static htch_pool put_ship(const char *policy) {
    put_texture("hull.tga");
    return put_prefab("ship.prefab", "{'pool': {%s}, " USES_HULL "}", policy);
}

/* [I2] */
START_TEST(each_chain_is_told_with_its_counts) {
    const htch_pool ship = open_pool(put_ship(""));
    const htch_asset hull = load_asset("hull.tga");
    assert_ok(htch_asset_retain(game.assets, hull));
    assert_ok(htch_spawn_many(game.world, ship, NULL, 3, NULL, NULL));
    const htch_pool dock = put_linking("dock.prefab", "ship.prefab");
    assert_ok(htch_spawn_async(game.world, dock, NULL, NULL));
    wait_for_requests();
    assert_ok(htch_spawn_async(game.world, ship, NULL, NULL));
    assert_why("hull.tga",
               "hull.tga is held by\n"
               "  the game (2 references)\n"
               "  ship.prefab, which is held by\n"
               "    the pool of ship.prefab (1 open, 3 live instances, 1 pending spawn)\n"
               "    a link from dock.prefab, which is held by\n"
               "      the pool of dock.prefab (1 live instance)\n");
}
END_TEST

/* [I2] Loading a prefab as a plain asset does not follow its links, so that keeps none of them. */
START_TEST(what_nothing_keeps_says_what_will_free_it) {
    put_ship("");
    put_linking("dock.prefab", "ship.prefab");
    load_asset("dock.prefab");
    assert_ok(htch_load(game.assets, "ship.prefab", NULL));
    assert_why("ship.prefab", "Nothing holds ship.prefab.\n" SWEEP);
    assert_why("hull.tga", "hull.tga is held by\n"
                           "  ship.prefab, which nothing holds\n"
                           "So nothing keeps it.\n" SWEEP);

    game.now += 100;
    assert_ok(htch_assets_set_memory_budget(game.assets, 1000000));
    assert_mentions(why_key("hull.tga"), "in 200 s");
    assert_mentions(why_key("hull.tga"), "budget of 1000000 bytes");
    assert_ok(htch_assets_add_weight(game.assets, 10));
    assert_mentions(why_key("hull.tga"), "due in the next update");
}
END_TEST

/* [I2] */
START_TEST(a_pool_that_is_not_in_use_says_when_it_goes) {
    const htch_pool ship = open_pool(put_ship("'prewarm': 4"));
    close_pool(ship);
    update(18);
    assert_mentions(why_key("hull.tga"), "(not in use, 4 idle objects, released in 12 s)");
    set_policy(ship, (htch_policy){.trim_interval = 1});
    assert_mentions(why_key("hull.tga"), "released 30 s after the last of them is trimmed");
    set_policy(ship, (htch_policy){.memory_release_ttl = HTCH_FOREVER});
    assert_mentions(why_key("hull.tga"), "never released");
}
END_TEST

/* [I2] [H4] */
START_TEST(a_detached_child_and_a_linked_open_are_told) {
    put_texture("hull.tga");
    const htch_pool ship = put_prefab("ship.prefab", "{'children': {'gun': {" USES_HULL "}}}");
    const htch_pool dock = put_linking("dock.prefab", "ship.prefab");
    assert_ok(htch_pool_open_linked(game.world, dock, NULL));
    wait_for_requests();
    const htch_instance root = spawn(ship);
    assert_ok(htch_set_parent(game.world, child_of(root, "gun"), (htch_instance){0}));
    despawn(root);
    assert_mentions(why_key("hull.tga"),
                    "    the pool of ship.prefab (1 live child), which is held by\n"
                    "      a linked open of dock.prefab\n");
}
END_TEST

/* [I2] [A10] */
START_TEST(instances_of_an_earlier_version_keep_its_assets_and_links) {
    put_texture("hull.tga");
    put_prefab("shot.prefab", "{}");
    const htch_pool ship = open_pool(put_prefab(
        "ship.prefab", "{'components': {'body': {'image': '@hull.tga', 'link': '@shot.prefab'}}}"));
    assert_ok(htch_spawn_many(game.world, ship, NULL, 2, NULL, NULL));
    put_prefab("ship.prefab", "{}");
    assert_ok(htch_assets_refresh(game.assets));
    wait_for_requests();
    assert_why("hull.tga", "hull.tga is held by\n"
                           "  an earlier version of the pool of ship.prefab (2 instances)\n");
    assert_why("shot.prefab",
               "shot.prefab is held by\n"
               "  a link from an earlier version of the pool of ship.prefab (2 instances)\n");
}
END_TEST

/* [I2] [V5] */
START_TEST(values_that_were_set_are_told) {
    put_ship("");
    assert_ok(htch_load(game.assets, "ship.prefab", NULL));
    const htch_pool rock = open_prefab("rock", "");
    for (int i = 0; i < 2; i++) {
        assert_ok(htch_set_json(game.world, spawn(rock),
                                "{\"components\": {\"body\": {\"image\": \"@hull.tga\"}}}"));
    }
    assert_ok(htch_set_json(game.world, spawn(rock),
                            "{\"components\": {\"body\": {\"link\": \"@ship.prefab\"}}}"));
    assert_mentions(why_key("hull.tga"), "gave to instances of rock.prefab (2 references)\n");
    assert_mentions(why_key("hull.tga"), "gave to instances of rock.prefab (1 reference)\n");
}
END_TEST

static size_t held_reads;

static htch_status hold_slow_file(const char *key, void *user) {
    (void)user;
    held_reads += strcmp(key, "slow.tga") == 0;
    return strcmp(key, "slow.tga") == 0 ? HTCH_NOT_LOADED : HTCH_OK;
}

/* [I2] */
START_TEST(loads_under_way_are_told) {
    put_texture("hull.tga");
    assert_ok(htch_load(game.assets, "hull.tga", NULL));
    put_texture("slow.tga");
    const htch_pool ship = put_prefab(
        "ship.prefab",
        "{" USES_HULL ", 'children': {'a': {'components': {'body': {'image': '@slow.tga'}}}}}");
    assert_ok(htch_assets_on_read(game.assets, hold_slow_file, NULL));
    assert_ok(htch_load_async(game.assets, "ship.prefab", NULL, NULL));
    assert_ok(htch_spawn_async(game.world, ship, NULL, NULL));
    update_until(&held_reads, 1);
    assert_why("hull.tga", "hull.tga is held by\n"
                           "  ship.prefab (still loading), which is held by\n"
                           "    the game's load of ship.prefab, until it completes\n"
                           "    the pool of ship.prefab (loading, 1 pending spawn)\n");
}
END_TEST

/* [I2] */
START_TEST(a_scene_that_is_loading_is_told) {
    put_ship("");
    put_texture("slow.tga");
    assert_ok(htch_load(game.assets, "ship.prefab", NULL));
    put_scene("level.scene",
              "{'prefab': '@ship.prefab', " USES_HULL "},"
              "{'prefab': '@ship.prefab', 'components': {'body': {'image': '@slow.tga'}}}");
    assert_ok(htch_assets_on_read(game.assets, hold_slow_file, NULL));
    assert_ok(htch_scene_spawn(game.world, "level.scene", NULL));
    update_until(&held_reads, 3);
    assert_why("hull.tga", "hull.tga is held by\n"
                           "  the scene level.scene, until it has spawned\n"
                           "  ship.prefab, which is held by\n"
                           "    the pool of ship.prefab, which is held by\n"
                           "      the scene level.scene, until it has spawned\n");
}
END_TEST

/* [I2] */
START_TEST(every_world_is_asked) {
    open_pool(put_ship(""));
    htch_world *menu = add_world(NULL);
    assert_ok(htch_spawn(menu, htch_pool_of(menu, "ship.prefab"), NULL, NULL));
    assert_why("ship.prefab", "ship.prefab is held by\n"
                              "  the pool of ship.prefab (1 open) in world 1\n"
                              "  the pool of ship.prefab (1 live instance) in world 2\n");
    assert_ok(htch_world_destroy(menu));
}
END_TEST

/* [I2] */
START_TEST(a_cycle_of_links_ends) {
    put_linking("a.prefab", "b.prefab");
    open_pool(put_linking("b.prefab", "a.prefab"));
    assert_why("a.prefab", "a.prefab is held by\n"
                           "  a link from b.prefab, which is held by\n"
                           "    the pool of b.prefab (1 open)\n"
                           "    a link from a.prefab (see above)\n");
}
END_TEST

/* [I2] [V7] */
START_TEST(a_cycle_through_a_games_own_asset_keeps_nothing) {
    register_maps();
    put_map("cave.map", "cave l:portal.prefab");
    const htch_pool portal = put_holding("portal.prefab", "cave.map");
    assert_ok(htch_load(game.assets, "cave.map", NULL));
    assert_why("cave.map", "cave.map is held by\n"
                           "  portal.prefab, which is held by\n"
                           "    a link from cave.map, which nothing keeps\n"
                           "So nothing keeps it.\n" SWEEP);
    open_pool(portal);
    assert_why("cave.map", "cave.map is held by\n"
                           "  portal.prefab, which is held by\n"
                           "    a link from cave.map (see above)\n"
                           "    the pool of portal.prefab (1 open)\n");
}
END_TEST

/* [I2] [V7] Both the manager and the world hold what lies on the way to a link. */
START_TEST(a_chain_through_a_games_own_assets_is_told_once) {
    register_maps();
    put_ship("");
    put_map("room.map", "room l:ship.prefab d:hull.tga");
    put_map("cave.map", "cave d:room.map");
    open_pool(put_holding("door.prefab", "cave.map"));
    assert_why("hull.tga", "hull.tga is held by\n"
                           "  room.map, which is held by\n"
                           "    cave.map, which is held by\n"
                           "      door.prefab, which is held by\n"
                           "        the pool of door.prefab (1 open)\n"
                           "  ship.prefab, which is held by\n"
                           "    a link from room.map (see above)\n");
}
END_TEST

/* [I2] [V7] The cave fails to reload, and so keeps the version of its base that it points into. */
START_TEST(an_old_base_is_followed_to_what_was_made_from_it) {
    register_maps();
    put_texture("hull.tga");
    put_map("base.map", "base d:hull.tga");
    put_map("cave.map", "cave b:base.map");
    load_asset("cave.map");
    put_map("base.map", "base");
    put_map("cave.map", "bad b:base.map");
    refresh_and_wait();
    assert_why("hull.tga", "hull.tga is held by\n"
                           "  base.map (an earlier version), which is held by\n"
                           "    cave.map, which is held by\n"
                           "      the game (1 reference)\n");
}
END_TEST

static size_t count_of(const char *text, const char *word) {
    size_t count = 0;
    for (; (text = strstr(text, word)) != NULL; text++) {
        count++;
    }
    return count;
}

/* [I2] There are 2^200 chains, and each prefab is explained once. */
START_TEST(a_deep_lattice_takes_a_line_for_each_link) {
    enum {
        LAYERS = 200
    };
    put_prefab("a0.prefab", "{}");
    put_prefab("b0.prefab", "{}");
    htch_pool top = {0};
    for (int i = 2; i < 2 * (LAYERS + 1); i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "%c%d.prefab", "ab"[i % 2], i / 2);
        top = put_prefab(key,
                         "{'components': {'body': {'link': '@a%d.prefab'}}, 'children': {'x': "
                         "{'components': {'body': {'link': '@b%d.prefab'}}}}}",
                         i / 2 - 1, i / 2 - 1);
    }
    open_pool(top);
    const char *text = why(game.assets, htch_asset_find(game.assets, "a0.prefab"));
    ck_assert_uint_eq(count_of(text, "a link from"), 4 * LAYERS - 4);
    ck_assert_uint_eq(count_of(text, "held by\n"), (size_t)2 * LAYERS);
    ck_assert_uint_eq(count_of(text, "the pool of b200.prefab (1 open)"), 1);
    ck_assert_uint_lt(strlen(text), (size_t)300 * LAYERS);
}
END_TEST

/* [I2] */
START_TEST(the_holder_that_matters_stands_out_of_a_crowd) {
    put_texture("hull.tga");
    for (int i = 0; i < 100; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "p%d.prefab", i);
        put_prefab(key, "{" USES_HULL "}");
        assert_ok(htch_load(game.assets, key, NULL));
    }
    load_asset("p77.prefab");
    const char *text = why_key("hull.tga");
    assert_mentions(text, "hull.tga is held by\n  p77.prefab, which is held by\n    the game");
    assert_mentions(text, "  and 89 more that nothing keeps\n");
    ck_assert_uint_eq(count_of(text, "\n"), 14);
}
END_TEST

/* [I2] A key can neither forge a line nor command a terminal. */
START_TEST(keys_stay_text) {
    const char *key = "a%s\n  the game\x1b[0m.txt";
    assert_ok(htch_put(game.assets, key, "x", 1));
    load_asset(key);
    assert_why(key, "a%s\\n  the game\\x1b[0m.txt is held by\n  the game (1 reference)\n");
}
END_TEST

/* --- Random play --- */

#define KINDS 6

static uint64_t dice;
static htch_world *worlds[2];
static htch_instance lives[2][16];
static size_t explained;

static uint32_t below(uint32_t bound) {
    dice = dice * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(dice >> 33) % bound;
}

static const char *any_key(const char *extension) {
    static char key[32];
    (void)snprintf(key, sizeof key, "%u.%s", below(KINDS), extension);
    return key;
}

/* Links form cycles, and now and then the child names a texture that is missing. */
static void edit_prefab(const char *key) {
    const uint32_t max = 1 + below(9);
    const uint32_t image = below(KINDS);
    const uint32_t link = below(KINDS);
    put_prefab(key,
               "{'base': '@base.prefab', 'pool': {'max': %u, 'when_full': 'recycle'},"
               "'components': {'body': {'image': '@%u.tga', 'link': '@%u.prefab'}},"
               "'children': {'gun': {'components': {'body': {'image': '@%u.tga'}}}}}",
               max, image, link, below(KINDS * 8 + 1) / 8);
}

static void any_values(char *text, size_t size) {
    const uint32_t image = below(KINDS);
    (void)snprintf(text, size,
                   "\"components\": {\"body\": {\"image\": \"@%u.tga\", \"link\": \"@%u.prefab\"}}",
                   image, below(KINDS));
}

static void spawn_any_scene(htch_world *world) {
    char entries[2048] = "";
    for (size_t used = 0, left = 1 + below(4); left > 0; left--) {
        char values[128];
        any_values(values, sizeof values);
        used += (size_t)snprintf(entries + used, sizeof entries - used, "{'prefab': '@%s', %s},",
                                 any_key("prefab"), values);
    }
    put_scene("level.scene", entries);
    (void)htch_scene_spawn(world, "level.scene", NULL);
}

static void set_any_values(htch_world *world, htch_instance instance) {
    char values[128];
    char json[160];
    any_values(values, sizeof values);
    (void)snprintf(json, sizeof json, "{%s}", values);
    (void)htch_set_json(world, instance, json);
}

/* A call may be refused, and then it changes nothing. */
static void make_any_call(void) {
    const uint32_t number = below(2);
    htch_world *world = worlds[number];
    htch_instance *life = &lives[number][below(16)];
    const htch_pool pool = htch_pool_of(world, any_key("prefab"));
    const char *key = any_key(below(2) == 0 ? "prefab" : "tga");
    const uint32_t call = below(24);
    if (call < 4) {
        (void)htch_despawn(world, *life);
        (void)htch_spawn_async(world, pool, NULL, life);
    } else if (call == 4) {
        (void)htch_set_parent(world, htch_get_child(world, *life, "gun"), (htch_instance){0});
    } else if (call == 5) {
        (void)(below(2) == 0 ? htch_pool_open : htch_pool_open_linked)(world, pool, NULL);
    } else if (call < 9) {
        (void)htch_pool_close(world, pool);
    } else if (call < 11) {
        set_any_values(world, *life);
    } else if (call == 11) {
        spawn_any_scene(world);
    } else if (call == 12) {
        (void)htch_load_async(game.assets, key, NULL, NULL);
        (void)htch_asset_retain(game.assets, htch_asset_find(game.assets, key));
    } else if (call < 15) {
        (void)htch_asset_release(game.assets, htch_asset_find(game.assets, key));
    } else if (call == 15) {
        edit_prefab(any_key("prefab"));
    } else if (call == 16) {
        put_texture(any_key("tga"));
        assert_ok(htch_assets_refresh(game.assets));
    } else if (call == 17) {
        (void)htch_despawn_pool(world, pool);
    } else if (call == 18) {
        assert_ok(below(2) == 0 ? htch_assets_sweep(game.assets) : htch_wait(world, 10));
    } else {
        assert_ok(htch_update(world, below(12)));
    }
}

static void audit(bool is_at_rest) {
    const char *wrong = audit_holders(game.assets, is_at_rest);
    if (wrong != NULL) {
        ck_abort_msg("the holds do not add up in:\n%.1500s", wrong);
    }
    explained += htch_assets_loaded(game.assets, NULL, 0);
}

static void audit_in_hook(const char *what) {
    game.log[0] = '\0';
    if (strcmp(what, "log") != 0) {
        audit(false);
    }
}

/* [I2] After each call, and in the manager's hooks, every hold on every asset is accounted for. */
START_TEST(the_holds_add_up_in_random_play) {
    dice = (uint64_t)_i;
    worlds[0] = game.world;
    worlds[1] = add_world(NULL);
    game.tick = _i % 2 == 0 ? 0 : 0.001;
    put_prefab("base.prefab", "{}");
    for (char texture[] = "0.tga", prefab[] = "0.prefab"; texture[0] < '0' + KINDS; texture[0]++) {
        prefab[0] = texture[0];
        put_texture(texture);
        edit_prefab(prefab);
    }
    game.on_manager_event = audit_in_hook;
    for (int i = 0; i < 250; i++) {
        make_any_call();
        audit(true);
    }
    ck_assert_uint_gt(explained, 0);
    assert_ok(htch_world_destroy(worlds[1]));
}
END_TEST

/* --- Misuse and shutdown --- */

static void try_calls(const char *text, size_t size, void *user) {
    ck_assert_uint_eq(strlen(text), size);
    assert_status(htch_assets_sweep(game.assets), HTCH_INVALID);
    ck_assert_uint_eq(htch_assets_loaded(game.assets, NULL, 0), 1);
    trace("%s", why(game.assets, *(const htch_asset *)user));
}

/* [I2] [G4] [V8] */
START_TEST(misuse_is_refused) {
    put_texture("hull.tga");
    htch_asset hull = load_asset("hull.tga");
    assert_status(htch_asset_why(NULL, hull, try_calls, NULL), HTCH_INVALID);
    assert_status(htch_asset_why(game.assets, hull, NULL, NULL), HTCH_INVALID);
    assert_ok(htch_asset_why(game.assets, hull, try_calls, &hull));
    assert_trace("hull.tga is held by\n  the game (1 reference)\n");
    assert_ok(htch_asset_release(game.assets, hull));
    assert_ok(htch_assets_sweep(game.assets));
    assert_status(htch_asset_why(game.assets, hull, try_calls, NULL), HTCH_STALE);
    assert_status(htch_asset_why(game.assets, (htch_asset){0}, try_calls, NULL), HTCH_STALE);
}
END_TEST

static void note_info(htch_log_level level, const char *message, void *user) {
    (void)user;
    trace("%s: %s", level == HTCH_LOG_INFO ? "info" : "louder", message);
}

/* [I2] Either the world or the manager may go first. An open that is cut short needs no close. */
START_TEST(shutdown_names_the_opens_that_were_never_closed) {
    htch_assets *assets = NULL;
    htch_world *world = NULL;
    assert_ok(htch_assets_create(&(htch_assets_desc){.log = note_info}, &assets));
    assert_ok(htch_world_create(assets, NULL, &world));
    const char *const keys[] = {"left.prefab", "left.prefab", "closed.prefab"};
    for (size_t i = 0; i < 3; i++) {
        assert_ok(htch_put(assets, keys[i], "{}", 2));
        assert_ok(htch_pool_open(world, htch_pool_of(world, keys[i]), NULL));
    }
    assert_ok(htch_wait(world, HTCH_FOREVER));
    assert_ok(htch_pool_close(world, htch_pool_of(world, "closed.prefab")));
    assert_ok(htch_pool_open(world, htch_pool_of(world, "late.prefab"), NULL));
    assert_ok(_i == 0 ? htch_world_destroy(world) : htch_assets_destroy(assets));
    assert_ok(_i == 0 ? htch_assets_destroy(assets) : htch_world_destroy(world));
    assert_trace(
        "info: left.prefab: 2 opens were never closed, so the pool stayed loaded to the end");
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, each_chain_is_told_with_its_counts);
    tcase_add_test(tests, what_nothing_keeps_says_what_will_free_it);
    tcase_add_test(tests, a_pool_that_is_not_in_use_says_when_it_goes);
    tcase_add_test(tests, a_detached_child_and_a_linked_open_are_told);
    tcase_add_test(tests, instances_of_an_earlier_version_keep_its_assets_and_links);
    tcase_add_test(tests, values_that_were_set_are_told);
    tcase_add_test(tests, loads_under_way_are_told);
    tcase_add_test(tests, a_scene_that_is_loading_is_told);
    tcase_add_test(tests, every_world_is_asked);
    tcase_add_test(tests, a_cycle_of_links_ends);
    tcase_add_test(tests, a_cycle_through_a_games_own_asset_keeps_nothing);
    tcase_add_test(tests, a_chain_through_a_games_own_assets_is_told_once);
    tcase_add_test(tests, an_old_base_is_followed_to_what_was_made_from_it);
    tcase_add_test(tests, a_deep_lattice_takes_a_line_for_each_link);
    tcase_add_test(tests, the_holder_that_matters_stands_out_of_a_crowd);
    tcase_add_test(tests, keys_stay_text);
    tcase_add_loop_test(tests, the_holds_add_up_in_random_play, 0, 4);
    tcase_add_test(tests, misuse_is_refused);
    tcase_add_loop_test(tests, shutdown_names_the_opens_that_were_never_closed, 0, 2);
}
