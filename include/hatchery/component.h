/** @file
 * Components: the game's own structs, which prefabs fill.
 */
#ifndef HATCHERY_COMPONENT_H
#define HATCHERY_COMPONENT_H

#include <hatchery/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum htch_field_type {
    HTCH_FIELD_BOOL = 1,
    HTCH_FIELD_I8,
    HTCH_FIELD_I16,
    HTCH_FIELD_I32,
    HTCH_FIELD_I64,
    HTCH_FIELD_U8,
    HTCH_FIELD_U16,
    HTCH_FIELD_U32,
    HTCH_FIELD_U64,
    HTCH_FIELD_F32,
    HTCH_FIELD_F64,
    HTCH_FIELD_STRING,   /**< A `const char *`, good until the object's `on_destroy` returns. */
    HTCH_FIELD_ENUM,     /**< An integer of 1, 2, 4 or 8 bytes, written by name. */
    HTCH_FIELD_COLOR,    /**< Four uint8_t, written "#rrggbb" or "#rrggbbaa". */
    HTCH_FIELD_ASSET,    /**< An htch_asset, written "@key". */
    HTCH_FIELD_POOL,     /**< An htch_pool, written "@key.prefab" or "@?key.prefab". */
    HTCH_FIELD_KEPT,     /**< Whatever `on_create` made: not in the file, not reset on reuse. */
    HTCH_FIELD_LIST,     /**< An htch_items, written as an array. It needs htch_field_describe(). */
    HTCH_FIELD_INSTANCE, /**< An htch_instance, written "#" or "#/child". */
} htch_field_type;

/** A list's items. They are read-only, shared by all instances, and last as a string does. */
typedef struct htch_items {
    const void *items;
    size_t count;
} htch_items;

typedef struct htch_field {
    const char *name; /**< "a.b" is a nested object in the file. */
    size_t offset, size;
    htch_field_type type;
    uint32_t count;           /**< `size` must be exactly `count` values of `type`. */
    const char *const *names; /**< An enum's, NULL-terminated. */
} htch_field;

/* clang-format off */
#define HTCH_MEMBER_(T, m) #m, offsetof(T, m), sizeof(((T *)0)->m)
/** Describes the member `m` of the struct `T`. */
#define HTCH_FIELD(T, m, type) {HTCH_MEMBER_(T, m), type, 1, NULL}
#define HTCH_ARRAY_FIELD(T, m, type, count) {HTCH_MEMBER_(T, m), type, count, NULL}
#define HTCH_ENUM_FIELD(T, m, names) {HTCH_MEMBER_(T, m), HTCH_FIELD_ENUM, 1, names}
#define HTCH_KEPT_FIELD(T, m) {HTCH_MEMBER_(T, m), HTCH_FIELD_KEPT, 1, NULL}
/* clang-format on */

/** Why an instance despawned. */
typedef enum htch_reason {
    HTCH_REASON_NONE = 0,
    HTCH_REASON_CALL,
    HTCH_REASON_TIMER,
    HTCH_REASON_PARENT,
    HTCH_REASON_RECYCLED,
    HTCH_REASON_TEARDOWN, /**< Its group, its pool or everything was despawned. */
    HTCH_REASON_SHUTDOWN,
    HTCH_REASON_DISCONNECT,
} htch_reason;

typedef struct htch_hook_event {
    htch_world *world;
    htch_pool pool;
    htch_instance instance; /**< None in `on_create` and `on_destroy`. */
    void *data;             /**< This component of this object. */
    htch_reason reason;     /**< In `on_despawn`. */
    bool restored;          /**< In `on_spawn`: it comes from a save, in which it was active. */
} htch_hook_event;

/** Returns another component of the hook's object, or NULL if it has none. The pool owns it.
 * `event` must be the pointer that the hook was given. Call from: that hook. */
HTCH_API void *htch_hook_sibling(const htch_hook_event *event, htch_component component);

typedef struct htch_component_desc {
    const char *name;   /**< As prefab files write it. */
    size_t size, align; /**< Size 0 is a tag. Give `align` if it is more than that of malloc. */
    const htch_field *fields;
    size_t field_count;
    const void *defaults; /**< `size` bytes, for what a prefab leaves out. Default: zeros. */
    bool replicated;      /**< A server sends its boolean, number, enum and colour fields. */
    /** Once per object. It may write only kept fields. Return htch_fail() to fail the spawn. */
    bool (*on_create)(const htch_hook_event *event, void *user);
    /** Once per life, in order of registration. */
    void (*on_spawn)(const htch_hook_event *event, void *user);
    /** Once for each `on_spawn`, in reverse order. */
    void (*on_despawn)(const htch_hook_event *event, void *user);
    /** Once for each `on_create` that succeeded, in reverse order. */
    void (*on_destroy)(const htch_hook_event *event, void *user);
    void *user;
} htch_component_desc;

/** Teaches the world a component, for the pools that load from now on. `*out` names it for the
 * world's life. Returns HTCH_EXISTS for a name already taken, and HTCH_INVALID for fields that do
 * not fit the struct. Call from: top level or a callback. */
HTCH_API htch_status htch_component_register(htch_world *world, const htch_component_desc *desc,
                                             htch_component *out);

typedef struct htch_field_desc {
    const char *doc; /**< For editors. */
    /** What an asset field, or a list of plain assets, takes: "texture", which includes sprites,
     * "bytes" or a registered type's name. Default: any. */
    const char *asset_type;
    /** The struct of a list's items, which may have no instance or kept fields. One field with the
     * name "" makes it a list of plain values. */
    size_t item_size;
    const htch_field *item_fields;
    size_t item_field_count;
    const void *item_defaults; /**< `item_size` bytes. Default: zeros. */
    void *reserved_[4];
} htch_field_desc;

/** Says more about a field than its htch_field can, for the pools that load from now on. `name` is
 * the field's, and "waves[].enemies" is a field of a list's items. What the desc leaves zero stays
 * as it was. Returns HTCH_NOT_FOUND for an unknown field, and HTCH_EXISTS for a list whose items
 * have been described before. Call from: top level or a callback. */
HTCH_API htch_status htch_field_describe(htch_world *world, htch_component component,
                                         const char *name, const htch_field_desc *desc);

/** Hands `receive` a JSON Schema, draft 7, for the prefab and scene files of this world, with each
 * field's type, range, names, default and `doc`. `receive` does not run on failure.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_world_schema(htch_world *world, htch_receive_text *receive, void *user);

#ifdef __cplusplus
}
#endif

#endif
