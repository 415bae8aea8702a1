/* What a visit needs from spawns and despawns. */
#ifndef HTCH_WORLD_EACH_H
#define HTCH_WORLD_EACH_H

#include "world/world.h"

/* One batch that a visitor is looking at. */
typedef struct batch_visit {
    const slot_page *page;
    byte_set rows;
    struct batch_visit *outer;
} batch_visit;

void htch__show_after_visits(htch_world *world, slot_ref slot);

static inline void htch__show_to_visits(htch_world *world, slot_ref slot) {
    if (world->visit_depth == 0) {
        htch__set_add(&slot.page->active, slot.row);
    } else {
        htch__show_after_visits(world, slot);
    }
}

static inline void htch__hide_from_visits(slot_ref slot) {
    htch__set_remove(&slot.page->active, slot.row);
}

static inline bool htch__is_being_visited(const htch_world *world, slot_ref slot) {
    const batch_visit *visit = slot.page->is_visited ? world->visit : NULL;
    while (visit != NULL && !(visit->page == slot.page && htch__set_has(&visit->rows, slot.row))) {
        visit = visit->outer;
    }
    return visit != NULL;
}

#endif
