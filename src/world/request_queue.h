/* Async spawns and opens wait in their pool's queue, which completes in the order made. A request
 * that is known to have failed keeps its place, and says so when its turn comes. */
#ifndef HTCH_WORLD_REQUEST_QUEUE_H
#define HTCH_WORLD_REQUEST_QUEUE_H

#include "base/memory.h"
#include "world/state.h"

/* One failed load's message, for all the requests that it fails. */
typedef struct shared_error {
    size_t users, size;
    char text[];
} shared_error;

typedef struct pool_request {
    struct pool_request *next;
    uint64_t serial;
    htch_instance instance; /* none for an open */
    shared_error *error;    /* NULL where the status says it all */
    htch_status status;     /* once it is known to have failed */
    uint32_t steps;         /* that a spawn's desc asks for */
    bool has_ended_slot;    /* Its failure ended its slot, and no despawn did. */
    union {
        htch_spawn_desc spawn;
        struct {
            htch_open_desc open;
            struct linked_open *linked; /* NULL for a plain open, or once it is closed */
            struct pool_lease *lease;   /* NULL for the game's opens, or once it has ended */
            bool is_for_lease;
        };
    };
} pool_request;

static inline bool htch__request_is_open(const pool_request *request) {
    return request->instance.id == 0;
}

/* Gives NULL when out of memory. Only its desc is left to fill in. */
static inline pool_request *htch__request_create(htch_world *world) {
    pool_request *request = world->requests.spares;
    if (UNLIKELY(request == NULL)) {
        return htch__alloc(world->allocator, sizeof *request);
    }
    world->requests.spares = request->next;
    world->requests.spare_count--;
    return request;
}

/* Keeps the request for reuse. Its `error` must have been let go. */
static inline void htch__request_free(htch_world *world, pool_request *request) {
    request->next = world->requests.spares;
    world->requests.spares = request;
    world->requests.spare_count++;
}

/* Frees all but `kept` of the requests that wait to be used again. */
void htch__requests_free_spares(htch_world *world, size_t kept);

static inline void htch__request_queue(htch_world *world, pool_record *pool, pool_request *request,
                                       htch_instance instance) {
    request->next = NULL;
    request->serial = world->requests.next_serial++;
    request->instance = instance;
    request->error = NULL;
    request->status = HTCH_OK;
    request->has_ended_slot = false;
    world->requests.count++;
    *(pool->first_request != NULL ? &pool->last_request->next : &pool->first_request) = request;
    pool->last_request = request;
    htch__add_work(world, &world->work.requests, &pool->request_link);
}

/* A spawn's slot, or none once it has been cancelled. */
static inline slot_ref htch__request_slot(const htch_world *world, const pool_request *request) {
    const slot_ref slot = htch__slot_of(world, request->instance);
    return slot.page != NULL && htch__slot_state(slot) == SLOT_PENDING ? slot : (slot_ref){0};
}

/* Whether the game has despawned the spawn's handle, or closed the pool's last open. */
static inline bool htch__request_was_withdrawn(const htch_world *world, const pool_record *pool,
                                               const pool_request *request) {
    if (htch__request_is_open(request)) {
        return !request->is_for_lease && request->serial < pool->counted_opens_from;
    }
    return htch__request_slot(world, request).page == NULL;
}

/* A request that was just queued will fail, with the last error as its message. */
void htch__request_fail(htch_world *world, pool_request *request, htch_status status);
/* Makes the last error say why the request has failed, and lets go of its shared error. */
void htch__request_explain(htch_world *world, const pool_record *pool, pool_request *request);

/* Keeps how a pool's load, prewarm or open has ended. A failure's message is the last error. */
void htch__pool_set_outcome(htch_world *world, pool_record *pool, htch_status status);
/* Returns that status, with its message as the last error. */
htch_status htch__pool_explain_outcome(const pool_record *pool);

/* The pool has loaded, so its `max` is known: the spawns that have no room fail. */
void htch__requests_admit(htch_world *world, pool_record *pool);

typedef enum request_failure {
    FAIL_ALL,
    FAIL_OPENS,
    FAIL_ALL_LATER, /* Their handles stay pending until they complete, so nothing ends now. */
} request_failure;

/* Fails the requests that are still undecided, and returns how many there were. The message is the
 * last error, but for HTCH_CANCELLED and HTCH_SHUT_DOWN. */
size_t htch__requests_fail(htch_world *world, pool_record *pool, htch_status status,
                           request_failure which);

#endif
