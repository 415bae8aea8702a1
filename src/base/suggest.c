#include "base/suggest.h"

#include <string.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"

/* The part of a name that is still to be compared. */
typedef struct name_rest {
    const char *text;
    size_t length;
} name_rest;

static bool same_letter(char a, char b) {
    return a == b || htch__ascii_lower(a) == htch__ascii_lower(b);
}

static name_rest skip(name_rest name, size_t count) {
    return (name_rest){name.text + count, name.length - count};
}

/* Whether `edits` insertions, deletions, changes or swaps turn one into the other. It recurses at
 * most SUGGESTION_EDITS_MAX deep, and is linear in the names' length. */
static bool within(name_rest a, name_rest b, size_t edits) {
    if (a.length > b.length + edits || b.length > a.length + edits) {
        return false;
    }
    while (a.length > 0 && b.length > 0 && same_letter(*a.text, *b.text)) {
        a = skip(a, 1);
        b = skip(b, 1);
    }
    if (a.length == 0 || b.length == 0) {
        return true;
    }
    if (edits == 0) {
        return false;
    }
    const bool swapped = a.length > 1 && b.length > 1 && same_letter(a.text[0], b.text[1]) &&
                         same_letter(a.text[1], b.text[0]);
    return within(skip(a, 1), skip(b, 1), edits - 1) || within(skip(a, 1), b, edits - 1) ||
           within(a, skip(b, 1), edits - 1) ||
           (swapped && within(skip(a, 2), skip(b, 2), edits - 1));
}

void htch__suggest_consider(suggestion *search, const char *candidate) {
    name_rest wrong = {search->wrong, strlen(search->wrong)};
    name_rest name = {candidate, strlen(candidate)};
    const size_t allowed = htch__min_size(SUGGESTION_EDITS_MAX, (wrong.length + 2) / 3);
    /* A common ending, such as an extension, would be compared again in each branch. */
    while (wrong.length > 0 && name.length > 0 &&
           wrong.text[wrong.length - 1] == name.text[name.length - 1]) {
        wrong.length--;
        name.length--;
    }
    const size_t limit = search->best != NULL ? search->distance : allowed;
    if (!within(wrong, name, limit)) {
        return;
    }
    size_t distance = limit;
    while (distance > 0 && within(wrong, name, distance - 1)) {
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

path_sketch htch__sketch_of(const char *path, size_t length) {
    path_sketch sketch = {.length = (uint16_t)length};
    size_t name = 0;
    uint32_t last = '/'; /* so that a prefix changes no pair of what follows it */
    for (size_t i = 0; i < length; i++) {
        const uint32_t letter = (uint8_t)path[i];
        if (letter == '/') {
            sketch.folders |= htch__sketch_folder_bits(sketch);
            name = i + 1;
        }
        /* Digits and small letters each get a bit of their own. */
        sketch.letters ^= UINT64_C(1) << ((letter ^ letter >> 1) % 64);
        sketch.pairs ^= UINT64_C(1) << ((last << 8 | letter) * UINT32_C(0x9E3779B1) >> 26);
        last = letter;
    }
    const char *dot = memchr(path + name, '.', length - name);
    const size_t stem_end = dot != NULL ? (size_t)(dot - path) : length;
    sketch.stem = (uint16_t)htch__hash(path + name, stem_end - name);
    return sketch;
}

void htch__sketch_move(path_sketch *sketch, const char *from, const char *to) {
    const path_sketch dropped = htch__sketch_of(from, strlen(from));
    const path_sketch added = htch__sketch_of(to, strlen(to));
    sketch->pairs ^= dropped.pairs ^ added.pairs;
    sketch->letters ^= dropped.letters ^ added.letters;
    sketch->length = (uint16_t)(sketch->length - dropped.length + added.length);
}
