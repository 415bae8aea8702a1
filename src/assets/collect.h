/* Freeing assets: those that were dropped, those over the memory budget, and sweeps. */
#ifndef HTCH_ASSETS_COLLECT_H
#define HTCH_ASSETS_COLLECT_H

#include "assets/entry.h"

/* Unloads and frees a loaded entry that nobody holds. */
void htch__entry_destroy(asset_entry *entry);
/* Frees what is left of loads that failed or were abandoned, and blocks that no load needs. */
void htch__free_discarded(htch_assets *assets);
/* Frees every asset that nobody holds, and those that this leaves unheld. */
void htch__free_unheld(htch_assets *assets);
/* Whether something waits to be freed. */
bool htch__has_garbage(const htch_assets *assets);

#endif
