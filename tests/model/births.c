/* Meets new instances, and checks that they are what was asked for. */
#include <inttypes.h>

#include "model.h"
#include "prefabs.h"
#include "report.h"

static void birth(life *born) {
    pool *home = life_pool(born);
    EXPECT(htch_get_pool(model.world, born->handle).id == home->id.id, "%" PRIx64 ": wrong pool",
           born->handle.id);
    born->was_born = true;
    born->busy = true;
    born->state = HTCH_INACTIVE;
    born->local = place_within(born->local, (place){.x = node_x(born->node)});
    born->address = htch_get_transform(model.world, born->handle);
    home->step.taken++;
    home->step.last_taken = born->address;
    pool_was_used(born->family, 0);
    check_fresh_parts(born);
    TRACE("+ %" PRIx64 " of %s, node %u", born->handle.id, born->family->key, born->node);
}

/* [H2] The whole tree is in place before any hook. [D7] Children take the root's group. */
void birth_of_tree(life *root) {
    life *members[NODES] = {root};
    root->tree = ++model.sequence;
    root->activating = !root->inactive;
    birth(root);
    for (uint32_t node = 1; node < NODES; node++) {
        const htch_instance handle = htch_get_child(model.world, root->handle, node_path(node));
        if (!root->prefab->has[node] || (root->absent_nodes & BIT(node))) {
            EXPECT(handle.id == 0, "%" PRIx64 " has a child that its prefab or scene lacks",
                   root->handle.id);
            continue;
        }
        EXPECT(handle.id != 0, "[H2] %" PRIx64 " lacks a child", root->handle.id);
        life *child = life_add(root->family, handle);
        members[node] = child;
        child->prefab = root->prefab;
        child->version = root->version;
        child->node = node;
        child->parent = members[node_parent(node)];
        child->tree = root->tree;
        child->in_tree = true;
        child->group = root->group;
        child->activating = root->activating;
        birth(child);
    }
}

void life_take_desc(life *root, const spawning *call, uint32_t index) {
    root->prefab = call->prefab;
    root->version = call->family->version;
    root->index = index;
    root->parent = call->parent;
    root->group = call->desc.group;
    root->local.x = call->positions ? call->positions[index].x : call->desc.position.x;
    root->local.turned = call->desc.rotation.z != 0;
    root->auto_despawn = call->desc.auto_despawn;
    root->policy_changes = call->policy_changes;
    root->inactive = call->desc.inactive;
    root->wants_init = call->desc.init != NULL;
}

/* [S10] A spawn writes all its handles before any of its instances runs a hook. */
bool meet_spawned(spawning *call) {
    if (call->is_async || call->was_met || call->handles[0].id == 0) {
        return false;
    }
    call->was_met = true;
    observe_pool(call->family);
    pool_was_used(call->family, call->desc.memory_release_ttl);
    for (uint32_t i = 0; i < call->count; i++) {
        life *root = life_add(call->family, call->handles[i]);
        life_take_desc(root, call, i);
        root->order = ++model.sequence;
        birth_of_tree(root);
    }
    return true;
}

/* [S8] */
void mark_activating(life *root) {
    for (uint32_t i = 0; i < model.life_count; i++) {
        life *member = model.lives[i];
        const life *above = member;
        while (above != root && above->in_tree && above->parent) {
            above = above->parent;
        }
        if (above == root && member->state == HTCH_INACTIVE) {
            member->activating = member->activated_by_call = true;
        }
        member->busy |= member->tree == root->tree;
    }
}
