/* Ids that stand for pointers: a slot and its generation. Any id is safe to look up, and one that
 * was removed never comes back. Start with `{.allocator = allocator}`. */
#ifndef HTCH_ASSETS_HANDLES_H
#define HTCH_ASSETS_HANDLES_H

#include <hatchery/base.h>

typedef struct handle_slot {
    void *target;
    uint32_t generation;
    uint32_t next_free;
} handle_slot;

typedef struct handle_table {
    const htch_allocator *allocator;
    handle_slot *slots;
    size_t count, capacity;
    uint32_t first_free; /* from 1; 0 for none */
} handle_table;

/* 0 when out of memory. */
uint64_t htch__handles_add(handle_table *table, void *target);
/* NULL for an id that is not in the table. */
void *htch__handles_get(const handle_table *table, uint64_t id);
/* Does nothing for such an id. */
void htch__handles_remove(handle_table *table, uint64_t id);
void htch__handles_free(handle_table *table);

#endif
