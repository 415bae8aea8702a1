#include "world/despawn.h"

#include "base/error.h"
#include "base/sanitizer.h"
#include "world/each.h"
#include "world/hierarchy.h"
#include "world/hooks.h"
#include "world/instance.h"
#include "world/observer.h"
#include "world/pool/table.h"
#include "world/recycle_order.h"
#include "world/teardown.h"
#include "world/timers.h"

/* Words are fetched a run ahead, and a run at a time, so that the misses on their pages overlap. */
#define PREFETCH_RUN 32

static void mark_dead(htch_world *world, slot_ref slot, htch_reason reason, uint64_t marks) {
    pool_record *pool = slot.page->store->pool;
    if (htch__slot_has(slot, SLOT_TIMED)) {
        htch__timer_cancel(world, slot);
    }
    if (htch__slot_has(slot, SLOT_ORDERED)) {
        htch__order_remove(world, slot);
    }
    uint64_t *word = htch__slot_word(slot);
    if (htch__slot_state(slot) == SLOT_PENDING) {
        marks |= SLOT_CANCELLED | (*word & SLOT_NO_OBJECT);
        pool->pending--;
        /* Its request is owed a completion. */
        htch__pool_wake(world, pool);
    } else {
        htch__hide_from_visits(slot);
        pool->live--;
        pool->in_transition++;
    }
    marks |= SLOT_DYING | (uint64_t)reason << SLOT_REASON_SHIFT;
    *word = (*word & (SLOT_GENERATION_MASK | SLOT_FLAGS_MASK)) | marks;
}

void htch__mark_dead(htch_world *world, slot_ref slot, htch_reason reason) {
    mark_dead(world, slot, reason, 0);
}

void htch__reclaim_if_free(htch_world *world, slot_ref slot) {
    if (!htch__slot_has(slot, SLOT_PINNED) && !htch__is_being_visited(world, slot)) {
        slot.page->store->pool->replicas -= htch__slot_has(slot, SLOT_REPLICA);
        htch__store_reclaim(world, slot);
    }
}

static void end(htch_world *world, slot_ref slot) {
    if (htch__slot_has(slot, SLOT_OBSERVED)) {
        htch__observe_end(world, slot);
    }
    htch__slot_set_state(slot, SLOT_ENDED);
    htch__reclaim_if_free(world, slot);
}

static void enqueue(htch_world *world, slot_ref slot) {
    const uint32_t index = htch__slot_index(slot);
    slot.page->timers[slot.row] = NO_SLOT;
    if (world->first_dying == NO_SLOT) {
        world->first_dying = index;
    } else {
        *htch__timer_place(world, world->last_dying) = index;
    }
    world->last_dying = index;
}

static void kill_with(htch_world *world, slot_ref slot, htch_reason reason, uint64_t marks) {
    mark_dead(world, slot, reason, marks);
    if (htch__slot_has(slot, SLOT_STARTED | SLOT_RELATED)) {
        enqueue(world, slot);
    } else {
        end(world, slot);
    }
}

void htch__kill(htch_world *world, slot_ref slot, htch_reason reason) {
    kill_with(world, slot, reason, 0);
}

static htch_reason reason_for_children(htch_reason reason) {
    return reason >= HTCH_REASON_TEARDOWN ? reason : HTCH_REASON_PARENT;
}

/* The server ends each replica by itself, because its hooks may yet let a descendant live on. */
static bool waits_for_server(slot_ref child, slot_ref parent) {
    return htch__slot_has(child, SLOT_REPLICA) && htch__slot_reason(parent) < HTCH_REASON_SHUTDOWN;
}

/* The parent's object is about to be reused, so each child takes its global transform with it: its
 * own on_despawn hooks still see where it is. */
static void orphan_children(htch_world *world, slot_ref parent) {
    slot_ref child = htch__first_child(world, parent);
    if (child.page == NULL) {
        return;
    }
    const transform_space space =
        htch__space_inside(world, htch__slot_is_readable(parent) ? parent : (slot_ref){0});
    for (; child.page != NULL; child = htch__first_child(world, parent)) {
        htch__hierarchy_detach(world, child);
        if (htch__slot_is_readable(child)) {
            htch_transform *transform = htch__slot_transform(child);
            *transform = htch__space_to_global(&space, transform);
        }
        if (!htch__slot_is_dead(child) && !waits_for_server(child, parent)) {
            htch__kill(world, child, reason_for_children(htch__slot_reason(parent)));
        }
    }
}

void htch__finish_death(htch_world *world, slot_ref slot) {
    if (htch__slot_has(slot, SLOT_STARTED)) {
        htch__hooks_despawn(world, slot);
    }
    if (htch__slot_has(slot, SLOT_RELATED)) {
        orphan_children(world, slot);
        htch__hierarchy_detach(world, slot);
    }
    end(world, slot);
}

void htch__finish_queued_deaths(htch_world *world) {
    while (world->first_dying != NO_SLOT) {
        const slot_ref slot = htch__slot_at(&world->pages, world->first_dying);
        world->first_dying = slot.page->timers[slot.row];
        htch__finish_death(world, slot);
    }
    htch__teardowns_end(world);
}

/* The whole despawn of an active instance that has no flag but its group's, in a pool that has
 * nothing to decide. False if it is anything else, or no life at all. */
static ALWAYS_INLINE bool despawn_plainly(slot_ref slot, htch_instance instance) {
    const uint64_t generation = instance.id & SLOT_GENERATION_MASK;
    uint64_t *word = htch__slot_word(slot);
    if (UNLIKELY((*word & ~(SLOT_SERIAL_MASK | SLOT_GROUPED)) != (generation | SLOT_ACTIVE))) {
        return false;
    }
    object_store *store = slot.page->store;
    pool_record *pool = store->pool;
    if (UNLIKELY(!store->despawns_plainly || slot.page->is_visited || pool->live == 1 ||
                 htch__word_is_last_life(generation))) {
        return false;
    }
    *word = generation + SLOT_NEXT_GENERATION + SLOT_IDLE;
    htch__hide_from_visits(slot);
    htch__poison(htch__slot_object(slot), store->layout->stride);
    *store->idle_top++ = (uint32_t)instance.id;
    pool->live--;
    return true;
}

void htch__despawn(htch_world *world, slot_ref slot, htch_reason reason) {
    if (htch__slot_has(slot, SLOT_TIMED)) {
        htch__timer_cancel(world, slot);
    }
    if (!despawn_plainly(slot, htch__slot_handle(slot))) {
        htch__kill(world, slot, reason);
        htch__settle_deaths(world);
    }
}

static NOINLINE htch_status despawn_checked(htch_world *world, htch_instance instance,
                                            uint64_t marks, const char *function) {
    slot_ref slot;
    htch_status status = htch__world_check(world, CALL_CHANGE, function);
    if (status == HTCH_OK) {
        status = htch__instance_live_or_pending(world, instance, &slot);
    }
    if (status == HTCH_OK) {
        status = htch__instance_check_local(slot, "despawn");
    }
    if (status == HTCH_OK && marks == 0) {
        htch__despawn(world, slot, HTCH_REASON_CALL);
    } else if (status == HTCH_OK) {
        kill_with(world, slot, HTCH_REASON_CALL, marks);
        htch__settle_deaths(world);
    }
    return status;
}

htch_status htch_despawn(htch_world *world, htch_instance instance) {
    if (htch__world_is_open(world, CALL_CHANGE)) {
        const slot_ref slot = htch__slot_under(&world->pages, instance);
        if (slot.page != NULL && despawn_plainly(slot, instance)) {
            return HTCH_OK;
        }
    }
    return despawn_checked(world, instance, 0, __func__);
}

htch_status htch_discard(htch_world *world, htch_instance instance) {
    return despawn_checked(world, instance, SLOT_DISCARDED, __func__);
}

static void prefetch_word(const htch_world *world, htch_instance instance) {
    const slot_ref slot = htch__slot_under(&world->pages, instance);
    if (slot.page != NULL) {
        PREFETCH(htch__slot_word(slot));
    }
}

size_t htch_despawn_many(htch_world *world, const htch_instance *instances, size_t count) {
    if (htch__world_check(world, CALL_CHANGE, __func__) != HTCH_OK) {
        return 0;
    }
    if (instances == NULL && count > 0) {
        htch__error_set("%s needs an array of %zu instances, not NULL", __func__, count);
        return 0;
    }
    size_t ended = 0;
    for (size_t i = 0, fetched = 0; i < count; i++) {
        const size_t wanted = (i / PREFETCH_RUN + 2) * PREFETCH_RUN;
        for (; fetched < wanted && fetched < count; fetched++) {
            prefetch_word(world, instances[fetched]);
        }
        const slot_ref slot = htch__slot_under(&world->pages, instances[i]);
        ended +=
            slot.page != NULL && (despawn_plainly(slot, instances[i]) ||
                                  despawn_checked(world, instances[i], 0, __func__) == HTCH_OK);
    }
    return ended;
}
