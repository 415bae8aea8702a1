/* The start of a life. Every kind of spawn is one routine, which takes the steps that the pool's
 * plan and the call's desc ask for. */
#ifndef HTCH_WORLD_SPAWN_H
#define HTCH_WORLD_SPAWN_H

#include <string.h>

#include "world/pool/table.h"

/* Bits compare faster than numbers, and a negative zero only takes a needless step. Each field is
 * read alone, because a wider read would wait for the caller's stores to finish. */
static ALWAYS_INLINE uint32_t htch__float_bits(const float *number) {
    uint32_t bits;
    memcpy(&bits, number, sizeof bits);
    return bits;
}

static ALWAYS_INLINE uint64_t htch__double_bits(const double *number) {
    uint64_t bits;
    memcpy(&bits, number, sizeof bits);
    return bits;
}

/* A spawn acts on a member of its desc only if the member's step is set here. */
static ALWAYS_INLINE uint32_t htch__steps_of(const htch_spawn_desc *desc) {
    const htch_quat *turn = &desc->rotation;
    const uint32_t rotation = htch__float_bits(&turn->x) | htch__float_bits(&turn->y) |
                              htch__float_bits(&turn->z) | htch__float_bits(&turn->w);
    uint32_t steps = htch__double_bits(&desc->auto_despawn) != 0 ? STEP_TIMER : 0;
    steps |= rotation != 0 ? STEP_ROTATE : 0;
    steps |= desc->group != 0 ? STEP_GROUP : 0;
    steps |= desc->parent.id != 0 ? STEP_PARENT : 0;
    steps |= desc->init != NULL ? STEP_INIT : 0;
    steps |= desc->inactive ? STEP_STAY_INACTIVE : 0;
    return steps | (htch__double_bits(&desc->memory_release_ttl) != 0 ? STEP_SET_TTL : 0);
}

static inline const htch_spawn_desc *htch__desc_or_defaults(const htch_spawn_desc *desc) {
    static const htch_spawn_desc defaults = {0};
    return desc != NULL ? desc : &defaults;
}

/* Checks the call, the pool, the desc and its parent, and that no teardown forbids the spawn. */
htch_status htch__spawn_check(const htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                              const char *function, pool_record **out);

/* Whether that check plainly could not fail, given that the pool's plan has a store. */
static ALWAYS_INLINE bool htch__spawn_precheck(const htch_world *world, htch_pool pool,
                                               const htch_spawn_desc *desc, uint32_t steps) {
    return htch__world_is_open(world, CALL_CHANGE) && world->blockers == 0 &&
           pool.id - 1 < world->pool_count && (steps & STEP_PARENT) == 0 &&
           ((steps & STEP_TIMER) == 0 || desc->auto_despawn >= 0) &&
           ((steps & STEP_SET_TTL) == 0 || desc->memory_release_ttl >= 0);
}

/* These are for calls that have been checked. `steps` are the desc's. */

/* Both take a root's slot and leave it pending: in a pool that is loading, and in a loaded one. */
htch_status htch__spawn_waiting(htch_world *world, pool_record *pool, const htch_spawn_desc *desc,
                                uint32_t steps, htch_instance *out);
htch_status htch__spawn_pending(htch_world *world, pool_record *pool, const htch_spawn_desc *desc,
                                uint32_t steps, htch_instance *out);
/* Brings that slot alive. On failure it is still pending. */
htch_status htch__spawn_complete(htch_world *world, slot_ref root, const htch_spawn_desc *desc,
                                 uint32_t steps);
/* Spawns an inactive tree that has no timers, ignores `max`, and that only a server may end. */
htch_status htch__spawn_replica(htch_world *world, pool_record *pool, htch_instance *out);

/* Copies the template over all of the object but the fields that it keeps between lives. */
void htch__reset_around_kept_fields(const object_layout *layout, uint8_t *object);

#endif
