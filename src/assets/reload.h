/* Hot reload. A stale asset's key is loaded again as a *draft* that nobody else can find. If that
 * works the two exchange their contents, so the handle stays, and the draft is freed with the old
 * data. If it does not, the asset is tried again when a file changes that could mend it. */
#ifndef HTCH_ASSETS_RELOAD_H
#define HTCH_ASSETS_RELOAD_H

#include "assets/entry.h"

/* The manager's `reloads.advance`. It unlocks, and runs the game's hooks. */
void htch__reload_advance(work_item *item);
/* Gives up a loaded entry's reload, if it has one. */
void htch__reload_abandon(asset_entry *entry);
/* Whether the entry's reload waits for a subscriber's own loads. */
bool htch__reload_is_parked(const asset_entry *entry);

/* Acts on one thing that the file system has to tell, or returns false if there is none. */
bool htch__reloads_take_news(htch_assets *assets);

#endif
