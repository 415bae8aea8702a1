/* The workloads of a game's frame, and their race against hand-written C. They use only the API of
 * the first release, so the same program can time any later library. */
#include "gameplay.h"

#include <stdio.h>
#include <stdlib.h>

#include "sections.h"

#define ROUNDS 25
#define STEPS 100000
#define FEW 1024
#define MANY 10000

const actor actor_defaults = {.velocity = {1, 2, 3}};

static const workload workloads[] = {
    {"async", USE_ASYNC, .pools = 1, .frames = 500, .steps = 200, .target = 3},
    {"hooks", USE_HOOKS, .pools = 1, .live = FEW, .frames = 1, .steps = STEPS, .target = 4},
    {"timer", USE_TIMER, .pools = 1, .live = FEW, .frames = 1, .steps = STEPS, .target = 5},
    {"recycle", USE_RECYCLE, .pools = 1, .live = FEW, .frames = 1, .steps = STEPS, .target = 4.5},
    {"children", USE_CHILDREN, .pools = 1, .live = FEW, .frames = 1, .steps = STEPS, .target = 6},
    {"global", USE_DRAW, .pools = 1, .live = MANY / TREE_SIZE, .frames = 10, .target = 1.5},
    {"type", USE_PLAIN, .pools = 1, .live = FEW, .frames = 1, .steps = STEPS,
     .has_asset_type = true, .target = 3},
    {"get", USE_GET, .pools = 1, .live = MANY, .frames = 1, .steps = STEPS, .target = 4.2},
    {"plain", USE_PLAIN, .pools = 1, .live = FEW, .frames = 1, .steps = STEPS},
    {"half", USE_MOVE, .pools = 1, .live = MANY, .frames = 10, .has_holes = true},
    {"pools", USE_MOVE, .pools = 200, .live = 10, .frames = 50},
};

const workload mixed_workload = {
    .name = "mixed",
    .mixes_uses = true,
    .pools = 40,
    .live = 100,
    .frames = 200,
    .steps = 25,
    .has_holes = true,
    .has_asset_type = true,
};

static uint32_t roll(uint64_t *seed, size_t sides) {
    *seed = (*seed * 6364136223846793005U) + 1442695040888963407U;
    return (uint32_t)((*seed >> 33) % sides);
}

void write_script(game_script *script, const workload *work) {
    script->work = *work;
    script->work.frames = scaled(work->frames);
    script->work.steps = scaled(work->steps);
    uint64_t seed = 1;
    for (size_t i = 0; i < SCRIPT_CHOICES; i++) {
        script->places[i] = (htch_vec3){(float)i, 2, 3};
        script->lifetimes[i] = (LONGEST_LIFETIME_FRAMES - 0.5 - roll(&seed, 50)) * FRAME_TIME;
    }
    const size_t steps = script->work.frames * script->work.steps;
    script->victims = must_allocate(steps + 1, sizeof *script->victims);
    for (size_t i = 0; i < steps && work->live > 0; i++) {
        script->victims[i] = roll(&seed, work->live);
    }
}

/* The best round of each side, in seconds. */
typedef struct round_times {
    double hatchery, hand;
} round_times;

static round_times play(const workload *work) {
    uint64_t hatchery_sum = 0;
    uint64_t hand_sum = 0;
    game_script script = {.hatchery_sum = &hatchery_sum, .hand_sum = &hand_sum};
    write_script(&script, work);
    const runner *const runners[] = {&gameplay_hatchery_runner, &gameplay_hand_runner};
    double best[2];
    race(runners, 2, &script, ROUNDS, best);
    free(script.victims);
    if (hatchery_sum != hand_sum || hand_sum == 0) {
        (void)fprintf(stderr, "bench: the two sides of \"%s\" saw different things\n", work->name);
        abort();
    }
    return (round_times){best[0], best[1]};
}

/* What a round does, in steps, or in instances for a workload that visits them all. */
static double items_in_round(const workload *work) {
    const size_t visited = work->live * (work->use == USE_DRAW ? TREE_SIZE : 1);
    return (double)(scaled(work->frames) * work->pools *
                    (work->steps > 0 ? scaled(work->steps) : visited));
}

void bench_gameplay(void) {
    report_title("A frame's work, as times hand-written C that gives the same sums");
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        const workload *work = &workloads[i];
        const round_times times = play(work);
        const double scale = 1e9 / items_in_round(work);
        char what[64];
        (void)snprintf(what, sizeof what, "%-9s %6.1f ns against %4.1f", work->name,
                       times.hatchery * scale, times.hand * scale);
        report(what, times.hatchery / times.hand, "x",
               (target){work->target > 0 ? AT_MOST : NO_TARGET, work->target});
    }
}

void bench_mixed(void) {
    const round_times times = play(&mixed_workload);
    report_title("A frame that mixes all of those, over 40 pools");
    report("one frame", 1e6 * times.hatchery / (double)scaled(mixed_workload.frames), "us",
           (target){0});
    report("as times hand-written C that gives the same sums", times.hatchery / times.hand, "x",
           (target){0});
}
