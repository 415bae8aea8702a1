/* A server's peers, and what each has still to be sent. A peer has a greeting of its own, and then
 * a place in the one stream of messages that all share. */
#ifndef HTCH_NET_OUTBOX_H
#define HTCH_NET_OUTBOX_H

#include <hatchery/net.h>

#include "net/byte_window.h"

typedef enum peer_state {
    PEER_FOLLOWING,
    PEER_LOST, /* a message for it could not be queued, so the next flush drops it */
    PEER_REMOVED,
} peer_state;

typedef struct peer_record {
    void *peer;
    peer_state state;
    byte_buffer greeting;
    size_t greeted; /* bytes of it sent */
    uint64_t position;
} peer_record;

/* Start with the desc, complete, and the allocator of `shared`. */
typedef struct server_outbox {
    htch_server_desc desc;
    byte_window shared;
    peer_record *peers;
    size_t count, capacity;
    bool is_flushing;
    /* `send` may queue more or remove its peer, so it is given a copy. */
    uint8_t outgoing[HTCH_SEND_MAX];
} server_outbox;

bool htch__outbox_has_peer(const server_outbox *outbox, const void *peer);
/* Takes the greeting, which it frees on failure. */
bool htch__outbox_add(server_outbox *outbox, void *peer, byte_buffer *greeting);
/* False if there is no such peer. */
bool htch__outbox_remove(server_outbox *outbox, const void *peer);

/* Queues messages for every peer. If their buffer has failed, or this does, all peers are lost. */
void htch__outbox_share(server_outbox *outbox, const byte_buffer *messages);
void htch__outbox_lose_all(server_outbox *outbox);

void htch__outbox_flush(server_outbox *outbox, htch_assets *log);
void htch__outbox_free(server_outbox *outbox);

#endif
