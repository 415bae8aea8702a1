/* Sets the instance fields that a prefab points at nodes of its own tree. */
#ifndef HTCH_WORLD_WIRES_H
#define HTCH_WORLD_WIRES_H

#include <string.h>

#include "world/state.h"

/* `slots` is by node, with NO_SLOT for one that has no object. `node` may be NO_NODE. */
static inline htch_instance htch__node_handle(const htch_world *world, const uint32_t *slots,
                                              uint32_t node) {
    const bool exists = node != NO_NODE && slots[node] != NO_SLOT;
    return exists ? htch__slot_handle(htch__slot_at(world, slots[node])) : (htch_instance){0};
}

/* The tree's objects have just been reset. */
static inline void htch__wire_tree(const htch_world *world, const prefab_revision *revision,
                                   const uint32_t *slots) {
    const byte_buffer *wires = &revision->blueprint.wires;
    for (size_t at = 0; at < wires->size; at += sizeof(node_wire)) {
        node_wire wire;
        memcpy(&wire, wires->bytes + at, sizeof wire);
        if (slots[wire.node] != NO_SLOT) {
            const htch_instance target = htch__node_handle(world, slots, wire.target);
            uint8_t *object = htch__slot_object(htch__slot_at(world, slots[wire.node]));
            memcpy(object + wire.offset, &target, sizeof target);
        }
    }
}

#endif
