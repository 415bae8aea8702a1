#include "world/spawn.h"

#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/sanitizer.h"
#include "base/transform.h"
#include "world/birth.h"
#include "world/instance.h"
#include "world/pool_load.h"
#include "world/teardown.h"

/* Far enough ahead for an object to arrive from memory. */
#define PREFETCH_DISTANCE 16

/* --- The general path --- */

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
    job->version = pool->version;
    return htch__job_spawn(job);
}

static NOINLINE htch_status spawn_generally(htch_world *world, htch_pool pool,
                                            const htch_spawn_desc *desc, size_t count,
                                            const htch_vec3 *positions, htch_instance *out,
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

/* --- The fast path: an idle object, with no hook, timer, group or relative --- */

/* The pool's stock, if `count` such spawns can be taken straight from it. */
static ALWAYS_INLINE object_stock *quick_stock(const htch_world *world, htch_pool pool,
                                               size_t count) {
    if (UNLIKELY(!htch__world_is_open(world, CALL_CHANGE) || world->detours != 0 ||
                 pool.id - 1 >= world->pool_count)) {
        return NULL;
    }
    object_stock *stock = world->pools[pool.id - 1]->quick;
    return stock != NULL && htch__stock_idle_count(stock) >= count ? stock : NULL;
}

static ALWAYS_INLINE bool is_plain(const htch_spawn_desc *desc) {
    return desc->init == NULL && desc->parent.id == 0 && desc->memory_release_ttl == 0 &&
           desc->auto_despawn == 0 && desc->group == 0 && !desc->inactive;
}

static ALWAYS_INLINE htch_transform *spawn_plainly(htch_world *world, object_stock *stock,
                                                   htch_instance *out) {
    const uint32_t index = *--stock->idle_top;
    const slot_ref slot = htch__slot_at(&world->pages, index);
    uint64_t *word = htch__slot_word(slot);
    const uint64_t generation = *word & SLOT_GENERATION_MASK;
    *word = generation | htch__count_birth(stock->pool) | SLOT_ACTIVE;
    htch__set_add(&slot.page->active, slot.row);
    if (out != NULL) {
        out->id = generation | index;
    }
    const object_layout *layout = stock->layout;
    void *object = slot.page->objects + (size_t)slot.row * layout->stride;
    htch__unpoison(object, layout->stride);
    memcpy(object, layout->template, layout->stride);
    return object;
}

htch_status htch_spawn_at(htch_world *world, htch_pool pool, htch_vec3 position,
                          htch_instance *out) {
    object_stock *stock = quick_stock(world, pool, 1);
    if (UNLIKELY(stock == NULL)) {
        return spawn_generally(world, pool, htch__desc_or_defaults(NULL), 1, &position, out,
                               __func__);
    }
    htch__transform_place(spawn_plainly(world, stock, out), position, (htch_quat){0});
    return HTCH_OK;
}

htch_status htch_spawn(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                       htch_instance *out) {
    desc = htch__desc_or_defaults(desc);
    object_stock *stock = quick_stock(world, pool, 1);
    if (UNLIKELY(stock == NULL || !is_plain(desc))) {
        return spawn_generally(world, pool, desc, 1, NULL, out, __func__);
    }
    htch__transform_place(spawn_plainly(world, stock, out), desc->position, desc->rotation);
    return HTCH_OK;
}

static void prefetch_object(const htch_world *world, const object_stock *stock, uint32_t index) {
    const slot_ref slot = htch__slot_at(&world->pages, index);
    const uint8_t *object = htch__slot_object(slot);
    PREFETCH(object);
    PREFETCH(object + stock->layout->stride - 1);
}

htch_status htch_spawn_many(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                            size_t count, const htch_vec3 *positions, htch_instance *out) {
    desc = htch__desc_or_defaults(desc);
    object_stock *stock = quick_stock(world, pool, count);
    if (stock == NULL || !is_plain(desc)) {
        return spawn_generally(world, pool, desc, count, positions, out, __func__);
    }
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) {
            prefetch_object(world, stock, stock->idle_top[-1 - PREFETCH_DISTANCE]);
        }
        htch_transform *transform = spawn_plainly(world, stock, out != NULL ? &out[i] : NULL);
        htch__transform_place(transform, positions != NULL ? positions[i] : desc->position,
                              desc->rotation);
    }
    return HTCH_OK;
}
