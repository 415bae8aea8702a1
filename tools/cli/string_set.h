/* Distinct strings, numbered in the order added. All zeros is empty. */
#ifndef HTCH_CLI_STRING_SET_H
#define HTCH_CLI_STRING_SET_H

#include "base/table.h"

typedef struct string_set {
    char **items; /* a string never moves */
    size_t count, capacity;
    string_table entries;
} string_set;

/* Copies `string` if it is new, and returns whether it was. `index` may be NULL. */
bool htch__string_set_add(string_set *set, const char *string, size_t *index);
void htch__string_set_add_all(string_set *set, const string_set *more);
bool htch__string_set_has(const string_set *set, const char *string);
void htch__string_set_free(string_set *set);

#endif
