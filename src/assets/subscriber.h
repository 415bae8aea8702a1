/* The asset manager as the rest of the library sees it. It knows nothing of worlds beyond a list of
 * subscribers. These functions are for the owning thread. They take the manager's lock themselves,
 * and check no call guard: their callers have. */
#ifndef HTCH_ASSETS_SUBSCRIBER_H
#define HTCH_ASSETS_SUBSCRIBER_H

#include <hatchery/assets.h>

#include "base/budget.h"
#include "base/call_guard.h"
#include "base/compiler.h"
#include "base/list.h"
#include "base/scheduler.h"
#include "os/loop_driver.h"
#include "os/work_queue.h"
#include "trace/recorder.h"

/* Every subscriber finishes one step before any starts the next. */
typedef enum shutdown_step {
    SHUTDOWN_REFUSE,            /* no new requests; runs no game code */
    SHUTDOWN_COMPLETE_REQUESTS, /* the manager's own loads complete in this step too */
    SHUTDOWN_DESPAWN,
    SHUTDOWN_DESTROY_OBJECTS,
    SHUTDOWN_DROP_REFERENCES, /* on_dispose follows, then the assets are freed */
    SHUTDOWN_DETACH,          /* last of all, already unsubscribed: forget the manager */
} shutdown_step;

struct hold_list;

typedef struct assets_subscriber {
    list_node link;
    uint32_t number; /* from 1, in the order of subscribing */
    void (*shut_down)(struct assets_subscriber *self, shutdown_step step);
    /* New data stands behind `asset` for this call alone. A failure keeps the old version, but
     * HTCH_NOT_LOADED has the reload wait for htch__assets_resume_reload. It may request, cancel,
     * hold and drop assets. */
    htch_status (*try_reload)(struct assets_subscriber *self, htch_asset asset, const char *key);
    /* New data stands behind `asset`. Called before the game's on_reload, while the old data is
     * still there. It may request, hold and drop assets, and log. */
    void (*reloaded)(struct assets_subscriber *self, htch_asset asset, const char *key);
    /* A refresh has found that the file of `asset` has gone. It runs no game code. */
    void (*lost)(struct assets_subscriber *self, htch_asset asset, const char *key);
    /* Over the memory budget with no unheld asset left: start to release one pool. Returns false if
     * it has none to give. `budget` bounds the work, and the manager asks again while it is over.
     */
    bool (*release_for_budget)(struct assets_subscriber *self, time_budget *budget);
    /* A trace starts, or for NULL is about to end. False if it had no memory to start. */
    bool (*set_trace)(struct assets_subscriber *self, trace_recorder *recorder);
    /* Adds all that it holds to the list, and changes nothing. */
    void (*list_holds)(struct assets_subscriber *self, struct hold_list *list);
} assets_subscriber;

/* HTCH_SHUT_DOWN once the manager has begun to shut down. */
htch_status htch__assets_subscribe(htch_assets *assets, assets_subscriber *subscriber);
void htch__assets_unsubscribe(htch_assets *assets, assets_subscriber *subscriber);

/* Has the manager ask again, after a `try_reload` that gave HTCH_NOT_LOADED. */
void htch__assets_resume_reload(htch_assets *assets, htch_asset asset);

/* By the game's clock. */
double htch__assets_now(htch_assets *assets);
call_guard *htch__assets_call_guard(htch_assets *assets);
const htch_limits *htch__assets_limits(const htch_assets *assets);
struct file_system *htch__assets_files(htch_assets *assets);
/* The default allocator, or a copy of the game's as the game gave it. A world may outlive the
 * manager, so it keeps a guarded_allocator of its own. */
const htch_allocator *htch__assets_base_allocator(const htch_assets *assets);
/* Leaves the last error as it was. */
void htch__assets_log(htch_assets *assets, htch_log_level level, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* If the last error has a place in a file that `asset` was made from, ends it with the mount that
 * the file came from. */
void htch__assets_blame_mount(htch_assets *assets, htch_asset asset);

/* --- The library's own references, counted apart from the game's --- */

/* The loaded asset that a new request for `key` would get, or none. Takes no reference. */
htch_asset htch__assets_find(htch_assets *assets, const char *key);
void htch__asset_hold(htch_assets *assets, htch_asset asset);

typedef enum drop_mode {
    DROP_AND_CACHE, /* if unheld now, it waits for a sweep or the budget */
    DROP_AND_FREE,  /* if unheld now, an update frees it and what that leaves unheld */
} drop_mode;

/* Runs no game code and cannot fail. */
void htch__asset_drop(htch_assets *assets, htch_asset asset, drop_mode mode);

/* Whether a new request for its key would get this asset as it is now. A game's call may look files
 * up here, so ask again only when htch__assets_changes has risen. */
bool htch__asset_is_current(htch_assets *assets, htch_asset asset);
/* Whether a request for it would wait for a new version. */
bool htch__asset_is_reloading(htch_assets *assets, htch_asset asset);
/* The same, but false in the hooks that announce the new version, if no other is to follow. */
bool htch__asset_awaits_reload(htch_assets *assets, htch_asset asset);
/* HTCH_NOT_FOUND, with the whole message, unless a prefab's clean key has a file. It looks that up.
 */
htch_status htch__assets_expect_file(htch_assets *assets, const char *key);
/* Rises whenever an asset may have ceased to be current. */
uint64_t htch__assets_changes(htch_assets *assets);

/* One step from an asset towards the links of a game's own types. */
typedef struct asset_link {
    const char *key;
    bool is_prefab; /* It is such a link, and not a dependency that leads to some. */
} asset_link;

/* Gives each of a loaded asset's steps in turn, from a cursor of 0, and then returns false. */
bool htch__asset_next_link(htch_assets *assets, htch_asset asset, size_t *cursor, asset_link *out);
/* The asset of a clean key that a held asset has such a step to, even a superseded one, or none. */
htch_asset htch__assets_find_linked(htch_assets *assets, const char *key);

/* Has the workers load all that some prefabs' links reach, ahead of whoever follows those links
 * with requests. It holds what it finds until it is ended. Start with zero. */
typedef struct link_preload {
    list_node entries;
    int64_t priority;
} link_preload;

void htch__assets_end_preload(htch_assets *assets, link_preload *preload);

/* One of the library's own loads. The caller owns it, zeroed but for `on_done` and `preload`. */
typedef struct asset_waiter {
    /* Called once, unless cancelled, and never inside htch__assets_request: in an update, or in a
     * blocking load that waits for a reload. On success the waiter's owner holds `asset`. `error`
     * is good during the call. It runs no game code, and may request, cancel, hold and drop. */
    void (*on_done)(struct asset_waiter *self, htch_status status, const char *error,
                    htch_asset asset);
    link_preload *preload; /* NULL if the asset's links are not wanted */
    /* The manager's own. */
    list_node link;
    work_item work;
    work_rank rank;
    struct asset_entry *entry;
} asset_waiter;

htch_status htch__assets_request(htch_assets *assets, const char *key, int64_t priority,
                                 asset_waiter *waiter);
/* The same, but it reads the file anew as this kind, and no other request shares the result. */
struct asset_kind;
htch_status htch__assets_request_afresh(htch_assets *assets, const struct asset_kind *kind,
                                        const char *key, int64_t priority, asset_waiter *waiter);
void htch__assets_raise_priority(htch_assets *assets, asset_waiter *waiter, int64_t priority);
/* Does nothing to a waiter that is done. Subscribers cancel theirs in SHUTDOWN_REFUSE. */
void htch__assets_cancel(htch_assets *assets, asset_waiter *waiter);

/* --- Updates. One begins, schedules its kinds of work, and ends --- */

/* Starts an update: the game's requests made from now on complete in a later one. */
time_budget htch__assets_begin_update(htch_assets *assets, bool unbudgeted);
/* The manager's two kinds of work, for base/scheduler.h. Their context is the manager. */
bool htch__assets_run_loads(void *assets, time_budget *share);
bool htch__assets_run_freeing(void *assets, time_budget *share);
/* htch__schedule, with each kind's turn as a part of the update in a trace. */
void htch__assets_schedule(htch_assets *assets, work_schedule *schedule, time_budget *budget,
                           const work_kind *kinds, size_t count);
/* Records a part that ends now, and gives the time as htch__trace_time does. */
uint64_t htch__assets_trace_part(htch_assets *assets, const char *name, uint64_t began);
/* Records the totals of memory, if they have changed. */
void htch__assets_trace_memory(htch_assets *assets);
void htch__assets_end_update(htch_assets *assets);
/* Frees what was dropped to be freed, with no budget: for a release outside any update. */
void htch__assets_free_dropped(htch_assets *assets);

/* Returns a mark that stands for the game's load requests made so far. The wait's unbudgeted
 * updates stop finishing loads once it is well past its timeout. */
uint64_t htch__assets_begin_wait(htch_assets *assets, double timeout);
bool htch__assets_has_completed(htch_assets *assets, uint64_t mark);
/* Sleeps until an update has something to do, or for `timeout`. Never runs the host's loop. */
void htch__assets_sleep(htch_assets *assets, double timeout);

/* Both only ever rise, and are equal when no load, completion or reload is to come. */
typedef struct load_progress {
    uint64_t started, finished;
} load_progress;

load_progress htch__assets_progress(htch_assets *assets);

/* --- The game's loop --- */

/* Seconds until an update would have work of the manager's. */
double htch__assets_next_due(htch_assets *assets);
/* From any thread: runs the game's `wake`, and signals the host's loop. */
void htch__assets_wake(htch_assets *assets);
/* A call has moved a client's next due time forward, or changed whether it keeps the loop alive. */
void htch__assets_note_work(htch_assets *assets);
/* Has the host's loop poll `client`, whose polls must include the manager's work. HTCH_INVALID if
 * there is no such loop. The manager's end detaches it too. */
htch_status htch__assets_attach(htch_assets *assets, loop_client *client);
void htch__assets_detach(htch_assets *assets, loop_client *client);

/* Pool memory, which counts against the memory budget but not in htch_assets_stats.bytes. */
void htch__assets_add_pool_bytes(htch_assets *assets, size_t bytes);
void htch__assets_remove_pool_bytes(htch_assets *assets, size_t bytes);
/* The memory budget may want that pool before its time. */
void htch__assets_note_unused_pool(htch_assets *assets);
/* Adds 1 to the sweep weight. */
void htch__assets_note_release(htch_assets *assets);

#endif
