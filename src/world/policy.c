#include "world/policy.h"

#include <string.h>

#include "base/error.h"
#include "world/lifetime.h"
#include "world/prewarm.h"
#include "world/revision.h"

htch_policy htch__pool_policy(const htch_world *world, const policy_layer *file,
                              const policy_layer *own) {
    const policy_layer *const layers[] = {&world->policy, file, own};
    return htch__policy_resolve(layers, COUNT_OF(layers));
}

void htch__policy_apply(htch_world *world, pool_record *pool) {
    const uint32_t prewarmed = htch__prewarmed_size(pool);
    pool->policy = htch__pool_policy(world, &pool->file_policy, &pool->own_policy);
    pool->is_ordered &= htch__policy_recycles(&pool->policy);
    if (pool->prewarm_goal > 0 || htch__prewarmed_size(pool) > prewarmed) {
        pool->prewarm_goal = htch__prewarmed_size(pool);
    }
    htch__pool_reschedule(world, pool);
}

htch_status htch_pool_set_policy(htch_world *world, htch_pool pool, const htch_policy *policy) {
    pool_record *record = NULL;
    policy_layer layer;
    htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__pool_lookup_root(world, pool, &record);
    }
    if (status == HTCH_OK) {
        status = htch__policy_read(policy, &layer);
    }
    if (status == HTCH_OK && htch__pool_is_loaded(record)) {
        const htch_policy next = htch__pool_policy(world, &record->file_policy, &layer);
        status = htch__revision_time_idleness(world, record->revision, htch__policy_shrinks(&next));
    }
    if (status == HTCH_OK) {
        record->own_policy = layer;
        htch__policy_apply(world, record);
    }
    return status;
}
