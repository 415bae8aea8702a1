/* The inactive instances whose on_spawn hooks are to see `restored`. They are listed by handle, so
 * that slots need no flag for it and no other spawn has anything to test. */
#ifndef HTCH_WORLD_RESTORED_H
#define HTCH_WORLD_RESTORED_H

#include "world/state.h"

/* Makes room for `count` more. False when out of memory. */
bool htch__restored_reserve(htch_world *world, size_t count);
void htch__restored_add(htch_world *world, slot_ref slot);
/* Call it after adding, and before any game code runs. */
void htch__restored_sort(htch_world *world);
/* Forgets those that are no longer inactive, and frees the list if that was all. */
void htch__restored_prune(htch_world *world);
/* The list is not empty. */
bool htch__is_restored(const htch_world *world, slot_ref slot);

#endif
