/* One frame of a world, and waiting for its requests. */
#ifndef HTCH_WORLD_UPDATE_H
#define HTCH_WORLD_UPDATE_H

#include "world/state.h"

/* Takes in the work done since the last sample, and returns the loading bar. */
double htch__progress_sample(htch_world *world);

#endif
