/* The order in which a recycling pool's instances were spawned, and who makes way for a new one. */
#ifndef HTCH_WORLD_RECYCLE_H
#define HTCH_WORLD_RECYCLE_H

#include "world/pool/table.h"

/* Starts keeping the order of a pool that recycles, with the instances that it already has. */
htch_status htch__order_begin(htch_world *world, pool_record *pool);
void htch__order_append(htch_world *world, slot_ref slot);
void htch__order_remove(htch_world *world, slot_ref slot);

/* Writes the earliest `count` instances that may go, for a spawn under `parent` (or none). False if
 * there are too few. It changes nothing. */
bool htch__choose_victims(htch_world *world, const pool_record *pool, slot_ref parent,
                          uint32_t *victims, size_t count);

#endif
