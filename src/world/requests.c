#include "world/requests.h"

#include "base/error.h"
#include "base/memory.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/lifetime.h"
#include "world/linked_opens.h"
#include "world/loading.h"
#include "world/request_queue.h"
#include "world/spawn.h"

/* --- Asking --- */

static NOINLINE htch_status reserve_while_loading(htch_world *world, pool_record *pool,
                                                  const htch_spawn_desc *desc, uint32_t steps,
                                                  htch_instance *out) {
    htch_status status = htch__load_begin(world, pool, desc->priority, false);
    if (status == HTCH_OK) {
        status = htch__spawn_waiting(world, pool, desc, steps, out);
    }
    if (status != HTCH_OK) {
        htch__pool_recount(world, pool);
    }
    return status;
}

static ALWAYS_INLINE htch_status request_spawn(htch_world *world, pool_record *pool,
                                               const htch_spawn_desc *desc, uint32_t steps,
                                               htch_instance *out) {
    pool_request *request = htch__request_create(world);
    if (request == NULL) {
        return HTCH_NO_MEMORY;
    }
    request->spawn = *desc;
    request->steps = steps;
    const htch_status status = htch__pool_is_loaded(pool)
                                   ? htch__spawn_pending(world, pool, desc, steps, out)
                                   : reserve_while_loading(world, pool, desc, steps, out);
    if (status == HTCH_OK) {
        htch__request_queue(world, pool, request, *out);
    } else {
        htch__request_free(world, request);
    }
    return status;
}

/* A lost file fails the completion, as it does when the pool loads. Only a pool that recycles fails
 * the call, since reserving a slot there could end a live instance. */
static NOINLINE htch_status request_spawn_with_checks(htch_world *world, htch_pool id,
                                                      const htch_spawn_desc *desc, uint32_t steps,
                                                      htch_instance *out) {
    pool_record *pool = NULL;
    htch_status status = htch__spawn_check(world, id, desc, "htch_spawn_async", &pool);
    if (status != HTCH_OK) {
        return status;
    }
    const htch_status source = htch__load_check_source(world, pool);
    if (source != HTCH_OK && htch__policy_recycles(&pool->policy)) {
        return source;
    }
    status = request_spawn(world, pool, desc, steps, out);
    if (status == HTCH_OK && source != HTCH_OK) {
        htch__request_fail(world, pool->last_request, source);
    }
    return status;
}

htch_status htch_spawn_async(htch_world *world, htch_pool pool, const htch_spawn_desc *desc,
                             htch_instance *out) {
    desc = htch__desc_or_defaults(desc);
    const uint32_t steps = htch__steps_of(desc);
    const bool is_plain = htch__spawn_precheck(world, pool, desc, steps);
    pool_record *record = is_plain ? world->pools[pool.id - 1] : NULL;
    htch_instance instance = {0};
    const htch_status status = UNLIKELY(record == NULL || record->plan.store == NULL)
                                   ? request_spawn_with_checks(world, pool, desc, steps, &instance)
                                   : request_spawn(world, record, desc, steps, &instance);
    if (out != NULL) {
        *out = instance;
    }
    return status;
}

/* `lease` is NULL for the game's own opens. */
static htch_status request_open(htch_world *world, pool_record *pool, const htch_open_desc *desc,
                                pool_lease *lease) {
    pool_request *request = htch__request_create(world);
    if (request == NULL) {
        return HTCH_NO_MEMORY;
    }
    request->open = desc != NULL ? *desc : (htch_open_desc){0};
    request->linked = NULL;
    request->lease = lease;
    request->is_for_lease = lease != NULL;
    const htch_status source = htch__load_check_source(world, pool);
    if (!htch__pool_is_loaded(pool) &&
        htch__load_begin(world, pool, request->open.priority, true) != HTCH_OK) {
        htch__request_free(world, request);
        htch__pool_recount(world, pool);
        return HTCH_NO_MEMORY;
    }
    htch__request_queue(world, pool, request, (htch_instance){0});
    if (source != HTCH_OK) {
        htch__request_fail(world, request, source);
    }
    world->requests.open_count++;
    if (pool->pending_opens++ == 0 && pool->prewarm_goal == 0) {
        pool->progress = (pool_meter){0};
    }
    if (lease != NULL) {
        *lease = (pool_lease){pool, request};
        htch__pool_add_keeper(world, pool);
    } else {
        htch__pool_add_open(world, pool, request->open.prewarm);
    }
    return HTCH_OK;
}

htch_status htch_pool_open(htch_world *world, htch_pool pool, const htch_open_desc *desc) {
    pool_record *record = NULL;
    const htch_status status = htch__pool_for_request(world, pool, __func__, &record);
    return status == HTCH_OK ? request_open(world, record, desc, NULL) : status;
}

htch_status htch_pool_open_linked(htch_world *world, htch_pool pool, const htch_open_desc *desc) {
    pool_record *record = NULL;
    htch_status status = htch__pool_for_request(world, pool, __func__, &record);
    if (status != HTCH_OK) {
        return status;
    }
    linked_open *open = htch__calloc(world->allocator, 1, sizeof *open);
    status = open != NULL ? request_open(world, record, desc, NULL) : HTCH_NO_MEMORY;
    if (status == HTCH_OK) {
        htch__linked_begin(record, open);
    } else {
        htch__free(world->allocator, open, sizeof *open);
    }
    return status;
}

/* Takes back one open: the one that has `failed`, or for NULL one that was closed. */
static void withdraw_open(htch_world *world, pool_record *pool, const pool_request *failed) {
    if (pool->opens == 1) {
        pool->counted_opens_from = world->requests.next_serial;
        htch__add_work(world, &world->work.requests, &pool->request_link);
    }
    htch__pool_remove_open(world, pool);
    htch__linked_withdraw(world, pool, failed);
}

htch_status htch_pool_close(htch_world *world, htch_pool pool) {
    pool_record *record = NULL;
    const htch_status status = htch__pool_for_change(world, pool, __func__, &record);
    if (status != HTCH_OK) {
        return status;
    }
    if (record->opens == 0) {
        return FAILURE(HTCH_INVALID,
                       "%s is not open; close a pool once for each htch_pool_open that has not "
                       "failed",
                       record->key);
    }
    withdraw_open(world, record, NULL);
    return HTCH_OK;
}

htch_status htch__lease_begin(htch_world *world, htch_pool id, const htch_open_desc *desc,
                              pool_lease *lease) {
    return request_open(world, htch__pool_at(world, id), desc, lease);
}

void htch__lease_end(htch_world *world, pool_lease *lease) {
    pool_request *request = lease->request;
    if (request != NULL) {
        request->status = HTCH_CANCELLED;
        request->open.on_complete = NULL;
        request->lease = NULL;
        htch__add_work(world, &world->work.requests, &lease->pool->request_link);
    }
    if (lease->pool != NULL) {
        htch__pool_remove_keeper(world, lease->pool);
    }
    *lease = (pool_lease){0};
}

void htch__lease_list(const pool_lease *lease, hold_list *list, asset_holder holder) {
    if (lease->pool != NULL) {
        htch__holds_add(list, lease->pool->revision, holder, 0);
    }
}

/* --- Completing --- */

static ALWAYS_INLINE void call_back(htch_world *world, const pool_record *pool,
                                    const pool_request *request, const char *error) {
    const call_scope outer = htch__guard_enter(world->call_guard, SCOPE_CALLBACK);
    const bool is_open = htch__request_is_open(request);
    if (!is_open && request->spawn.on_complete != NULL) {
        const htch_spawn_event event = {.world = world,
                                        .pool = pool->id,
                                        .status = request->status,
                                        .error = error,
                                        .instance = request->instance};
        request->spawn.on_complete(&event, request->spawn.user);
    } else if (is_open && request->open.on_complete != NULL) {
        const htch_open_event event = {world, pool->id, request->status, error};
        request->open.on_complete(&event, request->open.user);
    } else if (error != NULL && request->status != HTCH_CANCELLED &&
               request->status != HTCH_SHUT_DOWN) {
        htch__assets_log(world->assets, HTCH_LOG_ERROR, "%s", error);
    }
    htch__guard_leave(world->call_guard, outer);
}

/* The message is the last error. */
static COLD void complete_failure(htch_world *world, pool_record *pool,
                                  const pool_request *request) {
    saved_error error;
    htch__error_save(&error);
    const slot_ref slot = htch__request_slot(world, request);
    if (slot.page != NULL) {
        htch__despawn(world, slot, htch__death_for(HTCH_REASON_CALL));
    } else if (htch__request_is_open(request) && !request->is_for_lease) {
        htch__pool_set_outcome(world, pool, request->status);
        if (!htch__request_was_withdrawn(world, pool, request)) {
            withdraw_open(world, pool, request);
        }
    }
    call_back(world, pool, request, error.text);
}

static void finish_open(htch_world *world, pool_record *pool, pool_request *request) {
    world->requests.open_count--;
    world->progress.steps_made++;
    pool->pending_opens--;
    if (request->linked != NULL) {
        request->linked->request = NULL;
    }
    if (request->lease != NULL) {
        request->lease->request = NULL;
    }
    if (request->status == HTCH_OK && htch__request_was_withdrawn(world, pool, request)) {
        request->status = HTCH_CANCELLED;
    }
    if (request->status == HTCH_OK) {
        pool->granted_prewarm =
            (uint32_t)htch__max_size(pool->granted_prewarm, request->open.prewarm);
        htch__pool_set_outcome(world, pool, HTCH_OK);
    }
}

/* Loads all the pools that a linked open reaches, so that the progress knows their size, and then
 * prewarms each. False if the budget ran out first. */
static NOINLINE bool open_links(htch_world *world, pool_record *pool, const pool_request *request,
                                time_budget *budget) {
    for (linked_open *open; request->status == HTCH_OK && (open = request->linked) != NULL;) {
        if (!htch__linked_keeps_all(open)) {
            htch__linked_keep_next(world, pool, open);
        } else if (open->warm == open->count) {
            break;
        } else if (htch__pool_prewarm(world, open->pools[open->warm], budget)) {
            open->warm++;
        }
        if (htch__budget_is_spent(budget)) {
            return false;
        }
    }
    return true;
}

/* A pending slot's children are async spawns that wait for it, so their pools get work. */
static NOINLINE void wake_children(htch_world *world, slot_ref slot) {
    for (slot_ref child = htch__first_child(world, slot); child.page != NULL;
         child = htch__next_sibling(world, child)) {
        htch__add_work(world, &world->work.requests, &child.page->store->pool->request_link);
    }
}

/* `slot` is the spawn's, if that is still pending. */
static ALWAYS_INLINE void complete(htch_world *world, pool_record *pool, pool_request *request,
                                   slot_ref slot) {
    if (htch__request_is_open(request)) {
        finish_open(world, pool, request);
    } else if (slot.page == NULL && !request->has_ended_slot && request->status != HTCH_SHUT_DOWN) {
        /* The game has despawned it, perhaps after its load had failed. */
        request->status = HTCH_CANCELLED;
    }
    if (UNLIKELY(request->status != HTCH_OK)) {
        htch__request_explain(world, pool, request);
    } else if (slot.page != NULL) {
        if (htch__slot_has(slot, SLOT_RELATED)) {
            wake_children(world, slot);
        }
        request->status = htch__spawn_complete(world, slot, &request->spawn, request->steps);
    }
    world->requests.count--;
    world->requests.awaited_count -= request->serial < world->requests.wait_mark;
    if (UNLIKELY(request->status != HTCH_OK)) {
        complete_failure(world, pool, request);
    } else {
        call_back(world, pool, request, NULL);
    }
    htch__request_free(world, request);
}

/* A request that is not ready gets its pool more work when its load or its parent is done. */
static ALWAYS_INLINE bool is_ready(const htch_world *world, const pool_record *pool,
                                   const pool_request *request, slot_ref slot) {
    if (request->status != HTCH_OK) {
        return true;
    }
    if (slot.page == NULL) {
        return htch__request_was_withdrawn(world, pool, request) ||
               (htch__pool_is_loaded(pool) && pool->prewarm_goal == 0);
    }
    const slot_ref parent = htch__parent_of(world, slot);
    return slot.page->store->layout != NULL &&
           (parent.page == NULL || htch__slot_state(parent) != SLOT_PENDING);
}

bool htch__requests_complete(htch_world *world, pool_record *pool, time_budget *budget) {
    for (pool_request *request; (request = pool->first_request) != NULL;) {
        const slot_ref slot = htch__request_slot(world, request);
        if (!is_ready(world, pool, request, slot)) {
            break;
        }
        if (request->serial >= world->requests.update_mark) {
            htch__list_remove(&pool->request_link);
            htch__list_push(&world->work.next_requests, &pool->request_link);
            break;
        }
        if (slot.page == NULL && htch__request_is_open(request) &&
            !open_links(world, pool, request, budget)) {
            return false;
        }
        pool->first_request = request->next;
        complete(world, pool, request, slot);
        if (htch__budget_is_spent_soon(budget)) {
            return false;
        }
    }
    return true;
}
