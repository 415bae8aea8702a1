/* A world, and the check that every public function starts with. */
#ifndef HTCH_WORLD_WORLD_H
#define HTCH_WORLD_WORLD_H

#include <stdatomic.h>
#include <uv.h>

#include <hatchery/hatchery.h>

#include "assets/subscriber.h"
#include "base/game_clock.h"
#include "base/timer_wheel.h"
#include "os/guarded_allocator.h"
#include "prefab/layout.h"
#include "world/storage/page_table.h"

#define TEARDOWNS_MAX 32

/* Why no spawn may take the fast path just now. */
typedef enum fast_path_blocker {
    BLOCKER_VISITING = 1 << 0,
    BLOCKER_TEARDOWN = 1 << 1,
    BLOCKER_CLOSING = 1 << 2,
} fast_path_blocker;

/* What a bulk despawn ends. With no group and no pool, everything. */
typedef struct teardown {
    uint32_t group;
    struct pool_record *pool;
    htch_reason reason;
    bool is_deferred; /* asked for from a hook */
} teardown;

typedef struct post_queue {
    uv_mutex_t mutex; /* over all but `has_posts` */
    uv_thread_t owner;
    list_node posts;
    bool is_closed;
    atomic_bool has_posts;
} post_queue;

typedef struct progress_meter {
    uint64_t objects_made, steps_made; /* both only rise */
    uint64_t sampled;
    double fraction;
} progress_meter;

struct htch_world {
    call_gate *gate;
    struct pool_record **pools; /* by id - 1 */
    uint32_t pool_count;
    uint32_t fast_path_blockers;
    page_table pages;

    htch_assets *assets; /* NULL once it is gone */
    const htch_allocator *allocator;
    assets_subscriber subscriber;
    component_registry components;
    policy_layer policy;
    bool ignore_unknown_components;

    size_t pool_capacity;
    string_table pools_by_key;
    list_node stores; /* those that have had pages, in the order that htch_each visits them */
    list_node busy;   /* pools with work for an update */
    list_node starved, served; /* during an update, those that it has passed and have more */
    struct pool_record *serving;
    list_node unused;   /* pools on their way to release, the longest unused first */
    list_node opening;  /* loads that an open waits for, the most urgent first */
    list_node reapable; /* retired revisions with something to destroy or free */
    bool has_held_loads;
    struct world_observer *observers;

    uint32_t hook_depth;
    uint32_t first_dying, last_dying;
    htch_reason ending_reason; /* of the on_despawn hook that is running */
    uint32_t teardown_count;
    teardown teardowns[TEARDOWNS_MAX];

    struct batch_visit *visit; /* the innermost */
    uint32_t visit_depth;
    uint32_t fresh_pages; /* the first slot of the first */

    uint64_t next_serial; /* of a request */
    uint64_t update_mark; /* requests before it may complete */
    uint64_t wait_mark;
    size_t request_count, awaited_count, open_request_count, load_count;
    list_node spare_requests;
    size_t spare_request_count;
    progress_meter progress;

    game_clock clock;
    timer_wheel timers; /* owned by slots */
    timer_wheel alarms; /* owned by pools */
    post_queue posts;
    call_gate own_gate; /* once the manager's is gone */
    guarded_allocator guard;
};

/* HTCH_OK, HTCH_INVALID for a NULL world or the wrong place, or HTCH_SHUT_DOWN. */
htch_status htch__world_check_slowly(const htch_world *world, call_kind kind, const char *function);

static inline bool htch__world_is_open(const htch_world *world, call_kind kind) {
    return world != NULL && htch__gate_is_open(world->gate, kind);
}

static inline htch_status htch__world_check(const htch_world *world, call_kind kind,
                                            const char *function) {
    if (htch__world_is_open(world, kind)) {
        return HTCH_OK;
    }
    const htch_status status = htch__world_check_slowly(world, kind, function);
    return world != NULL ? status : HTCH_INVALID;
}

/* The same for a call that starts something, which shutdown refuses from its first step. */
htch_status htch__world_check_request(const htch_world *world, const char *function);

void htch__world_shut_down(htch_world *world, shutdown_step step);

#endif
