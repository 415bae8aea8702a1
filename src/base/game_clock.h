/* The sum of every `dt`, as whole ticks and a fraction, so that it keeps its precision for ever. */
#ifndef HTCH_BASE_GAME_CLOCK_H
#define HTCH_BASE_GAME_CLOCK_H

#include <stdint.h>

/* A quarter of a millisecond leaves room to round three times and still be within 1 ms. */
#define TICKS_PER_SECOND 4000.0
/* About 557 years. A longer step or delay counts as this long. */
#define TICKS_HORIZON (UINT64_C(1) << 46)

typedef struct game_clock {
    uint64_t ticks;
    double fraction; /* of a tick */
} game_clock;

static inline double htch__to_ticks(double seconds) {
    const double ticks = seconds * TICKS_PER_SECOND;
    return ticks < (double)TICKS_HORIZON ? ticks : (double)TICKS_HORIZON;
}

static inline void htch__clock_advance(game_clock *clock, double seconds) {
    const double sum = clock->fraction + htch__to_ticks(seconds);
    const uint64_t whole = (uint64_t)sum;
    clock->ticks += whole;
    clock->fraction = sum - (double)whole;
}

static inline double htch__clock_seconds(const game_clock *clock) {
    return ((double)clock->ticks + clock->fraction) / TICKS_PER_SECOND;
}

/* The tick nearest to `delay` from now. */
static inline uint64_t htch__clock_deadline(const game_clock *clock, double delay) {
    const double rounded_up = clock->fraction + htch__to_ticks(delay) + 0.5;
    /* It fits a signed integer, to which processors convert faster. */
    return clock->ticks + (uint64_t)(int64_t)rounded_up;
}

/* The last deadline that has come. It runs a little ahead, so that the rounding in a sum of `dt`
 * never makes a timer an update late. */
static inline uint64_t htch__clock_due(const game_clock *clock) {
    return clock->ticks + 1;
}

#endif
