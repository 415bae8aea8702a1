/* Creates idle objects ahead of their use: over several updates for a prewarm, now for a grow. */
#ifndef HTCH_WORLD_PREWARM_H
#define HTCH_WORLD_PREWARM_H

#include "world/pool/table.h"

/* What the settings and the opens ask for, cut to `max`. Shrinking stops there too. */
uint32_t htch__prewarmed_size(const pool_record *pool);
/* Has updates bring a loaded pool up to that size, once. */
void htch__prewarm_request(htch_world *world, pool_record *pool);
/* How many roots updates have still to create. */
uint32_t htch__prewarm_remaining(const pool_record *pool);
void htch__prewarm_serve(htch_world *world, pool_record *pool, update_work *work);

#endif
