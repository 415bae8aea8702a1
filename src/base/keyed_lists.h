/* A list of numbers for each key that has any, such as the instances of each group. Keys are not 0.
 * Only reserving allocates. Start with `{.chunks.allocator = allocator}`. */
#ifndef HTCH_BASE_KEYED_LISTS_H
#define HTCH_BASE_KEYED_LISTS_H

#include "base/chunk_lists.h"

typedef struct keyed_list {
    uint32_t key, list;
} keyed_list;

typedef struct keyed_lists {
    chunk_lists chunks; /* A chunk's label is its list's key. */
    keyed_list *table;
    uint32_t count, capacity;
    uint32_t promised_keys, promised_chunks;
} keyed_lists;

/* Promises room for `count` more items under any one key. False when out of memory. */
bool htch__keyed_reserve(keyed_lists *lists, size_t count);
/* Ends that promise, just before the items are added or instead of adding them. */
void htch__keyed_unreserve(keyed_lists *lists, size_t count);

/* Whether `count` items can be added under one key, with no promise. */
static inline bool htch__keyed_has_room(const keyed_lists *lists, uint32_t count) {
    const chunk_lists *chunks = &lists->chunks;
    return lists->count + lists->promised_keys < lists->capacity / 2 &&
           chunks->used + lists->promised_chunks + count / CHUNK_ITEMS < chunks->capacity;
}

/* Returns the item's place. */
uint32_t htch__keyed_add(keyed_lists *lists, uint32_t key, uint32_t item);
/* Returns the item that has that place from now on, as htch__chunks_remove does. */
uint32_t htch__keyed_remove(keyed_lists *lists, uint32_t place);
/* The place of a key's last item, or 0. */
uint32_t htch__keyed_last(const keyed_lists *lists, uint32_t key);

/* Frees the memory that a past peak left behind. */
void htch__keyed_shrink(keyed_lists *lists, item_moved *moved, void *context);
void htch__keyed_free(keyed_lists *lists);

#endif
