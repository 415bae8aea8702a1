/* The synchronous spawns, and two short cuts past the general path. Both take an idle object of a
 * prefab with no children, and neither can fail: whatever is wrong, or needs memory, goes the long
 * way.
 *
 * A plain spawn only copies the template. A lone one may also have a timer, a group, kept fields
 * and hooks. */
#include <string.h>

#include "base/limits.h"
#include "base/sanitizer.h"
#include "base/transform.h"
#include "world/activate.h"
#include "world/birth.h"
#include "world/despawn.h"
#include "world/each.h"
#include "world/hooks.h"
#include "world/policy.h"
#include "world/recycle_order.h"
#include "world/spawn.h"
#include "world/timers.h"

/* Far enough ahead for an object to arrive from memory: in a batch, and in separate calls. */
#define PREFETCH_DISTANCE 32
#define BURST_DISTANCE 4

static ALWAYS_INLINE slot_ref next_idle(const htch_world *world, const object_store *store) {
    return htch__slot_at(&world->pages, store->idle_top[-1]);
}

static ALWAYS_INLINE void prefetch_slot(const htch_world *world, uint32_t index, size_t stride) {
    const slot_ref slot = htch__slot_at(&world->pages, index);
    const uint8_t *object = slot.page->objects + slot.row * stride;
    PREFETCH(htch__slot_word(slot));
    if (slot.page->timers != NULL) {
        PREFETCH(&slot.page->timers[slot.row]);
    }
    PREFETCH(object);
    PREFETCH(object + stride / 2);
    PREFETCH(object + stride - 1);
}

/* The slot is the next idle one. Returns its object, which is not reset yet. */
static ALWAYS_INLINE uint8_t *take_idle(object_store *store, slot_ref slot, slot_state state,
                                        htch_instance *out) {
    const uint32_t stride = store->layout->stride;
    uint8_t *object = slot.page->objects + (size_t)slot.row * stride;
    uint64_t *word = htch__slot_word(slot);
    const uint64_t generation = *word & SLOT_GENERATION_MASK;
    const uint32_t index = *--store->idle_top;
    *word = generation | htch__count_birth(store->pool) | state;
    if (out != NULL) {
        out->id = generation | index;
    }
    htch__unpoison(object, stride);
    return object;
}

/* --- Plain --- */

/* For a call that the world allows. */
static ALWAYS_INLINE object_store *copy_only_store_of(const htch_world *world, htch_pool pool) {
    if (UNLIKELY(world->fast_path_blockers != 0 || pool.id - 1 >= world->pool_count)) {
        return NULL;
    }
    return world->pools[pool.id - 1]->copy_only_store;
}

static ALWAYS_INLINE object_store *copy_only_store(const htch_world *world, htch_pool pool) {
    return UNLIKELY(!htch__world_is_open(world, CALL_CHANGE)) ? NULL
                                                              : copy_only_store_of(world, pool);
}

static ALWAYS_INLINE uint32_t float_bits(const float *number) {
    uint32_t bits;
    memcpy(&bits, number, sizeof bits);
    return bits;
}

static ALWAYS_INLINE uint64_t double_bits(const double *number) {
    uint64_t bits;
    memcpy(&bits, number, sizeof bits);
    return bits;
}

/* Bits compare faster than numbers; a negative zero only takes the longer way. Each field is read
 * alone, because a wider read would wait for the caller's stores to finish. */
static ALWAYS_INLINE bool is_plain(const htch_spawn_desc *desc) {
    const htch_quat *turn = &desc->rotation;
    const uint32_t rotation =
        float_bits(&turn->x) | float_bits(&turn->y) | float_bits(&turn->z) | float_bits(&turn->w);
    const uint64_t times =
        double_bits(&desc->memory_release_ttl) | double_bits(&desc->auto_despawn);
    return (times | desc->parent.id | rotation | desc->group) == 0 && desc->init == NULL &&
           !desc->inactive;
}

static ALWAYS_INLINE void copy_both_ends(uint8_t *to, const uint8_t *from, size_t size,
                                         size_t end) {
    memcpy(to, from, end);
    memcpy(to + size - end, from + size - end, end);
}

/* A call to memcpy would cost a third of the spawn, and every store shows. `size` is over 16. */
static ALWAYS_INLINE void copy_bytes(uint8_t *to, const uint8_t *from, size_t size) {
    if (size <= 32) {
        copy_both_ends(to, from, size, 16);
    } else if (size <= 64) {
        copy_both_ends(to, from, size, 32);
    } else if (size <= 96) {
        copy_both_ends(to, from, size, 48);
    } else if (size <= 128) {
        copy_both_ends(to, from, size, 64);
    } else {
        copy_both_ends(to, from, size, LARGEST_PLAIN_OBJECT / 2);
    }
}

static ALWAYS_INLINE void spawn_plainly(htch_world *world, object_store *store, htch_vec3 position,
                                        htch_instance *out) {
    const slot_ref slot = next_idle(world, store);
    htch__set_add(&slot.page->active, slot.row);
    uint8_t *object = take_idle(store, slot, SLOT_ACTIVE, out);

    /* An object starts with its position, which is written only once. */
    const uint8_t *template = store->layout->template;
    const size_t rest = store->layout->stride - sizeof position;
    const htch_transform *given = (const void *)template;
    htch_transform *transform = (void *)object;
    transform->position = htch__vec3_add(position, given->position);
    copy_bytes(object + sizeof position, template + sizeof position, rest);
}

/* --- Lone --- */

static object_store *childless_store(const htch_world *world, htch_pool id) {
    if (htch__world_check(world, CALL_CHANGE, "htch_spawn") != HTCH_OK ||
        (world->fast_path_blockers & ~(uint32_t)BLOCKER_VISITING) != 0 ||
        world->hook_depth >= HOOK_DEPTH_MAX) {
        return NULL;
    }
    const pool_record *pool = htch__pool_at(world, id);
    object_store *store = pool != NULL ? pool->childless_store : NULL;
    return store != NULL && htch__store_has_idle(store) ? store : NULL;
}

static bool is_lone(const htch_spawn_desc *desc) {
    return desc->parent.id == 0 && !desc->inactive && desc->memory_release_ttl >= 0 &&
           desc->auto_despawn >= 0;
}

static bool has_all_it_needs(const htch_world *world, const slot_page *page, uint32_t group,
                             bool is_timed) {
    const pool_record *pool = page->store->pool;
    const bool recycles = htch__policy_recycles(&pool->policy);
    return (!is_timed || (page->timers != NULL && htch__wheel_has_room(&world->timers))) &&
           (group == 0 || page->groups != NULL) &&
           (!recycles || (pool->is_ordered && page->order != NULL));
}

static void start_with_hooks(htch_world *world, slot_ref slot, const htch_spawn_desc *desc) {
    const uint32_t index = htch__slot_index(slot);
    htch__slot_mark(slot, SLOT_PINNED);
    if (desc->init != NULL) {
        htch__hooks_init(world, slot, desc, 0);
    }
    if (htch__slot_state(slot) == SLOT_INACTIVE) {
        htch__activate_tree(world, &index, 1);
    }
    htch__unpin(world, slot);
    htch__settle_deaths(world);
}

static bool spawn_alone(htch_world *world, object_store *store, const htch_spawn_desc *desc,
                        htch_instance *out) {
    pool_record *pool = store->pool;
    const slot_ref slot = next_idle(world, store);
    const double delay = desc->auto_despawn != 0 ? desc->auto_despawn : pool->policy.auto_despawn;
    if (!has_all_it_needs(world, slot.page, desc->group, !isinf(delay))) {
        return false;
    }
    const object_layout *layout = store->layout;
    /* Spawns come in bursts. */
    if (htch__store_idle_count(store) > BURST_DISTANCE) {
        prefetch_slot(world, store->idle_top[-1 - BURST_DISTANCE], layout->stride);
    }
    const bool has_hooks = desc->init != NULL || layout->has_on_spawn || layout->has_on_despawn;
    uint8_t *object = take_idle(store, slot, has_hooks ? SLOT_INACTIVE : SLOT_ACTIVE, out);
    htch__reset_object(layout, object);
    htch__transform_place((void *)object, desc->position, desc->rotation);
    htch__join_group(slot, desc->group);
    htch__adopt_ttl(pool, desc);
    if (!isinf(delay)) {
        (void)htch__wheel_reserve(&world->timers, 1);
        htch__timer_set(world, slot, delay, false);
    }
    if (pool->is_ordered) {
        htch__order_append(world, slot);
    }
    if (has_hooks) {
        start_with_hooks(world, slot, desc);
    } else {
        htch__show_to_visits(world, slot);
    }
    return true;
}

static NOINLINE htch_status spawn_one(htch_world *world, htch_pool pool,
                                      const htch_spawn_desc *desc, htch_instance *out,
                                      const char *function) {
    object_store *store = is_lone(desc) ? childless_store(world, pool) : NULL;
    if (store != NULL && spawn_alone(world, store, desc, out)) {
        return HTCH_OK;
    }
    return htch__spawn_generally(world, pool, desc, 1, NULL, out, function);
}

/* Apart, so that the plain path needs no stack. */
static NOINLINE htch_status spawn_one_at(htch_world *world, htch_pool pool, float x, float y,
                                         float z, htch_instance *out) {
    return spawn_one(world, pool, &(htch_spawn_desc){.position = {x, y, z}}, out, "htch_spawn_at");
}

/* --- The calls --- */

htch_status htch_spawn_at(htch_world *world, htch_pool pool, htch_vec3 position,
                          htch_instance *out) {
    object_store *store = copy_only_store(world, pool);
    if (UNLIKELY(store == NULL || !htch__store_has_idle(store))) {
        return spawn_one_at(world, pool, position.x, position.y, position.z, out);
    }
    spawn_plainly(world, store, position, out);
    return HTCH_OK;
}

htch_status htch_spawn(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                       htch_instance *out) {
    desc = htch__desc_or_defaults(desc);
    object_store *store = copy_only_store(world, pool);
    if (UNLIKELY(store == NULL || !htch__store_has_idle(store) || !is_plain(desc))) {
        return spawn_one(world, pool, desc, out, __func__);
    }
    spawn_plainly(world, store, desc->position, out);
    return HTCH_OK;
}

htch_status htch_spawn_many(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                            size_t count, const htch_vec3 *positions, htch_instance *out) {
    desc = htch__desc_or_defaults(desc);
    const bool is_allowed = htch__world_check(world, CALL_CHANGE, __func__) == HTCH_OK;
    object_store *store = is_allowed ? copy_only_store_of(world, pool) : NULL;
    if (store == NULL || htch__store_idle_count(store) < count || !is_plain(desc)) {
        return htch__spawn_generally(world, pool, desc, count, positions, out, __func__);
    }
    const uint32_t *ahead = store->idle_top;
    for (size_t i = 0, fetched = 0; i < count; i++) {
        for (; fetched < count && fetched <= i + PREFETCH_DISTANCE; fetched++) {
            prefetch_slot(world, *--ahead, store->layout->stride);
        }
        spawn_plainly(world, store, positions != NULL ? positions[i] : desc->position,
                      out != NULL ? &out[i] : NULL);
    }
    return HTCH_OK;
}
