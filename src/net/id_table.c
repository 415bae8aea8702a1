/* This is linear hashing. A table that doubles must move every pair at once, which stalls a frame.
 * Here a new bucket takes its share of the pairs from one older bucket, and gives them back when it
 * goes. The rows lie in pages, so that none is ever copied to a larger array.
 *
 * A pair is on two chains: that of its id's bucket, and that of its handle's. */
#include "net/id_table.h"

#include <uv.h>

#include "base/error.h"
#include "base/memory.h"

/* A page is 64 KiB, which the default allocator gives back to the system. */
#define ROWS_IN_PAGE 2048U
/* The table keeps this many rows, so that ordinary waves of spawns allocate nothing. */
#define KEPT_ROWS (4 * ROWS_IN_PAGE)
#define NO_ROW UINT32_MAX
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

typedef enum key_kind {
    BY_ID,
    BY_HANDLE,
    KEY_KINDS,
} key_kind;

typedef struct id_row {
    uint64_t keys[KEY_KINDS];  /* of the pair in this row */
    uint32_t next[KEY_KINDS];  /* after that pair, in each of its chains */
    uint32_t first[KEY_KINDS]; /* of this row's bucket, which has nothing to do with the pair */
} id_row;

static id_row *row_at(const id_table *ids, uint32_t row) {
    return &ids->pages[row / ROWS_IN_PAGE][row % ROWS_IN_PAGE];
}

/* The bucket whose pairs this one takes when it is added. */
static uint32_t parent_bucket(const id_table *ids, uint32_t bucket) {
    return bucket & (ids->mask >> 1);
}

static uint32_t *chain_of(const id_table *ids, key_kind kind, uint64_t key) {
    uint64_t hash = (key ^ ids->salt) * GOLDEN_RATIO;
    hash = (hash ^ (hash >> 32)) * GOLDEN_RATIO;
    const uint32_t bucket = (uint32_t)(hash >> 32) & ids->mask;
    return &row_at(ids, bucket < ids->row_count ? bucket : parent_bucket(ids, bucket))->first[kind];
}

/* The link that leads to the key's row. If the key is absent, it holds NO_ROW. */
static uint32_t *link_to(const id_table *ids, key_kind kind, uint64_t key) {
    uint32_t *link = chain_of(ids, kind, key);
    while (*link != NO_ROW && row_at(ids, *link)->keys[kind] != key) {
        link = &row_at(ids, *link)->next[kind];
    }
    return link;
}

static uint32_t find(const id_table *ids, key_kind kind, uint64_t key) {
    return ids->count > 0 ? *link_to(ids, kind, key) : NO_ROW;
}

static void link_row(const id_table *ids, key_kind kind, uint32_t row) {
    id_row *pair = row_at(ids, row);
    uint32_t *chain = chain_of(ids, kind, pair->keys[kind]);
    pair->next[kind] = *chain;
    *chain = row;
}

/* Moves each pair of a bucket to the bucket where it now belongs. */
static void rehash_bucket(const id_table *ids, uint32_t bucket) {
    for (key_kind kind = BY_ID; kind < KEY_KINDS; kind++) {
        uint32_t row = row_at(ids, bucket)->first[kind];
        row_at(ids, bucket)->first[kind] = NO_ROW;
        while (row != NO_ROW) {
            const uint32_t next = row_at(ids, row)->next[kind];
            link_row(ids, kind, row);
            row = next;
        }
    }
}

/* --- Growing and shrinking --- */

static bool add_page(id_table *ids, size_t page) {
    id_row **pages = (id_row **)htch__grow(ids->allocator, (void *)ids->pages, &ids->page_capacity,
                                           page + 1, sizeof(id_row *));
    if (pages == NULL) {
        return false;
    }
    ids->pages = pages;
    pages[page] = htch__alloc(ids->allocator, ROWS_IN_PAGE * sizeof(id_row));
    return pages[page] != NULL;
}

static void free_page(const id_table *ids, size_t page) {
    htch__free(ids->allocator, ids->pages[page], ROWS_IN_PAGE * sizeof(id_row));
}

static bool add_row(id_table *ids) {
    const uint32_t row = ids->row_count;
    if (row == NO_ROW) {
        (void)htch__no_memory();
        return false;
    }
    if (row % ROWS_IN_PAGE == 0 && !add_page(ids, row / ROWS_IN_PAGE)) {
        return false;
    }
    *row_at(ids, row) = (id_row){.first = {NO_ROW, NO_ROW}};
    ids->row_count++;
    if (row > ids->mask) {
        ids->mask = (2 * ids->mask) + 1;
    }
    rehash_bucket(ids, parent_bucket(ids, row));
    return true;
}

static void remove_last_row(id_table *ids) {
    const uint32_t row = --ids->row_count;
    if (row == (ids->mask >> 1) + 1) {
        ids->mask >>= 1;
    }
    rehash_bucket(ids, row);
    if (row % ROWS_IN_PAGE == 0) {
        free_page(ids, row / ROWS_IN_PAGE);
    }
}

/* --- The table --- */

void htch__ids_init(id_table *ids, const htch_allocator *allocator) {
    *ids = (id_table){.allocator = allocator, .salt = uv_hrtime() * GOLDEN_RATIO ^ (uintptr_t)ids};
}

void htch__ids_free(id_table *ids) {
    for (size_t page = 0; page * ROWS_IN_PAGE < ids->row_count; page++) {
        free_page(ids, page);
    }
    htch__free(ids->allocator, (void *)ids->pages, ids->page_capacity * sizeof(id_row *));
}

bool htch__ids_add(id_table *ids, uint64_t id, htch_instance instance) {
    if (ids->count == ids->row_count && !add_row(ids)) {
        return false;
    }
    const uint32_t row = ids->count++;
    row_at(ids, row)->keys[BY_ID] = id;
    row_at(ids, row)->keys[BY_HANDLE] = instance.id;
    link_row(ids, BY_ID, row);
    link_row(ids, BY_HANDLE, row);
    return true;
}

/* The last pair moves into the hole, so that the last rows are free to go. */
static void remove_pair(id_table *ids, uint32_t row) {
    id_row *hole = row_at(ids, row);
    const uint32_t last_row = --ids->count;
    const id_row *last = row_at(ids, last_row);
    for (key_kind kind = BY_ID; kind < KEY_KINDS; kind++) {
        *link_to(ids, kind, hole->keys[kind]) = hole->next[kind];
        if (row != last_row) {
            *link_to(ids, kind, last->keys[kind]) = row;
            hole->keys[kind] = last->keys[kind];
            hole->next[kind] = last->next[kind];
        }
    }
}

uint64_t htch__ids_remove(id_table *ids, htch_instance instance) {
    const uint32_t row = find(ids, BY_HANDLE, instance.id);
    if (row == NO_ROW) {
        return 0;
    }
    const uint64_t id = row_at(ids, row)->keys[BY_ID];
    remove_pair(ids, row);
    /* This runs twice at most, since the limit falls by two rows with each pair. */
    while (ids->row_count > KEPT_ROWS && ids->row_count / 2 > ids->count) {
        remove_last_row(ids);
    }
    return id;
}

uint64_t htch__id_of(const id_table *ids, htch_instance instance) {
    const uint32_t row = find(ids, BY_HANDLE, instance.id);
    return row != NO_ROW ? row_at(ids, row)->keys[BY_ID] : 0;
}

htch_instance htch__instance_of(const id_table *ids, uint64_t id) {
    const uint32_t row = find(ids, BY_ID, id);
    return (htch_instance){row != NO_ROW ? row_at(ids, row)->keys[BY_HANDLE] : 0};
}
