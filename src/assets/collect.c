#include "assets/collect.h"

#include "assets/cache.h"
#include "assets/cycles.h"
#include "assets/reload.h"
#include "assets/state.h"
#include "base/error.h"
#include "base/memory.h"
#include "os/pages.h"

/* Each of these takes at most so many bytes, and at most such a share of a memory budget: freed
 * blocks that wait for the next load, and results that wait for an update. */
#define SPARE_BYTES_MAX ((size_t)32 << 20)
#define SPARE_BUDGET_DIVISOR 4
#define BACKLOG_BYTES_MAX ((size_t)64 << 20)
#define BACKLOG_BUDGET_DIVISOR 2
/* Less than this would have the workers decode one small file for each update. */
#define BACKLOG_BYTES_MIN ((size_t)1 << 20)
/* The heap is asked to give back its free pages once about this much of it has been freed. */
#define TRIM_BYTES ((size_t)4 << 20)
#define HOLDERS_NAMED 3
#define BYTES_PER_MIB 1048576.0

/* --- Freeing --- */

static bool destroy_first(htch_assets *assets, list_node *list) {
    list_node *node = htch__list_pop(list);
    if (node == NULL) {
        return false;
    }
    asset_entry *entry = CONTAINER_OF(node, asset_entry, queue_link);
    if (!htch__entry_is_unheld(entry)) {
        htch__cycles_collect(entry);
        return true;
    }
    htch__reload_abandon(entry);
    /* In a sweep, what an unload hook releases goes as well. */
    assets->cache.frees_all_unheld = assets->sweep.is_running;
    htch__entry_destroy(entry);
    assets->cache.frees_all_unheld = false;
    return true;
}

static bool free_one_block(htch_assets *assets) {
    return htch__has_needless_blocks(assets) && htch__blocks_drain_one(assets->blocks);
}

static bool free_one_of_each(htch_assets *assets) {
    const bool drained = free_one_block(assets);
    const bool destroyed = destroy_first(assets, &assets->cache.free_queue);
    return htch__cache_free_discarded(assets) || destroyed || drained;
}

static void free_all_queued(htch_assets *assets) {
    while (free_one_of_each(assets)) {
    }
}

void htch__free_discarded(htch_assets *assets) {
    while (free_one_block(assets) || htch__cache_free_discarded(assets)) {
    }
}

/* --- Giving the heap's pages back. While loads go on they would only be taken again --- */

static bool take_trim(htch_assets *assets) {
    cache_state *cache = &assets->cache;
    const bool is_due = assets->blocks != NULL && cache->heap_bytes_freed >= TRIM_BYTES &&
                        !htch__is_loading_anything(assets);
    if (is_due) {
        cache->heap_bytes_freed = 0;
    }
    return is_due;
}

static void trim_on_worker(work_item *item) {
    htch_assets *assets = CONTAINER_OF(item, htch_assets, cache.trim_work);
    htch__heap_trim();
    htch__assets_lock(assets);
    assets->cache.is_trimming = false;
    htch__assets_unlock(assets);
}

/* A trim goes through the game's heap as well, which takes too long for an update. */
static void trim_later(htch_assets *assets) {
    cache_state *cache = &assets->cache;
    if (!cache->is_trimming && take_trim(assets)) {
        cache->is_trimming = true;
        cache->trim_work.run = trim_on_worker;
        htch__workers_submit(assets->workers, &cache->trim_work, htch__next_rank(assets, 0));
    }
}

static void trim_now(htch_assets *assets) {
    if (take_trim(assets)) {
        htch__heap_trim();
    }
}

void htch__assets_free_dropped(htch_assets *assets) {
    htch__assets_lock(assets);
    free_all_queued(assets);
    trim_now(assets);
    htch__assets_unlock(assets);
}

/* --- Sweeps --- */

static void begin_sweep(htch_assets *assets) {
    assets->sweep.is_wanted = false;
    assets->sweep.is_running = true;
    htch__list_splice(&assets->cache.free_queue, &assets->cache.unheld);
}

static void end_sweep(htch_assets *assets) {
    sweep_state *sweep = &assets->sweep;
    sweep->is_running = false;
    sweep->weight = 0;
    sweep->last_time = htch__assets_now(assets);
    sweep->count++;
    htch__assets_unlock(assets);
    htch__assets_call(assets, assets->desc.on_sweep);
    htch__assets_lock(assets);
}

void htch__free_unheld(htch_assets *assets) {
    begin_sweep(assets);
    free_all_queued(assets);
}

double htch__next_sweep_time(const htch_assets *assets) {
    return assets->sweep.last_time + assets->desc.sweep_interval;
}

/* An update begins at most one sweep. */
static void begin_sweep_if_due(htch_assets *assets) {
    sweep_state *sweep = &assets->sweep;
    const bool is_due = sweep->is_wanted || sweep->weight >= assets->desc.sweep_weight ||
                        assets->update_time >= htch__next_sweep_time(assets);
    if (is_due && !sweep->is_running && sweep->begun_in_update != assets->update_count) {
        sweep->begun_in_update = assets->update_count;
        begin_sweep(assets);
    }
}

htch_status htch_assets_sweep(htch_assets *assets) {
    const htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    htch__assets_lock(assets);
    if (assets->call_guard.scope == SCOPE_TOP) {
        /* This call does the work itself, so the game's loop need not hear of it. */
        const bool was_awake = assets->wake.is_awake;
        assets->wake.is_awake = true;
        htch__free_unheld(assets);
        trim_now(assets);
        assets->wake.is_awake = was_awake;
        end_sweep(assets);
    } else {
        assets->sweep.is_wanted = true;
    }
    htch__assets_unlock(assets);
    return HTCH_OK;
}

static void add_weight(htch_assets *assets, int weight) {
    htch__assets_lock(assets);
    if (assets->sweep.weight < assets->desc.sweep_weight) {
        assets->sweep.weight += weight;
    }
    htch__assets_unlock(assets);
}

htch_status htch_assets_add_weight(htch_assets *assets, int weight) {
    const htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (weight < 0) {
        return FAILURE(HTCH_INVALID, "%s: `weight` must not be negative", __func__);
    }
    add_weight(assets, weight);
    return HTCH_OK;
}

void htch__assets_note_release(htch_assets *assets) {
    add_weight(assets, 1);
}

/* --- The memory budget --- */

void htch__set_memory_budget(htch_assets *assets, size_t bytes) {
    const size_t budget = bytes != 0 ? bytes : SIZE_MAX;
    const size_t backlog = htch__min_size(budget / BACKLOG_BUDGET_DIVISOR, BACKLOG_BYTES_MAX);
    assets->desc.memory_budget = budget;
    assets->cache.has_warned_of_budget = false;
    assets->cache.pools_may_help = true;
    htch__workers_limit_backlog(assets->workers, htch__max_size(backlog, BACKLOG_BYTES_MIN));
    htch__blocks_set_limit(assets->blocks,
                           htch__min_size(budget / SPARE_BUDGET_DIVISOR, SPARE_BYTES_MAX));
}

htch_status htch_assets_set_memory_budget(htch_assets *assets, size_t bytes) {
    const htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status == HTCH_OK && (bytes != 0 ? bytes : SIZE_MAX) != assets->desc.memory_budget) {
        htch__assets_lock(assets);
        htch__set_memory_budget(assets, bytes);
        htch__assets_unlock(assets);
    }
    return status;
}

void htch__assets_add_pool_bytes(htch_assets *assets, size_t bytes) {
    htch__assets_lock(assets);
    assets->cache.pool_bytes += bytes;
    assets->cache.pools_may_help = true;
    htch__assets_unlock(assets);
}

void htch__assets_remove_pool_bytes(htch_assets *assets, size_t bytes) {
    htch__assets_lock(assets);
    assets->cache.pool_bytes -= bytes;
    htch__assets_unlock(assets);
}

void htch__assets_note_unused_pool(htch_assets *assets) {
    if (assets->desc.memory_budget != SIZE_MAX) {
        htch__assets_lock(assets);
        assets->cache.pools_may_help = true;
        htch__assets_unlock(assets);
    }
}

static bool evict_asset(htch_assets *assets) {
    return destroy_first(assets, &assets->cache.free_queue) ||
           destroy_first(assets, &assets->cache.unheld);
}

void htch__make_room_for_arrivals(htch_assets *assets) {
    cache_state *cache = &assets->cache;
    while (cache->arrived_bytes > 0 && htch__is_over_budget(assets) && evict_asset(assets)) {
    }
    if (!htch__is_over_budget(assets)) {
        cache->arrived_bytes = 0;
    }
}

static bool release_a_pool(htch_assets *assets, time_budget *budget) {
    const list_node *subscribers = &assets->subscribers;
    bool has_released = false;
    htch__assets_unlock(assets);
    for (list_node *node = subscribers->next; !has_released && node != subscribers;
         node = node->next) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        has_released = subscriber->release_for_budget(subscriber, budget);
    }
    htch__assets_lock(assets);
    assets->cache.pools_may_help = has_released;
    return has_released;
}

static double in_mib(size_t bytes) {
    return (double)bytes / BYTES_PER_MIB;
}

/* Keeps `largest` sorted, the largest first. Its unused places are NULL. */
static void rank_by_size(const asset_entry *largest[HOLDERS_NAMED], const asset_entry *entry) {
    for (size_t i = 0; i < HOLDERS_NAMED && entry != NULL; i++) {
        const asset_entry *other = largest[i];
        if (other == NULL || other->content.job.data_size < entry->content.job.data_size) {
            largest[i] = entry;
            entry = other;
        }
    }
}

static void warn_of_budget(htch_assets *assets) {
    cache_state *cache = &assets->cache;
    const asset_entry *largest[HOLDERS_NAMED] = {NULL};
    for (list_node *node = cache->loaded.next; node != &cache->loaded; node = node->next) {
        rank_by_size(largest, CONTAINER_OF(node, asset_entry, loaded_link));
    }
    saved_error last_error;
    htch__error_save(&last_error);
    htch__error_set("what is in use passes the memory_budget of %.3g MiB: assets take %.4g MiB, "
                    "and pools' objects %.4g MiB",
                    in_mib(assets->desc.memory_budget), in_mib(cache->bytes),
                    in_mib(cache->pool_bytes));
    for (size_t i = 0; i < HOLDERS_NAMED && largest[i] != NULL; i++) {
        htch__error_append("%s%s (%.3g MiB)", i == 0 ? "; the largest: " : ", ", largest[i]->key,
                           in_mib(largest[i]->content.job.data_size));
    }
    cache->has_warned_of_budget = true;
    htch__assets_log(assets, HTCH_LOG_WARNING, "%s", htch_last_error());
    htch__error_restore(&last_error);
}

/* Returns false if there is no need to free anything, or nothing to free. */
static bool free_for_budget(htch_assets *assets, time_budget *budget) {
    if (!htch__is_over_budget(assets)) {
        return false;
    }
    if (evict_asset(assets) || release_a_pool(assets, budget)) {
        return true;
    }
    /* What a load holds until its completion may well be released then. */
    const bool is_settled = htch__workers_first_result(assets->workers) == NULL ||
                            assets->cache.bytes / 2 > assets->desc.memory_budget;
    if (is_settled && htch__is_over_budget(assets) && !assets->cache.has_warned_of_budget) {
        warn_of_budget(assets);
    }
    return false;
}

bool htch__assets_run_freeing(void *context, time_budget *share) {
    htch_assets *assets = context;
    htch__assets_lock(assets);
    begin_sweep_if_due(assets);
    bool has_more = true;
    do {
        has_more = free_one_of_each(assets) || free_for_budget(assets, share);
    } while (has_more && !htch__budget_is_spent(share));
    if (assets->sweep.is_running && htch__list_is_empty(&assets->cache.free_queue)) {
        end_sweep(assets);
    }
    if (!has_more) {
        trim_later(assets);
    }
    htch__assets_unlock(assets);
    return has_more;
}
