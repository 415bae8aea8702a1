#include "world/state.h"

#include "base/error.h"

htch_status htch__world_check_slowly(const htch_world *world, call_kind kind,
                                     const char *function) {
    if (world == NULL) {
        return FAILURE(HTCH_INVALID, "%s needs a world, not NULL; make one with htch_world_create",
                       function);
    }
    if (world->call_guard == &world->own_call_guard) {
        return FAILURE(HTCH_SHUT_DOWN,
                       "%s: the world's asset manager is gone; only htch_world_destroy is left",
                       function);
    }
    return htch__guard_check(world->call_guard, kind, function);
}

htch_status htch__world_check_request(const htch_world *world, const char *function) {
    const htch_status status = htch__world_check(world, CALL_CHANGE, function);
    if (status == HTCH_OK && (world->blockers & BLOCKER_CLOSING) != 0) {
        return FAILURE(HTCH_SHUT_DOWN, "%s: the world is shutting down", function);
    }
    return status;
}

static bool meets(slot_ref slot, instance_need need) {
    if (need == NEED_READABLE) {
        return htch__slot_is_readable(slot);
    }
    return need == NEED_LIVE ? htch__slot_is_live(slot) : !htch__slot_is_dead(slot);
}

/* Asking after an ended instance is routine, so these messages are cheap to make. */
htch_status htch__instance_find(const htch_world *world, htch_instance instance, instance_need need,
                                slot_ref *out) {
    *out = htch__slot_of(world, instance);
    if (out->page != NULL && meets(*out, need)) {
        return HTCH_OK;
    }
    if (out->page != NULL && htch__slot_state(*out) == SLOT_PENDING) {
        htch__error_set_text("the instance is still pending; wait for its on_complete");
        return HTCH_NOT_LOADED;
    }
    htch__error_set_text("the handle is stale: its instance has ended, or never was");
    return HTCH_STALE;
}

slot_ref htch__instance_read_slowly(const htch_world *world, htch_instance instance,
                                    const char *function) {
    slot_ref slot;
    const bool can_read = htch__world_check(world, CALL_READ, function) == HTCH_OK &&
                          htch__instance_find(world, instance, NEED_READABLE, &slot) == HTCH_OK;
    return can_read ? slot : (slot_ref){0};
}

htch_status htch__instance_change(const htch_world *world, htch_instance instance,
                                  instance_need need, const char *deed, const char *function,
                                  slot_ref *out) {
    htch_status status = htch__world_check(world, CALL_CHANGE, function);
    if (status == HTCH_OK) {
        status = htch__instance_find(world, instance, need, out);
    }
    if (status == HTCH_OK && htch__slot_has(*out, SLOT_REPLICA)) {
        return FAILURE(HTCH_INVALID, "%s: a client cannot %s a replica; do it on the server",
                       out->page->store->pool->key, deed);
    }
    return status;
}

/* --- Time --- */

void htch__world_catch_up(htch_world *world) {
    poll_state *poll = &world->poll;
    const double now = htch__assets_now(world->assets);
    const double passed = (now - poll->read_at) * poll->time_scale;
    poll->read_at = now;
    /* The wheels can take a step of only so many ticks, however many calls it was spread over. */
    const double ahead = (double)(htch__clock_due(&world->clock) - world->timers.target);
    const double step = fmin(passed, ((double)TICKS_HORIZON - ahead) / TICKS_PER_SECOND);
    if (passed > 0 && step > 0) {
        htch__clock_advance(&world->clock, step);
    }
}

void htch__world_wake(htch_world *world) {
    world->poll.has_woken = true;
    htch__assets_note_work(world->assets);
}

uint64_t htch__world_watched_deadline(htch_world *world, double delay) {
    const uint64_t deadline = htch__clock_deadline(htch__world_clock(world), delay);
    /* The first timer keeps a loop alive, even if something else is due sooner. */
    if (deadline < world->poll.due_tick || htch__wheel_is_empty(&world->timers)) {
        htch__world_note_work(world);
    }
    return deadline;
}
