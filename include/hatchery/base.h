/** @file
 * Statuses, handles and the conventions of the whole API.
 *
 * In every `*_desc`, zero means "the default" and NULL means "all defaults". Strings and tables in
 * a desc are copied. Times are seconds. An `out` pointer to a handle may be NULL, and is zeroed on
 * failure. A call that fails changes nothing and leaves its reason in htch_last_error().
 *
 * A function that returns a status returns HTCH_OK on success. Besides those that its comment
 * names, it may return HTCH_INVALID for a bad argument, HTCH_NO_MEMORY, HTCH_TOO_LARGE past a
 * limit, and HTCH_SHUT_DOWN once shutdown has begun. One that needs a live instance returns
 * HTCH_STALE if it has ended, and HTCH_NOT_LOADED while it is pending.
 *
 * Keys, paths and descs are only borrowed for the call. A `user` pointer stays the game's, and must
 * be good for as long as its callbacks can run. An event is good during its callback.
 *
 * One thread owns an asset manager and its worlds. Each function says where on that thread it may
 * be called; anywhere else it fails with HTCH_INVALID.
 *
 * - Top level: outside every function that the library calls.
 * - A callback: a completion, `init`, `on_spawn`, `on_despawn`, a visitor, a post, `on_reload`,
 *   `on_sweep`, `on_dispose`, `send` or `on_drop`.
 * - A resource hook: `on_create`, `on_destroy`, or a load or unload hook.
 *
 * `log`, `clock`, `free_data` and the allocator may call nothing.
 */
#ifndef HATCHERY_BASE_H
#define HATCHERY_BASE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(_WIN32) && defined(HTCH_BUILDING_SHARED)
#define HTCH_API __declspec(dllexport)
#elif defined(__ELF__) && defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__)
/* A call through the PLT would add a twentieth to a spawn. */
#define HTCH_API __attribute__((visibility("default"), noplt))
#elif defined(__GNUC__)
#define HTCH_API __attribute__((visibility("default")))
#else
#define HTCH_API
#endif

typedef enum htch_status {
    HTCH_OK = 0,
    HTCH_INVALID = 1, /**< A bad argument, or a call made where it is not allowed. */
    HTCH_NO_MEMORY = 2,
    HTCH_NOT_FOUND = 3,
    HTCH_EXISTS = 4,
    HTCH_STALE = 5, /**< The handle's life has ended. */
    HTCH_NOT_LOADED = 6,
    HTCH_FULL = 7,
    HTCH_CANCELLED = 8,
    HTCH_SHUT_DOWN = 9,
    HTCH_IO_ERROR = 10,
    HTCH_BAD_DATA = 11, /**< A damaged or malformed archive, image, prefab or message. */
    HTCH_UNSUPPORTED = 12,
    HTCH_TOO_LARGE = 13,
    HTCH_TIMED_OUT = 14,
    HTCH_HOOK_FAILED = 15,
} htch_status;

/** A time of zero, where 0 would mean "the default". */
#define HTCH_NOW 1e-9
/** A time that never comes. */
#define HTCH_FOREVER INFINITY
/** A count with no bound. */
#define HTCH_UNLIMITED UINT32_MAX

/** Returns the library's version, such as "0.1.0", as a static string. Call from: any thread. */
HTCH_API const char *htch_version(void);

/** Returns "ok", "not_found", "bad_data" and so on, as a static string. Call from: any thread. */
HTCH_API const char *htch_status_name(htch_status status);

/** Returns this thread's last failed call in words, never NULL. The library owns the text, which
 * is good until the thread's next call. Call from: any thread. */
HTCH_API const char *htch_last_error(void);

/** Gives the reason why `decode` or a hook fails: `return htch_fail("no voices left");`. Copies
 * `why` and returns false. Call from: `decode`, or a hook that returns bool. */
HTCH_API bool htch_fail(const char *why);

/** Gets text that is followed by a NUL and good during the call. It may make only the calls that a
 * resource hook may. */
typedef void htch_receive_text(const char *text, size_t size, void *user);

typedef enum htch_log_level {
    HTCH_LOG_ERROR = 1,
    HTCH_LOG_WARNING,
    HTCH_LOG_INFO,
} htch_log_level;

/** A game's own allocator. It is called from any thread. */
typedef struct htch_allocator {
    /** Returns NULL when out of memory. `size` is never 0, and `align` is a power of two. */
    void *(*alloc)(size_t size, size_t align, void *user);
    /** `memory` is never NULL, and `size` is what `alloc` was asked for. */
    void (*free)(void *memory, size_t size, void *user);
    void *user;
} htch_allocator;

/* Handles are values, and zero is "none". Any value is safe to pass. A handle means something only
 * to the world or asset manager that made it. */

/** A loaded asset. */
typedef struct htch_asset {
    uint64_t id;
} htch_asset;

/** A load that has not completed. */
typedef struct htch_request {
    uint64_t id;
} htch_request;

/** One life of a pooled object, from spawn to despawn. */
typedef struct htch_instance {
    uint64_t id;
} htch_instance;

/** The pool of one prefab key. */
typedef struct htch_pool {
    uint32_t id;
} htch_pool;

/** A registered component. */
typedef struct htch_component {
    uint32_t id;
} htch_component;

/** The asset manager. It works on its own. */
typedef struct htch_assets htch_assets;

/** The pool manager: pools, instances and a clock. */
typedef struct htch_world htch_world;

#ifdef __cplusplus
}
#endif

#endif
