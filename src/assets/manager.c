#include "assets/manager.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <uv.h>

#include "assets/host_loop.h"
#include "assets/loader.h"
#include "assets/types/kinds.h"
#include "assets/watch.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "codec/text/unicode.h"

#define DEFAULT_UPDATE_BUDGET 0.002
#define DEFAULT_SWEEP_WEIGHT 10
#define DEFAULT_SWEEP_INTERVAL 300.0
#define WORKERS_MAX 1024
/* Freed blocks that wait for the next load take at most this, and this share of a memory budget. */
#define SPARE_BYTES_MAX ((size_t)32 << 20)
#define SPARE_BUDGET_DIVISOR 4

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

static size_t spare_limit(const htch_assets_desc *desc) {
    const size_t share = desc->memory_budget / SPARE_BUDGET_DIVISOR;
    return desc->memory_budget != 0 ? htch__min_size(share, SPARE_BYTES_MAX) : SPARE_BYTES_MAX;
}

static void configure(htch_assets *assets, const htch_assets_desc *desc, block_cache *blocks) {
    htch__guard_allocator(&assets->guard, desc->allocator);
    assets->blocks = blocks;
    assets->allocator = blocks != NULL ? htch__blocks_allocator(blocks) : &assets->guard.outer;
    assets->gate.has_roaming_code = desc->allocator != NULL;
    assets->limits = complete_limits(desc->limits);

    assets->desc = *desc;
    assets->desc.allocator = assets->allocator;
    assets->desc.limits = &assets->limits;
    if (desc->update_budget == 0) {
        assets->desc.update_budget = DEFAULT_UPDATE_BUDGET;
    }
    if (desc->memory_budget == 0) {
        assets->desc.memory_budget = SIZE_MAX;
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
        &assets->subscribers,          &assets->cache.loaded,         &assets->cache.unheld,
        &assets->cache.doomed,         &assets->cache.discarded,      &assets->loader.ready,
        &assets->loader.ready_waiters, &assets->requests.outstanding, &assets->requests.finished,
        &assets->requests.held_over,   &assets->reloads.unchecked,    &assets->reloads.queued,
        &assets->reloads.ready,
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        htch__list_init(lists[i]);
    }
    assets->cache.entries.allocator = assets->allocator;
    assets->asset_handles.allocator = assets->allocator;
    assets->requests.handles.allocator = assets->allocator;
    atomic_init(&assets->loader.files_read, 0);
    atomic_init(&assets->reloads.has_file_events, false);
}

/* The host's loop comes last, so that a failure leaves nothing on it. */
static htch_status start(htch_assets *assets) {
    const workers_desc workers = {
        .allocator = assets->allocator,
        .count = (size_t)assets->desc.workers,
        .run = htch__loader_work,
        .notify = htch__host_notify,
        .context = assets,
    };
    htch_status status = htch__files_create(assets->allocator, &assets->limits, &assets->files);
    if (status == HTCH_OK) {
        status = htch__workers_create(&workers, &assets->workers);
    }
    if (status == HTCH_OK && assets->desc.watch) {
        status = htch__watch_start(assets);
    }
    if (status == HTCH_OK && assets->desc.loop != NULL) {
        status = htch__host_attach(assets);
    }
    return status;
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
    block_cache *blocks = desc->allocator == NULL ? htch__blocks_create(spare_limit(desc)) : NULL;
    if (desc->allocator == NULL && blocks == NULL) {
        htch__free(&guard.outer, assets, sizeof *assets);
        return HTCH_NO_MEMORY;
    }
    configure(assets, desc, blocks);
    init_containers(assets);
    assets->prefab_kind = prefab_kind;
    status = start(assets);
    if (status != HTCH_OK) {
        htch__assets_free(assets);
        return status;
    }
    assets->sweep.last_time = htch__assets_now(assets);
    *out = assets;
    return HTCH_OK;
}

void htch__assets_free(htch_assets *assets) {
    htch__watch_stop(assets);
    htch__workers_destroy(assets->workers);
    htch__host_detach(assets);
    htch__source_release(assets->described_file);
    htch__files_destroy(assets->files);
    htch__custom_types_free(assets);
    htch__table_free(&assets->cache.entries);
    htch__handles_free(&assets->asset_handles);
    htch__handles_free(&assets->requests.handles);
    htch__blocks_destroy(assets->blocks);
    htch__free(&assets->guard.outer, assets, sizeof *assets);
}

htch_status htch__assets_admit(const htch_assets *assets, call_kind kind, const char *function) {
    if (assets == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `assets` is NULL", function);
    }
    return htch__gate_check(&assets->gate, kind, function);
}

htch_status htch__assets_admit_running(const htch_assets *assets, call_kind kind,
                                       const char *function) {
    const htch_status status = htch__assets_admit(assets, kind, function);
    if (status == HTCH_OK && assets->phase != PHASE_RUNNING) {
        return FAILURE(HTCH_SHUT_DOWN, "%s: the asset manager is shutting down", function);
    }
    return status;
}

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
    return (htch_assets_stats){
        .loaded = assets->cache.loaded_count,
        .loading = assets->loader.loading_count,
        .bytes = assets->cache.bytes,
        .files_read = atomic_load(&assets->loader.files_read),
        .sweeps = assets->sweep.count,
    };
}

double htch__assets_now(htch_assets *assets) {
    if (assets->desc.clock == NULL) {
        return (double)uv_hrtime() * 1e-9;
    }
    const call_scope outer = htch__gate_enter(&assets->gate, SCOPE_SEALED);
    const double now = assets->desc.clock(assets->desc.user);
    htch__gate_leave(&assets->gate, outer);
    return now;
}

void htch__assets_call(htch_assets *assets, void (*callback)(void *user)) {
    if (callback != NULL) {
        const call_scope outer = htch__gate_enter(&assets->gate, SCOPE_CALLBACK);
        callback(assets->desc.user);
        htch__gate_leave(&assets->gate, outer);
    }
}

/* Keys come from archives, so a message must not reach the terminal raw. */
static void log_to_stderr(const htch_assets *assets, htch_log_level level, const char *message) {
    if (level > HTCH_LOG_WARNING) {
        return;
    }
    byte_buffer safe = {.allocator = assets->allocator};
    htch__escape_append(&safe, message, strlen(message));
    const bool has_text = !safe.failed && safe.bytes != NULL;
    (void)fprintf(stderr, "hatchery: %s: %s\n", level == HTCH_LOG_ERROR ? "error" : "warning",
                  has_text ? (const char *)safe.bytes : "out of memory");
    htch__buffer_free(&safe);
}

void htch__assets_log(htch_assets *assets, htch_log_level level, const char *format, ...) {
    saved_error last_error;
    htch__error_save(&last_error);
    char message[2 * ERROR_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (assets->desc.log == NULL) {
        log_to_stderr(assets, level, message);
    } else {
        const call_scope outer = htch__gate_enter(&assets->gate, SCOPE_SEALED);
        assets->desc.log(level, message, assets->desc.user);
        htch__gate_leave(&assets->gate, outer);
    }
    htch__error_restore(&last_error);
}

htch_status htch__assets_subscribe(htch_assets *assets, assets_subscriber *subscriber) {
    if (assets->phase != PHASE_RUNNING) {
        return FAILURE(HTCH_SHUT_DOWN, "the asset manager is shutting down");
    }
    htch__list_push(&assets->subscribers, &subscriber->link);
    return HTCH_OK;
}

void htch__assets_unsubscribe(htch_assets *assets, assets_subscriber *subscriber) {
    (void)assets;
    htch__list_remove(&subscriber->link);
}

file_system *htch__assets_files(htch_assets *assets) {
    return assets->files;
}

call_gate *htch__assets_gate(htch_assets *assets) {
    return &assets->gate;
}

const htch_allocator *htch__assets_base_allocator(const htch_assets *assets) {
    return &assets->guard.inner;
}

const htch_allocator *htch__assets_allocator(const htch_assets *assets) {
    return assets->allocator;
}
