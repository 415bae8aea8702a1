#include "world/storage/slab.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/sanitizer.h"
#include "os/allocator.h"
#include "os/pages.h"
#include "world/pool/table.h"

#define FEWEST_ROWS 4
#define MOST_ROWS ((size_t)256 * PAGE_ROWS)
/* Two huge pages. */
#define MOST_OBJECT_BYTES ((size_t)4 << 20)
/* A large store grows by this fraction, so that little is spare and one survivor pins little. */
#define GROWTH_DIVISOR 8
#define CACHE_LINE 64

static const size_t side_sizes[SIDE_COUNT] = {
    [SIDE_TIMERS] = sizeof(uint32_t),
    [SIDE_GROUPS] = sizeof(uint32_t),
    [SIDE_HIERARCHY] = sizeof(hierarchy_links),
    [SIDE_ORDER] = sizeof(order_links),
};

/* One block holds the slab, its pages and their words. */
static size_t pages_offset(void) {
    return htch__align_up(sizeof(slot_slab), CACHE_LINE);
}

static size_t header_size(uint32_t page_count, uint32_t rows) {
    return pages_offset() + page_count * sizeof(slot_page) + rows * sizeof(uint64_t);
}

static size_t objects_size(const object_store *store, uint32_t rows) {
    return (size_t)rows * store->layout->stride;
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
        rows = htch__min_size(rows, htch__max_size(MOST_OBJECT_BYTES / store->layout->stride, 1));
    }
    return (uint32_t)htch__min_size(rows, MOST_ROWS);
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
    for (uint32_t row = 0; row < page->rows; row++) {
        htch__set_add(&page->empty, row);
    }
    htch__page_table_enter(&world->pages, page);
    htch__list_push(&store->roomy_pages, &page->roomy_link);
}

static htch_status add_slab(htch_world *world, object_store *store) {
    const uint32_t rows = next_rows(store);
    const uint32_t page_count = (rows + PAGE_ROWS - 1) / PAGE_ROWS;
    const htch_status status =
        htch__page_table_reserve(&world->pages, world->allocator, page_count);
    if (status != HTCH_OK) {
        return status;
    }
    slot_slab *slab =
        htch__pool_alloc(world, store->pool, header_size(page_count, rows), CACHE_LINE);
    if (slab == NULL) {
        return HTCH_NO_MEMORY;
    }
    *slab = (slot_slab){.page_count = page_count, .rows = rows};
    slab->pages = (void *)((uint8_t *)slab + pages_offset());
    for (uint32_t i = 0; i < page_count; i++) {
        init_page(world, store, slab, i);
    }
    store->rows += rows;
    htch__list_push(&store->slabs, &slab->link);
    if (!htch__list_is_linked(&store->world_link)) {
        htch__list_push(&world->stores, &store->world_link);
        htch__list_push(&store->pool->stores, &store->pool_link);
    }
    return HTCH_OK;
}

static void wake_page(htch_world *world, slot_page *page) {
    if (page->is_dormant) {
        page->is_dormant = false;
        htch__pool_add_bytes(world, page->store->pool, objects_size(page->store, page->rows));
    }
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
    *out = (slot_ref){page, htch__set_next(&page->empty, 0)};
    htch__set_remove(&page->empty, out->row);
    if (htch__set_is_empty(&page->empty)) {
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
    htch__slot_reset(slot, SLOT_EMPTY);
    page->used--;
    page->slab->used--;
    page->store->used--;
    if (*htch__slot_word(slot) != SLOT_LAST_GENERATION) {
        htch__set_add(&page->empty, slot.row);
        if (!htch__list_is_linked(&page->roomy_link)) {
            htch__list_push(&page->store->roomy_pages, &page->roomy_link);
        }
    }
}

bool htch__slab_need_objects(htch_world *world, slot_page *page) {
    slot_slab *slab = page->slab;
    if (slab->objects != NULL) {
        return true;
    }
    const object_store *store = page->store;
    /* A despawn cannot fail, so the queue's links must be there before it. */
    if (store->layout->has_on_despawn && !htch__slab_need_side(world, page, SIDE_TIMERS)) {
        return false;
    }
    const size_t size = objects_size(store, slab->rows);
    const size_t align = htch__max_size(store->layout->align, DEFAULT_ALIGN);
    slab->objects = htch__pool_alloc(world, store->pool, size, align);
    if (slab->objects == NULL) {
        return false;
    }
    htch__poison(slab->objects, size);
    for (uint32_t i = 0; i < slab->page_count; i++) {
        slab->pages[i].objects = slab->objects + objects_size(store, i * PAGE_ROWS);
    }
    return true;
}

static void point_at_side(slot_page *page, side_array side, void *rows) {
    switch (side) {
    case SIDE_TIMERS:
        page->timers = rows;
        break;
    case SIDE_GROUPS:
        page->groups = rows;
        break;
    case SIDE_HIERARCHY:
        page->hierarchy = rows;
        break;
    default:
        page->order = rows;
        break;
    }
}

bool htch__slab_add_side(htch_world *world, slot_page *page, side_array side) {
    slot_slab *slab = page->slab;
    uint8_t *array =
        htch__pool_alloc(world, page->store->pool, slab->rows * side_sizes[side], DEFAULT_ALIGN);
    if (array == NULL) {
        return false;
    }
    slab->sides[side] = array;
    for (uint32_t i = 0; i < slab->page_count; i++) {
        point_at_side(&slab->pages[i], side, array + side_sizes[side] * PAGE_ROWS * i);
    }
    return true;
}

static void free_slab(htch_world *world, slot_slab *slab) {
    object_store *store = slab->pages[0].store;
    for (uint32_t i = 0; i < slab->page_count; i++) {
        wake_page(world, &slab->pages[i]);
        htch__list_remove(&slab->pages[i].roomy_link);
        htch__page_table_remove(&world->pages, &slab->pages[i]);
    }
    if (slab->objects != NULL) {
        htch__unpoison(slab->objects, objects_size(store, slab->rows));
        htch__pool_free(world, store->pool, slab->objects, objects_size(store, slab->rows));
    }
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        htch__pool_free(world, store->pool, slab->sides[side], slab->rows * side_sizes[side]);
    }
    store->rows -= slab->rows;
    htch__list_remove(&slab->link);
    htch__pool_free(world, store->pool, slab, header_size(slab->page_count, slab->rows));
}

void htch__slabs_allow_huge_pages(const htch_world *world, const object_store *store) {
    for (list_node *node = store->slabs.next; node != &store->slabs; node = node->next) {
        const slot_slab *slab = CONTAINER_OF(node, slot_slab, link);
        htch__allow_huge_pages(world->allocator, slab->objects, objects_size(store, slab->rows),
                               true);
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
    } else if (may_discard && slab->objects != NULL) {
        rest_empty_pages(world, slab);
    }
}
