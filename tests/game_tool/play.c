/* dungeon_play FOLDER KEY...: really spawns each prefab or scene, in a world that is empty. For
 * each it prints "ok" and a save, or "failed" and the error, and then a NUL. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dungeon.h"

static void print_save(const char *text, size_t size, void *user) {
    (void)size;
    (void)user;
    printf("ok %s", text);
}

static void print_outcome(htch_world *world, const char *error) {
    if (error != NULL) {
        printf("failed %s", error);
    } else if (htch_scene_save(world, NULL, print_save, NULL) != HTCH_OK) {
        printf("unsaved %s", htch_last_error());
    }
    putchar('\0');
}

static void on_spawned(const htch_spawn_event *event, void *user) {
    (void)user;
    print_outcome(event->world, event->error);
}

static void on_scene(const htch_scene_event *event, void *user) {
    (void)user;
    print_outcome(event->world, event->error);
}

static htch_status spawn(htch_world *world, const char *key) {
    if (strstr(key, ".scene") != NULL) {
        return htch_scene_spawn(world, key, &(htch_scene_desc){.on_complete = on_scene});
    }
    const htch_spawn_desc desc = {.on_complete = on_spawned};
    return htch_spawn_async(world, htch_pool_of(world, key), &desc, NULL);
}

static bool play(htch_assets *assets, const char *key) {
    htch_world *world = NULL;
    const bool is_played = htch_world_create(assets, NULL, &world) == HTCH_OK &&
                           htch_world_enter_tool_mode(world) == HTCH_OK &&
                           dungeon_add_components(world) && spawn(world, key) == HTCH_OK &&
                           htch_wait(world, HTCH_FOREVER) == HTCH_OK;
    if (!is_played) {
        (void)fprintf(stderr, "%s\n", htch_last_error());
    }
    htch_world_destroy(world);
    return is_played;
}

int main(int argc, char **argv) {
    htch_assets *assets = NULL;
    bool is_well = argc > 1 && htch_assets_create(NULL, &assets) == HTCH_OK &&
                   htch_mount(assets, argv[1], NULL) == HTCH_OK;
    for (int i = 2; is_well && i < argc; i++) {
        is_well = play(assets, argv[i]);
    }
    htch_assets_destroy(assets);
    return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
