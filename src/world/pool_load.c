#include "world/pool_load.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/lifetime.h"
#include "world/policy.h"
#include "world/pool/links.h"
#include "world/prewarm.h"
#include "world/requests.h"
#include "world/revision.h"

/* --- The order of opens ---
 * Workers finish in any order. With no budget, opened pools take their turn all the same, so that
 * ids, handles and hooks come out alike on every run. */

static pool_load *opening_at(const list_node *node) {
    return CONTAINER_OF(node, pool_load, opening_link);
}

static void wake_first_opening(htch_world *world) {
    if (!htch__list_is_empty(&world->opening)) {
        htch__pool_wake(world, opening_at(world->opening.next)->links->pool);
    }
}

static void queue_opening(htch_world *world, pool_load *load) {
    htch__list_remove(&load->opening_link);
    list_node *after = world->opening.previous;
    while (after != &world->opening && opening_at(after)->links->priority < load->links->priority) {
        after = after->previous;
    }
    htch__list_push(after->next, &load->opening_link);
}

static bool must_wait_turn(htch_world *world, const pool_load *load, const update_work *work) {
    const bool waits = htch__work_is_unlimited(work) && htch__list_is_linked(&load->opening_link) &&
                       world->opening.next != &load->opening_link;
    world->has_held_loads |= waits;
    return waits;
}

void htch__load_wake_held(htch_world *world) {
    world->has_held_loads = false;
    for (list_node *node = world->opening.next; node != &world->opening; node = node->next) {
        htch__pool_wake(world, opening_at(node)->links->pool);
    }
}

/* --- Starting and stopping --- */

static htch_status start_load(htch_world *world, pool_record *pool, link_source source,
                              int priority) {
    pool_load *load = htch__calloc(world->allocator, 1, sizeof *load);
    if (load == NULL ||
        htch__link_set_load(world, pool, source, priority, &load->links) != HTCH_OK) {
        htch__free(world->allocator, load, sizeof *load);
        return HTCH_NO_MEMORY;
    }
    pool->load = load;
    world->load_count++;
    htch__pool_wake(world, pool);
    return HTCH_OK;
}

/* Returns the load's links, which the caller then owns. */
static link_set *end_load(htch_world *world, pool_record *pool) {
    pool_load *load = pool->load;
    link_set *links = load->links;
    if (htch__list_is_linked(&load->opening_link)) {
        htch__list_remove(&load->opening_link);
        wake_first_opening(world);
    }
    htch__free(world->allocator, load, sizeof *load);
    pool->load = NULL;
    world->load_count--;
    world->progress.steps_made++;
    return links;
}

void htch__load_cancel(htch_world *world, pool_record *pool) {
    if (pool->load != NULL) {
        htch__link_set_free(end_load(world, pool), DROP_AND_CACHE);
    }
}

htch_status htch__load_begin(htch_world *world, pool_record *pool, int priority, bool for_open) {
    if (pool->load != NULL && pool->load->links->status != HTCH_OK) {
        /* The failure belongs to the earlier requests. This one tries again. */
        htch__requests_doom_all(world, pool, htch__link_set_failure(pool->load->links));
        htch__load_cancel(world, pool);
    }
    if (pool->revision == NULL) {
        pool->revision = htch__revision_create(world, pool);
    }
    if (pool->revision == NULL ||
        (pool->load == NULL && start_load(world, pool, FROM_CACHE, priority) != HTCH_OK)) {
        return HTCH_NO_MEMORY;
    }
    pool_load *load = pool->load;
    const bool rises = priority > load->links->priority;
    htch__link_set_raise_priority(load->links, priority);
    if (htch__list_is_linked(&load->opening_link) ? rises : for_open) {
        queue_opening(world, load);
        wake_first_opening(world);
    }
    return HTCH_OK;
}

/* --- Finishing --- */

static htch_status install_revision(htch_world *world, pool_record *pool, link_set *links) {
    prefab_blueprint blueprint;
    htch_status status = htch__link_set_build(links, &blueprint);
    if (status != HTCH_OK) {
        return status;
    }
    const bool has_shell = pool->revision != NULL && !htch__pool_is_loaded(pool);
    pool_revision *revision = has_shell ? pool->revision : htch__revision_create(world, pool);
    if (revision == NULL) {
        htch__blueprint_free(&blueprint);
        return HTCH_NO_MEMORY;
    }
    status = htch__revision_set_layout(world, revision, &blueprint);
    pool_revision *unwanted = status == HTCH_OK ? pool->revision : revision;
    if (!has_shell && unwanted != NULL) {
        htch__revision_retire(world, unwanted, DROP_AND_FREE);
    }
    if (status == HTCH_OK) {
        pool->revision = revision;
    }
    return status;
}

/* Takes the links, which it frees on failure. Runs no game code. */
static htch_status adopt(htch_world *world, pool_record *pool, link_set *links) {
    const bool was_loaded = htch__pool_is_loaded(pool);
    const bool needs_revision = !was_loaded || pool->is_outdated;
    htch_status status = htch__link_set_bind(links);
    if (status == HTCH_OK && needs_revision) {
        status = install_revision(world, pool, links);
    }
    if (status != HTCH_OK) {
        htch__link_set_free(links, DROP_AND_CACHE);
        return status;
    }
    htch__link_set_free(pool->revision->links, DROP_AND_CACHE);
    pool->revision->links = links;
    if (needs_revision) {
        pool->is_outdated = false;
        pool->file_policy = pool->revision->blueprint.policy;
        htch__policy_apply(world, pool);
        htch__prewarm_request(world, pool);
    }
    if (!was_loaded) {
        htch__load_cancel(world, pool);
        htch__requests_admit(world, pool);
    }
    return HTCH_OK;
}

htch_status htch__load_from_cache(htch_world *world, pool_record *pool) {
    link_set *links = NULL;
    htch_status status = htch__link_set_gather(world, pool, FROM_CACHE, &links);
    if (status == HTCH_NOT_LOADED && !htch__list_is_empty(&pool->linkers)) {
        status = htch__link_set_gather(world, pool, FROM_HELD_OR_CACHE, &links);
    }
    return status == HTCH_OK ? adopt(world, pool, links) : status;
}

static void keep_old_revision(htch_world *world, const pool_record *pool) {
    htch__assets_log(world->assets, HTCH_LOG_ERROR, "%s; the pool of %s keeps its old version",
                     htch_last_error(), pool->key);
}

static void finish(htch_world *world, pool_record *pool) {
    const htch_status status = adopt(world, pool, end_load(world, pool));
    if (status == HTCH_OK) {
        return;
    }
    if (htch__pool_is_loaded(pool)) {
        keep_old_revision(world, pool);
    } else {
        htch__requests_fail_all(world, pool, status);
    }
}

void htch__load_serve(htch_world *world, pool_record *pool, update_work *work) {
    const pool_load *load = pool->load;
    if (load == NULL || !htch__link_set_has_arrived(load->links) ||
        must_wait_turn(world, load, work) || !htch__work_allows(work, WORK_LOADS)) {
        return;
    }
    htch__link_set_refresh(load->links);
    if (htch__link_set_has_arrived(load->links)) {
        finish(world, pool);
    }
}

/* Until any new links have loaded, the pool goes on spawning its old revision. */
static void reload(htch_world *world, pool_record *pool) {
    htch__load_cancel(world, pool);
    if (start_load(world, pool, FROM_HELD_OR_CACHE, 0) != HTCH_OK) {
        keep_old_revision(world, pool);
    } else if (htch__link_set_has_arrived(pool->load->links)) {
        finish(world, pool);
    }
}

htch_status htch__load_try_reload(htch_world *world, htch_asset asset, const char *key) {
    pool_record *pool = htch__pool_find(world, key);
    if (pool == NULL || !htch__pool_holds_prefab(pool)) {
        return HTCH_OK;
    }
    link_set *links = NULL;
    htch_status status = htch__link_set_gather(world, pool, FROM_HELD_OR_CACHE, &links);
    if (status == HTCH_OK && htch__link_set_own_prefab(links).id == asset.id) {
        status = htch__link_set_try(links);
    }
    htch__link_set_free(links, DROP_AND_CACHE);
    return status;
}

void htch__load_on_reload(htch_world *world, htch_asset asset) {
    if (htch__prefab_of(world->assets, asset) == NULL) {
        return;
    }
    for (uint32_t i = 0; i < world->pool_count; i++) {
        pool_record *pool = world->pools[i];
        if (htch__pool_is_loaded(pool) && htch__link_set_holds(pool->revision->links, asset)) {
            pool->is_outdated |= htch__link_set_own_prefab(pool->revision->links).id == asset.id;
            reload(world, pool);
        }
    }
}
