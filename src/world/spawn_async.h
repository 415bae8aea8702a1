/* The async spawn: a pending slot now, an instance in a later update. */
#ifndef HTCH_WORLD_SPAWN_ASYNC_H
#define HTCH_WORLD_SPAWN_ASYNC_H

#include "world/world.h"

/* Brings a pending slot alive. On failure it is still pending. */
htch_status htch__spawn_pending(htch_world *world, slot_ref slot, const htch_spawn_desc *desc);

#endif
