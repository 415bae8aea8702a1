#include "base/arena.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"

#define SMALLEST_BLOCK 512
#define DOUBLING_END 8192
#define LARGEST_BLOCK ((size_t)1 << 20)
/* Past DOUBLING_END, at most this fraction of an arena lies unused at its end, and as much again at
 * the ends of its blocks. */
#define WASTE_DIVISOR 16

typedef struct arena_block {
    struct arena_block *next;
    size_t size, used; /* both count this header */
} arena_block;

static size_t usual_block_size(const memory_arena *arena) {
    const size_t doubled =
        htch__min_size(htch__max_size(arena->bytes, SMALLEST_BLOCK), DOUBLING_END);
    return htch__max_size(doubled, htch__min_size(arena->bytes / WASTE_DIVISOR, LARGEST_BLOCK));
}

static NOINLINE void *take_from_new_block(memory_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2) {
        (void)htch__no_memory();
        return NULL;
    }
    const size_t header = htch__align_up(sizeof(arena_block), DEFAULT_ALIGN);
    const size_t usual = usual_block_size(arena);
    /* A large request gets a block of its own, and the present block stays in use. */
    const bool is_large =
        arena->blocks != NULL && arena->bytes >= DOUBLING_END && size > usual / WASTE_DIVISOR;
    const size_t block_size = htch__max_size(is_large ? 0 : usual, header + size);
    arena_block *block = htch__alloc(arena->allocator, block_size);
    if (block == NULL) {
        return NULL;
    }
    arena_block **link = is_large ? &arena->blocks->next : &arena->blocks;
    *block = (arena_block){.next = *link, .size = block_size, .used = header + size};
    *link = block;
    arena->bytes += block_size;
    return (uint8_t *)block + header;
}

void *htch__arena_take(memory_arena *arena, size_t size, size_t align) {
    arena_block *block = arena->blocks;
    const size_t start = block != NULL ? htch__align_up(block->used, align) : 0;
    if (block == NULL || size > block->size || start > block->size - size) {
        return take_from_new_block(arena, size);
    }
    block->used = start + size;
    return (uint8_t *)block + start;
}

void *htch__arena_alloc(memory_arena *arena, size_t size) {
    void *memory = htch__arena_take(arena, size, DEFAULT_ALIGN);
    if (memory != NULL) {
        memset(memory, 0, size);
    }
    return memory;
}

char *htch__arena_string(memory_arena *arena, const char *text, size_t length) {
    char *copy = htch__arena_take(arena, length + 1, 1);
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
