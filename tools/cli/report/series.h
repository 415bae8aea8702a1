/* A value over time, in a fixed amount of memory. Time is cut into buckets, each of which keeps its
 * highest value, so no spike is lost. When they run out, each pair of them becomes one. */
#ifndef HTCH_CLI_SERIES_H
#define HTCH_CLI_SERIES_H

#include <stddef.h>

#define SERIES_BUCKETS 512

/* All zeros is empty. */
typedef struct time_series {
    float *peaks;
    size_t count;
    double bucket_seconds;
    double level; /* of the buckets that no value falls in */
} time_series;

/* The value holds from this time until the next is set. */
void htch__series_set(time_series *series, double time, double value);
/* The value is of this moment alone. */
void htch__series_spike(time_series *series, double time, double value);
double htch__series_peak(const time_series *series);
void htch__series_free(time_series *series);

#endif
