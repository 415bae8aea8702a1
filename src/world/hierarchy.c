#include "world/hierarchy.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "world/storage/store.h"

/* A chain up to this long is multiplied out in floats, and a longer one in doubles. */
#define SHORT_CHAIN 16

void htch__hierarchy_append(const htch_world *world, hierarchy_links *above, uint32_t first) {
    if (above->first_child == NO_SLOT) {
        above->first_child = first;
        return;
    }
    hierarchy_links *eldest = htch__links_at(world, above->first_child);
    hierarchy_links *added = htch__links_at(world, first);
    const uint32_t last = eldest->previous_sibling;
    eldest->previous_sibling = added->previous_sibling;
    added->previous_sibling = last;
    htch__links_at(world, last)->next_sibling = first;
}

void htch__hierarchy_attach(const htch_world *world, slot_ref child, slot_ref parent) {
    htch__hierarchy_enter(child);
    htch__hierarchy_enter(parent);
    hierarchy_links *links = htch__links_of(child);
    links->parent = htch__slot_index(parent);
    links->previous_sibling = htch__slot_index(child);
    links->next_sibling = NO_SLOT;
    htch__hierarchy_append(world, htch__links_of(parent), htch__slot_index(child));
}

void htch__hierarchy_detach(const htch_world *world, slot_ref child) {
    if (htch__parent_index(child) == NO_SLOT) {
        return;
    }
    hierarchy_links *links = htch__links_of(child);
    hierarchy_links *above = htch__links_at(world, links->parent);
    const uint32_t after =
        links->next_sibling != NO_SLOT ? links->next_sibling : above->first_child;
    htch__links_at(world, after)->previous_sibling = links->previous_sibling;
    if (above->first_child == htch__slot_index(child)) {
        above->first_child = links->next_sibling;
    } else {
        htch__links_at(world, links->previous_sibling)->next_sibling = links->next_sibling;
    }
    links->parent = NO_SLOT;
    htch__slot_unmark(child, SLOT_PREFAB_CHILD);
}

bool htch__hierarchy_move(htch_world *world, slot_ref slot, slot_ref parent) {
    if (parent.page != NULL && (!htch__store_prepare(world, slot.page->store, STEP_PARENT) ||
                                !htch__store_prepare(world, parent.page->store, STEP_PARENT))) {
        return false;
    }
    htch__hierarchy_detach(world, slot);
    if (parent.page != NULL) {
        htch__hierarchy_attach(world, slot, parent);
    }
    return true;
}

bool htch__is_within(const htch_world *world, slot_ref slot, slot_ref top) {
    while (slot.page != NULL && htch__slot_index(slot) != htch__slot_index(top)) {
        slot = htch__parent_of(world, slot);
    }
    return slot.page != NULL;
}

slot_ref htch__next_within(const htch_world *world, slot_ref slot, slot_ref top,
                           bool enters_children) {
    slot_ref next = enters_children ? htch__first_child(world, slot) : (slot_ref){0};
    while (next.page == NULL && htch__slot_index(slot) != htch__slot_index(top)) {
        next = htch__next_sibling(world, slot);
        slot = htch__slot_at(world, htch__links_of(slot)->parent);
    }
    return next;
}

/* --- Global transforms --- */

transform_space htch__space_inside(const htch_world *world, slot_ref slot) {
    transform_space space = htch__space_identity();
    for (; slot.page != NULL; slot = htch__parent_of(world, slot)) {
        htch__space_nest(&space, htch__slot_transform(slot));
    }
    return space;
}

static NOINLINE void transform_deeply(const htch_world *world, slot_ref slot, htch_transform *out) {
    const transform_space space = htch__space_inside(world, htch__parent_of(world, slot));
    *out = htch__space_to_global(&space, htch__slot_transform(slot));
}

static ALWAYS_INLINE void transform_globally(const htch_world *world, slot_ref slot,
                                             htch_transform *out) {
    uint32_t above = htch__parent_index(slot);
    if (above == NO_SLOT) {
        *out = *htch__slot_transform(slot);
        return;
    }
    htch_transform global = *htch__slot_transform(slot);
    if (UNLIKELY(global.rotation.w == 0) && htch__quat_is_zero(global.rotation)) {
        global.rotation.w = 1;
    }
    for (int depth = 0; above != NO_SLOT; depth++) {
        if (UNLIKELY(depth == SHORT_CHAIN)) {
            transform_deeply(world, slot, out);
            return;
        }
        const slot_ref parent = htch__slot_at(world, above);
        above = htch__links_of(parent)->parent;
        htch__transform_nest(&global, htch__slot_transform(parent));
    }
    *out = global;
}

void htch__global_transform(const htch_world *world, slot_ref slot, htch_transform *out) {
    transform_globally(world, slot, out);
}

static NOINLINE htch_status get_global_checked(const htch_world *world, htch_instance instance,
                                               htch_transform *out) {
    slot_ref slot;
    htch_status status = htch__world_check(world, CALL_READ, "htch_get_global_transform");
    if (status == HTCH_OK && out == NULL) {
        status = FAILURE(HTCH_INVALID, "htch_get_global_transform needs a transform to write to");
    }
    if (status == HTCH_OK) {
        status = htch__instance_find(world, instance, NEED_READABLE, &slot);
    }
    if (status == HTCH_OK) {
        htch__global_transform(world, slot, out);
    }
    return status;
}

htch_status htch_get_global_transform(htch_world *world, htch_instance instance,
                                      htch_transform *out) {
    slot_ref slot;
    if (UNLIKELY(!htch__instance_is_live(world, instance, CALL_READ, &slot) || out == NULL)) {
        return get_global_checked(world, instance, out);
    }
    transform_globally(world, slot, out);
    return HTCH_OK;
}

/* --- Finding relatives --- */

htch_instance htch_get_parent(htch_world *world, htch_instance instance) {
    const slot_ref slot = htch__instance_read_slowly(world, instance, __func__);
    const slot_ref parent = slot.page != NULL ? htch__parent_of(world, slot) : slot;
    return parent.page != NULL ? htch__slot_handle(parent) : (htch_instance){0};
}

static slot_ref find_prefab_child(const htch_world *world, slot_ref slot, const char *name,
                                  size_t length) {
    slot_ref child = htch__first_child(world, slot);
    for (; child.page != NULL; child = htch__next_sibling(world, child)) {
        if (htch__slot_has(child, SLOT_PREFAB_CHILD) && htch__slot_is_live(child)) {
            const char *own = child.page->store->layout->name;
            if (strncmp(own, name, length) == 0 && own[length] == '\0') {
                break;
            }
        }
    }
    return child;
}

static void explain_missing_child(const object_store *store, const char *name) {
    htch__error_set("this instance of %s has no live child \"%s\" from its prefab",
                    store->pool->key, name);
    const prefab_blueprint *blueprint = &store->revision->blueprint;
    suggestion nearest = {.wrong = name};
    for (uint32_t node = 1; node < blueprint->node_count; node++) {
        htch__suggest_consider(&nearest, blueprint->nodes[node].path);
    }
    if (nearest.best != NULL && strcmp(nearest.best, name) != 0) {
        htch__suggest_append(&nearest);
    }
}

htch_instance htch_get_child(htch_world *world, htch_instance instance, const char *name) {
    slot_ref slot = htch__instance_read_slowly(world, instance, __func__);
    if (slot.page == NULL) {
        return (htch_instance){0};
    }
    const object_store *asked = slot.page->store;
    for (const char *rest = name; rest != NULL && slot.page != NULL;) {
        const size_t length = strcspn(rest, "/");
        slot = find_prefab_child(world, slot, rest, length);
        rest = rest[length] != '\0' ? rest + length + 1 : NULL;
    }
    if (name == NULL || slot.page == NULL) {
        explain_missing_child(asked, name != NULL ? name : "");
        return (htch_instance){0};
    }
    return htch__slot_handle(slot);
}
