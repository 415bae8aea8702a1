#include "assets/reload.h"

#include <string.h>

#include "assets/cache.h"
#include "assets/collect.h"
#include "assets/failure.h"
#include "assets/graph.h"
#include "assets/link_loader.h"
#include "assets/loader.h"
#include "assets/manager.h"
#include "assets/staleness.h"
#include "assets/waiters.h"
#include "assets/watch.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct asset_reload {
    asset_entry *entry; /* not held: freeing it abandons the reload */
    asset_entry *draft; /* held; NULL until the reload starts */
    bool has_begun_links;
    list_node link; /* in `queued` or `ready` */
    asset_waiter waiter;
    asset_entry *awaited;
    link_loader links;
} asset_reload;

static bool has_lost_its_file(const asset_entry *entry) {
    file_source *source = NULL;
    const htch_status status = htch__resolve_key(entry->assets, entry->key, &source);
    htch__source_release(source);
    return status == HTCH_NOT_FOUND;
}

/* Leaves go first and the rest wait for them, so that a sheet that was exported
 * together with its image is checked against the new one. */
static void queue_reload(asset_entry *entry) {
    reload_state *reloads = &entry->assets->reloads;
    asset_reload *reload = htch__calloc(entry->assets->allocator, 1, sizeof *reload);
    if (reload == NULL) {
        return;
    }
    reload->entry = entry;
    entry->reload = reload;
    entry->reload_epoch = htch__assets_epoch(entry->assets);
    reloads->count++;
    reloads->leaf_count += entry->kind->is_leaf ? 1 : 0;
    htch__list_push(entry->kind->is_leaf ? &reloads->ready : &reloads->queued, &reload->link);
}

bool htch__reload_if_stale(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    if (!htch__entry_is_stale(entry)) {
        return true;
    }
    if (entry->reload == NULL && entry->reload_epoch != htch__assets_epoch(assets) &&
        assets->phase == PHASE_RUNNING) {
        queue_reload(entry);
    }
    return !has_lost_its_file(entry);
}

void htch__reload_abandon(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    asset_reload *reload = entry->reload;
    if (reload == NULL) {
        return;
    }
    entry->reload = NULL;
    assets->reloads.count--;
    assets->reloads.leaf_count -= entry->kind->is_leaf ? 1 : 0;
    htch__list_remove(&reload->link);
    htch__assets_cancel(assets, &reload->waiter);
    htch__links_end(&reload->links);
    if (reload->draft != NULL) {
        htch__entry_drop(reload->draft, DROP_AND_CACHE);
    }
    htch__free(assets->allocator, reload, sizeof *reload);
}

/* Requests that came meanwhile go on, unless the file has changed yet again. */
static void end_reload(asset_entry *entry) {
    htch__reload_abandon(entry);
    (void)htch__reload_if_stale(entry);
    if (entry->reload == NULL) {
        htch__waiters_wake(entry);
    }
}

/* The last error says why. A retry that fails in the same way is not news. */
static void give_up(asset_reload *reload, htch_log_level level) {
    asset_entry *entry = reload->entry;
    const char *error = htch_last_error();
    const uint64_t version = reload->draft != NULL ? reload->draft->content.identity.version : 0;
    const uint64_t complaint = htch__hash(error, strlen(error)) ^ version;
    if (complaint != entry->reload_complaint) {
        entry->reload_complaint = complaint;
        htch__assets_log(entry->assets, level, "%s; the old version of %s stays", error,
                         entry->key);
    }
    end_reload(entry);
}

static void exchange_contents(asset_entry *entry, asset_entry *draft) {
    const entry_content old = entry->content;
    entry->content = draft->content;
    draft->content = old;
    if (entry->kind->exchange != NULL) {
        draft->content.job.data = entry->content.job.data;
        entry->content.job.data = old.job.data;
        entry->kind->exchange(entry->content.job.data, draft->content.job.data);
    }
}

static void announce(const asset_entry *entry) {
    htch_assets *assets = entry->assets;
    const list_node *subscribers = &assets->subscribers;
    for (list_node *node = subscribers->next; node != subscribers; node = node->next) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        subscriber->reloaded(subscriber, entry->handle);
    }
    if (assets->desc.on_reload != NULL) {
        const call_scope outer = htch__gate_enter(&assets->gate, SCOPE_CALLBACK);
        assets->desc.on_reload(entry->handle, entry->key, assets->desc.user);
        htch__gate_leave(&assets->gate, outer);
    }
}

static void install(asset_reload *reload) {
    asset_entry *entry = reload->entry;
    asset_entry *draft = reload->draft;
    const bool was_doomed = htch__list_is_linked(&entry->queue_link) && entry->frees_dependencies;
    if (entry->holds > 0 && entry->kind->exchange != NULL) {
        /* Its holders point into it, so see whether they still fit. */
        htch__list_splice(&entry->assets->reloads.unchecked, &entry->assets->cache.loaded);
    }
    htch__entry_hold(entry);
    exchange_contents(entry, draft);
    entry->reload_complaint = 0;
    announce(entry);
    end_reload(entry);
    htch__entry_destroy(draft);
    htch__entry_drop(entry, was_doomed ? DROP_AND_FREE : DROP_AND_CACHE);
}

static void on_settled(asset_waiter *waiter, htch_status status, const char *error,
                       htch_asset asset) {
    (void)error;
    (void)asset;
    asset_reload *reload = CONTAINER_OF(waiter, asset_reload, waiter);
    if (status == HTCH_OK) {
        htch__entry_drop(reload->awaited, DROP_AND_CACHE);
    }
    htch__list_push(&reload->entry->assets->reloads.ready, &reload->link);
}

static void wait_for(asset_reload *reload, asset_entry *load) {
    htch__entry_hold(load);
    reload->awaited = load;
    reload->waiter.on_done = on_settled;
    htch__waiter_attach(&reload->waiter, load);
}

static void report_lost_file(asset_reload *reload) {
    asset_entry *entry = reload->entry;
    if (entry->holds == 0 && entry->game_holds == 0) {
        htch__cache_forget(entry);
        end_reload(entry);
        return;
    }
    htch__error_set("%s: its file has gone", entry->key);
    give_up(reload, HTCH_LOG_WARNING);
}

static void start_draft(asset_reload *reload) {
    asset_entry *entry = reload->entry;
    htch_assets *assets = entry->assets;
    entry->reload_epoch = htch__assets_epoch(assets);
    reload->draft = htch__entry_create(assets, entry->kind, entry->key, "");
    if (reload->draft == NULL) {
        give_up(reload, HTCH_LOG_ERROR);
        return;
    }
    reload->draft->is_draft = true;
    if (reload->draft->source == NULL) {
        report_lost_file(reload);
        return;
    }
    htch__loader_start(reload->draft, (work_rank){.ticket = assets->loader.tickets++});
    wait_for(reload, reload->draft);
}

/* Returns a link that is still loading. Only a prefab that a pool may hold needs its links. */
static asset_entry *load_links(asset_reload *reload) {
    const asset_entry *entry = reload->entry;
    if (!reload->has_begun_links && entry->holds > 0 &&
        !htch__list_is_empty(&entry->assets->subscribers)) {
        reload->has_begun_links = true;
        htch__links_begin(&reload->links, reload->draft);
    }
    return htch__links_continue(&reload->links);
}

/* A prefab that is fine by itself may still be of no use to a world. */
static bool suits_subscribers(asset_reload *reload) {
    asset_entry *entry = reload->entry;
    if (entry->kind != entry->assets->prefab_kind || entry->holds == 0) {
        return true;
    }
    const list_node *subscribers = &entry->assets->subscribers;
    htch_status status = HTCH_OK;
    exchange_contents(entry, reload->draft);
    for (list_node *node = subscribers->next; node != subscribers && status == HTCH_OK;
         node = node->next) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        status = subscriber->try_reload(subscriber, entry->handle, entry->key);
    }
    exchange_contents(entry, reload->draft);
    if (status == HTCH_NOT_LOADED) {
        htch__links_explain_failure(&reload->links);
    }
    return status == HTCH_OK;
}

static void go_on(asset_reload *reload) {
    if (reload->draft == NULL) {
        start_draft(reload);
        return;
    }
    if (reload->draft->state == ENTRY_FAILED) {
        (void)htch__failure_explain(reload->draft);
        give_up(reload, HTCH_LOG_ERROR);
        return;
    }
    asset_entry *link = load_links(reload);
    if (link != NULL) {
        wait_for(reload, link);
    } else if (htch__would_hold_itself(reload->draft, reload->entry) ||
               !suits_subscribers(reload)) {
        give_up(reload, HTCH_LOG_ERROR);
    } else {
        install(reload);
    }
}

static bool is_scan_pending(const htch_assets *assets) {
    return assets->reloads.scanned_epoch != htch__assets_epoch(assets) ||
           !htch__list_is_empty(&assets->reloads.unchecked);
}

/* Looks at one loaded asset, so that a large cache is scanned within the update budget. */
static void scan_one(htch_assets *assets) {
    reload_state *reloads = &assets->reloads;
    if (reloads->scanned_epoch != htch__assets_epoch(assets)) {
        reloads->scanned_epoch = htch__assets_epoch(assets);
        htch__list_splice(&reloads->unchecked, &assets->cache.loaded);
    }
    list_node *node = htch__list_pop(&reloads->unchecked);
    if (node == NULL) {
        return;
    }
    htch__list_push(&assets->cache.loaded, node);
    asset_entry *entry = CONTAINER_OF(node, asset_entry, loaded_link);
    if (entry->kind->is_broken != NULL && entry->kind->is_broken(&entry->content.job)) {
        entry->content.is_stale = true;
    }
    (void)htch__reload_if_stale(entry);
}

/* The list whose first reload can go on, or NULL. */
static list_node *next_list(htch_assets *assets) {
    reload_state *reloads = &assets->reloads;
    if (!htch__list_is_empty(&reloads->ready)) {
        return &reloads->ready;
    }
    const bool leaves_are_done = reloads->leaf_count == 0 && !is_scan_pending(assets);
    return leaves_are_done && !htch__list_is_empty(&reloads->queued) ? &reloads->queued : NULL;
}

bool htch__reloads_step(htch_assets *assets) {
    if (!htch__reloads_have_work(assets)) {
        return false;
    }
    htch__watch_take_events(assets);
    list_node *list = next_list(assets);
    if (list != NULL) {
        go_on(CONTAINER_OF(htch__list_pop(list), asset_reload, link));
    } else {
        scan_one(assets);
    }
    return true;
}

bool htch__reloads_have_work(htch_assets *assets) {
    return assets->desc.watch && (atomic_load(&assets->reloads.has_file_events) ||
                                  is_scan_pending(assets) || next_list(assets) != NULL);
}

bool htch__reloads_are_pending(const htch_assets *assets) {
    return assets->desc.watch && (assets->reloads.count > 0 || is_scan_pending(assets));
}
