#include "support/test_allocator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/pages.h"

/* Stands just before each block. */
typedef struct block_header {
    void *start;
    size_t size;
} block_header;

static void note_growth(test_allocator *heap, size_t size) {
    heap->blocks++;
    const size_t bytes = atomic_fetch_add(&heap->bytes, size) + size;
    size_t peak = heap->peak_bytes;
    while (bytes > peak && !atomic_compare_exchange_weak(&heap->peak_bytes, &peak, bytes)) {
    }
}

static void *test_alloc(size_t size, size_t align, void *user) {
    test_allocator *heap = user;
    const size_t call = heap->calls++;
    const bool told_to_fail = call >= heap->fail_from && call < heap->fail_until;
    if (told_to_fail || size > heap->cap || heap->bytes > heap->cap - size) {
        heap->failures++;
        return NULL;
    }
    const size_t lead = align > sizeof(block_header) ? align : sizeof(block_header);
    void *start = htch__heap_alloc(lead + size, lead);
    if (start == NULL) {
        return NULL;
    }
    uint8_t *memory = (uint8_t *)start + lead;
    const block_header header = {.start = start, .size = size};
    memcpy(memory - sizeof header, &header, sizeof header);
    /* Not zeros, so that reading what was never written shows. */
    memset(memory, 0xA5, size);
    note_growth(heap, size);
    return memory;
}

static void test_free(void *memory, size_t size, void *user) {
    test_allocator *heap = user;
    block_header header;
    memcpy(&header, (uint8_t *)memory - sizeof header, sizeof header);
    if (header.size != size) {
        (void)fprintf(stderr, "a block of %zu bytes was freed as %zu\n", header.size, size);
        abort();
    }
    heap->blocks--;
    heap->bytes -= size;
    htch__heap_free(header.start);
}

void test_allocator_init(test_allocator *heap) {
    *heap = (test_allocator){.allocator = {test_alloc, test_free, heap}};
    heap->cap = SIZE_MAX / 2;
}

void test_allocator_fail(test_allocator *heap, size_t skipped, size_t count) {
    const size_t from = heap->calls + skipped;
    heap->fail_from = from;
    heap->fail_until = count > SIZE_MAX - from ? SIZE_MAX : from + count;
}
