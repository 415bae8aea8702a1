#include "assets/reload.h"

#include <string.h>

#include "assets/failure.h"
#include "assets/graph.h"
#include "assets/linking.h"
#include "assets/loader.h"
#include "assets/state.h"
#include "base/error.h"
#include "base/memory.h"

/* --- Ending a reload --- */

void htch__reload_abandon(asset_entry *entry) {
    entry_reload *reload = &entry->reload;
    if (!reload->is_pending) {
        return;
    }
    reload->is_pending = false;
    htch__list_remove(&reload->link);
    (void)htch__workers_withdraw_result(entry->assets->workers, &entry->work);
    if (reload->draft != NULL) {
        reload->draft->original = NULL;
        htch__entry_drop(reload->draft, DROP_AND_CACHE);
        reload->draft = NULL;
    }
    htch__pending_end(entry->assets);
}

/* Requests that came after the draft had begun wait for the next reload, if there is to be one. */
static void end_reload(asset_entry *entry, bool is_stale_again) {
    htch_assets *assets = entry->assets;
    const asset_entry *draft = entry->reload.draft;
    const uint64_t ticket = is_stale_again && draft != NULL ? draft->rank.ticket : UINT64_MAX;
    /* A refresh must not seem to end between the two. */
    htch__pending_begin(assets);
    htch__reload_abandon(entry);
    if (is_stale_again) {
        htch__reload_request(entry);
    }
    htch__entry_wake(entry, ticket);
    htch__pending_end(assets);
}

/* --- A reload that fails --- */

typedef enum retry_when {
    RETRY_NOW,            /* a file has changed since the draft read it */
    RETRY_ON_THESE_FILES, /* those in the entry's `retry_uses` */
    RETRY_ON_ANY_CHANGE,
} retry_when;

/* False if that cannot be arranged, as for the stand-in that marks a cycle. */
static bool retry_on(asset_entry *entry, const file_use *use) {
    return use->file != NULL && htch__uses_add(&entry->assets->index, &entry->reload.retry_uses,
                                               use->file, entry, use->seen);
}

/* The files that could mend a draft are those of all that failed, and of what those refer to. */
static retry_when watch_files_of(asset_entry *entry, asset_entry *draft) {
    bool is_noted = true;
    graph_walk walk;
    htch__walk_begin(&walk, draft);
    for (asset_entry *current = draft; current != NULL; current = current->walk.next) {
        const bool has_failed = current->state == ENTRY_FAILED;
        if (current->content.is_stale && (has_failed || current->kind->is_part)) {
            return RETRY_NOW;
        }
        is_noted = is_noted && retry_on(entry, &current->own_file);
        for (const file_use *use = current->content.choices; use != NULL; use = use->next) {
            is_noted = is_noted && retry_on(entry, use);
        }
        for (size_t i = 0; has_failed && i < current->content.edge_count; i++) {
            htch__walk_add(&walk, current, current->content.edges[i]->target);
        }
    }
    return is_noted ? RETRY_ON_THESE_FILES : RETRY_ON_ANY_CHANGE;
}

static retry_when plan_retry(asset_entry *entry) {
    asset_entry *draft = entry->reload.draft;
    if (draft == NULL || draft->own_file.file == NULL) {
        return RETRY_ON_ANY_CHANGE;
    }
    entry->own_file.seen = draft->own_file.seen;
    const retry_when when = watch_files_of(entry, draft);
    const htch_status status = draft->failure.status;
    const bool lies_in_files = status == HTCH_BAD_DATA || status == HTCH_NOT_FOUND ||
                               status == HTCH_UNSUPPORTED || status == HTCH_TOO_LARGE;
    if (when == RETRY_NOW || draft->content.is_stale) {
        return RETRY_NOW;
    }
    return lies_in_files ? when : RETRY_ON_ANY_CHANGE;
}

static void keep_old_version(asset_entry *entry, retry_when when) {
    reload_state *reloads = &entry->assets->reloads;
    if (when == RETRY_ON_ANY_CHANGE && entry->reload.retry_count != reloads->retry_count) {
        when = RETRY_NOW;
    }
    end_reload(entry, when == RETRY_NOW);
    if (when != RETRY_NOW) {
        htch__list_push(when == RETRY_ON_ANY_CHANGE ? &reloads->failed : &reloads->stale,
                        &entry->reload.link);
    }
}

/* The last error says why. A retry that fails in the same way is not news. */
static void give_up(asset_entry *entry, htch_log_level level) {
    const asset_entry *draft = entry->reload.draft;
    const char *error = htch_last_error();
    const uint64_t version = draft != NULL ? draft->own_file.seen.version : 0;
    const uint64_t complaint = htch__hash(error, strlen(error)) ^ version;
    if (complaint != entry->reload.complaint) {
        entry->reload.complaint = complaint;
        htch__assets_log(entry->assets, level, "%s; the old version of %s stays", error,
                         entry->key);
    }
    keep_old_version(entry, plan_retry(entry));
}

static void report_lost_file(asset_entry *entry) {
    if (htch__entry_is_unheld(entry)) {
        htch__cache_forget(entry);
        end_reload(entry, false);
        return;
    }
    /* With `watch` alone the file may be about to come back, as when a branch is checked out. */
    const list_node *subscribers = &entry->assets->subscribers;
    for (list_node *node = subscribers->next;
         entry->assets->reloads.is_refreshing && node != subscribers; node = node->next) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        subscriber->lost(subscriber, entry->handle, entry->key);
    }
    htch__error_set("%s: its file has gone", entry->key);
    give_up(entry, HTCH_LOG_WARNING);
}

static bool was_half_written(const asset_entry *draft) {
    bool was = draft->was_half_written;
    for (size_t i = 0; !was && i < draft->content.edge_count; i++) {
        const asset_entry *part = draft->content.edges[i]->target;
        was = part != NULL && part->kind->is_part && part->was_half_written;
    }
    return was;
}

/* --- A reload that works --- */

static void claim_content(asset_entry *entry) {
    for (size_t i = 0; i < entry->content.edge_count; i++) {
        entry->content.edges[i]->holder = entry;
    }
    for (file_use *use = entry->content.choices; use != NULL; use = use->next) {
        use->entry = entry;
    }
}

static void exchange_contents(asset_entry *entry, asset_entry *draft) {
    const entry_content old = entry->content;
    const source_identity old_seen = entry->own_file.seen;
    entry->content = draft->content;
    entry->own_file.seen = draft->own_file.seen;
    draft->content = old;
    draft->own_file.seen = old_seen;
    claim_content(entry);
    claim_content(draft);
    if (entry->kind->exchange != NULL) {
        draft->content.job.data = entry->content.job.data;
        entry->content.job.data = old.job.data;
        entry->kind->exchange(entry->content.job.data, draft->content.job.data);
    }
}

/* Its holders may point into it, and no longer fit. */
static void mark_broken_dependents(asset_entry *entry) {
    for (list_node *node = entry->dependents.next; node != &entry->dependents; node = node->next) {
        asset_entry *holder = CONTAINER_OF(node, entry_edge, holder_link)->holder;
        if (holder->state == ENTRY_LOADED && holder->kind->is_broken != NULL &&
            holder->kind->is_broken(&holder->content.job)) {
            htch__entry_mark_stale(holder);
        }
    }
}

/* What has the entry as its base may point into the old version, which `old` now has, and so keeps
 * that until it has reloaded too. What links to it must come to hold its new links. */
static void mark_derived(asset_entry *entry, asset_entry *old) {
    for (list_node *node = entry->dependents.next; node != &entry->dependents; node = node->next) {
        entry_edge *edge = CONTAINER_OF(node, entry_edge, holder_link);
        const bool is_loaded = edge->holder->state == ENTRY_LOADED;
        const htch_reference_kind kind = edge->reference.declared_as;
        if (kind == HTCH_REFERENCE_BASE && is_loaded && edge->old_target == NULL) {
            edge->old_target = old;
            htch__entry_hold(old);
            old->edge_holds++;
        }
        if ((kind == HTCH_REFERENCE_BASE && is_loaded) ||
            (kind == HTCH_REFERENCE_LINK && entry->has_links)) {
            htch__entry_mark_stale(edge->holder);
        }
    }
}

/* A world learns of an asset's links only while it loads or reloads what depends on that asset. */
static void mark_holders_of_first_links(asset_entry *entry) {
    for (asset_entry *holder = htch__linking_mark(entry); holder != NULL;
         holder = holder->next_member) {
        if (holder->state == ENTRY_LOADED) {
            htch__entry_mark_stale(holder);
        }
    }
}

static void let_old_version_go(asset_entry *old) {
    if (old->holds == 1) {
        htch__entry_destroy(old);
    } else {
        /* It may outlive the entry, whose key its job has. */
        old->content.job.key = old->key;
        htch__entry_drop(old, DROP_AND_FREE);
    }
}

static void announce(const asset_entry *entry) {
    htch_assets *assets = entry->assets;
    const list_node *subscribers = &assets->subscribers;
    htch__assets_unlock(assets);
    for (list_node *node = subscribers->next; node != subscribers; node = node->next) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        subscriber->reloaded(subscriber, entry->handle, entry->key);
    }
    if (assets->desc.on_reload != NULL) {
        const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_CALLBACK);
        assets->desc.on_reload(entry->handle, entry->key, assets->desc.user);
        htch__guard_leave(&assets->call_guard, outer);
    }
    htch__assets_lock(assets);
}

static void install(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    asset_entry *draft = entry->reload.draft;
    const bool was_to_be_freed =
        htch__list_is_linked(&entry->queue_link) && entry->frees_dependencies;
    htch__entry_hold(entry);
    htch__entry_hold(draft);
    exchange_contents(entry, draft);
    entry->checked_epoch = draft->checked_epoch;
    entry->has_links = draft->has_links;
    entry->reload.complaint = 0;
    if (!entry->is_cached && htch__table_get(&assets->cache.entries, entry->cache_key) == NULL) {
        (void)htch__cache_remember(entry);
    }
    if (entry->content.leads_to_links) {
        htch__recount_outdated(entry);
    } else {
        htch__spread_outdated(entry);
    }
    if (entry->content.leads_to_links && !draft->content.leads_to_links) {
        mark_holders_of_first_links(entry);
    }
    mark_broken_dependents(entry);
    mark_derived(entry, draft);
    /* The old version may have been what closed a cycle for another. */
    htch__reloads_retry_failed(assets);
    announce(entry);
    end_reload(entry, entry->content.is_stale);
    let_old_version_go(draft);
    htch__entry_drop(entry, was_to_be_freed ? DROP_AND_FREE : DROP_AND_CACHE);
}

/* A prefab that is fine by itself may still be of no use to a world, and so may a link. The lock is
 * kept meanwhile, so that no worker sees the exchange. */
static htch_status try_on_subscribers(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    const bool has_links =
        entry->content.leads_to_links || entry->reload.draft->content.leads_to_links;
    if ((entry->kind != assets->prefab_kind && !has_links) || entry->holds == 0) {
        return HTCH_OK;
    }
    const list_node *subscribers = &assets->subscribers;
    htch_status status = HTCH_OK;
    exchange_contents(entry, entry->reload.draft);
    for (list_node *node = subscribers->next; node != subscribers && status == HTCH_OK;
         node = node->next) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        status = subscriber->try_reload(subscriber, entry->handle, entry->key);
    }
    exchange_contents(entry, entry->reload.draft);
    return status;
}

/* --- The steps --- */

static void start_draft(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    htch__uses_free(&assets->index, &entry->reload.retry_uses);
    entry->reload.retry_count = assets->reloads.retry_count;
    char *key = htch__string_copy(assets->allocator, entry->key);
    asset_entry *draft =
        key != NULL ? htch__entry_create(assets, entry->kind, entry->key, "", NULL) : NULL;
    if (draft == NULL) {
        htch__string_free(assets->allocator, key);
        give_up(entry, HTCH_LOG_ERROR);
        return;
    }
    draft->content.draft_key = key;
    draft->content.job.key = key;
    draft->is_draft = true;
    draft->original = entry;
    entry->reload.draft = draft;
    htch__load_draft(draft, htch__next_rank(assets, entry->rank.priority));
}

static void offer_draft(asset_entry *entry) {
    if (htch__would_hold_itself(entry->reload.draft, entry)) {
        give_up(entry, HTCH_LOG_ERROR);
        return;
    }
    const htch_status status = try_on_subscribers(entry);
    if (status == HTCH_OK) {
        install(entry);
    } else if (status == HTCH_NOT_LOADED) {
        htch__list_push(&entry->assets->reloads.parked, &entry->reload.link);
    } else {
        give_up(entry, HTCH_LOG_ERROR);
    }
}

void htch__reload_advance(work_item *item) {
    asset_entry *entry = CONTAINER_OF(item, asset_entry, work);
    const asset_entry *draft = entry->reload.draft;
    if (draft == NULL) {
        start_draft(entry);
    } else if (was_half_written(draft)) {
        /* The watcher speaks again when the writer has finished. */
        keep_old_version(entry, draft->content.is_stale ? RETRY_NOW : RETRY_ON_ANY_CHANGE);
    } else if (draft->state == ENTRY_LOADED) {
        offer_draft(entry);
    } else if (draft->failure.origin == draft && draft->own_file.file != NULL &&
               draft->own_file.seen.origin == 0) {
        report_lost_file(entry);
    } else {
        (void)htch__failure_explain(draft);
        give_up(entry, HTCH_LOG_ERROR);
    }
}

bool htch__reload_is_parked(const asset_entry *entry) {
    return htch__entry_is_reloading(entry) && htch__list_is_linked(&entry->reload.link);
}

static void resume(asset_entry *entry) {
    htch__list_remove(&entry->reload.link);
    htch__reload_queue_step(entry);
}

void htch__assets_resume_reload(htch_assets *assets, htch_asset asset) {
    asset_entry *entry = htch__cache_entry(assets, asset);
    htch__assets_lock(assets);
    if (entry != NULL && htch__reload_is_parked(entry)) {
        resume(entry);
    }
    htch__assets_unlock(assets);
}

/* A reload may have been waiting for this very subscriber. */
void htch__assets_unsubscribe(htch_assets *assets, assets_subscriber *subscriber) {
    const list_node *parked = &assets->reloads.parked;
    htch__list_remove(&subscriber->link);
    htch__assets_lock(assets);
    while (!htch__list_is_empty(parked)) {
        resume(CONTAINER_OF(parked->next, asset_entry, reload.link));
    }
    htch__assets_unlock(assets);
}

/* --- What starts reloads --- */

bool htch__reloads_take_news(htch_assets *assets) {
    file_news news;
    if (!htch__files_have_news(assets->files) || !htch__files_take_news(assets->files, &news)) {
        return false;
    }
    if (news.kind == NEWS_WARNING || news.kind == NEWS_ERROR) {
        const htch_log_level level = news.kind == NEWS_ERROR ? HTCH_LOG_ERROR : HTCH_LOG_WARNING;
        htch__assets_log(assets, level, "%s", news.text);
    } else if (news.text[0] == '\0') {
        htch__note_all_suspect(assets);
    } else {
        htch__note_path_suspect(assets, news.text);
    }
    return true;
}

htch_status htch_assets_refresh(htch_assets *assets) {
    const htch_status status = htch__assets_admit_running(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    htch__files_reopen(assets->files);
    htch__assets_lock(assets);
    htch__pending_begin(assets);
    assets->reloads.is_refreshing = true;
    while (htch__reloads_take_news(assets)) {
    }
    htch__note_all_suspect(assets);
    for (list_node *node; (node = htch__list_pop(&assets->reloads.stale)) != NULL;) {
        htch__reload_request(CONTAINER_OF(node, asset_entry, reload.link));
    }
    htch__pending_end(assets);
    htch__assets_unlock(assets);
    htch__driver_refresh(assets->wake.driver);
    return HTCH_OK;
}
