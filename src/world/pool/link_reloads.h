/* Hot reload in a world's graph of links. */
#ifndef HTCH_WORLD_POOL_LINK_RELOADS_H
#define HTCH_WORLD_POOL_LINK_RELOADS_H

#include "world/pool/held_prefab.h"

/* A reload's new links, which are loaded and checked before the reload may go on. */
typedef struct reload_trial {
    prefab_load load; /* of a stand-in for `subject` that has those links */
    held_prefab *subject;
    list_node link;
} reload_trial;

/* These two follow assets_subscriber. */
htch_status htch__links_try_reload(htch_world *world, htch_asset asset, const char *key);
void htch__links_reloaded(htch_world *world, htch_asset asset, const char *key);

/* Lets go of the prefabs that no load, revision or reload reaches any longer. */
void htch__links_collect(htch_world *world);

#endif
