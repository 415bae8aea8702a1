/* Destroys a loaded pool's idle objects, oldest first: when it trims, when it shrinks, when it is
 * over its `max`, and when the game clears it. */
#ifndef HTCH_WORLD_SHED_H
#define HTCH_WORLD_SHED_H

#include "world/pool/table.h"

/* Until a trimming pool's next object goes. */
double htch__trim_interval(const pool_record *pool);
/* When a pool in use next has to look at its idle objects, or HTCH_FOREVER. */
double htch__trim_next_shrink(const htch_world *world, const pool_record *pool);

void htch__trim_serve(htch_world *world, pool_record *pool, update_work *work);

#endif
