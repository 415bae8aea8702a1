/* Async spawns and opens. Each pool has one queue of them, which completes in the order made. */
#ifndef HTCH_WORLD_REQUEST_H
#define HTCH_WORLD_REQUEST_H

#include "world/pool/table.h"

typedef struct pool_request {
    list_node link;
    uint64_t serial;
    htch_status status;         /* once it is known to have failed */
    struct shared_error *error; /* NULL where the status says it all */
    bool is_open;
    bool is_counted;     /* among the pool's opens */
    bool has_ended_slot; /* by failing; otherwise only a despawn can have */
    htch_instance instance;
    union {
        htch_spawn_desc spawn;
        htch_open_desc open;
    };
} pool_request;

/* Zeroed; NULL when out of memory. */
pool_request *htch__request_create(htch_world *world);
/* For one that was never queued. */
void htch__request_free(htch_world *world, pool_request *request);
void htch__request_queue(htch_world *world, pool_record *pool, pool_request *request);

/* The pool has loaded, so its `max` is known: the spawns that have no room fail. */
void htch__requests_admit(htch_world *world, pool_record *pool);
/* The message of these two is the last error. With no open to tell, the second logs it. */
void htch__requests_fail_all(htch_world *world, pool_record *pool, htch_status status);
void htch__requests_fail_opens(htch_world *world, pool_record *pool, htch_status status);
/* Like the first, but their handles stay pending until they complete, so it ends nothing now. */
void htch__requests_doom_all(htch_world *world, pool_record *pool, htch_status status);
/* The pool's last open has been closed. */
void htch__requests_cancel_opens(htch_world *world, pool_record *pool);
/* Marks them as shut down, without cancelling what waits on them. */
void htch__requests_refuse(htch_world *world, pool_record *pool);

/* Completes what can complete. Returns whether a request is waiting only for the next update. */
bool htch__requests_serve(htch_world *world, pool_record *pool, update_work *work);
void htch__requests_free_spares(htch_world *world);

#endif
