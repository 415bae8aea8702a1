/* JSON Schema, draft 7, for what prefabs and scenes have in common. Each function adds members to
 * the JSON object that is open in `out`. */
#ifndef HTCH_PREFAB_JSON_SCHEMA_H
#define HTCH_PREFAB_JSON_SCHEMA_H

#include "base/buffer.h"
#include "prefab/component.h"
#include "prefab/policy.h"

/* Adds fixed members, in which single quotes stand for double ones. */
void htch__json_schema_add(byte_buffer *out, const char *members);
/* Opens a member that is an object, and closes it. */
void htch__json_schema_open(byte_buffer *out, const char *name);
void htch__json_schema_close(byte_buffer *out);

typedef struct schema_world {
    const component_registry *components;
    bool ignore_unknown_components;
    htch_policy policy; /* what a prefab's pool has unless it says otherwise */
} schema_world;

/* Describes a "components" object: a prefab's, or one that overrides a prefab's values. */
void htch__json_schema_components(byte_buffer *out, const schema_world *world, bool is_override);
/* The same for a "transform". */
void htch__json_schema_transform(byte_buffer *out, bool is_override);
/* Describes a prefab or a child in one. It must stand at "#/definitions/prefab". */
void htch__json_schema_prefab(byte_buffer *out, const schema_world *world);

/* Patterns for a string that refers to a prefab: one that may be deferred, and one that may not. */
#define SCHEMA_PREFAB_EXTENSION "\\\\.[Pp][Rr][Ee][Ff][Aa][Bb](\\\\.[Jj][Ss][Oo][Nn])?$"
#define SCHEMA_POOL_PATTERN "'pattern': '^@([^@].*)?" SCHEMA_PREFAB_EXTENSION "'"
#define SCHEMA_LINK_PATTERN "'pattern': '^@([^@?].*)?" SCHEMA_PREFAB_EXTENSION "'"

#define SCHEMA_COUNT "'type': ['integer', 'null'], 'minimum': 0, 'maximum': 4294967295"
#define SCHEMA_TIME "'anyOf': [{'type': ['number', 'null'], 'minimum': 0}, {'const': 'never'}]"
#define SCHEMA_FLAG "'type': ['boolean', 'null']"

#endif
