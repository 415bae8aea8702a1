/* The smallest service: a libuv loop drives the world, and sleeps while there is nothing to do.
 *
 *     build/examples/service build/samples/game.zip
 */
#include <hatchery/hatchery.h>
#include <stdio.h>
#include <uv.h>

static void on_fireball(const htch_spawn_event *event, void *user) {
    (void)user;
    puts(event->status == HTCH_OK ? "a fireball is alive" : event->error);
}

int main(int argc, char **argv) {
    uv_loop_t *loop = uv_default_loop();
    const htch_world_desc desc = {.ignore_unknown_components = true};
    const htch_spawn_desc spawn = {.auto_despawn = 0.5, .on_complete = on_fireball};
    htch_assets *assets = NULL;
    htch_world *world = NULL;

    const bool ok = htch_assets_create(&(htch_assets_desc){.loop = loop}, &assets) == HTCH_OK &&
                    htch_mount(assets, argc > 1 ? argv[1] : "game.zip", NULL) == HTCH_OK &&
                    htch_world_create(assets, &desc, &world) == HTCH_OK &&
                    htch_world_attach(world) == HTCH_OK;
    if (ok) {
        htch_spawn_async(world, htch_pool_of(world, "effects/fireball.prefab"), &spawn, NULL);
        uv_run(loop, UV_RUN_DEFAULT); /* loads, spawns, and returns when the fireball has ended */
    }
    puts(ok ? "nothing is left to do" : htch_last_error());

    htch_world_destroy(world);
    htch_assets_destroy(assets);
    uv_run(loop, UV_RUN_DEFAULT); /* lets the manager's handles close */
    return uv_loop_close(loop) == 0 && ok ? 0 : 1;
}
