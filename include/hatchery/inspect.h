/** @file
 * What tools need to know of files and assets. A game can do without it.
 */
#ifndef HATCHERY_INSPECT_H
#define HATCHERY_INSPECT_H

#include <hatchery/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Its strings are good until the next htch_file_get_info() on the same manager. */
typedef struct htch_file_info {
    const char *key;   /**< In the file's own spelling. */
    const char *mount; /**< The path of the mount that wins; NULL for a file from htch_put(). */
    uint64_t size;     /**< Unpacked. */
} htch_file_info;

/** Finds the file behind `key` without reading it; a sprite's file is its sheet. Returns
 * HTCH_NOT_FOUND if there is none. Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_file_get_info(htch_assets *assets, const char *key, htch_file_info *out);

/** Reads the file behind `key` now, on this thread and past the cache, and hands it whole to
 * `receive`, which does not run on failure. The bytes are good during that call.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_file_read(htch_assets *assets, const char *key,
                                    void (*receive)(const void *bytes, size_t size, void *user),
                                    void *user);

/** Returns the CRC-32 of zip and PNG. `crc` is 0, or the result for the bytes that came before.
 * Call from: any thread. */
HTCH_API uint32_t htch_crc32(uint32_t crc, const void *bytes, size_t size);

/** Returns what `key` loads as, whether or not its file exists: "prefab", "texture", "sprite",
 * "bytes" or a registered type's name; NULL for a bad key. The manager owns the text.
 * Call from: top level, a callback or a resource hook. */
HTCH_API const char *htch_key_type(htch_assets *assets, const char *key);

typedef struct htch_asset_info {
    const char *type;   /**< As htch_key_type() gives it. */
    uint64_t file_size; /**< Of the file that it was loaded from. */
    size_t memory;      /**< Its own and its file's, without its dependencies and bases. */
} htch_asset_info;

/** Returns facts about a loaded asset, all zero for a stale handle.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_asset_info htch_asset_get_info(htch_assets *assets, htch_asset asset);

/** Visits a message for each likely mistake in an asset that loaded nevertheless: an image's EXIF
 * orientation, or a sprite's image that has another size than its sheet says or seems to belong to
 * another sheet. A message is good during its visit, and does not name the asset. Returns
 * HTCH_STALE for a stale handle. Call from: top level or a callback. */
HTCH_API htch_status htch_asset_warnings(htch_assets *assets, htch_asset asset,
                                         void (*visit)(const char *message, void *user),
                                         void *user);

typedef enum htch_reference_kind {
    HTCH_REFERENCE_DEPENDENCY = 1, /**< Loaded with the asset, and held by it. */
    HTCH_REFERENCE_BASE,           /**< Of a prefab, read as a document only. */
    HTCH_REFERENCE_LINK,           /**< A prefab that a component names, or a related sheet. */
    HTCH_REFERENCE_DEFERRED,       /**< Written "@?key": checked and packed, but never loaded. */
} htch_reference_kind;

/** Its strings are good during the visit. */
typedef struct htch_reference {
    htch_reference_kind kind;
    const char *written;   /**< As it stands in the file. */
    const char *key;       /**< From the root, in the letter case in which it was written. */
    const char *file;      /**< The key of the file that holds it, which may be a base. */
    uint32_t line, column; /**< From 1; 0 where there is no place. */
    /** How its load went. HTCH_NOT_LOADED: it was not followed, because it is deferred or a
     * prefab's link, or because a base is broken. */
    htch_status status;
    const char *error; /**< Why its load failed, as a load of `key` would say it; else NULL. */
    size_t memory;     /**< Of what it loaded, as in htch_asset_info. */
} htch_reference;

/** Loads `key` into the cache as htch_load() does, and visits its references: first its bases and
 * theirs, then its dependencies and links in the order declared. It does so also when the load
 * fails, so that every broken reference is seen, and then returns the load's status. The references
 * of a dependency or a link are not visited: inspect that key in turn. Call from: top level. */
HTCH_API htch_status htch_inspect(htch_assets *assets, const char *key,
                                  void (*visit)(const htch_reference *reference, void *user),
                                  void *user);

/** For a tool that inspects every key in turn. From now on a link that `decode` declares is only
 * named, as a prefab's is: it is not loaded, and its place in `dependencies` holds none. Otherwise
 * one broken file has each asset that links to it load all the others again.
 * Call from: top level. */
HTCH_API htch_status htch_inspect_leave_links_unloaded(htch_assets *assets);

/** Hands a loaded prefab, merged with its bases, to `receive` as JSON with sorted keys. The text is
 * followed by a NUL and good during that call. Returns HTCH_INVALID for another kind of asset.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_prefab_json(htch_assets *assets, htch_asset asset,
                                      void (*receive)(const char *text, size_t size, void *user),
                                      void *user);

/** Its strings are good during the visit. */
typedef struct htch_fault {
    htch_status status;
    const char *file;      /**< The key of the file that has it, which may be a base. */
    uint32_t line, column; /**< From 1; 0 where there is no place. */
    const char *message;   /**< Without the file and the place. */
} htch_fault;

/** Both callbacks may be NULL, and may make only the calls that a resource hook may. */
typedef struct htch_check_desc {
    /** Runs for each fault, in order of file and place. */
    void (*on_fault)(const htch_fault *fault, void *user);
    /** Runs for each reference that could be read, also in a file that has faults. Only a base is
     * followed, and has a status of its own. */
    void (*on_reference)(const htch_reference *reference, void *user);
    void *user;
    void *reserved_[4]; /**< Leave it zero. */
} htch_check_desc;

/** Finds all that would fail the load of a prefab's pool, or the spawn of a scene into `world` if
 * it were empty, and not only the first. It reads the files now, and loads and spawns nothing. What
 * the file refers to is not checked: inspect or check those keys in turn. `desc` may be NULL.
 * Returns the status of the first fault, or of a base that cannot be read; or HTCH_INVALID for JSON
 * that is neither a prefab nor a scene. Call from: top level or a callback. */
HTCH_API htch_status htch_check(htch_world *world, const char *key, const htch_check_desc *desc);

/** Lets a program that has no window or device run a game's own registration, as htch_tool_main()
 * does. The types and components that are registered from now on, with this world's manager or any
 * of its worlds, never run their hooks; `decode` and `free_data` still run. This world ignores
 * unknown components at least until its first one is registered. Call from: top level. */
HTCH_API htch_status htch_world_enter_tool_mode(htch_world *world);

#ifdef __cplusplus
}
#endif

#endif
