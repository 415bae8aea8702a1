/* A world's part of shutdown, one step at a time, so that several worlds can go through it abreast.
 */
#include "world/lifetime.h"
#include "world/observer.h"
#include "world/pool_load.h"
#include "world/posts.h"
#include "world/requests.h"
#include "world/revision.h"
#include "world/teardown.h"

static void refuse_requests(htch_world *world) {
    world->fast_path_blockers |= BLOCKER_CLOSING;
    htch__posts_close(&world->posts);
    for (uint32_t i = 0; i < world->pool_count; i++) {
        htch__load_cancel(world, world->pools[i]);
        htch__requests_refuse(world, world->pools[i]);
    }
}

static void complete_requests(htch_world *world) {
    list_node posts;
    htch__posts_take(world, &posts);
    htch__posts_run(world, &posts);
    world->update_mark = world->next_serial;
    for (uint32_t i = 0; i < world->pool_count; i++) {
        (void)htch__requests_serve(world, world->pools[i], &(update_work){0});
    }
}

static void destroy_objects(htch_world *world) {
    for (uint32_t i = 0; i < world->pool_count; i++) {
        htch__pool_unload(world, world->pools[i], DROP_AND_CACHE);
    }
    for (list_node *node = world->reapable.next; node != &world->reapable; node = node->next) {
        pool_revision *revision = CONTAINER_OF(node, pool_revision, reapable_link);
        (void)htch__revision_destroy_idle(world, revision, &(update_work){0});
    }
}

void htch__world_shut_down(htch_world *world, shutdown_step step) {
    switch (step) {
    case SHUTDOWN_REFUSE:
        refuse_requests(world);
        break;
    case SHUTDOWN_COMPLETE_REQUESTS:
        complete_requests(world);
        break;
    case SHUTDOWN_DESPAWN:
        (void)htch__teardown_run(world, (teardown){.reason = HTCH_REASON_SHUTDOWN});
        break;
    case SHUTDOWN_DESTROY_OBJECTS:
        destroy_objects(world);
        break;
    case SHUTDOWN_DROP_REFERENCES:
        htch__revisions_reap(world, &(update_work){0});
        break;
    case SHUTDOWN_DETACH:
        htch__observers_detach(world);
        world->assets = NULL;
        world->gate = &world->own_gate;
        break;
    }
}
