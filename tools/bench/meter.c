#include "meter.h"

#include <stdlib.h>
#include <uv.h>

#include "race.h"

static void raise_peak(meter *counts, size_t bytes) {
    size_t peak = counts->peak;
    while (bytes > peak && !atomic_compare_exchange_weak(&counts->peak, &peak, bytes)) {
    }
}

static void *counting_alloc(size_t size, size_t align, void *user) {
    meter *counts = user;
    void *memory = aligned_alloc(align, (size + align - 1) / align * align);
    if (memory != NULL) {
        raise_peak(counts, atomic_fetch_add(&counts->bytes, size) + size);
    }
    return memory;
}

static void counting_free(void *memory, size_t size, void *user) {
    meter *counts = user;
    atomic_fetch_sub(&counts->bytes, size);
    free(memory);
}

htch_allocator meter_allocator(meter *counts) {
    return (htch_allocator){counting_alloc, counting_free, counts};
}

double resident_bytes(void) {
    size_t bytes = 0;
    require(uv_resident_set_memory(&bytes) == 0, "uv_resident_set_memory");
    return (double)bytes;
}
