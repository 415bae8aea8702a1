#include "world/revision.h"

#include <string.h>

#include "base/memory.h"
#include "world/policy.h"
#include "world/pool/links.h"

pool_revision *htch__revision_create(htch_world *world, pool_record *pool) {
    pool_revision *revision = htch__pool_alloc(world, pool, sizeof *revision, DEFAULT_ALIGN);
    if (revision != NULL) {
        *revision = (pool_revision){0};
        htch__store_init(&revision->root, revision, pool, 0);
    }
    return revision;
}

static size_t children_size(const prefab_blueprint *blueprint) {
    return (blueprint->node_count - 1) * sizeof(object_store);
}

static size_t used_asset_count(const prefab_blueprint *blueprint) {
    return blueprint->used_assets.size / sizeof(htch_asset);
}

static htch_asset used_asset(const prefab_blueprint *blueprint, size_t index) {
    htch_asset asset;
    memcpy(&asset, blueprint->used_assets.bytes + index * sizeof asset, sizeof asset);
    return asset;
}

static htch_status add_children(htch_world *world, pool_revision *revision) {
    const prefab_blueprint *blueprint = &revision->blueprint;
    pool_record *root = revision->root.pool;
    revision->children = htch__pool_alloc(world, root, children_size(blueprint), DEFAULT_ALIGN);
    if (revision->children == NULL) {
        return HTCH_NO_MEMORY;
    }
    for (uint32_t node = 1; node < blueprint->node_count; node++) {
        pool_record *pool = NULL;
        if (htch__pool_for_child(world, root, blueprint->nodes[node].path, &pool) != HTCH_OK) {
            return HTCH_NO_MEMORY;
        }
        htch__store_init(htch__revision_store(revision, node), revision, pool, node);
    }
    return HTCH_OK;
}

static void free_blueprint(htch_world *world, pool_revision *revision) {
    htch__pool_free(world, revision->root.pool, revision->children,
                    children_size(&revision->blueprint));
    revision->children = NULL;
    htch__blueprint_free(&revision->blueprint);
}

htch_status htch__revision_set_layout(htch_world *world, pool_revision *revision,
                                      prefab_blueprint *blueprint) {
    pool_record *pool = revision->root.pool;
    const htch_policy policy = htch__pool_policy(world, &blueprint->policy, &pool->own_policy);
    revision->blueprint = *blueprint;
    htch_status status = add_children(world, revision);
    if (status == HTCH_OK) {
        status = htch__revision_time_idleness(world, revision, htch__policy_shrinks(&policy));
    }
    if (status != HTCH_OK) {
        free_blueprint(world, revision);
        return status;
    }
    for (uint32_t node = 0; node < blueprint->node_count; node++) {
        htch__revision_store(revision, node)->layout = &blueprint->nodes[node];
    }
    /* A reload frees the prefab's old dependencies, which these objects still name. */
    for (size_t i = 0; i < used_asset_count(blueprint); i++) {
        htch__asset_hold(world->assets, used_asset(blueprint, i));
    }
    htch__pool_add_bytes(world, pool, blueprint->arena.bytes);
    return HTCH_OK;
}

htch_status htch__revision_time_idleness(htch_world *world, pool_revision *revision, bool wanted) {
    const uint32_t count = htch__revision_node_count(revision);
    for (uint32_t node = 0; node < count; node++) {
        if (htch__store_time_idleness(world, htch__revision_store(revision, node), wanted) ==
            HTCH_OK) {
            continue;
        }
        while (node-- > 0) {
            (void)htch__store_time_idleness(world, htch__revision_store(revision, node), false);
        }
        return HTCH_NO_MEMORY;
    }
    return HTCH_OK;
}

void htch__revision_retire(htch_world *world, pool_revision *revision, drop_mode drop) {
    revision->is_retired = true;
    revision->drop = drop;
    revision->root.despawns_plainly = false;
    htch__revision_wake(world, revision);
}

void htch__revision_wake(htch_world *world, pool_revision *revision) {
    if (!htch__list_is_linked(&revision->reapable_link)) {
        htch__list_push(&world->reapable, &revision->reapable_link);
    }
}

bool htch__revision_destroy_idle(htch_world *world, pool_revision *revision, update_work *work) {
    for (uint32_t node = 0; node < htch__revision_node_count(revision); node++) {
        object_store *store = htch__revision_store(revision, node);
        while (htch__store_idle_count(store) > 0) {
            if (!htch__work_allows(work, WORK_DESTROYING)) {
                return false;
            }
            htch__store_destroy_oldest(world, store);
        }
    }
    return true;
}

bool htch__revision_tidy(htch_world *world, pool_revision *revision, update_work *work) {
    for (uint32_t node = 0; node < htch__revision_node_count(revision); node++) {
        if (!htch__store_tidy(world, htch__revision_store(revision, node), work)) {
            return false;
        }
    }
    htch__wheel_shrink(&world->timers);
    return true;
}

static bool is_empty(pool_revision *revision) {
    for (uint32_t node = 0; node < htch__revision_node_count(revision); node++) {
        if (htch__revision_store(revision, node)->used > 0) {
            return false;
        }
    }
    return true;
}

static void free_revision(htch_world *world, pool_revision *revision) {
    pool_record *pool = revision->root.pool;
    for (uint32_t node = 0; node < htch__revision_node_count(revision); node++) {
        htch__store_free(world, htch__revision_store(revision, node));
    }
    if (htch__revision_is_loaded(revision)) {
        for (size_t i = 0; i < used_asset_count(&revision->blueprint); i++) {
            htch__asset_drop(world->assets, used_asset(&revision->blueprint, i), revision->drop);
        }
        htch__pool_remove_bytes(world, pool, revision->blueprint.arena.bytes);
        free_blueprint(world, revision);
    }
    htch__link_set_free(revision->links, revision->drop);
    if (revision->adds_weight) {
        htch__assets_note_release(world->assets);
    }
    htch__pool_free(world, pool, revision, sizeof *revision);
}

/* False if the budget ran out. A revision with instances left is woken again by each that ends. */
static bool reap(htch_world *world, pool_revision *revision, update_work *work) {
    if (!htch__revision_destroy_idle(world, revision, work) ||
        !htch__revision_tidy(world, revision, work)) {
        return false;
    }
    htch__list_remove(&revision->reapable_link);
    if (is_empty(revision)) {
        free_revision(world, revision);
    }
    return true;
}

void htch__revisions_reap(htch_world *world, update_work *work) {
    bool has_time = true;
    while (has_time && !htch__list_is_empty(&world->reapable)) {
        has_time =
            reap(world, CONTAINER_OF(world->reapable.next, pool_revision, reapable_link), work);
    }
}
