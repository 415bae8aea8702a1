#include "net/stream.h"

#include <string.h>

#include "base/memory.h"

void htch__shapes_init(shape_book *book, peer_list *peers, const replicator *owner) {
    const htch_allocator *allocator = htch__replicator_allocator(owner);
    *book = (shape_book){
        .replicator = owner,
        .peers = peers,
        .schema.arena.allocator = allocator,
        .definitions.allocator = allocator,
        .draft.allocator = allocator,
    };
}

void htch__shapes_free(shape_book *book) {
    htch__free(book->draft.allocator, book->pools, book->pool_capacity * sizeof(pool_shapes));
    htch__schema_free(&book->schema);
    htch__buffer_free(&book->definitions);
    htch__buffer_free(&book->draft);
}

static bool define_new_components(shape_book *book) {
    const component_registry *registry = htch__replicator_components(book->replicator);
    for (; book->seen_components < registry->count; book->seen_components++) {
        const component_type *type = registry->types[book->seen_components];
        if (!htch__component_is_sent(type)) {
            continue;
        }
        if (!htch__schema_add(&book->schema, type)) {
            return false;
        }
        htch__buffer_reuse(&book->draft);
        htch__schema_put(&book->schema, book->schema.count - 1, &book->draft);
        htch__peers_share(book->peers, &book->draft);
    }
    return true;
}

static void begin_definition(shape_book *book, message_type type) {
    htch__buffer_reuse(&book->draft);
    (void)htch__message_begin(&book->draft, type);
}

/* Peers hear of a definition only once it is kept for later ones. */
static bool end_definition(shape_book *book) {
    htch__message_end(&book->draft, 0);
    if (book->draft.failed) {
        return false;
    }
    htch__buffer_append(&book->definitions, book->draft.bytes, book->draft.size);
    if (book->definitions.failed) {
        book->definitions.failed = false;
        return false;
    }
    htch__peers_share(book->peers, &book->draft);
    return true;
}

static bool define_key(shape_book *book, htch_pool pool) {
    pool_shapes *known = &book->pools[pool.id - 1];
    if (known->key == 0) {
        begin_definition(book, MESSAGE_KEY);
        const char *key = htch__replicator_pool_key(book->replicator, pool);
        htch__put_text(&book->draft, key, strlen(key));
        known->key = end_definition(book) ? ++book->key_count : 0;
    }
    return known->key != 0;
}

static const htch_transform *transform_of(const object_layout *layout) {
    return (const void *)layout->template;
}

static server_shape *make_shape(shape_book *book, const object_layout *layout) {
    server_shape *shape =
        htch__arena_alloc(&book->schema.arena, sizeof *shape + layout->part_count * sizeof(size_t));
    const char *path = htch__arena_copy(&book->schema.arena, layout->path);
    if (shape == NULL || path == NULL) {
        return NULL;
    }
    shape->path = path;
    shape->transform = *transform_of(layout);
    for (uint32_t i = 0; i < layout->part_count; i++) {
        const size_t number = htch__schema_find(&book->schema, layout->parts[i].type);
        if (number < book->schema.count) {
            shape->components[shape->component_count++] = number;
        }
    }
    return shape;
}

static server_shape *define_shape(shape_book *book, const instance_view *instance) {
    server_shape *shape =
        define_key(book, instance->prefab_pool) ? make_shape(book, instance->layout) : NULL;
    if (shape == NULL) {
        return NULL;
    }
    begin_definition(book, MESSAGE_SHAPE);
    htch__put_number(&book->draft, book->pools[instance->prefab_pool.id - 1].key - 1);
    htch__put_text(&book->draft, shape->path, htch__min_size(strlen(shape->path), WIRE_PATH_MAX));
    htch__put_transform(&book->draft, &shape->transform, LIFE_TRANSFORM);
    for (size_t i = 0; i < shape->component_count; i++) {
        htch__put_number(&book->draft, shape->components[i]);
    }
    if (!end_definition(book)) {
        return NULL;
    }
    pool_shapes *known = &book->pools[instance->pool.id - 1];
    shape->number = book->shape_count++;
    shape->older = known->newest;
    known->newest = shape;
    return shape;
}

/* Parts and numbers are both in order of registration. */
static bool fits(const shape_book *book, const server_shape *shape, const object_layout *layout) {
    size_t count = 0;
    for (uint32_t i = 0; i < layout->part_count; i++) {
        const component_type *type = layout->parts[i].type;
        if (count < shape->component_count &&
            book->schema.components[shape->components[count]].type == type) {
            count++;
        } else if (htch__component_is_sent(type)) {
            return false;
        }
    }
    return count == shape->component_count && strcmp(shape->path, layout->path) == 0 &&
           htch__changed_parts(&shape->transform, transform_of(layout)) == 0;
}

static bool cover_pools(shape_book *book, size_t count) {
    const size_t covered = book->pool_capacity;
    if (count <= covered) {
        return true;
    }
    pool_shapes *pools =
        htch__grow(book->draft.allocator, book->pools, &book->pool_capacity, count, sizeof *pools);
    if (pools != NULL) {
        memset(pools + covered, 0, (book->pool_capacity - covered) * sizeof *pools);
        book->pools = pools;
    }
    return pools != NULL;
}

server_shape *htch__shape_of(shape_book *book, const instance_view *instance) {
    if (!cover_pools(book, htch__max_size(instance->pool.id, instance->prefab_pool.id))) {
        return NULL;
    }
    for (server_shape *shape = book->pools[instance->pool.id - 1].newest; shape != NULL;
         shape = shape->older) {
        if (fits(book, shape, instance->layout)) {
            return shape;
        }
    }
    return define_new_components(book) ? define_shape(book, instance) : NULL;
}

void htch__shapes_put_all(shape_book *book, byte_buffer *out) {
    out->failed |= !define_new_components(book);
    htch__schema_put(&book->schema, 0, out);
    htch__buffer_append(out, book->definitions.bytes, book->definitions.size);
}
