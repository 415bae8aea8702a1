#include "world/open.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/lifetime.h"
#include "world/pool_load.h"
#include "world/prewarm.h"
#include "world/requests.h"
#include "world/revision.h"

static htch_status open_pool(htch_world *world, pool_record *pool, const htch_open_desc *desc) {
    pool_request *request = htch__request_create(world);
    if (request == NULL) {
        return HTCH_NO_MEMORY;
    }
    if (!htch__pool_is_loaded(pool) &&
        htch__load_begin(world, pool, desc->priority, true) != HTCH_OK) {
        htch__request_free(world, request);
        htch__pool_refresh(world, pool);
        return HTCH_NO_MEMORY;
    }
    request->is_open = true;
    request->is_counted = true;
    request->open = *desc;
    htch__request_queue(world, pool, request);
    pool->opens++;
    pool->open_prewarm = (uint32_t)htch__max_size(pool->open_prewarm, desc->prewarm);
    htch__prewarm_request(world, pool);
    htch__pool_note_use(world, pool);
    return HTCH_OK;
}

htch_status htch_pool_open(htch_world *world, htch_pool pool, const htch_open_desc *desc) {
    static const htch_open_desc defaults = {0};
    pool_record *record = NULL;
    htch_status status = htch__world_check_request(world, __func__);
    if (status == HTCH_OK) {
        status = htch__pool_lookup_root(world, pool, &record);
    }
    return status == HTCH_OK ? open_pool(world, record, desc != NULL ? desc : &defaults) : status;
}

void htch__open_withdraw(htch_world *world, pool_record *pool) {
    if (--pool->opens > 0) {
        return;
    }
    htch__requests_cancel_opens(world, pool);
    pool->open_prewarm = 0;
    pool->granted_prewarm = 0;
    pool->prewarm_goal = (uint32_t)htch__min_size(pool->prewarm_goal, htch__prewarmed_size(pool));
    htch__pool_reschedule(world, pool);
}

htch_status htch_pool_close(htch_world *world, htch_pool pool) {
    pool_record *record = NULL;
    htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__pool_lookup_root(world, pool, &record);
    }
    if (status != HTCH_OK) {
        return status;
    }
    if (record->opens == 0) {
        return FAILURE(HTCH_INVALID,
                       "%s is not open; close a pool once for each htch_pool_open that has not "
                       "failed",
                       record->key);
    }
    htch__open_withdraw(world, record);
    return HTCH_OK;
}
