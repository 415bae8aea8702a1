#include "assets/on_read.h"

#include "assets/failure.h"
#include "assets/loader.h"
#include "assets/state.h"
#include "base/error.h"

static htch_status run_on_read(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    loader_state *loader = &assets->loader;
    if (loader->on_read == NULL) {
        return HTCH_OK;
    }
    htch__assets_unlock(assets);
    const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_RESOURCE_HOOK);
    const htch_status status = loader->on_read(entry->key, loader->on_read_user);
    htch__guard_leave(&assets->call_guard, outer);
    htch__assets_lock(assets);
    return status;
}

static void ask_to_read(work_item *item) {
    asset_entry *entry = CONTAINER_OF(item, asset_entry, work);
    loader_state *loader = &entry->assets->loader;
    const htch_status status = entry->holds > 0 ? run_on_read(entry) : HTCH_OK;
    if (entry->holds == 0) {
        htch__entry_discard(entry);
    } else if (status == HTCH_OK) {
        htch__load_give_to_workers(entry);
    } else if (status == HTCH_NOT_LOADED && !loader->is_blocking) {
        htch__entry_set_state(entry, ENTRY_WAITING);
        htch__list_push(&loader->held_reads, &entry->queue_link);
        loader->held_at = uv_hrtime();
    } else {
        if (status == HTCH_NOT_LOADED) {
            htch__error_set("on_read holds its read, and a blocking load cannot wait for that");
        } else {
            htch__error_set("on_read failed its read with \"%s\"", htch_status_name(status));
        }
        htch__failure_record(entry, status);
        htch__load_settle(entry);
    }
}

void htch__loads_retry_held(htch_assets *assets) {
    for (list_node *node; (node = htch__list_pop(&assets->loader.held_reads)) != NULL;) {
        htch__load_give_to_owner(CONTAINER_OF(node, asset_entry, queue_link), ask_to_read);
    }
}

htch_status htch_assets_on_read(htch_assets *assets,
                                htch_status (*on_read)(const char *key, void *user), void *user) {
    const htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        htch__assets_lock(assets);
        assets->loader.on_read = on_read;
        assets->loader.on_read_user = user;
        assets->loader.ask_to_read = ask_to_read;
        htch__loads_retry_held(assets);
        htch__assets_unlock(assets);
    }
    return status;
}
