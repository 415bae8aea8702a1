/* One version of a pool's prefab: its blueprint, the assets that it holds, and a stock for each
 * node. A release or a reload retires the version. Updates then destroy its idle objects, and free
 * it when its last instance has ended. */
#ifndef HTCH_WORLD_VERSION_H
#define HTCH_WORLD_VERSION_H

#include "world/pool.h"

typedef struct pool_version {
    object_stock root;
    object_stock *children; /* nodes 1 and up */
    prefab_blueprint blueprint;
    struct link_set *links;

    bool is_retired;
    bool adds_weight;
    drop_mode drop;
    list_node reapable_link;
} pool_version;

static inline bool htch__version_is_loaded(const pool_version *version) {
    return version->blueprint.node_count > 0;
}

static inline bool htch__pool_is_loaded(const pool_record *pool) {
    return pool->version != NULL && htch__version_is_loaded(pool->version);
}

static inline uint32_t htch__version_node_count(const pool_version *version) {
    return htch__version_is_loaded(version) ? version->blueprint.node_count : 1;
}

static inline object_stock *htch__version_stock(pool_version *version, uint32_t node) {
    return node == 0 ? &version->root : &version->children[node - 1];
}

/* A version that can hold pending slots, and no objects yet. NULL when out of memory. */
pool_version *htch__version_create(htch_world *world, pool_record *pool);
/* Takes the blueprint, which it frees on failure. */
htch_status htch__version_furnish(htch_world *world, pool_version *version,
                                  prefab_blueprint *blueprint);
htch_status htch__version_time_idleness(htch_world *world, pool_version *version, bool wanted);

/* The pool must stop pointing at it. */
void htch__version_retire(htch_world *world, pool_version *version, drop_mode drop);
/* A retired version has got a slot back. */
void htch__version_wake(htch_world *world, pool_version *version);

/* Both return false if the budget ran out first. Neither may run during a visit. */
bool htch__version_destroy_idle(htch_world *world, pool_version *version, update_work *work);
bool htch__version_tidy(htch_world *world, pool_version *version, update_work *work);

void htch__versions_reap(htch_world *world, update_work *work);

#endif
