#include "assets/preload.h"

#include "assets/graph.h"
#include "assets/loader.h"
#include "assets/state.h"
#include "assets/types/kinds.h"

static void claim(link_preload *preload, asset_entry *entry) {
    if (entry->preload == NULL) {
        entry->preload = preload;
        htch__entry_hold(entry);
        htch__list_push(&preload->entries, &entry->preload_link);
        htch__load_offer_links(entry);
    }
}

/* Unlocks. Meanwhile the preload may end, and the entry may reload or start its rounds anew. Only
 * the preload holds the entry, so that a slow worker cannot keep a released pool's assets. */
static void follow_links(htch_assets *assets) {
    const asset_entry *entry = assets->preloads.following;
    for (size_t i = 0; entry != NULL && i < entry->content.edge_count; i++) {
        const asset_reference *reference = &entry->content.edges[i]->reference;
        clean_key key;
        if (reference->role != REFERENCE_LINK || htch__key_clean(reference->key, &key) != HTCH_OK) {
            continue;
        }
        const work_rank rank = {entry->preload->priority, entry->rank.ticket};
        asset_entry *link = htch__load_acquire(assets, htch__kind_to_load(assets, key.text),
                                               key.text, rank, LOOKUP_REFERENCE);
        entry = assets->preloads.following;
        if (link != NULL && entry != NULL) {
            claim(entry->preload, link);
        }
        if (link != NULL) {
            htch__entry_drop(link, DROP_AND_CACHE);
        }
    }
}

static void follow_on_worker(work_item *item) {
    htch_assets *assets = CONTAINER_OF(item, htch_assets, preloads.work);
    htch__assets_lock(assets);
    for (list_node *node; (node = htch__list_pop(&assets->preloads.unfollowed)) != NULL;) {
        assets->preloads.following = CONTAINER_OF(node, asset_entry, unfollowed_link);
        follow_links(assets);
    }
    assets->preloads.following = NULL;
    assets->preloads.is_active = false;
    htch__assets_unlock(assets);
}

void htch__preload_raise(link_preload *preload, int64_t priority) {
    if (preload->priority >= priority) {
        return;
    }
    preload->priority = priority;
    for (list_node *node = preload->entries.next; node != &preload->entries; node = node->next) {
        htch__raise_priority(CONTAINER_OF(node, asset_entry, preload_link), priority);
    }
}

void htch__preload_add(link_preload *preload, asset_entry *entry, int64_t priority) {
    htch_assets *assets = entry->assets;
    /* A test that watches reads must see each of them once. */
    if (assets->loader.on_read != NULL) {
        return;
    }
    if (!htch__list_is_linked(&preload->entries)) {
        htch__list_init(&preload->entries);
        preload->priority = priority;
    }
    if (!assets->preloads.is_active) {
        assets->preloads.work.run = follow_on_worker;
    }
    htch__preload_raise(preload, priority);
    claim(preload, entry);
}

void htch__assets_end_preload(htch_assets *assets, link_preload *preload) {
    htch__assets_lock(assets);
    while (htch__list_is_linked(&preload->entries) && !htch__list_is_empty(&preload->entries)) {
        asset_entry *entry =
            CONTAINER_OF(htch__list_pop(&preload->entries), asset_entry, preload_link);
        entry->preload = NULL;
        if (assets->preloads.following == entry) {
            assets->preloads.following = NULL;
        }
        htch__list_remove(&entry->unfollowed_link);
        htch__entry_drop(entry, DROP_AND_CACHE);
    }
    *preload = (link_preload){0};
    htch__assets_unlock(assets);
}
