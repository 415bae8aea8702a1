/* The default allocator, for a run of loads. Faulting in a fresh mapping takes longer than decoding
 * a PNG into it, so while the cache is open, large blocks that are freed are kept for reuse.
 *
 * Any thread may use the allocator. The rest is for one thread at a time, and `cache` may be NULL
 * there. */
#ifndef HTCH_OS_BLOCK_CACHE_H
#define HTCH_OS_BLOCK_CACHE_H

#include <hatchery/base.h>

typedef struct block_cache block_cache;

/* It starts closed, and never keeps more than `limit` bytes. NULL when out of memory. */
block_cache *htch__blocks_create(size_t limit);
const htch_allocator *htch__blocks_allocator(const block_cache *cache);
void htch__blocks_destroy(block_cache *cache);

/* Blocks that are kept beyond a lower limit go as others are freed. */
void htch__blocks_set_limit(block_cache *cache, size_t limit);
void htch__blocks_open(block_cache *cache);
/* Closes it, and gives one kept block back to the system. False if there was none. */
bool htch__blocks_drain_one(block_cache *cache);
/* Whether it has been opened since it was last drained empty. Takes no lock. */
bool htch__blocks_are_in_use(const block_cache *cache);

/* How much of a block of this size its allocator takes from the C library's heap. */
size_t htch__heap_share(size_t size);

#endif
