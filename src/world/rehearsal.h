/* What a pool would make of a prefab, found without loading anything: for checks and schemas. */
#ifndef HTCH_WORLD_REHEARSAL_H
#define HTCH_WORLD_REHEARSAL_H

#include "prefab/json_schema.h"
#include "prefab/layout.h"
#include "prefab/reading.h"

/* Lays the prefab out with the world's components, and tells `reading->faults` all that is wrong.
 * `reading` is only set up, and is freed here. A prefab that has loaded need not be read again, but
 * then no reference is told. On failure there is nothing to free. */
htch_status htch__rehearse_prefab(htch_world *world, prefab_reading *reading, const char *key,
                                  bool may_use_cache, prefab_blueprint *out);

/* A blueprint for a prefab of which nothing is known: it has every component, and any child. */
htch_status htch__rehearse_unknown(htch_world *world, prefab_blueprint *out);

/* The `max` that the pool of `key` would have. */
uint32_t htch__rehearse_max(const htch_world *world, const char *key,
                            const prefab_blueprint *blueprint);

/* All of the world that its files depend on. */
schema_world htch__rehearse_schema(const htch_world *world);

#endif
