/* A world that a libuv loop drives, beside that loop's own timers and async handles. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include <hatchery/hatchery.h>

#include "race.h"
#include "sections.h"

#define IDLE_MS 10000
#define TIMERS 100000
#define TIMERS_LEAD_MS 500
#define TIMERS_SPREAD_MS 5000
#define POSTS 2000

typedef struct service {
    uv_loop_t loop;
    htch_assets *assets;
    htch_world *world;
    htch_pool pool;
    htch_component alarms;
} service;

/* The component of an instance whose end is timed. */
typedef struct timed_end {
    double *fired_at;
} timed_end;

static void on_despawn(const htch_hook_event *event, void *user) {
    const timed_end *self = event->data;
    (void)user;
    if (self->fired_at != NULL) {
        *self->fired_at = seconds_now();
    }
}

static void start(service *self, size_t prewarm) {
    static const char prefab[] = "{\"components\": {\"alarm\": {}}}";
    const htch_component_desc alarm = {
        .name = "alarm", .size = sizeof(timed_end), .on_despawn = on_despawn};
    require(uv_loop_init(&self->loop) == 0 &&
                htch_assets_create(&(htch_assets_desc){.loop = &self->loop}, &self->assets) ==
                    HTCH_OK &&
                htch_put(self->assets, "alarm.prefab", prefab, strlen(prefab)) == HTCH_OK &&
                htch_world_create(self->assets, NULL, &self->world) == HTCH_OK &&
                htch_component_register(self->world, &alarm, &self->alarms) == HTCH_OK &&
                htch_world_attach(self->world) == HTCH_OK,
            "making an attached world");
    self->pool = htch_pool_of(self->world, "alarm.prefab");
    htch_pool_open(self->world, self->pool, &(htch_open_desc){.prewarm = (uint32_t)prewarm});
    uv_run(&self->loop, UV_RUN_DEFAULT);
    require(htch_pool_get_stats(self->world, self->pool).loaded, "opening its pool");
}

static void close_handle(uv_handle_t *handle, void *user) {
    (void)user;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

static void stop(service *self) {
    htch_world_destroy(self->world);
    htch_assets_destroy(self->assets);
    uv_walk(&self->loop, close_handle, NULL);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    require(uv_loop_close(&self->loop) == 0, "uv_loop_close");
}

static void note_time(uv_timer_t *timer) {
    *(double *)timer->data = seconds_now();
}

/* --- Idle: an open pool and live instances, and nothing to do --- */

static void measure_idle(void) {
    service self;
    start(&self, 1000);
    require(htch_spawn_many(self.world, self.pool, NULL, 500, NULL, NULL) == HTCH_OK, "spawning");
    uv_run(&self.loop, UV_RUN_DEFAULT);
    double ended_at = 0;
    uv_timer_t end = {.data = &ended_at};
    uv_timer_init(&self.loop, &end);
    uv_timer_start(&end, note_time, scaled(IDLE_MS), 0);
    /* The last turn is the one that ends the measurement. */
    double wake_ups = -1;
    while (ended_at == 0) {
        uv_run(&self.loop, UV_RUN_ONCE);
        wake_ups++;
    }
    stop(&self);
    report("wake-ups in 10 idle seconds", wake_ups, "", (target){AT_MOST, 1});
}

/* --- Timers. The bare ones have a loop and a thread of their own, so that neither side's wake-ups
 * serve the other. There is one for each millisecond in which instances are due. --- */

typedef struct bare_timers {
    uv_loop_t loop;
    uv_timer_t timers[TIMERS_SPREAD_MS];
    double fired_at[TIMERS_SPREAD_MS];
} bare_timers;

static void run_loop(void *loop) {
    uv_run(loop, UV_RUN_DEFAULT);
}

/* Returns the moment at which the first is due. A loop's time is uv_hrtime in whole ms. */
static double arm_bare_timers(bare_timers *bare, size_t count) {
    require(uv_loop_init(&bare->loop) == 0, "uv_loop_init");
    for (size_t i = 0; i < count; i++) {
        uv_timer_init(&bare->loop, &bare->timers[i]);
        bare->timers[i].data = &bare->fired_at[i];
        uv_timer_start(&bare->timers[i], note_time, TIMERS_LEAD_MS + i, 0);
    }
    return (double)(uv_now(&bare->loop) + TIMERS_LEAD_MS) / 1e3;
}

static void arm_instances(const service *self, double first_due, double *fired_at, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double due = first_due + (double)(i % scaled(TIMERS_SPREAD_MS)) / 1e3;
        const htch_spawn_desc desc = {.auto_despawn = due - (double)uv_hrtime() / 1e9};
        htch_instance instance;
        require(is_smoke_test || desc.auto_despawn > 0, "arming the timers in time");
        if (htch_spawn(self->world, self->pool, &desc, &instance) == HTCH_OK) {
            timed_end *end = htch_get(self->world, instance, self->alarms);
            end->fired_at = &fired_at[i];
        }
    }
}

static void measure_timers(void) {
    const size_t count = scaled(TIMERS);
    const size_t spread = scaled(TIMERS_SPREAD_MS);
    service self;
    start(&self, count);
    bare_timers *bare = must_allocate(1, sizeof *bare);
    double *times = must_allocate(count, sizeof *times);
    arm_instances(&self, arm_bare_timers(bare, spread), times, count);
    uv_thread_t thread;
    require(uv_thread_create(&thread, run_loop, &bare->loop) == 0, "starting a thread");
    uv_run(&self.loop, UV_RUN_DEFAULT);
    uv_thread_join(&thread);
    uv_walk(&bare->loop, close_handle, NULL);
    run_loop(&bare->loop);
    require(uv_loop_close(&bare->loop) == 0, "uv_loop_close");
    require(htch_pool_get_stats(self.world, self.pool).live == 0, "expiring the timers");
    stop(&self);

    for (size_t i = 0; i < count; i++) {
        times[i] = fabs(times[i] - bare->fired_at[i % spread]) * 1e3;
    }
    report("100,000 timers, from a bare uv_timer_t: median", percentile(times, count, 50), "ms",
           (target){0});
    report("the same: 99th percentile", percentile(times, count, 99), "ms", (target){AT_MOST, 2});
    free(times);
    free(bare);
}

/* --- Posts. A thread sends a post and a bare signal in turn, each to a loop that is asleep --- */

typedef struct post_race {
    service service;
    uv_async_t bare, done;
    uv_sem_t arrived;
    double arrived_at;
    double post_delays[POSTS], bare_delays[POSTS];
} post_race;

static void on_post(htch_world *world, void *user) {
    post_race *self = user;
    (void)world;
    self->arrived_at = seconds_now();
    uv_sem_post(&self->arrived);
}

static void on_bare_signal(uv_async_t *handle) {
    on_post(NULL, handle->data);
}

static void on_done(uv_async_t *handle) {
    uv_stop(handle->loop);
}

static double time_arrival(post_race *self, bool is_post) {
    uv_sleep(1);
    const double sent_at = seconds_now();
    require(is_post ? htch_post(self->service.world, on_post, self) == HTCH_OK
                    : uv_async_send(&self->bare) == 0,
            "posting");
    uv_sem_wait(&self->arrived);
    return self->arrived_at - sent_at;
}

static void send_all(void *user) {
    post_race *self = user;
    for (size_t i = 0; i < scaled(POSTS); i++) {
        self->post_delays[i] = time_arrival(self, true);
        self->bare_delays[i] = time_arrival(self, false);
    }
    uv_async_send(&self->done);
}

static void measure_posts(void) {
    post_race *self = must_allocate(1, sizeof *self);
    start(&self->service, 0);
    uv_loop_t *loop = &self->service.loop;
    self->bare.data = self;
    uv_thread_t thread;
    require(uv_async_init(loop, &self->bare, on_bare_signal) == 0 &&
                uv_async_init(loop, &self->done, on_done) == 0 &&
                uv_sem_init(&self->arrived, 0) == 0 &&
                uv_thread_create(&thread, send_all, self) == 0,
            "starting a thread");
    uv_run(loop, UV_RUN_DEFAULT);
    uv_thread_join(&thread);
    uv_sem_destroy(&self->arrived);
    stop(&self->service);

    const double post = percentile(self->post_delays, scaled(POSTS), 50);
    const double bare = percentile(self->bare_delays, scaled(POSTS), 50);
    report("from htch_post to its callback: median", post * 1e6, "us", (target){0});
    report("from a bare uv_async_send to its callback", bare * 1e6, "us", (target){0});
    report("a post, as times the bare signal", post / bare, "x", (target){AT_MOST, 2});
    free(self);
}

void bench_attached(void) {
    report_title("A world attached to a libuv loop");
    measure_idle();
    measure_timers();
    measure_posts();
}
