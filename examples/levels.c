/* Levels from scene files: a loading screen, a level change that keeps what both levels use, and a
 * quick-save.
 *
 *     build/examples/levels build/samples/game.zip
 */
#include <hatchery/hatchery.h>

#include <stdio.h>
#include <string.h>

/* A group marks what belongs to one level. */
enum {
    CAVE = 1,
    VOLCANO = 2
};

static void draw_bar(double done) {
    (void)done; /* a game draws its loading screen here */
}

static void on_entered(const htch_scene_event *event, void *user) {
    bool *is_entered = user;
    *is_entered = event->status == HTCH_OK;
    if (*is_entered) {
        printf("%s: spawned %zu entries\n", event->key, event->count);
    } else {
        (void)fprintf(stderr, "%s\n", event->error);
    }
}

static bool enter(htch_world *world, const char *key, uint32_t group) {
    bool is_entered = false;
    const htch_scene_desc desc = {.on_complete = on_entered, .user = &is_entered, .group = group};
    if (htch_scene_spawn(world, key, &desc) != HTCH_OK) {
        return false;
    }
    /* Each update keeps to its time budget, so the bar moves smoothly. */
    while (htch_progress(world) < 1) {
        htch_update(world, 0);
        draw_bar(htch_progress(world));
    }
    return is_entered;
}

static void print_pool(htch_world *world, const char *key) {
    const htch_pool_stats stats = htch_pool_get_stats(world, htch_pool_of(world, key));
    printf("%s: %s, %u live\n", key, stats.loaded ? "loaded" : "released", stats.live);
}

static void leave_cave(htch_world *world) {
    const size_t ended = htch_despawn_group(world, CAVE);
    htch_release_unused(world); /* now, not when the countdowns end */
    printf("left the cave, which ended %zu instances\n", ended);
    print_pool(world, "shooter/ships/scout.prefab");
    print_pool(world, "shooter/rocks/boulder.prefab");
}

typedef struct saved_game {
    char text[4096];
    size_t size;
} saved_game;

/* A game writes the text to a file in a folder that it has mounted. This one keeps it in memory. */
static void keep_save(const char *text, size_t size, void *user) {
    saved_game *save = user;
    save->size = size <= sizeof save->text ? size : 0;
    memcpy(save->text, text, save->size);
}

static bool save_and_load(htch_world *world) {
    saved_game save;
    if (htch_scene_save(world, NULL, keep_save, &save) != HTCH_OK ||
        htch_put(htch_world_assets(world), "quick.scene", save.text, save.size) != HTCH_OK) {
        return false;
    }
    htch_despawn_all(world);
    return enter(world, "quick.scene", 0); /* with 0, each instance gets the group that it had */
}

static bool play(htch_world *world) {
    /* What the game's own code spawns in every level stays open, and loads with the first. */
    const htch_pool pool = htch_pool_of(world, "effects/fireball.prefab");
    if (htch_pool_open(world, pool, &(htch_open_desc){.prewarm = 100}) != HTCH_OK) {
        return false;
    }
    /* Enter before leaving, and a pool of both levels is never reloaded. */
    if (!enter(world, "levels/cave.scene", CAVE) ||
        !enter(world, "levels/volcano.scene", VOLCANO)) {
        return false;
    }
    leave_cave(world);
    htch_update(world, 0.25);
    return save_and_load(world);
}

int main(int argc, char **argv) {
    const htch_world_desc desc = {.ignore_unknown_components = true};
    htch_assets *assets = NULL;
    htch_world *world = NULL;

    const bool ok = htch_assets_create(NULL, &assets) == HTCH_OK &&
                    htch_mount(assets, argc > 1 ? argv[1] : "game.zip", NULL) == HTCH_OK &&
                    htch_world_create(assets, &desc, &world) == HTCH_OK && play(world);
    if (!ok) {
        (void)fprintf(stderr, "%s\n", htch_last_error());
    }
    htch_world_destroy(world);
    htch_assets_destroy(assets);
    return ok ? 0 : 1;
}
