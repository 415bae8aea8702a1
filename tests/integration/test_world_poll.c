/* A world on real time, in a loop that is the game's own. The test's clock is that real time. */
#include <stdatomic.h>
#include <string.h>
#include <uv.h>

#include "support/game.h"

/* Timers are good to a millisecond. */
#define TOLERANCE 0.0011

static atomic_int wakes;

static void count_wake(void *user) {
    (void)user;
    atomic_fetch_add(&wakes, 1);
}

static void poll_after(double seconds) {
    game.now += seconds;
    assert_ok(htch_world_poll(game.world));
}

static double next_due(void) {
    return htch_world_next_due(game.world);
}

/* Polls until nothing is due now, as a loop does before it sleeps. */
static void settle(void) {
    int polls = 0;
    do {
        poll_after(0);
        ck_assert_int_lt(++polls, 10);
    } while (next_due() == 0);
    atomic_store(&wakes, 0);
}

/* Gives the open pool of a polled world in which nothing is foreseen. */
static htch_pool start_polled(const char *members) {
    start_game(&(htch_assets_desc){.sweep_interval = HTCH_FOREVER}, NULL);
    const htch_pool pool = open_prefab("spark", members);
    /* Set only now, since a worker's wake for that load could come late and be counted. */
    assert_ok(htch_assets_set_wake(game.assets, count_wake, NULL));
    settle();
    return pool;
}

static htch_instance spawn_for(htch_pool pool, double seconds) {
    return spawn_with(pool, (htch_spawn_desc){.auto_despawn = seconds});
}

/* Sleeps for just as long as it is told to, and returns how long the instance lasted. */
static double sleep_until_dead(htch_instance instance) {
    const double start = game.now;
    for (int polls = 0; htch_get_state(game.world, instance) != HTCH_DEAD; polls++) {
        ck_assert_int_lt(polls, 20);
        poll_after(next_due());
    }
    return game.now - start;
}

/* [W1] [D4] */
START_TEST(a_timer_counts_from_the_moment_it_is_set) {
    const htch_pool pool = start_polled("");
    game.now += 100;
    const htch_instance spark = spawn_for(pool, 0.2);
    game.now += 0.05;
    ck_assert_double_eq_tol(htch_get_time_left(game.world, spark), 0.15, TOLERANCE);
    poll_after(0.14);
    assert_state(spark, HTCH_ACTIVE);
    game.now += 50;
    assert_ok(htch_despawn_after(game.world, spark, 1));
    poll_after(0.99);
    assert_state(spark, HTCH_ACTIVE);
    poll_after(0.01);
    assert_state(spark, HTCH_DEAD);
}
END_TEST

/* [W1] So do a pool's countdown and an object's idle time. */
START_TEST(a_countdown_counts_from_the_moment_it_starts) {
    const htch_pool pool = start_polled("'pool': {'memory_release_ttl': 2, 'shrink_after': 5}");
    const htch_instance spark = spawn(pool);
    game.now += 100;
    despawn(spark);
    poll_after(4.9);
    assert_counts(pool, 0, 1, 0);
    poll_after(0.2);
    assert_counts(pool, 0, 0, 0);

    game.now += 100;
    assert_ok(htch_pool_close(game.world, pool));
    game.now += 0.5;
    ck_assert_double_eq_tol(stats_of(pool).release_in, 1.5, TOLERANCE);
    poll_after(1.4);
    ck_assert(stats_of(pool).loaded);
    poll_after(0.2);
    ck_assert(!stats_of(pool).loaded);
}
END_TEST

/* [W1] Until then the world's clock is the sum of dt, whatever the real time does. */
START_TEST(the_first_poll_ends_updates_by_hand) {
    const htch_instance spark = spawn_for(open_prefab("spark", ""), 1);
    assert_ok(htch_world_set_time_scale(game.world, 2));
    ck_assert_double_le(next_due(), 0.5);
    game.now += 100;
    update(0.5);
    poll_after(100);
    ck_assert_double_eq_tol(htch_get_time_left(game.world, spark), 0.5, TOLERANCE);
    assert_status(htch_update(game.world, 1), HTCH_INVALID);
    assert_mentions(htch_last_error(), "htch_world_set_time_scale");
    ck_assert_double_eq_tol(sleep_until_dead(spark), 0.25, TOLERANCE);
}
END_TEST

/* [W1] */
START_TEST(the_time_scale_counts_from_when_it_is_set) {
    const htch_pool pool = start_polled("");
    const htch_instance spark = spawn_for(pool, 3);
    game.now += 1;
    assert_ok(htch_world_set_time_scale(game.world, 0));
    ck_assert_double_eq(next_due(), HTCH_FOREVER);
    outcome result = {0};
    request_spawn(pool, (htch_spawn_desc){0}, &result);
    poll_after(1000);
    assert_outcome(result, HTCH_OK);
    settle();
    assert_ok(htch_world_set_time_scale(game.world, 4));
    ck_assert_int_eq(atomic_load(&wakes), 1);
    ck_assert_double_eq_tol(sleep_until_dead(spark), 0.5, TOLERANCE);
}
END_TEST

/* [W1] */
START_TEST(bad_scales_and_bad_clocks_do_no_harm) {
    const htch_instance spark = spawn_for(start_polled(""), 1);
    const double bad[] = {-1, NAN, INFINITY};
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        assert_status(htch_world_set_time_scale(game.world, bad[i]), HTCH_INVALID);
    }
    poll_after(-50);
    ck_assert_double_eq_tol(htch_get_time_left(game.world, spark), 1, TOLERANCE);
    assert_ok(htch_world_set_time_scale(game.world, 1e300));
    for (int i = 0; i < 8; i++) {
        game.now += 1;
        ck_assert_double_eq(htch_get_time_left(game.world, spark), 0);
    }
    poll_after(0);
    assert_state(spark, HTCH_DEAD);

    assert_status(htch_world_poll(NULL), HTCH_INVALID);
    assert_status(htch_world_set_time_scale(NULL, 1), HTCH_INVALID);
    assert_status(htch_world_attach(NULL), HTCH_INVALID);
    assert_status(htch_world_on_updated(NULL, NULL, NULL), HTCH_INVALID);
    ck_assert_double_eq(htch_world_next_due(NULL), HTCH_FOREVER);
}
END_TEST

/* [W1] [G10] A wait fires nothing, and loses none of the time. */
START_TEST(a_wait_leaves_timers_to_the_next_poll) {
    const htch_instance spark = spawn_for(start_polled(""), 1);
    game.now += 2;
    ck_assert_double_eq(next_due(), 0);
    wait_for_requests();
    assert_state(spark, HTCH_ACTIVE);
    poll_after(0);
    assert_state(spark, HTCH_DEAD);
}
END_TEST

/* [W2] Also by a clock that counts from 1970, where a small step is lost in rounding. */
START_TEST(sleeping_as_told_is_never_late) {
    const htch_pool pool = start_polled("");
    game.now = _i == 0 ? 0 : 1.8e9;
    ck_assert_double_eq(next_due(), HTCH_FOREVER);
    const double lives[] = {0.001, 0.0637, 0.2, 7, 86400, 3e7};
    for (size_t i = 0; i < sizeof lives / sizeof lives[0]; i++) {
        ck_assert_double_eq_tol(sleep_until_dead(spawn_for(pool, lives[i])), lives[i], TOLERANCE);
        ck_assert_double_eq(next_due(), HTCH_FOREVER);
    }
}
END_TEST

static void do_nothing(htch_world *world, void *user) {
    (void)world;
    (void)user;
}

static void post_nothing(void *world) {
    assert_ok(htch_post(world, do_nothing, NULL));
}

static void post_from_a_thread(void) {
    uv_thread_t thread;
    ck_assert_int_eq(uv_thread_create(&thread, post_nothing, game.world), 0);
    ck_assert_int_eq(uv_thread_join(&thread), 0);
}

static void assert_woken_and_due_within(double seconds) {
    ck_assert_int_eq(atomic_load(&wakes), 1);
    ck_assert_double_le(next_due(), seconds);
    settle();
}

/* [W2] [W3] */
START_TEST(each_call_that_brings_work_forward_wakes_once) {
    const htch_pool pool = start_polled("");
    const htch_instance first = spawn_for(pool, 100);
    assert_woken_and_due_within(100);
    const htch_instance second = spawn_for(pool, 200);
    ck_assert_int_eq(atomic_load(&wakes), 0);
    assert_ok(htch_despawn_after(game.world, second, 1));
    assert_woken_and_due_within(1);

    outcome results[2] = {{0}};
    request_spawn(pool, (htch_spawn_desc){0}, &results[0]);
    request_spawn(pool, (htch_spawn_desc){0}, &results[1]);
    assert_woken_and_due_within(0);
    post_nothing(game.world);
    assert_woken_and_due_within(0);
    post_from_a_thread();
    post_from_a_thread();
    assert_woken_and_due_within(0);
    set_policy(pool, (htch_policy){.prewarm = 10, .memory_release_ttl = 0.5});
    assert_woken_and_due_within(0);

    const htch_instance all[] = {first, second, results[0].instance, results[1].instance};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
        despawn(all[i]);
    }
    ck_assert_int_eq(atomic_load(&wakes), 0);
    assert_ok(htch_pool_close(game.world, pool));
    assert_woken_and_due_within(0.5);
}
END_TEST

/* [W3] The manager is gone, and the world is not. */
START_TEST(a_late_post_wakes_nobody) {
    (void)start_polled("");
    assert_ok(htch_assets_destroy(game.assets));
    game.assets = NULL;
    atomic_store(&wakes, 0);
    assert_status(htch_post(game.world, do_nothing, NULL), HTCH_SHUT_DOWN);
    assert_status(htch_world_poll(game.world), HTCH_SHUT_DOWN);
    ck_assert_double_eq(next_due(), HTCH_FOREVER);
    ck_assert_int_eq(atomic_load(&wakes), 0);
}
END_TEST

static void post_until_refused(void *world) {
    while (htch_post(world, do_nothing, NULL) == HTCH_OK) {
    }
}

/* [W3] */
START_TEST(the_manager_may_go_while_a_thread_posts) {
    (void)start_polled("");
    uv_thread_t thread;
    ck_assert_int_eq(uv_thread_create(&thread, post_until_refused, game.world), 0);
    while (atomic_load(&wakes) < 3) {
        poll_after(0);
    }
    assert_ok(htch_assets_destroy(game.assets));
    game.assets = NULL;
    const int before = atomic_load(&wakes);
    ck_assert_int_eq(uv_thread_join(&thread), 0);
    ck_assert_int_eq(atomic_load(&wakes), before);
}
END_TEST

static htch_client *client;

static bool send_to_client(void *peer, const void *bytes, size_t size, void *user) {
    (void)peer;
    (void)user;
    assert_ok(htch_client_receive(client, bytes, size));
    return true;
}

/* [W2] [W3] */
START_TEST(a_clients_messages_are_due_at_once) {
    const htch_pool pool = start_polled("'pool': {'replicated': true}");
    htch_world *host = add_world(NULL);
    htch_server *server = NULL;
    assert_ok(htch_server_create(host, &(htch_server_desc){.send = send_to_client}, &server));
    assert_ok(htch_client_create(game.world, NULL, &client));
    assert_ok(htch_server_add_peer(server, client));
    assert_ok(htch_spawn(host, htch_pool_of(host, "spark.prefab"), NULL, NULL));
    settle();
    assert_ok(htch_server_flush(server));
    assert_woken_and_due_within(0);
    assert_counts(pool, 1, 0, 0);
    assert_ok(htch_client_destroy(client));
    assert_ok(htch_server_destroy(server));
    assert_ok(htch_world_destroy(host));
}
END_TEST

static void despawn_all_on_sweep(const char *what) {
    if (strcmp(what, "sweep") == 0) {
        htch_despawn_all(game.world);
    }
}

/* [W2] [R6] A pool that falls unused late in an update is due at once, if the budget wants it. */
START_TEST(a_pool_that_the_budget_wants_is_due) {
    const htch_pool pool = start_polled("");
    spawn(pool);
    assert_ok(htch_pool_close(game.world, pool));
    assert_ok(htch_assets_set_memory_budget(game.assets, 1));
    settle();
    game.on_manager_event = despawn_all_on_sweep;
    assert_ok(htch_assets_add_weight(game.assets, 1000000));
    settle();
    ck_assert(!stats_of(pool).loaded);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, a_pool_that_the_budget_wants_is_due);
    tcase_add_test(tests, a_timer_counts_from_the_moment_it_is_set);
    tcase_add_test(tests, a_countdown_counts_from_the_moment_it_starts);
    tcase_add_test(tests, the_first_poll_ends_updates_by_hand);
    tcase_add_test(tests, the_time_scale_counts_from_when_it_is_set);
    tcase_add_test(tests, bad_scales_and_bad_clocks_do_no_harm);
    tcase_add_test(tests, a_wait_leaves_timers_to_the_next_poll);
    tcase_add_loop_test(tests, sleeping_as_told_is_never_late, 0, 2);
    tcase_add_test(tests, each_call_that_brings_work_forward_wakes_once);
    tcase_add_test(tests, a_late_post_wakes_nobody);
    tcase_add_test(tests, the_manager_may_go_while_a_thread_posts);
    tcase_add_test(tests, a_clients_messages_are_due_at_once);
}
