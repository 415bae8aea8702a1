/* A loading bar that never goes back, though the amount of work is found out on the way. */
#ifndef HTCH_WORLD_PROGRESS_H
#define HTCH_WORLD_PROGRESS_H

#include "world/world.h"

/* Takes in the work done since the last sample, and returns the bar. */
double htch__progress_sample(htch_world *world);

#endif
