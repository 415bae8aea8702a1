/* Writes JSON values over those that a prefab gave a tree of objects, in two halves. *Preparing*
 * does all that can fail: it checks the values, turns them into bytes and holds what they refer to.
 * *Applying* copies the bytes, and hands what is held to the objects' lives.
 *
 * A reserved object, which no game code can see, needs no such care. Preparing writes straight into
 * it, and leaves only its instance fields to be applied. */
#ifndef HTCH_WORLD_PATCH_H
#define HTCH_WORLD_PATCH_H

#include "assets/holds.h"
#include "world/state.h"

/* Start with zero, which is an empty patch. */
typedef struct value_patch {
    struct patch_write *first;
} value_patch;

typedef struct patch_source {
    const value *root;   /* the whole document, for the paths in messages */
    const value *values; /* the object in it that has "transform", "components" and "children" */
    const prefab_blueprint *blueprint;
    uint32_t top; /* the node that `values` is for */
    /* The blueprint's. With NULL the values are only checked: nothing needs to be loaded, nothing
     * is held, and the patch stays empty. */
    prefab_revision *revision;
    /* The tree's slots by node, from `top` on; or NULL with no revision. In a live tree NO_SLOT is
     * a child that is gone. In a reserved one, whose objects have been reset, it is a node that has
     * no object yet. */
    const uint32_t *slots;
    bool is_reserved;

    /* The caller has checked the keys of `values` and of each child, and itself reads those that
     * are not the three above. A child that is null is then passed over. */
    bool has_other_keys;
    /* If set, a component, field, child or value that is unknown, does not fit or is not loaded is
     * left out, and this is called with the last error saying why. */
    void (*on_skip)(void *context);
    /* Gives a token for `name`, which is the "gate/hinge" of "#gate/hinge", or fails with just the
     * cause as its message. If it is set, a handle's digits are refused. "#" and "#/hinge" are
     * nodes of the patched tree, and never come here. */
    htch_status (*find_instance)(void *context, const char *name, uint64_t *token);
    void *context;
} patch_source;

/* The patch lives in `arena`, and does not point into the document. It must be applied or
 * discarded, unless this fails, which may leave some values in reserved objects. Messages start
 * with the file, the place and the JSON path. */
htch_status htch__patch_prepare(htch_world *world, const patch_source *source, memory_arena *arena,
                                value_patch *out);

typedef htch_instance instance_of_token(void *context, uint64_t token);

/* `slots` is by node of the revision, with NO_SLOT for a node that has no object. Each object has
 * been reset for its life. It runs no game code, and leaves the patch empty. */
void htch__patch_apply(htch_world *world, value_patch *patch, const uint32_t *slots,
                       instance_of_token *resolve, void *context);
/* Leaves the patch empty. */
void htch__patch_discard(htch_world *world, value_patch *patch);
void htch__patch_list_holds(const value_patch *patch, hold_list *list, asset_holder holder);

#endif
