#include "world/replica.h"

#include "base/error.h"
#include "world/activate.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/lifetime.h"
#include "world/observer.h"
#include "world/spawn_job.h"

static slot_ref slot_of_node(const replica_tree *tree, uint32_t node) {
    return htch__slot_at(&tree->world->pages, tree->list.slots[node]);
}

/* Parents come first among the nodes, so each is listed before its turn. */
static void list_nodes(replica_tree *tree, htch_instance root) {
    tree->list.slots[0] = (uint32_t)root.id;
    for (uint32_t node = 0; node < tree->blueprint->node_count; node++) {
        for (slot_ref child = htch__first_child(tree->world, slot_of_node(tree, node));
             child.page != NULL; child = htch__next_sibling(tree->world, child)) {
            tree->list.slots[child.page->store->node] = htch__slot_index(child);
        }
    }
}

htch_status htch__replicas_begin(htch_world *world, pool_record *pool, replica_tree *tree) {
    tree->world = world;
    tree->blueprint = &pool->revision->blueprint;
    if (!htch__slot_list_init(&tree->list, world->allocator,
                              (size_t)2 * tree->blueprint->node_count)) {
        return HTCH_NO_MEMORY;
    }
    if (!pool->ignores_max) {
        pool->ignores_max = true;
        htch__pool_refresh(world, pool);
    }
    htch_instance root;
    spawn_job job = {.world = world,
                     .revision = pool->revision,
                     .desc.inactive = true,
                     .count = 1,
                     .out = &root,
                     .is_replica = true};
    const htch_status status = htch__job_spawn(&job);
    if (status == HTCH_OK) {
        list_nodes(tree, root);
    } else {
        htch__slot_list_free(&tree->list, world->allocator);
    }
    return status;
}

/* The pin that activation needs is also the mark of a claim. */
slot_ref htch__replicas_claim(replica_tree *tree, uint32_t node) {
    const slot_ref slot = slot_of_node(tree, node);
    if (htch__slot_has(slot, SLOT_PINNED)) {
        return (slot_ref){0};
    }
    htch__slot_mark(slot, SLOT_PINNED);
    return slot;
}

void htch__replicas_finish(replica_tree *tree) {
    htch_world *world = tree->world;
    uint32_t *claimed = tree->list.slots + tree->blueprint->node_count;
    size_t count = 0;
    for (uint32_t i = 0; i < tree->blueprint->node_count; i++) {
        const slot_ref slot = slot_of_node(tree, tree->blueprint->spawn_order[i]);
        if (htch__slot_has(slot, SLOT_PINNED)) {
            claimed[count++] = htch__slot_index(slot);
        } else {
            htch__kill(world, slot, HTCH_REASON_CALL);
        }
    }
    htch__settle_deaths(world);
    htch__activate_tree(world, claimed, count);
    for (size_t i = 0; i < count; i++) {
        htch__unpin(world, htch__slot_at(&world->pages, claimed[i]));
    }
    htch__slot_list_free(&tree->list, world->allocator);
    htch__settle_deaths(world);
}

void htch__replicas_abandon(replica_tree *tree) {
    for (uint32_t node = 0; node < tree->blueprint->node_count; node++) {
        htch__slot_unmark(slot_of_node(tree, node), SLOT_PINNED);
    }
    htch__replicas_finish(tree);
}

/* A replica that is still being spawned has only unclaimed descendants, so it needs no walk. */
static bool makes_cycle(const htch_world *world, slot_ref slot, slot_ref parent) {
    return htch__slot_state(slot) != SLOT_INACTIVE && htch__is_within(world, parent, slot);
}

static bool is_prefab_parent(slot_ref slot, slot_ref parent) {
    const object_store *store = slot.page->store;
    return store->node != 0 &&
           parent.page->store == htch__revision_store(store->revision, store->layout->parent);
}

static htch_status attach(htch_world *world, slot_ref slot, slot_ref parent, bool is_branch) {
    if (makes_cycle(world, slot, parent)) {
        return FAILURE(HTCH_BAD_DATA, "a replica's new parent would make a cycle");
    }
    if (!htch__hierarchy_prepare(world, slot) || !htch__hierarchy_prepare(world, parent)) {
        return HTCH_NO_MEMORY;
    }
    htch__hierarchy_detach(world, slot);
    htch__hierarchy_attach(world, slot, parent);
    if (is_branch && is_prefab_parent(slot, parent)) {
        htch__slot_mark(slot, SLOT_BRANCH);
    }
    return HTCH_OK;
}

htch_status htch__replica_place(htch_world *world, slot_ref slot, slot_ref parent, bool is_branch,
                                const htch_transform *local) {
    const uint32_t above = parent.page != NULL ? htch__slot_index(parent) : NO_SLOT;
    const bool moves = htch__hierarchy_of(slot).parent != above ||
                       (htch__slot_has(slot, SLOT_BRANCH) && !is_branch);
    if (moves && parent.page != NULL) {
        const htch_status status = attach(world, slot, parent, is_branch);
        if (status != HTCH_OK) {
            return status;
        }
    } else if (moves) {
        htch__hierarchy_detach(world, slot);
    }
    *htch__slot_transform(slot) = *local;
    if (moves) {
        htch__observe_move(world, slot);
    }
    return HTCH_OK;
}
