/* The game's asynchronous loads. */
#ifndef HTCH_ASSETS_REQUESTS_H
#define HTCH_ASSETS_REQUESTS_H

#include "assets/subscriber.h"

/* Requests made from now on complete in a later update. */
void htch__requests_begin_update(htch_assets *assets);
/* Runs one completion, or returns false if this update has none left to run. */
bool htch__requests_step(htch_assets *assets);
/* Whether this update or the next has a completion to run. */
bool htch__requests_are_due(const htch_assets *assets);
/* Completes every request, in the order made. */
void htch__requests_shut_down(htch_assets *assets);

#endif
