/* What a server has defined for its streams: components, keys and shapes. A shape is one node of a
 * prefab: its key and path, its transform in the file, and its components with fields to send. It
 * outlives a release, and a reload that changes none of that. */
#ifndef HTCH_NET_STREAM_H
#define HTCH_NET_STREAM_H

#include "net/peers.h"
#include "net/schema.h"
#include "world/replication.h"

typedef struct server_shape {
    struct server_shape *older; /* of the same pool */
    size_t number;
    const char *path; /* paths that differ in letter case share a pool */
    htch_transform transform;
    bool has_logged_flaw;
    size_t component_count;
    size_t components[];
} server_shape;

typedef struct pool_shapes {
    size_t key; /* of a root: its number + 1, or 0 */
    server_shape *newest;
} pool_shapes;

typedef struct shape_book {
    const replicator *replicator;
    peer_list *peers; /* is told each new definition */
    wire_schema schema;
    size_t seen_components; /* of the world's */
    pool_shapes *pools;     /* by id - 1 */
    size_t pool_capacity;
    size_t key_count, shape_count;
    byte_buffer definitions; /* the message of each key and shape */
    byte_buffer draft;
} shape_book;

void htch__shapes_init(shape_book *book, peer_list *peers, const replicator *owner);
void htch__shapes_free(shape_book *book);

/* Defines what it must. NULL when out of memory. */
server_shape *htch__shape_of(shape_book *book, const instance_view *instance);
/* Writes every definition, for a new peer. */
void htch__shapes_put_all(shape_book *book, byte_buffer *out);

#endif
