/* Parents and children. Nothing here uses stack in proportion to a chain's depth. */
#ifndef HTCH_WORLD_HIERARCHY_H
#define HTCH_WORLD_HIERARCHY_H

#include "base/transform.h"
#include "world/state.h"

/* The slot's links, which mean something only if it is SLOT_RELATED. */
static inline hierarchy_links *htch__links_of(slot_ref slot) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a linked slot always has a page. */
    return (hierarchy_links *)slot.page->sides[SIDE_HIERARCHY] + slot.row;
}

static inline hierarchy_links *htch__links_at(const htch_world *world, uint32_t index) {
    return htch__links_of(htch__slot_at(world, index));
}

static inline uint32_t htch__parent_index(slot_ref slot) {
    return htch__slot_has(slot, SLOT_RELATED) ? htch__links_of(slot)->parent : NO_SLOT;
}

/* All three give none where there is none. */
static inline slot_ref htch__parent_of(const htch_world *world, slot_ref slot) {
    return htch__slot_or_none(world, htch__parent_index(slot));
}

static inline slot_ref htch__first_child(const htch_world *world, slot_ref slot) {
    const bool is_related = htch__slot_has(slot, SLOT_RELATED);
    return htch__slot_or_none(world, is_related ? htch__links_of(slot)->first_child : NO_SLOT);
}

static inline slot_ref htch__next_sibling(const htch_world *world, slot_ref child) {
    return htch__slot_or_none(world, htch__links_of(child)->next_sibling);
}

/* Gives the slot links, if it has none yet. Its store has been prepared for STEP_PARENT. */
static inline void htch__hierarchy_enter(slot_ref slot) {
    if (!htch__slot_has(slot, SLOT_RELATED)) {
        htch__slot_mark(slot, SLOT_RELATED);
        *htch__links_of(slot) = (hierarchy_links){0};
    }
}

/* Adds `first` and its siblings after the children that `above` has. Their `parent` is set. */
void htch__hierarchy_append(const htch_world *world, hierarchy_links *above, uint32_t first);
/* Both stores have been prepared for STEP_PARENT, and `child` has no parent. */
void htch__hierarchy_attach(const htch_world *world, slot_ref child, slot_ref parent);
/* Does nothing to a slot with no parent. */
void htch__hierarchy_detach(const htch_world *world, slot_ref child);
/* Gives a slot another parent, or none. False when out of memory. */
bool htch__hierarchy_move(htch_world *world, slot_ref slot, slot_ref parent);

/* Whether `slot`, which may be none, is `top` or one of its descendants. */
bool htch__is_within(const htch_world *world, slot_ref slot, slot_ref top);
/* Walks the tree under `top`, parents first, and gives none at its end. */
slot_ref htch__next_within(const htch_world *world, slot_ref slot, slot_ref top,
                           bool enters_children);

/* The space that the children of `slot` are in. For none, the world's. */
transform_space htch__space_inside(const htch_world *world, slot_ref slot);
void htch__global_transform(const htch_world *world, slot_ref slot, htch_transform *out);

#endif
