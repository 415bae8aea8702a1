/* The entries by key and by handle, who holds them, the order of their use, and their end. */
#ifndef HTCH_ASSETS_CACHE_H
#define HTCH_ASSETS_CACHE_H

#include "assets/entry.h"
#include "assets/subscriber.h"
#include "files/key.h"

/* One file can be cached as several kinds, so a cache key is the kind's address and a folded key.
 */
#define KIND_TAG_LENGTH (2 * sizeof(uintptr_t))

typedef struct cache_key {
    char text[KIND_TAG_LENGTH + FOLDED_KEY_MAX + 1];
} cache_key;

void htch__cache_key(const asset_kind *kind, const char *key, cache_key *out);
/* New requests find the entry, in place of any other. False when out of memory. */
bool htch__cache_remember(asset_entry *entry);
/* New requests no longer find the entry. Its holders keep it. */
void htch__cache_forget(asset_entry *entry);

/* --- Handles. These are for the owning thread, and need no lock --- */

/* Gives the entry a handle, if it has none. False when out of memory. */
bool htch__entry_reserve_handle(asset_entry *entry);
/* The loaded asset behind a handle, or NULL. */
asset_entry *htch__cache_entry(const htch_assets *assets, htch_asset asset);
/* Admits a read and finds the loaded asset, or returns NULL with the last error set. */
asset_entry *htch__asset_read(htch_assets *assets, htch_asset asset, const char *function);
/* Sets the last error for an asset that is not what `function` is for. */
void htch__asset_mismatch(const asset_entry *entry, const char *function, const char *wanted);

/* --- Holds. These run no game code --- */

void htch__entry_hold(asset_entry *entry);
void htch__entry_drop(asset_entry *entry, drop_mode mode);
/* The edge takes over the caller's hold on `target`. */
void htch__edge_attach(entry_edge *edge, asset_entry *target);
/* Drops the edge's target, if it has one. */
void htch__edge_detach(entry_edge *edge, drop_mode mode);
/* Changes the state, and keeps the manager's counts right. */
void htch__entry_set_state(asset_entry *entry, entry_state state);
/* Gives up an unheld entry that is in no queue of work and needs no unloading. */
void htch__entry_discard(asset_entry *entry);

static inline bool htch__entry_is_unheld(const asset_entry *entry) {
    return entry->holds == 0 && entry->game_holds == 0;
}

/* Whether a cycle could be all that holds the entry. */
static inline bool htch__cycle_may_hold(const asset_entry *entry) {
    return entry->content.leads_to_links && entry->holds == entry->edge_holds &&
           entry->game_holds == 0;
}

/* --- Freeing, on the owning thread. These unlock, and run the game's hooks --- */

/* Unloads and frees a loaded entry that nobody holds and that is not reloading. */
void htch__entry_destroy(asset_entry *entry);
/* Frees one entry that was discarded, or returns false if there is none. */
bool htch__cache_free_discarded(htch_assets *assets);

#endif
