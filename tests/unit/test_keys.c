#include <string.h>

#include "base/compiler.h"
#include "base/suggest.h"
#include "files/pattern.h"
#include "support/check_main.h"

/* [A3] Keys ignore the kind of slash and a leading `./` or `/`. */
START_TEST(cleans_keys) {
    static const char *const cases[][2] = {
        {"./a/B.png", "a/B.png"},
        {"/a//b/", "a/b"},
        {".\\a\\b", "a/b"},
        {"a/./x/../b", "a/b"},
        {"..a/b../...", "..a/b../..."},
        {"x/../s.JSON#Run\\../a//", "s.JSON#Run\\../a//"},
        {"c#/../notes#1.txt", "notes#1.txt"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        clean_key key;
        assert_ok(htch__key_clean(cases[i][0], &key));
        ck_assert_str_eq(key.text, cases[i][1]);
        ck_assert_uint_eq(key.length, strlen(cases[i][1]));
    }
}
END_TEST

/* [A3] A key cannot leave its mount. */
START_TEST(refuses_bad_keys) {
    static const char *const cases[][2] = {
        {NULL, "NULL"},       {"", "empty"},        {"./", "empty"},
        {"a/..", "empty"},    {"..", "outside"},    {"a/../..", "outside"},
        {"..\\a", "outside"}, {"/../a", "outside"}, {"caf\xE9", "UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        clean_key key;
        assert_status(htch__key_clean(cases[i][0], &key), HTCH_INVALID);
        assert_mentions(htch_last_error(), cases[i][1]);
    }
}
END_TEST

/* [L] A key has at most 1,024 bytes, also once it is resolved. */
START_TEST(limits_the_length) {
    char text[KEY_MAX + 2] = {0};
    memset(text, 'a', KEY_MAX);
    text[KEY_MAX - 2] = '/';
    clean_key key;
    assert_ok(htch__key_clean(text, &key));
    assert_ok(htch__key_resolve(text, "./b", &key));
    assert_status(htch__key_resolve(text, "./bb", &key), HTCH_TOO_LARGE);
    text[KEY_MAX] = 'a';
    assert_status(htch__key_clean(text, &key), HTCH_TOO_LARGE);
}
END_TEST

/* [F1] `./` and `../` are relative to the file that holds them. */
START_TEST(resolves_references) {
    static const char *const cases[][3] = {
        {"a/b/c.prefab", "./d", "a/b/d"},
        {"a/b/c.prefab", "..\\d", "a/d"},
        {"a/b/c.prefab", "d/e", "d/e"},
        {"a/b/c.prefab", ".hidden", ".hidden"},
        {"a/s.json#x/y", "./t.xml#Z", "a/t.xml#Z"},
    };
    clean_key key;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(htch__key_resolve(cases[i][0], cases[i][1], &key));
        ck_assert_str_eq(key.text, cases[i][2]);
    }
    assert_status(htch__key_resolve("a/b", "../../c", &key), HTCH_INVALID);
    assert_ok(htch__key_beside("a/s.json", "p/s.png", &key));
    ck_assert_str_eq(key.text, "a/p/s.png");
}
END_TEST

/* [A3] Keys ignore case and normal form. A frame's name does not. */
START_TEST(folds_keys) {
    folded_key composed;
    folded_key decomposed;
    htch__key_fold("CAF\xC3\x89/S.Json#Run", &composed);
    htch__key_fold("cafe\xCC\x81/s.json#Run", &decomposed);
    ck_assert_str_eq(composed.text, decomposed.text);
    ck_assert_str_eq(htch__key_fragment(composed.text), "#Run");
    ck_assert_uint_eq(composed.length, strlen(composed.text));
}
END_TEST

START_TEST(takes_keys_apart) {
    clean_key file;
    htch__key_file("c#/s.xml#a.json#b", &file);
    ck_assert_str_eq(file.text, "c#/s.xml");
    ck_assert_ptr_null(htch__key_fragment("track#1.ogg"));
    ck_assert_ptr_null(htch__key_fragment("maps/#level.json#"));
    ck_assert_str_eq(htch__key_base_name(file.text), "s.xml");
    ck_assert(htch__key_has_extension("a.Prefab.JSON", ".prefab.json"));
    ck_assert(!htch__key_has_extension("png", ".png"));
    ck_assert(htch__path_is_litter("a/.git/config") && htch__path_is_litter("a/._b"));
    ck_assert(!htch__path_is_litter("a/.gitignore") && !htch__path_is_litter("a._b"));
}
END_TEST

static bool matches(const char *text, const char *key) {
    key_pattern pattern;
    folded_key folded;
    assert_ok(htch__pattern_compile(text, &pattern));
    htch__path_fold(key, strlen(key), &folded);
    return htch__pattern_matches(&pattern, key, folded.text);
}

START_TEST(matches_patterns) {
    static const char *const matching[][2] = {
        {NULL, "a/b"},         {"*.PNG", "a.png"}, {"**/*.png", "a.png"}, {"**/*.png", "a/b/c.png"},
        {"**.png", "a/b.png"}, {"a/**", "a/b/c"},  {"a/**/c", "a/c"},     {".\\a\\?", "a/b"},
        {"?.png", "ボ.png"},   {"caf?", "Café"},   {"?", "한"},           {"*a*b", "aabab"},
        {"[a]", "[a]"},
    };
    static const char *const others[][2] = {
        {"*.png", "a/b.png"}, {"a?b", "a/b"}, {"a/**/c", "a/bc"}, {"??", "é"},
        {"*??", "世"},        {"a", "ab"},    {"a/**", "ab/c"},   {"", "a"},
    };
    for (size_t i = 0; i < COUNT_OF(matching); i++) {
        ck_assert_msg(matches(matching[i][0], matching[i][1]), "%s", matching[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        ck_assert_msg(!matches(others[i][0], others[i][1]), "%s", others[i][0]);
    }
}
END_TEST

/* A matcher that backtracks would never finish this. */
START_TEST(survives_many_stars) {
    char pattern[KEY_MAX + 1] = {0};
    char key[KEY_MAX + 1] = {0};
    memset(key, 'a', KEY_MAX);
    for (size_t i = 0; i < KEY_MAX; i++) {
        pattern[i] = "**a*a"[i % 5];
    }
    pattern[KEY_MAX - 1] = 'b';
    ck_assert(!matches(pattern, key));
    key[KEY_MAX - 1] = 'b';
    ck_assert(matches(pattern, key));
}
END_TEST

/* Arabic and Tamil letters that folding takes apart, a consonant with its vowel, a flag, and
 * letters that fold to two or three. */
START_TEST(takes_a_whole_letter_for_a_question_mark) {
    static const char *const letters[] = {"آ", "ؤ",  "ஔ", "கொ", "क़", "й",
                                          "ệ", "🇮🇳", "ß", "ẞ",  "ﬃ", "ᾳ"};
    for (size_t i = 0; i < COUNT_OF(letters); i++) {
        ck_assert_msg(matches("?", letters[i]) && !matches("??", letters[i]), "%s", letters[i]);
    }
    ck_assert(matches("???.png", "أمل.png") && !matches("??.png", "أمل.png"));
    ck_assert(matches("Größe/stra?e", "GRÖSSE/Straße") && matches("*ss?", "maße"));
    ck_assert(!matches("stra?e", "strasse") && !matches("*??", "ß") && !matches("s?", "ß"));
}
END_TEST

/* Spells a number with a few letters, so that counting goes through every short path. */
static size_t path_of_number(unsigned number, char *out) {
    size_t length = 0;
    for (; number > 0; number = (number - 1) / 3) {
        out[length++] = "a1/"[(number - 1) % 3];
    }
    memcpy(out + length, "ship.png", sizeof "ship.png");
    return strlen(out);
}

/* [G6] A sketch never rules out a path that is near enough to suggest. */
START_TEST(sketches_let_each_near_path_through) {
    size_t near = 0;
    for (unsigned pair = 0; pair < 364 * 364; pair++) {
        char wrong[16];
        char path[16];
        const path_sketch first = htch__sketch_of(wrong, path_of_number(pair / 364, wrong));
        const path_sketch second = htch__sketch_of(path, path_of_number(pair % 364, path));
        suggestion search = {.wrong = wrong};
        htch__suggest_consider(&search, path);
        const sketch_filter filter = {.edits = (uint32_t)search.distance};
        near += search.best != NULL;
        if (search.best != NULL && !htch__sketch_passes(&filter, first, second)) {
            ck_abort_msg("%s is ruled out for %s", path, wrong);
        }
    }
    ck_assert_uint_gt(near, 10000);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, cleans_keys);
    tcase_add_test(tests, refuses_bad_keys);
    tcase_add_test(tests, limits_the_length);
    tcase_add_test(tests, resolves_references);
    tcase_add_test(tests, folds_keys);
    tcase_add_test(tests, takes_keys_apart);
    tcase_add_test(tests, matches_patterns);
    tcase_add_test(tests, survives_many_stars);
    tcase_add_test(tests, sketches_let_each_near_path_through);
    tcase_add_test(tests, takes_a_whole_letter_for_a_question_mark);
}
