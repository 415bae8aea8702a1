#include "assets/asset.h"

#include "assets/cache.h"
#include "assets/manager.h"
#include "base/error.h"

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

bool htch_is_loaded(htch_assets *assets, const char *key) {
    return htch__assets_admit(assets, CALL_READ, __func__) == HTCH_OK &&
           htch__assets_find(assets, key).id != 0;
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
    htch__entry_hold(entry);
    entry->game_holds++;
    htch__entry_drop(entry, DROP_AND_CACHE);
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
    htch__entry_hold(entry);
    entry->game_holds--;
    htch__entry_drop(entry, DROP_AND_CACHE);
    return HTCH_OK;
}

const char *htch_asset_key(htch_assets *assets, htch_asset asset) {
    const asset_entry *entry = htch__asset_read(assets, asset, __func__);
    return entry != NULL ? entry->key : NULL;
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
