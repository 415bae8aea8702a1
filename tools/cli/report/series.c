#include "report/series.h"

#include <math.h>
#include <stdlib.h>

#include "heap.h"

#define FIRST_BUCKET_SECONDS 1e-6

static void merge_pairs(time_series *series) {
    float *peaks = series->peaks;
    for (size_t i = 0; i < series->count; i++) {
        peaks[i / 2] = i % 2 == 0 ? peaks[i] : fmaxf(peaks[i / 2], peaks[i]);
    }
    series->count = (series->count + 1) / 2;
    series->bucket_seconds *= 2;
}

void htch__series_spike(time_series *series, double time, double value) {
    if (series->peaks == NULL) {
        series->peaks = htch__array_new(SERIES_BUCKETS, sizeof *series->peaks);
        series->bucket_seconds = FIRST_BUCKET_SECONDS;
    }
    while (time / series->bucket_seconds >= SERIES_BUCKETS) {
        merge_pairs(series);
    }
    const size_t bucket = (size_t)(time / series->bucket_seconds);
    while (series->count <= bucket) {
        series->peaks[series->count++] = (float)series->level;
    }
    series->peaks[bucket] = fmaxf(series->peaks[bucket], (float)value);
}

void htch__series_set(time_series *series, double time, double value) {
    htch__series_spike(series, time, value);
    series->level = value;
}

double htch__series_peak(const time_series *series) {
    float peak = 0;
    for (size_t i = 0; i < series->count; i++) {
        peak = fmaxf(peak, series->peaks[i]);
    }
    return peak;
}

void htch__series_free(time_series *series) {
    free(series->peaks);
    *series = (time_series){0};
}
