/* From inactive to active, a prefab's tree at a time. */
#ifndef HTCH_WORLD_ACTIVATION_H
#define HTCH_WORLD_ACTIVATION_H

#include "world/hooks.h"
#include "world/observers.h"
#include "world/restored.h"

/* Tells the replicators of slots that have just become active, and runs their on_spawn hooks. */
static ALWAYS_INLINE void htch__announce(htch_world *world, const uint32_t *slots, size_t count,
                                         bool may_be_restored) {
    htch__observe_activation(world, slots, count);
    for (size_t i = 0; i < count; i++) {
        const slot_ref slot = htch__slot_at(world, slots[i]);
        if (slot.page->store->on_spawn != NULL) {
            htch__hooks_run_with(world, slot, slot.page->store->on_spawn, HTCH_REASON_NONE,
                                 may_be_restored && htch__is_restored(world, slot));
        }
    }
}

/* `slots` are inactive, pinned, and listed children first. All become active before any hook runs,
 * and all get their on_spawn, even if an earlier hook ends them. */
void htch__activate(htch_world *world, const uint32_t *slots, size_t count);

#endif
