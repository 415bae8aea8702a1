/* A game with a libuv loop of its own, which only works if the library calls the same libuv. */
#include <hatchery/hatchery.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

static void on_fireball(const htch_spawn_event *event, void *user) {
    bool *is_alive = user;
    *is_alive = htch_get_state(event->world, event->instance) == HTCH_ACTIVE;
    puts(*is_alive ? "the fireball is alive" : event->error);
}

int main(int argc, char **argv) {
    htch_assets *assets = NULL;
    htch_world *world = NULL;
    bool is_alive = false;
    uv_loop_t *loop = uv_default_loop();
    const htch_assets_desc on_loop = {.loop = loop};
    const htch_world_desc options = {.ignore_unknown_components = true};
    const htch_spawn_desc spawn = {.on_complete = on_fireball, .user = &is_alive};
    if (argc != 2 || htch_assets_create(&on_loop, &assets) != HTCH_OK ||
        htch_mount(assets, argv[1], NULL) != HTCH_OK ||
        htch_world_create(assets, &options, &world) != HTCH_OK ||
        htch_world_attach(world) != HTCH_OK ||
        htch_spawn_async(world, htch_pool_of(world, "effects/fireball.prefab"), &spawn, NULL) !=
            HTCH_OK) {
        puts(htch_last_error());
    }
    uv_run(loop, UV_RUN_DEFAULT);
    htch_world_destroy(world);
    htch_assets_destroy(assets);
    uv_run(loop, UV_RUN_DEFAULT);
    return is_alive && uv_loop_close(loop) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
