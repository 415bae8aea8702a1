#include "world/lifetime.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/linked_opens.h"
#include "world/loading.h"
#include "world/request_queue.h"
#include "world/revision.h"
#include "world/tracing.h"

/* --- Prewarming and growing --- */

/* A pool that trims would only destroy what a prewarm added. */
static bool is_prewarming(const pool_record *pool) {
    return pool->prewarm_goal > 0 && htch__pool_is_loaded(pool) &&
           (htch__pool_is_in_use(pool) || !htch__policy_trims(&pool->policy));
}

uint32_t htch__prewarm_remaining(const pool_record *pool) {
    if (!is_prewarming(pool)) {
        return 0;
    }
    /* Instances of an older revision count against `max`, but not towards the goal. */
    const uint32_t objects = pool->occupied + pool->store->idle_count;
    if (pool->store->used >= pool->prewarm_goal || objects >= pool->policy.max) {
        return 0;
    }
    return (uint32_t)htch__min_size(pool->prewarm_goal - pool->store->used,
                                    pool->policy.max - objects);
}

static void expect_rows(prefab_revision *revision, uint32_t rows) {
    for (uint32_t node = 0; node < htch__revision_nodes(revision); node++) {
        htch__revision_store(revision, node)->expected_rows = rows;
    }
}

static bool is_short_of(const object_store *child, uint32_t goal) {
    return child->objects < htch__min_size(goal, child->revision->root.used);
}

static bool lacks_children(prefab_revision *revision, uint32_t goal) {
    for (uint32_t node = 1; node < htch__revision_nodes(revision); node++) {
        if (is_short_of(htch__revision_store(revision, node), goal)) {
            return true;
        }
    }
    return false;
}

/* Adds a root if asked to, and one of each child that has fewer than `goal`. */
static htch_status add_tree(htch_world *world, prefab_revision *revision, uint32_t goal,
                            bool adds_root) {
    htch_status status = adds_root ? htch__store_add_idle(world, &revision->root) : HTCH_OK;
    for (uint32_t node = 1; node < htch__revision_nodes(revision) && status == HTCH_OK; node++) {
        object_store *store = htch__revision_store(revision, node);
        if (is_short_of(store, goal)) {
            status = htch__store_add_idle(world, store);
        }
    }
    return status;
}

static void finish_prewarming(htch_world *world, pool_record *pool, htch_status status) {
    prefab_revision *revision = pool->revision;
    pool->awaits_refill = status == HTCH_OK && revision->root.used < pool->prewarm_goal;
    pool->prewarm_goal = 0;
    htch__trace_pool(world, pool);
    expect_rows(revision, 0);
    /* The system can now merge the small pages, in the background. */
    for (uint32_t node = 0; node < htch__revision_nodes(revision); node++) {
        htch__slabs_allow_huge_pages(world, htch__revision_store(revision, node));
    }
    if (status == HTCH_OK) {
        return;
    }
    const bool is_told_by_link = htch__linked_fail(world, pool, status);
    if (htch__requests_fail(world, pool, status, FAIL_OPENS) == 0 && !is_told_by_link) {
        htch__assets_log(world->assets, HTCH_LOG_ERROR, "%s could not prewarm: %s", pool->key,
                         htch_last_error());
    }
}

static bool prewarm(htch_world *world, pool_record *pool, time_budget *budget) {
    prefab_revision *revision = pool->revision;
    const uint32_t goal = pool->prewarm_goal;
    htch_status status = htch__pool_check_size(pool, goal);
    expect_rows(revision, status == HTCH_OK ? goal : 0);
    for (bool has_time = true; status == HTCH_OK;) {
        const bool lacks_roots = htch__prewarm_remaining(pool) > 0;
        if (!lacks_roots && !lacks_children(revision, goal)) {
            break;
        }
        if (!has_time) {
            return false;
        }
        status = add_tree(world, revision, goal, lacks_roots);
        world->progress.objects_made++;
        has_time = status != HTCH_OK || !htch__budget_is_spent_soon(budget);
    }
    finish_prewarming(world, pool, status);
    return true;
}

bool htch__pool_prewarm(htch_world *world, pool_record *pool, time_budget *budget) {
    if (!is_prewarming(pool)) {
        return true;
    }
    /* The first touch of one huge page can take several budgets, in a virtual machine. */
    pool->avoids_huge_pages = !htch__budget_is_unlimited(budget);
    const bool is_done = prewarm(world, pool, budget);
    pool->avoids_huge_pages = false;
    return is_done;
}

static htch_status grow(htch_world *world, pool_record *pool, uint32_t count) {
    prefab_revision *revision = pool->revision;
    htch_status status = htch__pool_check_size(pool, (uint64_t)revision->root.used + count);
    if (status != HTCH_OK || count == 0) {
        return status;
    }
    const uint32_t goal = revision->root.used + count;
    /* Many small grows must not make a slab each. */
    expect_rows(revision, count >= revision->root.rows ? goal : 0);
    for (uint32_t i = 0; i < count && status == HTCH_OK; i++) {
        status = add_tree(world, revision, goal, true);
    }
    expect_rows(revision, 0);
    htch__pool_grew(world, pool, status == HTCH_OK);
    return status;
}

htch_status htch_pool_grow(htch_world *world, htch_pool pool, uint32_t count) {
    pool_record *record = NULL;
    htch_status status = htch__pool_for_request(world, pool, __func__, &record);
    if (status == HTCH_OK) {
        status = htch__load_from_cache(world, record);
    }
    return status == HTCH_OK ? grow(world, record, count) : status;
}

htch_status htch_pool_set_policy(htch_world *world, htch_pool pool, const htch_policy *policy) {
    pool_record *record = NULL;
    policy_layer layer;
    htch_status status = htch__pool_for_change(world, pool, __func__, &record);
    if (status == HTCH_OK) {
        status = htch__policy_read(policy, &layer);
    }
    if (status != HTCH_OK) {
        return status;
    }
    const htch_policy next = htch__pool_policy(world, &record->file_policy, &layer);
    if (htch__pool_is_loaded(record) &&
        !htch__revision_time_idleness(world, record->revision, htch__policy_shrinks(&next))) {
        return HTCH_NO_MEMORY;
    }
    htch__pool_set_policy(world, record, &layer);
    return HTCH_OK;
}

/* --- Trimming, shrinking and clearing --- */

static bool has_come(htch_world *world, double time) {
    return time <= htch__clock_seconds(&world->clock) + ALARM_SLACK;
}

/* Destroys one idle root, and of each child one that this leaves spare. */
static void destroy_tree(htch_world *world, pool_record *pool) {
    prefab_revision *revision = pool->revision;
    htch__store_destroy_idle(world, &revision->root);
    for (uint32_t node = 1; node < htch__revision_nodes(revision); node++) {
        object_store *store = htch__revision_store(revision, node);
        if (store->idle_count > 0 && store->objects > revision->root.objects) {
            htch__store_destroy_idle(world, store);
        }
    }
    pool->needs_tidying = true;
}

static bool trim_excess(htch_world *world, pool_record *pool, time_budget *budget) {
    while (pool->is_over_max && htch__pool_idle_count(pool) > 0) {
        destroy_tree(world, pool);
        if (htch__budget_is_spent_soon(budget)) {
            return false;
        }
    }
    return true;
}

/* One long update makes up for every interval that passed in it. */
static bool trim_unused(htch_world *world, pool_record *pool, time_budget *budget) {
    while (has_come(world, pool->alarm_at)) {
        destroy_tree(world, pool);
        if (pool->phase != POOL_TRIMMING) {
            return true;
        }
        pool->alarm_at += htch__pool_trim_interval(pool);
        if (htch__budget_is_spent_soon(budget)) {
            return false;
        }
    }
    htch__pool_set_alarm(world, pool, pool->alarm_at);
    return true;
}

static bool shrink(htch_world *world, pool_record *pool, time_budget *budget) {
    for (uint32_t node = 0; node < htch__revision_nodes(pool->revision); node++) {
        object_store *store = htch__revision_store(pool->revision, node);
        while (has_come(world, htch__store_shrinks_at(world, store))) {
            htch__store_destroy_idle(world, store);
            if (htch__budget_is_spent_soon(budget)) {
                return false;
            }
        }
    }
    /* Objects that were destroyed at despawn have left empty pages too. */
    pool->needs_tidying = true;
    htch__pool_set_alarm(world, pool, htch__pool_next_shrink(world, pool));
    return true;
}

bool htch__pool_trim(htch_world *world, pool_record *pool, time_budget *budget) {
    if (!htch__pool_is_loaded(pool)) {
        return true;
    }
    bool is_done = trim_excess(world, pool, budget);
    if (is_done && pool->alarm_rang) {
        is_done = pool->phase == POOL_TRIMMING ? trim_unused(world, pool, budget)
                                               : shrink(world, pool, budget);
    }
    if (is_done && pool->needs_tidying) {
        is_done = htch__revision_tidy(world, pool->revision, budget);
        pool->needs_tidying = !is_done;
    }
    return is_done;
}

htch_status htch_pool_clear(htch_world *world, htch_pool pool) {
    pool_record *record = NULL;
    const htch_status status = htch__pool_for_change(world, pool, __func__, &record);
    if (status != HTCH_OK || !htch__pool_is_loaded(record)) {
        return status;
    }
    time_budget unlimited = {.deadline = HTCH_FOREVER};
    (void)htch__revision_destroy_idle(world, record->revision, &unlimited);
    if (world->visits.depth > 0) {
        /* A visit is walking the pages, so they must stay until it ends. */
        htch__pool_request_tidying(world, record);
    } else {
        (void)htch__revision_tidy(world, record->revision, &unlimited);
    }
    return HTCH_OK;
}

/* --- Release --- */

static void release(htch_world *world, pool_record *pool) {
    htch__trace_release(world, pool);
    pool->revision->adds_weight = true;
    htch__pool_unload(world, pool,
                      htch__policy_trims(&pool->policy) ? DROP_AND_CACHE : DROP_AND_FREE);
}

void htch__alarms_ring(htch_world *world) {
    for (pool_record *pool; (pool = htch__pool_next_alarm(world)) != NULL;) {
        if (pool->phase == POOL_COUNTDOWN) {
            release(world, pool);
        } else {
            pool->alarm_rang = true;
            htch__add_work(world, &world->work.trimming, &pool->trim_link);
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

bool htch__release_for_budget(htch_world *world, time_budget *budget) {
    if (htch__list_is_empty(&world->work.reapable) && !release_longest_unused(world)) {
        return false;
    }
    (void)htch__revisions_reap(world, budget);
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
    if (world->call_guard->scope == SCOPE_TOP) {
        (void)htch__revisions_reap(world, &(time_budget){.deadline = HTCH_FOREVER});
        htch__assets_free_dropped(world->assets);
    }
    return count;
}
