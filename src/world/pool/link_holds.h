/* What a world's graph of links holds, for htch_asset_why. */
#ifndef HTCH_WORLD_POOL_LINK_HOLDS_H
#define HTCH_WORLD_POOL_LINK_HOLDS_H

#include "assets/holds.h"
#include "world/pool/held_prefab.h"

htch_world *htch__links_world(const held_prefab *held);
/* Adds what the prefabs and the reloads hold. Their own holders list themselves. */
void htch__links_list_holds(const htch_world *world, hold_list *list);

#endif
