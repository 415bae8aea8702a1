/** @file
 * Replication: what a server spawns from its `replicated` pools appears in every client's world.
 *
 * The library opens no socket. A server writes one stream of bytes for each peer, and the game
 * carries it to that peer's client over any reliable, ordered channel. Secrecy and authentication
 * belong to that channel.
 *
 * A server or client may outlive its world. Every call but destroy is then HTCH_SHUT_DOWN.
 */
#ifndef HATCHERY_NET_H
#define HATCHERY_NET_H

#include <hatchery/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct htch_server htch_server;
typedef struct htch_client htch_client;

/** The most bytes that one call of `send` is given. */
#define HTCH_SEND_MAX 32768

/** Both callbacks run only in htch_server_flush. They may spawn, despawn, add and remove peers. */
typedef struct htch_server_desc {
    /** Takes all of `bytes`, which are good during the call, or returns false to be offered them
     * again by the next flush. Required. */
    bool (*send)(void *peer, const void *bytes, size_t size, void *user);
    /** The server has removed a peer that it could not keep up to date: close its connection.
     * Default: a warning in the log. */
    void (*on_drop)(void *peer, const char *why, void *user);
    void *user;
    size_t max_backlog; /**< Bytes that a flush may leave unsent to one peer. Default 16 MiB. */
} htch_server_desc;

/** Makes a server for the world's `replicated` pools, with the instances that they have already.
 * The caller owns `*out`, which is NULL on failure. Call from: top level or a callback. */
HTCH_API htch_status htch_server_create(htch_world *world, const htch_server_desc *desc,
                                        htch_server **out);

/** Frees the server and what it has not sent. It calls no callback and despawns nothing. Returns
 * HTCH_OK or HTCH_INVALID. Call from: top level. */
HTCH_API htch_status htch_server_destroy(htch_server *server);

/** Starts a stream for `peer`, which is any value that names a connection to the game. The stream
 * begins with the active instances as they are now. HTCH_EXISTS if the peer has one.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_server_add_peer(htch_server *server, void *peer);

/** Ends a peer's stream, without `on_drop`. HTCH_NOT_FOUND if it has none, as after a drop.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_server_remove_peer(htch_server *server, void *peer);

/** Queues the current transform and replicated fields of an instance, and of its prefab's children
 * that are still attached. HTCH_INVALID if it is not replicated, or has a value that a client
 * would refuse; nothing to do while it is inactive. Call from: top level or a callback. */
HTCH_API htch_status htch_server_sync(htch_server *server, htch_instance instance);

/** Offers each peer what is queued for it, and drops those left past `max_backlog`. Call it once a
 * frame. Call from: top level or a callback; inside another flush it does nothing. */
HTCH_API htch_status htch_server_flush(htch_server *server);

/** Returns an instance's network id, which is good from its on_spawn to its on_despawn hooks and
 * is never used again; or 0. Call from: top level, a callback or a resource hook. */
HTCH_API uint64_t htch_server_id(htch_server *server, htch_instance instance);

/** Returns the instance that has a network id, or none.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_instance htch_server_instance(htch_server *server, uint64_t id);

/** A stream that passes one of these stops the client with HTCH_TOO_LARGE. */
typedef struct htch_client_desc {
    size_t max_backlog;     /**< Bytes received but not yet applied. Default 16 MiB. */
    uint32_t max_instances; /**< Replicas alive at once. Default 1,000,000. */
    uint32_t max_keys; /**< Prefabs and their children that one stream names. Default 16,384. */
} htch_client_desc;

/** Makes a client for one stream. The world's updates apply what it receives, and htch_wait waits
 * for that. The caller owns `*out`, which is NULL on failure. Call from: top level or a callback.
 */
HTCH_API htch_status htch_client_create(htch_world *world, const htch_client_desc *desc,
                                        htch_client **out);

/** Despawns each of its replicas with HTCH_REASON_DISCONNECT and frees the client. Returns HTCH_OK
 * or HTCH_INVALID. Call from: top level. */
HTCH_API htch_status htch_client_destroy(htch_client *client);

/** Checks and copies the next bytes of the stream, which may be split anywhere.
 *
 * HTCH_BAD_DATA (a malformed message, or other replicated fields), HTCH_UNSUPPORTED (another
 * version), HTCH_TOO_LARGE and HTCH_NO_MEMORY stop the client, here or in an update. It then
 * applies nothing more, and every call returns that error, also with a `size` of 0: close the
 * connection and destroy it. Call from: top level or a callback. */
HTCH_API htch_status htch_client_receive(htch_client *client, const void *bytes, size_t size);

/** Returns a replica's network id, which is good from its on_spawn to its on_despawn hooks; or 0.
 * Call from: top level, a callback or a resource hook. */
HTCH_API uint64_t htch_client_id(htch_client *client, htch_instance instance);

/** Returns the replica that has a network id, or none.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_instance htch_client_instance(htch_client *client, uint64_t id);

#ifdef __cplusplus
}
#endif

#endif
