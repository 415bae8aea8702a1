#include "assets/waiters.h"

#include "assets/cache.h"
#include "assets/failure.h"
#include "assets/graph.h"
#include "assets/host_loop.h"
#include "assets/manager.h"
#include "assets/types/kinds.h"
#include "base/error.h"
#include "files/key.h"

static void attach(asset_waiter *waiter, asset_entry *entry, bool must_wait) {
    loader_state *loader = &entry->assets->loader;
    waiter->entry = entry;
    loader->waiter_count++;
    htch__list_push(must_wait ? &entry->waiters : &loader->ready_waiters, &waiter->link);
}

asset_entry *htch__waiter_detach(asset_waiter *waiter) {
    asset_entry *entry = waiter->entry;
    waiter->entry = NULL;
    entry->assets->loader.waiter_count--;
    htch__list_remove(&waiter->link);
    return entry;
}

void htch__waiter_attach(asset_waiter *waiter, asset_entry *entry) {
    attach(waiter, entry, htch__entry_is_loading(entry));
}

htch_status htch__assets_request(htch_assets *assets, const char *key, int64_t priority,
                                 asset_waiter *waiter) {
    if (assets->phase != PHASE_RUNNING) {
        return FAILURE(HTCH_SHUT_DOWN, "the asset manager is shutting down");
    }
    clean_key clean;
    const htch_status status = htch__key_clean(key, &clean);
    if (status != HTCH_OK) {
        return status;
    }
    const work_rank rank = {priority, assets->loader.tickets++};
    asset_entry *entry =
        htch__cache_acquire(assets, htch__kind_of_key(assets, clean.text), clean.text, rank);
    if (entry == NULL) {
        return htch__no_memory_in(clean.text);
    }
    attach(waiter, entry, htch__entry_is_loading(entry) || entry->reload != NULL);
    htch__host_refresh(assets);
    return HTCH_OK;
}

void htch__assets_raise_priority(htch_assets *assets, asset_waiter *waiter, int64_t priority) {
    (void)assets;
    if (waiter->entry != NULL) {
        htch__raise_priority(waiter->entry, priority);
    }
}

void htch__assets_cancel(htch_assets *assets, asset_waiter *waiter) {
    if (waiter->entry != NULL) {
        htch__entry_drop(htch__waiter_detach(waiter), DROP_AND_CACHE);
        htch__host_refresh(assets);
    }
}

void htch__waiters_wake(asset_entry *entry) {
    while (!htch__list_is_empty(&entry->askers)) {
        const entry_edge *edge =
            CONTAINER_OF(htch__list_pop(&entry->askers), entry_edge, wait_link);
        if (--edge->holder->unsettled == 0) {
            htch__list_push(&entry->assets->loader.ready, &edge->holder->queue_link);
        }
    }
    htch__list_splice(&entry->assets->loader.ready_waiters, &entry->waiters);
}

bool htch__waiters_step(htch_assets *assets) {
    list_node *due = &assets->loader.ready_waiters;
    if (htch__list_is_empty(due)) {
        return false;
    }
    asset_waiter *waiter = CONTAINER_OF(due->next, asset_waiter, link);
    asset_entry *entry = htch__waiter_detach(waiter);
    if (entry->state == ENTRY_LOADED) {
        waiter->on_done(waiter, HTCH_OK, NULL, entry->handle);
        return true;
    }
    const htch_status status = htch__failure_explain(entry);
    saved_error error;
    htch__error_save(&error);
    /* First, so that a retry from on_done shares no document with the load that failed. */
    htch__entry_drop(entry, DROP_AND_CACHE);
    waiter->on_done(waiter, status, error.text, (htch_asset){0});
    return true;
}

void htch__assets_end_preload(htch_assets *assets, link_preload *preload) {
    (void)assets;
    *preload = (link_preload){0};
}
