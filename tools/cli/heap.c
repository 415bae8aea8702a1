#include "heap.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

static void *exit_if_null(void *memory) {
    if (memory == NULL) {
        (void)fputs("hatchery: error: out of memory\n", stderr);
        (void)fflush(stdout);
        _Exit(EXIT_FAILURE); /* workers may be running */
    }
    return memory;
}

/* The tool stores nothing that needs more than malloc's alignment. */
static void *allocate(size_t size, size_t align, void *user) {
    (void)align;
    (void)user;
    return exit_if_null(malloc(size));
}

static void deallocate(void *memory, size_t size, void *user) {
    (void)size;
    (void)user;
    free(memory);
}

const htch_allocator htch__tool_allocator = {.alloc = allocate, .free = deallocate};

void *htch__array_new(size_t count, size_t item_size) {
    return exit_if_null(htch__calloc(&htch__tool_allocator, count, item_size));
}

void *htch__array_reserve(void *items, size_t *capacity, size_t count, size_t item_size) {
    return exit_if_null(htch__grow(&htch__tool_allocator, items, capacity, count, item_size));
}

void htch__array_sort(void *items, size_t count, size_t item_size,
                      int (*order)(const void *left, const void *right)) {
    if (count > 1) {
        qsort(items, count, item_size, order);
    }
}

char *htch__copy_of(const char *string) {
    return string != NULL ? htch__string_copy(&htch__tool_allocator, string) : NULL;
}
