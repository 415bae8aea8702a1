/* What a trace last said of a pool changes only when an event was really recorded. So after events
 * have been dropped, the next update says all that is out of date. */
#include "world/tracing.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "world/pool/counters.h"
#include "world/pool/table.h"

#define SAMPLE_INTERVAL_NANOSECONDS 100000000U

/* How a root and its children's pools have been used since the trace began. */
typedef struct pool_usage {
    uint64_t peak, created_late, children_created_late, waited, refused, not_loaded;
} pool_usage;

typedef struct pool_settings {
    double ttl, trim_interval;
    uint32_t prewarm, max;
    bool is_single_use, is_ttl_from_spawn, is_prewarm_from_open, recycles;
} pool_settings;

typedef struct traced_pool {
    /* As the last sample found them. */
    uint64_t usage_sum;
    double spawn_ttl;
    uint32_t live, idle;
    bool has_new_usage, may_have_new_settings;
    bool was_loaded; /* at any time in this trace */
    bool was_opened; /* since it loaded; also true if that was before the trace */
    pool_totals totals;
    pool_usage usage;

    /* What the trace last said. */
    pool_settings settings;
    uint64_t loads;
    bool has_settings, is_loading, is_prewarming;
} traced_pool;

static const trace_event *of_pool(const htch_world *world, const pool_record *pool,
                                  trace_event *event) {
    event->world = world->subscriber.number;
    event->category = "pool";
    event->key = pool->key;
    event->id = (uint64_t)event->world << 32 | pool->id.id;
    return event;
}

static bool record(htch_world *world, const pool_record *pool, trace_event *event) {
    return htch__record(world->trace.recorder, of_pool(world, pool, event));
}

/* The caller may be in the middle of failing, so this keeps the last error. */
static NOINLINE void grow(htch_world *world) {
    world_trace *trace = &world->trace;
    const size_t had = trace->capacity;
    saved_error error;
    htch__error_save(&error);
    traced_pool *pools = htch__grow(world->allocator, trace->pools, &trace->capacity,
                                    world->pool_count, sizeof *pools);
    htch__error_restore(&error);
    if (pools != NULL) {
        memset(pools + had, 0, (trace->capacity - had) * sizeof *pools);
        trace->pools = pools;
    }
}

/* Gives how many pools are traced. With no memory, the newest ones wait until there is some. */
static uint32_t make_room(htch_world *world) {
    if (world->trace.capacity < world->pool_count) {
        grow(world);
    }
    return (uint32_t)htch__min_size(world->trace.capacity, world->pool_count);
}

/* --- A pool's life --- */

static void set_span(htch_world *world, const pool_record *pool, const char *name, bool *is_open,
                     bool opens) {
    if (*is_open == opens) {
        return;
    }
    trace_event event = {
        .shape = opens ? TRACE_BEGIN : TRACE_END, .name = name, .start = uv_hrtime()};
    if (record(world, pool, &event)) {
        *is_open = opens;
    }
}

static void record_loaded(htch_world *world, const pool_record *pool, traced_pool *traced) {
    trace_event event = {
        .shape = TRACE_INSTANT,
        .name = "pool loaded",
        .start = uv_hrtime(),
        .facts = {htch__number_fact("time", htch__clock_seconds(&world->clock))},
    };
    if (record(world, pool, &event)) {
        traced->loads = pool->totals.loads;
        traced->was_opened = false;
    }
}

/* A pool's spans share an id, so one must end before the next begins. */
void htch__trace_pool_slowly(htch_world *world, const pool_record *pool) {
    if (pool->id.id > make_room(world)) {
        return;
    }
    traced_pool *traced = &world->trace.pools[pool->id.id - 1];
    traced->may_have_new_settings = true;
    const bool is_loaded = htch__pool_is_loaded(pool);
    const bool is_loading = !is_loaded && pool->load.prefab != NULL;
    if (!is_loaded) {
        set_span(world, pool, "pool prewarm", &traced->is_prewarming, false);
    }
    set_span(world, pool, "pool load", &traced->is_loading, is_loading);
    if (traced->loads != pool->totals.loads) {
        record_loaded(world, pool, traced);
    }
    traced->was_loaded = traced->was_loaded || is_loaded;
    traced->was_opened = traced->was_opened || pool->opens > 0 || pool->keepers > 0;
    set_span(world, pool, "pool prewarm", &traced->is_prewarming,
             is_loaded && pool->prewarm_goal > 0);
}

void htch__trace_failure(htch_world *world, const pool_record *pool, htch_status status) {
    if (world->trace.recorder == NULL) {
        return;
    }
    trace_event event = {
        .shape = TRACE_INSTANT,
        .name = "pool failed",
        .start = uv_hrtime(),
        .facts = {htch__word_fact("status", htch_status_name(status))},
    };
    (void)record(world, pool, &event);
}

void htch__trace_release(htch_world *world, const pool_record *pool) {
    if (world->trace.recorder == NULL) {
        return;
    }
    const double time = htch__world_seconds(world);
    trace_event event = {
        .shape = TRACE_INSTANT,
        .name = "pool release",
        .start = uv_hrtime(),
        .facts = {htch__number_fact("time", time),
                  htch__number_fact("unused_for", fmax(time - pool->phase_since, 0)),
                  htch__number_fact("ttl", htch__pool_ttl(pool))},
    };
    (void)record(world, pool, &event);
}

/* --- Sampling the counts, with the recorder locked --- */

static bool record_sample(htch_world *world, const pool_record *pool, trace_event *event) {
    return htch__record_locked(world->trace.recorder, of_pool(world, pool, event));
}

/* Each term only rises, so the sum changes whenever one does. */
static uint64_t usage_sum_of(const pool_record *pool) {
    const pool_totals *totals = &pool->totals;
    return pool->recent_occupied + totals->created_late + totals->waited + totals->refused +
           totals->not_loaded;
}

/* A prewarm makes one of each child for each root, so the busiest of them sets the peak. */
static void add_usage(traced_pool *root, traced_pool *traced, const pool_record *pool) {
    pool_usage *usage = &root->usage;
    uint64_t *created = pool->root == pool ? &usage->created_late : &usage->children_created_late;
    usage->peak = pool->recent_occupied > usage->peak ? pool->recent_occupied : usage->peak;
    *created += pool->totals.created_late - traced->totals.created_late;
    usage->waited += pool->totals.waited - traced->totals.waited;
    usage->refused += pool->totals.refused - traced->totals.refused;
    usage->not_loaded += pool->totals.not_loaded - traced->totals.not_loaded;
    root->has_new_usage = true;
    traced->totals = pool->totals;
    traced->usage_sum = usage_sum_of(pool);
}

static void record_usage(htch_world *world, const pool_record *pool, traced_pool *traced,
                         uint64_t now) {
    const pool_usage *usage = &traced->usage;
    trace_event event = {
        .shape = TRACE_INSTANT,
        .name = "pool usage",
        .start = now,
        .facts = {htch__number_fact("peak", (double)usage->peak),
                  htch__number_fact("created_late", (double)usage->created_late),
                  htch__number_fact("children_created_late", (double)usage->children_created_late),
                  htch__number_fact("waited", (double)usage->waited),
                  htch__number_fact("refused", (double)usage->refused),
                  htch__number_fact("not_loaded", (double)usage->not_loaded),
                  htch__number_fact("was_opened", traced->was_opened)},
    };
    traced->has_new_usage = !record_sample(world, pool, &event);
}

static bool are_same_settings(const pool_settings *a, const pool_settings *b) {
    return a->ttl == b->ttl && a->trim_interval == b->trim_interval && a->prewarm == b->prewarm &&
           a->max == b->max && a->is_single_use == b->is_single_use &&
           a->is_ttl_from_spawn == b->is_ttl_from_spawn &&
           a->is_prewarm_from_open == b->is_prewarm_from_open && a->recycles == b->recycles;
}

static void sample_settings(htch_world *world, const pool_record *pool, traced_pool *traced,
                            uint64_t now) {
    const pool_settings settings = {
        .ttl = htch__pool_ttl(pool),
        .trim_interval = pool->policy.trim_interval,
        .prewarm = htch__pool_prewarmed_size(pool),
        .max = pool->policy.max,
        .is_single_use = pool->policy.single_use,
        .is_ttl_from_spawn = pool->spawn_ttl != 0,
        .is_prewarm_from_open = pool->open_prewarm > pool->policy.prewarm,
        .recycles = htch__policy_recycles(&pool->policy),
    };
    traced->spawn_ttl = pool->spawn_ttl;
    traced->may_have_new_settings = false;
    if (!traced->was_loaded ||
        (traced->has_settings && are_same_settings(&settings, &traced->settings))) {
        return;
    }
    const bool trims = htch__policy_trims(&pool->policy);
    const bool has_max = settings.max != HTCH_UNLIMITED;
    trace_event event = {
        .shape = TRACE_INSTANT,
        .name = "pool settings",
        .start = now,
        .facts = {htch__number_fact("prewarm", settings.prewarm),
                  htch__number_fact("max", has_max ? (double)settings.max : HTCH_FOREVER),
                  htch__number_fact("memory_release_ttl", settings.ttl),
                  htch__number_fact("trim_interval", trims ? settings.trim_interval : HTCH_FOREVER),
                  htch__number_fact("single_use", settings.is_single_use),
                  htch__number_fact("ttl_from_spawn", settings.is_ttl_from_spawn),
                  htch__number_fact("prewarm_from_open", settings.is_prewarm_from_open),
                  htch__number_fact("recycles", settings.recycles)},
    };
    traced->settings = settings;
    traced->has_settings = record_sample(world, pool, &event);
    traced->may_have_new_settings = !traced->has_settings;
}

static void record_objects(htch_world *world, const pool_record *pool, traced_pool *traced,
                           trace_event *counter) {
    const uint32_t live = htch__pool_live(pool);
    const uint32_t idle = htch__pool_idle_count(pool);
    counter->facts[0] = htch__number_fact("live", live);
    counter->facts[1] = htch__number_fact("idle", idle);
    if (record_sample(world, pool, counter)) {
        traced->live = live;
        traced->idle = idle;
    }
}

static void sample_root(htch_world *world, const pool_record *pool, traced_pool *traced,
                        trace_event *counter) {
    const uint64_t now = counter->start;
    if (traced->may_have_new_settings || traced->spawn_ttl != pool->spawn_ttl) {
        sample_settings(world, pool, traced, now);
    }
    if (traced->has_new_usage) {
        record_usage(world, pool, traced, now);
    }
    if (traced->live != htch__pool_live(pool) || traced->idle != htch__pool_idle_count(pool)) {
        record_objects(world, pool, traced, counter);
    }
}

/* It goes backwards, since a child's pool is always newer than its root. Returns the counts of the
 * world's whole life. */
static life_counts sample_pools(htch_world *world, uint64_t now) {
    life_counts lives = {0};
    world->trace.sampled_at = now;
    /* Most pools have only this to record, and clearing one for each would show in a frame. */
    trace_event counter = {.shape = TRACE_COUNTER, .start = now};
    const uint32_t count = make_room(world);
    htch__recorder_lock(world->trace.recorder);
    for (uint32_t id = count; id > 0; id--) {
        const pool_record *pool = world->pools[id - 1];
        traced_pool *traced = &world->trace.pools[id - 1];
        lives.spawned += pool->spawned;
        lives.despawned += pool->spawned - htch__pool_live(pool);
        lives.created += pool->created;
        lives.destroyed += pool->destroyed;
        if (traced->usage_sum != usage_sum_of(pool)) {
            add_usage(&world->trace.pools[pool->root->id.id - 1], traced, pool);
        }
        if (pool->root == pool) {
            sample_root(world, pool, traced, &counter);
        }
    }
    htch__recorder_unlock(world->trace.recorder);
    return lives;
}

void htch__trace_update(htch_world *world, uint64_t began, bool is_in_wait) {
    if (world->trace.recorder == NULL || began == 0) {
        return;
    }
    const uint64_t now = uv_hrtime();
    const life_counts before = world->trace.lives;
    const life_counts lives = sample_pools(world, now);
    world->trace.lives = lives;
    const trace_fact facts[] = {
        htch__number_fact("world", world->subscriber.number),
        htch__number_fact("time", htch__clock_seconds(&world->clock)),
        htch__number_fact("spawned", (double)(lives.spawned - before.spawned)),
        htch__number_fact("despawned", (double)(lives.despawned - before.despawned)),
        htch__number_fact("created", (double)(lives.created - before.created)),
        htch__number_fact("destroyed", (double)(lives.destroyed - before.destroyed)),
    };
    trace_event event = htch__update_event(began, now, is_in_wait);
    memcpy(event.facts, facts, sizeof facts);
    (void)htch__record(world->trace.recorder, &event);
}

double htch__trace_between_updates(htch_world *world) {
    if (world->trace.recorder == NULL) {
        return HTCH_FOREVER;
    }
    const uint64_t now = uv_hrtime();
    if (now - world->trace.sampled_at >= SAMPLE_INTERVAL_NANOSECONDS) {
        (void)sample_pools(world, now);
        htch__assets_trace_memory(world->assets);
    }
    return (double)(world->trace.sampled_at + SAMPLE_INTERVAL_NANOSECONDS - now) * 1e-9;
}

/* --- Starting and stopping --- */

static bool start(htch_world *world, trace_recorder *recorder) {
    if (make_room(world) < world->pool_count) {
        return false;
    }
    world->trace.recorder = recorder;
    const trace_event name = {.shape = TRACE_WORLD_NAME, .world = world->subscriber.number};
    (void)htch__record(recorder, &name);
    for (uint32_t i = 0; i < world->pool_count; i++) {
        pool_record *pool = world->pools[i];
        traced_pool *traced = &world->trace.pools[i];
        htch__pool_restart_peaks(pool);
        traced->totals = pool->totals;
        traced->usage_sum = usage_sum_of(pool) - pool->recent_occupied;
        traced->loads = pool->totals.loads;
        traced->was_opened = true;
        if (pool->root == pool) {
            htch__trace_pool_slowly(world, pool);
        }
    }
    world->trace.lives = sample_pools(world, uv_hrtime());
    if (world->poll.is_attached) {
        htch__world_note_work(world);
    }
    return true;
}

static void stop(htch_world *world) {
    world_trace *trace = &world->trace;
    (void)sample_pools(world, uv_hrtime());
    for (size_t i = 0; i < htch__min_size(trace->capacity, world->pool_count); i++) {
        set_span(world, world->pools[i], "pool load", &trace->pools[i].is_loading, false);
        set_span(world, world->pools[i], "pool prewarm", &trace->pools[i].is_prewarming, false);
    }
    htch__free(world->allocator, trace->pools, trace->capacity * sizeof *trace->pools);
    *trace = (world_trace){0};
}

bool htch__world_set_trace(htch_world *world, trace_recorder *recorder) {
    if (world->trace.recorder != NULL) {
        stop(world);
    }
    return recorder == NULL || start(world, recorder);
}
