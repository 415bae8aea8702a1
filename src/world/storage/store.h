/* The objects of one layout: the slabs that hold them, and the stack of idle ones. */
#ifndef HTCH_WORLD_STOCK_H
#define HTCH_WORLD_STOCK_H

#include "world/work.h"
#include "world/world.h"

typedef struct object_store {
    /* Slot indexes. The oldest leave from the bottom, so the stack creeps up its array. */
    uint32_t *idle_top, *idle_bottom;
    const object_layout *layout; /* NULL while the prefab loads */
    struct pool_record *pool;
    bool despawns_plainly; /* a despawn only has to push the object */

    struct pool_revision *revision;
    uint32_t node;
    uint32_t objects; /* that exist */
    uint32_t used;    /* slots that are not empty */
    uint32_t rows;    /* slots in all */
    uint32_t expected_rows;

    uint32_t *idle;
    double *idle_since; /* beside `idle`, in a pool that shrinks */
    size_t idle_capacity;

    list_node slabs;
    list_node roomy_pages;
    list_node world_link, pool_link;
} object_store;

void htch__store_init(object_store *store, struct pool_revision *revision, struct pool_record *pool,
                      uint32_t node);
/* It has no slabs left. */
void htch__store_free(htch_world *world, object_store *store);

static inline uint32_t htch__store_idle_count(const object_store *store) {
    return store->idle != NULL ? (uint32_t)(store->idle_top - store->idle_bottom) : 0;
}

static inline bool htch__store_has_idle(const object_store *store) {
    return store->idle_top != store->idle_bottom;
}

static inline uint8_t *htch__slot_object(slot_ref slot) {
    return slot.page->objects + (size_t)slot.row * slot.page->store->layout->stride;
}

static inline htch_transform *htch__slot_transform(slot_ref slot) {
    return (void *)htch__slot_object(slot);
}

/* Takes the last idle object, or else an empty slot, which is SLOT_NO_OBJECT. */
htch_status htch__store_take(htch_world *world, object_store *store, slot_ref *out);
/* Creates the object of a taken or pending slot that is bare. */
htch_status htch__store_fill(htch_world *world, slot_ref slot);
/* Undoes a take. The slot's handle was never given out. */
void htch__store_put_back(htch_world *world, slot_ref slot);
/* Whether the object of a life that ends now could serve another. */
bool htch__store_can_reuse(slot_ref slot);
/* Ends a dead slot's generation, and makes its object idle or destroys it. */
void htch__store_reclaim(htch_world *world, slot_ref slot);

htch_status htch__store_add_idle(htch_world *world, object_store *store);
void htch__store_destroy_oldest(htch_world *world, object_store *store);

/* Starts or stops noting when each object became idle. Only starting can fail. */
htch_status htch__store_time_idleness(htch_world *world, object_store *store, bool wanted);
static inline double htch__store_oldest_idle_since(const object_store *store) {
    return store->idle_since[store->idle_bottom - store->idle];
}

/* Gives back the memory of empty slabs and pages. False if the budget ran out first. */
bool htch__store_tidy(htch_world *world, object_store *store, update_work *work);

#endif
