/* The real time that some deferrable work may take. The clock is read only when asked, so an update
 * with nothing to do pays nothing for it. */
#ifndef HTCH_BASE_BUDGET_H
#define HTCH_BASE_BUDGET_H

#include <hatchery/base.h>

/* Cheap items share a reading of the clock: up to this many, if they take less than this long. */
#define BUDGET_STRIDE_MAX 16
#define BUDGET_STRIDE_SECONDS 4e-6

typedef struct time_budget {
    double (*now)(void *context);
    void *context;
    double deadline;  /* HTCH_FOREVER for no budget */
    double last_time; /* the latest reading of the clock */
    bool spent;
    uint32_t stride, skips_left;
} time_budget;

static inline bool htch__budget_is_unlimited(const time_budget *budget) {
    return isinf(budget->deadline);
}

/* Ask after each item of work, so that every kind of work gets at least one. */
static inline bool htch__budget_is_spent(time_budget *budget) {
    if (!budget->spent && !htch__budget_is_unlimited(budget)) {
        budget->last_time = budget->now(budget->context);
        budget->spent = budget->last_time >= budget->deadline;
    }
    return budget->spent;
}

/* The same, for items that may cost less than reading the clock does. While they prove that cheap,
 * it is read less and less often, so the answer can come a few items late. */
static inline bool htch__budget_is_spent_soon(time_budget *budget) {
    if (budget->skips_left > 0) {
        budget->skips_left--;
        return budget->spent;
    }
    const double before = budget->last_time;
    const bool is_spent = htch__budget_is_spent(budget);
    if (budget->last_time - before >= BUDGET_STRIDE_SECONDS) {
        budget->stride = 0;
    } else if (budget->stride < BUDGET_STRIDE_MAX - 1) {
        budget->stride = budget->stride * 2 + 1;
    }
    budget->skips_left = budget->stride;
    return is_spent;
}

#endif
