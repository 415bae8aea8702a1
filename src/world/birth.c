#include "world/birth.h"

#include "world/activate.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/hooks.h"
#include "world/lifetime.h"
#include "world/recycle_order.h"
#include "world/timers.h"

static void join_parent(const spawn_job *job, slot_ref root) {
    if (job->desc.parent.id != 0) {
        htch__hierarchy_attach(job->world, root,
                               htch__slot_of(&job->world->pages, job->desc.parent));
    }
}

void htch__birth_pending(const spawn_job *job, slot_ref slot) {
    htch__slot_set_state(slot, SLOT_PENDING);
    htch__join_group(slot, job->desc.group);
    join_parent(job, slot);
    job->pool->pending++;
    htch__pool_note_use(job->world, job->pool);
}

static void give_life(const spawn_job *job, slot_ref slot, uint32_t node) {
    pool_record *pool = slot.page->store->pool;
    uint64_t *word = htch__slot_word(slot);
    pool->in_transition--;
    *word &= SLOT_GENERATION_MASK | SLOT_RELATED;
    *word |= htch__count_birth(pool) | SLOT_PINNED | SLOT_INACTIVE;
    if (job->is_replica) {
        *word |= SLOT_REPLICA;
        pool->replicas++;
    }
    htch__reset_object(slot.page->store->layout, htch__slot_object(slot));
    htch__join_group(slot, job->desc.group);
    /* The clock stands still during a call, so a timer set now counts from the activation. A child
     * may miss that, if a hook ends its root first. */
    const double delay = htch__birth_delay(job, node);
    if (!isinf(delay)) {
        htch__timer_set(job->world, slot, delay, job->desc.inactive || node != 0);
    }
}

static void place_tree(const spawn_job *job, size_t tree) {
    htch_world *world = job->world;
    const uint32_t *members = job->members + tree * job->nodes;
    const slot_ref root = htch__slot_at(&world->pages, members[0]);
    if (htch__slot_state(root) == SLOT_PENDING) {
        job->pool->pending--;
    } else {
        join_parent(job, root);
    }
    give_life(job, root, 0);
    const htch_vec3 position = job->positions != NULL ? job->positions[tree] : job->desc.position;
    htch__transform_place(htch__slot_transform(root), position, job->desc.rotation);
    if (job->pool->is_ordered && !job->is_replica) {
        htch__order_append(world, root);
    }
    for (uint32_t node = 1; node < job->nodes; node++) {
        const slot_ref child = htch__slot_at(&world->pages, members[node]);
        const uint32_t parent = members[job->revision->blueprint.nodes[node].parent];
        give_life(job, child, node);
        htch__hierarchy_attach(world, child, htch__slot_at(&world->pages, parent));
        htch__slot_mark(child, SLOT_BRANCH);
    }
    if (job->out != NULL) {
        job->out[tree] = htch__slot_handle(root);
    }
}

static bool is_inactive(const htch_world *world, uint32_t index) {
    return htch__slot_state(htch__slot_at(&world->pages, index)) == SLOT_INACTIVE;
}

/* Earlier hooks may have ended, or activated, any part of the tree. */
static size_t list_starting(const spawn_job *job, const uint32_t *members) {
    const htch_world *world = job->world;
    const bool has_lost_root = htch__slot_is_dead(htch__slot_at(&world->pages, members[0]));
    size_t count = 0;
    for (uint32_t i = 0; i < job->nodes; i++) {
        const uint32_t member = members[job->revision->blueprint.spawn_order[i]];
        if (!has_lost_root && is_inactive(world, member)) {
            job->starting[count++] = member;
        }
    }
    return count;
}

static void start_tree(const spawn_job *job, size_t tree) {
    htch_world *world = job->world;
    const uint32_t *members = job->members + tree * job->nodes;
    const slot_ref root = htch__slot_at(&world->pages, members[0]);
    if (job->desc.init != NULL && htch__slot_is_live(root)) {
        htch__hooks_init(world, root, &job->desc, tree);
    }
    if (!job->desc.inactive) {
        htch__activate_tree(world, job->starting, list_starting(job, members));
    }
    for (uint32_t node = 0; node < job->nodes; node++) {
        htch__unpin(world, htch__slot_at(&world->pages, members[node]));
    }
}

void htch__birth(const spawn_job *job) {
    for (size_t tree = 0; tree < job->count; tree++) {
        place_tree(job, tree);
    }
    htch__pool_note_use(job->world, job->pool);
    for (size_t tree = 0; tree < job->count; tree++) {
        start_tree(job, tree);
    }
    htch__settle_deaths(job->world);
}
