/* Threads of our own that run ranked work. libuv's pool will not do: it is shared with the host and
 * has no priorities. One thread owns the pool, and only htch__workers_wake is for others. */
#ifndef HTCH_OS_WORKERS_H
#define HTCH_OS_WORKERS_H

#include "os/work_queue.h"

/* Workers pause while this many bytes of results wait to be taken. */
#define WORKERS_BACKLOG_MAX ((size_t)64 << 20)

typedef struct worker_pool worker_pool;

typedef struct workers_desc {
    const htch_allocator *allocator;
    size_t count; /* 0 suits the machine */
    /* On a worker. Returns how many bytes the result holds. */
    size_t (*run)(work_item *item);
    /* On any thread: there is news for the owner. */
    void (*notify)(void *context);
    void *context;
} workers_desc;

htch_status htch__workers_create(const workers_desc *desc, worker_pool **out);
/* No more work starts. What is queued stays so until it is withdrawn. */
void htch__workers_halt(worker_pool *pool);
/* Halts, and waits for the work that is running. Results can still be taken. */
void htch__workers_join(worker_pool *pool);
/* Joins first. `pool` may be NULL. */
void htch__workers_destroy(worker_pool *pool);

/* False when out of memory. */
bool htch__workers_submit(worker_pool *pool, work_item *item, work_rank rank);
/* False if a worker has taken the item, which then comes back as a result. */
bool htch__workers_withdraw(worker_pool *pool, work_item *item);
/* Does nothing to an item that a worker has taken. */
void htch__workers_set_priority(worker_pool *pool, work_item *item, int64_t priority);

bool htch__workers_have_result(worker_pool *pool);
/* The oldest result, or NULL. Makes no system call when there is none. */
work_item *htch__workers_take_result(worker_pool *pool);

/* Sleeps until there is a result or a wake, or for at most `timeout` seconds. */
void htch__workers_sleep(worker_pool *pool, double timeout);
/* Ends the owner's present or next sleep, and notifies it. */
void htch__workers_wake(worker_pool *pool);

#endif
