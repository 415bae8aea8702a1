#include "world/requests.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "world/despawn.h"
#include "world/hierarchy.h"
#include "world/open.h"
#include "world/revision.h"
#include "world/spawn_async.h"

/* Enough that a steady stream of async spawns allocates nothing. */
#define MOST_SPARE_REQUESTS 256

/* One failed load's message, for all the requests that it fails. */
typedef struct shared_error {
    size_t users, size;
    char text[];
} shared_error;

static pool_request *request_at(const list_node *node) {
    return CONTAINER_OF(node, pool_request, link);
}

static shared_error *share_last_error(htch_world *world) {
    const size_t length = strlen(htch_last_error());
    const size_t size = sizeof(shared_error) + length + 1;
    /* Not htch__alloc, whose failure would replace the message. */
    shared_error *error = world->allocator->alloc(size, DEFAULT_ALIGN, world->allocator->user);
    if (error != NULL) {
        *error = (shared_error){.users = 1, .size = size};
        memcpy(error->text, htch_last_error(), length + 1);
    }
    return error;
}

static void drop_error(htch_world *world, shared_error *error) {
    if (error != NULL && --error->users == 0) {
        htch__free(world->allocator, error, error->size);
    }
}

pool_request *htch__request_create(htch_world *world) {
    list_node *spare = htch__list_pop(&world->spare_requests);
    if (spare == NULL) {
        return htch__calloc(world->allocator, 1, sizeof(pool_request));
    }
    world->spare_request_count--;
    return memset(request_at(spare), 0, sizeof(pool_request));
}

void htch__request_free(htch_world *world, pool_request *request) {
    drop_error(world, request->error);
    if (world->spare_request_count < MOST_SPARE_REQUESTS) {
        htch__list_push(&world->spare_requests, &request->link);
        world->spare_request_count++;
    } else {
        htch__free(world->allocator, request, sizeof *request);
    }
}

void htch__requests_free_spares(htch_world *world) {
    for (list_node *node; (node = htch__list_pop(&world->spare_requests)) != NULL;) {
        htch__free(world->allocator, request_at(node), sizeof(pool_request));
    }
    world->spare_request_count = 0;
}

void htch__request_queue(htch_world *world, pool_record *pool, pool_request *request) {
    request->serial = world->next_serial++;
    world->request_count++;
    world->open_request_count += request->is_open;
    htch__list_push(&pool->requests, &request->link);
    htch__pool_wake(world, pool);
}

/* --- Failures --- */

/* A spawn's slot, or none once it has been cancelled. */
static slot_ref pending_slot(const htch_world *world, const pool_request *request) {
    const slot_ref slot = htch__slot_of(&world->pages, request->instance);
    return slot.page != NULL && htch__slot_state(slot) == SLOT_PENDING ? slot : (slot_ref){0};
}

static bool is_undecided(const htch_world *world, const pool_request *request) {
    return request->status == HTCH_OK &&
           (request->is_open || pending_slot(world, request).page != NULL);
}

static void doom(pool_request *request, htch_status status, shared_error *error) {
    request->status = status;
    request->error = error;
    if (error != NULL) {
        error->users++;
    }
}

static void fail(htch_world *world, pool_request *request, htch_status status,
                 shared_error *error) {
    doom(request, status, error);
    if (!request->is_open) {
        htch__kill(world, pending_slot(world, request), HTCH_REASON_CALL);
        request->has_ended_slot = true;
    }
}

static size_t fail_undecided(htch_world *world, pool_record *pool, htch_status status,
                             bool only_opens) {
    shared_error *error = share_last_error(world);
    pool->open_prewarm = pool->granted_prewarm;
    size_t count = 0;
    for (list_node *node = pool->requests.next; node != &pool->requests; node = node->next) {
        pool_request *request = request_at(node);
        if (is_undecided(world, request) && (request->is_open || !only_opens)) {
            fail(world, request, status, error);
            count++;
        }
    }
    drop_error(world, error);
    htch__settle_deaths(world);
    return count;
}

void htch__requests_fail_all(htch_world *world, pool_record *pool, htch_status status) {
    (void)fail_undecided(world, pool, status, false);
}

void htch__requests_fail_opens(htch_world *world, pool_record *pool, htch_status status) {
    if (fail_undecided(world, pool, status, true) == 0) {
        htch__assets_log(world->assets, HTCH_LOG_ERROR, "%s could not prewarm: %s", pool->key,
                         htch_last_error());
    }
}

void htch__requests_admit(htch_world *world, pool_record *pool) {
    uint32_t admitted = htch__pool_occupied(pool) - pool->pending;
    for (list_node *node = pool->requests.next; node != &pool->requests; node = node->next) {
        pool_request *request = request_at(node);
        if (!request->is_open && is_undecided(world, request) && admitted++ >= pool->policy.max) {
            fail(world, request, HTCH_FULL, NULL);
        }
    }
    htch__settle_deaths(world);
}

void htch__requests_cancel_opens(htch_world *world, pool_record *pool) {
    for (list_node *node = pool->requests.previous; node != &pool->requests;
         node = node->previous) {
        pool_request *request = request_at(node);
        if (request->is_open && !request->is_counted) {
            /* An earlier close has seen to this one and all before it. */
            return;
        }
        request->is_counted = false;
        if (request->is_open && request->status == HTCH_OK) {
            fail(world, request, HTCH_CANCELLED, NULL);
            htch__pool_wake(world, pool);
        }
    }
}

static void doom_undecided(htch_world *world, pool_record *pool, htch_status status,
                           shared_error *error) {
    for (list_node *node = pool->requests.next; node != &pool->requests; node = node->next) {
        if (is_undecided(world, request_at(node))) {
            doom(request_at(node), status, error);
        }
    }
}

void htch__requests_doom_all(htch_world *world, pool_record *pool, htch_status status) {
    shared_error *error = share_last_error(world);
    pool->open_prewarm = pool->granted_prewarm;
    doom_undecided(world, pool, status, error);
    drop_error(world, error);
}

void htch__requests_refuse(htch_world *world, pool_record *pool) {
    doom_undecided(world, pool, HTCH_SHUT_DOWN, NULL);
}

/* --- Completion --- */

static bool is_ready(const htch_world *world, const pool_record *pool,
                     const pool_request *request) {
    if (!is_undecided(world, request)) {
        return true;
    }
    if (request->is_open) {
        return htch__pool_is_loaded(pool) && pool->prewarm_goal == 0;
    }
    const slot_ref slot = pending_slot(world, request);
    const slot_ref parent = htch__parent_of(world, slot);
    return htch__revision_is_loaded(slot.page->store->revision) &&
           (parent.page == NULL || htch__slot_state(parent) != SLOT_PENDING);
}

static void explain(const pool_record *pool, const pool_request *request) {
    if (request->error != NULL) {
        htch__error_set("%s", request->error->text);
    } else if (request->status == HTCH_FULL) {
        htch__error_set("%s is full: more spawns were asked for while it loaded than its max of %u",
                        pool->key, pool->policy.max);
    } else if (request->status == HTCH_CANCELLED) {
        htch__error_set("%s: the request was cancelled", pool->key);
    } else if (request->status == HTCH_SHUT_DOWN) {
        htch__error_set("%s: the world shut down before the request was done", pool->key);
    } else {
        htch__error_set("%s: %s, and no memory to say more", pool->key,
                        htch_status_name(request->status));
    }
}

static void call_back(htch_world *world, const pool_record *pool, const pool_request *request,
                      const char *error) {
    const call_scope outer = htch__gate_enter(world->gate, SCOPE_CALLBACK);
    if (request->is_open && request->open.on_complete != NULL) {
        const htch_open_event event = {world, pool->id, request->status, error};
        request->open.on_complete(&event, request->open.user);
    } else if (!request->is_open && request->spawn.on_complete != NULL) {
        const htch_spawn_event event = {world, pool->id,          request->status,
                                        error, request->instance, 0};
        request->spawn.on_complete(&event, request->spawn.user);
    } else if (error != NULL && request->status != HTCH_CANCELLED &&
               request->status != HTCH_SHUT_DOWN) {
        htch__assets_log(world->assets, HTCH_LOG_ERROR, "%s", error);
    }
    htch__gate_leave(world->gate, outer);
}

/* The message is the last error. */
static COLD void complete_failure(htch_world *world, pool_record *pool,
                                  const pool_request *request) {
    saved_error error;
    htch__error_save(&error);
    if (request->is_counted) {
        htch__open_withdraw(world, pool);
    }
    if (!request->is_open && pending_slot(world, request).page != NULL) {
        htch__despawn(world, pending_slot(world, request), HTCH_REASON_CALL);
    }
    call_back(world, pool, request, error.text);
}

/* A spawn whose load has failed may still be pending, and the game may yet cancel it. */
static bool was_despawned(const htch_world *world, const pool_request *request) {
    return !request->is_open && !request->has_ended_slot && request->status != HTCH_SHUT_DOWN &&
           pending_slot(world, request).page == NULL;
}

static void complete(htch_world *world, pool_record *pool, pool_request *request) {
    if (was_despawned(world, request)) {
        drop_error(world, request->error);
        doom(request, HTCH_CANCELLED, NULL);
    }
    if (request->status != HTCH_OK) {
        explain(pool, request);
    } else if (!request->is_open) {
        request->status = htch__spawn_pending(world, pending_slot(world, request), &request->spawn);
    } else if (request->open.prewarm > pool->granted_prewarm) {
        pool->granted_prewarm = request->open.prewarm;
    }
    world->request_count--;
    world->awaited_count -= request->serial < world->wait_mark;
    world->open_request_count -= request->is_open;
    world->progress.steps_made += request->is_open;
    if (request->status == HTCH_OK) {
        call_back(world, pool, request, NULL);
    } else {
        complete_failure(world, pool, request);
    }
    htch__request_free(world, request);
}

bool htch__requests_serve(htch_world *world, pool_record *pool, update_work *work) {
    while (!htch__list_is_empty(&pool->requests)) {
        pool_request *request = request_at(pool->requests.next);
        if (!is_ready(world, pool, request)) {
            return false;
        }
        if (request->serial >= world->update_mark || !htch__work_allows(work, WORK_REQUESTS)) {
            return true;
        }
        htch__list_remove(&request->link);
        complete(world, pool, request);
    }
    return false;
}
