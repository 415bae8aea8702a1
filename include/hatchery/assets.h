/** @file
 * The asset manager: mounts, loads and the cache.
 */
#ifndef HATCHERY_ASSETS_H
#define HATCHERY_ASSETS_H

#include <hatchery/base.h>
#include <hatchery/texture.h>

#ifdef __cplusplus
extern "C" {
#endif

struct uv_loop_s;

/** What becomes of a texture's pixels. */
typedef enum htch_pixels {
    HTCH_PIXELS_KEEP = 0,
    HTCH_PIXELS_DISCARD, /**< Freed after `on_texture_load`. */
    HTCH_PIXELS_SKIP,    /**< Never decoded: only the size is read. */
} htch_pixels;

/** Past a limit comes HTCH_TOO_LARGE, before the memory is allocated. */
typedef struct htch_limits {
    size_t file_size;         /**< One file, unpacked. Default 1 GiB. */
    size_t json_size;         /**< One JSON or XML file, or a merged prefab. Default 16 MiB. */
    uint32_t archive_entries; /**< Entries in one mount. Default 1,000,000. */
    uint32_t texture_side;    /**< Default 16,384. */
} htch_limits;

typedef struct htch_assets_desc {
    struct uv_loop_s *loop; /**< Runs updates as loads need them. Default: the game calls update. */
    int workers;            /**< Default: cores - 1, from 2 to 8. */
    double update_budget;   /**< Real time for an update's deferrable work. Default 0.002. */
    size_t memory_budget;   /**< For assets and pools together. Default: none. */
    int sweep_weight;       /**< The weight that starts a sweep. Default 10. */
    double sweep_interval;  /**< Real time between sweeps. Default 300. */
    bool watch;             /**< Hot reload. */
    htch_pixels pixels;
    /** Uploads a texture. Return htch_fail() to fail its load. */
    bool (*on_texture_load)(htch_texture *texture, const char *key, void *user);
    /** Runs once for each texture that loaded. */
    void (*on_texture_unload)(htch_texture *texture, const char *key, void *user);
    /** New data stands behind `asset`. The old data is freed when this returns. */
    void (*on_reload)(htch_asset asset, const char *key, void *user);
    /** A sweep has freed every asset that nobody holds. */
    void (*on_sweep)(void *user);
    /** In shutdown: the worlds are empty, and the assets are still there. */
    void (*on_dispose)(void *user);
    /** Default: errors and warnings go to stderr. */
    void (*log)(htch_log_level level, const char *message, void *user);
    /** Real time. Default: uv_hrtime. */
    double (*clock)(void *user);
    void *user;
    const htch_allocator *allocator;
    const htch_limits *limits;
} htch_assets_desc;

/** Makes an asset manager and starts its workers. The caller owns `*out`, which is NULL on failure,
 * and frees it with htch_assets_destroy(). Call from: the thread that will own it. */
HTCH_API htch_status htch_assets_create(const htch_assets_desc *desc, htch_assets **out);

/** Shuts down in order: pending requests complete with HTCH_SHUT_DOWN, every world is emptied,
 * `on_dispose` runs, assets are freed, archives close. Each world must still be destroyed. Returns
 * HTCH_INVALID for NULL, which is harmless.
 * Call from: top level, which includes a libuv callback of the host's. */
HTCH_API htch_status htch_assets_destroy(htch_assets *assets);

/** Finishes loads within the budget and runs their completions. htch_update() does this too.
 * Returns HTCH_OK or HTCH_INVALID. Call from: top level. */
HTCH_API htch_status htch_assets_update(htch_assets *assets);

/** Updates with no budget until the loads asked for so far, and known reloads, have completed, or
 * returns HTCH_TIMED_OUT. `timeout` may be HTCH_FOREVER. Call from: top level. */
HTCH_API htch_status htch_assets_wait(htch_assets *assets, double timeout);

/** Changes `update_budget`: 0 is the default, HTCH_FOREVER is none, and a negative one is
 * HTCH_INVALID. Call from: top level or a callback. */
HTCH_API htch_status htch_assets_set_update_budget(htch_assets *assets, double budget);

/** Changes `memory_budget`; 0 is none. Updates then free what is over it.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_assets_set_memory_budget(htch_assets *assets, size_t bytes);

/** Returns the real seconds until an update would have work: 0 if it has some now, and HTCH_FOREVER
 * if none is foreseen or on misuse. It may be early, but never late.
 * Call from: top level, a callback or a resource hook. */
HTCH_API double htch_assets_next_due(htch_assets *assets);

/** Has `wake` run when work arrives that htch_assets_next_due() could not foresee; NULL stops that.
 * It runs on any thread, also inside the library's calls, and may only signal the game's loop. Once
 * this returns, an earlier `wake` has ended and does not run again.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_assets_set_wake(htch_assets *assets, void (*wake)(void *user),
                                          void *user);

/** For a game's tests: `on_read` runs before each file that a load reads or a stream opens; NULL
 * stops that. It runs in an update, a blocking load or htch_stream_open(), as a resource hook.
 * HTCH_OK lets the read go on, HTCH_NOT_LOADED holds it until a later update asks again, and any
 * other status fails it. A blocking load or an open fails where it would be held. Call from: top
 * level or a callback. */
HTCH_API htch_status htch_assets_on_read(htch_assets *assets,
                                         htch_status (*on_read)(const char *key, void *user),
                                         void *user);

/** Does once what `watch` does: reloads every loaded asset and pool whose source has changed. The
 * reloads end in later updates, and waits and htch_progress() cover them.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_assets_refresh(htch_assets *assets);

/** Adds to the sweep weight; an update sweeps once it has reached `sweep_weight`. A negative weight
 * is HTCH_INVALID. Call from: top level or a callback. */
HTCH_API htch_status htch_assets_add_weight(htch_assets *assets, int weight);

/** Frees every asset that nobody holds and calls `on_sweep`. Returns HTCH_OK or HTCH_INVALID.
 * Call from: top level, where it runs now, or a callback, where it is left to an update. */
HTCH_API htch_status htch_assets_sweep(htch_assets *assets);

typedef struct htch_assets_stats {
    size_t loaded, loading; /**< Assets. A base or a sheet is not one. */
    size_t bytes;           /**< Of the assets' data, with their bases and sheets. */
    uint64_t files_read, sweeps;
} htch_assets_stats;

/** Returns the cache's counts, all zero on misuse.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_assets_stats htch_assets_get_stats(htch_assets *assets);

typedef struct htch_mount_desc {
    const char *at;    /**< Key prefix under which the files appear. */
    const char *root;  /**< Folder inside the archive to mount. */
    const void *bytes; /**< An archive in memory, borrowed until destroy; `path` only names it. */
    size_t size;
} htch_mount_desc;

/** Mounts a folder or an archive over the earlier ones. An archive's format is told by its content.
 * Returns HTCH_NOT_FOUND, HTCH_BAD_DATA or HTCH_UNSUPPORTED for one that cannot be read.
 * Call from: top level or a callback. */
HTCH_API htch_status htch_mount(htch_assets *assets, const char *path, const htch_mount_desc *desc);

/** Removes the mount made with this `path`, or returns HTCH_NOT_FOUND. Reads under way finish, and
 * loaded assets stay. Call from: top level or a callback. */
HTCH_API htch_status htch_unmount(htch_assets *assets, const char *path);

/** Has symbolic links in mounted folders followed, wherever they lead; by default they are errors.
 * Like a mount, this can change a key's source. Call from: top level or a callback. */
HTCH_API htch_status htch_assets_set_follow_links(htch_assets *assets, bool follow);

/** Copies `bytes` as the file `key`, over every mount and any earlier put. Returns HTCH_INVALID for
 * a bad key. Call from: top level or a callback. */
HTCH_API htch_status htch_put(htch_assets *assets, const char *key, const void *bytes, size_t size);

/** Undoes htch_put(), so that the key leads to a mount's file again, or to none. Returns
 * HTCH_NOT_FOUND if the key was not put. Call from: top level or a callback. */
HTCH_API htch_status htch_unput(htch_assets *assets, const char *key);

/** Visits the keys that match, sorted, until `visit` returns false. `pattern` takes `*`, `?` and
 * `**`; NULL is everything. A key is good during its visit. No match is still HTCH_OK.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_list(htch_assets *assets, const char *pattern,
                               bool (*visit)(const char *key, void *user), void *user);

/** Its strings are good during the completion. */
typedef struct htch_load_event {
    htch_assets *assets;
    const char *key; /**< As it was asked for. */
    htch_status status;
    const char *error; /**< NULL on success. */
    htch_asset asset;  /**< On success the game holds one reference. */
} htch_load_event;

typedef struct htch_load_desc {
    /** Without one, the load only fills the cache, and a failure is logged. */
    void (*on_complete)(const htch_load_event *event, void *user);
    void *user;
    int priority; /**< Higher goes first. */
} htch_load_desc;

/** Loads `key` and its dependencies on the workers. HTCH_OK promises exactly one completion, never
 * inside this call; an error promises none. `*out` is for htch_load_cancel(), and needs no release.
 * The asset that a completion is given needs htch_asset_release().
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_load_async(htch_assets *assets, const char *key,
                                     const htch_load_desc *desc, htch_request *out);

/** Cancels a load, whose completion comes later with HTCH_CANCELLED. Returns HTCH_STALE for one
 * that has completed or was cancelled. Call from: top level or a callback. */
HTCH_API htch_status htch_load_cancel(htch_assets *assets, htch_request request);

/** Loads `key`, blocks until it is done and returns its status. The game holds one reference to
 * `*out`, until htch_asset_release(); with a NULL `out` the load only fills the cache. It finishes
 * only what `key` needs, and runs no request's completion. Call from: top level. */
HTCH_API htch_status htch_load(htch_assets *assets, const char *key, htch_asset *out);

/** Returns whether `key` is in the cache with all its dependencies.
 * Call from: top level, a callback or a resource hook. */
HTCH_API bool htch_is_loaded(htch_assets *assets, const char *key);

/** Returns the asset that a load of `key` would give at once, or none. It loads nothing and adds no
 * reference. Call from: top level, a callback or a resource hook. */
HTCH_API htch_asset htch_asset_find(htch_assets *assets, const char *key);

/** Writes at most `capacity` of the assets that the stats count as loaded, the earliest first, and
 * returns how many there are. It adds no reference. With a capacity of 0, `out` may be NULL.
 * Call from: top level, a callback or a resource hook. */
HTCH_API size_t htch_assets_loaded(htch_assets *assets, htch_asset *out, size_t capacity);

/** Adds a reference that the game must release, or returns HTCH_STALE.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_asset_retain(htch_assets *assets, htch_asset asset);

/** Drops one of the game's references, or returns HTCH_INVALID if it holds none. The asset stays
 * cached until a sweep or the budget frees it.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_asset_release(htch_assets *assets, htch_asset asset);

/** Hands `receive` a few lines for people to read: each chain of holders that keeps the asset in
 * memory, in every world, or else what will free it. The wording may change between releases.
 * Returns HTCH_STALE for an asset that has been freed.
 * Call from: top level, a callback or a resource hook. */
HTCH_API htch_status htch_asset_why(htch_assets *assets, htch_asset asset,
                                    htch_receive_text *receive, void *user);

/** Returns the key in its file's own spelling, which the manager owns until the asset is freed;
 * NULL if stale. Call from: top level, a callback or a resource hook. */
HTCH_API const char *htch_asset_key(htch_assets *assets, htch_asset asset);

/** Returns a plain file's bytes, followed by a NUL that `size` (which may be NULL) does not count.
 * The manager owns them, until the asset is freed or reloaded. A stale handle gives NULL.
 * Call from: top level, a callback or a resource hook. */
HTCH_API const void *htch_asset_bytes(htch_assets *assets, htch_asset asset, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
