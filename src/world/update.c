/* An update's cost follows the pools that have work, not the pools that exist. Each kind of work
 * has a list of such pools, and the scheduler gives each kind a fair share of the budget. */
#include "world/update.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/despawn.h"
#include "world/jobs.h"
#include "world/lifetime.h"
#include "world/loading.h"
#include "world/observers.h"
#include "world/posts.h"
#include "world/request_queue.h"
#include "world/requests.h"
#include "world/revision.h"
#include "world/tracing.h"

#define NANOSECONDS_PER_SECOND 1e9
/* At least this many requests are kept for reuse, so that bursts of async spawns allocate nothing.
 */
#define FEWEST_SPARE_REQUESTS 256

/* --- Progress. The bar never goes back, though the amount of work is found out on the way --- */

static uint64_t remaining_work(const htch_world *world, load_progress loads) {
    const request_state *requests = &world->requests;
    uint64_t work = loads.started - loads.finished + requests->load_count + requests->open_count;
    work *= STEP_WEIGHT;
    if (!htch__list_is_empty(&world->jobs)) {
        work += htch__jobs_remaining(world, STEP_WEIGHT);
    }
    const list_node *pools = &world->work.prewarming;
    for (list_node *node = pools->next; node != pools; node = node->next) {
        work += htch__prewarm_remaining(CONTAINER_OF(node, pool_record, prewarm_link));
    }
    return work;
}

/* What is left of the bar is shared among the work that was left. */
double htch__progress_after(double fraction, double done, double remaining) {
    return fmin(fraction + (1 - fraction) * done / (done + remaining), nextafterf(1, 0));
}

double htch__progress_sample(htch_world *world) {
    progress_meter *meter = &world->progress;
    const load_progress loads = htch__assets_progress(world->assets);
    const uint64_t made = (loads.finished + meter->steps_made) * STEP_WEIGHT + meter->objects_made;
    const double done = (double)(made - meter->sampled);
    const double remaining = (double)remaining_work(world, loads);
    meter->sampled = made;
    if (remaining == 0) {
        meter->fraction = 0;
        return 1;
    }
    meter->fraction = htch__progress_after(meter->fraction, done, remaining);
    return meter->fraction;
}

double htch_progress(htch_world *world) {
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK) {
        return 0;
    }
    return htch__progress_sample(world);
}

/* --- The kinds of work --- */

/* What is slow in one pool says nothing about the next, so the clock is read afresh for each. */
static void begin_pool(time_budget *share) {
    share->stride = 0;
    share->skips_left = 0;
}

static bool serve_requests(htch_world *world, pool_record *pool, time_budget *share) {
    const bool is_unbudgeted = htch__budget_is_unlimited(share);
    if (pool->load.prefab != NULL && htch__load_serve(world, pool, is_unbudgeted) &&
        pool->first_request == NULL) {
        return !htch__budget_is_spent(share);
    }
    const bool is_done = htch__requests_complete(world, pool, share);
    if (is_unbudgeted && pool->prewarm_goal > 0) {
        /* Each open is finished before the next begins, so their order never depends on workers. */
        (void)htch__pool_prewarm(world, pool, share);
        return htch__requests_complete(world, pool, share);
    }
    return is_done;
}

/* A pool that runs out of time goes to the back, so that a long queue cannot starve the rest. */
static bool run_requests(void *context, time_budget *share) {
    htch_world *world = context;
    for (list_node *node; (node = htch__list_pop(&world->work.requests)) != NULL;) {
        begin_pool(share);
        if (!serve_requests(world, CONTAINER_OF(node, pool_record, request_link), share)) {
            htch__add_work(world, &world->work.requests, node);
            return true;
        }
    }
    return false;
}

static void move_to_back(list_node *list, list_node *node) {
    htch__list_remove(node);
    htch__list_push(list, node);
}

/* A pool stays in the list while it is served, where the progress finds it. */
static bool run_prewarming(void *context, time_budget *share) {
    htch_world *world = context;
    list_node *pools = &world->work.prewarming;
    while (!htch__list_is_empty(pools)) {
        pool_record *pool = CONTAINER_OF(pools->next, pool_record, prewarm_link);
        const uint64_t made = world->progress.objects_made;
        begin_pool(share);
        if (!htch__pool_prewarm(world, pool, share)) {
            move_to_back(pools, &pool->prewarm_link);
            return true;
        }
        htch__list_remove(&pool->prewarm_link);
        if (pool->first_request != NULL) {
            htch__add_work(world, &world->work.requests, &pool->request_link);
        }
        if (share->spent && world->progress.objects_made != made) {
            return true;
        }
    }
    return false;
}

static bool run_trimming(void *context, time_budget *share) {
    htch_world *world = context;
    list_node *pools = &world->work.trimming;
    while (!htch__list_is_empty(pools)) {
        pool_record *pool = CONTAINER_OF(pools->next, pool_record, trim_link);
        begin_pool(share);
        if (!htch__pool_trim(world, pool, share)) {
            move_to_back(pools, &pool->trim_link);
            return true;
        }
        htch__list_remove(&pool->trim_link);
    }
    return false;
}

static bool run_reaping(void *world, time_budget *share) {
    return htch__revisions_reap(world, share);
}

/* A hook can add a replicator, in front, but cannot free one. */
static bool run_messages(void *context, time_budget *share) {
    const htch_world *world = context;
    bool has_more = false;
    for (replicator *at = world->replicators; at != NULL; at = at->next) {
        if (at->callbacks->update != NULL) {
            at->share = share;
            at->has_had_item = false;
            at->has_more = false;
            at->has_work = false;
            at->callbacks->update(at->user);
            at->has_work |= at->has_more;
            has_more |= at->has_more;
        }
    }
    return has_more;
}

typedef struct due_work {
    htch_world *world;
    list_node posts;
} due_work;

/* These are never put off. They come after the loads, whose results a post may count on. */
static bool run_posts_and_alarms(void *context, time_budget *share) {
    due_work *due = context;
    (void)share;
    htch__posts_run(due->world, &due->posts);
    htch__alarms_ring(due->world);
    return false;
}

/* An open that a prewarm has just finished completes in the same update. */
static bool run_prewarming_and_opens(void *context, time_budget *share) {
    const htch_world *world = context;
    const bool had_requests = !htch__list_is_empty(&world->work.requests);
    const bool has_more = run_prewarming(context, share);
    return (!had_requests && !has_more && run_requests(context, share)) || has_more;
}

static void run_timers(htch_world *world, uint64_t due_tick) {
    const uint64_t began = htch__trace_time(world->trace.recorder);
    htch__wheel_advance(&world->timers, due_tick);
    htch__wheel_advance(&world->alarms, due_tick);
    htch__despawn_due_timers(world);
    (void)htch__assets_trace_part(world->assets, "timers", began);
}

void htch__world_update(htch_world *world, uint64_t due_tick, bool is_unbudgeted) {
    const uint64_t began = htch__trace_time(world->trace.recorder);
    world->poll.is_updating = true;
    world->poll.has_woken = true;
    time_budget budget = htch__assets_begin_update(world->assets, is_unbudgeted);
    due_work due = {.world = world};
    htch__posts_take(world, &due.posts);
    request_state *requests = &world->requests;
    const size_t asked = requests->count;
    requests->update_mark = requests->next_serial;
    htch__list_splice(&world->work.requests, &world->work.next_requests);
    if (!htch__budget_is_unlimited(&budget)) {
        htch__load_wake_held(world);
    }

    run_timers(world, due_tick);

    const work_kind kinds[] = {
        {"loads", htch__assets_run_loads, world->assets},
        {"posts", run_posts_and_alarms, &due},
        {"spawns and opens", run_requests, world},
        {"prewarm", run_prewarming_and_opens, world},
        {"messages", run_messages, world},
        {"trim", run_trimming, world},
        {"release", run_reaping, world},
        {"free assets", htch__assets_run_freeing, world->assets},
        {"scenes", htch__jobs_run, world},
    };
    const size_t kind_count = COUNT_OF(kinds) - htch__list_is_empty(&world->jobs);
    htch__assets_schedule(world->assets, &world->work.schedule, &budget, kinds, kind_count);
    world->poll.is_updating = false;
    htch__assets_end_update(world->assets);
    htch__requests_free_spares(world, htch__max_size(asked, FEWEST_SPARE_REQUESTS));
    (void)htch__progress_sample(world);
    htch__trace_update(world, began, is_unbudgeted);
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
    if (world->poll.is_polled) {
        return FAILURE(HTCH_INVALID,
                       "%s: this world runs on real time since it was %s; to pause or slow it, use "
                       "htch_world_set_time_scale",
                       __func__, world->poll.is_attached ? "attached" : "first polled");
    }
    htch__clock_advance(&world->clock, dt);
    htch__world_update(world, htch__clock_due(&world->clock), false);
    return HTCH_OK;
}

/* Not the game's clock, which may stand still. */
static double real_seconds(void) {
    return (double)uv_hrtime() / NANOSECONDS_PER_SECOND;
}

static bool is_any_client_waiting(const htch_world *world) {
    const replicator *at = world->replicators;
    while (at != NULL && !at->is_waiting) {
        at = at->next;
    }
    return at != NULL;
}

/* No time passes in a wait. What has come due in a polled world is left for its next poll. */
static void update_in_wait(htch_world *world) {
    const bool is_polled = world->poll.is_polled;
    htch__world_update(world, is_polled ? world->timers.target : htch__clock_due(&world->clock),
                       true);
}

/* The game's loop has not seen what the wait's updates did. */
static void end_wait(htch_world *world) {
    if (world->poll.is_watched) {
        htch__load_wake_held(world);
        htch__world_wake(world);
    }
}

bool htch__world_wait(htch_world *world, double timeout, wait_condition *is_done, void *context) {
    const double deadline = real_seconds() + timeout;
    for (;;) {
        update_in_wait(world);
        const bool has_finished = is_done(world, context);
        const double left = deadline - real_seconds();
        if (has_finished || left <= 0) {
            end_wait(world);
            return has_finished;
        }
        if (htch__list_is_empty(&world->work.requests) &&
            htch__list_is_empty(&world->work.next_requests) &&
            htch__list_is_empty(&world->work.jobs)) {
            htch__assets_sleep(world->assets, left);
        }
    }
}

static bool have_requests_completed(htch_world *world, void *load_mark) {
    return world->requests.awaited_count == 0 && !is_any_client_waiting(world) &&
           htch__assets_has_completed(world->assets, *(const uint64_t *)load_mark);
}

htch_status htch_wait(htch_world *world, double timeout) {
    htch_status status = htch__world_check(world, CALL_TOP_LEVEL, __func__);
    if (status == HTCH_OK) {
        status = htch__check_time(timeout, "timeout");
    }
    if (status != HTCH_OK) {
        return status;
    }
    world->requests.wait_mark = world->requests.next_serial;
    world->requests.awaited_count = world->requests.count;
    uint64_t load_mark = htch__assets_begin_wait(world->assets, timeout);
    if (!htch__world_wait(world, timeout, have_requests_completed, &load_mark)) {
        return FAILURE(HTCH_TIMED_OUT, "htch_wait timed out with requests still loading");
    }
    return HTCH_OK;
}
