#include "world/policy.h"

#include <string.h>

#include "base/error.h"
#include "world/lifetime.h"
#include "world/prewarm.h"
#include "world/revision.h"

#define DEFAULT_TTL 30

typedef struct setting_place {
    policy_setting setting;
    size_t offset, size;
} setting_place;

static const setting_place places[] = {
    {SETTING_PREWARM, offsetof(htch_policy, prewarm), sizeof(uint32_t)},
    {SETTING_MAX, offsetof(htch_policy, max), sizeof(uint32_t)},
    {SETTING_WHEN_FULL, offsetof(htch_policy, when_full), sizeof(htch_when_full)},
    {SETTING_MEMORY_RELEASE_TTL, offsetof(htch_policy, memory_release_ttl), sizeof(double)},
    {SETTING_AUTO_DESPAWN, offsetof(htch_policy, auto_despawn), sizeof(double)},
    {SETTING_TRIM_INTERVAL, offsetof(htch_policy, trim_interval), sizeof(double)},
    {SETTING_SHRINK_AFTER, offsetof(htch_policy, shrink_after), sizeof(double)},
    {SETTING_SINGLE_USE, offsetof(htch_policy, single_use), sizeof(bool)},
    {SETTING_REPLICATED, offsetof(htch_policy, replicated), sizeof(bool)},
};

static htch_status check_policy(const htch_policy *policy) {
    if (policy->when_full != 0 && policy->when_full != HTCH_WHEN_FULL_FAIL &&
        policy->when_full != HTCH_WHEN_FULL_RECYCLE) {
        return FAILURE(HTCH_INVALID,
                       "when_full must be HTCH_WHEN_FULL_FAIL or HTCH_WHEN_FULL_RECYCLE");
    }
    const bool valid =
        htch__check_time(policy->memory_release_ttl, "memory_release_ttl") == HTCH_OK &&
        htch__check_time(policy->auto_despawn, "auto_despawn") == HTCH_OK &&
        htch__check_time(policy->trim_interval, "trim_interval") == HTCH_OK &&
        htch__check_time(policy->shrink_after, "shrink_after") == HTCH_OK;
    return valid ? HTCH_OK : HTCH_INVALID;
}

static uint32_t bit_if(bool is_given, policy_setting setting) {
    return is_given ? (uint32_t)setting : 0;
}

htch_status htch__policy_read(const htch_policy *policy, policy_layer *out) {
    *out = (policy_layer){0};
    if (policy == NULL) {
        return HTCH_OK;
    }
    out->values = *policy;
    out->given = bit_if(policy->prewarm != 0, SETTING_PREWARM) |
                 bit_if(policy->max != 0, SETTING_MAX) |
                 bit_if(policy->when_full != 0, SETTING_WHEN_FULL) |
                 bit_if(policy->memory_release_ttl != 0, SETTING_MEMORY_RELEASE_TTL) |
                 bit_if(policy->auto_despawn != 0, SETTING_AUTO_DESPAWN) |
                 bit_if(policy->trim_interval != 0, SETTING_TRIM_INTERVAL) |
                 bit_if(policy->shrink_after != 0, SETTING_SHRINK_AFTER) |
                 bit_if(policy->single_use, SETTING_SINGLE_USE) |
                 bit_if(policy->replicated, SETTING_REPLICATED);
    return check_policy(policy);
}

static void overlay(htch_policy *policy, const policy_layer *layer) {
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if ((layer->given & places[i].setting) != 0) {
            memcpy((uint8_t *)policy + places[i].offset,
                   (const uint8_t *)&layer->values + places[i].offset, places[i].size);
        }
    }
}

htch_policy htch__policy_resolve(const htch_world *world, const policy_layer *file,
                                 const policy_layer *own) {
    htch_policy policy = {
        .max = HTCH_UNLIMITED,
        .when_full = HTCH_WHEN_FULL_FAIL,
        .memory_release_ttl = DEFAULT_TTL,
        .auto_despawn = HTCH_FOREVER,
        .trim_interval = HTCH_FOREVER,
        .shrink_after = HTCH_FOREVER,
    };
    overlay(&policy, &world->policy);
    overlay(&policy, file);
    overlay(&policy, own);
    return policy;
}

void htch__policy_apply(htch_world *world, pool_record *pool) {
    const uint32_t prewarmed = htch__prewarmed_size(pool);
    pool->policy = htch__policy_resolve(world, &pool->file_policy, &pool->own_policy);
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
        const htch_policy next = htch__policy_resolve(world, &record->file_policy, &layer);
        status = htch__revision_time_idleness(world, record->revision, htch__policy_shrinks(&next));
    }
    if (status == HTCH_OK) {
        record->own_policy = layer;
        htch__policy_apply(world, record);
    }
    return status;
}
