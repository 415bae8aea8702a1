#include "timers.h"

#include <stdlib.h>
#include <uv.h>

#include "scene.h"
#include "sections.h"

#define LONGEST_DELAY_MS 10000

typedef struct timed {
    size_t count;
    uint32_t *delays; /* in ms */
    scene game;
    uv_loop_t loop;
    uv_timer_t *timers;
    size_t fired;
} timed;

static timed *make_timed(const void *work) {
    timed *self = must_allocate(1, sizeof *self);
    self->count = *(const size_t *)work;
    self->delays = shuffled_numbers(self->count);
    for (size_t i = 0; i < self->count; i++) {
        self->delays[i] = 1 + self->delays[i] % LONGEST_DELAY_MS;
    }
    return self;
}

static void *pool_set_up(const void *work) {
    timed *self = make_timed(work);
    self->game = scene_open(&(scene_desc){.prewarm = self->count});
    return self;
}

/* This pays for the spawns and despawns too, which the libuv side is spared. */
static void pool_round(void *state) {
    const timed *self = state;
    const scene game = self->game;
    for (size_t i = 0; i < self->count; i++) {
        const htch_spawn_desc desc = {.auto_despawn = self->delays[i] / 1000.0};
        htch_spawn(game.world, game.pool, &desc, NULL);
    }
    require(scene_live(&game) == self->count, "arming the timers");
    for (int frame = 0; frame < LONGEST_DELAY_MS * 60 / 1000; frame++) {
        htch_update(game.world, 1.0 / 60);
    }
    require(scene_live(&game) == 0, "expiring the timers");
}

static void pool_tear_down(void *state) {
    timed *self = state;
    scene_close(&self->game);
    free(self->delays);
    free(self);
}

static void *uv_set_up(const void *work) {
    timed *self = make_timed(work);
    require(uv_loop_init(&self->loop) == 0, "uv_loop_init");
    self->loop.data = self;
    self->timers = must_allocate(self->count, sizeof(uv_timer_t));
    for (size_t i = 0; i < self->count; i++) {
        uv_timer_init(&self->loop, &self->timers[i]);
    }
    return self;
}

static void on_timer(uv_timer_t *timer) {
    timed *self = timer->loop->data;
    self->fired++;
}

/* The loop's time is set back while the timers are armed, so that none has to be slept for. */
static void uv_round(void *state) {
    timed *self = state;
    self->fired = 0;
    self->loop.time = 0;
    for (size_t i = 0; i < self->count; i++) {
        uv_timer_start(&self->timers[i], on_timer, self->delays[i], 0);
    }
    uv_run(&self->loop, UV_RUN_DEFAULT);
    require(self->fired == self->count, "expiring the libuv timers");
}

static void uv_tear_down(void *state) {
    timed *self = state;
    for (size_t i = 0; i < self->count; i++) {
        uv_close((uv_handle_t *)&self->timers[i], NULL);
    }
    uv_run(&self->loop, UV_RUN_DEFAULT);
    require(uv_loop_close(&self->loop) == 0, "uv_loop_close");
    free(self->timers);
    free(self->delays);
    free(self);
}

const runner auto_despawn_runner = {"auto_despawn", pool_set_up, pool_round, pool_tear_down};
const runner uv_timer_runner = {"uv_timer_t", uv_set_up, uv_round, uv_tear_down};

void bench_timers(void) {
    const runner *const runners[] = {&auto_despawn_runner, &uv_timer_runner};
    const size_t count = scaled(1000000);
    double best[2];
    race(runners, 2, &count, 4, best);
    report_title("Arming and expiring 1,000,000 timers");
    report("auto_despawn, with its spawn and despawn", best[0] / (double)count * 1e9, "ns",
           (target){0});
    report("one uv_timer_t each", best[1] / (double)count * 1e9, "ns", (target){0});
    report("faster than uv_timer_t", best[1] / best[0], "x", (target){AT_LEAST, 15});
}
