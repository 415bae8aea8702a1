#include "assets/cache.h"

#include <string.h>

#include "assets/failure.h"
#include "assets/state.h"
#include "assets/wait_groups.h"
#include "base/error.h"
#include "base/memory.h"

/* --- By key --- */

void htch__cache_key(const asset_kind *kind, const char *key, cache_key *out) {
    uintptr_t address = (uintptr_t)kind;
    for (size_t i = 0; i < KIND_TAG_LENGTH; i++) {
        out->text[i] = (char)('a' + (address & 0xFU));
        address >>= 4U;
    }
    folded_key folded;
    const char *fragment = htch__kind_fragment(kind, key);
    htch__path_fold(key, (size_t)(fragment - key), &folded);
    memcpy(out->text + KIND_TAG_LENGTH, folded.text, folded.length);
    memcpy(out->text + KIND_TAG_LENGTH + folded.length, fragment, strlen(fragment) + 1);
}

bool htch__cache_remember(asset_entry *entry) {
    string_table *entries = &entry->assets->cache.entries;
    asset_entry *earlier = htch__table_get(entries, entry->cache_key);
    if (earlier != NULL) {
        htch__cache_forget(earlier);
    }
    entry->is_cached = htch__table_set(entries, entry->cache_key, entry);
    return entry->is_cached;
}

void htch__cache_forget(asset_entry *entry) {
    cache_state *cache = &entry->assets->cache;
    if (!entry->is_cached) {
        return;
    }
    entry->is_cached = false;
    htch__table_remove(&cache->entries, entry->cache_key);
    if (entry->state == ENTRY_LOADED && htch__list_is_linked(&entry->queue_link)) {
        htch__list_remove(&entry->queue_link);
        htch__list_push(&cache->free_queue, &entry->queue_link);
    }
}

/* --- Holds --- */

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
    const size_t size = entry->content.job.data_size;
    const bool is_public = htch__entry_is_public(entry);
    if (entry->state == ENTRY_LOADED) {
        cache->bytes -= size;
        cache->arrived_bytes -= htch__min_size(size, cache->arrived_bytes);
        cache->loaded_count -= is_public ? 1 : 0;
        htch__list_remove(&entry->loaded_link);
    }
    entry->state = state;
    if (state == ENTRY_LOADED) {
        cache->bytes += size;
        cache->arrived_bytes += size;
        cache->pools_may_help = true;
    }
    if (state == ENTRY_LOADED && is_public) {
        cache->loaded_count++;
        htch__list_push(&cache->loaded, &entry->loaded_link);
        entry->is_published = true;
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
static void queue_unheld(asset_entry *entry, drop_mode mode, uint64_t holder_use) {
    cache_state *cache = &entry->assets->cache;
    entry->frees_dependencies = mode == DROP_AND_FREE;
    htch__list_remove(&entry->queue_link);
    if (mode == DROP_AND_FREE || cache->frees_all_unheld || !entry->is_cached) {
        htch__list_push(&cache->free_queue, &entry->queue_link);
    } else if (entry->last_use < holder_use) {
        entry->last_use = holder_use;
        htch__list_push(cache->unheld.next, &entry->queue_link);
    } else {
        htch__list_push(&cache->unheld, &entry->queue_link);
    }
}

/* Afterwards nothing can find the entry. */
static void withdraw(asset_entry *entry) {
    file_index *index = &entry->assets->index;
    htch__entry_set_state(entry, ENTRY_DISCARDED);
    htch__cache_forget(entry);
    htch__list_remove(&entry->queue_link);
    htch__list_remove(&entry->reload.link);
    htch__list_remove(&entry->group.check_link);
    htch__use_end(index, &entry->own_file);
    htch__uses_free(index, &entry->content.choices);
    htch__uses_free(index, &entry->reload.retry_uses);
}

/* Only a walk can tell whether anything outside a cycle still wants it. */
static void suspect(asset_entry *entry, drop_mode mode, uint64_t holder_use) {
    entry->suspected_at = ++entry->assets->loader.walks;
    if (entry->state == ENTRY_LOADED) {
        queue_unheld(entry, mode, holder_use);
    } else {
        htch__group_queue_check(entry);
    }
}

/* An entry that this leaves abandoned joins `abandoned`, so that a chain needs no recursion. One
 * that a worker has begun stays, in case it is asked for again before its turn comes. */
static void drop_one(asset_entry *entry, drop_mode mode, uint64_t holder_use,
                     list_node *abandoned) {
    entry->holds--;
    count_loading(entry);
    if (!htch__entry_is_unheld(entry)) {
        if (htch__cycle_may_hold(entry)) {
            suspect(entry, mode, holder_use);
        }
        return;
    }
    if (entry->state == ENTRY_LOADED && !entry->kind->is_part) {
        queue_unheld(entry, mode, holder_use);
    } else if (entry->state != ENTRY_WORKING ||
               htch__workers_withdraw(entry->assets->workers, &entry->work)) {
        withdraw(entry);
        htch__list_push(abandoned, &entry->queue_link);
    } else if (entry->failure.status != HTCH_OK) {
        htch__cache_forget(entry);
    }
}

static void detach(entry_edge *edge, drop_mode mode, list_node *abandoned) {
    asset_entry *holder = edge->holder;
    if (edge->target == NULL) {
        return;
    }
    htch__wait_end(edge);
    htch__group_break_up(holder);
    htch__list_remove(&edge->holder_link);
    htch__list_remove(&edge->search_link);
    if (edge->old_target != NULL) {
        edge->old_target->edge_holds--;
        drop_one(edge->old_target, DROP_AND_FREE, 0, abandoned);
        edge->old_target = NULL;
    }
    edge->target->edge_holds--;
    drop_one(edge->target, mode, holder->last_use, abandoned);
    edge->target = NULL;
}

static void detach_all(asset_entry *entry, drop_mode mode, list_node *abandoned) {
    for (size_t i = 0; i < entry->content.edge_count; i++) {
        detach(entry->content.edges[i], mode, abandoned);
    }
}

static void finish_discards(htch_assets *assets, list_node *abandoned) {
    while (!htch__list_is_empty(abandoned)) {
        asset_entry *entry = CONTAINER_OF(htch__list_pop(abandoned), asset_entry, queue_link);
        detach_all(entry, DROP_AND_CACHE, abandoned);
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

void htch__edge_attach(entry_edge *edge, asset_entry *target) {
    edge->target = target;
    target->edge_holds++;
    htch__list_push(&target->dependents, &edge->holder_link);
}

void htch__edge_detach(entry_edge *edge, drop_mode mode) {
    list_node abandoned;
    htch__list_init(&abandoned);
    detach(edge, mode, &abandoned);
    finish_discards(edge->holder->assets, &abandoned);
}

void htch__entry_discard(asset_entry *entry) {
    list_node abandoned;
    htch__list_init(&abandoned);
    withdraw(entry);
    htch__list_push(&abandoned, &entry->queue_link);
    finish_discards(entry->assets, &abandoned);
}

/* --- Freeing --- */

static void free_unlocked(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    assets->cache.heap_bytes_freed +=
        sizeof *entry + htch__heap_share(entry->content.job.data_size);
    htch__assets_unlock(assets);
    htch__entry_free(entry);
    htch__assets_lock(assets);
}

void htch__entry_destroy(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    entry->is_published = false;
    withdraw(entry);
    if (entry->kind->unload != NULL) {
        htch__assets_unlock(assets);
        entry->kind->unload(assets, &entry->content.job);
        htch__assets_lock(assets);
    }
    list_node abandoned;
    htch__list_init(&abandoned);
    detach_all(entry, entry->frees_dependencies ? DROP_AND_FREE : DROP_AND_CACHE, &abandoned);
    finish_discards(assets, &abandoned);
    free_unlocked(entry);
}

bool htch__cache_free_discarded(htch_assets *assets) {
    list_node *node = htch__list_pop(&assets->cache.discarded);
    if (node != NULL) {
        free_unlocked(CONTAINER_OF(node, asset_entry, queue_link));
    }
    return node != NULL;
}

/* --- By handle --- */

bool htch__entry_reserve_handle(asset_entry *entry) {
    if (entry->handle.id == 0) {
        entry->handle.id = htch__handles_add(&entry->assets->asset_handles, entry);
    }
    return entry->handle.id != 0;
}

asset_entry *htch__cache_entry(const htch_assets *assets, htch_asset asset) {
    asset_entry *entry = htch__handles_get(&assets->asset_handles, asset.id);
    return entry != NULL && entry->is_published ? entry : NULL;
}

static htch_status find_entry(htch_assets *assets, htch_asset asset, const char *function,
                              asset_entry **out) {
    const htch_status status = htch__assets_admit(assets, CALL_READ, function);
    if (status != HTCH_OK) {
        return status;
    }
    *out = htch__cache_entry(assets, asset);
    if (*out == NULL) {
        return FAILURE(HTCH_STALE, "%s: that asset has been freed, or never was one", function);
    }
    return HTCH_OK;
}

asset_entry *htch__asset_read(htch_assets *assets, htch_asset asset, const char *function) {
    asset_entry *entry = NULL;
    (void)find_entry(assets, asset, function, &entry);
    return entry;
}

void htch__asset_mismatch(const asset_entry *entry, const char *function, const char *wanted) {
    htch__error_set("%s: %s is loaded as \"%s\", and is not %s", function, entry->key,
                    entry->kind->name, wanted);
}

/* Holding and dropping it as well keeps its place among the unheld right. */
static void set_game_holds(asset_entry *entry, size_t count) {
    htch_assets *assets = entry->assets;
    htch__assets_lock(assets);
    htch__entry_hold(entry);
    entry->game_holds = count;
    htch__entry_drop(entry, DROP_AND_CACHE);
    htch__assets_unlock(assets);
}

htch_status htch_asset_retain(htch_assets *assets, htch_asset asset) {
    asset_entry *entry = NULL;
    const htch_status status = find_entry(assets, asset, __func__, &entry);
    if (status != HTCH_OK) {
        return status;
    }
    if (assets->phase == PHASE_FREEING) {
        return FAILURE(HTCH_SHUT_DOWN, "%s: the asset manager is freeing its assets", __func__);
    }
    if (entry->is_doomed) {
        return FAILURE(HTCH_STALE, "%s: %s is being freed, with a cycle of links that nobody held",
                       __func__, entry->key);
    }
    set_game_holds(entry, entry->game_holds + 1);
    return HTCH_OK;
}

htch_status htch_asset_release(htch_assets *assets, htch_asset asset) {
    asset_entry *entry = NULL;
    const htch_status status = find_entry(assets, asset, __func__, &entry);
    if (status != HTCH_OK) {
        return status;
    }
    if (entry->game_holds == 0) {
        return FAILURE(HTCH_INVALID,
                       "%s: the game holds no reference to %s; release once for each load or "
                       "htch_asset_retain",
                       __func__, entry->key);
    }
    set_game_holds(entry, entry->game_holds - 1);
    return HTCH_OK;
}

const char *htch_asset_key(htch_assets *assets, htch_asset asset) {
    const asset_entry *entry = htch__asset_read(assets, asset, __func__);
    return entry != NULL ? entry->key : NULL;
}

void htch__asset_hold(htch_assets *assets, htch_asset asset) {
    asset_entry *entry = htch__cache_entry(assets, asset);
    if (entry != NULL) {
        htch__assets_lock(assets);
        htch__entry_hold(entry);
        htch__assets_unlock(assets);
    }
}

void htch__asset_drop(htch_assets *assets, htch_asset asset, drop_mode mode) {
    asset_entry *entry = htch__cache_entry(assets, asset);
    if (entry != NULL) {
        htch__assets_lock(assets);
        htch__entry_drop(entry, mode);
        htch__assets_unlock(assets);
    }
}

void *htch__asset_data_of(htch_assets *assets, htch_asset asset, const asset_kind *kind) {
    const asset_entry *entry = htch__cache_entry(assets, asset);
    return entry != NULL && entry->kind == kind ? entry->content.job.data : NULL;
}

htch_asset htch__asset_dependency(htch_assets *assets, htch_asset asset, uint32_t index) {
    const asset_entry *entry = htch__cache_entry(assets, asset);
    if (entry == NULL || index >= entry->content.edge_count) {
        return (htch_asset){0};
    }
    const asset_entry *target = entry->content.edges[index]->target;
    return target != NULL ? target->handle : (htch_asset){0};
}

void htch__assets_blame_mount(htch_assets *assets, htch_asset asset) {
    const asset_entry *entry = htch__cache_entry(assets, asset);
    if (entry != NULL) {
        htch__failure_name_mount(entry);
    }
}
