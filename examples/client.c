/* A client of server.c on this machine. It prints each fireball until the connection ends.
 *
 *     build/examples/client build/samples/game.zip 7777
 */
#include <stdio.h>

#include <uv.h>

#include "enet_link.h"
#include "projectile.h"

#define FRAME_MS 16

typedef struct viewer {
    htch_assets *assets;
    htch_world *world;
    link_client link;
    unsigned long seen;
} viewer;

static void on_spawn(const htch_hook_event *event, void *user) {
    viewer *game = user;
    const projectile *self = event->data;
    const unsigned long long id = htch_client_id(game->link.client, event->instance);
    const htch_vec3 at = htch_get_transform(event->world, event->instance)->position;
    printf("fireball %llu appears at (%g, %g) with speed %g\n", id, at.x, at.y, self->speed);
    game->seen++;
}

static void on_despawn(const htch_hook_event *event, void *user) {
    const viewer *game = user;
    const unsigned long long id = htch_client_id(game->link.client, event->instance);
    printf("fireball %llu %s\n", id,
           event->reason == HTCH_REASON_DISCONNECT ? "goes with the server" : "burns out");
}

/* No pool is named here: the server's spawns load what they need. */
static bool load(viewer *game, const char *archive) {
    const htch_world_desc world = {.ignore_unknown_components = true};
    htch_component_desc projectiles = projectile_desc;
    projectiles.on_spawn = on_spawn;
    projectiles.on_despawn = on_despawn;
    projectiles.user = game;
    return htch_assets_create(NULL, &game->assets) == HTCH_OK &&
           htch_mount(game->assets, archive, NULL) == HTCH_OK &&
           htch_world_create(game->assets, &world, &game->world) == HTCH_OK &&
           htch_component_register(game->world, &projectiles, NULL) == HTCH_OK;
}

static void follow(viewer *game, uint16_t port) {
    const link_desc desc = {.port = port, .token = JOIN_TOKEN};
    if (!link_client_open(&game->link, game->world, &desc)) {
        (void)fprintf(stderr, "%s\n", game->link.error);
        return;
    }
    while (link_client_pump(&game->link)) {
        htch_update(game->world, FRAME_MS / 1000.0);
        (void)fflush(stdout);
        uv_sleep(FRAME_MS);
    }
    (void)fprintf(stderr, "%s\n", game->link.error);
    link_client_close(&game->link);
}

int main(int argc, char **argv) {
    uint16_t port;
    if (argc != 3 || !read_port(argv[2], &port)) {
        (void)fputs("usage: client ARCHIVE PORT\n", stderr);
        return 2;
    }
    if (enet_initialize() != 0) {
        (void)fputs("cannot start ENet\n", stderr);
        return 1;
    }
    viewer game = {0};
    if (load(&game, argv[1])) {
        follow(&game, port);
    } else {
        (void)fprintf(stderr, "%s\n", htch_last_error());
    }
    htch_world_destroy(game.world);
    htch_assets_destroy(game.assets);
    enet_deinitialize();
    return game.seen > 0 ? 0 : 1;
}
