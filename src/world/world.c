/* Making a world, and shutting it down in order. */
#include <hatchery/inspect.h>

#include "base/error.h"
#include "base/memory.h"
#include "world/holders.h"
#include "world/jobs.h"
#include "world/lifetime.h"
#include "world/linked_opens.h"
#include "world/loading.h"
#include "world/observers.h"
#include "world/pool/link_reloads.h"
#include "world/posts.h"
#include "world/request_queue.h"
#include "world/requests.h"
#include "world/restored.h"
#include "world/revision.h"
#include "world/teardown.h"
#include "world/tracing.h"
#include "world/update.h"

/* --- Shutdown goes a step at a time, so that several worlds can go through it abreast --- */

static void refuse_requests(htch_world *world) {
    world->blockers |= BLOCKER_CLOSING;
    htch__posts_close(&world->posts);
    htch__assets_detach(world->assets, &world->poll.client);
    world->poll.has_woken = true;
    htch__links_collect(world);
    htch__jobs_tell_teardown(world, (teardown){TEARDOWN_ALL, 0, HTCH_REASON_SHUTDOWN});
    for (uint32_t i = 0; i < world->pool_count; i++) {
        htch__pool_end_load(world, world->pools[i]);
        (void)htch__requests_fail(world, world->pools[i], HTCH_SHUT_DOWN, FAIL_ALL_LATER);
    }
}

static void complete_requests(htch_world *world, time_budget *unlimited) {
    list_node posts;
    htch__posts_take(world, &posts);
    htch__posts_run(world, &posts);
    world->requests.update_mark = world->requests.next_serial;
    for (uint32_t i = 0; i < world->pool_count; i++) {
        (void)htch__requests_complete(world, world->pools[i], unlimited);
    }
    (void)htch__jobs_run(world, unlimited);
}

static void destroy_objects(htch_world *world, time_budget *unlimited) {
    htch__restored_prune(world);
    for (uint32_t i = 0; i < world->pool_count; i++) {
        htch__pool_unload(world, world->pools[i], DROP_AND_CACHE);
    }
    const list_node *reapable = &world->work.reapable;
    for (list_node *node = reapable->next; node != reapable; node = node->next) {
        prefab_revision *revision = CONTAINER_OF(node, prefab_revision, reap_link);
        (void)htch__revision_destroy_idle(world, revision, unlimited);
    }
}

static void log_unclosed_opens(const htch_world *world) {
    for (uint32_t i = 0; i < world->pool_count; i++) {
        const pool_record *pool = world->pools[i];
        if (pool->opens > 0) {
            htch__assets_log(world->assets, HTCH_LOG_INFO,
                             "%s: %u open%s never closed, so the pool stayed loaded to the end",
                             pool->key, pool->opens, pool->opens == 1 ? " was" : "s were");
        }
    }
}

static void detach(htch_world *world) {
    (void)htch__world_set_trace(world, NULL);
    for (; world->replicators != NULL; world->replicators = world->replicators->next) {
        world->replicators->world = NULL;
    }
    world->assets = NULL;
    world->call_guard = &world->own_call_guard;
}

static void shut_down(htch_world *world, shutdown_step step) {
    time_budget unlimited = {.deadline = HTCH_FOREVER};
    switch (step) {
    case SHUTDOWN_REFUSE:
        refuse_requests(world);
        break;
    case SHUTDOWN_COMPLETE_REQUESTS:
        complete_requests(world, &unlimited);
        break;
    case SHUTDOWN_DESPAWN:
        (void)htch__teardown_run(world, (teardown){TEARDOWN_ALL, 0, HTCH_REASON_SHUTDOWN});
        break;
    case SHUTDOWN_DESTROY_OBJECTS:
        destroy_objects(world, &unlimited);
        break;
    case SHUTDOWN_DROP_REFERENCES:
        (void)htch__revisions_reap(world, &unlimited);
        break;
    case SHUTDOWN_DETACH:
        log_unclosed_opens(world);
        detach(world);
        break;
    }
}

/* --- What the asset manager tells its worlds --- */

static htch_world *world_of(assets_subscriber *subscriber) {
    return CONTAINER_OF(subscriber, htch_world, subscriber);
}

static void on_shut_down(assets_subscriber *subscriber, shutdown_step step) {
    shut_down(world_of(subscriber), step);
}

static htch_status on_try_reload(assets_subscriber *subscriber, htch_asset asset, const char *key) {
    return htch__links_try_reload(world_of(subscriber), asset, key);
}

static void on_reloaded(assets_subscriber *subscriber, htch_asset asset, const char *key) {
    htch__load_on_reload(world_of(subscriber), asset, key);
}

static void on_lost(assets_subscriber *subscriber, htch_asset asset, const char *key) {
    htch__load_on_lost(world_of(subscriber), asset, key);
}

static bool on_release_for_budget(assets_subscriber *subscriber, time_budget *budget) {
    return htch__release_for_budget(world_of(subscriber), budget);
}

static bool on_set_trace(assets_subscriber *subscriber, trace_recorder *recorder) {
    return htch__world_set_trace(world_of(subscriber), recorder);
}

static void on_list_holds(assets_subscriber *subscriber, hold_list *list) {
    htch__world_list_holds(world_of(subscriber), list);
}

/* --- The calls --- */

static void init_containers(htch_world *world) {
    world->pools_by_key.allocator = world->allocator;
    world->links.by_key.allocator = world->allocator;
    world->groups.chunks.allocator = world->allocator;
    world->timers.chunks.allocator = world->allocator;
    world->alarms.chunks.allocator = world->allocator;
    htch__components_init(&world->components, world->allocator);
    list_node *const lists[] = {
        &world->stores,          &world->unused,
        &world->links.suspects,  &world->links.trials,
        &world->work.requests,   &world->work.next_requests,
        &world->work.prewarming, &world->work.trimming,
        &world->work.reapable,   &world->requests.held_loads,
        &world->work.jobs,       &world->jobs,
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        htch__list_init(lists[i]);
    }
}

static void init(htch_world *world, htch_assets *assets) {
    htch__guard_allocator(&world->guard, htch__assets_base_allocator(assets));
    world->allocator = &world->guard.outer;
    world->assets = assets;
    world->call_guard = htch__assets_call_guard(assets);
    world->own_call_guard.scope = SCOPE_SEALED;
    world->subscriber = (assets_subscriber){
        .shut_down = on_shut_down,
        .try_reload = on_try_reload,
        .reloaded = on_reloaded,
        .lost = on_lost,
        .release_for_budget = on_release_for_budget,
        .list_holds = on_list_holds,
        .set_trace = on_set_trace,
    };
    world->links.edits = 1;
    world->poll.time_scale = 1;
    init_containers(world);
    /* Loads that finished before this world are no part of its progress. */
    (void)htch__progress_sample(world);
    world->progress.fraction = 0;
}

static htch_status subscribe(htch_world *world) {
    htch_status status = htch__posts_init(&world->posts);
    if (status == HTCH_OK) {
        status = htch__assets_subscribe(world->assets, &world->subscriber);
        if (status != HTCH_OK) {
            htch__posts_free(&world->posts);
        }
    }
    return status;
}

static htch_status create(htch_assets *assets, const htch_world_desc *desc, htch_world **out) {
    guarded_allocator guard;
    htch__guard_allocator(&guard, htch__assets_base_allocator(assets));
    htch_world *world = htch__calloc(&guard.outer, 1, sizeof *world);
    if (world == NULL) {
        return HTCH_NO_MEMORY;
    }
    init(world, assets);
    world->ignore_unknown_components = desc->ignore_unknown_components;
    htch_status status = htch__policy_read(desc->policy, &world->policy);
    if (status == HTCH_OK) {
        status = subscribe(world);
    }
    if (status == HTCH_OK) {
        *out = world;
    } else {
        htch__free(&guard.outer, world, sizeof *world);
    }
    return status;
}

htch_status htch_world_create(htch_assets *assets, const htch_world_desc *desc, htch_world **out) {
    static const htch_world_desc defaults = {0};
    if (out != NULL) {
        *out = NULL;
    }
    if (assets == NULL || out == NULL) {
        return FAILURE(HTCH_INVALID,
                       "%s needs an asset manager and somewhere to put the world, not NULL",
                       __func__);
    }
    const htch_status status =
        htch__guard_check(htch__assets_call_guard(assets), CALL_CHANGE, __func__);
    return status == HTCH_OK ? create(assets, desc != NULL ? desc : &defaults, out) : status;
}

static void free_world(htch_world *world) {
    for (uint32_t i = 0; i < world->pool_count; i++) {
        htch__linked_free(world, world->pools[i]);
        htch__pool_set_outcome(world, world->pools[i], HTCH_OK);
    }
    htch__requests_free_spares(world, 0);
    htch__table_free(&world->links.by_key);
    htch__keyed_free(&world->groups);
    htch__chunks_free(&world->timers.chunks);
    htch__chunks_free(&world->alarms.chunks);
    htch__pools_free(world);
    htch__page_table_free(world);
    htch__components_free(&world->components);
    htch__posts_free(&world->posts);
    htch__free(world->allocator, world, sizeof *world);
}

htch_status htch_world_destroy(htch_world *world) {
    const htch_status status = htch__world_check(world, CALL_TOP_LEVEL, __func__);
    if (status == HTCH_INVALID) {
        return status;
    }
    if (status == HTCH_OK) {
        for (shutdown_step step = SHUTDOWN_REFUSE; step < SHUTDOWN_DETACH; step++) {
            shut_down(world, step);
        }
        htch__assets_unsubscribe(world->assets, &world->subscriber);
        shut_down(world, SHUTDOWN_DETACH);
    }
    free_world(world);
    return HTCH_OK;
}

htch_assets *htch_world_assets(htch_world *world) {
    return htch__world_check(world, CALL_READ, __func__) == HTCH_OK ? world->assets : NULL;
}

htch_status htch_component_register(htch_world *world, const htch_component_desc *desc,
                                    htch_component *out) {
    htch_component component = {0};
    htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__components_add(&world->components, desc, &component);
    }
    if (status == HTCH_OK && world->call_guard->is_tool) {
        htch__components_drop_hooks(&world->components, component);
        world->ignore_unknown_components &= !world->ignores_until_first_component;
    }
    if (out != NULL) {
        *out = component;
    }
    return status;
}

htch_status htch_world_enter_tool_mode(htch_world *world) {
    const htch_status status = htch__world_check(world, CALL_TOP_LEVEL, __func__);
    if (status == HTCH_OK) {
        world->call_guard->is_tool = true;
    }
    if (status == HTCH_OK && world->components.count == 0 && !world->ignore_unknown_components) {
        world->ignore_unknown_components = true;
        world->ignores_until_first_component = true;
    }
    return status;
}
