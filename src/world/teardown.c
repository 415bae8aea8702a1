/* A teardown goes over what it matches twice. First it marks each instance that has a matching
 * ancestor: those stay live, and die with their parents, so that hooks run from the top down. Then
 * it kills the rest.
 *
 * The game's own teardown refuses every matching spawn until it is over. One that a hook asks for
 * has returned before any of its own hooks run. It refuses only the spawns of those hooks, and not
 * those of the hook that asked, which may well start the next scene. Each dead slot says which
 * teardown ended it, so any number of them can be under way with no memory of their own. */
#include "world/teardown.h"

#include "base/error.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/jobs.h"

typedef struct teardown_pass {
    htch_world *world;
    teardown scope;
    size_t matched;
} teardown_pass;

static bool covers(teardown scope, const pool_record *pool, uint32_t group) {
    return scope.kind == TEARDOWN_ALL || (scope.kind == TEARDOWN_GROUP && scope.id == group) ||
           (scope.kind == TEARDOWN_POOL && scope.id == pool->id.id);
}

static bool matches(const teardown_pass *pass, slot_ref slot) {
    return htch__slot_state(slot) >= SLOT_PENDING && !htch__slot_is_dead(slot) &&
           covers(pass->scope, slot.page->store->pool, htch__slot_group(pass->world, slot)) &&
           (!htch__slot_has(slot, SLOT_REPLICA) || pass->scope.reason == HTCH_REASON_SHUTDOWN);
}

htch_status htch__teardown_check_spawn(const htch_world *world, const pool_record *pool,
                                       uint32_t group) {
    const slot_ref ending = htch__slot_or_none(world, world->deaths.finishing);
    if (covers(world->deaths.teardown, pool, group) ||
        (ending.page != NULL && covers(htch__teardown_of(world, ending), pool, group))) {
        return FAILURE(HTCH_CANCELLED,
                       "%s: the spawn was cancelled, because its group, its pool or everything is "
                       "being despawned",
                       pool->key);
    }
    return HTCH_OK;
}

void htch__teardown_catch(htch_world *world, slot_ref top) {
    if ((world->blockers & BLOCKER_TEARDOWN) == 0) {
        return;
    }
    const teardown *own = &world->deaths.teardown;
    const htch_reason reason = own->kind != TEARDOWN_NONE ? own->reason : HTCH_REASON_TEARDOWN;
    for (slot_ref slot = top; slot.page != NULL;) {
        if (htch__slot_is_live(slot) && htch__slot_has(slot, SLOT_TEARDOWN_MASK)) {
            /* It has links, so it waits in the queue and stays attached for now. */
            htch__kill(world, slot, htch__death_for(reason));
        }
        slot = htch__next_within(world, slot, top, htch__slot_is_live(slot));
    }
}

/* --- The two passes --- */

static uint64_t mark_of(const teardown_pass *pass) {
    return (uint64_t)pass->scope.kind << SLOT_TEARDOWN_SHIFT;
}

/* It stops at each descendant that matches, since that one gets a turn of its own. */
static void mark_descendants(teardown_pass *pass, slot_ref top) {
    for (slot_ref slot = htch__first_child(pass->world, top); slot.page != NULL;) {
        const bool is_live = htch__slot_is_live(slot);
        const bool is_match = is_live && matches(pass, slot);
        if (is_match && !htch__slot_has(slot, SLOT_TEARDOWN_MASK)) {
            htch__slot_mark(slot, mark_of(pass));
        }
        slot = htch__next_within(pass->world, slot, top, is_live && !is_match);
    }
}

static void kill_unless_marked(teardown_pass *pass, slot_ref slot) {
    pass->matched++;
    if (!htch__slot_has(slot, SLOT_TEARDOWN_MASK)) {
        htch__kill(pass->world, slot, htch__death_for(pass->scope.reason) | mark_of(pass));
    }
}

/* It walks backwards, because the list's last slot takes the place of one that leaves. */
static void each_in_group(teardown_pass *pass, void (*visit)(teardown_pass *, slot_ref)) {
    const keyed_lists *groups = &pass->world->groups;
    for (uint32_t place = htch__keyed_last(groups, pass->scope.id); place != 0;) {
        const slot_ref slot =
            htch__slot_at(pass->world, *htch__chunks_cell(&groups->chunks, place));
        place = htch__chunks_previous(&groups->chunks, place);
        if (matches(pass, slot)) {
            visit(pass, slot);
        }
    }
}

static void each_in_store(teardown_pass *pass, const object_store *store,
                          void (*visit)(teardown_pass *, slot_ref)) {
    for (slot_page *page = NULL; (page = htch__next_page(store, page)) != NULL;) {
        for (slot_ref slot = {page, 0}; page->used > 0 && slot.row < page->rows; slot.row++) {
            if (matches(pass, slot)) {
                visit(pass, slot);
            }
        }
    }
}

/* It skips the stores that lack any of `sides`. */
static void each_match(teardown_pass *pass, uint32_t sides,
                       void (*visit)(teardown_pass *, slot_ref)) {
    if (pass->scope.kind == TEARDOWN_GROUP) {
        each_in_group(pass, visit);
        return;
    }
    const pool_record *pool = htch__pool_at(pass->world, (htch_pool){pass->scope.id});
    store_walk walk = htch__stores_of(pass->world, pool);
    for (const object_store *store; (store = htch__next_store(&walk)) != NULL;) {
        if (store->used > store->idle_count && (store->sides & sides) == sides) {
            each_in_store(pass, store, visit);
        }
    }
}

/* Reverses the deaths that were queued after `kept`, which is NO_SLOT for all of them. */
static void reverse_deaths_after(htch_world *world, uint32_t kept) {
    uint32_t *start = kept != NO_SLOT ? htch__slot_cell(htch__slot_at(world, kept), SIDE_LINK)
                                      : &world->deaths.first;
    uint32_t rest = *start;
    world->deaths.last = rest != NO_SLOT ? rest : kept;
    *start = NO_SLOT;
    while (rest != NO_SLOT) {
        uint32_t *link = htch__slot_cell(htch__slot_at(world, rest), SIDE_LINK);
        const uint32_t next = *link;
        *link = *start;
        *start = rest;
        rest = next;
    }
}

size_t htch__teardown_run(htch_world *world, teardown scope) {
    world->blockers |= BLOCKER_TEARDOWN;
    if (world->hook_depth == 0) {
        world->deaths.teardown = scope;
    }
    htch__jobs_tell_teardown(world, scope);
    const uint32_t queued = world->deaths.first != NO_SLOT ? world->deaths.last : NO_SLOT;
    teardown_pass pass = {.world = world, .scope = scope};
    each_match(&pass, 1U << SIDE_HIERARCHY, mark_descendants);
    each_match(&pass, 0, kill_unless_marked);
    if (scope.kind == TEARDOWN_GROUP) {
        /* The list was walked backwards, and hooks should run roughly in the order of spawning. */
        reverse_deaths_after(world, queued);
    }
    htch__settle_deaths(world);
    return pass.matched;
}

size_t htch_despawn_group(htch_world *world, uint32_t group) {
    if (htch__world_check(world, CALL_CHANGE, __func__) != HTCH_OK || group == 0) {
        return 0;
    }
    return htch__teardown_run(world, (teardown){TEARDOWN_GROUP, group, HTCH_REASON_TEARDOWN});
}

size_t htch_despawn_pool(htch_world *world, htch_pool pool) {
    pool_record *record = NULL;
    if (htch__world_check(world, CALL_CHANGE, __func__) != HTCH_OK ||
        htch__pool_lookup(world, pool, &record) != HTCH_OK) {
        return 0;
    }
    return htch__teardown_run(world, (teardown){TEARDOWN_POOL, pool.id, HTCH_REASON_TEARDOWN});
}

size_t htch_despawn_all(htch_world *world) {
    if (htch__world_check(world, CALL_CHANGE, __func__) != HTCH_OK) {
        return 0;
    }
    return htch__teardown_run(world, (teardown){TEARDOWN_ALL, 0, HTCH_REASON_TEARDOWN});
}
