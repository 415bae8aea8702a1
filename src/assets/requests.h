/* The game's asynchronous loads. */
#ifndef HTCH_ASSETS_REQUESTS_H
#define HTCH_ASSETS_REQUESTS_H

#include "assets/holds.h"

/* Requests made from now on complete in a later update. */
void htch__requests_begin_update(htch_assets *assets);
/* No request completes until the next update. */
void htch__requests_hold_all(htch_assets *assets);
/* Completes every request, in the order made. Call it unlocked. */
void htch__requests_shut_down(htch_assets *assets);
/* Adds what the requests that have not completed hold. */
void htch__requests_list_holds(hold_list *list);

#endif
