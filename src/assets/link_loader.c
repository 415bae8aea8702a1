#include "assets/link_loader.h"

#include "assets/cache.h"
#include "assets/failure.h"
#include "assets/types/kinds.h"
#include "base/memory.h"
#include "files/key.h"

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
    htch_assets *assets = entry->assets;
    for (size_t i = 0; i < entry->content.edge_count; i++) {
        const asset_reference *reference = &entry->content.edges[i]->reference;
        clean_key key;
        if (reference->role != REFERENCE_LINK || htch__key_clean(reference->key, &key) != HTCH_OK) {
            continue;
        }
        asset_entry *link =
            htch__cache_acquire(assets, htch__kind_of_key(assets, key.text), key.text, entry->rank);
        if (link != NULL && !keep(links, link)) {
            htch__entry_drop(link, DROP_AND_CACHE);
        }
    }
}

void htch__links_begin(link_loader *links, const asset_entry *entry) {
    *links = (link_loader){.seen.allocator = htch__assets_allocator(entry->assets)};
    add_links_of(links, entry);
}

asset_entry *htch__links_continue(link_loader *links) {
    for (; links->followed < links->count; links->followed++) {
        asset_entry *link = links->held[links->followed];
        if (htch__entry_is_loading(link)) {
            return link;
        }
        if (link->state == ENTRY_LOADED) {
            add_links_of(links, link);
        }
    }
    return NULL;
}

void htch__links_explain_failure(const link_loader *links) {
    for (size_t i = 0; i < links->count; i++) {
        if (links->held[i]->state == ENTRY_FAILED) {
            (void)htch__failure_explain(links->held[i]);
            return;
        }
    }
}

void htch__links_end(link_loader *links) {
    for (size_t i = 0; i < links->count; i++) {
        htch__entry_drop(links->held[i], DROP_AND_CACHE);
    }
    htch__free(links->seen.allocator, links->held, links->capacity * sizeof(asset_entry *));
    htch__table_free(&links->seen);
    *links = (link_loader){0};
}
