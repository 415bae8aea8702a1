/* A world that runs on real time, for a loop that sleeps while there is nothing to do.
 *
 * The loop asks when the world is next due, and sleeps until then or until it is woken. Asking arms
 * the wake: the first call after it that brings work forward wakes the loop, and the rest cost one
 * test each. An attached world is the same, with os/loop_driver.h as the one who asks. */
#include <float.h>

#include "base/error.h"
#include "base/memory.h"
#include "world/observers.h"
#include "world/posts.h"
#include "world/tracing.h"
#include "world/update.h"

#define NO_TICK UINT64_MAX

/* --- When a poll is due --- */

static bool has_messages(const htch_world *world) {
    const replicator *at = world->replicators;
    while (at != NULL && !at->has_work) {
        at = at->next;
    }
    return at != NULL;
}

static bool has_work_now(htch_world *world) {
    const work_lists *work = &world->work;
    const list_node *const lists[] = {
        &work->requests, &work->next_requests,   &work->prewarming, &work->trimming,
        &work->reapable, &world->links.suspects, &work->jobs,
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (!htch__list_is_empty(lists[i])) {
            return true;
        }
    }
    return atomic_load(&world->posts.has_posts) || has_messages(world);
}

static uint64_t next_tick(timer_wheel *wheel) {
    uint64_t tick = 0;
    return htch__wheel_next_due(wheel, &tick) ? tick : NO_TICK;
}

static double real_seconds_until(htch_world *world, uint64_t tick) {
    if (tick == NO_TICK) {
        return HTCH_FOREVER;
    }
    const poll_state *poll = &world->poll;
    const game_clock *clock = htch__world_clock(world);
    if (tick <= htch__clock_due(clock)) {
        return 0;
    }
    if (poll->time_scale == 0) {
        return HTCH_FOREVER;
    }
    const double ticks = (double)(tick - htch__clock_due(clock)) - clock->fraction;
    /* A clock that moves by exactly the answer must really move, however it rounds. */
    return fmax(ticks / TICKS_PER_SECOND / poll->time_scale, fabs(poll->read_at) * DBL_EPSILON);
}

static double next_due(htch_world *world) {
    poll_state *poll = &world->poll;
    if (poll->is_updating) {
        /* The wheels cannot be asked while they turn. */
        return 0;
    }
    const uint64_t timer = next_tick(&world->timers);
    const uint64_t alarm = next_tick(&world->alarms);
    poll->due_tick = timer < alarm ? timer : alarm;
    poll->has_woken = false;
    poll->is_watched = true;
    if (has_work_now(world)) {
        return 0;
    }
    return fmin(htch__assets_next_due(world->assets), real_seconds_until(world, poll->due_tick));
}

double htch_world_next_due(htch_world *world) {
    return htch__world_check(world, CALL_READ, __func__) == HTCH_OK ? next_due(world)
                                                                    : HTCH_FOREVER;
}

/* --- Polling --- */

static void begin_real_time(htch_world *world) {
    poll_state *poll = &world->poll;
    if (!poll->is_polled) {
        poll->read_at = htch__assets_now(world->assets);
        poll->is_polled = true;
        poll->is_watched = true;
    }
}

/* The world may be gone when this returns. */
static void poll_world(htch_world *world) {
    poll_state *poll = &world->poll;
    begin_real_time(world);
    htch__world_update(world, htch__clock_due(htch__world_clock(world)), false);
    /* A game need not ask when the world is due before it counts on being woken. */
    poll->has_woken = false;
    poll->due_tick = NO_TICK;
    if (poll->is_attached && poll->on_updated != NULL) {
        poll->on_updated(world, poll->user);
    }
}

htch_status htch_world_poll(htch_world *world) {
    const htch_status status = htch__world_check(world, CALL_TOP_LEVEL, __func__);
    if (status == HTCH_OK) {
        poll_world(world);
    }
    return status;
}

htch_status htch_world_set_time_scale(htch_world *world, double scale) {
    const htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    if (status != HTCH_OK) {
        return status;
    }
    if (!isfinite(scale) || scale < 0) {
        return FAILURE(HTCH_INVALID,
                       "the time scale must be finite and not negative, not %g; pass 0 to pause",
                       scale);
    }
    /* The time until now counts at the old scale. */
    (void)htch__world_clock(world);
    const bool is_faster = scale > world->poll.time_scale;
    world->poll.time_scale = scale;
    if (is_faster) {
        htch__world_note_work(world);
    }
    return HTCH_OK;
}

/* --- On the asset manager's loop --- */

static htch_world *world_of(loop_client *client) {
    return CONTAINER_OF(client, htch_world, poll.client);
}

static double client_next_due(loop_client *client) {
    htch_world *world = world_of(client);
    return fmin(htch__trace_between_updates(world), next_due(world));
}

/* A call wakes the loop before it has finished adding its work, so the wake itself counts. */
static bool client_keeps_alive(loop_client *client) {
    htch_world *world = world_of(client);
    const bool has_running_timers =
        world->poll.time_scale > 0 && !htch__wheel_is_empty(&world->timers);
    return world->poll.has_woken || has_running_timers || world->requests.count > 0 ||
           has_work_now(world);
}

static void client_poll(loop_client *client) {
    poll_world(world_of(client));
}

htch_status htch_world_attach(htch_world *world) {
    htch_status status = htch__world_check_request(world, __func__);
    if (status != HTCH_OK || world->poll.is_attached) {
        return status;
    }
    poll_state *poll = &world->poll;
    poll->client = (loop_client){
        .next_due = client_next_due,
        .keeps_alive = client_keeps_alive,
        .poll = client_poll,
    };
    /* An earlier wake went to a loop that knew nothing of this world. */
    poll->has_woken = false;
    status = htch__assets_attach(world->assets, &poll->client);
    if (status == HTCH_OK) {
        poll->is_attached = true;
        begin_real_time(world);
        htch__posts_adopt(&world->posts);
    }
    return status;
}

htch_status htch_world_on_updated(htch_world *world,
                                  void (*on_updated)(htch_world *world, void *user), void *user) {
    const htch_status status = htch__world_check(world, CALL_CHANGE, __func__);
    if (status == HTCH_OK) {
        world->poll.on_updated = on_updated;
        world->poll.user = user;
    }
    return status;
}
