/* From a handle to its slot. A page's number is used again after the page is freed, with a floor
 * under its generations, so that an old handle stays stale for ever. */
#ifndef HTCH_WORLD_PAGE_TABLE_H
#define HTCH_WORLD_PAGE_TABLE_H

#include "world/slot.h"

typedef struct page_entry {
    slot_page *page;
    uint32_t generation_floor, next_vacant;
} page_entry;

typedef struct page_table {
    page_entry *entries;
    size_t count, capacity;
    uint32_t first_vacant, vacant_count;
    slot_page vacant; /* has no rows, so that a look-up needs no test for a missing page */
} page_table;

/* Makes sure that `count` pages can be entered. */
htch_status htch__page_table_reserve(page_table *table, const htch_allocator *allocator,
                                     uint32_t count);
/* Gives the page its number, and its empty slots their generation. */
void htch__page_table_enter(page_table *table, slot_page *page);
void htch__page_table_remove(page_table *table, const slot_page *page);
void htch__page_table_free(page_table *table, const htch_allocator *allocator);

/* `index` is of a slot that exists. */
static inline slot_ref htch__slot_at(const page_table *table, uint32_t index) {
    return (slot_ref){table->entries[index / PAGE_ROWS].page, index % PAGE_ROWS};
}

/* The slot that any handle points at, whichever life it holds now; or none. */
static inline slot_ref htch__slot_under(const page_table *table, htch_instance instance) {
    const uint32_t index = (uint32_t)instance.id;
    if (index / PAGE_ROWS >= table->count) {
        return (slot_ref){0};
    }
    const slot_ref slot = htch__slot_at(table, index);
    return slot.row < slot.page->rows ? slot : (slot_ref){0};
}

/* The slot of a life that is pending, live or has only just died; or none. */
static inline slot_ref htch__slot_of(const page_table *table, htch_instance instance) {
    const slot_ref slot = htch__slot_under(table, instance);
    const bool is_that_life = slot.page != NULL && htch__slot_state(slot) >= SLOT_PENDING &&
                              htch__slot_handle(slot).id == instance.id;
    return is_that_life ? slot : (slot_ref){0};
}

#endif
