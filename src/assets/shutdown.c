/* The order in which an asset manager and its worlds end. */
#include "assets/cache.h"
#include "assets/collect.h"
#include "assets/manager.h"
#include "assets/reload.h"
#include "assets/requests.h"
#include "assets/watch.h"

static void tell_subscribers(htch_assets *assets, shutdown_step step) {
    const list_node *subscribers = &assets->subscribers;
    for (list_node *node = subscribers->next; node != subscribers; node = node->next) {
        assets_subscriber *subscriber = CONTAINER_OF(node, assets_subscriber, link);
        subscriber->shut_down(subscriber, step);
    }
}

static void detach_subscribers(htch_assets *assets) {
    while (!htch__list_is_empty(&assets->subscribers)) {
        assets_subscriber *subscriber =
            CONTAINER_OF(htch__list_pop(&assets->subscribers), assets_subscriber, link);
        subscriber->shut_down(subscriber, SHUTDOWN_DETACH);
    }
}

static void stop_reloading(htch_assets *assets) {
    list_node *loaded = &assets->cache.loaded;
    htch__watch_stop(assets);
    htch__list_splice(loaded, &assets->reloads.unchecked);
    for (list_node *node = loaded->next; node != loaded; node = node->next) {
        htch__reload_abandon(CONTAINER_OF(node, asset_entry, loaded_link));
    }
}

/* Nobody wants what the workers were still busy with. */
static void discard_results(htch_assets *assets) {
    htch__workers_join(assets->workers);
    for (work_item *item = htch__workers_take_result(assets->workers); item != NULL;
         item = htch__workers_take_result(assets->workers)) {
        htch__entry_discard(CONTAINER_OF(item, asset_entry, work));
    }
}

static void take_from_game(asset_entry *entry) {
    htch__assets_log(entry->assets, HTCH_LOG_WARNING,
                     "%s: %zu reference%s never released; call htch_asset_release", entry->key,
                     entry->game_holds, entry->game_holds == 1 ? " was" : "s were");
    htch__entry_hold(entry);
    entry->game_holds = 0;
    htch__entry_drop(entry, DROP_AND_FREE);
}

/* Holds see to it that dependents go first. Leaks are taken newest first, so that an unload hook
 * can still release what its load hook retained. */
static void free_assets(htch_assets *assets) {
    list_node *loaded = &assets->cache.loaded;
    assets->phase = PHASE_FREEING;
    htch__free_unheld(assets);
    while (!htch__list_is_empty(loaded)) {
        asset_entry *entry = CONTAINER_OF(loaded->previous, asset_entry, loaded_link);
        htch__list_remove(&entry->loaded_link);
        if (entry->game_holds > 0) {
            take_from_game(entry);
            htch__free_unheld(assets);
        }
    }
}

htch_status htch_assets_destroy(htch_assets *assets) {
    const htch_status status = htch__assets_admit(assets, CALL_TOP_LEVEL, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    assets->phase = PHASE_SHUTTING_DOWN;
    htch__workers_halt(assets->workers);
    tell_subscribers(assets, SHUTDOWN_REFUSE);
    stop_reloading(assets);
    htch__requests_shut_down(assets);
    tell_subscribers(assets, SHUTDOWN_COMPLETE_REQUESTS);
    tell_subscribers(assets, SHUTDOWN_DESPAWN);
    tell_subscribers(assets, SHUTDOWN_DESTROY_OBJECTS);
    tell_subscribers(assets, SHUTDOWN_DROP_REFERENCES);
    htch__assets_call(assets, assets->desc.on_dispose);
    discard_results(assets);
    free_assets(assets);
    detach_subscribers(assets);
    htch__assets_free(assets);
    return HTCH_OK;
}
