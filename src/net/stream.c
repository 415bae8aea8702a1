#include "net/stream.h"

#include <string.h>

#include "base/memory.h"

/* Pools are released and loaded again all the time. This many shapes of released ones do not count
 * as unused, or nearly every peer would get a stream of its own. */
#define RELEASED_SHAPES_KEPT 1024

server_stream *htch__stream_create(const replicator *owner) {
    const htch_allocator *allocator = htch__replicator_allocator(owner);
    server_stream *stream = htch__alloc(allocator, sizeof *stream);
    if (stream != NULL) {
        *stream = (server_stream){
            .replicator = owner,
            .messages.buffer.allocator = allocator,
            .schema.arena.allocator = allocator,
            .definitions.allocator = allocator,
            .draft.allocator = allocator,
        };
    }
    return stream;
}

void htch__stream_free(server_stream *stream) {
    const htch_allocator *allocator = htch__replicator_allocator(stream->replicator);
    htch__free(allocator, stream->pools, stream->pool_capacity * sizeof(pool_shapes));
    htch__schema_free(&stream->schema);
    htch__buffer_free(&stream->messages.buffer);
    htch__buffer_free(&stream->definitions);
    htch__buffer_free(&stream->draft);
    htch__free(allocator, stream, sizeof *stream);
}

bool htch__stream_try_queue(server_stream *stream, const byte_buffer *messages) {
    if (stream->peer_count == 0 || stream->is_broken) {
        return true;
    }
    return !messages->failed &&
           htch__window_push(&stream->messages, messages->bytes, messages->size);
}

void htch__stream_queue(server_stream *stream, const byte_buffer *messages) {
    if (!htch__stream_try_queue(stream, messages)) {
        stream->is_broken = true;
    }
}

/* --- Definitions --- */

static bool define_new_components(server_stream *stream) {
    const component_registry *registry = htch__replicator_components(stream->replicator);
    for (; stream->seen_components < registry->count; stream->seen_components++) {
        const component_type *type = registry->types[stream->seen_components];
        if (!htch__component_is_sent(type)) {
            continue;
        }
        if (!htch__schema_add(&stream->schema, type)) {
            return false;
        }
        htch__buffer_reuse(&stream->draft);
        htch__schema_put(&stream->schema, stream->schema.count - 1, &stream->draft);
        htch__stream_queue(stream, &stream->draft);
    }
    return true;
}

static void begin_definition(server_stream *stream, message_type type) {
    htch__buffer_reuse(&stream->draft);
    (void)htch__message_begin(&stream->draft, type);
}

/* Peers hear of a definition only once it is kept for later ones. */
static bool end_definition(server_stream *stream) {
    htch__message_end(&stream->draft, 0);
    if (stream->draft.failed) {
        return false;
    }
    htch__buffer_append(&stream->definitions, stream->draft.bytes, stream->draft.size);
    if (stream->definitions.failed) {
        stream->definitions.failed = false;
        return false;
    }
    htch__stream_queue(stream, &stream->draft);
    return true;
}

static bool define_key(server_stream *stream, htch_pool pool) {
    pool_shapes *known = &stream->pools[pool.id - 1];
    if (known->key == 0) {
        begin_definition(stream, MESSAGE_KEY);
        const char *key = htch__replicator_pool_key(stream->replicator, pool);
        htch__put_text(&stream->draft, key, strlen(key));
        known->key = end_definition(stream) ? ++stream->key_count : 0;
    }
    return known->key != 0;
}

static server_shape *make_shape(server_stream *stream, const object_layout *layout) {
    server_shape *shape = htch__arena_alloc(
        &stream->schema.arena, sizeof *shape + layout->component_count * sizeof(size_t));
    const char *path = htch__arena_copy(&stream->schema.arena, layout->path);
    if (shape == NULL || path == NULL) {
        return NULL;
    }
    shape->path = path;
    shape->transform = *htch__file_transform(layout);
    for (uint32_t i = 0; i < layout->component_count; i++) {
        const size_t number = htch__schema_find(&stream->schema, layout->components[i].type);
        if (number < stream->schema.count) {
            shape->components[shape->component_count++] = number;
        }
    }
    return shape;
}

static server_shape *define_shape(server_stream *stream, const instance_view *instance) {
    server_shape *shape =
        define_key(stream, instance->prefab_pool) ? make_shape(stream, instance->layout) : NULL;
    if (shape == NULL) {
        return NULL;
    }
    begin_definition(stream, MESSAGE_SHAPE);
    htch__put_number(&stream->draft, stream->pools[instance->prefab_pool.id - 1].key - 1);
    htch__put_text(&stream->draft, shape->path, htch__min_size(strlen(shape->path), WIRE_PATH_MAX));
    htch__put_transform(&stream->draft, &shape->transform, LIFE_TRANSFORM);
    for (size_t i = 0; i < shape->component_count; i++) {
        htch__put_number(&stream->draft, shape->components[i]);
    }
    if (!end_definition(stream)) {
        return NULL;
    }
    pool_shapes *known = &stream->pools[instance->pool.id - 1];
    shape->number = stream->shape_count++;
    shape->older = known->newest;
    known->newest = shape;
    stream->pools[instance->prefab_pool.id - 1].shape_count++;
    return shape;
}

/* A shape fits whatever transform the prefab has now, so a reload that only moves things defines
 * nothing. The layout and the shape both list their components in order of registration. */
static bool fits(const server_stream *stream, const server_shape *shape,
                 const object_layout *layout) {
    size_t count = 0;
    for (uint32_t i = 0; i < layout->component_count; i++) {
        const component_type *type = layout->components[i].type;
        if (count < shape->component_count &&
            stream->schema.components[shape->components[count]].type == type) {
            count++;
        } else if (htch__component_is_sent(type)) {
            return false;
        }
    }
    return count == shape->component_count && strcmp(shape->path, layout->path) == 0;
}

static bool cover_pools(server_stream *stream, size_t count) {
    const size_t covered = stream->pool_capacity;
    if (count <= covered) {
        return true;
    }
    pool_shapes *pools = htch__grow(stream->draft.allocator, stream->pools, &stream->pool_capacity,
                                    count, sizeof *pools);
    if (pools != NULL) {
        memset(pools + covered, 0, (stream->pool_capacity - covered) * sizeof *pools);
        stream->pools = pools;
    }
    return pools != NULL;
}

server_shape *htch__stream_shape_of(server_stream *stream, const instance_view *instance) {
    if (!cover_pools(stream, htch__max_size(instance->pool.id, instance->prefab_pool.id))) {
        return NULL;
    }
    for (server_shape *shape = stream->pools[instance->pool.id - 1].newest; shape != NULL;
         shape = shape->older) {
        if (fits(stream, shape, instance->layout)) {
            return shape;
        }
    }
    return define_new_components(stream) ? define_shape(stream, instance) : NULL;
}

void htch__stream_put_definitions(server_stream *stream, byte_buffer *out) {
    out->failed |= !define_new_components(stream);
    htch__schema_put(&stream->schema, 0, out);
    htch__buffer_append(out, stream->definitions.bytes, stream->definitions.size);
}

size_t htch__stream_unused_shapes(const server_stream *stream) {
    size_t outdated = 0;
    size_t released = 0;
    for (size_t i = 0; i < stream->pool_capacity; i++) {
        const size_t count = stream->pools[i].shape_count;
        if (count == 0) {
            continue;
        }
        const htch_pool pool = {(uint32_t)i + 1};
        const prefab_blueprint *blueprint = htch__replicator_blueprint(stream->replicator, pool);
        if (blueprint == NULL) {
            released += count;
        } else if (count > blueprint->node_count) {
            outdated += count - blueprint->node_count;
        }
    }
    return released > RELEASED_SHAPES_KEPT ? outdated + released : outdated;
}
