#include "prefab/value_map.h"

value_map htch__value_map(const htch_allocator *allocator) {
    return (value_map){.arena.allocator = allocator, .by_address.allocator = allocator};
}

void *htch__value_map_entry(value_map *map, const value *key, size_t size) {
    char digits[2 * sizeof(uintptr_t) + 1] = {0};
    size_t length = 0;
    for (uintptr_t address = (uintptr_t)key; address != 0; address /= 16) {
        digits[length++] = "0123456789abcdef"[address % 16];
    }
    void *entry = htch__table_get(&map->by_address, digits);
    if (entry != NULL) {
        return entry;
    }
    entry = htch__arena_alloc(&map->arena, size);
    const char *name = htch__arena_string(&map->arena, digits, length);
    if (entry == NULL || name == NULL || !htch__table_set(&map->by_address, name, entry)) {
        return NULL;
    }
    return entry;
}

void htch__value_map_free(value_map *map) {
    htch__table_free(&map->by_address);
    htch__arena_free(&map->arena);
}
