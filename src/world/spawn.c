/* A spawn has two halves. *Preparing*, in reservation.c, does all that can fail: it finds room,
 * makes sure of every side array, timer and object, and then recycles. *Committing* cannot fail:
 * the objects are reset and placed, and then their hooks run.
 *
 * In a warm pool there is seldom anything to prepare, so a spawn first asks whether it is ready,
 * and if so commits at once with objects from the top of the idle stacks. A spawn with no steps at
 * all is copy-only, and the public calls commit that one in line. */
#include "world/spawn.h"

#include "base/error.h"
#include "base/limits.h"
#include "world/activation.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/loading.h"
#include "world/reservation.h"
#include "world/revision.h"
#include "world/slot_list.h"
#include "world/teardown.h"
#include "world/wires.h"

/* A batch fetches this far ahead, which is enough for an object to arrive from memory. */
#define PREFETCH_DISTANCE 32

/* With any of these, game code runs before the instance becomes active. */
#define STEPS_STAGED (STEP_INIT | STEP_STAY_INACTIVE | STEP_START_IN_TURN)

/* An async spawn takes these steps when it is asked for, so that it can be cancelled through its
 * group or its parent. */
#define STEPS_OF_REQUEST (STEP_GROUP | STEP_PARENT | STEP_SET_TTL)

/* The routine is also compiled for just these sets of steps, which games take most often. The
 * compiler then drops the tests for all the others. */
#define STEPS_OF_EFFECT (STEP_TIMER | STEP_ON_SPAWN)
#define STEPS_OF_DECAL STEP_KEEP_ORDER
#define STEPS_OF_TREE (STEP_CHILDREN | STEP_ON_SPAWN)

static ALWAYS_INLINE spawn_job make_job(htch_world *world, object_store *store,
                                        const htch_spawn_desc *desc, uint32_t steps) {
    spawn_job job = {.world = world,
                     .store = store,
                     .desc = desc,
                     .steps = steps | STEP_MIND_VISITS,
                     .count = 1};
    if ((steps & STEP_TIMER) != 0) {
        job.auto_despawn =
            desc->auto_despawn != 0 ? desc->auto_despawn : store->pool->policy.auto_despawn;
        job.steps &= job.auto_despawn < HTCH_FOREVER ? UINT32_MAX : ~(uint32_t)STEP_TIMER;
    }
    return job;
}

/* --- Committing --- */

static ALWAYS_INLINE void copy_both_ends(uint8_t *to, const uint8_t *from, size_t size,
                                         size_t end) {
    memcpy(to, from, end);
    memcpy(to + size - end, from + size - end, end);
}

/* A call to memcpy would cost a third of the spawn, so this copies two overlapping blocks of a
 * fixed size, the smallest that cover the object. `size` is over 16. */
static ALWAYS_INLINE void copy_bytes(uint8_t *to, const uint8_t *from, size_t size) {
    if (size <= 64) {
        if (size <= 32) {
            copy_both_ends(to, from, size, 16);
        } else {
            copy_both_ends(to, from, size, 32);
        }
    } else if (size <= 96) {
        copy_both_ends(to, from, size, 48);
    } else if (size <= 128) {
        copy_both_ends(to, from, size, 64);
    } else {
        copy_both_ends(to, from, size, LARGEST_SHORT_RESET / 2);
    }
}

NOINLINE void htch__reset_around_kept_fields(const object_layout *layout, uint8_t *object) {
    for (uint32_t i = 0; i < layout->reset_count; i++) {
        const byte_span span = layout->resets[i];
        memcpy(object + span.offset, layout->template + span.offset, span.size);
    }
}

/* An object starts with its position, which is written only once. */
static ALWAYS_INLINE void reset_object(const object_store *store, slot_ref slot, bool is_long,
                                       htch_vec3 position) {
    const uint8_t *template = store->template;
    const size_t rest = store->stride - sizeof position;
    uint8_t *object = slot.page->objects + (size_t)slot.row * store->stride;
    htch_transform *transform = (void *)object;
    if (UNLIKELY(is_long)) {
        htch__reset_around_kept_fields(store->layout, object);
        transform->position = position;
    } else {
        transform->position = position;
        copy_bytes(object + sizeof position, template + sizeof position, rest);
    }
}

static ALWAYS_INLINE htch_vec3 prefab_position(const object_store *store) {
    return ((const htch_transform *)(const void *)store->template)->position;
}

/* Counts one more instance, and gives the low half of its word. */
static ALWAYS_INLINE uint32_t count_spawn(pool_record *pool, bool is_reserved, uint32_t steps) {
    if (is_reserved) {
        pool->in_transition--;
        htch__pool_note_live(pool);
    } else {
        pool->occupied++;
        htch__pool_note_both(pool);
    }
    uint64_t marks = ++pool->spawned << SLOT_SERIAL_SHIFT;
    marks |= (steps & STEPS_STAGED) != 0 ? SLOT_INACTIVE : SLOT_ACTIVE;
    marks |= (steps & (STEPS_STAGED | STEP_ON_SPAWN)) != 0 ? SLOT_PINNED : 0;
    marks |= (steps & STEPS_STAGED) != 0 && (steps & STEP_STAY_INACTIVE) == 0 ? SLOT_STARTING : 0;
    if (UNLIKELY((steps & STEP_BE_REPLICA) != 0)) {
        marks |= SLOT_REPLICA;
        pool->replicas++;
    }
    return (uint32_t)marks;
}

/* Makes slot `index` live, and gives its handle. Unless it was reserved, it is the top idle one. */
static ALWAYS_INLINE htch_instance begin_life(htch_world *world, object_store *store,
                                              uint32_t index, bool is_reserved, uint32_t steps,
                                              uint64_t marks) {
    marks |= count_spawn(store->pool, is_reserved, steps);
    const slot_ref slot = htch__slot_at(world, index);
    const uint64_t word = *htch__slot_word(slot);
    if (is_reserved) {
        marks |= word & (SLOT_RELATED | SLOT_GROUPED);
    } else {
        htch__store_take(store, slot);
    }
    /* It is written whole. A later read of the whole word would wait for a write of half of it. */
    *htch__slot_word(slot) = (word & SLOT_GENERATION_MASK) + marks;
    if ((steps & STEP_MIND_VISITS) == 0) {
        htch__set_add(&slot.page->active, slot.row);
    } else if ((steps & STEPS_STAGED) == 0) {
        htch__show_to_visits(world, slot);
    }
    return (htch_instance){(word & SLOT_GENERATION_MASK) | index};
}

/* A child may miss its activation, if a hook ends its root first, so its timer waits for that. */
static void time_child(htch_world *world, slot_ref child, uint32_t steps) {
    const double delay = child.page->store->layout->auto_despawn;
    if (isinf(delay) || (steps & STEP_BE_REPLICA) != 0) {
        return;
    }
    if ((steps & STEPS_STAGED) != 0) {
        htch__timer_park(world, child, delay);
    } else {
        htch__timer_start(world, child, delay);
    }
}

/* `members` has the tree's slots, and the place before it can be borrowed. */
static ALWAYS_INLINE void place_children(htch_world *world, const prefab_revision *revision,
                                         uint32_t *members, bool are_reserved, uint32_t steps) {
    object_store *children = revision->children;
    const size_t count = revision->blueprint.node_count - 1;
    uint32_t *by_number = members - 1;
    const uint32_t borrowed = by_number[0];
    by_number[0] = NO_SLOT;
    for (size_t i = 0; i < count; i++) {
        object_store *store = &children[i];
        const slot_ref child = htch__slot_at(world, members[i + 1]);
        (void)begin_life(world, store, members[i + 1], are_reserved, steps,
                         SLOT_RELATED | SLOT_PREFAB_CHILD);
        hierarchy_links *links = htch__links_of(child);
        links->parent = by_number[store->relatives.parent];
        links->first_child = by_number[store->relatives.first_child];
        links->previous_sibling = by_number[store->relatives.previous_sibling];
        links->next_sibling = by_number[store->relatives.next_sibling];
        reset_object(store, child, store->has_long_reset, prefab_position(store));
        if (!are_reserved && UNLIKELY(store->pool->occupied == 1)) {
            htch__pool_became_occupied(world, store->pool);
        }
    }
    by_number[0] = borrowed;
}

static NOINLINE void enlist_children(htch_world *world, const uint32_t *members, uint32_t steps) {
    const slot_ref root = htch__slot_at(world, members[0]);
    const uint32_t group = htch__slot_group(world, root);
    for (uint32_t node = 1; node < root.page->store->revision->blueprint.node_count; node++) {
        const slot_ref child = htch__slot_at(world, members[node]);
        if (group != 0) {
            htch__group_join(world, child, group);
        }
        time_child(world, child, steps);
    }
}

static ALWAYS_INLINE void place_tree(const spawn_job *job, slot_ref root, uint32_t *members,
                                     bool are_reserved) {
    const prefab_revision *revision = job->store->revision;
    place_children(job->world, revision, members, are_reserved, job->steps);
    if (UNLIKELY(htch__slot_has(root, SLOT_RELATED))) {
        htch__hierarchy_append(job->world, htch__links_of(root), members[1]);
    } else {
        htch__slot_mark(root, SLOT_RELATED);
        *htch__links_of(root) = (hierarchy_links){.first_child = members[1]};
    }
    if ((job->steps & STEP_GROUP) != 0 || revision->child_timers > 0) {
        enlist_children(job->world, members, job->steps);
    }
}

static ALWAYS_INLINE void enlist(const spawn_job *job, slot_ref root) {
    if ((job->steps & STEP_GROUP) != 0 && !htch__slot_has(root, SLOT_GROUPED)) {
        htch__group_join(job->world, root, job->desc->group);
    }
    if ((job->steps & STEP_PARENT) != 0) {
        htch__hierarchy_attach(job->world, root, htch__job_parent(job));
    }
    if ((job->steps & STEP_SET_TTL) != 0 && job->desc->memory_release_ttl != 0) {
        job->store->pool->spawn_ttl = job->desc->memory_release_ttl;
    }
}

static ALWAYS_INLINE slot_ref place_root(const spawn_job *job, uint32_t index, bool is_reserved,
                                         size_t tree) {
    htch_world *world = job->world;
    const uint32_t steps = job->steps;
    const slot_ref root = htch__slot_at(world, index);
    const htch_instance handle = begin_life(world, job->store, index, is_reserved, steps, 0);
    if (job->out != NULL) {
        job->out[tree] = handle;
    }
    const htch_vec3 asked = job->positions != NULL ? job->positions[tree] : job->position;
    const htch_vec3 own = prefab_position(job->store);
    reset_object(job->store, root, (steps & STEP_LONG_RESET) != 0, htch__vec3_add(asked, own));
    if ((steps & STEP_ROTATE) != 0) {
        htch__slot_transform(root)->position = own;
        htch__transform_place(htch__slot_transform(root), asked, job->desc->rotation);
    }
    if ((steps & STEP_FIRST_USE) != 0 && !is_reserved) {
        htch__pool_became_occupied(world, job->store->pool);
    }
    if ((steps & STEPS_OF_REQUEST) != 0) {
        enlist(job, root);
    }
    if ((steps & STEP_KEEP_ORDER) != 0) {
        htch__order_append(world, root);
    }
    /* The clock stands still during a call, so a timer set now counts from the activation. */
    if ((steps & (STEP_TIMER | STEP_STAY_INACTIVE)) == STEP_TIMER) {
        htch__timer_start(world, root, job->auto_despawn);
    } else if ((steps & STEP_TIMER) != 0) {
        htch__timer_park(world, root, job->auto_despawn);
    }
    return root;
}

/* Runs a placed tree's `init` and hooks. `starting` has room for its slots. */
static NOINLINE void start_tree(htch_world *world, const htch_spawn_desc *desc, uint32_t steps,
                                const uint32_t *members, uint32_t *starting, size_t tree) {
    const slot_ref root = htch__slot_at(world, members[0]);
    const prefab_blueprint *blueprint = &root.page->store->revision->blueprint;
    if ((steps & STEP_INIT) != 0 && htch__slot_is_live(root)) {
        htch__hooks_init(world, root, desc, tree);
    }
    /* Earlier hooks may have ended, or activated, any part of the tree. */
    const bool is_staged = (steps & STEPS_STAGED) != 0;
    const bool starts = (steps & STEP_STAY_INACTIVE) == 0 && !htch__slot_is_dead(root);
    size_t count = 0;
    for (uint32_t i = 0; i < blueprint->node_count && starts; i++) {
        const uint32_t member = members[blueprint->spawn_order[i]];
        if (!is_staged || htch__slot_state(htch__slot_at(world, member)) == SLOT_INACTIVE) {
            starting[count++] = member;
        }
    }
    if (is_staged) {
        htch__activate(world, starting, count);
    } else {
        htch__announce(world, starting, count, false);
    }
    for (uint32_t node = 0; node < blueprint->node_count; node++) {
        htch__unpin(world, htch__slot_at(world, members[node]));
    }
}

typedef enum object_source {
    FROM_IDLE,         /* There is one tree, and its slots are the top idle ones. */
    FROM_PENDING_ROOT, /* The same, but its root is pending. */
    FROM_RESERVED,
} object_source;

/* `members` has each tree's slots. It has room for one more tree's, and one place before them. */
static ALWAYS_INLINE void commit(const spawn_job *job, uint32_t *members, object_source source) {
    htch_world *world = job->world;
    const size_t nodes = htch__job_nodes(job);
    slot_ref root;
    size_t placed = 0;
    do {
        root = place_root(job, members[placed * nodes], source != FROM_IDLE, placed);
        if ((job->steps & STEP_CHILDREN) != 0) {
            place_tree(job, root, &members[placed * nodes], source == FROM_RESERVED);
        }
    } while (++placed < job->count);
    if ((job->steps & (STEPS_STAGED | STEP_ON_SPAWN | STEP_WIRE)) == 0 &&
        world->replicators == NULL) {
        return;
    }
    if ((job->steps & (STEPS_STAGED | STEP_CHILDREN | STEP_WIRE)) == 0 &&
        world->replicators == NULL) {
        /* This is one active object, and its on_spawn hooks are all that is left. */
        htch__hooks_run(world, root, job->store->on_spawn, HTCH_REASON_NONE);
        htch__unpin(world, root);
    } else {
        for (size_t tree = 0; (job->steps & STEP_WIRE) != 0 && tree < job->count; tree++) {
            htch__wire_tree(world, job->store->revision, &members[tree * nodes]);
        }
        for (size_t tree = 0; tree < job->count; tree++) {
            start_tree(world, job->desc, job->steps, &members[tree * nodes],
                       &members[job->count * nodes], tree);
        }
    }
    htch__settle_deaths(world);
}

/* The slot is reserved. */
static ALWAYS_INLINE void leave_pending(const spawn_job *job, slot_ref slot) {
    htch__slot_set_state(slot, SLOT_PENDING);
    job->store->pool->pending++;
    *job->out = htch__slot_handle(slot);
    if ((job->steps & STEPS_OF_REQUEST) != 0) {
        enlist(job, slot);
    }
}

/* --- Spawns that need preparing --- */

static htch_status prepare_and_commit(spawn_job *job, size_t victim_count) {
    reservation taken = {.job = job, .nodes = htch__job_nodes(job)};
    const size_t slots = (job->count + 1) * taken.nodes;
    slot_list list;
    if (!htch__slot_list_init(&list, job->world->allocator, 1 + slots + victim_count)) {
        return HTCH_NO_MEMORY;
    }
    memset(list.slots, 0, (1 + slots) * sizeof(uint32_t));
    taken.members = list.slots + 1;
    taken.members[0] = job->pending_root;
    taken.victims = (victim_list){job->store->pool, taken.members + slots, victim_count, 0};
    const htch_status status = htch__reserve(&taken);
    if (!job->store->pool->is_ordered) {
        /* A victim's hook may have turned recycling off. */
        job->steps &= ~(uint32_t)STEP_KEEP_ORDER;
    }
    if (status == HTCH_OK && (job->steps & STEP_STAY_PENDING) != 0) {
        leave_pending(job, htch__slot_at(job->world, taken.members[0]));
    } else if (status == HTCH_OK) {
        job->store->pool->pending -= job->pending_root != NO_SLOT;
        commit(job, taken.members, FROM_RESERVED);
    }
    htch__slot_list_free(&list, job->world->allocator);
    return status;
}

static NOINLINE htch_status spawn_with_preparation(spawn_job job) {
    /* Hooks run before the commit, and might change the caller's desc. */
    const htch_spawn_desc desc = *job.desc;
    job.desc = &desc;
    size_t victim_count = 0;
    htch_status status = htch__count_victims(&job, &victim_count);
    if (status == HTCH_OK) {
        status = prepare_and_commit(&job, victim_count);
    }
    if (status != HTCH_OK && job.out != NULL) {
        memset(job.out, 0, job.count * sizeof *job.out);
    }
    return status;
}

/* --- Seeing that there is nothing to prepare --- */

/* Lists the slot that each child would take, after the root's place in `members`. */
static ALWAYS_INLINE bool are_children_ready(const prefab_revision *revision, uint32_t steps,
                                             uint32_t *members) {
    const size_t nodes = revision->blueprint.node_count;
    const uint32_t needed = STEP_CHILDREN | (steps & STEP_GROUP);
    if (2 * nodes >= SHORT_SLOT_LIST) {
        return false;
    }
    const object_store *store = revision->children;
    for (size_t node = 1; node < nodes; node++, store++) {
        if (store->idle_count == 0 || (needed & ~store->prepared_steps) != 0) {
            return false;
        }
        members[node] = store->idle_top;
    }
    return true;
}

/* Whether one tree has all that it needs, but perhaps for its root's object. */
static ALWAYS_INLINE bool is_prepared(const spawn_job *job, uint32_t *members) {
    const htch_world *world = job->world;
    const uint32_t steps = job->steps;
    if ((steps & ~job->store->prepared_steps) != 0) {
        return false;
    }
    if ((steps & (STEP_TIMER | STEP_CHILDREN | STEP_GROUP | STEP_PARENT)) == 0) {
        return true;
    }
    const prefab_revision *revision = job->store->revision;
    const size_t timers = revision->child_timers + ((steps & STEP_TIMER) != 0);
    return htch__wheel_has_room(&world->timers, timers) &&
           ((steps & STEP_CHILDREN) == 0 || are_children_ready(revision, steps, members)) &&
           ((steps & STEP_GROUP) == 0 ||
            htch__keyed_has_room(&world->groups, htch__job_nodes(job))) &&
           ((steps & STEP_PARENT) == 0 ||
            (htch__job_parent(job).page->store->prepared_steps & STEP_PARENT) != 0);
}

/* Gives the slot of the root's idle object, if need be from a victim whose death is quiet. */
static ALWAYS_INLINE uint32_t find_idle_root(const spawn_job *job) {
    if (job->store->idle_count > 0) {
        return job->store->idle_top;
    }
    pool_record *pool = job->store->pool;
    const uint32_t oldest = pool->oldest;
    if ((job->steps & (STEP_KEEP_ORDER | STEP_PARENT)) != STEP_KEEP_ORDER || oldest == NO_SLOT ||
        pool->occupied < pool->policy.max || pool->occupied == 1 || pool->is_recycling) {
        return NO_SLOT;
    }
    const slot_ref victim = htch__slot_at(job->world, oldest);
    if (htch__can_end_quietly(victim, SLOT_ORDERED)) {
        pool->totals.recycled++;
        htch__end_quietly(job->world, victim, htch__slot_handle(victim), SLOT_ORDERED);
        pool->occupied--;
    } else if (htch__can_end_quietly(victim, SLOT_LISTED)) {
        pool->totals.recycled++;
        htch__despawn(job->world, victim, htch__death_for(HTCH_REASON_RECYCLED));
    } else {
        return NO_SLOT;
    }
    return oldest;
}

/* Spawns one tree if it needs no preparing. For FROM_PENDING_ROOT, the root has its object. */
static ALWAYS_INLINE bool try_spawn(const spawn_job *job, object_source source) {
    uint32_t list[SHORT_SLOT_LIST];
    if (UNLIKELY(!is_prepared(job, list + 1))) {
        return false;
    }
    list[0] = NO_SLOT;
    list[1] = source == FROM_IDLE ? find_idle_root(job) : job->pending_root;
    if (UNLIKELY(list[1] == NO_SLOT)) {
        return false;
    }
    job->store->pool->pending -= source == FROM_PENDING_ROOT;
    commit(job, list + 1, source);
    return true;
}

/* --- Async spawns and replicas --- */

static NOINLINE htch_status take_pending_slot(htch_world *world, pool_record *pool,
                                              const htch_spawn_desc *desc, uint32_t steps,
                                              htch_instance *out) {
    spawn_job job = make_job(world, &pool->revision->root, desc, steps | STEP_STAY_PENDING);
    job.out = out;
    if (!is_prepared(&job, NULL) || find_idle_root(&job) == NO_SLOT) {
        return spawn_with_preparation(job);
    }
    leave_pending(&job, htch__store_reserve_idle(world, job.store));
    return HTCH_OK;
}

htch_status htch__spawn_waiting(htch_world *world, pool_record *pool, const htch_spawn_desc *desc,
                                uint32_t steps, htch_instance *out) {
    const htch_status status = take_pending_slot(world, pool, desc, steps & STEPS_OF_REQUEST, out);
    pool->totals.waited += status == HTCH_OK;
    return status;
}

htch_status htch__spawn_pending(htch_world *world, pool_record *pool, const htch_spawn_desc *desc,
                                uint32_t steps, htch_instance *out) {
    steps &= STEPS_OF_REQUEST;
    steps |= pool->plan.steps & (STEP_KEEP_ORDER | STEP_FIND_ROOM | STEP_FIRST_USE);
    if (steps != 0 || pool->store->idle_count == 0) {
        return take_pending_slot(world, pool, desc, steps, out);
    }
    pool->occupied++;
    htch__pool_note_occupied(pool);
    const uint32_t index = pool->store->idle_top;
    const slot_ref slot = htch__store_pop(world, pool->store);
    const htch_instance handle = {htch__slot_generation(slot) | index};
    /* The update that completes the spawn writes the whole object. */
    PREFETCH(htch__slot_object(slot));
    PREFETCH(htch__slot_object(slot) + pool->store->stride - 1);
    pool->in_transition++;
    pool->pending++;
    *out = handle;
    *htch__slot_word(slot) = (handle.id & SLOT_GENERATION_MASK) | SLOT_PENDING;
    return HTCH_OK;
}

static ALWAYS_INLINE spawn_job make_completion(htch_world *world, slot_ref root,
                                               const htch_spawn_desc *desc, uint32_t steps) {
    spawn_job job = make_job(world, root.page->store, desc, steps);
    job.position = desc->position;
    job.pending_root = htch__slot_index(root);
    return job;
}

static NOINLINE htch_status complete_any(htch_world *world, slot_ref root,
                                         const htch_spawn_desc *desc, uint32_t steps) {
    const spawn_job job = make_completion(world, root, desc, steps);
    if (!htch__slot_has(root, SLOT_NO_OBJECT) && try_spawn(&job, FROM_PENDING_ROOT)) {
        return HTCH_OK;
    }
    return spawn_with_preparation(job);
}

htch_status htch__spawn_complete(htch_world *world, slot_ref root, const htch_spawn_desc *desc,
                                 uint32_t steps) {
    const object_store *store = root.page->store;
    steps &= ~(uint32_t)(STEP_PARENT | STEP_SET_TTL);
    steps |= (store->pool->plan.steps & ~(uint32_t)STEPS_OF_PREFAB) | store->revision->steps;
    if ((steps & ~(uint32_t)STEPS_OF_EFFECT) == 0 && !htch__slot_has(root, SLOT_NO_OBJECT)) {
        const spawn_job job = make_completion(world, root, desc, steps & STEPS_OF_EFFECT);
        if (try_spawn(&job, FROM_PENDING_ROOT)) {
            return HTCH_OK;
        }
    }
    return complete_any(world, root, desc, steps);
}

htch_status htch__spawn_replica(htch_world *world, pool_record *pool, htch_instance *out) {
    htch__pool_ignore_max(world, pool);
    const uint32_t steps = pool->revision->steps | STEP_STAY_INACTIVE | STEP_BE_REPLICA;
    spawn_job job = make_job(world, pool->store, htch__desc_or_defaults(NULL), steps);
    job.out = out;
    return spawn_with_preparation(job);
}

/* --- The calls --- */

htch_status htch__spawn_check(const htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                              const char *function, pool_record **out) {
    htch_status status = htch__pool_for_request(world, pool, function, out);
    if (status == HTCH_OK) {
        status = htch__check_time(desc->memory_release_ttl, "memory_release_ttl");
    }
    if (status == HTCH_OK) {
        status = htch__check_time(desc->auto_despawn, "auto_despawn");
    }
    if (status == HTCH_OK && (world->blockers & BLOCKER_TEARDOWN) != 0) {
        status = htch__teardown_check_spawn(world, *out, desc->group);
    }
    slot_ref parent;
    if (status == HTCH_OK && desc->parent.id != 0 &&
        htch__instance_find(world, desc->parent, NEED_LIVE_OR_PENDING, &parent) != HTCH_OK) {
        status = FAILURE(HTCH_STALE, "%s: the spawn's parent has ended", (*out)->key);
    }
    return status;
}

static htch_status check_now(htch_world *world, pool_record *pool, const htch_spawn_desc *desc,
                             size_t count) {
    const slot_ref parent =
        desc->parent.id != 0 ? htch__slot_of(world, desc->parent) : (slot_ref){0};
    if (parent.page != NULL && !htch__slot_is_live(parent)) {
        return FAILURE(HTCH_NOT_LOADED,
                       "%s: the spawn's parent is still pending; use htch_spawn_async, which waits "
                       "for it",
                       pool->key);
    }
    htch_status status = htch__pool_check_size(pool, count);
    if (status == HTCH_OK && count > 0) {
        status = htch__load_from_cache(world, pool);
        pool->totals.not_loaded += status == HTCH_NOT_LOADED;
    }
    return status == HTCH_OK && count > 0 ? htch__hooks_check_depth(world) : status;
}

/* Does all the checks of a synchronous spawn, and loads the pool from the cache if it must. */
static NOINLINE htch_status check_slowly(htch_world *world, htch_pool id,
                                         const htch_spawn_desc *desc, size_t count,
                                         htch_instance *out, const char *function) {
    pool_record *pool = NULL;
    htch_status status = htch__spawn_check(world, id, desc, function, &pool);
    if (status == HTCH_OK) {
        status = check_now(world, pool, desc, count);
    }
    /* A count past the limit is a mistake, and `out` cannot be trusted to be that long. */
    if (status != HTCH_OK && out != NULL && count <= POOL_OBJECTS_MAX) {
        memset(out, 0, count * sizeof *out);
    }
    return status;
}

static NOINLINE htch_status spawn_any(htch_world *world, const pool_record *pool,
                                      const htch_spawn_desc *desc, htch_instance *out,
                                      uint32_t steps, htch_vec3 at) {
    spawn_job job = make_job(world, pool->store, desc, steps);
    job.position = at;
    job.out = out;
    return try_spawn(&job, FROM_IDLE) ? HTCH_OK : spawn_with_preparation(job);
}

/* `steps` are all among `possible`, which is a constant. */
static ALWAYS_INLINE htch_status spawn_some(htch_world *world, const pool_record *pool,
                                            const htch_spawn_desc *desc, htch_instance *out,
                                            uint32_t steps, htch_vec3 at, uint32_t possible) {
    spawn_job job = make_job(world, pool->plan.store, desc, steps & possible);
    job.position = at;
    job.out = out;
    if (UNLIKELY(!try_spawn(&job, FROM_IDLE))) {
        return spawn_any(world, pool, desc, out, steps, at);
    }
    return HTCH_OK;
}

static NOINLINE htch_status spawn_effect(htch_world *world, const pool_record *pool,
                                         const htch_spawn_desc *desc, htch_instance *out,
                                         uint32_t steps, htch_vec3 at) {
    return spawn_some(world, pool, desc, out, steps, at, STEPS_OF_EFFECT);
}

static NOINLINE htch_status spawn_decal(htch_world *world, const pool_record *pool,
                                        const htch_spawn_desc *desc, htch_instance *out,
                                        uint32_t steps, htch_vec3 at) {
    return spawn_some(world, pool, desc, out, steps, at, STEPS_OF_DECAL);
}

static NOINLINE htch_status spawn_tree(htch_world *world, const pool_record *pool,
                                       const htch_spawn_desc *desc, htch_instance *out,
                                       uint32_t steps, htch_vec3 at) {
    return spawn_some(world, pool, desc, out, steps, at, STEPS_OF_TREE);
}

static NOINLINE htch_status check_and_spawn(htch_world *world, htch_pool id,
                                            const htch_spawn_desc *desc, htch_instance *out,
                                            const char *function, htch_vec3 at) {
    const htch_status status = check_slowly(world, id, desc, 1, out, function);
    if (status != HTCH_OK) {
        return status;
    }
    const pool_record *pool = htch__pool_at(world, id);
    return spawn_any(world, pool, desc, out, htch__steps_of(desc) | pool->plan.steps, at);
}

static ALWAYS_INLINE void spawn_copy(htch_world *world, object_store *store, htch_vec3 position,
                                     htch_instance *out) {
    const spawn_job job = {.world = world, .store = store, .position = position, .out = out};
    (void)place_root(&job, store->idle_top, false, 0);
}

/* This is the one place that chooses how a single spawn goes. `steps` are the desc's. */
static ALWAYS_INLINE htch_status spawn(htch_world *world, htch_pool id, const htch_spawn_desc *desc,
                                       htch_instance *out, uint32_t steps, const char *function,
                                       htch_vec3 at) {
    if (UNLIKELY(!htch__spawn_precheck(world, id, desc, steps))) {
        return check_and_spawn(world, id, desc, out, function, at);
    }
    const pool_record *pool = world->pools[id.id - 1];
    object_store *store = pool->plan.copy_only;
    if (steps == 0 && store != NULL && store->idle_count > 0 && world->visits.depth == 0) {
        spawn_copy(world, store, at, out);
        return HTCH_OK;
    }
    if (UNLIKELY(pool->plan.store == NULL || world->hook_depth >= HOOK_DEPTH_MAX)) {
        return check_and_spawn(world, id, desc, out, function, at);
    }
    steps |= pool->plan.steps;
    if ((steps & ~(uint32_t)STEPS_OF_EFFECT) == 0) {
        return spawn_effect(world, pool, desc, out, steps, at);
    }
    if ((steps & ~(uint32_t)STEPS_OF_DECAL) == 0) {
        return spawn_decal(world, pool, desc, out, steps, at);
    }
    if ((steps & ~(uint32_t)STEPS_OF_TREE) == 0) {
        return spawn_tree(world, pool, desc, out, steps, at);
    }
    return spawn_any(world, pool, desc, out, steps, at);
}

htch_status htch_spawn_at(htch_world *world, htch_pool pool, htch_vec3 position,
                          htch_instance *out) {
    return spawn(world, pool, htch__desc_or_defaults(NULL), out, 0, __func__, position);
}

htch_status htch_spawn(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                       htch_instance *out) {
    desc = htch__desc_or_defaults(desc);
    return spawn(world, pool, desc, out, htch__steps_of(desc), __func__, desc->position);
}

/* Returns the idle slot under this one. */
static ALWAYS_INLINE uint32_t prefetch_idle(const htch_world *world, uint32_t index) {
    const slot_ref slot = htch__slot_at(world, index);
    const uint8_t *object = htch__slot_object(slot);
    const size_t stride = slot.page->store->stride;
    PREFETCH(object);
    PREFETCH(object + stride / 2);
    PREFETCH(object + stride - 1);
    return htch__slot_next(slot);
}

static void spawn_copies(const spawn_job *job) {
    uint32_t ahead = job->store->idle_top;
    for (size_t i = 0, fetched = 0; i < job->count; i++) {
        for (; fetched < job->count && fetched <= i + PREFETCH_DISTANCE; fetched++) {
            ahead = prefetch_idle(job->world, ahead);
        }
        spawn_copy(job->world, job->store,
                   job->positions != NULL ? job->positions[i] : job->position,
                   job->out != NULL ? &job->out[i] : NULL);
    }
}

htch_status htch_spawn_many(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                            size_t count, const htch_vec3 *positions, htch_instance *out) {
    desc = htch__desc_or_defaults(desc);
    const htch_status status = check_slowly(world, pool, desc, count, out, __func__);
    if (status != HTCH_OK || count == 0) {
        return status;
    }
    const pool_record *record = htch__pool_at(world, pool);
    uint32_t steps = htch__steps_of(desc) | record->plan.steps;
    steps |= (steps & STEP_ON_SPAWN) != 0 ? STEP_START_IN_TURN : 0;
    spawn_job job = make_job(world, record->store, desc, steps);
    job.count = count;
    job.position = desc->position;
    job.positions = positions;
    job.out = out;
    if (steps != 0 || record->store->idle_count < count || world->visits.depth > 0) {
        return spawn_with_preparation(job);
    }
    spawn_copies(&job);
    return HTCH_OK;
}
