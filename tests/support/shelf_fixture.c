#include "support/shelf_fixture.h"

#include <stdarg.h>
#include <stdio.h>

prefab_shelf test_shelf;
test_allocator shelf_heap;

static void set_up(void) {
    test_allocator_init(&shelf_heap);
    test_shelf = (prefab_shelf){.allocator = &shelf_heap.allocator};
}

static void tear_down(void) {
    shelf_clear(&test_shelf);
    ck_assert_uint_eq(shelf_heap.blocks, 0);
}

void use_shelf(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
}

static void swap_quotes(byte_buffer *text, uint8_t from, uint8_t to) {
    for (size_t i = 0; i < text->size; i++) {
        text->bytes[i] = text->bytes[i] == from ? to : text->bytes[i];
    }
}

void shelve(const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    byte_buffer *text = shelf_add(&test_shelf, key, "", 0);
    char *room = (char *)htch__buffer_extend(text, size);
    ck_assert_ptr_nonnull(room);
    va_start(arguments, format);
    (void)vsnprintf(room, size + 1, format, arguments);
    va_end(arguments);
    swap_quotes(text, '\'', '"');
}

const char *merged_json(const char *key) {
    assert_ok(shelf_merge(&test_shelf, key));
    swap_quotes(&test_shelf.json, '"', '\'');
    return (const char *)test_shelf.json.bytes;
}
