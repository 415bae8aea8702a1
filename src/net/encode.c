#include "net/encode.h"

#include "assets/subscriber.h"
#include "base/error.h"

uint64_t htch__active_id(const htch_server *server, htch_instance instance) {
    instance_view view;
    if (instance.id == 0 || !htch__replicator_view(server->replicator, instance, &view) ||
        !view.is_active || !view.is_watched) {
        return 0;
    }
    return htch__id_of(&server->ids, instance);
}

/* --- One life's record. These return false for a flaw, with the last error set --- */

static bool put_place(htch_server *server, const instance_view *view, const server_shape *shape) {
    const uint64_t parent = htch__active_id(server, view->parent);
    const htch_transform *local = (const void *)view->object;
    const htch_transform transform =
        parent != 0 || view->parent.id == 0
            ? *local
            : htch__replicator_global_transform(server->replicator, view->handle);
    const unsigned flawed = htch__non_finite_parts(&transform);
    unsigned flags = htch__changed_parts(&transform, &shape->transform) & ~flawed;
    if (parent != 0) {
        flags |= view->is_prefab_child ? LIFE_PARENT | LIFE_PREFAB_CHILD : LIFE_PARENT;
    }
    htch__put_number(&server->draft, htch__id_of(&server->ids, view->handle));
    htch__put_number(&server->draft, shape->number);
    htch__put_byte(&server->draft, flags);
    if (parent != 0) {
        htch__put_number(&server->draft, parent);
    }
    htch__put_transform(&server->draft, &transform, flags);
    if (flawed != 0) {
        htch__error_set("%s: an instance's transform is not finite",
                        htch__replicator_pool_key(server->replicator, view->pool));
    }
    return flawed == 0;
}

static bool put_values(htch_server *server, const instance_view *view, const server_shape *shape) {
    bool is_sound = true;
    for (size_t i = 0; i < shape->component_count; i++) {
        const wire_component *component = &server->shapes.schema.components[shape->components[i]];
        const uint32_t offset = htch__layout_offset(view->layout, component->type->id);
        const char *flawed = htch__values_put(component, view->object + offset, &server->draft);
        if (flawed != NULL) {
            htch__error_set("%s: \"%s\" of component \"%s\" is out of range",
                            htch__replicator_pool_key(server->replicator, view->pool), flawed,
                            component->type->desc.name);
            is_sound = false;
        }
    }
    return is_sound;
}

static bool put_life(htch_server *server, htch_instance instance, message_type type) {
    instance_view view;
    (void)htch__replicator_view(server->replicator, instance, &view);
    server_shape *shape = htch__shape_of(&server->shapes, &view);
    if (shape == NULL) {
        server->draft.failed = true;
        return true;
    }
    bool is_sound = put_place(server, &view, shape);
    if (type != MESSAGE_MOVE) {
        is_sound &= put_values(server, &view, shape);
    }
    if (!is_sound && type != MESSAGE_SYNC && !shape->has_logged_flaw) {
        shape->has_logged_flaw = true;
        htch__assets_log(htch__replicator_assets(server->replicator), HTCH_LOG_ERROR,
                         "%s, so clients get a default in its place", htch_last_error());
    }
    return is_sound;
}

static bool put_message(htch_server *server, htch_instance instance, message_type type) {
    const size_t start = htch__message_begin(&server->draft, type);
    const bool is_sound = put_life(server, instance, type);
    htch__message_end(&server->draft, start);
    return is_sound;
}

/* --- Families. A chain may be any depth, so the walks keep no stack --- */

/* What follows `instance` among the descendants of `top`, parents first; or none. */
static htch_instance step(const htch_server *server, htch_instance top, htch_instance instance,
                          bool goes_down) {
    const replicator *world = server->replicator;
    htch_instance next =
        goes_down ? htch__replicator_first_child(world, instance) : (htch_instance){0};
    while (next.id == 0 && instance.id != top.id) {
        next = htch__replicator_next_sibling(world, instance);
        instance = htch__replicator_parent(world, instance);
    }
    return next;
}

static bool is_prefab_child(const htch_server *server, htch_instance instance) {
    instance_view view;
    return htch__replicator_view(server->replicator, instance, &view) && view.is_prefab_child;
}

/* The same among the prefab's own children, still attached, whose id is `first_id` or later. */
static htch_instance next_prefab_child(const htch_server *server, htch_instance top,
                                       htch_instance instance, uint64_t first_id) {
    instance_view view;
    if (!htch__replicator_view(server->replicator, top, &view) || view.blueprint->node_count == 1) {
        return (htch_instance){0};
    }
    instance = step(server, top, instance, true);
    while (instance.id != 0 &&
           (!is_prefab_child(server, instance) || htch__active_id(server, instance) < first_id)) {
        instance = step(server, top, instance, false);
    }
    return instance;
}

static void put_spawn(htch_server *server, htch_instance top, uint64_t first_id) {
    const size_t start = htch__message_begin(&server->draft, MESSAGE_SPAWN);
    for (htch_instance instance = top; instance.id != 0;
         instance = next_prefab_child(server, top, instance, first_id)) {
        (void)put_life(server, instance, MESSAGE_SPAWN);
    }
    htch__message_end(&server->draft, start);
}

void htch__encode_spawns(htch_server *server, htch_instance instance, uint64_t first_id) {
    const htch_instance top = instance;
    if (htch__active_id(server, top) < first_id ||
        htch__active_id(server, htch__replicator_parent(server->replicator, top)) >= first_id) {
        return;
    }
    while (instance.id != 0) {
        const uint64_t id = htch__active_id(server, instance);
        const bool is_new = id >= first_id;
        if (is_new && (instance.id == top.id || !is_prefab_child(server, instance))) {
            put_spawn(server, instance, first_id);
        } else if (!is_new && id != 0) {
            htch__encode_move(server, instance);
        }
        instance = step(server, top, instance, is_new);
    }
}

htch_status htch__encode_sync(htch_server *server, htch_instance instance) {
    for (const htch_instance top = instance; instance.id != 0;
         instance = next_prefab_child(server, top, instance, 1)) {
        if (!put_message(server, instance, MESSAGE_SYNC)) {
            htch__error_append(", so nothing was sent");
            return HTCH_INVALID;
        }
    }
    return HTCH_OK;
}

void htch__encode_move(htch_server *server, htch_instance instance) {
    (void)put_message(server, instance, MESSAGE_MOVE);
}

void htch__encode_despawn(htch_server *server, uint64_t id, htch_reason reason) {
    const size_t start = htch__message_begin(&server->draft, MESSAGE_DESPAWN);
    htch__put_number(&server->draft, id);
    htch__put_byte(&server->draft, reason);
    htch__message_end(&server->draft, start);
}
