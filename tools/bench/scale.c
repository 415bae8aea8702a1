/* Whether the cost follows the work: at ten times the size, and among many pools that are idle. */
#include <stdlib.h>

#include "churn.h"
#include "memory.h"
#include "sections.h"
#include "timers.h"

#define BUSY_POOLS 10
#define FRAMES 2000

typedef struct crowd {
    scene game;
    htch_pool busy[BUSY_POOLS];
} crowd;

/* Half of the others are open, and half are counting down to a release that is far off. */
static crowd *gather_crowd(size_t pool_count) {
    crowd *self = must_allocate(1, sizeof *self);
    self->game = scene_open(&(scene_desc){.policy = {.memory_release_ttl = 1e9}});
    htch_pool *pools = must_allocate(pool_count, sizeof *pools);
    for (size_t i = 0; i < pool_count; i++) {
        pools[i] = scene_add_pool(&self->game, i, 4);
    }
    require(htch_wait(self->game.world, HTCH_FOREVER) == HTCH_OK, "opening the pools");
    for (size_t i = 0; i < pool_count; i++) {
        if (i < BUSY_POOLS) {
            self->busy[i] = pools[i];
        } else if (i % 2 == 0) {
            htch_pool_close(self->game.world, pools[i]);
        }
    }
    free(pools);
    return self;
}

static void *crowd_set_up(const void *work) {
    return gather_crowd(*(const size_t *)work);
}

static void crowd_round(void *state) {
    const crowd *self = state;
    const htch_spawn_desc desc = {.auto_despawn = 0.05};
    for (int frame = 0; frame < FRAMES; frame++) {
        for (size_t i = 0; i < BUSY_POOLS; i++) {
            require(htch_spawn_async(self->game.world, self->busy[i], &desc, NULL) == HTCH_OK,
                    "a spawn");
        }
        htch_update(self->game.world, 1.0 / 60);
    }
}

static void crowd_tear_down(void *state) {
    crowd *self = state;
    scene_close(&self->game);
    free(self);
}

static double crowded_update_ratio(size_t pool_count) {
    static const runner own = {"hatchery", crowd_set_up, crowd_round, crowd_tear_down};
    static const size_t few = BUSY_POOLS;
    const runner *const runners[] = {&own, &own};
    double best[2];
    race_apart(runners, 2, (const void *[]){&pool_count, &few}, 20, best);
    return best[0] / best[1];
}

/* Seconds for each item: of hatchery, then of its reference. */
typedef struct item_times {
    double own, reference;
} item_times;

static item_times batch_times(size_t size) {
    const runner *const runners[] = {&spawn_many_runner, &floor_runner};
    const size_t live = size / BATCH_SIZE * BATCH_SIZE;
    double best[2];
    race(runners, 2, &(churn_work){.live = live, .pairs = live, .batch = BATCH_SIZE}, 3, best);
    return (item_times){best[0] / (double)live, best[1] / (double)live};
}

static double timer_time(size_t count) {
    const runner *const runners[] = {&auto_despawn_runner};
    double best = 0;
    race(runners, 1, &count, 2, &best);
    return best / (double)count;
}

void bench_scale(void) {
    report_title("A frame with 10 busy pools, as times a world that has only those");
    report("among 10,000 pools", crowded_update_ratio(scaled(10000)), "x", (target){0});
    report("among 100,000 pools", crowded_update_ratio(scaled(100000)), "x", (target){0});

    const size_t size = scaled(1000000);
    const item_times small = batch_times(size);
    const item_times large = batch_times(10 * size);
    report_title("The cost for each object with 10,000,000, as times that with 1,000,000");
    report("despawns and spawns by 256", large.own / small.own, "x", (target){0});
    report("the same for the floor", large.reference / small.reference, "x", (target){0});
    report("timers", timer_time(10 * size) / timer_time(size), "x", (target){0});
    report("bookkeeping, with a timer and a group",
           bookkeeping_bytes(10 * size, true) / bookkeeping_bytes(size, true), "x", (target){0});
}
