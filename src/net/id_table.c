#include "net/id_table.h"

#include <uv.h>

#include "base/memory.h"

#define SMALLEST_CAPACITY 64
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

static size_t home_of(const id_table *ids, uint64_t key) {
    uint64_t hash = (key ^ ids->salt) * GOLDEN_RATIO;
    hash = (hash ^ (hash >> 32)) * GOLDEN_RATIO;
    return (size_t)(hash >> 32) & (ids->capacity - 1);
}

/* The key's place, or the empty one where it would go. */
static size_t probe(const id_table *ids, const id_pair *table, uint64_t key) {
    size_t place = home_of(ids, key);
    while (table[place].key != 0 && table[place].key != key) {
        place = (place + 1) & (ids->capacity - 1);
    }
    return place;
}

static uint64_t find(const id_table *ids, const id_pair *table, uint64_t key) {
    return ids->count > 0 ? table[probe(ids, table, key)].value : 0;
}

static void insert(id_table *ids, uint64_t id, uint64_t handle) {
    ids->by_id[probe(ids, ids->by_id, id)] = (id_pair){id, handle};
    ids->by_handle[probe(ids, ids->by_handle, handle)] = (id_pair){handle, id};
}

/* Later pairs move back into the hole, so that none is cut off from its home. */
static void erase(const id_table *ids, id_pair *table, uint64_t key) {
    const size_t mask = ids->capacity - 1;
    size_t hole = probe(ids, table, key);
    for (size_t place = (hole + 1) & mask; table[place].key != 0; place = (place + 1) & mask) {
        const size_t from_home = (place - home_of(ids, table[place].key)) & mask;
        if (from_home >= ((place - hole) & mask)) {
            table[hole] = table[place];
            hole = place;
        }
    }
    table[hole] = (id_pair){0};
}

static bool grow(id_table *ids) {
    id_table grown = *ids;
    grown.capacity = htch__max_size(2 * ids->capacity, SMALLEST_CAPACITY);
    grown.by_id = htch__calloc(ids->allocator, grown.capacity, 2 * sizeof(id_pair));
    if (grown.by_id == NULL) {
        return false;
    }
    grown.by_handle = grown.by_id + grown.capacity;
    for (size_t i = 0; i < ids->capacity; i++) {
        if (ids->by_id[i].key != 0) {
            insert(&grown, ids->by_id[i].key, ids->by_id[i].value);
        }
    }
    htch__ids_free(ids);
    *ids = grown;
    return true;
}

void htch__ids_init(id_table *ids, const htch_allocator *allocator) {
    *ids = (id_table){.allocator = allocator, .salt = uv_hrtime() * GOLDEN_RATIO ^ (uintptr_t)ids};
}

void htch__ids_free(id_table *ids) {
    htch__free(ids->allocator, ids->by_id, ids->capacity * 2 * sizeof(id_pair));
}

bool htch__ids_add(id_table *ids, uint64_t id, htch_instance instance) {
    if (ids->count >= ids->capacity / 2 && !grow(ids)) {
        return false;
    }
    insert(ids, id, instance.id);
    ids->count++;
    return true;
}

uint64_t htch__ids_remove(id_table *ids, htch_instance instance) {
    const uint64_t id = htch__id_of(ids, instance);
    if (id != 0) {
        erase(ids, ids->by_id, id);
        erase(ids, ids->by_handle, instance.id);
        ids->count--;
    }
    return id;
}

uint64_t htch__id_of(const id_table *ids, htch_instance instance) {
    return find(ids, ids->by_handle, instance.id);
}

htch_instance htch__instance_of(const id_table *ids, uint64_t id) {
    return (htch_instance){find(ids, ids->by_id, id)};
}
