/* How public functions get from a handle to its asset. */
#ifndef HTCH_ASSETS_ASSET_H
#define HTCH_ASSETS_ASSET_H

#include "assets/entry.h"

/* Admits a read and finds the loaded asset, or returns NULL with the last error set. */
asset_entry *htch__asset_read(htch_assets *assets, htch_asset asset, const char *function);
/* Sets the last error for an asset that is not what `function` is for. */
void htch__asset_mismatch(const asset_entry *entry, const char *function, const char *wanted);

#endif
