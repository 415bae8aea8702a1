/* Growing strings, and the escapes that keep a user's text from being read as anything else. */
#ifndef HTCH_CLI_TEXT_H
#define HTCH_CLI_TEXT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#else
#define PRINTF_LIKE(format_index, first)
#endif

/* All zeros is empty. After any addition `chars` ends in a NUL; free() frees it. */
typedef struct text {
    char *chars;
    size_t length, capacity;
} text;

void text_add_bytes(text *out, const char *bytes, size_t size);
void text_add(text *out, const char *format, ...) PRINTF_LIKE(2, 3);
void text_add_list(text *out, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

typedef enum escape {
    ESCAPE_TERMINAL,
    ESCAPE_JSON,          /* the inside of a string */
    ESCAPE_JSON_DOCUMENT, /* what is JSON already, but may hold characters that a terminal obeys */
    ESCAPE_DOT,           /* the inside of a Graphviz string */
} escape;

/* The result is UTF-8 with no control character, whatever `raw` holds. */
void text_add_escaped(text *out, escape style, const char *raw);

/* The caller frees the copy. NULL gives NULL. */
char *copy_of(const char *string);

typedef struct size_text {
    char chars[16];
} size_text;

/* Such as "512 B" or "1.5 MiB". */
size_text format_size(uint64_t bytes);

#endif
