/* Async spawns and opens, from the call to the completion. */
#ifndef HTCH_WORLD_REQUESTS_H
#define HTCH_WORLD_REQUESTS_H

#include "world/state.h"

/* Completes those of a pool's requests that can complete. False if the budget ran out first. */
bool htch__requests_complete(htch_world *world, pool_record *pool, time_budget *budget);

#endif
