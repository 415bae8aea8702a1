/* A pool's settings. One table describes them, for prefab files and htch_policy alike. */
#ifndef HTCH_PREFAB_POLICY_H
#define HTCH_PREFAB_POLICY_H

#include <hatchery/pool.h>

typedef enum setting_type {
    SETTING_COUNT,
    SETTING_TIME,
    SETTING_FLAG,
    SETTING_WHEN_FULL,
} setting_type;

typedef struct pool_setting {
    const char *name;
    size_t offset; /* in htch_policy */
    setting_type type;
    bool zero_is_none; /* A file's 0 means no limit, or no timer. */
    const char *doc;   /* for editors */
} pool_setting;

#define POOL_SETTING_COUNT 9

extern const pool_setting htch__pool_settings[POOL_SETTING_COUNT];

/* The settings that one source gives. A file can say `false` or 0 over a world's setting, which an
 * htch_policy alone cannot express. Values stand as they act: "never" is HTCH_FOREVER. */
typedef struct policy_layer {
    htch_policy values;
    uint32_t given; /* a bit for each row of the table */
} policy_layer;

/* Gives the layer a value for the setting at that offset in htch_policy. */
void htch__policy_give(policy_layer *layer, size_t offset, const void *value);
/* Makes a layer of the members that are not zero. `policy` may be NULL. */
htch_status htch__policy_read(const htch_policy *policy, policy_layer *out);
/* Lays each of `count` layers over the built-in settings in turn. */
htch_policy htch__policy_resolve(const policy_layer *const *layers, size_t count);

/* Checks a time in a desc or a policy: it is not negative, and not NaN. */
htch_status htch__check_time(double seconds, const char *name);

static inline bool htch__policy_trims(const htch_policy *policy) {
    return !isinf(policy->trim_interval);
}

static inline bool htch__policy_shrinks(const htch_policy *policy) {
    return !isinf(policy->shrink_after);
}

static inline bool htch__policy_recycles(const htch_policy *policy) {
    return policy->when_full == HTCH_WHEN_FULL_RECYCLE && policy->max != HTCH_UNLIMITED;
}

#endif
