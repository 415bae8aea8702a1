/* Position, rotation and scale. Scale is kept apart from rotation, so nothing ever shears. */
#ifndef HTCH_BASE_TRANSFORM_H
#define HTCH_BASE_TRANSFORM_H

#include <hatchery/instance.h>

static inline bool htch__quat_is_zero(htch_quat q) {
    return q.x == 0 && q.y == 0 && q.z == 0 && q.w == 0;
}

static inline htch_vec3 htch__vec3_add(htch_vec3 a, htch_vec3 b) {
    return (htch_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

/* Puts a prefab's transform where a spawn asks. An all-zero rotation is none. */
void htch__transform_place(htch_transform *transform, htch_vec3 position, htch_quat rotation);
/* The transform of `local` in the space that `parent` is in. */
htch_transform htch__transform_combine(const htch_transform *parent, const htch_transform *local);
/* The reverse of that. False if the parent's scale is zero, or too near it. */
bool htch__transform_relative(const htch_transform *parent, const htch_transform *global,
                              htch_transform *local);

#endif
