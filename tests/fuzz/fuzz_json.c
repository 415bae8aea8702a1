/* Whatever parses is written as text that parses again, to the same text. */
#include <stdlib.h>
#include <string.h>

#include "codec/json/json.h"
#include "os/allocator.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool rewrite(const uint8_t *data, size_t size, bool is_lenient, byte_buffer *out) {
    memory_arena arena = {.allocator = out->allocator};
    const json_options options = {"fuzz.json", SIZE_MAX, is_lenient};
    const value *root = NULL;
    const bool is_valid = htch__json_parse(&arena, data, size, &options, &root) == HTCH_OK;
    if (is_valid) {
        htch__json_write(out, root, (json_style){.indented = is_lenient});
    }
    htch__arena_free(&arena);
    return is_valid;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const bool is_lenient = size % 2 == 0;
    byte_buffer first = {.allocator = htch__default_allocator()};
    byte_buffer second = first;
    if (rewrite(data, size, is_lenient, &first) &&
        (!rewrite(first.bytes, first.size, is_lenient, &second) ||
         strcmp((const char *)first.bytes, (const char *)second.bytes) != 0)) {
        abort();
    }
    htch__buffer_free(&first);
    htch__buffer_free(&second);
    return 0;
}
