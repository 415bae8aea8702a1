/* The prefabs that a world holds, and the links among them. */
#ifndef HTCH_WORLD_POOL_LINKS_H
#define HTCH_WORLD_POOL_LINKS_H

#include "assets/holds.h"
#include "world/pool/table.h"

typedef struct held_prefab held_prefab;

/* --- Loading a pool's prefab and all that its links reach --- */

/* Starts a load of a clean key. False when out of memory. */
bool htch__links_begin_load(htch_world *world, prefab_load *load, const char *key, int priority);
/* Takes the load as far as it can go. HTCH_NOT_LOADED means that the pool will get work in an
 * update when there is more to see; any other failure is the load's own. */
htch_status htch__links_follow(prefab_load *load);
void htch__links_end_load(htch_world *world, prefab_load *load);

/* Holds a key's prefab if it and its links are in the cache, or if a loaded pool or a held asset
 * links to it. */
htch_status htch__links_hold_loaded(htch_world *world, const char *key, held_prefab **out);
void htch__links_release(held_prefab *held, drop_mode drop);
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
/* Makes a revision hold that prefab and what it links to now, whatever a reload makes of it. */
bool htch__links_hold_for(held_prefab *held, prefab_revision *revision);
void htch__links_release_for(htch_world *world, prefab_revision *revision);
/* Counts the other pools that a ready prefab's links reach, and lists them if `out` is given. */
size_t htch__links_list_pools(held_prefab *held, pool_record **out);
htch_asset htch__links_asset(const held_prefab *held);
/* Whether a load that started from nothing would get this prefab and all that it reaches. */
bool htch__links_are_current(held_prefab *held);
/* Whether a prefab of another key, which the world holds, or a held asset links to this key. */
bool htch__links_lead_to(const htch_world *world, const char *key);

/* Lets go of the prefabs that no load, revision or reload reaches any longer. */
void htch__links_collect(htch_world *world);

/* --- Hot reload. These follow assets_subscriber --- */

htch_status htch__links_try_reload(htch_world *world, htch_asset asset, const char *key);
void htch__links_reloaded(htch_world *world, htch_asset asset, const char *key);

/* --- For htch_asset_why --- */

htch_world *htch__links_world(const held_prefab *held);
/* Adds what the prefabs and the reloads hold. Their own holders list themselves. */
void htch__links_list_holds(const htch_world *world, hold_list *list);

#endif
