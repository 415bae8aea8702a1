/* One update's deferrable work: it stops at the budget, but does at least one item of each kind. */
#ifndef HTCH_WORLD_WORK_H
#define HTCH_WORLD_WORK_H

#include "base/budget.h"

typedef enum work_kind {
    WORK_LOADS,
    WORK_REQUESTS,
    WORK_MESSAGES,
    WORK_PREWARMING,
    WORK_DESTROYING,
    WORK_FREEING,
    WORK_KINDS,
} work_kind;

typedef struct update_work {
    time_budget *budget; /* NULL for no budget */
    bool has_done[WORK_KINDS];
    uint64_t items;
    uint64_t refusals;
} update_work;

/* Asks before one item of work. */
static inline bool htch__work_allows(update_work *work, work_kind kind) {
    if (work->has_done[kind] && work->budget != NULL && htch__budget_is_spent(work->budget)) {
        work->refusals++;
        return false;
    }
    work->has_done[kind] = true;
    work->items++;
    return true;
}

static inline bool htch__work_is_unlimited(const update_work *work) {
    return work->budget == NULL || isinf(work->budget->deadline);
}

#endif
