#include "world/spawn.h"

#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "world/instance.h"
#include "world/pool_load.h"
#include "world/spawn_job.h"
#include "world/teardown.h"

htch_status htch__spawn_check(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                              const char *function, pool_record **out) {
    htch_status status = htch__world_check_request(world, function);
    if (status == HTCH_OK) {
        status = htch__pool_lookup_root(world, pool, out);
    }
    if (status == HTCH_OK) {
        status = htch__check_time(desc->memory_release_ttl, "memory_release_ttl");
    }
    if (status == HTCH_OK) {
        status = htch__check_time(desc->auto_despawn, "auto_despawn");
    }
    if (status == HTCH_OK && world->teardown_count > 0) {
        status = htch__teardown_check_spawn(world, *out, desc->group);
    }
    slot_ref parent;
    if (status == HTCH_OK && desc->parent.id != 0 &&
        htch__instance_live_or_pending(world, desc->parent, &parent) != HTCH_OK) {
        status = FAILURE(HTCH_STALE, "%s: the spawn's parent has ended", (*out)->key);
    }
    return status;
}

static htch_status check_and_spawn(spawn_job *job, htch_pool id, const char *function) {
    htch_world *world = job->world;
    pool_record *pool = NULL;
    const htch_status status = htch__spawn_check(world, id, &job->desc, function, &pool);
    if (status != HTCH_OK) {
        return status;
    }
    slot_ref parent;
    if (job->desc.parent.id != 0 &&
        htch__instance_live(world, job->desc.parent, &parent) != HTCH_OK) {
        return FAILURE(HTCH_NOT_LOADED,
                       "%s: the spawn's parent is still pending; use "
                       "htch_spawn_async, which waits for it",
                       pool->key);
    }
    if (job->count > POOL_OBJECTS_MAX) {
        return htch__pool_check_size(pool, job->count);
    }
    if (job->count == 0) {
        return HTCH_OK;
    }
    const htch_status loaded =
        htch__pool_is_loaded(pool) ? HTCH_OK : htch__load_from_cache(world, pool);
    if (loaded != HTCH_OK) {
        return loaded;
    }
    job->revision = pool->revision;
    return htch__job_spawn(job);
}

htch_status htch__spawn_generally(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                                  size_t count, const htch_vec3 *positions, htch_instance *out,
                                  const char *function) {
    spawn_job job = {
        .world = world, .desc = *desc, .count = count, .positions = positions, .out = out};
    const htch_status status = check_and_spawn(&job, pool, function);
    /* A count past the limit is no array's length. */
    if (status != HTCH_OK && out != NULL && count <= POOL_OBJECTS_MAX) {
        memset(out, 0, count * sizeof *out);
    }
    return status;
}
