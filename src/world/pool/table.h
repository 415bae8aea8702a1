/* A world's pools, by id and by key, and the memory that counts as each one's. */
#ifndef HTCH_WORLD_POOL_TABLE_H
#define HTCH_WORLD_POOL_TABLE_H

#include "base/memory.h"
#include "world/state.h"

/* Gives NULL for an id that is not a pool's. */
static inline pool_record *htch__pool_at(const htch_world *world, htch_pool pool) {
    return pool.id - 1 < world->pool_count ? world->pools[pool.id - 1] : NULL;
}

/* Both fail with HTCH_INVALID, the second also for a child's private pool. */
htch_status htch__pool_lookup(const htch_world *world, htch_pool pool, pool_record **out);
htch_status htch__pool_lookup_root(const htch_world *world, htch_pool pool, pool_record **out);
/* Both check the call, and then look up a root. The second is for a call that starts something. */
htch_status htch__pool_for_change(const htch_world *world, htch_pool pool, const char *function,
                                  pool_record **out);
htch_status htch__pool_for_request(const htch_world *world, htch_pool pool, const char *function,
                                   pool_record **out);

/* Gives NULL if that clean key has no record yet. */
pool_record *htch__pool_find(const htch_world *world, const char *key);
/* Both find the record or make it. `key` is clean; `path` is of a child, such as "turret/gun". */
htch_status htch__pool_for_key(htch_world *world, const char *key, pool_record **out);
htch_status htch__pool_for_child(htch_world *world, pool_record *root, const char *path,
                                 pool_record **out);
/* The id of the record that htch__pool_for_key gives; none after a failure. */
htch_status htch__pool_id_for_key(htch_world *world, const char *key, htch_pool *out);
void htch__pools_free(htch_world *world);

/* The settings that a pool would have with these two layers over the world's. */
htch_policy htch__pool_policy(const htch_world *world, const policy_layer *file,
                              const policy_layer *own);

/* What the settings and the opens ask for, cut to `max`. Shrinking stops there too. */
static inline uint32_t htch__pool_prewarmed_size(const pool_record *pool) {
    const size_t asked = htch__max_size(pool->policy.prewarm, pool->open_prewarm);
    return (uint32_t)htch__min_size(asked, pool->policy.max);
}

static inline double htch__pool_ttl(const pool_record *pool) {
    return pool->spawn_ttl != 0 ? pool->spawn_ttl : pool->policy.memory_release_ttl;
}

static inline uint32_t htch__pool_idle_count(const pool_record *pool) {
    return pool->store != NULL ? pool->store->idle_count : 0;
}

/* Gives HTCH_TOO_LARGE past the limit on one pool's objects. */
htch_status htch__pool_check_size(const pool_record *pool, uint64_t objects);

void *htch__pool_alloc(htch_world *world, pool_record *pool, size_t size, size_t align);
void htch__pool_free(htch_world *world, pool_record *pool, void *memory, size_t size);
void htch__pool_add_bytes(htch_world *world, pool_record *pool, size_t bytes);
void htch__pool_remove_bytes(htch_world *world, pool_record *pool, size_t bytes);

/* Walks the stores of one pool, or of the whole world for NULL. Stores may be added meanwhile. */
typedef struct store_walk {
    const list_node *head, *at;
    bool is_of_pool;
} store_walk;

static inline store_walk htch__stores_of(const htch_world *world, const pool_record *pool) {
    const list_node *head = pool != NULL ? &pool->stores : &world->stores;
    return (store_walk){.head = head, .at = head, .is_of_pool = pool != NULL};
}

static inline object_store *htch__next_store(store_walk *walk) {
    list_node *node = walk->at->next;
    if (node == walk->head) {
        return NULL;
    }
    walk->at = node;
    return walk->is_of_pool ? CONTAINER_OF(node, object_store, pool_link)
                            : CONTAINER_OF(node, object_store, world_link);
}

#endif
