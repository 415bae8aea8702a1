/* Measures memory: what the library holds, through an allocator that counts, and what is resident.
 */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include <stdatomic.h>

#include <hatchery/base.h>

typedef struct meter {
    atomic_size_t bytes, peak;
} meter;

htch_allocator meter_allocator(meter *counts);
double resident_bytes(void);

#endif
