/* Takes a real pool, or the pools of a scene, through its life. The clock jumps from one event to
 * the next, so a TTL of a year takes no longer than one of a second. */
#include <inttypes.h>
#include <stdlib.h>

#include "command.h"
#include "heap.h"
#include "json.h"
#include "keys.h"
#include "terminal.h"

#define TICK 0.001
#define SWEEP_INTERVAL 300.0
#define LIFE_WITHOUT_TIMER 1.0
#define HORIZON (100 * 365.25 * 24 * 3600) /* what takes longer is taken to be never */
#define TRIM_PRECISION 1e-4

typedef struct simulation {
    session *tool;
    const char *key;
    htch_world *world;
    htch_pool *pools;
    size_t pool_count, pool_capacity;
    htch_instance latest; /* the one whose timer ends last, or any if none has one */
    size_t entry_count;
} simulation;

static void add_pool(simulation *run, htch_pool pool) {
    for (size_t i = run->pool_count; i > 0; i--) {
        if (run->pools[i - 1].id == pool.id) {
            return;
        }
    }
    run->pools =
        htch__array_reserve(run->pools, &run->pool_capacity, run->pool_count + 1, sizeof pool);
    run->pools[run->pool_count++] = pool;
}

/* The pools count as one, which is released when the last of them is. */
static htch_pool_stats pool_stats(const simulation *run) {
    htch_pool_stats sum = {0};
    for (size_t i = 0; i < run->pool_count; i++) {
        const htch_pool_stats pool = htch_pool_get_stats(run->world, run->pools[i]);
        sum.loaded = sum.loaded || pool.loaded;
        sum.live += pool.live;
        sum.idle += pool.idle;
        sum.bytes += pool.bytes;
        sum.release_in = fmax(sum.release_in, pool.loaded ? pool.release_in : 0);
    }
    sum.release_in = sum.loaded ? sum.release_in : HTCH_FOREVER;
    return sum;
}

static void print_event(const simulation *run, const char *event, const char *format, ...)
    PRINTF_LIKE(3, 4);

static void print_event(const simulation *run, const char *event, const char *format, ...) {
    const htch_pool_stats pool = pool_stats(run);
    const size_t asset_bytes = htch_assets_get_stats(run->tool->assets).bytes;
    byte_buffer note = new_text();
    va_list arguments;
    va_start(arguments, format);
    htch__buffer_format_list(&note, format, arguments);
    va_end(arguments);
    (void)htch_trace_mark(run->tool->assets, event);

    if (run->tool->json) {
        byte_buffer line = new_text();
        htch__json_seconds(&line, "time", run->tool->simulated_time);
        htch__json_string(&line, "event", event);
        htch__json_integer(&line, "live", pool.live);
        htch__json_integer(&line, "idle", pool.idle);
        htch__json_integer(&line, "bytes", pool.bytes + asset_bytes);
        htch__json_integer(&line, "pool_bytes", pool.bytes);
        htch__json_integer(&line, "asset_bytes", asset_bytes);
        htch__json_seconds(&line, "release_in", pool.release_in);
        htch__json_string(&line, "note", chars_of(&note));
        htch__json_print(&line);
    } else {
        htch__print_line("%9.3f  %-9s %6" PRIu32 " %6" PRIu32 " %11zu  %s",
                         run->tool->simulated_time, event, pool.live, pool.idle,
                         pool.bytes + asset_bytes, chars_of(&note));
    }
    htch__buffer_free(&note);
}

static double next_sweep(const simulation *run) {
    return (floor(run->tool->simulated_time / SWEEP_INTERVAL) + 1) * SWEEP_INTERVAL;
}

static void update_at(const simulation *run, double time) {
    const double dt = time - run->tool->simulated_time;
    run->tool->simulated_time = time;
    /* A world that the setup has attached or polled reads the simulated clock by itself. */
    if (htch_update(run->world, dt) == HTCH_INVALID) {
        htch_world_poll(run->world);
    }
}

/* A long jump stops at the last sweep on its way, so that sweeps keep their rhythm. */
static void advance(const simulation *run, double dt) {
    const double end = run->tool->simulated_time + fmax(dt, TICK);
    if (next_sweep(run) < end) {
        update_at(run, floor(end / SWEEP_INTERVAL) * SWEEP_INTERVAL);
    }
    update_at(run, end);
}

static void on_opened(const htch_open_event *event, void *user) {
    const simulation *run = user;
    if (event->status != HTCH_OK) {
        htch__session_fail(run->tool, "key", run->key, event->status, event->error);
    }
}

static void print_heading(const simulation *run) {
    if (!run->tool->json) {
        htch__print_line("%9s  %-9s %6s %6s %11s", "seconds", "event", "live", "idle",
                         "bytes held");
    }
}

static bool load_pool(simulation *run) {
    const htch_pool pool = htch_pool_of(run->world, run->key);
    if (pool.id == 0) {
        htch__session_fail(run->tool, "key", run->key, HTCH_INVALID, htch_last_error());
        return false;
    }
    add_pool(run, pool);
    const htch_open_desc desc = {.on_complete = on_opened, .user = run};
    if (!htch__session_check(run->tool, run->key, htch_pool_open(run->world, pool, &desc)) ||
        !htch__session_check(run->tool, run->key, htch_wait(run->world, HTCH_FOREVER)) ||
        run->tool->failures > 0) {
        return false;
    }
    print_heading(run);
    print_event(run, "loaded", "%s", htch_pool_key(run->world, pool));
    return true;
}

static bool spawn_instances(simulation *run) {
    const request *asked = run->tool->request;
    const htch_spawn_desc desc = {
        .memory_release_ttl = asked->ttl,
        .auto_despawn = asked->auto_despawn,
    };
    uint32_t count = 0;
    for (; count < asked->count; count++) {
        htch_instance instance;
        const htch_status status = htch_spawn(run->world, run->pools[0], &desc, &instance);
        if (status == HTCH_FULL) {
            break;
        }
        if (!htch__session_check(run->tool, run->key, status)) {
            return false;
        }
        run->latest = instance;
    }
    htch_pool_close(run->world, run->pools[0]);

    print_event(run, "spawned", "%" PRIu32 " instance%s", count, htch__plural(count));
    const uint32_t recycled = count - pool_stats(run).live;
    if (recycled > 0) {
        print_event(run, "recycled", "%" PRIu32 " of them, to stay within max", recycled);
    }
    if (count < asked->count) {
        print_event(run, "full", "%" PRIu32 " more would pass max", asked->count - count);
    }
    return true;
}

static void take_entry(simulation *run, htch_instance instance) {
    const request *asked = run->tool->request;
    const htch_pool pool = htch_get_pool(run->world, instance);
    add_pool(run, pool);
    if (asked->ttl != 0) {
        htch_pool_set_policy(run->world, pool, &(htch_policy){.memory_release_ttl = asked->ttl});
    }
    if (asked->auto_despawn != 0) {
        htch_despawn_after(run->world, instance, asked->auto_despawn);
    }
    const double life = htch_get_time_left(run->world, instance);
    const double longest = htch_get_time_left(run->world, run->latest);
    if (htch_get_state(run->world, run->latest) == HTCH_DEAD || longest > HORIZON ||
        (life > longest && life <= HORIZON)) {
        run->latest = instance;
    }
}

static void on_scene(const htch_scene_event *event, void *user) {
    simulation *run = user;
    if (event->status != HTCH_OK) {
        htch__session_fail(run->tool, "key", run->key, event->status, event->error);
    }
    for (size_t i = 0; i < event->count; i++) {
        take_entry(run, event->instances[i]);
    }
    run->entry_count += event->count;
}

static bool spawn_scenes(simulation *run) {
    const htch_scene_desc desc = {.on_complete = on_scene, .user = run};
    for (uint32_t i = 0; i < run->tool->request->count; i++) {
        if (!htch__session_check(run->tool, run->key,
                                 htch_scene_spawn(run->world, run->key, &desc)) ||
            !htch__session_check(run->tool, run->key, htch_wait(run->world, HTCH_FOREVER)) ||
            run->tool->failures > 0) {
            return false;
        }
    }
    print_heading(run);
    print_event(run, "spawned", "%zu instance%s from %zu pool%s", run->entry_count,
                htch__plural(run->entry_count), run->pool_count, htch__plural(run->pool_count));
    return run->entry_count > 0;
}

static void despawn_the_rest(const simulation *run) {
    advance(run, LIFE_WITHOUT_TIMER);
    htch_despawn_all(run->world);
    print_event(run, "despawned", "by the tool, as no timer would end them");
}

static void end_instances(const simulation *run) {
    const double life = htch_get_time_left(run->world, run->latest);
    if (run->tool->request->trace != NULL && life > TICK) {
        /* A trace takes its counts in updates, and the next one ends the instances. */
        update_at(run, run->tool->simulated_time);
    }
    if (life > HORIZON) {
        despawn_the_rest(run);
        return;
    }
    while (htch_get_state(run->world, run->latest) != HTCH_DEAD) {
        advance(run, htch_get_time_left(run->world, run->latest));
    }
    print_event(run, "despawned", "by their timer");
    if (pool_stats(run).live > 0) {
        despawn_the_rest(run);
    }
}

static bool may_be_trimming(const htch_pool_stats *pool) {
    return pool->loaded && pool->idle > 0 && isinf(pool->release_in);
}

/* A pool does not say when it will trim next, so the clock feels its way in steps that grow with
 * the wait. No interval is shorter than the one before, so most of that can be skipped. */
static void trim_idle_objects(const simulation *run) {
    const double start = run->tool->simulated_time;
    double trimmed_at = start;
    double step = 0;
    htch_pool_stats before = pool_stats(run);
    while (may_be_trimming(&before) && run->tool->simulated_time - start < HORIZON) {
        advance(run, step);
        const htch_pool_stats after = pool_stats(run);
        const double waited = run->tool->simulated_time - trimmed_at;
        step = waited * TRIM_PRECISION;
        if (after.idle < before.idle) {
            const uint32_t count = before.idle - after.idle;
            print_event(run, "trimmed", "%" PRIu32 " idle object%s", count, htch__plural(count));
            trimmed_at = run->tool->simulated_time;
            step = waited - 2 * fmax(step, TICK);
        }
        before = after;
    }
    if (may_be_trimming(&before)) {
        run->tool->simulated_time = trimmed_at; /* nothing came of the wait, so the timeline ends */
    }
}

static bool count_down(const simulation *run) {
    const htch_pool_stats pool = pool_stats(run);
    if (pool.loaded && pool.release_in > HORIZON) {
        print_event(run, "kept", "the pool stays loaded for 100 years or more");
        return false;
    }
    print_event(run, "countdown", "release in %.3f s", pool.loaded ? pool.release_in : 0);
    while (pool_stats(run).loaded) {
        advance(run, fmin(pool_stats(run).release_in, HORIZON));
    }
    const size_t left = htch_assets_get_stats(run->tool->assets).loaded;
    print_event(run, "released", "%s",
                left > 0 ? "its assets wait for a sweep" : "with its assets");
    return left > 0;
}

static void sweep(const simulation *run) {
    const size_t before = htch_assets_get_stats(run->tool->assets).loaded;
    update_at(run, next_sweep(run));
    const size_t freed = before - htch_assets_get_stats(run->tool->assets).loaded;
    print_event(run, "swept", "%zu asset%s that nobody held", freed, htch__plural(freed));
}

static void run_spawn(session *tool) {
    simulation run = {.tool = tool, .key = tool->request->operands[0], .world = tool->world};
    const bool is_scene = htch__key_may_be_scene(tool, run.key);
    if (is_scene ? spawn_scenes(&run) : load_pool(&run) && spawn_instances(&run)) {
        end_instances(&run);
        trim_idle_objects(&run);
        const bool left_assets = count_down(&run);
        if (left_assets) {
            sweep(&run);
        }
    }
    free(run.pools);
}

static double simulated_clock(void *user) {
    const session *tool = user;
    return tool->simulated_time;
}

static void configure_spawn(htch_assets_desc *desc) {
    desc->clock = simulated_clock;
    desc->sweep_interval = SWEEP_INTERVAL;
    desc->memory_budget = 0; /* one would cut the countdown short */
}

const command htch__spawn_command = {
    .name = "spawn",
    .operands = "KEY",
    .summary = "run a prefab or a scene on a simulated clock, and print its timeline",
    .details = "Runs a prefab's real pool on a simulated clock, from its load to its release, and\n"
               "prints each event with the bytes held. No hook runs. Instances that no\n"
               "timer would end are despawned after a second. A scene's pools count as one.",
    .example = "spawn -m game.zip effects/fireball.prefab --count 3 --ttl 15",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = OPTION_BIT(OPTION_IGNORE_UNKNOWN) | OPTION_BIT(OPTION_COUNT) |
               OPTION_BIT(OPTION_TTL) | OPTION_BIT(OPTION_AUTO_DESPAWN) | OPTION_BIT(OPTION_TRACE),
    .configure = configure_spawn,
    .run = run_spawn,
};
