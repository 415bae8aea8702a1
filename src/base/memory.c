#include "base/memory.h"

#include <string.h>

#include "base/error.h"

static void *out_of_memory(void) {
    (void)htch__no_memory();
    return NULL;
}

void *htch__alloc_aligned(const htch_allocator *allocator, size_t size, size_t align) {
    void *memory = allocator->alloc(htch__max_size(size, 1), align, allocator->user);
    return memory != NULL ? memory : out_of_memory();
}

void *htch__alloc(const htch_allocator *allocator, size_t size) {
    return htch__alloc_aligned(allocator, size, DEFAULT_ALIGN);
}

void *htch__calloc(const htch_allocator *allocator, size_t count, size_t size) {
    if (size != 0 && count > SIZE_MAX / size) {
        return out_of_memory();
    }
    void *memory = htch__alloc(allocator, count * size);
    if (memory != NULL) {
        memset(memory, 0, count * size);
    }
    return memory;
}

void htch__free(const htch_allocator *allocator, void *memory, size_t size) {
    if (memory != NULL) {
        allocator->free(memory, htch__max_size(size, 1), allocator->user);
    }
}

char *htch__string_copy(const htch_allocator *allocator, const char *text) {
    const size_t size = strlen(text) + 1;
    char *copy = htch__alloc(allocator, size);
    if (copy != NULL) {
        memcpy(copy, text, size);
    }
    return copy;
}

void htch__string_free(const htch_allocator *allocator, char *text) {
    if (text != NULL) {
        htch__free(allocator, text, strlen(text) + 1);
    }
}

void *htch__grow(const htch_allocator *allocator, void *items, size_t *capacity, size_t needed,
                 size_t item_size) {
    if (items != NULL && needed <= *capacity) {
        return items;
    }
    const size_t grown = htch__max_size(needed, htch__max_size(*capacity * 2, 4));
    if (grown > SIZE_MAX / 2 / item_size) {
        return out_of_memory();
    }
    void *moved = htch__alloc(allocator, grown * item_size);
    if (moved == NULL) {
        return NULL;
    }
    if (items != NULL) {
        memcpy(moved, items, *capacity * item_size);
        htch__free(allocator, items, *capacity * item_size);
    }
    *capacity = grown;
    return moved;
}
