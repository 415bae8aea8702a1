/* How long htch_update takes in a game that keeps changing levels, at 60 frames a second and with
 * the default settings. A level streams its textures in and prewarms a pool, and then releases it
 * all. Only frames in which some of that is under way are counted. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <uv.h>

#include "inputs.h"
#include "meter.h"
#include "scene.h"
#include "sections.h"

#define FRAME_SECONDS (1.0 / 60)
#define DEFAULT_BUDGET 0.002
#define TEXTURE_BYTES 300000000
#define OBJECTS 100000
/* Of the PNGs, to have that many bytes of pixels. */
#define COPIES 3
#define TENFOLD_NEEDS_BYTES ((uint64_t)6 << 30)
#define KEYS_MAX 65536
#define FRAMES_WANTED 1000
#define FRAMES_MAX ((size_t)1 << 16)

typedef struct level {
    scene game;
    char *keys[KEYS_MAX];
    htch_asset textures[KEYS_MAX];
    size_t key_count, loaded_count;
    uint32_t objects;
    bool is_open;
    double updates[FRAMES_MAX], processor_times[FRAMES_MAX];
    size_t frame_count;
} level;

/* Times are in budgets. */
typedef struct outcome {
    double median, percentile_99, longest, processor_percentile_99;
    double frames_per_level, resident_growth;
} outcome;

static bool choose_key(const char *key, void *user) {
    level *self = user;
    require(self->key_count < KEYS_MAX, "listing the textures");
    self->keys[self->key_count++] = strdup(key);
    return true;
}

/* Keeps the first keys that have `bytes` of pixels between them. */
static void choose_textures(level *self, size_t bytes) {
    htch_assets *assets = self->game.assets;
    htch_list(assets, "**.png", choose_key, self);
    size_t chosen = 0;
    while (chosen < self->key_count && htch_assets_get_stats(assets).bytes < bytes) {
        require(htch_load(assets, self->keys[chosen++], NULL) == HTCH_OK, "htch_load");
    }
    require(is_smoke_test || htch_assets_get_stats(assets).bytes >= bytes, "finding enough PNGs");
    while (self->key_count > chosen) {
        free(self->keys[--self->key_count]);
    }
}

/* This leaves out the time for which the system ran something else. */
static double processor_seconds(void) {
    struct timespec time;
    require(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) == 0, "clock_gettime");
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void run_frame(level *self) {
    const double processor_start = processor_seconds();
    const double start = seconds_now();
    require(htch_update(self->game.world, FRAME_SECONDS) == HTCH_OK, "htch_update");
    const double spent = seconds_now() - start;
    require(self->frame_count < FRAMES_MAX, "ending the level");
    self->processor_times[self->frame_count] = processor_seconds() - processor_start;
    self->updates[self->frame_count++] = spent;
    uv_sleep((unsigned)lround(fmax(FRAME_SECONDS - spent, 0) * 1e3));
}

static void on_texture(const htch_load_event *event, void *user) {
    level *self = user;
    require(event->status == HTCH_OK, "loading a texture");
    self->textures[self->loaded_count++] = event->asset;
}

static void on_open(const htch_open_event *event, void *user) {
    require(event->status == HTCH_OK, "opening the pool");
    ((level *)user)->is_open = true;
}

static void load_level(level *self) {
    const scene *game = &self->game;
    const htch_open_desc open = {on_open, self, .prewarm = self->objects};
    require(htch_pool_open(game->world, game->pool, &open) == HTCH_OK, "htch_pool_open");
    const htch_load_desc load = {.on_complete = on_texture, .user = self};
    for (size_t i = 0; i < self->key_count; i++) {
        require(htch_load_async(game->assets, self->keys[i], &load, NULL) == HTCH_OK, "a load");
    }
    while (!self->is_open || self->loaded_count < self->key_count) {
        run_frame(self);
    }
}

/* Nothing is freed here: that is left to the updates. */
static void release_level(level *self) {
    const scene *game = &self->game;
    while (self->loaded_count > 0) {
        htch_asset_release(game->assets, self->textures[--self->loaded_count]);
    }
    htch_pool_close(game->world, game->pool);
    self->is_open = false;
    htch_assets_add_weight(game->assets, INT16_MAX);
    while (htch_assets_get_stats(game->assets).loaded > 0 ||
           htch_pool_get_stats(game->world, game->pool).bytes > 0) {
        run_frame(self);
    }
}

static double budgets_at_percentile(double *times, size_t count, size_t percent) {
    return percentile(times, count, percent) / DEFAULT_BUDGET;
}

static outcome play_levels(level *self) {
    const double resident_before = resident_bytes();
    double resident_most = 0;
    size_t levels = 0;
    for (self->frame_count = 0; self->frame_count < scaled(FRAMES_WANTED); levels++) {
        load_level(self);
        resident_most = fmax(resident_most, resident_bytes());
        release_level(self);
    }
    const size_t count = self->frame_count;
    return (outcome){
        .median = budgets_at_percentile(self->updates, count, 50),
        .percentile_99 = budgets_at_percentile(self->updates, count, 99),
        .longest = budgets_at_percentile(self->updates, count, 100),
        .processor_percentile_99 = budgets_at_percentile(self->processor_times, count, 99),
        .frames_per_level = (double)count / (double)levels,
        .resident_growth = resident_most - resident_before,
    };
}

static outcome play(size_t scale) {
    level *self = must_allocate(1, sizeof *self);
    self->game = scene_open(&(scene_desc){.policy = {.memory_release_ttl = FRAME_SECONDS / 2}});
    self->objects = (uint32_t)(scale * scaled(OBJECTS));
    mount_copies(self->game.assets, png_zip(), scale * COPIES);
    choose_textures(self, scale * scaled(TEXTURE_BYTES));
    release_level(self);

    const outcome result = play_levels(self);
    scene_close(&self->game);
    for (size_t i = 0; i < self->key_count; i++) {
        free(self->keys[i]);
    }
    free(self);
    return result;
}

static void compare_with_tenfold(const outcome *usual) {
    if (uv_get_total_memory() < TENFOLD_NEEDS_BYTES) {
        report("ten times both: the 6 GiB of memory for it", NAN, "", (target){0});
        return;
    }
    const outcome tenfold = play(10);
    report("ten times both: 99th percentile", tenfold.percentile_99, "x", (target){0});
    report("the same in processor time", tenfold.processor_percentile_99, "x", (target){0});
    report("ten times both: frames", tenfold.frames_per_level / usual->frames_per_level, "x",
           (target){0});
    report("ten times both: resident growth", tenfold.resident_growth / usual->resident_growth, "x",
           (target){0});
}

void bench_frames(void) {
    report_title("htch_update while 300 MB of PNGs load, 100,000 objects prewarm, and all goes");
    if (png_zip() == NULL) {
        report("the images", NAN, "", (target){0});
        return;
    }
    const outcome usual = play(1);
    report("median, as times the budget of 2 ms", usual.median, "x", (target){0});
    report("99th percentile", usual.percentile_99, "x", (target){AT_MOST, 1.2});
    report("the same in processor time", usual.processor_percentile_99, "x", (target){0});
    report("longest", usual.longest, "x", (target){0});
    report("frames for each level", usual.frames_per_level, "", (target){0});
    report("resident growth with a level loaded", usual.resident_growth / 1e6, "MB", (target){0});
    compare_with_tenfold(&usual);
}
