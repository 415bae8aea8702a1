/* A dedicated server, whose world and socket share one libuv loop. For a minute, or until Ctrl+C,
 * it throws a fireball twice a second. It listens on 127.0.0.1, and port 0 lets the system choose.
 *
 *     build/examples/server build/samples/game.zip 7777
 */
#include <stdio.h>

#include <uv.h>

#include "enet_link.h"
#include "projectile.h"

#define THROW_MS 500
#define THROWS_PER_MATCH 120
#define THROW_SPACING 25
/* ENet resends and pings only when it is pumped. */
#define UPKEEP_MS 20

typedef struct match {
    htch_assets *assets;
    htch_world *world;
    htch_component projectiles;
    htch_pool fireballs;
    link_server link;
    uv_poll_t socket;
    uv_timer_t upkeep, thrower;
    uv_signal_t interrupt;
    unsigned throws;
} match;

/* What `init` writes is sent with the spawn. */
static void speed_up(const htch_spawn_event *event, void *user) {
    const match *game = user;
    projectile *self = htch_get(event->world, event->instance, game->projectiles);
    self->speed *= 2;
}

static void throw_fireball(uv_timer_t *timer) {
    match *game = timer->loop->data;
    const htch_spawn_desc desc = {
        .position = {(float)(game->throws * THROW_SPACING), 80, 0},
        .rotation = {0, 0, 1, 0}, /* half a turn */
        .init = speed_up,
        .user = game,
    };
    htch_spawn_async(game->world, game->fireballs, &desc, NULL);
    if (++game->throws == THROWS_PER_MATCH) {
        uv_stop(timer->loop);
    }
}

static void on_upkeep(uv_timer_t *timer);

/* With nobody connected, no timer runs for the network. */
static void pump(match *game) {
    link_server_pump(&game->link);
    if (link_server_has_connections(&game->link)) {
        uv_timer_start(&game->upkeep, on_upkeep, UPKEEP_MS, 0);
    }
}

static void on_upkeep(uv_timer_t *timer) {
    pump(timer->loop->data);
}

static void on_readable(uv_poll_t *socket, int status, int events) {
    (void)status;
    (void)events;
    pump(socket->loop->data);
}

/* What the update spawned and despawned is sent at once. */
static void on_updated(htch_world *world, void *user) {
    (void)world;
    pump(user);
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
           htch_world_attach(game->world) == HTCH_OK &&
           htch_component_register(game->world, &projectile_desc, &game->projectiles) == HTCH_OK;
}

static void run_match(match *game, uv_loop_t *loop) {
    loop->data = game;
    game->fireballs = htch_pool_of(game->world, "effects/fireball.prefab");
    htch_world_on_updated(game->world, on_updated, game);
    uv_poll_start(&game->socket, UV_READABLE, on_readable);
    uv_timer_init(loop, &game->upkeep);
    uv_timer_init(loop, &game->thrower);
    uv_timer_start(&game->thrower, throw_fireball, 0, THROW_MS);
    uv_signal_init(loop, &game->interrupt);
    uv_signal_start(&game->interrupt, on_interrupt, SIGINT);
    printf("listening on port %u\n", game->link.port);
    (void)fflush(stdout);
    uv_run(loop, UV_RUN_DEFAULT);

    htch_world_on_updated(game->world, NULL, NULL);
    uv_close((uv_handle_t *)&game->socket, NULL);
    uv_close((uv_handle_t *)&game->upkeep, NULL);
    uv_close((uv_handle_t *)&game->thrower, NULL);
    uv_close((uv_handle_t *)&game->interrupt, NULL);
}

static bool serve(match *game, uv_loop_t *loop, uint16_t port) {
    const link_desc desc = {.port = port, .token = JOIN_TOKEN};
    if (!link_server_open(&game->link, game->world, &desc)) {
        (void)fprintf(stderr, "%s\n", game->link.error);
        return false;
    }
    const int error = uv_poll_init_socket(loop, &game->socket, game->link.host->socket);
    if (error == 0) {
        run_match(game, loop);
    } else {
        (void)fprintf(stderr, "cannot watch the socket: %s\n", uv_strerror(error));
    }
    link_server_close(&game->link);
    return error == 0;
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
    uv_run(&loop, UV_RUN_DEFAULT); /* lets the handles close */
    enet_deinitialize();
    return uv_loop_close(&loop) == 0 && ok ? 0 : 1;
}
