/* Every test here is of rule [U1]. Time is in whole units, on a clock that only the work moves. */
#include "base/scheduler.h"
#include "support/check_main.h"

#define BUDGET 1000
#define ENDLESS 1000000

typedef struct fake_work {
    double cost;
    int waiting, done;
} fake_work;

static double now;
static int clock_reads;

static double read_clock(void *context) {
    (void)context;
    clock_reads++;
    return now;
}

static bool run_work(void *context, time_budget *share) {
    fake_work *work = context;
    while (work->waiting > 0) {
        work->waiting--;
        work->done++;
        now += work->cost;
        if (htch__budget_is_spent_soon(share)) {
            return true;
        }
    }
    return false;
}

static void update(work_schedule *schedule, fake_work work[3], double allowed) {
    const work_kind kinds[] = {
        {"a", run_work, &work[0]}, {"b", run_work, &work[1]}, {"c", run_work, &work[2]}};
    time_budget budget = {.now = read_clock, .deadline = now + allowed, .last_time = now};
    (void)htch__schedule(schedule, &budget, kinds, 3);
}

START_TEST(busy_kinds_share_what_an_idle_one_leaves) {
    fake_work work[3] = {{1, ENDLESS, 0}, {1, 10, 0}, {5, ENDLESS, 0}};
    now = 0;
    update(&(work_schedule){0}, work, BUDGET);
    ck_assert_int_eq(work[1].done, 10);
    ck_assert_double_eq_tol(work[0].done, 495, 6);
    ck_assert_double_eq_tol(work[2].done, 99, 2);
    ck_assert_double_eq_tol(now, BUDGET, 5);
}
END_TEST

/* [G8] */
START_TEST(an_item_longer_than_the_budget_starves_nobody) {
    fake_work work[3] = {{3 * BUDGET, ENDLESS, 0}, {1, ENDLESS, 0}, {1, 0, 0}};
    work_schedule schedule = {0};
    update(&schedule, work, BUDGET);
    ck_assert(work[0].done == 1 && work[1].done == 1);
    for (int i = 0; i < 10; i++) {
        update(&schedule, work, BUDGET);
    }
    ck_assert_int_eq(work[0].done, 11);
    ck_assert_int_ge(work[1].done, 10 * BUDGET / 2);
}
END_TEST

START_TEST(cheap_items_share_readings_of_the_clock) {
    fake_work work[3] = {{20e-9, ENDLESS, 0}, {0, 0, 0}, {0, 0, 0}};
    now = 0;
    clock_reads = 0;
    update(&(work_schedule){0}, work, 0.002);
    ck_assert_double_eq_tol(work[0].done, 100000, BUDGET_STRIDE_MAX + 1);
    ck_assert_int_lt(clock_reads, work[0].done / 10);
}
END_TEST

START_TEST(no_budget_or_no_work_needs_no_clock) {
    fake_work work[3] = {{1, 5000, 0}, {1, 5000, 0}, {1, 0, 0}};
    clock_reads = 0;
    update(&(work_schedule){0}, work, HTCH_FOREVER);
    update(&(work_schedule){0}, work, BUDGET);
    ck_assert(work[0].done == 5000 && work[1].done == 5000 && clock_reads == 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, busy_kinds_share_what_an_idle_one_leaves);
    tcase_add_test(tests, an_item_longer_than_the_budget_starves_nobody);
    tcase_add_test(tests, cheap_items_share_readings_of_the_clock);
    tcase_add_test(tests, no_budget_or_no_work_needs_no_clock);
}
