/* From a server's world to messages. Each function adds to the encoder's draft, which remembers
 * running out of memory. */
#ifndef HTCH_NET_ENCODE_H
#define HTCH_NET_ENCODE_H

#include "net/id_table.h"
#include "net/stream.h"

typedef struct message_encoder {
    const replicator *replicator;
    const id_table *ids;
    server_stream *stream; /* whose shapes the messages name */
    byte_buffer draft;
} message_encoder;

/* The id of an active instance that is replicated. 0 for any other handle. */
uint64_t htch__active_id(const message_encoder *encoder, htch_instance instance);

/* Instances with an id from `first_id` on are new. If `top` is one, and its parent is not, this
 * spawns it and its new descendants, parents first, and moves older children under them. */
void htch__encode_spawns(message_encoder *encoder, htch_instance top, uint64_t first_id);
/* HTCH_INVALID for a value that a client would refuse. The others log it, and send a safe one. */
htch_status htch__encode_sync(message_encoder *encoder, htch_instance top);
void htch__encode_move(message_encoder *encoder, htch_instance instance);
void htch__encode_despawn(message_encoder *encoder, uint64_t id, htch_reason reason);

#endif
