/* The tool's own memory. When there is none it says so and exits, so nothing here returns NULL. */
#ifndef HTCH_CLI_HEAP_H
#define HTCH_CLI_HEAP_H

#include <hatchery/base.h>

#include "base/compiler.h"

/* For the library's containers. What it gives may also be passed to free(). */
extern const htch_allocator htch__tool_allocator;

/* Zeroed. free() frees it. */
void *htch__array_new(size_t count, size_t item_size);
/* Returns `items`, moved if it must be to hold `count`. New items are not set. */
void *htch__array_reserve(void *items, size_t *capacity, size_t count, size_t item_size);
/* qsort, but `items` may be NULL if there are none. */
void htch__array_sort(void *items, size_t count, size_t item_size,
                      int (*order)(const void *left, const void *right));
/* The caller frees the copy. NULL gives NULL. */
char *htch__copy_of(const char *string);

#endif
