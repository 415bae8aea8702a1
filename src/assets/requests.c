#include "assets/requests.h"

#include <string.h>

#include "assets/cache.h"
#include "assets/state.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct load_request {
    htch_assets *assets;
    htch_load_desc desc;
    htch_request handle;
    uint64_t serial;
    list_node outstanding_link, held_link;
    asset_waiter waiter; /* once it is done, its `work` queues the completion */

    htch_status status;
    htch_asset asset; /* held, from on_done to the completion */
    char *error;      /* NULL if the status says it all */
    char key[];       /* as asked for */
} load_request;

static size_t request_size(const char *key) {
    return sizeof(load_request) + strlen(key) + 1;
}

static void free_request(load_request *request) {
    htch_assets *assets = request->assets;
    htch__handles_remove(&assets->requests.handles, request->handle.id);
    htch__string_free(assets->allocator, request->error);
    htch__free(assets->allocator, request, request_size(request->key));
}

/* --- Completions. These are called unlocked --- */

static void explain(const load_request *request, saved_error *out) {
    if (request->error != NULL) {
        htch__error_set("%s", request->error);
    } else if (request->status == HTCH_CANCELLED) {
        htch__error_set("%s: the load was cancelled", request->key);
    } else if (request->status == HTCH_SHUT_DOWN) {
        htch__error_set("%s: the asset manager has shut down", request->key);
    } else {
        htch__error_set("%s: out of memory", request->key);
    }
    htch__error_save(out);
}

static void run_completion(const load_request *request, const char *error) {
    htch_assets *assets = request->assets;
    const htch_load_event event = {assets, request->key, request->status, error, request->asset};
    const call_scope outer = htch__guard_enter(&assets->call_guard, SCOPE_CALLBACK);
    request->desc.on_complete(&event, request->desc.user);
    htch__guard_leave(&assets->call_guard, outer);
}

/* The request counts as done from the moment that its callback begins. */
static void retire(load_request *request) {
    htch_assets *assets = request->assets;
    htch__handles_remove(&assets->requests.handles, request->handle.id);
    htch__list_remove(&request->outstanding_link);
    assets->requests.completed_count++;
    if (request->status == HTCH_OK) {
        htch__assets_lock(assets);
        asset_entry *entry = htch__cache_entry(assets, request->asset);
        entry->game_holds += request->desc.on_complete != NULL ? 1 : 0;
        htch__entry_drop(entry, DROP_AND_CACHE);
        htch__assets_unlock(assets);
    }
}

static void complete(load_request *request) {
    const bool has_callback = request->desc.on_complete != NULL;
    retire(request);
    if (request->status != HTCH_OK) {
        saved_error error;
        explain(request, &error);
        if (has_callback) {
            run_completion(request, error.text);
        } else if (request->status != HTCH_CANCELLED && request->status != HTCH_SHUT_DOWN) {
            htch__assets_log(request->assets, HTCH_LOG_ERROR, "%s", error.text);
        }
    } else if (has_callback) {
        run_completion(request, NULL);
    }
    free_request(request);
}

static void complete_or_hold(load_request *request) {
    htch_assets *assets = request->assets;
    if (request->serial < assets->requests.update_serial) {
        complete(request);
        return;
    }
    htch__assets_lock(assets);
    htch__list_push(&assets->requests.held_over, &request->held_link);
    htch__assets_unlock(assets);
}

static void on_loaded(asset_waiter *waiter, htch_status status, const char *error,
                      htch_asset asset) {
    load_request *request = CONTAINER_OF(waiter, load_request, waiter);
    request->status = status;
    request->asset = asset;
    if (error != NULL) {
        request->error = htch__string_copy(request->assets->allocator, error);
        request->status = request->error != NULL ? status : HTCH_NO_MEMORY;
    }
    complete_or_hold(request);
}

/* --- Completions that no load brings --- */

static void run_queued(work_item *item) {
    load_request *request = CONTAINER_OF(item, load_request, waiter.work);
    htch_assets *assets = request->assets;
    htch__assets_unlock(assets);
    complete_or_hold(request);
    htch__assets_lock(assets);
}

static void queue_completion(load_request *request) {
    asset_waiter *waiter = &request->waiter;
    waiter->work.run = run_queued;
    htch__workers_add_result(request->assets->workers, &waiter->work, waiter->rank, 0);
}

void htch__requests_begin_update(htch_assets *assets) {
    request_state *requests = &assets->requests;
    requests->update_serial = requests->next_serial;
    for (list_node *node; (node = htch__list_pop(&requests->held_over)) != NULL;) {
        queue_completion(CONTAINER_OF(node, load_request, held_link));
    }
}

void htch__requests_hold_all(htch_assets *assets) {
    assets->requests.update_serial = 0;
}

/* --- Asking and cancelling --- */

static load_request *create_request(htch_assets *assets, const char *key) {
    load_request *request = htch__calloc(assets->allocator, 1, request_size(key));
    if (request == NULL) {
        return NULL;
    }
    request->assets = assets;
    request->waiter.on_done = on_loaded;
    memcpy(request->key, key, strlen(key) + 1);
    request->handle.id = htch__handles_add(&assets->requests.handles, request);
    if (request->handle.id == 0) {
        free_request(request);
        return NULL;
    }
    return request;
}

htch_status htch_load_async(htch_assets *assets, const char *key, const htch_load_desc *desc,
                            htch_request *out) {
    if (out != NULL) {
        *out = (htch_request){0};
    }
    htch_status status = htch__assets_admit_running(assets, CALL_READ, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (key == NULL) {
        return FAILURE(HTCH_INVALID, "%s: `key` is NULL", __func__);
    }
    load_request *request = create_request(assets, key);
    if (request == NULL) {
        return HTCH_NO_MEMORY;
    }
    if (desc != NULL) {
        request->desc = *desc;
    }
    status = htch__assets_request(assets, request->key, request->desc.priority, &request->waiter);
    if (status != HTCH_OK) {
        free_request(request);
        return status;
    }
    request->serial = assets->requests.next_serial++;
    htch__list_push(&assets->requests.outstanding, &request->outstanding_link);
    if (out != NULL) {
        *out = request->handle;
    }
    return HTCH_OK;
}

/* Whatever stage it has reached, the request lets go of its load and leaves every queue. */
static void cut_short(load_request *request, htch_status status) {
    htch_assets *assets = request->assets;
    htch__handles_remove(&assets->requests.handles, request->handle.id);
    htch__assets_cancel(assets, &request->waiter);
    (void)htch__workers_withdraw_result(assets->workers, &request->waiter.work);
    htch__list_remove(&request->held_link);
    htch__asset_drop(assets, request->asset, DROP_AND_CACHE);
    htch__string_free(assets->allocator, request->error);
    request->error = NULL;
    request->asset = (htch_asset){0};
    request->status = status;
}

htch_status htch_load_cancel(htch_assets *assets, htch_request request) {
    const htch_status status = htch__assets_admit(assets, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    load_request *pending = htch__handles_get(&assets->requests.handles, request.id);
    if (pending == NULL) {
        return FAILURE(HTCH_STALE, "%s: that load has completed or was cancelled", __func__);
    }
    htch__assets_lock(assets);
    cut_short(pending, HTCH_CANCELLED);
    queue_completion(pending);
    htch__assets_unlock(assets);
    return HTCH_OK;
}

void htch__requests_shut_down(htch_assets *assets) {
    for (list_node *node; (node = htch__list_pop(&assets->requests.outstanding)) != NULL;) {
        load_request *request = CONTAINER_OF(node, load_request, outstanding_link);
        htch__assets_lock(assets);
        cut_short(request, request->status == HTCH_CANCELLED ? HTCH_CANCELLED : HTCH_SHUT_DOWN);
        htch__assets_unlock(assets);
        complete(request);
    }
}

/* --- For htch_asset_why --- */

static bool describe_request(const void *subject, byte_buffer *text) {
    const load_request *request = subject;
    htch__buffer_format(text, "the game's load of %s, until it completes", request->key);
    return true;
}

void htch__requests_list_holds(hold_list *list) {
    const list_node *outstanding = &list->assets->requests.outstanding;
    for (list_node *node = outstanding->next; node != outstanding; node = node->next) {
        const load_request *request = CONTAINER_OF(node, load_request, outstanding_link);
        const asset_holder holder = {request, describe_request};
        htch__holds_add(list, request->waiter.entry, holder, 0);
        htch__holds_add_asset(list, request->asset, holder, 0);
    }
}

/* --- For waits and progress --- */

/* Reloads count too, so that a wait after a put or a mount sees what that changed. */
bool htch__assets_has_completed(htch_assets *assets, uint64_t mark) {
    const list_node *outstanding = &assets->requests.outstanding;
    htch__assets_lock(assets);
    const bool is_reloading = assets->reloads.pending > 0;
    htch__assets_unlock(assets);
    return !is_reloading &&
           (htch__list_is_empty(outstanding) ||
            CONTAINER_OF(outstanding->next, load_request, outstanding_link)->serial >= mark);
}

load_progress htch__assets_progress(htch_assets *assets) {
    htch__assets_lock(assets);
    load_progress progress = assets->loader.progress;
    htch__assets_unlock(assets);
    progress.started += assets->requests.next_serial;
    progress.finished += assets->requests.completed_count;
    return progress;
}
