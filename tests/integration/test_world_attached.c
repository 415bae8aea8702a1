/* A world that its manager's libuv loop drives, on the real clock. */
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include <hatchery/hatchery.h>

#include "support/check_main.h"
#include "support/scratch.h"

#define AN_HOUR 3600

static struct service {
    uv_loop_t loop;
    uv_check_t turn_counter;
    uv_timer_t timer;
    htch_assets *assets;
    htch_world *world;
    htch_pool pool;
    htch_instance instance;
    int turns, polls, completions;
    htch_status status;
} service;

static double seconds_now(void) {
    return (double)uv_hrtime() * 1e-9;
}

static void count_turn(uv_check_t *handle) {
    (void)handle;
    service.turns++;
}

static void count_poll(htch_world *world, void *user) {
    (void)world;
    (void)user;
    service.polls++;
}

static void on_spawned(const htch_spawn_event *event, void *user) {
    (void)user;
    service.completions++;
    service.status = event->status;
}

static void start(htch_assets_desc desc) {
    memset(&service, 0, sizeof service);
    ck_assert_int_eq(uv_loop_init(&service.loop), 0);
    uv_timer_init(&service.loop, &service.timer);
    uv_check_init(&service.loop, &service.turn_counter);
    uv_check_start(&service.turn_counter, count_turn);
    uv_unref((uv_handle_t *)&service.turn_counter);
    desc.loop = &service.loop;
    assert_ok(htch_assets_create(&desc, &service.assets));
    assert_ok(htch_put(service.assets, "spark.prefab", "{}", 2));
    assert_ok(htch_world_create(service.assets, NULL, &service.world));
    assert_ok(htch_world_attach(service.world));
    assert_ok(htch_world_on_updated(service.world, count_poll, NULL));
    service.pool = htch_pool_of(service.world, "spark.prefab");
}

static void run(void) {
    ck_assert_int_eq(uv_run(&service.loop, UV_RUN_DEFAULT), 0);
}

/* [G11] Nothing is left on the loop. */
static void stop(void) {
    if (service.world != NULL) {
        assert_ok(htch_world_destroy(service.world));
    }
    if (service.assets != NULL) {
        assert_ok(htch_assets_destroy(service.assets));
    }
    uv_close((uv_handle_t *)&service.turn_counter, NULL);
    uv_close((uv_handle_t *)&service.timer, NULL);
    run();
    ck_assert_int_eq(uv_loop_close(&service.loop), 0);
}

static void request_spawn(double life, double ttl) {
    const htch_spawn_desc desc = {
        .on_complete = on_spawned, .auto_despawn = life, .memory_release_ttl = ttl};
    assert_ok(htch_spawn_async(service.world, service.pool, &desc, &service.instance));
}

static htch_state instance_state(void) {
    return htch_get_state(service.world, service.instance);
}

static void do_nothing(uv_timer_t *timer) {
    (void)timer;
}

static void run_for(uint64_t milliseconds, uv_timer_cb then) {
    uv_update_time(&service.loop);
    uv_timer_start(&service.timer, then, milliseconds, 0);
    run();
}

/* [W4] The countdown that follows does not hold the loop. */
START_TEST(the_loop_alone_sees_a_life_through) {
    start((htch_assets_desc){0});
    ck_assert_int_eq(uv_loop_alive(&service.loop), 0);
    uv_sleep(30);
    const double began = seconds_now();
    request_spawn(0.05, AN_HOUR);
    run();
    ck_assert_int_eq(service.completions, 1);
    ck_assert_int_eq(instance_state(), HTCH_DEAD);
    ck_assert_double_ge(seconds_now() - began, 0.049);
    ck_assert_int_le(service.turns, 15);
    assert_status(htch_update(service.world, 0), HTCH_INVALID);
    assert_ok(htch_world_attach(service.world));
    stop();
}
END_TEST

/* [W4] */
START_TEST(attaching_needs_a_loop) {
    htch_assets *assets = NULL;
    htch_world *world = NULL;
    assert_ok(htch_assets_create(NULL, &assets));
    assert_ok(htch_world_create(assets, NULL, &world));
    assert_status(htch_world_attach(world), HTCH_INVALID);
    assert_mentions(htch_last_error(), "`loop`");
    assert_ok(htch_update(world, 0));
    assert_ok(htch_world_destroy(world));
    assert_ok(htch_assets_destroy(assets));
}
END_TEST

static void despawn_instance(uv_timer_t *timer) {
    (void)timer;
    assert_ok(htch_despawn(service.world, service.instance));
}

static void pause_world(uv_timer_t *timer) {
    (void)timer;
    assert_ok(htch_world_set_time_scale(service.world, 0));
}

/* [W4] Only a timer that is running holds the loop, and each new one does. */
START_TEST(a_stopped_timer_lets_the_loop_end) {
    start((htch_assets_desc){0});
    assert_ok(htch_pool_open(service.world, service.pool, NULL));
    run();
    assert_ok(htch_spawn(service.world, service.pool, NULL, NULL));
    for (int round = 1; round <= 3; round++) {
        const htch_spawn_desc desc = {.auto_despawn = AN_HOUR * round};
        assert_ok(htch_spawn(service.world, service.pool, &desc, &service.instance));
        ck_assert_int_ne(uv_loop_alive(&service.loop), 0);
        run_for(2, round < 3 ? despawn_instance : pause_world);
    }
    assert_ok(htch_world_set_time_scale(service.world, 1e6));
    run();
    ck_assert_int_eq(instance_state(), HTCH_DEAD);
    stop();
}
END_TEST

/* [W4] */
START_TEST(a_countdown_fires_while_the_host_holds_the_loop) {
    start((htch_assets_desc){0});
    request_spawn(0.001, 0.02);
    run();
    run_for(40, do_nothing);
    ck_assert(!htch_pool_get_stats(service.world, service.pool).loaded);
    ck_assert_uint_eq(htch_assets_get_stats(service.assets).bytes, 0);
    service.polls = 0;
    service.turns = 0;
    run_for(40, do_nothing);
    ck_assert_int_eq(service.polls, 0);
    ck_assert_int_le(service.turns, 3);
    stop();
}
END_TEST

/* [W4] */
START_TEST(work_over_the_budget_goes_on_in_later_turns) {
    start((htch_assets_desc){.update_budget = 1e-6});
    assert_ok(htch_pool_open(service.world, service.pool, &(htch_open_desc){.prewarm = 5000}));
    run();
    ck_assert_uint_eq(htch_pool_get_stats(service.world, service.pool).idle, 5000);
    ck_assert_int_gt(service.polls, 10);
    ck_assert_int_ge(service.turns, service.polls / 2);
    stop();
}
END_TEST

static void release_loop(htch_world *world, void *user) {
    (void)world;
    (void)user;
    service.completions++;
    uv_timer_stop(&service.timer);
}

static void post_release(void *user) {
    (void)user;
    assert_ok(htch_post(service.world, release_loop, NULL));
}

/* [W3] [W4] */
START_TEST(a_post_holds_the_loop_and_wakes_it) {
    start((htch_assets_desc){0});
    post_release(NULL);
    run();
    ck_assert_int_eq(service.completions, 1);
    uv_thread_t thread;
    ck_assert_int_eq(uv_thread_create(&thread, post_release, NULL), 0);
    run_for((uint64_t)AN_HOUR * 1000, do_nothing);
    ck_assert_int_eq(uv_thread_join(&thread), 0);
    ck_assert_int_eq(service.completions, 2);
    stop();
}
END_TEST

static void destroy_some(htch_world *world, void *user) {
    const int which = *(const int *)user;
    if (which != 0) {
        assert_ok(htch_assets_destroy(service.assets));
        service.assets = NULL;
    }
    if (which != 1) {
        assert_ok(htch_world_destroy(world));
        service.world = NULL;
    }
}

/* [W5] It destroys the world, the manager or both, while a second world has work too. */
START_TEST(on_updated_may_destroy) {
    start((htch_assets_desc){0});
    htch_world *second = NULL;
    assert_ok(htch_world_create(service.assets, NULL, &second));
    assert_ok(htch_world_attach(second));
    const htch_spawn_desc desc = {.on_complete = on_spawned};
    assert_ok(htch_spawn_async(second, htch_pool_of(second, "spark.prefab"), &desc, NULL));
    int which = _i;
    assert_ok(htch_world_on_updated(service.world, destroy_some, &which));
    request_spawn(AN_HOUR, 0);
    run();
    ck_assert_int_eq(service.completions, 2);
    assert_ok(htch_world_destroy(second));
    stop();
}
END_TEST

static void run_loop_inside(htch_world *world, void *user) {
    (void)user;
    const int polls = service.polls;
    request_spawn(0, 0);
    assert_status(htch_world_poll(world), HTCH_INVALID);
    run();
    ck_assert_int_eq(service.polls, polls);
}

/* [W5] [G11] */
START_TEST(updates_never_nest) {
    start((htch_assets_desc){0});
    assert_ok(htch_post(service.world, run_loop_inside, NULL));
    run();
    ck_assert_int_eq(service.completions, 1);
    assert_ok(service.status);
    stop();
}
END_TEST

/* [W4] [G10] The loop hears of a timer that started in a wait. */
START_TEST(the_loop_goes_on_after_a_wait) {
    start((htch_assets_desc){0});
    request_spawn(0.01, 0);
    assert_ok(htch_wait(service.world, HTCH_FOREVER));
    ck_assert_int_eq(instance_state(), HTCH_ACTIVE);
    ck_assert_int_eq(service.turns + service.polls, 0);
    run();
    ck_assert_int_eq(instance_state(), HTCH_DEAD);
    stop();
}
END_TEST

static void stop_when_traced(uv_timer_t *timer) {
    char *text = read_whole_file(scratch_path("trace"), NULL);
    if (strstr(text, "\"live\":7") != NULL) {
        uv_timer_stop(timer);
    }
    free(text);
}

/* [I3] [W4] A spawn needs no poll. The trace has it before any stop, and keeps no loop alive. */
START_TEST(a_trace_follows_a_world_that_is_not_polled) {
    start((htch_assets_desc){0});
    assert_ok(htch_pool_open(service.world, service.pool, NULL));
    run();
    assert_ok(htch_trace_start(service.assets, scratch_path("trace")));
    run();
    assert_ok(htch_spawn_many(service.world, service.pool, NULL, 7, NULL, NULL));
    const int polls = service.polls;
    uv_timer_start(&service.timer, stop_when_traced, 20, 20);
    run();
    ck_assert_int_eq(service.polls, polls);
    stop();
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_trace_follows_a_world_that_is_not_polled);
    tcase_add_test(tests, the_loop_alone_sees_a_life_through);
    tcase_add_test(tests, attaching_needs_a_loop);
    tcase_add_test(tests, a_stopped_timer_lets_the_loop_end);
    tcase_add_test(tests, a_countdown_fires_while_the_host_holds_the_loop);
    tcase_add_test(tests, work_over_the_budget_goes_on_in_later_turns);
    tcase_add_test(tests, a_post_holds_the_loop_and_wakes_it);
    tcase_add_loop_test(tests, on_updated_may_destroy, 0, 3);
    tcase_add_test(tests, updates_never_nest);
    tcase_add_test(tests, the_loop_goes_on_after_a_wait);
}
