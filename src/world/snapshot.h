/* Reads a tree of live objects back as JSON, in the form that a patch takes. */
#ifndef HTCH_WORLD_SNAPSHOT_H
#define HTCH_WORLD_SNAPSHOT_H

#include "codec/json/json.h"
#include "world/state.h"

typedef struct snapshot_options {
    /* Only what differs from the revision's own values. A child that is gone is then null. */
    bool only_changes;
    const htch_transform *transform; /* If set, it stands in for that of the top object. */
    /* Appends the JSON for an instance outside the tree that is live or pending, such as "#gate" in
     * quotes, or null. NULL writes the handle's digits. */
    void (*write_instance)(void *context, slot_ref target, byte_buffer *out);
    /* If set, it may add members to each child's object, with htch__json_begin_member. */
    void (*add_to_child)(void *context, slot_ref child, byte_buffer *out);
    void *context;
} snapshot_options;

/* Adds "transform", "components" and "children", where they have anything to say, to the object
 * that is open in `out`. */
htch_status htch__snapshot_write(htch_world *world, slot_ref top, const snapshot_options *options,
                                 byte_buffer *out);

/* Fills `slots`, which has a place for each node of the revision, with `top` and those of its
 * prefab's children that are still attached below it. The rest get NO_SLOT. */
void htch__tree_slots(const htch_world *world, slot_ref top, uint32_t *slots);

#endif
