/* The tool's own memory. When there is none it says so and exits, so neither call returns NULL. */
#ifndef HTCH_CLI_ARRAY_H
#define HTCH_CLI_ARRAY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed. free() frees it. */
void *array_new(size_t count, size_t item_size);
/* Returns `items`, moved if it must be to hold `count`. New items are not set. */
void *array_reserve(void *items, size_t *capacity, size_t count, size_t item_size);

#endif
