/* Work in order of rank. The queue is a leftist heap that is linked through its items, so joining
 * and leaving take O(log n) and cannot fail. It has no lock of its own. Start with zero. */
#ifndef HTCH_OS_WORK_QUEUE_H
#define HTCH_OS_WORK_QUEUE_H

#include <hatchery/base.h>

/* The higher priority goes first, then the lower ticket, then whichever came first. */
typedef struct work_rank {
    int64_t priority;
    uint64_t ticket;
} work_rank;

typedef struct work_item {
    void (*run)(struct work_item *item);
    size_t size; /* of a result, in bytes */

    work_rank rank;
    uint64_t arrival;
    struct work_queue *queue; /* NULL while it is in none */
    struct work_item *parent, *left, *right;
    size_t right_length; /* of the path down its right side, which is never the longer one */
} work_item;

typedef struct work_queue {
    work_item *first;  /* NULL if it is empty */
    work_item *latest; /* one that goes late, or NULL */
    uint64_t arrivals;
} work_queue;

void htch__queue_push(work_queue *queue, work_item *item, work_rank rank);
/* For both, the item must be in a queue. */
void htch__queue_remove(work_item *item);
void htch__queue_set_priority(work_item *item, int64_t priority);

#endif
