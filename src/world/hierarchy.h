/* Parents and children. Nothing here uses stack in proportion to a chain's depth. */
#ifndef HTCH_WORLD_FAMILY_H
#define HTCH_WORLD_FAMILY_H

#include "base/transform.h"
#include "world/world.h"

/* Makes sure that the slot can be attached, or attached to, without failing. */
bool htch__hierarchy_prepare(htch_world *world, slot_ref slot);
/* Both are prepared, and `child` has no parent. */
void htch__hierarchy_attach(htch_world *world, slot_ref child, slot_ref parent);
/* Does nothing to a slot with no parent. */
void htch__hierarchy_detach(htch_world *world, slot_ref child);

static inline slot_ref htch__relative(const htch_world *world, uint32_t index) {
    return index != NO_SLOT ? htch__slot_at(&world->pages, index) : (slot_ref){0};
}

static inline hierarchy_links htch__hierarchy_of(slot_ref slot) {
    return htch__slot_has(slot, SLOT_RELATED) ? slot.page->hierarchy[slot.row]
                                              : (hierarchy_links){0};
}

/* All three give none where there is none. */
static inline slot_ref htch__parent_of(const htch_world *world, slot_ref slot) {
    return htch__relative(world, htch__hierarchy_of(slot).parent);
}

static inline slot_ref htch__first_child(const htch_world *world, slot_ref slot) {
    return htch__relative(world, htch__hierarchy_of(slot).first_child);
}

slot_ref htch__next_sibling(const htch_world *world, slot_ref child);

/* Whether `slot`, which may be none, is `top` or one of its descendants. */
bool htch__is_within(const htch_world *world, slot_ref slot, slot_ref top);

/* The space that the children of `slot` are in. For none, the world's. */
transform_space htch__space_inside(const htch_world *world, slot_ref slot);
htch_transform htch__global_transform(const htch_world *world, slot_ref slot);

#endif
