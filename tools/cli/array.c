#include "array.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void *exit_if_null(void *memory) {
    if (memory == NULL) {
        (void)fputs("hatchery: error: out of memory\n", stderr);
        (void)fflush(stdout);
        _Exit(EXIT_FAILURE); /* workers may be running */
    }
    return memory;
}

void *array_new(size_t count, size_t item_size) {
    return exit_if_null(calloc(count > 0 ? count : 1, item_size));
}

void *array_reserve(void *items, size_t *capacity, size_t count, size_t item_size) {
    if (items != NULL && count <= *capacity) {
        return items;
    }
    if (count >= SIZE_MAX / 2 / item_size) {
        return exit_if_null(NULL);
    }
    *capacity = 2 * count + 1;
    return exit_if_null(realloc(items, *capacity * item_size));
}
