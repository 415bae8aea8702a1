#include "assets/host_loop.h"

#include <uv.h>

#include "assets/collect.h"
#include "assets/manager.h"
#include "assets/update.h"
#include "base/error.h"
#include "base/memory.h"
#include "os/allocator.h"

static void on_signal(uv_async_t *signal) {
    htch_assets *assets = signal->data;
    if (assets->gate.scope == SCOPE_TOP && !htch__thread_is_sealed()) {
        (void)htch_assets_update(assets);
    } else {
        /* The host runs its loop from one of our callbacks, where no update may start. */
        uv_async_send(signal);
    }
}

/* The handle outlives the manager by a turn of the loop, and the game's allocator may not. */
static void free_signal(uv_handle_t *signal) {
    htch__free(htch__default_allocator(), signal, sizeof(uv_async_t));
}

htch_status htch__host_attach(htch_assets *assets) {
    uv_async_t *signal = htch__alloc(htch__default_allocator(), sizeof *signal);
    if (signal == NULL) {
        return HTCH_NO_MEMORY;
    }
    const int error = uv_async_init(assets->desc.loop, signal, on_signal);
    if (error != 0) {
        free_signal((uv_handle_t *)signal);
        return FAILURE(HTCH_IO_ERROR, "the host's loop cannot be used: %s", uv_strerror(error));
    }
    signal->data = assets;
    uv_unref((uv_handle_t *)signal);
    assets->host_signal = signal;
    return HTCH_OK;
}

void htch__host_detach(htch_assets *assets) {
    if (assets->host_signal != NULL) {
        uv_close((uv_handle_t *)assets->host_signal, free_signal);
    }
}

void htch__host_notify(void *assets) {
    uv_async_t *signal = ((const htch_assets *)assets)->host_signal;
    if (signal != NULL) {
        uv_async_send(signal);
    }
}

void htch__host_refresh(htch_assets *assets) {
    uv_async_t *signal = assets->host_signal;
    if (signal == NULL) {
        return;
    }
    if (assets->loader.waiter_count > 0 || !htch__list_is_empty(&assets->requests.outstanding)) {
        uv_ref((uv_handle_t *)signal);
    } else {
        uv_unref((uv_handle_t *)signal);
    }
    if (htch__assets_has_work(assets) || htch__has_garbage(assets)) {
        uv_async_send(signal);
    }
}
