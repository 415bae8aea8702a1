#include <string.h>

#include "base/game_clock.h"
#include "base/timer_wheel.h"
#include "support/check_main.h"
#include "support/test_allocator.h"

enum {
    OWNERS = 60000
};

static test_allocator heap;
static timer_wheel wheel;
static uint32_t places[OWNERS];
static uint64_t deadlines[OWNERS];
static bool is_set[OWNERS];
static uint64_t seed = 1;

static uint64_t random_bits(uint32_t count) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return seed >> 1 >> (63 - count);
}

static void note_place(void *context, uint32_t owner, uint32_t place) {
    (void)context;
    places[owner] = place;
}

static void start_at(uint64_t now) {
    test_allocator_init(&heap);
    wheel = (timer_wheel){.chunks.allocator = &heap.allocator};
    wheel.cursor = wheel.target = now;
    memset(is_set, 0, sizeof is_set);
}

static void set_timer(uint32_t owner, uint64_t deadline) {
    if (is_set[owner]) {
        const uint32_t place = places[owner];
        places[htch__wheel_remove(&wheel, place)] = place;
    } else if (htch__wheel_reserve(&wheel, 1)) {
        wheel.promised++;
    } else {
        ck_abort();
    }
    places[owner] = htch__wheel_add(&wheel, owner, deadline);
    deadlines[owner] = deadline;
    is_set[owner] = true;
}

/* Pops what is due, in order and with no allocation, and checks that the rest is not. */
static void turn(uint64_t step) {
    const uint64_t from = wheel.target;
    const size_t calls = heap.calls;
    uint64_t next_due = 0;
    const bool has_timers = htch__wheel_next_due(&wheel, &next_due);
    htch__wheel_advance(&wheel, from + step);
    bool right = true;
    uint64_t last = 0;
    for (uint32_t owner; (owner = htch__wheel_pop(&wheel)) != 0;) {
        if (!htch__wheel_is_due(&wheel, deadlines[owner])) {
            places[owner] = htch__wheel_refile(&wheel, owner, deadlines[owner]);
            continue;
        }
        const uint64_t when = deadlines[owner] - from;
        right &= is_set[owner] && when >= last && when <= step;
        right &= has_timers && when >= next_due - from;
        last = when;
        is_set[owner] = false;
        wheel.promised--;
    }
    for (uint32_t owner = 0; owner < OWNERS; owner++) {
        const uint64_t when = deadlines[owner] - from;
        right &= !is_set[owner] ||
                 (when > step && htch__ticks_until(deadlines[owner], from + step) == when - step);
    }
    ck_assert(right);
    ck_assert_uint_eq(heap.calls, calls);
}

/* [D4] [G5] Timers of every length fire in order, also where the tick count wraps. */
START_TEST(timers_fire_in_order_at_every_scale) {
    static const uint64_t starts[] = {0, (UINT64_C(1) << 48) - 1000, UINT64_MAX - 100000};
    start_at(starts[_i]);
    for (uint32_t round = 0; round < 94; round++) {
        for (int i = 0; i < 2000; i++) {
            const uint64_t delay = random_bits((uint32_t)random_bits(16) % 47);
            set_timer(1 + (uint32_t)random_bits(30) % (OWNERS - 1), wheel.target + delay);
        }
        turn(random_bits(round % 47));
    }
    turn(TICKS_HORIZON);
    ck_assert_uint_eq(wheel.promised, 0);
    htch__chunks_free(&wheel.chunks);
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

START_TEST(shrinking_keeps_the_timers_that_remain) {
    start_at(0);
    for (uint32_t owner = 1; owner < OWNERS; owner++) {
        set_timer(owner, 1 + (owner < OWNERS - 200 ? random_bits(10) : 5000 + random_bits(20)));
    }
    turn(2000);
    const size_t before = heap.bytes;
    htch__wheel_shrink(&wheel, note_place, NULL);
    ck_assert_uint_lt(heap.bytes, before / 8);
    turn(100000);
    turn(1U << 21);
    htch__wheel_shrink(&wheel, note_place, NULL);
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

/* [D4] An update may come back to a wheel whose round has ended, after setting further timers. */
START_TEST(a_round_that_has_ended_pops_nothing_more) {
    start_at(250);
    for (uint32_t round = 0; round < 600; round++) {
        set_timer(1, wheel.target + 1);
        turn(round % 3);
        set_timer(2, wheel.target);
        set_timer(3, wheel.target + 1);
        /* These land in buckets that the round may just have emptied. */
        set_timer(4, wheel.target + 255);
        set_timer(5, wheel.target + 256);
        ck_assert_uint_eq(htch__wheel_pop(&wheel), 0);
        ck_assert_uint_eq(htch__wheel_pop(&wheel), 0);
    }
    turn(256);
    ck_assert_uint_eq(wheel.promised, 0);
    htch__chunks_free(&wheel.chunks);
}
END_TEST

/* [D4] The clock does not drift, however old it is. */
START_TEST(an_old_clock_is_as_exact_as_a_new_one) {
    game_clock clock = {0};
    htch__clock_advance(&clock, 100 * 365.25 * 86400);
    for (int second = 0; second < 1000; second++) {
        const uint64_t deadline = htch__clock_deadline(&clock, 2);
        int updates = 0;
        for (; htch__clock_due(&clock) < deadline; updates++) {
            htch__clock_advance(&clock, 1.0 / 60);
        }
        ck_assert_int_eq(updates, 120);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, timers_fire_in_order_at_every_scale, 0, 3);
    tcase_add_test(tests, shrinking_keeps_the_timers_that_remain);
    tcase_add_test(tests, a_round_that_has_ended_pops_nothing_more);
    tcase_add_test(tests, an_old_clock_is_as_exact_as_a_new_one);
}
