/* Slabs: runs of pages that are allocated and freed together. They start at four slots, and grow to
 * sizes that the default allocator maps, and so really gives back. */
#ifndef HTCH_WORLD_STORAGE_SLAB_H
#define HTCH_WORLD_STORAGE_SLAB_H

#include "world/state.h"

typedef struct slot_slab {
    list_node link;
    slot_page *pages;
    uint32_t page_count, rows, used;
} slot_slab;

/* Takes an empty slot, from a new slab if it must, and leaves it reserved with no object. */
htch_status htch__slab_take_row(htch_world *world, object_store *store, slot_ref *out);
void htch__slab_return_row(slot_ref slot);

/* A slab gets the memory for its objects when the first is created. */
bool htch__slab_need_objects(htch_world *world, slot_page *page);
/* Gives every slab of the store these side arrays, a bit for each, now and from now on. */
bool htch__slabs_add_sides(htch_world *world, object_store *store, uint32_t sides);
void htch__slabs_remove_side(htch_world *world, object_store *store, side_array side);
void htch__slabs_allow_huge_pages(const htch_world *world, const object_store *store);

/* Frees an empty slab, or lets the empty pages of any other go dormant. */
void htch__slab_tidy(htch_world *world, slot_slab *slab);
void htch__page_table_free(htch_world *world);

/* Gives the store's first page after `page`, or its very first for NULL; then NULL. */
static inline slot_page *htch__next_page(const object_store *store, slot_page *page) {
    if (page != NULL && page + 1 < page->slab->pages + page->slab->page_count) {
        return page + 1;
    }
    list_node *next = page != NULL ? page->slab->link.next : store->slabs.next;
    return next != &store->slabs ? CONTAINER_OF(next, slot_slab, link)->pages : NULL;
}

#endif
