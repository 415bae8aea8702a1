/* Whether an entry is still what a new load of its key would give. */
#ifndef HTCH_ASSETS_STALENESS_H
#define HTCH_ASSETS_STALENESS_H

#include "assets/entry.h"

/* True if its key leads to another file by now, or if something that it holds is stale. With
 * `watch` only parts count, since other assets reload behind their own handles. Each entry is
 * looked at once in an epoch, and one that is stale stays so until it is reloaded. */
bool htch__entry_is_stale(asset_entry *entry);

#endif
