/* Loads and holds every prefab that a draft's links reach, as far as they can be loaded. A reload
 * does this first, so that a world can switch to the new version at once. */
#ifndef HTCH_ASSETS_LINK_LOADER_H
#define HTCH_ASSETS_LINK_LOADER_H

#include "assets/entry.h"

/* Goes on as far as it can. If it returns false, it queues the reload's next step later. */
bool htch__links_are_loaded(asset_entry *entry);
/* Turns a subscriber's HTCH_NOT_LOADED into the failure of the link that it lacks. */
htch_status htch__links_explain(const asset_entry *entry, htch_status status);
void htch__links_end(asset_entry *entry);

#endif
