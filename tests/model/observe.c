/* Follows each instance from state to state, and refuses a change that nothing permits. */
#include <inttypes.h>

#include "model.h"
#include "report.h"

static double auto_despawn_of(const life *subject) {
    if (subject->node != 0) {
        const double own = subject->prefab->child_timer[subject->node]; /* [H4] */
        return own != 0 ? own : HTCH_FOREVER;
    }
    return subject->auto_despawn != 0 ? subject->auto_despawn
                                      : policy_of(subject->family).auto_despawn;
}

/* [D4] A timer counts from activation, [D6] unless a call has set one. */
static void on_activated(life *subject) {
    EXPECT(subject->activating, "[S8] %" PRIx64 " became active unasked", subject->handle.id);
    subject->state = HTCH_ACTIVE;
    subject->activated = ++model.sequence;
    if (!subject->timer_by_call) {
        life_set_timer(subject, auto_despawn_of(subject));
        /* The contract does not say whether the old policy or the new one holds. */
        subject->timer_unsure = subject->node == 0 && subject->auto_despawn == 0 &&
                                subject->policy_changes != subject->family->policy_changes;
    }
}

/* [S5] [S6] */
static void on_arrived(life *subject) {
    const uint64_t id = subject->handle.id;
    EXPECT(model.updating, "%" PRIx64 " came alive outside an update", id);
    EXPECT(model.waiting || subject->request_update < model.updates, "%" PRIx64 " is early", id);
    EXPECT(!subject->parent || life_is_live(subject->parent), "%" PRIx64 " has no parent", id);
    EXPECT(!subject->doomed, "%" PRIx64 " came alive though cancelled", id);
    observe_pool(subject->family);
    EXPECT(subject->reserved, "%" PRIx64 " came alive in a pool that is not loaded", id);
    subject->family->step.blurred = true;
    subject->order = ++model.sequence;
    subject->outcomes = BIT(HTCH_OK);
    birth_of_tree(subject);
}

static bool timer_may_fire(const life *subject) {
    const bool due = subject->timer_unsure || subject->deadline <= model.now + TIMER_SLACK;
    return model.updating && due && (model.waiting || subject->timer_update < model.updates);
}

/* [H3] */
static uint32_t reasons_from_parent(const life *parent) {
    if (!parent || parent->state != HTCH_DEAD || parent->despawn_hooks != parent->spawn_hooks) {
        return 0;
    }
    const uint32_t inherited = BIT(HTCH_REASON_TEARDOWN) | BIT(HTCH_REASON_SHUTDOWN);
    uint32_t reasons = parent->reasons ? parent->reasons : ~0U;
    if (!parent->despawn_hooks && parent->parent && parent->parent->state == HTCH_DEAD) {
        /* No hook has told its reason, and its own parent's end may have come first. That may not
         * have been explained yet, since deaths are not observed parent first. */
        reasons |= BIT(HTCH_REASON_PARENT) | reasons_from_parent(parent->parent);
    }
    if (!parent->despawn_hooks && may_be_recycled(parent)) {
        /* A teardown may have been waiting for it, and a spawn have come first. */
        reasons |= BIT(HTCH_REASON_RECYCLED);
    }
    return (reasons & inherited) | (reasons & ~inherited ? BIT(HTCH_REASON_PARENT) : 0);
}

static void explain_failed_request(life *subject) {
    family *owner = subject->family;
    observe_pool(owner);
    if (subject->was_cold &&
        objects_in_use(owner) + objects_in_passing(owner) > policy_of(owner).max) {
        subject->outcomes |= BIT(HTCH_FULL); /* [P3] */
        owner->tally.maybe_refused++;
    }
    if (subject->parent && subject->parent->state == HTCH_DEAD) {
        subject->outcomes |= BIT(HTCH_CANCELLED);
    }
    const bool may_fail = model.updating && !subject->doomed;
    if ((may_fail || model.shutting_down) && !subject->reserved && subject->prefab->broken) {
        subject->outcomes |= BIT(HTCH_BAD_DATA);
    }
    if (may_fail && owner->create_failed_in == model.updates) {
        subject->outcomes |= BIT(HTCH_HOOK_FAILED);
    }
    EXPECT(subject->outcomes, "[S5] pending %" PRIx64 " ended for no reason", subject->handle.id);
    subject->family->step.blurred = true;
    subject->family->failed_spawns++;
}

static void explain_death(life *subject) {
    subject->reasons |= reasons_from_parent(subject->parent);
    if (timer_may_fire(subject)) {
        subject->reasons |= BIT(HTCH_REASON_TIMER);
    }
    if (may_be_recycled(subject)) {
        if (subject->reasons == 0) {
            check_victim(subject);
            subject->family->tally.recycled++;
        } else {
            subject->family->tally.maybe_recycled++;
        }
        subject->reasons |= BIT(HTCH_REASON_RECYCLED);
    }
    EXPECT(subject->reasons, "%" PRIx64 " ended for no reason", subject->handle.id);

    pool *home = life_pool(subject);
    const bool kept = !subject->discarded && !policy_of(subject->family).single_use &&
                      subject->version == subject->family->version; /* [P6] [A10] */
    home->step.returned += kept;
    home->step.dropped += !kept;
    home->step.last_returned = subject->address;
}

/* [D4] */
static void check_timer_order(const life *fired) {
    for (uint32_t i = 0; i < model.life_count; i++) {
        const life *other = model.lives[i];
        const bool passed_over = life_is_live(other) && !other->timer_unsure &&
                                 other->timer_update < model.updates &&
                                 other->deadline < fired->deadline - TIMER_SLACK;
        EXPECT(!passed_over, "[D4] %" PRIx64 " fired before %" PRIx64, fired->handle.id,
               other->handle.id);
    }
}

static void on_ended(life *subject) {
    TRACE("- %" PRIx64, subject->handle.id);
    subject->family->step.touched = true;
    if (!subject->was_born) {
        explain_failed_request(subject);
        return;
    }
    explain_death(subject);
    if (subject->reasons == BIT(HTCH_REASON_TIMER) && !subject->timer_unsure) {
        check_timer_order(subject);
    }
}

/* The dead are finished one by one, and each lets go of its children when its turn comes. */
static void follow_orphan(life *subject) {
    if (subject->state == HTCH_DEAD && subject->parent && subject->parent->state == HTCH_DEAD &&
        htch_get_parent(model.world, subject->handle).id == 0) {
        life_move(subject, NULL);
    }
}

static void observe_states(void) {
    static life *ended[MAX_LIVES];
    uint32_t ended_count = 0;
    for (uint32_t i = 0; i < model.life_count; i++) {
        life *subject = model.lives[i];
        const htch_state state = htch_get_state(model.world, subject->handle);
        if (state == subject->state) {
            continue;
        }
        EXPECT(subject->state != HTCH_DEAD && (state == HTCH_DEAD || state > subject->state),
               "%" PRIx64 " went from state %d back to %d", subject->handle.id, subject->state,
               state);
        if (state == HTCH_DEAD) {
            subject->state = HTCH_DEAD;
            ended[ended_count++] = subject;
            continue;
        }
        if (subject->state == HTCH_PENDING) {
            on_arrived(subject);
        }
        if (state == HTCH_ACTIVE) {
            on_activated(subject);
        }
    }
    /* Afterwards, because a child may be older than the parent whose end explains its own. */
    for (uint32_t i = 0; i < ended_count; i++) {
        on_ended(ended[i]);
    }
    for (uint32_t i = 0; i < model.life_count; i++) {
        follow_orphan(model.lives[i]);
    }
}

void observe(void) {
    model.observations++;
    /* Victims first, then the instances that took their place. */
    observe_states();
    if (model.spawning ? meet_spawned(model.spawning) : meet_scene()) {
        observe_states();
    }
}

static void settle_life(life *subject) {
    const uint64_t id = subject->handle.id;
    subject->busy = false;
    if (subject->state == HTCH_DEAD) {
        EXPECT(subject->despawn_hooks == subject->spawn_hooks, "[D1] %" PRIx64 " lacks on_despawn",
               id);
        EXPECT(!subject->spawn_hooks || subject->spawn_hooks == (life_parts(subject) & LIFE_HOOKS),
               "[D2] %" PRIx64 " did not finish on_spawn", id);
        subject->settled = true;
        return;
    }
    EXPECT(!subject->doomed || model.shutting_down, "%" PRIx64 " should have ended", id);
    EXPECT(!subject->parent || subject->parent->state != HTCH_DEAD,
           "[H3] %" PRIx64 " outlived its parent", id);
    if (subject->state == HTCH_ACTIVE) {
        EXPECT(subject->spawn_hooks == (life_parts(subject) & LIFE_HOOKS),
               "[S7] %" PRIx64 " lacks on_spawn", id);
    } else if (subject->activating) {
        /* Only leaving its tree before its turn spares it. */
        EXPECT(subject->node != 0, "[S7] %" PRIx64 " did not become active", id);
        EXPECT(model.nested_calls > 0, "[S8] child %" PRIx64 " did not become active", id);
        subject->activating = false;
    }
}

/* [D2] All is done by the time that the outermost spawn, activate or despawn returns. */
void settle(void) {
    observe();
    if (model.call_depth > 0 || model.hook_depth > 0) {
        return;
    }
    for (uint32_t i = 0; i < model.life_count; i++) {
        settle_life(model.lives[i]);
    }
    model.teardown_count = 0;
}
