#include "os/work_queue.h"

static bool goes_before(const work_item *a, const work_item *b) {
    if (a->rank.priority != b->rank.priority) {
        return a->rank.priority > b->rank.priority;
    }
    if (a->rank.ticket != b->rank.ticket) {
        return a->rank.ticket < b->rank.ticket;
    }
    return a->arrival < b->arrival;
}

static size_t right_length(const work_item *item) {
    return item != NULL ? item->right_length : 0;
}

/* Keeps the shorter path on the right. Returns whether its length has changed. */
static bool balance(work_item *item) {
    if (right_length(item->left) < right_length(item->right)) {
        work_item *longer = item->right;
        item->right = item->left;
        item->left = longer;
    }
    const size_t before = item->right_length;
    item->right_length = right_length(item->right) + 1;
    return item->right_length != before;
}

/* It recurses down right sides only, and those are O(log n) long. */
static work_item *merge(work_item *a, work_item *b, work_item *parent) {
    const bool a_leads = b == NULL || (a != NULL && goes_before(a, b));
    work_item *top = a_leads ? a : b;
    work_item *other = a_leads ? b : a;
    if (top != NULL) {
        top->parent = parent;
    }
    if (top != NULL && other != NULL) {
        top->right = merge(top->right, other, top);
        (void)balance(top);
    }
    return top;
}

/* Most work comes in order. It then forms a chain down the left side, which costs O(1) to join and
 * to leave. */
static void insert(work_queue *queue, work_item *item) {
    item->queue = queue;
    item->left = NULL;
    item->right = NULL;
    item->right_length = 1;
    work_item *latest = queue->latest;
    const bool goes_later = latest == NULL || goes_before(latest, item);
    if (latest != NULL && goes_later && latest->left == NULL) {
        latest->left = item;
        item->parent = latest;
    } else {
        queue->first = merge(queue->first, item, NULL);
    }
    queue->latest = goes_later ? item : latest;
}

void htch__queue_push(work_queue *queue, work_item *item, work_rank rank) {
    item->rank = rank;
    item->arrival = queue->arrivals++;
    insert(queue, item);
}

void htch__queue_remove(work_item *item) {
    work_item *parent = item->parent;
    work_item *rest = merge(item->left, item->right, parent);
    if (parent == NULL) {
        item->queue->first = rest;
    } else if (parent->left == item) {
        parent->left = rest;
    } else {
        parent->right = rest;
    }
    while (parent != NULL && balance(parent)) {
        parent = parent->parent;
    }
    if (item->queue->latest == item) {
        item->queue->latest = NULL;
    }
    item->queue = NULL;
}

void htch__queue_set_priority(work_item *item, int64_t priority) {
    work_queue *queue = item->queue;
    htch__queue_remove(item);
    item->rank.priority = priority;
    insert(queue, item);
}
