/* Threads of our own that run ranked work, and the ranked results that wait for their owner.
 * libuv's pool will not do: it is shared with the host and has no priorities.
 *
 * Workers pause while too many bytes of results wait, unless their next item is more urgent than
 * every result. Any thread may queue, withdraw or wake; the rest is for the owner. */
#ifndef HTCH_OS_WORKERS_H
#define HTCH_OS_WORKERS_H

#include "os/work_queue.h"

typedef struct worker_pool worker_pool;

/* A `count` of 0 suits the machine. */
htch_status htch__workers_create(const htch_allocator *allocator, size_t count, worker_pool **out);
/* No more work starts. What is queued stays so until it is withdrawn. */
void htch__workers_halt(worker_pool *pool);
/* Halts, and waits for the work that is running. Results can still be taken. */
void htch__workers_join(worker_pool *pool);
/* Joins first. `pool` may be NULL. */
void htch__workers_destroy(worker_pool *pool);

/* The calling thread's number among the workers, from 1; or 0 if it is none of them. */
uint16_t htch__workers_number(const worker_pool *pool);

/* Has a worker call the item's `run`. */
void htch__workers_submit(worker_pool *pool, work_item *item, work_rank rank);
/* False unless the item was still waiting for a worker. */
bool htch__workers_withdraw(worker_pool *pool, work_item *item);
/* Moves an item among the work or the results. Does nothing to one that is in neither. */
void htch__workers_set_priority(worker_pool *pool, work_item *item, int64_t priority);

/* Queues the item for the owner. It holds `size` bytes. */
void htch__workers_add_result(worker_pool *pool, work_item *item, work_rank rank, size_t size);
/* False unless the item was among the results. */
bool htch__workers_withdraw_result(worker_pool *pool, work_item *item);
/* The first result, which stays queued, or NULL. Makes no system call. */
work_item *htch__workers_first_result(worker_pool *pool);

/* How many bytes of results may wait before the workers pause. */
void htch__workers_limit_backlog(worker_pool *pool, size_t bytes);
/* Bytes that are no result yet count as waiting too, until they are next cleared. */
void htch__workers_add_unfinished(worker_pool *pool, size_t bytes);
void htch__workers_clear_unfinished(worker_pool *pool);

/* Sleeps until there is a result of at least this priority, or a wake, or for `timeout` seconds. */
void htch__workers_sleep(worker_pool *pool, int64_t least_priority, double timeout);
/* Ends the owner's present or next sleep. */
void htch__workers_wake(worker_pool *pool);

#endif
