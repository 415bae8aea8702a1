/* A client's turn in an update: its messages become spawns, moves and despawns. */
#ifndef HTCH_NET_APPLY_H
#define HTCH_NET_APPLY_H

#include "net/client.h"

void htch__client_apply(htch_client *client);

#endif
