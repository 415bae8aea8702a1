/* Distinct strings, numbered in the order added. All zeros is empty. */
#ifndef HTCH_CLI_STRING_SET_H
#define HTCH_CLI_STRING_SET_H

#include <stdbool.h>
#include <stddef.h>

typedef struct string_set {
    char **items; /* a string never moves */
    size_t count, capacity;
    size_t *slots; /* a hash table of item numbers plus one */
    size_t slot_count;
} string_set;

/* Copies `string` if it is new, and returns whether it was. `index` may be NULL. */
bool string_set_add(string_set *set, const char *string, size_t *index);
void string_set_free(string_set *set);

#endif
