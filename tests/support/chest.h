/* The component "chest", which has a field of every kind, for the tests of values. */
#ifndef HTCH_SUPPORT_CHEST_H
#define HTCH_SUPPORT_CHEST_H

#include "support/game.h"

typedef struct loot {
    const char *name; /* default "junk" */
    int32_t weight;   /* default 1 */
    htch_asset icon;  /* a texture */
    htch_pool drop;
    htch_items tags; /* of strings */
} loot;

typedef struct chest {
    bool is_open;
    int8_t tilt;
    uint64_t seed;
    float mass; /* default 5 */
    double age;
    const char *label; /* default "chest" */
    uint8_t wood;      /* "oak" or "pine" */
    uint8_t tint[4];
    htch_asset image; /* a texture */
    htch_asset sound; /* of any type */
    htch_pool next;
    htch_instance key;
    htch_instance guards[2];
    htch_items loot; /* of loot */
    htch_items odds; /* of floats */
    struct {
        int32_t pins; /* default 3 */
        const char *maker;
    } lock;
    void *voice;      /* kept */
    uint32_t scratch; /* not a field */
} chest;

/* A prefab's members for a chest with these fields. */
#define CHEST(fields) "'components': {'chest': {" fields "}}"

extern htch_component chest_id;

/* Registers it with the game's world, and describes its lists. It stops at the first failure. */
htch_status register_chest(void);
chest *chest_of(htch_instance instance);
const loot *loot_of(htch_instance instance, size_t index);

/* Single quotes stand for double ones, in both directions. `format` is printf's. */
htch_status set_json(htch_instance instance, const char *format, ...);
htch_status try_get_json(htch_instance instance);
/* It must succeed. The text is good until the next get. */
const char *get_json(htch_instance instance);

#endif
