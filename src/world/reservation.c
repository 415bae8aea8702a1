#include "world/reservation.h"

#include "base/error.h"
#include "world/despawn.h"
#include "world/hooks.h"

/* --- Recycling --- */

bool htch__victims_choose(const htch_world *world, victim_list *victims, slot_ref parent,
                          size_t roots) {
    if (!victims->pool->is_ordered ||
        !htch__choose_victims(world, victims->pool, parent, victims->slots, victims->count)) {
        victims->count = 0;
        return false;
    }
    for (size_t i = 0; i < victims->count && victims->reused_count < roots; i++) {
        victims->reused_count += htch__store_can_reuse(htch__slot_at(world, victims->slots[i]));
    }
    return true;
}

static void mark_victims(htch_world *world, const victim_list *victims) {
    victims->pool->is_recycling = true;
    victims->pool->totals.recycled += victims->count;
    for (size_t i = 0, reused = 0; i < victims->count; i++) {
        const slot_ref victim = htch__slot_at(world, victims->slots[i]);
        const bool is_reused = reused < victims->reused_count && htch__store_can_reuse(victim);
        reused += is_reused;
        htch__mark_dead(world, victim,
                        htch__death_for(HTCH_REASON_RECYCLED) |
                            (is_reused ? SLOT_KEEPS_OBJECT : 0));
    }
}

/* A victim's object is reserved again the moment that it becomes idle, which cannot fail. */
static void finish_victims(htch_world *world, const victim_list *victims) {
    for (size_t i = 0, reused = 0; i < victims->count; i++) {
        slot_ref victim = htch__slot_at(world, victims->slots[i]);
        const bool is_reused = htch__slot_has(victim, SLOT_KEEPS_OBJECT);
        htch__finish_death(world, victim);
        if (is_reused) {
            (void)htch__store_reserve(world, victim.page->store, &victim);
            victims->slots[reused++] = htch__slot_index(victim);
        }
    }
}

/* All victims die before any hook runs, because one may be the child of another. */
void htch__victims_recycle(htch_world *world, victim_list *lists, size_t list_count) {
    for (size_t i = 0; i < list_count; i++) {
        mark_victims(world, &lists[i]);
    }
    for (size_t i = 0; i < list_count; i++) {
        finish_victims(world, &lists[i]);
    }
    htch__settle_deaths(world);
    for (size_t i = 0; i < list_count; i++) {
        lists[i].pool->is_recycling = false;
    }
}

/* The victims live on, so what was made to replace them may be more than `max`. */
void htch__victims_spare(htch_world *world, const victim_list *victims) {
    if (victims->count > 0) {
        htch__pool_grew(world, victims->pool, false);
    }
}

void htch__unreserve(htch_world *world, slot_ref slot) {
    htch__slot_mark(slot, SLOT_KEEPS_OBJECT);
    htch__store_reclaim(world, slot);
}

/* --- One spawn --- */

static size_t timers_of(const spawn_job *job) {
    const bool has_child_timers = (job->steps & (STEP_CHILDREN | STEP_BE_REPLICA)) == STEP_CHILDREN;
    const size_t own = (job->steps & STEP_TIMER) != 0;
    return job->count * (own + (has_child_timers ? job->store->revision->child_timers : 0));
}

static uint32_t steps_of_child(const object_store *store, uint32_t steps) {
    return STEP_CHILDREN | (steps & STEP_GROUP) |
           (isinf(store->layout->auto_despawn) ? 0 : STEP_TIMER);
}

static COLD htch_status refuse(pool_record *pool) {
    pool->totals.refused++;
    const char *advice = "despawn some, raise max, or set when_full to \"recycle\"";
    if (htch__policy_recycles(&pool->policy)) {
        advice = pool->is_recycling ? "a recycle of this pool is under way; spawn after it"
                                    : "too few of them can be recycled just now; raise max";
    }
    return FAILURE(HTCH_FULL, "%s is full, with %u of at most %u objects in use: %s", pool->key,
                   pool->occupied, pool->policy.max, advice);
}

htch_status htch__count_victims(const spawn_job *job, size_t *out) {
    pool_record *pool = job->store->pool;
    if (htch__policy_recycles(&pool->policy) && !pool->is_ordered &&
        htch__order_begin(job->world, pool) != HTCH_OK) {
        return HTCH_NO_MEMORY;
    }
    if (job->pending_root != NO_SLOT) {
        return HTCH_OK;
    }
    const size_t wanted = pool->occupied - pool->replicas + job->count;
    const bool is_bound = (job->steps & STEP_BE_REPLICA) == 0 && htch__pool_is_loaded(pool);
    if (!is_bound || wanted <= pool->policy.max) {
        return htch__pool_check_size(pool, (uint64_t)pool->occupied + job->count);
    }
    *out = wanted - pool->policy.max;
    if (!pool->is_ordered || pool->is_recycling || *out > htch__pool_live(pool)) {
        return refuse(pool);
    }
    return htch__hooks_check_depth(job->world);
}

static bool prepare_stores(const spawn_job *job) {
    const slot_ref parent = htch__job_parent(job);
    bool is_prepared =
        htch__store_prepare(job->world, job->store, job->steps) &&
        (parent.page == NULL || htch__store_prepare(job->world, parent.page->store, STEP_PARENT));
    for (uint32_t node = 1; node < htch__job_nodes(job) && is_prepared; node++) {
        object_store *store = htch__revision_store(job->store->revision, node);
        is_prepared = htch__store_prepare(job->world, store, steps_of_child(store, job->steps));
    }
    return is_prepared;
}

static htch_status reserve_objects(const reservation *taken) {
    const spawn_job *job = taken->job;
    htch_status status = HTCH_OK;
    for (size_t i = 0; i < job->count * taken->nodes && status == HTCH_OK; i++) {
        const uint32_t node = (uint32_t)(i % taken->nodes);
        if (node == 0 && i < taken->victims.reused_count * taken->nodes) {
            continue;
        }
        slot_ref slot = htch__slot_or_none(job->world, taken->members[i]);
        if (slot.page == NULL) {
            status = htch__store_reserve(job->world,
                                         htch__revision_store(job->store->revision, node), &slot);
        }
        if (status != HTCH_OK) {
            break;
        }
        taken->members[i] = htch__slot_index(slot);
        if (htch__slot_has(slot, SLOT_NO_OBJECT) && (job->steps & STEP_STAY_PENDING) == 0) {
            status = htch__store_fill(job->world, slot);
        }
    }
    return status;
}

/* It goes in reverse, so that the idle stacks end up as they were. */
static void put_back(const reservation *taken) {
    htch_world *world = taken->job->world;
    for (size_t i = taken->job->count * taken->nodes; i-- > 0;) {
        const slot_ref slot = htch__slot_or_none(world, taken->members[i]);
        if (slot.page != NULL && htch__slot_state(slot) == SLOT_RESERVED) {
            htch__unreserve(world, slot);
        }
    }
    htch__victims_spare(world, &taken->victims);
}

static htch_status recycle(reservation *taken) {
    const spawn_job *job = taken->job;
    htch__victims_recycle(job->world, &taken->victims, 1);
    for (size_t i = 0; i < taken->victims.reused_count; i++) {
        taken->members[i * taken->nodes] = taken->victims.slots[i];
    }
    const slot_ref parent = htch__job_parent(job);
    if ((job->steps & STEP_PARENT) != 0 && (parent.page == NULL || htch__slot_is_dead(parent))) {
        return FAILURE(HTCH_CANCELLED,
                       "%s: the spawn was cancelled, because a recycled instance's hook ended its "
                       "parent",
                       job->store->pool->key);
    }
    return HTCH_OK;
}

/* The victims' hooks may spawn too, so the room for timers and groups is promised until they end.
 */
static htch_status reserve_lists_and_recycle(reservation *taken) {
    const spawn_job *job = taken->job;
    htch_world *world = job->world;
    const bool has_group = (job->steps & STEP_GROUP) != 0;
    const size_t timers = timers_of(job);
    if (!htch__wheel_reserve(&world->timers, timers) ||
        (has_group && !htch__keyed_reserve(&world->groups, job->count * taken->nodes))) {
        return HTCH_NO_MEMORY;
    }
    world->timers.promised += timers;
    const htch_status status = taken->victims.count > 0 ? recycle(taken) : HTCH_OK;
    world->timers.promised -= timers;
    if (has_group) {
        htch__keyed_unreserve(&world->groups, job->count * taken->nodes);
    }
    return status;
}

htch_status htch__reserve(reservation *taken) {
    const spawn_job *job = taken->job;
    if (taken->victims.count > 0 &&
        !htch__victims_choose(job->world, &taken->victims, htch__job_parent(job), job->count)) {
        return refuse(job->store->pool);
    }
    htch_status status = prepare_stores(job) ? reserve_objects(taken) : HTCH_NO_MEMORY;
    if (status == HTCH_OK) {
        status = reserve_lists_and_recycle(taken);
    }
    if (status != HTCH_OK) {
        put_back(taken);
    }
    return status;
}
