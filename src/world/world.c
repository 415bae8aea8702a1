#include "world/world.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/lifetime.h"
#include "world/policy.h"
#include "world/pool_load.h"
#include "world/posts.h"
#include "world/progress.h"
#include "world/requests.h"
#include "world/timers.h"

htch_status htch__world_check_slowly(const htch_world *world, call_kind kind,
                                     const char *function) {
    if (world == NULL) {
        return FAILURE(HTCH_INVALID, "%s needs a world, not NULL; make one with htch_world_create",
                       function);
    }
    if (world->gate == &world->own_gate) {
        return FAILURE(HTCH_SHUT_DOWN,
                       "%s: the world's asset manager is gone; only htch_world_destroy is left",
                       function);
    }
    return htch__gate_check(world->gate, kind, function);
}

htch_status htch__world_check_request(const htch_world *world, const char *function) {
    const htch_status status = htch__world_check(world, CALL_CHANGE, function);
    if (status == HTCH_OK && (world->fast_path_blockers & BLOCKER_CLOSING) != 0) {
        return FAILURE(HTCH_SHUT_DOWN, "%s: the world is shutting down", function);
    }
    return status;
}

static htch_world *world_of(assets_subscriber *subscriber) {
    return CONTAINER_OF(subscriber, htch_world, subscriber);
}

static void on_shut_down(assets_subscriber *subscriber, shutdown_step step) {
    htch__world_shut_down(world_of(subscriber), step);
}

static htch_status on_try_reload(assets_subscriber *subscriber, htch_asset asset, const char *key) {
    return htch__load_try_reload(world_of(subscriber), asset, key);
}

static void on_reloaded(assets_subscriber *subscriber, htch_asset asset, const char *key) {
    (void)key;
    htch__load_on_reload(world_of(subscriber), asset);
}

static bool on_relieve(assets_subscriber *subscriber, time_budget *budget) {
    return htch__release_early(world_of(subscriber), budget);
}

static void init_wheel(htch_world *world, timer_wheel *wheel,
                       uint32_t *(*place_of)(void *, uint32_t)) {
    wheel->allocator = world->allocator;
    wheel->place_of = place_of;
    wheel->context = world;
}

static void init(htch_world *world, htch_assets *assets) {
    htch__guard_allocator(&world->guard, htch__assets_base_allocator(assets));
    world->allocator = &world->guard.outer;
    world->assets = assets;
    world->gate = htch__assets_gate(assets);
    world->own_gate.scope = SCOPE_SEALED;
    world->subscriber = (assets_subscriber){
        .shut_down = on_shut_down,
        .try_reload = on_try_reload,
        .reloaded = on_reloaded,
        .relieve = on_relieve,
    };
    world->pools_by_key.allocator = world->allocator;
    htch__components_init(&world->components, world->allocator);
    htch__list_init(&world->stores);
    htch__list_init(&world->busy);
    htch__list_init(&world->starved);
    htch__list_init(&world->served);
    htch__list_init(&world->unused);
    htch__list_init(&world->opening);
    htch__list_init(&world->reapable);
    htch__list_init(&world->spare_requests);
    init_wheel(world, &world->timers, htch__timer_place);
    init_wheel(world, &world->alarms, htch__alarm_place);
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
    const htch_status status = htch__gate_check(htch__assets_gate(assets), CALL_CHANGE, __func__);
    return status == HTCH_OK ? create(assets, desc != NULL ? desc : &defaults, out) : status;
}

static void free_world(htch_world *world) {
    htch__requests_free_spares(world);
    htch__wheel_free(&world->timers);
    htch__wheel_free(&world->alarms);
    htch__pools_free(world);
    htch__page_table_free(&world->pages, world->allocator);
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
            htch__world_shut_down(world, step);
        }
        htch__assets_unsubscribe(world->assets, &world->subscriber);
        htch__world_shut_down(world, SHUTDOWN_DETACH);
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
    if (out != NULL) {
        *out = component;
    }
    return status;
}
