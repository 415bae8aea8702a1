/* A world in an event loop of the program's own. A condition variable stands in for SDL's event
 * queue, Qt's or epoll: all that is needed is a sleep with a timeout that another thread can end.
 *
 *     build/examples/own_loop build/samples/game.zip
 */
#include <hatchery/hatchery.h>

#include <stdio.h>
#include <uv.h>

#define LONGEST_SLEEP 3600.0

typedef struct event_queue {
    uv_mutex_t mutex;
    uv_cond_t changed;
    bool has_event;
} event_queue;

/* This runs on any thread, so it only signals. */
static void push_event(void *user) {
    event_queue *events = user;
    uv_mutex_lock(&events->mutex);
    events->has_event = true;
    uv_cond_signal(&events->changed);
    uv_mutex_unlock(&events->mutex);
}

static void wait_for_event(event_queue *events, double seconds) {
    const double timeout = seconds < LONGEST_SLEEP ? seconds : LONGEST_SLEEP;
    uv_mutex_lock(&events->mutex);
    if (!events->has_event) {
        (void)uv_cond_timedwait(&events->changed, &events->mutex, (uint64_t)(timeout * 1e9));
    }
    events->has_event = false;
    uv_mutex_unlock(&events->mutex);
}

static htch_status play(htch_world *world, event_queue *events) {
    htch_assets_set_wake(htch_world_assets(world), push_event, events);
    htch_world_poll(world); /* From here on, the world runs on real time. */

    const htch_pool fireballs = htch_pool_of(world, "effects/fireball.prefab");
    htch_instance fireball;
    const htch_status status =
        htch_spawn_async(world, fireballs, &(htch_spawn_desc){.auto_despawn = 0.2}, &fireball);

    while (htch_get_state(world, fireball) != HTCH_DEAD) {
        wait_for_event(events, htch_world_next_due(world));
        htch_world_poll(world);
    }
    const htch_pool_stats stats = htch_pool_get_stats(world, fireballs);
    printf("%llu spawned, %u live\n", (unsigned long long)stats.spawned, stats.live);
    return status;
}

int main(int argc, char **argv) {
    event_queue events = {.has_event = false};
    if (uv_mutex_init(&events.mutex) != 0 || uv_cond_init(&events.changed) != 0) {
        return 1;
    }
    const htch_world_desc desc = {.ignore_unknown_components = true};
    htch_assets *assets = NULL;
    htch_world *world = NULL;

    const bool ok = htch_assets_create(NULL, &assets) == HTCH_OK &&
                    htch_mount(assets, argc > 1 ? argv[1] : "game.zip", NULL) == HTCH_OK &&
                    htch_world_create(assets, &desc, &world) == HTCH_OK &&
                    play(world, &events) == HTCH_OK;
    if (!ok) {
        (void)fprintf(stderr, "%s\n", htch_last_error());
    }
    htch_world_destroy(world);
    htch_assets_destroy(assets);
    uv_cond_destroy(&events.changed);
    uv_mutex_destroy(&events.mutex);
    return ok ? 0 : 1;
}
