/* What a world holds, and in what words, for htch_asset_why. */
#ifndef HTCH_WORLD_HOLDERS_H
#define HTCH_WORLD_HOLDERS_H

#include "assets/holds.h"
#include "world/state.h"

void htch__world_list_holds(const htch_world *world, hold_list *list);

#endif
