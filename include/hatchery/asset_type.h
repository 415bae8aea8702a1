/** @file
 * A game's own asset types.
 */
#ifndef HATCHERY_ASSET_TYPE_H
#define HATCHERY_ASSET_TYPE_H

#include <hatchery/inspect.h>

#ifdef __cplusplus
extern "C" {
#endif

/** One file being decoded, on a worker. */
typedef struct htch_decode {
    const char *key;
    const void *bytes; /**< Followed by a NUL, and good during the call. */
    size_t size;
    void *data;       /**< The result. */
    size_t data_size; /**< What the result counts for in the memory budget. */
} htch_decode;

typedef struct htch_type_event {
    htch_assets *assets;
    const char *key;
    void *data;
    const htch_asset *dependencies; /**< In the order declared; none for a deferred one. */
    size_t dependency_count;
} htch_type_event;

typedef struct htch_type_desc {
    const char *name;
    const char *const *extensions; /**< Such as `{".ogg", NULL}`. */
    /** Runs on a worker, and may call only htch_decode_depend(), htch_decode_refer() and
     * htch_fail(). False fails the load with HTCH_BAD_DATA. */
    bool (*decode)(htch_decode *job, void *user);
    /** Runs on the owning thread once the dependencies are loaded. False fails the load with
     * HTCH_HOOK_FAILED. */
    bool (*on_load)(const htch_type_event *event, void *user);
    /** Runs only after `on_load` succeeded. */
    void (*on_unload)(const htch_type_event *event, void *user);
    /** Runs once for each decode that succeeded. */
    void (*free_data)(void *data, void *user);
    void *user;
} htch_type_desc;

/** Loads keys with these extensions as this type from now on. Of the extensions that a key has the
 * longest counts, and where that is a built-in one too, this type outranks it. Returns
 * HTCH_EXISTS if the game has registered the name or an extension before.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_type_register(htch_assets *assets, const htch_type_desc *desc);

/** Makes the asset being decoded wait for `key` and hold it. A key that starts with `./` or `../`
 * is relative to the file. Returns HTCH_INVALID for a bad key. Call from: `decode`. */
HTCH_API htch_status htch_decode_depend(htch_decode *job, const char *key);

/** Does the same for a reference of any kind. Each call takes one place in `dependencies`.
 * - A base is a dependency whose reload reloads this asset too. Its old data lasts until then.
 * - A link is a prefab. This asset holds it and all that its links reach, so that htch_spawn()
 * works on it. Those may depend on this asset in turn, and are then gone by its `on_unload`.
 * - A deferred one is not loaded, and is only told to tools.
 *
 * Returns HTCH_INVALID also for a link that is not to a prefab. Call from: `decode`. */
HTCH_API htch_status htch_decode_refer(htch_decode *job, const char *key, htch_reference_kind kind);

/** Returns what `decode` made, which the manager passes to `free_data` when the asset is freed or
 * reloaded; NULL for a built-in type or a stale handle.
 * Call from: top level, a callback or a resource hook. */
HTCH_API void *htch_asset_data(htch_assets *assets, htch_asset asset);

#ifdef __cplusplus
}
#endif

#endif
