#include <stdatomic.h>
#include <uv.h>

#include "os/allocator.h"
#include "os/workers.h"
#include "support/check_main.h"

#define QUICK_ITEMS 2000

static work_item stuck;
static uv_sem_t stuck_has_begun, stuck_may_end;
static atomic_size_t quick_count;

static worker_pool *pool;
static uint64_t first_quick_time;

static void run_stuck(work_item *item) {
    (void)item;
    uv_sem_post(&stuck_has_begun);
    uv_sem_wait(&stuck_may_end);
}

static void run_quick(work_item *item) {
    if (atomic_fetch_add(&quick_count, 1) == 0) {
        first_quick_time = uv_hrtime();
    }
    htch__workers_add_result(pool, item, item->rank, 0);
}

/* The owner either polls, as a game's frames do, or sleeps. If the reserve waited anew for each
 * item, this would outlast the guard against hangs. */
START_TEST(one_stuck_item_does_not_stop_the_default_workers) {
    const bool sleeps = _i == 1;
    static work_item quick[QUICK_ITEMS];
    quick_count = 0;
    ck_assert_int_eq(uv_sem_init(&stuck_has_begun, 0), 0);
    ck_assert_int_eq(uv_sem_init(&stuck_may_end, 0), 0);
    assert_ok(htch__workers_create(htch__default_allocator(), 0, &pool));
    const uint64_t stuck_time = uv_hrtime();
    stuck.run = run_stuck;
    htch__workers_submit(pool, &stuck, (work_rank){0});
    uv_sem_wait(&stuck_has_begun);
    for (size_t i = 0; i < QUICK_ITEMS; i++) {
        quick[i].run = run_quick;
        htch__workers_submit(pool, &quick[i], (work_rank){0});
    }
    for (size_t taken = 0; taken < QUICK_ITEMS;) {
        work_item *result = htch__workers_first_result(pool);
        if (result != NULL) {
            taken += htch__workers_withdraw_result(pool, result) ? 1 : 0;
        } else if (sleeps) {
            htch__workers_sleep(pool, 0, HTCH_FOREVER);
        } else {
            uv_sleep(1);
        }
    }
    ck_assert_uint_eq(quick_count, QUICK_ITEMS);
    if (!sleeps && uv_available_parallelism() <= 2) {
        /* The game's core was left to it until the stall was plain. */
        ck_assert_uint_ge(first_quick_time - stuck_time, 250000000);
    }
    uv_sem_post(&stuck_may_end);
    htch__workers_destroy(pool);
    uv_sem_destroy(&stuck_has_begun);
    uv_sem_destroy(&stuck_may_end);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, one_stuck_item_does_not_stop_the_default_workers, 0, 2);
}
