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
/* Not zeroed. `align` is a power of two, at most 16. */
void *htch__arena_take(memory_arena *arena, size_t size, size_t align);
/* Copies `length` bytes and adds a NUL. */
char *htch__arena_string(memory_arena *arena, const char *text, size_t length);
/* The same for a whole string. */
char *htch__arena_copy(memory_arena *arena, const char *text);
/* Copies a list of strings that ends with NULL. NULL gives an empty list. */
const char *const *htch__arena_copy_list(memory_arena *arena, const char *const *texts);
/* How many strings such a list has. */
size_t htch__count_strings(const char *const *texts);
/* Leaves the arena empty and usable. */
void htch__arena_free(memory_arena *arena);

#endif
