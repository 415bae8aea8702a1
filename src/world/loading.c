#include "world/loading.h"

#include "base/error.h"
#include "world/pool/link_reloads.h"
#include "world/request_queue.h"
#include "world/revision.h"
#include "world/tracing.h"

/* --- The order of opens ---
 * Workers finish in any order. With no budget, opened pools take their turn all the same, so that
 * ids, handles and hooks come out alike on every run. */

static void queue_opening(htch_world *world, pool_record *pool, bool for_open) {
    if (pool->open_turn.queue != NULL) {
        htch__queue_set_priority(&pool->open_turn, pool->load.priority);
    } else if (for_open) {
        const work_rank rank = {.priority = pool->load.priority};
        htch__queue_push(&world->requests.opening, &pool->open_turn, rank);
    }
}

void htch__load_wake_held(htch_world *world) {
    for (list_node *node; (node = htch__list_pop(&world->requests.held_loads)) != NULL;) {
        pool_record *pool = CONTAINER_OF(node, pool_record, held_link);
        htch__add_work(world, &world->work.requests, &pool->request_link);
    }
}

/* --- Starting --- */

/* A failure that no update has told yet belongs to the earlier requests. A new one tries again. */
static void drop_failed_load(htch_world *world, pool_record *pool) {
    const htch_status status = htch__links_follow(&pool->load);
    if (status != HTCH_OK && status != HTCH_NOT_LOADED) {
        (void)htch__requests_fail(world, pool, status, FAIL_ALL_LATER);
        htch__pool_end_load(world, pool);
    }
}

htch_status htch__load_begin(htch_world *world, pool_record *pool, int priority, bool for_open) {
    prefab_load *load = &pool->load;
    if (load->prefab != NULL) {
        drop_failed_load(world, pool);
    }
    if (pool->revision == NULL) {
        pool->revision = htch__revision_create(world, pool);
    }
    if (pool->revision != NULL && load->prefab == NULL) {
        pool->progress = (pool_meter){0};
        world->requests.load_count += htch__links_begin_load(world, load, pool->key, priority);
    }
    if (load->prefab == NULL) {
        return HTCH_NO_MEMORY;
    }
    htch__trace_pool(world, pool);
    load->priority = priority > load->priority ? priority : load->priority;
    (void)htch__links_follow(load);
    htch__add_work(world, &world->work.requests, &pool->request_link);
    queue_opening(world, pool, for_open);
    return HTCH_OK;
}

/* --- Finishing --- */

typedef enum install_cause {
    AFTER_REQUEST,
    AFTER_RELOAD
} install_cause;

/* A pool stays loaded through a reload, so that counts only for a child that it adds. */
static void count_load(prefab_revision *revision, install_cause cause) {
    for (uint32_t node = 0; node < htch__revision_nodes(revision); node++) {
        pool_record *pool = htch__revision_store(revision, node)->pool;
        pool->totals.loads += cause == AFTER_REQUEST || !htch__pool_is_loaded(pool);
    }
}

/* The revision that pending spawns have their slots in gets the layout. It runs no game code. */
static htch_status install(htch_world *world, pool_record *pool, held_prefab *held,
                           install_cause cause) {
    const bool is_waiting = pool->revision != NULL && !htch__pool_is_loaded(pool);
    prefab_revision *revision = is_waiting ? pool->revision : htch__revision_create(world, pool);
    if (revision == NULL) {
        return HTCH_NO_MEMORY;
    }
    const htch_status status = htch__revision_set_layout(world, revision, held);
    if (status == HTCH_OK) {
        count_load(revision, cause);
        htch__pool_set_revision(world, pool, revision);
        htch__pool_set_outcome(world, pool, HTCH_OK);
    } else if (!is_waiting) {
        htch__revision_retire(world, revision, DROP_AND_FREE);
    }
    if (status == HTCH_OK && is_waiting) {
        htch__pool_end_load(world, pool);
        htch__requests_admit(world, pool);
        htch__add_work(world, &world->work.requests, &pool->request_link);
    }
    return status;
}

/* --- A loaded pool whose source has changed --- */

static bool wants_fresh_prefab(const pool_record *pool) {
    return htch__pool_is_loaded(pool) && !htch__pool_is_in_use(pool) &&
           !htch__links_are_current(pool->revision->held[0]);
}

/* A pool that is linked to must go on spawning, whatever has become of its file. */
static htch_status check_file(htch_world *world, pool_record *pool) {
    if (!pool->is_file_gone || htch__links_lead_to(world, pool->key)) {
        return HTCH_OK;
    }
    const htch_status status = htch__assets_expect_file(world->assets, pool->key);
    htch__pool_set_file_gone(pool, status != HTCH_OK);
    return status;
}

htch_status htch__load_check_source(htch_world *world, pool_record *pool) {
    const bool must_stay = pool->is_file_gone && htch__links_lead_to(world, pool->key);
    if (!must_stay && wants_fresh_prefab(pool)) {
        htch__pool_unload(world, pool, DROP_AND_CACHE);
    }
    return check_file(world, pool);
}

htch_status htch__load_from_cache(htch_world *world, pool_record *pool) {
    htch_status status = check_file(world, pool);
    if (status != HTCH_OK || (htch__pool_is_loaded(pool) && !wants_fresh_prefab(pool))) {
        return status;
    }
    held_prefab *held = NULL;
    status = htch__links_hold_loaded(world, pool->key, &held);
    if (status == HTCH_OK) {
        const bool has_it = htch__pool_is_loaded(pool) && pool->revision->held[0] == held;
        status = has_it ? HTCH_OK : install(world, pool, held, AFTER_REQUEST);
        htch__links_release(held, DROP_AND_CACHE);
    }
    return status;
}

void htch__load_on_lost(htch_world *world, htch_asset asset, const char *key) {
    pool_record *pool = htch__pool_find(world, key);
    if (pool != NULL && htch__pool_is_loaded(pool) &&
        htch__links_asset(pool->revision->held[0]).id == asset.id) {
        htch__pool_set_file_gone(pool, true);
    }
}

/* --- In updates --- */

bool htch__load_serve(htch_world *world, pool_record *pool, bool is_unbudgeted) {
    if (is_unbudgeted && pool->open_turn.queue != NULL && htch__first_opening(world) != pool) {
        htch__add_work(world, &world->requests.held_loads, &pool->held_link);
        return false;
    }
    htch_status status = htch__links_follow(&pool->load);
    if (status == HTCH_NOT_LOADED) {
        return false;
    }
    if (status == HTCH_OK) {
        status = install(world, pool, pool->load.prefab, AFTER_REQUEST);
    }
    if (status != HTCH_OK) {
        (void)htch__requests_fail(world, pool, status, FAIL_ALL);
        htch__pool_end_load(world, pool);
    }
    return true;
}

void htch__load_on_reload(htch_world *world, htch_asset asset, const char *key) {
    htch__links_reloaded(world, asset, key);
    pool_record *pool = htch__pool_find(world, key);
    if (pool == NULL || !htch__pool_is_loaded(pool)) {
        return;
    }
    held_prefab *held = pool->revision->held[0];
    if (htch__links_asset(held).id == asset.id &&
        install(world, pool, held, AFTER_RELOAD) != HTCH_OK) {
        htch__assets_log(world->assets, HTCH_LOG_ERROR, "%s; the pool of %s keeps its old version",
                         htch_last_error(), pool->key);
    }
}
