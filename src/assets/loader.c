#include "assets/loader.h"

#include "assets/cache.h"
#include "assets/failure.h"
#include "assets/graph.h"
#include "assets/manager.h"
#include "assets/types/kinds.h"
#include "assets/waiters.h"
#include "base/error.h"
#include "base/memory.h"
#include "files/key.h"

/* --- On a worker --- */

static htch_status read_file(asset_entry *entry) {
    const htch_limits *limits = &entry->assets->limits;
    const size_t limit = entry->kind->is_text ? limits->json_size : limits->file_size;
    file_bytes file;
    const htch_status status = htch__source_read(entry->source, limit, &file);
    if (status == HTCH_OK) {
        entry->content.job.bytes = file.bytes;
        entry->content.job.size = file.size;
        atomic_fetch_add(&entry->assets->loader.files_read, 1);
    }
    return status;
}

size_t htch__loader_work(work_item *item) {
    asset_entry *entry = CONTAINER_OF(item, asset_entry, work);
    asset_job *job = &entry->content.job;
    job->wants_another_round = false;
    const bool reads = job->round == 0 && entry->kind->part == NULL;
    htch_status status = reads ? read_file(entry) : HTCH_OK;
    if (status == HTCH_OK) {
        status = entry->kind->step(job);
    }
    if (status != HTCH_OK) {
        saved_error error;
        htch__error_save(&error);
        entry->result.error = htch__string_copy(job->allocator, error.text);
    }
    entry->result.status = status;
    htch__free(job->allocator, job->bytes, job->size + 1);
    job->bytes = NULL;
    job->round++;
    return job->data_size;
}

/* --- On the owning thread --- */

/* Ends the load, and lets all who waited for it go on. */
static void settle(asset_entry *entry, entry_state state) {
    htch__entry_set_state(entry, state);
    htch__source_release(entry->source);
    entry->source = NULL;
    if (state == ENTRY_FAILED) {
        htch__cache_forget(entry);
    }
    htch__waiters_wake(entry);
}

/* The last error is the cause. */
static void fail(asset_entry *entry, htch_status status) {
    htch__failure_record(entry, status);
    htch__entry_drop_edges(entry, DROP_AND_CACHE);
    settle(entry, ENTRY_FAILED);
}

static void submit(asset_entry *entry) {
    htch__entry_set_state(entry, ENTRY_WORKING);
    htch__blocks_open(entry->assets->blocks);
    if (!htch__workers_submit(entry->assets->workers, &entry->work, entry->rank)) {
        fail(entry, HTCH_NO_MEMORY);
    }
}

static void finish(asset_entry *entry) {
    htch_assets *assets = entry->assets;
    const asset_kind *kind = entry->kind;
    const htch_status status =
        kind->finish != NULL ? kind->finish(assets, &entry->content.job) : HTCH_OK;
    if (status != HTCH_OK) {
        htch__failure_record(entry, status);
        settle(entry, ENTRY_FAILED);
        return;
    }
    settle(entry, ENTRY_LOADED);
    if (htch__entry_is_public(entry)) {
        /* Its file may have changed while it loaded. */
        list_node *list = assets->desc.watch ? &assets->reloads.unchecked : &assets->cache.loaded;
        htch__list_push(list, &entry->loaded_link);
    }
}

/* Goes on once every reference has settled. Waiting for all of them, even after one has failed,
 * makes the message the same on every run and lets tools see each broken one. */
static void advance(asset_entry *entry) {
    for (size_t i = 0; i < entry->content.edge_count; i++) {
        const entry_edge *edge = entry->content.edges[i];
        if (edge->target != NULL && edge->target->state == ENTRY_FAILED) {
            htch__failure_inherit(entry, edge);
            settle(entry, ENTRY_FAILED);
            return;
        }
    }
    if (entry->content.job.wants_another_round) {
        submit(entry);
    } else {
        finish(entry);
    }
}

/* The edge that would close a cycle gets a failed entry, whose cause is the last error. */
static asset_entry *stand_in_for_cycle(asset_entry *target) {
    saved_error cycle;
    htch__error_save(&cycle);
    asset_entry *stand_in = htch__entry_create(target->assets, target->kind, target->key, "");
    htch__entry_drop(target, DROP_AND_CACHE);
    if (stand_in != NULL) {
        htch__error_restore(&cycle);
        fail(stand_in, HTCH_BAD_DATA);
    }
    return stand_in;
}

/* Waiting for any other kind's reload could deadlock: its new version may need the holder. */
static bool must_wait_for(const asset_entry *target) {
    return htch__entry_is_loading(target) || (target->reload != NULL && target->kind->is_leaf);
}

/* A dependency takes its holder's rank, so one asset is completed before the next is begun. */
static htch_status follow(asset_entry *holder, entry_edge *edge) {
    htch_assets *assets = holder->assets;
    edge->chosen_key = htch__choose_key(assets, &edge->reference);
    if (edge->chosen_key == NULL) {
        return HTCH_NO_MEMORY;
    }
    clean_key key;
    const htch_status status = htch__key_clean(edge->chosen_key, &key);
    if (status != HTCH_OK) {
        return status;
    }
    const asset_kind *kind = edge->reference.kind;
    asset_entry *target = htch__cache_acquire(
        assets, kind != NULL ? kind : htch__kind_of_key(assets, key.text), key.text, holder->rank);
    if (target != NULL && target->state == ENTRY_WAITING &&
        htch__would_wait_in_cycle(holder, target)) {
        target = stand_in_for_cycle(target);
    }
    if (target == NULL) {
        return HTCH_NO_MEMORY;
    }
    edge->target = target;
    if (must_wait_for(target)) {
        htch__list_push(&target->askers, &edge->wait_link);
        holder->unsettled++;
    }
    return HTCH_OK;
}

static bool is_to_be_loaded(const entry_edge *edge) {
    return edge->reference.role == REFERENCE_DEPENDENCY || edge->reference.role == REFERENCE_BASE;
}

static void follow_declared(asset_entry *entry) {
    size_t next = entry->content.edge_count;
    htch_status status = htch__entry_adopt_edges(entry) ? HTCH_OK : HTCH_NO_MEMORY;
    for (; status == HTCH_OK && next < entry->content.edge_count; next++) {
        if (is_to_be_loaded(entry->content.edges[next])) {
            status = follow(entry, entry->content.edges[next]);
        }
    }
    if (status != HTCH_OK) {
        fail(entry, status);
    } else if (entry->unsettled == 0) {
        advance(entry);
    }
}

static void start_with_part(asset_entry *entry) {
    clean_key file;
    htch__key_file(entry->key, &file);
    const asset_reference part = {
        .role = REFERENCE_BASE,
        .kind = entry->kind->part,
        .key = file.text,
    };
    const htch_status status = htch__job_refer(&entry->content.job, &part, NULL);
    if (status != HTCH_OK) {
        fail(entry, status);
        return;
    }
    entry->content.job.wants_another_round = true;
    follow_declared(entry);
}

void htch__loader_start(asset_entry *entry, work_rank rank) {
    entry->rank = rank;
    if (entry->source == NULL) {
        htch__failure_record_missing(entry);
        settle(entry, ENTRY_FAILED);
    } else if (entry->kind->part == NULL) {
        submit(entry);
    } else {
        htch__entry_set_state(entry, ENTRY_WAITING);
        start_with_part(entry);
    }
}

static void take_result(asset_entry *entry) {
    if (entry->holds == 0) {
        htch__entry_discard(entry);
        return;
    }
    htch__entry_set_state(entry, ENTRY_WAITING);
    const step_result *result = &entry->result;
    if (result->status == HTCH_OK) {
        follow_declared(entry);
    } else if (result->error == NULL) {
        fail(entry, htch__no_memory());
    } else {
        /* What it had declared by then is still of use to tools. */
        (void)htch__entry_adopt_edges(entry);
        htch__error_set("%s", result->error);
        htch__failure_record(entry, result->status);
        settle(entry, ENTRY_FAILED);
    }
}

bool htch__loader_step(htch_assets *assets) {
    list_node *ready = htch__list_pop(&assets->loader.ready);
    if (ready != NULL) {
        advance(CONTAINER_OF(ready, asset_entry, queue_link));
        return true;
    }
    work_item *result = htch__workers_take_result(assets->workers);
    if (result != NULL) {
        take_result(CONTAINER_OF(result, asset_entry, work));
    }
    return result != NULL;
}

bool htch__loader_has_work(htch_assets *assets) {
    return !htch__list_is_empty(&assets->loader.ready) ||
           htch__workers_have_result(assets->workers);
}

load_progress htch__assets_progress(const htch_assets *assets) {
    return assets->loader.progress;
}
