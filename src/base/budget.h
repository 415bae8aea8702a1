/* The real time that one update may spend on deferrable work. The clock is read only when asked, so
 * an update with nothing to do pays nothing for it. */
#ifndef HTCH_BASE_BUDGET_H
#define HTCH_BASE_BUDGET_H

#include <hatchery/base.h>

typedef struct time_budget {
    double (*now)(void *context);
    void *context;
    double deadline; /* HTCH_FOREVER for no budget */
    bool spent;
} time_budget;

/* Ask after each item of work, so that every kind of work gets at least one. */
static inline bool htch__budget_is_spent(time_budget *budget) {
    if (!budget->spent && !isinf(budget->deadline)) {
        budget->spent = budget->now(budget->context) >= budget->deadline;
    }
    return budget->spent;
}

#endif
