#include "game.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct each_call {
    game_state *game;
    actor_visit visit;
    void *user;
} each_call;

static void visit_batch(const htch_batch *batch, void *user) {
    const each_call *call = user;
    for (size_t i = 0; i < batch->count; i++) {
        const actor self = {
            .instance = htch_batch_instance(batch, i),
            .transform = htch_batch_transform(batch, i),
            .data = htch_batch_data(batch, 0, i),
        };
        /* An earlier visit of this batch may have ended it. */
        if (game_is_alive(call->game, self.instance)) {
            call->visit(call->game, self, call->user);
        }
    }
}

void game_each(game_state *game, htch_component component, actor_visit visit, void *user) {
    each_call call = {game, visit, user};
    htch_each(game->world, &(htch_query){.with = {component}}, visit_batch, &call);
}

typedef struct placed_actor {
    actor self;
    pose place;
    const char *key;
} placed_actor;

typedef struct actor_list {
    placed_actor *items;
    size_t count, capacity;
} actor_list;

static void list_actor(game_state *game, actor self, void *user) {
    actor_list *list = user;
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 64;
        placed_actor *items = realloc(list->items, capacity * sizeof *items);
        if (items == NULL) {
            game_fail(game, "out of memory");
            return;
        }
        *list = (actor_list){items, list->count, capacity};
    }
    const char *key = htch_pool_key(game->world, htch_get_pool(game->world, self.instance));
    list->items[list->count++] = (placed_actor){self, game_pose(game, self.instance), key};
}

static int compare_places(const void *left, const void *right) {
    const placed_actor *a = left;
    const placed_actor *b = right;
    const float differences[] = {a->place.y - b->place.y, a->place.x - b->place.x,
                                 a->place.angle - b->place.angle};
    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        if (differences[i] != 0) {
            return differences[i] < 0 ? -1 : 1;
        }
    }
    return strcmp(a->key, b->key);
}

void game_each_in_order(game_state *game, htch_component component, actor_visit visit, void *user) {
    actor_list list = {0};
    game_each(game, component, list_actor, &list);
    if (list.count > 1) {
        qsort(list.items, list.count, sizeof *list.items, compare_places);
    }
    for (size_t i = 0; i < list.count; i++) {
        if (game_is_alive(game, list.items[i].self.instance)) {
            visit(game, list.items[i].self, user);
        }
    }
    free(list.items);
}

/* As `init`, this runs before a server sends the spawn, so the velocity travels with it. */
static void set_off(const htch_spawn_event *event, void *user) {
    game_state *game = user;
    motion *move = htch_get(event->world, event->instance, game->ids.motion);
    if (move != NULL) {
        const float angle = game_pose(game, event->instance).angle * RADIANS_PER_DEGREE;
        const float speed = move->speed * game_random(game, 1 - move->scatter, 1);
        move->vx += speed * sinf(angle);
        move->vy -= speed * cosf(angle);
        move->spin *= game_random(game, -1, 1);
    }
}

htch_instance game_launch(game_state *game, htch_pool pool, pose place, uint32_t group) {
    htch_instance instance = {0};
    if (pool.id == 0) {
        return instance;
    }
    const htch_spawn_desc desc = {
        .position = {place.x, place.y, 0},
        .rotation = rotation_of(place.angle),
        .group = group,
        .init = set_off,
        .user = game,
    };
    const htch_status status = htch_spawn(game->world, pool, &desc, &instance);
    if (status != HTCH_OK && status != HTCH_FULL) {
        game_fail(game, htch_last_error());
    }
    return instance;
}

pose game_pose(const game_state *game, htch_instance instance) {
    htch_transform global;
    if (htch_get_global_transform(game->world, instance, &global) != HTCH_OK) {
        return (pose){0};
    }
    return (pose){global.position.x, global.position.y, angle_of(global.rotation)};
}

bool game_is_alive(const game_state *game, htch_instance instance) {
    return htch_get_state(game->world, instance) == HTCH_ACTIVE;
}

float game_random(game_state *game, float low, float high) {
    game->random = game->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return low + (high - low) * (float)(game->random >> 40) / (float)(1 << 24);
}

void game_fail(game_state *game, const char *why) {
    (void)fprintf(stderr, "demo: %s\n", why);
    game->has_failed = true;
}

htch_quat rotation_of(float angle) {
    const float half = angle * RADIANS_PER_DEGREE / 2;
    return (htch_quat){0, 0, sinf(half), cosf(half)};
}

float angle_of(htch_quat rotation) {
    return 2 * atan2f(rotation.z, rotation.w) / RADIANS_PER_DEGREE;
}

float heading_of(float x, float y) {
    return atan2f(x, -y) / RADIANS_PER_DEGREE;
}

float clamp(float value, float low, float high) {
    return fminf(fmaxf(value, low), high);
}
