/* Any spawn, of any number of trees. It first does all that can fail: it finds room, gets every
 * object, and makes sure of every side array and timer. Then it recycles, and then the instances
 * come alive. */
#ifndef HTCH_WORLD_SPAWN_JOB_H
#define HTCH_WORLD_SPAWN_JOB_H

#include "world/revision.h"
#include "world/slot_list.h"

typedef struct spawn_job {
    htch_world *world;
    pool_revision *revision;
    htch_spawn_desc desc;
    size_t count;
    const htch_vec3 *positions; /* or NULL */
    htch_instance *out;         /* or NULL */
    bool is_replica;            /* no timers, no `max`, and only a server may end it */

    /* The job's own. */
    pool_record *pool;
    uint32_t nodes;      /* in each tree that it gets objects for */
    double auto_despawn; /* of a root */
    size_t timer_count, victim_count, reused_count;
    uint32_t *members; /* `nodes` for each tree; the first roots are victims' slots */
    uint32_t *victims;
    uint32_t *starting; /* one tree, as it is activated */
} spawn_job;

/* In each the pool is loaded, and the desc and its parent have been checked. */
htch_status htch__job_spawn(spawn_job *job);
/* Takes one root's slot and leaves it pending. This one works on a pool that is still loading. */
htch_status htch__job_reserve(spawn_job *job, slot_ref *out);
/* Brings that slot alive. On failure it is still pending. */
htch_status htch__job_complete(spawn_job *job, slot_ref root);

#endif
