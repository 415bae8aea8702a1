#include "string_set.h"

#include <stdlib.h>
#include <string.h>

#include "heap.h"

typedef struct set_entry {
    size_t index;
    char string[];
} set_entry;

static set_entry *add_entry(string_set *set, const char *string) {
    const size_t size = strlen(string) + 1;
    set_entry *entry = htch__array_new(1, sizeof *entry + size);
    entry->index = set->count;
    memcpy(entry->string, string, size);
    set->items = (char **)htch__array_reserve((void *)set->items, &set->capacity, set->count + 1,
                                              sizeof *set->items);
    set->items[set->count++] = entry->string;
    set->entries.allocator = &htch__tool_allocator;
    (void)htch__table_set(&set->entries, entry->string, entry);
    return entry;
}

bool htch__string_set_add(string_set *set, const char *string, size_t *index) {
    const set_entry *found = htch__table_get(&set->entries, string);
    const set_entry *entry = found != NULL ? found : add_entry(set, string);
    if (index != NULL) {
        *index = entry->index;
    }
    return found == NULL;
}

void htch__string_set_add_all(string_set *set, const string_set *more) {
    for (size_t i = 0; i < more->count; i++) {
        htch__string_set_add(set, more->items[i], NULL);
    }
}

bool htch__string_set_has(const string_set *set, const char *string) {
    return htch__table_get(&set->entries, string) != NULL;
}

void htch__string_set_free(string_set *set) {
    size_t cursor = 0;
    for (const table_entry *entry; (entry = htch__table_next(&set->entries, &cursor)) != NULL;) {
        free(entry->value);
    }
    htch__table_free(&set->entries);
    free((void *)set->items);
    *set = (string_set){0};
}
