/* One revision of a pool's prefab: its blueprint, the assets that it holds, and a store for each
 * node. A release or a reload retires the revision. Updates then destroy its idle objects, and free
 * it when its last instance has ended. */
#ifndef HTCH_WORLD_VERSION_H
#define HTCH_WORLD_VERSION_H

#include "world/pool/table.h"

typedef struct pool_revision {
    object_store root;
    object_store *children; /* nodes 1 and up */
    prefab_blueprint blueprint;
    struct link_set *links;

    bool is_retired;
    bool adds_weight;
    drop_mode drop;
    list_node reapable_link;
} pool_revision;

static inline bool htch__revision_is_loaded(const pool_revision *revision) {
    return revision->blueprint.node_count > 0;
}

static inline bool htch__pool_is_loaded(const pool_record *pool) {
    return pool->revision != NULL && htch__revision_is_loaded(pool->revision);
}

static inline uint32_t htch__revision_node_count(const pool_revision *revision) {
    return htch__revision_is_loaded(revision) ? revision->blueprint.node_count : 1;
}

static inline object_store *htch__revision_store(pool_revision *revision, uint32_t node) {
    return node == 0 ? &revision->root : &revision->children[node - 1];
}

/* A revision that can hold pending slots, and no objects yet. NULL when out of memory. */
pool_revision *htch__revision_create(htch_world *world, pool_record *pool);
/* Takes the blueprint, which it frees on failure. */
htch_status htch__revision_set_layout(htch_world *world, pool_revision *revision,
                                      prefab_blueprint *blueprint);
htch_status htch__revision_time_idleness(htch_world *world, pool_revision *revision, bool wanted);

/* The pool must stop pointing at it. */
void htch__revision_retire(htch_world *world, pool_revision *revision, drop_mode drop);
/* A retired revision has got a slot back. */
void htch__revision_wake(htch_world *world, pool_revision *revision);

/* Both return false if the budget ran out first. Neither may run during a visit. */
bool htch__revision_destroy_idle(htch_world *world, pool_revision *revision, update_work *work);
bool htch__revision_tidy(htch_world *world, pool_revision *revision, update_work *work);

void htch__revisions_reap(htch_world *world, update_work *work);

#endif
