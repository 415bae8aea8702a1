#include "assets/waiters.h"

#include "assets/failure.h"
#include "assets/graph.h"
#include "assets/loader.h"
#include "assets/preload.h"
#include "assets/state.h"
#include "assets/types/kinds.h"
#include "base/error.h"

/* With no `kind`, the key decides. */
static htch_status request_as(htch_assets *assets, const asset_kind *kind, const char *key,
                              work_rank rank, asset_entry **out) {
    if (assets->phase != PHASE_RUNNING) {
        return FAILURE(HTCH_SHUT_DOWN, "the asset manager is shutting down");
    }
    clean_key clean;
    const htch_status status = htch__key_clean(key, &clean);
    if (status != HTCH_OK) {
        return status;
    }
    kind = kind != NULL ? kind : htch__kind_to_load(assets, clean.text);
    *out = htch__load_acquire(assets, kind, clean.text, rank, LOOKUP_REQUEST);
    /* Handles then follow the order of the requests, and not that in which workers finish. */
    if (*out != NULL && !htch__entry_reserve_handle(*out)) {
        htch__entry_drop(*out, DROP_AND_CACHE);
        *out = NULL;
    }
    return *out != NULL ? HTCH_OK : htch__no_memory_in(clean.text);
}

htch_status htch__request_entry(htch_assets *assets, const char *key, work_rank rank,
                                asset_entry **out) {
    return request_as(assets, NULL, key, rank, out);
}

/* The caller takes over the waiter's hold. */
static asset_entry *detach(asset_waiter *waiter) {
    asset_entry *entry = waiter->entry;
    waiter->entry = NULL;
    entry->assets->loader.waiter_count--;
    return entry;
}

static void tell_waiter(work_item *item) {
    asset_waiter *waiter = CONTAINER_OF(item, asset_waiter, work);
    asset_entry *entry = detach(waiter);
    htch_assets *assets = entry->assets;
    if (entry->state == ENTRY_LOADED) {
        htch__assets_unlock(assets);
        waiter->on_done(waiter, HTCH_OK, NULL, entry->handle);
    } else {
        const htch_status status = htch__failure_explain(entry);
        saved_error error;
        htch__error_save(&error);
        /* First, so that a retry from on_done shares no document with the load that failed. */
        htch__entry_drop(entry, DROP_AND_CACHE);
        htch__assets_unlock(assets);
        waiter->on_done(waiter, status, error.text, (htch_asset){0});
    }
    htch__assets_lock(assets);
}

static void attach(asset_waiter *waiter, asset_entry *entry) {
    waiter->entry = entry;
    waiter->work.run = tell_waiter;
    entry->assets->loader.waiter_count++;
    if (htch__entry_is_loading(entry) || htch__entry_is_reloading(entry)) {
        htch__list_push(&entry->waiters, &waiter->link);
    } else {
        htch__workers_add_result(entry->assets->workers, &waiter->work, waiter->rank, 0);
    }
    if (waiter->preload != NULL) {
        htch__preload_add(waiter->preload, entry, waiter->rank.priority);
    }
}

static htch_status request(htch_assets *assets, const asset_kind *own_kind, const char *key,
                           int64_t priority, asset_waiter *waiter) {
    asset_entry *entry = NULL;
    htch__assets_lock(assets);
    waiter->rank = htch__next_rank(assets, priority);
    const htch_status status = request_as(assets, own_kind, key, waiter->rank, &entry);
    if (status == HTCH_OK && own_kind != NULL) {
        htch__cache_forget(entry);
    }
    if (status == HTCH_OK) {
        attach(waiter, entry);
    }
    htch__assets_unlock(assets);
    htch__driver_refresh(assets->wake.driver);
    return status;
}

htch_status htch__assets_request(htch_assets *assets, const char *key, int64_t priority,
                                 asset_waiter *waiter) {
    return request(assets, NULL, key, priority, waiter);
}

htch_status htch__assets_request_afresh(htch_assets *assets, const asset_kind *kind,
                                        const char *key, int64_t priority, asset_waiter *waiter) {
    return request(assets, kind, key, priority, waiter);
}

void htch__assets_raise_priority(htch_assets *assets, asset_waiter *waiter, int64_t priority) {
    if (waiter->entry == NULL || waiter->rank.priority >= priority) {
        return;
    }
    htch__assets_lock(assets);
    waiter->rank.priority = priority;
    htch__workers_set_priority(assets->workers, &waiter->work, priority);
    htch__raise_priority(waiter->entry, priority);
    if (waiter->entry->preload != NULL) {
        htch__preload_raise(waiter->entry->preload, priority);
    }
    htch__assets_unlock(assets);
}

void htch__assets_cancel(htch_assets *assets, asset_waiter *waiter) {
    if (waiter->entry == NULL) {
        return;
    }
    htch__assets_lock(assets);
    htch__list_remove(&waiter->link);
    (void)htch__workers_withdraw_result(assets->workers, &waiter->work);
    htch__entry_drop(detach(waiter), DROP_AND_CACHE);
    htch__assets_unlock(assets);
    htch__driver_refresh(assets->wake.driver);
}

static htch_asset find(htch_assets *assets, const char *key, bool may_look_up) {
    clean_key clean;
    if (htch__key_clean(key, &clean) != HTCH_OK) {
        return (htch_asset){0};
    }
    cache_key name;
    const asset_kind *kind = may_look_up ? htch__kind_of_key(assets, clean.text)
                                         : htch__kind_as_loaded(assets, clean.text);
    htch__cache_key(kind, clean.text, &name);
    htch__assets_lock(assets);
    const asset_entry *entry = htch__find_current(assets, &name);
    const bool is_loaded = entry != NULL && entry->state == ENTRY_LOADED;
    htch__assets_unlock(assets);
    return is_loaded ? entry->handle : (htch_asset){0};
}

htch_asset htch__assets_find(htch_assets *assets, const char *key) {
    return find(assets, key, false);
}

htch_asset htch_asset_find(htch_assets *assets, const char *key) {
    const htch_status status = htch__assets_admit(assets, CALL_READ, __func__);
    return status == HTCH_OK ? find(assets, key, true) : (htch_asset){0};
}

bool htch_is_loaded(htch_assets *assets, const char *key) {
    return htch__assets_admit(assets, CALL_READ, __func__) == HTCH_OK &&
           find(assets, key, true).id != 0;
}
