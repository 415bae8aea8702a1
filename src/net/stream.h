/* One stream of a server: the messages that its peers share, and the components, keys and shapes
 * that it has defined for them. A shape is one node of a prefab: its key and path, its components
 * with fields to send, and the transform that it had in the file when it was first sent.
 *
 * The wire format cannot take a definition back, and a client accepts only so many. So when a
 * stream holds shapes that nothing can use, the server starts another for the peers that join. */
#ifndef HTCH_NET_STREAM_H
#define HTCH_NET_STREAM_H

#include "net/byte_window.h"
#include "net/schema.h"
#include "world/replication.h"

typedef struct server_shape {
    struct server_shape *older; /* of the same pool */
    size_t number;
    const char *path;         /* paths that differ in letter case share a pool */
    htch_transform transform; /* a message leaves out the parts that equal these */
    bool has_logged_flaw;
    size_t component_count;
    size_t components[];
} server_shape;

typedef struct pool_shapes {
    server_shape *newest;
    /* Only a prefab's own pool has these, and not the private pools of its children. */
    size_t key;         /* its number + 1, or 0 */
    size_t shape_count; /* of the prefab and its children */
} pool_shapes;

typedef struct server_stream {
    struct server_stream *older;
    const replicator *replicator;

    byte_window messages;
    bool is_broken; /* a message could not be queued, so the next flush drops its peers */
    size_t peer_count;
    uint64_t flush_end; /* the end of the messages when this flush began */
    uint64_t slowest;   /* the least position of its peers, while they are tidied */

    wire_schema schema;
    size_t seen_components; /* of the world's */
    pool_shapes *pools;     /* by id - 1 */
    size_t pool_capacity;
    size_t key_count, shape_count;
    byte_buffer definitions; /* the message of each key and shape */
    byte_buffer draft;
} server_stream;

/* The transform that the prefab gives the node. */
static inline const htch_transform *htch__file_transform(const object_layout *layout) {
    return (const void *)layout->template;
}

/* NULL when out of memory. */
server_stream *htch__stream_create(const replicator *owner);
void htch__stream_free(server_stream *stream);

/* Queues messages for the stream's peers, if it has any. False when out of memory, or if the buffer
 * has failed; nothing is queued then. */
bool htch__stream_try_queue(server_stream *stream, const byte_buffer *messages);
/* The same for messages that the peers cannot do without: a failure breaks the stream. */
void htch__stream_queue(server_stream *stream, const byte_buffer *messages);

/* Finds the instance's shape, or defines it. NULL when out of memory. */
server_shape *htch__stream_shape_of(server_stream *stream, const instance_view *instance);
/* Writes every definition, for a new peer. */
void htch__stream_put_definitions(server_stream *stream, byte_buffer *out);
/* How many shapes the stream has beyond those that the server's prefabs need now. */
size_t htch__stream_unused_shapes(const server_stream *stream);

#endif
