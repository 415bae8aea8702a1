/* A change is heard of in one of three ways. A put names its key, which is looked up at once. The
 * watcher names a file or a folder, which becomes suspect until a worker has looked. A mount may
 * affect any key, so it only begins a new epoch: a request then checks the files that it needs, and
 * if assets reload in place a worker checks those that the mount has, or all if it has more.
 *
 * A file that turns out to have changed makes its users stale, and that spreads along the edges
 * that lead to them. So a change costs what it affects, and an update never touches the disk. */
#include "assets/freshness.h"

#include <string.h>

#include "assets/graph.h"
#include "assets/state.h"

/* A load that is asked for during a long check waits for no more look-ups than this. */
#define CHECKS_PER_TURN 64

static asset_entry *holder_at(const list_node *node) {
    return CONTAINER_OF(node, entry_edge, holder_link)->holder;
}

/* --- Reloads and refollows that a change calls for --- */

void htch__pending_begin(htch_assets *assets) {
    assets->reloads.pending++;
    assets->loader.progress.started++;
}

void htch__pending_end(htch_assets *assets) {
    assets->loader.progress.finished++;
    if (--assets->reloads.pending == 0) {
        assets->reloads.is_refreshing = false;
        htch__workers_wake(assets->workers);
    }
}

void htch__reload_queue_step(asset_entry *entry) {
    entry->work.run = entry->assets->reloads.advance;
    htch__workers_add_result(entry->assets->workers, &entry->work, entry->rank, 0);
}

void htch__reload_request(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    if (entry->reload.is_pending || assets->phase != PHASE_RUNNING) {
        return;
    }
    entry->reload.is_pending = true;
    htch__list_remove(&entry->reload.link);
    if (entry->state == ENTRY_LOADED) {
        htch__pending_begin(assets);
        entry->rank = htch__next_rank(assets, 0);
        htch__reload_queue_step(entry);
    }
}

void htch__reloads_retry_failed(htch_assets *assets) {
    assets->reloads.retry_count++;
    for (list_node *node; htch__reloads_in_place(assets) &&
                          (node = htch__list_pop(&assets->reloads.failed)) != NULL;) {
        htch__reload_request(CONTAINER_OF(node, asset_entry, reload.link));
    }
}

bool htch__entry_can_refollow(const asset_entry *entry) {
    return htch__entry_is_loading(entry) &&
           entry->followed_in_update == entry->assets->update_count;
}

bool htch__entry_is_overtaken(const asset_entry *entry) {
    return entry->content.is_stale || !htch__entry_is_current(entry);
}

void htch__entry_queue_refollow(asset_entry *entry) {
    entry->must_refollow = true;
    htch__list_remove(&entry->queue_link);
    htch__list_push(&entry->assets->loader.to_refollow, &entry->queue_link);
}

/* --- Spreading staleness --- */

/* Returns true if the edge's holder will follow it again, and so needs no marking. */
static bool refollow_if_possible(const entry_edge *edge) {
    asset_entry *holder = edge->holder;
    const bool is_own_part = holder->kind->part != NULL && edge == holder->content.edges[0];
    if (is_own_part || !htch__entry_can_refollow(holder)) {
        return false;
    }
    htch__entry_queue_refollow(holder);
    return true;
}

/* Returns whether that has changed the holder. With `watch` a dependency reloads behind its handle,
 * and so outdates nobody. */
static bool recount(entry_edge *edge) {
    asset_entry *holder = edge->holder;
    const bool is_outdated = edge->target != NULL && !holder->assets->desc.watch &&
                             htch__entry_is_outdated(edge->target);
    if (is_outdated == edge->is_outdated) {
        return false;
    }
    const bool was_outdated = htch__entry_is_outdated(holder);
    edge->is_outdated = is_outdated;
    if (is_outdated) {
        holder->content.outdated_edges++;
    } else {
        holder->content.outdated_edges--;
    }
    return htch__entry_is_outdated(holder) != was_outdated;
}

void htch__spread_outdated(asset_entry *entry) {
    graph_walk walk;
    htch__walk_begin(&walk, entry);
    for (asset_entry *current = entry; current != NULL; current = current->walk.next) {
        const list_node *dependents = &current->dependents;
        for (list_node *node = dependents->next; node != dependents; node = node->next) {
            entry_edge *edge = CONTAINER_OF(node, entry_edge, holder_link);
            const bool is_news = !edge->is_outdated && htch__entry_is_overtaken(current);
            if (!(is_news && refollow_if_possible(edge)) && recount(edge)) {
                htch__walk_add(&walk, current, holder_at(node));
            }
        }
    }
    entry->assets->reloads.changes++;
}

void htch__recount_outdated(asset_entry *entry) {
    graph_walk walk;
    htch__walk_begin(&walk, entry);
    for (asset_entry *current = entry; current != NULL; current = current->walk.next) {
        const list_node *dependents = &current->dependents;
        for (list_node *node = dependents->next; node != dependents; node = node->next) {
            entry_edge *edge = CONTAINER_OF(node, entry_edge, holder_link);
            if (edge->is_outdated) {
                edge->is_outdated = false;
                edge->holder->content.outdated_edges--;
                htch__walk_add(&walk, current, edge->holder);
            }
        }
    }
    for (asset_entry *member = htch__walk_keep(entry); member != NULL;
         member = member->next_member) {
        htch__spread_outdated(member);
    }
}

void htch__edge_update(entry_edge *edge) {
    if (recount(edge)) {
        htch__spread_outdated(edge->holder);
    }
}

void htch__entry_detach_edges(asset_entry *entry, size_t first) {
    for (size_t i = first; i < entry->content.edge_count; i++) {
        htch__edge_detach(entry->content.edges[i], DROP_AND_CACHE);
        htch__edge_update(entry->content.edges[i]);
    }
}

static void mark_one(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    entry->content.is_stale = true;
    if (htch__entry_is_public(entry) && entry->state != ENTRY_FAILED &&
        entry->state != ENTRY_DISCARDED) {
        if (htch__reloads_in_place(assets)) {
            htch__reload_request(entry);
        } else if (!entry->reload.is_pending && !htch__list_is_linked(&entry->reload.link)) {
            htch__list_push(&assets->reloads.stale, &entry->reload.link);
        }
    }
    htch__spread_outdated(entry);
}

/* A part or a failure cannot reload, so its holders are stale with it. Parts hold nothing, but a
 * failure can have come down a long chain, so the holders wait in a stack, linked by `next_stale`.
 */
void htch__entry_mark_stale(asset_entry *entry) {
    entry->next_stale = NULL;
    while (entry != NULL) {
        asset_entry *current = entry;
        entry = current->next_stale;
        mark_one(current);
        if (!current->kind->is_part && current->state != ENTRY_FAILED) {
            continue;
        }
        const list_node *dependents = &current->dependents;
        for (list_node *node = dependents->next; node != dependents; node = node->next) {
            asset_entry *holder = holder_at(node);
            if (!refollow_if_possible(CONTAINER_OF(node, entry_edge, holder_link)) &&
                !holder->content.is_stale) {
                holder->content.is_stale = true;
                holder->next_stale = entry;
                entry = holder;
            }
        }
    }
}

/* --- Looking at files --- */

static source_identity identity_of(const file_source *source) {
    return source != NULL ? htch__source_identity(source) : (source_identity){0};
}

source_identity htch__lookup_identity(const file_lookup *lookup) {
    return identity_of(lookup->source);
}

/* Recent listings will do, except for the game's own request. */
static htch_status resolve_unlocked(file_system *files, const char *key, lookup_mode mode,
                                    file_source **out) {
    const htch_status status = mode == LOOKUP_REQUEST ? htch__files_resolve(files, key, out)
                                                      : htch__files_resolve_recent(files, key, out);
    if (status == HTCH_NOT_FOUND && mode != LOOKUP_QUIET) {
        htch__files_explain_missing(files, key);
    }
    return status;
}

/* A change that is heard of while the lock is let go may have come too late for the look-up. */
static htch_status resolve(htch_assets *assets, const indexed_file *file, const char *key,
                           lookup_mode mode, file_source **out) {
    for (;;) {
        const uint64_t heard = file->version + assets->index.epoch;
        htch__assets_unlock(assets);
        const htch_status status = resolve_unlocked(assets->files, key, mode, out);
        htch__assets_lock(assets);
        if (heard == file->version + assets->index.epoch) {
            return status;
        }
        htch__source_release(*out);
    }
}

bool htch__lookup_begin(htch_assets *assets, const asset_kind *kind, const char *key,
                        lookup_mode mode, file_lookup *out) {
    clean_key file_key;
    htch__kind_file(kind, key, &file_key);
    *out = (file_lookup){.file = htch__file_index_pin(&assets->index, file_key.text)};
    if (out->file == NULL) {
        return false;
    }
    if (resolve(assets, out->file, file_key.text, mode, &out->source) == HTCH_NO_MEMORY) {
        htch__lookup_end(assets, out);
        return false;
    }
    if (htch__list_is_empty(&out->file->uses)) {
        out->file->checked_epoch = assets->index.epoch;
    }
    return true;
}

void htch__lookup_end(htch_assets *assets, file_lookup *lookup) {
    htch__source_release(lookup->source);
    htch__file_index_unpin(&assets->index, lookup->file);
}

static void compare_use(file_use *use, source_identity identity) {
    asset_entry *entry = use->entry;
    const bool is_same = use->is_choice ? (use->seen.origin == 0) == (identity.origin == 0)
                                        : htch__identity_equals(use->seen, identity);
    if (is_same) {
        return;
    }
    use->seen = identity;
    if (use->is_choice && htch__entry_can_refollow(entry)) {
        entry->must_restart = true;
        htch__entry_queue_refollow(entry);
    } else {
        htch__entry_mark_stale(entry);
    }
}

/* Unlocks. When memory runs out the file counts as changed: loading again is safe, and old data is
 * not. */
static void check_file(htch_assets *assets, indexed_file *file) {
    file_index *index = &assets->index;
    htch__list_remove(&file->check_link);
    htch__list_push(&index->checked, &file->check_link);
    file->references++;
    file_source *source = NULL;
    const htch_status status = resolve(assets, file, file->key, LOOKUP_QUIET, &source);
    const source_identity unknown = {UINT64_MAX, file->version + index->epoch};
    const source_identity identity = status == HTCH_NO_MEMORY ? unknown : identity_of(source);
    file->checked_epoch = index->epoch;
    for (list_node *node = file->uses.next; node != &file->uses; node = node->next) {
        compare_use(CONTAINER_OF(node, file_use, link), identity);
    }
    htch__lookup_end(assets, &(file_lookup){file, source});
}

static bool is_checked(const asset_entry *entry) {
    const uint64_t epoch = entry->assets->index.epoch;
    const indexed_file *file = entry->own_file.file;
    return entry->checked_epoch == epoch && (file == NULL || file->checked_epoch == epoch);
}

static void gather_if_unchecked(const file_use *use, list_node *files) {
    if (use->file != NULL && use->file->checked_epoch != use->entry->assets->index.epoch) {
        htch__list_remove(&use->file->check_link);
        htch__list_push(files, &use->file->check_link);
    }
}

static void gather_unchecked(asset_entry *start, list_node *files) {
    const bool is_watching = start->assets->desc.watch;
    graph_walk walk;
    htch__walk_begin(&walk, start);
    for (asset_entry *entry = start; entry != NULL; entry = entry->walk.next) {
        gather_if_unchecked(&entry->own_file, files);
        for (const file_use *use = entry->content.choices; use != NULL; use = use->next) {
            gather_if_unchecked(use, files);
        }
        for (size_t i = 0; i < entry->content.edge_count; i++) {
            asset_entry *target = entry->content.edges[i]->target;
            if (target != NULL && !is_checked(target) &&
                (!is_watching || target->kind->is_part || target->state != ENTRY_LOADED)) {
                htch__walk_add(&walk, entry, target);
            }
        }
    }
}

bool htch__check_files_of(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    if (is_checked(entry)) {
        return false;
    }
    list_node files;
    htch__list_init(&files);
    gather_unchecked(entry, &files);
    if (htch__list_is_empty(&files)) {
        for (asset_entry *walked = entry; walked != NULL; walked = walked->walk.next) {
            walked->checked_epoch = assets->index.epoch;
        }
        return false;
    }
    /* A wait must not end while files that the workers would check are out of their sight. */
    const bool counts = htch__reloads_in_place(assets);
    if (counts) {
        htch__pending_begin(assets);
    }
    while (!htch__list_is_empty(&files)) {
        check_file(assets, CONTAINER_OF(files.next, indexed_file, check_link));
    }
    if (counts) {
        htch__pending_end(assets);
    }
    return true;
}

bool htch__entry_is_current(const asset_entry *entry) {
    if (!htch__entry_is_outdated(entry)) {
        return true;
    }
    if (!htch__reloads_in_place(entry->assets)) {
        return false;
    }
    const bool has_file = entry->own_file.seen.origin != 0;
    return !entry->content.is_stale ||
           (has_file && entry->state == ENTRY_LOADED && !entry->kind->is_part);
}

asset_entry *htch__find_current(htch_assets *assets, const cache_key *key) {
    asset_entry *entry = NULL;
    do {
        entry = htch__table_get(&assets->cache.entries, key->text);
    } while (entry != NULL && htch__check_files_of(entry));
    return entry != NULL && htch__entry_is_current(entry) ? entry : NULL;
}

bool htch__asset_is_current(htch_assets *assets, htch_asset asset) {
    asset_entry *entry = htch__cache_entry(assets, asset);
    if (entry == NULL) {
        return false;
    }
    htch__assets_lock(assets);
    while (htch__check_files_of(entry)) {
    }
    const bool is_current = htch__entry_is_current(entry) && !htch__entry_is_reloading(entry);
    htch__assets_unlock(assets);
    return is_current;
}

bool htch__asset_is_reloading(htch_assets *assets, htch_asset asset) {
    const asset_entry *entry = htch__cache_entry(assets, asset);
    htch__assets_lock(assets);
    const bool is_reloading = entry != NULL && htch__entry_is_reloading(entry);
    htch__assets_unlock(assets);
    return is_reloading;
}

bool htch__asset_awaits_reload(htch_assets *assets, htch_asset asset) {
    const asset_entry *entry = htch__cache_entry(assets, asset);
    htch__assets_lock(assets);
    const bool awaits =
        entry != NULL && htch__entry_is_reloading(entry) && htch__entry_is_outdated(entry);
    htch__assets_unlock(assets);
    return awaits;
}

uint64_t htch__assets_changes(htch_assets *assets) {
    return atomic_load(&assets->reloads.changes);
}

/* --- Checking on a worker --- */

static void make_suspect(file_index *index, indexed_file *file) {
    file->checked_epoch = 0;
    file->version++;
    htch__list_remove(&file->check_link);
    htch__list_push(&index->suspects, &file->check_link);
}

/* Returns false if nothing is left to check. */
static bool check_next(htch_assets *assets) {
    file_index *index = &assets->index;
    list_node *node = htch__list_pop(&index->suspects);
    node = node != NULL ? node : htch__list_pop(&index->unchecked);
    if (node == NULL) {
        return false;
    }
    indexed_file *file = CONTAINER_OF(node, indexed_file, check_link);
    if (file->key == NULL) {
        for (node = file->children.next; node != &file->children; node = node->next) {
            make_suspect(index, CONTAINER_OF(node, indexed_file, sibling_link));
        }
    } else if (file->checked_epoch != index->epoch) {
        check_file(assets, file);
    } else {
        htch__list_push(&index->checked, node);
    }
    return true;
}

static void check_on_worker(work_item *item) {
    htch_assets *assets = CONTAINER_OF(item, htch_assets, reloads.check_work);
    htch__assets_lock(assets);
    bool has_more = true;
    for (size_t i = 0; has_more && i < CHECKS_PER_TURN; i++) {
        has_more = check_next(assets);
    }
    if (has_more) {
        htch__workers_submit(assets->workers, item, htch__next_rank(assets, 0));
    } else {
        assets->reloads.is_checking = false;
        htch__pending_end(assets);
    }
    htch__assets_unlock(assets);
}

static void start_checking(htch_assets *assets) {
    reload_state *reloads = &assets->reloads;
    const bool has_files = !htch__list_is_empty(&assets->index.suspects) ||
                           !htch__list_is_empty(&assets->index.unchecked);
    if (has_files && !reloads->is_checking) {
        reloads->is_checking = true;
        htch__pending_begin(assets);
        reloads->check_work.run = check_on_worker;
        htch__workers_submit(assets->workers, &reloads->check_work, htch__next_rank(assets, 0));
    }
}

/* --- Hearing of changes --- */

void htch__note_key_changed(htch_assets *assets, const char *key) {
    folded_key folded;
    htch__path_fold(key, strlen(key), &folded);
    indexed_file *file = htch__table_get(&assets->index.by_key, folded.text);
    if (file != NULL) {
        file->version++;
        check_file(assets, file);
    }
    htch__reloads_retry_failed(assets);
}

void htch__note_path_suspect(htch_assets *assets, const char *folded) {
    indexed_file *file = htch__table_get(&assets->index.by_key, folded);
    if (file != NULL) {
        make_suspect(&assets->index, file);
        start_checking(assets);
    }
    htch__reloads_retry_failed(assets);
}

void htch__note_all_suspect(htch_assets *assets) {
    file_index *index = &assets->index;
    index->epoch++;
    assets->reloads.changes++;
    if (htch__reloads_in_place(assets)) {
        htch__list_splice(&index->unchecked, &index->checked);
        start_checking(assets);
    }
    htch__reloads_retry_failed(assets);
}

void htch__note_keys_suspect(htch_assets *assets, const byte_buffer *keys) {
    assets->index.epoch++;
    assets->reloads.changes++;
    for (size_t at = 0; at < keys->size;) {
        const char *folded = (const char *)keys->bytes + at;
        htch__note_path_suspect(assets, folded);
        at += strlen(folded) + 1;
    }
}

void htch__note_types_changed(htch_assets *assets) {
    for (list_node *node; (node = htch__list_pop(&assets->loader.followed)) != NULL;) {
        asset_entry *entry = CONTAINER_OF(node, asset_entry, queue_link);
        if (htch__entry_can_refollow(entry)) {
            htch__entry_queue_refollow(entry);
        }
    }
}
