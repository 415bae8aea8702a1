#include "world/spawn_job.h"

#include "base/error.h"
#include "world/birth.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/hooks.h"
#include "world/lifetime.h"
#include "world/policy.h"
#include "world/recycle_order.h"
#include "world/storage/slab.h"

static slot_ref member_at(const spawn_job *job, size_t index) {
    return htch__slot_at(&job->world->pages, job->members[index]);
}

static slot_ref parent_of(const spawn_job *job) {
    return htch__slot_of(&job->world->pages, job->desc.parent);
}

/* --- Room --- */

static size_t shortfall(const spawn_job *job) {
    const pool_record *pool = job->pool;
    const size_t wanted = htch__pool_occupied(pool) - pool->replicas + job->count;
    const bool is_bound = !job->is_replica && htch__revision_is_loaded(job->revision);
    return is_bound && wanted > pool->policy.max ? wanted - pool->policy.max : 0;
}

static COLD htch_status full(const spawn_job *job) {
    const pool_record *pool = job->pool;
    const char *advice = "despawn some, raise max, or set when_full to \"recycle\"";
    if (htch__policy_recycles(&pool->policy)) {
        advice = pool->is_recycling ? "a recycle of this pool is under way; spawn after it"
                                    : "too few of them can be recycled just now; raise max";
    }
    return FAILURE(HTCH_FULL, "%s is full, with %u of at most %u objects in use: %s", pool->key,
                   htch__pool_occupied(pool), pool->policy.max, advice);
}

static htch_status begin(spawn_job *job, uint32_t nodes) {
    pool_record *pool = job->revision->root.pool;
    job->pool = pool;
    job->nodes = nodes;
    job->auto_despawn =
        job->desc.auto_despawn != 0 ? job->desc.auto_despawn : pool->policy.auto_despawn;
    if (htch__policy_recycles(&pool->policy) && !pool->is_ordered) {
        return htch__order_begin(job->world, pool);
    }
    return HTCH_OK;
}

static htch_status count_victims(spawn_job *job) {
    const pool_record *pool = job->pool;
    job->victim_count = shortfall(job);
    if (job->victim_count == 0) {
        return htch__pool_check_size(pool, (uint64_t)htch__pool_occupied(pool) + job->count);
    }
    const bool may_recycle = pool->is_ordered && !pool->is_recycling;
    return may_recycle && job->victim_count <= pool->live ? HTCH_OK : full(job);
}

static bool lay_out_lists(spawn_job *job, slot_list *list) {
    const size_t members = job->count * job->nodes;
    if (!htch__slot_list_init(list, job->world->allocator,
                              members + job->nodes + job->victim_count)) {
        return false;
    }
    job->members = list->slots;
    job->starting = job->members + members;
    job->victims = job->starting + job->nodes;
    for (size_t i = 0; i < members; i++) {
        job->members[i] = NO_SLOT;
    }
    return true;
}

static htch_status choose_victims(spawn_job *job) {
    if (job->victim_count == 0) {
        return HTCH_OK;
    }
    if (!htch__choose_victims(job->world, job->pool, parent_of(job), job->victims,
                              job->victim_count)) {
        return full(job);
    }
    for (size_t i = 0; i < job->victim_count && job->reused_count < job->count; i++) {
        if (htch__store_can_reuse(htch__slot_at(&job->world->pages, job->victims[i]))) {
            job->members[job->reused_count++ * job->nodes] = job->victims[i];
        }
    }
    return HTCH_OK;
}

/* --- Objects --- */

static bool prepare_sides(spawn_job *job, slot_ref slot, uint32_t node, bool is_born_now) {
    htch_world *world = job->world;
    const bool has_timer = is_born_now && !isinf(htch__birth_delay(job, node));
    job->timer_count += has_timer;
    return (!has_timer || htch__slab_need_side(world, slot.page, SIDE_TIMERS)) &&
           (job->desc.group == 0 || htch__slab_need_side(world, slot.page, SIDE_GROUPS)) &&
           ((job->nodes == 1 && job->desc.parent.id == 0) ||
            htch__hierarchy_prepare(world, slot)) &&
           (node != 0 || !job->pool->is_ordered ||
            htch__slab_need_side(world, slot.page, SIDE_ORDER));
}

static htch_status get_member(spawn_job *job, size_t index, uint32_t node, bool is_born_now) {
    slot_ref slot;
    if (job->members[index] != NO_SLOT) {
        slot = member_at(job, index);
    } else {
        const htch_status status =
            htch__store_take(job->world, htch__revision_store(job->revision, node), &slot);
        if (status != HTCH_OK) {
            return status;
        }
        job->members[index] = htch__slot_index(slot);
    }
    if (!prepare_sides(job, slot, node, is_born_now)) {
        return HTCH_NO_MEMORY;
    }
    const bool is_bare = !htch__slot_is_live(slot) && htch__slot_has(slot, SLOT_NO_OBJECT);
    return is_bare && is_born_now ? htch__store_fill(job->world, slot) : HTCH_OK;
}

static htch_status get_members(spawn_job *job, bool is_born_now) {
    htch_status status = HTCH_OK;
    size_t index = 0;
    for (size_t tree = 0; tree < job->count && status == HTCH_OK; tree++) {
        for (uint32_t node = 0; node < job->nodes && status == HTCH_OK; node++) {
            status = get_member(job, index++, node, is_born_now);
        }
    }
    if (status == HTCH_OK && job->desc.parent.id != 0 && parent_of(job).page != NULL &&
        !htch__hierarchy_prepare(job->world, parent_of(job))) {
        status = HTCH_NO_MEMORY;
    }
    if (status == HTCH_OK && !htch__wheel_reserve(&job->world->timers, job->timer_count)) {
        status = HTCH_NO_MEMORY;
    }
    return status;
}

/* In reverse, so that the idle stacks end up as they were. */
static void put_members_back(spawn_job *job) {
    for (size_t i = job->count * job->nodes; i-- > 0;) {
        if (job->members[i] != NO_SLOT && htch__slot_state(member_at(job, i)) == SLOT_TAKEN) {
            htch__store_put_back(job->world, member_at(job, i));
        }
    }
    htch__pool_refresh(job->world, job->pool);
}

/* --- Recycling --- */

/* A victim's hooks run now, even inside another hook, because the spawn needs its object. The pin
 * keeps that object from going to anyone else. */
static void recycle(spawn_job *job) {
    htch_world *world = job->world;
    job->pool->is_recycling = true;
    for (size_t i = 0; i < job->victim_count; i++) {
        const slot_ref victim = htch__slot_at(&world->pages, job->victims[i]);
        htch__mark_dead(world, victim, HTCH_REASON_RECYCLED);
        htch__slot_mark(victim, SLOT_PINNED);
    }
    size_t reused = 0;
    for (size_t i = 0; i < job->victim_count; i++) {
        const slot_ref victim = htch__slot_at(&world->pages, job->victims[i]);
        htch__finish_death(world, victim);
        if (reused < job->reused_count && job->members[reused * job->nodes] == job->victims[i]) {
            *htch__slot_word(victim) += SLOT_NEXT_GENERATION;
            htch__slot_reset(victim, SLOT_TAKEN);
            reused++;
        } else {
            htch__unpin(world, victim);
        }
    }
    htch__settle_deaths(world);
    job->pool->is_recycling = false;
}

static htch_status recycle_for(spawn_job *job) {
    recycle(job);
    const slot_ref parent = parent_of(job);
    if (job->desc.parent.id != 0 && (parent.page == NULL || htch__slot_is_dead(parent))) {
        htch__wheel_unreserve(&job->world->timers, job->timer_count);
        return FAILURE(HTCH_CANCELLED,
                       "%s: the spawn was cancelled, because a recycled "
                       "instance's hook ended its parent",
                       job->pool->key);
    }
    return HTCH_OK;
}

static htch_status acquire(spawn_job *job, bool is_born_now) {
    htch_status status = choose_victims(job);
    if (status != HTCH_OK) {
        return status;
    }
    status = get_members(job, is_born_now);
    if (status == HTCH_OK && job->victim_count > 0) {
        status = recycle_for(job);
    }
    if (status != HTCH_OK) {
        put_members_back(job);
    }
    return status;
}

/* --- The three jobs --- */

static htch_status plan(spawn_job *job, uint32_t nodes, slot_list *list) {
    htch_status status = begin(job, nodes);
    if (status == HTCH_OK) {
        status = count_victims(job);
    }
    if (status == HTCH_OK && job->victim_count > 0) {
        status = htch__hooks_check_depth(job->world);
    }
    return status != HTCH_OK || lay_out_lists(job, list) ? status : HTCH_NO_MEMORY;
}

htch_status htch__job_spawn(spawn_job *job) {
    slot_list list;
    htch_status status = htch__hooks_check_depth(job->world);
    if (status == HTCH_OK) {
        status = plan(job, job->revision->blueprint.node_count, &list);
    }
    if (status != HTCH_OK) {
        return status;
    }
    status = acquire(job, true);
    if (status == HTCH_OK) {
        htch__adopt_ttl(job->pool, &job->desc);
        htch__birth(job);
    }
    htch__slot_list_free(&list, job->world->allocator);
    return status;
}

htch_status htch__job_reserve(spawn_job *job, slot_ref *out) {
    slot_list list;
    htch_status status = plan(job, 1, &list);
    if (status != HTCH_OK) {
        return status;
    }
    status = acquire(job, false);
    if (status == HTCH_OK) {
        htch__adopt_ttl(job->pool, &job->desc);
        *out = member_at(job, 0);
        htch__birth_pending(job, *out);
    }
    htch__slot_list_free(&list, job->world->allocator);
    return status;
}

htch_status htch__job_complete(spawn_job *job, slot_ref root) {
    slot_list list;
    if (begin(job, job->revision->blueprint.node_count) != HTCH_OK || !lay_out_lists(job, &list)) {
        return HTCH_NO_MEMORY;
    }
    job->members[0] = htch__slot_index(root);
    const htch_status status = acquire(job, true);
    if (status == HTCH_OK) {
        htch__birth(job);
    }
    htch__slot_list_free(&list, job->world->allocator);
    return status;
}
