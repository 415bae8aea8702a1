/* The game's on_read hook, which can hold or fail each read of a load. */
#ifndef HTCH_ASSETS_ON_READ_H
#define HTCH_ASSETS_ON_READ_H

#include "assets/entry.h"

/* Queues the reads that on_read has held, to be asked about again. */
void htch__loads_retry_held(htch_assets *assets);

#endif
