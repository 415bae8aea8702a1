#include "base/suggest.h"

#include <stdint.h>
#include <string.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/memory.h"

#define MOST_EDITS 3

static bool same_letter(char a, char b) {
    return htch__ascii_lower(a) == htch__ascii_lower(b);
}

/* Whether `edits` insertions, deletions, changes or swaps turn one into the other. It recurses at
 * most MOST_EDITS deep, and is linear in the names' length. */
static bool within(const char *a, const char *b, size_t edits) {
    while (*a != '\0' && same_letter(*a, *b)) {
        a++;
        b++;
    }
    if (*a == '\0' || *b == '\0') {
        return strlen(a) + strlen(b) <= edits;
    }
    if (edits == 0) {
        return false;
    }
    const bool swapped = same_letter(a[0], b[1]) && same_letter(a[1], b[0]);
    return within(a + 1, b + 1, edits - 1) || within(a + 1, b, edits - 1) ||
           within(a, b + 1, edits - 1) || (swapped && within(a + 2, b + 2, edits - 1));
}

void htch__suggest_consider(suggestion *search, const char *candidate) {
    const size_t allowed = htch__min_size(MOST_EDITS, (strlen(search->wrong) + 2) / 3);
    const size_t limit = search->best != NULL ? search->distance : allowed;
    if (!within(search->wrong, candidate, limit)) {
        return;
    }
    size_t distance = limit;
    while (distance > 0 && within(search->wrong, candidate, distance - 1)) {
        distance--;
    }
    if (search->best == NULL || distance < limit || strcmp(candidate, search->best) < 0) {
        search->best = candidate;
        search->distance = distance;
    }
}

void htch__suggest_append(const suggestion *search) {
    if (search->best != NULL) {
        htch__error_append("; did you mean \"%s\"?", search->best);
    }
}
