/* Checks on htch_asset_why. */
#ifndef HTCH_SUPPORT_WHY_H
#define HTCH_SUPPORT_WHY_H

#include <hatchery/hatchery.h>

/* It must succeed. The text is good until the next call. */
const char *why(htch_assets *assets, htch_asset asset);

/* Explains every loaded asset. Gives NULL if the holds that are listed for each add up to its real
 * count, or else what is wrong. `is_at_rest` says that no call is under way, so that every hold
 * must have a named holder unless a worker is busy. */
const char *audit_holders(htch_assets *assets, bool is_at_rest);

#endif
