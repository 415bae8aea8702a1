/* "Did you mean": finds the nearest of some names. Start with `{.wrong = name}`. */
#ifndef HTCH_BASE_SUGGEST_H
#define HTCH_BASE_SUGGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/bits.h"

#define SUGGESTION_EDITS_MAX 3

typedef struct suggestion {
    const char *wrong;
    const char *best; /* borrowed; NULL while nothing is near enough */
    size_t distance;
} suggestion;

/* Of equally near names, the first in byte order wins, whatever order they come in. */
void htch__suggest_consider(suggestion *search, const char *candidate);
/* Adds `; did you mean "best"?` to the last error, if there is a best. */
void htch__suggest_append(const suggestion *search);

/* A few numbers that stand for a path, so that a search through very many paths can rule most of
 * them out without reading them. */
typedef struct path_sketch {
    uint32_t letters; /* a bit for each letter that it has an odd number of times */
    uint32_t folders; /* a bit for each folder above it */
    uint16_t length;
    uint16_t stem; /* a hash of its last name, up to the first dot */
} path_sketch;

path_sketch htch__sketch_of(const char *path, size_t length);
/* Makes it the sketch of a path that has the prefix `to` in place of `from`, but for `folders`. */
void htch__sketch_move(path_sketch *sketch, const char *from, const char *to);

/* What a search still looks for. */
typedef struct sketch_filter {
    uint32_t edits;
    bool wants_stem;
} sketch_filter;

/* The bit that a path has among the `folders` of what lies inside it. */
static inline uint32_t htch__sketch_folder_bit(uint32_t letters, uint32_t length) {
    return UINT32_C(1) << ((letters + length) * UINT32_C(0x9E3779B1) >> 27);
}

/* False if `path` cannot be within so many edits of `wrong`, have its stem, or lie inside it. */
static inline bool htch__sketch_passes(const sketch_filter *filter, path_sketch wrong,
                                       path_sketch path) {
    if ((filter->wants_stem && path.stem == wrong.stem) ||
        (path.folders & htch__sketch_folder_bit(wrong.letters, wrong.length)) != 0) {
        return true;
    }
    /* Adding or dropping a letter turns one bit over, and changing a letter turns two. */
    const uint32_t gap = (uint32_t)abs(path.length - wrong.length);
    return gap <= filter->edits &&
           htch__count_bits(path.letters ^ wrong.letters) <= 2 * filter->edits - gap;
}

#endif
