/* The game's components. Their hooks check order and pairing, then make calls of their own. */
#include <inttypes.h>
#include <string.h>

#include "calls.h"
#include "dice.h"
#include "prefabs.h"

enum {
    MAX_TOKENS = 1 << 14,
    MAX_PART_SIZE = 512,
};

/* What on_create hands out and on_destroy takes back. Token 0 is none. */
typedef struct token {
    const void *owner;
    bool in_a_life;
} token;

static token tokens[MAX_TOKENS];
static uint32_t next_token, tokens_out;
static uint32_t part_kinds[PARTS] = {PART_PLAIN, PART_FULL, PART_LIVELY, PART_KEEPER};

static token *token_of(const part *data) {
    EXPECT(data->token < MAX_TOKENS && tokens[data->token].owner == data,
           "[S7] a kept field is not what on_create made");
    return &tokens[data->token];
}

/* [G3] */
static void try_forbidden_call(void) {
    if (one_in(32)) {
        const htch_status status =
            one_in(2) ? htch_despawn(model.world, any_target().handle)
                      : htch_spawn(model.world, any_family()->pools[0].id, NULL, NULL);
        EXPECT_STATUS(status, or_shut_down(BIT(HTCH_INVALID)));
    }
}

static bool fail_creation(htch_pool id) {
    TRACE("on_create fails");
    for (size_t i = 0; i < (size_t)FAMILIES * NODES; i++) {
        family *owner = &model.families[i / NODES];
        if (owner->pools[i % NODES].id.id == id.id) {
            observe_pool(owner);
            owner->create_failed_in = model.updates;
            owner->create_failures++;
            owner->step.touched = owner->step.blurred = owner->step.retimed = true;
        }
    }
    return htch_fail("as planned");
}

/* [S11] */
static bool on_create(const htch_hook_event *event, void *user) {
    part *data = event->data;
    EXPECT(event->instance.id == 0 && data->value > 0, "on_create lacks the prefab's values");
    const part *first = htch_hook_sibling(event, model.components[PART_FULL]);
    if (*(const uint32_t *)user == PART_KEEPER && first) {
        token_of(first);
    }
    try_forbidden_call();
    if (one_in(model.profile.create_failure_odds)) {
        return fail_creation(event->pool);
    }
    EXPECT(++tokens_out < MAX_TOKENS / 2, "objects pile up");
    do {
        next_token = next_token % (MAX_TOKENS - 1) + 1;
    } while (tokens[next_token].owner);
    tokens[next_token] = (token){.owner = data};
    data->token = next_token;
    return true;
}

static void on_destroy(const htch_hook_event *event, void *user) {
    token *returned = token_of(event->data);
    EXPECT(!returned->in_a_life, "on_destroy ran before on_despawn");
    const part *first = htch_hook_sibling(event, model.components[PART_FULL]);
    if (*(const uint32_t *)user == PART_KEEPER && first) {
        token_of(first);
    }
    returned->owner = NULL;
    tokens_out--;
    try_forbidden_call();
}

void check_objects_destroyed(void) {
    EXPECT(tokens_out == 0, "[X1] on_destroy is missing for %u components", tokens_out);
}

static void act_in_hook(life *subject, const life *despawning) {
    const life *outer = model.hooked;
    model.hooked = despawning;
    model.depth++;
    model.hook_depth++;
    act_in_callback(subject);
    check_marks(subject); /* [D2] It can be read, whatever those calls did. */
    model.hook_depth--;
    model.depth--;
    model.hooked = outer;
}

static life *enter_hook(const htch_hook_event *event, uint32_t kind) {
    observe();
    life *subject = life_of(event->instance);
    EXPECT(event->world == model.world && event->pool.id == life_pool(subject)->id.id &&
               event->data == htch_get(model.world, subject->handle, model.components[kind]),
           "a hook of %" PRIx64 " has a wrong event", subject->handle.id);
    return subject;
}

/* [H2] */
static void check_children_came_first(const life *subject) {
    for (uint32_t i = 0; i < model.life_count; i++) {
        const life *child = model.lives[i];
        if (child->parent == subject && child->in_tree && child->state == HTCH_ACTIVE) {
            EXPECT(child->spawn_hooks || !(life_parts(child) & LIFE_HOOKS) || model.hook_depth > 0,
                   "[H2] on_spawn of %" PRIx64 " ran before its child's", subject->handle.id);
        }
    }
}

static void on_spawn(const htch_hook_event *event, void *user) {
    const uint32_t kind = *(const uint32_t *)user;
    life *subject = enter_hook(event, kind);
    const uint64_t id = subject->handle.id;
    TRACE("on_spawn %" PRIx64 " %s", id, part_name(kind));
    const uint32_t earlier = life_parts(subject) & LIFE_HOOKS & (BIT(kind) - 1);
    EXPECT(subject->activating && subject->state != HTCH_INACTIVE && !subject->despawn_hooks &&
               subject->spawn_hooks == earlier,
           "[S7] on_spawn of %" PRIx64 " is out of turn", id);
    check_children_came_first(subject);
    subject->spawn_hooks |= BIT(kind);
    if (kind == PART_FULL) {
        token *held = token_of(event->data);
        EXPECT(!held->in_a_life, "the object of %" PRIx64 " has two lives", id);
        held->in_a_life = true;
    }
    act_in_hook(subject, NULL);
}

/* [D2] */
static void check_despawn_order(const life *subject) {
    for (uint32_t i = 0; subject->despawn_order && i < model.life_count; i++) {
        const life *other = model.lives[i];
        const bool passed_over = other->despawn_order && other->spawn_hooks &&
                                 other->despawn_order < subject->despawn_order &&
                                 !other->despawn_hooks && !other->in_despawn_hook;
        EXPECT(!passed_over, "[D2] on_despawn of %" PRIx64 " ran before that of %" PRIx64,
               subject->handle.id, other->handle.id);
    }
}

static void on_despawn(const htch_hook_event *event, void *user) {
    const uint32_t kind = *(const uint32_t *)user;
    life *subject = enter_hook(event, kind);
    const uint64_t id = subject->handle.id;
    TRACE("on_despawn %" PRIx64 " %s, reason %d", id, part_name(kind), event->reason);
    const uint32_t hooks = life_parts(subject) & LIFE_HOOKS;
    EXPECT(subject->state == HTCH_DEAD && subject->spawn_hooks == hooks &&
               subject->despawn_hooks == (hooks & ~(BIT(kind + 1) - 1)) &&
               !subject->in_despawn_hook,
           "[D1] on_despawn of %" PRIx64 " is out of turn", id);
    EXPECT(subject->reasons & BIT(event->reason), "[D1] %" PRIx64 " ended with reason %d", id,
           event->reason);
    subject->reasons = BIT(event->reason);
    check_despawn_order(subject);
    subject->in_despawn_hook = true;
    act_in_hook(subject, subject);
    subject->in_despawn_hook = false;
    subject->despawn_hooks |= BIT(kind);
    if (kind == PART_FULL) {
        token_of(event->data)->in_a_life = false;
    }
}

/* [S7] */
void on_init(const htch_spawn_event *event, void *user) {
    (void)user;
    observe();
    life *subject = life_of(event->instance);
    TRACE("init %" PRIx64, subject->handle.id);
    /* The hook of an earlier instance of the batch may have activated this one. */
    const bool is_in_time =
        subject->state == (subject->activated_by_call ? HTCH_ACTIVE : HTCH_INACTIVE);
    EXPECT(subject->wants_init && is_in_time && event->status == HTCH_OK,
           "[S7] init of %" PRIx64 " is out of turn", subject->handle.id);
    EXPECT(event->index == subject->index, "init has index %zu", event->index);
    subject->wants_init = false;
    act_in_hook(subject, NULL);
}

static void register_component(uint32_t kind) {
    static const htch_field fields[] = {
        HTCH_FIELD(part, value, HTCH_FIELD_I32),
        HTCH_FIELD(part, label, HTCH_FIELD_STRING),
        HTCH_KEPT_FIELD(part, token),
    };
    uint8_t defaults[MAX_PART_SIZE];
    memset(defaults, DEFAULT_FILLER, sizeof defaults);
    memset(defaults, 0, sizeof(part));
    const bool has_life_hooks = BIT(kind) & LIFE_HOOKS;
    const bool has_object_hooks = BIT(kind) & OBJECT_HOOKS;
    const htch_component_desc desc = {
        .name = part_name(kind),
        .size = model.profile.part_size[kind],
        .fields = fields,
        .field_count = has_object_hooks ? 3 : 2,
        .defaults = defaults,
        .on_create = has_object_hooks ? on_create : NULL,
        .on_spawn = has_life_hooks ? on_spawn : NULL,
        .on_despawn = has_life_hooks ? on_despawn : NULL,
        .on_destroy = has_object_hooks ? on_destroy : NULL,
        .user = &part_kinds[kind],
    };
    EXPECT_STATUS(htch_component_register(model.world, &desc, &model.components[kind]),
                  BIT(HTCH_OK));
}

void register_components(void) {
    for (uint32_t kind = 0; kind < PARTS; kind++) {
        register_component(kind);
    }
}
