/* Opens are counted, and keep a pool loaded. */
#ifndef HTCH_WORLD_OPEN_H
#define HTCH_WORLD_OPEN_H

#include "world/pool/table.h"

/* Takes back one open, because it was closed or has failed. */
void htch__open_withdraw(htch_world *world, pool_record *pool);

#endif
