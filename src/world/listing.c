/* The calls that list a world's pools, a pool's instances and an instance's children. */
#include "base/listing.h"
#include "base/memory.h"
#include "world/hierarchy.h"
#include "world/pool/table.h"
#include "world/storage/slab.h"

size_t htch_world_pools(htch_world *world, htch_pool *out, size_t capacity) {
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK ||
        !htch__listing_has_array(out, capacity, __func__)) {
        return 0;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < world->pool_count; i++) {
        const pool_record *pool = world->pools[i];
        if (pool->root == pool && count < capacity) {
            out[count] = pool->id;
        }
        count += pool->root == pool;
    }
    return count;
}

/* --- A pool's instances --- */

typedef struct instance_list {
    htch_instance *items;
    size_t count, wanted;
} instance_list;

static void list_visible(instance_list *list, slot_page *page) {
    for (uint32_t row = htch__set_next(&page->active, 0);
         row < BYTE_SET_END && list->count < list->wanted;
         row = htch__set_next(&page->active, row + 1)) {
        list->items[list->count++] = htch__slot_handle((slot_ref){page, row});
    }
}

/* These are inactive, or were activated during a visit. */
static void list_hidden(instance_list *list, slot_page *page) {
    for (slot_ref slot = {page, 0}; slot.row < page->rows && list->count < list->wanted;
         slot.row++) {
        if (htch__slot_is_live(slot) && !htch__set_has(&page->active, slot.row)) {
            list->items[list->count++] = htch__slot_handle(slot);
        }
    }
}

static void list_pages(const htch_world *world, const pool_record *pool, instance_list *list,
                       void (*list_page)(instance_list *list, slot_page *page)) {
    store_walk walk = htch__stores_of(world, pool);
    for (const object_store *store; (store = htch__next_store(&walk)) != NULL;) {
        for (slot_page *page = NULL;
             list->count < list->wanted && (page = htch__next_page(store, page)) != NULL;) {
            if (page->used > 0) {
                list_page(list, page);
            }
        }
    }
}

size_t htch_pool_instances(htch_world *world, htch_pool pool, htch_instance *out, size_t capacity) {
    pool_record *record = NULL;
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK ||
        htch__pool_lookup(world, pool, &record) != HTCH_OK ||
        !htch__listing_has_array(out, capacity, __func__)) {
        return 0;
    }
    /* The bitmaps of active instances usually give them all, and no idle slot is looked at. */
    instance_list list = {.items = out,
                          .wanted = htch__min_size(capacity, htch__pool_live(record))};
    list_pages(world, record, &list, list_visible);
    list_pages(world, record, &list, list_hidden);
    return htch__pool_live(record);
}

/* --- An instance's children --- */

size_t htch_get_children(htch_world *world, htch_instance instance, htch_instance *out,
                         size_t capacity) {
    const slot_ref parent = htch__instance_read_slowly(world, instance, __func__);
    if (parent.page == NULL || !htch__listing_has_array(out, capacity, __func__)) {
        return 0;
    }
    size_t count = 0;
    for (slot_ref child = htch__first_child(world, parent); child.page != NULL;
         child = htch__next_sibling(world, child)) {
        if (htch__slot_is_live(child) && count < capacity) {
            out[count] = htch__slot_handle(child);
        }
        count += htch__slot_is_live(child);
    }
    return count;
}
