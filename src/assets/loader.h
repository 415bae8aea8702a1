/* Takes an entry through its rounds, to ENTRY_LOADED or ENTRY_FAILED. */
#ifndef HTCH_ASSETS_LOADER_H
#define HTCH_ASSETS_LOADER_H

#include "assets/freshness.h"

/* Finds the entry of a clean key, or starts its load, and holds it for the caller. It may have
 * failed already, but a new one never loads at once. NULL when out of memory. May unlock. */
asset_entry *htch__load_acquire(htch_assets *assets, const asset_kind *kind, const char *key,
                                work_rank rank, lookup_mode mode);
/* Starts a draft, whose key a worker will look up. Its end queues its original's next step. */
void htch__load_draft(asset_entry *draft, work_rank rank);

/* For a load that no thread has: queues its next step, or has it wait. */
void htch__load_route(asset_entry *entry);
void htch__load_give_to_workers(asset_entry *entry);
void htch__load_give_to_owner(asset_entry *entry, void (*run)(work_item *item));
/* Runs the `finish` of a load that the caller holds, unless it has failed, and ends it. Unlocks. */
void htch__load_finish(asset_entry *entry);
/* Ends the load, and lets all who waited for it go on. */
void htch__load_settle(asset_entry *entry);

/* Lets go on the loads that waited for the entry, and those of its waiters that came before
 * `ticket`. */
void htch__entry_wake(asset_entry *entry, uint64_t ticket);
/* Whether a result is a load's, and not a waiter's or a reload's. */
bool htch__is_load_result(const htch_assets *assets, const work_item *result);
/* Has a worker follow a preloaded entry's links, if they are known by now. */
void htch__load_offer_links(asset_entry *entry);

/* Takes back the references that a change has overtaken, to be followed again. */
void htch__loads_refollow(htch_assets *assets);

#endif
