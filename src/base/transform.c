#include "base/transform.h"

static htch_quat or_identity(htch_quat q) {
    return htch__quat_is_zero(q) ? (htch_quat){.w = 1} : q;
}

static htch_quat multiply(htch_quat a, htch_quat b) {
    return (htch_quat){
        .x = a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        .y = a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        .z = a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
        .w = a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
    };
}

static htch_vec3 cross(htch_vec3 a, htch_vec3 b) {
    return (htch_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static htch_vec3 times(htch_vec3 a, htch_vec3 b) {
    return (htch_vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

static htch_vec3 divided(htch_vec3 a, htch_vec3 b) {
    return (htch_vec3){a.x / b.x, a.y / b.y, a.z / b.z};
}

static htch_vec3 scaled(htch_vec3 v, float factor) {
    return (htch_vec3){v.x * factor, v.y * factor, v.z * factor};
}

static htch_vec3 rotate(htch_quat q, htch_vec3 v) {
    const htch_vec3 axis = {q.x, q.y, q.z};
    const htch_vec3 turn = scaled(cross(axis, v), 2);
    return htch__vec3_add(v, htch__vec3_add(scaled(turn, q.w), cross(axis, turn)));
}

void htch__transform_place(htch_transform *transform, htch_vec3 position, htch_quat rotation) {
    if (!htch__quat_is_zero(rotation)) {
        transform->position = rotate(rotation, transform->position);
        transform->rotation = multiply(rotation, transform->rotation);
    }
    transform->position = htch__vec3_add(position, transform->position);
}

htch_transform htch__transform_combine(const htch_transform *parent, const htch_transform *local) {
    const htch_quat rotation = or_identity(parent->rotation);
    const htch_vec3 offset = rotate(rotation, times(parent->scale, local->position));
    return (htch_transform){
        .position = htch__vec3_add(parent->position, offset),
        .rotation = multiply(rotation, or_identity(local->rotation)),
        .scale = times(parent->scale, local->scale),
    };
}

bool htch__transform_relative(const htch_transform *parent, const htch_transform *global,
                              htch_transform *local) {
    const htch_vec3 scale = parent->scale;
    if (!isnormal(scale.x) || !isnormal(scale.y) || !isnormal(scale.z)) {
        return false;
    }
    const htch_quat rotation = or_identity(parent->rotation);
    const htch_quat inverse = {-rotation.x, -rotation.y, -rotation.z, rotation.w};
    const htch_vec3 offset = htch__vec3_add(global->position, scaled(parent->position, -1));
    *local = (htch_transform){
        .position = divided(rotate(inverse, offset), scale),
        .rotation = multiply(inverse, or_identity(global->rotation)),
        .scale = divided(global->scale, scale),
    };
    return true;
}
