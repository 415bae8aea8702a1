/* Churn: with so many objects live, end some in random order and make as many again. Everyone
 * copies the template into each new object and sets its position. */
#ifndef BENCH_CHURN_H
#define BENCH_CHURN_H

#include "scene.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct churn_work {
    size_t live;
    size_t pairs; /* of a despawn and a spawn, in one round; a multiple of `batch` */
    /* Victims are taken this many at a time from an array in random order, which `live` fills a
     * whole number of times. */
    size_t batch;
    /* For a batch of one: where in that array each victim is. */
    const uint32_t *victims;
    scene_desc scene;
} churn_work;

#define BATCH_SIZE 256

/* Stands for the game's code between two calls, which no compiler can see through. Without it an
 * inline free list is optimised away. */
static inline void game_code(void) {
    __asm__ volatile("" ::: "memory");
}

/* Everyone reads positions from memory, as a game reads them from its other objects. */
extern htch_vec3 churn_positions[BATCH_SIZE];

static inline htch_vec3 churn_position(size_t i) {
    return churn_positions[i % BATCH_SIZE];
}

extern const runner floor_runner, malloc_runner, mimalloc_runner, entt_runner, boost_runner;
extern const runner spawn_at_runner, spawn_desc_runner, spawn_timed_runner, recycle_runner;
extern const runner spawn_many_runner;

#ifdef __cplusplus
}
#endif

#endif
