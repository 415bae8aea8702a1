/* Takes an entry through its rounds, to ENTRY_LOADED or ENTRY_FAILED. */
#ifndef HTCH_ASSETS_LOADER_H
#define HTCH_ASSETS_LOADER_H

#include "assets/entry.h"

/* Starts a new entry. It may fail at once, but never loads at once, and runs no game code. */
void htch__loader_start(asset_entry *entry, work_rank rank);
/* One round, on a worker. Returns the size of its result. */
size_t htch__loader_work(work_item *item);
/* Takes one load a step further, or returns false if none can go on. */
bool htch__loader_step(htch_assets *assets);
bool htch__loader_has_work(htch_assets *assets);

#endif
