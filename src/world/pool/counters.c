#include "world/pool/counters.h"

#include "base/error.h"
#include "world/pool/table.h"

static uint32_t higher(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static void fold_recent_peaks(pool_record *pool) {
    pool_peaks *peaks = &pool->earlier_peaks;
    peaks->live_ever = higher(peaks->live_ever, pool->recent_live);
    peaks->live_since_reset = higher(peaks->live_since_reset, pool->recent_live);
    pool->recent_live = htch__pool_live(pool);
}

uint32_t htch__pool_peak(const pool_record *pool) {
    return higher(pool->earlier_peaks.live_ever, pool->recent_live);
}

void htch__pool_restart_peaks(pool_record *pool) {
    fold_recent_peaks(pool);
    pool->recent_occupied = pool->occupied;
}

htch_status htch_pool_get_counters(htch_world *world, htch_pool pool, htch_pool_counters *out) {
    if (out != NULL) {
        *out = (htch_pool_counters){0};
    }
    pool_record *record = NULL;
    htch_status status = htch__world_check(world, CALL_READ, __func__);
    if (status == HTCH_OK) {
        status = htch__pool_lookup(world, pool, &record);
    }
    if (status != HTCH_OK) {
        return status;
    }
    if (out == NULL) {
        return FAILURE(HTCH_INVALID, "%s needs a place for the counters, not NULL", __func__);
    }
    const pool_totals *now = &record->totals;
    const pool_totals *before = &record->totals_at_reset;
    *out = (htch_pool_counters){
        .opens = record->opens,
        .peak_since_reset = higher(record->earlier_peaks.live_since_reset, record->recent_live),
        .loads = now->loads - before->loads,
        .waited = now->waited - before->waited,
        .created_late = now->created_late - before->created_late,
        .refused = now->refused - before->refused,
        .recycled = now->recycled - before->recycled,
    };
    return HTCH_OK;
}

htch_status htch_world_reset_counters(htch_world *world) {
    const htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    for (uint32_t i = 0; status == HTCH_OK && i < world->pool_count; i++) {
        pool_record *pool = world->pools[i];
        fold_recent_peaks(pool);
        pool->earlier_peaks.live_since_reset = 0;
        pool->totals_at_reset = pool->totals;
    }
    return status;
}
