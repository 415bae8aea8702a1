/* A server's peers, and what each has still to be sent. A peer has a greeting of its own, and then
 * a place in the one stream of messages that all share. */
#ifndef HTCH_NET_PEERS_H
#define HTCH_NET_PEERS_H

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
typedef struct peer_list {
    htch_server_desc desc;
    byte_window shared;
    peer_record *records;
    size_t count, capacity;
    bool is_flushing;
    /* `send` may queue more or remove its peer, so it is given a copy. */
    uint8_t outgoing[HTCH_SEND_MAX];
} peer_list;

bool htch__peers_has(const peer_list *peers, const void *peer);
/* Takes the greeting, which it frees on failure. */
bool htch__peers_add(peer_list *peers, void *peer, byte_buffer *greeting);
/* False if there is no such peer. */
bool htch__peers_remove(peer_list *peers, const void *peer);

/* Queues messages for every peer. If their buffer has failed, or this does, all peers are lost. */
void htch__peers_share(peer_list *peers, const byte_buffer *messages);
void htch__peers_lose_all(peer_list *peers);

void htch__peers_flush(peer_list *peers, htch_assets *log);
void htch__peers_free(peer_list *peers);

#endif
