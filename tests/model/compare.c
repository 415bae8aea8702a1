/* Compares all that can be read of an instance with the model. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "dice.h"
#include "model.h"
#include "prefabs.h"
#include "report.h"

static bool is_filled_with(const uint8_t *bytes, size_t size, uint8_t filler) {
    return size == 0 || (bytes[0] == filler && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static size_t filler_size(uint32_t kind) {
    return model.profile.part_size[kind] - sizeof(part);
}

static bool is_at(const htch_transform *transform, place expected) {
    const htch_quat *turn = &transform->rotation;
    return transform->position.x == expected.x && fabsf(expected.turned ? turn->z : turn->w) == 1 &&
           transform->scale.z == 1;
}

static part *part_of(const life *subject, uint32_t kind) {
    part *data = htch_get(model.world, subject->handle, model.components[kind]);
    EXPECT((data != NULL) == ((life_parts(subject) & BIT(kind)) != 0),
           "%" PRIx64 " %s component %u", subject->handle.id, data ? "has" : "lacks", kind);
    return data;
}

/* [V5] */
static void check_label(const life *subject, const part *data) {
    const char *label = NULL;
    memcpy(&label, data->label, sizeof label);
    EXPECT((label != NULL ? strtoul(label, NULL, 10) : 0) == subject->label,
           "[V5] %" PRIx64 " has another label than %u", subject->handle.id, subject->label);
}

/* [S7] [A10] Every byte is that of the right version. Then it is overwritten, as by a game. */
void check_fresh_parts(life *subject) {
    subject->mark = (uint8_t)(1 + below(200));
    for (uint32_t kind = 0; kind < PARTS; kind++) {
        part *data = part_of(subject, kind);
        if (!data) {
            continue;
        }
        uint8_t *filler = (uint8_t *)(data + 1);
        EXPECT(data->value == subject->prefab->value, "[S7] %" PRIx64 " holds %d, not %d",
               subject->handle.id, data->value, subject->prefab->value);
        EXPECT(is_filled_with(filler, filler_size(kind), DEFAULT_FILLER),
               "[S7] %" PRIx64 " was not wholly reset", subject->handle.id);
        check_label(subject, data);
        data->value = -subject->mark;
        memset(filler, subject->mark, filler_size(kind));
    }
    htch_transform *transform = htch_get_transform(model.world, subject->handle);
    EXPECT(is_at(transform, subject->local) && transform->position.y == 0,
           "[S7] %" PRIx64 " is misplaced", subject->handle.id);
    transform->position.y = 1;
}

/* [S9] Nobody else has moved or written it. */
void check_marks(const life *subject) {
    EXPECT(htch_get_transform(model.world, subject->handle) == subject->address,
           "[S9] %" PRIx64 " moved", subject->handle.id);
    for (uint32_t kind = 0; kind < PARTS; kind++) {
        const part *data = part_of(subject, kind);
        EXPECT(!data ||
                   (data->value == -subject->mark &&
                    is_filled_with((const uint8_t *)(data + 1), filler_size(kind), subject->mark)),
               "%" PRIx64 " was overwritten", subject->handle.id);
        if (data) {
            check_label(subject, data);
        }
    }
}

static void compare_unreadable(htch_instance handle, htch_status status) {
    htch_world *world = model.world;
    htch_transform global;
    EXPECT(!htch_get(world, handle, ANY_OF(model.components)) &&
               !htch_get_transform(world, handle) && htch_get_pool(world, handle).id == 0 &&
               htch_get_parent(world, handle).id == 0 && htch_get_group(world, handle) == 0 &&
               htch_get_children(world, handle, NULL, 0) == 0 &&
               htch_get_child(world, handle, node_path(1)).id == 0 &&
               htch_get_time_left(world, handle) == 0,
           "[G4] [S6] %" PRIx64 " can be read", handle.id);
    if (one_in(8)) {
        EXPECT_STATUS(htch_get_global_transform(world, handle, &global), BIT(status));
    }
}

void compare_dead_handle(htch_instance handle) {
    EXPECT(htch_get_state(model.world, handle) == HTCH_DEAD, "[G4] %" PRIx64 " is not dead",
           handle.id);
    compare_unreadable(handle, HTCH_STALE);
}

static void compare_timer(const life *subject) {
    const double left = htch_get_time_left(model.world, subject->handle);
    const double expected = fmax(subject->deadline - model.now, 0);
    EXPECT(subject->timer_unsure || left == expected || fabs(left - expected) <= TIMER_SLACK,
           "[D4] %" PRIx64 " has %g s left, not %g", subject->handle.id, left, expected);
}

static void compare_family_ties(const life *subject) {
    const uint64_t parent = subject->parent ? subject->parent->handle.id : 0;
    EXPECT(htch_get_parent(model.world, subject->handle).id == parent,
           "%" PRIx64 " is not under %" PRIx64, subject->handle.id, parent);
    EXPECT(htch_get_group(model.world, subject->handle) == subject->group,
           "[I1] %" PRIx64 " is not in group %u", subject->handle.id, subject->group);
    compare_children(subject);
    htch_transform global;
    EXPECT_STATUS(htch_get_global_transform(model.world, subject->handle, &global), BIT(HTCH_OK));
    const place expected = life_global_place(subject);
    EXPECT(is_at(&global, expected), "[H1] %" PRIx64 " is at %g, not %g, or faces the wrong way",
           subject->handle.id, global.position.x, expected.x);
    if (subject->in_tree) {
        const char *name = node_name(subject->node);
        EXPECT(htch_get_child(model.world, subject->parent->handle, name).id == subject->handle.id,
               "%" PRIx64 " is not found by name", subject->handle.id);
    }
}

/* Not for use inside hooks, where a tree may be half ended. */
void compare_life(const life *subject) {
    if (subject->state == HTCH_PENDING) {
        compare_unreadable(subject->handle, HTCH_NOT_LOADED);
    } else if (life_is_live(subject)) {
        check_marks(subject);
        compare_timer(subject);
        compare_family_ties(subject);
    }
}

/* observe() has compared every state. The rest is compared for a few instances in each step. */
void compare_lives(void) {
    for (uint32_t i = 0; i < model.life_count; i++) {
        life *subject = model.lives[i];
        if (subject->timer_unsure && life_is_live(subject)) {
            subject->deadline = model.now + htch_get_time_left(model.world, subject->handle);
            subject->timer_unsure = false;
        }
    }
    if (model.life_count > 0) {
        compare_life(model.lives[model.life_count - 1]);
        compare_life(model.lives[below(model.life_count)]);
    }
    const htch_instance grave = ANY_OF(model.graves);
    EXPECT(htch_get_state(model.world, grave) == HTCH_DEAD, "[G4] %" PRIx64 " is back", grave.id);
}
