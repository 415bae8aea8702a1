/* A game's frame, played with the C that its programmer would write for each pool: one array, a
 * free list, handles with a generation, and a ring of timer buckets. */
#include <stdatomic.h>
#include <stdlib.h>

#include "gameplay.h"

#define NO_SLOT 0U
/* In a pool with timers, slots 1 to RING_SIZE head the buckets, and objects come after them. */
#define RING_SIZE 1024U

typedef struct object {
    htch_transform transform;
    actor data;
} object;

typedef struct slot {
    uint32_t generation;
    uint32_t next, previous; /* in the free list or a timer bucket */
    uint32_t is_live;
} slot;

typedef struct game game;

typedef struct spawn_request {
    uint32_t slot;
    htch_vec3 position;
    double lifetime;
    void (*on_complete)(game *self, const object *spawned);
} spawn_request;

typedef struct hand_pool {
    pool_use use;
    slot *slots;
    object *objects; /* a slot's tree is one block */
    uint32_t first_slot, slot_end, first_free;
    uint64_t *handles;
    size_t oldest;
    spawn_request *requests;
    size_t request_count;
} hand_pool;

struct game {
    const game_script *script;
    hand_pool *pools;
    object model[TREE_SIZE];
    void (*on_spawn)(actor *data, uint64_t *sum);
    void (*on_despawn)(const actor *data, uint64_t *sum);
    double now;
    uint32_t tick;
    htch_transform *drawn;
    size_t drawn_count;
    uint64_t sum;
};

/* --- A pool. Timed loops pass `use` as a constant, so each gets only the code that it needs --- */

static inline size_t nodes_of(pool_use use) {
    return use == USE_CHILDREN || use == USE_DRAW ? TREE_SIZE : 1;
}

static inline bool is_timed(pool_use use) {
    return use == USE_TIMER || use == USE_ASYNC;
}

static inline uint32_t slot_of(const hand_pool *pool, uint64_t handle) {
    const uint32_t index = (uint32_t)handle;
    return pool->slots[index].generation == handle >> 32 ? index : NO_SLOT;
}

static inline uint32_t take_slot(hand_pool *pool) {
    const uint32_t index = pool->first_free;
    check_step(index != NO_SLOT);
    pool->first_free = pool->slots[index].next;
    return index;
}

static inline void set_timer(const hand_pool *pool, uint32_t index, double due) {
    slot *slots = pool->slots;
    const uint32_t bucket = 1 + (((uint32_t)(due * 60) + 1) % RING_SIZE);
    slots[index].next = slots[bucket].next;
    slots[index].previous = bucket;
    slots[slots[bucket].next].previous = index;
    slots[bucket].next = index;
}

static inline uint64_t start(game *self, const hand_pool *pool, pool_use use, uint32_t index,
                             htch_vec3 position, double lifetime) {
    object *root = &pool->objects[index * nodes_of(use)];
    for (size_t node = 0; node < nodes_of(use); node++) {
        root[node] = self->model[node];
    }
    root->transform.position.x += position.x;
    root->transform.position.y += position.y;
    root->transform.position.z += position.z;
    pool->slots[index].is_live = true;
    if (is_timed(use)) {
        set_timer(pool, index, self->now + lifetime);
    }
    if (use == USE_HOOKS) {
        self->on_spawn(&root->data, &self->sum);
    }
    return (uint64_t)pool->slots[index].generation << 32 | index;
}

static inline void finish(game *self, hand_pool *pool, pool_use use, uint32_t index) {
    if (index == NO_SLOT) {
        return;
    }
    slot *ended = &pool->slots[index];
    if (use == USE_HOOKS) {
        self->on_despawn(&pool->objects[index].data, &self->sum);
    }
    if (is_timed(use)) {
        pool->slots[ended->previous].next = ended->next;
        pool->slots[ended->next].previous = ended->previous;
    }
    ended->generation++;
    ended->is_live = false;
    ended->next = pool->first_free;
    pool->first_free = index;
    /* A game's despawn and its next spawn lie far apart, so the compiler must not fuse them. */
    atomic_signal_fence(memory_order_seq_cst);
}

/* --- A frame. Each function plays the steps from `step` up to `end` --- */

static inline void replace(game *self, hand_pool *pool, pool_use use, size_t step, size_t end) {
    const game_script *script = self->script;
    const uint32_t *victims = script->victims;
    uint64_t *handles = pool->handles;
    for (; step < end; step++) {
        uint64_t *victim = &handles[victims[step]];
        finish(self, pool, use, slot_of(pool, *victim));
        *victim = start(self, pool, use, take_slot(pool), place_at(script, step),
                        lifetime_at(script, step));
    }
}

static void recycle(game *self, hand_pool *pool, size_t step, size_t end) {
    const game_script *script = self->script;
    size_t oldest = pool->oldest;
    for (; step < end; step++) {
        uint64_t *victim = &pool->handles[oldest];
        finish(self, pool, USE_RECYCLE, slot_of(pool, *victim));
        *victim = start(self, pool, USE_RECYCLE, take_slot(pool), place_at(script, step), 0);
        oldest = oldest + 1 < script->work.live ? oldest + 1 : 0;
    }
    pool->oldest = oldest;
}

static void on_complete(game *self, const object *spawned) {
    self->sum += actor_digest(&spawned->transform, &spawned->data);
}

static void request(const game *self, hand_pool *pool, size_t step, size_t end) {
    for (; step < end; step++) {
        pool->requests[pool->request_count++] =
            (spawn_request){take_slot(pool), place_at(self->script, step),
                            lifetime_at(self->script, step), on_complete};
    }
}

static void look(game *self, const hand_pool *pool, size_t step, size_t end) {
    uint64_t sum = 0;
    for (; step < end; step++) {
        const uint32_t index = slot_of(pool, pool->handles[self->script->victims[step]]);
        check_step(index != NO_SLOT);
        sum += actor_digest(&pool->objects[index].transform, &pool->objects[index].data);
    }
    self->sum += sum;
}

/* Nothing is ever despawned from these pools, so their arrays are packed. */
static void move_all(const hand_pool *pool) {
    for (object *moving = pool->objects + pool->first_slot; moving < pool->objects + pool->slot_end;
         moving++) {
        actor_move(&moving->transform, &moving->data);
    }
}

static inline htch_vec3 cross(htch_quat a, htch_vec3 b) {
    return (htch_vec3){(a.y * b.z) - (a.z * b.y), (a.z * b.x) - (a.x * b.z),
                       (a.x * b.y) - (a.y * b.x)};
}

static inline htch_vec3 multiply(htch_vec3 a, htch_vec3 b) {
    return (htch_vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

static inline htch_vec3 rotate(htch_quat q, htch_vec3 v) {
    const htch_vec3 t = multiply(cross(q, v), (htch_vec3){2, 2, 2});
    const htch_vec3 u = cross(q, t);
    return (htch_vec3){v.x + (q.w * t.x) + u.x, v.y + (q.w * t.y) + u.y, v.z + (q.w * t.z) + u.z};
}

static inline htch_quat combine(htch_quat q, htch_quat r) {
    const htch_vec3 u = cross(q, (htch_vec3){r.x, r.y, r.z});
    return (htch_quat){
        (q.w * r.x) + (q.x * r.w) + u.x,
        (q.w * r.y) + (q.y * r.w) + u.y,
        (q.w * r.z) + (q.z * r.w) + u.z,
        (q.w * r.w) - (q.x * r.x) - (q.y * r.y) - (q.z * r.z),
    };
}

static inline htch_transform compose(const htch_transform *parent, const htch_transform *child) {
    const htch_vec3 origin = parent->position;
    const htch_vec3 offset = rotate(parent->rotation, multiply(child->position, parent->scale));
    return (htch_transform){
        {origin.x + offset.x, origin.y + offset.y, origin.z + offset.z},
        combine(parent->rotation, child->rotation),
        multiply(parent->scale, child->scale),
    };
}

static void draw_all(game *self, const hand_pool *pool) {
    htch_transform *drawn = &self->drawn[self->drawn_count];
    for (size_t i = pool->first_slot; i < pool->slot_end; i++, drawn += TREE_SIZE) {
        const object *chain = &pool->objects[i * TREE_SIZE];
        drawn[0] = chain[0].transform;
        drawn[1] = compose(&drawn[0], &chain[1].transform);
        drawn[2] = compose(&drawn[1], &chain[2].transform);
    }
    self->drawn_count = (size_t)(drawn - self->drawn);
}

static void play_pool(game *self, hand_pool *pool, size_t step, size_t end) {
    switch (pool->use) {
    case USE_PLAIN:
        replace(self, pool, USE_PLAIN, step, end);
        break;
    case USE_HOOKS:
        replace(self, pool, USE_HOOKS, step, end);
        break;
    case USE_TIMER:
        replace(self, pool, USE_TIMER, step, end);
        break;
    case USE_CHILDREN:
        replace(self, pool, USE_CHILDREN, step, end);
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
    case USE_MOVE:
        move_all(pool);
        break;
    default:
        draw_all(self, pool);
        break;
    }
}

static void expire_and_complete(game *self, hand_pool *pool) {
    const slot *bucket = &pool->slots[1 + (self->tick % RING_SIZE)];
    while (bucket->next != NO_SLOT) {
        finish(self, pool, USE_TIMER, bucket->next);
    }
    for (size_t i = 0; i < pool->request_count; i++) {
        const spawn_request *asked = &pool->requests[i];
        const uint64_t handle =
            start(self, pool, USE_ASYNC, asked->slot, asked->position, asked->lifetime);
        asked->on_complete(self, &pool->objects[slot_of(pool, handle)]);
    }
    pool->request_count = 0;
}

static void update(game *self) {
    self->now += FRAME_TIME;
    self->tick++;
    for (size_t i = 0; i < self->script->work.pools; i++) {
        if (is_timed(self->pools[i].use)) {
            expire_and_complete(self, &self->pools[i]);
        }
    }
}

static void play_round(void *state) {
    game *self = state;
    const workload *work = &self->script->work;
    for (size_t frame = 0; frame < work->frames; frame++) {
        self->drawn_count = 0;
        for (size_t i = 0; i < work->pools; i++) {
            play_pool(self, &self->pools[i], frame * work->steps, (frame + 1) * work->steps);
        }
        if (needs_updates(work)) {
            update(self);
        }
    }
}

/* --- Setting up --- */

static void open_pool(game *self, hand_pool *pool, pool_use use) {
    const workload *work = &self->script->work;
    pool->use = use;
    pool->first_slot = is_timed(use) ? RING_SIZE + 1 : 1;
    pool->slot_end = pool->first_slot + (uint32_t)capacity_of(work, use);
    pool->slots = must_allocate(pool->slot_end, sizeof *pool->slots);
    pool->objects = must_allocate(pool->slot_end * nodes_of(use), sizeof *pool->objects);
    pool->handles = must_allocate(work->live + 1, sizeof *pool->handles);
    pool->requests = use == USE_ASYNC ? must_allocate(work->steps, sizeof *pool->requests) : NULL;
    for (uint32_t index = pool->slot_end; index-- > pool->first_slot;) {
        pool->slots[index].next = pool->first_free;
        pool->first_free = index;
    }
    for (size_t i = 0; i < work->live && use != USE_ASYNC; i++) {
        pool->handles[i] =
            start(self, pool, use, take_slot(pool), place_at(self->script, i), FIRST_LIFETIME);
    }
}

static void *set_up(const void *script) {
    static const htch_transform root = {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
    static const htch_transform child = {{1, 2, 4}, {0.5F, 0.5F, 0.5F, 0.5F}, {2, 2, 2}};
    game *self = must_allocate(1, sizeof *self);
    self->script = script;
    const workload *work = &self->script->work;
    for (size_t node = 0; node < TREE_SIZE; node++) {
        self->model[node] = (object){node == 0 ? root : child, actor_defaults};
    }
    self->on_spawn = actor_start;
    self->on_despawn = actor_stop;
    self->drawn = must_allocate((work->pools * work->live * TREE_SIZE) + 1, sizeof *self->drawn);
    self->pools = must_allocate(work->pools, sizeof *self->pools);
    for (size_t i = 0; i < work->pools; i++) {
        open_pool(self, &self->pools[i], use_of_pool(work, i));
    }
    return self;
}

static void close_pool(game *self, const hand_pool *pool) {
    const size_t nodes = nodes_of(pool->use);
    for (size_t i = 0; i < pool->slot_end * nodes; i++) {
        if (pool->slots[i / nodes].is_live) {
            self->sum += transform_digest(&pool->objects[i].transform);
        }
    }
    free(pool->slots);
    free(pool->objects);
    free(pool->handles);
    free(pool->requests);
}

static void tear_down(void *state) {
    game *self = state;
    for (size_t i = 0; i < self->script->work.pools; i++) {
        close_pool(self, &self->pools[i]);
    }
    for (size_t i = 0; i < self->drawn_count; i++) {
        self->sum += transform_digest(&self->drawn[i]);
    }
    *self->script->hand_sum = self->sum;
    free(self->pools);
    free(self->drawn);
    free(self);
}

const runner gameplay_hand_runner = {"by hand", set_up, play_round, tear_down};
