/* The asset type "map", for the tests of what a game's own type can refer to. */
#ifndef HTCH_SUPPORT_MAPS_H
#define HTCH_SUPPORT_MAPS_H

#include "support/game.h"

/* A *.map is a name and then references, such as "cave l:bat.prefab b:base.map". The letters are d
 * for a dependency, b for a base, l for a link and f for a deferred one. */
typedef struct level_map {
    char name[16]; /* on_load fails if it is "bad" */
    bool has_base; /* which is its first reference */
    const struct level_map *base;
    htch_asset places[4];
    size_t count;
} level_map;

/* How many maps have had on_load, but not on_unload. */
extern size_t maps_in_use;
/* Whether free_data traces "free:NAME(BASE)". It does after register_maps. */
extern bool traces_maps;

void register_maps(void);
void put_map(const char *key, const char *text);
const level_map *map_of(htch_asset asset);
htch_pool put_linking(const char *key, const char *link);
/* Puts a prefab that depends on an asset. */
htch_pool put_holding(const char *key, const char *asset);
/* Refreshes, and waits for the reloads and for the old versions to go. */
void refresh_and_wait(void);

#endif
