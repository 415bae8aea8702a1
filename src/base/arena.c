#include "base/arena.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

#define SMALLEST_BLOCK 512
#define LARGEST_BLOCK ((size_t)1 << 20)

typedef struct arena_block {
    struct arena_block *next;
    size_t size, used; /* both count this header */
} arena_block;

static bool add_block(memory_arena *arena, size_t needed) {
    const size_t header = htch__align_up(sizeof(arena_block), DEFAULT_ALIGN);
    const size_t usual =
        htch__min_size(htch__max_size(arena->bytes, SMALLEST_BLOCK), LARGEST_BLOCK);
    const size_t size = htch__max_size(usual, header + needed);
    arena_block *block = htch__alloc(arena->allocator, size);
    if (block == NULL) {
        return false;
    }
    *block = (arena_block){.next = arena->blocks, .size = size, .used = header};
    arena->blocks = block;
    arena->bytes += size;
    return true;
}

static void *take(memory_arena *arena, size_t size, size_t align) {
    if (size > SIZE_MAX / 2) {
        (void)htch__no_memory();
        return NULL;
    }
    const arena_block *last = arena->blocks;
    const bool fits = last != NULL && htch__align_up(last->used, align) + size <= last->size;
    if (!fits && !add_block(arena, size)) {
        return NULL;
    }
    arena_block *block = arena->blocks;
    const size_t start = htch__align_up(block->used, align);
    block->used = start + size;
    return (uint8_t *)block + start;
}

void *htch__arena_alloc(memory_arena *arena, size_t size) {
    void *memory = take(arena, size, DEFAULT_ALIGN);
    if (memory != NULL) {
        memset(memory, 0, size);
    }
    return memory;
}

char *htch__arena_string(memory_arena *arena, const char *text, size_t length) {
    char *copy = take(arena, length + 1, 1);
    if (copy != NULL) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

char *htch__arena_copy(memory_arena *arena, const char *text) {
    return htch__arena_string(arena, text, strlen(text));
}

size_t htch__count_strings(const char *const *texts) {
    size_t count = 0;
    while (texts != NULL && texts[count] != NULL) {
        count++;
    }
    return count;
}

const char *const *htch__arena_copy_list(memory_arena *arena, const char *const *texts) {
    const size_t count = htch__count_strings(texts);
    const char **copies = htch__arena_alloc(arena, (count + 1) * sizeof *copies);
    for (size_t i = 0; copies != NULL && i < count; i++) {
        copies[i] = htch__arena_copy(arena, texts[i]);
        if (copies[i] == NULL) {
            return NULL;
        }
    }
    return copies;
}

void htch__arena_free(memory_arena *arena) {
    while (arena->blocks != NULL) {
        arena_block *block = arena->blocks;
        arena->blocks = block->next;
        htch__free(arena->allocator, block, block->size);
    }
    arena->bytes = 0;
}
