/* Whether time and memory follow the size of the input. A round starts with nothing, makes one kind
 * of input, uses it and shuts down. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "meter.h"
#include "scene.h"
#include "sections.h"

#define ITEM_SIZE_MAX 96

/* The text before a list, each numbered item of it in two halves, and the text after it. */
typedef struct list_text {
    const char *before, *item_start, *item_end, *after;
} list_text;

static void put_list(const scene *game, const char *key, list_text list, size_t count) {
    char *text = must_allocate(count + 2, ITEM_SIZE_MAX);
    char *end = text + sprintf(text, "%s", list.before);
    for (size_t i = 0; i < count; i++) {
        end += sprintf(end, "%s%zu%s,", list.item_start, i, list.item_end);
    }
    end += sprintf(end, "%s", list.after);
    require(htch_put(game->assets, key, text, (size_t)(end - text)) == HTCH_OK, "htch_put");
    free(text);
}

static void load(const scene *game, const char *key) {
    htch_asset asset;
    require(htch_load(game->assets, key, &asset) == HTCH_OK, "htch_load");
    htch_asset_release(game->assets, asset);
}

static void wait_for_all(const scene *game) {
    require(htch_wait(game->world, HTCH_FOREVER) == HTCH_OK, "htch_wait");
}

static void put_numbered_files(const scene *game, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "%zu.txt", i);
        require(htch_put(game->assets, key, key, strlen(key)) == HTCH_OK, "htch_put");
    }
}

static void use_frames(const scene *game, size_t count) {
    static const uint8_t one_pixel_tga[18 + 4] = {[2] = 2, [12] = 1, [14] = 1, [16] = 32};
    require(htch_put(game->assets, "page.tga", one_pixel_tga, sizeof one_pixel_tga) == HTCH_OK,
            "htch_put");
    const list_text sheet = {
        .before = "{\"meta\": {\"image\": \"page.tga\"}, \"frames\": {",
        .item_start = "\"",
        .item_end = "\": {\"frame\": {\"x\": 0, \"y\": 0, \"w\": 1, \"h\": 1}}",
        .after = "}}",
    };
    put_list(game, "sheet.json", sheet, count);
    load(game, "sheet.json#*");
}

static void use_fields(const scene *game, size_t count) {
    const list_text base = {"{\"components\": {\"c\": {", "\"", "\": 1", "}}}"};
    list_text variant = base;
    variant.before = "{\"base\": \"@base.prefab\", \"components\": {\"c\": {";
    put_list(game, "base.prefab", base, count);
    put_list(game, "variant.prefab", variant, count);
    load(game, "variant.prefab");
}

static void use_references(const scene *game, size_t count) {
    const list_text prefab = {"{\"components\": {\"c\": {\"all\": [", "\"@", ".txt\"", "]}}}"};
    put_numbered_files(game, count);
    put_list(game, "user.prefab", prefab, count);
    load(game, "user.prefab");
}

static void use_pending_loads(const scene *game, size_t count) {
    put_numbered_files(game, count);
    for (size_t i = 0; i < count; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "%zu.txt", i);
        require(htch_load_async(game->assets, key, NULL, NULL) == HTCH_OK, "htch_load_async");
    }
    wait_for_all(game);
    require(htch_assets_get_stats(game->assets).loaded > count, "loading");
}

static void use_pending_spawns(const scene *game, size_t count) {
    const htch_pool cold = scene_add_pool(game, 0, 0);
    for (size_t i = 0; i < count; i++) {
        require(htch_spawn_async(game->world, cold, NULL, NULL) == HTCH_OK, "htch_spawn_async");
    }
    wait_for_all(game);
    require(htch_pool_get_stats(game->world, cold).live == count, "spawning");
}

static void use_pools(const scene *game, size_t count) {
    htch_pool last = {0};
    for (size_t i = 0; i < count; i++) {
        last = scene_add_pool(game, i, 1);
    }
    wait_for_all(game);
    require(htch_pool_get_stats(game->world, last).idle == 1, "opening");
}

typedef struct input_kind {
    const char *name;
    void (*use)(const scene *game, size_t count);
} input_kind;

typedef struct trial {
    const input_kind *kind;
    size_t count;
    meter memory;
} trial;

/* The work is a pointer to the trial, which counts as it runs. */
static void *take_trial(const void *work) {
    return *(trial *const *)work;
}

static void run_trial(void *state) {
    trial *self = state;
    const htch_allocator allocator = meter_allocator(&self->memory);
    const scene game = scene_open(&(scene_desc){.allocator = &allocator});
    self->kind->use(&game, self->count);
    scene_close(&game);
}

static void check_nothing_is_left(void *state) {
    const trial *self = state;
    require(self->memory.bytes == 0, "freeing everything");
}

static void report_growth(const input_kind *kind) {
    static const runner own = {"hatchery", take_trial, run_trial, check_nothing_is_left};
    const runner *const runners[] = {&own, &own};
    trial small = {.kind = kind, .count = scaled(10000)};
    trial large = {.kind = kind, .count = 10 * small.count};
    double best[2];
    trial *const trials[] = {&small, &large};
    race_apart(runners, 2, (const void *[]){&trials[0], &trials[1]}, 3, best);

    char what[64];
    (void)snprintf(what, sizeof what, "%s: time", kind->name);
    report(what, best[1] / best[0], "x", (target){0});
    (void)snprintf(what, sizeof what, "%s: peak memory", kind->name);
    report(what, (double)large.memory.peak / (double)small.memory.peak, "x", (target){0});
}

void bench_growth(void) {
    static const input_kind kinds[] = {
        {"frames of a sheet", use_frames},          {"fields of a variant", use_fields},
        {"references of a prefab", use_references}, {"pending loads", use_pending_loads},
        {"pending spawns", use_pending_spawns},     {"pools", use_pools},
    };
    report_title("The cost of 100,000, as times that of 10,000");
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++) {
        report_growth(&kinds[i]);
    }
}
