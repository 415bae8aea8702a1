#include "assets/update.h"

#include "assets/collect.h"
#include "assets/failure.h"
#include "assets/graph.h"
#include "assets/loader.h"
#include "assets/on_read.h"
#include "assets/reload.h"
#include "assets/requests.h"
#include "assets/state.h"
#include "assets/tracing.h"
#include "assets/waiters.h"
#include "base/error.h"

/* How soon on_read is asked again about a read that it holds, if nothing else calls for an update.
 */
#define HELD_READ_SECONDS 0.01
/* A wait may go this far past its timeout, so that one with a timeout of 0 finishes what is ready.
 */
#define WAIT_GRACE_SECONDS 0.25
/* So much news is taken between two readings of the clock. */
#define NEWS_PER_ITEM 64

/* --- An update --- */

static double read_clock(void *assets) {
    return htch__assets_now(assets);
}

time_budget htch__assets_begin_update(htch_assets *assets, bool unbudgeted) {
    htch__driver_pause(assets->wake.driver);
    htch__assets_lock(assets);
    assets->wake.is_awake = true;
    htch__loads_refollow(assets);
    assets->update_count++;
    htch__requests_begin_update(assets);
    htch__loads_retry_held(assets);
    htch__workers_clear_unfinished(assets->workers);
    htch__assets_unlock(assets);
    assets->update_time = htch__assets_now(assets);
    assets->is_waiting = unbudgeted;
    return (time_budget){
        .now = read_clock,
        .context = assets,
        .last_time = assets->update_time,
        .deadline = unbudgeted ? HTCH_FOREVER : assets->update_time + assets->desc.update_budget,
    };
}

static work_item *next_result(htch_assets *assets) {
    htch__loads_refollow(assets);
    return htch__workers_first_result(assets->workers);
}

/* May unlock. */
static void run_result(htch_assets *assets, work_item *result) {
    (void)htch__workers_withdraw_result(assets->workers, result);
    result->run(result);
}

static bool take_some_news(htch_assets *assets) {
    size_t count = 0;
    while (count < NEWS_PER_ITEM && htch__reloads_take_news(assets)) {
        count++;
    }
    return count > 0;
}

/* One item is a load's finish together with the completion that follows from it. */
static bool finish_one(htch_assets *assets) {
    work_item *result = next_result(assets);
    if (result == NULL) {
        return false;
    }
    const bool is_load = htch__is_load_result(assets, result);
    run_result(assets, result);
    result = is_load ? next_result(assets) : NULL;
    if (result != NULL && !htch__is_load_result(assets, result)) {
        run_result(assets, result);
    }
    htch__make_room_for_arrivals(assets);
    return true;
}

static double real_seconds(void) {
    return (double)uv_hrtime() * 1e-9;
}

/* Workers can feed an update with no budget for as long as they have files. */
static bool is_wait_overdue(const htch_assets *assets) {
    return assets->is_waiting && !isinf(assets->wait_deadline) &&
           real_seconds() > assets->wait_deadline;
}

bool htch__assets_run_loads(void *context, time_budget *share) {
    htch_assets *assets = context;
    bool has_more = true;
    do {
        htch__assets_lock(assets);
        has_more = take_some_news(assets);
        has_more = finish_one(assets) || has_more;
        htch__assets_unlock(assets);
    } while (has_more && !htch__budget_is_spent(share) && !is_wait_overdue(assets));
    return has_more;
}

void htch__assets_end_update(htch_assets *assets) {
    htch__assets_lock(assets);
    htch__make_room_for_arrivals(assets);
    assets->cache.arrived_bytes = 0;
    assets->wake.is_awake = false;
    htch__trace_memory(assets);
    htch__assets_unlock(assets);
    htch__trace_end_if_failed(assets);
    htch__driver_resume(assets->wake.driver);
}

static void update(htch_assets *assets, bool unbudgeted) {
    const work_kind kinds[] = {
        {"loads", htch__assets_run_loads, assets},
        {"free assets", htch__assets_run_freeing, assets},
    };
    const uint64_t began = htch__assets_trace_time(assets);
    time_budget budget = htch__assets_begin_update(assets, unbudgeted);
    htch__assets_schedule(assets, &assets->schedule, &budget, kinds, COUNT_OF(kinds));
    htch__assets_end_update(assets);
    htch__trace_assets_update(assets, began, unbudgeted);
}

htch_status htch_assets_update(htch_assets *assets) {
    const htch_status status = htch__assets_admit(assets, CALL_TOP_LEVEL, __func__);
    if (status == HTCH_OK) {
        update(assets, false);
    }
    return status;
}

/* --- When the next update is due --- */

/* A held read is timed by the real clock, since a game's test may well stop its own. */
static double seconds_until_work(htch_assets *assets) {
    const loader_state *loader = &assets->loader;
    if (htch__assets_has_work(assets)) {
        return 0;
    }
    if (htch__list_is_empty(&loader->held_reads)) {
        return HTCH_FOREVER;
    }
    return fmax(HELD_READ_SECONDS - (double)(uv_hrtime() - loader->held_at) * 1e-9, 0);
}

double htch__assets_next_due(htch_assets *assets) {
    htch__assets_lock(assets);
    const double until_work = seconds_until_work(assets);
    assets->wake.is_awake = until_work == 0;
    htch__assets_unlock(assets);
    if (until_work == 0 || isinf(assets->desc.sweep_interval)) {
        return until_work;
    }
    return fmin(until_work, fmax(htch__next_sweep_time(assets) - htch__assets_now(assets), 0));
}

/* --- Waits and blocking loads --- */

uint64_t htch__assets_begin_wait(htch_assets *assets, double timeout) {
    assets->wait_deadline = real_seconds() + timeout + WAIT_GRACE_SECONDS;
    return assets->requests.next_serial;
}

void htch__assets_sleep(htch_assets *assets, double timeout) {
    htch__assets_lock(assets);
    const double until_work = seconds_until_work(assets);
    htch__assets_unlock(assets);
    htch__workers_sleep(assets->workers, INT64_MIN, fmin(timeout, until_work));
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
    const uint64_t mark = htch__assets_begin_wait(assets, timeout);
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

/* The load has the highest priority, and so has all that it needs. A reload that a world is trying
 * out needs that world's loads, which cannot be told from others. */
static void finish_only(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    htch__requests_hold_all(assets);
    htch__loads_retry_held(assets);
    while (htch__entry_is_loading(entry) || htch__entry_is_reloading(entry)) {
        htch__raise_priority(entry, PRIORITY_BLOCKING);
        const int64_t least = htch__reload_is_parked(entry) ? INT64_MIN : PRIORITY_BLOCKING;
        work_item *result = next_result(assets);
        if (result != NULL && result->rank.priority >= least) {
            run_result(assets, result);
        } else {
            htch__assets_unlock(assets);
            htch__workers_sleep(assets->workers, least, HTCH_FOREVER);
            htch__assets_lock(assets);
        }
    }
}

htch_status htch__load_blocking(htch_assets *assets, const char *key, asset_entry **out) {
    const uint64_t began = htch__assets_trace_time(assets);
    htch__assets_lock(assets);
    /* The game's loop cannot run meanwhile, and hears at the end of what is left. */
    const bool was_awake = assets->wake.is_awake;
    assets->wake.is_awake = true;
    assets->loader.is_blocking = true;
    while (htch__reloads_take_news(assets)) {
    }
    const htch_status status =
        htch__request_entry(assets, key, htch__next_rank(assets, PRIORITY_BLOCKING), out);
    if (status == HTCH_OK) {
        finish_only(*out);
        htch__trace_blocking_load(*out, began);
    }
    assets->loader.is_blocking = false;
    assets->wake.is_awake = was_awake;
    htch__assets_unlock(assets);
    htch__driver_refresh(assets->wake.driver);
    return status;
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
        htch__assets_lock(assets);
        entry->game_holds++;
        htch__assets_unlock(assets);
        *out = entry->handle;
    }
    return htch__load_conclude(entry);
}

htch_status htch__load_conclude(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    htch__assets_lock(assets);
    const htch_status status =
        entry->state == ENTRY_LOADED ? HTCH_OK : htch__failure_explain(entry);
    htch__entry_drop(entry, DROP_AND_CACHE);
    /* A program that only ever blocks runs no update that would do this. */
    saved_error error;
    htch__error_save(&error);
    htch__free_discarded(assets);
    htch__trace_memory(assets);
    htch__assets_unlock(assets);
    htch__trace_end_if_failed(assets);
    htch__error_restore(&error);
    return status;
}
