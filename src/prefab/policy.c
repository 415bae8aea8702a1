#include "prefab/policy.h"

#include <string.h>

#include "base/error.h"

const pool_setting htch__pool_settings[POOL_SETTING_COUNT] = {
    {"prewarm", offsetof(htch_policy, prewarm), SETTING_COUNT, false,
     "Objects to create when the pool loads."},
    {"max", offsetof(htch_policy, max), SETTING_COUNT, true,
     "The most instances that can live at once; 0 is no limit."},
    {"when_full", offsetof(htch_policy, when_full), SETTING_WHEN_FULL, false,
     "What a spawn does at max: fail, or recycle the oldest instance."},
    {"memory_release_ttl", offsetof(htch_policy, memory_release_ttl), SETTING_TIME, false,
     "Seconds that the unused pool stays loaded."},
    {"auto_despawn", offsetof(htch_policy, auto_despawn), SETTING_TIME, true,
     "Seconds that an instance lives; 0 is no timer."},
    {"trim_interval", offsetof(htch_policy, trim_interval), SETTING_TIME, false,
     "Seconds between the idle objects that an unused pool sheds."},
    {"shrink_after", offsetof(htch_policy, shrink_after), SETTING_TIME, false,
     "Seconds after which an idle object is destroyed."},
    {"single_use", offsetof(htch_policy, single_use), SETTING_FLAG, false,
     "Destroy each object at its despawn."},
    {"replicated", offsetof(htch_policy, replicated), SETTING_FLAG, false,
     "A server sends these instances to its clients."},
};

static const htch_policy built_in = {
    .max = HTCH_UNLIMITED,
    .when_full = HTCH_WHEN_FULL_FAIL,
    .memory_release_ttl = 30,
    .auto_despawn = HTCH_FOREVER,
    .trim_interval = HTCH_FOREVER,
    .shrink_after = HTCH_FOREVER,
};

static const size_t type_sizes[] = {
    [SETTING_COUNT] = sizeof(uint32_t),
    [SETTING_TIME] = sizeof(double),
    [SETTING_FLAG] = sizeof(bool),
    [SETTING_WHEN_FULL] = sizeof(htch_when_full),
};

static const void *value_in(const htch_policy *policy, const pool_setting *setting) {
    return (const uint8_t *)policy + setting->offset;
}

static void set_value(htch_policy *policy, const pool_setting *setting, const void *value) {
    memcpy((uint8_t *)policy + setting->offset, value, type_sizes[setting->type]);
}

void htch__policy_give(policy_layer *layer, size_t offset, const void *value) {
    for (uint32_t i = 0; i < POOL_SETTING_COUNT; i++) {
        if (htch__pool_settings[i].offset == offset) {
            set_value(&layer->values, &htch__pool_settings[i], value);
            layer->given |= 1U << i;
        }
    }
}

htch_status htch__check_time(double seconds, const char *name) {
    if (seconds >= 0) {
        return HTCH_OK;
    }
    return FAILURE(HTCH_INVALID,
                   "%s must be seconds from 0 up, not %g; use HTCH_FOREVER for a time that never "
                   "comes",
                   name, seconds);
}

static bool is_zero(const pool_setting *setting, const void *value) {
    static const uint8_t zeros[sizeof(double)];
    if (setting->type == SETTING_TIME) {
        return *(const double *)value == 0;
    }
    return memcmp(value, zeros, type_sizes[setting->type]) == 0;
}

static htch_status check_value(const pool_setting *setting, const void *value) {
    if (setting->type == SETTING_TIME) {
        return htch__check_time(*(const double *)value, setting->name);
    }
    if (setting->type == SETTING_WHEN_FULL) {
        const htch_when_full when_full = *(const htch_when_full *)value;
        if (when_full != HTCH_WHEN_FULL_FAIL && when_full != HTCH_WHEN_FULL_RECYCLE) {
            return FAILURE(HTCH_INVALID,
                           "when_full must be HTCH_WHEN_FULL_FAIL or HTCH_WHEN_FULL_RECYCLE");
        }
    }
    return HTCH_OK;
}

htch_status htch__policy_read(const htch_policy *policy, policy_layer *out) {
    *out = (policy_layer){0};
    htch_status status = HTCH_OK;
    for (size_t i = 0; policy != NULL && i < POOL_SETTING_COUNT && status == HTCH_OK; i++) {
        const pool_setting *setting = &htch__pool_settings[i];
        const void *value = value_in(policy, setting);
        if (!is_zero(setting, value)) {
            htch__policy_give(out, setting->offset, value);
            status = check_value(setting, value);
        }
    }
    return status;
}

static void overlay(htch_policy *policy, const policy_layer *layer) {
    for (uint32_t i = 0; i < POOL_SETTING_COUNT; i++) {
        if ((layer->given >> i & 1) != 0) {
            const pool_setting *setting = &htch__pool_settings[i];
            set_value(policy, setting, value_in(&layer->values, setting));
        }
    }
}

htch_policy htch__policy_resolve(const policy_layer *const *layers, size_t count) {
    htch_policy policy = built_in;
    for (size_t i = 0; i < count; i++) {
        overlay(&policy, layers[i]);
    }
    return policy;
}
