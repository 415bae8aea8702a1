/* The asset manager's state, which all of this folder shares.
 *
 * A request becomes a waiter (waiters.c) on an entry, which the cache finds (cache.c) or the loader
 * starts (loader.c). Updates drive the loader, the waiters and the completions (update.c), and free
 * what nobody holds (collect.c). */
#ifndef HTCH_ASSETS_MANAGER_H
#define HTCH_ASSETS_MANAGER_H

#include <stdatomic.h>

#include "assets/handles.h"
#include "assets/kind.h"
#include "assets/subscriber.h"
#include "base/table.h"
#include "files/file_system.h"
#include "os/block_cache.h"
#include "os/guarded_allocator.h"
#include "os/workers.h"

typedef enum manager_phase {
    PHASE_RUNNING,
    PHASE_SHUTTING_DOWN,
    PHASE_FREEING, /* the end of shutdown, when every asset goes */
} manager_phase;

typedef struct cache_state {
    string_table entries; /* by cache key */
    list_node loaded;     /* every loaded entry but a part, unless it is in `unchecked` */
    list_node unheld;     /* least recently used first */
    list_node doomed;     /* loaded and unheld, to be freed soon */
    list_node discarded;
    size_t loaded_count, bytes, pool_bytes;
    uint64_t uses;
    bool dooms_all_unheld; /* set while a sweep or shutdown frees an asset */
} cache_state;

typedef struct loader_state {
    list_node ready;         /* entries whose references have all settled */
    list_node ready_waiters; /* whose entry has settled */
    size_t waiter_count, loading_count;
    load_progress progress;
    uint64_t tickets, walks;
    atomic_uint_least64_t files_read;
} loader_state;

typedef struct request_state {
    handle_table handles;
    list_node outstanding; /* oldest first */
    list_node finished;    /* their completion is due */
    list_node held_over;   /* finished, but made during this update */
    uint64_t next_serial;
    uint64_t update_serial; /* requests from this one on were made during the update */
} request_state;

typedef struct sweep_state {
    int64_t weight;
    double last_time;
    bool is_wanted, is_running;
    uint64_t count;
} sweep_state;

typedef struct reload_state {
    atomic_bool has_file_events;
    uint64_t file_events;   /* how many were acted on */
    uint64_t scanned_epoch; /* when `loaded` was last moved to `unchecked` */
    list_node unchecked;    /* loaded entries that may be stale */
    list_node queued;       /* reloads that have not started */
    list_node ready;        /* reloads that can go on */
    size_t count, leaf_count;
} reload_state;

struct htch_assets {
    htch_assets_desc desc; /* with the defaults filled in */
    htch_limits limits;
    guarded_allocator guard;
    block_cache *blocks;             /* NULL if the game has an allocator of its own */
    const htch_allocator *allocator; /* the guard's, or that of `blocks` */
    call_gate gate;
    manager_phase phase;
    double update_time; /* when the present update began */

    file_system *files;
    file_source *described_file; /* behind the last htch_file_info */
    worker_pool *workers;
    struct uv_async_s *host_signal; /* NULL without a host's loop */
    const asset_kind *prefab_kind;
    struct custom_type *custom_types;
    list_node subscribers;
    handle_table asset_handles;

    cache_state cache;
    loader_state loader;
    request_state requests;
    sweep_state sweep;
    reload_state reloads;
};

/* What every public function begins with: `assets` is not NULL, and the gate allows the call. */
htch_status htch__assets_admit(const htch_assets *assets, call_kind kind, const char *function);
/* The same, for a call that is refused once shutdown has begun. */
htch_status htch__assets_admit_running(const htch_assets *assets, call_kind kind,
                                       const char *function);

/* By the game's clock. */
double htch__assets_now(htch_assets *assets);
/* Runs one of the desc's callbacks, which may be NULL. */
void htch__assets_call(htch_assets *assets, void (*callback)(void *user));

/* Stops and frees whatever htch__assets_create had made. No entry is left. */
void htch__assets_free(htch_assets *assets);

/* Changes whenever some key may have come to lead to another file. */
static inline uint64_t htch__assets_epoch(const htch_assets *assets) {
    return htch__files_changes(assets->files) + assets->reloads.file_events;
}

#endif
