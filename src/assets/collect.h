/* Freeing assets: those that were dropped, those over the memory budget, and sweeps. All of these
 * are for the owning thread, and may unlock. */
#ifndef HTCH_ASSETS_COLLECT_H
#define HTCH_ASSETS_COLLECT_H

#include "assets/entry.h"

/* Sets the budget, and the shares of it that results and spare blocks may take. 0 is none. */
void htch__set_memory_budget(htch_assets *assets, size_t bytes);
/* Over the budget, frees as many bytes of unheld assets as have arrived. It asks no clock, so that
 * freeing cannot fall behind loading. */
void htch__make_room_for_arrivals(htch_assets *assets);

/* Frees what is left of loads that failed or were abandoned, and blocks that no load needs. */
void htch__free_discarded(htch_assets *assets);
/* Frees every asset that nobody holds, and those that this leaves unheld. */
void htch__free_unheld(htch_assets *assets);

/* When time alone makes a sweep due, by the game's clock. */
double htch__next_sweep_time(const htch_assets *assets);

#endif
