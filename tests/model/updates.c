/* Updates and waits, and the completions, posts and timers that they owe. */
#include <inttypes.h>

#include "calls.h"
#include "dice.h"
#include "prefabs.h"

/* [G2] */
void check_completion_time(uint64_t request_update) {
    const bool in_later_update =
        model.updating && (model.waiting || request_update < model.updates);
    EXPECT((in_later_update || model.shutting_down) && model.depth == 0,
           "[G2] a completion came at the wrong time");
}

/* [S5] */
static void check_completion_order(const life *subject) {
    for (uint32_t i = 0; model.lives[i] != subject; i++) {
        const life *earlier = model.lives[i];
        EXPECT(earlier->family != subject->family || !earlier->awaits_completion,
               "[S5] %" PRIx64 " completed before %" PRIx64, subject->handle.id,
               earlier->handle.id);
    }
}

void on_spawn_complete(const htch_spawn_event *event, void *user) {
    (void)user;
    TRACE("%" PRIx64 " completes: %s", event->instance.id, htch_status_name(event->status));
    settle();
    life *subject = life_find(event->instance);
    EXPECT(subject && subject->awaits_completion && subject->state != HTCH_PENDING,
           "[G2] %" PRIx64 " should not complete", event->instance.id);
    check_completion_time(subject->request_update);
    check_completion_order(subject);
    EXPECT_STATUS(event->status, or_shut_down(subject->outcomes));
    EXPECT((event->status == HTCH_OK) == subject->was_born &&
               (event->status == HTCH_OK) == (event->error == NULL) &&
               event->pool.id == life_pool(subject)->id.id,
           "the completion of %" PRIx64 " is amiss", event->instance.id);
    EXPECT(!subject->was_born || !subject->wants_init, "[S7] init did not run");
    subject->awaits_completion = false;
    subject->family->tally.refused += event->status == HTCH_FULL;
    subject->family->tally.maybe_refused -= (subject->outcomes & BIT(HTCH_FULL)) != 0;
    compare_life(subject);
    model.depth++;
    act_in_callback(subject);
    model.depth--;
}

void check_requests_completed(uint64_t before_update) {
    for (uint32_t i = 0; i < model.life_count; i++) {
        const life *subject = model.lives[i];
        EXPECT(!subject->awaits_completion || subject->request_update >= before_update,
               "[G2] %" PRIx64 " did not complete", subject->handle.id);
    }
    for (size_t i = 0; i < MAX_OPENS; i++) {
        EXPECT(!model.opens[i].family || model.opens[i].claim.update >= before_update,
               "[G2] an open of %s did not complete", model.opens[i].family->key);
    }
    check_scenes_completed(before_update);
}

/* [G12] */
static void on_post(htch_world *world, void *user) {
    TRACE("post runs");
    EXPECT(world == model.world && user == &model.post_tickets[model.posts_run % POST_TICKETS],
           "[G12] a post ran out of turn");
    model.posts_run++;
    settle();
    model.depth++;
    act_in_callback(NULL);
    model.depth--;
}

void call_post(void) {
    CALL("post");
    void *ticket = &model.post_tickets[model.posts_made % POST_TICKETS];
    const htch_status status = htch_post(model.world, on_post, ticket);
    EXPECT_STATUS(status, BIT(model.shutting_down ? HTCH_SHUT_DOWN : HTCH_OK));
    model.posts_made += status == HTCH_OK;
}

/* Nothing stands in the way of a request that has its object and waits for no other. */
static void mark_due_requests(void) {
    bool blocked[FAMILIES] = {false};
    for (uint32_t i = 0; i < model.life_count; i++) {
        life *subject = model.lives[i];
        if (subject->awaits_completion) {
            bool *waits = &blocked[subject->family - model.families];
            *waits |= !subject->reserved || (subject->parent && !subject->parent->was_born);
            subject->due = !*waits && !model.profile.budgeted;
        }
    }
}

static void check_nothing_is_late(void) {
    for (uint32_t i = 0; i < model.life_count; i++) {
        const life *subject = model.lives[i];
        const bool expired = subject->deadline <= model.now + ROUNDING && !subject->timer_unsure &&
                             subject->timer_update < model.updates;
        EXPECT(!life_is_live(subject) || !expired, "[D4] the timer of %" PRIx64 " is late",
               subject->handle.id);
        EXPECT(!subject->awaits_completion || !subject->due, "[S5] %" PRIx64 " is late",
               subject->handle.id);
    }
}

static htch_status update_or_poll(double dt) {
    return model.profile.polled ? poll_after(dt) : htch_update(model.world, dt);
}

static void advance(double dt, bool waits) {
    finish_reads();
    finish_scene_reads();
    mark_due_requests();
    const uint64_t posts_due = model.posts_made;
    model.now += dt;
    model.updates++;
    model.updating = true;
    model.waiting = waits;
    EXPECT_STATUS(waits ? htch_wait(model.world, HTCH_FOREVER) : update_or_poll(dt), BIT(HTCH_OK));
    settle();
    if (waits) {
        check_requests_completed(model.updates); /* [G10] */
        check_loads_completed(model.updates);
    } else {
        check_nothing_is_late();
        check_no_scene_is_late();
        EXPECT(model.posts_run == posts_due, "[G12] a post did not run in the next update");
    }
    for (size_t i = 0; i < FAMILIES; i++) {
        family *owner = &model.families[i];
        observe_pool(owner);
        if (owner->asked && !has_requests(owner)) {
            owner->asked = NULL;
        }
    }
    model.updating = model.waiting = false;
}

void call_update(void) {
    static const double steps[] = {0, 0.0001, 0.001, 1.0 / 60, 1.0 / 60, 1.0 / 60, 0.05, 0.1, 0.5};
    static const double leaps[] = {2, 30, 400, 30000};
    const double dt = one_in(40) ? ANY_OF(leaps) : ANY_OF(steps);
    CALL("update %g", dt);
    if (model.depth > 0) {
        EXPECT_STATUS(htch_update(model.world, dt), or_shut_down(BIT(HTCH_INVALID))); /* [G3] */
        EXPECT_STATUS(htch_world_poll(model.world), or_shut_down(BIT(HTCH_INVALID)));
    } else {
        advance(dt, false);
    }
}

void call_wait(void) {
    CALL("wait");
    if (model.depth > 0) {
        EXPECT_STATUS(htch_wait(model.world, 0), or_shut_down(BIT(HTCH_INVALID))); /* [G3] */
    } else {
        advance(0, true);
    }
}
