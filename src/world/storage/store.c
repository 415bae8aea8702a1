#include "world/storage/store.h"

#include <string.h>

#include "base/limits.h"
#include "world/held_values.h"
#include "world/hooks.h"

void htch__store_init(object_store *store, prefab_revision *revision, pool_record *pool,
                      uint32_t node) {
    *store = (object_store){.revision = revision, .pool = pool, .node = node};
    htch__list_init(&store->slabs);
    htch__list_init(&store->roomy_pages);
}

/* A slot that has relatives may have to wait in the queue of deaths, which needs its link. */
static uint32_t sides_for(uint32_t steps) {
    uint32_t sides = 0;
    sides |= (steps & STEP_TIMER) != 0 ? 1U << SIDE_LINK | 1U << SIDE_DEADLINE : 0;
    sides |= (steps & STEP_GROUP) != 0 ? 1U << SIDE_GROUP : 0;
    sides |=
        (steps & (STEP_PARENT | STEP_CHILDREN)) != 0 ? 1U << SIDE_LINK | 1U << SIDE_HIERARCHY : 0;
    sides |= (steps & STEP_KEEP_ORDER) != 0 ? 1U << SIDE_ORDER : 0;
    return sides;
}

bool htch__store_prepare(htch_world *world, object_store *store, uint32_t steps) {
    if ((steps & ~store->prepared_steps) == 0) {
        return true;
    }
    if (!htch__slabs_add_sides(world, store, sides_for(steps))) {
        return false;
    }
    /* STEP_FIND_ROOM never counts as prepared, so each spawn that has it counts the objects. */
    store->prepared_steps |= steps & ~(uint32_t)STEP_FIND_ROOM;
    return true;
}

/* --- The age of idle objects. In a pool that shrinks, the stack is also linked upwards --- */

static bool times_idleness(const object_store *store) {
    return (store->sides >> SIDE_IDLE_SINCE & 1) != 0;
}

static void note_idle_time(htch_world *world, slot_ref slot) {
    double *idle_since = slot.page->sides[SIDE_IDLE_SINCE];
    idle_since[slot.row] = htch__world_seconds(world);
}

bool htch__store_time_idleness(htch_world *world, object_store *store, bool wanted) {
    if (!wanted) {
        htch__slabs_remove_side(world, store, SIDE_IDLE_SINCE);
    }
    if (!wanted || times_idleness(store)) {
        return true;
    }
    if (!htch__slabs_add_sides(world, store, 1U << SIDE_LINK | 1U << SIDE_IDLE_SINCE)) {
        return false;
    }
    uint32_t above = NO_SLOT;
    for (uint32_t i = 0, index = store->idle_top; i < store->idle_count; i++) {
        const slot_ref slot = htch__slot_at(world, index);
        note_idle_time(world, slot);
        *htch__slot_cell(slot, SIDE_LINK) = above;
        above = index;
        index = htch__slot_next(slot);
    }
    store->idle_bottom = above;
    return true;
}

static void push_idle(htch_world *world, slot_ref slot) {
    object_store *store = slot.page->store;
    if (times_idleness(store)) {
        note_idle_time(world, slot);
        uint32_t *from_below =
            store->idle_count > 0
                ? htch__slot_cell(htch__slot_at(world, store->idle_top), SIDE_LINK)
                : &store->idle_bottom;
        *from_below = htch__slot_index(slot);
    }
    htch__store_push(slot, htch__slot_handle(slot));
}

/* --- Objects --- */

static void destroy_object(htch_world *world, slot_ref slot) {
    object_store *store = slot.page->store;
    *htch__slot_word(slot) = htch__slot_generation(slot) | SLOT_RESERVED;
    if (store->layout->has_on_destroy) {
        htch__unpoison(htch__slot_object(slot), store->stride);
        htch__hooks_destroy(world, slot);
    }
    htch__poison(htch__slot_object(slot), store->stride);
    store->objects--;
    store->pool->destroyed++;
    htch__slab_return_row(slot);
}

void htch__store_destroy_idle(htch_world *world, object_store *store) {
    slot_ref slot;
    if (times_idleness(store)) {
        /* The stack ends by its count, so the slot above needs no new link downwards. */
        slot = htch__slot_at(world, store->idle_bottom);
        store->idle_bottom = *htch__slot_cell(slot, SIDE_LINK);
        store->idle_count--;
    } else {
        slot = htch__store_pop(world, store);
    }
    destroy_object(world, slot);
    htch__pool_recount(world, store->pool);
}

/* An older revision's idle objects wait for an update, but must not take a pool past its `max`. */
static void destroy_one_retired(htch_world *world, const pool_record *pool) {
    store_walk walk = htch__stores_of(world, pool);
    for (object_store *store; (store = htch__next_store(&walk)) != NULL;) {
        if (store->revision->is_retired && store->idle_count > 0) {
            htch__store_destroy_idle(world, store);
            return;
        }
    }
}

static htch_status create_object(htch_world *world, slot_ref slot) {
    object_store *store = slot.page->store;
    if (!htch__slab_need_objects(world, slot.page)) {
        return HTCH_NO_MEMORY;
    }
    if (store->pool->root->policy.max < POOL_OBJECTS_MAX) {
        destroy_one_retired(world, store->pool);
    }
    uint8_t *object = htch__slot_object(slot);
    htch__unpoison(object, store->stride);
    memcpy(object, store->template, store->stride);
    if (store->layout->has_on_create && !htch__hooks_create(world, slot)) {
        htch__poison(object, store->stride);
        return HTCH_HOOK_FAILED;
    }
    htch__slot_unmark(slot, SLOT_NO_OBJECT);
    store->objects++;
    store->pool->created++;
    return HTCH_OK;
}

htch_status htch__store_fill(htch_world *world, slot_ref slot) {
    const htch_status status = create_object(world, slot);
    slot.page->store->pool->totals.created_late += status == HTCH_OK;
    return status;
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
        htch__pool_recount(world, store->pool);
    } else {
        htch__slab_return_row(slot);
    }
    return status;
}

/* --- Reserving and reclaiming --- */

htch_status htch__store_reserve(htch_world *world, object_store *store, slot_ref *out) {
    if (store->idle_count > 0) {
        *out = htch__store_reserve_idle(world, store);
        return HTCH_OK;
    }
    const htch_status status = htch__slab_take_row(world, store, out);
    if (status == HTCH_OK) {
        store->pool->in_transition++;
        htch__pool_occupy(world, store->pool);
    }
    return status;
}

bool htch__store_can_reuse(slot_ref slot) {
    const object_store *store = slot.page->store;
    const bool is_unused = htch__slot_is_dead(slot) && htch__slot_has(slot, SLOT_CANCELLED);
    return !store->revision->is_retired && !htch__is_last_life(*htch__slot_word(slot)) &&
           (is_unused || !store->pool->root->policy.single_use);
}

/* Whether one more idle object would be more than a lowered `max` can use. */
static bool has_enough(const object_store *store) {
    const pool_record *root = store->pool->root;
    if (store->node != 0) {
        return !root->ignores_max && store->idle_count >= root->policy.max;
    }
    return root->is_over_max && htch__pool_excess(root) > 0;
}

static bool object_stays(slot_ref slot) {
    if (htch__slot_has(slot, SLOT_KEEPS_OBJECT)) {
        return !htch__is_last_life(*htch__slot_word(slot));
    }
    return !htch__slot_has(slot, SLOT_DISCARDS_OBJECT) && htch__store_can_reuse(slot) &&
           !has_enough(slot.page->store);
}

void htch__store_reclaim_slowly(htch_world *world, slot_ref slot) {
    object_store *store = slot.page->store;
    pool_record *root = store->pool->root;
    if (store->holding_lives > 0) {
        htch__held_release(world, slot);
    }
    const bool stays = object_stays(slot);
    *htch__slot_word(slot) += SLOT_NEXT_GENERATION;
    if (htch__slot_has(slot, SLOT_NO_OBJECT)) {
        htch__slab_return_row(slot);
    } else if (stays) {
        push_idle(world, slot);
    } else {
        destroy_object(world, slot);
    }
    /* Small slabs stay, or a pool of single-use objects would allocate one on every spawn. */
    if (slot.page->slab->used == 0 && slot.page->slab->rows >= PAGE_ROWS) {
        htch__pool_request_tidying(world, root);
    }
    store->pool->in_transition--;
    htch__pool_vacate(world, store->pool);
    htch__pool_recount(world, root);
    if (store->revision->is_retired) {
        htch__add_work(world, &world->work.reapable, &store->revision->reap_link);
        if (root->awaits_refill) {
            htch__pool_request_prewarm(world, root);
        }
    }
}

bool htch__store_tidy(htch_world *world, object_store *store, time_budget *budget) {
    for (list_node *node = store->slabs.previous; node != &store->slabs;) {
        slot_slab *slab = CONTAINER_OF(node, slot_slab, link);
        node = node->previous;
        const bool is_freed = slab->used == 0;
        htch__slab_tidy(world, slab);
        if (is_freed && htch__budget_is_spent(budget) && node != &store->slabs) {
            return false;
        }
    }
    store->expected_rows = 0;
    return true;
}
