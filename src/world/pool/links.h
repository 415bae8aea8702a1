/* Loads a prefab and all that its links reach, and checks them against the world's components. */
#ifndef HTCH_WORLD_POOL_LINKS_H
#define HTCH_WORLD_POOL_LINKS_H

#include "world/pool/link_graph.h"

/* --- Loading a pool's prefab and all that its links reach --- */

/* Starts a load of a clean key. False when out of memory. */
bool htch__links_begin_load(htch_world *world, prefab_load *load, const char *key, int priority);
/* Takes the load as far as it can go. HTCH_NOT_LOADED means that the pool will get work in an
 * update when there is more to see; any other failure is the load's own. */
htch_status htch__links_follow(prefab_load *load);
void htch__links_end_load(htch_world *world, prefab_load *load);
/* The same, but what the load has let go waits for htch__links_collect. */
void htch__links_stop_load(htch_world *world, prefab_load *load);

/* Holds a key's prefab if it and its links are in the cache, or if a loaded pool or a held asset
 * links to it. */
htch_status htch__links_hold_loaded(htch_world *world, const char *key, held_prefab **out);
/* The same for a prefab that a live value is to name. As with a link, it and all that it reaches
 * must fit the world's components. */
htch_status htch__links_hold_ready(htch_world *world, const char *key, held_prefab **out);
/* Holds a ready prefab as a link to it does, so that a spawn on it will work. */
void htch__links_add_linker(held_prefab *held);
void htch__links_remove_linker(held_prefab *held);

/* --- Revisions --- */

/* Builds the blueprint of a prefab whose links have all arrived. It also checks each prefab that
 * they reach against the world's components, so that a spawn on any link will work. */
htch_status htch__links_build(held_prefab *held, prefab_blueprint *out);
/* Makes a prefab ready, or says why this world cannot use it. */
htch_status htch__links_try_build(held_prefab *held);
/* Makes a revision hold that prefab and what it links to now, whatever a reload makes of it. */
bool htch__links_hold_for(held_prefab *held, prefab_revision *revision);
void htch__links_release_for(htch_world *world, prefab_revision *revision);
/* Counts the other pools that a ready prefab's links reach, and lists them if `out` is given. */
size_t htch__links_list_pools(held_prefab *held, pool_record **out);
#endif
