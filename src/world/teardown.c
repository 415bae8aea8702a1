#include "world/teardown.h"

#include "base/error.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/storage/slab.h"

static bool covers(const teardown *scope, const pool_record *pool, uint32_t group) {
    return (scope->pool == NULL || scope->pool == pool) &&
           (scope->group == 0 || scope->group == group);
}

static bool matches(const teardown *scope, slot_ref slot) {
    return covers(scope, slot.page->store->pool, htch__slot_group(slot)) &&
           (!htch__slot_has(slot, SLOT_REPLICA) || scope->reason == HTCH_REASON_SHUTDOWN);
}

/* A teardown asked for from a hook has returned before its own hooks run. It binds those, but not
 * the hook that asked, which may well start the next scene. */
static const teardown *find_active(const htch_world *world, const pool_record *pool,
                                   uint32_t group) {
    for (uint32_t i = 0; i < world->teardown_count; i++) {
        const teardown *scope = &world->teardowns[i];
        if ((!scope->is_deferred || world->ending_reason == scope->reason) &&
            covers(scope, pool, group)) {
            return scope;
        }
    }
    return NULL;
}

htch_status htch__teardown_check_spawn(const htch_world *world, const pool_record *pool,
                                       uint32_t group) {
    if (find_active(world, pool, group) != NULL) {
        return FAILURE(HTCH_CANCELLED,
                       "%s: the spawn was cancelled, because its group, its pool or everything is "
                       "being despawned",
                       pool->key);
    }
    return HTCH_OK;
}

void htch__teardown_catch(htch_world *world, slot_ref slot) {
    if (htch__slot_has(slot, SLOT_DIES_WITH_PARENT)) {
        /* A shutdown never begins inside another teardown, so the first has the reason. */
        htch__kill(world, slot, world->teardowns[0].reason);
    }
}

void htch__teardowns_end(htch_world *world) {
    world->teardown_count = 0;
    world->fast_path_blockers &= ~(uint32_t)BLOCKER_TEARDOWN;
}

static void begin(htch_world *world, teardown scope) {
    for (uint32_t i = 0; i < world->teardown_count; i++) {
        if (world->teardowns[i].pool == scope.pool && world->teardowns[i].group == scope.group) {
            return;
        }
    }
    if (world->teardown_count < TEARDOWNS_MAX) {
        scope.is_deferred = world->hook_depth > 0;
        world->teardowns[world->teardown_count++] = scope;
        world->fast_path_blockers |= BLOCKER_TEARDOWN;
    }
}

/* Such a child stays live while its parent's hooks run. */
static bool ends_with_parent(const htch_world *world, const teardown *scope, slot_ref slot) {
    const slot_ref parent = htch__parent_of(world, slot);
    return parent.page != NULL && htch__slot_is_live(slot) && matches(scope, parent) &&
           (htch__slot_is_live(parent) || htch__slot_reason(parent) == scope->reason);
}

static size_t kill_in_page(htch_world *world, const teardown *scope, slot_page *page) {
    size_t count = 0;
    for (slot_ref slot = {page, 0}; slot.row < page->rows; slot.row++) {
        if (htch__slot_state(slot) < SLOT_PENDING || htch__slot_is_dead(slot) ||
            !matches(scope, slot)) {
            continue;
        }
        count++;
        if (ends_with_parent(world, scope, slot)) {
            htch__slot_mark(slot, SLOT_DIES_WITH_PARENT);
        } else {
            htch__kill(world, slot, scope->reason);
        }
    }
    return count;
}

static size_t kill_in_store(htch_world *world, const teardown *scope, const object_store *store) {
    size_t count = 0;
    for (list_node *node = store->slabs.next; node != &store->slabs; node = node->next) {
        const slot_slab *slab = CONTAINER_OF(node, slot_slab, link);
        if (slab->used == 0 || (scope->group != 0 && slab->sides[SIDE_GROUPS] == NULL)) {
            continue;
        }
        for (uint32_t i = 0; i < slab->page_count; i++) {
            count += kill_in_page(world, scope, &slab->pages[i]);
        }
    }
    return count;
}

size_t htch__teardown_run(htch_world *world, teardown scope) {
    begin(world, scope);
    size_t count = 0;
    store_walk walk = htch__stores_of(world, scope.pool);
    for (const object_store *store; (store = htch__next_store(&walk)) != NULL;) {
        if (store->used > htch__store_idle_count(store)) {
            count += kill_in_store(world, &scope, store);
        }
    }
    htch__settle_deaths(world);
    return count;
}

size_t htch_despawn_group(htch_world *world, uint32_t group) {
    if (htch__world_check(world, CALL_CHANGE, __func__) != HTCH_OK || group == 0) {
        return 0;
    }
    return htch__teardown_run(world, (teardown){.group = group, .reason = HTCH_REASON_TEARDOWN});
}

size_t htch_despawn_pool(htch_world *world, htch_pool pool) {
    pool_record *record = NULL;
    if (htch__world_check(world, CALL_CHANGE, __func__) != HTCH_OK ||
        htch__pool_lookup(world, pool, &record) != HTCH_OK) {
        return 0;
    }
    return htch__teardown_run(world, (teardown){.pool = record, .reason = HTCH_REASON_TEARDOWN});
}

size_t htch_despawn_all(htch_world *world) {
    if (htch__world_check(world, CALL_CHANGE, __func__) != HTCH_OK) {
        return 0;
    }
    return htch__teardown_run(world, (teardown){.reason = HTCH_REASON_TEARDOWN});
}
