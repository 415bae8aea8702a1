/* What the contract says that a world must hold, kept apart from the library.
 *
 * The contract leaves some moments open, such as when within a teardown each instance ends. So a
 * call first notes what it permits; observe() then runs in every callback and accepts only the
 * changes that are permitted; and settle() demands them once the call has returned. */
#ifndef HTCH_MODEL_MODEL_H
#define HTCH_MODEL_MODEL_H

#include <hatchery/hatchery.h>

enum {
    FAMILIES = 4,
    NODES = 4, /* of a prefab's tree: the root, "a", "b" and "a/c" */
    MAX_LIVES = 2048,
    MAX_BATCH = 300,
    MAX_PREFABS = 32,
    MAX_OPENS = 16,
    MAX_SCENES = 2,
    MAX_ENTRIES = 20, /* more than an update reserves once its budget is spent */
    GRAVES = 256,
    KNOWN_IDLE = 16,
    POST_TICKETS = 256,
};

/* Components, in order of registration. */
enum {
    PART_PLAIN,  /* no hooks */
    PART_FULL,   /* all four */
    PART_LIVELY, /* on_spawn and on_despawn */
    PART_KEEPER, /* on_create and on_destroy */
    PARTS,
};
#define LIFE_HOOKS ((1U << PART_FULL) | (1U << PART_LIVELY))
#define OBJECT_HOOKS ((1U << PART_FULL) | (1U << PART_KEEPER))

/* [D4] */
#define TIMER_SLACK 0.001
#define ROUNDING 1e-6

/* The start of every component. A filler of the episode's choosing follows. */
typedef struct part {
    int32_t value;
    uint32_t token;                /* kept, in the components that have on_create */
    uint8_t label[sizeof(char *)]; /* a string, which need not be aligned */
} part;

/* One version of a prefab file. */
typedef struct prefab {
    int32_t value;
    bool broken;
    bool has[NODES];
    uint32_t parts[NODES];
    double child_timer[NODES];
    htch_policy policy;
} prefab;

typedef struct idle_object {
    const void *address;
    double since;
} idle_object;

typedef struct pool {
    struct family *family;
    htch_pool id;
    uint32_t idle, peak;
    uint64_t spawned, created, destroyed;
    htch_pool_counters counters; /* as they were last compared */
    /* The top of the idle stack, as far as its order is known. */
    idle_object known[KNOWN_IDLE];
    uint32_t known_count;
    struct {
        uint32_t taken, returned, dropped, grown;
        const void *last_taken, *last_returned;
    } step;
} pool;

/* Objects that a pool owes, and its totals at the time. */
typedef struct prewarm_claim {
    uint32_t objects, create_failures, policy_changes;
    uint64_t lost, update;
} prewarm_claim;

/* What has been seen since the counters were reset, and how much more may have gone unseen. */
typedef struct family_tally {
    uint64_t loads, waited, refused, recycled;
    uint64_t maybe_loads, maybe_refused, maybe_recycled;
} family_tally;

/* A prefab key: its file, its pool, and its children's private pools. */
typedef struct family {
    const char *key;
    pool pools[NODES];
    const prefab *in_base, *in_mod, *put;
    const prefab *loaded; /* NULL while the pool is not */
    const prefab *asked;  /* what a load under way will bring */
    htch_policy policy;
    double spawn_ttl;
    uint32_t version, policy_changes;
    uint32_t opens;
    uint32_t prewarm_goal; /* the most that an open has asked for */
    prewarm_claim prewarm; /* by its policy */
    double calm_since;     /* nothing has happened to it, and it has had `calm_idle` idle objects */
    uint32_t calm_idle;
    bool has_children; /* in some version */
    bool unused, may_release;
    double unused_since, release_at;
    double shortest_trim; /* of the intervals that have applied since then */
    bool is_being_read, awaits_reload, over_max;
    bool has_other_source; /* than the one that it was loaded from, as far as puts and mounts say */
    bool has_leftovers;    /* objects of a released pool or an old version await their end */
    uint64_t create_failed_in; /* an update's number */
    uint32_t create_failures, failed_spawns;
    family_tally tally;
    bool may_be_opened_by_scene;
    uint32_t scene_victims; /* recycled for a scene that has yet to complete */
    struct {
        bool touched, used, cleared, retimed;
        bool blurred; /* the contract allows more than one count of idle objects */
    } step;
} family;

/* Positions are small whole numbers along x, and rotations are half turns about z, so that all the
 * arithmetic is exact. */
typedef struct place {
    float x;
    bool turned;
} place;

/* One instance, from the call that asked for it until nothing more can happen to it. */
typedef struct life {
    htch_instance handle;
    htch_state state;
    family *family;
    const prefab *prefab;
    uint32_t version, node, index;
    struct life *parent;
    uint64_t tree;             /* shared by the instances of one prefab's tree */
    bool in_tree;              /* still its parent's child by name */
    uint64_t order, activated; /* readings of `sequence`, as are the next two */
    uint64_t despawn_order, named_by;
    uint32_t group;
    uint32_t absent_nodes; /* the children that a scene left out */
    place local;
    const void *address;
    uint8_t mark;   /* written all over its components */
    uint32_t label; /* the number that htch_set_json last wrote as its labels, or 0 */
    bool was_born, activating, activated_by_call, discarded, settled;
    bool busy;     /* its tree is being spawned or activated */
    uint32_t pins; /* batches being visited that hold it */
    uint32_t visits_due, visits_allowed;
    uint32_t spawn_hooks, despawn_hooks;
    uint32_t reasons; /* for which it may end, or did */
    bool doomed;      /* it must end */
    bool in_despawn_hook;
    const struct teardown *teardown;

    double auto_despawn, deadline;
    bool timer_by_call, timer_unsure;
    uint64_t timer_update;
    uint32_t policy_changes;

    /* Of an async spawn. */
    bool awaits_completion, was_cold, reserved, due, wants_init, inactive;
    uint64_t request_update;
    uint32_t outcomes;
} life;

/* A spawn call that has not returned. */
typedef struct spawning {
    struct spawning *outer;
    family *family;
    const prefab *prefab;
    life *parent;
    htch_spawn_desc desc;
    uint32_t count;
    const htch_vec3 *positions;
    htch_instance *handles;
    uint32_t policy_changes;
    uint32_t victims_allowed, nested_calls;
    bool is_async, was_met, may_recycle;
} spawning;

typedef struct teardown {
    uint32_t group;
    const pool *pool;
    bool all, running;
} teardown;

typedef struct open_request {
    family *family; /* NULL for a free place */
    const prefab *prefab;
    prewarm_claim claim;
    bool cancelled;
} open_request;

typedef struct scene_entry {
    family *family;
    const struct scene_entry *parent;
    uint32_t parent_node, absent_nodes;
    uint32_t group, label, policy_changes;
    place local;
    double delay; /* its time_left or its auto_despawn; 0 for neither */
    bool has_time_left, inactive;
    htch_instance handle; /* none until it is met */
} scene_entry;

/* One call of htch_scene_spawn. */
typedef struct scene {
    htch_scene_desc desc;
    scene_entry entries[MAX_ENTRIES];
    uint32_t count;
    htch_status fault_status; /* what one more, faulty entry must cause */
    bool suits_any_version;   /* it names no child and no component */
    bool awaits_completion, was_read, was_born;
    bool is_cancelled, may_be_cancelled;
    uint64_t update;
    htch_asset prefabs[FAMILIES];
    uint32_t create_failures[FAMILIES];
} scene;

/* What an episode is like. Odds are "one in", and 0 is never. */
typedef struct profile {
    uint32_t crowd; /* above this many lives, spawns give way to despawns */
    uint32_t act_odds, create_failure_odds, bad_handle_odds;
    uint32_t parent_odds, turn_odds, group_odds, timer_odds, ttl_odds, inactive_odds, init_odds;
    uint32_t hook_odds, child_odds, policy_odds;
    size_t part_size[PARTS];
    bool watch, budgeted, own_allocator, tight_memory;
    bool polled; /* The world runs through htch_world_poll, on the model's own real time. */
} profile;

typedef struct world_model {
    profile profile;
    htch_assets *assets;
    htch_world *world;
    htch_component components[PARTS];
    htch_policy policy;
    family families[FAMILIES];
    bool mod_mounted;

    life *lives[MAX_LIVES]; /* oldest first */
    uint32_t life_count;
    htch_instance graves[GRAVES];
    uint64_t sequence;

    double now;
    uint64_t updates;
    uint64_t observations; /* Every callback of the world makes one. */
    bool updating, waiting, reloading, shutting_down;
    bool in_manager;      /* a callback of the asset manager is running */
    uint32_t reloads_due; /* keys whose source has changed, but not yet their asset */
    uint32_t depth;       /* of callbacks */
    uint32_t hook_depth;  /* of init, on_spawn and on_despawn */
    uint32_t call_depth;  /* of spawns, activations and despawns */
    uint32_t visit_depth;
    uint64_t visits_began;
    const life *hooked; /* whose on_despawn is the innermost callback */
    spawning *spawning;
    teardown teardowns[64];
    uint32_t teardown_count;
    open_request opens[MAX_OPENS];
    scene scenes[MAX_SCENES];
    uint64_t posts_made, posts_run;
    char post_tickets[POST_TICKETS]; /* their addresses tell posts apart */

    uint32_t nested_calls; /* made from callbacks in this step */
    uint64_t operations;
} world_model;

extern world_model model;

static inline uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static inline uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

/* lives.c */
life *life_add(family *owner, htch_instance handle);
life *life_find(htch_instance handle);
life *life_of(htch_instance handle);
pool *life_pool(const life *subject);
uint32_t life_parts(const life *subject);
bool life_is_live(const life *subject);
bool life_descends_from(const life *subject, const life *ancestor);
place place_within(place outer, place inner);
place life_global_place(const life *subject);
void life_move(life *subject, life *parent);
void life_doom(life *subject, htch_reason reason);
void life_set_timer(life *subject, double delay);
void lives_bury(void);
void lives_reset(void);

/* births.c */
void life_take_desc(life *root, const spawning *call, uint32_t index);
void birth_of_tree(life *root);
bool meet_spawned(spawning *call);
void mark_activating(life *root);

/* staging.c */
uint32_t entries_of(const scene *request, const family *owner);
uint32_t unborn_entries(const family *owner);
void give_back_entries(const scene *request);
void follow_scene_opens(family *owner);
bool scene_matches(const scene *request, const teardown *ending);
void cancel_scenes(const teardown *ending);
bool meet_scene(void);

/* observe.c */
void observe(void);
void settle(void);

/* room.c */
typedef struct room {
    bool may_fit, may_be_full;
    uint32_t most_victims;
} room;
uint32_t objects_in_passing(const family *owner);
uint32_t objects_in_use(const family *owner);
room room_for(const family *owner, uint32_t count, const life *parent);
bool may_be_recycled(const life *victim);
void check_victim(const life *victim);

/* pools.c */
htch_policy policy_of(const family *owner);
const prefab *source_of(const family *owner);
void observe_pool(family *owner);
void pool_was_used(family *owner, double ttl);
bool has_requests(const family *owner);
void compare_release(family *owner, const htch_pool_stats *stats, bool in_use, bool updated);

/* upkeep.c */
uint32_t most_prewarmed(const family *owner);
prewarm_claim claim_prewarm(const family *owner, uint32_t objects);
void check_prewarmed(const family *owner, const prewarm_claim *claim);
void check_upkeep(const pool *subject, const htch_pool_stats *stats);
void check_upkeep_is_done(family *owner, const htch_pool_stats *stats, bool updated);

/* counts.c */
void compare_pools(bool updated);

/* insights.c */
void compare_children(const life *parent);
void compare_counters(pool *subject, const htch_pool_stats *stats, uint64_t least_late,
                      uint64_t most_late);
void maybe_reset_counters(void);

/* compare.c */
void compare_life(const life *subject);
void compare_dead_handle(htch_instance handle);
void compare_lives(void);
void check_fresh_parts(life *subject);
void check_marks(const life *subject);

#endif
