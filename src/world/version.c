#include "world/version.h"

#include <string.h>

#include "base/memory.h"
#include "world/link_set.h"
#include "world/policy.h"

pool_version *htch__version_create(htch_world *world, pool_record *pool) {
    pool_version *version = htch__pool_alloc(world, pool, sizeof *version, DEFAULT_ALIGN);
    if (version != NULL) {
        *version = (pool_version){0};
        htch__stock_init(&version->root, version, pool, 0);
    }
    return version;
}

static size_t children_size(const prefab_blueprint *blueprint) {
    return (blueprint->node_count - 1) * sizeof(object_stock);
}

static size_t used_asset_count(const prefab_blueprint *blueprint) {
    return blueprint->used_assets.size / sizeof(htch_asset);
}

static htch_asset used_asset(const prefab_blueprint *blueprint, size_t index) {
    htch_asset asset;
    memcpy(&asset, blueprint->used_assets.bytes + index * sizeof asset, sizeof asset);
    return asset;
}

static htch_status add_children(htch_world *world, pool_version *version) {
    const prefab_blueprint *blueprint = &version->blueprint;
    pool_record *root = version->root.pool;
    version->children = htch__pool_alloc(world, root, children_size(blueprint), DEFAULT_ALIGN);
    if (version->children == NULL) {
        return HTCH_NO_MEMORY;
    }
    for (uint32_t node = 1; node < blueprint->node_count; node++) {
        pool_record *pool = NULL;
        if (htch__pool_for_child(world, root, blueprint->nodes[node].path, &pool) != HTCH_OK) {
            return HTCH_NO_MEMORY;
        }
        htch__stock_init(htch__version_stock(version, node), version, pool, node);
    }
    return HTCH_OK;
}

static void free_blueprint(htch_world *world, pool_version *version) {
    htch__pool_free(world, version->root.pool, version->children,
                    children_size(&version->blueprint));
    version->children = NULL;
    htch__blueprint_free(&version->blueprint);
}

htch_status htch__version_furnish(htch_world *world, pool_version *version,
                                  prefab_blueprint *blueprint) {
    pool_record *pool = version->root.pool;
    const htch_policy policy = htch__policy_resolve(world, &blueprint->policy, &pool->own_policy);
    version->blueprint = *blueprint;
    htch_status status = add_children(world, version);
    if (status == HTCH_OK) {
        status = htch__version_time_idleness(world, version, htch__policy_shrinks(&policy));
    }
    if (status != HTCH_OK) {
        free_blueprint(world, version);
        return status;
    }
    for (uint32_t node = 0; node < blueprint->node_count; node++) {
        htch__version_stock(version, node)->layout = &blueprint->nodes[node];
    }
    /* A reload frees the prefab's old dependencies, which these objects still name. */
    for (size_t i = 0; i < used_asset_count(blueprint); i++) {
        htch__asset_hold(world->assets, used_asset(blueprint, i));
    }
    htch__pool_add_bytes(world, pool, blueprint->arena.bytes);
    return HTCH_OK;
}

htch_status htch__version_time_idleness(htch_world *world, pool_version *version, bool wanted) {
    const uint32_t count = htch__version_node_count(version);
    for (uint32_t node = 0; node < count; node++) {
        if (htch__stock_time_idleness(world, htch__version_stock(version, node), wanted) ==
            HTCH_OK) {
            continue;
        }
        while (node-- > 0) {
            (void)htch__stock_time_idleness(world, htch__version_stock(version, node), false);
        }
        return HTCH_NO_MEMORY;
    }
    return HTCH_OK;
}

void htch__version_retire(htch_world *world, pool_version *version, drop_mode drop) {
    version->is_retired = true;
    version->drop = drop;
    version->root.despawns_plainly = false;
    htch__version_wake(world, version);
}

void htch__version_wake(htch_world *world, pool_version *version) {
    if (!htch__list_is_linked(&version->reapable_link)) {
        htch__list_push(&world->reapable, &version->reapable_link);
    }
}

bool htch__version_destroy_idle(htch_world *world, pool_version *version, update_work *work) {
    for (uint32_t node = 0; node < htch__version_node_count(version); node++) {
        object_stock *stock = htch__version_stock(version, node);
        while (htch__stock_idle_count(stock) > 0) {
            if (!htch__work_allows(work, WORK_DESTROYING)) {
                return false;
            }
            htch__stock_destroy_oldest(world, stock);
        }
    }
    return true;
}

bool htch__version_tidy(htch_world *world, pool_version *version, update_work *work) {
    for (uint32_t node = 0; node < htch__version_node_count(version); node++) {
        if (!htch__stock_tidy(world, htch__version_stock(version, node), work)) {
            return false;
        }
    }
    htch__wheel_shrink(&world->timers);
    return true;
}

static bool is_empty(pool_version *version) {
    for (uint32_t node = 0; node < htch__version_node_count(version); node++) {
        if (htch__version_stock(version, node)->used > 0) {
            return false;
        }
    }
    return true;
}

static void free_version(htch_world *world, pool_version *version) {
    pool_record *pool = version->root.pool;
    for (uint32_t node = 0; node < htch__version_node_count(version); node++) {
        htch__stock_free(world, htch__version_stock(version, node));
    }
    if (htch__version_is_loaded(version)) {
        for (size_t i = 0; i < used_asset_count(&version->blueprint); i++) {
            htch__asset_drop(world->assets, used_asset(&version->blueprint, i), version->drop);
        }
        htch__pool_remove_bytes(world, pool, version->blueprint.arena.bytes);
        free_blueprint(world, version);
    }
    htch__link_set_free(version->links, version->drop);
    if (version->adds_weight) {
        htch__assets_note_release(world->assets);
    }
    htch__pool_free(world, pool, version, sizeof *version);
}

/* False if the budget ran out. A version with instances left is woken again by each that ends. */
static bool reap(htch_world *world, pool_version *version, update_work *work) {
    if (!htch__version_destroy_idle(world, version, work) ||
        !htch__version_tidy(world, version, work)) {
        return false;
    }
    htch__list_remove(&version->reapable_link);
    if (is_empty(version)) {
        free_version(world, version);
    }
    return true;
}

void htch__versions_reap(htch_world *world, update_work *work) {
    bool has_time = true;
    while (has_time && !htch__list_is_empty(&world->reapable)) {
        has_time =
            reap(world, CONTAINER_OF(world->reapable.next, pool_version, reapable_link), work);
    }
}
