/* [P3] [P4] Whether a spawn fits, and whom it recycles. At the top level the answer is exact.
 * Inside a callback it is a range: an object on its way in or out may or may not count yet. */
#include <inttypes.h>

#include "model.h"
#include "report.h"

static bool is_root_of(const life *subject, const family *owner) {
    return subject->family == owner && subject->node == 0;
}

static bool may_be_victim(const life *subject, const life *parent) {
    return life_is_live(subject) && !subject->pins && !life_descends_from(parent, subject);
}

static bool may_be_running_hooks(const life *subject) {
    return subject->busy || subject->doomed;
}

static bool is_sure_victim(const life *subject, const life *parent) {
    return may_be_victim(subject, parent) && !may_be_running_hooks(subject);
}

static uint32_t excess(uint64_t wanted, uint32_t max) {
    return wanted > max ? (uint32_t)(wanted - max) : 0;
}

/* Objects that no live or pending instance has, and that may not be idle either. */
uint32_t objects_in_passing(const family *owner) {
    uint32_t count = unborn_entries(owner);
    for (uint32_t i = 0; i < model.life_count; i++) {
        const life *other = model.lives[i];
        count += is_root_of(other, owner) && other->state == HTCH_DEAD &&
                 (!other->settled || other->pins);
    }
    for (const spawning *call = model.spawning; call; call = call->outer) {
        count += call->family == owner && !call->was_met ? call->count : 0;
    }
    return count;
}

static bool may_scene_recycle(const family *owner) {
    return model.updating && unborn_entries(owner) > 0 &&
           policy_of(owner).when_full == HTCH_WHEN_FULL_RECYCLE;
}

static bool is_recycling(const family *owner) {
    const spawning *call = model.spawning;
    while (call && !(call->family == owner && call->may_recycle && !call->was_met)) {
        call = call->outer;
    }
    return call != NULL || (may_scene_recycle(owner) && model.hook_depth > 0);
}

uint32_t objects_in_use(const family *owner) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < model.life_count; i++) {
        count += is_root_of(model.lives[i], owner) && model.lives[i]->state != HTCH_DEAD;
    }
    return count;
}

room room_for(const family *owner, uint32_t count, const life *parent) {
    const htch_policy policy = policy_of(owner);
    if (policy.max == HTCH_UNLIMITED) {
        return (room){.may_fit = true};
    }
    uint32_t sure_victims = 0;
    uint32_t possible_victims = 0;
    for (uint32_t i = 0; i < model.life_count; i++) {
        const life *other = model.lives[i];
        if (is_root_of(other, owner)) {
            sure_victims += is_sure_victim(other, parent);
            possible_victims += may_be_victim(other, parent);
        }
    }
    const uint32_t held = objects_in_use(owner);
    const uint32_t in_passing = objects_in_passing(owner);
    const uint32_t least = excess((uint64_t)held + count, policy.max);
    const uint32_t most = excess((uint64_t)held + in_passing + count, policy.max);
    if (policy.when_full != HTCH_WHEN_FULL_RECYCLE) {
        return (room){.may_fit = least == 0, .may_be_full = most > 0};
    }
    return (room){
        .may_fit = least <= possible_victims,
        .may_be_full = most > sure_victims || (most > 0 && is_recycling(owner)),
        .most_victims = most,
    };
}

static spawning *recycler_of(const life *victim) {
    spawning *call = model.spawning;
    while (call && !(is_root_of(victim, call->family) && call->may_recycle && !call->was_met)) {
        call = call->outer;
    }
    return call;
}

bool may_be_recycled(const life *victim) {
    return recycler_of(victim) != NULL || (victim->node == 0 && may_scene_recycle(victim->family));
}

static void check_none_passed_over(const life *victim, const life *parent) {
    for (uint32_t i = 0; i < model.life_count; i++) {
        const life *other = model.lives[i];
        const bool passed_over = is_root_of(other, victim->family) &&
                                 other->order < victim->order && is_sure_victim(other, parent);
        EXPECT(!passed_over, "[P4] %" PRIx64 " was recycled before %" PRIx64, victim->handle.id,
               other->handle.id);
    }
}

/* [C3] A scene's victims all end before any hook runs, so they are all still in passing. */
static void check_victim_of_scene(const life *victim) {
    family *owner = victim->family;
    const uint64_t wanted = (uint64_t)objects_in_use(owner) + objects_in_passing(owner);
    EXPECT(++owner->scene_victims <= excess(wanted, policy_of(owner).max),
           "[P4] %" PRIx64 " is a victim too many", victim->handle.id);
    check_none_passed_over(victim, NULL);
}

void check_victim(const life *victim) {
    spawning *call = recycler_of(victim);
    if (!call) {
        check_victim_of_scene(victim);
        return;
    }
    const uint64_t id = victim->handle.id;
    EXPECT(call->victims_allowed > 0, "[P4] %" PRIx64 " is a victim too many", id);
    call->victims_allowed--;
    EXPECT(!victim->pins, "[P4] %" PRIx64 " was recycled in its batch", id);
    if (model.nested_calls != call->nested_calls) {
        return; /* An earlier victim's hooks have changed who is eligible. */
    }
    EXPECT(!life_descends_from(call->parent, victim), "[P4] ancestor %" PRIx64 " recycled", id);
    check_none_passed_over(victim, call->parent);
}
