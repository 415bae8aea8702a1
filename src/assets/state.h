/* The asset manager's state, which all of this folder shares.
 *
 * A request becomes a waiter on an entry, which the cache has or the loader starts. Workers take an
 * entry through its rounds and follow its references. All that the game can see, from an upload to
 * a completion, waits among the workers' results for an update, in order of priority.
 *
 * One lock guards the entries and every group below that does not say otherwise. Public functions
 * and those of subscriber.h take it; every other function of this folder expects it to be held. It
 * is let go around the disk and the game's hooks, and a function that does so says that it "may
 * unlock". It is recursive, so that a subscriber can call back while it is held. */
#ifndef HTCH_ASSETS_STATE_H
#define HTCH_ASSETS_STATE_H

#include <stdatomic.h>
#include <uv.h>

#include "assets/file_index.h"
#include "assets/handles.h"
#include "assets/kind.h"
#include "assets/subscriber.h"
#include "base/scheduler.h"
#include "files/file_system.h"
#include "os/block_cache.h"
#include "os/guarded_allocator.h"
#include "os/workers.h"

/* Above any priority that a game can give. */
#define PRIORITY_BLOCKING INT64_MAX

typedef enum manager_phase {
    PHASE_RUNNING,
    PHASE_SHUTTING_DOWN,
    PHASE_FREEING, /* the end of shutdown, when every asset goes */
} manager_phase;

typedef struct cache_state {
    string_table entries; /* by cache key */
    list_node loaded;     /* every loaded entry that the game can see */
    list_node unheld;     /* least recently used first; also those that only a cycle may hold */
    list_node free_queue; /* loaded and unheld, to be freed soon */
    list_node discarded;
    size_t loaded_count, bytes, pool_bytes;
    size_t arrived_bytes; /* loaded since the last update, and not yet made room for */
    size_t heap_bytes_freed;
    uint64_t uses;
    bool frees_all_unheld; /* set while a sweep or shutdown frees an asset */
    bool pools_may_help;   /* false once no world had a pool to release for the budget */
    bool has_warned_of_budget;
    work_item trim_work;
    bool is_trimming;
} cache_state;

typedef struct loader_state {
    list_node followed;    /* loads that have followed references, the latest last */
    list_node to_refollow; /* those of them that a change of source has overtaken */
    list_node held_reads;
    uint64_t held_at; /* when on_read last held one, by uv_hrtime */
    bool is_blocking; /* the game is inside htch_load */
    size_t waiter_count, loading_count;
    load_progress progress;
    uint64_t tickets, walks, entry_count;
    atomic_uint_least64_t files_read;
    htch_status (*on_read)(const char *key, void *user);
    void *on_read_user;
    void (*ask_to_read)(work_item *item); /* runs on_read for a load; set along with it */
} loader_state;

typedef struct cycle_state {
    /* Each load that waits by way of a link is in one of these. */
    list_node unchecked, checked;
    work_item check; /* finds the cycles that are stuck or unwanted, on the owning thread */
} cycle_state;

typedef struct preload_state {
    list_node unfollowed;   /* preloaded entries whose links are known */
    asset_entry *following; /* the one that a worker is at; NULL once its preload has ended */
    work_item work;
    work_rank rank;
    bool is_active;
} preload_state;

/* The owning thread's alone, but for `held_over`. */
typedef struct request_state {
    handle_table handles;
    list_node outstanding; /* oldest first */
    list_node held_over;   /* finished, but made during this update */
    uint64_t next_serial, completed_count;
    uint64_t update_serial; /* requests from this one on were made during the update */
} request_state;

typedef struct sweep_state {
    int64_t weight;
    double last_time;
    bool is_wanted, is_running;
    uint64_t count, begun_in_update;
} sweep_state;

typedef struct reload_state {
    list_node stale;  /* entries that a refresh would reload */
    list_node failed; /* entries whose reload any change may mend */
    list_node parked; /* reloads that wait for a subscriber */
    size_t pending;   /* reloads, and the check of files while it is active */
    bool is_refreshing, is_checking;
    /* Rises when an entry may have become outdated, or current again. It is read with no lock. */
    atomic_uint_least64_t changes;
    uint64_t retry_count; /* how often `failed` was retried */
    work_item check_work;
    void (*advance)(work_item *item); /* takes a reload a step further, on the owning thread */
} reload_state;

/* How the game's loop hears that there is work. */
typedef struct wake_state {
    uv_mutex_t lock; /* guards the callback, and is held while that runs */
    void (*callback)(void *user);
    void *user;
    loop_driver *driver; /* NULL without a host's loop */
    loop_client client;
    bool is_awake; /* an update is under way or has been asked for */
} wake_state;

typedef struct stream_state {
    uv_mutex_t lock; /* guards the list alone, so that closing a stream waits for no load */
    list_node open;
    bool is_asking; /* on_read is running for a stream; the owning thread's alone */
} stream_state;

/* Only the owning thread changes `recorder`, so it can read that with no lock. */
typedef struct tracing_state {
    trace_recorder *recorder; /* NULL while there is no trace */
    char *path;
    size_t asset_bytes, pool_bytes; /* as the trace last said */
    int error;                      /* of the write that ended the last trace, until it is told */
} tracing_state;

struct htch_assets {
    htch_assets_desc desc; /* with the defaults filled in */
    htch_limits limits;
    guarded_allocator guard;
    block_cache *blocks;             /* NULL if the game has an allocator of its own */
    const htch_allocator *allocator; /* the guard's, or that of `blocks` */
    file_system *files;
    worker_pool *workers;
    const asset_kind *prefab_kind;

    /* The owning thread's alone. */
    call_guard call_guard;
    list_node subscribers;
    uint32_t subscription_count;
    handle_table asset_handles;
    file_source *described_file; /* behind the last htch_file_info */
    work_schedule schedule;
    double update_time;   /* when the present update began */
    double wait_deadline; /* by uv_hrtime, in seconds */
    bool is_waiting;      /* the present update is a wait's */
    request_state requests;

    uv_mutex_t lock;
    size_t lock_depth;
    manager_phase phase;
    uint64_t update_count;
    struct custom_type *custom_types;
    atomic_bool leaves_links_unloaded; /* those of custom types */
    byte_buffer texture_extensions;    /* those that the game added, each with its NUL */
    file_index index;
    cache_state cache;
    loader_state loader;
    cycle_state cycles;
    preload_state preloads;
    sweep_state sweep;
    reload_state reloads;
    wake_state wake;
    tracing_state tracing;
    stream_state streams;
};

/* What every public function begins with: `assets` is not NULL, and the call guard allows the call.
 */
htch_status htch__assets_admit(const htch_assets *assets, call_kind kind, const char *function);
/* The same, for a call that is refused once shutdown has begun. */
htch_status htch__assets_admit_running(const htch_assets *assets, call_kind kind,
                                       const char *function);

void htch__assets_lock(htch_assets *assets);
/* Also wakes the game's loop, if there is now work for an update and it has not been told. */
void htch__assets_unlock(htch_assets *assets);

/* Whether an update would have something to do now, leaving aside a sweep that time makes due. */
bool htch__assets_has_work(htch_assets *assets);

/* Runs one of the desc's callbacks, which may be NULL. Call it unlocked. */
void htch__assets_call(htch_assets *assets, void (*callback)(void *user));

/* Work that starts now goes after all that was asked for earlier at this priority. */
static inline work_rank htch__next_rank(htch_assets *assets, int64_t priority) {
    return (work_rank){priority, assets->loader.tickets++};
}

static inline bool htch__is_over_budget(const htch_assets *assets) {
    return assets->cache.bytes + assets->cache.pool_bytes > assets->desc.memory_budget;
}

static inline bool htch__is_loading_anything(const htch_assets *assets) {
    return assets->loader.progress.started != assets->loader.progress.finished;
}

/* Freed blocks are kept only while there are loads to use them. */
static inline bool htch__has_needless_blocks(const htch_assets *assets) {
    return htch__blocks_are_in_use(assets->blocks) && !htch__is_loading_anything(assets);
}

/* Whether a stale asset is reloaded behind its handle, and not replaced by the next request. */
static inline bool htch__reloads_in_place(const htch_assets *assets) {
    return assets->desc.watch || assets->reloads.is_refreshing;
}

#endif
