#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

uint8_t *htch__buffer_extend(byte_buffer *buffer, size_t size) {
    if (buffer->failed) {
        return NULL;
    }
    const size_t needed = size < SIZE_MAX - buffer->size ? buffer->size + size + 1 : SIZE_MAX;
    uint8_t *bytes = buffer->bytes;
    if (needed > buffer->capacity) {
        bytes = htch__grow(buffer->allocator, bytes, &buffer->capacity, needed, 1);
    }
    if (bytes == NULL) {
        buffer->failed = true;
        return NULL;
    }
    buffer->bytes = bytes;
    uint8_t *added = bytes + buffer->size;
    buffer->size += size;
    bytes[buffer->size] = 0;
    return added;
}

void htch__buffer_append(byte_buffer *buffer, const void *bytes, size_t size) {
    uint8_t *added = htch__buffer_extend(buffer, size);
    if (added != NULL && size > 0) {
        memcpy(added, bytes, size);
    }
}

void htch__buffer_format_list(byte_buffer *buffer, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    const int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length < 0) {
        buffer->failed = true;
        return;
    }
    char *added = (char *)htch__buffer_extend(buffer, (size_t)length);
    if (added != NULL) {
        (void)vsnprintf(added, (size_t)length + 1, format, arguments);
    }
}

void htch__buffer_format(byte_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    htch__buffer_format_list(buffer, format, arguments);
    va_end(arguments);
}

void htch__buffer_sort(byte_buffer *buffer, size_t size, item_order *order) {
    if (buffer->size > 0) {
        qsort(buffer->bytes, buffer->size / size, size, order);
    }
}

const void *htch__buffer_find(const byte_buffer *sorted, const void *wanted, size_t size,
                              item_order *order) {
    return sorted->size > 0 ? bsearch(wanted, sorted->bytes, sorted->size / size, size, order)
                            : NULL;
}

int htch__compare_addresses(const void *left, const void *right) {
    const uintptr_t a = *(const uintptr_t *)left;
    const uintptr_t b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

void htch__buffer_free(byte_buffer *buffer) {
    htch__free(buffer->allocator, buffer->bytes, buffer->capacity);
    *buffer = (byte_buffer){.allocator = buffer->allocator};
}
