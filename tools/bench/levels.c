/* Spawning and saving a scene, against parsing its JSON and making its plain spawns. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "meter.h"
#include "scene.h"
#include "sections.h"

#define ENTRY_SIZE_MAX 160
#define ROUNDS 20

typedef struct level {
    scene game;
    size_t count;
    meter memory;
    htch_allocator allocator;
} level;

/* Each entry overrides two values: its position and its velocity. */
static void put_level(const level *self, const char *key, int version) {
    char *text = must_allocate(self->count + 1, ENTRY_SIZE_MAX);
    int size = snprintf(text, ENTRY_SIZE_MAX, "{\"hatchery_scene\": %d, \"instances\": [", version);
    for (size_t i = 0; i < self->count; i++) {
        size +=
            snprintf(text + size, ENTRY_SIZE_MAX,
                     "\n{\"prefab\": \"@object.prefab\", \"transform\": {\"position\": "
                     "[%zu.5, %zu]}, \"components\": {\"body\": {\"velocity\": [%zu, 0.25, 0]}}},",
                     i % 997, i / 997, i % 13);
    }
    size += snprintf(text + size, ENTRY_SIZE_MAX, "]}");
    require(htch_put(self->game.assets, key, text, (size_t)size) == HTCH_OK, "htch_put");
    free(text);
}

static level *open_level(size_t count, bool is_metered) {
    level *self = must_allocate(1, sizeof *self);
    self->count = count;
    self->allocator = meter_allocator(&self->memory);
    self->game = scene_open(
        &(scene_desc){.prewarm = count, .allocator = is_metered ? &self->allocator : NULL});
    put_level(self, "level.scene", 1);
    /* A scene of an unknown version is read and parsed, and then refused before anything else. */
    put_level(self, "parsed.scene", 1000);
    return self;
}

static void *set_up(const void *count) {
    return open_level(*(const size_t *)count, false);
}

static void tear_down(void *state) {
    level *self = state;
    scene_close(&self->game);
    free(self);
}

static void note_status(const htch_scene_event *event, void *user) {
    *(htch_status *)user = event->status;
}

static htch_status load(const level *self, const char *key) {
    htch_status status = HTCH_TIMED_OUT;
    const htch_scene_desc desc = {.on_complete = note_status, .user = &status};
    require(htch_scene_spawn(self->game.world, key, &desc) == HTCH_OK &&
                htch_wait(self->game.world, HTCH_FOREVER) == HTCH_OK,
            "asking for the scene");
    return status;
}

static void spawn_round(void *state) {
    const level *self = state;
    htch_despawn_all(self->game.world);
    require(load(self, "level.scene") == HTCH_OK, "spawning the scene");
}

static void reference_round(void *state) {
    const level *self = state;
    htch_despawn_all(self->game.world);
    require(load(self, "parsed.scene") == HTCH_UNSUPPORTED, "parsing the scene");
    for (size_t i = 0; i < self->count; i++) {
        require(htch_spawn(self->game.world, self->game.pool, NULL, NULL) == HTCH_OK, "a spawn");
    }
}

static void *set_up_spawned(const void *count) {
    level *self = set_up(count);
    spawn_round(self);
    return self;
}

static void note_size(const char *text, size_t size, void *user) {
    (void)text;
    *(size_t *)user = size;
}

static void save_round(void *state) {
    const level *self = state;
    size_t size = 0;
    require(htch_scene_save(self->game.world, NULL, note_size, &size) == HTCH_OK &&
                size > self->count,
            "saving");
}

static double peak_bytes(size_t count) {
    level *self = open_level(count, true);
    const size_t before = self->memory.bytes;
    self->memory.peak = before;
    spawn_round(self);
    save_round(self);
    const double peak = (double)(self->memory.peak - before);
    tear_down(self);
    return peak;
}

/* It counts the worker and the owning thread together, and not the waits between them. */
static double processor_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

void bench_levels(void) {
    static const runner spawning = {"spawn", set_up, spawn_round, tear_down};
    static const runner saving = {"save", set_up_spawned, save_round, tear_down};
    static const runner reference = {"parse and spawn", set_up, reference_round, tear_down};
    const runner *const runners[] = {&spawning, &saving, &reference};
    const size_t count = scaled(10000);
    const size_t more = 10 * count;
    double usual[3];
    double large[2];
    race_by(processor_seconds, runners, 3, (const void *[]){&count, &count, &count}, ROUNDS, usual);
    race_by(processor_seconds, runners, 2, (const void *[]){&more, &more}, ROUNDS / 4, large);

    report_title("A scene of 10,000 entries with two values each, in processor time");
    report("spawning it", usual[0] * 1e3, "ms", (target){0});
    report("as times parsing it and plain spawns", usual[0] / usual[2], "x",
           (target){AT_MOST, 1.5});
    report("saving, as times spawning", usual[1] / usual[0], "x", (target){AT_MOST, 1});
    report("ten times the entries: spawning", large[0] / usual[0], "x", (target){AT_MOST, 15});
    report("ten times the entries: saving", large[1] / usual[1], "x", (target){AT_MOST, 15});
    report("ten times the entries: memory", peak_bytes(more) / peak_bytes(count), "x",
           (target){AT_MOST, 15});
}
