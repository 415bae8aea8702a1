/* A user's text file as UTF-8, and places in it. */
#ifndef HTCH_CODEC_TEXT_H
#define HTCH_CODEC_TEXT_H

#include "base/buffer.h"

/* Both count from 1, and the column counts characters of the user's own text. */
typedef struct text_place {
    uint32_t line, column;
} text_place;

typedef struct source_text {
    const char *file;
    const char *text; /* valid UTF-8 with no byte-order mark; no NUL follows it */
    size_t size;
    byte_buffer converted; /* holds the text if the file was UTF-16 */
} source_text;

/* Ignores the case of ASCII letters in `text`. `prefix` is in lower case. */
bool htch__starts_with(const char *text, size_t size, const char *prefix);

/* HTCH_BAD_DATA, with the cure, for what stands where an asset should be after a checkout, download
 * or save went wrong: an empty or zeroed file, a Git LFS pointer or a web page. */
htch_status htch__refuse_placeholder(const void *bytes, size_t size);

/* Borrows `file` and `bytes`. Free `converted` whatever the result. HTCH_TOO_LARGE past `max_size`,
 * and HTCH_BAD_DATA for a placeholder. Messages start with the file. */
htch_status htch__text_open(const htch_allocator *allocator, const char *file, const void *bytes,
                            size_t size, size_t max_size, source_text *out);

/* Puts "file:line:column: " in front of the last error, or "file: " if the place is zero. */
void htch__error_prepend_place(const char *file, text_place place);
/* Does that for the place of `offset`, and returns `status`. */
htch_status htch__text_fail_at(const source_text *source, size_t offset, htch_status status);

/* How much of a user's text to quote with "%.*s", so that it cannot crowd out the cause. */
int htch__quotable_length(const char *text);

#endif
