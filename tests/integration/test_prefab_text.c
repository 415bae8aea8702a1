/* The text of prefab files: JSON's corners, encodings, locales, and running out of memory. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include <hatchery/hatchery.h>

#include "support/check_main.h"
#include "support/locales.h"
#include "support/scratch.h"
#include "support/test_allocator.h"

static htch_assets *assets;
static char shown[1024];

static void create_assets(void) {
    assert_ok(htch_assets_create(&(htch_assets_desc){.workers = 2}, &assets));
}

static void destroy_assets(void) {
    assert_ok(htch_assets_destroy(assets));
}

static void keep_text(const char *text, size_t size, void *user) {
    (void)user;
    (void)snprintf(shown, sizeof shown, "%.*s", (int)size, text);
}

/* Loads `key`, and leaves its merged text in `shown`. */
static htch_status show(const char *key) {
    htch_asset asset;
    htch_status status = htch_load(assets, key, &asset);
    if (status == HTCH_OK) {
        status = htch_prefab_json(assets, asset, keep_text, NULL);
        assert_ok(htch_asset_release(assets, asset));
    }
    return status;
}

static void put(const char *key, const char *text) {
    assert_ok(htch_put(assets, key, text, strlen(text)));
}

/* --- JSONTestSuite --- */

static bool is_exception(const char *name) {
    static const char *const names[] = {
        /* A repeated key is an error, and a name is a C string. */
        "y_object_duplicated_key.json",
        "y_object_duplicated_key_and_value.json",
        "y_object_escaped_null_in_key.json",
        /* Trailing commas and comments are allowed. */
        "n_array_comma_after_close.json",
        "n_array_extra_comma.json",
        "n_array_number_and_comma.json",
        "n_object_trailing_comma.json",
        "n_object_trailing_comment.json",
        "n_object_trailing_comment_slash_open.json",
        "n_structure_object_with_comment.json",
    };
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (strcmp(names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

static void put_inside_a_component(const void *bytes, size_t size, void *user) {
    static const char before[] = "{\"components\": {\"c\": {\"value\":\n";
    static const char after[] = "\n}}}";
    char *text = malloc(sizeof before + size + sizeof after);
    ck_assert_ptr_nonnull(text);
    memcpy(text, before, sizeof before);
    memcpy(text + strlen(before), bytes, size);
    memcpy(text + strlen(before) + size, after, sizeof after);
    assert_ok(htch_put(user, "case.prefab", text, strlen(before) + size + strlen(after)));
    free(text);
}

typedef struct suite_cases {
    char names[400][96];
    size_t count;
} suite_cases;

static bool add_case(const char *key, void *user) {
    suite_cases *cases = user;
    (void)snprintf(cases->names[cases->count++], sizeof cases->names[0], "%s", key);
    return cases->count < sizeof cases->names / sizeof cases->names[0];
}

/* A "y_" case must be accepted and an "n_" case refused; an "i_" case may go either way. */
static bool is_judged_rightly(const char *name) {
    assert_ok(htch_file_read(assets, name, put_inside_a_component, assets));
    const htch_status status = show("case.prefab");
    if (status != HTCH_OK) {
        ck_assert(status == HTCH_BAD_DATA || status == HTCH_TOO_LARGE);
        assert_mentions(htch_last_error(), "case.prefab:");
    }
    const bool is_valid = (name[0] == 'y') != is_exception(name);
    return name[0] == 'i' || (status == HTCH_OK) == is_valid;
}

/* [F5] */
START_TEST(json_test_suite_inside_a_component) {
    const char *folder = corpus_path("json/test_parsing");
    if (folder == NULL) {
        return;
    }
    static suite_cases cases;
    assert_ok(htch_mount(assets, folder, NULL));
    assert_ok(htch_list(assets, "*.json", add_case, &cases));
    ck_assert_uint_gt(cases.count, 300);
    size_t wrong = 0;
    for (size_t i = 0; i < cases.count; i++) {
        if (!is_judged_rightly(cases.names[i])) {
            (void)fprintf(stderr, "misjudged: %s\n", cases.names[i]);
            wrong++;
        }
    }
    ck_assert_uint_eq(wrong, 0);
}

/* --- Editors and locales --- */

START_TEST(files_from_everyday_editors) {
    assert_ok(htch_mount(assets, HATCHERY_SOURCE_DIR "/tests/data/everyday/loose", NULL));
    assert_ok(show("notepad.prefab"));
    assert_mentions(shown, "\"scale\": 1.5");
    assert_ok(show("powershell.prefab"));
    assert_status(show("curly.prefab"), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "quot");
}

/* [G6] */
START_TEST(places_count_the_users_own_lines_and_characters) {
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    char text[128];
    (void)snprintf(text, sizeof text, "\xEF\xBB\xBF{ // one%s/* two%s\xC3\xA9 */ \"pol\": {},}",
                   line_ends[_i], line_ends[_i]);
    put("a.prefab", text);
    assert_status(show("a.prefab"), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "a.prefab:3:6: pol: unknown key");
}

/* Turkish has a decimal comma and a dotless i; Pashto's decimal point takes two bytes. */
START_TEST(the_process_locale_changes_nothing) {
    if (!use_locale(_i == 0 ? "tr_TR" : "ps_AF")) {
        return;
    }
    ck_assert_str_ne(localeconv()->decimal_point, ".");
    put("ship.prefab", "{\"transform\": {\"position\": [1.5, -2.5e-3, 1234567]}}");
    put("a.prefab", "{\"base\": \"@SHIP.PREFAB\"}");
    assert_ok(show("a.prefab"));
    assert_mentions(shown, "[1.5, -0.0025, 1234567]");
    ck_assert_ptr_nonnull(setlocale(LC_ALL, "C"));
}

/* --- Memory --- */

static void put_family(void) {
    put("a.bin", "bytes");
    put("part.prefab", "{\"components\": {\"c\": {\"list\": [\"@a.bin\", {\"n\": \"@@\"}]}}}");
    put("ship.prefab", "{\"base\": \"@part.prefab\", \"children\": {\"l\": {\"base\": "
                       "\"@part.prefab\"}, \"r\": {\"pool\": {\"auto_despawn\": 1}}}}");
    put("variant.prefab", "{\"base\": \"@ship.prefab\", \"children\": {\"l\": {\"components\": "
                          "{\"c\": {\"next\": \"@ship.prefab\"}}}}}");
}

/* [G5] Once, and then from that allocation on. */
START_TEST(every_allocation_may_fail) {
    put_family();
    assert_ok(show("variant.prefab"));
    char expected[sizeof shown];
    memcpy(expected, shown, sizeof shown);
    destroy_assets();

    test_allocator heap;
    size_t skipped = 0;
    do {
        test_allocator_init(&heap);
        const htch_assets_desc desc = {.workers = 1, .allocator = &heap.allocator};
        assert_ok(htch_assets_create(&desc, &assets));
        put_family();
        test_allocator_fail(&heap, skipped++, _i == 0 ? 1 : SIZE_MAX);
        const htch_status status = show("variant.prefab");
        test_allocator_fail(&heap, 0, 0);
        if (status != HTCH_OK) {
            assert_status(status, HTCH_NO_MEMORY);
            assert_ok(show("variant.prefab"));
        }
        ck_assert_str_eq(shown, expected);
        destroy_assets();
        ck_assert_uint_eq(heap.blocks, 0);
    } while (heap.failures > 0);
    ck_assert_uint_gt(skipped, 50);
    create_assets();
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, create_assets, destroy_assets);
    tcase_add_test(tests, json_test_suite_inside_a_component);
    tcase_add_test(tests, files_from_everyday_editors);
    tcase_add_loop_test(tests, places_count_the_users_own_lines_and_characters, 0, 3);
    tcase_add_loop_test(tests, the_process_locale_changes_nothing, 0, 2);
    tcase_add_loop_test(tests, every_allocation_may_fail, 0, 2);
}
