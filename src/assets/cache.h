/* Finding entries by key, and keeping count of who holds them. Nothing here runs the game's code.
 */
#ifndef HTCH_ASSETS_CACHE_H
#define HTCH_ASSETS_CACHE_H

#include "assets/entry.h"
#include "assets/subscriber.h"

/* Finds the entry of a clean key, or starts its load, and holds it for the caller. It may have
 * failed already. NULL when out of memory. */
asset_entry *htch__cache_acquire(htch_assets *assets, const asset_kind *kind, const char *key,
                                 work_rank rank);
/* New requests no longer find the entry. Its holders keep it. */
void htch__cache_forget(asset_entry *entry);

/* The loaded asset behind a handle, or NULL. */
asset_entry *htch__cache_entry(const htch_assets *assets, htch_asset asset);

void htch__entry_hold(asset_entry *entry);
void htch__entry_drop(asset_entry *entry, drop_mode mode);
/* Drops all that the entry holds. */
void htch__entry_drop_edges(asset_entry *entry, drop_mode mode);
/* Gives up an unheld entry that no worker has and that needs no unloading. */
void htch__entry_discard(asset_entry *entry);
/* Changes the state, and keeps the manager's counts right. */
void htch__entry_set_state(asset_entry *entry, entry_state state);

#endif
