/* 4. A loading screen, and a level change that keeps what both levels use.
 *
 *     build/examples/levels build/samples/game.zip
 */
#include <hatchery/hatchery.h>

#include <stdio.h>

enum {
    POOLS_PER_LEVEL = 2
};

typedef struct level {
    const char *name;
    uint32_t group;
    const char *keys[POOLS_PER_LEVEL];
} level;

static const level cave = {"cave", 1, {"effects/spark.prefab", "effects/burst.prefab"}};
static const level volcano = {"volcano", 2, {"effects/fireball.prefab", "effects/burst.prefab"}};

static void draw_bar(double done) {
    (void)done; /* a game draws its loading screen here */
}

static bool enter(htch_world *world, const level *next) {
    for (int i = 0; i < POOLS_PER_LEVEL; i++) {
        const htch_pool pool = htch_pool_of(world, next->keys[i]);
        if (htch_pool_open(world, pool, &(htch_open_desc){.prewarm = 100}) != HTCH_OK) {
            return false;
        }
    }
    /* Each update keeps to its time budget, so the bar moves smoothly. */
    while (htch_progress(world) < 1) {
        htch_update(world, 0);
        draw_bar(htch_progress(world));
    }

    /* An open pool spawns with no wait. The group marks what belongs to this level. */
    const htch_spawn_desc desc = {.group = next->group};
    for (int i = 0; i < POOLS_PER_LEVEL; i++) {
        const htch_pool pool = htch_pool_of(world, next->keys[i]);
        if (htch_spawn_many(world, pool, &desc, 10, NULL, NULL) != HTCH_OK) {
            return false;
        }
    }
    printf("entered the %s\n", next->name);
    return true;
}

static void leave(htch_world *world, const level *old) {
    const size_t ended = htch_despawn_group(world, old->group);
    for (int i = 0; i < POOLS_PER_LEVEL; i++) {
        htch_pool_close(world, htch_pool_of(world, old->keys[i]));
    }
    htch_release_unused(world); /* now, not when the countdowns end */
    printf("left the %s, which ended %zu instances\n", old->name, ended);
}

static bool play(htch_world *world) {
    /* Opens are counted. Enter before leaving, and a pool of both levels is never reloaded. */
    if (!enter(world, &cave) || !enter(world, &volcano)) {
        return false;
    }
    leave(world, &cave);

    for (int i = 0; i < POOLS_PER_LEVEL; i++) {
        const htch_pool_stats stats = htch_pool_get_stats(world, htch_pool_of(world, cave.keys[i]));
        printf("%s: %s, %u live, %u idle\n", cave.keys[i], stats.loaded ? "loaded" : "released",
               stats.live, stats.idle);
    }
    return true;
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
