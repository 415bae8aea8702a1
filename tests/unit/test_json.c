#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "codec/json/json.h"
#include "support/check_main.h"
#include "support/picture.h"
#include "support/test_allocator.h"

static test_allocator heap;
static memory_arena arena;
static json_options options;
static const value *root;

static void set_up(void) {
    test_allocator_init(&heap);
    arena = (memory_arena){.allocator = &heap.allocator};
    options = (json_options){.file = "f", .max_size = 4096};
}

static void tear_down(void) {
    htch__arena_free(&arena);
    ck_assert_uint_eq(heap.blocks, 0);
}

static htch_status parse_bytes(const void *bytes, size_t size) {
    return htch__json_parse(&arena, bytes, size, &options, &root);
}

static htch_status parse(const char *text) {
    return parse_bytes(text, strlen(text));
}

static void check_written(json_style style, const char *expected) {
    byte_buffer out = empty_buffer();
    htch__json_write(&out, root, style);
    ck_assert_str_eq((const char *)out.bytes, expected);
    htch__buffer_free(&out);
}

static void check_rewrites(const char *text, const char *expected) {
    assert_ok(parse(text));
    check_written((json_style){0}, expected);
}

/* [F] */
START_TEST(comments_and_trailing_commas_are_not_seen_inside_strings) {
    check_rewrites("\xEF\xBB\xBF// a\r{\"b\": [1, /* \" */ ], \"a\": \"// \\\" /*,]\", }//",
                   "{\"a\":\"// \\\" /*,]\",\"b\":[1]}");
    check_rewrites("[true,false,null,\"\\u0000\\u001b\\n\\t\",{}]",
                   "[true,false,null,\"\\u0000\\u001b\\n\\t\",{}]");
}
END_TEST

/* [G6] */
START_TEST(places_count_the_users_lines_and_characters) {
    assert_ok(parse("{\r\n\r/*\n*/ \"\u00E9\": [1.25,\n\t\"x\"]}"));
    const value *member = &root->list.items[0];
    ck_assert(htch__value_name_place(member).line == 4 &&
              htch__value_name_place(member).column == 4);
    ck_assert(member->line == 4 && member->column == 9);
    ck_assert(member->list.items[1].line == 5 && member->list.items[1].column == 2);
    ck_assert_str_eq(htch__value_file(member), "f");
}
END_TEST

/* [F] Both byte orders, with and without a mark. */
START_TEST(utf16_is_read) {
    static const uint32_t units[] = {0xFEFF, '[', '"', 0xE9, 0xD83D, 0xDC23, '"', ']'};
    byte_buffer text = empty_buffer();
    for (size_t i = (size_t)_i % 2; i < COUNT_OF(units); i++) {
        (_i < 2 ? append_le : append_be)(&text, units[i], 2);
    }
    assert_ok(parse_bytes(text.bytes, text.size));
    check_written((json_style){0}, "[\"\u00E9\U0001F423\"]");
    assert_status(parse_bytes(text.bytes, text.size - 6), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "f:1:4: the UTF-16");
    htch__buffer_free(&text);
}
END_TEST

START_TEST(numbers_are_exact_and_written_short) {
    check_rewrites("[18446744073709551615,-9223372036854775809,3.0,3e2,1200e-2,-0,-1e-999,0e999]",
                   "[18446744073709551615,-9223372036854775809,3,300,12,-0,-0,0]");
    check_rewrites(
        "[0.1,-12.50,1e-7,0.000001,5e-324,1e300,0.30000000000000004,18446744073709551616]",
        "[0.1,-12.5,1e-7,0.000001,5e-324,1e300,0.30000000000000004,1.8446744073709552e19]");
    assert_ok(parse("1.00000000000000000001"));
    ck_assert(!htch__number_is_integer(root->number) && root->number.real == 1);

    /* Halfway between two doubles, but for a last digit far away. */
    byte_buffer text = empty_buffer();
    htch__buffer_format(&text, "9007199254740993.%01000d", 1);
    check_rewrites((const char *)text.bytes, "9007199254740994");
    htch__buffer_free(&text);
}
END_TEST

/* [G6] [F5] */
START_TEST(mistakes_have_a_place_and_a_cure) {
    static const char *const cases[][2] = {
        {"", "f: the file is empty"},
        {" // nothing", "empty but for"},
        {"version https://git-lfs.github.com/spec/v1", "LFS"},
        {"{\u201Ca\u201D: 1}", "f:1:2: a curly quote"},
        {"{\"a\":\u00A01}", "f:1:6: an invisible character (U+00A0)"},
        {"{'a': 1}", "single quotes"},
        {"```json\n{}\n```", "Markdown fence"},
        {"{a: 1}", "need double quotes"},
        {"# note", "comment starts with"},
        {"{\n<<<<<<< HEAD", "merge conflict"},
        {"[.5]", "write a number like"},
        {"[1e999]", "too large: '1e999'"},
        {"[\n\"caf\xE9\"]", "f:2:5: the text is not UTF-8"},
        {"[\"a\n\"]", "f:1:2: this string has no closing quote"},
        {"[] /*/", "f:1:4: this comment has no closing"},
        {"[\"c:\\dir\"]", "write a backslash"},
        {"[12\r 3.5]", "f:2:2: ']' expected at '3.5'; is a comma missing"},
        {"[\"a\tb\"]", "f:1:2: a control character"},
        {"[\"\\ud800x\"]", "half of a surrogate pair"},
        {"{\"\\u0000\": 1}", "a key cannot hold"},
        {"[12px]", "f:1:2: unexpected '12px'"},
        {"[01]", "write a number like"},
        {"{\"a\" 1}", "f:1:6: ':' expected at '1'"},
        {"{} []", "f:1:4: end of file expected"},
        {"[,]", "f:1:2:"},
        {"[1,,]", "f:1:4:"},
        {"{\"a\": 1", "f:1:8: unexpected end of file"},
        {"{\"a\": 1,\n \"\\u0061\": 2}", "f:2:2: duplicate key"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_status(parse(cases[i][0]), HTCH_BAD_DATA);
        assert_mentions(htch_last_error(), cases[i][1]);
    }
    assert_status(parse_bytes("\xFF\xFE\0\0001\0\0\0", 8), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "UTF-32");
    assert_status(parse_bytes("\0\0\0001", 4), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "UTF-32");
}
END_TEST

START_TEST(repeated_keys_can_be_kept) {
    options.is_lenient = true;
    check_rewrites("{\"b\": {\"x\": [2]}, \"a\": 1, \"b\": \"{:\",}",
                   "{\"a\":1,\"b\":{\"x\":[2]},\"b\":\"{:\"}");
    assert_status(parse("{\"a\": 1, \"a\": 2, \"b\", 3}"), HTCH_BAD_DATA);
}
END_TEST

START_TEST(a_lenient_string_may_span_lines_but_not_lack_its_quote) {
    options.is_lenient = true;
    check_rewrites("[\"a\r\n\tb\" , 1]", "[\"a\\u000d\\n\\tb\",1]");
    ck_assert(root->list.items[1].line == 2 && root->list.items[1].column == 7);
    assert_status(parse("{\"a\": \"b,\n\"c\": 1}"), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "f:1:7: this string has no closing quote");
}
END_TEST

/* A long list is counted ahead, through whatever looks like the end of an item. */
START_TEST(long_lists_keep_every_item_and_find_a_repeated_key) {
    byte_buffer text = empty_buffer();
    for (int i = 0; i < 40; i++) {
        htch__buffer_format(&text, "%c\"k%d\": [\"]\\\"}\", %d] /* \"} */ // ]\n", i ? ',' : '{', i,
                            i);
    }
    htch__buffer_text(&text, ",\"k9\": 0, \"k3\": 0}");
    assert_status(parse((const char *)text.bytes), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "f:41:2: duplicate key: \"k9\"");
    options.is_lenient = true;
    assert_ok(parse((const char *)text.bytes));
    ck_assert_uint_eq(root->list.count, 42);
    for (size_t i = 0; i < 40; i++) {
        ck_assert_uint_eq(root->list.items[i].list.items[1].number.magnitude, i);
    }
    htch__buffer_free(&text);
}
END_TEST

/* The C library, in its own locale, is the judge. */
START_TEST(floats_and_doubles_come_back_with_the_same_bits) {
    byte_buffer out = empty_buffer();
    uint64_t bits = 1;
    for (int i = 0; i < 20000; i++) {
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        const double fraction = (double)(bits >> 11U >> (bits % 50)) / (i % 4 ? 1000 : 3);
        const double wide = i % 2 ? ldexp(fraction, (int)(bits >> 56U) - 190) : -fraction;
        out.size = 0;
        htch__json_write_double(&out, wide);
        value_number read;
        bool is_same = htch__number_read((char *)out.bytes, out.size, &read) == out.size &&
                       read.real == wide && strtod((char *)out.bytes, NULL) == wide;
        out.size = 0;
        htch__json_write_float(&out, (float)wide);
        is_same = is_same && (float)strtod((char *)out.bytes, NULL) == (float)wide;
        if (!is_same) {
            ck_abort_msg("%a does not come back", wide);
        }
    }
    out.size = 0;
    static const float floats[] = {0.1F, -0.0F, 16777216, 1e-45F, FLT_MAX, 1.0F / 3};
    for (size_t i = 0; i < COUNT_OF(floats); i++) {
        htch__json_write_float(&out, floats[i]);
        htch__buffer_text(&out, " ");
    }
    ck_assert_str_eq((char *)out.bytes, "0.1 -0 16777216 1e-45 3.4028235e38 0.33333334 ");
    htch__buffer_free(&out);
}
END_TEST

/* [L] */
START_TEST(depth_and_size_have_limits) {
    char text[2 * (JSON_DEPTH_MAX + 1)];
    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    assert_status(parse_bytes(text, sizeof text), HTCH_TOO_LARGE);
    options.max_size = sizeof text - 2;
    assert_ok(parse_bytes(text + 1, sizeof text - 2));
    options.max_size--;
    assert_status(parse_bytes(text + 1, sizeof text - 2), HTCH_TOO_LARGE);
}
END_TEST

START_TEST(indented_output_keeps_vectors_on_a_line) {
    assert_ok(parse("{\"b\": [1, 2], \"a\": [\"@x\"], \"c\": {}}"));
    check_written((json_style){.indented = true, .escape_at = true},
                  "{\n  \"a\": [\n    \"@@x\"\n  ],\n  \"b\": [1, 2],\n  \"c\": {}\n}");
    byte_buffer out = empty_buffer();
    htch__json_write_string(&out, "\xFF", 1);
    htch__json_write_double(&out, NAN);
    ck_assert_str_eq((const char *)out.bytes, "\"\uFFFD\"null");
    htch__buffer_free(&out);
}
END_TEST

/* [G5] */
START_TEST(each_allocation_may_fail) {
    byte_buffer text = read_test_data("everyday/loose/powershell.prefab");
    htch_status status = HTCH_NO_MEMORY;
    for (size_t skipped = 0; status != HTCH_OK; skipped++) {
        set_up();
        test_allocator_fail(&heap, skipped, 1);
        status = parse_bytes(text.bytes, text.size);
        assert_status(status, heap.failures > 0 ? HTCH_NO_MEMORY : HTCH_OK);
        tear_down();
    }
    htch__buffer_free(&text);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, comments_and_trailing_commas_are_not_seen_inside_strings);
    tcase_add_test(tests, places_count_the_users_lines_and_characters);
    tcase_add_loop_test(tests, utf16_is_read, 0, 4);
    tcase_add_test(tests, numbers_are_exact_and_written_short);
    tcase_add_test(tests, mistakes_have_a_place_and_a_cure);
    tcase_add_test(tests, repeated_keys_can_be_kept);
    tcase_add_test(tests, a_lenient_string_may_span_lines_but_not_lack_its_quote);
    tcase_add_test(tests, long_lists_keep_every_item_and_find_a_repeated_key);
    tcase_add_test(tests, floats_and_doubles_come_back_with_the_same_bits);
    tcase_add_test(tests, depth_and_size_have_limits);
    tcase_add_test(tests, indented_output_keeps_vectors_on_a_line);
    tcase_add_test(tests, each_allocation_may_fail);
}
