#include "world/despawn.h"

#include "base/error.h"
#include "world/hierarchy.h"
#include "world/hooks.h"
#include "world/observers.h"

/* Words are fetched a run ahead, and a run at a time, so that the misses on their pages overlap. */
#define PREFETCH_RUN 32
/* Descendants that nobody would see die are ended on the spot, down to this depth. */
#define UNSEEN_DEPTH_MAX 8

/* --- Dying --- */

static COLD uint64_t cancel_pending(htch_world *world, slot_ref slot) {
    pool_record *pool = slot.page->store->pool;
    pool->pending--;
    /* Its request is owed a completion. */
    htch__add_work(world, &world->work.requests, &pool->request_link);
    return SLOT_CANCELLED | (*htch__slot_word(slot) & SLOT_NO_OBJECT);
}

static ALWAYS_INLINE void mark_dead(htch_world *world, slot_ref slot, uint64_t death) {
    const object_store *store = slot.page->store;
    const uint64_t word = *htch__slot_word(slot);
    if ((word & SLOT_TIMED) != 0) {
        htch__timer_cancel(world, slot);
    }
    if ((word & SLOT_ORDERED) != 0) {
        htch__order_remove(world, slot);
    }
    const slot_state state = (slot_state)(word & SLOT_STATE_MASK);
    if (UNLIKELY(state == SLOT_PENDING)) {
        death |= cancel_pending(world, slot);
    } else {
        death |= state == SLOT_ACTIVE && store->on_despawn != NULL ? SLOT_OWED_HOOKS : 0;
        store->pool->in_transition++;
        htch__hide_from_visits(slot);
    }
    const uint64_t kept = SLOT_GENERATION_MASK | (SLOT_FLAGS_MASK & ~(SLOT_TIMED | SLOT_ORDERED));
    *htch__slot_word(slot) = (word & kept) | death | SLOT_DYING;
}

void htch__mark_dead(htch_world *world, slot_ref slot, uint64_t death) {
    mark_dead(world, slot, death);
}

/* --- Being reclaimed --- */

void htch__reclaim_if_free(htch_world *world, slot_ref slot) {
    if (htch__slot_has(slot, SLOT_PINNED) || htch__is_being_visited(world, slot)) {
        return;
    }
    if (htch__slot_has(slot, SLOT_GROUPED)) {
        htch__group_leave(world, slot);
    }
    slot.page->store->pool->replicas -= htch__slot_has(slot, SLOT_REPLICA);
    htch__store_reclaim(world, slot);
}

static NOINLINE void end_slowly(htch_world *world, slot_ref slot) {
    if (htch__slot_has(slot, SLOT_WATCHED)) {
        htch__observe_end(world, slot);
    }
    htch__slot_set_state(slot, SLOT_ENDED);
    htch__reclaim_if_free(world, slot);
}

/* The slot's hooks have run, and it has no relatives left. */
static ALWAYS_INLINE void end(htch_world *world, slot_ref slot) {
    const uint64_t delays = SLOT_WATCHED | SLOT_PINNED | SLOT_GROUPED | SLOT_REPLICA;
    if (htch__slot_has(slot, delays) || slot.page->is_visited) {
        end_slowly(world, slot);
    } else {
        htch__store_reclaim(world, slot);
    }
}

void htch__kill(htch_world *world, slot_ref slot, uint64_t death) {
    htch__mark_dead(world, slot, death);
    if (!htch__slot_has(slot, SLOT_OWED_HOOKS | SLOT_RELATED)) {
        end_slowly(world, slot);
        return;
    }
    death_queue *queue = &world->deaths;
    const uint32_t index = htch__slot_index(slot);
    *htch__slot_cell(slot, SIDE_LINK) = NO_SLOT;
    if (queue->first == NO_SLOT) {
        queue->first = index;
    } else {
        *htch__slot_cell(htch__slot_at(world, queue->last), SIDE_LINK) = index;
    }
    queue->last = index;
}

/* --- Children --- */

/* Whether neither a hook nor anything further up the stack would look at the slot once it died.
 * A pool that is over its `max` destroys the first objects to come back, so there the order shows.
 */
static COLD bool would_die_unseen(const htch_world *world, slot_ref slot) {
    return !htch__slot_is_dead(slot) && slot.page->store->on_despawn == NULL &&
           !htch__slot_has(slot, SLOT_PINNED | SLOT_WATCHED | SLOT_REPLICA) &&
           !htch__is_being_visited(world, slot) && !slot.page->store->pool->is_over_max;
}

static NOINLINE void end_unseen_slowly(htch_world *world, slot_ref child) {
    const uint64_t flags = SLOT_LISTED | SLOT_RELATED | SLOT_PREFAB_CHILD;
    if (htch__can_end_quietly(child, flags)) {
        htch__end_quietly(world, child, htch__slot_handle(child), flags);
        htch__pool_vacate(world, child.page->store->pool);
    } else {
        htch__links_of(child)->parent = NO_SLOT;
        htch__mark_dead(world, child, htch__death_for(HTCH_REASON_PARENT));
        end_slowly(world, child);
    }
}

static bool would_all_die_unseen(const htch_world *world, const hierarchy_links *above, int depth) {
    for (uint32_t index = above->first_child; index != NO_SLOT;) {
        const slot_ref child = htch__slot_at(world, index);
        const hierarchy_links *links = htch__links_of(child);
        if (depth > UNSEEN_DEPTH_MAX || !would_die_unseen(world, child) ||
            !would_all_die_unseen(world, links, depth + 1)) {
            return false;
        }
        index = links->next_sibling;
    }
    return true;
}

static bool end_unseen_children(htch_world *world, hierarchy_links *above, int depth);

/* A child that has to wait keeps all its descendants, or a hook could see them go first. */
static NOINLINE bool end_all_or_none(htch_world *world, hierarchy_links *links, int depth) {
    return (depth > 1 || would_all_die_unseen(world, links, depth + 1)) &&
           end_unseen_children(world, links, depth + 1);
}

/* Ends children from the first on, for as long as nobody would see them or their descendants die.
 * Those need neither the queue nor a global transform. Returns whether that was all of them. */
static bool end_unseen_children(htch_world *world, hierarchy_links *above, int depth) {
    while (above->first_child != NO_SLOT) {
        const slot_ref child = htch__slot_at(world, above->first_child);
        hierarchy_links *links = htch__links_of(child);
        const bool is_quiet = htch__can_end_quietly(child, SLOT_RELATED | SLOT_PREFAB_CHILD);
        if (!is_quiet && !would_die_unseen(world, child)) {
            return false;
        }
        const bool is_leaf = links->first_child == NO_SLOT;
        if (!is_leaf && !end_all_or_none(world, links, depth)) {
            return false;
        }
        above->first_child = links->next_sibling;
        if (links->next_sibling != NO_SLOT) {
            htch__links_at(world, links->next_sibling)->previous_sibling = links->previous_sibling;
        }
        if (is_quiet && is_leaf) {
            htch__end_quietly(world, child, htch__slot_handle(child), 0);
            htch__pool_vacate(world, child.page->store->pool);
        } else {
            end_unseen_slowly(world, child);
        }
    }
    return true;
}

teardown htch__teardown_of(const htch_world *world, slot_ref slot) {
    const uint64_t kind = (*htch__slot_word(slot) & SLOT_TEARDOWN_MASK) >> SLOT_TEARDOWN_SHIFT;
    teardown found = {.kind = (teardown_kind)kind};
    if (htch__slot_has(slot, SLOT_TORN_DOWN_ABOVE)) {
        found.id = htch__links_of(slot)->teardown_id;
    } else if (found.kind == TEARDOWN_GROUP) {
        found.id = htch__slot_group(world, slot);
    } else if (found.kind == TEARDOWN_POOL) {
        found.id = slot.page->store->pool->id.id;
    }
    return found;
}

/* A teardown that ends the parent ends the child too, unless one has matched the child itself. */
static void kill_orphan(htch_world *world, slot_ref child, slot_ref parent) {
    const htch_reason reason = htch__slot_reason(parent);
    uint64_t death = htch__death_for(reason >= HTCH_REASON_TEARDOWN ? reason : HTCH_REASON_PARENT);
    if (htch__slot_has(parent, SLOT_TEARDOWN_MASK) && !htch__slot_has(child, SLOT_TEARDOWN_MASK)) {
        death |= (*htch__slot_word(parent) & SLOT_TEARDOWN_MASK) | SLOT_TORN_DOWN_ABOVE;
        htch__links_of(child)->teardown_id = htch__teardown_of(world, parent).id;
    }
    htch__kill(world, child, death);
}

/* The server ends each replica by itself, because its hooks may yet let a descendant live on. */
static bool waits_for_server(slot_ref child, slot_ref parent) {
    return htch__slot_has(child, SLOT_REPLICA) && htch__slot_reason(parent) < HTCH_REASON_SHUTDOWN;
}

/* The parent's object is about to be reused, so each child takes its global transform with it: its
 * own on_despawn hooks still see where it is. */
static NOINLINE void orphan_children(htch_world *world, slot_ref parent) {
    transform_space space = htch__space_identity();
    const bool is_nested = htch__parent_index(parent) != NO_SLOT && htch__slot_is_readable(parent);
    if (is_nested) {
        space = htch__space_inside(world, parent);
    }
    do {
        const slot_ref child = htch__first_child(world, parent);
        if (htch__slot_is_readable(child) && is_nested) {
            *htch__slot_transform(child) =
                htch__space_to_global(&space, htch__slot_transform(child));
        } else if (htch__slot_is_readable(child)) {
            htch__global_transform(world, child, htch__slot_transform(child));
        }
        htch__hierarchy_detach(world, child);
        if (!htch__slot_is_dead(child) && !waits_for_server(child, parent)) {
            kill_orphan(world, child, parent);
        }
    } while (!end_unseen_children(world, htch__links_of(parent), 1));
}

/* --- Being finished --- */

static ALWAYS_INLINE void finish(htch_world *world, slot_ref slot) {
    if (htch__slot_has(slot, SLOT_OWED_HOOKS)) {
        htch__hooks_run(world, slot, slot.page->store->on_despawn, htch__slot_reason(slot));
    }
    if (htch__slot_has(slot, SLOT_RELATED)) {
        if (!end_unseen_children(world, htch__links_of(slot), 1)) {
            orphan_children(world, slot);
        }
        if (htch__links_of(slot)->parent != NO_SLOT) {
            htch__hierarchy_detach(world, slot);
        }
    }
    end(world, slot);
}

void htch__finish_death(htch_world *world, slot_ref slot) {
    const uint32_t outer = world->deaths.finishing;
    world->deaths.finishing = htch__slot_index(slot);
    finish(world, slot);
    world->deaths.finishing = outer;
}

void htch__finish_queued_deaths(htch_world *world) {
    while (world->deaths.first != NO_SLOT) {
        const slot_ref slot = htch__slot_at(world, world->deaths.first);
        world->deaths.first = *htch__slot_cell(slot, SIDE_LINK);
        htch__finish_death(world, slot);
    }
    /* Every teardown is over once its last hook has run. */
    world->deaths.teardown.kind = TEARDOWN_NONE;
    world->blockers &= ~(uint32_t)BLOCKER_TEARDOWN;
}

/* --- The one despawn --- */

static NOINLINE htch_status note_vacancy(htch_world *world, pool_record *pool) {
    htch__pool_became_vacant(world, pool);
    return HTCH_OK;
}

/* This is a quiet death with no list to leave. It needs no call, and so no stack. */
static ALWAYS_INLINE htch_status despawn_bare(htch_world *world, slot_ref slot,
                                              htch_instance handle) {
    const object_store *store = slot.page->store;
    htch__end_quietly(world, slot, handle, 0);
    return UNLIKELY(--store->pool->occupied == 0) ? note_vacancy(world, store->pool) : HTCH_OK;
}

static NOINLINE htch_status despawn_quietly(htch_world *world, slot_ref slot) {
    pool_record *pool = slot.page->store->pool;
    htch__end_quietly(world, slot, htch__slot_handle(slot), SLOT_LISTED);
    htch__pool_vacate(world, pool);
    return HTCH_OK;
}

/* Outside a hook the queue is empty, so this death is the next to be finished. */
static NOINLINE htch_status despawn_in_steps(htch_world *world, slot_ref slot, uint64_t death) {
    if (UNLIKELY(world->hook_depth > 0)) {
        htch__kill(world, slot, death);
        return HTCH_OK;
    }
    mark_dead(world, slot, death);
    finish(world, slot);
    htch__settle_deaths(world);
    return HTCH_OK;
}

/* A root's death is quiet too, if its children's are. */
static NOINLINE htch_status despawn_tree(htch_world *world, slot_ref slot, uint64_t death) {
    hierarchy_links *links = htch__links_of(slot);
    if (world->hook_depth > 0 || links->parent != NO_SLOT ||
        !end_unseen_children(world, links, 1)) {
        return despawn_in_steps(world, slot, death);
    }
    if (UNLIKELY(slot.page->store->idle_count >= slot.page->store->quiet_limit)) {
        /* Its children came from its own store, and have filled that. */
        return despawn_in_steps(world, slot, death);
    }
    return htch__slot_has(slot, SLOT_LISTED) ? despawn_quietly(world, slot)
                                             : despawn_bare(world, slot, htch__slot_handle(slot));
}

/* It gives HTCH_OK, as those above do, so that a public call can end by jumping to them. */
static ALWAYS_INLINE htch_status despawn(htch_world *world, slot_ref slot, uint64_t death) {
    if ((death & SLOT_DISCARDS_OBJECT) != 0 ||
        !htch__can_end_quietly(slot, SLOT_LISTED | SLOT_RELATED)) {
        return despawn_in_steps(world, slot, death);
    }
    return htch__slot_has(slot, SLOT_RELATED) ? despawn_tree(world, slot, death)
                                              : despawn_quietly(world, slot);
}

void htch__despawn(htch_world *world, slot_ref slot, uint64_t death) {
    (void)despawn(world, slot, death);
}

void htch__despawn_due_timers(htch_world *world) {
    for (slot_ref slot; htch__timers_next_due(world, &slot);) {
        if (htch__can_end_quietly(slot, 0)) {
            (void)despawn_bare(world, slot, htch__slot_handle(slot));
        } else {
            (void)despawn(world, slot, htch__death_for(HTCH_REASON_TIMER));
        }
    }
}

/* --- The calls --- */

static NOINLINE htch_status despawn_checked(htch_world *world, htch_instance instance,
                                            uint64_t marks, const char *function) {
    slot_ref slot;
    const htch_status status =
        htch__instance_change(world, instance, NEED_LIVE_OR_PENDING, "despawn", function, &slot);
    if (status == HTCH_OK) {
        htch__despawn(world, slot, htch__death_for(HTCH_REASON_CALL) | marks);
    }
    return status;
}

static NOINLINE htch_status despawn_called(htch_world *world, htch_instance instance, slot_ref slot,
                                           const char *function) {
    if (UNLIKELY(!htch__slot_is_live(slot) || htch__slot_has(slot, SLOT_REPLICA))) {
        return despawn_checked(world, instance, 0, function);
    }
    return despawn(world, slot, htch__death_for(HTCH_REASON_CALL));
}

/* The world allows the call. */
static ALWAYS_INLINE htch_status despawn_handle(htch_world *world, htch_instance instance,
                                                const char *function) {
    slot_ref slot;
    if (UNLIKELY(!htch__slot_under(world, instance, &slot) ||
                 !htch__slot_matches(slot, instance))) {
        return despawn_checked(world, instance, 0, function);
    }
    return htch__can_end_quietly(slot, 0) ? despawn_bare(world, slot, instance)
                                          : despawn_called(world, instance, slot, function);
}

htch_status htch_despawn(htch_world *world, htch_instance instance) {
    if (UNLIKELY(!htch__world_is_open(world, CALL_CHANGE))) {
        return despawn_checked(world, instance, 0, __func__);
    }
    return despawn_handle(world, instance, __func__);
}

htch_status htch_discard(htch_world *world, htch_instance instance) {
    return despawn_checked(world, instance, SLOT_DISCARDS_OBJECT, __func__);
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
        for (slot_ref slot; fetched < wanted && fetched < count; fetched++) {
            if (htch__slot_under(world, instances[fetched], &slot)) {
                PREFETCH(htch__slot_word(slot));
            }
        }
        ended += despawn_handle(world, instances[i], __func__) == HTCH_OK;
    }
    return ended;
}
