/* One frame of a world, and waiting for its requests. */
#ifndef HTCH_WORLD_UPDATE_H
#define HTCH_WORLD_UPDATE_H

#include "world/state.h"

/* Runs one update, which fires the timers and alarms up to `due_tick`. */
void htch__world_update(htch_world *world, uint64_t due_tick, bool is_unbudgeted);

/* Takes in the work done since the last sample, and returns the loading bar. */
double htch__progress_sample(htch_world *world);

#endif
