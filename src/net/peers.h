/* A server's peers, the streams that they follow, and what each has still to be sent. A peer has a
 * greeting of its own, and then a place in a stream that it shares with others. */
#ifndef HTCH_NET_PEERS_H
#define HTCH_NET_PEERS_H

#include <hatchery/net.h>

#include "net/stream.h"

typedef struct peer_record {
    void *peer;
    bool is_removed; /* during a flush, after which the record goes */
    byte_buffer greeting;
    size_t greeted; /* bytes of it sent */
    server_stream *stream;
    uint64_t position;
} peer_record;

/* Start with the allocator, the complete desc and one stream. */
typedef struct peer_list {
    const htch_allocator *allocator;
    htch_server_desc desc;
    server_stream *newest; /* it stays when it has no peers, and the older ones do not */
    peer_record *records;
    size_t count, capacity;
    bool is_flushing;
    /* `send` may queue more or remove its peer, so it is given a copy. */
    uint8_t outgoing[HTCH_SEND_MAX];
} peer_list;

bool htch__peers_has(const peer_list *peers, const void *peer);
/* The stream is the newest, or a new one. On success the list owns it and the greeting. */
bool htch__peers_add(peer_list *peers, void *peer, server_stream *stream,
                     const byte_buffer *greeting);
/* False if there is no such peer. */
bool htch__peers_remove(peer_list *peers, const void *peer);
/* Has the next flush drop every peer. */
void htch__peers_lose_all(peer_list *peers);

void htch__peers_flush(peer_list *peers, htch_assets *log);
void htch__peers_free(peer_list *peers);

#endif
