/* How a world fills the game's structs from a prefab. */
#include <float.h>
#include <string.h>

#include "support/game.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

typedef enum element {
    EARTH,
    FIRE,
    WATER
} element;

typedef struct sample {
    bool flag;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    const char *text;
    element kind;
    uint8_t small_kind;
    uint8_t tint[4];
    htch_asset image;
    htch_pool next;
    float size[2];
    const char *lines[2];
    htch_asset frames[2];
    struct {
        int32_t hp;
        struct {
            int32_t fire;
        } armour;
    } stats;
    void *voice;
} sample;

static const char *const elements[] = {"earth", "fire", "water", NULL};

static const htch_field fields[] = {
    HTCH_FIELD(sample, flag, HTCH_FIELD_BOOL),
    HTCH_FIELD(sample, i8, HTCH_FIELD_I8),
    HTCH_FIELD(sample, i16, HTCH_FIELD_I16),
    HTCH_FIELD(sample, i32, HTCH_FIELD_I32),
    HTCH_FIELD(sample, i64, HTCH_FIELD_I64),
    HTCH_FIELD(sample, u8, HTCH_FIELD_U8),
    HTCH_FIELD(sample, u16, HTCH_FIELD_U16),
    HTCH_FIELD(sample, u32, HTCH_FIELD_U32),
    HTCH_FIELD(sample, u64, HTCH_FIELD_U64),
    HTCH_FIELD(sample, f32, HTCH_FIELD_F32),
    HTCH_FIELD(sample, f64, HTCH_FIELD_F64),
    HTCH_FIELD(sample, text, HTCH_FIELD_STRING),
    HTCH_ENUM_FIELD(sample, kind, elements),
    HTCH_ENUM_FIELD(sample, small_kind, elements),
    HTCH_FIELD(sample, tint, HTCH_FIELD_COLOR),
    HTCH_FIELD(sample, image, HTCH_FIELD_ASSET),
    HTCH_FIELD(sample, next, HTCH_FIELD_POOL),
    HTCH_ARRAY_FIELD(sample, size, HTCH_FIELD_F32, 2),
    HTCH_ARRAY_FIELD(sample, lines, HTCH_FIELD_STRING, 2),
    HTCH_ARRAY_FIELD(sample, frames, HTCH_FIELD_ASSET, 2),
    HTCH_FIELD(sample, stats.hp, HTCH_FIELD_I32),
    HTCH_FIELD(sample, stats.armour.fire, HTCH_FIELD_I32),
    HTCH_KEPT_FIELD(sample, voice),
};

static htch_component sample_id;

static void register_sample(void) {
    const htch_component_desc desc = {
        .name = "sample",
        .size = sizeof(sample),
        .fields = fields,
        .field_count = LENGTH(fields),
        .defaults = &(sample){.i32 = 7, .text = "plain", .kind = WATER, .stats.hp = 100},
    };
    assert_ok(htch_component_register(game.world, &desc, &sample_id));
    put_texture("a.png");
    put_texture("b.png");
    put_prefab("next.prefab", "{}");
}

/* The members start line 2 of the file. */
static htch_pool put_sample(const char *members) {
    return put_prefab("a.prefab", "{'components': {'sample': {\n%s}}}", members);
}

static const sample *spawn_from(htch_pool pool) {
    const sample *data = htch_get(game.world, spawn(open_pool(pool)), sample_id);
    ck_assert_ptr_nonnull(data);
    return data;
}

static outcome try_open(htch_world *world, const char *key) {
    outcome result = {0};
    const htch_open_desc desc = {.on_complete = record_open, .user = &result};
    assert_ok(htch_pool_open(world, htch_pool_of(world, key), &desc));
    assert_ok(htch_wait(world, HTCH_FOREVER));
    return result;
}

/* [F5] */
START_TEST(integers_take_their_greatest_values) {
    const sample *s = spawn_from(put_sample(
        "'i8': 127, 'i16': 32767, 'i32': 2147483647, 'i64': 9223372036854775807, 'u8': 255,"
        "'u16': 65535, 'u32': 4294967295, 'u64': 18446744073709551615"));
    ck_assert(s->i8 == INT8_MAX && s->i16 == INT16_MAX);
    ck_assert(s->i32 == INT32_MAX && s->i64 == INT64_MAX);
    ck_assert(s->u8 == UINT8_MAX && s->u16 == UINT16_MAX);
    ck_assert(s->u32 == UINT32_MAX && s->u64 == UINT64_MAX);
}

/* [F5] */
START_TEST(integers_take_their_least_values) {
    const sample *s = spawn_from(put_sample(
        "'i8': -128, 'i16': -32768, 'i32': -2147483648, 'i64': -9223372036854775808, 'u8': -0"));
    ck_assert(s->i8 == INT8_MIN && s->i16 == INT16_MIN);
    ck_assert(s->i32 == INT32_MIN && s->i64 == INT64_MIN && s->u8 == 0);
}

/* [F5] 3.0 fits an integer. */
START_TEST(a_number_may_be_spelt_any_way) {
    const sample *s = spawn_from(put_sample("'i8': 3.0, 'u16': 1.5e3, 'u64': 9007199254740993.0,"
                                            "'f32': 3.4028235e38, 'f64': 0.1, 'size': [1, 0.1]"));
    ck_assert(s->i8 == 3 && s->u16 == 1500 && s->u64 == UINT64_C(9007199254740993));
    ck_assert(s->f32 == FLT_MAX && s->f64 == 0.1 && s->size[0] == 1 && s->size[1] == 0.1F);
}

/* [F1] [F5] */
START_TEST(words_become_strings_enums_and_colours) {
    const sample *s = spawn_from(
        put_sample("'flag': true, 'text': '@@caf\\u00e9', 'lines': ['', 'two'], 'kind': 'fire',"
                   "'small_kind': 'water', 'tint': '#fFcc08'"));
    ck_assert(s->flag && s->kind == FIRE && s->small_kind == WATER);
    ck_assert_str_eq(s->text, "@caf\xC3\xA9");
    ck_assert_str_eq(s->lines[0], "");
    ck_assert_str_eq(s->lines[1], "two");
    ck_assert_mem_eq(s->tint, "\xFF\xCC\x08\xFF", 4);
}

START_TEST(a_colour_may_have_alpha) {
    ck_assert_mem_eq(spawn_from(put_sample("'tint': '#01020380'"))->tint, "\x01\x02\x03\x80", 4);
}

/* [F3] */
START_TEST(references_become_assets_and_pools) {
    put_sample("'next': '@next.prefab', 'frames': ['@b.png', '@./A.png']");
    const sample *s = spawn_from(put_prefab(
        "b.prefab", "{'base': '@a.prefab', 'components': {'sample': {'image': '@a.png'}}}"));
    ck_assert_str_eq(htch_asset_key(game.assets, s->image), "a.png");
    ck_assert_str_eq(htch_asset_key(game.assets, s->frames[0]), "b.png");
    ck_assert_uint_eq(s->frames[1].id, s->image.id);
    ck_assert_uint_eq(s->next.id, htch_pool_of(game.world, "next.prefab").id);
}

/* [F5] */
START_TEST(what_is_left_out_or_removed_takes_the_default) {
    put_sample("'i32': 1, 'u8': 2, 'stats': {'armour': {'fire': 3}}");
    const sample *s = spawn_from(
        put_prefab("b.prefab", "{'base': '@a.prefab', 'components': {'sample': {'i32': null}}}"));
    ck_assert(s->i32 == 7 && s->u8 == 2 && s->kind == WATER && s->image.id == 0);
    ck_assert(s->stats.hp == 100 && s->stats.armour.fire == 3);
    ck_assert_str_eq(s->text, "plain");
}

static const struct {
    const char *members, *place, *cause;
} faults[] = {
    {"'i8': 128", "2:7: components.sample.i8", "-128 to 127"},
    {"'i8': -129", "i8", "-128 to 127"},
    {"'i16': 32768", "i16", "32767"},
    {"'i16': -32769", "i16", "-32768"},
    {"'i32': 2147483648", "i32", "2147483647"},
    {"'i32': -2147483649", "i32", "-2147483648"},
    {"'i64': 9223372036854775808", "i64", "9223372036854775807"},
    {"'i64': -9223372036854775809", "i64", "-9223372036854775808"},
    {"'u8': 256", "u8", "0 to 255"},
    {"'u8': -1", "u8", "0 to 255"},
    {"'u16': 65536", "u16", "65535"},
    {"'u32': 4294967296", "u32", "4294967295"},
    {"'u64': 18446744073709551616", "u64", "18446744073709551615"},
    {"'u64': -1", "u64", "from 0"},
    {"'i32': 2.5", "i32", "whole number"},
    {"'i32': 1.0000000000000000001", "i32", "whole number"},
    {"'i32': '3'", "i32", "a string"},
    {"'f32': 1e39", "f32", "does not fit"},
    {"'f64': true", "f64", "a number"},
    {"'flag': 1", "flag", "true or false"},
    {"'text': 1", "text", "a string"},
    {"'text': '@a.png'", "text", "@@"},
    {"'text': 'a\\u0000b'", "text", "\\u0000"},
    {"'kind': 'fier'", "kind", "did you mean \"fire\"?"},
    {"'kind': 1", "kind", "name"},
    {"'tint': '#fff'", "tint", "#rrggbb"},
    {"'tint': '#ffcc8g'", "tint", "#rrggbb"},
    {"'tint': 'ffcc88'", "tint", "#rrggbb"},
    {"'image': 'a.png'", "image", "\"@a.png\""},
    {"'next': '@a.png'", "next", "a prefab"},
    {"'size': 1", "size", "array of 2"},
    {"'size': [1]", "size", "array of 2"},
    {"'size': [1, 2, 3]", "size", "array of 2"},
    {"'size': [1, 'x']", "2:13: components.sample.size[1]", "a number"},
    {"'stats': 1", "stats", "an object"},
    {"'stats': {'armour': {'fire': []}}", "components.sample.stats.armour.fire", "an array"},
    {"'stats': {'armor': {}}", "2:11: components.sample.stats.armor", "\"stats.armour\"?"},
    {"'stats.hp': 1", "stats.hp", "nested"},
    {"'txet': ''", "2:1: components.sample.txet", "did you mean \"text\"?"},
    {"'voice': 0", "voice", "on_create"},
};

/* [F5] [G6] */
START_TEST(a_bad_field_is_named_in_the_file_that_holds_it) {
    put_sample(faults[_i].members);
    put_prefab("variant.prefab", "{'base': '@a.prefab'}");
    const outcome opened = try_open(game.world, "variant.prefab");
    assert_outcome(opened, HTCH_BAD_DATA);
    assert_mentions(opened.error, "a.prefab:2:");
    assert_mentions(opened.error, faults[_i].place);
    assert_mentions(opened.error, faults[_i].cause);
    assert_mentions(opened.error, "variant.prefab");
}

/* [F5] */
START_TEST(an_unknown_component_gets_a_suggestion) {
    put_prefab("a.prefab", "{'children': {'x': {'components': {\n'smaple': {}}}}}");
    const outcome opened = try_open(game.world, "a.prefab");
    assert_outcome(opened, HTCH_BAD_DATA);
    assert_mentions(opened.error, "a.prefab:2:1: children.x.components.smaple");
    assert_mentions(opened.error, "did you mean \"sample\"?");
}

/* [F5] The cache holds the merged document; each world checks it against its own components. */
START_TEST(worlds_judge_one_document_by_their_own_components) {
    const htch_pool pool =
        put_prefab("a.prefab", "{'components': {'sample': {'u8': 4}, 'body': {'health': 5}}}");
    put_prefab("typo.prefab", "{'components': {'sample': {}, 'body': {'helth': 5}}}");
    htch_world *strict = add_world(NULL);
    htch_world *server = add_world(&(htch_world_desc){.ignore_unknown_components = true});

    ck_assert_uint_eq(spawn_from(pool)->u8, 4);
    ck_assert_int_eq(try_open(strict, "a.prefab").status, HTCH_BAD_DATA);
    ck_assert_int_eq(try_open(server, "a.prefab").status, HTCH_OK);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).files_read, 1);
    ck_assert_int_eq(try_open(server, "typo.prefab").status, HTCH_BAD_DATA);

    htch_instance instance;
    assert_ok(htch_spawn(server, htch_pool_of(server, "a.prefab"), NULL, &instance));
    const body *data = htch_get(server, instance, game.body);
    ck_assert(data != NULL && data->health == 5);
    assert_ok(htch_world_destroy(strict));
    assert_ok(htch_world_destroy(server));
}

/* Each pair describes a struct of 16 bytes. */
static const struct {
    htch_field pair[2];
    const char *cause;
} bad_fields[] = {
    {{{"a", 0, 4, HTCH_FIELD_I32, 1, NULL}, {"b", 14, 4, HTCH_FIELD_I32, 1, NULL}}, "inside"},
    {{{"a", 0, 4, HTCH_FIELD_I32, 1, NULL}, {"b", SIZE_MAX, 4, HTCH_FIELD_I32, 1, NULL}}, "inside"},
    {{{"a", 0, 4, HTCH_FIELD_I32, 1, NULL}, {"b", 2, 4, HTCH_FIELD_I32, 1, NULL}}, "overlap"},
    {{{"a", 0, 4, HTCH_FIELD_I32, 1, NULL}, {"a", 4, 4, HTCH_FIELD_I32, 1, NULL}}, "two fields"},
    {{{"a", 0, 4, HTCH_FIELD_I32, 1, NULL}, {"a.b", 4, 4, HTCH_FIELD_I32, 1, NULL}}, "two fields"},
    {{{"a", 0, 4, HTCH_FIELD_I32, 1, NULL}, {NULL, 4, 4, HTCH_FIELD_I32, 1, NULL}}, "no name"},
    {{{"a", 0, 8, HTCH_FIELD_F32, 1, NULL}}, "HTCH_ARRAY_FIELD"},
    {{{"a", 0, 8, HTCH_FIELD_F32, 3, NULL}}, "8 bytes"},
    {{{"a", 0, 4, HTCH_FIELD_ENUM, 1, NULL}}, "names"},
    {{{"a", 0, 3, HTCH_FIELD_ENUM, 1, elements}}, "1, 2, 4 or 8"},
    {{{"a", 0, 4, 0, 1, NULL}}, "htch_field_type"},
};

START_TEST(fields_that_do_not_fit_their_struct_are_refused) {
    htch_component_desc desc = {
        .name = "bad", .size = 16, .fields = bad_fields[_i].pair, .field_count = 2};
    assert_status(htch_component_register(game.world, &desc, NULL), HTCH_INVALID);
    assert_mentions(htch_last_error(), bad_fields[_i].cause);
    desc.field_count = 0;
    assert_ok(htch_component_register(game.world, &desc, NULL));
}

START_TEST(a_component_needs_a_new_name_and_a_sound_shape) {
    const htch_component_desc bad[] = {
        {.size = 4},
        {.name = "", .size = 4},
        {.name = "bad", .size = 4, .align = 3},
        {.name = "bad", .size = 4, .field_count = 1},
    };
    for (size_t i = 0; i < LENGTH(bad); i++) {
        assert_status(htch_component_register(game.world, &bad[i], NULL), HTCH_INVALID);
    }
    assert_status(htch_component_register(game.world, NULL, NULL), HTCH_INVALID);
    const htch_component_desc taken = {.name = "sample"};
    assert_status(htch_component_register(game.world, &taken, NULL), HTCH_EXISTS);
}

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_checked_fixture(tests, register_sample, NULL);
    tcase_add_test(tests, integers_take_their_greatest_values);
    tcase_add_test(tests, integers_take_their_least_values);
    tcase_add_test(tests, a_number_may_be_spelt_any_way);
    tcase_add_test(tests, words_become_strings_enums_and_colours);
    tcase_add_test(tests, a_colour_may_have_alpha);
    tcase_add_test(tests, references_become_assets_and_pools);
    tcase_add_test(tests, what_is_left_out_or_removed_takes_the_default);
    tcase_add_loop_test(tests, a_bad_field_is_named_in_the_file_that_holds_it, 0, LENGTH(faults));
    tcase_add_test(tests, an_unknown_component_gets_a_suggestion);
    tcase_add_test(tests, worlds_judge_one_document_by_their_own_components);
    tcase_add_loop_test(tests, fields_that_do_not_fit_their_struct_are_refused, 0,
                        LENGTH(bad_fields));
    tcase_add_test(tests, a_component_needs_a_new_name_and_a_sound_shape);
}
