/* Only the owning thread starts or ends a trace, and it holds the lock to do so. A worker records
 * with the lock held, so it never sees a recorder that is being closed. */
#include "assets/tracing.h"

#include <string.h>

#include <hatchery/trace.h>

#include "assets/entry.h"
#include "base/error.h"
#include "base/memory.h"

/* An idle part takes less than this, and would only make the trace longer. */
#define SHORTEST_PART_NANOSECONDS 2000

/* --- Loads --- */

static void record_step(const asset_entry *entry, trace_shape shape, const char *name,
                        uint64_t began, uint64_t ended) {
    htch_assets *assets = entry->assets;
    if (assets->tracing.recorder == NULL || began == 0) {
        return;
    }
    const trace_event event = {
        .shape = shape,
        .worker = htch__workers_number(assets->workers),
        .category = "load",
        .name = name,
        .key = entry->key,
        .start = began,
        .end = ended,
        .id = entry->serial,
        .facts = {htch__number_fact("load", (double)entry->serial)},
    };
    (void)htch__record(assets->tracing.recorder, &event);
}

void htch__trace_wait(const asset_entry *entry) {
    record_step(entry, TRACE_SPAN, "wait", entry->queued_at,
                htch__assets_trace_time(entry->assets));
}

void htch__trace_round(const asset_entry *entry, const round_times *times) {
    if (times->read != 0) {
        record_step(entry, TRACE_SLICE, "read", times->began, times->read);
    }
    record_step(entry, TRACE_SLICE, "decode", times->read != 0 ? times->read : times->began,
                times->ended);
}

void htch__trace_finish(const asset_entry *entry, uint64_t began) {
    record_step(entry, TRACE_SLICE, "finish", began, htch__assets_trace_time(entry->assets));
}

void htch__trace_blocking_load(const asset_entry *entry, uint64_t began) {
    record_step(entry, TRACE_SLICE, "blocking load", began, htch__assets_trace_time(entry->assets));
}

/* A load that began before the trace is shown from the trace's start. */
void htch__trace_load(const asset_entry *entry) {
    htch_assets *assets = entry->assets;
    if (assets->tracing.recorder == NULL) {
        return;
    }
    const trace_event event = {
        .shape = TRACE_SPAN,
        .worker = htch__workers_number(assets->workers),
        .category = "load",
        .name = "load",
        .key = entry->key,
        .start = entry->created_at,
        .end = uv_hrtime(),
        .id = entry->serial,
        .facts = {htch__number_fact("load", (double)entry->serial),
                  htch__word_fact("type", entry->kind->name),
                  htch__word_fact("status", htch_status_name(entry->failure.status)),
                  htch__number_fact("file_size", (double)entry->content.file_size),
                  htch__number_fact("bytes", (double)entry->content.job.data_size)},
    };
    (void)htch__record(assets->tracing.recorder, &event);
}

/* --- Updates and memory --- */

void htch__trace_memory(htch_assets *assets) {
    tracing_state *tracing = &assets->tracing;
    const cache_state *cache = &assets->cache;
    if (tracing->recorder == NULL ||
        (tracing->asset_bytes == cache->bytes && tracing->pool_bytes == cache->pool_bytes)) {
        return;
    }
    const trace_event event = {
        .shape = TRACE_COUNTER,
        .category = "memory",
        .name = "memory",
        .start = uv_hrtime(),
        .facts = {htch__number_fact("assets", (double)cache->bytes),
                  htch__number_fact("pools", (double)cache->pool_bytes)},
    };
    if (htch__record(tracing->recorder, &event)) {
        tracing->asset_bytes = cache->bytes;
        tracing->pool_bytes = cache->pool_bytes;
    }
}

void htch__assets_trace_memory(htch_assets *assets) {
    htch__assets_lock(assets);
    htch__trace_memory(assets);
    htch__assets_unlock(assets);
}

void htch__trace_assets_update(htch_assets *assets, uint64_t began, bool is_in_wait) {
    if (assets->tracing.recorder != NULL && began != 0) {
        const trace_event event = htch__update_event(began, uv_hrtime(), is_in_wait);
        (void)htch__record(assets->tracing.recorder, &event);
    }
}

uint64_t htch__assets_trace_part(htch_assets *assets, const char *name, uint64_t began) {
    const uint64_t now = htch__assets_trace_time(assets);
    if (began != 0 && now >= began + SHORTEST_PART_NANOSECONDS) {
        const trace_event event = {
            .shape = TRACE_SLICE, .category = "part", .name = name, .start = began, .end = now};
        (void)htch__record(assets->tracing.recorder, &event);
    }
    return now;
}

typedef struct timed_kind {
    htch_assets *assets;
    const work_kind *kind;
    uint64_t *last_time; /* Each part begins where the one before it ended. */
} timed_kind;

static bool run_timed(void *context, time_budget *share) {
    const timed_kind *timed = context;
    const bool has_more = timed->kind->run(timed->kind->context, share);
    *timed->last_time =
        htch__assets_trace_part(timed->assets, timed->kind->name, *timed->last_time);
    return has_more;
}

void htch__assets_schedule(htch_assets *assets, work_schedule *schedule, time_budget *budget,
                           const work_kind *kinds, size_t count) {
    uint64_t last_time = htch__assets_trace_time(assets);
    if (last_time == 0) {
        (void)htch__schedule(schedule, budget, kinds, count);
        return;
    }
    timed_kind timed[WORK_KINDS_MAX];
    work_kind wrapped[WORK_KINDS_MAX];
    for (size_t i = 0; i < count; i++) {
        timed[i] = (timed_kind){assets, &kinds[i], &last_time};
        wrapped[i] = (work_kind){kinds[i].name, run_timed, &timed[i]};
    }
    (void)htch__schedule(schedule, budget, wrapped, count);
}

/* --- Starting and ending --- */

/* The trace that ends gets the last counts, and the one that starts gets the first. */
static bool set_recorder(htch_assets *assets, trace_recorder *recorder) {
    const list_node *subscribers = &assets->subscribers;
    bool has_memory = true;
    for (list_node *node = subscribers->next; node != subscribers; node = node->next) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        has_memory = subscriber->set_trace(subscriber, recorder) && has_memory;
    }
    htch__assets_lock(assets);
    htch__trace_memory(assets);
    assets->tracing = (tracing_state){.recorder = recorder, .asset_bytes = SIZE_MAX};
    htch__trace_memory(assets);
    htch__assets_unlock(assets);
    return has_memory;
}

static void close_trace(htch_assets *assets) {
    trace_recorder *recorder = assets->tracing.recorder;
    char *path = assets->tracing.path;
    (void)set_recorder(assets, NULL);
    const int error = htch__recorder_close(recorder);
    assets->tracing.error = error;
    if (error != 0) {
        htch__assets_log(assets, HTCH_LOG_ERROR, "%s: the trace has ended early: cannot write: %s",
                         path, uv_strerror(error));
    }
    htch__string_free(assets->allocator, path);
}

void htch__trace_end_if_failed(htch_assets *assets) {
    if (assets->tracing.recorder != NULL && htch__recorder_has_failed(assets->tracing.recorder)) {
        close_trace(assets);
    }
}

void htch__trace_shut_down(htch_assets *assets) {
    if (assets->tracing.recorder != NULL) {
        close_trace(assets);
    }
}

static htch_status open_trace(htch_assets *assets, const char *path) {
    char *copy = htch__string_copy(assets->allocator, path);
    if (copy == NULL) {
        return htch__no_memory();
    }
    trace_recorder *recorder = NULL;
    const htch_status status = htch__recorder_open(&assets->guard.outer, path, &recorder);
    if (status != HTCH_OK) {
        htch__string_free(assets->allocator, copy);
        return status;
    }
    const bool has_memory = set_recorder(assets, recorder);
    assets->tracing.path = copy;
    if (!has_memory) {
        close_trace(assets);
        return htch__no_memory();
    }
    return HTCH_OK;
}

htch_status htch_trace_start(htch_assets *assets, const char *path) {
    htch_status status = htch__assets_admit_running(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (path == NULL || path[0] == '\0') {
        return FAILURE(HTCH_INVALID, "%s: `path` must name a file", __func__);
    }
    htch__trace_end_if_failed(assets);
    if (assets->tracing.recorder != NULL) {
        return FAILURE(HTCH_INVALID, "%s: a trace to %s is running; call htch_trace_stop first",
                       __func__, assets->tracing.path);
    }
    status = open_trace(assets, path);
    if (status != HTCH_OK) {
        htch__error_prepend("%s: ", path);
    }
    return status;
}

htch_status htch_trace_mark(htch_assets *assets, const char *label) {
    const htch_status status = htch__assets_admit(assets, CALL_READ, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (label == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `label` is NULL", __func__);
    }
    if (strlen(label) > HTCH_MARK_MAX) {
        return FAILURE(HTCH_TOO_LARGE, "%s: a label can have %d bytes, and this one has %zu",
                       __func__, HTCH_MARK_MAX, strlen(label));
    }
    if (assets->tracing.recorder != NULL) {
        const trace_event event = {
            .shape = TRACE_INSTANT, .category = "mark", .key = label, .start = uv_hrtime()};
        (void)htch__record(assets->tracing.recorder, &event);
    }
    return HTCH_OK;
}

htch_status htch_trace_stop(htch_assets *assets) {
    const htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (assets->tracing.recorder == NULL && assets->tracing.error == 0) {
        return FAILURE(HTCH_INVALID, "%s: no trace is running", __func__);
    }
    htch__trace_shut_down(assets);
    const int error = assets->tracing.error;
    assets->tracing.error = 0;
    if (error != 0) {
        return FAILURE(HTCH_IO_ERROR, "the trace has ended early: cannot write: %s",
                       uv_strerror(error));
    }
    return HTCH_OK;
}
