/* A load goes from worker to worker. After each round the worker follows the references that it
 * declared, and whoever settles the last of them queues the next round. Only the end needs the
 * owning thread, because the game can see it. So a prefab with a deep chain of bases is ready for
 * the first update after its request. */
#include "assets/loader.h"

#include "assets/failure.h"
#include "assets/graph.h"
#include "assets/linking.h"
#include "assets/overtaken.h"
#include "assets/state.h"
#include "assets/tracing.h"
#include "assets/types/kinds.h"
#include "assets/wait_groups.h"
#include "base/error.h"
#include "base/memory.h"

static void run_on_worker(work_item *item);
static void finish_on_owner(work_item *item);

static asset_entry *entry_of(work_item *item) {
    return CONTAINER_OF(item, asset_entry, work);
}

/* --- Where a load goes next --- */

void htch__load_give_to_workers(asset_entry *entry) {
    htch__entry_set_state(entry, ENTRY_WORKING);
    htch__blocks_open(entry->assets->blocks);
    entry->queued_at = htch__assets_trace_time(entry->assets);
    entry->work.run = run_on_worker;
    htch__workers_submit(entry->assets->workers, &entry->work, entry->rank);
}

void htch__load_give_to_owner(asset_entry *entry, void (*run)(work_item *item)) {
    htch__entry_set_state(entry, ENTRY_WORKING);
    entry->work.run = run;
    htch__workers_add_result(entry->assets->workers, &entry->work, entry->rank,
                             entry->content.job.data_size);
}

static bool reads_next(const asset_entry *entry) {
    return entry->content.job.round == 0 && entry->kind->part == NULL;
}

static const entry_edge *first_failed_edge(const asset_entry *entry) {
    for (size_t i = 0; i < entry->content.edge_count; i++) {
        const entry_edge *edge = entry->content.edges[i];
        if (edge->target != NULL && edge->target->state == ENTRY_FAILED) {
            return edge;
        }
    }
    return NULL;
}

static bool needs_round(const asset_entry *entry) {
    return entry->content.job.wants_another_round && entry->failure.status == HTCH_OK &&
           entry->unsettled == 0 && first_failed_edge(entry) == NULL;
}

/* Waiting for every reference, even after one has failed, makes the message the same on every run
 * and lets tools see each broken one. */
void htch__load_route(asset_entry *entry) {
    if (!htch__list_is_empty(&entry->linking.unsearched)) {
        htch__load_give_to_workers(entry);
        return;
    }
    if (entry->unsettled > 0) {
        htch__entry_set_state(entry, ENTRY_WAITING);
        htch__group_queue_check(entry);
    } else if (!needs_round(entry)) {
        htch__load_give_to_owner(entry, finish_on_owner);
    } else if (reads_next(entry) && entry->assets->loader.on_read != NULL) {
        htch__load_give_to_owner(entry, entry->assets->loader.ask_to_read);
    } else {
        htch__load_give_to_workers(entry);
    }
}

void htch__entry_wake(asset_entry *entry, uint64_t ticket) {
    while (!htch__list_is_empty(&entry->waiting_dependents)) {
        entry_edge *edge = CONTAINER_OF(entry->waiting_dependents.next, entry_edge, wait_link);
        asset_entry *holder = edge->holder;
        htch__wait_end(edge);
        if (holder->state == ENTRY_WAITING) {
            htch__load_route(holder);
        }
    }
    while (!htch__list_is_empty(&entry->waiters)) {
        asset_waiter *waiter = CONTAINER_OF(entry->waiters.next, asset_waiter, link);
        if (waiter->rank.ticket >= ticket) {
            break;
        }
        htch__list_remove(&waiter->link);
        htch__workers_add_result(entry->assets->workers, &waiter->work, waiter->rank, 0);
    }
}

void htch__load_settle(asset_entry *entry) {
    const bool has_failed = entry->failure.status != HTCH_OK;
    const bool wants_reload = entry->reload.is_pending;
    entry->reload.is_pending = false;
    htch__list_remove(&entry->queue_link);
    htch__list_remove(&entry->group.check_link);
    htch__table_free(&entry->linking.indirect_keys);
    htch__entry_set_state(entry, has_failed ? ENTRY_FAILED : ENTRY_LOADED);
    htch__trace_load(entry);
    htch__source_release(entry->source);
    entry->source = NULL;
    if (has_failed) {
        htch__cache_forget(entry);
        htch__list_remove(&entry->reload.link);
    }
    htch__entry_wake(entry, UINT64_MAX);
    if (entry->original != NULL) {
        htch__reload_queue_step(entry->original);
    } else if (wants_reload && !has_failed) {
        /* The refresh that asked for this goes on. */
        entry->assets->reloads.is_refreshing =
            entry->assets->reloads.is_refreshing || !entry->assets->desc.watch;
        htch__reload_request(entry);
    }
}

/* The game cannot see a part, so that settles on whichever thread has it. */
static void go_on(asset_entry *entry) {
    if (entry->kind->is_part && !needs_round(entry)) {
        htch__load_settle(entry);
    } else {
        htch__load_route(entry);
    }
}

/* The last error is the cause. */
static void fail_to_follow(asset_entry *entry, htch_status status) {
    htch__failure_record(entry, status);
    htch__entry_detach_edges(entry, 0);
    entry->next_edge = entry->content.edge_count;
}

/* --- Starting a load --- */

static asset_entry *share(asset_entry *entry, work_rank rank) {
    htch__entry_hold(entry);
    htch__raise_priority(entry, rank.priority);
    return entry;
}

static void use_file(asset_entry *entry, const file_lookup *lookup) {
    htch__use_begin(&entry->own_file, lookup->file, entry, htch__lookup_identity(lookup));
    if (lookup->source == NULL) {
        htch__failure_record_missing(entry);
    }
}

/* The entry has yet to start, unless it has no file and so has failed. */
static asset_entry *add_entry(htch_assets *assets, const asset_kind *kind, const char *key,
                              const cache_key *name, const file_lookup *lookup) {
    asset_entry *entry = htch__entry_create(assets, kind, key, name->text, lookup->source);
    if (entry == NULL) {
        return NULL;
    }
    if (lookup->source != NULL && !htch__cache_remember(entry)) {
        htch__entry_free(entry);
        return NULL;
    }
    use_file(entry, lookup);
    if (lookup->source == NULL) {
        htch__load_settle(entry);
    } else {
        htch__entry_set_state(entry, ENTRY_WORKING);
    }
    return entry;
}

/* Waiting for any other kind's reload could deadlock: its new version may need the holder. */
static bool must_wait_for(const asset_entry *target) {
    return htch__entry_is_loading(target) ||
           (htch__entry_is_reloading(target) && target->kind->is_leaf);
}

static void attach(entry_edge *edge, asset_entry *target) {
    htch__edge_attach(edge, target);
    htch__edge_update(edge);
    if (must_wait_for(target)) {
        htch__wait_begin(edge);
    }
    const bool leads_to_links = htch__edge_is_link(edge) || target->content.leads_to_links;
    if (leads_to_links && !edge->holder->content.leads_to_links) {
        (void)htch__linking_mark(edge->holder);
    }
    (void)htch__linking_queue_search(edge);
}

/* A new part reads the very source that its holder chose. May unlock. */
static asset_entry *acquire_own_part(asset_entry *holder, const char *file) {
    htch_assets *assets = holder->assets;
    cache_key name;
    htch__cache_key(holder->kind->part, file, &name);
    asset_entry *part = htch__find_current(assets, &name);
    if (part != NULL) {
        return share(part, holder->rank);
    }
    const file_lookup lookup = {holder->own_file.file, holder->source};
    part = add_entry(assets, holder->kind->part, file, &name, &lookup);
    if (part != NULL) {
        part->content.is_stale = holder->content.is_stale;
        part->rank = holder->rank;
        htch__load_route(part);
    }
    return part;
}

/* May unlock. */
static void follow_own_part(asset_entry *entry) {
    clean_key file;
    htch__kind_file(entry->kind, entry->key, &file);
    const asset_reference reference = {
        .role = REFERENCE_BASE,
        .kind = entry->kind->part,
        .key = file.text,
    };
    const bool is_declared = htch__job_refer(&entry->content.job, &reference, NULL) == HTCH_OK &&
                             htch__entry_adopt_edges(entry);
    asset_entry *part = is_declared ? acquire_own_part(entry, file.text) : NULL;
    if (part == NULL) {
        fail_to_follow(entry, HTCH_NO_MEMORY);
        return;
    }
    attach(entry->content.edges[0], part);
    entry->next_edge = 1;
}

static void start(asset_entry *entry, work_rank rank) {
    entry->rank = rank;
    if (entry->kind->part != NULL) {
        follow_own_part(entry);
    }
    htch__load_route(entry);
}

/* Another thread may start the same load while this one looks the key up. */
asset_entry *htch__load_acquire(htch_assets *assets, const asset_kind *kind, const char *key,
                                work_rank rank, lookup_mode mode) {
    cache_key name;
    htch__cache_key(kind, key, &name);
    for (;;) {
        asset_entry *entry = htch__find_current(assets, &name);
        if (entry != NULL) {
            return share(entry, rank);
        }
        file_lookup lookup;
        if (!htch__lookup_begin(assets, kind, key, mode, &lookup)) {
            return NULL;
        }
        asset_entry *other = htch__table_get(&assets->cache.entries, name.text);
        if (other != NULL && htch__entry_is_current(other)) {
            htch__lookup_end(assets, &lookup);
            continue;
        }
        /* With `watch`, one whose file has gone stays in case that comes back. */
        if (other != NULL && !assets->desc.watch) {
            htch__cache_forget(other);
        }
        entry = add_entry(assets, kind, key, &name, &lookup);
        htch__lookup_end(assets, &lookup);
        if (entry != NULL && htch__entry_is_loading(entry)) {
            start(entry, rank);
        }
        return entry;
    }
}

static void start_draft_on_worker(work_item *item) {
    asset_entry *draft = entry_of(item);
    htch_assets *assets = draft->assets;
    htch__assets_lock(assets);
    file_lookup lookup;
    if (htch__lookup_begin(assets, draft->kind, draft->key, LOOKUP_REQUEST, &lookup)) {
        use_file(draft, &lookup);
        if (lookup.source != NULL) {
            draft->source = htch__source_retain(lookup.source);
            draft->content.file_size = htch__source_size(lookup.source);
        }
        htch__lookup_end(assets, &lookup);
    } else {
        htch__failure_record(draft, HTCH_NO_MEMORY);
    }
    if (draft->source != NULL && draft->kind->part != NULL) {
        follow_own_part(draft);
    }
    if (draft->holds == 0) {
        htch__entry_discard(draft);
    } else {
        htch__load_route(draft);
    }
    htch__assets_unlock(assets);
}

void htch__load_draft(asset_entry *draft, work_rank rank) {
    draft->rank = rank;
    htch__entry_set_state(draft, ENTRY_WORKING);
    draft->work.run = start_draft_on_worker;
    htch__workers_submit(draft->assets->workers, &draft->work, rank);
}

/* --- Following references, on a worker. These unlock --- */

/* Takes the first of the reference's keys that has a file, or else its first. */
static bool choose_key(entry_edge *edge) {
    asset_entry *holder = edge->holder;
    const asset_reference *reference = &edge->reference;
    edge->chosen_key = reference->key;
    for (size_t i = 0; reference->fallbacks[0] != NULL && i <= FALLBACKS_MAX; i++) {
        const char *key = i == 0 ? reference->key : reference->fallbacks[i - 1];
        file_lookup lookup;
        if (key == NULL ||
            !htch__lookup_begin(holder->assets, reference->kind, key, LOOKUP_QUIET, &lookup)) {
            return key == NULL;
        }
        const bool has_file = lookup.source != NULL;
        const bool is_noted = htch__uses_add(&holder->assets->index, &holder->content.choices,
                                             lookup.file, holder, htch__lookup_identity(&lookup));
        htch__lookup_end(holder->assets, &lookup);
        if (!is_noted) {
            return false;
        }
        holder->content.choices->is_choice = true;
        if (has_file) {
            edge->chosen_key = key;
            break;
        }
    }
    return true;
}

static const asset_kind *kind_of_target(const entry_edge *edge, const char *key) {
    const asset_kind *kind = edge->reference.kind;
    return kind != NULL ? kind : htch__kind_to_load(edge->holder->assets, key);
}

/* The edge that would close a cycle gets a failed entry, whose cause is the last error. */
static asset_entry *stand_in_for_cycle(asset_entry *target) {
    saved_error cycle;
    htch__error_save(&cycle);
    asset_entry *stand_in =
        htch__entry_create(target->assets, target->kind, target->key, "", target->source);
    htch__entry_drop(target, DROP_AND_CACHE);
    if (stand_in != NULL) {
        htch__error_restore(&cycle);
        htch__failure_record(stand_in, HTCH_BAD_DATA);
        htch__load_settle(stand_in);
    }
    return stand_in;
}

/* A load that has had to follow again gets no further chance after the next update, or a game that
 * puts a file in every frame would keep it from ending. */
static void note_followed(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    if (!entry->has_refollowed && !entry->must_refollow) {
        entry->followed_in_update = assets->update_count;
        htch__list_remove(&entry->queue_link);
        htch__list_push(&assets->loader.followed, &entry->queue_link);
    }
}

/* A dependency takes its holder's rank, so one asset is completed before the next is begun. */
static htch_status follow(entry_edge *edge) {
    asset_entry *holder = edge->holder;
    note_followed(holder);
    if (!choose_key(edge)) {
        return HTCH_NO_MEMORY;
    }
    clean_key key;
    const htch_status status = htch__key_clean(edge->chosen_key, &key);
    if (status != HTCH_OK) {
        return status;
    }
    asset_entry *target = htch__load_acquire(holder->assets, kind_of_target(edge, key.text),
                                             key.text, holder->rank, LOOKUP_REFERENCE);
    if (target != NULL && !htch__edge_is_link(edge) && htch__would_wait_in_cycle(holder, target)) {
        target = stand_in_for_cycle(target);
    }
    if (target == NULL) {
        return HTCH_NO_MEMORY;
    }
    attach(edge, target);
    htch__raise_priority(target, holder->rank.priority);
    return HTCH_OK;
}

static void follow_edges(asset_entry *entry) {
    while (entry->holds > 0 && entry->next_edge < entry->content.edge_count) {
        entry_edge *edge = entry->content.edges[entry->next_edge++];
        const reference_role role = edge->reference.role;
        const bool is_wanted = role == REFERENCE_DEPENDENCY || role == REFERENCE_BASE;
        const htch_status status = is_wanted && edge->target == NULL ? follow(edge) : HTCH_OK;
        if (status != HTCH_OK) {
            fail_to_follow(entry, status);
        }
    }
}

static void follow_edges_and_links(asset_entry *entry) {
    follow_edges(entry);
    while (!htch__list_is_empty(&entry->linking.unsearched)) {
        if (!htch__linking_search(entry)) {
            fail_to_follow(entry, HTCH_NO_MEMORY);
        }
        follow_edges(entry);
    }
}

/* --- Following again --- */

/* In a cancelled cycle, a reference that it takes back may be all that holds the entry itself. */
static void follow_again(asset_entry *entry) {
    htch__entry_hold(entry);
    htch__load_take_back_overtaken(entry);
    htch__load_give_to_workers(entry);
    htch__entry_drop(entry, DROP_AND_CACHE);
}

void htch__loads_refollow(htch_assets *assets) {
    for (list_node *node; (node = htch__list_pop(&assets->loader.to_refollow)) != NULL;) {
        asset_entry *entry = CONTAINER_OF(node, asset_entry, queue_link);
        const bool is_at_hand = entry->state == ENTRY_WAITING ||
                                htch__workers_withdraw(assets->workers, &entry->work) ||
                                htch__workers_withdraw_result(assets->workers, &entry->work);
        /* A worker that has the entry sees to it itself. An abandoned one must not join the
         * workers' queue, where a shutdown would never find it. */
        if (is_at_hand && entry->holds == 0) {
            htch__entry_discard(entry);
        } else if (is_at_hand) {
            follow_again(entry);
        }
    }
}

/* --- A round, on a worker --- */

static htch_status read_file(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    const size_t limit = entry->kind->is_text ? assets->limits.json_size : assets->limits.file_size;
    file_bytes file;
    const htch_status status = htch__source_read(entry->source, limit, &file);
    if (status == HTCH_OK) {
        entry->content.job.bytes = file.bytes;
        entry->content.job.size = file.size;
        atomic_fetch_add(&assets->loader.files_read, 1);
    }
    entry->was_half_written = assets->desc.watch && (entry->is_draft || entry->kind->is_part) &&
                              htch__files_is_being_written(assets->files, entry->source);
    return status;
}

/* Unlocked. */
static htch_status read_and_step(asset_entry *entry, round_times *times) {
    asset_job *job = &entry->content.job;
    htch_status status = HTCH_OK;
    if (reads_next(entry)) {
        status = read_file(entry);
        times->read = times->began != 0 ? uv_hrtime() : 0;
    }
    job->wants_another_round = false;
    if (status == HTCH_OK) {
        status = entry->kind->step(job);
    }
    htch__free(job->allocator, job->bytes, job->size + 1);
    job->bytes = NULL;
    job->round++;
    times->ended = times->began != 0 ? uv_hrtime() : 0;
    return status;
}

void htch__load_offer_links(asset_entry *entry) {
    preload_state *preloads = &entry->assets->preloads;
    if (entry->preload == NULL || !entry->has_links ||
        htch__list_is_linked(&entry->unfollowed_link)) {
        return;
    }
    htch__list_push(&preloads->unfollowed, &entry->unfollowed_link);
    if (!preloads->is_active) {
        preloads->is_active = true;
        preloads->rank = entry->rank;
        preloads->rank.priority = entry->preload->priority;
        htch__workers_submit(entry->assets->workers, &preloads->work, preloads->rank);
    } else if (preloads->rank.priority < entry->preload->priority) {
        preloads->rank.priority = entry->preload->priority;
        htch__workers_set_priority(entry->assets->workers, &preloads->work,
                                   preloads->rank.priority);
    }
}

static bool has_links(const asset_entry *entry) {
    for (size_t i = entry->next_edge; i < entry->content.edge_count; i++) {
        if (entry->content.edges[i]->reference.role == REFERENCE_LINK) {
            return entry->kind == entry->assets->prefab_kind;
        }
    }
    return false;
}

/* What links to a prefab follows its links at once, since the prefab may be waiting for that. */
static void tell_linkers(const asset_entry *prefab) {
    const list_node *waiting = &prefab->waiting_dependents;
    for (list_node *node = waiting->next; node != waiting; node = node->next) {
        entry_edge *edge = CONTAINER_OF(node, entry_edge, wait_link);
        if (htch__linking_queue_search(edge) && edge->holder->state == ENTRY_WAITING) {
            htch__load_route(edge->holder);
        }
    }
}

/* What a step had declared before it failed is still of use to tools. */
static void run_round(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    round_times times = {.began = htch__assets_trace_time(assets)};
    htch__assets_unlock(assets);
    const htch_status status = read_and_step(entry, &times);
    htch__assets_lock(assets);
    htch__trace_round(entry, &times);
    if (status != HTCH_OK) {
        htch__failure_record(entry, status);
        (void)htch__entry_adopt_edges(entry);
        entry->next_edge = entry->content.edge_count;
    } else if (!htch__entry_adopt_edges(entry)) {
        fail_to_follow(entry, HTCH_NO_MEMORY);
    }
    entry->declared = (declared_edges){0};
    entry->has_links = has_links(entry);
    htch__load_offer_links(entry);
    tell_linkers(entry);
}

/* An abandoned load that lacks only its finish waits for an update, in case it is asked for again.
 */
static bool is_worth_keeping(const asset_entry *entry) {
    return !entry->kind->is_part && entry->failure.status == HTCH_OK && !entry->must_refollow &&
           entry->unsettled == 0 && entry->next_edge == entry->content.edge_count &&
           !entry->content.job.wants_another_round;
}

static void run_on_worker(work_item *item) {
    asset_entry *entry = entry_of(item);
    htch_assets *assets = entry->assets;
    htch__assets_lock(assets);
    htch__trace_wait(entry);
    const bool has_round =
        entry->holds > 0 && entry->next_edge == entry->content.edge_count && needs_round(entry);
    if (has_round) {
        run_round(entry);
    }
    follow_edges_and_links(entry);
    if (entry->holds == 0 && !is_worth_keeping(entry)) {
        htch__entry_discard(entry);
    } else if (entry->must_refollow) {
        follow_again(entry);
    } else {
        if (has_round && entry->unsettled > 0) {
            htch__workers_add_unfinished(assets->workers, entry->content.job.data_size);
        }
        go_on(entry);
    }
    htch__assets_unlock(assets);
}

/* --- On the owning thread --- */

static htch_status run_finish(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    if (htch__entry_is_public(entry) && !htch__entry_reserve_handle(entry)) {
        return HTCH_NO_MEMORY;
    }
    if (entry->kind->finish == NULL) {
        return HTCH_OK;
    }
    htch__assets_unlock(assets);
    const htch_status status = entry->kind->finish(assets, &entry->content.job);
    htch__assets_lock(assets);
    return status;
}

void htch__load_finish(asset_entry *entry) {
    entry->followed_in_update = 0;
    const entry_edge *failed = first_failed_edge(entry);
    if (entry->failure.status == HTCH_OK && failed != NULL) {
        htch__failure_inherit(entry, failed);
    } else if (entry->failure.status == HTCH_OK) {
        const uint64_t began = htch__assets_trace_time(entry->assets);
        const htch_status status = run_finish(entry);
        htch__trace_finish(entry, began);
        if (status != HTCH_OK) {
            htch__failure_record(entry, status);
        }
    }
    htch__load_settle(entry);
}

static void finish_on_owner(work_item *item) {
    asset_entry *entry = entry_of(item);
    if (entry->holds == 0) {
        htch__entry_discard(entry);
        return;
    }
    /* A worker may drop it while the game's hook runs. */
    htch__entry_hold(entry);
    htch__load_finish(entry);
    htch__entry_drop(entry, DROP_AND_CACHE);
}

bool htch__is_load_result(const htch_assets *assets, const work_item *result) {
    return result->run == finish_on_owner || result->run == assets->loader.ask_to_read;
}
