/* All that src/scene sees of a world: a job to be run in updates, leases on pools, a batch of trees
 * to be spawned as one, and a census of what is live. Nothing here knows the format of a scene, and
 * scenes use no member of a world, a pool or a slot. */
#ifndef HTCH_WORLD_SCENE_SEAM_H
#define HTCH_WORLD_SCENE_SEAM_H

#include "world/jobs.h"
#include "world/patch.h"
#include "world/requests.h"
#include "world/snapshot.h"

#define NO_TREE UINT32_MAX
#define RECENT_TALLIES 64

typedef enum timer_start {
    TIMER_OF_PREFAB,
    TIMER_FROM_NOW,
    TIMER_FROM_ACTIVATION,
} timer_start;

typedef struct timer_setting {
    timer_start start;
    double delay; /* HTCH_FOREVER for no timer; unused with TIMER_OF_PREFAB */
} timer_setting;

/* --- Batches, in batch.c ---
 * Trees are reserved one at a time, over any number of updates. Their slots are SLOT_RESERVED,
 * which no game code can reach, so only the batch ever gives them back. */

/* One node of one tree. The caller fills in all but the slot. */
typedef struct batch_node {
    timer_setting timer;
    bool is_absent; /* Its descendants must be absent too. */
    bool stays_inactive, is_restored;
    uint32_t slot;
} batch_node;

/* A loaded pool that the caller has a lease on. Only `id` and `blueprint` are the caller's to read.
 */
typedef struct batch_pool {
    htch_pool id;
    const prefab_blueprint *blueprint;
    prefab_revision *revision;
    uint32_t revision_number;
    /* These trees found the pool full, and get their roots when it recycles. */
    struct batch_tree *first_waiting, *last_waiting;
    size_t waiting_count;
    size_t untimed_roots; /* A change of policy could still give these a timer. */
} batch_pool;

typedef struct batch_tree {
    batch_pool *pool; /* NULL if the tree is skipped */
    /* It has this node of the prefab and those under it: `nodes[0]` is `top`. */
    uint32_t top, node_count;
    batch_node *nodes;
    uint32_t group;
    uint32_t parent, parent_node; /* NO_TREE for none */
    const htch_transform *outer;  /* If set, the tree's own transform is local to this. */
    value_patch patch;
    struct batch_tree *next_waiting;
} batch_tree;

/* The caller owns the arrays. The pools and handles start zeroed, and the trees are filled in
 * before the first is reserved. They are reserved in order. */
typedef struct spawn_batch {
    htch_world *world;
    memory_arena *arena;
    batch_pool *pools;
    batch_tree *trees; /* in the order of recycling, oldest first */
    size_t pool_count, tree_count;
    /* Each lists every tree: in the order of activation, and in that of joining a parent. */
    const uint32_t *start_order, *attach_order;
    htch_vec3 offset;       /* for the trees that have no parent */
    htch_instance *handles; /* by tree; written before any on_spawn runs */
    size_t culprit;         /* the tree that a failed commit was for */
    bool is_cancelled;      /* The caller may set it during the hooks of what is recycled. */

    /* The rest is the batch's own. It counts what the world's lists will need room for. */
    size_t reserved_count; /* The trees after these have taken nothing. */
    size_t timer_count, restored_count;
    struct group_tally *tallies, *recent_tallies[RECENT_TALLIES];
    struct victim_list *victims; /* of each pool that must recycle */
    size_t victim_list_count;
} spawn_batch;

/* Gives the pool of a clean key. */
htch_status htch__batch_find_pool(htch_world *world, const char *key, htch_pool *out);
/* Gives the pool of the prefab that a pool is for, and its node's path: "" if they are the same. */
htch_pool htch__batch_root_pool(const htch_world *world, htch_pool id, const char **path);
/* Takes the current revision of a pool that is loaded. */
void htch__batch_use_pool(const spawn_batch *batch, batch_pool *pool, htch_pool id);
/* False once a reload has replaced a revision. The batch must then be released and begun again. */
bool htch__batch_is_current(const spawn_batch *batch);
/* An instance field's token for a node of a tree. */
static inline uint64_t htch__batch_token(uint32_t tree, uint32_t node) {
    return (uint64_t)tree << 32 | node;
}
/* Takes a tree's objects and gives them its values, of which `values` lacks what the batch knows.
 * After a failure the batch must be released. */
htch_status htch__batch_reserve(spawn_batch *batch, batch_tree *tree, const patch_source *values);
/* Does all else that can fail, and then recycles. After a failure the batch must be released. */
htch_status htch__batch_make_room(spawn_batch *batch);
/* Brings every tree alive. It follows htch__batch_make_room at once. */
void htch__batch_commit(spawn_batch *batch);
/* Gives back all that was reserved. The batch cannot be used again. It runs no game code. */
void htch__batch_release(spawn_batch *batch);

/* --- The census, in census.c --- */

typedef struct life_state {
    bool is_active;   /* or about to be */
    bool is_restored; /* Its first spawn is behind it. */
    timer_setting timer;
} life_state;

/* A live instance that is not in its place as a prefab's child. */
typedef struct census_entry {
    slot_ref slot;
    const char *key;  /* of the prefab */
    const char *node; /* its path in the prefab; "" for the root */
    uint32_t group;
    /* Its place among its siblings, from 1, or 0 if those stand in the order of the census. */
    uint32_t sibling;
    slot_ref parent;  /* none unless that is in the census too */
    bool is_uprooted; /* It has a parent that is not. */
} census_entry;

typedef struct world_census {
    htch_world *world;
    uint64_t now;          /* in ticks */
    census_entry *entries; /* by key, and then oldest first */
    size_t count;
    /* By page and row: an entry's index + 1, or 0. A page with no entry has NULL. */
    uint32_t **numbers;
    memory_arena arena;
} world_census;

/* Free it after a failure too. */
htch_status htch__census_take(htch_world *world, const htch_save_desc *desc, world_census *out);
void htch__census_free(world_census *census);
/* Gives the entry that `slot` is or is a child in, and the path to it from there; or NO_TREE. */
uint32_t htch__census_find(const world_census *census, slot_ref slot, const char **path);
life_state htch__census_state(const world_census *census, slot_ref slot);
slot_ref htch__census_parent(const world_census *census, slot_ref child);
htch_transform htch__census_global_transform(const world_census *census, slot_ref slot);

#endif
