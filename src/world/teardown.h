/* Despawning a group, a pool or everything. A teardown lasts until its last hook has run, and until
 * then nothing that matches can be spawned or get away. */
#ifndef HTCH_WORLD_TEARDOWN_H
#define HTCH_WORLD_TEARDOWN_H

#include "world/pool/table.h"

/* Returns how many instances and pending spawns matched. */
size_t htch__teardown_run(htch_world *world, teardown scope);
/* HTCH_CANCELLED if a teardown under way would match this spawn. */
htch_status htch__teardown_check_spawn(const htch_world *world, const pool_record *pool,
                                       uint32_t group);
/* A hook has moved the instance. If a teardown left it to end with its parent, it ends now. */
void htch__teardown_catch(htch_world *world, slot_ref slot);
/* The queue of deaths is empty. */
void htch__teardowns_end(htch_world *world);

#endif
