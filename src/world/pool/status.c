#include "world/pool/status.h"

#include "base/memory.h"
#include "world/pool/counters.h"
#include "world/pool/links.h"
#include "world/tracing.h"

/* With this many idle objects or more, a pool waits only this share of its `trim_interval`. */
#define CROWDED_IDLE_COUNT 20
#define CROWDED_SHARE 0.2

uint32_t htch__pool_excess(const pool_record *pool) {
    const uint32_t objects = pool->occupied + htch__pool_idle_count(pool);
    return objects > pool->policy.max && !pool->ignores_max ? objects - pool->policy.max : 0;
}

/* --- The plan --- */

static uint32_t steps_of_pool(const pool_record *pool) {
    const bool recycles = htch__policy_recycles(&pool->policy);
    const bool must_count = pool->is_over_max || pool->ignores_max || recycles != pool->is_ordered;
    uint32_t steps = isinf(pool->policy.auto_despawn) ? 0U : STEP_TIMER;
    steps |= recycles ? STEP_KEEP_ORDER : 0;
    steps |= pool->policy.replicated ? STEP_REPLICATE : 0;
    steps |= pool->occupied == 0 ? STEP_FIRST_USE : 0;
    return steps | (must_count ? STEP_FIND_ROOM : 0);
}

static void set_idle_limit(object_store *store, uint32_t limit) {
    const htch_policy *policy = &store->pool->root->policy;
    const bool has_more_to_do =
        policy->single_use || htch__policy_shrinks(policy) || store->holding_lives > 0;
    store->idle_limit = has_more_to_do ? 0 : limit;
    store->quiet_limit = store->on_despawn == NULL ? store->idle_limit : 0;
}

static void make_plan(pool_record *pool) {
    pool->is_over_max = htch__pool_is_loaded(pool) && htch__pool_excess(pool) > 0;
    pool->plan = (spawn_plan){0};
    if (pool->store != NULL) {
        pool->plan.steps = steps_of_pool(pool) | pool->revision->steps;
        pool->plan.store = htch__pool_is_in_use(pool) && !pool->is_file_gone ? pool->store : NULL;
        pool->plan.copy_only = pool->plan.steps == 0 ? pool->plan.store : NULL;
        set_idle_limit(pool->store, pool->is_over_max ? 0 : UINT32_MAX);
    }
}

/* A root needs one of each child, so a child's store keeps no more idle objects than `max`. */
static void limit_idle_children(const pool_record *pool) {
    for (uint32_t node = 1; pool->store != NULL && node < htch__revision_nodes(pool->revision);
         node++) {
        set_idle_limit(htch__revision_store(pool->revision, node),
                       pool->ignores_max ? UINT32_MAX : pool->policy.max);
    }
}

/* --- The alarm. A pool has one, whose meaning follows from its phase --- */

void htch__pool_set_alarm(htch_world *world, pool_record *pool, double at) {
    if (pool->alarm_place != 0) {
        const uint32_t moved = htch__wheel_remove(&world->alarms, pool->alarm_place);
        world->pools[moved - 1]->alarm_place = pool->alarm_place;
        pool->alarm_place = 0;
    }
    pool->alarm_at = at;
    pool->alarm_rang = false;
    if (!isinf(at)) {
        const double delay = fmax(at - htch__world_seconds(world), 0);
        pool->alarm_deadline = htch__clock_deadline(&world->clock, delay);
        pool->alarm_place = htch__wheel_add(&world->alarms, pool->id.id, pool->alarm_deadline);
        if (pool->alarm_deadline < world->poll.due_tick) {
            htch__world_note_work(world);
        }
    }
}

pool_record *htch__pool_next_alarm(htch_world *world) {
    for (uint32_t id; (id = htch__wheel_pop(&world->alarms)) != 0;) {
        pool_record *pool = world->pools[id - 1];
        if (htch__wheel_is_due(&world->alarms, pool->alarm_deadline)) {
            pool->alarm_place = 0;
            return pool;
        }
        pool->alarm_place = htch__wheel_refile(&world->alarms, id, pool->alarm_deadline);
    }
    return NULL;
}

double htch__pool_trim_interval(const pool_record *pool) {
    const double idle = fmin(htch__pool_idle_count(pool), CROWDED_IDLE_COUNT);
    const double crowding = (idle - 1) / (CROWDED_IDLE_COUNT - 1);
    return pool->policy.trim_interval * (1 - (1 - CROWDED_SHARE) * crowding);
}

double htch__store_shrinks_at(const htch_world *world, const object_store *store) {
    const pool_record *pool = store->pool->root;
    if (store->idle_count == 0 || store->objects <= htch__pool_prewarmed_size(pool)) {
        return HTCH_FOREVER;
    }
    const slot_ref oldest = htch__slot_at(world, store->idle_bottom);
    const double *idle_since = oldest.page->sides[SIDE_IDLE_SINCE];
    return idle_since[oldest.row] + pool->policy.shrink_after;
}

double htch__pool_next_shrink(htch_world *world, const pool_record *pool) {
    if (!htch__policy_shrinks(&pool->policy)) {
        return HTCH_FOREVER;
    }
    /* Nothing that is despawned from now on is due sooner, so a despawn need not tell anyone. */
    double next = htch__world_seconds(world) + pool->policy.shrink_after;
    for (uint32_t node = 0; node < htch__revision_nodes(pool->revision); node++) {
        const object_store *store = htch__revision_store(pool->revision, node);
        next = fmin(next, htch__store_shrinks_at(world, store));
    }
    return next;
}

static double first_alarm(htch_world *world, const pool_record *pool) {
    switch (pool->phase) {
    case POOL_IN_USE:
        return htch__pool_next_shrink(world, pool);
    case POOL_TRIMMING:
        return pool->phase_since + htch__pool_trim_interval(pool);
    case POOL_COUNTDOWN:
        return pool->phase_since + htch__pool_ttl(pool);
    default:
        return HTCH_FOREVER;
    }
}

static void schedule(htch_world *world, pool_record *pool) {
    htch__pool_set_alarm(world, pool, first_alarm(world, pool));
    if (pool->phase < POOL_TRIMMING || isinf(htch__pool_ttl(pool))) {
        htch__list_remove(&pool->unused_link);
    } else if (!htch__list_is_linked(&pool->unused_link)) {
        htch__list_push(&world->unused, &pool->unused_link);
        htch__assets_note_unused_pool(world->assets);
    }
}

/* --- The phase --- */

static pool_phase phase_of(const pool_record *pool) {
    if (!htch__pool_is_loaded(pool)) {
        return POOL_UNLOADED;
    }
    if (htch__pool_is_in_use(pool)) {
        return POOL_IN_USE;
    }
    const bool trims = htch__policy_trims(&pool->policy) && htch__pool_idle_count(pool) > 0;
    return trims ? POOL_TRIMMING : POOL_COUNTDOWN;
}

void htch__pool_end_load(htch_world *world, pool_record *pool) {
    if (pool->load.prefab == NULL) {
        return;
    }
    if (pool->open_turn.queue != NULL) {
        htch__queue_remove(&pool->open_turn);
    }
    htch__list_remove(&pool->held_link);
    if (htch__first_opening(world) != NULL) {
        htch__add_work(world, &world->work.requests, &htch__first_opening(world)->request_link);
    }
    htch__links_end_load(world, &pool->load);
    world->requests.load_count--;
    world->progress.steps_made++;
    htch__trace_pool(world, pool);
}

void htch__revision_retire(htch_world *world, prefab_revision *revision, drop_mode drop) {
    revision->is_retired = true;
    revision->drop = drop;
    for (uint32_t node = 0; node < htch__revision_nodes(revision); node++) {
        object_store *store = htch__revision_store(revision, node);
        set_idle_limit(store, 0);
        if (store->pool->store == store) {
            store->pool->store = NULL;
        }
    }
    htch__add_work(world, &world->work.reapable, &revision->reap_link);
}

static void drop_revision(htch_world *world, pool_record *pool, drop_mode drop) {
    htch__pool_end_load(world, pool);
    htch__revision_retire(world, pool->revision, drop);
    pool->revision = NULL;
    pool->store = NULL;
    pool->prewarm_goal = 0;
    pool->awaits_refill = false;
    pool->is_file_gone = false;
    pool->ignores_max = false;
}

static void refresh(htch_world *world, pool_record *pool) {
    if (pool->revision != NULL && !htch__pool_is_loaded(pool) && !htch__pool_is_in_use(pool)) {
        /* Whoever asked for the load has cancelled. */
        drop_revision(world, pool, DROP_AND_CACHE);
    }
    make_plan(pool);
    const pool_phase phase = phase_of(pool);
    if (phase != pool->phase) {
        pool->phase = phase;
        pool->phase_since = htch__world_seconds(world);
        schedule(world, pool);
    }
    if (pool->is_over_max) {
        htch__add_work(world, &world->work.trimming, &pool->trim_link);
    }
    if (pool->prewarm_goal > 0) {
        htch__add_work(world, &world->work.prewarming, &pool->prewarm_link);
    }
    htch__trace_pool(world, pool);
}

/* A change of settings may also move the alarm of the phase that the pool stays in. */
static void refresh_settings(htch_world *world, pool_record *pool) {
    limit_idle_children(pool);
    refresh(world, pool);
    if (pool->phase == POOL_TRIMMING) {
        /* The interval that is under way runs its course, unless the new one is shorter. */
        const double now = htch__world_seconds(world);
        pool->phase_since = fmin(now, pool->alarm_at - htch__pool_trim_interval(pool));
    }
    schedule(world, pool);
}

/* --- Changes --- */

void htch__pool_became_occupied(htch_world *world, pool_record *pool) {
    pool->root->occupied_pools++;
    refresh(world, pool->root);
}

void htch__pool_became_vacant(htch_world *world, pool_record *pool) {
    pool->root->occupied_pools--;
    refresh(world, pool->root);
}

void htch__pool_recount(htch_world *world, pool_record *pool) {
    if (pool->root->phase != POOL_IN_USE || pool->root->is_over_max) {
        refresh(world, pool->root);
    }
}

void htch__pool_request_prewarm(htch_world *world, pool_record *pool) {
    pool->prewarm_goal = htch__pool_prewarmed_size(pool);
    refresh(world, pool);
}

void htch__pool_request_tidying(htch_world *world, pool_record *pool) {
    pool->needs_tidying = true;
    htch__add_work(world, &world->work.trimming, &pool->trim_link);
}

void htch__pool_grew(htch_world *world, pool_record *pool, bool raises_max) {
    if (raises_max && htch__pool_excess(pool) > 0) {
        pool->policy.max += htch__pool_excess(pool);
        htch__policy_give(&pool->own_policy, offsetof(htch_policy, max), &pool->policy.max);
        limit_idle_children(pool);
    }
    refresh(world, pool);
}

void htch__pool_add_open(htch_world *world, pool_record *pool, uint32_t prewarm) {
    pool->opens++;
    pool->open_prewarm = (uint32_t)htch__max_size(pool->open_prewarm, prewarm);
    htch__pool_request_prewarm(world, pool);
}

void htch__pool_remove_open(htch_world *world, pool_record *pool) {
    if (--pool->opens == 0) {
        pool->open_prewarm = 0;
        pool->granted_prewarm = 0;
        pool->prewarm_goal =
            (uint32_t)htch__min_size(pool->prewarm_goal, htch__pool_prewarmed_size(pool));
        refresh_settings(world, pool);
    }
}

void htch__pool_add_keeper(htch_world *world, pool_record *pool) {
    pool->keepers++;
    htch__pool_request_prewarm(world, pool);
}

void htch__pool_remove_keeper(htch_world *world, pool_record *pool) {
    pool->keepers--;
    refresh(world, pool);
}

void htch__pool_set_policy(htch_world *world, pool_record *pool, const policy_layer *own) {
    const uint32_t prewarmed = htch__pool_prewarmed_size(pool);
    pool->own_policy = *own;
    pool->policy = htch__pool_policy(world, &pool->file_policy, own);
    pool->is_ordered &= htch__policy_recycles(&pool->policy);
    if (pool->prewarm_goal > 0 || htch__pool_prewarmed_size(pool) > prewarmed) {
        pool->prewarm_goal = htch__pool_prewarmed_size(pool);
        /* An open may have been waiting for a goal that is now 0. */
        htch__add_work(world, &world->work.requests, &pool->request_link);
    }
    refresh_settings(world, pool);
}

void htch__pool_set_ordered(pool_record *pool) {
    pool->is_ordered = true;
    make_plan(pool);
}

void htch__pool_set_file_gone(pool_record *pool, bool is_gone) {
    pool->is_file_gone = is_gone;
    make_plan(pool);
}

void htch__pool_ignore_max(htch_world *world, pool_record *pool) {
    if (!pool->ignores_max) {
        pool->ignores_max = true;
        refresh_settings(world, pool);
    }
}

void htch__pool_set_revision(htch_world *world, pool_record *pool, prefab_revision *revision) {
    if (pool->revision != NULL && pool->revision != revision) {
        htch__revision_retire(world, pool->revision, DROP_AND_FREE);
    }
    pool->revision = revision;
    pool->revision_number++;
    pool->is_file_gone = false;
    for (uint32_t node = 0; node < htch__revision_nodes(revision); node++) {
        object_store *store = htch__revision_store(revision, node);
        store->pool->store = store;
    }
    pool->file_policy = revision->blueprint.policy;
    htch__pool_set_policy(world, pool, &pool->own_policy);
    htch__pool_request_prewarm(world, pool);
}

void htch__pool_unload(htch_world *world, pool_record *pool, drop_mode drop) {
    if (pool->revision != NULL) {
        drop_revision(world, pool, drop);
        refresh(world, pool);
    }
}

/* --- Stats --- */

double htch__pool_release_in(htch_world *world, const pool_record *pool) {
    if (pool->phase != POOL_COUNTDOWN) {
        return HTCH_FOREVER;
    }
    const double passed = htch__world_seconds(world) - pool->phase_since;
    return fmax(htch__pool_ttl(pool) - passed, 0);
}

htch_pool_stats htch_pool_get_stats(htch_world *world, htch_pool pool) {
    pool_record *record = NULL;
    if (htch__world_check(world, CALL_READ, __func__) != HTCH_OK ||
        htch__pool_lookup(world, pool, &record) != HTCH_OK) {
        return (htch_pool_stats){.release_in = HTCH_FOREVER};
    }
    return (htch_pool_stats){
        .loaded = htch__pool_is_loaded(record),
        .live = htch__pool_live(record),
        .idle = htch__pool_idle_count(record),
        .pending = record->pending,
        .peak = htch__pool_peak(record),
        .release_in = htch__pool_release_in(world, record->root),
        .spawned = record->spawned,
        .created = record->created,
        .destroyed = record->destroyed,
        .bytes = record->bytes,
    };
}
