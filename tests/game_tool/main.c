/* dungeon_tool SETUP ARGS...: the dungeon's own tool, where SETUP says what its setup does. */
#include <hatchery/tool.h>

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dungeon.h"

static htch_status never_read(const char *key, void *user) {
    (void)key;
    (void)user;
    abort();
}

static void never_updated(htch_world *world, void *user) {
    (void)world;
    (void)user;
    abort();
}

static bool set_every_option(htch_assets *assets, htch_world *world) {
    const htch_policy one = {.max = 1};
    return htch_mount(assets, "builtin", NULL) == HTCH_OK &&
           htch_put(assets, "made.prefab", "{}", 2) == HTCH_OK &&
           htch_texture_extension_add(assets, ".tex") == HTCH_OK &&
           htch_assets_set_update_budget(assets, 0.001) == HTCH_OK &&
           htch_pool_set_policy(world, htch_pool_of(world, "made.prefab"), &one) == HTCH_OK &&
           htch_world_attach(world) == HTCH_OK && htch_world_set_time_scale(world, 0) == HTCH_OK &&
           htch_world_on_updated(world, never_updated, NULL) == HTCH_OK &&
           htch_assets_on_read(assets, never_read, NULL) == HTCH_OK;
}

/* As a game does whose components come from its scripts. */
static bool add_named_component(htch_assets *assets, htch_world *world) {
    htch_asset name;
    if (htch_load(assets, "component.txt", &name) != HTCH_OK) {
        return false;
    }
    const htch_component_desc desc = {.name = htch_asset_bytes(assets, name, NULL)};
    return htch_component_register(world, &desc, NULL) == HTCH_OK &&
           htch_asset_release(assets, name) == HTCH_OK;
}

static bool setup(htch_assets *assets, htch_world *world, void *user) {
    const char *kind = user;
    if (strcmp(kind, "silent") == 0) {
        return false;
    }
    if (strcmp(kind, "maps") == 0) {
        return dungeon_add_maps(assets);
    }
    if (strcmp(kind, "prefixed") == 0) {
        return htch_mount(assets, "game", &(htch_mount_desc){.at = "data"}) == HTCH_OK;
    }
    if (strcmp(kind, "odd") == 0) {
        return dungeon_add_oddity(world);
    }
    if (strcmp(kind, "scripted") == 0) {
        return add_named_component(assets, world);
    }
    if (!dungeon_add_maps(assets) || !dungeon_add_components(world)) {
        return false;
    }
    if (strcmp(kind, "twice") == 0) {
        return dungeon_add_components(world);
    }
    return strcmp(kind, "options") != 0 || set_every_option(assets, world);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        return EXIT_FAILURE;
    }
    char *kind = argv[1];
    if (strcmp(kind, "localised") == 0 && setlocale(LC_ALL, "") == NULL) {
        return EXIT_FAILURE;
    }
    argv[1] = argv[0];
    const int status = htch_tool_main(argc - 1, argv + 1, setup, kind);
    if (strcmp(kind, "counted") == 0) {
        (void)fprintf(stderr, "decodes: %d\n", dungeon_decoded_maps());
    }
    if (dungeon_live_maps() != 0) {
        (void)fputs("a map was not freed\n", stderr);
        abort();
    }
    return status;
}
