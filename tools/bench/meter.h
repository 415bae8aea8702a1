/* An allocator that counts what the library holds. */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include <stdatomic.h>

#include <hatchery/base.h>

typedef struct meter {
    atomic_size_t bytes, peak;
} meter;

htch_allocator meter_allocator(meter *counts);

#endif
