/* Position, rotation and scale, alone and through a chain of parents. */
#ifndef HTCH_BASE_TRANSFORM_H
#define HTCH_BASE_TRANSFORM_H

#include <hatchery/instance.h>

#include "base/compiler.h"

static inline bool htch__quat_is_zero(htch_quat q) {
    return q.x == 0 && q.y == 0 && q.z == 0 && q.w == 0;
}

static inline htch_vec3 htch__vec3_add(htch_vec3 a, htch_vec3 b) {
    return (htch_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

/* Turns a prefab's transform about the origin, by a rotation that is not all zeros. */
void htch__transform_turn(htch_transform *transform, htch_quat rotation);

/* Puts a prefab's transform where a spawn asks. An all-zero rotation is none. */
static inline void htch__transform_place(htch_transform *transform, htch_vec3 position,
                                         htch_quat rotation) {
    if (!htch__quat_is_zero(rotation)) {
        htch__transform_turn(transform, rotation);
    }
    transform->position = htch__vec3_add(position, transform->position);
}

/* --- One step up a chain, in floats. This is what a game asks for each thing that it draws --- */

/* A mirror between two rotations reverses the inner one about each axis that lies in the mirror. */
static inline htch_quat htch__quat_mirrored(htch_quat q, htch_vec3 scale) {
    return (htch_quat){
        .x = (scale.y < 0) != (scale.z < 0) ? -q.x : q.x,
        .y = (scale.z < 0) != (scale.x < 0) ? -q.y : q.y,
        .z = (scale.x < 0) != (scale.y < 0) ? -q.z : q.z,
        .w = q.w,
    };
}

/* Turns a transform about the origin by the rotation {0, 0, z, w}, the only kind in a 2D game. */
static ALWAYS_INLINE void htch__turn_about_z(htch_transform *transform, float z, float w) {
    const htch_vec3 v = transform->position;
    const htch_quat r = transform->rotation;
    const float sine = 2 * z * w;
    const float cosine = 1 - 2 * z * z;
    transform->position.x = cosine * v.x - sine * v.y;
    transform->position.y = sine * v.x + cosine * v.y;
    transform->rotation =
        (htch_quat){w * r.x - z * r.y, w * r.y + z * r.x, w * r.z + z * r.w, w * r.w - z * r.z};
}

static ALWAYS_INLINE void htch__turn_by(htch_transform *transform, htch_quat q) {
    const htch_vec3 v = transform->position;
    const htch_quat r = transform->rotation;
    const htch_vec3 t = {
        2 * (q.y * v.z - q.z * v.y),
        2 * (q.z * v.x - q.x * v.z),
        2 * (q.x * v.y - q.y * v.x),
    };
    transform->position = (htch_vec3){
        v.x + q.w * t.x + (q.y * t.z - q.z * t.y),
        v.y + q.w * t.y + (q.z * t.x - q.x * t.z),
        v.z + q.w * t.z + (q.x * t.y - q.y * t.x),
    };
    transform->rotation = (htch_quat){
        (q.w * r.x + q.x * r.w) + (q.y * r.z - q.z * r.y),
        (q.w * r.y + q.y * r.w) + (q.z * r.x - q.x * r.z),
        (q.w * r.z + q.z * r.w) + (q.x * r.y - q.y * r.x),
        (q.w * r.w - q.x * r.x) - (q.y * r.y + q.z * r.z),
    };
}

static inline htch_vec3 htch__vec3_times(htch_vec3 a, htch_vec3 b) {
    return (htch_vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

/* Takes `inner` out of the space of `outer`, into the space that `outer` is in. */
static ALWAYS_INLINE void htch__transform_nest(htch_transform *inner, const htch_transform *outer) {
    const htch_vec3 scale = outer->scale;
    const htch_quat turn = outer->rotation;
    inner->position = htch__vec3_times(inner->position, scale);
    inner->scale = htch__vec3_times(inner->scale, scale);
    if (UNLIKELY(scale.x < 0 || scale.y < 0 || scale.z < 0)) {
        inner->rotation = htch__quat_mirrored(inner->rotation, scale);
    }
    if (turn.x != 0 || turn.y != 0) {
        htch__turn_by(inner, turn);
    } else if (turn.z != 0) {
        htch__turn_about_z(inner, turn.z, turn.w);
    }
    inner->position = htch__vec3_add(inner->position, outer->position);
}

/* --- A whole chain, in doubles, so that rounding does not pile up --- */

typedef struct wide_vec3 {
    double x, y, z;
} wide_vec3;

typedef struct wide_quat {
    wide_vec3 axis;
    double w;
} wide_quat;

/* The space inside a chain of transforms. Rotation and scale are the products up the chain. The
 * axes are kept too, because uneven scale under a rotation shears them. */
typedef struct transform_space {
    wide_vec3 origin, axes[3];
    wide_quat rotation;
    wide_vec3 scale;
} transform_space;

transform_space htch__space_identity(void);
/* Adds the next transform up the chain. */
void htch__space_nest(transform_space *space, const htch_transform *outer);
htch_transform htch__space_to_global(const transform_space *space, const htch_transform *local);
/* False if the space is flat or not finite, so that nothing in it has that global transform. */
bool htch__space_to_local(const transform_space *space, const htch_transform *global,
                          htch_transform *local);

#endif
