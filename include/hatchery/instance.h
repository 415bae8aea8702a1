/** @file
 * Instances: spawning, despawning, timers and the hierarchy.
 */
#ifndef HATCHERY_INSTANCE_H
#define HATCHERY_INSTANCE_H

#include <hatchery/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct htch_vec3 {
    float x, y, z;
} htch_vec3;

typedef struct htch_quat {
    float x, y, z, w;
} htch_quat;

/** Local to the parent, if there is one. */
typedef struct htch_transform {
    htch_vec3 position;
    htch_quat rotation;
    htch_vec3 scale;
} htch_transform;

typedef struct htch_spawn_event {
    htch_world *world;
    htch_pool pool;
    htch_status status;
    const char *error;      /**< NULL on success; good during the completion. */
    htch_instance instance; /**< The handle that the spawn returned; dead on failure. */
    size_t index;           /**< In htch_spawn_many(). */
} htch_spawn_event;

typedef struct htch_spawn_desc {
    /** Runs once the instance is placed, before the `on_spawn` hooks. */
    void (*init)(const htch_spawn_event *event, void *user);
    /** Async only. Without one, a failure is logged. */
    void (*on_complete)(const htch_spawn_event *event, void *user);
    void *user;
    htch_instance parent;
    double memory_release_ttl; /**< Becomes the pool's TTL. */
    double auto_despawn;       /**< For this spawn alone, counted from activation. */
    uint32_t group;            /**< For htch_despawn_group(). */
    int priority;              /**< Async only: of the load. */
    htch_quat rotation;        /**< Applied to the prefab's own. All zeros is no rotation. */
    bool inactive;             /**< Stop before `on_spawn`, until htch_activate(). */
    htch_vec3 position;        /**< Added to the prefab's own. */
} htch_spawn_desc;

/** Gives a pending handle at once, loads what is needed, and brings the instance alive in a later
 * update. HTCH_OK promises exactly one completion, which tells of a load that fails. A loaded pool
 * with no room returns HTCH_FULL. The pool owns the object, and htch_despawn() cancels the request.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_spawn_async(htch_world *world, htch_pool pool,
                                      const htch_spawn_desc *desc, htch_instance *out);

/** Spawns now. It never waits: it returns HTCH_NOT_LOADED unless the prefab and its links are in
 * the cache, HTCH_FULL with no room, and HTCH_HOOK_FAILED if `on_create` fails. The pool owns the
 * object. `*out` is written before `init` and `on_spawn` run.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_spawn(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                                htch_instance *out);

/** Does and returns the same as htch_spawn() with only a position.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_spawn_at(htch_world *world, htch_pool pool, htch_vec3 position,
                                   htch_instance *out);

/** Spawns `count` instances or none, with the statuses of htch_spawn(). `positions` and `out` are
 * NULL or hold `count` items; a position stands in for the desc's. All of `out` is written before
 * the first `init` or `on_spawn`. Call from: top level or a callback. */
HTCH_API htch_status htch_spawn_many(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                                     size_t count, const htch_vec3 *positions, htch_instance *out);

/** Runs `on_spawn` for an inactive instance and its prefab's children, and starts their timers.
 * Returns HTCH_INVALID if it is active already. Call from: top level or a callback. */
HTCH_API htch_status htch_activate(htch_world *world, htch_instance instance);

/** Ends an instance and its children, or cancels a pending spawn. The object goes back to its pool.
 * Returns HTCH_STALE if it has ended already. Call from: top level or a callback. */
HTCH_API htch_status htch_despawn(htch_world *world, htch_instance instance);

/** Replaces the instance's timer with one that counts from now; 0 ends it in the next update, and
 * HTCH_FOREVER removes the timer. Returns HTCH_INVALID for a negative delay.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_despawn_after(htch_world *world, htch_instance instance, double delay);

/** Does and returns the same as htch_despawn(), but the object is destroyed, not reused.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_discard(htch_world *world, htch_instance instance);

/** Despawns each in turn, skips those that have ended, and returns how many it ended.
 * Call from: top level or a callback. */
HTCH_API size_t htch_despawn_many(htch_world *world, const htch_instance *instances, size_t count);

/** Ends a group's instances and pending spawns, and returns how many matched. While it runs, a new
 * spawn in the group is HTCH_CANCELLED. Group 0 matches nothing.
 * Call from: top level or a callback. */
HTCH_API size_t htch_despawn_group(htch_world *world, uint32_t group);

/** Does and returns the same as htch_despawn_group(), for one pool.
 * Call from: top level or a callback. */
HTCH_API size_t htch_despawn_pool(htch_world *world, htch_pool pool);

/** Does and returns the same as htch_despawn_group(), for the whole world.
 * Call from: top level or a callback. */
HTCH_API size_t htch_despawn_all(htch_world *world);

typedef enum htch_state {
    HTCH_DEAD = 0,
    HTCH_PENDING,
    HTCH_INACTIVE,
    HTCH_ACTIVE,
} htch_state;

/** Returns an instance's component, which the pool owns and does not move while the instance lives;
 * NULL if it has none, is pending or has ended.
 * Call from: top level, a callback or a resource hook. */
HTCH_API void *htch_get(htch_world *world, htch_instance instance, htch_component component);

/** Returns an instance's state; HTCH_DEAD for any handle that names no life.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_state htch_get_state(htch_world *world, htch_instance instance);

/** Returns an instance's pool, or none if it is pending or has ended.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_pool htch_get_pool(htch_world *world, htch_instance instance);

/** Returns an instance's group; 0 if it has none, is pending or has ended.
 * Call from: top level, a callback or a resource hook. */
HTCH_API uint32_t htch_get_group(htch_world *world, htch_instance instance);

/** Returns the time until an instance's timer fires: HTCH_FOREVER if none runs, and 0 if the handle
 * is not live. Call from: top level, a callback or a resource hook. */
HTCH_API double htch_get_time_left(htch_world *world, htch_instance instance);

/** Returns the local transform, which the pool owns, to read or write while the instance lives;
 * NULL if it is pending or has ended. Call from: top level, a callback or a resource hook. */
HTCH_API htch_transform *htch_get_transform(htch_world *world, htch_instance instance);

/** Writes to `*out` the product of the transforms up the chain of parents. Returns HTCH_STALE if
 * the instance has ended, and HTCH_NOT_LOADED while it is pending.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_get_global_transform(htch_world *world, htch_instance instance,
                                               htch_transform *out);

/** Returns an instance's parent, or none. Call from: top level, a callback or a resource hook. */
HTCH_API htch_instance htch_get_parent(htch_world *world, htch_instance instance);

/** Returns the child of that name in the instance's prefab, or none once it has ended or been
 * detached. "turret/barrel" goes deeper. Call from: top level, a callback or a resource hook. */
HTCH_API htch_instance htch_get_child(htch_world *world, htch_instance instance, const char *name);

/** Writes at most `capacity` of an instance's live children, its prefab's and any others, in the
 * order attached, and returns how many there are. With a capacity of 0, `out` may be NULL.
 * Call from: top level, a callback or a resource hook. */
HTCH_API size_t htch_get_children(htch_world *world, htch_instance instance, htch_instance *out,
                                  size_t capacity);

/** Attaches an instance to `parent`, or detaches it for none, and keeps its global transform.
 * Returns HTCH_INVALID for a cycle or a parent of zero scale.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_set_parent(htch_world *world, htch_instance instance,
                                     htch_instance parent);

/** Writes the `transform`, `components` and `children` of `json`, as a variant would write them,
 * into a live instance. What they refer to is held until the life ends or the value is set again.
 * Returns HTCH_BAD_DATA as for a prefab, and HTCH_NOT_LOADED if they refer to something that is not
 * loaded. Call from: top level or a callback, `init` included. */
HTCH_API htch_status htch_set_json(htch_world *world, htch_instance instance, const char *json);

/** Hands `receive` every described value of an instance and of its prefab's children that are
 * still attached, in the form that htch_set_json() takes. Returns HTCH_INVALID for text that is not
 * UTF-8 or an enum with no name. Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_get_json(htch_world *world, htch_instance instance,
                                   htch_receive_text *receive, void *user);

#ifdef __cplusplus
}
#endif

#endif
