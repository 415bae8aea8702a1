/* Strings for the fixtures. Nothing here needs a test runner. */
#ifndef HTCH_SUPPORT_TEXT_H
#define HTCH_SUPPORT_TEXT_H

#include <stddef.h>

/* The separator is left out of an empty text. What does not fit is dropped. */
void append_separated(char *text, size_t capacity, const char *separator, const char *more);
/* Tests write JSON with single quotes. This makes them double. */
void make_quotes_double(char *text);

#endif
