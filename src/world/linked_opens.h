/* A linked open keeps every pool that its pool's links reach, for as long as it is open itself.
 *
 * Those pools are not opened by requests of their own, since two pools that link to each other
 * would wait in each other's queues. A close does not say which open it means, so it undoes the
 * latest. */
#ifndef HTCH_WORLD_LINKED_OPENS_H
#define HTCH_WORLD_LINKED_OPENS_H

#include "world/request_queue.h"

typedef struct linked_open {
    struct linked_open *earlier; /* of the same pool */
    pool_request *request;       /* NULL once that has completed */
    uint64_t serial;
    uint32_t depth;      /* how many opens its pool has, up to this one */
    pool_record **pools; /* NULL until its own pool has loaded */
    size_t count;
    size_t kept, warm; /* The first so many of `pools` are kept, and are known to be prewarmed. */
} linked_open;

/* Makes a linked open of the pool's latest request. `open` is zeroed, and the pool frees it. */
void htch__linked_begin(pool_record *pool, linked_open *open);
/* Loads and keeps one more of the pools, or fails the request. Hooks may close the open. */
void htch__linked_keep_next(htch_world *world, pool_record *pool, linked_open *open);

static inline bool htch__linked_keeps_all(const linked_open *open) {
    return open->pools != NULL && open->kept == open->count;
}

/* An open of the pool has been taken back: by `failed`, or by a close if that is NULL. */
void htch__linked_withdraw(htch_world *world, pool_record *pool, const pool_request *failed);
/* Fails the linked opens that wait for `member`, with the last error. Returns whether any did. */
bool htch__linked_fail(htch_world *world, const pool_record *member, htch_status status);
/* Frees what is left of a pool's linked opens when its world goes. */
void htch__linked_free(htch_world *world, pool_record *pool);

#endif
