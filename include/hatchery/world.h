/** @file
 * Worlds: pools, instances and a clock.
 */
#ifndef HATCHERY_WORLD_H
#define HATCHERY_WORLD_H

#include <hatchery/base.h>
#include <hatchery/pool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct htch_world_desc {
    const htch_policy *policy;      /**< For every pool, under its prefab's own settings. */
    bool ignore_unknown_components; /**< For tools and servers that register only some. */
} htch_world_desc;

/** Makes a world that loads through `assets`. The caller owns `*out`, which is NULL on failure, and
 * frees it with htch_world_destroy(). Call from: top level or a callback. */
HTCH_API htch_status htch_world_create(htch_assets *assets, const htch_world_desc *desc,
                                       htch_world **out);

/** Completes pending requests with HTCH_SHUT_DOWN, despawns every instance, destroys every object
 * and frees the world, before or after its asset manager is destroyed. Posting threads must have
 * stopped. Returns HTCH_INVALID for NULL, which is harmless. Call from: top level. */
HTCH_API htch_status htch_world_destroy(htch_world *world);

/** Returns the world's asset manager, which the world does not own, or NULL once that is destroyed.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_assets *htch_world_assets(htch_world *world);

/** Advances the clock by `dt` (0 pauses) and runs what is due: loads, posts, timers, async spawns,
 * prewarming and releases. A negative or non-finite `dt` is HTCH_INVALID. A load that fails is told
 * to its completion, not here. Call from: top level. */
HTCH_API htch_status htch_update(htch_world *world, double dt);

/** Updates by the real time since the last poll, times the time scale. From the first poll on, the
 * world's clock also runs between polls, and htch_update() is HTCH_INVALID. Call from: top level.
 */
HTCH_API htch_status htch_world_poll(htch_world *world);

/** Returns the real seconds until a poll would have work, the asset manager's included: 0 for now,
 * HTCH_FOREVER for none foreseen or on misuse. It may be early, but never late. Work that it could
 * not foresee runs the callback of htch_assets_set_wake().
 * Call from: top level, a callback or a resource hook. */
HTCH_API double htch_world_next_due(htch_world *world);

/** Sets how fast a polled world's clock runs; the default is 1. At 0, timers and countdowns stand
 * still, and requests still complete. A negative or non-finite scale is HTCH_INVALID.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_world_set_time_scale(htch_world *world, double scale);

/** Has the asset manager's `loop` poll the world whenever it has work, for the rest of its life.
 * Requests, posts, unfinished work and running despawn timers keep the loop alive. Returns
 * HTCH_INVALID if there is no `loop`. Call from: top level or a callback. */
HTCH_API htch_status htch_world_attach(htch_world *world);

/** Has `on_updated` run after each poll of an attached world; NULL removes it. It runs at top
 * level, so it may flush a server or destroy the world. Call from: top level or a callback. */
HTCH_API htch_status htch_world_on_updated(htch_world *world,
                                           void (*on_updated)(htch_world *world, void *user),
                                           void *user);

/** Updates with `dt` 0 and no budget until the requests made so far have completed, or returns
 * HTCH_TIMED_OUT. `timeout` may be HTCH_FOREVER. Call from: top level. */
HTCH_API htch_status htch_wait(htch_world *world, double timeout);

/** Returns how much is done, from 0 to 1, of the loading and prewarming since it was last all done.
 * It never falls until it has reached 1. Call htch_update() to move it on. Misuse gives 0.
 * Call from: top level, a callback or a resource hook. */
HTCH_API double htch_progress(htch_world *world);

/** Ends every release countdown now, and returns how many there were.
 * Call from: top level, or a callback, where the memory follows in an update. */
HTCH_API size_t htch_release_unused(htch_world *world);

/** Starts every pool's htch_pool_counters anew, as when a loading screen ends. Each peak starts at
 * what is live now. The stats do not change. Call from: top level or a callback. */
HTCH_API htch_status htch_world_reset_counters(htch_world *world);

/** Has `call` run on the owning thread, once and in order, in the next update or at the start of
 * shutdown. After that it returns HTCH_SHUT_DOWN. Call from: any thread, or a callback. */
HTCH_API htch_status htch_post(htch_world *world, void (*call)(htch_world *world, void *user),
                               void *user);

#ifdef __cplusplus
}
#endif

#endif
