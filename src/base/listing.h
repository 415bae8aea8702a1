/* The rule that the public listing calls share: each writes at most `capacity` items, and returns
 * how many there are. */
#ifndef HTCH_BASE_LISTING_H
#define HTCH_BASE_LISTING_H

#include "base/error.h"

/* False, with the last error set, for a capacity that has no array. */
static inline bool htch__listing_has_array(const void *out, size_t capacity, const char *function) {
    if (out == NULL && capacity > 0) {
        htch__error_set("%s: `out` is NULL; give a capacity of 0 to get just the count", function);
        return false;
    }
    return true;
}

#endif
