/* An async spawn with a callback, from the archive to the release of the pool's memory.
 *
 *     build/examples/spawn build/samples/game.zip
 */
#include <hatchery/hatchery.h>

#include <stdio.h>

static void on_fireball(const htch_spawn_event *event, void *user) {
    (void)user;
    if (event->status != HTCH_OK) {
        printf("no fireball: %s\n", event->error);
        return;
    }
    const htch_vec3 at = htch_get_transform(event->world, event->instance)->position;
    printf("a fireball is alive at (%g, %g)\n", at.x, at.y);
}

static htch_status play(htch_world *world) {
    const htch_pool fireballs = htch_pool_of(world, "effects/fireball.prefab");
    const htch_spawn_desc desc = {
        .position = {120, 80, 0},
        .auto_despawn = 2,        /* the instance ends after 2 s */
        .memory_release_ttl = 15, /* the pool goes after 15 s unused */
        .on_complete = on_fireball,
    };
    htch_instance fireball;
    const htch_status status = htch_spawn_async(world, fireballs, &desc, &fireball);
    if (status != HTCH_OK) {
        return status;
    }
    puts("asked for a fireball");

    while (htch_get_state(world, fireball) != HTCH_DEAD) {
        htch_update(world, 1.0 / 60); /* once a frame */
    }

    const htch_pool_stats stats = htch_pool_get_stats(world, fireballs);
    if (stats.loaded) {
        printf("it has ended, and its pool goes in %.0f s\n", stats.release_in);
        while (htch_pool_get_stats(world, fireballs).loaded) {
            htch_update(world, 1.0 / 60);
        }
        puts("the pool is released");
    }
    return HTCH_OK;
}

int main(int argc, char **argv) {
    const char *archive = argc > 1 ? argv[1] : "game.zip";
    /* The prefab has components, which this example does not register. */
    const htch_world_desc desc = {.ignore_unknown_components = true};
    htch_assets *assets = NULL;
    htch_world *world = NULL;

    const bool ok = htch_assets_create(NULL, &assets) == HTCH_OK &&
                    htch_mount(assets, archive, NULL) == HTCH_OK &&
                    htch_world_create(assets, &desc, &world) == HTCH_OK && play(world) == HTCH_OK;
    if (!ok) {
        (void)fprintf(stderr, "%s\n", htch_last_error());
    }
    htch_world_destroy(world);
    htch_assets_destroy(assets);
    return ok ? 0 : 1;
}
