/* Each group keeps a list of its slots, so that despawning it costs only as much as it is large. A
 * slot stays in its group until it is reclaimed. */
#ifndef HTCH_WORLD_GROUPS_H
#define HTCH_WORLD_GROUPS_H

#include "world/state.h"

static inline uint32_t htch__slot_group(const htch_world *world, slot_ref slot) {
    if (!htch__slot_has(slot, SLOT_GROUPED)) {
        return 0;
    }
    return htch__chunks_label(&world->groups.chunks, *htch__slot_cell(slot, SIDE_GROUP));
}

/* The world's groups have room, and the slot has the side array. */
static inline void htch__group_join(htch_world *world, slot_ref slot, uint32_t group) {
    *htch__slot_cell(slot, SIDE_GROUP) =
        htch__keyed_add(&world->groups, group, htch__slot_index(slot));
    htch__slot_mark(slot, SLOT_GROUPED);
}

static inline void htch__group_note_place(void *world, uint32_t index, uint32_t place) {
    *htch__slot_cell(htch__slot_at(world, index), SIDE_GROUP) = place;
}

/* The group's last slot takes this one's place in the list. */
static inline void htch__group_leave(htch_world *world, slot_ref slot) {
    const uint32_t place = *htch__slot_cell(slot, SIDE_GROUP);
    htch__group_note_place(world, htch__keyed_remove(&world->groups, place), place);
}

#endif
