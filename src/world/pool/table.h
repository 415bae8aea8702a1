/* A pool's record, which lasts as long as the world: its settings, its counts, and the revision of
 * its prefab that it spawns from. */
#ifndef HTCH_WORLD_POOL_H
#define HTCH_WORLD_POOL_H

#include "world/storage/store.h"

/* The most that a plain spawn copies. */
#define LARGEST_PLAIN_OBJECT 256

typedef enum pool_phase {
    PHASE_UNLOADED,
    PHASE_IN_USE,
    PHASE_TRIMMING,
    PHASE_COUNTDOWN,
} pool_phase;

typedef struct pool_record {
    object_store *copy_only_store, *childless_store; /* set while a spawn may take that short cut */
    uint64_t spawned;
    uint32_t live, peak;

    uint32_t in_transition; /* slots that are neither idle nor live: taken, pending or dead */
    uint32_t pending;       /* among those */
    uint32_t replicas;      /* among the live and the dead */
    uint32_t children_out;  /* slots of its children's pools that are not idle */
    uint32_t opens;
    uint64_t created, destroyed;
    size_t bytes;

    htch_pool id;
    char *key, *folded_key;
    struct pool_record *root; /* itself, unless it is the private pool of a prefab's child */
    list_node stores;         /* of every revision */

    /* The rest is used only in a root. */
    htch_policy policy; /* as it acts, but for `spawn_ttl` */
    policy_layer file_policy, own_policy;
    double spawn_ttl; /* 0 until a spawn supplies one */

    struct pool_revision *revision; /* it has no blueprint while the pool first loads */
    struct pool_load *load;
    bool is_outdated; /* the prefab was reloaded since `revision` was made */
    /* Its entries in other pools' link sets. The cache forgets a key whose source has changed, and
     * a link must still work. */
    list_node linkers;

    list_node requests;
    list_node busy_link, unused_link;
    uint32_t prewarm_goal;    /* 0 once reached */
    uint32_t open_prewarm;    /* the most that an open has asked for */
    uint32_t granted_prewarm; /* the same, of the opens that have succeeded */
    bool avoids_huge_pages;   /* while it prewarms within a budget */

    pool_phase phase;
    double phase_since, alarm_at;
    uint32_t alarm_place;
    bool is_in_use, has_alarm, alarm_rang, needs_tidying;
    bool is_over_max, ignores_max;

    uint32_t oldest, newest; /* live slots, while `is_ordered` */
    bool is_ordered, is_recycling;
} pool_record;

/* NULL for an id that is not a pool's. */
static inline pool_record *htch__pool_at(const htch_world *world, htch_pool pool) {
    return pool.id - 1 < world->pool_count ? world->pools[pool.id - 1] : NULL;
}

/* Both fail with HTCH_INVALID, the second also for a child's private pool. */
htch_status htch__pool_lookup(const htch_world *world, htch_pool pool, pool_record **out);
htch_status htch__pool_lookup_root(const htch_world *world, htch_pool pool, pool_record **out);

/* NULL if that clean key has no record yet. */
pool_record *htch__pool_find(const htch_world *world, const char *key);
/* Both find the record or make it. `key` is clean; `path` is of a child, such as "turret/gun". */
htch_status htch__pool_for_key(htch_world *world, const char *key, pool_record **out);
htch_status htch__pool_for_child(htch_world *world, pool_record *root, const char *path,
                                 pool_record **out);
void htch__pools_free(htch_world *world);

/* Asks the next update to look at the pool. */
static inline void htch__pool_wake(htch_world *world, pool_record *pool) {
    if (!htch__list_is_linked(&pool->busy_link)) {
        htch__list_push(&world->busy, &pool->busy_link);
    }
}

static inline uint32_t htch__pool_occupied(const pool_record *pool) {
    return pool->live + pool->in_transition;
}

static inline bool htch__pool_has_users(const pool_record *pool) {
    return (pool->live | pool->in_transition | pool->children_out | pool->opens) != 0;
}

/* Walks the stores of one pool, or of the whole world for NULL. Stocks may be added meanwhile. */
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

uint32_t htch__pool_idle_count(const pool_record *pool);
/* How many objects a root has beyond its `max`. */
uint32_t htch__pool_excess(const pool_record *pool);
/* HTCH_TOO_LARGE past the limit on one pool's objects. */
htch_status htch__pool_check_size(const pool_record *pool, uint64_t objects);

/* Memory that counts as the pool's. */
void *htch__pool_alloc(htch_world *world, pool_record *pool, size_t size, size_t align);
void htch__pool_free(htch_world *world, pool_record *pool, void *memory, size_t size);
void htch__pool_add_bytes(htch_world *world, pool_record *pool, size_t bytes);
void htch__pool_remove_bytes(htch_world *world, pool_record *pool, size_t bytes);

#endif
