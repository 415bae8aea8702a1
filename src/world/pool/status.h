/* All that follows from a pool's counts and settings: its spawn plan, whether it is over its `max`,
 * its phase on the way to release, and its alarm. Whatever changes a count or a setting does so
 * through this file or an object store, so no caller has to remember any of it. Nothing here runs
 * game code. */
#ifndef HTCH_WORLD_POOL_STATUS_H
#define HTCH_WORLD_POOL_STATUS_H

#include "world/pool/table.h"

/* An alarm rings up to this long before its time. */
#define ALARM_SLACK 0.0005

/* --- Changes. Each takes a root, unless it says otherwise --- */

/* Object stores call these for any pool: when it gets its first occupied slot, when it loses its
 * last, and after any change that is not a plain move to or from the idle stack. */
void htch__pool_became_occupied(htch_world *world, pool_record *pool);
void htch__pool_became_vacant(htch_world *world, pool_record *pool);
void htch__pool_recount(htch_world *world, pool_record *pool);

/* The game has added idle objects. If they are to stay, `max` rises to hold them. */
void htch__pool_grew(htch_world *world, pool_record *pool, bool raises_max);
void htch__pool_add_open(htch_world *world, pool_record *pool, uint32_t prewarm);
void htch__pool_remove_open(htch_world *world, pool_record *pool);
/* A lease, or another pool's linked open, keeps a pool as an open would, but the game cannot close
 * it. */
void htch__pool_add_keeper(htch_world *world, pool_record *pool);
void htch__pool_remove_keeper(htch_world *world, pool_record *pool);
void htch__pool_set_policy(htch_world *world, pool_record *pool, const policy_layer *own);
/* From now on the pool keeps the order of its spawns, or ignores its `max` for a server's sake. */
void htch__pool_set_ordered(pool_record *pool);
void htch__pool_ignore_max(htch_world *world, pool_record *pool);
/* A refresh has found no file for its prefab, or a request has found one again. */
void htch__pool_set_file_gone(pool_record *pool, bool is_gone);
/* Makes a revision that has a blueprint the current one, and retires any other. */
void htch__pool_set_revision(htch_world *world, pool_record *pool, prefab_revision *revision);
/* The pool stops being loaded, or loading, now. Its objects and assets follow in updates. */
void htch__pool_unload(htch_world *world, pool_record *pool, drop_mode drop);
void htch__revision_retire(htch_world *world, prefab_revision *revision, drop_mode drop);
/* Does nothing to a pool that is not loading. */
void htch__pool_end_load(htch_world *world, pool_record *pool);

/* Has updates bring a loaded pool up to its prewarmed size, once. */
void htch__pool_request_prewarm(htch_world *world, pool_record *pool);
void htch__pool_request_tidying(htch_world *world, pool_record *pool);
/* `at` is on the world's clock, or HTCH_FOREVER for no alarm. */
void htch__pool_set_alarm(htch_world *world, pool_record *pool, double at);
/* Gives each pool whose alarm is due in turn, and then NULL. */
pool_record *htch__pool_next_alarm(htch_world *world);

/* --- Answers --- */

static inline bool htch__pool_is_in_use(const pool_record *pool) {
    return (pool->occupied_pools | pool->opens | pool->keepers) != 0;
}

/* How many objects it has beyond its `max`. */
uint32_t htch__pool_excess(const pool_record *pool);
/* What is left of its countdown, or HTCH_FOREVER while none runs. */
double htch__pool_release_in(htch_world *world, const pool_record *pool);
/* How long a trimming pool waits before its next object goes. */
double htch__pool_trim_interval(const pool_record *pool);
/* When a store's longest idle object has been idle for too long, or HTCH_FOREVER. */
double htch__store_shrinks_at(const htch_world *world, const object_store *store);
/* When a pool in use next has to look at its idle objects, or HTCH_FOREVER. */
double htch__pool_next_shrink(htch_world *world, const pool_record *pool);

/* The pool whose open is next in turn, or NULL. */
static inline pool_record *htch__first_opening(const htch_world *world) {
    work_item *first = world->requests.opening.first;
    return first != NULL ? CONTAINER_OF(first, pool_record, open_turn) : NULL;
}

#endif
