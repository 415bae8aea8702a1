/* A node of a world's graph of links. link_graph.c explains the graph. */
#ifndef HTCH_WORLD_POOL_HELD_PREFAB_H
#define HTCH_WORLD_POOL_HELD_PREFAB_H

#include "world/pool/table.h"

typedef struct held_prefab held_prefab;

/* One walk may run inside another, so a prefab has a place in each. */
typedef enum walk_level {
    OUTER_WALK,
    INNER_WALK,
} walk_level;

typedef struct walk_place {
    uint64_t walk;
    held_prefab *next;
    held_prefab *asker; /* The walk came here by its link number `asker_link`. */
    uint32_t asker_link;
} walk_place;

/* The way from a prefab to one that has failed or does not fit the components. Later walks jump to
 * its end, so that the loads which fail on one chain of links go along it only once. */
typedef struct fault_trail {
    uint64_t found_at; /* The trail holds only while this equals the graph's `edits`. */
    held_prefab *cause;
    held_prefab *shown_from; /* A message names the links from here on. */
    uint32_t link;           /* the next on the way */
} fault_trail;

struct held_prefab {
    htch_world *world;
    held_prefab *older;  /* of the same key */
    htch_asset asset;    /* held; none until it arrives */
    pool_record *pool;   /* set once it has been checked against the components */
    held_prefab **links; /* by link index; NULL until they have been looked up */
    uint32_t link_count;
    uint32_t holders; /* loads, revisions, reloads and live values */
    uint32_t linkers; /* links to it from prefabs, live values and other prefabs' revisions */
    bool is_prefab;   /* false for a game's own asset, which has no pool */
    bool is_ready;
    bool is_for_reload;
    /* The stamps at which it was last seen to be current, with all that it reaches, or not to be.
     */
    uint64_t current_at, stale_at;

    asset_waiter waiter;
    bool is_loading;
    uint64_t asked_at;  /* the manager's count of changes when its read was asked for */
    uint64_t failed_in; /* the graph's `attempt` */
    int priority;
    list_node waiting_loads;
    htch_status status;
    char *error;
    /* The last walk from here found this prefab still loading, or NULL if all had arrived. That
     * holds only while `followed_at` equals the graph's `edits`. */
    held_prefab *awaited;
    uint64_t followed_at;
    fault_trail trail;

    struct reload_trial *trial;
    list_node suspect_link;
    drop_mode drop;
    uint32_t suspect_linkers;
    walk_place places[2];
    const char *folded_key; /* follows `key` */
    char key[];
};

static inline const prefab *htch__held_document(const held_prefab *held) {
    return htch__prefab_of(held->world->assets, held->asset);
}

#endif
