/* A job is a request that belongs to no one pool and takes several updates, such as the spawn of a
 * scene. Waits, the progress, teardowns and shutdown treat it as they do any other request. */
#ifndef HTCH_WORLD_JOBS_H
#define HTCH_WORLD_JOBS_H

#include "assets/holds.h"
#include "world/state.h"

typedef struct world_job {
    /* Runs in an update after the job was woken, and may end it. Returns true if it stopped with
     * work left. */
    bool (*run)(struct world_job *self, time_budget *budget);
    /* Hears of each teardown, and of shutdown as a teardown with that reason. It runs no game code,
     * and does not end the job. */
    void (*on_teardown)(struct world_job *self, teardown scope);
    /* Adds the assets and pools that it holds to the list. */
    void (*list_holds)(const struct world_job *self, hold_list *list);
    size_t remaining; /* objects that it has still to make, for the progress */

    uint64_t serial;
    list_node link, work_link;
} world_job;

/* The job hears at once of a teardown that is under way and refuses spawns. */
void htch__job_begin(htch_world *world, world_job *job);
void htch__job_wake(htch_world *world, world_job *job);
/* Call it just before the completion. */
void htch__job_end(htch_world *world, world_job *job);

/* A kind of work for base/scheduler.h. Its context is the world. */
bool htch__jobs_run(void *world, time_budget *share);
void htch__jobs_tell_teardown(htch_world *world, teardown scope);
/* Each job counts for `weight` objects beside its own. */
uint64_t htch__jobs_remaining(const htch_world *world, uint64_t weight);

#endif
