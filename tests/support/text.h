/* Strings for the fixtures. Nothing here needs a test runner. */
#ifndef HTCH_SUPPORT_TEXT_H
#define HTCH_SUPPORT_TEXT_H

#include <stddef.h>

/* The separator is left out of an empty text. What does not fit is dropped. */
void append_separated(char *text, size_t capacity, const char *separator, const char *more);
/* Tests write JSON with single quotes. This makes them double. */
void make_quotes_double(char *text);

/* The first `length` bytes, followed by a NUL. The caller frees it. */
char *copy_of_start(const char *text, size_t length);
/* Cuts `*rest` at the first `mark` and returns the part before it. `*rest` becomes what follows,
 * or NULL. */
char *cut_at(char **rest, char mark);

#endif
