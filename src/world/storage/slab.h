/* Slabs: runs of pages that are allocated and freed together. They start at four slots, and grow to
 * sizes that the default allocator maps, and so really gives back. */
#ifndef HTCH_WORLD_SLAB_H
#define HTCH_WORLD_SLAB_H

#include "world/storage/store.h"

typedef enum side_array {
    SIDE_TIMERS,
    SIDE_GROUPS,
    SIDE_HIERARCHY,
    SIDE_ORDER,
    SIDE_COUNT,
} side_array;

typedef struct slot_slab {
    list_node link;
    slot_page *pages;
    uint32_t page_count, rows, used;
    uint8_t *objects; /* NULL until the first is created */
    void *sides[SIDE_COUNT];
} slot_slab;

/* Takes an empty slot, from a new slab if it must. */
htch_status htch__slab_take_row(htch_world *world, object_store *store, slot_ref *out);
void htch__slab_return_row(slot_ref slot);

bool htch__slab_need_objects(htch_world *world, slot_page *page);
bool htch__slab_add_side(htch_world *world, slot_page *page, side_array side);

static inline bool htch__slab_need_side(htch_world *world, slot_page *page, side_array side) {
    return page->slab->sides[side] != NULL || htch__slab_add_side(world, page, side);
}

void htch__slabs_allow_huge_pages(const htch_world *world, const object_store *store);
/* Frees an empty slab, or lets the empty pages of any other go dormant. */
void htch__slab_tidy(htch_world *world, slot_slab *slab);

#endif
