#include "assets/requests.h"

#include <string.h>

#include "assets/cache.h"
#include "assets/host_loop.h"
#include "assets/manager.h"
#include "assets/reload.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct load_request {
    htch_assets *assets;
    htch_load_desc desc;
    htch_request handle;
    uint64_t serial;
    list_node outstanding_link, finished_link;
    asset_waiter waiter;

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

static void on_loaded(asset_waiter *waiter, htch_status status, const char *error,
                      htch_asset asset) {
    load_request *request = CONTAINER_OF(waiter, load_request, waiter);
    request->status = status;
    request->asset = asset;
    if (error != NULL) {
        request->error = htch__string_copy(request->assets->allocator, error);
        request->status = request->error != NULL ? status : HTCH_NO_MEMORY;
    }
    htch__list_push(&request->assets->requests.finished, &request->finished_link);
}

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

/* Whatever stage it has reached, the request lets go of its load and will complete as `status`. */
static void cut_short(load_request *request, htch_status status) {
    htch_assets *assets = request->assets;
    htch__handles_remove(&assets->requests.handles, request->handle.id);
    htch__assets_cancel(assets, &request->waiter);
    htch__asset_drop(assets, request->asset, DROP_AND_CACHE);
    htch__string_free(assets->allocator, request->error);
    request->error = NULL;
    request->asset = (htch_asset){0};
    request->status = status;
    if (!htch__list_is_linked(&request->finished_link)) {
        htch__list_push(&assets->requests.finished, &request->finished_link);
    }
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
    cut_short(pending, HTCH_CANCELLED);
    htch__host_refresh(assets);
    return HTCH_OK;
}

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
    const call_scope outer = htch__gate_enter(&assets->gate, SCOPE_CALLBACK);
    request->desc.on_complete(&event, request->desc.user);
    htch__gate_leave(&assets->gate, outer);
}

static void complete(load_request *request) {
    htch_assets *assets = request->assets;
    const bool has_callback = request->desc.on_complete != NULL;
    htch__handles_remove(&assets->requests.handles, request->handle.id);
    htch__list_remove(&request->outstanding_link);
    htch__list_remove(&request->finished_link);

    if (request->status == HTCH_OK) {
        asset_entry *entry = htch__cache_entry(assets, request->asset);
        entry->game_holds += has_callback ? 1 : 0;
        htch__entry_drop(entry, DROP_AND_CACHE);
        if (has_callback) {
            run_completion(request, NULL);
        }
    } else {
        saved_error error;
        explain(request, &error);
        if (has_callback) {
            run_completion(request, error.text);
        } else if (request->status != HTCH_CANCELLED && request->status != HTCH_SHUT_DOWN) {
            htch__assets_log(assets, HTCH_LOG_ERROR, "%s", error.text);
        }
    }
    free_request(request);
}

void htch__requests_begin_update(htch_assets *assets) {
    request_state *requests = &assets->requests;
    requests->update_serial = requests->next_serial;
    htch__list_splice(&requests->finished, &requests->held_over);
}

bool htch__requests_step(htch_assets *assets) {
    request_state *requests = &assets->requests;
    while (!htch__list_is_empty(&requests->finished)) {
        load_request *request =
            CONTAINER_OF(htch__list_pop(&requests->finished), load_request, finished_link);
        if (request->serial < requests->update_serial) {
            complete(request);
            return true;
        }
        htch__list_push(&requests->held_over, &request->finished_link);
    }
    return false;
}

bool htch__requests_are_due(const htch_assets *assets) {
    return !htch__list_is_empty(&assets->requests.finished) ||
           !htch__list_is_empty(&assets->requests.held_over);
}

void htch__requests_shut_down(htch_assets *assets) {
    list_node *outstanding = &assets->requests.outstanding;
    while (!htch__list_is_empty(outstanding)) {
        load_request *request =
            CONTAINER_OF(htch__list_pop(outstanding), load_request, outstanding_link);
        if (request->status != HTCH_CANCELLED) {
            cut_short(request, HTCH_SHUT_DOWN);
        }
        complete(request);
    }
}

uint64_t htch__assets_mark(const htch_assets *assets) {
    return assets->requests.next_serial;
}

/* Reloads count too, so that a wait after a put or a mount sees what that changed. */
bool htch__assets_has_completed(const htch_assets *assets, uint64_t mark) {
    const list_node *outstanding = &assets->requests.outstanding;
    if (htch__reloads_are_pending(assets)) {
        return false;
    }
    return htch__list_is_empty(outstanding) ||
           CONTAINER_OF(outstanding->next, load_request, outstanding_link)->serial >= mark;
}
