/* The kinds take turns, in passes. A pass cuts the time that is left into equal slices, one for
 * each kind that still had work in the pass before, so what one kind leaves goes to the others.
 * Idle kinds are asked again in each pass, since a finished load may have given them something to
 * do.
 *
 * An item cannot be interrupted. A texture upload that takes longer than the whole budget would
 * leave every later kind with one item in each update, so a kind that overran goes last in the next
 * one. */
#include "base/scheduler.h"

#include "base/bits.h"

typedef struct schedule_run {
    time_budget *budget;
    const work_kind *kinds;
    size_t count;
    /* Each has a bit for each kind. */
    uint32_t busy, has_run, overran;
} schedule_run;

static void give_turn(schedule_run *run, size_t index, double slice) {
    time_budget *budget = run->budget;
    const uint32_t bit = 1U << index;
    const double start = budget->last_time;
    time_budget share = *budget;
    share.deadline = start + slice < budget->deadline ? start + slice : budget->deadline;
    const bool has_more = run->kinds[index].run(run->kinds[index].context, &share);

    run->has_run |= bit;
    run->busy = has_more ? run->busy | bit : run->busy & ~bit;
    budget->last_time = share.last_time;
    budget->spent = budget->spent || share.last_time >= budget->deadline;
    if (budget->spent && share.last_time - start > 2 * slice) {
        run->overran |= bit;
    }
}

static void give_turns(schedule_run *run, uint32_t chosen, double slice) {
    for (size_t i = 0; i < run->count; i++) {
        const uint32_t bit = 1U << i;
        if ((chosen & bit) != 0 && (!run->budget->spent || (run->has_run & bit) == 0)) {
            give_turn(run, i, slice);
        }
    }
}

static double next_slice(const schedule_run *run) {
    const time_budget *budget = run->budget;
    return budget->spent ? HTCH_FOREVER
                         : (budget->deadline - budget->last_time) / htch__count_bits(run->busy);
}

bool htch__schedule(work_schedule *schedule, time_budget *budget, const work_kind *kinds,
                    size_t count) {
    const uint32_t all = UINT32_MAX >> (WORK_KINDS_MAX - count);
    schedule_run run = {.budget = budget, .kinds = kinds, .count = count, .busy = all};
    if (htch__budget_is_unlimited(budget)) {
        give_turns(&run, all, HTCH_FOREVER);
        return run.busy != 0;
    }
    const uint32_t late = schedule->overran;
    give_turns(&run, all & ~late, next_slice(&run));
    bool needs_pass = run.busy != 0;
    while (needs_pass) {
        const double start = budget->last_time;
        const double slice = next_slice(&run);
        give_turns(&run, all & ~late, slice);
        give_turns(&run, late, slice);
        /* A kind that claims to have work but uses no time is waiting for something. */
        needs_pass = run.busy != 0 && !budget->spent && budget->last_time > start;
    }
    schedule->overran = run.overran & run.busy;
    return run.busy != 0;
}
