/* How many idle objects a pool has, from its load to its release. It prewarms and grows; it shrinks
 * while in use; and once unused it trims, counts down and is released. */
#ifndef HTCH_WORLD_LIFETIME_H
#define HTCH_WORLD_LIFETIME_H

#include "world/state.h"

/* How many roots updates have still to create. */
uint32_t htch__prewarm_remaining(const pool_record *pool);
/* Both do an update's work on one pool, and return false if the budget ran out first. */
bool htch__pool_prewarm(htch_world *world, pool_record *pool, time_budget *budget);
bool htch__pool_trim(htch_world *world, pool_record *pool, time_budget *budget);

void htch__alarms_ring(htch_world *world);
/* Gives back memory for the memory budget. False if there is nothing to release. */
bool htch__release_for_budget(htch_world *world, time_budget *budget);

#endif
