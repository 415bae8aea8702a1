/* Picks calls and their arguments. */
#include "calls.h"
#include "dice.h"
#include "prefabs.h"

enum {
    MAX_DEPTH = 4,
    MAX_NESTED_CALLS = 24,
};

typedef struct call_kind {
    void (*make)(void);
    uint32_t weight;
    bool essential, adds_lives;
} call_kind;

static const call_kind kinds[] = {
    {.make = call_spawn, .weight = 200, .essential = true, .adds_lives = true},
    {.make = call_spawn_at, .weight = 120, .adds_lives = true},
    {.make = call_spawn_many, .weight = 50, .adds_lives = true},
    {.make = call_spawn_async, .weight = 100, .adds_lives = true},
    {.make = call_scene_spawn, .weight = 20, .adds_lives = true},
    {.make = call_activate, .weight = 40},
    {.make = call_despawn, .weight = 160, .essential = true},
    {.make = call_discard, .weight = 20},
    {.make = call_despawn_many, .weight = 30},
    {.make = call_despawn_group, .weight = 16},
    {.make = call_despawn_pool, .weight = 12},
    {.make = call_despawn_all, .weight = 4},
    {.make = call_despawn_after, .weight = 60},
    {.make = call_set_parent, .weight = 70},
    {.make = call_set_json, .weight = 50},
    {.make = call_get_json, .weight = 15},
    {.make = call_set_policy, .weight = 12},
    {.make = call_open, .weight = 12},
    {.make = call_close, .weight = 20},
    {.make = call_grow, .weight = 8},
    {.make = call_clear, .weight = 8},
    {.make = call_release_unused, .weight = 4},
    {.make = call_private_pool, .weight = 2},
    {.make = call_each, .weight = 50},
    {.make = call_save, .weight = 6},
    {.make = call_look_inside, .weight = 10},
    {.make = call_update, .weight = 100, .essential = true},
    {.make = call_wait, .weight = 6},
    {.make = call_post, .weight = 12},
    {.make = call_load, .weight = 8},
    {.make = call_sweep, .weight = 2},
    {.make = call_put, .weight = 2},
    {.make = call_mount, .weight = 1},
};

static uint8_t deck[8192];
static uint32_t deck_size;
static life *in_focus;

/* Each episode leaves out some kinds of call, at times most: a pool that has met a feature may
 * never take its fast path again. */
void choose_calls(void) {
    const uint32_t kept_in_eight = 1 + below(8);
    deck_size = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].essential || below(8) < kept_in_eight) {
            const uint32_t cards = kinds[i].weight * (1 + below(3));
            for (uint32_t card = 0; card < cards; card++) {
                deck[deck_size++] = (uint8_t)i;
            }
        }
    }
}

void make_any_call(void) {
    const call_kind *kind = &kinds[deck[below(deck_size)]];
    if (kind->adds_lives && model.life_count >= model.profile.crowd + 8 * model.depth) {
        call_despawn();
    } else {
        kind->make();
    }
}

void act_in_callback(life *subject) {
    life *outer_focus = in_focus;
    in_focus = subject;
    while (model.depth <= MAX_DEPTH && model.nested_calls < MAX_NESTED_CALLS &&
           one_in(model.profile.act_odds)) {
        make_any_call();
    }
    in_focus = outer_focus;
}

void count_operation(void) {
    model.operations++;
    model.nested_calls += model.depth > 0;
}

/* A callback often turns on its own pool, instance or relatives, where the trouble is. */
family *any_family(void) {
    if (in_focus && one_in(2)) {
        return in_focus->family;
    }
    return &model.families[below(1 + below(FAMILIES + 1)) % FAMILIES];
}

static life *any_life(void) {
    if (!in_focus || one_in(2)) {
        return model.lives[below(model.life_count)];
    }
    if (one_in(2)) {
        return in_focus;
    }
    const uint32_t start = below(model.life_count);
    for (uint32_t i = 0; i < model.life_count; i++) {
        life *other = model.lives[(start + i) % model.life_count];
        if (other->parent == in_focus || other == in_focus->parent) {
            return other;
        }
    }
    return in_focus;
}

static htch_instance any_bad_handle(void) {
    if (model.life_count == 0 || one_in(2)) {
        return one_in(4) ? (htch_instance){any_bits()} : ANY_OF(model.graves);
    }
    const uint64_t real = any_life()->handle.id;
    const uint64_t bit = (uint64_t)1 << below(64);
    return (htch_instance){one_in(2) ? real ^ bit : real + bit};
}

target any_target(void) {
    if (model.life_count == 0 || one_in(model.profile.bad_handle_odds)) {
        const htch_instance handle = any_bad_handle();
        return (target){handle, life_find(handle)};
    }
    life *chosen = any_life();
    return (target){chosen->handle, chosen};
}

/* [G4] [S6] For a call that needs a live instance. */
uint32_t status_of_use(const life *subject) {
    if (!subject || subject->state == HTCH_DEAD) {
        return BIT(HTCH_STALE);
    }
    return BIT(subject->state == HTCH_PENDING ? HTCH_NOT_LOADED : HTCH_OK);
}

/* [X1] names only requests and spawns as refused during shutdown. Other calls may go either way. */
uint32_t or_shut_down(uint32_t allowed) {
    return model.shutting_down ? allowed | BIT(HTCH_SHUT_DOWN) : allowed;
}
