#include "base/table.h"

#include <string.h>

#include "base/memory.h"

#define SMALLEST_CAPACITY 8
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

static uint64_t mix(uint64_t hash, uint64_t word) {
    const uint64_t product = (hash ^ word) * GOLDEN_RATIO;
    return product ^ (product >> 32);
}

uint64_t htch__hash(const void *bytes, size_t size) {
    const uint8_t *next = bytes;
    uint64_t hash = size;
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    for (size_t i = 0; i < size; i++) {
        word = (word << 8) | next[i];
    }
    return mix(mix(hash, word), 0);
}

/* The key's entry, or the empty place where it would go. */
static table_entry *probe(const string_table *table, const char *key, uint64_t hash) {
    const size_t mask = table->capacity - 1;
    for (size_t i = (size_t)hash & mask;; i = (i + 1) & mask) {
        table_entry *entry = &table->entries[i];
        if (entry->key == NULL || (entry->hash == hash && strcmp(entry->key, key) == 0)) {
            return entry;
        }
    }
}

static table_entry *find(const string_table *table, const char *key, uint64_t hash) {
    if (table->count == 0) {
        return NULL;
    }
    table_entry *entry = probe(table, key, hash);
    return entry->key != NULL ? entry : NULL;
}

void *htch__table_get(const string_table *table, const char *key) {
    const table_entry *entry = find(table, key, htch__hash(key, strlen(key)));
    return entry != NULL ? entry->value : NULL;
}

bool htch__table_reserve(string_table *table, size_t count) {
    size_t capacity = htch__max_size(table->capacity, SMALLEST_CAPACITY);
    while (count > capacity / 4 * 3) {
        capacity *= 2;
    }
    if (capacity == table->capacity) {
        return true;
    }
    string_table grown = *table;
    grown.capacity = capacity;
    grown.entries = htch__calloc(table->allocator, capacity, sizeof(table_entry));
    if (grown.entries == NULL) {
        return false;
    }
    size_t cursor = 0;
    for (const table_entry *entry; (entry = htch__table_next(table, &cursor)) != NULL;) {
        *probe(&grown, entry->key, entry->hash) = *entry;
    }
    htch__table_free(table);
    *table = grown;
    return true;
}

table_entry *htch__table_enter(string_table *table, const char *key) {
    const uint64_t hash = htch__hash(key, strlen(key));
    table_entry *entry = find(table, key, hash);
    if (entry == NULL && htch__table_reserve(table, table->count + 1)) {
        entry = probe(table, key, hash);
        *entry = (table_entry){.key = key, .hash = hash};
        table->count++;
    }
    return entry;
}

bool htch__table_set(string_table *table, const char *key, void *value) {
    table_entry *entry = htch__table_enter(table, key);
    if (entry != NULL) {
        entry->key = key;
        entry->value = value;
    }
    return entry != NULL;
}

void htch__table_remove(string_table *table, const char *key) {
    const table_entry *entry = find(table, key, htch__hash(key, strlen(key)));
    if (entry == NULL) {
        return;
    }
    /* Later entries of the run move back into the hole, so that no probe needs a tombstone. */
    const size_t mask = table->capacity - 1;
    size_t hole = (size_t)(entry - table->entries);
    for (size_t i = (hole + 1) & mask; table->entries[i].key != NULL; i = (i + 1) & mask) {
        const size_t from_home = (i - (size_t)table->entries[i].hash) & mask;
        if (from_home >= ((i - hole) & mask)) {
            table->entries[hole] = table->entries[i];
            hole = i;
        }
    }
    table->entries[hole] = (table_entry){0};
    table->count--;
}

const table_entry *htch__table_next(const string_table *table, size_t *cursor) {
    while (*cursor < table->capacity) {
        const table_entry *entry = &table->entries[(*cursor)++];
        if (entry->key != NULL) {
            return entry;
        }
    }
    return NULL;
}

void htch__table_free(string_table *table) {
    htch__free(table->allocator, table->entries, table->capacity * sizeof(table_entry));
    *table = (string_table){.allocator = table->allocator};
}
