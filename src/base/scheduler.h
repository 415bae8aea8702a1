/* Shares one update's budget fairly among the kinds of work that it has. */
#ifndef HTCH_BASE_SCHEDULER_H
#define HTCH_BASE_SCHEDULER_H

#include "base/budget.h"

#define WORK_KINDS_MAX 32

typedef struct work_kind {
    const char *name; /* in a trace */
    /* Does one item if there is any, and goes on until `share` is spent. Returns whether work may
     * be left. It can be called several times in one update. */
    bool (*run)(void *context, time_budget *share);
    void *context;
} work_kind;

/* What one update remembers for the next. Start with zero. */
typedef struct work_schedule {
    uint32_t overran; /* a bit for each kind that took time which the others were owed */
} work_schedule;

/* Runs every kind at least once, and with no budget exactly once, in order. Give the same kinds
 * each time. Returns whether any may have work left. */
bool htch__schedule(work_schedule *schedule, time_budget *budget, const work_kind *kinds,
                    size_t count);

#endif
