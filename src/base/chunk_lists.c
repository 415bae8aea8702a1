#include "base/chunk_lists.h"

#include "base/error.h"
#include "base/memory.h"

#define CHUNK_BYTES (CHUNK_CELLS * sizeof(uint32_t))
#define BLOCK_CHUNKS (BLOCK_CELLS / CHUNK_CELLS)
#define MOST_CHUNKS (UINT32_MAX / CHUNK_CELLS - BLOCK_CHUNKS)

/* The first block starts small and doubles, so that a few items cost little. */
static bool grow_first_block(chunk_lists *lists) {
    size_t capacity = lists->capacity;
    uint32_t *block = htch__grow(lists->allocator, capacity > 0 ? lists->blocks[0] : NULL,
                                 &capacity, capacity + 1, CHUNK_BYTES);
    if (block != NULL) {
        lists->blocks[0] = block;
        lists->capacity = (uint32_t)capacity;
    }
    return block != NULL;
}

static bool grow(chunk_lists *lists) {
    const size_t index = lists->capacity / BLOCK_CHUNKS;
    uint32_t **blocks = htch__grow(lists->allocator, lists->blocks, &lists->block_capacity,
                                   index + 1, sizeof(uint32_t *));
    if (blocks == NULL) {
        return false;
    }
    lists->blocks = blocks;
    if (index == 0) {
        return grow_first_block(lists);
    }
    blocks[index] = htch__alloc(lists->allocator, BLOCK_CHUNKS * CHUNK_BYTES);
    if (blocks[index] != NULL) {
        lists->capacity += BLOCK_CHUNKS;
    }
    return blocks[index] != NULL;
}

bool htch__chunks_reserve(chunk_lists *lists, size_t count) {
    if (count > MOST_CHUNKS) {
        (void)htch__no_memory();
        return false;
    }
    while (lists->capacity < count) {
        if (!grow(lists)) {
            return false;
        }
    }
    return true;
}

bool htch__chunks_begin_shrink(const chunk_lists *lists, size_t count, chunk_lists *smaller) {
    *smaller = (chunk_lists){.allocator = lists->allocator};
    const bool saves_much = lists->capacity > BLOCK_CHUNKS && count <= lists->capacity / 4;
    if (count == 0 || (saves_much && htch__chunks_reserve(smaller, count))) {
        return true;
    }
    htch__chunks_free(smaller);
    return false;
}

void htch__chunks_move(chunk_lists *from, chunk_lists *to, uint32_t *list, item_moved *moved,
                       void *context) {
    uint32_t copy = 0;
    while (*list != 0) {
        const uint32_t label = htch__chunks_label(from, *list);
        const uint32_t item = htch__chunks_pop(from, list);
        moved(context, item, htch__chunks_push(to, &copy, label, item));
    }
    *list = copy;
}

void htch__chunks_free(chunk_lists *lists) {
    const size_t block_size = htch__min_size(lists->capacity, BLOCK_CHUNKS) * CHUNK_BYTES;
    for (size_t i = 0; i * BLOCK_CHUNKS < lists->capacity; i++) {
        htch__free(lists->allocator, lists->blocks[i], block_size);
    }
    htch__free(lists->allocator, lists->blocks, lists->block_capacity * sizeof(uint32_t *));
    *lists = (chunk_lists){.allocator = lists->allocator};
}
