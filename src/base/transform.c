#include "base/transform.h"

#include <float.h>
#include <math.h>

/* How far rounding may take the squared length of a unit quaternion from 1. */
#define UNIT_TOLERANCE 1e-5

static wide_vec3 widen(htch_vec3 v) {
    return (wide_vec3){v.x, v.y, v.z};
}

static htch_vec3 narrow(wide_vec3 v) {
    return (htch_vec3){(float)v.x, (float)v.y, (float)v.z};
}

static wide_quat widen_rotation(htch_quat q) {
    return (wide_quat){{q.x, q.y, q.z}, htch__quat_is_zero(q) ? 1 : q.w};
}

static htch_quat narrow_rotation(wide_quat q) {
    return (htch_quat){(float)q.axis.x, (float)q.axis.y, (float)q.axis.z, (float)q.w};
}

static wide_vec3 add(wide_vec3 a, wide_vec3 b) {
    return (wide_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static wide_vec3 times(wide_vec3 a, wide_vec3 b) {
    return (wide_vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

static wide_vec3 scaled(wide_vec3 v, double factor) {
    return (wide_vec3){v.x * factor, v.y * factor, v.z * factor};
}

static double dot(wide_vec3 a, wide_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static wide_vec3 cross(wide_vec3 a, wide_vec3 b) {
    return (wide_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static wide_quat multiply(wide_quat a, wide_quat b) {
    const wide_vec3 sum = add(scaled(b.axis, a.w), scaled(a.axis, b.w));
    return (wide_quat){add(sum, cross(a.axis, b.axis)), a.w * b.w - dot(a.axis, b.axis)};
}

static wide_vec3 rotate(wide_quat q, wide_vec3 v) {
    const wide_vec3 turn = scaled(cross(q.axis, v), 2);
    return add(v, add(scaled(turn, q.w), cross(q.axis, turn)));
}

static wide_quat mirrored(wide_quat q, wide_vec3 scale) {
    const htch_vec3 flips = {scale.x < 0 ? -1 : 1, scale.y < 0 ? -1 : 1, scale.z < 0 ? -1 : 1};
    const htch_quat signs = htch__quat_mirrored((htch_quat){1, 1, 1, 1}, flips);
    return (wide_quat){times(q.axis, (wide_vec3){signs.x, signs.y, signs.z}), q.w};
}

/* One that is a unit already keeps its exact bits. */
static wide_quat normalized(wide_quat q) {
    const double square = dot(q.axis, q.axis) + q.w * q.w;
    if (fabs(square - 1) <= UNIT_TOLERANCE) {
        return q;
    }
    const double factor = 1 / sqrt(square);
    return (wide_quat){scaled(q.axis, factor), q.w * factor};
}

void htch__transform_turn(htch_transform *transform, htch_quat rotation) {
    const wide_quat turn = normalized(widen_rotation(rotation));
    transform->position = narrow(rotate(turn, widen(transform->position)));
    transform->rotation = narrow_rotation(multiply(turn, widen_rotation(transform->rotation)));
}

transform_space htch__space_identity(void) {
    return (transform_space){
        .axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        .rotation = {.w = 1},
        .scale = {1, 1, 1},
    };
}

void htch__space_nest(transform_space *space, const htch_transform *outer) {
    const wide_quat rotation = widen_rotation(outer->rotation);
    const wide_vec3 scale = widen(outer->scale);
    space->origin = add(widen(outer->position), rotate(rotation, times(scale, space->origin)));
    for (int i = 0; i < 3; i++) {
        space->axes[i] = rotate(rotation, times(scale, space->axes[i]));
    }
    space->rotation = multiply(rotation, mirrored(space->rotation, scale));
    space->scale = times(scale, space->scale);
}

htch_transform htch__space_to_global(const transform_space *space, const htch_transform *local) {
    wide_vec3 position = space->origin;
    position = add(position, scaled(space->axes[0], local->position.x));
    position = add(position, scaled(space->axes[1], local->position.y));
    position = add(position, scaled(space->axes[2], local->position.z));
    const wide_quat rotation = mirrored(widen_rotation(local->rotation), space->scale);
    return (htch_transform){
        .position = narrow(position),
        .rotation = narrow_rotation(multiply(space->rotation, rotation)),
        .scale = narrow(times(space->scale, widen(local->scale))),
    };
}

bool htch__space_to_local(const transform_space *space, const htch_transform *global,
                          htch_transform *local) {
    const wide_vec3 scale = space->scale;
    const bool is_finite =
        isfinite(dot(scale, scale) + dot(space->origin, space->origin) + space->rotation.w);
    if (!is_finite || fmin(fabs(scale.x), fmin(fabs(scale.y), fabs(scale.z))) < FLT_MIN) {
        return false;
    }
    /* Cramer's rule, for the position along the three axes. */
    const wide_vec3 *axes = space->axes;
    const wide_vec3 offset = add(widen(global->position), scaled(space->origin, -1));
    const wide_vec3 volumes = {
        dot(offset, cross(axes[1], axes[2])),
        dot(offset, cross(axes[2], axes[0])),
        dot(offset, cross(axes[0], axes[1])),
    };
    const wide_quat inverse = {scaled(space->rotation.axis, -1), space->rotation.w};
    const wide_quat rotation = multiply(inverse, widen_rotation(global->rotation));
    *local = (htch_transform){
        .position = narrow(scaled(volumes, 1 / dot(axes[0], cross(axes[1], axes[2])))),
        .rotation = narrow_rotation(mirrored(rotation, scale)),
        .scale =
            narrow(times(widen(global->scale), (wide_vec3){1 / scale.x, 1 / scale.y, 1 / scale.z})),
    };
    return true;
}
