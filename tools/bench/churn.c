#include "churn.h"

#include <stdlib.h>

#include "meter.h"
#include "sections.h"

#define SMALL_POOL 1000
#define SMALL_ROUNDS 200

static churn_work single_calls(uint32_t live) {
    churn_work work = {.live = live, .pairs = scaled(50000), .batch = 1};
    uint32_t *victims = shuffled_numbers(work.pairs);
    for (size_t i = 0; i < work.pairs; i++) {
        victims[i] %= live;
    }
    work.victims = victims;
    return work;
}

static void report_times(const runner *const *runners, size_t count, const double *best,
                         const churn_work *work) {
    for (size_t i = 0; i < count; i++) {
        report(runners[i]->name, best[i] / (double)work->pairs * 1e9, "ns", (target){0});
    }
}

static double tenfold_cost(void) {
    const runner *const runners[] = {&spawn_at_runner, &spawn_at_runner};
    const churn_work small = single_calls(SMALL_POOL);
    const churn_work large = single_calls(10 * SMALL_POOL);
    double best[2];
    race_apart(runners, 2, (const void *[]){&small, &large}, SMALL_ROUNDS, best);
    free((void *)small.victims);
    free((void *)large.victims);
    return best[1] / best[0];
}

void bench_churn(void) {
    enum {
        AT,
        DESC,
        FLOOR,
        ENTT,
        MALLOC,
        MIMALLOC,
        BOOST,
        COUNT
    };
    const runner *const runners[COUNT] = {&spawn_at_runner, &spawn_desc_runner, &floor_runner,
                                          &entt_runner,     &malloc_runner,     &mimalloc_runner,
                                          &boost_runner};
    const churn_work work = single_calls(SMALL_POOL);
    double best[COUNT];
    race(runners, COUNT, &work, SMALL_ROUNDS, best);
    free((void *)work.victims);

    report_title("One despawn and one spawn, 1,000 live");
    report_times(runners, COUNT, best, &work);
    report("htch_spawn_at: times the floor", best[AT] / best[FLOOR], "x", (target){AT_MOST, 4});
    report("htch_spawn_at: faster than EnTT", best[ENTT] / best[AT], "x", (target){AT_LEAST, 4.5});
    report("htch_spawn: faster than EnTT", best[ENTT] / best[DESC], "x", (target){AT_LEAST, 4});
    report("htch_spawn_at: faster than malloc", best[MALLOC] / best[AT], "x", (target){0});
    report("htch_spawn_at: faster than mimalloc", best[MIMALLOC] / best[AT], "x", (target){0});
    report("htch_spawn_at: faster than Boost.Pool", best[BOOST] / best[AT], "x", (target){0});
    report("htch_spawn_at: the cost with 10,000 live, as times that", tenfold_cost(), "x",
           (target){0});
}

void bench_batches(void) {
    enum {
        MANY,
        FLOOR,
        MALLOC,
        MIMALLOC,
        ENTT,
        BOOST,
        COUNT
    };
    const runner *const runners[COUNT] = {&spawn_many_runner, &floor_runner, &malloc_runner,
                                          &mimalloc_runner,   &entt_runner,  &boost_runner};
    const size_t live = scaled(1000000) / BATCH_SIZE * BATCH_SIZE;
    const churn_work work = {.live = live, .pairs = live, .batch = BATCH_SIZE};
    double best[COUNT];
    race(runners, COUNT, &work, 12, best);

    report_title("Despawns and spawns by 256, 1,000,000 live");
    report_times(runners, COUNT, best, &work);
    report("times the floor", best[MANY] / best[FLOOR], "x", (target){AT_MOST, 1.5});
    report("faster than malloc", best[MALLOC] / best[MANY], "x", (target){AT_LEAST, 3});
    report("faster than mimalloc", best[MIMALLOC] / best[MANY], "x", (target){AT_LEAST, 3});
    report("faster than EnTT", best[ENTT] / best[MANY], "x", (target){0});
    report("faster than Boost.Pool", best[BOOST] / best[MANY], "x", (target){0});
}

static void race_feature(const char *what, const runner *featured, scene_desc desc) {
    const runner *const runners[] = {featured, &spawn_at_runner};
    const churn_work plain = single_calls(SMALL_POOL);
    churn_work work = plain;
    work.scene = desc;
    double best[2];
    race_apart(runners, 2, (const void *[]){&work, &plain}, SMALL_ROUNDS / 4, best);
    free((void *)work.victims);
    report(what, best[0] / best[1], "x", (target){0});
}

void bench_features(void) {
    static const char with_children[] = "{\"components\": {\"body\": {}}, \"children\": {"
                                        "\"a\": {\"components\": {\"body\": {}}},"
                                        "\"b\": {\"components\": {\"body\": {}}}}}";
    const htch_policy recycling = {.max = SMALL_POOL, .when_full = HTCH_WHEN_FULL_RECYCLE};
    report_title("The cost of features, as times a plain despawn and spawn");
    race_feature("a timer, set and cancelled", &spawn_timed_runner, (scene_desc){0});
    race_feature("on_spawn and on_despawn", &spawn_at_runner, (scene_desc){.has_hooks = true});
    meter unread = {0};
    const htch_allocator own = meter_allocator(&unread);
    race_feature("a game's own allocator or asset type", &spawn_at_runner,
                 (scene_desc){.allocator = &own});
    race_feature("two children", &spawn_at_runner, (scene_desc){.prefab = with_children});
    race_feature("recycling", &recycle_runner, (scene_desc){.policy = recycling});
}
