/* One frame of a world, and waiting for its requests. */
#ifndef HTCH_WORLD_UPDATE_H
#define HTCH_WORLD_UPDATE_H

#include "world/state.h"

/* Runs one update, which fires the timers and alarms up to `due_tick`. */
void htch__world_update(htch_world *world, uint64_t due_tick, bool is_unbudgeted);

typedef bool wait_condition(htch_world *world, void *context);

/* After htch__assets_begin_wait, updates with no budget until `is_done`. False if it timed out. */
bool htch__world_wait(htch_world *world, double timeout, wait_condition *is_done, void *context);

/* A load or an open counts for this many prewarmed objects in the progress. */
#define STEP_WEIGHT 16

/* Moves a loading bar on for `done` of the work that was left, but never as far as 1. */
double htch__progress_after(double fraction, double done, double remaining);
/* Takes in the work done since the last sample, and returns the loading bar. */
double htch__progress_sample(htch_world *world);

#endif
