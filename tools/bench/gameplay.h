/* What a game's frame asks of a pool. Hatchery and hand-written C play the same script, and each
 * adds up what its callbacks saw and what is alive at the end. The two sums must be equal. */
#ifndef BENCH_GAMEPLAY_H
#define BENCH_GAMEPLAY_H

#include <hatchery/hatchery.h>

#include "race.h"

#define FRAME_TIME (1.0 / 60)
#define SCRIPT_CHOICES 256
/* Every delay ends in the middle of a frame, so that both sides expire it in the same one. */
#define FIRST_LIFETIME (540.5 * FRAME_TIME)
#define LONGEST_LIFETIME_FRAMES 75
/* A tree is a root with two children, and a chain is a root, a child and a grandchild. */
#define TREE_SIZE 3

/* What a frame does with a pool. */
typedef enum pool_use {
    USE_PLAIN,    /* despawns a random instance and spawns another */
    USE_HOOKS,    /* the same, with on_spawn and on_despawn */
    USE_TIMER,    /* the same, with an auto-despawn */
    USE_CHILDREN, /* the same, with a tree */
    USE_RECYCLE,  /* spawns in a full pool, which ends the oldest */
    USE_ASYNC,    /* asks for a spawn with a completion, and lets it expire */
    USE_GET,      /* reads a random instance's transform and component */
    USE_MOVE,     /* moves every instance by its velocity */
    USE_DRAW,     /* finds the global transform of every node of every chain */
    USE_COUNT,
} pool_use;

typedef struct workload {
    const char *name;
    pool_use use;
    bool mixes_uses; /* the pools take each use in turn */
    size_t pools, live;
    size_t frames, steps; /* in a round; for each pool in a frame */
    bool has_holes;       /* half of the objects of a USE_MOVE pool are idle */
    bool has_asset_type;
    double target; /* times hand-written C, or 0 */
} workload;

typedef struct game_script {
    workload work;
    uint32_t *victims; /* a random number below `live` for each step of a round */
    htch_vec3 places[SCRIPT_CHOICES];
    double lifetimes[SCRIPT_CHOICES];
    void (*prepare)(htch_assets *assets); /* optional; it runs before the first round */
    uint64_t *hatchery_sum, *hand_sum;    /* which the runners write when they are torn down */
} game_script;

typedef struct actor {
    float velocity[3];
    float charge;
    float rest[12];
} actor;

extern const actor actor_defaults;
/* Their work is a game_script. */
extern const runner gameplay_hatchery_runner, gameplay_hand_runner;

/* A frame with every use, over 40 pools. */
extern const workload mixed_workload;

/* The caller frees its `victims`. */
void write_script(game_script *script, const workload *work);

static inline pool_use use_of_pool(const workload *work, size_t pool) {
    return work->mixes_uses ? (pool_use)(pool % USE_COUNT) : work->use;
}

/* Only an async spawn needs an update, so the other workloads time none. */
static inline bool needs_updates(const workload *work) {
    return work->mixes_uses || work->use == USE_ASYNC;
}

/* The most instances that a pool holds at once. */
static inline size_t capacity_of(const workload *work, pool_use use) {
    return use == USE_ASYNC ? work->steps * (LONGEST_LIFETIME_FRAMES + 2) : work->live;
}

static inline htch_vec3 place_at(const game_script *script, size_t step) {
    return script->places[step % SCRIPT_CHOICES];
}

static inline double lifetime_at(const game_script *script, size_t step) {
    return script->lifetimes[step % SCRIPT_CHOICES];
}

/* --- The game's own code, which is the same on both sides --- */

static inline void actor_start(actor *self, uint64_t *sum) {
    self->charge += 5;
    *sum += 1;
}

static inline void actor_stop(const actor *self, uint64_t *sum) {
    *sum += (uint64_t)(int)self->charge;
}

static inline void actor_move(htch_transform *transform, const actor *self) {
    transform->position.x += self->velocity[0];
    transform->position.y += self->velocity[1];
    transform->position.z += self->velocity[2];
}

static inline uint64_t actor_digest(const htch_transform *transform, const actor *self) {
    return (uint64_t)(int)(transform->position.x + self->velocity[1]);
}

static inline uint64_t transform_digest(const htch_transform *transform) {
    const htch_vec3 at = transform->position;
    return (uint64_t)(int64_t)((at.x * 3) + (at.y * 5) + (at.z * 7) + (transform->rotation.w * 64) +
                               transform->scale.x);
}

/* Cheaper than `require` in a timed loop, since nothing is called while all is well. */
static inline void check_step(bool is_ok) {
    if (!is_ok) {
        require(false, "a step of the game");
    }
}

#endif
