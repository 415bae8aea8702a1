#include "world/spawn_async.h"

#include "world/hierarchy.h"
#include "world/lifetime.h"
#include "world/pool_load.h"
#include "world/requests.h"
#include "world/spawn.h"
#include "world/spawn_job.h"

htch_status htch__spawn_pending(htch_world *world, slot_ref slot, const htch_spawn_desc *desc) {
    /* Its children are all spawns that have been waiting for it. */
    for (slot_ref child = htch__first_child(world, slot); child.page != NULL;
         child = htch__next_sibling(world, child)) {
        htch__pool_wake(world, child.page->store->pool);
    }
    spawn_job job = {
        .world = world, .revision = slot.page->store->revision, .desc = *desc, .count = 1};
    return htch__job_complete(&job, slot);
}

static htch_status reserve(htch_world *world, pool_record *pool, pool_request *request) {
    htch_status status = HTCH_OK;
    if (!htch__pool_is_loaded(pool)) {
        status = htch__load_begin(world, pool, request->spawn.priority, false);
    }
    slot_ref slot;
    if (status == HTCH_OK) {
        spawn_job job = {
            .world = world, .revision = pool->revision, .desc = request->spawn, .count = 1};
        status = htch__job_reserve(&job, &slot);
    }
    if (status == HTCH_OK) {
        request->instance = htch__slot_handle(slot);
    } else {
        /* Drops a load that was started for this spawn alone. */
        htch__pool_refresh(world, pool);
    }
    return status;
}

static htch_status request_spawn(htch_world *world, pool_record *pool, const htch_spawn_desc *desc,
                                 htch_instance *out) {
    pool_request *request = htch__request_create(world);
    if (request == NULL) {
        return HTCH_NO_MEMORY;
    }
    request->spawn = *desc;
    const htch_status status = reserve(world, pool, request);
    if (status != HTCH_OK) {
        htch__request_free(world, request);
        return status;
    }
    htch__request_queue(world, pool, request);
    *out = request->instance;
    return HTCH_OK;
}

htch_status htch_spawn_async(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                             htch_instance *out) {
    desc = htch__desc_or_defaults(desc);
    pool_record *record = NULL;
    htch_instance instance = {0};
    htch_status status = htch__spawn_check(world, pool, desc, __func__, &record);
    if (status == HTCH_OK) {
        status = request_spawn(world, record, desc, &instance);
    }
    if (out != NULL) {
        *out = instance;
    }
    return status;
}
