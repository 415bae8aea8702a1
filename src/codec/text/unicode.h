/* UTF-8 text: checking, comparing, converting and showing it. What appends to a buffer reports a
 * lack of memory in the buffer's `failed`. */
#ifndef HTCH_CODEC_UNICODE_H
#define HTCH_CODEC_UNICODE_H

#include "base/ascii.h"
#include "base/buffer.h"

/* How many bytes at the start are whole, valid characters. NUL is one. */
size_t htch__utf8_valid_length(const char *text, size_t length);

static inline bool htch__utf8_is_valid(const char *text, size_t length) {
    return htch__utf8_valid_length(text, length) == length;
}

/* Reads one character and returns its bytes, or 0 if there is no valid one. */
size_t htch__utf8_decode(const char *text, size_t length, uint32_t *character);
/* Writes one character, of at most 4 bytes, and returns its bytes. */
size_t htch__utf8_encode(uint32_t character, char *out);
void htch__utf8_append(byte_buffer *out, uint32_t character);

/* How many spaces, tabs and line ends the text starts with. */
size_t htch__count_spaces(const char *text, size_t length);

/* Folded text is for comparing only: case-folded and decomposed, so texts that differ only in case
 * or normal form fold alike. ASCII folds to lower case, and invalid bytes stay as they are. */
#define FOLD_GROWTH 3 /* folding makes text at most this many times longer */

/* Writes the folded text and a NUL to `out`, which holds FOLD_GROWTH * length + 1 bytes and does
 * not overlap `text`, and returns its length. It allocates nothing. */
size_t htch__fold(const char *text, size_t length, char *out);
void htch__fold_append(byte_buffer *out, const char *text, size_t length);

/* Appends text in code page 437, as old zips name their files, as UTF-8. */
void htch__cp437_append(byte_buffer *out, const char *text, size_t length);

/* True for a character that commands a terminal, breaks a line or reorders text. */
bool htch__is_control(uint32_t character);

/* Appends text that is safe on a terminal: control characters, those that reorder text and invalid
 * bytes become \n, \x1b, \u202e and the like. */
void htch__escape_append(byte_buffer *out, const char *text, size_t length);

#endif
