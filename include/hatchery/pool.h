/** @file
 * Pools: one for each prefab key in a world.
 */
#ifndef HATCHERY_POOL_H
#define HATCHERY_POOL_H

#include <hatchery/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum htch_when_full {
    HTCH_WHEN_FULL_FAIL = 1,
    HTCH_WHEN_FULL_RECYCLE, /**< Despawn the earliest spawned instance to make room. */
} htch_when_full;

/** A pool's settings; zero is "not given". The same stand under "pool" in a prefab file. The last
 * one given wins: built-in, world, prefab file, htch_pool_set_policy(). */
typedef struct htch_policy {
    uint32_t prewarm;          /**< Objects to create when the pool loads. */
    uint32_t max;              /**< Default: HTCH_UNLIMITED. */
    htch_when_full when_full;  /**< Default: fail. */
    double memory_release_ttl; /**< How long an unused pool stays loaded. Default 30. */
    double auto_despawn;       /**< Default: never. */
    double trim_interval;      /**< Shed one idle object at a time. Default: all at once. */
    double shrink_after;       /**< Destroy objects that stay idle this long. Default: never. */
    bool single_use;           /**< Destroy each object at despawn. */
    bool replicated;           /**< A server sends this pool's instances to its clients. */
} htch_policy;

/** Returns the pool of a prefab key, or none for a bad key. It loads nothing, and the id is good
 * for the world's life. Call from: top level, a callback or a resource hook. */
HTCH_API htch_pool htch_pool_of(htch_world *world, const char *key);

/** Returns a pool's key, which the world owns for its life, or NULL for a bad id.
 * Call from: top level, a callback or a resource hook. */
HTCH_API const char *htch_pool_key(htch_world *world, htch_pool pool);

/** Writes at most `capacity` of the world's pools, loaded or not, in the order of their ids, and
 * returns how many there are. The private pools of prefabs' children are left out. With a capacity
 * of 0, `out` may be NULL. Call from: top level, a callback or a resource hook. */
HTCH_API size_t htch_world_pools(htch_world *world, htch_pool *out, size_t capacity);

/** Does the same for a pool's live instances, active or not, in no particular order. A bad id gives
 * 0. Call from: top level, a callback or a resource hook. */
HTCH_API size_t htch_pool_instances(htch_world *world, htch_pool pool, htch_instance *out,
                                    size_t capacity);

/** Replaces the settings given by an earlier call; NULL removes them. Lowering `max` despawns
 * nothing. Returns HTCH_INVALID for a negative time. Call from: top level or a callback. */
HTCH_API htch_status htch_pool_set_policy(htch_world *world, htch_pool pool,
                                          const htch_policy *policy);

typedef struct htch_open_event {
    htch_world *world;
    htch_pool pool;
    htch_status status;
    const char *error; /**< NULL on success; good during the completion. */
} htch_open_event;

typedef struct htch_open_desc {
    void (*on_complete)(const htch_open_event *event, void *user);
    void *user;
    uint32_t prewarm; /**< At least this many objects. */
    int priority;
} htch_open_desc;

/** Loads and prewarms a pool over the next updates, and keeps it loaded until htch_pool_close().
 * HTCH_OK promises exactly one completion. Opens are counted, and one that fails needs no close.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_pool_open(htch_world *world, htch_pool pool, const htch_open_desc *desc);

/** The same, and it also loads, prewarms and keeps every pool that this one's links reach, each by
 * its own policy. It has one completion, and one htch_pool_close() undoes it all.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_pool_open_linked(htch_world *world, htch_pool pool,
                                           const htch_open_desc *desc);

/** Returns how much is done, from 0 to 1, of one pool's load and prewarming, with that of its links
 * during a linked open. It never falls until it has reached 1. Misuse gives 0.
 * Call from: top level, a callback or a resource hook. */
HTCH_API double htch_pool_progress(htch_world *world, htch_pool pool);

/** Updates as htch_wait() does, but only until this pool's load and opens have ended. Returns the
 * status of the latest of them, with its message, even if it ended before the call; or
 * HTCH_TIMED_OUT. Call from: top level. */
HTCH_API htch_status htch_pool_wait(htch_world *world, htch_pool pool, double timeout);

/** Undoes the latest open; the last close cancels unfinished ones. Returns HTCH_INVALID if the pool
 * is not open. Call from: top level or a callback. */
HTCH_API htch_status htch_pool_close(htch_world *world, htch_pool pool);

/** Creates `count` idle objects now, and raises `max` if it must. Returns HTCH_NOT_LOADED unless
 * the prefab is loaded, and HTCH_HOOK_FAILED if `on_create` fails.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_pool_grow(htch_world *world, htch_pool pool, uint32_t count);

/** Destroys the idle objects now, and leaves live ones alone. Returns HTCH_INVALID for a bad id.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_pool_clear(htch_world *world, htch_pool pool);

typedef struct htch_pool_stats {
    bool loaded;
    uint32_t live, idle, pending;
    uint32_t peak;     /**< The most that were live at once. */
    double release_in; /**< HTCH_FOREVER while no countdown runs. */
    uint64_t spawned, created, destroyed;
    size_t bytes; /**< Objects and their bookkeeping, with the children's; not assets. */
} htch_pool_stats;

/** Returns a pool's counts, which outlive a release; those of an unused pool on misuse.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_pool_stats htch_pool_get_stats(htch_world *world, htch_pool pool);

/** What tells whether a pool is sized well. All but `opens` count from the last
 * htch_world_reset_counters(), and outlive a release and a reload. */
typedef struct htch_pool_counters {
    uint32_t opens;            /**< Opens that have not been closed. */
    uint32_t peak_since_reset; /**< The most that were live at once. */
    uint64_t loads;            /**< Times that the pool became loaded; a hot reload is not one. */
    uint64_t waited;           /**< Async spawns, and a server's, that found it not loaded. */
    uint64_t created_late;     /**< Objects that a spawn had to create. */
    uint64_t refused;          /**< Spawns that got HTCH_FULL; a batch or a scene is one. */
    uint64_t recycled;         /**< Instances that it despawned to make room. */
    uint64_t reserved_[8];
} htch_pool_counters;

/** Gives a pool's counters, or zeros and HTCH_INVALID for a bad id. A prefab's children count in
 * their private pools. Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_pool_get_counters(htch_world *world, htch_pool pool,
                                            htch_pool_counters *out);

#ifdef __cplusplus
}
#endif

#endif
