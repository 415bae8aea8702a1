/* Calls on pools: policy, opens, growing, clearing and early release. */
#include "calls.h"
#include "dice.h"
#include "prefabs.h"

static family *any_observed_family(void) {
    family *owner = any_family();
    observe_pool(owner);
    owner->step.touched = true;
    return owner;
}

/* [P1] */
void call_set_policy(void) {
    family *owner = any_observed_family();
    const bool removes = one_in(4);
    const htch_policy policy = removes ? (htch_policy){0} : any_policy();
    CALL("set_policy %s: prewarm %u, max %u, when_full %d, ttl %g, timer %g, trim %g, shrink %g%s",
         owner->key, policy.prewarm, policy.max, policy.when_full, policy.memory_release_ttl,
         policy.auto_despawn, policy.trim_interval, policy.shrink_after,
         policy.single_use ? ", single use" : "");
    const htch_status status =
        htch_pool_set_policy(model.world, owner->pools[0].id, removes ? NULL : &policy);
    EXPECT_STATUS(status, or_shut_down(BIT(HTCH_OK)));
    if (status == HTCH_OK) {
        const uint32_t prewarmed = most_prewarmed(owner);
        owner->policy = policy;
        owner->policy_changes++;
        if (owner->loaded && policy_of(owner).prewarm > owner->prewarm_goal &&
            most_prewarmed(owner) > prewarmed) {
            owner->prewarm = claim_prewarm(owner, policy_of(owner).prewarm);
        }
        owner->step.blurred = owner->step.retimed = true;
    }
    observe(); /* [P3] Lowering max despawns nothing. */
}

/* [P2] The last one cancels those that are unfinished. */
static void undo_open(family *owner) {
    if (--owner->opens == 0) {
        for (size_t i = 0; i < MAX_OPENS; i++) {
            model.opens[i].cancelled |= model.opens[i].family == owner;
        }
    }
}

static uint32_t open_outcomes(const open_request *request) {
    const family *owner = request->family;
    uint32_t outcomes = request->prefab->broken ? BIT(HTCH_BAD_DATA) : 0;
    outcomes |=
        owner->create_failures != request->claim.create_failures ? BIT(HTCH_HOOK_FAILED) : 0;
    outcomes |= request->cancelled ? BIT(HTCH_CANCELLED) : 0;
    const bool can_succeed =
        !request->cancelled && !request->prefab->broken && !model.shutting_down;
    return or_shut_down(outcomes | (can_succeed ? BIT(HTCH_OK) : 0));
}

/* [P2] [G2] */
static void on_open_complete(const htch_open_event *event, void *user) {
    open_request *request = user;
    family *owner = request->family;
    EXPECT(owner && event->pool.id == owner->pools[0].id.id, "[G2] an open completed twice");
    TRACE("open of %s completes: %s", owner->key, htch_status_name(event->status));
    check_completion_time(request->claim.update);
    observe();
    observe_pool(owner);
    EXPECT_STATUS(event->status, open_outcomes(request));
    EXPECT((event->error == NULL) == (event->status == HTCH_OK), "an open's error is amiss");
    if (event->status == HTCH_OK) {
        EXPECT(owner->loaded, "[P2] %s is open but not loaded", owner->key);
        check_prewarmed(owner, &request->claim);
    } else if (!request->cancelled) {
        owner->step.used = true;
        undo_open(owner);
    }
    owner->step.touched = true;
    owner->step.blurred = true;
    request->family = NULL;
    model.depth++;
    act_in_callback(NULL);
    model.depth--;
}

void call_open(void) {
    open_request *request = &ANY_OF(model.opens);
    if (request->family) {
        return;
    }
    family *owner = any_observed_family();
    if (may_load_afresh(owner) || !may_start_read(owner)) {
        return;
    }
    const htch_open_desc desc = {
        .on_complete = on_open_complete,
        .user = request,
        .prewarm = below(2) * below(10),
        .priority = (int)below(3),
    };
    CALL("open %s, prewarm %u", owner->key, desc.prewarm);
    if (!owner->loaded) {
        owner->asked = source_of(owner);
    }
    const htch_status status = htch_pool_open(model.world, owner->pools[0].id, &desc);
    EXPECT_STATUS(status, BIT(model.shutting_down ? HTCH_SHUT_DOWN : HTCH_OK));
    if (status == HTCH_OK) {
        *request = (open_request){
            .family = owner,
            .prefab = owner->loaded ? owner->loaded : owner->asked,
            .claim = claim_prewarm(owner, desc.prewarm),
        };
        owner->opens++;
        owner->prewarm_goal = larger(owner->prewarm_goal, desc.prewarm);
        pool_was_used(owner, 0);
    }
}

/* [P2] */
void call_close(void) {
    family *owner = any_observed_family();
    CALL("close %s", owner->key);
    const htch_status status = htch_pool_close(model.world, owner->pools[0].id);
    if (model.shutting_down) {
        return;
    }
    EXPECT_STATUS(status, BIT(owner->opens > 0 ? HTCH_OK : HTCH_INVALID));
    if (status == HTCH_OK) {
        undo_open(owner);
    }
}

/* [P5] */
void call_grow(void) {
    family *owner = any_observed_family();
    const htch_pool id = owner->pools[0].id;
    const uint32_t count = 1 + below(4);
    const htch_pool_stats before = htch_pool_get_stats(model.world, id);
    /* How far max rises while objects are in passing is more than the contract says. */
    const bool is_unclear =
        (!owner->loaded || policy_of(owner).max != HTCH_UNLIMITED) && objects_in_passing(owner) > 0;
    if (before.idle > model.profile.crowd || model.shutting_down || is_unclear ||
        may_load_afresh(owner)) {
        return;
    }
    CALL("grow %s by %u", owner->key, count);
    const bool can_load = !owner->loaded && htch_is_loaded(model.assets, owner->key);
    if (can_load) {
        owner->asked = source_of(owner);
    }
    const uint32_t create_failures = owner->create_failures;
    const htch_status status = htch_pool_grow(model.world, id, count);
    observe_pool(owner);
    observe();
    if (owner->create_failures != create_failures) {
        EXPECT_STATUS(status, BIT(HTCH_HOOK_FAILED));
    } else {
        EXPECT_STATUS(status, BIT(owner->loaded || can_load ? HTCH_OK : HTCH_NOT_LOADED));
    }
    if (!owner->loaded) {
        return;
    }
    const htch_pool_stats after = htch_pool_get_stats(model.world, id);
    EXPECT(status != HTCH_OK || after.idle == before.idle + count, "[P5] %s grew by %u", owner->key,
           after.idle - before.idle);
    const uint32_t objects = after.idle + objects_in_use(owner);
    if (status == HTCH_OK && objects > policy_of(owner).max) {
        owner->policy.max = objects;
    }
    owner->step.blurred = owner->step.retimed = true;
}

/* [P5] */
void call_clear(void) {
    family *owner = any_observed_family();
    CALL("clear %s", owner->key);
    const htch_status status = htch_pool_clear(model.world, owner->pools[0].id);
    EXPECT_STATUS(status, or_shut_down(BIT(HTCH_OK)));
    if (status == HTCH_OK) {
        EXPECT(htch_pool_get_stats(model.world, owner->pools[0].id).idle == 0,
               "[P5] %s was not cleared", owner->key);
        owner->step.cleared = true;
    }
    observe();
}

void call_release_unused(void) {
    CALL("release_unused");
    size_t counting = 0;
    size_t unsure = 0;
    for (size_t i = 0; i < FAMILIES; i++) {
        family *owner = &model.families[i];
        observe_pool(owner);
        owner->may_release = !isinf(policy_of(owner).memory_release_ttl);
        counting += owner->may_release && owner->loaded && owner->unused;
        unsure += owner->may_be_opened_by_scene;
    }
    const size_t released = htch_release_unused(model.world);
    EXPECT((released >= counting && released <= counting + unsure) || model.depth > 0,
           "%zu pools were released, not %zu", released, counting);
    for (size_t i = 0; i < FAMILIES; i++) {
        family *owner = &model.families[i];
        const bool was_due = owner->may_release && owner->unused && model.depth == 0;
        observe_pool(owner);
        EXPECT(!was_due || !owner->loaded, "%s was not released", owner->key);
        owner->may_release = false;
    }
}

/* [H4] A child's pool takes no orders of its own. [G4] Nor does an id that names no pool. */
void call_private_pool(void) {
    const htch_pool id =
        one_in(2) ? any_family()->pools[1 + below(NODES - 1)].id : (htch_pool){below(2) * 1000};
    CALL("misuse of pool %u", id.id);
    const uint32_t refused = or_shut_down(BIT(HTCH_INVALID));
    EXPECT_STATUS(htch_spawn(model.world, id, NULL, NULL), refused);
    EXPECT_STATUS(htch_spawn_async(model.world, id, NULL, NULL), refused);
    EXPECT_STATUS(htch_pool_open(model.world, id, NULL), refused);
    EXPECT_STATUS(htch_pool_grow(model.world, id, 1), refused);
    EXPECT_STATUS(htch_pool_clear(model.world, id), refused);
    EXPECT_STATUS(htch_pool_set_policy(model.world, id, NULL), refused);
}
