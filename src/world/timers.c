#include "world/timers.h"

#include "world/storage/store.h"

void htch__timer_park(htch_world *world, slot_ref slot, double delay) {
    world->timers.promised++;
    htch__slot_mark(slot, SLOT_TIMED);
    *htch__slot_cell(slot, SIDE_LINK) = PARKED_TIMER;
    htch__timer_set_deadline(slot, (uint64_t)htch__to_ticks(delay));
}

void htch__timer_activate(htch_world *world, slot_ref slot) {
    if (*htch__slot_cell(slot, SIDE_LINK) == PARKED_TIMER) {
        world->timers.promised--;
        htch__timer_start(world, slot, (double)htch__timer_deadline(slot) / TICKS_PER_SECOND);
    }
}

static void note_place(void *world, uint32_t index, uint32_t place) {
    *htch__slot_cell(htch__slot_at(world, index), SIDE_LINK) = place;
}

void htch__timers_shrink(htch_world *world) {
    htch__wheel_shrink(&world->timers, note_place, world);
}

static htch_status replace_timer(htch_world *world, slot_ref slot, double delay) {
    if (htch__slot_has(slot, SLOT_TIMED)) {
        htch__timer_cancel(world, slot);
    } else if (!isinf(delay) && (!htch__store_prepare(world, slot.page->store, STEP_TIMER) ||
                                 !htch__wheel_reserve(&world->timers, 1))) {
        return HTCH_NO_MEMORY;
    }
    if (!isinf(delay)) {
        htch__timer_start(world, slot, delay);
    }
    return HTCH_OK;
}

htch_status htch_despawn_after(htch_world *world, htch_instance instance, double delay) {
    slot_ref slot;
    htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__check_time(delay, "delay");
    }
    if (status == HTCH_OK) {
        status =
            htch__instance_change(world, instance, NEED_LIVE, "set a timer on", __func__, &slot);
    }
    return status == HTCH_OK ? replace_timer(world, slot, delay) : status;
}

double htch_get_time_left(htch_world *world, htch_instance instance) {
    slot_ref slot;
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK ||
        htch__instance_find(world, instance, NEED_LIVE, &slot) != HTCH_OK) {
        return 0;
    }
    if (!htch__slot_has(slot, SLOT_TIMED) || *htch__slot_cell(slot, SIDE_LINK) == PARKED_TIMER) {
        return HTCH_FOREVER;
    }
    const game_clock *clock = htch__world_clock(world);
    const uint64_t ticks = htch__ticks_until(htch__timer_deadline(slot), clock->ticks);
    return fmax((double)ticks - clock->fraction, 0) / TICKS_PER_SECOND;
}
