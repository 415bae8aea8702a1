/* "Did you mean": finds the nearest of some names. Start with `{.wrong = name}`. */
#ifndef HTCH_BASE_SUGGEST_H
#define HTCH_BASE_SUGGEST_H

#include <stddef.h>

typedef struct suggestion {
    const char *wrong;
    const char *best; /* borrowed; NULL while nothing is near enough */
    size_t distance;
} suggestion;

/* Of equally near names, the first in byte order wins, whatever order they come in. */
void htch__suggest_consider(suggestion *search, const char *candidate);
/* Adds `; did you mean "best"?` to the last error, if there is a best. */
void htch__suggest_append(const suggestion *search);

#endif
