/* The strings that stand for something else: "@key" is a file, "@?key" is a file that is not to be
 * loaded yet, and in an instance field "#name/child" is an instance. "@@" starts plain text. */
#ifndef HTCH_PREFAB_REFERENCE_TEXT_H
#define HTCH_PREFAB_REFERENCE_TEXT_H

#include "codec/json/value.h"
#include "files/key.h"

struct file_system;

typedef struct file_reference {
    bool is_deferred;
    bool names_prefab;
    clean_key key; /* from the root */
} file_reference;

/* Whether `text` is a string that starts with "@", but not with "@@". */
bool htch__is_reference(const value *text);

/* Reads such a string, relative to the file that holds it. "@?key" is an ordinary reference if
 * `files` has a file called "?key", or is NULL. A message gives only the cause. Any thread may call
 * it. */
htch_status htch__reference_read(struct file_system *files, const value *text, file_reference *out);

typedef struct instance_reference {
    value_string name; /* not followed by a NUL; empty for the instance that is being described */
    const char *path;  /* of a node under it, such as "turret/barrel", or "" */
} instance_reference;

/* False unless `text` is a string that starts with "#". */
bool htch__instance_reference_read(const value *text, instance_reference *out);

#endif
