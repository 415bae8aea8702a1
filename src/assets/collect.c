#include "assets/collect.h"

#include "assets/cache.h"
#include "assets/host_loop.h"
#include "assets/manager.h"
#include "assets/reload.h"
#include "base/error.h"

void htch__entry_destroy(asset_entry *entry) {
    htch__entry_set_state(entry, ENTRY_DISCARDED);
    htch__cache_forget(entry);
    htch__list_remove(&entry->queue_link);
    htch__reload_abandon(entry);
    if (entry->kind->unload != NULL) {
        entry->kind->unload(entry->assets, &entry->content.job);
    }
    htch__entry_drop_edges(entry, entry->frees_dependencies ? DROP_AND_FREE : DROP_AND_CACHE);
    htch__entry_free(entry);
}

static asset_entry *pop_entry(list_node *list) {
    list_node *node = htch__list_pop(list);
    return node != NULL ? CONTAINER_OF(node, asset_entry, queue_link) : NULL;
}

static bool free_one_discarded(htch_assets *assets) {
    asset_entry *entry = pop_entry(&assets->cache.discarded);
    if (entry != NULL) {
        htch__entry_free(entry);
    }
    return entry != NULL;
}

/* In a sweep, what an unload hook releases goes as well. */
static bool destroy_first(htch_assets *assets, list_node *list) {
    asset_entry *entry = pop_entry(list);
    if (entry != NULL) {
        assets->cache.dooms_all_unheld = assets->sweep.is_running;
        htch__entry_destroy(entry);
        assets->cache.dooms_all_unheld = false;
    }
    return entry != NULL;
}

/* Freed blocks are kept only while there are loads to use them. */
static bool has_needless_blocks(const htch_assets *assets) {
    const load_progress *loads = &assets->loader.progress;
    return htch__blocks_are_in_use(assets->blocks) && loads->started == loads->finished;
}

static bool free_one_block(htch_assets *assets) {
    return has_needless_blocks(assets) && htch__blocks_drain_one(assets->blocks);
}

static bool free_one_of_each(htch_assets *assets) {
    const bool drained = free_one_block(assets);
    const bool destroyed = destroy_first(assets, &assets->cache.doomed);
    return free_one_discarded(assets) || destroyed || drained;
}

bool htch__has_garbage(const htch_assets *assets) {
    return !htch__list_is_empty(&assets->cache.doomed) ||
           !htch__list_is_empty(&assets->cache.discarded) || has_needless_blocks(assets);
}

void htch__free_discarded(htch_assets *assets) {
    while (free_one_block(assets) || free_one_discarded(assets)) {
    }
}

void htch__assets_free_dropped(htch_assets *assets) {
    while (free_one_of_each(assets)) {
    }
}

static void begin_sweep(htch_assets *assets) {
    assets->sweep.is_wanted = false;
    assets->sweep.is_running = true;
    htch__list_splice(&assets->cache.doomed, &assets->cache.unheld);
}

static void end_sweep(htch_assets *assets) {
    sweep_state *sweep = &assets->sweep;
    sweep->is_running = false;
    sweep->weight = 0;
    sweep->last_time = htch__assets_now(assets);
    sweep->count++;
    htch__assets_call(assets, assets->desc.on_sweep);
}

void htch__free_unheld(htch_assets *assets) {
    begin_sweep(assets);
    htch__assets_free_dropped(assets);
}

static bool is_sweep_due(const htch_assets *assets) {
    const sweep_state *sweep = &assets->sweep;
    return sweep->is_wanted || sweep->weight >= assets->desc.sweep_weight ||
           assets->update_time - sweep->last_time >= assets->desc.sweep_interval;
}

static bool is_over_budget(const htch_assets *assets) {
    return assets->cache.bytes + assets->cache.pool_bytes > assets->desc.memory_budget;
}

static bool release_a_pool(htch_assets *assets, time_budget *budget) {
    const list_node *subscribers = &assets->subscribers;
    for (list_node *node = subscribers->next; node != subscribers; node = node->next) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        if (subscriber->relieve(subscriber, budget)) {
            return true;
        }
    }
    return false;
}

static bool relieve(htch_assets *assets, time_budget *budget) {
    if (destroy_first(assets, &assets->cache.doomed)) {
        return true;
    }
    return destroy_first(assets, &assets->cache.unheld) || release_a_pool(assets, budget);
}

void htch__assets_collect(htch_assets *assets, time_budget *budget) {
    if (!assets->sweep.is_running && is_sweep_due(assets)) {
        begin_sweep(assets);
    }
    while (free_one_of_each(assets) && !htch__budget_is_spent(budget)) {
    }
    while (is_over_budget(assets) && relieve(assets, budget) && !htch__budget_is_spent(budget)) {
    }
    if (assets->sweep.is_running && htch__list_is_empty(&assets->cache.doomed)) {
        end_sweep(assets);
    }
    htch__host_refresh(assets);
}

htch_status htch_assets_sweep(htch_assets *assets) {
    const htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (assets->gate.scope == SCOPE_TOP) {
        htch__free_unheld(assets);
        end_sweep(assets);
    } else {
        assets->sweep.is_wanted = true;
    }
    return HTCH_OK;
}

htch_status htch_assets_add_weight(htch_assets *assets, int weight) {
    const htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (weight < 0) {
        return FAILURE(HTCH_INVALID, "%s: `weight` must not be negative", __func__);
    }
    if (assets->sweep.weight < assets->desc.sweep_weight) {
        assets->sweep.weight += weight;
    }
    return HTCH_OK;
}

void htch__assets_note_release(htch_assets *assets) {
    assets->sweep.weight++;
}

void htch__assets_add_pool_bytes(htch_assets *assets, size_t bytes) {
    assets->cache.pool_bytes += bytes;
}

void htch__assets_remove_pool_bytes(htch_assets *assets, size_t bytes) {
    assets->cache.pool_bytes -= bytes;
}
