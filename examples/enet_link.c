#include "enet_link.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ENet queues without limit, and a client must hold all that follows a lost packet until it comes
 * again. So `send` says "not now" once a peer is this far past its oldest unacknowledged byte. */
#define WINDOW_BYTES ((size_t)256 << 10)
/* A pump gives up after this many errors, which is more than a socket has room to queue. */
#define ERRORS_MAX 256

/* The number that goes with a disconnect. */
enum {
    FAREWELL_LOST,
    FAREWELL_CLOSED,
    FAREWELL_REFUSED,
    FAREWELL_DROPPED
};

/* Packets are acknowledged in any order. A peer's window therefore has two halves, which fill in
 * turn, and a half is used again only when all of it has been acknowledged. */
typedef struct window_half {
    size_t sent, unacknowledged;
} window_half;

typedef struct link_seat {
    window_half halves[2];
    unsigned filling;
    enet_uint32 connected_at;
    bool has_joined;
} link_seat;

static bool fail(char error[256], const char *why) {
    (void)snprintf(error, 256, "%s", why);
    return false;
}

static bool read_desc(const link_desc *desc, ENetAddress *address, char token[256],
                      char error[256]) {
    address->port = desc->port;
    if (enet_address_set_host(address, desc->address != NULL ? desc->address : "127.0.0.1") != 0) {
        return fail(error, "the address is not known");
    }
    const int length = snprintf(token, 256, "%s", desc->token != NULL ? desc->token : "");
    return length < 256 || fail(error, "the token is longer than 255 bytes");
}

static uint32_t timeout_of(const link_desc *desc) {
    return desc->timeout_ms != 0 ? desc->timeout_ms : 10000;
}

/* ENet reports a datagram that is too large as an error, and leaves the ones behind it unread. */
static bool next_event(ENetHost *host, ENetEvent *event) {
    int result = -1;
    for (int errors = 0; result < 0 && errors < ERRORS_MAX; errors++) {
        result = enet_host_service(host, event, 0);
    }
    return result > 0;
}

/* --- The server --- */

static void on_packet_freed(ENetPacket *packet) {
    window_half *half = packet->userData;
    half->unacknowledged -= packet->dataLength;
}

static link_seat *seat_of(const link_server *link, const ENetPeer *peer) {
    return &link->seats[peer->incomingPeerID];
}

static ENetPacket *send_reliably(ENetPeer *peer, const void *bytes, size_t size) {
    ENetPacket *packet = enet_packet_create(bytes, size, ENET_PACKET_FLAG_RELIABLE);
    if (packet != NULL && enet_peer_send(peer, 0, packet) != 0) {
        enet_packet_destroy(packet);
        return NULL;
    }
    return packet;
}

/* NULL while the window is full. */
static window_half *half_with_room(link_seat *seat) {
    if (seat->halves[seat->filling].sent >= WINDOW_BYTES / 2) {
        window_half *other = &seat->halves[1 - seat->filling];
        if (other->unacknowledged > 0) {
            return NULL;
        }
        other->sent = 0;
        seat->filling = 1 - seat->filling;
    }
    return &seat->halves[seat->filling];
}

static bool send_to_peer(void *peer, const void *bytes, size_t size, void *user) {
    window_half *half = half_with_room(seat_of(user, peer));
    ENetPacket *packet = half != NULL ? send_reliably(peer, bytes, size) : NULL;
    if (packet == NULL) {
        return false;
    }
    packet->userData = half;
    packet->freeCallback = on_packet_freed;
    half->sent += size;
    half->unacknowledged += size;
    return true;
}

static void leave(link_server *link, ENetPeer *peer) {
    if (seat_of(link, peer)->has_joined) {
        seat_of(link, peer)->has_joined = false;
        link->peer_count--;
        (void)htch_server_remove_peer(link->server, peer);
    }
}

static void drop_peer(void *peer, const char *why, void *user) {
    link_server *link = user;
    (void)fail(link->error, why);
    link->drop_count++;
    leave(link, peer);
    enet_peer_disconnect(peer, FAREWELL_DROPPED);
}

/* Its time does not tell how much of a guess was right. */
static bool is_token(const link_server *link, const ENetPacket *packet) {
    unsigned difference = packet->dataLength != strlen(link->token) + 1;
    for (size_t i = 0; i < packet->dataLength && i < sizeof link->token; i++) {
        difference |= packet->data[i] ^ (unsigned char)link->token[i];
    }
    return difference == 0;
}

/* A client's first packet is its token. A game would read its own messages from the later ones. */
static void receive_from_peer(link_server *link, ENetPeer *peer, const ENetPacket *packet) {
    if (seat_of(link, peer)->has_joined) {
        return;
    }
    if (is_token(link, packet) && htch_server_add_peer(link->server, peer) == HTCH_OK) {
        seat_of(link, peer)->has_joined = true;
        link->peer_count++;
    } else {
        enet_peer_disconnect(peer, FAREWELL_REFUSED);
    }
}

static void refuse_silent_peers(link_server *link) {
    for (size_t i = 0; i < link->host->peerCount; i++) {
        ENetPeer *peer = &link->host->peers[i];
        const enet_uint32 waited = link->host->serviceTime - link->seats[i].connected_at;
        if (peer->state == ENET_PEER_STATE_CONNECTED && !link->seats[i].has_joined &&
            waited > link->timeout_ms) {
            enet_peer_disconnect(peer, FAREWELL_REFUSED);
        }
    }
}

bool link_server_open(link_server *link, htch_world *world, const link_desc *desc) {
    *link = (link_server){0};
    ENetAddress address;
    if (!read_desc(desc, &address, link->token, link->error)) {
        return false;
    }
    if (desc->max_peers > ENET_PROTOCOL_MAXIMUM_PEER_ID) {
        return fail(link->error, "max_peers is more than the 4,095 that ENet allows");
    }
    const htch_server_desc server = {
        .send = send_to_peer, .on_drop = drop_peer, .user = link, .max_backlog = desc->max_backlog};
    if (htch_server_create(world, &server, &link->server) != HTCH_OK) {
        return fail(link->error, htch_last_error());
    }
    const size_t max_peers = desc->max_peers != 0 ? desc->max_peers : 64;
    link->seats = calloc(max_peers, sizeof *link->seats);
    link->host = link->seats != NULL ? enet_host_create(&address, max_peers, 1, 0, 0) : NULL;
    if (link->host == NULL) {
        const bool has_memory = link->seats != NULL;
        link_server_close(link);
        return fail(
            link->error,
            has_memory
                ? "cannot listen there; is the port in use, or the address not this machine's?"
                : "out of memory");
    }
    /* Both default to 32 MiB, which any stranger could make the server allocate. */
    link->host->maximumPacketSize = HTCH_SEND_MAX;
    link->host->maximumWaitingData = HTCH_SEND_MAX;
    link->port = link->host->address.port;
    link->timeout_ms = timeout_of(desc);
    return true;
}

void link_server_pump(link_server *link) {
    for (ENetEvent event; next_event(link->host, &event);) {
        if (event.type == ENET_EVENT_TYPE_CONNECT) {
            seat_of(link, event.peer)->connected_at = link->host->serviceTime;
            enet_peer_timeout(event.peer, 0, link->timeout_ms, link->timeout_ms);
        } else if (event.type == ENET_EVENT_TYPE_RECEIVE) {
            receive_from_peer(link, event.peer, event.packet);
            enet_packet_destroy(event.packet);
        } else {
            leave(link, event.peer);
        }
    }
    refuse_silent_peers(link);
    (void)htch_server_flush(link->server);
    enet_host_flush(link->host);
}

bool link_server_has_connections(const link_server *link) {
    for (size_t i = 0; i < link->host->peerCount; i++) {
        if (link->host->peers[i].state != ENET_PEER_STATE_DISCONNECTED) {
            return true;
        }
    }
    return false;
}

bool link_server_is_idle(const link_server *link) {
    for (size_t i = 0; i < link->host->peerCount; i++) {
        const link_seat *seat = &link->seats[i];
        if (seat->has_joined &&
            seat->halves[0].unacknowledged + seat->halves[1].unacknowledged > 0) {
            return false;
        }
    }
    return true;
}

void link_server_close(link_server *link) {
    if (link->host != NULL) {
        for (size_t i = 0; i < link->host->peerCount; i++) {
            enet_peer_disconnect_now(&link->host->peers[i], FAREWELL_CLOSED);
        }
        enet_host_destroy(link->host);
    }
    (void)htch_server_destroy(link->server);
    free(link->seats);
    *link = (link_server){0};
}

/* --- The client --- */

bool link_client_open(link_client *link, htch_world *world, const link_desc *desc) {
    *link = (link_client){0};
    ENetAddress address;
    if (!read_desc(desc, &address, link->token, link->error)) {
        return false;
    }
    const htch_client_desc client = {.max_backlog = desc->max_backlog};
    if (htch_client_create(world, &client, &link->client) != HTCH_OK) {
        return fail(link->error, htch_last_error());
    }
    /* A client of this machine's own server need not be reachable from any other. */
    const ENetAddress loopback = {.host = ENET_HOST_TO_NET_32(0x7F000001)};
    link->host = enet_host_create(address.host == loopback.host ? &loopback : NULL, 1, 1, 0, 0);
    link->peer = link->host != NULL ? enet_host_connect(link->host, &address, 1, 0) : NULL;
    if (link->peer == NULL) {
        link_client_close(link);
        return fail(link->error, "cannot open a socket");
    }
    link->host->maximumPacketSize = HTCH_SEND_MAX;
    link->host->maximumWaitingData = 4 * WINDOW_BYTES;
    enet_peer_timeout(link->peer, 0, timeout_of(desc), timeout_of(desc));
    return true;
}

static const char *farewell_text(enet_uint32 farewell) {
    switch (farewell) {
    case FAREWELL_CLOSED:
        return "the server has closed";
    case FAREWELL_REFUSED:
        return "the server refused to let this client join; check the token";
    case FAREWELL_DROPPED:
        return "the server could not keep this client up to date, and dropped it";
    default:
        return "the server does not answer";
    }
}

bool link_client_pump(link_client *link) {
    for (ENetEvent event; link->error[0] == '\0' && next_event(link->host, &event);) {
        if (event.type == ENET_EVENT_TYPE_CONNECT) {
            (void)send_reliably(link->peer, link->token, strlen(link->token) + 1);
        } else if (event.type == ENET_EVENT_TYPE_RECEIVE) {
            (void)htch_client_receive(link->client, event.packet->data, event.packet->dataLength);
            enet_packet_destroy(event.packet);
        } else {
            (void)fail(link->error, farewell_text(event.data));
        }
    }
    /* A client that has stopped, here or in an update, goes on saying why. */
    if (htch_client_receive(link->client, NULL, 0) != HTCH_OK) {
        (void)fail(link->error, htch_last_error());
    }
    return link->error[0] == '\0';
}

void link_client_close(link_client *link) {
    if (link->peer != NULL) {
        enet_peer_disconnect_now(link->peer, FAREWELL_CLOSED);
    }
    if (link->host != NULL) {
        enet_host_destroy(link->host);
    }
    (void)htch_client_destroy(link->client);
    *link = (link_client){0};
}
