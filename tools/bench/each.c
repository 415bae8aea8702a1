/* Moves every object by its velocity: through htch_each, and in a packed array. */
#include <stdlib.h>

#include "scene.h"
#include "sections.h"

#define STEP 0.016F

typedef struct each_work {
    size_t active, objects;
} each_work;

typedef struct packed_array {
    plain_object *objects;
    size_t count;
} packed_array;

static inline void move(htch_transform *transform, const body *motion) {
    transform->position.x += motion->velocity[0] * STEP;
    transform->position.y += motion->velocity[1] * STEP;
    transform->position.z += motion->velocity[2] * STEP;
}

static void *array_set_up(const void *work) {
    packed_array *self = must_allocate(1, sizeof *self);
    self->count = ((const each_work *)work)->active;
    self->objects = must_allocate(self->count, sizeof(plain_object));
    for (size_t i = 0; i < self->count; i++) {
        self->objects[i] = object_template;
    }
    return self;
}

static void array_round(void *state) {
    const packed_array *self = state;
    for (size_t i = 0; i < self->count; i++) {
        move(&self->objects[i].transform, &self->objects[i].motion);
    }
}

static void array_tear_down(void *state) {
    packed_array *self = state;
    free(self->objects);
    free(self);
}

static void *pool_set_up(const void *given) {
    const each_work *work = given;
    scene *game = must_allocate(1, sizeof *game);
    *game = scene_open(&(scene_desc){.prewarm = work->objects});
    htch_instance *instances = scene_fill(game, work->objects);
    htch_despawn_many(game->world, instances, work->objects - work->active);
    require(scene_live(game) == work->active, "thinning the pool");
    free(instances);
    return game;
}

static void move_batch(const htch_batch *batch, void *user) {
    for (size_t i = 0; i < batch->count; i++) {
        move(htch_batch_transform(batch, i), htch_batch_data(batch, 0, i));
    }
    *(size_t *)user += batch->count;
}

static void pool_round(void *state) {
    const scene *game = state;
    size_t visited = 0;
    htch_each(game->world, &(htch_query){.with = {game->motion}}, move_batch, &visited);
    require(visited == scene_live(game), "visiting every instance");
}

static void pool_tear_down(void *state) {
    scene_close(state);
    free(state);
}

static double times_packed_array(size_t active, size_t objects) {
    static const runner pool = {"htch_each", pool_set_up, pool_round, pool_tear_down};
    static const runner array = {"array", array_set_up, array_round, array_tear_down};
    const runner *const runners[] = {&pool, &array};
    double best[2];
    race(runners, 2, &(each_work){scaled(active), scaled(objects)}, 300, best);
    return best[0] / best[1];
}

void bench_each(void) {
    report_title("htch_each over 100,000 active, as times a packed array");
    report("a full pool", times_packed_array(100000, 100000), "x", (target){AT_MOST, 1.3});
    report("a half-full pool", times_packed_array(100000, 200000), "x", (target){0});
    report("a full pool of 1,000,000", times_packed_array(1000000, 1000000), "x", (target){0});
}
