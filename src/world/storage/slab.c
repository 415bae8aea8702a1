#include "world/storage/slab.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/sanitizer.h"
#include "os/allocator.h"
#include "os/pages.h"
#include "world/pool/table.h"

#define FEWEST_ROWS 4
#define MOST_ROWS ((size_t)256 * PAGE_ROWS)
/* This is two huge pages. */
#define MOST_OBJECT_BYTES ((size_t)4 << 20)
/* A large store grows by this fraction, so that little is spare and one survivor pins little. */
#define GROWTH_DIVISOR 8
/* A slot's index has to fit beside the state in another slot's word. */
#define MOST_PAGES (((size_t)1 << (32 - SLOT_NEXT_SHIFT)) / PAGE_ROWS)

static const size_t side_sizes[SIDE_COUNT] = {
    [SIDE_LINK] = sizeof(uint32_t),     [SIDE_DEADLINE] = sizeof(packed_ticks),
    [SIDE_GROUP] = sizeof(uint32_t),    [SIDE_HIERARCHY] = sizeof(hierarchy_links),
    [SIDE_ORDER] = sizeof(order_links), [SIDE_IDLE_SINCE] = sizeof(double),
    [SIDE_HELD] = sizeof(void *),
};

/* --- The page table --- */

/* Every unused number has this page of no rows, so a look-up needs no test for a missing page. */
static slot_page vacant_page;

static htch_status reserve_page_numbers(htch_world *world, uint32_t count) {
    page_table *table = &world->pages;
    if (count <= table->vacant_count) {
        return HTCH_OK;
    }
    const size_t needed = htch__max_size(table->count, 1) + count - table->vacant_count;
    if (needed > MOST_PAGES) {
        return FAILURE(HTCH_TOO_LARGE, "the world has run out of handles");
    }
    slot_page **pages = htch__grow(world->allocator, table->pages, &table->page_capacity, needed,
                                   sizeof(slot_page *));
    if (pages == NULL) {
        return HTCH_NO_MEMORY;
    }
    table->pages = pages;
    page_history *histories = htch__grow(world->allocator, table->histories,
                                         &table->history_capacity, needed, sizeof *histories);
    if (histories == NULL) {
        return HTCH_NO_MEMORY;
    }
    table->histories = histories;
    if (table->count == 0) {
        pages[table->count++] = &vacant_page;
    }
    return HTCH_OK;
}

/* Gives the page its number, and returns the generation that its slots start at. */
static uint64_t enter_page(page_table *table, slot_page *page) {
    uint32_t number = table->first_vacant;
    if (number != 0) {
        table->first_vacant = table->histories[number].next_vacant;
        table->vacant_count--;
    } else {
        number = (uint32_t)table->count++;
        table->histories[number].generation_floor = 1;
    }
    table->pages[number] = page;
    page->first_slot = number * PAGE_ROWS;
    return table->histories[number].generation_floor * SLOT_NEXT_GENERATION;
}

static void remove_page(page_table *table, const slot_page *page) {
    const uint32_t number = page->first_slot / PAGE_ROWS;
    page_history *entry = &table->histories[number];
    table->pages[number] = &vacant_page;
    /* An empty slot's generation is one that it has not given out yet. */
    for (uint32_t row = 0; row < page->rows; row++) {
        const uint32_t generation = htch__generation_in(page->words[row]);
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

void htch__page_table_free(htch_world *world) {
    const page_table *table = &world->pages;
    htch__free(world->allocator, table->pages, table->page_capacity * sizeof(slot_page *));
    htch__free(world->allocator, table->histories, table->history_capacity * sizeof(page_history));
}

/* --- Side arrays. A slab's pages share one block for each --- */

static bool add_sides(htch_world *world, slot_slab *slab, uint32_t sides) {
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        if ((sides >> side & 1) == 0 || slab->pages->sides[side] != NULL) {
            continue;
        }
        const size_t size = side_sizes[side];
        uint8_t *array =
            htch__pool_alloc(world, slab->pages->store->pool, slab->rows * size, DEFAULT_ALIGN);
        if (array == NULL) {
            return false;
        }
        if (side == SIDE_HELD) {
            memset(array, 0, slab->rows * size);
        }
        for (uint32_t i = 0; i < slab->page_count; i++) {
            slab->pages[i].sides[side] = array + size * PAGE_ROWS * i;
        }
    }
    return true;
}

static void remove_side(htch_world *world, slot_slab *slab, side_array side) {
    htch__pool_free(world, slab->pages->store->pool, slab->pages->sides[side],
                    slab->rows * side_sizes[side]);
    for (uint32_t i = 0; i < slab->page_count; i++) {
        slab->pages[i].sides[side] = NULL;
    }
}

bool htch__slabs_add_sides(htch_world *world, object_store *store, uint32_t sides) {
    if ((sides & ~store->sides) == 0) {
        return true;
    }
    for (list_node *node = store->slabs.next; node != &store->slabs; node = node->next) {
        if (!add_sides(world, CONTAINER_OF(node, slot_slab, link), sides)) {
            return false;
        }
    }
    store->sides |= sides;
    return true;
}

void htch__slabs_remove_side(htch_world *world, object_store *store, side_array side) {
    for (list_node *node = store->slabs.next; node != &store->slabs; node = node->next) {
        remove_side(world, CONTAINER_OF(node, slot_slab, link), side);
    }
    store->sides &= ~(1U << side);
}

/* --- Slabs --- */

/* One block holds the slab, its pages and their words. */
static size_t pages_offset(void) {
    return htch__align_up(sizeof(slot_slab), _Alignof(slot_page));
}

static size_t header_size(uint32_t page_count, uint32_t rows) {
    return pages_offset() + page_count * sizeof(slot_page) + rows * sizeof(uint64_t);
}

static size_t objects_size(const object_store *store, uint32_t rows) {
    return (size_t)rows * store->stride;
}

static uint32_t next_rows(const object_store *store) {
    size_t rows = htch__min_size(htch__max_size(store->rows, FEWEST_ROWS), PAGE_ROWS);
    rows = htch__max_size(rows, (size_t)store->rows / GROWTH_DIVISOR / PAGE_ROWS * PAGE_ROWS);
    const uint32_t max = store->pool->root->policy.max;
    if (store->expected_rows > store->rows) {
        rows = htch__max_size(store->expected_rows - store->rows, FEWEST_ROWS);
    }
    if (max > store->rows) {
        rows = htch__min_size(rows, max - store->rows);
    }
    if (store->layout != NULL) {
        rows = htch__min_size(rows, htch__max_size(MOST_OBJECT_BYTES / store->stride, 1));
    }
    return (uint32_t)htch__min_size(rows, MOST_ROWS);
}

static void push_empty(slot_ref slot, uint64_t generation) {
    *htch__slot_word(slot) = generation | slot.page->first_empty << SLOT_NEXT_SHIFT | SLOT_EMPTY;
    slot.page->first_empty = htch__slot_index(slot);
}

static void init_page(htch_world *world, object_store *store, slot_slab *slab, uint32_t index) {
    uint64_t *words = (void *)(slab->pages + slab->page_count);
    const uint32_t first_row = index * PAGE_ROWS;
    slot_page *page = &slab->pages[index];
    *page = (slot_page){
        .words = words + first_row,
        .store = store,
        .rows = (uint16_t)htch__min_size(slab->rows - first_row, PAGE_ROWS),
        .slab = slab,
    };
    const uint64_t generation = enter_page(&world->pages, page);
    for (uint32_t row = page->rows; row-- > 0;) {
        push_empty((slot_ref){page, row}, generation);
    }
    htch__list_push(&store->roomy_pages, &page->roomy_link);
}

static void wake_page(htch_world *world, slot_page *page) {
    if (page->is_dormant) {
        page->is_dormant = false;
        htch__pool_add_bytes(world, page->store->pool, objects_size(page->store, page->rows));
    }
}

static void free_slab(htch_world *world, slot_slab *slab) {
    object_store *store = slab->pages->store;
    for (uint32_t i = 0; i < slab->page_count; i++) {
        wake_page(world, &slab->pages[i]);
        htch__list_remove(&slab->pages[i].roomy_link);
        remove_page(&world->pages, &slab->pages[i]);
    }
    if (slab->pages->objects != NULL) {
        htch__unpoison(slab->pages->objects, objects_size(store, slab->rows));
        htch__pool_free(world, store->pool, slab->pages->objects, objects_size(store, slab->rows));
    }
    for (side_array side = 0; side < SIDE_COUNT; side++) {
        remove_side(world, slab, side);
    }
    store->rows -= slab->rows;
    htch__list_remove(&slab->link);
    htch__pool_free(world, store->pool, slab, header_size(slab->page_count, slab->rows));
}

static htch_status add_slab(htch_world *world, object_store *store) {
    const uint32_t rows = next_rows(store);
    const uint32_t page_count = (rows + PAGE_ROWS - 1) / PAGE_ROWS;
    const htch_status status = reserve_page_numbers(world, page_count);
    if (status != HTCH_OK) {
        return status;
    }
    slot_slab *slab =
        htch__pool_alloc(world, store->pool, header_size(page_count, rows), _Alignof(slot_page));
    if (slab == NULL) {
        return HTCH_NO_MEMORY;
    }
    *slab = (slot_slab){.page_count = page_count, .rows = rows};
    slab->pages = (void *)((uint8_t *)slab + pages_offset());
    uint32_t made = 0;
    do {
        init_page(world, store, slab, made);
    } while (++made < page_count);
    store->rows += rows;
    htch__list_push(&store->slabs, &slab->link);
    if (!add_sides(world, slab, store->sides)) {
        free_slab(world, slab);
        return HTCH_NO_MEMORY;
    }
    if (!htch__list_is_linked(&store->world_link)) {
        htch__list_push(&world->stores, &store->world_link);
        htch__list_push(&store->pool->stores, &store->pool_link);
    }
    return HTCH_OK;
}

htch_status htch__slab_take_row(htch_world *world, object_store *store, slot_ref *out) {
    htch_status status = htch__pool_check_size(store->pool, (uint64_t)store->used + 1);
    if (status == HTCH_OK && htch__list_is_empty(&store->roomy_pages)) {
        status = add_slab(world, store);
    }
    if (status != HTCH_OK) {
        return status;
    }
    slot_page *page = CONTAINER_OF(store->roomy_pages.next, slot_page, roomy_link);
    *out = (slot_ref){page, page->first_empty % PAGE_ROWS};
    page->first_empty = htch__slot_next(*out);
    *htch__slot_word(*out) = htch__slot_generation(*out) | SLOT_NO_OBJECT | SLOT_RESERVED;
    if (page->first_empty == NO_SLOT) {
        htch__list_remove(&page->roomy_link);
    }
    wake_page(world, page);
    page->used++;
    page->slab->used++;
    store->used++;
    return HTCH_OK;
}

void htch__slab_return_row(slot_ref slot) {
    slot_page *page = slot.page;
    page->used--;
    page->slab->used--;
    page->store->used--;
    if (htch__slot_generation(slot) == SLOT_LAST_GENERATION) {
        *htch__slot_word(slot) = SLOT_LAST_GENERATION | SLOT_EMPTY;
        return;
    }
    push_empty(slot, htch__slot_generation(slot));
    if (!htch__list_is_linked(&page->roomy_link)) {
        htch__list_push(&page->store->roomy_pages, &page->roomy_link);
    }
}

bool htch__slab_need_objects(htch_world *world, slot_page *page) {
    if (page->objects != NULL) {
        return true;
    }
    const object_store *store = page->store;
    const slot_slab *slab = page->slab;
    const size_t size = objects_size(store, slab->rows);
    const size_t align = htch__max_size(store->layout->align, DEFAULT_ALIGN);
    uint8_t *objects = htch__pool_alloc(world, store->pool, size, align);
    if (objects == NULL) {
        return false;
    }
    htch__poison(objects, size);
    for (uint32_t i = 0; i < slab->page_count; i++) {
        slab->pages[i].objects = objects + objects_size(store, i * PAGE_ROWS);
    }
    return true;
}

void htch__slabs_allow_huge_pages(const htch_world *world, const object_store *store) {
    for (list_node *node = store->slabs.next; node != &store->slabs; node = node->next) {
        const slot_slab *slab = CONTAINER_OF(node, slot_slab, link);
        htch__allow_huge_pages(world->allocator, slab->pages->objects,
                               objects_size(store, slab->rows), true);
    }
}

static void rest_empty_pages(htch_world *world, slot_slab *slab) {
    for (uint32_t i = 0; i < slab->page_count; i++) {
        slot_page *page = &slab->pages[i];
        if (page->used == 0 && !page->is_dormant) {
            const size_t size = objects_size(page->store, page->rows);
            htch__pages_discard(page->objects, size);
            htch__pool_remove_bytes(world, page->store->pool, size);
            page->is_dormant = true;
        }
    }
}

void htch__slab_tidy(htch_world *world, slot_slab *slab) {
    /* A game's own allocator may have handed out memory that must not be discarded. */
    const bool may_discard = world->allocator->alloc == htch__default_allocator()->alloc;
    if (slab->used == 0) {
        free_slab(world, slab);
    } else if (may_discard && slab->pages->objects != NULL) {
        rest_empty_pages(world, slab);
    }
}
