/* What spawns and despawns must do for htch_each, which may be running further up the stack. */
#ifndef HTCH_WORLD_VISITS_H
#define HTCH_WORLD_VISITS_H

#include "world/state.h"

/* An instance that becomes active during a visit waits until the outermost one has ended. */
static ALWAYS_INLINE void htch__show_to_visits(htch_world *world, slot_ref slot) {
    slot_page *page = slot.page;
    if (!UNLIKELY(world->visits.depth > 0)) {
        htch__set_add(&page->active, slot.row);
        return;
    }
    if (htch__set_is_empty(&page->fresh)) {
        page->next_fresh = world->visits.fresh_pages;
        world->visits.fresh_pages = page->first_slot;
    }
    htch__set_add(&page->fresh, slot.row);
}

static inline void htch__hide_from_visits(slot_ref slot) {
    htch__set_remove(&slot.page->active, slot.row);
}

static inline bool htch__is_being_visited(const htch_world *world, slot_ref slot) {
    const batch_visit *visit = UNLIKELY(slot.page->is_visited) ? world->visits.innermost : NULL;
    while (visit != NULL && !(visit->page == slot.page && htch__set_has(&visit->rows, slot.row))) {
        visit = visit->outer;
    }
    return visit != NULL;
}

#endif
