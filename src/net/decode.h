/* From a server's bytes, which are not trusted, to definitions and records. */
#ifndef HTCH_NET_DECODE_H
#define HTCH_NET_DECODE_H

#include "net/client.h"

typedef struct life_record {
    uint64_t id, parent;
    bool is_prefab_child;
    client_shape *shape;
    htch_transform transform;
    const uint8_t *values; /* of the shape's components; NULL in a move */
} life_record;

/* Checks all the whole messages that have come since the last call. */
htch_status htch__decode_new_bytes(htch_client *client);

/* For messages that have been checked: the one at `*position`, which moves past it. */
message_type htch__reread_message(const htch_client *client, uint64_t *position, wire_reader *body);
life_record htch__reread_life(htch_client *client, wire_reader *body, message_type type);

#endif
