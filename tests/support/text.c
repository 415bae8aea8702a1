#include "support/text.h"

#include <stdio.h>
#include <string.h>

void append_separated(char *text, size_t capacity, const char *separator, const char *more) {
    const size_t used = strlen(text);
    (void)snprintf(text + used, capacity - used, "%s%s", used > 0 ? separator : "", more);
}

void make_quotes_double(char *text) {
    for (char *quote = strchr(text, '\''); quote != NULL; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
}
