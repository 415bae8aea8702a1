/* Work in order of rank: a binary heap whose items know their place, so that one can be removed in
 * O(log n). It has no lock of its own. Start with `{.allocator = allocator}`. */
#ifndef HTCH_OS_WORK_QUEUE_H
#define HTCH_OS_WORK_QUEUE_H

#include <hatchery/base.h>

#include "base/list.h"

/* The higher priority goes first, then the lower ticket, then whichever came first. */
typedef struct work_rank {
    int64_t priority;
    uint64_t ticket;
} work_rank;

typedef struct work_item {
    work_rank rank;
    uint64_t arrival;
    size_t place; /* in the heap, from 1; 0 while not queued */
    list_node done_link;
    uint64_t started_at;
    size_t result_size;
} work_item;

typedef struct work_queue {
    const htch_allocator *allocator;
    work_item **heap;
    size_t count, capacity;
    uint64_t arrivals;
} work_queue;

/* False when out of memory. */
bool htch__queue_push(work_queue *queue, work_item *item, work_rank rank);
/* The queue must not be empty. */
work_item *htch__queue_pop(work_queue *queue);
/* For both, the item must be queued. */
void htch__queue_remove(work_queue *queue, work_item *item);
void htch__queue_set_priority(work_queue *queue, work_item *item, int64_t priority);
void htch__queue_free(work_queue *queue);

#endif
