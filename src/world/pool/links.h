/* A prefab and every prefab that its links reach, as one flat set. Links may form cycles; the
 * references that a set holds never do. */
#ifndef HTCH_WORLD_LINK_SET_H
#define HTCH_WORLD_LINK_SET_H

#include "world/pool/table.h"

/* Where a set gets a prefab from. */
typedef enum link_source {
    FROM_CACHE,         /* only what is loaded */
    FROM_HELD_OR_CACHE, /* first what the world holds, even if the key's source has changed */
} link_source;

typedef struct link_set {
    htch_world *world;
    pool_record *pool;
    link_source source;
    list_node entries; /* the pool's own prefab is the first */
    string_table by_key;
    memory_arena arena; /* holds this struct too */

    bool may_load;
    int priority;
    size_t waiting;
    htch_status status; /* of the first failure */
    const char *error;
} link_set;

/* Whether some set holds the pool's prefab: its own, or that of a pool that links to it. */
bool htch__pool_holds_prefab(const pool_record *pool);

/* Both hold what is loaded. For the rest, the first fails with HTCH_NOT_LOADED; the second loads
 * it, and wakes the pool when the set has arrived. */
htch_status htch__link_set_gather(htch_world *world, pool_record *pool, link_source source,
                                  link_set **out);
htch_status htch__link_set_load(htch_world *world, pool_record *pool, link_source source,
                                int priority, link_set **out);
void htch__link_set_raise_priority(link_set *set, int priority);
/* Follows the links again, since a prefab may have been reloaded after it arrived. */
void htch__link_set_refresh(link_set *set);

static inline bool htch__link_set_has_arrived(const link_set *set) {
    return set->waiting == 0 || set->status != HTCH_OK;
}

/* Returns the status of a set that has failed, and makes its message the last error. */
htch_status htch__link_set_failure(const link_set *set);

/* Whether the world's components fit every prefab of a gathered set. */
htch_status htch__link_set_try(const link_set *set);
/* Checks every linked prefab against the world's components, so that a spawn on a link works, and
 * keeps it for its pool. Or gives the set's failure. */
htch_status htch__link_set_bind(link_set *set);
/* Builds the blueprint of the pool's own prefab, in a set that is bound. */
htch_status htch__link_set_build(link_set *set, prefab_blueprint *out);

htch_asset htch__link_set_own_prefab(const link_set *set);
bool htch__link_set_holds(const link_set *set, htch_asset asset);

/* `set` may be NULL. */
void htch__link_set_free(link_set *set, drop_mode drop);

#endif
