/* From a server's world to messages. Each function adds to the server's draft, which remembers
 * running out of memory. */
#ifndef HTCH_NET_ENCODE_H
#define HTCH_NET_ENCODE_H

#include "net/server.h"

/* The id of an active instance that is replicated. 0 for any other handle. */
uint64_t htch__active_id(const htch_server *server, htch_instance instance);

/* Lives with an id from `first_id` on are new. If `instance` is one, and its parent is not, this
 * spawns it and its new descendants, parents first, and moves older children under them. */
void htch__encode_spawns(htch_server *server, htch_instance instance, uint64_t first_id);
/* HTCH_INVALID for a value that a client would refuse. The others log it, and send a safe one. */
htch_status htch__encode_sync(htch_server *server, htch_instance instance);
void htch__encode_move(htch_server *server, htch_instance instance);
void htch__encode_despawn(htch_server *server, uint64_t id, htch_reason reason);

#endif
