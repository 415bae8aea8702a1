/* The world's clock, and timers that despawn. */
#include "support/game.h"

#define FRAME (1.0 / 60)
#define YEAR (365 * 86400.0)
/* Timers are good to a millisecond. */
#define TOLERANCE 0.0011

static htch_instance spawn_for(htch_pool pool, double seconds) {
    return spawn_with(pool, (htch_spawn_desc){.auto_despawn = seconds});
}

static int updates_until_dead(htch_instance instance, double dt) {
    int updates = 0;
    while (htch_get_state(game.world, instance) != HTCH_DEAD && updates < 100000) {
        update(dt);
        updates++;
    }
    return updates;
}

/* [D3] The clock is the sum of dt: a smaller one slows, down to far below a millisecond. */
START_TEST(the_clock_is_the_sum_of_dt) {
    const htch_pool pool = open_prefab("spark", "");
    ck_assert_int_eq(updates_until_dead(spawn_for(pool, 1), 0.5), 2);
    ck_assert_int_eq(updates_until_dead(spawn_for(pool, 1), 0.125), 8);
    const int tiny_steps = updates_until_dead(spawn_for(pool, 0.1), 1e-5);
    ck_assert_int_ge(tiny_steps, 9899);
    ck_assert_int_le(tiny_steps, 10001);
}
END_TEST

/* [D3] [G5] A bad dt is refused and moves nothing. */
START_TEST(a_bad_dt_is_refused) {
    const htch_instance spark = spawn_for(open_prefab("spark", ""), 1);
    const double bad[] = {-1, -1e-12, NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        assert_status(htch_update(game.world, bad[i]), HTCH_INVALID);
        assert_mentions(htch_last_error(), "dt");
    }
    ck_assert_double_eq_tol(htch_get_time_left(game.world, spark), 1, TOLERANCE);
}
END_TEST

/* [D3] A menu is a second world, whose clock runs while the game's stands still. */
START_TEST(each_world_has_its_own_clock) {
    const htch_instance enemy = spawn_for(open_prefab("spark", ""), 1);
    htch_world *menu = add_world(NULL);
    htch_instance glow;
    assert_ok(htch_spawn(menu, htch_pool_of(menu, "spark.prefab"),
                         &(htch_spawn_desc){.auto_despawn = 1}, &glow));
    assert_ok(htch_update(menu, 2));
    update(0);
    ck_assert_int_eq(htch_get_state(menu, glow), HTCH_DEAD);
    assert_state(enemy, HTCH_ACTIVE);
    assert_ok(htch_world_destroy(menu));
}
END_TEST

/* [D4] Two seconds at 60 updates a second is update 120, whenever the timer starts. */
START_TEST(a_timer_fires_on_the_right_update) {
    const htch_pool pool = open_prefab("spark", "");
    for (int start = 0; start < 50; start++) {
        ck_assert_int_eq(updates_until_dead(spawn_for(pool, 2), FRAME), 120);
        ck_assert_int_eq(updates_until_dead(spawn_for(pool, 0.5), 1.0 / 144), 72);
        ck_assert_int_eq(updates_until_dead(spawn_for(pool, 1), 0.1), 10);
        ck_assert_int_eq(updates_until_dead(spawn_for(pool, 1), (double)(1.0F / 30)), 30);
        update(0.00037 * start);
    }
}
END_TEST

/* [D4] At most a millisecond early and never late, for delays of every size. */
START_TEST(a_timer_is_good_to_a_millisecond) {
    const htch_pool pool = open_prefab("spark", "");
    for (int step = 0; step < 50; step++) {
        const double delay = 0.003 * pow(1.7, step);
        const htch_instance spark = spawn_for(pool, delay);
        update(delay - 0.00105);
        assert_state(spark, HTCH_ACTIVE);
        update(0.00105);
        assert_state(spark, HTCH_DEAD);
    }
}
END_TEST

static void spawn_a_short_life(const htch_hook_event *event) {
    spawn_for(event->pool, HTCH_NOW);
}

/* [D4] A timer never fires in the update that set it, however long that update is. */
START_TEST(a_timer_waits_for_a_later_update) {
    const htch_pool pool = open_prefab("spark", "");
    game.on_despawn = spawn_a_short_life;
    spawn_for(pool, HTCH_NOW);
    assert_trace("spawn:spark");
    for (int i = 0; i < 3; i++) {
        update(10);
        assert_trace("despawn:spark(timer) spawn:spark");
    }
}
END_TEST

static void set_timer_from_post(htch_world *world, void *user) {
    const htch_instance *instance = user;
    assert_ok(htch_despawn_after(world, *instance, 0));
}

/* [D4] That holds for a timer set by a post or an async spawn, early in the update. */
START_TEST(a_timer_set_early_in_an_update_waits_too) {
    const htch_pool pool = open_prefab("spark", "");
    htch_instance posted = spawn(pool);
    assert_ok(htch_post(game.world, set_timer_from_post, &posted));
    assert_ok(
        htch_spawn_async(game.world, pool, &(htch_spawn_desc){.auto_despawn = HTCH_NOW}, NULL));
    update(10);
    assert_counts(pool, 2, 0, 0);
    update(FRAME);
    assert_counts(pool, 0, 2, 0);
}
END_TEST

static int32_t last_deadline;

static void check_deadline_order(const htch_hook_event *event) {
    const probe *self = event->data;
    if (self->value < last_deadline) {
        ck_abort_msg("%d fired after %d", self->value, last_deadline);
    }
    last_deadline = self->value;
}

/* [D4] Timers fire in deadline order, in one long update or in many short ones. */
START_TEST(timers_fire_in_deadline_order) {
    const htch_pool pools[] = {open_prefab("a", ""), open_prefab("b", "")};
    for (int32_t i = 0; i < 3000; i++) {
        const int32_t rank = 1 + ((i * 7919) % 3000);
        const int32_t milliseconds = rank * (2 + (rank / 10));
        probe_of(spawn_for(pools[i % 2], milliseconds / 1000.0))->value = milliseconds;
    }
    last_deadline = 0;
    game.on_despawn = check_deadline_order;
    const int updates = _i == 0 ? 1 : 777;
    for (int i = 0; i < updates; i++) {
        update(1000.0 / updates);
    }
    ck_assert_uint_eq(game.despawns, 3000);
}
END_TEST

/* [D4] After years the clock is as exact as on the first day. */
START_TEST(the_clock_stays_exact_for_years) {
    const htch_pool pool = open_prefab("spark", "");
    const htch_instance elder = spawn_for(pool, 50.5 * YEAR);
    for (int year = 0; year < 50; year++) {
        update(YEAR);
    }
    ck_assert_int_eq(updates_until_dead(spawn_for(pool, 2), FRAME), 120);
    ck_assert_double_eq_tol(htch_get_time_left(game.world, elder), (0.5 * YEAR) - 2, TOLERANCE);
    ck_assert_int_eq(updates_until_dead(elder, YEAR), 1);
}
END_TEST

/* [D4] Absurd but finite times overflow nothing. */
START_TEST(huge_times_do_not_overflow) {
    const htch_pool pool = open_prefab("spark", "");
    const htch_instance lasting = spawn_for(pool, 1e300);
    const htch_instance brief = spawn_for(pool, 1);
    update(100 * YEAR);
    assert_state(lasting, HTCH_ACTIVE);
    assert_state(brief, HTCH_DEAD);
    update(1e200);
    update(1e200);
    ck_assert_int_eq(updates_until_dead(spawn_for(pool, 2), FRAME), 120);
}
END_TEST

/* [D5] An old timer never ends a reused object's new life. */
START_TEST(a_timer_belongs_to_one_life) {
    const htch_pool pool = open_prefab("spark", "");
    despawn(spawn_for(pool, 1));
    despawn(spawn_for(pool, 2));
    const htch_instance last = spawn(pool);
    ck_assert_uint_eq(stats_of(pool).created, 1);
    ck_assert_double_infinite(htch_get_time_left(game.world, last));
    update(10);
    assert_state(last, HTCH_ACTIVE);
}
END_TEST

static htch_instance rival;

static void replace_rival(const htch_hook_event *event) {
    game.on_despawn = NULL;
    despawn(rival);
    rival = spawn(event->pool);
}

static void spare_rival(const htch_hook_event *event) {
    game.on_despawn = NULL;
    assert_ok(htch_despawn_after(event->world, rival, HTCH_FOREVER));
}

/* [D5] [D6] A hook may end or spare an instance whose timer is due in the same update. */
START_TEST(a_due_timer_can_still_be_stopped) {
    const htch_pool pool = open_prefab("spark", "");
    spawn_for(pool, 1);
    rival = spawn_for(pool, 1.5);
    game.on_despawn = _i == 0 ? replace_rival : spare_rival;
    update(2);
    assert_state(rival, HTCH_ACTIVE);
    ck_assert_uint_eq(stats_of(pool).live, 1);
}
END_TEST

/* [S2] A spawn's auto_despawn outranks the pool's, for that spawn alone. */
START_TEST(auto_despawn_is_for_one_spawn) {
    const htch_pool pool = open_prefab("spark", "'pool': {'auto_despawn': 4}");
    ck_assert_int_eq(updates_until_dead(spawn_for(pool, 2), 1), 2);
    ck_assert_int_eq(updates_until_dead(spawn(pool), 1), 4);
    ck_assert_double_infinite(htch_get_time_left(game.world, spawn_for(pool, HTCH_FOREVER)));
}
END_TEST

/* [D6] The new timer counts from the call, be it sooner or later than the old one. */
START_TEST(despawn_after_replaces_the_timer) {
    const htch_pool pool = open_prefab("spark", "");
    const htch_instance later = spawn_for(pool, 2);
    const htch_instance sooner = spawn_for(pool, 50);
    const htch_instance never = spawn_for(pool, 2);
    update(1);
    assert_ok(htch_despawn_after(game.world, later, 5));
    assert_ok(htch_despawn_after(game.world, sooner, 2));
    assert_ok(htch_despawn_after(game.world, never, HTCH_FOREVER));
    assert_status(htch_despawn_after(game.world, later, -1), HTCH_INVALID);
    assert_status(htch_despawn_after(game.world, later, NAN), HTCH_INVALID);
    ck_assert_int_eq(updates_until_dead(sooner, 1), 2);
    ck_assert_int_eq(updates_until_dead(later, 1), 3);
    update(100);
    assert_state(never, HTCH_ACTIVE);
}
END_TEST

/* [D6] It runs on an inactive instance, and activation then leaves it alone. */
START_TEST(despawn_after_works_while_inactive) {
    const htch_pool pool = open_prefab("spark", "'pool': {'auto_despawn': 1}");
    htch_instance sparks[3];
    const htch_spawn_desc inactive = {.inactive = true};
    assert_ok(htch_spawn_many(game.world, pool, &inactive, 3, NULL, sparks));
    assert_ok(htch_despawn_after(game.world, sparks[0], 2));
    assert_ok(htch_despawn_after(game.world, sparks[1], 5));
    assert_ok(htch_despawn_after(game.world, sparks[2], HTCH_FOREVER));
    ck_assert_int_eq(updates_until_dead(sparks[0], 1), 2);
    assert_trace("");
    assert_ok(htch_activate(game.world, sparks[1]));
    assert_ok(htch_activate(game.world, sparks[2]));
    ck_assert_int_eq(updates_until_dead(sparks[1], 1), 3);
    assert_state(sparks[2], HTCH_ACTIVE);
}
END_TEST

static void live_longer_from_init(const htch_spawn_event *event, void *user) {
    (void)user;
    assert_ok(htch_despawn_after(event->world, event->instance, 3));
}

static void live_longer_from_on_spawn(const htch_hook_event *event) {
    assert_ok(htch_despawn_after(event->world, event->instance, 5));
}

/* [D6] A timer set by `init` or on_spawn outranks auto_despawn. */
START_TEST(a_hook_may_set_its_own_timer) {
    const htch_pool pool = open_prefab("spark", "'pool': {'auto_despawn': 1}");
    const htch_spawn_desc desc = {.init = live_longer_from_init};
    ck_assert_int_eq(updates_until_dead(spawn_with(pool, desc), 1), 3);
    game.on_spawn = live_longer_from_on_spawn;
    ck_assert_int_eq(updates_until_dead(spawn(pool), 1), 5);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, the_clock_is_the_sum_of_dt);
    tcase_add_test(tests, a_bad_dt_is_refused);
    tcase_add_test(tests, each_world_has_its_own_clock);
    tcase_add_test(tests, a_timer_fires_on_the_right_update);
    tcase_add_test(tests, a_timer_is_good_to_a_millisecond);
    tcase_add_test(tests, a_timer_waits_for_a_later_update);
    tcase_add_test(tests, a_timer_set_early_in_an_update_waits_too);
    tcase_add_loop_test(tests, timers_fire_in_deadline_order, 0, 2);
    tcase_add_test(tests, the_clock_stays_exact_for_years);
    tcase_add_test(tests, huge_times_do_not_overflow);
    tcase_add_test(tests, a_timer_belongs_to_one_life);
    tcase_add_loop_test(tests, a_due_timer_can_still_be_stopped, 0, 2);
    tcase_add_test(tests, auto_despawn_is_for_one_spawn);
    tcase_add_test(tests, despawn_after_replaces_the_timer);
    tcase_add_test(tests, despawn_after_works_while_inactive);
    tcase_add_test(tests, a_hook_may_set_its_own_timer);
}
