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
    uint64_t pairs;   /* a bit for each pair of neighbours that it has an odd number of times */
    uint64_t letters; /* the same for single letters */
    uint32_t folders; /* three bits for each folder above it */
    uint16_t length;
    uint16_t stem; /* a hash of its last name, up to the first dot */
} path_sketch;

path_sketch htch__sketch_of(const char *path, size_t length);
/* Makes it the sketch of a path that has the prefix `to` in place of `from`, but for `folders`. */
void htch__sketch_move(path_sketch *sketch, const char *from, const char *to);

/* What a search still looks for. */
typedef struct sketch_filter {
    uint32_t edits;
    bool wants_stem, wants_inside;
} sketch_filter;

/* The bits that a path has among the `folders` of what lies inside it. */
static inline uint32_t htch__sketch_folder_bits(path_sketch path) {
    const uint64_t hash = (path.letters ^ path.pairs) * UINT64_C(0x9E3779B97F4A7C15);
    return UINT32_C(1) << (hash >> 59) | UINT32_C(1) << (hash >> 54 & 31) |
           UINT32_C(1) << (hash >> 49 & 31);
}

/* False if `path` cannot be within so many edits of `wrong`, have its stem, or lie inside it. */
static inline bool htch__sketch_passes(const sketch_filter *filter, path_sketch wrong,
                                       path_sketch path) {
    if ((filter->wants_stem && path.stem == wrong.stem) ||
        (filter->wants_inside && (htch__sketch_folder_bits(wrong) & ~path.folders) == 0)) {
        return true;
    }
    /* Adding or dropping a letter turns over one bit of the letters and three of the pairs,
     * changing a letter two and four, and swapping two letters none and six. */
    const uint32_t gap = (uint32_t)abs(path.length - wrong.length);
    if (gap > filter->edits) {
        return false;
    }
    const uint32_t letters = htch__count_bits(path.letters ^ wrong.letters);
    return letters + gap <= 2 * filter->edits &&
           letters + htch__count_bits(path.pairs ^ wrong.pairs) + 2 * gap <= 6 * filter->edits;
}

#endif
