#include <stdio.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/table.h"
#include "support/check_main.h"
#include "support/test_allocator.h"

START_TEST(errors_gather_context) {
    assert_status(FAILURE(HTCH_BAD_DATA, "bad %s", "crc"), HTCH_BAD_DATA);
    htch__error_prepend("%s: ", "a.png");
    htch__error_append(" (was: %s)", htch_last_error());
    ck_assert_str_eq(htch_last_error(), "a.png: bad crc (was: a.png: bad crc)");
}
END_TEST

START_TEST(a_long_error_is_cut_at_a_whole_character) {
    htch__error_set("x");
    for (int i = 0; i < ERROR_CAPACITY; i++) {
        htch__error_append("\xC3\xA9");
    }
    const char *text = htch_last_error();
    ck_assert_uint_lt(strlen(text), ERROR_CAPACITY);
    ck_assert_int_eq((strchr(text, '.') - text) % 2, 1);
}
END_TEST

START_TEST(the_table_survives_removals) {
    enum {
        COUNT = 5000
    };
    static char keys[COUNT][16];
    test_allocator heap;
    test_allocator_init(&heap);
    string_table table = {.allocator = &heap.allocator};
    for (int i = 0; i < COUNT; i++) {
        (void)snprintf(keys[i], sizeof keys[i], "key%d", i);
        ck_assert(htch__table_set(&table, keys[i], keys[i]));
    }
    for (int i = 0; i < COUNT; i += 3) {
        htch__table_remove(&table, keys[i]);
    }
    for (int i = 0; i < COUNT; i++) {
        ck_assert_ptr_eq(htch__table_get(&table, keys[i]), i % 3 == 0 ? NULL : keys[i]);
    }
    htch__table_free(&table);
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

START_TEST(a_buffer_stays_failed) {
    test_allocator heap;
    test_allocator_init(&heap);
    byte_buffer buffer = {.allocator = &heap.allocator};
    htch__buffer_format(&buffer, "%d", 42);
    test_allocator_fail(&heap, 0, 1);
    htch__buffer_text(&buffer, "too long for what it has");
    htch__buffer_text(&buffer, "!");
    ck_assert(buffer.failed);
    ck_assert_str_eq((const char *)buffer.bytes, "42");
    htch__buffer_free(&buffer);
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

START_TEST(an_arena_aligns_and_frees_everything) {
    test_allocator heap;
    test_allocator_init(&heap);
    memory_arena arena = {.allocator = &heap.allocator};
    for (size_t size = 1; size < 100000; size *= 3) {
        ck_assert_str_eq(htch__arena_string(&arena, "abcdef", 3), "abc");
        const uint8_t *bytes = htch__arena_alloc(&arena, size);
        ck_assert_uint_eq((uintptr_t)bytes % 16, 0);
        ck_assert_uint_eq(bytes[size - 1], 0);
    }
    ck_assert_uint_eq(arena.bytes, heap.bytes);
    htch__arena_free(&arena);
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

static const char *nearest(const char *wrong) {
    static const char *const names[] = {"speed", "sprite", "spread", "tint", "x"};
    suggestion search = {.wrong = wrong};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        htch__suggest_consider(&search, names[i]);
    }
    return search.best;
}

START_TEST(the_nearest_name_is_suggested) {
    ck_assert_str_eq(nearest("sped"), "speed");
    ck_assert_str_eq(nearest("spirte"), "sprite");
    ck_assert_str_eq(nearest("TINT"), "tint");
    ck_assert_ptr_null(nearest("velocity"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, errors_gather_context);
    tcase_add_test(tests, a_long_error_is_cut_at_a_whole_character);
    tcase_add_test(tests, the_table_survives_removals);
    tcase_add_test(tests, a_buffer_stays_failed);
    tcase_add_test(tests, an_arena_aligns_and_frees_everything);
    tcase_add_test(tests, the_nearest_name_is_suggested);
}
