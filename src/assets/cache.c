#include "assets/cache.h"

#include <string.h>

#include "assets/graph.h"
#include "assets/loader.h"
#include "assets/manager.h"
#include "assets/reload.h"
#include "assets/staleness.h"
#include "assets/types/kinds.h"
#include "files/key.h"

/* One file can be cached as several kinds, so a cache key is the kind's address and a folded key.
 */
#define KIND_TAG_LENGTH (2 * sizeof(uintptr_t))

typedef struct cache_key {
    char text[KIND_TAG_LENGTH + FOLDED_KEY_MAX + 1];
} cache_key;

static void make_cache_key(const asset_kind *kind, const char *key, cache_key *out) {
    uintptr_t address = (uintptr_t)kind;
    for (size_t i = 0; i < KIND_TAG_LENGTH; i++) {
        out->text[i] = (char)('a' + (address & 0xFU));
        address >>= 4U;
    }
    folded_key folded;
    htch__key_fold(key, &folded);
    memcpy(out->text + KIND_TAG_LENGTH, folded.text, folded.length + 1);
}

/* The entry that a new request may share, or NULL. */
static asset_entry *find_current(htch_assets *assets, const cache_key *key) {
    asset_entry *entry = htch__table_get(&assets->cache.entries, key->text);
    if (entry == NULL || !htch__entry_is_stale(entry)) {
        return entry;
    }
    if (!assets->desc.watch || entry->state != ENTRY_LOADED || entry->kind->is_part) {
        htch__cache_forget(entry);
        return NULL;
    }
    return htch__reload_if_stale(entry) ? entry : NULL;
}

/* An entry that is there already has lost its file, and stays in case that comes back. */
static bool remember(asset_entry *entry) {
    string_table *entries = &entry->assets->cache.entries;
    if (entry->source == NULL) {
        return true;
    }
    asset_entry *earlier = htch__table_get(entries, entry->cache_key);
    if (earlier != NULL) {
        htch__cache_forget(earlier);
    }
    entry->is_cached = htch__table_set(entries, entry->cache_key, entry);
    return entry->is_cached;
}

asset_entry *htch__cache_acquire(htch_assets *assets, const asset_kind *kind, const char *key,
                                 work_rank rank) {
    cache_key name;
    make_cache_key(kind, key, &name);
    asset_entry *entry = find_current(assets, &name);
    if (entry != NULL) {
        htch__entry_hold(entry);
        htch__raise_priority(entry, rank.priority);
        return entry;
    }
    entry = htch__entry_create(assets, kind, key, name.text);
    if (entry == NULL) {
        return NULL;
    }
    if (!kind->is_part) {
        entry->handle.id = htch__handles_add(&assets->asset_handles, entry);
    }
    if ((!kind->is_part && entry->handle.id == 0) || !remember(entry)) {
        htch__entry_free(entry);
        return NULL;
    }
    htch__loader_start(entry, rank);
    return entry;
}

htch_asset htch__assets_find(htch_assets *assets, const char *key) {
    clean_key clean;
    if (htch__key_clean(key, &clean) != HTCH_OK) {
        return (htch_asset){0};
    }
    cache_key name;
    make_cache_key(htch__kind_of_key(assets, clean.text), clean.text, &name);
    const asset_entry *entry = find_current(assets, &name);
    return entry != NULL && entry->state == ENTRY_LOADED ? entry->handle : (htch_asset){0};
}

static bool is_unheld(const asset_entry *entry) {
    return entry->holds == 0 && entry->game_holds == 0;
}

void htch__cache_forget(asset_entry *entry) {
    cache_state *cache = &entry->assets->cache;
    if (!entry->is_cached) {
        return;
    }
    entry->is_cached = false;
    htch__table_remove(&cache->entries, entry->cache_key);
    if (entry->state == ENTRY_LOADED && is_unheld(entry)) {
        htch__list_remove(&entry->queue_link);
        htch__list_push(&cache->doomed, &entry->queue_link);
    }
}

asset_entry *htch__cache_entry(const htch_assets *assets, htch_asset asset) {
    asset_entry *entry = htch__handles_get(&assets->asset_handles, asset.id);
    return entry != NULL && entry->state == ENTRY_LOADED ? entry : NULL;
}

/* A load counts only while somebody wants it. */
static void count_loading(asset_entry *entry) {
    loader_state *loader = &entry->assets->loader;
    const bool counts = htch__entry_is_loading(entry) && entry->holds > 0;
    if (counts == entry->counts_as_loading) {
        return;
    }
    entry->counts_as_loading = counts;
    const size_t visible = entry->kind->is_part ? 0 : 1;
    if (counts) {
        loader->progress.started++;
        loader->loading_count += visible;
    } else {
        loader->progress.finished++;
        loader->loading_count -= visible;
    }
}

void htch__entry_set_state(asset_entry *entry, entry_state state) {
    cache_state *cache = &entry->assets->cache;
    const size_t visible = htch__entry_is_public(entry) ? 1 : 0;
    if (entry->state == ENTRY_LOADED) {
        cache->bytes -= entry->content.job.data_size;
        cache->loaded_count -= visible;
        htch__list_remove(&entry->loaded_link);
    }
    entry->state = state;
    if (state == ENTRY_LOADED) {
        cache->bytes += entry->content.job.data_size;
        cache->loaded_count += visible;
    }
    count_loading(entry);
}

void htch__entry_hold(asset_entry *entry) {
    entry->holds++;
    if (entry->state == ENTRY_LOADED) {
        htch__list_remove(&entry->queue_link);
    }
    count_loading(entry);
}

/* A dependency that was last used through its holder is as old as that, and next in line. */
static void shelve(asset_entry *entry, drop_mode mode, uint64_t holder_use) {
    cache_state *cache = &entry->assets->cache;
    entry->frees_dependencies = mode == DROP_AND_FREE;
    if (mode == DROP_AND_FREE || cache->dooms_all_unheld || !entry->is_cached) {
        htch__list_push(&cache->doomed, &entry->queue_link);
    } else if (entry->last_use < holder_use) {
        entry->last_use = holder_use;
        htch__list_push(cache->unheld.next, &entry->queue_link);
    } else {
        htch__list_push(&cache->unheld, &entry->queue_link);
    }
}

static void begin_discard(asset_entry *entry, list_node *abandoned) {
    htch__entry_set_state(entry, ENTRY_DISCARDED);
    htch__cache_forget(entry);
    htch__list_remove(&entry->queue_link);
    htch__list_push(abandoned, &entry->queue_link);
}

/* An entry that this leaves abandoned joins `abandoned`, so that a chain needs no recursion. */
static void drop_one(asset_entry *entry, drop_mode mode, uint64_t holder_use,
                     list_node *abandoned) {
    entry->holds--;
    count_loading(entry);
    if (!is_unheld(entry)) {
        return;
    }
    if (entry->state == ENTRY_LOADED && !entry->kind->is_part) {
        shelve(entry, mode, holder_use);
    } else if (entry->state != ENTRY_WORKING ||
               htch__workers_withdraw(entry->assets->workers, &entry->work)) {
        begin_discard(entry, abandoned);
    }
}

static void drop_edges(asset_entry *entry, drop_mode mode, list_node *abandoned) {
    for (size_t i = 0; i < entry->content.edge_count; i++) {
        entry_edge *edge = entry->content.edges[i];
        if (edge->target != NULL) {
            htch__list_remove(&edge->wait_link);
            drop_one(edge->target, mode, entry->last_use, abandoned);
            edge->target = NULL;
        }
    }
}

static void finish_discards(htch_assets *assets, list_node *abandoned) {
    while (!htch__list_is_empty(abandoned)) {
        asset_entry *entry = CONTAINER_OF(htch__list_pop(abandoned), asset_entry, queue_link);
        drop_edges(entry, DROP_AND_CACHE, abandoned);
        htch__list_push(&assets->cache.discarded, &entry->queue_link);
    }
}

void htch__entry_drop(asset_entry *entry, drop_mode mode) {
    list_node abandoned;
    htch__list_init(&abandoned);
    if (entry->state == ENTRY_LOADED) {
        entry->last_use = ++entry->assets->cache.uses;
    }
    drop_one(entry, mode, 0, &abandoned);
    finish_discards(entry->assets, &abandoned);
}

void htch__entry_drop_edges(asset_entry *entry, drop_mode mode) {
    list_node abandoned;
    htch__list_init(&abandoned);
    drop_edges(entry, mode, &abandoned);
    finish_discards(entry->assets, &abandoned);
}

void htch__entry_discard(asset_entry *entry) {
    list_node abandoned;
    htch__list_init(&abandoned);
    begin_discard(entry, &abandoned);
    finish_discards(entry->assets, &abandoned);
}

void htch__asset_hold(htch_assets *assets, htch_asset asset) {
    asset_entry *entry = htch__cache_entry(assets, asset);
    if (entry != NULL) {
        htch__entry_hold(entry);
    }
}

void htch__asset_drop(htch_assets *assets, htch_asset asset, drop_mode mode) {
    asset_entry *entry = htch__cache_entry(assets, asset);
    if (entry != NULL) {
        htch__entry_drop(entry, mode);
    }
}

bool htch__asset_is_current(htch_assets *assets, htch_asset asset) {
    const asset_entry *entry = htch__cache_entry(assets, asset);
    return entry != NULL && htch__assets_find(assets, entry->key).id == asset.id;
}

uint64_t htch__assets_changes(htch_assets *assets) {
    return htch__assets_epoch(assets);
}
