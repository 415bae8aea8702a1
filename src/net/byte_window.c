#include "net/byte_window.h"

#include <string.h>

#define KEPT_CAPACITY_MAX ((size_t)1 << 20)

bool htch__window_push(byte_window *window, const void *bytes, size_t size) {
    htch__buffer_append(&window->buffer, bytes, size);
    const bool failed = window->buffer.failed;
    window->buffer.failed = false;
    return !failed;
}

void htch__window_forget(byte_window *window, uint64_t position) {
    byte_buffer *buffer = &window->buffer;
    const size_t forgotten = (size_t)(position - window->origin);
    const size_t kept = buffer->size - forgotten;
    /* Moving no more than is forgotten keeps the cost of a byte constant. */
    if (kept > forgotten) {
        return;
    }
    window->origin = position;
    if (kept == 0) {
        htch__buffer_reuse(buffer);
    } else {
        memmove(buffer->bytes, buffer->bytes + forgotten, kept);
        buffer->size = kept;
    }
}

void htch__buffer_reuse(byte_buffer *buffer) {
    if (buffer->capacity > KEPT_CAPACITY_MAX) {
        htch__buffer_free(buffer);
    }
    buffer->size = 0;
    buffer->failed = false;
}
