/* Text in the library's buffers, which cannot fail with the tool's allocator. */
#ifndef HTCH_CLI_TEXT_H
#define HTCH_CLI_TEXT_H

#include "base/buffer.h"
#include "heap.h"

static inline byte_buffer new_text(void) {
    return (byte_buffer){.allocator = &htch__tool_allocator};
}

static inline const char *chars_of(const byte_buffer *text) {
    return text->bytes != NULL ? (const char *)text->bytes : "";
}

/* Adds UTF-8 with no control character, whatever `raw` holds. */
void htch__text_add_escaped(byte_buffer *out, const char *raw);

typedef struct size_text {
    char chars[32];
} size_text;

/* Such as "512 B" or "1.5 MiB". */
size_text htch__format_size(uint64_t bytes);
/* Such as "0.25 ms", "12.5 s" or "3 min 20 s". */
size_text htch__format_duration(double seconds);
/* As a prefab's "pool" would have it: a number, or "never". */
size_text htch__format_setting(double setting);

#endif
