/* The "pool" and "transform" of a prefab. */
#ifndef HTCH_PREFAB_SETTINGS_H
#define HTCH_PREFAB_SETTINGS_H

#include "prefab/prefab.h"

/* Fills the policy and the transform of `out` from `node`, which is `root` or a child in it. A null
 * is a setting not given. */
htch_status htch__settings_read(const value *root, const value *node, prefab_node *out);

/* Fails on a member of `object` that is not "$schema" or in `known`, which ends with NULL. */
htch_status htch__check_keys(const value *root, const value *object, const char *const *known);

/* The member called `name`, unless it is absent or null. */
const value *htch__given_member(const value *object, const char *name);

#endif
