/* Arms a timer on each of so many objects, for up to ten seconds, and lets them all expire. */
#ifndef BENCH_TIMERS_H
#define BENCH_TIMERS_H

#include "race.h"

/* The work of both is a size_t: how many. */
extern const runner auto_despawn_runner, uv_timer_runner;

#endif
