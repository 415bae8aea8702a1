/* Carries hatchery's replication over ENet. Copy this file and enet_link.c into a game, and call
 * enet_initialize first. ENet does not encrypt: the token keeps strangers out, not eavesdroppers.
 */
#ifndef ENET_LINK_H
#define ENET_LINK_H

#include <enet/enet.h>
#include <hatchery/net.h>

typedef struct link_desc {
    const char *address; /* to listen on or to join; default "127.0.0.1" */
    uint16_t port;       /* 0 lets the system choose one for a server */
    const char *token;   /* what a client must say to join, up to 255 bytes; default "" */
    size_t max_peers;    /* of a server; default 64, and at most 4,095 */
    size_t max_backlog;  /* as in htch_server_desc and htch_client_desc */
    uint32_t timeout_ms; /* of silence, before the other end counts as lost; default 10,000 */
} link_desc;

/* Neither struct may move while it is open. */
typedef struct link_server {
    htch_server *server;
    ENetHost *host;
    uint16_t port;
    size_t peer_count; /* that have joined */
    size_t drop_count;
    uint32_t timeout_ms;
    struct link_seat *seats; /* one for each of the host's peers */
    char token[256];
    char error[256]; /* why it did not open, or why the last peer was dropped */
} link_server;

typedef struct link_client {
    htch_client *client;
    ENetHost *host;
    ENetPeer *peer;
    char token[256];
    char error[256]; /* why it did not open, or has ended */
} link_client;

/* On failure there is nothing to close. */
bool link_server_open(link_server *link, htch_world *world, const link_desc *desc);
/* Lets clients join and leave, and sends what has happened. Call it after each update. A server
 * with no frames also calls it when `host->socket` is readable, and often while it has connections.
 */
void link_server_pump(link_server *link);
/* Whether anyone is connected, connecting or leaving, so that ENet may have to resend or ping. */
bool link_server_has_connections(const link_server *link);
/* Whether every client has acknowledged all that the last pump had for it. */
bool link_server_is_idle(const link_server *link);
void link_server_close(link_server *link);

/* Starts to join. On failure there is nothing to close. */
bool link_client_open(link_client *link, htch_world *world, const link_desc *desc);
/* Once a frame, before the update. False once the connection has ended: close it then. */
bool link_client_pump(link_client *link);
/* Despawns the replicas. */
void link_client_close(link_client *link);

#endif
