/* Auto-despawn timers. A timer is removed when its life ends, so it can never touch the next. */
#ifndef HTCH_WORLD_TIMERS_H
#define HTCH_WORLD_TIMERS_H

#include "world/world.h"

uint32_t *htch__timer_place(void *world, uint32_t slot);

/* Uses a promise of the wheel's. A timer that waits for activation is parked until then. */
void htch__timer_set(htch_world *world, slot_ref slot, double delay, bool waits_for_activation);
/* These two are for a slot that is SLOT_TIMED. */
void htch__timer_activate(htch_world *world, slot_ref slot);
void htch__timer_cancel(htch_world *world, slot_ref slot);

void htch__timers_fire(htch_world *world);

#endif
