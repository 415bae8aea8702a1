/* All of a spawn that can fail: it finds room, gets every object, and then recycles. */
#ifndef HTCH_WORLD_RESERVATION_H
#define HTCH_WORLD_RESERVATION_H

#include "world/state.h"

typedef struct spawn_job {
    htch_world *world;
    object_store *store; /* of the roots */
    const htch_spawn_desc *desc;
    uint32_t steps;
    uint32_t pending_root; /* the slot that an async spawn took earlier, or NO_SLOT */
    double auto_despawn;   /* with STEP_TIMER */
    size_t count;
    htch_vec3 position;
    const htch_vec3 *positions; /* If it is not NULL, each stands in for `position`. */
    htch_instance *out;         /* or NULL */
} spawn_job;

static ALWAYS_INLINE uint32_t htch__job_nodes(const spawn_job *job) {
    return (job->steps & STEP_CHILDREN) != 0 ? job->store->revision->blueprint.node_count : 1;
}

static inline slot_ref htch__job_parent(const spawn_job *job) {
    const bool has_parent = (job->steps & STEP_PARENT) != 0;
    return has_parent ? htch__slot_of(job->world, job->desc->parent) : (slot_ref){0};
}

/* --- Recycling, for a spawn and for a batch alike --- */

/* The instances of one pool that make way for new ones. */
typedef struct victim_list {
    pool_record *pool;
    uint32_t *slots;
    size_t count;
    size_t reused_count; /* So many of their objects will serve the new instances. */
} victim_list;

/* Fills `slots` with the earliest `count` that may go, for `roots` new instances under `parent` (or
 * none). False if there are too few, and the list is then empty. No instance is changed. */
bool htch__victims_choose(const htch_world *world, victim_list *victims, slot_ref parent,
                          size_t roots);
/* Ends the victims of all the lists, hooks and all, even inside another hook. Each list's first
 * `reused_count` slots are then those of reserved objects. */
void htch__victims_recycle(htch_world *world, victim_list *lists, size_t list_count);
/* For a spawn that has failed and given its objects back. */
void htch__victims_spare(htch_world *world, const victim_list *victims);

/* Gives back a reserved slot, whose object stays idle. */
void htch__unreserve(htch_world *world, slot_ref slot);

/* --- One spawn --- */

/* What a spawn has taken and been promised so far. */
typedef struct reservation {
    const spawn_job *job;
    uint32_t nodes;
    uint32_t *members;   /* `nodes` for each tree; NO_SLOT until reserved */
    victim_list victims; /* The first roots will be the objects that these leave. */
} reservation;

/* Gives how many instances must make way for the job, or why it has no room. */
htch_status htch__count_victims(const spawn_job *job, size_t *out);
/* Fills `members` with reserved slots. After a failure nothing is left reserved. */
htch_status htch__reserve(reservation *taken);

#endif
