#include "world/timers.h"

#include "world/despawn.h"
#include "world/instance.h"
#include "world/storage/slab.h"

uint32_t *htch__timer_place(void *world, uint32_t slot) {
    const htch_world *owner = world;
    const slot_ref found = htch__slot_at(&owner->pages, slot);
    return &found.page->timers[found.row];
}

void htch__timer_set(htch_world *world, slot_ref slot, double delay, bool waits_for_activation) {
    htch__slot_mark(slot, SLOT_TIMED);
    if (waits_for_activation) {
        htch__wheel_park(&world->timers, htch__slot_index(slot), (uint64_t)htch__to_ticks(delay));
    } else {
        const uint64_t deadline = htch__clock_deadline(&world->clock, delay);
        htch__wheel_add(&world->timers, htch__slot_index(slot), deadline);
    }
}

void htch__timer_activate(htch_world *world, slot_ref slot) {
    const uint32_t place = slot.page->timers[slot.row];
    if (htch__wheel_is_parked(&world->timers, place)) {
        const uint64_t ticks = htch__wheel_parked_ticks(&world->timers, place);
        htch__wheel_remove(&world->timers, place);
        htch__timer_set(world, slot, (double)ticks / TICKS_PER_SECOND, false);
    }
}

void htch__timer_cancel(htch_world *world, slot_ref slot) {
    htch__wheel_remove(&world->timers, slot.page->timers[slot.row]);
    htch__wheel_unreserve(&world->timers, 1);
    htch__slot_unmark(slot, SLOT_TIMED);
}

void htch__timers_fire(htch_world *world) {
    for (uint32_t owner; htch__wheel_pop(&world->timers, &owner);) {
        const uint32_t upcoming = htch__wheel_upcoming(&world->timers);
        if (upcoming != NO_SLOT) {
            PREFETCH(htch__slot_word(htch__slot_at(&world->pages, upcoming)));
        }
        const slot_ref slot = htch__slot_at(&world->pages, owner);
        htch__wheel_unreserve(&world->timers, 1);
        htch__slot_unmark(slot, SLOT_TIMED);
        htch__despawn(world, slot, HTCH_REASON_TIMER);
    }
}

static htch_status replace_timer(htch_world *world, slot_ref slot, double delay) {
    if (isinf(delay)) {
        if (htch__slot_has(slot, SLOT_TIMED)) {
            htch__timer_cancel(world, slot);
        }
        return HTCH_OK;
    }
    if (htch__slot_has(slot, SLOT_TIMED)) {
        htch__wheel_remove(&world->timers, slot.page->timers[slot.row]);
    } else if (!htch__slab_need_side(world, slot.page, SIDE_TIMERS) ||
               !htch__wheel_reserve(&world->timers, 1)) {
        return HTCH_NO_MEMORY;
    }
    htch__timer_set(world, slot, delay, false);
    return HTCH_OK;
}

htch_status htch_despawn_after(htch_world *world, htch_instance instance, double delay) {
    slot_ref slot;
    htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__check_time(delay, "delay");
    }
    if (status == HTCH_OK) {
        status = htch__instance_live(world, instance, &slot);
    }
    if (status == HTCH_OK) {
        status = htch__instance_check_local(slot, "set a timer on");
    }
    return status == HTCH_OK ? replace_timer(world, slot, delay) : status;
}

double htch_get_time_left(htch_world *world, htch_instance instance) {
    slot_ref slot;
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK ||
        htch__instance_live(world, instance, &slot) != HTCH_OK) {
        return 0;
    }
    if (!htch__slot_has(slot, SLOT_TIMED) ||
        htch__wheel_is_parked(&world->timers, slot.page->timers[slot.row])) {
        return HTCH_FOREVER;
    }
    const uint64_t ticks =
        htch__wheel_ticks_left(&world->timers, slot.page->timers[slot.row], world->clock.ticks);
    return fmax((double)ticks - world->clock.fraction, 0) / TICKS_PER_SECOND;
}
