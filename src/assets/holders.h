/* Finds all that holds an asset: other assets, the game, its loads, and every world. */
#ifndef HTCH_ASSETS_HOLDERS_H
#define HTCH_ASSETS_HOLDERS_H

#include "assets/entry.h"
#include "assets/holds.h"

/* Lists every hold on `target` and on the assets above it, and all those of the worlds. No two have
 * the same ends and flags, and they are sorted by the address that is held. The caller frees
 * `holds`, which has `failed` if memory ran out. */
hold_list htch__holders_list(asset_entry *target);
/* The place of the first hold on `held`, or of the one that would follow it. */
size_t htch__holders_find(const hold_list *sorted, const void *held);
bool htch__holders_have(const hold_list *sorted, const void *held, const void *holder);

asset_holder htch__entry_as_holder(const asset_entry *entry);

#endif
