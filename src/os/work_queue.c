#include "os/work_queue.h"

#include "base/memory.h"

static bool goes_before(const work_item *a, const work_item *b) {
    if (a->rank.priority != b->rank.priority) {
        return a->rank.priority > b->rank.priority;
    }
    if (a->rank.ticket != b->rank.ticket) {
        return a->rank.ticket < b->rank.ticket;
    }
    return a->arrival < b->arrival;
}

static work_item *item_at(const work_queue *queue, size_t place) {
    return queue->heap[place - 1];
}

static void put_at(work_queue *queue, work_item *item, size_t place) {
    queue->heap[place - 1] = item;
    item->place = place;
}

/* Fills the hole at `place` with `item`, moving the hole up or down until the order is right. */
static void sift(work_queue *queue, work_item *item, size_t place) {
    while (place > 1 && goes_before(item, item_at(queue, place / 2))) {
        put_at(queue, item_at(queue, place / 2), place);
        place /= 2;
    }
    for (size_t child = place * 2; child <= queue->count; child = place * 2) {
        if (child < queue->count && goes_before(item_at(queue, child + 1), item_at(queue, child))) {
            child++;
        }
        if (!goes_before(item_at(queue, child), item)) {
            break;
        }
        put_at(queue, item_at(queue, child), place);
        place = child;
    }
    put_at(queue, item, place);
}

bool htch__queue_push(work_queue *queue, work_item *item, work_rank rank) {
    work_item **heap = htch__grow(queue->allocator, queue->heap, &queue->capacity, queue->count + 1,
                                  sizeof(work_item *));
    if (heap == NULL) {
        return false;
    }
    queue->heap = heap;
    item->rank = rank;
    item->arrival = queue->arrivals++;
    queue->count++;
    sift(queue, item, queue->count);
    return true;
}

work_item *htch__queue_pop(work_queue *queue) {
    work_item *first = item_at(queue, 1);
    htch__queue_remove(queue, first);
    return first;
}

void htch__queue_remove(work_queue *queue, work_item *item) {
    work_item *last = item_at(queue, queue->count);
    queue->count--;
    if (last != item) {
        sift(queue, last, item->place);
    }
    item->place = 0;
}

void htch__queue_set_priority(work_queue *queue, work_item *item, int64_t priority) {
    item->rank.priority = priority;
    sift(queue, item, item->place);
}

void htch__queue_free(work_queue *queue) {
    htch__free(queue->allocator, queue->heap, queue->capacity * sizeof(work_item *));
    *queue = (work_queue){.allocator = queue->allocator};
}
