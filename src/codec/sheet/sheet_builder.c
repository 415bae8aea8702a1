#include "codec/sheet/sheet_builder.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

void *htch__sheet_alloc(sheet_builder *builder, size_t count, size_t size) {
    void *memory = htch__arena_alloc(&builder->sheet.arena, count * size);
    if (memory == NULL) {
        builder->status = htch__no_memory_in(builder->file);
    }
    return memory;
}

const char *htch__sheet_string(sheet_builder *builder, const char *text) {
    const char *copy = htch__arena_copy(&builder->sheet.arena, text);
    if (copy == NULL) {
        builder->status = htch__no_memory_in(builder->file);
    }
    return copy != NULL ? copy : "";
}

void *htch__sheet_keep(sheet_builder *builder, byte_buffer *items) {
    if (items->failed) {
        builder->status = htch__no_memory_in(builder->file);
    }
    const bool has_items = builder->status == HTCH_OK && items->size > 0;
    void *kept = has_items ? htch__sheet_alloc(builder, 1, items->size) : NULL;
    if (kept != NULL) {
        memcpy(kept, items->bytes, items->size);
    }
    htch__buffer_free(items);
    return kept;
}

void htch__sheet_fail(sheet_builder *builder, text_place place, const char *format, ...) {
    if (builder->status != HTCH_OK) {
        return;
    }
    char message[ERROR_CAPACITY + 1];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    builder->status = FAILURE(HTCH_BAD_DATA, "%s", message);
    htch__error_prepend_place(builder->file, place);
}

int htch__sheet_coordinate(sheet_builder *builder, text_place place, const char *name,
                           double number, bool is_in_image) {
    if (fabs(number) > COORDINATE_MAX) {
        htch__sheet_fail(builder, place, "\"%s\" is too large for any image", name);
        return 0;
    }
    if (is_in_image && (number < 0 || number != floor(number))) {
        htch__sheet_fail(builder, place, "\"%s\" must be a whole number, 0 or more", name);
        return 0;
    }
    return (int)lround(number);
}
