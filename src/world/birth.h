/* The part of a spawn that cannot fail: its slots become instances, and their hooks run. */
#ifndef HTCH_WORLD_BIRTH_H
#define HTCH_WORLD_BIRTH_H

#include "world/spawn_job.h"

/* The auto-despawn of one node of the job's trees, or HTCH_FOREVER. */
static inline double htch__birth_delay(const spawn_job *job, uint32_t node) {
    if (job->is_replica) {
        return HTCH_FOREVER;
    }
    return node == 0 ? job->auto_despawn : job->version->blueprint.nodes[node].auto_despawn;
}

/* Counts one more instance, and returns the serial bits for its word. */
static inline uint64_t htch__count_birth(pool_record *pool) {
    pool->live++;
    pool->peak = pool->live > pool->peak ? pool->live : pool->peak;
    return (uint32_t)(++pool->spawned << SLOT_SERIAL_SHIFT);
}

void htch__birth(const spawn_job *job);
/* Gives a taken slot its group and its parent, so that it can be cancelled through either. */
void htch__birth_pending(const spawn_job *job, slot_ref slot);

#endif
