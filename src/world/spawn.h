/* What every spawn checks, and the synchronous spawn that takes no short cut. */
#ifndef HTCH_WORLD_SPAWN_H
#define HTCH_WORLD_SPAWN_H

#include "world/pool/table.h"

/* Checks the call, the pool, the desc and its parent, and that no teardown forbids the spawn. */
htch_status htch__spawn_check(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                              const char *function, pool_record **out);

htch_status htch__spawn_generally(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                                  size_t count, const htch_vec3 *positions, htch_instance *out,
                                  const char *function);

static inline const htch_spawn_desc *htch__desc_or_defaults(const htch_spawn_desc *desc) {
    static const htch_spawn_desc defaults = {0};
    return desc != NULL ? desc : &defaults;
}

#endif
