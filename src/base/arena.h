/* Many small allocations that are freed together. Start with `{.allocator = allocator}`. */
#ifndef HTCH_BASE_ARENA_H
#define HTCH_BASE_ARENA_H

#include <hatchery/base.h>

typedef struct memory_arena {
    const htch_allocator *allocator;
    struct arena_block *blocks;
    size_t bytes; /* taken from the allocator */
} memory_arena;

/* Zeroed, and aligned for any standard type. NULL when out of memory. */
void *htch__arena_alloc(memory_arena *arena, size_t size);
/* Copies `length` bytes and adds a NUL. */
char *htch__arena_string(memory_arena *arena, const char *text, size_t length);
/* Leaves the arena empty and usable. */
void htch__arena_free(memory_arena *arena);

#endif
