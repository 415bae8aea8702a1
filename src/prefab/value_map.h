/* Remembers something for each value met, since a merge meets the values of a base once for every
 * child that uses it. */
#ifndef HTCH_PREFAB_VALUE_MAP_H
#define HTCH_PREFAB_VALUE_MAP_H

#include "base/arena.h"
#include "base/table.h"
#include "codec/json/value.h"

typedef struct value_map {
    memory_arena arena;
    string_table by_address;
} value_map;

value_map htch__value_map(const htch_allocator *allocator);
/* The `size` bytes kept for `key`, zeroed when first asked for. NULL when out of memory. */
void *htch__value_map_entry(value_map *map, const value *key, size_t size);
/* Leaves the map empty and usable. */
void htch__value_map_free(value_map *map);

#endif
