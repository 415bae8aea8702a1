/* The model's list of instances. */
#include <inttypes.h>

#include "dice.h"
#include "model.h"
#include "report.h"

static life storage[MAX_LIVES];

/* The places in `model.lives` past `life_count` hold the unused records. */
void lives_reset(void) {
    for (size_t i = 0; i < MAX_LIVES; i++) {
        model.lives[i] = &storage[i];
    }
    model.life_count = 0;
}

life *life_add(family *owner, htch_instance handle) {
    EXPECT(handle.id != 0 && !life_find(handle), "[G4] %" PRIx64 " is not new", handle.id);
    EXPECT(model.life_count < MAX_LIVES, "the model has too many lives");
    life *added = model.lives[model.life_count++];
    *added = (life){
        .handle = handle,
        .state = HTCH_PENDING,
        .family = owner,
        .deadline = HTCH_FOREVER,
        .policy_changes = owner->policy_changes,
    };
    return added;
}

life *life_find(htch_instance handle) {
    for (uint32_t i = model.life_count; i-- > 0;) {
        if (model.lives[i]->handle.id == handle.id) {
            return model.lives[i];
        }
    }
    return NULL;
}

life *life_of(htch_instance handle) {
    life *found = life_find(handle);
    EXPECT(found, "nobody spawned %" PRIx64, handle.id);
    return found;
}

pool *life_pool(const life *subject) {
    return &subject->family->pools[subject->node];
}

uint32_t life_parts(const life *subject) {
    return subject->prefab->parts[subject->node];
}

bool life_is_live(const life *subject) {
    return subject->state == HTCH_ACTIVE || subject->state == HTCH_INACTIVE;
}

/* Or is it. */
bool life_descends_from(const life *subject, const life *ancestor) {
    while (subject && subject != ancestor) {
        subject = subject->parent;
    }
    return subject != NULL;
}

place place_within(place outer, place inner) {
    return (place){outer.x + (outer.turned ? -inner.x : inner.x), outer.turned != inner.turned};
}

/* [H1] */
place life_global_place(const life *subject) {
    place global = {0};
    for (; subject; subject = subject->parent) {
        global = place_within(subject->local, global);
    }
    return global;
}

/* [H1] It keeps its global place. */
void life_move(life *subject, life *parent) {
    const place space = life_global_place(parent);
    const place inverse = {space.turned ? space.x : -space.x, space.turned};
    subject->local = place_within(inverse, life_global_place(subject));
    subject->in_tree &= subject->parent == parent;
    subject->parent = parent;
}

void life_doom(life *subject, htch_reason reason) {
    subject->doomed = true;
    subject->reasons |= BIT(reason);
    subject->outcomes |= BIT(reason == HTCH_REASON_SHUTDOWN ? HTCH_SHUT_DOWN : HTCH_CANCELLED);
}

void life_set_timer(life *subject, double delay) {
    subject->deadline = model.now + delay;
    subject->timer_update = model.updates;
    subject->timer_unsure = false;
}

/* Between steps only, as calls in progress point at lives. */
void lives_bury(void) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < model.life_count; i++) {
        life *subject = model.lives[i];
        if (subject->state == HTCH_DEAD) {
            subject->parent = NULL;
        }
        if (subject->state == HTCH_DEAD && !subject->awaits_completion) {
            model.graves[below(GRAVES)] = subject->handle;
            compare_dead_handle(subject->handle);
        } else {
            model.lives[i] = model.lives[kept];
            model.lives[kept++] = subject;
        }
    }
    model.life_count = kept;
}
