/* Runs the components' hooks for one object, each in its scope. */
#ifndef HTCH_WORLD_HOOKS_H
#define HTCH_WORLD_HOOKS_H

#include "world/world.h"

/* On failure the components made so far are destroyed, and the last error names the culprit. */
bool htch__hooks_create(htch_world *world, slot_ref slot);
void htch__hooks_destroy(htch_world *world, slot_ref slot);
void htch__hooks_spawn(htch_world *world, slot_ref slot);
void htch__hooks_despawn(htch_world *world, slot_ref slot);
void htch__hooks_init(htch_world *world, slot_ref slot, const htch_spawn_desc *desc, size_t index);

/* HTCH_TOO_LARGE if one more level of hooks would pass the limit. */
htch_status htch__hooks_check_depth(const htch_world *world);

#endif
