/* Prewarming, trimming and shrinking: each is neither too eager nor late. */
#include "model.h"
#include "report.h"

static uint32_t objects_of(const htch_pool_stats *stats) {
    return stats->live + stats->idle + stats->pending;
}

/* An upper bound, as an open's share may have lapsed. */
uint32_t most_prewarmed(const family *owner) {
    const htch_policy policy = policy_of(owner);
    return smaller(larger(policy.prewarm, owner->prewarm_goal), policy.max);
}

/* --- Prewarming --- */

/* A pending spawn counts as an object until it fails. */
static uint64_t objects_lost(const family *owner) {
    return htch_pool_get_stats(model.world, owner->pools[0].id).destroyed + owner->failed_spawns;
}

prewarm_claim claim_prewarm(const family *owner, uint32_t objects) {
    return (prewarm_claim){
        .objects = objects,
        .create_failures = owner->create_failures,
        .policy_changes = owner->policy_changes,
        .lost = objects_lost(owner),
        .update = model.updates,
    };
}

/* [P2] [P3] Some of the objects may be gone again by now. */
void check_prewarmed(const family *owner, const prewarm_claim *claim) {
    const htch_pool_stats stats = htch_pool_get_stats(model.world, owner->pools[0].id);
    const uint64_t objects = objects_of(&stats) + objects_lost(owner) - claim->lost;
    EXPECT(objects >= smaller(claim->objects, policy_of(owner).max) ||
               owner->policy_changes != claim->policy_changes,
           "[P2] %s was not prewarmed", owner->key);
}

static void check_policy_prewarmed(family *owner, const htch_policy *policy) {
    prewarm_claim *claim = &owner->prewarm;
    if (claim->objects == 0 || claim->update == model.updates) {
        return;
    }
    /* A pool that trims does not prewarm while it is unused. */
    if (policy->trim_interval == 0 && owner->create_failures == claim->create_failures) {
        check_prewarmed(owner, claim);
    }
    claim->objects = 0;
}

/* --- Not too eager --- */

/* [R3] */
static void check_trimming(const family *owner) {
    const double elapsed = model.now - owner->unused_since + TIMER_SLACK;
    EXPECT(elapsed >= owner->shortest_trim / 5, "[R3] %s trims too soon", owner->key);
}

/* [R4] */
static void check_shrinking(const pool *subject, const htch_pool_stats *stats,
                            const htch_policy *policy) {
    uint32_t young = 0;
    for (uint32_t i = 0; i < subject->known_count; i++) {
        young += subject->known[i].since + policy->shrink_after > model.now + TIMER_SLACK;
    }
    EXPECT(!isinf(policy->shrink_after) && stats->idle >= young,
           "[R4] %s lost objects that were not idle for long", subject->family->key);
    EXPECT(objects_of(stats) >= smaller(policy->prewarm, policy->max),
           "[R4] %s shrank below its prewarmed size", subject->family->key);
}

/* An update that spawned and despawned nothing here changed the number of idle objects. */
void check_upkeep(const pool *subject, const htch_pool_stats *stats) {
    const family *owner = subject->family;
    const htch_policy policy = policy_of(owner);
    if (stats->idle > subject->idle) {
        EXPECT(stats->idle <= most_prewarmed(owner), "[P2] %s prewarmed too much", owner->key);
    } else if (owner->unused && policy.trim_interval != 0) {
        check_trimming(owner);
    } else {
        check_shrinking(subject, stats, &policy);
    }
}

/* --- Not late --- */

/* Those of an older version are no part of the prewarmed size. */
static uint32_t current_lives(const family *owner) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < model.life_count; i++) {
        const life *other = model.lives[i];
        count += life_pool(other) == owner->pools && life_is_live(other) &&
                 other->version == owner->version;
    }
    return count;
}

/* After each step. With a budget, any of this work may wait. */
void check_upkeep_is_done(family *owner, const htch_pool_stats *stats, bool updated) {
    if (owner->step.touched || stats->idle != owner->calm_idle) {
        owner->calm_since = model.now;
        owner->calm_idle = stats->idle;
    }
    if (!updated || !owner->loaded || model.profile.budgeted) {
        return;
    }
    const htch_policy policy = policy_of(owner);
    check_policy_prewarmed(owner, &policy);
    const double calm = model.now - owner->calm_since - TIMER_SLACK;
    if (stats->idle > 0 && owner->unused && policy.trim_interval != 0) {
        EXPECT(calm < policy.trim_interval, "[R3] %s does not trim", owner->key);
    } else if (stats->idle > 0 && !owner->unused &&
               stats->idle + current_lives(owner) > most_prewarmed(owner)) {
        EXPECT(calm < policy.shrink_after, "[R4] %s does not shrink", owner->key);
    }
}
