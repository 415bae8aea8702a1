#include "support/prefab_fixture.h"

#include <stdarg.h>
#include <stdio.h>

prefab_set test_prefabs;
test_allocator prefab_heap;

static void set_up(void) {
    test_allocator_init(&prefab_heap);
    test_prefabs = (prefab_set){.allocator = &prefab_heap.allocator};
}

static void tear_down(void) {
    prefab_set_clear(&test_prefabs);
    ck_assert_uint_eq(prefab_heap.blocks, 0);
}

void use_prefab_fixture(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
}

static void swap_quotes(byte_buffer *text, uint8_t from, uint8_t to) {
    for (size_t i = 0; i < text->size; i++) {
        text->bytes[i] = text->bytes[i] == from ? to : text->bytes[i];
    }
}

void add_prefab(const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    byte_buffer *text = prefab_set_add(&test_prefabs, key, "", 0);
    char *room = (char *)htch__buffer_extend(text, size);
    ck_assert_ptr_nonnull(room);
    va_start(arguments, format);
    (void)vsnprintf(room, size + 1, format, arguments);
    va_end(arguments);
    swap_quotes(text, '\'', '"');
}

const char *merged_json(const char *key) {
    assert_ok(prefab_set_merge(&test_prefabs, key));
    swap_quotes(&test_prefabs.json, '"', '\'');
    return (const char *)test_prefabs.json.bytes;
}
