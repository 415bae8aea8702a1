#include "base/keyed_lists.h"

#include "base/memory.h"

#define SMALLEST_TABLE 8U

/* Multiplying by 2^32 over the golden ratio spreads keys that count up. */
static uint32_t home_of(const keyed_lists *lists, uint32_t key) {
    const uint32_t hash = key * UINT32_C(0x9E3779B9);
    return (uint32_t)((uint64_t)hash * lists->capacity >> 32);
}

/* Finds the key's entry, or the empty one where it would go. */
static keyed_list *probe(const keyed_lists *lists, uint32_t key) {
    uint32_t index = home_of(lists, key);
    while (lists->table[index].key != key && lists->table[index].key != 0) {
        index = (index + 1) & (lists->capacity - 1);
    }
    return &lists->table[index];
}

/* The table is at most half full. */
static uint32_t capacity_for(uint32_t keys) {
    uint32_t capacity = SMALLEST_TABLE;
    while (capacity / 2 < keys) {
        capacity *= 2;
    }
    return capacity;
}

static bool resize_table(keyed_lists *lists, uint32_t capacity) {
    const keyed_lists old = *lists;
    keyed_list *table = htch__calloc(old.chunks.allocator, capacity, sizeof *table);
    if (table == NULL) {
        return false;
    }
    lists->table = table;
    lists->capacity = capacity;
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.table[i].key != 0) {
            *probe(lists, old.table[i].key) = old.table[i];
        }
    }
    htch__free(old.chunks.allocator, old.table, old.capacity * sizeof *table);
    return true;
}

static uint32_t chunks_for(size_t count) {
    return (uint32_t)(count / CHUNK_ITEMS + 1);
}

bool htch__keyed_reserve(keyed_lists *lists, size_t count) {
    const uint32_t keys = lists->count + lists->promised_keys + 1;
    const size_t chunks = (size_t)lists->chunks.used + lists->promised_chunks + chunks_for(count);
    if ((keys > lists->capacity / 2 && !resize_table(lists, capacity_for(keys))) ||
        !htch__chunks_reserve(&lists->chunks, chunks)) {
        return false;
    }
    lists->promised_keys++;
    lists->promised_chunks += chunks_for(count);
    return true;
}

void htch__keyed_unreserve(keyed_lists *lists, size_t count) {
    lists->promised_keys--;
    lists->promised_chunks -= chunks_for(count);
}

uint32_t htch__keyed_add(keyed_lists *lists, uint32_t key, uint32_t item) {
    keyed_list *entry = probe(lists, key);
    if (entry->key == 0) {
        entry->key = key;
        lists->count++;
    }
    return htch__chunks_push(&lists->chunks, &entry->list, key, item);
}

/* Later entries of the run move back into the hole, so that no probe needs a tombstone. */
static void remove_entry(keyed_lists *lists, uint32_t hole) {
    const uint32_t mask = lists->capacity - 1;
    for (uint32_t i = (hole + 1) & mask; lists->table[i].key != 0; i = (i + 1) & mask) {
        if (((i - home_of(lists, lists->table[i].key)) & mask) >= ((i - hole) & mask)) {
            lists->table[hole] = lists->table[i];
            hole = i;
        }
    }
    lists->table[hole] = (keyed_list){0};
    lists->count--;
}

uint32_t htch__keyed_remove(keyed_lists *lists, uint32_t place) {
    keyed_list *entry = probe(lists, htch__chunks_label(&lists->chunks, place));
    const uint32_t moved = htch__chunks_remove(&lists->chunks, &entry->list, place);
    if (entry->list == 0) {
        remove_entry(lists, (uint32_t)(entry - lists->table));
    }
    return moved;
}

uint32_t htch__keyed_last(const keyed_lists *lists, uint32_t key) {
    return lists->count > 0 ? probe(lists, key)->list : 0;
}

void htch__keyed_shrink(keyed_lists *lists, item_moved *moved, void *context) {
    chunk_lists smaller;
    if (lists->promised_keys > 0 ||
        !htch__chunks_begin_shrink(&lists->chunks, lists->chunks.used, &smaller)) {
        return;
    }
    for (uint32_t i = 0; i < lists->capacity; i++) {
        htch__chunks_move(&lists->chunks, &smaller, &lists->table[i].list, moved, context);
    }
    htch__chunks_free(&lists->chunks);
    lists->chunks = smaller;
    if (lists->count == 0) {
        htch__keyed_free(lists);
    } else {
        /* Without memory for a smaller table, the large one still serves. */
        (void)resize_table(lists, capacity_for(lists->count));
    }
}

void htch__keyed_free(keyed_lists *lists) {
    htch__free(lists->chunks.allocator, lists->table, lists->capacity * sizeof(keyed_list));
    htch__chunks_free(&lists->chunks);
    *lists = (keyed_lists){.chunks = lists->chunks};
}
