/* Despawns of every kind, timers and reparenting. */
#include <inttypes.h>

#include "calls.h"
#include "dice.h"
#include "prefabs.h"

static bool has_ended(const life *subject) {
    return !subject || subject->state == HTCH_DEAD;
}

static void despawn_one(bool discard) {
    const target chosen = any_target();
    CALL("%s %" PRIx64, discard ? "discard" : "despawn", chosen.handle.id);
    const bool stale = has_ended(chosen.life);
    if (!stale) {
        chosen.life->reasons = 0;
        life_doom(chosen.life, HTCH_REASON_CALL);
        chosen.life->discarded = discard;
        chosen.life->despawn_order = ++model.sequence;
    }
    model.call_depth++;
    const htch_status status = discard ? htch_discard(model.world, chosen.handle)
                                       : htch_despawn(model.world, chosen.handle);
    model.call_depth--;
    EXPECT_STATUS(status, BIT(stale ? HTCH_STALE : HTCH_OK));
    settle();
    EXPECT(has_ended(chosen.life), "[D2] %" PRIx64 " did not end at once", chosen.handle.id);
}

void call_despawn(void) {
    despawn_one(false);
}

void call_discard(void) {
    despawn_one(true);
}

void call_despawn_many(void) {
    htch_instance handles[MAX_BATCH];
    const uint32_t most = model.depth == 0 ? 2 + model.profile.crowd / 2 : 4;
    const uint32_t count = below(most < MAX_BATCH ? most : MAX_BATCH);
    CALL("despawn_many");
    size_t least = 0;
    size_t named = 0;
    const uint64_t call = ++model.sequence;
    for (uint32_t i = 0; i < count; i++) {
        const target chosen = any_target();
        /* A near miss could name what a hook spawns before its turn comes. */
        handles[i] = chosen.life ? chosen.handle : ANY_OF(model.graves);
        TRACE("  %" PRIx64, handles[i].id);
        if (!has_ended(chosen.life) && chosen.life->named_by != call) {
            chosen.life->named_by = call;
            life_doom(chosen.life, HTCH_REASON_CALL);
            named++;
            least += chosen.life->parent == NULL; /* A child may go with its parent first. */
        }
    }
    const uint32_t nested_calls = model.nested_calls;
    model.call_depth++;
    const size_t ended = htch_despawn_many(model.world, handles, count);
    model.call_depth--;
    EXPECT(ended <= named && (ended >= least || model.nested_calls != nested_calls),
           "despawn_many ended %zu, not %zu to %zu", ended, least, named);
    settle();
}

static bool matches(const teardown *ending, const life *subject) {
    return ending->all || ending->pool == life_pool(subject) ||
           (ending->group != 0 && ending->group == subject->group);
}

/* [D7] */
static void tear_down(teardown asked) {
    teardown *ending = &model.teardowns[model.teardown_count++];
    *ending = asked;
    ending->running = true;
    cancel_scenes(ending);
    size_t matched = 0;
    for (uint32_t i = 0; i < model.life_count; i++) {
        life *subject = model.lives[i];
        if (subject->state != HTCH_DEAD && matches(ending, subject)) {
            life_doom(subject, HTCH_REASON_TEARDOWN);
            subject->teardown = subject->teardown ? subject->teardown : ending;
            matched++;
        }
    }
    model.call_depth++;
    size_t ended;
    if (asked.all) {
        ended = htch_despawn_all(model.world);
    } else if (asked.pool) {
        ended = htch_despawn_pool(model.world, asked.pool->id);
    } else {
        ended = htch_despawn_group(model.world, asked.group);
    }
    model.call_depth--;
    ending->running = false;
    EXPECT(ended == matched, "[D7] %zu matched, not %zu", ended, matched);
    settle();
}

void call_despawn_group(void) {
    const uint32_t group = below(4);
    CALL("despawn_group %u", group);
    tear_down((teardown){.group = group});
}

void call_despawn_pool(void) {
    const pool *chosen = &any_family()->pools[one_in(4) ? below(NODES) : 0];
    CALL("despawn_pool %s", htch_pool_key(model.world, chosen->id));
    tear_down((teardown){.pool = chosen});
}

void call_despawn_all(void) {
    CALL("despawn_all");
    tear_down((teardown){.all = true});
}

/* [D6] */
void call_despawn_after(void) {
    const target chosen = any_target();
    const double delay = one_in(32) ? -(double)below(2) : any_time();
    CALL("despawn_after %" PRIx64 " %g", chosen.handle.id, delay);
    uint32_t allowed = status_of_use(chosen.life);
    if (delay < 0) {
        allowed = (allowed & ~BIT(HTCH_OK)) | BIT(HTCH_INVALID);
    }
    const htch_status status = htch_despawn_after(model.world, chosen.handle, delay);
    EXPECT_STATUS(status, or_shut_down(allowed));
    if (status == HTCH_OK) {
        life_set_timer(chosen.life, delay);
        chosen.life->timer_by_call = true;
    }
}

/* [H1] */
void call_set_parent(void) {
    const target child = any_target();
    const target parent = one_in(3) ? (target){0} : any_target();
    CALL("set_parent %" PRIx64 " %" PRIx64, child.handle.id, parent.handle.id);
    uint32_t errors = status_of_use(child.life);
    errors |= parent.handle.id != 0 ? status_of_use(parent.life) : 0;
    errors |= child.life && life_descends_from(parent.life, child.life) ? BIT(HTCH_INVALID) : 0;
    errors &= ~BIT(HTCH_OK);
    const htch_status status = htch_set_parent(model.world, child.handle, parent.handle);
    EXPECT_STATUS(status, or_shut_down(errors ? errors : BIT(HTCH_OK)));
    if (status == HTCH_OK) {
        life_move(child.life, parent.life);
    }
    observe(); /* [D7] A teardown may have been waiting for its old parent. */
}
