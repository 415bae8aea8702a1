/* Allocation through an htch_allocator. Whatever returns NULL or false has set the last error. */
#ifndef HTCH_BASE_MEMORY_H
#define HTCH_BASE_MEMORY_H

#include <hatchery/base.h>

/* Suits any standard type. */
#define DEFAULT_ALIGN 16

/* A size of 0 is fine, and gives a pointer to free like any other. */
void *htch__alloc(const htch_allocator *allocator, size_t size);
void *htch__alloc_aligned(const htch_allocator *allocator, size_t size, size_t align);
/* Zeroed, and safe against overflow. Free it with `count * size`. */
void *htch__calloc(const htch_allocator *allocator, size_t count, size_t size);
/* `memory` may be NULL. `size` must be what was asked for. */
void htch__free(const htch_allocator *allocator, void *memory, size_t size);

char *htch__string_copy(const htch_allocator *allocator, const char *text);
void htch__string_free(const htch_allocator *allocator, char *text);

/* Makes an array hold `needed` items, at least doubling it, and returns where it now is. On failure
 * it returns NULL and the array is as it was. Free it with `capacity * item_size`. */
void *htch__grow(const htch_allocator *allocator, void *items, size_t *capacity, size_t needed,
                 size_t item_size);

static inline bool htch__is_power_of_two(size_t number) {
    return number != 0 && (number & (number - 1)) == 0;
}

/* `align` is a power of two. */
static inline size_t htch__align_up(size_t size, size_t align) {
    return (size + align - 1) & ~(align - 1);
}

static inline size_t htch__min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t htch__max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

#endif
