/* An allocator that counts, checks the size given to free, and fails when told to. */
#ifndef HTCH_SUPPORT_TEST_ALLOCATOR_H
#define HTCH_SUPPORT_TEST_ALLOCATOR_H

#include <stdatomic.h>

#include <hatchery/base.h>

typedef struct test_allocator {
    htch_allocator allocator; /* hand this to the library */
    atomic_size_t calls;      /* to alloc, so far */
    atomic_size_t blocks, bytes, peak_bytes;
    atomic_size_t failures;
    /* Calls numbered from `fail_from` up to but not including `fail_until` fail. */
    atomic_size_t fail_from, fail_until;
    atomic_size_t cap; /* a call that would pass this many bytes fails */
} test_allocator;

void test_allocator_init(test_allocator *heap);
/* After `skipped` more calls, `count` calls fail; SIZE_MAX is "from then on", and 0 mends it. */
void test_allocator_fail(test_allocator *heap, size_t skipped, size_t count);

#endif
