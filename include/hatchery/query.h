/** @file
 * Visiting the active instances, a batch at a time.
 */
#ifndef HATCHERY_QUERY_H
#define HATCHERY_QUERY_H

#include <hatchery/base.h>
#include <hatchery/instance.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HTCH_QUERY_MAX 8

typedef struct htch_query {
    htch_component with[HTCH_QUERY_MAX]; /**< Required components; unused places are none. */
    htch_pool pool;                      /**< None: every pool. */
} htch_query;

/** Some instances of one pool, good during the visit. */
typedef struct htch_batch {
    htch_world *world;
    size_t count;
    /* Private: read them through the three functions below. */
    const uint32_t *offsets_;
    uint8_t *transforms_;
    uint8_t *data_[HTCH_QUERY_MAX];
    const uint8_t *rows_;
    const uint64_t *slots_;
    uint64_t page_;
} htch_batch;

/** Returns the component `query.with[with]` of instance `i`, for `i` below `count`. The pool owns
 * it; it may be written, and kept while the instance lives. Call from: the visitor. */
static inline void *htch_batch_data(const htch_batch *batch, size_t with, size_t i) {
    return batch->data_[with] + batch->offsets_[i];
}

/** Returns the local transform of instance `i`, on the same terms as its components.
 * Call from: the visitor. */
static inline htch_transform *htch_batch_transform(const htch_batch *batch, size_t i) {
    void *transform = batch->transforms_ + batch->offsets_[i];
    return (htch_transform *)transform;
}

/** Returns the handle of instance `i`, also after the visitor has despawned it.
 * Call from: the visitor. */
static inline htch_instance htch_batch_instance(const htch_batch *batch, size_t i) {
    const uint8_t row = batch->rows_[i];
    const uint64_t generation = batch->slots_[row] >> 32;
    const htch_instance instance = {(generation << 32) | batch->page_ | row};
    return instance;
}

/** Visits, once each, the active instances that match; a NULL query matches all. The visitor may
 * spawn and despawn: new instances wait for a later call, and ended ones are left out of later
 * batches. Returns HTCH_INVALID for an unknown component or pool.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_each(htch_world *world, const htch_query *query,
                               void (*visit)(const htch_batch *batch, void *user), void *user);

#ifdef __cplusplus
}
#endif

#endif
