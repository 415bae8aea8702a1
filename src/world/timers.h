/* Auto-despawn timers. A timer is removed when its life ends, so it can never touch the next.
 *
 * A timer that waits for its instance's activation is parked: it has no place in the wheel, but
 * room is promised there, and it keeps its delay where the deadline would be. */
#ifndef HTCH_WORLD_TIMERS_H
#define HTCH_WORLD_TIMERS_H

#include <string.h>

#include "world/state.h"

#define PARKED_TIMER 0U

static inline packed_ticks *htch__timer_ticks(slot_ref slot) {
    return (packed_ticks *)slot.page->sides[SIDE_DEADLINE] + slot.row;
}

static inline uint64_t htch__timer_deadline(slot_ref slot) {
    uint32_t low;
    uint16_t high;
    memcpy(&low, htch__timer_ticks(slot)->low, sizeof low);
    memcpy(&high, htch__timer_ticks(slot)->high, sizeof high);
    return (uint64_t)high << 32 | low;
}

static inline void htch__timer_set_deadline(slot_ref slot, uint64_t ticks) {
    const uint32_t low = (uint32_t)ticks;
    const uint16_t high = (uint16_t)(ticks >> 32);
    packed_ticks *packed = htch__timer_ticks(slot);
    memcpy(packed->low, &low, sizeof low);
    memcpy(packed->high, &high, sizeof high);
}

/* For both, the wheel has room, and the slot has side arrays for a timer but no timer. */
static ALWAYS_INLINE void htch__timer_start(htch_world *world, slot_ref slot, double delay) {
    const uint64_t deadline = htch__world_deadline(world, delay);
    world->timers.promised++;
    htch__slot_mark(slot, SLOT_TIMED);
    const uint32_t place = htch__wheel_add(&world->timers, htch__slot_index(slot), deadline);
    *htch__slot_cell(slot, SIDE_LINK) = place;
    htch__timer_set_deadline(slot, deadline);
}

void htch__timer_park(htch_world *world, slot_ref slot, double delay);

/* These two are for a slot that is SLOT_TIMED. */
void htch__timer_activate(htch_world *world, slot_ref slot);

static ALWAYS_INLINE void htch__timer_cancel(htch_world *world, slot_ref slot) {
    const uint32_t place = *htch__slot_cell(slot, SIDE_LINK);
    if (place != PARKED_TIMER) {
        const uint32_t moved = htch__wheel_remove(&world->timers, place);
        *htch__slot_cell(htch__slot_at(world, moved), SIDE_LINK) = place;
    }
    world->timers.promised--;
    htch__slot_unmark(slot, SLOT_TIMED);
}

/* With more timers than a cache is likely to hold, their slots are fetched this many ahead. */
#define TIMERS_IN_CACHE 32768U
#define TIMERS_AHEAD 6U

/* Removes the next timer that is due, and gives its slot. False when there are no more. */
static ALWAYS_INLINE bool htch__timers_next_due(htch_world *world, slot_ref *out) {
    timer_wheel *wheel = &world->timers;
    for (uint32_t index; (index = htch__wheel_pop(wheel)) != NO_SLOT;) {
        const bool is_crowded = wheel->promised > TIMERS_IN_CACHE;
        const uint32_t upcoming = is_crowded ? htch__wheel_upcoming(wheel, TIMERS_AHEAD) : NO_SLOT;
        if (upcoming != NO_SLOT) {
            PREFETCH(htch__timer_ticks(htch__slot_at(world, upcoming)));
            PREFETCH(htch__slot_word(htch__slot_at(world, upcoming)));
        }
        *out = htch__slot_at(world, index);
        const uint64_t deadline = htch__timer_deadline(*out);
        if (htch__wheel_is_due(wheel, deadline)) {
            wheel->promised--;
            htch__slot_unmark(*out, SLOT_TIMED);
            return true;
        }
        *htch__slot_cell(*out, SIDE_LINK) = htch__wheel_refile(wheel, index, deadline);
    }
    return false;
}

/* Frees the memory that a past peak left behind. */
void htch__timers_shrink(htch_world *world);

#endif
