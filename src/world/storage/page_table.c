#include "world/storage/page_table.h"

#include "base/error.h"
#include "base/memory.h"

#define MOST_PAGES ((size_t)1 << 24)

htch_status htch__page_table_reserve(page_table *table, const htch_allocator *allocator,
                                     uint32_t count) {
    if (count <= table->vacant_count) {
        return HTCH_OK;
    }
    const size_t needed = htch__max_size(table->count, 1) + count - table->vacant_count;
    if (needed > MOST_PAGES) {
        return FAILURE(HTCH_TOO_LARGE, "the world has run out of handles");
    }
    page_entry *entries =
        htch__grow(allocator, table->entries, &table->capacity, needed, sizeof *entries);
    if (entries == NULL) {
        return HTCH_NO_MEMORY;
    }
    table->entries = entries;
    if (table->count == 0) {
        entries[table->count++] = (page_entry){.page = &table->vacant};
    }
    return HTCH_OK;
}

void htch__page_table_enter(page_table *table, slot_page *page) {
    uint32_t number = table->first_vacant;
    if (number != 0) {
        table->first_vacant = table->entries[number].next_vacant;
        table->vacant_count--;
    } else {
        number = (uint32_t)table->count++;
        table->entries[number].generation_floor = 1;
    }
    page_entry *entry = &table->entries[number];
    entry->page = page;
    page->first_slot = number * PAGE_ROWS;
    for (uint32_t row = 0; row < page->rows; row++) {
        page->words[row] = entry->generation_floor * SLOT_NEXT_GENERATION;
    }
}

void htch__page_table_remove(page_table *table, const slot_page *page) {
    const uint32_t number = page->first_slot / PAGE_ROWS;
    page_entry *entry = &table->entries[number];
    entry->page = &table->vacant;
    /* An empty slot's generation is one that it has not given out yet. */
    for (uint32_t row = 0; row < page->rows; row++) {
        const uint32_t generation = (uint32_t)(page->words[row] / SLOT_NEXT_GENERATION);
        if (generation > entry->generation_floor) {
            entry->generation_floor = generation;
        }
    }
    if (entry->generation_floor < UINT32_MAX) {
        entry->next_vacant = table->first_vacant;
        table->first_vacant = number;
        table->vacant_count++;
    }
}

void htch__page_table_free(page_table *table, const htch_allocator *allocator) {
    htch__free(allocator, table->entries, table->capacity * sizeof(page_entry));
    *table = (page_table){0};
}
