#include "world/prewarm.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/lifetime.h"
#include "world/policy.h"
#include "world/pool_load.h"
#include "world/requests.h"
#include "world/revision.h"
#include "world/storage/slab.h"

uint32_t htch__prewarmed_size(const pool_record *pool) {
    const size_t asked = htch__max_size(pool->policy.prewarm, pool->open_prewarm);
    return (uint32_t)htch__min_size(asked, pool->policy.max);
}

void htch__prewarm_request(htch_world *world, pool_record *pool) {
    pool->prewarm_goal = htch__prewarmed_size(pool);
    htch__pool_wake(world, pool);
}

/* A pool that trims would only shed what a prewarm added. */
static bool is_prewarming(const pool_record *pool) {
    return pool->prewarm_goal > 0 && htch__pool_is_loaded(pool) &&
           (pool->is_in_use || !htch__policy_trims(&pool->policy));
}

uint32_t htch__prewarm_remaining(const pool_record *pool) {
    if (!is_prewarming(pool)) {
        return 0;
    }
    const object_store *root = &pool->revision->root;
    /* Instances of an older revision count against `max`, but not towards the goal. */
    const uint32_t objects = htch__pool_occupied(pool) + htch__store_idle_count(root);
    if (root->used >= pool->prewarm_goal || objects >= pool->policy.max) {
        return 0;
    }
    return (uint32_t)htch__min_size(pool->prewarm_goal - root->used, pool->policy.max - objects);
}

static void expect_rows(pool_revision *revision, uint32_t rows) {
    for (uint32_t node = 0; node < revision->blueprint.node_count; node++) {
        htch__revision_store(revision, node)->expected_rows = rows;
    }
}

static bool lacks_children(pool_revision *revision, uint32_t goal) {
    for (uint32_t node = 1; node < revision->blueprint.node_count; node++) {
        if (htch__revision_store(revision, node)->objects <
            htch__min_size(goal, revision->root.used)) {
            return true;
        }
    }
    return false;
}

/* Adds one of each child that has fewer than `goal`. */
static htch_status add_children(htch_world *world, pool_revision *revision, uint32_t goal) {
    htch_status status = HTCH_OK;
    for (uint32_t node = 1; node < revision->blueprint.node_count && status == HTCH_OK; node++) {
        object_store *store = htch__revision_store(revision, node);
        if (store->objects < htch__min_size(goal, revision->root.used)) {
            status = htch__store_add_idle(world, store);
        }
    }
    return status;
}

static htch_status add_tree(htch_world *world, pool_revision *revision, uint32_t goal) {
    const htch_status status = htch__store_add_idle(world, &revision->root);
    return status == HTCH_OK ? add_children(world, revision, goal) : status;
}

/* The system can then merge the small pages, in the background. */
static void allow_huge_pages(const htch_world *world, pool_revision *revision) {
    for (uint32_t node = 0; node < revision->blueprint.node_count; node++) {
        htch__slabs_allow_huge_pages(world, htch__revision_store(revision, node));
    }
}

static void prewarm(htch_world *world, pool_record *pool, update_work *work) {
    pool_revision *revision = pool->revision;
    const uint32_t goal = pool->prewarm_goal;
    htch_status status = htch__pool_check_size(pool, goal);
    expect_rows(revision, status == HTCH_OK ? goal : 0);
    while (status == HTCH_OK) {
        const bool lacks_roots = htch__prewarm_remaining(pool) > 0;
        if (!lacks_roots && !lacks_children(revision, goal)) {
            break;
        }
        if (!htch__work_allows(work, WORK_PREWARMING)) {
            return;
        }
        status =
            lacks_roots ? add_tree(world, revision, goal) : add_children(world, revision, goal);
        world->progress.objects_made++;
    }
    pool->prewarm_goal = 0;
    expect_rows(revision, 0);
    allow_huge_pages(world, revision);
    if (status != HTCH_OK) {
        htch__requests_fail_opens(world, pool, status);
    }
}

void htch__prewarm_serve(htch_world *world, pool_record *pool, update_work *work) {
    if (is_prewarming(pool)) {
        /* The first touch of one huge page can take several budgets, in a virtual machine. */
        pool->avoids_huge_pages = !htch__work_is_unlimited(work);
        prewarm(world, pool, work);
        pool->avoids_huge_pages = false;
    }
}

static htch_status grow(htch_world *world, pool_record *pool, uint32_t count) {
    pool_revision *revision = pool->revision;
    htch_status status = htch__pool_check_size(pool, (uint64_t)revision->root.used + count);
    if (status != HTCH_OK || count == 0) {
        return status;
    }
    const uint32_t goal = revision->root.used + count;
    /* Many small grows must not make a slab each. */
    expect_rows(revision, count >= revision->root.rows ? goal : 0);
    for (uint32_t i = 0; i < count && status == HTCH_OK; i++) {
        status = add_tree(world, revision, goal);
    }
    expect_rows(revision, 0);
    if (status == HTCH_OK && htch__pool_excess(pool) > 0) {
        pool->policy.max += htch__pool_excess(pool);
        htch__policy_give(&pool->own_policy, offsetof(htch_policy, max), &pool->policy.max);
    }
    htch__pool_refresh(world, pool);
    return status;
}

htch_status htch_pool_grow(htch_world *world, htch_pool pool, uint32_t count) {
    pool_record *record = NULL;
    htch_status status = htch__world_check_request(world, __func__);
    if (status == HTCH_OK) {
        status = htch__pool_lookup_root(world, pool, &record);
    }
    if (status == HTCH_OK && !htch__pool_is_loaded(record)) {
        status = htch__load_from_cache(world, record);
    }
    return status == HTCH_OK ? grow(world, record, count) : status;
}
