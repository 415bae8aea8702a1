/* Position, rotation and scale, alone and through a chain of parents. */
#ifndef HTCH_BASE_TRANSFORM_H
#define HTCH_BASE_TRANSFORM_H

#include <hatchery/instance.h>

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
