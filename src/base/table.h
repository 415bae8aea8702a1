/* A hash table from strings to pointers. Keys are borrowed: each must outlive its entry. Start with
 * `{.allocator = allocator}`. */
#ifndef HTCH_BASE_TABLE_H
#define HTCH_BASE_TABLE_H

#include <hatchery/base.h>

typedef struct table_entry {
    const char *key; /* NULL in an empty place */
    void *value;
    uint64_t hash;
} table_entry;

typedef struct string_table {
    const htch_allocator *allocator;
    table_entry *entries;
    size_t count, capacity;
} string_table;

uint64_t htch__hash(const void *bytes, size_t size);

/* NULL if the key is absent. */
void *htch__table_get(const string_table *table, const char *key);
/* Adds or replaces. False when out of memory, which a replacement never is. */
bool htch__table_set(string_table *table, const char *key, void *value);
/* The key's entry, which is added with a NULL value if it is absent. NULL when out of memory. */
table_entry *htch__table_enter(string_table *table, const char *key);
/* Makes room, so that the table can hold `count` entries without failing. */
bool htch__table_reserve(string_table *table, size_t count);
void htch__table_remove(string_table *table, const char *key);
/* Gives each entry in turn, from a cursor of 0, then NULL. The table must not change meanwhile. */
const table_entry *htch__table_next(const string_table *table, size_t *cursor);
/* Leaves the table empty and usable. */
void htch__table_free(string_table *table);

#endif
