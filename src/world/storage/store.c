#include "world/storage/store.h"

#include <string.h>

#include "base/limits.h"
#include "base/memory.h"
#include "base/sanitizer.h"
#include "world/hooks.h"
#include "world/lifetime.h"
#include "world/revision.h"
#include "world/storage/slab.h"

void htch__store_init(object_store *store, pool_revision *revision, pool_record *pool,
                      uint32_t node) {
    *store = (object_store){.revision = revision, .pool = pool, .node = node};
    htch__list_init(&store->slabs);
    htch__list_init(&store->roomy_pages);
}

/* --- The idle stack. It has room for every object, so a despawn never allocates --- */

static void free_idle_arrays(htch_world *world, const object_store *store) {
    htch__pool_free(world, store->pool, store->idle, store->idle_capacity * sizeof(uint32_t));
    htch__pool_free(world, store->pool, store->idle_since, store->idle_capacity * sizeof(double));
}

/* Moves the stack to the start of these arrays, which may be its own. */
static void move_idle(object_store *store, uint32_t *idle, double *since) {
    const size_t count = htch__store_idle_count(store);
    if (count > 0) {
        memmove(idle, store->idle_bottom, count * sizeof *idle);
    }
    if (count > 0 && since != NULL) {
        memmove(since, store->idle_since + (store->idle_bottom - store->idle),
                count * sizeof *since);
    }
    store->idle_bottom = idle;
    store->idle_top = idle + count;
}

static bool resize_idle(htch_world *world, object_store *store, size_t capacity) {
    uint32_t *idle = htch__pool_alloc(world, store->pool, capacity * sizeof *idle, DEFAULT_ALIGN);
    if (idle == NULL) {
        return false;
    }
    double *since = NULL;
    if (store->idle_since != NULL) {
        since = htch__pool_alloc(world, store->pool, capacity * sizeof *since, DEFAULT_ALIGN);
        if (since == NULL) {
            htch__pool_free(world, store->pool, idle, capacity * sizeof *idle);
            return false;
        }
    }
    move_idle(store, idle, since);
    free_idle_arrays(world, store);
    store->idle = idle;
    store->idle_since = since;
    store->idle_capacity = capacity;
    return true;
}

static bool reserve_idle(htch_world *world, object_store *store) {
    if (store->objects < store->idle_capacity) {
        const size_t creep = (size_t)(store->idle_bottom - store->idle);
        if (creep + store->objects >= store->idle_capacity) {
            move_idle(store, store->idle, store->idle_since);
        }
        return true;
    }
    const size_t grown = store->idle_capacity + store->idle_capacity / 8;
    const size_t needed = htch__max_size(store->rows, store->expected_rows);
    return resize_idle(world, store, htch__max_size(grown, needed));
}

htch_status htch__store_time_idleness(htch_world *world, object_store *store, bool wanted) {
    const size_t size = store->idle_capacity * sizeof(double);
    if (!wanted) {
        htch__pool_free(world, store->pool, store->idle_since, size);
        store->idle_since = NULL;
    } else if (store->idle_since == NULL) {
        store->idle_since = htch__pool_alloc(world, store->pool, size, DEFAULT_ALIGN);
        if (store->idle_since == NULL) {
            return HTCH_NO_MEMORY;
        }
        store->despawns_plainly = false;
        for (size_t i = 0; i < store->idle_capacity; i++) {
            store->idle_since[i] = htch__clock_seconds(&world->clock);
        }
    }
    return HTCH_OK;
}

static void push_idle(const htch_world *world, slot_ref slot) {
    object_store *store = slot.page->store;
    htch__slot_reset(slot, SLOT_IDLE);
    htch__poison(htch__slot_object(slot), store->layout->stride);
    if (store->idle_since != NULL) {
        store->idle_since[store->idle_top - store->idle] = htch__clock_seconds(&world->clock);
    }
    *store->idle_top++ = htch__slot_index(slot);
}

/* --- Objects --- */

static void destroy_object(htch_world *world, slot_ref slot) {
    object_store *store = slot.page->store;
    htch__slot_reset(slot, SLOT_TAKEN);
    if (store->layout->has_on_destroy) {
        htch__unpoison(htch__slot_object(slot), store->layout->stride);
        htch__hooks_destroy(world, slot);
    }
    htch__poison(htch__slot_object(slot), store->layout->stride);
    store->objects--;
    store->pool->destroyed++;
    htch__slab_return_row(slot);
}

/* An older revision's idle objects wait for an update, but must not take a pool past its `max`. */
static void destroy_one_retired(htch_world *world, const pool_record *pool) {
    store_walk walk = htch__stores_of(world, pool);
    for (object_store *store; (store = htch__next_store(&walk)) != NULL;) {
        if (store->revision->is_retired && htch__store_has_idle(store)) {
            htch__store_destroy_oldest(world, store);
            return;
        }
    }
}

static htch_status create_object(htch_world *world, slot_ref slot) {
    object_store *store = slot.page->store;
    if (!htch__slab_need_objects(world, slot.page) || !reserve_idle(world, store)) {
        return HTCH_NO_MEMORY;
    }
    if (store->pool->root->policy.max < POOL_OBJECTS_MAX) {
        destroy_one_retired(world, store->pool);
    }
    uint8_t *object = htch__slot_object(slot);
    htch__unpoison(object, store->layout->stride);
    memcpy(object, store->layout->template, store->layout->stride);
    if (store->layout->has_on_create && !htch__hooks_create(world, slot)) {
        htch__poison(object, store->layout->stride);
        return HTCH_HOOK_FAILED;
    }
    store->objects++;
    store->pool->created++;
    return HTCH_OK;
}

htch_status htch__store_add_idle(htch_world *world, object_store *store) {
    slot_ref slot;
    htch_status status = htch__slab_take_row(world, store, &slot);
    if (status != HTCH_OK) {
        return status;
    }
    status = create_object(world, slot);
    if (status == HTCH_OK) {
        push_idle(world, slot);
    } else {
        htch__slab_return_row(slot);
    }
    return status;
}

void htch__store_destroy_oldest(htch_world *world, object_store *store) {
    destroy_object(world, htch__slot_at(&world->pages, *store->idle_bottom++));
}

/* --- Taking and giving back --- */

htch_status htch__store_take(htch_world *world, object_store *store, slot_ref *out) {
    if (htch__store_has_idle(store)) {
        *out = htch__slot_at(&world->pages, *--store->idle_top);
        htch__slot_reset(*out, SLOT_TAKEN);
        htch__unpoison(htch__slot_object(*out), store->layout->stride);
    } else {
        const htch_status status = htch__slab_take_row(world, store, out);
        if (status != HTCH_OK) {
            return status;
        }
        htch__slot_reset(*out, SLOT_TAKEN);
        htch__slot_mark(*out, SLOT_NO_OBJECT);
    }
    store->pool->in_transition++;
    store->pool->root->children_out += store->node != 0;
    return HTCH_OK;
}

htch_status htch__store_fill(htch_world *world, slot_ref slot) {
    const htch_status status = create_object(world, slot);
    if (status == HTCH_OK) {
        htch__slot_unmark(slot, SLOT_NO_OBJECT);
    }
    return status;
}

static void note_return(htch_world *world, object_store *store) {
    store->pool->in_transition--;
    store->pool->root->children_out -= store->node != 0;
    if (store->revision->is_retired) {
        htch__revision_wake(world, store->revision);
    }
}

void htch__store_put_back(htch_world *world, slot_ref slot) {
    if (htch__slot_has(slot, SLOT_NO_OBJECT)) {
        htch__slab_return_row(slot);
    } else {
        push_idle(world, slot);
    }
    note_return(world, slot.page->store);
}

bool htch__store_can_reuse(slot_ref slot) {
    const object_store *store = slot.page->store;
    const bool is_unused = htch__slot_is_dead(slot) && htch__slot_has(slot, SLOT_CANCELLED);
    return !store->revision->is_retired && !htch__word_is_last_life(*htch__slot_word(slot)) &&
           (is_unused || !store->pool->root->policy.single_use);
}

/* Whether one more idle object would be more than a lowered `max` can use. */
static bool has_enough(const object_store *store) {
    const pool_record *root = store->pool->root;
    if (store->node != 0) {
        return !root->ignores_max && htch__store_idle_count(store) >= root->policy.max;
    }
    return root->is_over_max && htch__pool_excess(root) > 0;
}

/* Small slabs stay, or a pool of single-use objects would allocate one on every spawn. */
static void note_emptied_slab(htch_world *world, slot_ref slot) {
    if (slot.page->slab->used == 0 && slot.page->slab->rows >= PAGE_ROWS) {
        pool_record *root = slot.page->store->pool->root;
        root->needs_tidying = true;
        htch__pool_wake(world, root);
    }
}

void htch__store_reclaim(htch_world *world, slot_ref slot) {
    object_store *store = slot.page->store;
    const bool stays =
        htch__store_can_reuse(slot) && !htch__slot_has(slot, SLOT_DISCARDED) && !has_enough(store);
    *htch__slot_word(slot) += SLOT_NEXT_GENERATION;
    if (htch__slot_has(slot, SLOT_NO_OBJECT)) {
        htch__slab_return_row(slot);
    } else if (stays) {
        push_idle(world, slot);
    } else {
        destroy_object(world, slot);
        note_emptied_slab(world, slot);
    }
    note_return(world, store);
    htch__pool_note_use(world, store->pool->root);
}

/* --- Memory --- */

bool htch__store_tidy(htch_world *world, object_store *store, update_work *work) {
    for (list_node *node = store->slabs.previous; node != &store->slabs;) {
        slot_slab *slab = CONTAINER_OF(node, slot_slab, link);
        node = node->previous;
        if (slab->used == 0 && !htch__work_allows(work, WORK_FREEING)) {
            return false;
        }
        htch__slab_tidy(world, slab);
    }
    store->expected_rows = 0;
    const bool is_done = store->revision->is_retired && store->used == 0;
    if (store->idle_capacity / 2 > store->rows && !is_done) {
        /* Without memory for a smaller stack, the large one still serves. */
        (void)resize_idle(world, store, store->rows);
    }
    return true;
}

void htch__store_free(htch_world *world, object_store *store) {
    free_idle_arrays(world, store);
    htch__list_remove(&store->world_link);
    htch__list_remove(&store->pool_link);
}
