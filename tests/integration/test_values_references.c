/* What a game's own type can refer to with htch_decode_refer. */
#include "support/maps.h"
#include "support/test_allocator.h"

static void trace_reference(const htch_reference *reference, void *user) {
    (void)user;
    trace("%d:%s", (int)reference->kind, reference->key);
}

/* [V7] */
START_TEST(each_reference_takes_one_place) {
    put_texture("a.png");
    put_linking("bat.prefab", "bat.prefab");
    put_map("maps/a.map", "a f:./next.map l:bat.prefab d:../a.png");
    const htch_asset asset = load_asset("maps/a.map");
    const level_map *map = map_of(asset);
    ck_assert(map->count == 3 && map->places[0].id == 0);
    ck_assert_str_eq(htch_asset_key(game.assets, map->places[1]), "bat.prefab");
    ck_assert_str_eq(htch_asset_key(game.assets, map->places[2]), "a.png");
    assert_ok(htch_inspect(game.assets, "maps/a.map", trace_reference, NULL));
    assert_trace("4:maps/next.map 3:bat.prefab 1:a.png");
    assert_ok(htch_asset_release(game.assets, asset));
}

static const struct {
    const char *text;
    htch_status status;
    const char *message;
} faults[] = {
    {"a l:a.png", HTCH_BAD_DATA, "a link is to a prefab"},
    {"a ?:a.png", HTCH_BAD_DATA, "not an htch_reference_kind"},
    {"a !:a.png", HTCH_BAD_DATA, "not an htch_reference_kind"},
    {"a b:a.map", HTCH_BAD_DATA, "cycle"},
    {"a l:broken.prefab", HTCH_NOT_FOUND, "broken.prefab:1:34: gone.prefab: not found"},
    {"a d:owner.prefab", HTCH_BAD_DATA, "cycle"},
};

/* [V7] */
START_TEST(a_bad_reference_fails_the_load) {
    put_linking("broken.prefab", "gone.prefab");
    put_prefab("owner.prefab", "{'components': {'body': {'image': '@a.map'}}}");
    put_map("a.map", faults[_i].text);
    assert_status(htch_load(game.assets, "a.map", NULL), faults[_i].status);
    assert_mentions(htch_last_error(), faults[_i].message);
    assert_status(htch_decode_refer(NULL, "a.png", HTCH_REFERENCE_LINK), HTCH_INVALID);
}

/* [V7] */
START_TEST(links_can_be_spawned_while_the_game_or_a_pool_holds_the_asset) {
    const htch_pool bats = put_linking("bat.prefab", "egg.prefab");
    put_linking("egg.prefab", "chick.prefab");
    put_linking("chick.prefab", "bat.prefab");
    put_map("a.map", "a l:bat.prefab");
    const htch_asset asset = load_asset("a.map");
    if (_i == 1) {
        open_pool(put_prefab("cave.prefab", "{'components': {'body': {'image': '@a.map'}}}"));
        assert_ok(htch_asset_release(game.assets, asset));
    }
    assert_ok(htch_assets_sweep(game.assets));
    spawn(body_of(spawn(body_of(spawn(bats))->link))->link);
    if (_i == 0) {
        assert_ok(htch_asset_release(game.assets, asset));
    }
}

/* [V7] */
START_TEST(a_link_that_reloads_brings_its_new_links) {
    const htch_pool bats = put_prefab("bat.prefab", "{}");
    put_prefab("egg.prefab", "{}");
    put_map("a.map", "a l:bat.prefab");
    const htch_asset asset = load_asset("a.map");
    put_linking("bat.prefab", "egg.prefab");
    refresh_and_wait();
    assert_ok(htch_assets_sweep(game.assets));
    spawn(body_of(spawn(bats))->link);
    assert_ok(htch_asset_release(game.assets, asset));
}

/* [V7] */
START_TEST(a_base_reloads_what_derives_from_it_before_its_old_data_goes) {
    put_map("base.map", "old");
    put_map("mid.map", "mid b:base.map");
    put_map("top.map", "top b:mid.map");
    const htch_asset top = load_asset("top.map");
    put_map("base.map", "new");
    refresh_and_wait();
    ck_assert_str_eq(map_of(top)->base->base->name, "new");
    assert_trace("free:top(mid) free:mid(old) free:old()");
    assert_ok(htch_asset_release(game.assets, top));
}

/* [V7] */
START_TEST(a_base_keeps_its_old_data_for_one_that_cannot_reload) {
    put_map("base.map", "old");
    put_map("top.map", "top b:base.map");
    const htch_asset top = load_asset("top.map");
    put_map("top.map", "top d:gone.png");
    for (int i = 0; i < 2; i++) {
        put_map("base.map", "new");
        refresh_and_wait();
    }
    ck_assert_str_eq(map_of(top)->base->name, "old");
    forget_trace();
    assert_ok(htch_asset_release(game.assets, top));
    assert_ok(htch_assets_sweep(game.assets));
    assert_trace("free:top(old) free:old() free:new()");
}

#define UNKNOWN_COMPONENT "{'components': {'wings': {}}}"

/* [V7] [F3] */
START_TEST(a_link_that_does_not_fit_fails_the_pool_that_holds_the_asset) {
    put_linking("bat.prefab", "egg.prefab");
    put_prefab("egg.prefab", UNKNOWN_COMPONENT);
    put_map("a.map", "a l:bat.prefab");
    put_map("world.map", "world d:a.map");
    outcome opened = {0};
    request_open(put_holding("cave.prefab", "world.map"), 0, &opened);
    wait_for_requests();
    assert_outcome(opened, HTCH_BAD_DATA);
    assert_mentions(opened.error, "wings");
    assert_mentions(opened.error, "linked from bat.prefab:1:34; linked from a.map; needed by "
                                  "world.map; needed by cave.prefab");
    assert_status(htch_spawn(game.world, htch_pool_of(game.world, "a.map"), NULL, NULL),
                  HTCH_BAD_DATA);
}

/* [V7] [W7] */
START_TEST(a_linked_open_reaches_the_links_of_assets) {
    const htch_pool bats = put_prefab("bat.prefab", "{'pool': {'prewarm': 3}}");
    put_map("a.map", "a l:bat.prefab");
    assert_ok(htch_pool_open_linked(game.world, put_holding("cave.prefab", "a.map"), NULL));
    wait_for_requests();
    assert_counts(bats, 0, 3, 0);
}

/* [V7] [A9] The asset had links before, or gets its first. */
START_TEST(a_pool_checks_and_holds_the_links_that_a_reload_brings) {
    put_prefab("bat.prefab", "{}");
    const htch_pool eggs = put_prefab("egg.prefab", "{}");
    put_map("a.map", _i == 0 ? "old l:bat.prefab" : "old");
    const htch_instance cave = spawn(open_pool(put_holding("cave.prefab", "a.map")));
    put_map("a.map", "new l:egg.prefab");
    refresh_and_wait();
    ck_assert_str_eq(map_of(body_of(cave)->image)->name, "new");

    put_prefab("egg.prefab", UNKNOWN_COMPONENT);
    put_prefab("moth.prefab", UNKNOWN_COMPONENT);
    put_map("a.map", "newer l:moth.prefab");
    refresh_and_wait();
    assert_mentions(game.log, "the old version of egg.prefab stays");
    assert_mentions(game.log, "the old version of a.map stays");
    ck_assert_str_eq(map_of(body_of(cave)->image)->name, "new");
    spawn(eggs);
}

/* [V7] [A2] The game holds the asset, or a pool does. */
START_TEST(a_link_still_spawns_after_its_source_has_changed) {
    const htch_pool bats = put_linking("bat.prefab", "egg.prefab");
    put_holding("egg.prefab", "b.map");
    put_map("b.map", "b l:bat.prefab");
    put_map("a.map", "a l:bat.prefab");
    const htch_asset asset = load_asset("a.map");
    if (_i == 1) {
        open_pool(put_holding("cave.prefab", "a.map"));
        assert_ok(htch_asset_release(game.assets, asset));
    }
    put_prefab("bat.prefab", "{'components': {'body': {'health': 7}}}");
    put_map("b.map", "bad");
    assert_ok(htch_unput(game.assets, "egg.prefab"));
    const htch_instance bat = spawn(bats);
    ck_assert_int_eq(body_of(bat)->health, 100);
    ck_assert_str_eq(map_of(body_of(spawn(body_of(bat)->link))->image)->name, "b");

    /* [U9] The new source is not hidden by the old. */
    despawn(bat);
    ck_assert_int_eq(body_of(spawn(open_pool(bats)))->health, 7);
    if (_i == 0) {
        assert_ok(htch_asset_release(game.assets, asset));
    }
}

/* [V7] */
START_TEST(old_versions_of_a_base_do_not_pile_up) {
    put_map("base.map", "base");
    put_map("mid.map", "mid b:base.map");
    put_map("top.map", "top b:mid.map d:base.map");
    const htch_asset top = load_asset("top.map");
    for (int i = 0; i < 5; i++) {
        put_map("base.map", "base");
        put_map("top.map", i % 2 == 0 ? "top b:mid.map d:base.map" : "bad b:mid.map");
        refresh_and_wait();
        ck_assert_uint_eq(maps_in_use, i % 2 == 0 ? 3 : 5);
    }
    assert_ok(htch_asset_release(game.assets, top));
}

/* [V7] The reload of `shared` would close a cycle: shared, top, the old base, shared. */
START_TEST(a_reload_cannot_hold_itself_through_an_old_base) {
    put_map("shared.map", "shared");
    put_map("base.map", "old d:shared.map");
    put_map("top.map", "top b:base.map");
    const htch_asset top = load_asset("top.map");
    put_map("top.map", "bad b:base.map");
    put_map("base.map", "new");
    refresh_and_wait();
    put_map("shared.map", "shared d:top.map");
    refresh_and_wait();
    assert_ok(htch_asset_release(game.assets, top));
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert_uint_eq(maps_in_use, 0);
}

/* [V7] [G5] */
START_TEST(every_allocation_fails_in_turn) {
    static test_allocator heap;
    bool has_failed = true;
    for (size_t skipped = 0; has_failed; skipped++) {
        stop_game();
        test_allocator_init(&heap);
        start_game(&(htch_assets_desc){.allocator = &heap.allocator, .workers = 1}, NULL);
        register_maps();
        put_linking("bat.prefab", "egg.prefab");
        put_prefab("egg.prefab",
                   "{'components': {'body': {'link': '@bat.prefab', 'image': '@%s'}}}",
                   _i == 0 ? "base.map" : "a.map");
        const htch_pool caves = put_holding("cave.prefab", "a.map");
        put_map("base.map", "base");
        put_map("a.map", "a b:base.map l:bat.prefab f:b.map");
        test_allocator_fail(&heap, skipped, 1);
        assert_ok_or_no_memory(htch_load(game.assets, "a.map", NULL));
        outcome opened = {0};
        const htch_open_desc desc = {.on_complete = record_open, .user = &opened};
        assert_ok_or_no_memory(htch_pool_open(game.world, caves, &desc));
        wait_for_requests();
        ck_assert_msg(opened.status == HTCH_OK || opened.status == HTCH_NO_MEMORY, "%s",
                      opened.error);
        test_allocator_fail(&heap, 0, 0);
        has_failed = heap.failures > 0;
        stop_game();
        ck_assert_uint_eq(heap.blocks, 0);
    }
}

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_checked_fixture(tests, register_maps, NULL);
    tcase_add_loop_test(tests, a_bad_reference_fails_the_load, 0, sizeof faults / sizeof *faults);
    tcase_add_loop_test(tests, links_can_be_spawned_while_the_game_or_a_pool_holds_the_asset, 0, 2);
    tcase_add_test(tests, each_reference_takes_one_place);
    tcase_add_test(tests, a_link_that_reloads_brings_its_new_links);
    tcase_add_test(tests, a_base_reloads_what_derives_from_it_before_its_old_data_goes);
    tcase_add_test(tests, a_base_keeps_its_old_data_for_one_that_cannot_reload);
    tcase_add_test(tests, a_link_that_does_not_fit_fails_the_pool_that_holds_the_asset);
    tcase_add_test(tests, a_linked_open_reaches_the_links_of_assets);
    tcase_add_loop_test(tests, a_pool_checks_and_holds_the_links_that_a_reload_brings, 0, 2);
    tcase_add_loop_test(tests, a_link_still_spawns_after_its_source_has_changed, 0, 2);
    tcase_add_test(tests, old_versions_of_a_base_do_not_pile_up);
    tcase_add_test(tests, a_reload_cannot_hold_itself_through_an_old_base);
    tcase_add_loop_test(tests, every_allocation_fails_in_turn, 0, 2);
}
