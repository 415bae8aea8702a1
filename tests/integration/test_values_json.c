/* htch_set_json and htch_get_json. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "support/chest.h"

#define SET(instance, fields) assert_ok(set_json(instance, "{" CHEST(fields) "}"))

static htch_pool chests, coins;

static void set_up(void) {
    assert_ok(register_chest());
    put_texture("a.png");
    put_texture("b.png");
    coins = put_prefab("coin.prefab", "{}");
    chests = open_pool(put_prefab(
        "chest.prefab",
        "{'transform': {'scale': 2}, " CHEST(
            "'mass': 8, 'image': '@a.png', 'odds': "
            "[1]") ", 'children': {'lid': {" CHEST("'key': '#'") ", 'children': {'hinge': {}}}}}"));
}

static void sweep(void) {
    update(0);
    assert_ok(htch_assets_sweep(game.assets));
    update(0);
}

/* [V5] */
START_TEST(it_writes_just_the_values_given_and_just_for_this_life) {
    const htch_instance box = spawn_with(chests, (htch_spawn_desc){.position = {5, 5, 5}});
    assert_ok(set_json(box, "{'transform': {'position': [1, 2]}, " CHEST(
                                "'lock': {'maker': '@@me'}, "
                                "'odds': [3, 4], 'key': "
                                "'#/lid/hinge'") ", 'children': "
                                                 "{'lid': "
                                                 "{'transform': "
                                                 "{'rotation': "
                                                 "180}, " CHEST("'tilt': "
                                                                "-3") "}}"
                                                                      "}"));
    const htch_transform *place = htch_get_transform(game.world, box);
    ck_assert(place->position.x == 1 && place->position.z == 0 && place->scale.x == 2);
    const chest *data = chest_of(box);
    ck_assert(data->mass == 8 && data->lock.pins == 3 && data->odds.count == 2);
    ck_assert_str_eq(data->lock.maker, "@me");
    ck_assert_uint_eq(data->key.id, child_of(box, "lid/hinge").id);
    ck_assert_int_eq(chest_of(child_of(box, "lid"))->tilt, -3);
    ck_assert(htch_get_transform(game.world, child_of(box, "lid"))->rotation.z == 1);
    despawn(box);
    data = chest_of(spawn(chests));
    ck_assert(data->lock.maker == NULL && data->odds.count == 1 && data->key.id == 0);
}

/* [V5] */
START_TEST(null_is_none_or_else_the_default) {
    const htch_instance box = spawn(chests);
    SET(box, "'lock': {'pins': 9, 'maker': 'x'}, 'guards': ['#', '#']");
    assert_ok(set_json(box, "{'transform': {'scale': null}, " CHEST(
                                "'label': null, 'image': null, 'mass': null, 'odds': null, 'lock': "
                                "null, 'guards': [null, '#']") "}"));
    const chest *data = chest_of(box);
    ck_assert(data->label == NULL && data->image.id == 0 && data->mass == 5);
    ck_assert(data->odds.count == 0 && data->lock.pins == 3 && data->lock.maker == NULL);
    ck_assert(data->guards[0].id == 0 && data->guards[1].id == box.id);
    ck_assert(htch_get_transform(game.world, box)->scale.x == 1);
}

static const struct {
    const char *members;
    htch_status status;
    const char *message;
} faults[] = {
    {"'children': {'lid': {" CHEST("'tilt': 128") "}}", HTCH_BAD_DATA,
     "htch_set_json:2:55: children.lid.components.chest.tilt: the number does not fit"},
    {"'children': {'lid': {" CHEST("'lable': ''") "}}", HTCH_BAD_DATA, "did you mean \"label\""},
    {"'children': {'lid': {" CHEST("'voice': 1") "}}", HTCH_BAD_DATA, "a kept field"},
    {"'children': {'lid': {" CHEST("'image': '@b.png'") "}}", HTCH_NOT_LOADED,
     "b.png is not loaded"},
    {"'children': {'lid': {" CHEST("'image': '@a.ogg'") "}}", HTCH_BAD_DATA,
     "of the type \"texture\""},
    {"'children': {'lid': {" CHEST("'loot': [{'name': 'x'}, {'drop': '@coin.prefab'}]") "}}",
     HTCH_NOT_LOADED, "loot[1].drop: coin.prefab is not loaded"},
    {"'children': {'lid': {" CHEST("'key': '#gate'") "}}", HTCH_BAD_DATA, "a handle's digits"},
    {"'children': {'lid': {" CHEST("'key': '99999999999999999999'") "}}", HTCH_BAD_DATA, "digits"},
    {"'children': {'lid': {'components': {'body': {}}}}", HTCH_BAD_DATA, "only a variant can add"},
    {"'children': {'lid': {'components': {'chest': null}}}", HTCH_BAD_DATA, "can remove"},
    {"'children': {'lid': {'components': {'chets': {}}}}", HTCH_BAD_DATA, "did you mean \"chest\""},
    {"'children': {'lid': null}", HTCH_BAD_DATA, "cannot remove a child"},
    {"'children': {'lip': {}}", HTCH_BAD_DATA, "did you mean \"lid\""},
    {"'children': {'lid/hinge': {}}", HTCH_BAD_DATA, "one child's name"},
    {"'transform': {'postion': [1, 2]}", HTCH_BAD_DATA, "did you mean \"position\""},
    {"'transform': {'rotation': [1]}", HTCH_BAD_DATA, "a quaternion"},
    {"'pool': {}", HTCH_BAD_DATA, "unknown key \"pool\""},
    {"'transform'", HTCH_BAD_DATA, "htch_set_json:2:"},
};

/* [V5] */
START_TEST(it_is_all_or_nothing) {
    const htch_instance box = spawn(chests);
    SET(box, "'label': 'before'");
    char before[2048];
    (void)snprintf(before, sizeof before, "%s", get_json(box));
    assert_status(
        set_json(box, "{" CHEST("'label': 'after', 'mass': 1") ",\n%s}", faults[_i].members),
        faults[_i].status);
    assert_mentions(htch_last_error(), faults[_i].message);
    ck_assert_str_eq(get_json(box), before);
}

/* [V5] [V6] */
START_TEST(both_need_a_live_instance_and_attached_children) {
    htch_instance box;
    assert_ok(htch_spawn_async(game.world, chests, NULL, &box));
    assert_status(set_json(box, "{}"), HTCH_NOT_LOADED);
    assert_status(try_get_json(box), HTCH_NOT_LOADED);
    wait_for_requests();
    assert_status(htch_set_json(game.world, box, NULL), HTCH_INVALID);
    assert_status(htch_get_json(game.world, box, NULL, NULL), HTCH_INVALID);
    assert_status(set_json(box, "[]"), HTCH_BAD_DATA);
    assert_ok(htch_set_parent(game.world, child_of(box, "lid"), (htch_instance){0}));
    assert_status(set_json(box, "{'children': {'lid': {}}}"), HTCH_BAD_DATA);
    assert_status(set_json(box, "{" CHEST("'key': '#/lid'") "}"), HTCH_BAD_DATA);
    ck_assert_ptr_null(strstr(get_json(box), "children"));
    despawn(box);
    assert_status(set_json(box, "{}"), HTCH_STALE);
    assert_status(try_get_json(box), HTCH_STALE);
}

/* [V5] */
START_TEST(what_a_value_refers_to_is_held_until_it_is_set_again_or_the_life_ends) {
    const htch_instance box = spawn(chests);
    const htch_asset image = load_asset("b.png");
    const htch_asset coin = load_asset("coin.prefab");
    SET(box, "'image': '@b.png', 'loot': [{'drop': '@coin.prefab'}]");
    assert_ok(htch_asset_release(game.assets, image));
    assert_ok(htch_asset_release(game.assets, coin));
    sweep();
    ck_assert_str_eq(htch_asset_key(game.assets, chest_of(box)->image), "b.png");
    ck_assert_ptr_nonnull(htch_asset_key(game.assets, coin));
    SET(box, "'image': '@a.png'");
    sweep();
    ck_assert_ptr_null(htch_asset_key(game.assets, image));
    despawn(box);
    sweep();
    ck_assert_ptr_null(htch_asset_key(game.assets, coin));
}

/* [V5] [F3] */
START_TEST(a_pool_that_was_set_can_be_spawned_whatever_becomes_of_its_file) {
    const htch_instance box = spawn(chests);
    const htch_asset coin = load_asset("coin.prefab");
    SET(box, "'next': '@coin.prefab'");
    assert_ok(htch_asset_release(game.assets, coin));
    assert_ok(htch_unput(game.assets, "coin.prefab"));
    sweep();
    spawn(chest_of(box)->next);
    put_prefab("bad.prefab", "{'components': {'nothing': {}}}");
    assert_ok(htch_asset_release(game.assets, load_asset("bad.prefab")));
    assert_status(set_json(box, "{" CHEST("'next': '@bad.prefab'") "}"), HTCH_BAD_DATA);
}

static void name_it(const htch_spawn_event *event, void *user) {
    assert_ok(set_json(event->instance, "{" PROBE("%s") "}", (const char *)user));
}

/* [V5] */
START_TEST(init_may_set_values_which_last_through_on_despawn) {
    const htch_pool pool = open_prefab("ship", "");
    despawn(spawn_with(pool, (htch_spawn_desc){.init = name_it, .user = "first"}));
    despawn(spawn(pool));
    assert_trace("spawn:first despawn:first(call) spawn:ship despawn:ship(call)");
}

/* [V5] However a life ends, its values go, and on_destroy never sees a string that is gone. */
START_TEST(every_end_lets_go) {
    const htch_pool pool = open_pool(
        put_prefab("a.prefab", "{'pool': {'max': 2, 'when_full': 'recycle'}, " CHEST("") "}"));
    const htch_instance parent = spawn(chests);
    const htch_spawn_desc descs[] = {
        {.auto_despawn = 1}, {.group = 7}, {.parent = parent}, {.group = 0}, {.group = 0}};
    const htch_instance box = spawn_with(pool, descs[_i]);
    spawn(pool);
    const htch_asset image = load_asset("b.png");
    SET(box, "'image': '@b.png', 'label': 'mine'");
    assert_ok(htch_asset_release(game.assets, image));
    if (_i == 3) {
        spawn(pool);
    } else if (_i == 4) {
        game.traces_resources = true;
        assert_ok(htch_discard(game.world, box));
        assert_trace("label:chest");
    }
    update(2);
    (void)htch_despawn_group(game.world, 7);
    despawn(parent);
    assert_state(box, HTCH_DEAD);
    sweep();
    ck_assert_ptr_null(htch_asset_key(game.assets, image));
}

/* [V6] */
START_TEST(get_gives_every_described_value) {
    const htch_instance lid = child_of(spawn(chests), "lid");
    SET(lid, "'seed': 18446744073709551615, 'tilt': -128, 'wood': 'pine', 'tint': '#0a0B0c', "
             "'label': '@@a\\n',"
             "'loot': [{'drop': '@?coin.prefab', 'tags': ['x']}, {'name': null, 'drop': "
             "'@chest.prefab'}],"
             "'key': null, 'guards': ['#', '#/hinge'], 'next': '@?coin.prefab'");
    const char *transform =
        "'transform': {'position': [0, 0, 0], 'rotation': [0, 0, 0, 1], 'scale': [1, 1, 1]}";
    char expected[2048];
    (void)snprintf(
        expected, sizeof expected,
        "{%s, 'components': {'chest': {'is_open': false, 'tilt': -128, 'seed': "
        "18446744073709551615, "
        "'mass': 5, 'age': 0, 'label': '@@a\\n', 'wood': 'pine', 'tint': '#0a0b0cff', 'image': "
        "null, "
        "'sound': null, 'next': '@?coin.prefab', 'key': null, 'guards': ['#', '#/hinge'], 'loot': "
        "[{'name': 'junk', 'weight': 1, 'icon': null, 'drop': '@?coin.prefab', 'tags': ['x']}, "
        "{'name': null, 'weight': 1, 'icon': null, 'drop': '@chest.prefab', 'tags': []}], 'odds': "
        "[], "
        "'lock': {'pins': 3, 'maker': null}}}, 'children': {'hinge': {%s}}}",
        transform, transform);
    ck_assert_str_eq(get_json(lid), expected);
    assert_ok(set_json(lid, "%s", expected));
    ck_assert_str_eq(get_json(lid), expected);
}

static uint64_t next_random(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *state ^ *state >> 29;
}

static float random_float(uint64_t *state) {
    const float special[] = {-0.0F, INFINITY, -INFINITY, NAN, 1e-45F, 3.4028235e38F, 0, 1};
    const uint64_t bits = next_random(state);
    float number;
    memcpy(&number, &bits, sizeof number);
    return isnan(number) || bits >> 62 == 0 ? special[(bits >> 32) % COUNT_OF(special)] : number;
}

/* [V6] */
START_TEST(numbers_and_rotations_come_back_with_the_same_bits) {
    const htch_instance from = spawn(chests);
    const htch_instance to = spawn(chests);
    htch_transform *place = htch_get_transform(game.world, from);
    uint64_t state = 1;
    for (int round = 0; round < 2000; round++) {
        float numbers[sizeof *place / sizeof(float)];
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            numbers[i] = random_float(&state);
        }
        memcpy(place, numbers, sizeof *place);
        if (round % 2 == 0) {
            place->rotation = (htch_quat){0, sinf((float)round), 0, cosf((float)round)};
        }
        chest *data = chest_of(from);
        data->mass = random_float(&state);
        data->seed = next_random(&state);
        memcpy(&data->age, &data->seed, sizeof data->age);
        data->age = isnan(data->age) ? -0.0 : data->age;
        assert_ok(set_json(to, "%s", get_json(from)));
        ck_assert_mem_eq(htch_get_transform(game.world, to), place, sizeof *place);
        ck_assert_mem_eq(chest_of(to), data, offsetof(chest, label));
    }
    assert_ok(set_json(to, "{'transform': {'rotation': [0, 0, 2, 0]}}"));
    ck_assert(htch_get_transform(game.world, to)->rotation.z == 1);
}

/* [V6] */
START_TEST(handles_that_the_game_wrote_are_named_or_null) {
    const htch_instance box = spawn(chests);
    const htch_instance other = spawn(chests);
    chest *data = chest_of(box);
    data->key = other;
    data->next = coins;
    data->label = "the game`s own";
    char digits[64];
    (void)snprintf(digits, sizeof digits, "'next': '@coin.prefab', 'key': '%llu'",
                   (unsigned long long)other.id);
    assert_mentions(get_json(box), digits);
    assert_ok(set_json(box, "%s", get_json(box)));
    ck_assert(data->key.id == other.id && data->next.id == coins.id);
    ck_assert_str_eq(data->label, "the game`s own");

    data->next = htch_get_pool(game.world, child_of(box, "lid"));
    data->sound = load_asset("b.png");
    assert_ok(htch_asset_release(game.assets, data->sound));
    despawn(other);
    sweep();
    assert_mentions(get_json(box), "'image': '@a.png', 'sound': null, 'next': null, 'key': null");
}

/* [V3] [V6] */
START_TEST(a_pool_is_deferred_only_where_it_was_set_so) {
    const htch_instance box = spawn(open_pool(
        put_prefab("a.prefab", "{" CHEST("'next': '@?coin.prefab', 'loot': [{'drop': "
                                         "'@coin.prefab'}, {'drop': '@?coin.prefab'}]") "}")));
    assert_mentions(get_json(box), "'next': '@?coin.prefab'");
    assert_mentions(get_json(box), "'drop': '@coin.prefab', 'tags': []}, {");
    assert_mentions(get_json(box), "'drop': '@?coin.prefab', 'tags': []}]");
    chest_of(box)->next = chests;
    assert_mentions(get_json(box), "'next': '@chest.prefab'");
    SET(box, "'next': '@coin.prefab'");
    assert_mentions(get_json(box), "'next': '@coin.prefab'");
}

/* [V6] */
START_TEST(an_asset_that_was_superseded_stays_in_its_field) {
    const htch_instance box = spawn(chests);
    const htch_asset image = chest_of(box)->image;
    put_texture("a.png");
    assert_ok(set_json(box, "%s", get_json(box)));
    ck_assert_uint_eq(chest_of(box)->image.id, image.id);
}

/* [V6] */
START_TEST(what_json_cannot_say_is_an_error) {
    const htch_instance box = spawn(chests);
    chest *data = chest_of(child_of(box, "lid"));
    data->wood = 2;
    assert_status(try_get_json(box), HTCH_INVALID);
    assert_mentions(htch_last_error(),
                    "chest.prefab#lid: components.chest.wood: the enum has no name for 2");
    data->wood = 0;
    const loot own[] = {{.name = "fine"}, {.name = "caf\xE9"}};
    data->loot = (htch_items){own, 2};
    assert_status(try_get_json(box), HTCH_INVALID);
    assert_mentions(htch_last_error(), "loot[1].name: the text is not UTF-8");
}

static void try_to_change(const char *text, size_t size, void *user) {
    (void)size;
    const htch_instance *box = user;
    assert_status(htch_set_json(game.world, *box, text), HTCH_INVALID);
    assert_status(htch_despawn(game.world, *box), HTCH_INVALID);
    trace("mass:%g", (double)chest_of(*box)->mass);
}

/* [V8] */
START_TEST(a_receiver_may_only_read) {
    htch_instance box = spawn(chests);
    assert_ok(htch_get_json(game.world, box, try_to_change, &box));
    assert_trace("mass:8");
}

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, it_is_all_or_nothing, 0, COUNT_OF(faults));
    tcase_add_loop_test(tests, every_end_lets_go, 0, 5);
    tcase_add_test(tests, it_writes_just_the_values_given_and_just_for_this_life);
    tcase_add_test(tests, null_is_none_or_else_the_default);
    tcase_add_test(tests, both_need_a_live_instance_and_attached_children);
    tcase_add_test(tests, what_a_value_refers_to_is_held_until_it_is_set_again_or_the_life_ends);
    tcase_add_test(tests, a_pool_that_was_set_can_be_spawned_whatever_becomes_of_its_file);
    tcase_add_test(tests, init_may_set_values_which_last_through_on_despawn);
    tcase_add_test(tests, get_gives_every_described_value);
    tcase_add_test(tests, numbers_and_rotations_come_back_with_the_same_bits);
    tcase_add_test(tests, handles_that_the_game_wrote_are_named_or_null);
    tcase_add_test(tests, a_pool_is_deferred_only_where_it_was_set_so);
    tcase_add_test(tests, an_asset_that_was_superseded_stays_in_its_field);
    tcase_add_test(tests, what_json_cannot_say_is_an_error);
    tcase_add_test(tests, a_receiver_may_only_read);
}
