/* Spawns of every kind, and activation. */
#include <inttypes.h>

#include "calls.h"
#include "dice.h"
#include "prefabs.h"

typedef enum spawn_kind {
    SPAWN_DESC,
    SPAWN_AT,
    SPAWN_MANY,
    SPAWN_ASYNC,
} spawn_kind;

static void choose_desc(spawning *call) {
    const profile *odds = &model.profile;
    htch_spawn_desc *desc = &call->desc;
    if (one_in(odds->parent_odds)) {
        const target parent = any_target();
        desc->parent = parent.handle;
        call->parent = parent.life;
    }
    desc->rotation.z = one_in(odds->turn_odds) ? 1 : 0;
    desc->group = one_in(odds->group_odds) ? 1 + below(3) : 0;
    desc->auto_despawn = one_in(odds->timer_odds) ? any_time() : 0;
    desc->memory_release_ttl = one_in(odds->ttl_odds) ? any_time() : 0;
    desc->inactive = one_in(odds->inactive_odds);
    desc->init = one_in(odds->init_odds) ? on_init : NULL;
    desc->priority = (int)below(3);
}

/* A teardown that a hook called has returned, but still binds the hooks of those that it ends. */
bool binds_spawns(const teardown *ending) {
    const life *hooked = model.hooked;
    return ending->running ||
           (hooked && hooked->teardown == ending && hooked->reasons == BIT(HTCH_REASON_TEARDOWN));
}

/* [D7] Returns the statuses that teardowns permit, and adds those that they force. */
static uint32_t teardown_statuses(const spawning *call, uint32_t *errors) {
    uint32_t possible = 0;
    for (uint32_t i = 0; i < model.teardown_count; i++) {
        const teardown *ending = &model.teardowns[i];
        const bool matches = ending->all || ending->pool == call->family->pools ||
                             (ending->group && ending->group == call->desc.group);
        if (matches || (ending->pool && ending->pool->family == call->family)) {
            possible |= BIT(HTCH_CANCELLED);
        }
        if (matches && binds_spawns(ending)) {
            *errors |= BIT(HTCH_CANCELLED);
        }
    }
    return possible;
}

/* Where several errors apply, the contract does not say which is given. */
static uint32_t predict_statuses(spawning *call, spawn_kind kind) {
    family *owner = call->family;
    uint32_t errors = model.shutting_down ? BIT(HTCH_SHUT_DOWN) : 0;
    uint32_t possible = teardown_statuses(call, &errors);
    if (call->desc.parent.id != 0) {
        const uint32_t fine = BIT(HTCH_OK) | (kind == SPAWN_ASYNC ? BIT(HTCH_NOT_LOADED) : 0);
        errors |= status_of_use(call->parent) & ~fine;
    }
    observe_pool(owner);
    const bool cached = !model.shutting_down && htch_is_loaded(model.assets, owner->key);
    if (!owner->loaded && (cached || kind == SPAWN_ASYNC)) {
        owner->asked = source_of(owner);
    }
    call->prefab = owner->loaded ? owner->loaded : source_of(owner);
    if (owner->loaded || cached) {
        const room space = room_for(owner, call->count, call->parent);
        const bool may_wait = !owner->loaded && kind == SPAWN_ASYNC;
        errors |= space.may_fit || may_wait ? 0 : BIT(HTCH_FULL);
        possible |= space.may_be_full ? BIT(HTCH_FULL) : 0;
        call->victims_allowed = space.most_victims;
        call->may_recycle = space.most_victims > 0;
    } else if (kind != SPAWN_ASYNC) {
        errors |= BIT(HTCH_NOT_LOADED); /* [S4] */
    }
    return errors ? errors | possible : BIT(HTCH_OK) | possible;
}

static htch_status invoke(const spawning *call, spawn_kind kind, htch_instance *out) {
    const htch_pool id = call->family->pools[0].id;
    switch (kind) {
    case SPAWN_AT:
        return htch_spawn_at(model.world, id, call->desc.position, out);
    case SPAWN_MANY:
        return htch_spawn_many(model.world, id, &call->desc, call->count, call->positions, out);
    case SPAWN_ASYNC:
        return htch_spawn_async(model.world, id, &call->desc, out);
    default:
        return htch_spawn(model.world, id, &call->desc, out);
    }
}

/* Its hooks have made calls. */
static bool is_disturbed(const spawning *call) {
    return model.nested_calls != call->nested_calls;
}

/* [S7] */
static void check_spawned(const spawning *call) {
    EXPECT(call->was_met, "a spawn gave no handle");
    for (uint32_t i = 0; i < call->count; i++) {
        const life *made = life_of(call->handles[i]);
        EXPECT(!made->wants_init || made->state == HTCH_DEAD, "[S7] init did not run");
    }
}

/* [S5] */
static void note_request(const spawning *call, htch_instance handle) {
    life *request = life_add(call->family, handle);
    life_take_desc(request, call, 0);
    request->awaits_completion = true;
    request->reserved = call->family->loaded != NULL;
    request->request_update = model.updates;
    request->was_cold = !request->reserved;
    call->family->tally.waited += request->was_cold;
    call->family->step.blurred = true;
}

static void spawn(spawning *call, spawn_kind kind) {
    static const char *const names[] = {"spawn", "spawn_at", "spawn_many", "spawn_async"};
    family *owner = call->family;
    const htch_spawn_desc *desc = &call->desc;
    if (may_load_afresh(owner)) {
        return;
    }
    CALL("%s %s x%u, parent %" PRIx64 ", group %u, timer %g, ttl %g%s%s", names[kind], owner->key,
         call->count, desc->parent.id, desc->group, desc->auto_despawn, desc->memory_release_ttl,
         desc->inactive ? ", inactive" : "", desc->rotation.z != 0 ? ", turned" : "");
    const bool was_asked = owner->asked != NULL;
    uint32_t allowed = predict_statuses(call, kind);
    const uint32_t create_failures = owner->create_failures;
    call->policy_changes = owner->policy_changes;
    call->nested_calls = model.nested_calls;
    call->is_async = kind == SPAWN_ASYNC;
    call->outer = model.spawning;
    owner->step.touched = true;

    model.spawning = call;
    model.call_depth++;
    const htch_status status = invoke(call, kind, call->handles);
    model.call_depth--;
    TRACE("-> %s %" PRIx64, htch_status_name(status), call->handles[0].id);
    observe_pool(owner);
    observe();
    model.spawning = call->outer;

    if (owner->create_failures != create_failures) {
        allowed = (is_disturbed(call) ? allowed : 0) | BIT(HTCH_HOOK_FAILED); /* [S11] */
    }
    if (is_disturbed(call) && call->may_recycle) {
        /* A victim's hooks can end the parent, or take the room. */
        allowed |= BIT(HTCH_FULL) | BIT(HTCH_CANCELLED) | BIT(HTCH_STALE);
    }
    EXPECT_STATUS(status, allowed);
    owner->tally.refused += status == HTCH_FULL;
    if (status != HTCH_OK) {
        EXPECT(!call->was_met && call->handles[0].id == 0, "[G5] a failed spawn made something");
        owner->asked = was_asked ? owner->asked : NULL;
    } else if (kind == SPAWN_ASYNC) {
        note_request(call, call->handles[0]);
        pool_was_used(owner, desc->memory_release_ttl);
    } else {
        check_spawned(call);
    }
    settle();
}

static void spawn_one(spawn_kind kind) {
    htch_instance handle = {0};
    spawning call = {.family = any_family(), .count = 1, .handles = &handle};
    call.desc.position.x = (float)below(16);
    if (kind != SPAWN_AT) {
        choose_desc(&call);
    }
    if (kind == SPAWN_ASYNC) {
        call.desc.on_complete = on_spawn_complete;
        if (!may_start_read(call.family)) {
            return;
        }
    }
    spawn(&call, kind);
}

void call_spawn(void) {
    /* Only an async spawn or an open loads a file. */
    const family *owner = any_family();
    spawn_one(!owner->loaded && one_in(4) ? SPAWN_ASYNC : SPAWN_DESC);
}

void call_spawn_at(void) {
    spawn_one(SPAWN_AT);
}

void call_spawn_async(void) {
    spawn_one(SPAWN_ASYNC);
}

void call_spawn_many(void) {
    htch_instance handles[MAX_BATCH];
    htch_vec3 positions[MAX_BATCH];
    spawning call = {.family = any_family(), .handles = handles};
    const uint32_t most = model.depth == 0 ? 2 + model.profile.crowd / 2 : 4;
    call.count = 1 + below(most < MAX_BATCH ? most : MAX_BATCH);
    call.positions = one_in(4) ? NULL : positions;
    call.desc.position.x = (float)below(16);
    for (uint32_t i = 0; i < call.count; i++) {
        handles[i] = (htch_instance){0};
        positions[i] = (htch_vec3){.x = (float)i};
    }
    choose_desc(&call);
    spawn(&call, SPAWN_MANY);
}

/* [S8] */
void call_activate(void) {
    target chosen = any_target();
    for (int tries = 0; tries < 3 && chosen.life && chosen.life->state == HTCH_ACTIVE; tries++) {
        chosen = any_target();
    }
    CALL("activate %" PRIx64, chosen.handle.id);
    uint32_t allowed = status_of_use(chosen.life);
    if (model.shutting_down) {
        allowed = BIT(HTCH_SHUT_DOWN);
    } else if (allowed == BIT(HTCH_OK) && chosen.life->state == HTCH_ACTIVE) {
        allowed = BIT(HTCH_INVALID);
    } else if (allowed == BIT(HTCH_OK)) {
        mark_activating(chosen.life);
    }
    model.call_depth++;
    const htch_status status = htch_activate(model.world, chosen.handle);
    model.call_depth--;
    EXPECT_STATUS(status, allowed);
    settle();
}
