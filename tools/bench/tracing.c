/* What a trace costs a frame, and what its report costs. */
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "child.h"
#include "gameplay.h"
#include "inputs.h"
#include "sections.h"

#define ROUNDS 101
#define FRAMES_IN_AN_HOUR 216000

/* The worst case for a trace: the counts of every pool change in every frame. */
static const workload restless = {"restless", USE_ASYNC, .pools = 40, .frames = 200, .steps = 25};

static const char *trace_path(void) {
    static const char *path;
    path = path != NULL ? path : new_path();
    return path;
}

static void start_trace(htch_assets *assets) {
    require(htch_trace_start(assets, trace_path()) == HTCH_OK, "htch_trace_start");
}

static void compare_frames(const workload *work, const char *what) {
    uint64_t sums[2] = {0};
    game_script plain = {.hatchery_sum = &sums[0]};
    write_script(&plain, work);
    game_script traced = plain;
    traced.hatchery_sum = &sums[1];
    traced.prepare = start_trace;

    const runner *const runners[] = {&gameplay_hatchery_runner, &gameplay_hatchery_runner};
    double best[2];
    race_apart(runners, 2, (const void *const[]){&plain, &traced}, ROUNDS, best);
    free(plain.victims);
    require(sums[0] == sums[1], "playing the same game");

    char label[96];
    (void)snprintf(label, sizeof label, "%s, of %.0f us", what,
                   1e6 * best[0] / (double)plain.work.frames);
    report(label, 100 * (best[1] / best[0] - 1), "%", (target){AT_MOST, 3});
}

void bench_trace(void) {
    report_title("What a trace adds to a frame of 40 pools");
    compare_frames(&mixed_workload, "the mixed frame");
    compare_frames(&restless, "1,000 async spawns and despawns");
}

typedef struct report_cost {
    double trace_bytes, page_bytes;
    child_usage tool;
} report_cost;

static double size_of(const char *path) {
    uv_fs_t request;
    require(uv_fs_stat(NULL, &request, path, NULL) == 0, "uv_fs_stat");
    const double size = (double)request.statbuf.st_size;
    uv_fs_req_cleanup(&request);
    return size;
}

static report_cost report_on_play(size_t frames, const char *page) {
    const workload play = {"play", USE_ASYNC, .pools = 20, .frames = frames, .steps = 2};
    uint64_t sum = 0;
    game_script script = {.hatchery_sum = &sum, .prepare = start_trace};
    write_script(&script, &play);
    void *game = gameplay_hatchery_runner.set_up(&script);
    gameplay_hatchery_runner.round(game);
    gameplay_hatchery_runner.tear_down(game);
    free(script.victims);

    const char *const arguments[] = {BENCH_TOOL, "report", trace_path(), "-o", page, NULL};
    const child_usage tool = child_finish(child_start(arguments));
    return (report_cost){size_of(trace_path()), size_of(page), tool};
}

void bench_report(void) {
    report_title("An hour at 60 frames a second, with 20 pools that change in most frames");
    const char *page = new_path();
    const report_cost tenth = report_on_play(FRAMES_IN_AN_HOUR / 10, page);
    const report_cost hour = report_on_play(FRAMES_IN_AN_HOUR, page);
    report("the trace", hour.trace_bytes / 1e6, "MB", (target){0});
    report("its report", hour.page_bytes / 1e6, "MB", (target){AT_MOST, 5});
    report("making the report, in processor time", hour.tool.processor_seconds, "s", (target){0});
    report("the same, as times that for six minutes",
           hour.tool.processor_seconds / tenth.tool.processor_seconds, "x", (target){AT_MOST, 15});
    report("its peak memory, as times that for six minutes",
           hour.tool.peak_bytes / tenth.tool.peak_bytes, "x", (target){0});
}
