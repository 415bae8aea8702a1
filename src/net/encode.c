#include "net/encode.h"

#include "assets/subscriber.h"
#include "base/error.h"

uint64_t htch__active_id(const message_encoder *encoder, htch_instance instance) {
    instance_view view;
    if (instance.id == 0 || !htch__replicator_view(encoder->replicator, instance, &view) ||
        !view.is_active || !view.is_watched) {
        return 0;
    }
    return htch__id_of(encoder->ids, instance);
}

/* --- One life's record. These return false for a flaw, with the last error set --- */

/* Clients know of no parent that is not replicated, so they get the global transform under one. */
static htch_transform transform_to_send(const message_encoder *encoder, const instance_view *view,
                                        uint64_t parent_id) {
    if (parent_id == 0 && view->parent.id != 0) {
        return htch__replicator_global_transform(encoder->replicator, view->handle);
    }
    return *(const htch_transform *)(const void *)view->object;
}

static void replace_parts(htch_transform *transform, const htch_transform *from, unsigned parts) {
    if ((parts & LIFE_POSITION) != 0) {
        transform->position = from->position;
    }
    if ((parts & LIFE_ROTATION) != 0) {
        transform->rotation = from->rotation;
    }
    if ((parts & LIFE_SCALE) != 0) {
        transform->scale = from->scale;
    }
}

static bool put_place(message_encoder *encoder, const instance_view *view,
                      const server_shape *shape) {
    const uint64_t parent = htch__active_id(encoder, view->parent);
    htch_transform transform = transform_to_send(encoder, view, parent);
    const unsigned flawed = htch__non_finite_parts(&transform);
    replace_parts(&transform, htch__file_transform(view->layout), flawed);
    unsigned flags = htch__changed_parts(&transform, &shape->transform);
    if (parent != 0) {
        flags |= view->is_prefab_child ? LIFE_PARENT | LIFE_PREFAB_CHILD : LIFE_PARENT;
    }
    htch__put_number(&encoder->draft, htch__id_of(encoder->ids, view->handle));
    htch__put_number(&encoder->draft, shape->number);
    htch__put_byte(&encoder->draft, flags);
    if (parent != 0) {
        htch__put_number(&encoder->draft, parent);
    }
    htch__put_transform(&encoder->draft, &transform, flags);
    if (flawed != 0) {
        htch__error_set("%s: an instance's transform is not finite",
                        htch__replicator_pool_key(encoder->replicator, view->pool));
    }
    return flawed == 0;
}

static bool put_values(message_encoder *encoder, const instance_view *view,
                       const server_shape *shape) {
    bool is_sound = true;
    for (size_t i = 0; i < shape->component_count; i++) {
        const wire_component *component = &encoder->stream->schema.components[shape->components[i]];
        const uint32_t offset = htch__layout_offset(view->layout, component->type->id);
        const char *flawed = htch__values_put(component, view->object + offset, &encoder->draft);
        if (flawed != NULL) {
            htch__error_set("%s: \"%s\" of component \"%s\" is out of range",
                            htch__replicator_pool_key(encoder->replicator, view->pool), flawed,
                            component->type->desc.name);
            is_sound = false;
        }
    }
    return is_sound;
}

static bool put_life(message_encoder *encoder, htch_instance instance, message_type type) {
    instance_view view;
    (void)htch__replicator_view(encoder->replicator, instance, &view);
    server_shape *shape = htch__stream_shape_of(encoder->stream, &view);
    if (shape == NULL) {
        encoder->draft.failed = true;
        return true;
    }
    bool is_sound = put_place(encoder, &view, shape);
    if (type != MESSAGE_MOVE) {
        is_sound &= put_values(encoder, &view, shape);
    }
    if (!is_sound && type != MESSAGE_SYNC && !shape->has_logged_flaw) {
        shape->has_logged_flaw = true;
        htch__assets_log(htch__replicator_assets(encoder->replicator), HTCH_LOG_ERROR,
                         "%s, so clients get a default in its place", htch_last_error());
    }
    return is_sound;
}

static bool put_message(message_encoder *encoder, htch_instance instance, message_type type) {
    const size_t start = htch__message_begin(&encoder->draft, type);
    const bool is_sound = put_life(encoder, instance, type);
    htch__message_end(&encoder->draft, start);
    return is_sound;
}

/* --- Hierarchies. A chain may be any depth, so the walks keep no stack --- */

/* What follows `instance` among the descendants of `top`, parents first; or none. */
static htch_instance step(const message_encoder *encoder, htch_instance top, htch_instance instance,
                          bool goes_down) {
    const replicator *world = encoder->replicator;
    htch_instance next =
        goes_down ? htch__replicator_first_child(world, instance) : (htch_instance){0};
    while (next.id == 0 && instance.id != top.id) {
        next = htch__replicator_next_sibling(world, instance);
        instance = htch__replicator_parent(world, instance);
    }
    return next;
}

static bool is_prefab_child(const message_encoder *encoder, htch_instance instance) {
    instance_view view;
    return htch__replicator_view(encoder->replicator, instance, &view) && view.is_prefab_child;
}

static bool has_prefab_children(const message_encoder *encoder, htch_instance instance) {
    instance_view view;
    return htch__replicator_view(encoder->replicator, instance, &view) &&
           view.blueprint->node_count > 1;
}

/* As `step`, but among the prefab's own children, still attached, whose id is `first_id` or later.
 */
static htch_instance next_prefab_child(const message_encoder *encoder, htch_instance top,
                                       htch_instance instance, uint64_t first_id) {
    if (!has_prefab_children(encoder, top)) {
        return (htch_instance){0};
    }
    instance = step(encoder, top, instance, true);
    while (instance.id != 0 &&
           (!is_prefab_child(encoder, instance) || htch__active_id(encoder, instance) < first_id)) {
        instance = step(encoder, top, instance, false);
    }
    return instance;
}

static void put_spawn(message_encoder *encoder, htch_instance top, uint64_t first_id) {
    const size_t start = htch__message_begin(&encoder->draft, MESSAGE_SPAWN);
    for (htch_instance instance = top; instance.id != 0;
         instance = next_prefab_child(encoder, top, instance, first_id)) {
        (void)put_life(encoder, instance, MESSAGE_SPAWN);
    }
    htch__message_end(&encoder->draft, start);
}

void htch__encode_spawns(message_encoder *encoder, htch_instance top, uint64_t first_id) {
    if (htch__active_id(encoder, top) < first_id ||
        htch__active_id(encoder, htch__replicator_parent(encoder->replicator, top)) >= first_id) {
        return;
    }
    for (htch_instance instance = top; instance.id != 0;) {
        const uint64_t id = htch__active_id(encoder, instance);
        const bool is_new = id >= first_id;
        if (is_new && (instance.id == top.id || !is_prefab_child(encoder, instance))) {
            put_spawn(encoder, instance, first_id);
        } else if (!is_new && id != 0) {
            htch__encode_move(encoder, instance);
        }
        instance = step(encoder, top, instance, is_new);
    }
}

htch_status htch__encode_sync(message_encoder *encoder, htch_instance top) {
    for (htch_instance instance = top; instance.id != 0;
         instance = next_prefab_child(encoder, top, instance, 1)) {
        if (!put_message(encoder, instance, MESSAGE_SYNC)) {
            htch__error_append(", so nothing was sent");
            return HTCH_INVALID;
        }
    }
    return HTCH_OK;
}

void htch__encode_move(message_encoder *encoder, htch_instance instance) {
    (void)put_message(encoder, instance, MESSAGE_MOVE);
}

void htch__encode_despawn(message_encoder *encoder, uint64_t id, htch_reason reason) {
    const size_t start = htch__message_begin(&encoder->draft, MESSAGE_DESPAWN);
    htch__put_number(&encoder->draft, id);
    htch__put_byte(&encoder->draft, reason);
    htch__message_end(&encoder->draft, start);
}
