#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <stdio.h>

void append_separated(char *text, size_t capacity, const char *separator, const char *more) {
    const size_t used = strlen(text);
    (void)snprintf(text + used, capacity - used, "%s%s", used > 0 ? separator : "", more);
}

void make_quotes_double(char *text) {
    for (char *quote = strchr(text, '\''); quote != NULL; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
}

char *copy_of_start(const char *text, size_t length) {
    char *copy = calloc(length + 1, 1);
    if (copy == NULL) {
        abort();
    }
    return memcpy(copy, text, length);
}

char *cut_at(char **rest, char mark) {
    char *part = *rest;
    char *end = part != NULL ? strchr(part, mark) : NULL;
    if (end != NULL) {
        *end = '\0';
    }
    *rest = end != NULL ? end + 1 : NULL;
    return part;
}
