/* A dedicated server, on its own libuv loop. For a minute, or until Ctrl+C, it throws a fireball
 * twice a second. It listens on 127.0.0.1, and port 0 lets the system choose.
 *
 *     build/examples/server build/samples/game.zip 7777
 */
#include <stdio.h>

#include <uv.h>

#include "enet_link.h"
#include "projectile.h"

#define TICK_MS 20
#define TICKS_PER_FIREBALL 25
#define TICKS_PER_MATCH 3000

typedef struct match {
    htch_assets *assets;
    htch_world *world;
    htch_component projectiles;
    htch_pool fireballs;
    link_server link;
    unsigned ticks;
} match;

/* What `init` writes is sent with the spawn. */
static void speed_up(const htch_spawn_event *event, void *user) {
    const match *game = user;
    projectile *self = htch_get(event->world, event->instance, game->projectiles);
    self->speed *= 2;
}

static void on_tick(uv_timer_t *timer) {
    match *game = timer->data;
    if (game->ticks % TICKS_PER_FIREBALL == 0) {
        const htch_spawn_desc desc = {
            .position = {(float)game->ticks, 80, 0},
            .rotation = {0, 0, 1, 0}, /* half a turn */
            .init = speed_up,
            .user = game,
        };
        htch_spawn_async(game->world, game->fireballs, &desc, NULL);
    }
    htch_update(game->world, TICK_MS / 1000.0);
    link_server_pump(&game->link);
    if (++game->ticks == TICKS_PER_MATCH) {
        uv_stop(timer->loop);
    }
}

static void on_interrupt(uv_signal_t *signal, int number) {
    (void)number;
    uv_stop(signal->loop);
}

static bool load(match *game, uv_loop_t *loop, const char *archive) {
    /* Nothing is drawn here, so no image is decoded and no sprite is registered. */
    const htch_assets_desc assets = {.loop = loop, .pixels = HTCH_PIXELS_SKIP};
    const htch_world_desc world = {
        .policy = &(htch_policy){.replicated = true},
        .ignore_unknown_components = true,
    };
    return htch_assets_create(&assets, &game->assets) == HTCH_OK &&
           htch_mount(game->assets, archive, NULL) == HTCH_OK &&
           htch_world_create(game->assets, &world, &game->world) == HTCH_OK &&
           htch_component_register(game->world, &projectile_desc, &game->projectiles) == HTCH_OK;
}

static bool serve(match *game, uv_loop_t *loop, uint16_t port) {
    const link_desc desc = {.port = port, .token = JOIN_TOKEN};
    if (!link_server_open(&game->link, game->world, &desc)) {
        (void)fprintf(stderr, "%s\n", game->link.error);
        return false;
    }
    game->fireballs = htch_pool_of(game->world, "effects/fireball.prefab");
    uv_timer_t timer = {.data = game};
    uv_timer_init(loop, &timer);
    uv_timer_start(&timer, on_tick, 0, TICK_MS);
    uv_signal_t interrupt;
    uv_signal_init(loop, &interrupt);
    uv_signal_start(&interrupt, on_interrupt, SIGINT);
    printf("listening on port %u\n", game->link.port);
    (void)fflush(stdout);
    uv_run(loop, UV_RUN_DEFAULT);

    link_server_close(&game->link);
    uv_close((uv_handle_t *)&timer, NULL);
    uv_close((uv_handle_t *)&interrupt, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    return true;
}

int main(int argc, char **argv) {
    uint16_t port;
    if (argc != 3 || !read_port(argv[2], &port)) {
        (void)fputs("usage: server ARCHIVE PORT\n", stderr);
        return 2;
    }
    uv_loop_t loop;
    if (enet_initialize() != 0 || uv_loop_init(&loop) != 0) {
        (void)fputs("cannot start ENet or libuv\n", stderr);
        return 1;
    }
    match game = {0};
    const bool is_loaded = load(&game, &loop, argv[1]);
    if (!is_loaded) {
        (void)fprintf(stderr, "%s\n", htch_last_error());
    }
    const bool ok = is_loaded && serve(&game, &loop, port);

    htch_world_destroy(game.world);
    htch_assets_destroy(game.assets);
    uv_run(&loop, UV_RUN_DEFAULT); /* lets the manager's handles close */
    enet_deinitialize();
    return uv_loop_close(&loop) == 0 && ok ? 0 : 1;
}
