#include "os/block_cache.h"

#include <stdatomic.h>
#include <string.h>
#include <uv.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/sanitizer.h"
#include "os/allocator.h"
#include "os/pages.h"

#define BLOCKS_MAX 64
/* The heap keeps what is freed. Assets from this size on go around it, which a cache makes cheap.
 */
#define SMALLEST_MAPPING ((size_t)32 << 10)
/* Where mappings cannot be cut, sizes are rounded up to one of this many between two powers of two,
 * so that more match. */
#define SIZES_PER_DOUBLING 8
/* Giving back no more than this at a time keeps an update short. */
#define LARGEST_UNMAP ((size_t)10 << 20)

typedef struct mapped_block {
    uint8_t *memory;
    size_t size;
} mapped_block;

struct block_cache {
    htch_allocator allocator;
    atomic_size_t limit;
    atomic_bool is_open;
    bool is_in_use; /* guarded by the owner */

    uv_mutex_t lock;               /* guards what follows, and is never held over a system call */
    mapped_block kept[BLOCKS_MAX]; /* oldest first */
    size_t count, bytes;
};

static bool is_mapped(size_t size) {
    /* AddressSanitizer finds overruns and leaks only on its own heap. */
    return size >= SMALLEST_MAPPING && !HAS_ADDRESS_SANITIZER;
}

size_t htch__heap_share(size_t size) {
    return is_mapped(size) ? 0 : size;
}

static size_t rounded_size(size_t size) {
    size_t step = htch__page_size();
    while (!PAGES_CAN_BE_CUT && step <= size / SIZES_PER_DOUBLING / 2) {
        step *= 2;
    }
    return htch__align_up(size, step);
}

static mapped_block remove_at(block_cache *cache, size_t index) {
    const mapped_block block = cache->kept[index];
    cache->count--;
    cache->bytes -= block.size;
    memmove(cache->kept + index, cache->kept + index + 1, (cache->count - index) * sizeof block);
    return block;
}

/* Takes the start of a block, and keeps the rest. */
static mapped_block cut_from(block_cache *cache, size_t index, size_t size) {
    mapped_block *block = &cache->kept[index];
    if (!PAGES_CAN_BE_CUT || size >= block->size) {
        return remove_at(cache, index);
    }
    const mapped_block start = {block->memory, size};
    block->memory += size;
    block->size -= size;
    cache->bytes -= size;
    return start;
}

/* The smallest block that will do, and of those the newest, which is the likeliest to be in the
 * processor's cache. */
static void *take_best(block_cache *cache, size_t size) {
    size_t best = 0;
    size_t best_size = SIZE_MAX;
    uv_mutex_lock(&cache->lock);
    for (size_t i = 0; i < cache->count; i++) {
        const size_t kept = cache->kept[i].size;
        if ((PAGES_CAN_BE_CUT ? kept >= size : kept == size) && kept <= best_size) {
            best = i;
            best_size = kept;
        }
    }
    void *memory = best_size != SIZE_MAX ? cut_from(cache, best, size).memory : NULL;
    uv_mutex_unlock(&cache->lock);
    return memory;
}

static size_t largest_block(const block_cache *cache) {
    size_t largest = 0;
    for (size_t i = 1; i < cache->count; i++) {
        largest = cache->kept[i].size > cache->kept[largest].size ? i : largest;
    }
    return largest;
}

/* Gives back the largest block or else the oldest. False if none is kept. */
static bool unmap_one(block_cache *cache, bool wants_largest) {
    mapped_block block = {0};
    uv_mutex_lock(&cache->lock);
    if (cache->count > 0) {
        block = cut_from(cache, wants_largest ? largest_block(cache) : 0, LARGEST_UNMAP);
    }
    uv_mutex_unlock(&cache->lock);
    if (block.memory != NULL) {
        htch__pages_unmap(block.memory, block.size);
    }
    return block.memory != NULL;
}

static mapped_block join_neighbours(block_cache *cache, mapped_block block) {
    for (size_t i = cache->count; PAGES_CAN_BE_CUT && i-- > 0;) {
        const mapped_block kept = cache->kept[i];
        const bool is_before = kept.memory + kept.size == block.memory;
        if (is_before || block.memory + block.size == kept.memory) {
            block.memory = is_before ? kept.memory : block.memory;
            block.size += remove_at(cache, i).size;
        }
    }
    return block;
}

/* `is_open` is read under the lock, so that no block slips in after a drain has found none. */
static bool keep_if_room(block_cache *cache, mapped_block block) {
    uv_mutex_lock(&cache->lock);
    const bool is_kept = atomic_load(&cache->is_open) && cache->count < BLOCKS_MAX &&
                         cache->bytes + block.size <= atomic_load(&cache->limit);
    if (is_kept) {
        const mapped_block joined = join_neighbours(cache, block);
        cache->kept[cache->count++] = joined;
        cache->bytes += joined.size;
    }
    uv_mutex_unlock(&cache->lock);
    return is_kept;
}

static void *cached_alloc(size_t size, size_t align, void *user) {
    block_cache *cache = user;
    if (!is_mapped(size)) {
        return htch__heap_alloc(size, align);
    }
    if (size > SIZE_MAX / 2) {
        return NULL;
    }
    const size_t rounded = rounded_size(size);
    void *memory = take_best(cache, rounded);
    if (memory != NULL) {
        return memory;
    }
    /* What is kept must not be the reason that memory runs out. */
    do {
        memory = htch__pages_map_for_writing(rounded, size);
    } while (memory == NULL && unmap_one(cache, false));
    return memory;
}

static void cached_free(void *memory, size_t size, void *user) {
    block_cache *cache = user;
    if (!is_mapped(size)) {
        htch__heap_free(memory);
        return;
    }
    const mapped_block block = {memory, rounded_size(size)};
    while (!keep_if_room(cache, block)) {
        if (!atomic_load(&cache->is_open) || block.size > atomic_load(&cache->limit) ||
            !unmap_one(cache, false)) {
            htch__pages_unmap(block.memory, block.size);
            return;
        }
    }
}

block_cache *htch__blocks_create(size_t limit) {
    block_cache *cache = htch__calloc(htch__default_allocator(), 1, sizeof *cache);
    if (cache == NULL) {
        return NULL;
    }
    if (uv_mutex_init(&cache->lock) != 0) {
        htch__free(htch__default_allocator(), cache, sizeof *cache);
        (void)htch__no_memory();
        return NULL;
    }
    cache->allocator = (htch_allocator){cached_alloc, cached_free, cache};
    atomic_init(&cache->limit, limit);
    atomic_init(&cache->is_open, false);
    return cache;
}

const htch_allocator *htch__blocks_allocator(const block_cache *cache) {
    return &cache->allocator;
}

void htch__blocks_destroy(block_cache *cache) {
    if (cache == NULL) {
        return;
    }
    while (unmap_one(cache, false)) {
    }
    uv_mutex_destroy(&cache->lock);
    htch__free(htch__default_allocator(), cache, sizeof *cache);
}

void htch__blocks_set_limit(block_cache *cache, size_t limit) {
    if (cache != NULL) {
        atomic_store(&cache->limit, limit);
    }
}

void htch__blocks_open(block_cache *cache) {
    if (cache != NULL) {
        atomic_store(&cache->is_open, true);
        cache->is_in_use = true;
    }
}

bool htch__blocks_drain_one(block_cache *cache) {
    if (cache == NULL) {
        return false;
    }
    atomic_store(&cache->is_open, false);
    cache->is_in_use = unmap_one(cache, true);
    return cache->is_in_use;
}

bool htch__blocks_are_in_use(const block_cache *cache) {
    return cache != NULL && cache->is_in_use;
}
