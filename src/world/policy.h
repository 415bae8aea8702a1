/* A pool's settings, from four layers: built-in, world, prefab file, htch_pool_set_policy. */
#ifndef HTCH_WORLD_POLICY_H
#define HTCH_WORLD_POLICY_H

#include "world/pool/table.h"

htch_policy htch__pool_policy(const htch_world *world, const policy_layer *file,
                              const policy_layer *own);
/* Makes a pool act on its layers, after one of them or its revision has changed. */
void htch__policy_apply(htch_world *world, pool_record *pool);

static inline double htch__pool_ttl(const pool_record *pool) {
    return pool->spawn_ttl != 0 ? pool->spawn_ttl : pool->policy.memory_release_ttl;
}

#endif
