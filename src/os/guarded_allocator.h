/* Wraps a game's allocator so that it cannot call back into the library. */
#ifndef HTCH_OS_GUARDED_ALLOCATOR_H
#define HTCH_OS_GUARDED_ALLOCATOR_H

#include <hatchery/base.h>

typedef struct guarded_allocator {
    htch_allocator inner;
    htch_allocator outer; /* the one to use; it points at this struct, which must not move */
} guarded_allocator;

/* `inner` is copied. NULL or the default allocator needs no guard, and gets none. */
void htch__guard_allocator(guarded_allocator *guard, const htch_allocator *inner);

#endif
