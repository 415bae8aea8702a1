/* Loading what links reach before anybody asks, so that links too need no update between rounds. An
 * entry belongs to the first preload that meets it. This only saves time: whoever follows the links
 * requests each of them all the same. */
#ifndef HTCH_ASSETS_PRELOAD_H
#define HTCH_ASSETS_PRELOAD_H

#include "assets/entry.h"
#include "assets/subscriber.h"

/* Has `preload` hold the entry, and in time all that its links reach. */
void htch__preload_add(link_preload *preload, asset_entry *entry, int64_t priority);
void htch__preload_raise(link_preload *preload, int64_t priority);

#endif
