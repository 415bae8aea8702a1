/* What a pool costs beyond its objects. */
#ifndef BENCH_MEMORY_H
#define BENCH_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* All that the library has allocated with so many live, less the objects, for each object. */
double bookkeeping_bytes(size_t count, bool has_timer_and_group);

#endif
