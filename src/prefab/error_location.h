/* Says where in a document a fault is: "file:line:column: children.trail.pool.max: ". Values do not
 * know their paths, so these search `root` for them, which only a failure pays for. */
#ifndef HTCH_PREFAB_ERROR_LOCATION_H
#define HTCH_PREFAB_ERROR_LOCATION_H

#include "base/error.h"
#include "codec/json/value.h"

/* Each puts a place and a JSON path in front of the last error: the value's, or its name's. */
void htch__locate_value(const value *root, const value *culprit);
void htch__locate_name(const value *root, const value *member);

/* `return BAD_VALUE(root, culprit, "...")`, in the manner of FAILURE. */
#define BAD_VALUE(root, culprit, ...)                                                              \
    (htch__error_set(__VA_ARGS__), htch__locate_value(root, culprit), HTCH_BAD_DATA)
#define BAD_NAME(root, member, ...)                                                                \
    (htch__error_set(__VA_ARGS__), htch__locate_name(root, member), HTCH_BAD_DATA)

/* Both return HTCH_BAD_DATA. `known` ends with NULL. */
htch_status htch__wrong_type(const value *root, const value *culprit, const char *expected);
htch_status htch__unknown_key(const value *root, const value *member, const char *const *known);

#endif
