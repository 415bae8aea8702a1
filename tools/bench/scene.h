/* A world with one opened pool of the benchmark's object: a transform and a 64-byte component. */
#ifndef BENCH_SCENE_H
#define BENCH_SCENE_H

#include <hatchery/hatchery.h>

#include "race.h"

typedef struct body {
    float velocity[3];
    float rest[13];
} body;

/* The same object, for the peers. */
typedef struct plain_object {
    htch_transform transform;
    body motion;
} plain_object;

#ifdef __cplusplus
extern "C" {
#endif

extern const plain_object object_template;

typedef struct scene_desc {
    size_t prewarm;
    const char *prefab; /* default: one body */
    bool has_hooks;
    htch_policy policy;
    const htch_allocator *allocator;
} scene_desc;

typedef struct scene {
    htch_assets *assets;
    htch_world *world;
    htch_pool pool;
    htch_component motion;
} scene;

scene scene_open(const scene_desc *desc);
/* Opens one more pool of the default prefab. */
htch_pool scene_add_pool(const scene *game, size_t number, uint32_t prewarm);
/* Returns the instances in random order, for the caller to free. */
htch_instance *scene_fill(const scene *game, size_t count);
uint32_t scene_live(const scene *game);
void scene_close(const scene *game);

#ifdef __cplusplus
}
#endif

#endif
