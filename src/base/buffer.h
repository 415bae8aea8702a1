/* Growing bytes or text. Start with `{.allocator = allocator}`. Running out of memory is sticky:
 * append freely, and look at `failed` once at the end. */
#ifndef HTCH_BASE_BUFFER_H
#define HTCH_BASE_BUFFER_H

#include <stdarg.h>
#include <string.h>

#include <hatchery/base.h>

#include "base/compiler.h"

typedef struct byte_buffer {
    const htch_allocator *allocator;
    uint8_t *bytes; /* followed by a NUL; NULL until something is appended */
    size_t size, capacity;
    bool failed;
} byte_buffer;

/* Adds `size` bytes for the caller to fill. NULL once the buffer has failed. */
uint8_t *htch__buffer_extend(byte_buffer *buffer, size_t size);
void htch__buffer_append(byte_buffer *buffer, const void *bytes, size_t size);

/* It is in line, so that a few letters which the compiler knows take no call. */
static inline void htch__buffer_text(byte_buffer *buffer, const char *text) {
    const size_t length = strlen(text);
    if (buffer->failed || length >= buffer->capacity - buffer->size) {
        htch__buffer_append(buffer, text, length);
        return;
    }
    memcpy(buffer->bytes + buffer->size, text, length + 1);
    buffer->size += length;
}

void htch__buffer_format(byte_buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void htch__buffer_format_list(byte_buffer *buffer, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);

/* For a buffer that is an array of items of `size` bytes. The second gives NULL for no match. */
typedef int item_order(const void *left, const void *right);
void htch__buffer_sort(byte_buffer *buffer, size_t size, item_order *order);
const void *htch__buffer_find(const byte_buffer *sorted, const void *wanted, size_t size,
                              item_order *order);
/* The order of items that are uintptr_t. */
int htch__compare_addresses(const void *left, const void *right);

/* Leaves the buffer empty and usable. */
void htch__buffer_free(byte_buffer *buffer);

#endif
