/* How far one pool's load and prewarming have come, and waiting for just those. */
#include "base/error.h"
#include "world/lifetime.h"
#include "world/linked_opens.h"
#include "world/pool/status.h"
#include "world/update.h"

/* A pool that is still to be loaded is taken to prewarm nothing. */
static uint64_t remaining_in_links(const linked_open *open) {
    if (open->request == NULL || open->pools == NULL) {
        return 0;
    }
    uint64_t work = open->count - open->kept;
    for (size_t i = open->warm; i < open->kept; i++) {
        work += htch__prewarm_remaining(open->pools[i]);
    }
    return work;
}

static uint64_t remaining_work(const pool_record *pool) {
    const uint64_t steps = (uint64_t)pool->pending_opens + (pool->load.prefab != NULL);
    uint64_t work = steps * STEP_WEIGHT + htch__prewarm_remaining(pool);
    for (const linked_open *open = pool->linked_opens; open != NULL; open = open->earlier) {
        work += remaining_in_links(open);
    }
    return work;
}

/* The size of the linked pools is known only once they are all loaded. */
static bool is_sizing_links(const pool_record *pool) {
    const linked_open *open = pool->linked_opens;
    return open != NULL && open->request != NULL && !htch__linked_keeps_all(open);
}

double htch_pool_progress(htch_world *world, htch_pool pool) {
    pool_record *record = NULL;
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK ||
        htch__pool_lookup_root(world, pool, &record) != HTCH_OK) {
        return 0;
    }
    pool_meter *meter = &record->progress;
    const uint64_t remaining = remaining_work(record);
    if (remaining == 0) {
        *meter = (pool_meter){0};
        return 1;
    }
    if (remaining < meter->remaining && !is_sizing_links(record)) {
        meter->fraction = htch__progress_after(
            meter->fraction, (double)(meter->remaining - remaining), (double)remaining);
    }
    meter->remaining = remaining;
    return meter->fraction;
}

typedef struct pool_wait {
    const pool_record *pool;
    uint64_t mark; /* Only the requests before this are waited for. */
} pool_wait;

static bool is_done(htch_world *world, void *context) {
    const pool_wait *wait = context;
    const pool_record *pool = wait->pool;
    const bool has_requests =
        pool->first_request != NULL && pool->first_request->serial < wait->mark;
    (void)world;
    return !has_requests || (pool->load.prefab == NULL && pool->pending_opens == 0);
}

/* With no budget, opens finish in turn. The one that is waited for must not stand behind others. */
static htch_status wait_first_in_turn(htch_world *world, pool_record *pool, double timeout) {
    if (pool->open_turn.queue != NULL) {
        htch__queue_set_priority(&pool->open_turn, INT64_MAX);
        htch__add_work(world, &world->work.requests, &pool->request_link);
    }
    pool_wait wait = {pool, world->requests.next_serial};
    (void)htch__assets_begin_wait(world->assets, timeout);
    const bool has_finished = htch__world_wait(world, timeout, is_done, &wait);
    if (pool->open_turn.queue != NULL) {
        htch__queue_set_priority(&pool->open_turn, pool->load.priority);
        htch__add_work(world, &world->work.requests, &htch__first_opening(world)->request_link);
    }
    if (!has_finished) {
        return FAILURE(HTCH_TIMED_OUT, "htch_pool_wait timed out with %s still loading", pool->key);
    }
    return htch__pool_explain_outcome(pool);
}

htch_status htch_pool_wait(htch_world *world, htch_pool pool, double timeout) {
    pool_record *record = NULL;
    htch_status status = htch__world_check(world, CALL_TOP_LEVEL, __func__);
    if (status == HTCH_OK) {
        status = htch__pool_lookup_root(world, pool, &record);
    }
    if (status == HTCH_OK) {
        status = htch__check_time(timeout, "timeout");
    }
    return status == HTCH_OK ? wait_first_in_turn(world, record, timeout) : status;
}
