/* One frame of a world. Its cost follows the pools that have work, not the pools that exist. */
#include "base/error.h"
#include "world/lifetime.h"
#include "world/observer.h"
#include "world/pool_load.h"
#include "world/posts.h"
#include "world/prewarm.h"
#include "world/progress.h"
#include "world/requests.h"
#include "world/revision.h"
#include "world/shed.h"
#include "world/timers.h"

#define NANOSECONDS_PER_SECOND 1e9

/* Returns whether the pool has more for a later update. One that is waiting for a load or a parent
 * is woken by that. */
static bool serve_pool(htch_world *world, pool_record *pool, update_work *work) {
    const uint64_t refusals = work->refusals;
    htch__load_serve(world, pool, work);
    /* Spawns come before prewarming, which an open then waits for. */
    (void)htch__requests_serve(world, pool, work);
    htch__prewarm_serve(world, pool, work);
    const bool has_requests = htch__requests_serve(world, pool, work);
    htch__trim_serve(world, pool, work);
    return has_requests || work->refusals != refusals;
}

/* Pools that got no turn go first next time, so that a long queue in one cannot starve the rest. */
static void serve_pools(htch_world *world, update_work *work) {
    for (list_node *node; (node = htch__list_pop(&world->busy)) != NULL;) {
        const uint64_t items = work->items;
        world->serving = CONTAINER_OF(node, pool_record, busy_link);
        if (serve_pool(world, world->serving, work)) {
            /* Its own callbacks may have woken it again. */
            htch__list_remove(node);
            htch__list_push(work->items == items ? &world->starved : &world->served, node);
        }
    }
    world->serving = NULL;
    htch__list_splice(&world->busy, &world->starved);
    htch__list_splice(&world->busy, &world->served);
}

static void advance_clock(htch_world *world, double dt) {
    htch__clock_advance(&world->clock, dt);
    htch__wheel_advance(&world->timers, htch__clock_due(&world->clock));
    htch__wheel_advance(&world->alarms, htch__clock_due(&world->clock));
}

static void update(htch_world *world, double dt, bool is_unbudgeted) {
    time_budget budget = htch__assets_begin_update(world->assets, is_unbudgeted);
    update_work work = {.budget = &budget};
    list_node posts;
    htch__posts_take(world, &posts);
    world->update_mark = world->next_serial;
    if (world->has_held_loads && !htch__work_is_unlimited(&work)) {
        htch__load_wake_held(world);
    }

    advance_clock(world, dt);
    htch__timers_fire(world);
    htch__assets_finish_loads(world->assets, &budget);
    htch__posts_run(world, &posts);
    htch__alarms_ring(world);
    serve_pools(world, &work);
    htch__observers_take_turns(world, &work);
    htch__revisions_reap(world, &work);
    htch__assets_collect(world->assets, &budget);
    (void)htch__progress_sample(world);
}

htch_status htch_update(htch_world *world, double dt) {
    const htch_status status = htch__world_check(world, CALL_TOP_LEVEL, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (!isfinite(dt) || dt < 0) {
        return FAILURE(HTCH_INVALID, "dt must be finite and not negative, not %g; pass 0 to pause",
                       dt);
    }
    update(world, dt, false);
    return HTCH_OK;
}

/* Not the game's clock, which may stand still. */
static double real_seconds(void) {
    return (double)uv_hrtime() / NANOSECONDS_PER_SECOND;
}

static htch_status wait_until(htch_world *world, double deadline) {
    const uint64_t load_mark = htch__assets_mark(world->assets);
    for (;;) {
        update(world, 0, true);
        if (world->awaited_count == 0 && !htch__observers_are_waiting(world) &&
            htch__assets_has_completed(world->assets, load_mark)) {
            return HTCH_OK;
        }
        const double left = deadline - real_seconds();
        if (left <= 0) {
            return FAILURE(HTCH_TIMED_OUT, "htch_wait timed out with requests still loading");
        }
        if (htch__list_is_empty(&world->busy)) {
            htch__assets_sleep(world->assets, left);
        }
    }
}

htch_status htch_wait(htch_world *world, double timeout) {
    htch_status status = htch__world_check(world, CALL_TOP_LEVEL, __func__);
    if (status == HTCH_OK) {
        status = htch__check_time(timeout, "timeout");
    }
    if (status == HTCH_OK) {
        world->wait_mark = world->next_serial;
        world->awaited_count = world->request_count;
        status = wait_until(world, real_seconds() + timeout);
    }
    return status;
}
