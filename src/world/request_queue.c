#include "world/request_queue.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "world/despawn.h"
#include "world/tracing.h"

void htch__requests_free_spares(htch_world *world, size_t kept) {
    while (world->requests.spare_count > kept) {
        htch__free(world->allocator, htch__request_create(world), sizeof(pool_request));
    }
}

static shared_error *share_last_error(htch_world *world) {
    const size_t length = strlen(htch_last_error());
    const size_t size = sizeof(shared_error) + length + 1;
    /* This is not htch__alloc, whose failure would replace the message. */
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

void htch__request_fail(htch_world *world, pool_request *request, htch_status status) {
    request->status = status;
    request->error = share_last_error(world);
}

void htch__request_explain(htch_world *world, const pool_record *pool, pool_request *request) {
    if (request->status == HTCH_CANCELLED) {
        htch__error_set("%s: the request was cancelled", pool->key);
    } else if (request->status == HTCH_SHUT_DOWN) {
        htch__error_set("%s: the world shut down before the request was done", pool->key);
    } else if (request->error != NULL) {
        htch__error_set("%s", request->error->text);
    } else if (request->status == HTCH_FULL) {
        htch__error_set("%s is full: more spawns were asked for while it loaded than its max of %u",
                        pool->key, pool->policy.max);
    } else {
        htch__error_set("%s: %s, and no memory to say more", pool->key,
                        htch_status_name(request->status));
    }
    drop_error(world, request->error);
    request->error = NULL;
}

void htch__pool_set_outcome(htch_world *world, pool_record *pool, htch_status status) {
    drop_error(world, pool->outcome_error);
    pool->outcome = status;
    pool->outcome_error = status != HTCH_OK ? share_last_error(world) : NULL;
}

htch_status htch__pool_explain_outcome(const pool_record *pool) {
    if (pool->outcome_error != NULL) {
        htch__error_set("%s", pool->outcome_error->text);
    } else if (pool->outcome != HTCH_OK) {
        htch__error_set("%s: %s, and no memory to say more", pool->key,
                        htch_status_name(pool->outcome));
    }
    return pool->outcome;
}

static bool is_undecided(const htch_world *world, const pool_record *pool,
                         const pool_request *request) {
    return request->status == HTCH_OK && !htch__request_was_withdrawn(world, pool, request);
}

static void end_slot(htch_world *world, pool_request *request) {
    htch__kill(world, htch__request_slot(world, request), htch__death_for(HTCH_REASON_CALL));
    request->has_ended_slot = true;
}

void htch__requests_admit(htch_world *world, pool_record *pool) {
    uint32_t admitted = pool->occupied - pool->pending;
    for (pool_request *request = pool->first_request; request != NULL; request = request->next) {
        if (!htch__request_is_open(request) && is_undecided(world, pool, request) &&
            admitted++ >= pool->policy.max) {
            request->status = HTCH_FULL;
            pool->totals.refused++;
            end_slot(world, request);
        }
    }
    htch__settle_deaths(world);
}

size_t htch__requests_fail(htch_world *world, pool_record *pool, htch_status status,
                           request_failure which) {
    const bool has_message = status != HTCH_CANCELLED && status != HTCH_SHUT_DOWN;
    shared_error *error = has_message ? share_last_error(world) : NULL;
    if (has_message) {
        htch__pool_set_outcome(world, pool, status);
        htch__trace_failure(world, pool, status);
    }
    pool->open_prewarm = pool->granted_prewarm;
    size_t count = 0;
    for (pool_request *request = pool->first_request; request != NULL; request = request->next) {
        const bool is_open = htch__request_is_open(request);
        if (!is_undecided(world, pool, request) || (which == FAIL_OPENS && !is_open)) {
            continue;
        }
        count++;
        request->status = status;
        request->error = error;
        if (error != NULL) {
            error->users++;
        }
        if (which == FAIL_ALL && !is_open) {
            end_slot(world, request);
        }
    }
    drop_error(world, error);
    htch__add_work(world, &world->work.requests, &pool->request_link);
    if (which == FAIL_ALL) {
        htch__settle_deaths(world);
    }
    return count;
}
