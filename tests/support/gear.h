/* A component with a field of each kind that a save has to keep. It needs no test runner. */
#ifndef HTCH_SUPPORT_GEAR_H
#define HTCH_SUPPORT_GEAR_H

#include <hatchery/hatchery.h>

typedef struct gear {
    htch_instance target;
    const char *label;
    htch_items counts; /* of int32_t */
    htch_asset skin;
    htch_pool drops;
    double weight;
    int64_t worth;
    uint8_t mode; /* "off", "on" */
} gear;

typedef void gear_hook(const htch_hook_event *event, void *user);

/* `on_spawn` may be NULL. */
htch_status register_gear(htch_world *world, gear_hook *on_spawn, htch_component *out);

#endif
