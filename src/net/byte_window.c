#include "net/byte_window.h"

#include <string.h>

#define KEPT_CAPACITY_MAX ((size_t)1 << 20)

/* Moving no more than is forgotten keeps the cost of a byte constant. It waits for a push, so that
 * an update that works through a long backlog moves nothing. */
static void compact(byte_window *window) {
    byte_buffer *buffer = &window->buffer;
    const size_t kept = buffer->size - window->forgotten;
    if (window->forgotten > 0 && kept <= window->forgotten) {
        memmove(buffer->bytes, buffer->bytes + window->forgotten, kept);
        buffer->size = kept;
        window->origin += window->forgotten;
        window->forgotten = 0;
    }
}

bool htch__window_push(byte_window *window, const void *bytes, size_t size) {
    compact(window);
    htch__buffer_append(&window->buffer, bytes, size);
    const bool failed = window->buffer.failed;
    window->buffer.failed = false;
    return !failed;
}

void htch__window_forget(byte_window *window, uint64_t position) {
    if (position == htch__window_end(window)) {
        window->origin = position;
        htch__buffer_reuse(&window->buffer);
    }
    window->forgotten = (size_t)(position - window->origin);
}

void htch__buffer_reuse(byte_buffer *buffer) {
    if (buffer->capacity > KEPT_CAPACITY_MAX) {
        htch__buffer_free(buffer);
    }
    buffer->size = 0;
    buffer->failed = false;
}
