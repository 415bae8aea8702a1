/* A pool's policy, and when it is loaded and released. */
#include "model.h"
#include "report.h"

static void overlay(htch_policy *policy, const htch_policy *given) {
    policy->prewarm = given->prewarm ? given->prewarm : policy->prewarm;
    policy->max = given->max ? given->max : policy->max;
    policy->when_full = given->when_full ? given->when_full : policy->when_full;
    policy->single_use |= given->single_use;
    if (given->memory_release_ttl != 0) {
        policy->memory_release_ttl = given->memory_release_ttl;
    }
    if (given->auto_despawn != 0) {
        policy->auto_despawn = given->auto_despawn;
    }
    if (given->trim_interval != 0) {
        policy->trim_interval = given->trim_interval;
    }
    if (given->shrink_after != 0) {
        policy->shrink_after = given->shrink_after;
    }
}

/* [P1] */
htch_policy policy_of(const family *owner) {
    htch_policy policy = {
        .max = HTCH_UNLIMITED,
        .when_full = HTCH_WHEN_FULL_FAIL,
        .memory_release_ttl = 30,
        .auto_despawn = HTCH_FOREVER,
        .shrink_after = HTCH_FOREVER,
    };
    overlay(&policy, &model.policy);
    const prefab *file = owner->loaded ? owner->loaded : owner->asked;
    if (file) {
        overlay(&policy, &file->policy);
    }
    overlay(&policy, &owner->policy);
    if (owner->spawn_ttl != 0) {
        policy.memory_release_ttl = owner->spawn_ttl;
    }
    return policy;
}

/* [A1] */
const prefab *source_of(const family *owner) {
    if (owner->put) {
        return owner->put;
    }
    return model.mod_mounted && owner->in_mod ? owner->in_mod : owner->in_base;
}

bool has_requests(const family *owner) {
    for (uint32_t i = 0; i < model.life_count; i++) {
        if (model.lives[i]->family == owner && model.lives[i]->awaits_completion) {
            return true;
        }
    }
    for (size_t i = 0; i < MAX_OPENS; i++) {
        if (model.opens[i].family == owner) {
            return true;
        }
    }
    return owner->may_be_opened_by_scene;
}

static bool is_in_use(const family *owner) {
    for (uint32_t i = 0; i < model.life_count; i++) {
        if (model.lives[i]->family == owner && model.lives[i]->state != HTCH_DEAD) {
            return true;
        }
    }
    return owner->opens > 0;
}

/* [R1] [R2] [R6] */
static void check_release(const family *owner) {
    EXPECT(!is_in_use(owner), "[R1] %s was released while in use", owner->key);
    const double ttl = policy_of(owner).memory_release_ttl;
    const bool has_countdown = owner->unused && !owner->step.used && !isinf(owner->release_at);
    const double due = has_countdown ? owner->release_at : model.now + ttl;
    const bool is_due_unknown = owner->step.retimed || owner->may_be_opened_by_scene;
    const bool expired = model.updating && (due <= model.now + TIMER_SLACK || is_due_unknown);
    const bool pressed = model.profile.tight_memory && !isinf(ttl);
    EXPECT(expired || pressed || owner->may_release, "[R1] %s was released %g s early", owner->key,
           due - model.now);
}

/* [S5] From now on they keep this version. */
static void reserve_for_pending(const family *owner) {
    for (uint32_t i = 0; i < model.life_count; i++) {
        life *subject = model.lives[i];
        if (subject->family == owner && subject->state == HTCH_PENDING) {
            subject->reserved = true;
            subject->prefab = owner->loaded;
        }
    }
}

static void on_loaded_changed(family *owner, bool loaded) {
    TRACE("%s is %s", owner->key, loaded ? "loaded" : "released");
    if (loaded) {
        EXPECT(owner->asked && !owner->asked->broken, "[S1] %s loaded unasked", owner->key);
        owner->loaded = owner->asked;
        owner->tally.loads++;
        reserve_for_pending(owner);
        owner->prewarm = claim_prewarm(owner, policy_of(owner).prewarm);
    } else {
        check_release(owner);
        owner->loaded = NULL;
        owner->has_leftovers = true;
        owner->prewarm_goal = 0;
    }
    owner->asked = NULL;
    owner->has_other_source = false;
    owner->unused = false;
    owner->may_release = false;
    owner->step.touched = true;
    owner->step.blurred = true;
}

void observe_pool(family *owner) {
    if (model.shutting_down) {
        return;
    }
    const htch_pool_stats stats = htch_pool_get_stats(model.world, owner->pools[0].id);
    if (stats.loaded != (owner->loaded != NULL)) {
        on_loaded_changed(owner, stats.loaded);
        EXPECT(stats.live + stats.pending <= policy_of(owner).max || !stats.loaded,
               "[P3] %s admitted too many spawns", owner->key);
    }
    if (!owner->loaded && owner->may_be_opened_by_scene) {
        owner->asked = source_of(owner);
    }
}

/* [S2] */
void pool_was_used(family *owner, double ttl) {
    owner->step.touched = true;
    owner->step.used = true;
    if (ttl != 0) {
        owner->spawn_ttl = ttl;
    }
}

/* [R1] [R3] Runs after each step. */
void compare_release(family *owner, const htch_pool_stats *stats, bool in_use, bool updated) {
    if (!owner->loaded || in_use) {
        EXPECT(isinf(stats->release_in), "[R1] %s counts down while in use", owner->key);
        owner->unused = false;
        return;
    }
    if (owner->may_be_opened_by_scene) {
        owner->unused = false;
        return;
    }
    if (!owner->unused || owner->step.used) {
        owner->unused = true;
        owner->unused_since = model.now;
        owner->release_at = HTCH_FOREVER;
        /* An interval may have begun under a policy that this step has replaced. */
        owner->shortest_trim = owner->step.retimed ? 0 : HTCH_FOREVER;
    }
    const htch_policy policy = policy_of(owner);
    if (owner->step.retimed) {
        /* The contract does not say whether a new policy restarts a countdown. */
        owner->release_at = model.now + stats->release_in;
    }
    const bool trimming = policy.trim_interval != 0 && stats->idle > 0;
    if (trimming) {
        owner->shortest_trim = fmin(owner->shortest_trim, policy.trim_interval);
        owner->release_at = HTCH_FOREVER;
    } else if (isinf(owner->release_at)) {
        owner->release_at = model.now + policy.memory_release_ttl;
    }
    const double expected = fmax(owner->release_at - model.now, 0);
    EXPECT(stats->release_in == expected ||
               fabs(stats->release_in - expected) <= TIMER_SLACK + ROUNDING,
           "[R1] %s is released in %g s, not %g", owner->key, stats->release_in, expected);
    const bool overdue = updated && owner->release_at < model.now - ROUNDING;
    EXPECT(!overdue || model.profile.budgeted, "[R2] %s was not released", owner->key);
}
