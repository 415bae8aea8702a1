/* hatchery's ways to churn. Statuses are summed as they come, and checked after the round. */
#include <stdlib.h>

#include "churn.h"

htch_vec3 churn_positions[BATCH_SIZE];

typedef struct churner {
    churn_work work;
    scene game;
    htch_instance *live;
} churner;

static void *set_up(const void *work) {
    churner *self = must_allocate(1, sizeof *self);
    self->work = *(const churn_work *)work;
    self->work.scene.prewarm = self->work.live;
    self->game = scene_open(&self->work.scene);
    self->live = scene_fill(&self->game, self->work.live);
    for (size_t i = 0; i < BATCH_SIZE; i++) {
        churn_positions[i] = (htch_vec3){(float)i, 2, 3};
    }
    return self;
}

static void tear_down(void *state) {
    churner *self = state;
    require(scene_live(&self->game) == self->work.live, "keeping the count of live objects");
    scene_close(&self->game);
    free(self->live);
    free(self);
}

static void spawn_at_round(void *state) {
    const churner *self = state;
    const churn_work work = self->work;
    const scene game = self->game;
    uint32_t failures = 0;
    for (size_t i = 0; i < work.pairs; i++) {
        htch_instance *victim = &self->live[work.victims[i]];
        failures |= htch_despawn(game.world, *victim);
        failures |= htch_spawn_at(game.world, game.pool, churn_position(i), victim);
    }
    require(failures == 0, "a spawn or despawn");
}

static inline void churn_with_desc(const churner *self, double auto_despawn) {
    const churn_work work = self->work;
    const scene game = self->game;
    uint32_t failures = 0;
    for (size_t i = 0; i < work.pairs; i++) {
        htch_instance *victim = &self->live[work.victims[i]];
        failures |= htch_despawn(game.world, *victim);
        const htch_spawn_desc desc = {.position = churn_position(i), .auto_despawn = auto_despawn};
        failures |= htch_spawn(game.world, game.pool, &desc, victim);
    }
    require(failures == 0, "a spawn or despawn");
}

static void spawn_desc_round(void *state) {
    churn_with_desc(state, 0);
}

static void spawn_timed_round(void *state) {
    churn_with_desc(state, 2);
}

static void recycle_round(void *state) {
    const churner *self = state;
    uint32_t failures = 0;
    for (size_t i = 0; i < self->work.pairs; i++) {
        failures |= htch_spawn_at(self->game.world, self->game.pool, churn_position(i), NULL);
    }
    require(failures == 0, "a recycling spawn");
}

static void spawn_many_round(void *state) {
    const churner *self = state;
    const churn_work work = self->work;
    const scene game = self->game;
    for (size_t done = 0; done < work.pairs; done += work.batch) {
        htch_instance *victims = &self->live[done % work.live];
        require(htch_despawn_many(game.world, victims, work.batch) == work.batch, "a despawn");
        const htch_status status =
            htch_spawn_many(game.world, game.pool, NULL, work.batch, churn_positions, victims);
        require(status == HTCH_OK, "a spawn");
    }
}

const runner spawn_at_runner = {"htch_spawn_at", set_up, spawn_at_round, tear_down};
const runner spawn_desc_runner = {"htch_spawn", set_up, spawn_desc_round, tear_down};
const runner spawn_timed_runner = {"htch_spawn with a timer", set_up, spawn_timed_round, tear_down};
const runner recycle_runner = {"recycling", set_up, recycle_round, tear_down};
const runner spawn_many_runner = {"htch_spawn_many", set_up, spawn_many_round, tear_down};
