#include <string.h>

#include "codec/text/unicode.h"
#include "support/check_main.h"
#include "support/picture.h"

static void check_converts(void (*append)(byte_buffer *, const char *, size_t), const char *text,
                           const char *expected) {
    byte_buffer out = empty_buffer();
    append(&out, text, strlen(text));
    ck_assert_str_eq((const char *)out.bytes, expected);
    ck_assert_uint_eq(out.size, strlen(expected));
    htch__buffer_free(&out);
}

START_TEST(only_well_formed_utf8_is_valid) {
    static const char *const faults[] = {"a\x80", "a\xC0\xAF", "a\xED\xA0\x80", "a\xF4\x90\x80\x80",
                                         "a\xE2\x82"};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        ck_assert_uint_eq(htch__utf8_valid_length(faults[i], strlen(faults[i])), 1);
    }
    ck_assert(htch__utf8_is_valid("\0\xC3\xA9\xF0\x9F\x90\xA3", 7));
}
END_TEST

/* [A3] */
START_TEST(folding_ignores_case_and_normal_form) {
    check_converts(htch__fold_append, "Gfx/SHIP.png", "gfx/ship.png");
    check_converts(htch__fold_append, "\u00C9A\u00DF", "e\u0301ass");
    check_converts(htch__fold_append, "\u30DC", "\u30DB\u3099");
    check_converts(htch__fold_append, "A\u0301\u0323", "a\u0323\u0301");
    check_converts(htch__fold_append, "\u1FB3\u0301", "\u03B1\u0301\u03B9");
    check_converts(htch__fold_append, "A\xFFZ", "a\xFFz");
    check_converts(htch__fold_append, "@AZ[`az{\x7F@AZ[`az{", "@az[`az{\x7F@az[`az{");
    check_converts(htch__fold_append, "", "");
}
END_TEST

START_TEST(folding_keeps_within_its_bound) {
    byte_buffer text = empty_buffer();
    for (uint32_t character = 1; character <= 0x10FFFF; character++) {
        char folded[64];
        text.size = 0;
        htch__utf8_append(&text, character);
        if (htch__fold((const char *)text.bytes, text.size, folded) > FOLD_GROWTH * text.size) {
            ck_abort_msg("U+%04X grows too much", (unsigned)character);
        }
    }
    htch__buffer_free(&text);
}
END_TEST

START_TEST(code_page_437_becomes_utf8) {
    check_converts(htch__cp437_append, "a\x80\x9A\xE1\xFF", "a\u00C7\u00DC\u00DF\u00A0");
}
END_TEST

START_TEST(nothing_that_commands_a_terminal_survives_escaping) {
    check_converts(htch__escape_append, "\x1B[2J\n\x7F\xC2\x9B\xE2\x80\xA8\xFF\u00E9",
                   "\\x1b[2J\\n\\x7f\\u009b\\u2028\\xff\u00E9");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, only_well_formed_utf8_is_valid);
    tcase_add_test(tests, folding_ignores_case_and_normal_form);
    tcase_add_test(tests, folding_keeps_within_its_bound);
    tcase_add_test(tests, code_page_437_becomes_utf8);
    tcase_add_test(tests, nothing_that_commands_a_terminal_survives_escaping);
}
