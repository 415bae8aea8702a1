#include "world/lifetime.h"

#include "world/policy.h"
#include "world/pool_load.h"
#include "world/revision.h"
#include "world/shed.h"

uint32_t *htch__alarm_place(void *world, uint32_t pool) {
    return &htch__pool_at(world, (htch_pool){pool})->alarm_place;
}

void htch__pool_set_alarm(htch_world *world, pool_record *pool, double at) {
    if (pool->has_alarm) {
        htch__wheel_remove(&world->alarms, pool->alarm_place);
    }
    pool->alarm_at = at;
    pool->alarm_rang = false;
    pool->has_alarm = !isinf(at);
    if (pool->has_alarm) {
        const double delay = fmax(at - htch__clock_seconds(&world->clock), 0);
        htch__wheel_add(&world->alarms, pool->id.id, htch__clock_deadline(&world->clock, delay));
    }
}

static double first_alarm(const htch_world *world, const pool_record *pool) {
    switch (pool->phase) {
    case PHASE_IN_USE:
        return htch__trim_next_shrink(world, pool);
    case PHASE_TRIMMING:
        return pool->phase_since + htch__trim_interval(pool);
    case PHASE_COUNTDOWN:
        return pool->phase_since + htch__pool_ttl(pool);
    default:
        return HTCH_FOREVER;
    }
}

static void schedule(htch_world *world, pool_record *pool) {
    htch__pool_set_alarm(world, pool, first_alarm(world, pool));
    if (pool->phase < PHASE_TRIMMING || isinf(htch__pool_ttl(pool))) {
        htch__list_remove(&pool->unused_link);
    } else if (!htch__list_is_linked(&pool->unused_link)) {
        htch__list_push(&world->unused, &pool->unused_link);
    }
}

static pool_phase phase_of(const pool_record *pool) {
    if (!htch__pool_is_loaded(pool)) {
        return PHASE_UNLOADED;
    }
    if (pool->is_in_use) {
        return PHASE_IN_USE;
    }
    const bool has_idle = htch__store_idle_count(&pool->revision->root) > 0;
    return htch__policy_trims(&pool->policy) && has_idle ? PHASE_TRIMMING : PHASE_COUNTDOWN;
}

static bool is_plain_object(const object_layout *layout) {
    return !layout->has_on_spawn && !layout->has_on_despawn && !layout->has_kept_fields &&
           layout->stride <= LARGEST_PLAIN_OBJECT;
}

static void choose_fast_paths(pool_record *pool) {
    pool->copy_only_store = NULL;
    pool->childless_store = NULL;
    if (pool->revision == NULL || !htch__pool_is_loaded(pool)) {
        return;
    }
    object_store *store = &pool->revision->root;
    const htch_policy *policy = &pool->policy;
    store->despawns_plainly =
        !policy->single_use && !pool->is_over_max && store->idle_since == NULL;

    const bool idle_means_room = !pool->is_over_max && !pool->ignores_max;
    if (!pool->is_in_use || pool->revision->blueprint.node_count > 1 || !idle_means_room ||
        policy->replicated) {
        return;
    }
    pool->childless_store = store;
    if (is_plain_object(store->layout) && isinf(policy->auto_despawn) &&
        !htch__policy_recycles(policy)) {
        pool->copy_only_store = store;
    }
}

static void drop_revision(htch_world *world, pool_record *pool, drop_mode drop) {
    htch__load_cancel(world, pool);
    htch__revision_retire(world, pool->revision, drop);
    pool->revision = NULL;
    pool->prewarm_goal = 0;
    pool->is_outdated = false;
    pool->ignores_max = false;
}

void htch__pool_refresh(htch_world *world, pool_record *pool) {
    pool->is_in_use = htch__pool_has_users(pool);
    if (!pool->is_in_use && pool->revision != NULL && !htch__pool_is_loaded(pool)) {
        /* Whoever asked for the load has cancelled. */
        drop_revision(world, pool, DROP_AND_CACHE);
    }
    pool->is_over_max = htch__pool_is_loaded(pool) && htch__pool_excess(pool) > 0;
    choose_fast_paths(pool);

    const pool_phase phase = phase_of(pool);
    if (phase != pool->phase) {
        pool->phase = phase;
        pool->phase_since = htch__clock_seconds(&world->clock);
        schedule(world, pool);
    }
    if (pool->is_over_max || pool->prewarm_goal > 0) {
        htch__pool_wake(world, pool);
    }
}

void htch__pool_reschedule(htch_world *world, pool_record *pool) {
    htch__pool_refresh(world, pool);
    if (pool->phase == PHASE_TRIMMING) {
        /* The interval that is under way runs its course, unless the new one is shorter. */
        const double now = htch__clock_seconds(&world->clock);
        pool->phase_since = fmin(now, pool->alarm_at - htch__trim_interval(pool));
    }
    schedule(world, pool);
}

double htch__pool_release_in(const htch_world *world, const pool_record *pool) {
    if (pool->phase != PHASE_COUNTDOWN) {
        return HTCH_FOREVER;
    }
    const double passed = htch__clock_seconds(&world->clock) - pool->phase_since;
    return fmax(htch__pool_ttl(pool) - passed, 0);
}

void htch__pool_unload(htch_world *world, pool_record *pool, drop_mode drop) {
    if (pool->revision != NULL) {
        drop_revision(world, pool, drop);
        htch__pool_refresh(world, pool);
    }
}

static void release(htch_world *world, pool_record *pool) {
    pool->revision->adds_weight = true;
    htch__pool_unload(world, pool,
                      htch__policy_trims(&pool->policy) ? DROP_AND_CACHE : DROP_AND_FREE);
}

void htch__alarms_ring(htch_world *world) {
    for (uint32_t id; htch__wheel_pop(&world->alarms, &id);) {
        pool_record *pool = htch__pool_at(world, (htch_pool){id});
        pool->has_alarm = false;
        if (pool->phase == PHASE_COUNTDOWN) {
            release(world, pool);
        } else {
            pool->alarm_rang = true;
            htch__pool_wake(world, pool);
        }
    }
}

static bool release_longest_unused(htch_world *world) {
    if (htch__list_is_empty(&world->unused)) {
        return false;
    }
    release(world, CONTAINER_OF(world->unused.next, pool_record, unused_link));
    return true;
}

bool htch__release_early(htch_world *world, time_budget *budget) {
    if (htch__list_is_empty(&world->reapable) && !release_longest_unused(world)) {
        return false;
    }
    htch__revisions_reap(world, &(update_work){.budget = budget});
    return true;
}

size_t htch_release_unused(htch_world *world) {
    if (htch__world_check(world, CALL_CHANGE, __func__) != HTCH_OK) {
        return 0;
    }
    size_t count = 0;
    while (release_longest_unused(world)) {
        count++;
    }
    if (world->gate->scope == SCOPE_TOP) {
        htch__revisions_reap(world, &(update_work){0});
        htch__assets_free_dropped(world->assets);
    }
    return count;
}
