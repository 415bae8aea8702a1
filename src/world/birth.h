/* The part of a spawn that cannot fail: its slots become instances, and their hooks run. */
#ifndef HTCH_WORLD_BIRTH_H
#define HTCH_WORLD_BIRTH_H

#include <string.h>

#include "world/spawn_job.h"

/* The auto-despawn of one node of the job's trees, or HTCH_FOREVER. */
static inline double htch__birth_delay(const spawn_job *job, uint32_t node) {
    if (job->is_replica) {
        return HTCH_FOREVER;
    }
    return node == 0 ? job->auto_despawn : job->revision->blueprint.nodes[node].auto_despawn;
}

/* Counts one more instance, and returns the serial bits for its word. */
static inline uint64_t htch__count_birth(pool_record *pool) {
    if (UNLIKELY(++pool->live > pool->peak)) {
        pool->peak = pool->live;
    }
    return (uint32_t)(++pool->spawned << SLOT_SERIAL_SHIFT);
}

static inline void htch__reset_object(const object_layout *layout, uint8_t *object) {
    for (uint32_t i = 0; i < layout->reset_count; i++) {
        const byte_span span = layout->resets[i];
        memcpy(object + span.offset, layout->template + span.offset, span.size);
    }
}

static inline void htch__join_group(slot_ref slot, uint32_t group) {
    if (group != 0) {
        slot.page->groups[slot.row] = group;
        htch__slot_mark(slot, SLOT_GROUPED);
    }
}

static inline void htch__adopt_ttl(pool_record *pool, const htch_spawn_desc *desc) {
    if (desc->memory_release_ttl != 0) {
        pool->spawn_ttl = desc->memory_release_ttl;
    }
}

void htch__birth(const spawn_job *job);
/* Gives a taken slot its group and its parent, so that it can be cancelled through either. */
void htch__birth_pending(const spawn_job *job, slot_ref slot);

#endif
