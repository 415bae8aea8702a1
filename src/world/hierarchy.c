#include "world/hierarchy.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "world/instance.h"
#include "world/observer.h"
#include "world/revision.h"
#include "world/storage/slab.h"
#include "world/teardown.h"

bool htch__hierarchy_prepare(htch_world *world, slot_ref slot) {
    /* A slot with relatives always dies through the queue, whose links are in that array. */
    return htch__slab_need_side(world, slot.page, SIDE_HIERARCHY) &&
           htch__slab_need_side(world, slot.page, SIDE_TIMERS);
}

static hierarchy_links *links_of(slot_ref slot) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a linked slot always has a page. */
    hierarchy_links *links = &slot.page->hierarchy[slot.row];
    if (!htch__slot_has(slot, SLOT_RELATED)) {
        htch__slot_mark(slot, SLOT_RELATED);
        *links = (hierarchy_links){0};
    }
    return links;
}

static hierarchy_links *links_at(const htch_world *world, uint32_t index) {
    return links_of(htch__slot_at(&world->pages, index));
}

void htch__hierarchy_attach(htch_world *world, slot_ref child, slot_ref parent) {
    const uint32_t index = htch__slot_index(child);
    hierarchy_links *links = links_of(child);
    hierarchy_links *above = links_of(parent);
    links->parent = htch__slot_index(parent);
    if (above->first_child == NO_SLOT) {
        above->first_child = index;
        links->previous_sibling = index;
    }
    hierarchy_links *first = links_at(world, above->first_child);
    links->next_sibling = above->first_child;
    links->previous_sibling = first->previous_sibling;
    links_at(world, first->previous_sibling)->next_sibling = index;
    first->previous_sibling = index;
}

void htch__hierarchy_detach(htch_world *world, slot_ref child) {
    const hierarchy_links links = htch__hierarchy_of(child);
    if (links.parent == NO_SLOT) {
        return;
    }
    const uint32_t index = htch__slot_index(child);
    links_at(world, links.previous_sibling)->next_sibling = links.next_sibling;
    links_at(world, links.next_sibling)->previous_sibling = links.previous_sibling;
    hierarchy_links *above = links_at(world, links.parent);
    if (above->first_child == index) {
        above->first_child = links.next_sibling != index ? links.next_sibling : NO_SLOT;
    }
    *links_of(child) = (hierarchy_links){.first_child = links.first_child};
    htch__slot_unmark(child, SLOT_BRANCH);
}

slot_ref htch__next_sibling(const htch_world *world, slot_ref child) {
    const hierarchy_links links = htch__hierarchy_of(child);
    const uint32_t first =
        htch__hierarchy_of(htch__slot_at(&world->pages, links.parent)).first_child;
    return htch__relative(world, links.next_sibling != first ? links.next_sibling : NO_SLOT);
}

bool htch__is_within(const htch_world *world, slot_ref slot, slot_ref top) {
    while (slot.page != NULL && htch__slot_index(slot) != htch__slot_index(top)) {
        slot = htch__parent_of(world, slot);
    }
    return slot.page != NULL;
}

transform_space htch__space_inside(const htch_world *world, slot_ref slot) {
    transform_space space = htch__space_identity();
    for (; slot.page != NULL; slot = htch__parent_of(world, slot)) {
        htch__space_nest(&space, htch__slot_transform(slot));
    }
    return space;
}

htch_transform htch__global_transform(const htch_world *world, slot_ref slot) {
    const slot_ref parent = htch__parent_of(world, slot);
    if (parent.page == NULL) {
        return *htch__slot_transform(slot);
    }
    const transform_space space = htch__space_inside(world, parent);
    return htch__space_to_global(&space, htch__slot_transform(slot));
}

htch_status htch_get_global_transform(htch_world *world, htch_instance instance,
                                      htch_transform *out) {
    slot_ref slot;
    htch_status status = htch__world_check(world, CALL_READ, __func__);
    if (status == HTCH_OK && out == NULL) {
        status = FAILURE(HTCH_INVALID, "%s needs a transform to write to", __func__);
    }
    if (status == HTCH_OK) {
        status = htch__instance_readable(world, instance, &slot);
    }
    if (status == HTCH_OK) {
        *out = htch__global_transform(world, slot);
    }
    return status;
}

htch_instance htch_get_parent(htch_world *world, htch_instance instance) {
    slot_ref slot;
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK ||
        htch__instance_readable(world, instance, &slot) != HTCH_OK) {
        return (htch_instance){0};
    }
    const slot_ref parent = htch__parent_of(world, slot);
    return parent.page != NULL ? htch__slot_handle(parent) : (htch_instance){0};
}

static slot_ref find_branch(const htch_world *world, slot_ref slot, const char *name,
                            size_t length) {
    slot_ref child = htch__first_child(world, slot);
    for (; child.page != NULL; child = htch__next_sibling(world, child)) {
        if (htch__slot_has(child, SLOT_BRANCH) && htch__slot_is_live(child)) {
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
    slot_ref slot;
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK ||
        htch__instance_readable(world, instance, &slot) != HTCH_OK) {
        return (htch_instance){0};
    }
    const object_store *asked = slot.page->store;
    for (const char *rest = name; rest != NULL && slot.page != NULL;) {
        const size_t length = strcspn(rest, "/");
        slot = find_branch(world, slot, rest, length);
        rest = rest[length] != '\0' ? rest + length + 1 : NULL;
    }
    if (name == NULL || slot.page == NULL) {
        explain_missing_child(asked, name != NULL ? name : "");
        return (htch_instance){0};
    }
    return htch__slot_handle(slot);
}

static htch_status check_no_cycle(const htch_world *world, slot_ref slot, slot_ref parent) {
    if (htch__is_within(world, parent, slot)) {
        return FAILURE(HTCH_INVALID, "that parent would make a cycle: it is the instance or "
                                     "one of its descendants; detach the descendant first");
    }
    return HTCH_OK;
}

static htch_status move(htch_world *world, slot_ref slot, slot_ref parent) {
    htch_transform local = htch__global_transform(world, slot);
    if (parent.page != NULL) {
        const htch_transform global = local;
        const transform_space space = htch__space_inside(world, parent);
        if (!htch__space_to_local(&space, &global, &local)) {
            return FAILURE(HTCH_INVALID,
                           "the parent's scale is zero or its transform is not finite, so the "
                           "instance could not keep its place; mend the parent's transform first");
        }
        if (!htch__hierarchy_prepare(world, slot) || !htch__hierarchy_prepare(world, parent)) {
            return HTCH_NO_MEMORY;
        }
    }
    htch__hierarchy_detach(world, slot);
    if (parent.page != NULL) {
        htch__hierarchy_attach(world, slot, parent);
    }
    *htch__slot_transform(slot) = local;
    htch__observe_move(world, slot);
    htch__teardown_catch(world, slot);
    return HTCH_OK;
}

htch_status htch_set_parent(htch_world *world, htch_instance instance, htch_instance parent) {
    slot_ref slot;
    slot_ref above = {0};
    htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        status = htch__instance_live(world, instance, &slot);
    }
    if (status == HTCH_OK) {
        status = htch__instance_check_local(slot, "reparent");
    }
    if (status == HTCH_OK && parent.id != 0) {
        status = htch__instance_live(world, parent, &above);
    }
    if (status == HTCH_OK) {
        status = check_no_cycle(world, slot, above);
    }
    /* A handle's low half is its slot, and that of "none" is NO_SLOT. */
    if (status != HTCH_OK || htch__hierarchy_of(slot).parent == (uint32_t)parent.id) {
        return status;
    }
    return move(world, slot, above);
}
