/* A window on a stream: bytes join at one end and leave from the other. Positions count from the
 * start of the stream. Start with `{.buffer.allocator = allocator}`. */
#ifndef HTCH_NET_BYTE_WINDOW_H
#define HTCH_NET_BYTE_WINDOW_H

#include "base/buffer.h"

typedef struct byte_window {
    byte_buffer buffer;
    uint64_t origin;  /* the position of the buffer's first byte */
    size_t forgotten; /* how many of its first bytes will not be read again */
} byte_window;

/* False when out of memory, and then the window is as it was. */
bool htch__window_push(byte_window *window, const void *bytes, size_t size);
/* Nothing before `position` will be read again. */
void htch__window_forget(byte_window *window, uint64_t position);

static inline uint64_t htch__window_end(const byte_window *window) {
    return window->origin + window->buffer.size;
}

/* Good until the window next changes. */
static inline const uint8_t *htch__window_at(const byte_window *window, uint64_t position) {
    return window->buffer.bytes + (size_t)(position - window->origin);
}

/* Empties a buffer for its next use, and frees it only if a burst has made it large. */
void htch__buffer_reuse(byte_buffer *buffer);

#endif
