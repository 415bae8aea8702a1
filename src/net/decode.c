#include "net/decode.h"

#include <string.h>

#include "base/memory.h"
#include "files/key.h"
#include "net/client_loads.h"

/* A length that needs more bytes than this is past any limit. */
#define LENGTH_SIZE_MAX 9

static htch_status malformed(const char *why) {
    return FAILURE(HTCH_BAD_DATA, "%s", why);
}

static htch_status check_finite(const htch_transform *transform) {
    return htch__non_finite_parts(transform) == 0 ? HTCH_OK
                                                  : malformed("a transform is not finite");
}

/* --- Definitions --- */

static htch_status check_room(const htch_client *client, size_t count) {
    if (count >= client->limits.max_keys) {
        return FAILURE(HTCH_TOO_LARGE,
                       "the server names more prefabs and children than the max_keys of %u",
                       client->limits.max_keys);
    }
    return HTCH_OK;
}

static bool is_text(wire_text text, size_t longest) {
    return text.length <= longest && memchr(text.bytes, 0, text.length) == NULL;
}

static htch_status take_key(wire_reader *in, clean_key *out) {
    const wire_text text = htch__take_text(in);
    if (!is_text(text, KEY_MAX)) {
        return malformed("a key is too long, or holds a NUL");
    }
    char key[KEY_MAX + 1];
    memcpy(key, text.bytes, text.length);
    key[text.length] = '\0';
    if (htch__key_clean(key, out) != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    if (!htch__key_has_prefab_extension(out->text)) {
        return FAILURE(HTCH_BAD_DATA, "the key \"%s\" is not a prefab's", out->text);
    }
    return HTCH_OK;
}

static htch_status define_key(htch_client *client, wire_reader *in) {
    clean_key key;
    htch_status status = check_room(client, client->key_count);
    if (status == HTCH_OK) {
        status = take_key(in, &key);
    }
    if (status != HTCH_OK) {
        return status;
    }
    client_key *keys = htch__grow(client->ids.allocator, client->keys, &client->key_capacity,
                                  client->key_count + 1, sizeof *keys);
    if (keys == NULL) {
        return HTCH_NO_MEMORY;
    }
    client->keys = keys;
    const char *text = htch__arena_copy(&client->schema.arena, key.text);
    keys[client->key_count++] = (client_key){.text = text};
    return text != NULL ? HTCH_OK : HTCH_NO_MEMORY;
}

/* The numbers rise, so none comes twice and there are no more than the schema has. */
static htch_status take_shape_components(htch_client *client, wire_reader *in,
                                         client_shape *shape) {
    const size_t most = htch__min_size(in->left, client->schema.count);
    shape->components = htch__arena_alloc(&client->schema.arena, most * sizeof(size_t));
    if (shape->components == NULL) {
        return HTCH_NO_MEMORY;
    }
    for (uint64_t least = 0; in->left > 0;) {
        const uint64_t number = htch__take_number(in);
        if (number < least || number >= client->schema.count) {
            return malformed("a shape's components are unknown or out of order");
        }
        shape->components[shape->component_count++] = (size_t)number;
        least = number + 1;
    }
    return HTCH_OK;
}

static htch_status take_shape(htch_client *client, wire_reader *in, client_shape *shape) {
    const uint64_t key = htch__take_number(in);
    const wire_text path = htch__take_text(in);
    if (key >= client->key_count || !is_text(path, WIRE_PATH_MAX)) {
        return malformed("a shape has an unknown key or a bad path");
    }
    *shape = (client_shape){.key = (size_t)key};
    htch__take_transform(in, &shape->transform, LIFE_TRANSFORM);
    if (check_finite(&shape->transform) != HTCH_OK) {
        return HTCH_BAD_DATA;
    }
    shape->path = htch__arena_string(&client->schema.arena, path.bytes, path.length);
    return shape->path != NULL ? take_shape_components(client, in, shape) : HTCH_NO_MEMORY;
}

static htch_status define_shape(htch_client *client, wire_reader *in) {
    if (check_room(client, client->shape_count) != HTCH_OK) {
        return HTCH_TOO_LARGE;
    }
    client_shape *shapes =
        htch__grow(client->ids.allocator, client->shapes, &client->shape_capacity,
                   client->shape_count + 1, sizeof *shapes);
    if (shapes == NULL) {
        return HTCH_NO_MEMORY;
    }
    client->shapes = shapes;
    return take_shape(client, in, &shapes[client->shape_count++]);
}

/* The stream's first message has all the components that the server had then. */
static htch_status define_components(htch_client *client, wire_reader *in) {
    const component_registry *registry = htch__replicator_components(client->replicator);
    const htch_status status = htch__schema_take(&client->schema, registry, in);
    if (status == HTCH_OK && client->checked == WIRE_HEADER_SIZE) {
        return htch__schema_check_complete(&client->schema, registry);
    }
    return status;
}

/* --- Lives --- */

static htch_status take_place(htch_client *client, wire_reader *in, life_record *life) {
    *life = (life_record){.id = htch__take_number(in)};
    const uint64_t shape = htch__take_number(in);
    const unsigned flags = htch__take_byte(in);
    const bool has_parent = (flags & LIFE_PARENT) != 0;
    life->parent = has_parent ? htch__take_number(in) : 0;
    life->is_prefab_child = (flags & LIFE_PREFAB_CHILD) != 0;
    if (life->id == 0 || shape >= client->shape_count || (flags & ~LIFE_FLAGS) != 0) {
        return malformed("a life has an id of 0, an unknown shape or unknown flags");
    }
    if (life->parent == life->id || (life->parent == 0 && (has_parent || life->is_prefab_child))) {
        return malformed("a life's parent is itself, or is missing");
    }
    life->shape = &client->shapes[shape];
    life->transform = life->shape->transform;
    htch__take_transform(in, &life->transform, flags);
    return check_finite(&life->transform);
}

static htch_status take_life(htch_client *client, wire_reader *in, message_type type,
                             life_record *life) {
    htch_status status = take_place(client, in, life);
    if (status != HTCH_OK || type == MESSAGE_MOVE) {
        return status;
    }
    life->values = in->next;
    for (size_t i = 0; i < life->shape->component_count && status == HTCH_OK; i++) {
        const wire_component *component = &client->schema.components[life->shape->components[i]];
        const uint8_t *values = htch__take_bytes(in, component->size);
        status = values != NULL ? htch__values_check(component, values) : HTCH_BAD_DATA;
    }
    return status;
}

static htch_status check_spawn(htch_client *client, wire_reader *in) {
    life_record top;
    htch_status status = take_life(client, in, MESSAGE_SPAWN, &top);
    while (status == HTCH_OK && in->left > 0) {
        life_record life;
        status = take_life(client, in, MESSAGE_SPAWN, &life);
        if (status == HTCH_OK && life.shape->key != top.shape->key) {
            status = malformed("one spawn has lives of two prefabs");
        }
    }
    return status == HTCH_OK && !in->failed ? htch__client_expect_spawn(client, top.shape->key)
                                            : status;
}

static htch_status check_despawn(wire_reader *in) {
    const uint64_t id = htch__take_number(in);
    const unsigned reason = htch__take_byte(in);
    if (id == 0 || reason < HTCH_REASON_CALL || reason > HTCH_REASON_DISCONNECT) {
        return malformed("a despawn has an id of 0 or an unknown reason");
    }
    return HTCH_OK;
}

/* --- Messages --- */

static htch_status check_body(htch_client *client, wire_reader *in) {
    const unsigned type = htch__take_byte(in);
    if (client->checked == WIRE_HEADER_SIZE && type != MESSAGE_COMPONENTS) {
        return malformed("the stream does not start with the server's components");
    }
    life_record life;
    switch (type) {
    case MESSAGE_COMPONENTS:
        return define_components(client, in);
    case MESSAGE_KEY:
        return define_key(client, in);
    case MESSAGE_SHAPE:
        return define_shape(client, in);
    case MESSAGE_SPAWN:
        return check_spawn(client, in);
    case MESSAGE_SYNC:
    case MESSAGE_MOVE:
        return take_life(client, in, (message_type)type, &life);
    case MESSAGE_DESPAWN:
        return check_despawn(in);
    default:
        return FAILURE(HTCH_BAD_DATA, "%u is not a type of message", type);
    }
}

static htch_status check_message(htch_client *client, wire_reader body) {
    htch_status status = check_body(client, &body);
    if (body.failed && status != HTCH_NO_MEMORY) {
        status = malformed("it is cut short, or a number in it is too large");
    } else if (status == HTCH_OK && body.left > 0) {
        status = malformed("it has bytes left over");
    }
    if (status == HTCH_BAD_DATA) {
        htch__error_prepend("bad message at byte %llu: ", (unsigned long long)client->checked);
    }
    return status;
}

static wire_reader read_from(const htch_client *client, uint64_t position) {
    return (wire_reader){.next = htch__window_at(&client->backlog, position),
                         .left = (size_t)(htch__window_end(&client->backlog) - position)};
}

/* Leaves `checked` as it is if the next message has not all come. */
static htch_status check_next(htch_client *client) {
    wire_reader in = read_from(client, client->checked);
    const size_t available = in.left;
    const uint64_t length = htch__take_number(&in);
    if (length > client->limits.max_backlog || (in.failed && available > LENGTH_SIZE_MAX)) {
        return FAILURE(HTCH_TOO_LARGE, "a message is longer than the max_backlog of %zu bytes",
                       client->limits.max_backlog);
    }
    const uint8_t *body = htch__take_bytes(&in, length);
    if (body == NULL) {
        return HTCH_OK;
    }
    const htch_status status =
        check_message(client, (wire_reader){.next = body, .left = (size_t)length});
    client->checked += available - in.left;
    return status;
}

htch_status htch__decode_new_bytes(htch_client *client) {
    htch_status status = HTCH_OK;
    if (client->checked == 0) {
        const wire_reader in = read_from(client, 0);
        status = htch__check_header(in.next, in.left);
        client->checked = in.left >= WIRE_HEADER_SIZE ? WIRE_HEADER_SIZE : 0;
        client->applied = client->checked;
    }
    for (uint64_t before = 0; status == HTCH_OK && client->checked != before;) {
        before = client->checked;
        status = check_next(client);
    }
    return status;
}

message_type htch__reread_message(const htch_client *client, uint64_t *position,
                                  wire_reader *body) {
    wire_reader in = read_from(client, *position);
    const size_t available = in.left;
    const size_t length = (size_t)htch__take_number(&in);
    *position += available - in.left + length;
    *body = (wire_reader){.next = in.next, .left = length};
    return (message_type)htch__take_byte(body);
}

life_record htch__reread_life(htch_client *client, wire_reader *body, message_type type) {
    life_record life;
    (void)take_life(client, body, type, &life);
    return life;
}
