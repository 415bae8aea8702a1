/* Predicts each pool's counts from what happened in a step, and compares them. */
#include <inttypes.h>
#include <string.h>

#include "model.h"
#include "report.h"

typedef struct census {
    uint32_t live[NODES];
    uint32_t pending, requests;
} census;

static void forget_oldest_idle(pool *subject) {
    subject->known_count--;
    memmove(subject->known, subject->known + 1, subject->known_count * sizeof(idle_object));
}

/* [S3] */
static void follow_idle_stack(pool *subject) {
    const uint32_t moves = subject->step.taken + subject->step.returned + subject->step.dropped;
    if (moves > 1 || subject->step.grown) {
        subject->known_count = 0;
    } else if (subject->step.taken && subject->known_count > 0) {
        EXPECT(subject->known[--subject->known_count].address == subject->step.last_taken,
               "[S3] %s did not reuse its latest object", subject->family->key);
    } else if (subject->step.returned) {
        if (subject->known_count == KNOWN_IDLE) {
            forget_oldest_idle(subject);
        }
        subject->known[subject->known_count++] =
            (idle_object){.address = subject->step.last_returned, .since = model.now};
    }
}

static void predict_objects(pool *subject, uint32_t room_for_idle) {
    follow_idle_stack(subject);
    const uint32_t reused = smaller(subject->idle, subject->step.taken);
    subject->created += subject->step.taken - reused + subject->step.grown;
    subject->idle += subject->step.returned + subject->step.grown - reused;
    const uint32_t kept = subject->family->step.cleared ? 0 : smaller(subject->idle, room_for_idle);
    subject->destroyed += subject->step.dropped + subject->idle - kept;
    if (kept < subject->idle) {
        subject->known_count = 0;
    }
    subject->idle = kept;
}

static bool has_upkeep(const family *owner, const htch_policy *policy) {
    return policy->prewarm || owner->prewarm_goal || policy->trim_interval != 0 ||
           !isinf(policy->shrink_after) || model.profile.tight_memory;
}

static void adopt_objects(pool *subject, const htch_pool_stats *stats) {
    EXPECT(stats->created >= subject->created && stats->destroyed >= subject->destroyed,
           "a total of %s fell", subject->family->key);
    const bool moved = subject->step.taken || subject->step.returned || subject->step.grown;
    if (moved || subject->family->step.blurred || subject->family->step.cleared ||
        stats->idle != subject->idle) {
        subject->known_count = 0;
    }
    subject->idle = stats->idle;
    subject->created = stats->created;
    subject->destroyed = stats->destroyed;
}

/* [P3] What a lowered max or a failed grow leaves over is shed by updates. */
static void check_max(family *owner, bool exceeds, bool updated) {
    const bool had_time = updated && !model.profile.budgeted;
    EXPECT(!exceeds || owner->step.retimed || (owner->over_max && !had_time),
           "[P3] %s holds more than max", owner->key);
    owner->over_max = exceeds;
}

/* [H4] Children may outnumber max, but no despawn adds to as many idle ones. */
static uint32_t room_for_idle_children(const pool *subject, uint32_t max) {
    const uint32_t before = subject->idle + subject->step.grown;
    return before > max ? before : max;
}

static void compare_objects(pool *subject, const htch_pool_stats *stats, const census *counted,
                            bool updated) {
    const family *owner = subject->family;
    const htch_policy policy = policy_of(owner);
    const bool is_root = subject == owner->pools;
    const uint32_t room_for_idle =
        is_root ? policy.max - smaller(policy.max, stats->live + stats->pending)
                : room_for_idle_children(subject, policy.max);
    const bool gone = subject->step.returned || subject->step.dropped;
    const bool tangled = owner->step.blurred || (subject->step.taken && gone) ||
                         (model.nested_calls > 0 && owner->step.touched);
    const uint64_t created = stats->created - subject->created;
    if (tangled || (updated && has_upkeep(owner, &policy))) {
        compare_counters(subject, stats, 0, created);
        if (!tangled && is_root && !gone && stats->idle != subject->idle) {
            check_upkeep(subject, stats);
        }
        adopt_objects(subject, stats);
    } else {
        const uint64_t late = created - subject->step.grown;
        compare_counters(subject, stats, late, late);
        predict_objects(subject, room_for_idle);
    }
    EXPECT(stats->idle == subject->idle && stats->created == subject->created &&
               stats->destroyed == subject->destroyed,
           "%s has idle, created, destroyed %u, %" PRIu64 ", %" PRIu64 ", not %u, %" PRIu64
           ", %" PRIu64,
           htch_pool_key(model.world, subject->id), stats->idle, stats->created, stats->destroyed,
           subject->idle, subject->created, subject->destroyed);
    if (is_root) {
        check_max(subject->family, stats->idle > room_for_idle, updated);
    }

    const uint64_t objects = stats->created - stats->destroyed;
    const uint64_t in_sight = stats->live + stats->idle;
    EXPECT(objects >= in_sight && (objects <= in_sight + counted->requests || owner->has_leftovers),
           "%s has %" PRIu64 " objects, of which %" PRIu64 " are live or idle",
           htch_pool_key(model.world, subject->id), objects, in_sight);
}

static void compare_lives_counted(pool *subject, const htch_pool_stats *stats, uint32_t live) {
    const char *key = subject->family->key;
    EXPECT(stats->live == live, "%s has %u live, not %u", key, stats->live, live);
    EXPECT(stats->peak >= live && stats->peak >= subject->peak &&
               stats->peak <= subject->peak + stats->spawned - subject->spawned,
           "%s has a peak of %u", key, stats->peak);
    subject->peak = stats->peak;
    subject->spawned += subject->step.taken;
    EXPECT(stats->spawned == subject->spawned, "%s has spawned %" PRIu64 ", not %" PRIu64, key,
           stats->spawned, subject->spawned);
}

static void compare_family(family *owner, const census *counted, bool updated) {
    observe_pool(owner);
    owner->step.blurred |= owner->has_leftovers || owner->over_max;
    bool in_use = owner->opens > 0 || counted->pending > 0;
    for (size_t node = 0; node < NODES; node++) {
        in_use |= counted->live[node] > 0;
    }
    htch_pool_stats root_stats;
    bool all_in_sight = true;
    for (size_t node = 0; node < NODES; node++) {
        pool *subject = &owner->pools[node];
        if (node > 0 && !owner->has_children) {
            break;
        }
        const htch_pool_stats stats = htch_pool_get_stats(model.world, subject->id);
        TRACE("= %s: live %u, idle %u, pending %u, created %" PRIu64 ", release in %g",
              htch_pool_key(model.world, subject->id), stats.live, stats.idle, stats.pending,
              stats.created, stats.release_in);
        compare_lives_counted(subject, &stats, counted->live[node]);
        compare_objects(subject, &stats, counted, updated);
        all_in_sight &= stats.created - stats.destroyed == stats.live + stats.idle;
        memset(&subject->step, 0, sizeof subject->step);
        if (node == 0) {
            root_stats = stats;
        }
    }
    /* [C3] [C4] Reserved entries are pending, and none outlasts its scene. */
    EXPECT(root_stats.pending >= counted->pending &&
               root_stats.pending <= counted->pending + unborn_entries(owner),
           "%s has %u pending, not %u", owner->key, root_stats.pending, counted->pending);
    owner->has_leftovers &= !all_in_sight;
    compare_release(owner, &root_stats, in_use, updated);
    check_upkeep_is_done(owner, &root_stats, updated);
    memset(&owner->step, 0, sizeof owner->step);
}

/* A pool that a step had nothing to do with is compared at the next update, or in its turn. */
void compare_pools(bool updated) {
    census counted[FAMILIES] = {0};
    for (uint32_t i = 0; i < model.life_count; i++) {
        const life *subject = model.lives[i];
        census *own = &counted[subject->family - model.families];
        own->live[subject->node] += life_is_live(subject);
        own->pending += subject->state == HTCH_PENDING;
        own->requests += subject->awaits_completion;
    }
    for (size_t i = 0; i < FAMILIES; i++) {
        family *owner = &model.families[i];
        counted[i].requests += unborn_entries(owner);
        follow_scene_opens(owner);
        if (updated || owner->step.touched || model.operations % 16 == i) {
            compare_family(owner, &counted[i], updated);
        }
    }
}
