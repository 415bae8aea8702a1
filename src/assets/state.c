#include "assets/state.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "codec/text/unicode.h"
#include "os/brief_lock.h"

/* --- Who may call --- */

htch_status htch__assets_admit(const htch_assets *assets, call_kind kind, const char *function) {
    if (assets == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `assets` is NULL", function);
    }
    return htch__guard_check(&assets->call_guard, kind, function);
}

htch_status htch__assets_admit_running(const htch_assets *assets, call_kind kind,
                                       const char *function) {
    const htch_status status = htch__assets_admit(assets, kind, function);
    if (status == HTCH_OK && assets->phase != PHASE_RUNNING) {
        return FAILURE(HTCH_SHUT_DOWN, "%s: the asset manager is shutting down", function);
    }
    return status;
}

/* --- The lock, and waking the game --- */

static bool has_freeing_to_do(const htch_assets *assets) {
    const cache_state *cache = &assets->cache;
    const sweep_state *sweep = &assets->sweep;
    if (!htch__list_is_empty(&cache->free_queue) || !htch__list_is_empty(&cache->discarded) ||
        htch__has_needless_blocks(assets)) {
        return true;
    }
    if (sweep->is_wanted || sweep->is_running || sweep->weight >= assets->desc.sweep_weight) {
        return true;
    }
    return htch__is_over_budget(assets) &&
           (!htch__list_is_empty(&cache->unheld) || cache->pools_may_help);
}

bool htch__assets_has_work(htch_assets *assets) {
    return htch__workers_first_result(assets->workers) != NULL ||
           !htch__list_is_empty(&assets->requests.held_over) ||
           !htch__list_is_empty(&assets->loader.to_refollow) ||
           htch__files_have_news(assets->files) || has_freeing_to_do(assets);
}

void htch__assets_wake(htch_assets *assets) {
    wake_state *wake = &assets->wake;
    uv_mutex_lock(&wake->lock);
    htch__driver_signal(wake->driver);
    if (wake->callback != NULL) {
        wake->callback(wake->user);
    }
    uv_mutex_unlock(&wake->lock);
}

void htch__assets_lock(htch_assets *assets) {
    htch__lock_briefly(&assets->lock);
    assets->lock_depth++;
}

/* The callback runs unlocked, since it may wait for a lock that the game holds while it calls us.
 */
void htch__assets_unlock(htch_assets *assets) {
    wake_state *wake = &assets->wake;
    const bool is_heard = wake->callback != NULL || wake->driver != NULL;
    const bool wakes =
        --assets->lock_depth == 0 && is_heard && !wake->is_awake && htch__assets_has_work(assets);
    wake->is_awake = wake->is_awake || wakes;
    uv_mutex_unlock(&assets->lock);
    if (wakes) {
        htch__assets_wake(assets);
    }
}

/* --- The game's callbacks --- */

double htch__assets_now(htch_assets *assets) {
    if (assets->desc.clock == NULL) {
        return (double)uv_hrtime() * 1e-9;
    }
    const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_SEALED);
    const double now = assets->desc.clock(assets->desc.user);
    htch__guard_leave(&assets->call_guard, outer);
    return now;
}

void htch__assets_call(htch_assets *assets, void (*callback)(void *user)) {
    if (callback != NULL) {
        const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_CALLBACK);
        callback(assets->desc.user);
        htch__guard_leave(&assets->call_guard, outer);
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
        const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_SEALED);
        assets->desc.log(level, message, assets->desc.user);
        htch__guard_leave(&assets->call_guard, outer);
    }
    htch__error_restore(&last_error);
}

/* --- For subscribers --- */

htch_status htch__assets_subscribe(htch_assets *assets, assets_subscriber *subscriber) {
    if (assets->phase != PHASE_RUNNING) {
        return FAILURE(HTCH_SHUT_DOWN, "the asset manager is shutting down");
    }
    subscriber->number = ++assets->subscription_count;
    if (!subscriber->set_trace(subscriber, assets->tracing.recorder)) {
        return htch__no_memory();
    }
    htch__list_push(&assets->subscribers, &subscriber->link);
    return HTCH_OK;
}

const htch_limits *htch__assets_limits(const htch_assets *assets) {
    return &assets->limits;
}

file_system *htch__assets_files(htch_assets *assets) {
    return assets->files;
}

call_guard *htch__assets_call_guard(htch_assets *assets) {
    return &assets->call_guard;
}

const htch_allocator *htch__assets_base_allocator(const htch_assets *assets) {
    return &assets->guard.inner;
}

const htch_allocator *htch__assets_allocator(const htch_assets *assets) {
    return assets->allocator;
}
