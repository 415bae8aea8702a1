/* Spawns trees of many pools as one. Like any spawn it first does all that can fail, then recycles,
 * then places every object, and only then runs a hook. The last steps cannot be spread over
 * updates, so an object gets its values as soon as it is reserved. */
#include "world/scene_seam.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/activation.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/reservation.h"
#include "world/restored.h"
#include "world/spawn.h"
#include "world/wires.h"

static object_store *store_of(const batch_tree *tree, uint32_t i) {
    return htch__revision_store(tree->pool->revision, tree->top + i);
}

static pool_record *record_of(const spawn_batch *batch, const batch_pool *pool) {
    return htch__pool_at(batch->world, pool->id);
}

htch_status htch__batch_find_pool(htch_world *world, const char *key, htch_pool *out) {
    return htch__pool_id_for_key(world, key, out);
}

htch_pool htch__batch_root_pool(const htch_world *world, htch_pool id, const char **path) {
    const pool_record *pool = world->pools[id.id - 1];
    *path = pool != pool->root ? pool->key + strlen(pool->root->key) + 1 : "";
    return pool->root->id;
}

void htch__batch_use_pool(const spawn_batch *batch, batch_pool *pool, htch_pool id) {
    const pool_record *record = htch__pool_at(batch->world, id);
    *pool = (batch_pool){.id = id,
                         .blueprint = &record->revision->blueprint,
                         .revision = record->revision,
                         .revision_number = record->revision_number};
}

/* A revision in which the batch has no slot may have been freed, and its address used again. */
bool htch__batch_is_current(const spawn_batch *batch) {
    for (const batch_pool *pool = batch->pools; pool < batch->pools + batch->pool_count; pool++) {
        const pool_record *record = record_of(batch, pool);
        if (record != NULL && record->revision_number != pool->revision_number) {
            return false;
        }
    }
    return true;
}

/* --- Room in the world's lists --- */

/* How many nodes will join one group. A group may have several of these. */
typedef struct group_tally {
    struct group_tally *next;
    uint32_t group;
    size_t count;
} group_tally;

static bool tally_group(spawn_batch *batch, const batch_tree *tree) {
    group_tally **recent = &batch->recent_tallies[tree->group % RECENT_TALLIES];
    if (*recent == NULL || (*recent)->group != tree->group) {
        group_tally *tally = htch__arena_alloc(batch->arena, sizeof *tally);
        if (tally == NULL) {
            return false;
        }
        *tally = (group_tally){.next = batch->tallies, .group = tree->group};
        batch->tallies = tally;
        *recent = tally;
    }
    (*recent)->count += tree->node_count;
    return true;
}

/* Returns the first tally that could not be promised room, or NULL. */
static const group_tally *promise_groups(const spawn_batch *batch) {
    const group_tally *tally = batch->tallies;
    while (tally != NULL && htch__keyed_reserve(&batch->world->groups, tally->count)) {
        tally = tally->next;
    }
    return tally;
}

static void end_group_promises(const spawn_batch *batch, const group_tally *refused) {
    for (const group_tally *tally = batch->tallies; tally != refused; tally = tally->next) {
        htch__keyed_unreserve(&batch->world->groups, tally->count);
    }
}

static timer_setting timer_of(const batch_node *node, const object_store *store) {
    if (node->timer.start != TIMER_OF_PREFAB) {
        return node->timer;
    }
    const bool is_root = store->node == 0;
    return (timer_setting){TIMER_OF_PREFAB, is_root ? store->pool->policy.auto_despawn
                                                    : store->layout->auto_despawn};
}

/* Whether anything could ask, which is a hook or a save. */
static bool stays_restored(const batch_node *node, const object_store *store) {
    return node->is_restored && (store->on_spawn != NULL || node->stays_inactive);
}

static bool prepare_tree(spawn_batch *batch, const batch_tree *tree) {
    htch_world *world = batch->world;
    const bool has_parent = tree->parent != NO_TREE;
    uint32_t steps = tree->group != 0 ? STEP_GROUP : 0;
    steps |= has_parent || tree->node_count > 1 ? STEP_PARENT : 0;
    bool is_prepared = tree->group == 0 || tally_group(batch, tree);
    for (uint32_t i = 0; i < tree->node_count && is_prepared; i++) {
        const batch_node *node = &tree->nodes[i];
        object_store *store = store_of(tree, i);
        const bool is_timed = !isinf(timer_of(node, store).delay);
        batch->timer_count += is_timed;
        batch->restored_count += stays_restored(node, store);
        tree->pool->untimed_roots += store->node == 0 && !is_timed;
        is_prepared = htch__store_prepare(world, store, steps | (is_timed ? STEP_TIMER : 0));
    }
    if (!is_prepared || !has_parent) {
        return is_prepared;
    }
    prefab_revision *above = batch->trees[tree->parent].pool->revision;
    return htch__store_prepare(world, htch__revision_store(above, tree->parent_node), STEP_PARENT);
}

/* A pool may have got a timer or an order since its trees were reserved, and the hooks of what is
 * recycled may yet give it either. */
static bool prepare_for_policies(spawn_batch *batch) {
    const bool may_change = batch->victim_list_count > 0;
    for (const batch_pool *pool = batch->pools; pool < batch->pools + batch->pool_count; pool++) {
        const pool_record *record = record_of(batch, pool);
        if (record == NULL) {
            continue;
        }
        const bool is_timed = may_change || !isinf(record->policy.auto_despawn);
        const bool is_ordered = may_change || record->is_ordered;
        batch->timer_count += is_timed ? pool->untimed_roots : 0;
        const uint32_t steps = (is_timed ? STEP_TIMER : 0) | (is_ordered ? STEP_KEEP_ORDER : 0);
        if (!htch__store_prepare(batch->world, &pool->revision->root, steps)) {
            return false;
        }
    }
    return true;
}

/* --- Reserving --- */

static htch_status refuse(pool_record *pool) {
    pool->totals.refused++;
    return FAILURE(HTCH_FULL,
                   "%s is full: the scene and what is live already need more than its max of %u",
                   pool->key, pool->policy.max);
}

static void give_slot(const batch_tree *tree, uint32_t i, slot_ref slot) {
    const object_store *store = slot.page->store;
    tree->nodes[i].slot = htch__slot_index(slot);
    store->pool->pending += store->node == 0;
}

static void reset_object(slot_ref slot) {
    const object_store *store = slot.page->store;
    if (store->layout->has_kept_fields) {
        htch__reset_around_kept_fields(store->layout, htch__slot_object(slot));
    } else {
        memcpy(htch__slot_object(slot), store->template, store->stride);
    }
}

/* A scene's entries jump from pool to pool, which the processor cannot foresee. */
static void prefetch_next_idle(const htch_world *world, const object_store *store) {
    if (store->idle_count > 0) {
        const slot_ref next = htch__slot_at(world, store->idle_top);
        PREFETCH(htch__slot_word(next));
        PREFETCH(htch__slot_object(next));
        PREFETCH(htch__slot_object(next) + store->stride - 1);
    }
}

static htch_status reserve_node(htch_world *world, const batch_tree *tree, uint32_t i) {
    object_store *store = store_of(tree, i);
    slot_ref slot;
    htch_status status = HTCH_OK;
    if (store->idle_count > 0) {
        slot = htch__store_reserve_idle(world, store);
        prefetch_next_idle(world, store);
    } else {
        status = htch__pool_check_size(store->pool, (uint64_t)store->pool->occupied + 1);
        status = status == HTCH_OK ? htch__store_reserve(world, store, &slot) : status;
    }
    if (status != HTCH_OK) {
        return status;
    }
    give_slot(tree, i, slot);
    status = htch__slot_has(slot, SLOT_NO_OBJECT) ? htch__store_fill(world, slot) : HTCH_OK;
    if (status == HTCH_OK) {
        reset_object(slot);
    }
    return status;
}

static void wait_for_room(batch_tree *tree) {
    batch_pool *pool = tree->pool;
    *(pool->waiting_count++ > 0 ? &pool->last_waiting->next_waiting : &pool->first_waiting) = tree;
    pool->last_waiting = tree;
}

static batch_tree *take_waiting(batch_pool *pool) {
    batch_tree *tree = pool->first_waiting;
    pool->first_waiting = tree->next_waiting;
    pool->waiting_count--;
    return tree;
}

typedef enum tree_room {
    ROOM_NOW,
    ROOM_BY_RECYCLING,
    ROOM_NONE,
} tree_room;

static tree_room room_for(const spawn_batch *batch, const batch_tree *tree) {
    const pool_record *pool = record_of(batch, tree->pool);
    if (tree->top != 0 || pool->occupied - pool->replicas < pool->policy.max) {
        return ROOM_NOW;
    }
    const bool may_wait =
        htch__policy_recycles(&pool->policy) && tree->pool->waiting_count < pool->policy.max;
    return may_wait ? ROOM_BY_RECYCLING : ROOM_NONE;
}

static htch_status reserve_objects(spawn_batch *batch, batch_tree *tree, tree_room room) {
    htch_status status = HTCH_OK;
    if (room == ROOM_BY_RECYCLING) {
        wait_for_room(tree);
    }
    for (uint32_t i = room == ROOM_NOW ? 0 : 1; i < tree->node_count && status == HTCH_OK; i++) {
        status = tree->nodes[i].is_absent ? HTCH_OK : reserve_node(batch->world, tree, i);
    }
    return status == HTCH_OK && !prepare_tree(batch, tree) ? HTCH_NO_MEMORY : status;
}

/* `slots` is by node of the prefab. */
static void list_slots(const batch_tree *tree, uint32_t *slots) {
    for (uint32_t i = 0; i < tree->node_count; i++) {
        slots[tree->top + i] = tree->nodes[i].slot;
    }
}

static htch_status write_values(const spawn_batch *batch, batch_tree *tree,
                                const patch_source *values) {
    uint32_t slots[TREE_INSTANCES_MAX];
    list_slots(tree, slots);
    patch_source source = *values;
    source.blueprint = tree->pool->blueprint;
    source.revision = tree->pool->revision;
    source.top = tree->top;
    source.slots = slots;
    source.is_reserved = true;
    return htch__patch_prepare(batch->world, &source, batch->arena, &tree->patch);
}

static htch_status blame(spawn_batch *batch, const batch_tree *tree, htch_status status) {
    if (status != HTCH_OK) {
        batch->culprit = (size_t)(tree - batch->trees);
    }
    return status;
}

/* A bad value is told before a full pool, since it would fail in any world. */
htch_status htch__batch_reserve(spawn_batch *batch, batch_tree *tree, const patch_source *values) {
    batch->world->progress.objects_made++;
    batch->reserved_count = (size_t)(tree - batch->trees) + 1;
    const tree_room room = room_for(batch, tree);
    htch_status status = room != ROOM_NONE ? reserve_objects(batch, tree, room) : HTCH_OK;
    if (status != HTCH_OK) {
        return blame(batch, tree, status);
    }
    status = write_values(batch, tree, values);
    if (status == HTCH_OK && room == ROOM_NONE) {
        return blame(batch, tree, refuse(record_of(batch, tree->pool)));
    }
    return status;
}

/* It goes in reverse, so that the idle stacks end up as they were. */
void htch__batch_release(spawn_batch *batch) {
    htch_world *world = batch->world;
    for (size_t t = batch->reserved_count; t-- > 0;) {
        batch_tree *tree = &batch->trees[t];
        htch__patch_discard(world, &tree->patch);
        for (uint32_t i = tree->node_count; i-- > 0;) {
            const slot_ref slot = htch__slot_or_none(world, tree->nodes[i].slot);
            if (slot.page != NULL) {
                slot.page->store->pool->pending -= slot.page->store->node == 0;
                htch__unreserve(world, slot);
            }
        }
    }
    for (size_t i = 0; i < batch->victim_list_count; i++) {
        htch__victims_spare(world, &batch->victims[i]);
    }
}

/* --- Recycling --- */

static htch_status choose_victims(spawn_batch *batch, const batch_pool *pool, size_t *reused) {
    pool_record *record = record_of(batch, pool);
    const size_t wanted = record->occupied - record->replicas + pool->waiting_count;
    if (wanted <= record->policy.max) {
        return HTCH_OK;
    }
    if (batch->victims == NULL) {
        batch->victims = htch__arena_alloc(batch->arena, batch->pool_count * sizeof(victim_list));
    }
    const size_t count = wanted - record->policy.max;
    uint32_t *slots = htch__arena_alloc(batch->arena, count * sizeof *slots);
    if (batch->victims == NULL || slots == NULL) {
        return HTCH_NO_MEMORY;
    }
    victim_list victims = {.pool = record, .slots = slots, .count = count};
    if (!htch__victims_choose(batch->world, &victims, (slot_ref){0}, pool->waiting_count)) {
        return refuse(record);
    }
    batch->victims[batch->victim_list_count++] = victims;
    *reused = victims.reused_count;
    return HTCH_OK;
}

/* Leaves waiting only as many trees as will get a victim's object. */
static htch_status find_roots(spawn_batch *batch, batch_pool *pool) {
    size_t reused = 0;
    htch_status status = blame(batch, pool->last_waiting, choose_victims(batch, pool, &reused));
    while (status == HTCH_OK && pool->waiting_count > reused) {
        const batch_tree *tree = take_waiting(pool);
        status = blame(batch, tree, reserve_node(batch->world, tree, 0));
    }
    return status;
}

/* The lists of victims are in the order of their pools. */
static void recycle(const spawn_batch *batch) {
    htch__victims_recycle(batch->world, batch->victims, batch->victim_list_count);
    batch_pool *pool = batch->pools;
    for (size_t i = 0; i < batch->victim_list_count; i++) {
        const victim_list *victims = &batch->victims[i];
        while (record_of(batch, pool) != victims->pool) {
            pool++;
        }
        for (size_t reused = 0; reused < victims->reused_count; reused++) {
            const slot_ref slot = htch__slot_at(batch->world, victims->slots[reused]);
            give_slot(take_waiting(pool), 0, slot);
            reset_object(slot);
        }
    }
}

static htch_status prepare_pools(spawn_batch *batch) {
    htch_status status = HTCH_OK;
    for (size_t i = 0; i < batch->pool_count && status == HTCH_OK; i++) {
        batch_pool *pool = &batch->pools[i];
        pool_record *record = record_of(batch, pool);
        if (record != NULL && htch__policy_recycles(&record->policy) && !record->is_ordered) {
            status = htch__order_begin(batch->world, record);
        }
        if (status == HTCH_OK && pool->waiting_count > 0) {
            status = find_roots(batch, pool);
        }
    }
    return status;
}

/* The victims' hooks may spawn too, so the room for timers and groups is promised until they end.
 */
htch_status htch__batch_make_room(spawn_batch *batch) {
    htch_world *world = batch->world;
    const htch_status status = prepare_pools(batch);
    if (status != HTCH_OK) {
        return status;
    }
    if (!prepare_for_policies(batch) || !htch__wheel_reserve(&world->timers, batch->timer_count) ||
        !htch__restored_reserve(world, batch->restored_count)) {
        return HTCH_NO_MEMORY;
    }
    const group_tally *refused = promise_groups(batch);
    if (refused == NULL && batch->victim_list_count > 0) {
        world->timers.promised += batch->timer_count;
        recycle(batch);
        world->timers.promised -= batch->timer_count;
    }
    end_group_promises(batch, refused);
    if (refused != NULL) {
        return HTCH_NO_MEMORY;
    }
    return batch->is_cancelled ? HTCH_CANCELLED : HTCH_OK;
}

/* --- Committing --- */

/* The slot stays pinned until its tree has had its turn to start. */
static void begin_life(htch_world *world, slot_ref slot) {
    const object_store *store = slot.page->store;
    pool_record *pool = store->pool;
    pool->pending -= store->node == 0;
    pool->in_transition--;
    htch__pool_note_live(pool);
    const uint32_t serial = (uint32_t)(++pool->spawned << SLOT_SERIAL_SHIFT);
    *htch__slot_word(slot) = htch__slot_generation(slot) | serial | SLOT_INACTIVE | SLOT_PINNED;
    if (pool->is_ordered) {
        htch__order_append(world, slot);
    }
}

/* A given delay is a whole number of ticks, however far into a tick the clock is, so that a timer
 * which is saved again has not moved. */
static void set_timer(htch_world *world, slot_ref slot, timer_setting timer) {
    if (isinf(timer.delay)) {
        return;
    }
    if (timer.start == TIMER_FROM_NOW) {
        const double into_tick = htch__world_clock(world)->fraction / TICKS_PER_SECOND;
        htch__timer_start(world, slot, timer.delay - into_tick);
    } else {
        const double rounding = timer.start == TIMER_OF_PREFAB ? 0 : 0.5 / TICKS_PER_SECOND;
        htch__timer_park(world, slot, timer.delay + rounding);
    }
}

static void place_node(htch_world *world, const batch_tree *tree, uint32_t i) {
    const slot_ref slot = htch__slot_at(world, tree->nodes[i].slot);
    begin_life(world, slot);
    if (!tree->nodes[i].stays_inactive) {
        htch__slot_mark(slot, SLOT_STARTING);
    }
    if (i > 0) {
        const uint32_t parent = tree->nodes[slot.page->store->layout->parent - tree->top].slot;
        htch__hierarchy_attach(world, slot, htch__slot_at(world, parent));
        htch__slot_mark(slot, SLOT_PREFAB_CHILD);
    }
    if (tree->group != 0) {
        htch__group_join(world, slot, tree->group);
    }
    if (stays_restored(&tree->nodes[i], slot.page->store)) {
        htch__restored_add(world, slot);
    }
    set_timer(world, slot, timer_of(&tree->nodes[i], slot.page->store));
}

static void place_tree(const spawn_batch *batch, const batch_tree *tree) {
    htch_world *world = batch->world;
    for (uint32_t i = 0; i < tree->node_count; i++) {
        if (tree->nodes[i].slot != NO_SLOT) {
            place_node(world, tree, i);
        }
    }
    batch->handles[tree - batch->trees] =
        htch__slot_handle(htch__slot_at(world, tree->nodes[0].slot));
}

static htch_instance resolve_token(void *context, uint64_t token) {
    const spawn_batch *batch = context;
    const batch_tree *tree = &batch->trees[token >> 32];
    if ((uint32_t)token == 0) {
        return batch->handles[token >> 32];
    }
    const uint32_t slot = tree->nodes[(uint32_t)token - tree->top].slot;
    return slot != NO_SLOT ? htch__slot_handle(htch__slot_at(batch->world, slot))
                           : (htch_instance){0};
}

/* Writes what had to wait for other trees. `slots` is by node, and all NO_SLOT before and after. */
static void finish_values(spawn_batch *batch, batch_tree *tree, uint32_t *slots) {
    htch_world *world = batch->world;
    if (tree->patch.first != NULL || tree->pool->blueprint->wires.size > 0) {
        list_slots(tree, slots);
        htch__wire_tree(world, tree->pool->revision, slots);
        htch__patch_apply(world, &tree->patch, slots, resolve_token, batch);
        memset(slots + tree->top, 0, tree->node_count * sizeof *slots);
    }
    /* Adding zero would change the sign of a negative zero. */
    const htch_vec3 offset = batch->offset;
    const bool moves = tree->parent == NO_TREE && (offset.x != 0 || offset.y != 0 || offset.z != 0);
    if (tree->outer == NULL && !moves) {
        return;
    }
    htch_transform *transform = htch__slot_transform(htch__slot_at(world, tree->nodes[0].slot));
    if (tree->outer != NULL) {
        htch__transform_nest(transform, tree->outer);
    }
    if (moves) {
        transform->position = htch__vec3_add(transform->position, offset);
    }
}

static void attach_tree(const spawn_batch *batch, const batch_tree *tree) {
    const htch_world *world = batch->world;
    const batch_tree *above = &batch->trees[tree->parent];
    const uint32_t parent = above->nodes[tree->parent_node - above->top].slot;
    htch__hierarchy_attach(world, htch__slot_at(world, tree->nodes[0].slot),
                           htch__slot_at(world, parent));
}

/* Earlier hooks may have ended, or activated, any part of the tree. */
static void start_tree(htch_world *world, const batch_tree *tree, uint32_t *starting) {
    const prefab_blueprint *blueprint = tree->pool->blueprint;
    const bool starts = !htch__slot_is_dead(htch__slot_at(world, tree->nodes[0].slot));
    size_t count = 0;
    for (uint32_t turn = 0; turn < blueprint->node_count && starts; turn++) {
        const uint32_t i = blueprint->spawn_order[turn] - tree->top;
        if (i < tree->node_count && !tree->nodes[i].is_absent && !tree->nodes[i].stays_inactive &&
            htch__slot_state(htch__slot_at(world, tree->nodes[i].slot)) == SLOT_INACTIVE) {
            starting[count++] = tree->nodes[i].slot;
        }
    }
    htch__activate(world, starting, count);
    for (uint32_t i = 0; i < tree->node_count; i++) {
        if (!tree->nodes[i].is_absent) {
            htch__unpin(world, htch__slot_at(world, tree->nodes[i].slot));
        }
    }
}

/* Deaths are settled after each tree, so that one whose parent a hook has ended never starts. */
void htch__batch_commit(spawn_batch *batch) {
    htch_world *world = batch->world;
    uint32_t slots[TREE_INSTANCES_MAX] = {0};
    for (size_t i = 0; i < batch->tree_count; i++) {
        if (batch->trees[i].pool != NULL) {
            place_tree(batch, &batch->trees[i]);
        }
    }
    for (size_t i = 0; i < batch->tree_count; i++) {
        batch_tree *tree = &batch->trees[batch->attach_order[i]];
        if (tree->pool != NULL) {
            finish_values(batch, tree, slots);
        }
        if (tree->pool != NULL && tree->parent != NO_TREE) {
            attach_tree(batch, tree);
        }
    }
    for (size_t i = 0; i < batch->tree_count; i++) {
        const batch_tree *tree = &batch->trees[batch->start_order[i]];
        if (tree->pool != NULL) {
            start_tree(world, tree, slots);
            htch__settle_deaths(world);
        }
    }
    htch__restored_prune(world);
}
