/* Despawning a group, a pool or everything. A teardown lasts until its last hook has run, and until
 * then nothing that it matched can get away. */
#ifndef HTCH_WORLD_TEARDOWN_H
#define HTCH_WORLD_TEARDOWN_H

#include "world/state.h"

/* Returns how many instances and pending spawns matched. */
size_t htch__teardown_run(htch_world *world, teardown scope);
/* Gives HTCH_CANCELLED if a teardown under way forbids this spawn. */
htch_status htch__teardown_check_spawn(const htch_world *world, const pool_record *pool,
                                       uint32_t group);
/* A hook has moved this tree. Whatever a teardown left in it to die with an ancestor dies now. */
void htch__teardown_catch(htch_world *world, slot_ref top);

#endif
