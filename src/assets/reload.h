/* Hot reload. A stale asset's key is loaded again as a *draft* that nobody else can find. If that
 * works the two exchange their contents, so the handle stays, and the draft is freed with the old
 * data. If it does not, the asset is tried again at the next change to any file. */
#ifndef HTCH_ASSETS_RELOAD_H
#define HTCH_ASSETS_RELOAD_H

#include "assets/entry.h"

/* Queues a reload of a loaded asset if it is stale and was not tried in this epoch. Returns false
 * if its file has gone. Runs no game code. */
bool htch__reload_if_stale(asset_entry *entry);
/* Gives up the entry's reload, if it has one. */
void htch__reload_abandon(asset_entry *entry);

/* Does one item of reloading, or returns false if there is none. */
bool htch__reloads_step(htch_assets *assets);
bool htch__reloads_have_work(htch_assets *assets);
/* Whether a change that is known has yet to take effect. */
bool htch__reloads_are_pending(const htch_assets *assets);

#endif
