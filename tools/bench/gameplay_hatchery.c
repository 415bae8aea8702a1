/* A game's frame, played with hatchery. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gameplay.h"

/* Four components of one struct, so that a query can pick the pools of one use. */
typedef enum actor_role {
    ROLE_PLAIN,
    ROLE_HOOKED,
    ROLE_MOVING,
    ROLE_DRAWN,
    ROLE_COUNT,
} actor_role;

static const char *const role_names[ROLE_COUNT] = {"plain", "hooked", "moving", "drawn"};

/* The children's numbers are exact in binary, so that floats and doubles give the same sums. */
static const char child_transform[] =
    "\"transform\": {\"position\": [1, 2, 4], \"rotation\": [0.5, 0.5, 0.5, 0.5], \"scale\": 2}";

typedef struct game_pool {
    pool_use use;
    htch_pool pool;
    htch_instance *instances;
} game_pool;

typedef struct game {
    const game_script *script;
    htch_assets *assets;
    htch_world *world;
    htch_component roles[ROLE_COUNT];
    game_pool *pools;
    bool moves, draws;
    htch_transform *drawn;
    size_t drawn_count;
    uint64_t sum;
} game;

/* --- A frame. Each function plays the steps from `step` up to `end` --- */

static void replace(const game *self, const game_pool *pool, size_t step, size_t end) {
    htch_world *world = self->world;
    const game_script *script = self->script;
    for (; step < end; step++) {
        htch_instance *victim = &pool->instances[script->victims[step]];
        check_step(htch_despawn(world, *victim) == HTCH_OK);
        check_step(htch_spawn_at(world, pool->pool, place_at(script, step), victim) == HTCH_OK);
    }
}

static void replace_timed(const game *self, const game_pool *pool, size_t step, size_t end) {
    htch_world *world = self->world;
    const game_script *script = self->script;
    htch_spawn_desc desc = {0};
    for (; step < end; step++) {
        htch_instance *victim = &pool->instances[script->victims[step]];
        const htch_status status = htch_despawn(world, *victim);
        check_step(status == HTCH_OK || status == HTCH_STALE);
        desc.position = place_at(script, step);
        desc.auto_despawn = lifetime_at(script, step);
        check_step(htch_spawn(world, pool->pool, &desc, victim) == HTCH_OK);
    }
}

static void recycle(const game *self, const game_pool *pool, size_t step, size_t end) {
    htch_world *world = self->world;
    for (; step < end; step++) {
        check_step(htch_spawn_at(world, pool->pool, place_at(self->script, step),
                                 pool->instances) == HTCH_OK);
    }
}

static uint64_t look_at(const game *self, htch_instance instance) {
    return actor_digest(htch_get_transform(self->world, instance),
                        htch_get(self->world, instance, self->roles[ROLE_PLAIN]));
}

static void on_complete(const htch_spawn_event *event, void *user) {
    game *self = user;
    self->sum += look_at(self, event->instance);
}

static void request(game *self, const game_pool *pool, size_t step, size_t end) {
    htch_spawn_desc desc = {.on_complete = on_complete, .user = self};
    for (; step < end; step++) {
        desc.position = place_at(self->script, step);
        desc.auto_despawn = lifetime_at(self->script, step);
        check_step(htch_spawn_async(self->world, pool->pool, &desc, pool->instances) == HTCH_OK);
    }
}

static void look(game *self, const game_pool *pool, size_t step, size_t end) {
    for (; step < end; step++) {
        self->sum += look_at(self, pool->instances[self->script->victims[step]]);
    }
}

static void play_pool(game *self, const game_pool *pool, size_t step, size_t end) {
    switch (pool->use) {
    case USE_PLAIN:
    case USE_HOOKS:
    case USE_CHILDREN:
        replace(self, pool, step, end);
        break;
    case USE_TIMER:
        replace_timed(self, pool, step, end);
        break;
    case USE_RECYCLE:
        recycle(self, pool, step, end);
        break;
    case USE_ASYNC:
        request(self, pool, step, end);
        break;
    case USE_GET:
        look(self, pool, step, end);
        break;
    default:
        break;
    }
}

static void move_batch(const htch_batch *batch, void *user) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++) {
        actor_move(htch_batch_transform(batch, i), htch_batch_data(batch, 0, i));
    }
}

static void draw_batch(const htch_batch *batch, void *user) {
    game *self = user;
    htch_transform *drawn = &self->drawn[self->drawn_count];
    for (size_t i = 0; i < batch->count; i++) {
        check_step(htch_get_global_transform(self->world, htch_batch_instance(batch, i),
                                             &drawn[i]) == HTCH_OK);
    }
    self->drawn_count += batch->count;
}

static void play_frame(game *self, size_t step) {
    const workload *work = &self->script->work;
    for (size_t i = 0; i < work->pools && work->steps > 0; i++) {
        play_pool(self, &self->pools[i], step, step + work->steps);
    }
    if (needs_updates(work)) {
        check_step(htch_update(self->world, FRAME_TIME) == HTCH_OK);
    }
    if (self->moves) {
        const htch_query moving = {.with = {self->roles[ROLE_MOVING]}};
        check_step(htch_each(self->world, &moving, move_batch, NULL) == HTCH_OK);
    }
    if (self->draws) {
        const htch_query drawn = {.with = {self->roles[ROLE_DRAWN]}};
        self->drawn_count = 0;
        check_step(htch_each(self->world, &drawn, draw_batch, self) == HTCH_OK);
    }
}

static void play_round(void *state) {
    game *self = state;
    const workload *work = &self->script->work;
    for (size_t frame = 0; frame < work->frames; frame++) {
        play_frame(self, frame * work->steps);
    }
}

/* --- Setting up --- */

static void on_spawn(const htch_hook_event *event, void *sum) {
    actor_start(event->data, sum);
}

static void on_despawn(const htch_hook_event *event, void *sum) {
    actor_stop(event->data, sum);
}

static bool decode_sound(htch_decode *job, void *user) {
    (void)job;
    (void)user;
    return true;
}

static void register_all(game *self) {
    if (self->script->work.has_asset_type) {
        const htch_type_desc sound = {
            .name = "sound", .extensions = (const char *[]){".ogg", NULL}, .decode = decode_sound};
        require(htch_type_register(self->assets, &sound) == HTCH_OK, "htch_type_register");
    }
    for (actor_role role = ROLE_PLAIN; role < ROLE_COUNT; role++) {
        const htch_component_desc desc = {
            .name = role_names[role],
            .size = sizeof(actor),
            .align = _Alignof(actor),
            .defaults = &actor_defaults,
            .on_spawn = role == ROLE_HOOKED ? on_spawn : NULL,
            .on_despawn = role == ROLE_HOOKED ? on_despawn : NULL,
            .user = &self->sum,
        };
        require(htch_component_register(self->world, &desc, &self->roles[role]) == HTCH_OK,
                "htch_component_register");
    }
}

static void write_prefab(pool_use use, char *text, size_t size) {
    static const actor_role roles[USE_COUNT] = {
        [USE_HOOKS] = ROLE_HOOKED, [USE_MOVE] = ROLE_MOVING, [USE_DRAW] = ROLE_DRAWN};
    char root[48];
    char child[160];
    (void)snprintf(root, sizeof root, "\"components\": {\"%s\": {}}", role_names[roles[use]]);
    (void)snprintf(child, sizeof child, "%s, %s", root, child_transform);
    if (use == USE_CHILDREN) {
        (void)snprintf(text, size, "{%s, \"children\": {\"a\": {%s}, \"b\": {%s}}}", root, child,
                       child);
    } else if (use == USE_DRAW) {
        (void)snprintf(text, size, "{%s, \"children\": {\"a\": {%s, \"children\": {\"b\": {%s}}}}}",
                       root, child, child);
    } else {
        (void)snprintf(text, size, "{%s}", root);
    }
}

static htch_pool open_pool(const game *self, size_t number, pool_use use) {
    const uint32_t capacity = (uint32_t)capacity_of(&self->script->work, use);
    char key[32];
    char text[512];
    (void)snprintf(key, sizeof key, "%zu.prefab", number);
    write_prefab(use, text, sizeof text);
    require(htch_put(self->assets, key, text, strlen(text)) == HTCH_OK, "htch_put");
    const htch_pool pool = htch_pool_of(self->world, key);
    if (use == USE_RECYCLE) {
        const htch_policy policy = {.max = capacity, .when_full = HTCH_WHEN_FULL_RECYCLE};
        require(htch_pool_set_policy(self->world, pool, &policy) == HTCH_OK, "setting a policy");
    }
    require(htch_pool_open(self->world, pool, &(htch_open_desc){.prewarm = capacity}) == HTCH_OK,
            "htch_pool_open");
    require(htch_wait(self->world, HTCH_FOREVER) == HTCH_OK, "htch_wait");
    return pool;
}

/* Spawns twice as many, and despawns a random half. */
static void fill_with_holes(const game *self, const game_pool *pool) {
    const size_t live = self->script->work.live;
    uint32_t *ranks = shuffled_numbers(2 * live);
    for (size_t i = 0; i < 2 * live; i++) {
        const htch_vec3 place = place_at(self->script, ranks[i]);
        check_step(htch_spawn_at(self->world, pool->pool, place, &pool->instances[ranks[i]]) ==
                   HTCH_OK);
    }
    check_step(htch_despawn_many(self->world, pool->instances + live, live) == live);
    free(ranks);
}

static void fill(const game *self, const game_pool *pool) {
    const workload *work = &self->script->work;
    if (pool->use == USE_MOVE && work->has_holes) {
        fill_with_holes(self, pool);
        return;
    }
    for (size_t i = 0; i < work->live && pool->use != USE_ASYNC; i++) {
        const htch_spawn_desc desc = {
            .position = place_at(self->script, i),
            .auto_despawn = pool->use == USE_TIMER ? FIRST_LIFETIME : 0,
        };
        check_step(htch_spawn(self->world, pool->pool, &desc, &pool->instances[i]) == HTCH_OK);
    }
}

static void *set_up(const void *script) {
    game *self = must_allocate(1, sizeof *self);
    self->script = script;
    const workload *work = &self->script->work;
    /* The budget is finite, as by default, but a busy machine cannot use it up. */
    require(htch_assets_create(&(htch_assets_desc){.update_budget = 1000}, &self->assets) ==
                HTCH_OK,
            "htch_assets_create");
    require(htch_world_create(self->assets, NULL, &self->world) == HTCH_OK, "htch_world_create");
    register_all(self);
    self->drawn = must_allocate((work->pools * work->live * TREE_SIZE) + 1, sizeof *self->drawn);
    self->pools = must_allocate(work->pools, sizeof *self->pools);
    for (size_t i = 0; i < work->pools; i++) {
        game_pool *pool = &self->pools[i];
        pool->use = use_of_pool(work, i);
        pool->pool = open_pool(self, i, pool->use);
        pool->instances = must_allocate((2 * work->live) + 1, sizeof *pool->instances);
        fill(self, pool);
        self->moves |= pool->use == USE_MOVE;
        self->draws |= pool->use == USE_DRAW;
    }
    if (self->script->prepare != NULL) {
        self->script->prepare(self->assets);
    }
    return self;
}

static void sum_batch(const htch_batch *batch, void *user) {
    game *self = user;
    for (size_t i = 0; i < batch->count; i++) {
        self->sum += transform_digest(htch_batch_transform(batch, i));
    }
}

static void tear_down(void *state) {
    game *self = state;
    require(htch_each(self->world, NULL, sum_batch, self) == HTCH_OK, "htch_each");
    for (size_t i = 0; i < self->drawn_count; i++) {
        self->sum += transform_digest(&self->drawn[i]);
    }
    *self->script->hatchery_sum = self->sum;
    require(htch_world_destroy(self->world) == HTCH_OK, "htch_world_destroy");
    require(htch_assets_destroy(self->assets) == HTCH_OK, "htch_assets_destroy");
    for (size_t i = 0; i < self->script->work.pools; i++) {
        free(self->pools[i].instances);
    }
    free(self->pools);
    free(self->drawn);
    free(self);
}

const runner gameplay_hatchery_runner = {"hatchery", set_up, play_round, tear_down};
