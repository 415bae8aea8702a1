/* What a game's own type can refer to with htch_decode_refer. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/game.h"
#include "support/test_allocator.h"

/* A *.map is a name and then references, such as "cave l:bat.prefab b:base.map". */
typedef struct level_map {
    char name[16];
    bool has_base;
    const struct level_map *base;
    htch_asset places[4];
    size_t count;
} level_map;

static bool decode(htch_decode *job, void *user) {
    (void)user;
    static const char letters[] = "?dblf!"; /* by htch_reference_kind */
    level_map map = {0};
    const char *at = job->bytes;
    (void)sscanf(at, "%15s", map.name);
    while ((at = strchr(at, ' ')) != NULL) {
        char key[64] = "";
        const htch_reference_kind kind = (htch_reference_kind)(strchr(letters, *++at) - letters);
        (void)sscanf(at + 2, "%63s", key);
        map.has_base = map.has_base || kind == HTCH_REFERENCE_BASE;
        if (htch_decode_refer(job, key, kind) != HTCH_OK) {
            return htch_fail(htch_last_error());
        }
    }
    job->data = malloc(sizeof map);
    return job->data != NULL && memcpy(job->data, &map, sizeof map) != NULL;
}

static bool on_load(const htch_type_event *event, void *user) {
    (void)user;
    level_map *map = event->data;
    map->count = event->dependency_count;
    for (size_t i = 0; i < map->count; i++) {
        map->places[i] = event->dependencies[i];
    }
    map->base = map->has_base ? htch_asset_data(event->assets, map->places[0]) : NULL;
    return true;
}

static void free_map(void *data, void *user) {
    (void)user;
    const level_map *map = data;
    trace("free:%s(%s)", map->name, map->base != NULL ? map->base->name : "");
    free(data);
}

static void register_maps(void) {
    const htch_type_desc desc = {.name = "map",
                                 .extensions = (const char *const[]){".map", NULL},
                                 .decode = decode,
                                 .on_load = on_load,
                                 .free_data = free_map};
    assert_ok(htch_type_register(game.assets, &desc));
}

static void put_map(const char *key, const char *text) {
    assert_ok(htch_put(game.assets, key, text, strlen(text)));
}

static const level_map *map_of(htch_asset asset) {
    return htch_asset_data(game.assets, asset);
}

static void refresh(void) {
    assert_ok(htch_assets_refresh(game.assets));
    wait_for_requests();
    update(0);
}

static htch_pool put_linking(const char *key, const char *link) {
    return put_prefab(key, "{'components': {'body': {'link': '@%s'}}}", link);
}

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
    {"a l:owner.prefab", HTCH_BAD_DATA, "cycle"},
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
    refresh();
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
    refresh();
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
        refresh();
    }
    ck_assert_str_eq(map_of(top)->base->name, "old");
    forget_trace();
    assert_ok(htch_asset_release(game.assets, top));
    assert_ok(htch_assets_sweep(game.assets));
    assert_trace("free:top(old) free:old() free:new()");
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
        put_linking("egg.prefab", "bat.prefab");
        put_map("base.map", "base");
        put_map("a.map", "a b:base.map l:bat.prefab f:b.map");
        test_allocator_fail(&heap, skipped, 1);
        assert_ok_or_no_memory(htch_load(game.assets, "a.map", NULL));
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
    tcase_add_test(tests, every_allocation_fails_in_turn);
}
