#include "assets/update.h"

#include <limits.h>

#include <uv.h>

#include "assets/cache.h"
#include "assets/collect.h"
#include "assets/failure.h"
#include "assets/host_loop.h"
#include "assets/loader.h"
#include "assets/manager.h"
#include "assets/reload.h"
#include "assets/requests.h"
#include "assets/waiters.h"
#include "base/error.h"

static double read_clock(void *assets) {
    return htch__assets_now(assets);
}

time_budget htch__assets_begin_update(htch_assets *assets, bool unbudgeted) {
    htch__requests_begin_update(assets);
    assets->update_time = htch__assets_now(assets);
    return (time_budget){
        .now = read_clock,
        .context = assets,
        .last_time = assets->update_time,
        .deadline = unbudgeted ? HTCH_FOREVER : assets->update_time + assets->desc.update_budget,
    };
}

/* One item of each kind. Returns whether there was any. */
static bool step(htch_assets *assets) {
    const bool reloaded = htch__reloads_step(assets);
    const bool loaded = htch__loader_step(assets);
    const bool told = htch__waiters_step(assets);
    return reloaded || loaded || told;
}

/* Completions run between the steps, or a stream of loads would use every budget before them. */
void htch__assets_finish_loads(htch_assets *assets, time_budget *budget) {
    bool is_busy = true;
    while (is_busy) {
        is_busy = step(assets);
        is_busy = htch__requests_step(assets) || is_busy;
        is_busy = is_busy && !htch__budget_is_spent(budget);
    }
    htch__host_refresh(assets);
}

bool htch__assets_run_loads(void *assets, time_budget *share) {
    htch__assets_finish_loads(assets, share);
    return share->spent;
}

bool htch__assets_run_freeing(void *assets, time_budget *share) {
    htch__assets_collect(assets, share);
    return share->spent;
}

void htch__assets_end_update(htch_assets *assets) {
    htch__host_refresh(assets);
}

static bool can_step(htch_assets *assets) {
    return !htch__list_is_empty(&assets->loader.ready_waiters) || htch__loader_has_work(assets) ||
           htch__reloads_have_work(assets);
}

bool htch__assets_has_work(htch_assets *assets) {
    return htch__requests_are_due(assets) || can_step(assets);
}

void htch__assets_sleep(htch_assets *assets, double timeout) {
    if (!htch__assets_has_work(assets)) {
        htch__workers_sleep(assets->workers, timeout);
    }
}

static void update(htch_assets *assets, bool unbudgeted) {
    time_budget budget = htch__assets_begin_update(assets, unbudgeted);
    htch__assets_finish_loads(assets, &budget);
    htch__assets_collect(assets, &budget);
}

htch_status htch_assets_update(htch_assets *assets) {
    const htch_status status = htch__assets_admit(assets, CALL_TOP_LEVEL, __func__);
    if (status == HTCH_OK) {
        update(assets, false);
    }
    return status;
}

/* The timeout does not use the game's clock, which may stand still. */
htch_status htch_assets_wait(htch_assets *assets, double timeout) {
    const htch_status status = htch__assets_admit(assets, CALL_TOP_LEVEL, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (isnan(timeout) || timeout < 0) {
        return FAILURE(HTCH_INVALID, "%s: `timeout` must be seconds or HTCH_FOREVER", __func__);
    }
    const uint64_t mark = htch__assets_mark(assets);
    const uint64_t start = uv_hrtime();
    for (update(assets, true); !htch__assets_has_completed(assets, mark); update(assets, true)) {
        const double left = timeout - (double)(uv_hrtime() - start) * 1e-9;
        if (left <= 0) {
            return FAILURE(HTCH_TIMED_OUT, "%s: loads were still under way when the time was up",
                           __func__);
        }
        htch__assets_sleep(assets, left);
    }
    return HTCH_OK;
}

htch_status htch__load_blocking(htch_assets *assets, const char *key, asset_entry **out) {
    asset_waiter waiter = {0};
    const htch_status status = htch__assets_request(assets, key, INT_MAX, &waiter);
    if (status != HTCH_OK) {
        return status;
    }
    *out = htch__waiter_detach(&waiter);
    while (htch__entry_is_loading(*out) || (*out)->reload != NULL) {
        if (!step(assets)) {
            htch__workers_sleep(assets->workers, HTCH_FOREVER);
        }
    }
    htch__host_refresh(assets);
    return HTCH_OK;
}

htch_status htch_load(htch_assets *assets, const char *key, htch_asset *out) {
    if (out != NULL) {
        *out = (htch_asset){0};
    }
    asset_entry *entry = NULL;
    htch_status status = htch__assets_admit_running(assets, CALL_TOP_LEVEL, __func__);
    if (status == HTCH_OK) {
        status = htch__load_blocking(assets, key, &entry);
    }
    if (status != HTCH_OK) {
        return status;
    }
    /* With nowhere to put the handle, the game could never release it. */
    if (entry->state == ENTRY_LOADED && out != NULL) {
        entry->game_holds++;
        *out = entry->handle;
    }
    return htch__load_conclude(entry);
}

htch_status htch__load_conclude(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    const htch_status status =
        entry->state == ENTRY_LOADED ? HTCH_OK : htch__failure_explain(entry);
    htch__entry_drop(entry, DROP_AND_CACHE);
    /* A program that only ever blocks runs no update that would do this. */
    saved_error error;
    htch__error_save(&error);
    htch__free_discarded(assets);
    htch__error_restore(&error);
    return status;
}
