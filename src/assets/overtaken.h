/* Pending loads whose references a change of source has overtaken. */
#ifndef HTCH_ASSETS_OVERTAKEN_H
#define HTCH_ASSETS_OVERTAKEN_H

#include "assets/freshness.h"

/* After a mount or unmount: checks the references that were followed since the last
 * update. It looks files up, and keeps the lock meanwhile. */
void htch__loads_recheck(htch_assets *assets);
/* Detaches the references that a change has overtaken, to be followed again. No other thread has
 * the entry. */
void htch__load_take_back_overtaken(asset_entry *entry);

#endif
