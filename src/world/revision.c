#include "world/revision.h"

#include <string.h>

#include "base/memory.h"
#include "world/groups.h"
#include "world/hooks.h"
#include "world/pool/link_reloads.h"
#include "world/timers.h"

prefab_revision *htch__revision_create(htch_world *world, pool_record *pool) {
    prefab_revision *revision = htch__pool_alloc(world, pool, sizeof *revision, DEFAULT_ALIGN);
    if (revision != NULL) {
        *revision = (prefab_revision){0};
        htch__store_init(&revision->root, revision, pool, 0);
    }
    return revision;
}

static size_t children_size(const prefab_revision *revision) {
    return (htch__revision_nodes(revision) - 1) * sizeof(object_store);
}

size_t htch__revision_asset_count(const prefab_revision *revision) {
    return revision->blueprint.used_assets.size / sizeof(htch_asset);
}

htch_asset htch__revision_asset(const prefab_revision *revision, size_t index) {
    htch_asset asset;
    memcpy(&asset, revision->blueprint.used_assets.bytes + index * sizeof asset, sizeof asset);
    return asset;
}

static bool add_children(htch_world *world, prefab_revision *revision) {
    const prefab_blueprint *blueprint = &revision->blueprint;
    pool_record *root = revision->root.pool;
    revision->children = htch__pool_alloc(world, root, children_size(revision), DEFAULT_ALIGN);
    for (uint32_t node = 1; node < blueprint->node_count && revision->children != NULL; node++) {
        pool_record *pool = NULL;
        if (htch__pool_for_child(world, root, blueprint->nodes[node].path, &pool) != HTCH_OK) {
            return false;
        }
        htch__store_init(htch__revision_store(revision, node), revision, pool, node);
    }
    return revision->children != NULL;
}

static bool prepare_hooks(htch_world *world, prefab_revision *revision) {
    prefab_blueprint *blueprint = &revision->blueprint;
    for (uint32_t node = 0; node < blueprint->node_count; node++) {
        object_store *store = htch__revision_store(revision, node);
        /* A despawn cannot fail, so the links of the queue of deaths must be there before it. */
        const uint32_t sides = blueprint->nodes[node].has_on_despawn ? 1U << SIDE_LINK : 0;
        if (!htch__hooks_list(store, &blueprint->nodes[node], &blueprint->arena) ||
            !htch__slabs_add_sides(world, store, sides)) {
            return false;
        }
    }
    return true;
}

static hierarchy_links *relatives_of(prefab_revision *revision, uint32_t number) {
    return &htch__revision_store(revision, number - 1)->relatives;
}

/* Makes a node the last child of its parent. */
static void plan_relatives(prefab_revision *revision, uint32_t node) {
    const uint32_t number = node + 1;
    hierarchy_links *own = relatives_of(revision, number);
    own->parent = revision->blueprint.nodes[node].parent + 1;
    hierarchy_links *above = relatives_of(revision, own->parent);
    if (above->first_child == 0) {
        above->first_child = number;
    } else {
        own->previous_sibling = relatives_of(revision, above->first_child)->previous_sibling;
        relatives_of(revision, own->previous_sibling)->next_sibling = number;
    }
    relatives_of(revision, above->first_child)->previous_sibling = number;
}

static void plan_spawns(prefab_revision *revision) {
    const prefab_blueprint *blueprint = &revision->blueprint;
    for (uint32_t node = 0; node < blueprint->node_count; node++) {
        const object_layout *layout = &blueprint->nodes[node];
        object_store *store = htch__revision_store(revision, node);
        store->layout = layout;
        store->stride = layout->stride;
        store->template = layout->template;
        store->has_long_reset = layout->has_kept_fields || layout->stride > LARGEST_SHORT_RESET;
        if (node > 0) {
            plan_relatives(revision, node);
        }
        revision->steps |= node == 0 && store->has_long_reset ? STEP_LONG_RESET : 0;
        revision->steps |= layout->has_on_spawn ? STEP_ON_SPAWN : 0;
        revision->steps |= node > 0 ? STEP_CHILDREN : 0;
        revision->steps |= blueprint->wires.size > 0 ? STEP_WIRE : 0;
        revision->child_timers += node > 0 && !isinf(layout->auto_despawn);
    }
}

static void free_layout(htch_world *world, prefab_revision *revision) {
    htch__pool_free(world, revision->root.pool, revision->children, children_size(revision));
    revision->children = NULL;
    revision->root.on_spawn = NULL;
    revision->root.on_despawn = NULL;
    htch__blueprint_free(&revision->blueprint);
}

htch_status htch__revision_set_layout(htch_world *world, prefab_revision *revision,
                                      held_prefab *held) {
    prefab_blueprint *blueprint = &revision->blueprint;
    const htch_status status = htch__links_build(held, blueprint);
    if (status != HTCH_OK) {
        return status;
    }
    pool_record *pool = revision->root.pool;
    const htch_policy policy = htch__pool_policy(world, &blueprint->policy, &pool->own_policy);
    if (!add_children(world, revision) || !prepare_hooks(world, revision) ||
        !htch__revision_time_idleness(world, revision, htch__policy_shrinks(&policy)) ||
        !htch__links_hold_for(held, revision)) {
        free_layout(world, revision);
        return HTCH_NO_MEMORY;
    }
    plan_spawns(revision);
    /* A reload frees the prefab's old dependencies, which these objects still name. */
    for (size_t i = 0; i < htch__revision_asset_count(revision); i++) {
        htch__asset_hold(world->assets, htch__revision_asset(revision, i));
    }
    htch__pool_add_bytes(world, pool, blueprint->arena.bytes);
    return HTCH_OK;
}

bool htch__revision_time_idleness(htch_world *world, prefab_revision *revision, bool wanted) {
    for (uint32_t node = 0; node < htch__revision_nodes(revision); node++) {
        if (!htch__store_time_idleness(world, htch__revision_store(revision, node), wanted)) {
            (void)htch__revision_time_idleness(world, revision, false);
            return false;
        }
    }
    return true;
}

/* --- Giving memory back --- */

bool htch__revision_destroy_idle(htch_world *world, prefab_revision *revision,
                                 time_budget *budget) {
    for (uint32_t node = 0; node < htch__revision_nodes(revision); node++) {
        object_store *store = htch__revision_store(revision, node);
        while (store->idle_count > 0) {
            htch__store_destroy_idle(world, store);
            if (htch__budget_is_spent_soon(budget)) {
                return false;
            }
        }
    }
    return true;
}

bool htch__revision_tidy(htch_world *world, prefab_revision *revision, time_budget *budget) {
    for (uint32_t node = 0; node < htch__revision_nodes(revision); node++) {
        if (!htch__store_tidy(world, htch__revision_store(revision, node), budget)) {
            return false;
        }
    }
    /* A spawn further up the stack may have counted on the room that these would give up. */
    if (world->hook_depth == 0) {
        htch__timers_shrink(world);
        htch__keyed_shrink(&world->groups, htch__group_note_place, world);
    }
    return true;
}

static bool is_empty(prefab_revision *revision) {
    for (uint32_t node = 0; node < htch__revision_nodes(revision); node++) {
        if (htch__revision_store(revision, node)->used > 0) {
            return false;
        }
    }
    return true;
}

static void free_revision(htch_world *world, prefab_revision *revision) {
    pool_record *pool = revision->root.pool;
    for (uint32_t node = 0; node < htch__revision_nodes(revision); node++) {
        htch__list_remove(&htch__revision_store(revision, node)->world_link);
        htch__list_remove(&htch__revision_store(revision, node)->pool_link);
    }
    for (size_t i = 0; i < htch__revision_asset_count(revision); i++) {
        htch__asset_drop(world->assets, htch__revision_asset(revision, i), revision->drop);
    }
    htch__pool_remove_bytes(world, pool, revision->blueprint.arena.bytes);
    free_layout(world, revision);
    htch__links_release_for(world, revision);
    if (revision->adds_weight) {
        htch__assets_note_release(world->assets);
    }
    htch__pool_free(world, pool, revision, sizeof *revision);
}

/* False if the budget ran out. A revision that still has instances is listed again as each ends. */
static bool reap(htch_world *world, prefab_revision *revision, time_budget *budget) {
    if (!htch__revision_destroy_idle(world, revision, budget) ||
        !htch__revision_tidy(world, revision, budget)) {
        return false;
    }
    htch__list_remove(&revision->reap_link);
    if (is_empty(revision)) {
        free_revision(world, revision);
    }
    return !htch__budget_is_spent_soon(budget);
}

bool htch__revisions_reap(htch_world *world, time_budget *budget) {
    const list_node *reapable = &world->work.reapable;
    bool has_time = true;
    while (has_time && !htch__list_is_empty(reapable)) {
        has_time = reap(world, CONTAINER_OF(reapable->next, prefab_revision, reap_link), budget);
    }
    htch__links_collect(world);
    return !htch__list_is_empty(reapable);
}
