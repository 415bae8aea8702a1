/* A hook may receive more bytes, which can move the backlog and the definitions. So each message
 * has been read to its end before its first hook runs. */
#include "net/apply.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "net/client_loads.h"
#include "net/decode.h"

/* Zero for a life that has ended or was skipped. Messages about those do nothing. */
static htch_instance replica_of(const htch_client *client, uint64_t id) {
    return htch__instance_of(&client->ids, id);
}

static bool has_skipped_parent(const htch_client *client, const life_record *life) {
    return life->parent != 0 && replica_of(client, life->parent).id == 0;
}

/* --- Values --- */

static htch_status other_fields(const htch_client *client, const instance_view *replica,
                                const component_type *type, const char *holder) {
    return FAILURE(HTCH_BAD_DATA,
                   "%s has other replicated fields on the server: only the %s prefab has component "
                   "\"%s\"",
                   htch__replicator_pool_key(client->replicator, replica->pool), holder,
                   type->desc.name);
}

static bool has_component(const htch_client *client, const client_shape *shape,
                          const component_type *type) {
    for (size_t i = 0; i < shape->component_count; i++) {
        if (client->schema.components[shape->components[i]].type == type) {
            return true;
        }
    }
    return false;
}

static htch_status check_components(const htch_client *client, const client_shape *shape,
                                    const instance_view *replica) {
    for (size_t i = 0; i < shape->component_count; i++) {
        const component_type *type = client->schema.components[shape->components[i]].type;
        if (htch__layout_offset(replica->layout, type->id) == NO_OFFSET) {
            return other_fields(client, replica, type, "server's");
        }
    }
    for (uint32_t i = 0; i < replica->layout->component_count; i++) {
        const component_type *type = replica->layout->components[i].type;
        if (!has_component(client, shape, type) && htch__component_is_sent(type)) {
            return other_fields(client, replica, type, "client's");
        }
    }
    return HTCH_OK;
}

static htch_status store_values(const htch_client *client, const instance_view *replica,
                                const life_record *life) {
    const htch_status status = check_components(client, life->shape, replica);
    const uint8_t *values = life->values;
    for (size_t i = 0; status == HTCH_OK && i < life->shape->component_count; i++) {
        const wire_component *component = &client->schema.components[life->shape->components[i]];
        const uint32_t offset = htch__layout_offset(replica->layout, component->type->id);
        htch__values_store(component, values, replica->object + offset);
        values += component->size;
    }
    return status;
}

static htch_status set_state(const htch_client *client, htch_instance instance,
                             const life_record *life) {
    instance_view replica;
    if (!htch__replicator_view(client->replicator, instance, &replica)) {
        return HTCH_OK;
    }
    const htch_status status =
        life->values != NULL ? store_values(client, &replica, life) : HTCH_OK;
    if (status != HTCH_OK) {
        return status;
    }
    if (has_skipped_parent(client, life)) {
        /* Its transform means nothing without that parent, so it stays where it is. */
        const htch_transform global =
            htch__replicator_global_transform(client->replicator, instance);
        return htch__replicator_place(client->replicator, instance, (htch_instance){0}, false,
                                      &global);
    }
    return htch__replicator_place(client->replicator, instance, replica_of(client, life->parent),
                                  life->is_prefab_child, &life->transform);
}

/* --- Spawns --- */

static bool is_at(const prefab_blueprint *blueprint, const client_shape *shape) {
    return shape->node < blueprint->node_count &&
           strncmp(blueprint->nodes[shape->node].path, shape->path, WIRE_PATH_MAX) == 0;
}

static int by_path(const void *left, const void *right) {
    const sorted_node *a = left;
    const sorted_node *b = right;
    return strncmp(a->path, b->path, WIRE_PATH_MAX);
}

static bool sort_nodes(htch_client *client, const prefab_blueprint *blueprint) {
    sorted_node *nodes = htch__grow(client->ids.allocator, client->sorted_nodes,
                                    &client->sorted_capacity, blueprint->node_count, sizeof *nodes);
    if (nodes == NULL) {
        return false;
    }
    for (uint32_t node = 0; node < blueprint->node_count; node++) {
        nodes[node] = (sorted_node){blueprint->nodes[node].path, node};
    }
    qsort(nodes, blueprint->node_count, sizeof *nodes, by_path);
    client->sorted_nodes = nodes;
    client->sorted_count = blueprint->node_count;
    return true;
}

/* Sets the shape's `node`. HTCH_NOT_FOUND, with no error set, if this client's prefab has no such
 * child. */
static htch_status find_node(htch_client *client, const prefab_blueprint *blueprint,
                             client_shape *shape) {
    if (is_at(blueprint, shape)) {
        return HTCH_OK;
    }
    if (client->sorted_count == 0 && !sort_nodes(client, blueprint)) {
        return HTCH_NO_MEMORY;
    }
    const sorted_node wanted = {.path = shape->path};
    const sorted_node *found =
        bsearch(&wanted, client->sorted_nodes, client->sorted_count, sizeof wanted, by_path);
    if (found != NULL) {
        shape->node = found->node;
        return HTCH_OK;
    }
    if (!shape->has_logged_absence) {
        shape->has_logged_absence = true;
        htch__assets_log(
            htch__replicator_assets(client->replicator), HTCH_LOG_ERROR,
            "%s has a child \"%s\" on the server but not here, so it is skipped",
            htch__replicator_pool_key(client->replicator, client->keys[shape->key].pool),
            shape->path);
    }
    return HTCH_NOT_FOUND;
}

/* Skips a life whose parent was skipped, or whose node this client lacks. */
static htch_status claim(htch_client *client, const prefab_blueprint *blueprint,
                         const life_record *life) {
    const htch_status status = has_skipped_parent(client, life)
                                   ? HTCH_NOT_FOUND
                                   : find_node(client, blueprint, life->shape);
    if (status != HTCH_OK) {
        return status == HTCH_NOT_FOUND ? HTCH_OK : status;
    }
    if (client->ids.count >= client->limits.max_instances) {
        return FAILURE(HTCH_TOO_LARGE, "the server has more instances than the max_instances of %u",
                       client->limits.max_instances);
    }
    const htch_instance replica = htch__replicator_claim(client->replicator, life->shape->node);
    if (replica.id == 0 || replica_of(client, life->id).id != 0) {
        return FAILURE(HTCH_BAD_DATA, "the spawn of id %llu repeats a live id, or a prefab's node",
                       (unsigned long long)life->id);
    }
    if (!htch__ids_add(&client->ids, life->id, replica)) {
        return HTCH_NO_MEMORY;
    }
    return set_state(client, replica, life);
}

static htch_status spawn_tree(htch_client *client, htch_pool pool, wire_reader *body) {
    const prefab_blueprint *blueprint = htch__replicator_blueprint(client->replicator, pool);
    htch_status status = htch__replicator_begin_spawn(client->replicator, pool);
    if (status == HTCH_HOOK_FAILED) {
        htch__assets_log(htch__replicator_assets(client->replicator), HTCH_LOG_ERROR,
                         "a server's spawn is skipped: %s", htch_last_error());
        return HTCH_OK;
    }
    if (status != HTCH_OK) {
        return status;
    }
    client->sorted_count = 0;
    while (status == HTCH_OK && body->left > 0) {
        const life_record life = htch__reread_life(client, body, MESSAGE_SPAWN);
        status = claim(client, blueprint, &life);
    }
    if (status == HTCH_OK) {
        htch__replicator_finish_spawn(client->replicator);
    } else {
        /* Before on_destroy hooks can replace the message. */
        htch__client_stop_and_log(client, status);
        htch__replicator_abandon_spawn(client->replicator);
    }
    return status;
}

static htch_status apply_spawn(htch_client *client, wire_reader *body) {
    wire_reader ahead = *body;
    const life_record top = htch__reread_life(client, &ahead, MESSAGE_SPAWN);
    const size_t key = top.shape->key;
    key_readiness readiness = KEY_FAILED;
    htch_status status =
        has_skipped_parent(client, &top) ? HTCH_OK : htch__client_load(client, key, &readiness);
    if (status != HTCH_OK || readiness == KEY_LOADING) {
        client->is_waiting = true;
        return status;
    }
    if (readiness == KEY_LOADED) {
        status = spawn_tree(client, client->keys[key].pool, body);
    }
    htch__client_settle_spawn(client, key);
    return status;
}

/* --- The other messages --- */

static htch_status apply_state(htch_client *client, wire_reader *body, message_type type) {
    const life_record life = htch__reread_life(client, body, type);
    return set_state(client, replica_of(client, life.id), &life);
}

static void apply_despawn(const htch_client *client, wire_reader *body) {
    const htch_instance replica = replica_of(client, htch__take_number(body));
    if (replica.id != 0) {
        htch__replicator_despawn(client->replicator, replica, (htch_reason)htch__take_byte(body));
    }
}

static htch_status apply_message(htch_client *client, wire_reader *body, message_type type) {
    switch (type) {
    case MESSAGE_SPAWN:
        return apply_spawn(client, body);
    case MESSAGE_SYNC:
    case MESSAGE_MOVE:
        return apply_state(client, body, type);
    case MESSAGE_DESPAWN:
        apply_despawn(client, body);
        return HTCH_OK;
    default:
        return HTCH_OK;
    }
}

void htch__client_apply(htch_client *client) {
    /* What hooks receive meanwhile waits for the next update. */
    const uint64_t end = client->checked;
    client->is_waiting = false;
    while (client->applied < end && client->status == HTCH_OK && !client->is_waiting) {
        uint64_t next = client->applied;
        wire_reader body;
        const message_type type = htch__reread_message(client, &next, &body);
        const bool is_definition = type < MESSAGE_SPAWN;
        if (!is_definition && !htch__replicator_has_time(client->replicator)) {
            break;
        }
        const htch_status status = apply_message(client, &body, type);
        if (status != HTCH_OK) {
            htch__client_stop_and_log(client, status);
        } else if (!client->is_waiting) {
            client->applied = next;
        }
    }
    htch__replicator_set_waiting(client->replicator,
                                 client->is_waiting && client->status == HTCH_OK);
    htch__window_forget(&client->backlog, client->applied);
}
