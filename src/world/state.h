/* What a world is made of, and the checks that its public functions start with.
 *
 * A world has a record for each pool. A loaded pool has a current revision of its prefab, and may
 * have retired ones whose instances still live. A revision has an object store for each node of the
 * prefab's tree, and a store keeps its objects in pages of slots. */
#ifndef HTCH_WORLD_STATE_H
#define HTCH_WORLD_STATE_H

#include <stdatomic.h>
#include <uv.h>

#include <hatchery/hatchery.h>

#include "assets/subscriber.h"
#include "base/game_clock.h"
#include "base/keyed_lists.h"
#include "base/scheduler.h"
#include "base/timer_wheel.h"
#include "os/guarded_allocator.h"
#include "os/work_queue.h"
#include "prefab/layout.h"
#include "world/slot.h"

/* What a spawn has to do besides copying a template. A spawn with no step is "copy-only". */
typedef enum spawn_step {
    /* Its desc asks for these, and a pool's policy may ask for the timer. */
    STEP_TIMER = 1 << 0,
    STEP_ROTATE = 1 << 1,
    STEP_GROUP = 1 << 2,
    STEP_PARENT = 1 << 3,
    STEP_INIT = 1 << 4,
    STEP_STAY_INACTIVE = 1 << 5,
    STEP_SET_TTL = 1 << 6,
    /* Its prefab asks for these. */
    STEP_ON_SPAWN = 1 << 7,
    STEP_CHILDREN = 1 << 8,
    STEP_LONG_RESET = 1 << 9, /* The object is large, or has kept fields. */
    /* Its pool's policy and state ask for these. */
    STEP_KEEP_ORDER = 1 << 10,
    STEP_REPLICATE = 1 << 11,
    STEP_FIRST_USE = 1 << 12,
    STEP_FIND_ROOM = 1 << 13, /* An idle object does not prove that the pool has room. */
    /* The kind of call asks for these. */
    STEP_STAY_PENDING = 1 << 14,
    STEP_BE_REPLICA = 1 << 15,
    STEP_START_IN_TURN = 1 << 16, /* A batch's hooks run between the starts of its trees. */
    STEP_MIND_VISITS = 1 << 17,   /* Only a copy-only spawn outside any visit skips this. */
    /* Its prefab asks for this one too, to point instance fields at its own nodes. */
    STEP_WIRE = 1 << 18,
} spawn_step;

#define STEPS_OF_PREFAB (STEP_ON_SPAWN | STEP_CHILDREN | STEP_LONG_RESET | STEP_WIRE)

typedef struct hook_entry {
    void (*call)(const htch_hook_event *event, void *user);
    void *user;
    size_t offset; /* of its component */
} hook_entry;

/* The objects of one layout. */
typedef struct object_store {
    uint32_t idle_top, idle_count;
    /* While fewer than this are idle, an ended instance's object simply joins them. */
    uint32_t idle_limit;
    /* This is `idle_limit`, or 0 if on_despawn hooks keep a despawn from taking the short way. */
    uint32_t quiet_limit;
    uint32_t stride;
    uint32_t prepared_steps; /* It has the side arrays that these need. */
    const uint8_t *template;
    struct pool_record *pool;
    const object_layout *layout; /* NULL while the prefab loads */
    /* Each is NULL, or ends with an entry whose `call` is NULL. */
    const hook_entry *on_spawn, *on_despawn;
    /* A fresh tree's links, as node numbers plus 1, so that 0 is still none. */
    hierarchy_links relatives;
    bool has_long_reset;

    struct prefab_revision *revision;
    uint32_t node;
    uint32_t objects; /* that exist */
    uint32_t used;    /* slots that are not empty */
    uint32_t rows;    /* slots in all */
    uint32_t expected_rows;
    uint32_t holding_lives; /* that have values in SIDE_HELD */
    uint32_t sides;         /* a bit for each side_array that its slabs have */
    uint32_t idle_bottom;   /* valid while it has SIDE_IDLE_SINCE */
    list_node slabs, roomy_pages;
    list_node world_link, pool_link;
} object_store;

/* A pool's prefab as it was when it loaded. A release or a reload retires the revision. Updates
 * then destroy its idle objects, and free it when its last instance has ended. */
typedef struct prefab_revision {
    object_store root;
    object_store *children; /* nodes 1 and up */
    prefab_blueprint blueprint;
    uint32_t steps;
    uint32_t child_timers;     /* in one tree */
    struct held_prefab **held; /* its own prefab, and then each that it links to */
    uint32_t held_count;

    bool is_retired;
    bool adds_weight;
    drop_mode drop;
    list_node reap_link;
} prefab_revision;

/* What every spawn from a pool has in common. It follows from the pool's state. */
typedef struct spawn_plan {
    /* NULL unless it is a prefab's own pool, is loaded, and need not check its source first. */
    object_store *store;
    object_store *copy_only; /* the same if there are no steps, and else NULL */
    uint32_t steps;
} spawn_plan;

typedef enum pool_phase {
    POOL_UNLOADED,
    POOL_IN_USE,
    POOL_TRIMMING,
    POOL_COUNTDOWN,
} pool_phase;

/* A load of one prefab and of all that its links reach. */
typedef struct prefab_load {
    struct held_prefab *prefab; /* NULL while there is no load */
    struct pool_record *pool;   /* NULL if it is for a hot reload */
    list_node waiting_link;
    link_preload preload;
    int priority;
} prefab_load;

/* One pool's loading bar, as it was when the game last asked. */
typedef struct pool_meter {
    uint64_t remaining;
    double fraction;
} pool_meter;

/* These only rise. htch_pool_counters says what each counts. */
typedef struct pool_totals {
    uint64_t recycled, refused, created_late, waited, loads;
    uint64_t not_loaded; /* spawns that got HTCH_NOT_LOADED for want of this pool */
} pool_totals;

/* The peaks that were reached before a pool's recent one began. */
typedef struct pool_peaks {
    uint32_t live_ever, live_since_reset;
} pool_peaks;

/* A pool's record lasts as long as the world, so its id and its counts outlive a release. */
typedef struct pool_record {
    spawn_plan plan;
    uint64_t spawned;
    uint32_t occupied;      /* slots that are neither empty nor idle */
    uint32_t in_transition; /* those of them that are not live: reserved, pending or dead */
    uint32_t recent_live;   /* a peak; see pool/counters.h */
    htch_pool id;
    uint32_t oldest, newest;  /* live slots, while `is_ordered` */
    struct pool_record *root; /* itself, unless it is the private pool of a prefab's child */

    object_store *store; /* of the current revision, if that is loaded and has this pool's node */
    uint32_t pending, replicas;
    uint32_t recent_occupied; /* a peak, which is never below `recent_live` */
    pool_peaks earlier_peaks;
    pool_totals totals, totals_at_reset;
    uint64_t created, destroyed;
    size_t bytes;
    char *key, *folded_key;
    list_node stores; /* of every revision */

    /* The rest is used only in a root. */
    htch_policy policy; /* all layers resolved; `spawn_ttl` outranks its TTL */
    policy_layer file_policy, own_policy;
    double spawn_ttl;  /* 0 until a spawn supplies one */
    bool is_file_gone; /* A refresh found no file for its prefab. */
    bool is_over_max, ignores_max, is_ordered, is_recycling;

    prefab_revision *revision; /* It has no blueprint while the pool first loads. */
    uint32_t revision_number;  /* It rises each time that one becomes the current one. */
    prefab_load load;
    work_item open_turn; /* among the loads that an open waits for */
    struct pool_request *first_request, *last_request;
    uint32_t opens, pending_opens;
    uint32_t keepers;                 /* leases, and other pools' linked opens that reach it */
    struct linked_open *linked_opens; /* its own, the latest first */
    pool_meter progress;
    /* How its latest load, prewarm or open ended, for htch_pool_wait. */
    htch_status outcome;
    struct shared_error *outcome_error;
    uint64_t counted_opens_from; /* The opens asked for before this serial have all been closed. */
    uint32_t occupied_pools;     /* how many of it and its children's pools have occupied slots */

    uint32_t prewarm_goal;    /* 0 once reached */
    uint32_t open_prewarm;    /* the most that an open has asked for */
    uint32_t granted_prewarm; /* the same, of the opens that have succeeded */
    bool awaits_refill;       /* Instances of retired revisions have kept it from its goal. */
    bool avoids_huge_pages;   /* while it prewarms within a budget */

    pool_phase phase;
    double phase_since, alarm_at;
    uint64_t alarm_deadline;
    uint32_t alarm_place; /* 0 for none */
    bool alarm_rang, needs_tidying;
    list_node request_link, prewarm_link, trim_link, unused_link, held_link;
} pool_record;

/* Why no spawn may skip its checks just now. */
typedef enum fast_path_blocker {
    BLOCKER_TEARDOWN = 1 << 0,
    BLOCKER_CLOSING = 1 << 1,
} fast_path_blocker;

typedef enum teardown_kind {
    TEARDOWN_NONE,
    TEARDOWN_GROUP,
    TEARDOWN_POOL,
    TEARDOWN_ALL,
} teardown_kind;

/* What a bulk despawn ends. */
typedef struct teardown {
    teardown_kind kind;
    uint32_t id; /* of the group or the pool */
    htch_reason reason;
} teardown;

typedef struct death_queue {
    uint32_t first, last;
    uint32_t finishing; /* the slot that was queued or recycled, and whose hooks are running */
    teardown teardown;  /* the one that the game asked for outside any hook */
} death_queue;

/* One batch that a visitor is looking at. */
typedef struct batch_visit {
    const slot_page *page;
    byte_set rows;
    struct batch_visit *outer;
} batch_visit;

typedef struct visit_state {
    batch_visit *innermost;
    uint32_t depth;
    uint32_t fresh_pages; /* a list, by first slot, of the pages that have fresh rows */
} visit_state;

typedef struct link_graph {
    string_table by_key; /* The newest held_prefab of each folded key. */
    list_node suspects;  /* These have lost their last holder, and may be unreachable. */
    list_node trials;
    uint64_t walks;
    uint64_t edits;   /* It starts at 1, and rises when a prefab fails or its links change. */
    uint64_t attempt; /* It rises with the first request after a failure. */
    bool has_failed;  /* in this attempt */
} link_graph;

typedef struct request_state {
    uint64_t next_serial;
    uint64_t update_mark; /* Only requests with a lower serial may complete in this update. */
    uint64_t wait_mark;
    size_t count, awaited_count, open_count, load_count;
    struct pool_request *spares;
    size_t spare_count;
    work_queue opening;   /* loads that an open waits for */
    list_node held_loads; /* pools whose load has had to wait its turn among those */
} request_state;

/* The pools and revisions that have work for an update. */
typedef struct work_lists {
    list_node requests, next_requests;
    list_node prewarming, trimming;
    list_node reapable;
    list_node jobs;
    work_schedule schedule;
} work_lists;

typedef struct progress_meter {
    uint64_t objects_made, steps_made; /* Both only rise. */
    uint64_t sampled;
    double fraction;
} progress_meter;

typedef struct post_queue {
    uv_mutex_t mutex; /* over all but `has_posts` */
    /* A poster holds this while it wakes the loop, which keeps the asset manager from going. */
    uv_mutex_t wake_mutex;
    uv_thread_t owner;
    list_node posts;
    bool is_closed;
    atomic_bool has_posts;
} post_queue;

/* What a world needs to run on real time, for a loop that sleeps until it has work. */
typedef struct poll_state {
    bool is_watched; /* It is polled, or has been asked when it is due. */
    bool is_polled, is_attached, is_updating;
    bool has_woken;    /* The loop is sure to look again, so more work need not wake it. */
    uint64_t due_tick; /* The loop sleeps no longer than until this deadline. */
    double read_at;    /* the manager's time that the world's clock has been brought up to */
    double time_scale;
    loop_client client;
    void (*on_updated)(htch_world *world, void *user);
    void *user;
} poll_state;

typedef struct life_counts {
    uint64_t spawned, despawned, created, destroyed;
} life_counts;

typedef struct world_trace {
    trace_recorder *recorder;  /* NULL while there is no trace */
    struct traced_pool *pools; /* by id - 1 */
    size_t capacity;
    life_counts lives;   /* of all pools, at the last update */
    uint64_t sampled_at; /* by uv_hrtime */
} world_trace;

typedef struct handle_list {
    htch_instance *items;
    size_t count, capacity;
} handle_list;

struct htch_world {
    call_guard *call_guard;
    pool_record **pools; /* by id - 1 */
    uint32_t pool_count;
    uint32_t blockers;
    page_table pages;
    uint32_t hook_depth; /* While it is above zero, deaths wait in their queue. */
    death_queue deaths;
    visit_state visits;
    struct replicator *replicators;
    game_clock clock; /* Read it through htch__world_clock. */
    poll_state poll;

    htch_assets *assets; /* NULL once it is gone */
    const htch_allocator *allocator;
    assets_subscriber subscriber;
    component_registry components;
    policy_layer policy;
    bool ignore_unknown_components;
    bool ignores_until_first_component; /* in a tool, which may never get any */

    size_t pool_capacity;
    string_table pools_by_key;
    list_node stores; /* those that have had pages, in the order that htch_each visits them */
    list_node unused; /* pools on their way to release, the longest unused first */
    link_graph links;
    request_state requests;
    work_lists work;
    progress_meter progress;
    post_queue posts;
    list_node jobs;
    handle_list restored; /* a set; see restored.h */
    world_trace trace;

    keyed_lists groups;
    timer_wheel timers;        /* owned by slots */
    timer_wheel alarms;        /* owned by pools */
    call_guard own_call_guard; /* once the manager's is gone */
    guarded_allocator guard;
};

/* --- Checks --- */

htch_status htch__world_check_slowly(const htch_world *world, call_kind kind, const char *function);

static inline bool htch__world_is_open(const htch_world *world, call_kind kind) {
    return world != NULL && htch__guard_is_open(world->call_guard, kind);
}

/* Gives HTCH_OK, HTCH_INVALID for a NULL world or the wrong place, or HTCH_SHUT_DOWN. */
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

/* What a call needs of the instance that it is given. */
typedef enum instance_need {
    NEED_READABLE, /* It is live, or dead but still readable. */
    NEED_LIVE,
    NEED_LIVE_OR_PENDING,
} instance_need;

/* Finds a handle's slot, or gives HTCH_STALE or HTCH_NOT_LOADED. */
htch_status htch__instance_find(const htch_world *world, htch_instance instance, instance_need need,
                                slot_ref *out);
/* Checks the call too. Gives none, with the last error set, unless the instance is readable. */
slot_ref htch__instance_read_slowly(const htch_world *world, htch_instance instance,
                                    const char *function);
/* Checks a call that changes an instance, which must not be a replica. `deed` is what the game
 * tried, such as "despawn". */
htch_status htch__instance_change(const htch_world *world, htch_instance instance,
                                  instance_need need, const char *deed, const char *function,
                                  slot_ref *out);

/* --- Time. A polled world's clock also runs between updates, while its loop sleeps --- */

void htch__world_catch_up(htch_world *world);
void htch__world_wake(htch_world *world);
uint64_t htch__world_watched_deadline(htch_world *world, double delay);

static inline const game_clock *htch__world_clock(htch_world *world) {
    if (UNLIKELY(world->poll.is_polled)) {
        htch__world_catch_up(world);
    }
    return &world->clock;
}

static inline double htch__world_seconds(htch_world *world) {
    return htch__clock_seconds(htch__world_clock(world));
}

/* Tells the game's loop that a poll may have work sooner than it was told. */
static inline void htch__world_note_work(htch_world *world) {
    if (UNLIKELY(!world->poll.has_woken)) {
        htch__world_wake(world);
    }
}

/* Gives the deadline of a despawn timer that is about to start, and tells the loop if it must. */
static ALWAYS_INLINE uint64_t htch__world_deadline(htch_world *world, double delay) {
    return UNLIKELY(world->poll.is_watched) ? htch__world_watched_deadline(world, delay)
                                            : htch__clock_deadline(&world->clock, delay);
}

/* --- From an index or a handle to a slot --- */

/* `index` is of a slot that exists. */
static inline slot_ref htch__slot_at(const htch_world *world, uint32_t index) {
    return (slot_ref){world->pages.pages[index / PAGE_ROWS], index % PAGE_ROWS};
}

static inline slot_ref htch__slot_or_none(const htch_world *world, uint32_t index) {
    return index != NO_SLOT ? htch__slot_at(world, index) : (slot_ref){0};
}

/* Finds the slot that any handle points at, whichever life it holds now. */
static ALWAYS_INLINE bool htch__slot_under(const htch_world *world, htch_instance instance,
                                           slot_ref *out) {
    const uint32_t index = (uint32_t)instance.id;
    if (UNLIKELY(index / PAGE_ROWS >= world->pages.count)) {
        return false;
    }
    *out = htch__slot_at(world, index);
    return out->row < out->page->rows;
}

static inline bool htch__slot_matches(slot_ref slot, htch_instance instance) {
    return htch__generation_in(*htch__slot_word(slot)) == htch__generation_in(instance.id);
}

/* The slot of a life that is pending, live or has only just died; or none. */
static inline slot_ref htch__slot_of(const htch_world *world, htch_instance instance) {
    slot_ref slot;
    const bool is_that_life = htch__slot_under(world, instance, &slot) &&
                              htch__slot_matches(slot, instance) &&
                              htch__slot_state(slot) >= SLOT_PENDING;
    return is_that_life ? slot : (slot_ref){0};
}

/* This is the common case of every call on an instance. False means only that it must be checked.
 */
static ALWAYS_INLINE bool htch__instance_is_live(const htch_world *world, htch_instance instance,
                                                 call_kind kind, slot_ref *out) {
    return htch__world_is_open(world, kind) && htch__slot_under(world, instance, out) &&
           htch__slot_matches(*out, instance) && htch__slot_is_live(*out);
}

static inline uint8_t *htch__slot_object(slot_ref slot) {
    return slot.page->objects + (size_t)slot.row * slot.page->store->stride;
}

static inline htch_transform *htch__slot_transform(slot_ref slot) {
    return (void *)htch__slot_object(slot);
}

/* --- Pools and revisions --- */

static inline uint32_t htch__pool_live(const pool_record *pool) {
    return pool->occupied - pool->in_transition;
}

static inline bool htch__pool_is_loaded(const pool_record *pool) {
    return pool->store != NULL;
}

static inline uint32_t htch__revision_nodes(const prefab_revision *revision) {
    return revision->blueprint.node_count > 0 ? revision->blueprint.node_count : 1;
}

static inline object_store *htch__revision_store(prefab_revision *revision, uint32_t node) {
    return node == 0 ? &revision->root : &revision->children[node - 1];
}

/* Asks an update for some work, by joining the list for that kind of work. */
static inline void htch__add_work(htch_world *world, list_node *list, list_node *link) {
    if (!htch__list_is_linked(link)) {
        htch__list_push(list, link);
        htch__world_note_work(world);
    }
}

#endif
