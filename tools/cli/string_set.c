#include "string_set.h"

#include <hatchery/inspect.h>
#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "text.h"

static size_t *slot_of(const string_set *set, const char *string) {
    size_t at = htch_crc32(0, string, strlen(string)) % set->slot_count;
    while (set->slots[at] != 0 && strcmp(set->items[set->slots[at] - 1], string) != 0) {
        at = (at + 1) % set->slot_count;
    }
    return &set->slots[at];
}

static void grow_slots(string_set *set) {
    free(set->slots);
    set->slot_count = 4 * set->count + 17;
    set->slots = array_new(set->slot_count, sizeof *set->slots);
    for (size_t i = 0; i < set->count; i++) {
        *slot_of(set, set->items[i]) = i + 1;
    }
}

bool string_set_add(string_set *set, const char *string, size_t *index) {
    if (2 * set->count >= set->slot_count) {
        grow_slots(set);
    }
    size_t *slot = slot_of(set, string);
    const bool is_new = *slot == 0;
    if (is_new) {
        set->items = array_reserve(set->items, &set->capacity, set->count + 1, sizeof *set->items);
        set->items[set->count++] = copy_of(string);
        *slot = set->count;
    }
    if (index != NULL) {
        *index = *slot - 1;
    }
    return is_new;
}

void string_set_free(string_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        free(set->items[i]);
    }
    free(set->items);
    free(set->slots);
    *set = (string_set){0};
}
