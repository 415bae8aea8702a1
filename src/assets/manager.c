/* A manager's making, its settings, and the order in which it and its worlds end. */
#include "assets/cache.h"
#include "assets/collect.h"
#include "assets/cycles.h"
#include "assets/host_loop.h"
#include "assets/reload.h"
#include "assets/requests.h"
#include "assets/state.h"
#include "assets/stream.h"
#include "assets/tracing.h"
#include "assets/types/kinds.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "os/standard_streams.h"

#define DEFAULT_UPDATE_BUDGET 0.002
#define DEFAULT_SWEEP_WEIGHT 10
#define DEFAULT_SWEEP_INTERVAL 300.0
#define WORKERS_MAX 1024

/* --- Making one --- */

static bool is_duration(double seconds) {
    return seconds >= 0; /* which NaN is not */
}

static htch_status check_desc(const htch_assets_desc *desc) {
    const char *problem = NULL;
    if (desc->workers < 0 || desc->workers > WORKERS_MAX) {
        problem = "`workers` must be from 1 to 1024, or 0 for the default";
    } else if (!is_duration(desc->update_budget)) {
        problem = "`update_budget` must be seconds, HTCH_FOREVER, or 0 for the default";
    } else if (!is_duration(desc->sweep_interval)) {
        problem = "`sweep_interval` must be seconds, HTCH_FOREVER, or 0 for the default";
    } else if (desc->sweep_weight < 0) {
        problem = "`sweep_weight` must not be negative";
    } else if ((unsigned)desc->pixels > HTCH_PIXELS_SKIP) {
        problem = "`pixels` must be one of the HTCH_PIXELS_ values";
    } else if (desc->allocator != NULL &&
               (desc->allocator->alloc == NULL || desc->allocator->free == NULL)) {
        problem = "`allocator` needs both `alloc` and `free`";
    }
    return problem == NULL ? HTCH_OK : FAILURE(HTCH_INVALID, "htch_assets_create: %s", problem);
}

static htch_limits complete_limits(const htch_limits *given) {
    htch_limits limits = htch__default_limits();
    if (given == NULL) {
        return limits;
    }
    if (given->file_size != 0) {
        limits.file_size = given->file_size;
    }
    if (given->json_size != 0) {
        limits.json_size = given->json_size;
    }
    if (given->archive_entries != 0) {
        limits.archive_entries = given->archive_entries;
    }
    if (given->texture_side != 0) {
        limits.texture_side = given->texture_side;
    }
    return limits;
}

static void configure(htch_assets *assets, const htch_assets_desc *desc, block_cache *blocks) {
    htch__guard_allocator(&assets->guard, desc->allocator);
    assets->blocks = blocks;
    assets->allocator = blocks != NULL ? htch__blocks_allocator(blocks) : &assets->guard.outer;
    assets->call_guard.has_worker_callbacks = desc->allocator != NULL;
    assets->limits = complete_limits(desc->limits);

    assets->desc = *desc;
    assets->desc.allocator = assets->allocator;
    assets->desc.limits = &assets->limits;
    if (desc->update_budget == 0) {
        assets->desc.update_budget = DEFAULT_UPDATE_BUDGET;
    }
    if (desc->sweep_weight == 0) {
        assets->desc.sweep_weight = DEFAULT_SWEEP_WEIGHT;
    }
    if (desc->sweep_interval == 0) {
        assets->desc.sweep_interval = DEFAULT_SWEEP_INTERVAL;
    }
}

static void init_containers(htch_assets *assets) {
    list_node *const lists[] = {
        &assets->subscribers,          &assets->cache.loaded,       &assets->cache.unheld,
        &assets->cache.free_queue,     &assets->cache.discarded,    &assets->loader.followed,
        &assets->loader.to_refollow,   &assets->loader.held_reads,  &assets->preloads.unfollowed,
        &assets->requests.outstanding, &assets->requests.held_over, &assets->reloads.stale,
        &assets->reloads.failed,       &assets->reloads.parked,     &assets->streams.open,
        &assets->cycles.unchecked,     &assets->cycles.checked,
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        htch__list_init(lists[i]);
    }
    htch__file_index_init(&assets->index, assets->allocator);
    assets->cache.entries.allocator = assets->allocator;
    assets->asset_handles.allocator = assets->allocator;
    assets->requests.handles.allocator = assets->allocator;
    assets->cycles.check.run = htch__cycles_check;
    assets->reloads.advance = htch__reload_advance;
    assets->update_count = 1;
    atomic_init(&assets->reloads.changes, 0);
    atomic_init(&assets->loader.files_read, 0);
}

static bool init_locks(htch_assets *assets) {
    if (uv_mutex_init_recursive(&assets->lock) != 0) {
        return false;
    }
    if (uv_mutex_init(&assets->wake.lock) != 0) {
        uv_mutex_destroy(&assets->lock);
        return false;
    }
    if (uv_mutex_init(&assets->streams.lock) != 0) {
        uv_mutex_destroy(&assets->wake.lock);
        uv_mutex_destroy(&assets->lock);
        return false;
    }
    return true;
}

/* On any thread. */
static void on_file_news(void *context) {
    htch_assets *assets = context;
    htch__workers_wake(assets->workers);
    htch__assets_wake(assets);
}

/* The host's loop comes last, so that a failure leaves nothing on it. */
static htch_status start(htch_assets *assets) {
    htch_status status = htch__reserve_standard_streams();
    if (status == HTCH_OK) {
        status = htch__files_create(assets->allocator, &assets->limits, &assets->files);
    }
    if (status == HTCH_OK) {
        status =
            htch__workers_create(assets->allocator, (size_t)assets->desc.workers, &assets->workers);
    }
    if (status == HTCH_OK) {
        htch__set_memory_budget(assets, assets->desc.memory_budget);
        assets->sweep.last_time = htch__assets_now(assets);
    }
    if (status == HTCH_OK && assets->desc.watch) {
        status = htch__files_watch(assets->files, on_file_news, assets);
    }
    if (status == HTCH_OK && assets->desc.loop != NULL) {
        status = htch__host_loop_join(assets);
    }
    return status;
}

/* Stops and frees whatever had been made. No entry is left. */
static void free_manager(htch_assets *assets) {
    if (assets->workers != NULL) {
        htch__workers_join(assets->workers);
        htch__files_unwatch(assets->files);
    }
    htch__workers_destroy(assets->workers);
    htch__driver_destroy(assets->wake.driver);
    htch__source_release(assets->described_file);
    htch__files_destroy(assets->files);
    htch__custom_types_free(assets);
    htch__buffer_free(&assets->texture_extensions);
    htch__table_free(&assets->cache.entries);
    htch__table_free(&assets->index.by_key);
    htch__handles_free(&assets->asset_handles);
    htch__handles_free(&assets->requests.handles);
    htch__blocks_destroy(assets->blocks);
    uv_mutex_destroy(&assets->streams.lock);
    uv_mutex_destroy(&assets->wake.lock);
    uv_mutex_destroy(&assets->lock);
    htch__free(&assets->guard.outer, assets, sizeof *assets);
}

htch_status htch__assets_create(const htch_assets_desc *desc, const asset_kind *prefab_kind,
                                htch_assets **out) {
    static const htch_assets_desc defaults = {0};
    if (out == NULL) {
        return FAILURE(HTCH_INVALID, "htch_assets_create: `out` is NULL");
    }
    *out = NULL;
    if (htch__thread_is_sealed()) {
        return FAILURE(HTCH_INVALID,
                       "htch_assets_create cannot be called from decode or the allocator");
    }
    desc = desc != NULL ? desc : &defaults;
    htch_status status = check_desc(desc);
    if (status != HTCH_OK) {
        return status;
    }
    guarded_allocator guard;
    htch__guard_allocator(&guard, desc->allocator);
    htch_assets *assets = htch__calloc(&guard.outer, 1, sizeof *assets);
    if (assets == NULL) {
        return HTCH_NO_MEMORY;
    }
    block_cache *blocks = desc->allocator == NULL ? htch__blocks_create(0) : NULL;
    if ((desc->allocator == NULL && blocks == NULL) || !init_locks(assets)) {
        htch__blocks_destroy(blocks);
        htch__free(&guard.outer, assets, sizeof *assets);
        return htch__no_memory();
    }
    configure(assets, desc, blocks);
    init_containers(assets);
    assets->prefab_kind = prefab_kind;
    status = start(assets);
    if (status != HTCH_OK) {
        free_manager(assets);
        return status;
    }
    *out = assets;
    return HTCH_OK;
}

/* --- Settings and counts --- */

htch_status htch_assets_set_update_budget(htch_assets *assets, double budget) {
    const htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (!is_duration(budget)) {
        return FAILURE(HTCH_INVALID, "%s: give seconds, HTCH_FOREVER, or 0 for the default",
                       __func__);
    }
    assets->desc.update_budget = budget > 0 ? budget : DEFAULT_UPDATE_BUDGET;
    return HTCH_OK;
}

htch_assets_stats htch_assets_get_stats(htch_assets *assets) {
    if (htch__assets_admit(assets, CALL_READ, __func__) != HTCH_OK) {
        return (htch_assets_stats){0};
    }
    htch__assets_lock(assets);
    const htch_assets_stats stats = {
        .loaded = assets->cache.loaded_count,
        .loading = assets->loader.loading_count,
        .bytes = assets->cache.bytes,
        .files_read = atomic_load(&assets->loader.files_read),
        .sweeps = assets->sweep.count,
    };
    htch__assets_unlock(assets);
    return stats;
}

/* --- Shutdown --- */

static void tell_subscribers(htch_assets *assets, shutdown_step step) {
    const list_node *subscribers = &assets->subscribers;
    for (list_node *node = subscribers->next; node != subscribers; node = node->next) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        subscriber->shut_down(subscriber, step);
    }
}

static void detach_subscribers(htch_assets *assets) {
    for (list_node *node; (node = htch__list_pop(&assets->subscribers)) != NULL;) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        subscriber->shut_down(subscriber, SHUTDOWN_DETACH);
    }
}

/* No update follows, so the game's loop hears nothing more. */
static void stop_work(htch_assets *assets) {
    htch__driver_pause(assets->wake.driver);
    htch__workers_halt(assets->workers);
    htch__host_loop_set_wake(assets, NULL, NULL);
    htch__assets_lock(assets);
    assets->phase = PHASE_SHUTTING_DOWN;
    assets->wake.is_awake = true;
    htch__assets_unlock(assets);
}

static void abandon_reloads(htch_assets *assets) {
    const list_node *loaded = &assets->cache.loaded;
    htch__assets_lock(assets);
    for (list_node *node = loaded->next; node != loaded; node = node->next) {
        htch__reload_abandon(CONTAINER_OF(node, asset_entry, loaded_link));
    }
    htch__assets_unlock(assets);
}

/* Only loads that nobody wants are left, and running one of those discards it. */
static void discard_results(htch_assets *assets) {
    for (work_item *result; (result = htch__workers_first_result(assets->workers)) != NULL;) {
        (void)htch__workers_withdraw_result(assets->workers, result);
        result->run(result);
    }
}

static void take_from_game(asset_entry *entry) {
    htch__assets_log(entry->assets, HTCH_LOG_WARNING,
                     "%s: %zu reference%s never released; call htch_asset_release", entry->key,
                     entry->game_holds, entry->game_holds == 1 ? " was" : "s were");
    htch__entry_hold(entry);
    entry->game_holds = 0;
    htch__entry_drop(entry, DROP_AND_FREE);
}

/* Holds see to it that dependents go first. Leaks are taken newest first, so that an unload hook
 * can still release what its load hook retained. */
static void free_assets(htch_assets *assets) {
    list_node *loaded = &assets->cache.loaded;
    htch__workers_join(assets->workers);
    htch__assets_lock(assets);
    assets->phase = PHASE_FREEING;
    htch__cycles_abandon(assets);
    discard_results(assets);
    htch__free_unheld(assets);
    /* Each goes to the front, and not off the list, which an unload hook may ask for. */
    for (size_t left = assets->cache.loaded_count; left > 0 && !htch__list_is_empty(loaded);
         left--) {
        asset_entry *entry = CONTAINER_OF(loaded->previous, asset_entry, loaded_link);
        htch__list_remove(&entry->loaded_link);
        htch__list_push(loaded->next, &entry->loaded_link);
        if (entry->game_holds > 0) {
            take_from_game(entry);
            htch__free_unheld(assets);
        }
    }
    htch__assets_unlock(assets);
}

htch_status htch_assets_destroy(htch_assets *assets) {
    const htch_status status = htch__assets_admit(assets, CALL_TOP_LEVEL, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    stop_work(assets);
    htch__streams_shut_down(assets);
    tell_subscribers(assets, SHUTDOWN_REFUSE);
    abandon_reloads(assets);
    htch__requests_shut_down(assets);
    tell_subscribers(assets, SHUTDOWN_COMPLETE_REQUESTS);
    tell_subscribers(assets, SHUTDOWN_DESPAWN);
    tell_subscribers(assets, SHUTDOWN_DESTROY_OBJECTS);
    tell_subscribers(assets, SHUTDOWN_DROP_REFERENCES);
    htch__assets_call(assets, assets->desc.on_dispose);
    free_assets(assets);
    htch__trace_shut_down(assets);
    detach_subscribers(assets);
    free_manager(assets);
    return HTCH_OK;
}
