/* The inactive instances whose on_spawn hooks are to see `restored`. They are a set of handles, so
 * that slots need no flag for it and no other spawn has anything to test. */
#ifndef HTCH_WORLD_RESTORED_H
#define HTCH_WORLD_RESTORED_H

#include "world/state.h"

/* Makes room for `count` more. False when out of memory. */
bool htch__restored_reserve(htch_world *world, size_t count);
void htch__restored_add(htch_world *world, slot_ref slot);
/* Frees the set, if none of them is still inactive. */
void htch__restored_prune(htch_world *world);
/* `slot` is inactive, or has only just become active. */
bool htch__is_restored(const htch_world *world, slot_ref slot);

#endif
