/* From inactive to active, a prefab's tree at a time. */
#ifndef HTCH_WORLD_ACTIVATE_H
#define HTCH_WORLD_ACTIVATE_H

#include "world/world.h"

/* `slots` are inactive, pinned, and listed children first. All become active before any hook runs,
 * and all get their on_spawn, even if an earlier hook ends them. */
void htch__activate_tree(htch_world *world, const uint32_t *slots, size_t count);

#endif
