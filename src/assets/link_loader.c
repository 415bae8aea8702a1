#include "assets/link_loader.h"

#include "assets/failure.h"
#include "assets/loader.h"
#include "assets/state.h"
#include "assets/waiters.h"
#include "base/memory.h"

typedef struct link_loader {
    asset_entry *entry;
    string_table seen; /* by cache key */
    asset_entry **held;
    size_t count, capacity;
    size_t followed; /* how many of `held` have had their own links added */
    asset_waiter waiter;
} link_loader;

static bool keep(link_loader *links, asset_entry *entry) {
    if (htch__table_get(&links->seen, entry->cache_key) != NULL) {
        return false;
    }
    asset_entry **held = htch__grow(links->seen.allocator, links->held, &links->capacity,
                                    links->count + 1, sizeof(asset_entry *));
    if (held == NULL) {
        return false;
    }
    links->held = held;
    if (!htch__table_set(&links->seen, entry->cache_key, entry)) {
        return false;
    }
    held[links->count++] = entry;
    return true;
}

static void add_links_of(link_loader *links, const asset_entry *entry) {
    for (size_t i = 0; i < entry->content.edge_count; i++) {
        const asset_reference *reference = &entry->content.edges[i]->reference;
        asset_entry *link = NULL;
        if (reference->role == REFERENCE_LINK &&
            htch__request_entry(entry->assets, reference->key, entry->rank, &link) == HTCH_OK &&
            !keep(links, link)) {
            htch__entry_drop(link, DROP_AND_CACHE);
        }
    }
}

static void on_settled(asset_waiter *waiter, htch_status status, const char *error,
                       htch_asset asset) {
    (void)status;
    (void)error;
    asset_entry *entry = CONTAINER_OF(waiter, link_loader, waiter)->entry;
    htch__asset_drop(entry->assets, asset, DROP_AND_CACHE);
    htch__assets_lock(entry->assets);
    if (htch__list_is_linked(&entry->reload.link)) {
        htch__list_remove(&entry->reload.link);
        htch__reload_queue_step(entry);
    }
    htch__assets_unlock(entry->assets);
}

bool htch__links_are_loaded(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    link_loader *links = entry->reload.links;
    if (links == NULL) {
        const bool is_needed = entry->holds > 0 && entry->reload.draft->has_links &&
                               !htch__list_is_empty(&assets->subscribers);
        links = is_needed ? htch__calloc(assets->allocator, 1, sizeof *links) : NULL;
        if (links == NULL) {
            return true;
        }
        *links = (link_loader){entry, .seen.allocator = assets->allocator};
        links->waiter.on_done = on_settled;
        entry->reload.links = links;
        add_links_of(links, entry->reload.draft);
    }
    for (; links->followed < links->count; links->followed++) {
        asset_entry *link = links->held[links->followed];
        if (htch__entry_is_loading(link)) {
            return links->waiter.entry == NULL &&
                   htch__assets_request(assets, link->key, 0, &links->waiter) != HTCH_OK;
        }
        if (link->state == ENTRY_LOADED) {
            add_links_of(links, link);
        }
    }
    return true;
}

htch_status htch__links_explain(const asset_entry *entry, htch_status status) {
    const link_loader *links = entry->reload.links;
    for (size_t i = 0; status == HTCH_NOT_LOADED && links != NULL && i < links->count; i++) {
        if (links->held[i]->state == ENTRY_FAILED) {
            return htch__failure_explain(links->held[i]);
        }
    }
    return status == HTCH_NOT_LOADED ? HTCH_NOT_FOUND : status;
}

void htch__links_end(asset_entry *entry) {
    link_loader *links = entry->reload.links;
    if (links == NULL) {
        return;
    }
    entry->reload.links = NULL;
    htch__assets_cancel(entry->assets, &links->waiter);
    for (size_t i = 0; i < links->count; i++) {
        htch__entry_drop(links->held[i], DROP_AND_CACHE);
    }
    htch__free(links->seen.allocator, links->held, links->capacity * sizeof(asset_entry *));
    htch__table_free(&links->seen);
    htch__free(entry->assets->allocator, links, sizeof *links);
}
