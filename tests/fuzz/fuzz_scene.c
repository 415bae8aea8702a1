/* The input is a scene, spawned strictly and leniently in a world that has a few prefabs. A failure
 * must leave nothing live. After a success the world's save must spawn, and save as the same text.
 * A check must pass a scene that spawns, and must survive the same text as a prefab. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "support/gear.h"
#include "support/test_allocator.h"
#include "support/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const files[][2] = {
    {"coin.prefab", "{\"components\": {\"gear\": {}}, \"pool\": {\"max\": 4, \"when_full\": "
                    "\"recycle\", \"auto_despawn\": 2}}"},
    {"ship.prefab", "{\"components\": {\"gear\": {\"target\": \"#/light\"}}, \"children\": "
                    "{\"light\": {}, \"turret\": {\"children\": {\"barrel\": {\"base\": "
                    "\"@coin.prefab\"}}}}}"},
    {"notes.txt", "text"},
};

static void require(bool condition, const char *what) {
    if (!condition) {
        (void)fprintf(stderr, "%s (%s)\n", what, htch_last_error());
        abort();
    }
}

static void ignore_log(htch_log_level level, const char *message, void *user) {
    (void)level;
    (void)message;
    (void)user;
}

static void note_status(const htch_scene_event *event, void *user) {
    *(htch_status *)user = event->status;
}

static bool spawn_scene(htch_world *world, const void *text, size_t size, bool is_lenient) {
    htch_status status = HTCH_TIMED_OUT;
    const htch_scene_desc desc = {
        .on_complete = note_status, .user = &status, .lenient = is_lenient};
    require(htch_put(htch_world_assets(world), "a.scene", text, size) == HTCH_OK &&
                htch_scene_spawn(world, "a.scene", &desc) == HTCH_OK &&
                htch_wait(world, HTCH_FOREVER) == HTCH_OK && status != HTCH_TIMED_OUT,
            "the scene did not complete");
    return status == HTCH_OK;
}

static void keep_text(const char *text, size_t size, void *user) {
    *(char **)user = copy_of_start(text, size);
}

static char *save(htch_world *world) {
    char *text = NULL;
    require(htch_scene_save(world, NULL, keep_text, &text) == HTCH_OK, "the save failed");
    return text;
}

static void check_scene_text(htch_world *world, const uint8_t *data, size_t size, bool is_lenient) {
    if (!spawn_scene(world, data, size, is_lenient)) {
        require(htch_despawn_all(world) == 0, "a failed scene left something");
        return;
    }
    require(is_lenient || htch_check(world, "a.scene", NULL) == HTCH_OK, "the check disagrees");
    char *first = save(world);
    htch_despawn_all(world);
    require(spawn_scene(world, first, strlen(first), false), "the save did not spawn");
    char *second = save(world);
    require(strcmp(first, second) == 0, "the save changed");
    htch_despawn_all(world);
    free(first);
    free(second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    test_allocator heap;
    test_allocator_init(&heap);
    const htch_assets_desc desc = {.workers = 1, .allocator = &heap.allocator, .log = ignore_log};
    htch_assets *assets = NULL;
    htch_world *world = NULL;
    htch_component gears;
    require(htch_assets_create(&desc, &assets) == HTCH_OK &&
                htch_world_create(assets, NULL, &world) == HTCH_OK &&
                register_gear(world, NULL, &gears) == HTCH_OK,
            "there is no world");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        require(htch_put(assets, files[i][0], files[i][1], strlen(files[i][1])) == HTCH_OK,
                "a file was refused");
    }
    check_scene_text(world, data, size, false);
    check_scene_text(world, data, size, true);
    require(htch_put(assets, "a.prefab", data, size) == HTCH_OK, "a file was refused");
    (void)htch_check(world, "a.scene", NULL);
    (void)htch_check(world, "a.prefab", NULL);
    htch_world_destroy(world);
    htch_assets_destroy(assets);
    require(heap.blocks == 0, "memory leaked");
    return 0;
}
