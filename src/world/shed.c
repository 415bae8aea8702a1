#include "world/shed.h"

#include "world/lifetime.h"
#include "world/policy.h"
#include "world/prewarm.h"
#include "world/revision.h"

/* An alarm rings up to this long before its time. */
#define ALARM_SLACK 0.0005
/* With this many idle objects, trimming is at its fastest: this share of the interval. */
#define CROWDED_IDLE_COUNT 20
#define CROWDED_SHARE 0.2

static bool has_come(const htch_world *world, double time) {
    return time <= htch__clock_seconds(&world->clock) + ALARM_SLACK;
}

/* Destroys one idle root, and of each child one that this leaves spare. */
static void destroy_tree(htch_world *world, pool_revision *revision) {
    htch__store_destroy_oldest(world, &revision->root);
    for (uint32_t node = 1; node < revision->blueprint.node_count; node++) {
        object_store *store = htch__revision_store(revision, node);
        if (htch__store_idle_count(store) > 0 && store->objects > revision->root.objects) {
            htch__store_destroy_oldest(world, store);
        }
    }
    revision->root.pool->needs_tidying = true;
}

double htch__trim_interval(const pool_record *pool) {
    const double idle = fmin(htch__store_idle_count(&pool->revision->root), CROWDED_IDLE_COUNT);
    const double crowding = (idle - 1) / (CROWDED_IDLE_COUNT - 1);
    return pool->policy.trim_interval * (1 - (1 - CROWDED_SHARE) * crowding);
}

/* One long update makes up for every interval that passed in it. */
static void trim(htch_world *world, pool_record *pool, update_work *work) {
    while (has_come(world, pool->alarm_at)) {
        if (!htch__work_allows(work, WORK_DESTROYING)) {
            return;
        }
        destroy_tree(world, pool->revision);
        if (htch__store_idle_count(&pool->revision->root) == 0) {
            htch__pool_refresh(world, pool);
            return;
        }
        pool->alarm_at += htch__trim_interval(pool);
    }
    htch__pool_set_alarm(world, pool, pool->alarm_at);
}

static double store_shrinks_at(const pool_record *pool, const object_store *store) {
    if (htch__store_idle_count(store) == 0 || store->objects <= htch__prewarmed_size(pool)) {
        return HTCH_FOREVER;
    }
    return htch__store_oldest_idle_since(store) + pool->policy.shrink_after;
}

double htch__trim_next_shrink(const htch_world *world, const pool_record *pool) {
    if (!htch__policy_shrinks(&pool->policy)) {
        return HTCH_FOREVER;
    }
    /* Nothing that is despawned from now on is due sooner, so a despawn need not tell anyone. */
    double next = htch__clock_seconds(&world->clock) + pool->policy.shrink_after;
    for (uint32_t node = 0; node < pool->revision->blueprint.node_count; node++) {
        next = fmin(next, store_shrinks_at(pool, htch__revision_store(pool->revision, node)));
    }
    return next;
}

static void shrink(htch_world *world, pool_record *pool, update_work *work) {
    for (uint32_t node = 0; node < pool->revision->blueprint.node_count; node++) {
        object_store *store = htch__revision_store(pool->revision, node);
        while (has_come(world, store_shrinks_at(pool, store))) {
            if (!htch__work_allows(work, WORK_DESTROYING)) {
                return;
            }
            htch__store_destroy_oldest(world, store);
        }
    }
    /* Objects that were destroyed at despawn have left empty pages too. */
    pool->needs_tidying = true;
    htch__pool_set_alarm(world, pool, htch__trim_next_shrink(world, pool));
}

static void trim_excess(htch_world *world, pool_record *pool, update_work *work) {
    const uint64_t items = work->items;
    while (htch__store_idle_count(&pool->revision->root) > 0 && htch__pool_excess(pool) > 0 &&
           htch__work_allows(work, WORK_DESTROYING)) {
        destroy_tree(world, pool->revision);
    }
    if (work->items != items) {
        htch__pool_refresh(world, pool);
    }
}

void htch__trim_serve(htch_world *world, pool_record *pool, update_work *work) {
    if (!htch__pool_is_loaded(pool)) {
        return;
    }
    const uint64_t refusals = work->refusals;
    if (pool->is_over_max) {
        trim_excess(world, pool, work);
    }
    if (pool->alarm_rang && pool->phase == PHASE_TRIMMING) {
        trim(world, pool, work);
    } else if (pool->alarm_rang) {
        shrink(world, pool, work);
    }
    if (pool->needs_tidying && work->refusals == refusals) {
        pool->needs_tidying = !htch__revision_tidy(world, pool->revision, work);
    }
}

htch_status htch_pool_clear(htch_world *world, htch_pool pool) {
    pool_record *record = NULL;
    htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__pool_lookup_root(world, pool, &record);
    }
    if (status != HTCH_OK || !htch__pool_is_loaded(record)) {
        return status;
    }
    update_work all = {0};
    (void)htch__revision_destroy_idle(world, record->revision, &all);
    /* A visit is walking the pages, so they must stay until it ends. */
    record->needs_tidying =
        world->visit_depth > 0 || !htch__revision_tidy(world, record->revision, &all);
    htch__pool_wake(world, record);
    htch__pool_refresh(world, record);
    return HTCH_OK;
}
