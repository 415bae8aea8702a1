#include "assets/host_loop.h"

#include "assets/state.h"
#include "base/error.h"

/* --- A libuv loop --- */

static htch_assets *assets_of(loop_client *client) {
    return CONTAINER_OF(client, htch_assets, wake.client);
}

static double next_due(loop_client *client) {
    return htch__assets_next_due(assets_of(client));
}

static bool has_loads_outstanding(loop_client *client) {
    htch_assets *assets = assets_of(client);
    if (assets->loader.waiter_count > 0 || !htch__list_is_empty(&assets->requests.outstanding)) {
        return true;
    }
    htch__assets_lock(assets);
    const bool is_refreshing = assets->reloads.is_refreshing;
    htch__assets_unlock(assets);
    return is_refreshing;
}

static void poll_manager(loop_client *client) {
    (void)htch_assets_update(assets_of(client));
}

static bool is_at_top_level(loop_client *client) {
    return assets_of(client)->call_guard.scope == SCOPE_TOP && !htch__thread_is_sealed();
}

htch_status htch__host_loop_join(htch_assets *assets) {
    wake_state *wake = &assets->wake;
    wake->client = (loop_client){
        .next_due = next_due,
        .keeps_alive = has_loads_outstanding,
        .poll = poll_manager,
    };
    uv_mutex_lock(&wake->lock);
    const htch_status status =
        htch__driver_create(assets->desc.loop, &wake->client, is_at_top_level, &wake->driver);
    uv_mutex_unlock(&wake->lock);
    /* This sets the timer for the first sweep. */
    htch__driver_pause(wake->driver);
    htch__driver_resume(wake->driver);
    return status;
}

htch_status htch__assets_attach(htch_assets *assets, loop_client *client) {
    if (assets->wake.driver == NULL) {
        return FAILURE(HTCH_INVALID,
                       "the asset manager was made without a `loop`; give it one, or drive "
                       "the world with htch_world_poll");
    }
    htch__driver_add(assets->wake.driver, client);
    return HTCH_OK;
}

void htch__assets_detach(htch_assets *assets, loop_client *client) {
    htch__driver_remove(assets->wake.driver, client);
}

/* --- Any loop --- */

void htch__assets_note_work(htch_assets *assets) {
    /* The work may be a pool's countdown, which the budget can cut short. */
    htch__assets_note_unused_pool(assets);
    if (assets->wake.driver != NULL || assets->wake.callback != NULL) {
        htch__driver_refresh(assets->wake.driver);
        htch__assets_wake(assets);
    }
}

void htch__host_loop_set_wake(htch_assets *assets, void (*wake)(void *user), void *user) {
    htch__assets_lock(assets);
    uv_mutex_lock(&assets->wake.lock);
    assets->wake.callback = wake;
    assets->wake.user = user;
    uv_mutex_unlock(&assets->wake.lock);
    assets->wake.is_awake = false;
    htch__assets_unlock(assets);
}

htch_status htch_assets_set_wake(htch_assets *assets, void (*wake)(void *user), void *user) {
    const htch_status status = htch__assets_admit_running(assets, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        htch__host_loop_set_wake(assets, wake, user);
    }
    return status;
}

double htch_assets_next_due(htch_assets *assets) {
    if (htch__assets_admit_running(assets, CALL_READ, __func__) != HTCH_OK) {
        return HTCH_FOREVER;
    }
    return htch__assets_next_due(assets);
}
