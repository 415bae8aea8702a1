/* Lists, typed assets, deferred references and instance fields, as prefabs give them. */
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "support/chest.h"
#include "support/maps.h"

static htch_pool coins;

static void set_up(void) {
    assert_ok(register_chest());
    put_texture("a.png");
    assert_ok(htch_put(game.assets, "a.ogg", "ogg", 3));
    coins = put_prefab("coin.prefab", "{}");
}

static htch_instance spawn_chest(const char *fields) {
    return spawn(open_pool(put_prefab("a.prefab", "{" CHEST("%s") "}", fields)));
}

static outcome try_open(htch_pool pool) {
    outcome result = {0};
    request_open(pool, 0, &result);
    wait_for_requests();
    return result;
}

/* [V1] */
START_TEST(a_list_has_structs_plain_values_and_lists) {
    const htch_instance box = spawn_chest(
        "'odds': [0.5, 2], 'loot': [{'name': '@@gem', 'icon': '@a.png', 'drop': '@coin.prefab',"
        "'tags': ['red', null]}, {'weight': 4}]");
    const float *odds = chest_of(box)->odds.items;
    ck_assert(chest_of(box)->odds.count == 2 && odds[0] == 0.5F && odds[1] == 2);
    const loot *gem = loot_of(box, 0);
    ck_assert_str_eq(gem->name, "@gem");
    ck_assert_str_eq(htch_asset_key(game.assets, gem->icon), "a.png");
    const char *const *tags = gem->tags.items;
    ck_assert(gem->tags.count == 2 && strcmp(tags[0], "red") == 0 && tags[1] == NULL);
    ck_assert_str_eq(loot_of(box, 1)->name, "junk");
    ck_assert(gem->weight == 1 && loot_of(box, 1)->weight == 4 && loot_of(box, 1)->tags.count == 0);
    spawn(gem->drop);
    ck_assert_ptr_eq(loot_of(spawn(htch_get_pool(game.world, box)), 0), gem);
}

/* [V1] */
START_TEST(a_variant_replaces_a_list) {
    put_prefab("base.prefab", "{" CHEST("'odds': [1, 2, 3], 'loot': [{'icon': '@gone.png'}]") "}");
    const htch_instance box = spawn(open_pool(
        put_prefab("a.prefab", "{'base': '@base.prefab', " CHEST("'odds': [9], 'loot': []") "}")));
    ck_assert(chest_of(box)->odds.count == 1 && *(const float *)chest_of(box)->odds.items == 9);
    ck_assert_uint_eq(chest_of(box)->loot.count, 0);
}

/* [V1] [S12] */
START_TEST(items_outlast_a_reload) {
    const htch_instance box = spawn_chest("'loot': [{'name': 'old', 'icon': '@a.png'}]");
    const htch_pool pool = put_prefab("a.prefab", "{" CHEST("'loot': [{'name': 'new'}]") "}");
    refresh_and_wait();
    ck_assert_str_eq(loot_of(spawn(pool), 0)->name, "new");
    ck_assert_str_eq(loot_of(box, 0)->name, "old");
    ck_assert_ptr_nonnull(htch_asset_key(game.assets, loot_of(box, 0)->icon));
}

typedef struct bag {
    htch_items rows;
    htch_instance owner;
} bag;

static const htch_field bag_fields[] = {HTCH_FIELD(bag, rows, HTCH_FIELD_LIST),
                                        HTCH_FIELD(bag, owner, HTCH_FIELD_INSTANCE)};

static htch_component register_bag(void) {
    htch_component id;
    const htch_component_desc desc = {
        .name = "bag", .size = sizeof(bag), .fields = bag_fields, .field_count = 2};
    assert_ok(htch_component_register(game.world, &desc, &id));
    return id;
}

static htch_field_desc list_of(const htch_field *field, size_t size) {
    return (htch_field_desc){.item_size = size, .item_fields = field, .item_field_count = 1};
}

/* [V1] [V2] */
START_TEST(a_list_must_be_described_at_every_depth) {
    const htch_component id = register_bag();
    const htch_pool pool =
        put_prefab("a.prefab", "{'components': {'bag': {'rows': [['@a.png']]}}}");
    outcome result = try_open(pool);
    assert_outcome(result, HTCH_BAD_DATA);
    assert_mentions(result.error, "the list \"rows\" has not been described");

    htch_field_desc desc = list_of(
        &(htch_field){"", 0, sizeof(htch_items), HTCH_FIELD_LIST, 1, NULL}, sizeof(htch_items));
    assert_ok(htch_field_describe(game.world, id, "rows", &desc));
    assert_status(htch_field_describe(game.world, id, "rows", &desc), HTCH_EXISTS);
    result = try_open(pool);
    assert_mentions(result.error, "the list \"rows[]\" has not been described");

    desc = list_of(&(htch_field){"", 0, sizeof(htch_asset), HTCH_FIELD_ASSET, 1, NULL},
                   sizeof(htch_asset));
    desc.asset_type = "bytes";
    assert_ok(htch_field_describe(game.world, id, "rows[]", &desc));
    result = try_open(pool);
    assert_mentions(result.error, "rows[0][0]: expected an asset of the type \"bytes\"");
    assert_ok(
        htch_field_describe(game.world, id, "rows", &(htch_field_desc){.asset_type = "texture"}));
    const bag *data = htch_get(game.world, spawn(open_pool(pool)), id);
    const htch_items *row = data->rows.items;
    ck_assert_str_eq(htch_asset_key(game.assets, *(const htch_asset *)row->items), "a.png");
}

/* [V1] */
START_TEST(a_bad_description_is_refused_and_changes_nothing) {
    const htch_component id = register_bag();
    const htch_field kept = {"voice", 0, 8, HTCH_FIELD_KEPT, 1, NULL};
    const htch_field number = {"", 0, 8, HTCH_FIELD_U64, 1, NULL};
    htch_field_desc desc = list_of(&bag_fields[1], sizeof(bag));
    assert_status(htch_field_describe(game.world, id, "rows", &desc), HTCH_INVALID);
    desc = list_of(&kept, 8);
    assert_status(htch_field_describe(game.world, id, "rows", &desc), HTCH_INVALID);
    desc = list_of(&number, 4);
    assert_status(htch_field_describe(game.world, id, "rows", &desc), HTCH_INVALID);
    desc = list_of(&number, 8);
    assert_status(htch_field_describe(game.world, id, "owner", &desc), HTCH_INVALID);
    assert_status(htch_field_describe(game.world, id, "rows[].x", &desc), HTCH_INVALID);
    assert_status(htch_field_describe(game.world, id, NULL, &desc), HTCH_INVALID);
    assert_status(htch_field_describe(game.world, (htch_component){0}, "rows", &desc),
                  HTCH_INVALID);
    assert_status(htch_field_describe(game.world, id, "row", &desc), HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), "did you mean \"rows\"");
    desc.asset_type = "texture";
    assert_status(htch_field_describe(game.world, id, "rows", &desc), HTCH_INVALID);
    desc.asset_type = NULL;
    assert_ok(htch_field_describe(game.world, id, "rows", &desc));
}

/* [V1] */
START_TEST(a_small_file_cannot_ask_for_endless_items) {
    const htch_field number = {"n", 0, 8, HTCH_FIELD_U64, 1, NULL};
    const htch_field_desc desc = list_of(&number, (size_t)16 << 20);
    assert_ok(htch_field_describe(game.world, register_bag(), "rows", &desc));
    char items[3 * 65 + 1] = "";
    for (size_t i = 0; i < 65; i++) {
        memcpy(items + 3 * i, "{},", sizeof "{},");
    }
    const outcome result =
        try_open(put_prefab("a.prefab", "{'components': {'bag': {'rows': [%s]}}}", items));
    assert_outcome(result, HTCH_TOO_LARGE);
}

static const struct {
    const char *fields, *message;
} faults[] = {
    {"'odds': 1", "a.prefab:2:9: components.chest.odds: expected an array"},
    {"'odds': [1, 'x', 3]", "a.prefab:2:13: components.chest.odds[1]: expected a number"},
    {"'loot': [{}, {'wieght': 1}]", "loot[1].wieght: unknown field \"wieght\"; did you mean"},
    {"'loot': [3]", "loot[0]: expected an object"},
    {"'loot': [{'tags': ['a', 1]}]", "loot[0].tags[1]: expected a string"},
    {"'image': '@a.ogg'", "a.prefab:2:10: components.chest.image: expected an asset of the type "
                          "\"texture\", but \"@a.ogg\" is \"bytes\""},
    {"'loot': [{'icon': '@coin.prefab'}]", "loot[0].icon: expected an asset of the type"},
    {"'image': '@?a.png'", "image: a deferred reference is not loaded"},
    {"'next': '@?a.png'", "next: expected a prefab"},
    {"'next': '@?'", "names no file"},
    {"'key': '#/lid'", "key: the prefab has no child \"lid\""},
    {"'key': '#lid'", "such as \"#/lid\""},
    {"'key': 7", "key: expected an instance"},
    {"'mass': 'inf'", "mass: expected a number"},
};

/* [V1] [V2] [V3] [V4] */
START_TEST(a_bad_value_fails_the_load_at_its_place) {
    const outcome result =
        try_open(put_prefab("a.prefab", "{" CHEST("\n%s") "}", faults[_i].fields));
    assert_outcome(result, HTCH_BAD_DATA);
    assert_mentions(result.error, faults[_i].message);
}

/* [V2] */
START_TEST(a_sprite_is_a_texture) {
    const char sheet[] =
        "{\"frames\": {\"lid\": {\"frame\": {\"x\": 0, \"y\": 0, \"w\": 1, \"h\": 1}}},"
        "\"meta\": {\"image\": \"a.png\"}}";
    assert_ok(htch_put(game.assets, "a.json", sheet, strlen(sheet)));
    const htch_instance box = spawn_chest("'image': '@a.json#lid', 'sound': '@a.ogg'");
    ck_assert_str_eq(htch_asset_get_info(game.assets, chest_of(box)->image).type, "sprite");
}

static void trace_reference(const htch_reference *reference, void *user) {
    (void)user;
    trace("%s%s", reference->kind == HTCH_REFERENCE_DEFERRED ? "deferred:" : "", reference->key);
}

/* [V3] */
START_TEST(a_deferred_reference_is_named_but_not_loaded) {
    const htch_pool pool = put_prefab(
        "levels/one.prefab", "{" CHEST("'next': '@?../coin.prefab', 'label': '@?./two.scene'") "}");
    const htch_instance box = spawn(open_pool(pool));
    ck_assert_uint_eq(chest_of(box)->next.id, coins.id);
    ck_assert_str_eq(chest_of(box)->label, "levels/two.scene");
    assert_status(htch_spawn(game.world, coins, NULL, NULL), HTCH_NOT_LOADED);
    assert_ok(htch_inspect(game.assets, "levels/one.prefab", trace_reference, NULL));
    assert_trace("deferred:coin.prefab deferred:levels/two.scene");
}

/* [V3] */
START_TEST(a_file_whose_name_starts_with_a_question_mark_is_loaded) {
    put_texture("?a.png");
    const htch_instance box = spawn_chest("'image': '@?a.png'");
    ck_assert_str_eq(htch_asset_key(game.assets, chest_of(box)->image), "?a.png");
    assert_mentions(get_json(box), "'image': '@/?a.png'");
    assert_ok(set_json(box, "%s", get_json(box)));
}

static void check_wired_already(const htch_spawn_event *event, void *user) {
    ck_assert_uint_eq(chest_of(event->instance)->key.id, event->instance.id);
    ++*(int *)user;
}

/* [V4] */
START_TEST(an_instance_field_is_set_before_init_in_every_kind_of_spawn) {
    const htch_pool pool = open_pool(put_prefab("a.prefab", "{" CHEST("'key': '#'") "}"));
    int inits = 0;
    despawn(spawn_with(pool, (htch_spawn_desc){.init = check_wired_already, .user = &inits}));
    ck_assert_int_eq(inits, 1);
    htch_instance boxes[5];
    assert_ok(htch_spawn_at(game.world, pool, (htch_vec3){0}, &boxes[0]));
    assert_ok(htch_spawn_many(game.world, pool, NULL, 3, NULL, &boxes[1]));
    assert_ok(htch_spawn_async(game.world, pool, NULL, &boxes[4]));
    wait_for_requests();
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        ck_assert_uint_eq(chest_of(boxes[i])->key.id, boxes[i].id);
    }
}

/* [V4] */
START_TEST(a_hash_is_the_instance_that_its_own_file_describes) {
    put_prefab("turret.prefab", "{" CHEST("'key': '#/barrel'") ", 'children': {'barrel': {" CHEST(
                                    "'key': '#'") "}}}");
    const htch_instance ship = spawn(open_pool(put_prefab(
        "ship.prefab",
        "{" CHEST("'key': '#/turret/barrel'") ", 'children': {'turret': "
                                              "{'base': '@turret.prefab', " CHEST(
                                                  "'guards': ['#', '#/turret']") "}}}")));
    const htch_instance turret = child_of(ship, "turret");
    const htch_instance barrel = child_of(turret, "barrel");
    ck_assert(chest_of(ship)->key.id == barrel.id && chest_of(turret)->key.id == barrel.id);
    ck_assert_uint_eq(chest_of(barrel)->key.id, turret.id);
    ck_assert(chest_of(turret)->guards[0].id == ship.id &&
              chest_of(turret)->guards[1].id == turret.id);
}

/* [V4] */
START_TEST(one_file_can_describe_both_a_node_and_its_parent) {
    put_prefab("b.prefab",
               "{'children': {'x': {" CHEST("'key': '#'") "}}," CHEST("'guards': ['#', '#']") "}");
    const htch_instance root = spawn(open_pool(
        put_prefab("a.prefab", "{'base': '@b.prefab', 'children': {'x': {'base': '@b.prefab'}}}")));
    const htch_instance x = child_of(root, "x");
    ck_assert(chest_of(x)->key.id == root.id && chest_of(x)->guards[0].id == x.id);
}

/* [V1] [V2] [V3] [V4] [A9] */
START_TEST(a_bad_value_in_an_edit_keeps_the_old_version) {
    const htch_pool pool = htch_get_pool(game.world, spawn_chest("'label': 'old'"));
    put_prefab("a.prefab", "{" CHEST("\n%s") "}", faults[_i].fields);
    refresh_and_wait();
    assert_mentions(game.log, faults[_i].message);
    ck_assert_str_eq(chest_of(spawn(pool))->label, "old");
}

/* [V1] [F3] [A10] */
START_TEST(the_links_of_both_an_old_and_a_new_list_spawn) {
    const htch_instance old = spawn_chest("'loot': [{'drop': '@coin.prefab'}]");
    put_prefab("gem.prefab", "{}");
    const htch_pool pool =
        put_prefab("a.prefab", "{" CHEST("'loot': [{'drop': '@gem.prefab'}]") "}");
    refresh_and_wait();
    assert_ok(htch_assets_sweep(game.assets));
    spawn(loot_of(old, 0)->drop);
    spawn(loot_of(spawn(pool), 0)->drop);
}

/* [V3] */
START_TEST(a_deferred_file_may_be_missing_or_change) {
    const htch_instance box = spawn_chest("'next': '@?later.prefab'");
    put_prefab("later.prefab", "{}");
    refresh_and_wait();
    ck_assert_uint_eq(game.reloads, 0);
    ck_assert(!htch_is_loaded(game.assets, "later.prefab"));
    spawn(open_pool(chest_of(box)->next));
}

/* [V4] [S7] */
START_TEST(an_instance_field_follows_reuse_and_reloads) {
    const char *const format = "{'children': {%s'lid': {}}, " CHEST("'key': '#/lid'") "}";
    const htch_pool pool = open_pool(put_prefab("a.prefab", format, ""));
    for (int life = 0; life < 4; life++) {
        if (life == 2) {
            put_prefab("a.prefab", format, "'hinge': {}, ");
            refresh_and_wait();
        }
        const htch_instance box = spawn(pool);
        ck_assert_uint_eq(chest_of(box)->key.id, child_of(box, "lid").id);
        despawn(box);
    }
}

/* [V4] [F2] */
START_TEST(a_variant_cannot_remove_a_child_that_a_field_names) {
    put_prefab("base.prefab", "{'children': {'lid': {}}, " CHEST("'key': '#/lid'") "}");
    const outcome result =
        try_open(put_prefab("a.prefab", "{'base': '@base.prefab', 'children': {'lid': null}}"));
    assert_outcome(result, HTCH_BAD_DATA);
    assert_mentions(result.error, "no child \"lid\"");
    assert_mentions(result.error, "in the prefab a.prefab");
}

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, a_bad_value_fails_the_load_at_its_place, 0, COUNT_OF(faults));
    tcase_add_loop_test(tests, a_bad_value_in_an_edit_keeps_the_old_version, 0, COUNT_OF(faults));
    tcase_add_test(tests, the_links_of_both_an_old_and_a_new_list_spawn);
    tcase_add_test(tests, a_deferred_file_may_be_missing_or_change);
    tcase_add_test(tests, an_instance_field_follows_reuse_and_reloads);
    tcase_add_test(tests, a_variant_cannot_remove_a_child_that_a_field_names);
    tcase_add_test(tests, a_list_has_structs_plain_values_and_lists);
    tcase_add_test(tests, a_variant_replaces_a_list);
    tcase_add_test(tests, items_outlast_a_reload);
    tcase_add_test(tests, a_list_must_be_described_at_every_depth);
    tcase_add_test(tests, a_bad_description_is_refused_and_changes_nothing);
    tcase_add_test(tests, a_small_file_cannot_ask_for_endless_items);
    tcase_add_test(tests, a_sprite_is_a_texture);
    tcase_add_test(tests, a_deferred_reference_is_named_but_not_loaded);
    tcase_add_test(tests, a_file_whose_name_starts_with_a_question_mark_is_loaded);
    tcase_add_test(tests, an_instance_field_is_set_before_init_in_every_kind_of_spawn);
    tcase_add_test(tests, a_hash_is_the_instance_that_its_own_file_describes);
    tcase_add_test(tests, one_file_can_describe_both_a_node_and_its_parent);
}
