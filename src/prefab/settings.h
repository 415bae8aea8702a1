/* The "pool" and "transform" of a prefab. */
#ifndef HTCH_PREFAB_SETTINGS_H
#define HTCH_PREFAB_SETTINGS_H

#include "prefab/faults.h"
#include "prefab/prefab.h"

/* Fills the policy and the transform of `out` from `node`, which is `root` or a child in it. A null
 * is a setting not given. `faults` may be NULL, here and below. */
htch_status htch__settings_read(const value *root, const value *node, fault_handler *faults,
                                prefab_node *out);

#define TRANSFORM_MEMBER_COUNT 3

/* The keys of a "transform", ending with NULL, and where each lies in an htch_transform. */
extern const char *const htch__transform_keys[TRANSFORM_MEMBER_COUNT + 1];
extern const byte_span htch__transform_spans[TRANSFORM_MEMBER_COUNT];
extern const htch_transform htch__identity_transform;

/* Reads `member`, which is called "position", "rotation" or "scale", into `out`, as htch_set_json
 * takes it: what htch_get_json wrote comes back with the same bits, and a null is the identity's.
 */
htch_status htch__transform_override(const value *root, const value *member, htch_transform *out);
/* Whether a rotation would be read back as it is. Any other is written as {"exact": [...]}. */
bool htch__rotation_is_unit(htch_quat rotation);
/* Reads "inf", "-inf" or "nan", and is false for anything else. */
bool htch__word_as_real(const value *given, double *out);

/* Whether `name` is "$schema" or in `known`, which ends with NULL. */
bool htch__is_known_key(const char *name, const char *const *known);
/* Fails on a member of `object` that has any other name. */
htch_status htch__check_keys(const value *root, const value *object, const char *const *known,
                             fault_handler *faults);

/* The member called `name`, unless it is absent or null. */
const value *htch__given_member(const value *object, const char *name);

#endif
