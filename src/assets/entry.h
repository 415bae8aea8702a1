/* An entry is one load of one key, and then the asset that it gave.
 *
 * Whoever wants an entry holds it: a waiter, another entry's reference, a pool or the game. A load
 * that nobody holds any more is abandoned, and a loaded asset waits to be freed. */
#ifndef HTCH_ASSETS_ENTRY_H
#define HTCH_ASSETS_ENTRY_H

#include "assets/file_index.h"
#include "assets/kind.h"
#include "base/arena.h"
#include "base/table.h"
#include "os/work_queue.h"

typedef enum entry_state {
    ENTRY_WORKING, /* queued for a worker or for an update, or in the hands of one */
    ENTRY_WAITING, /* for its references, or for on_read to let it go */
    ENTRY_LOADED,
    ENTRY_FAILED,    /* out of the cache, and kept to explain itself to its holders */
    ENTRY_DISCARDED, /* holds nothing; only its memory is left to free */
} entry_state;

/* A reference as its holder keeps it. */
typedef struct entry_edge {
    asset_reference reference;
    asset_entry *holder;
    asset_entry *target;     /* held; NULL if it was not followed */
    asset_entry *old_target; /* held: the version of a game's base that the holder was made from */
    list_node holder_link;   /* in the target's `dependents` */
    list_node wait_link;     /* in the target's `waiting_dependents` */
    list_node exit_link;     /* in the `exits` of the holder's group */
    list_node search_link;   /* in the holder's `unsearched` */
    const char *chosen_key;  /* the reference's key or one of its fall-backs, once followed */
    bool is_outdated;        /* it counts in its holder's `outdated_edges` */
    struct entry_edge *next_declared;
} entry_edge;

/* What a reload replaces. */
typedef struct entry_content {
    asset_job job;
    char *draft_key; /* the job's key, if a draft made this: the job outlives that */
    uint64_t file_size;
    memory_arena arena; /* the edges and their strings */
    entry_edge **edges;
    size_t edge_count, edge_capacity;
    file_use *choices;     /* the keys that were tried for references with fall-backs */
    bool is_stale;         /* its own file has changed, or a part's */
    size_t outdated_edges; /* to assets that are stale, or hold one that is */
    /* It is a game's asset with links, or holds one. Only such an entry can be in a cycle. */
    bool leads_to_links;
} entry_content;

/* The references that a running step has declared. They are its worker's alone. */
typedef struct declared_edges {
    entry_edge *first, *last;
    size_t count;
} declared_edges;

typedef struct entry_failure {
    htch_status status;
    /* Where it began: this entry, or one that it holds through `blamed` edges. */
    const asset_entry *origin;
    const entry_edge *blamed;    /* this entry's first edge that failed */
    const entry_edge *innermost; /* the last edge worth naming on the way to the origin */
    char *cause;                 /* the origin's; NULL if memory ran out */
    bool has_place;              /* the cause begins with a line and a column */
} entry_failure;

/* Scratch for walking the graph with no recursion and no allocation. */
typedef struct entry_walk {
    uint64_t mark;
    asset_entry *next, *from;
    size_t count;
} entry_walk;

/* Of a load that leads to links. */
typedef struct entry_linking {
    list_node unsearched;       /* its links to prefabs whose own links it has yet to declare */
    string_table indirect_keys; /* those that it has declared for that reason */
} entry_linking;

/* The loads that are known to wait for one another with this one. wait_groups.c explains them. */
typedef struct entry_group {
    asset_entry *leader, *next;
    size_t size;               /* the leader's */
    list_node exits;           /* the leader's: edges that wait, and may lead out of the group */
    const list_node *searched; /* the leader's: the exit that the last search took */
    list_node check_link;      /* in the manager's `unchecked` or `checked` */
    bool is_finishing;         /* it is in the cycle that the owning thread is finishing */
    bool has_had_turn;         /* in that step */
} entry_group;

typedef struct entry_reload {
    bool is_pending;
    asset_entry *draft;   /* held; NULL until the reload starts */
    list_node link;       /* in the manager's `stale`, `failed` or `parked` */
    file_use *retry_uses; /* the files that its last, failed reload read or missed */
    uint64_t retry_count; /* the manager's, when the draft began */
    uint64_t complaint;   /* a hash of the last one logged */
} entry_reload;

struct asset_entry {
    htch_assets *assets;
    const asset_kind *kind;
    entry_state state;
    entry_content content;

    /* These two are the owning thread's alone. A part or a draft has no handle. */
    htch_asset handle;
    bool is_published; /* the handle works */

    size_t holds, game_holds;
    size_t edge_holds; /* those of `holds` that other entries have */
    /* The numbers of two walks: the last before only edges came to hold it, or 0 once that has been
     * looked into, and the last that found it to be wanted. */
    uint64_t suspected_at, spared_at;
    bool is_doomed;          /* its cycle has been cut, and is being freed */
    bool is_cached;          /* new requests find it */
    bool frees_dependencies; /* when it is freed, those left unheld go too */
    uint64_t last_use;
    /* In `unheld`, `free_queue` or `discarded`; while it loads, in `held_reads` or `followed`. */
    list_node queue_link;
    list_node loaded_link;
    list_node dependents; /* every edge that leads to it */

    file_use own_file;
    uint64_t checked_epoch; /* when the files of all that it holds were last checked */

    /* While it loads or reloads. */
    file_source *source;
    work_item work;
    work_rank rank;
    declared_edges declared;
    size_t next_edge; /* to be followed */
    size_t unsettled; /* edges whose target is still loading */
    list_node waiting_dependents;
    list_node waiters;
    bool counts_as_loading;
    bool was_half_written; /* its file, when it was read */
    entry_failure failure;
    entry_linking linking;
    entry_group group;
    /* For a trace. A time is 0 if there was none then. */
    uint64_t serial, created_at, queued_at;

    /* References that a worker followed can be overtaken by a change until the next update. */
    uint64_t followed_in_update;
    bool must_refollow, must_restart, has_refollowed;

    bool has_links;               /* it is a prefab, and has declared some */
    struct link_preload *preload; /* that holds it, or NULL */
    list_node preload_link, unfollowed_link;

    entry_reload reload;
    bool is_draft;
    asset_entry *original; /* that a draft is to replace; NULL if the reload was abandoned */

    entry_walk walk;
    asset_entry *next_stale;  /* scratch for a second walk, which marks entries stale */
    asset_entry *next_member; /* scratch for a list that outlasts its walk */
    const char *cache_key;    /* follows `key` */
    const char *mount;        /* where a part was read; it follows `cache_key` */
    char key[];               /* in the file's own spelling */
};

/* Makes an entry that is held once and has not started. It keeps `source`, which is NULL if the key
 * has no file or has not been looked up. NULL when out of memory. */
asset_entry *htch__entry_create(htch_assets *assets, const asset_kind *kind, const char *key,
                                const char *cache_key, file_source *source);
/* Frees an entry that is in no list, holds nothing and uses no file. Call it unlocked if it has
 * data, since that runs the game's free_data. */
void htch__entry_free(asset_entry *entry);

/* Moves the edges that a step declared to the entry's own. False when out of memory. */
bool htch__entry_adopt_edges(asset_entry *entry);

static inline asset_entry *htch__job_entry(const asset_job *job) {
    return CONTAINER_OF(job, asset_entry, content.job);
}

/* Whether it is a link of a game's asset, which unlike a prefab's is followed and held. */
static inline bool htch__edge_is_link(const entry_edge *edge) {
    return edge->reference.declared_as == HTCH_REFERENCE_LINK &&
           edge->reference.role == REFERENCE_DEPENDENCY;
}

static inline bool htch__entry_is_loading(const asset_entry *entry) {
    return entry->state == ENTRY_WORKING || entry->state == ENTRY_WAITING;
}

/* Whether the game can ever see it. */
static inline bool htch__entry_is_public(const asset_entry *entry) {
    return !entry->kind->is_part && !entry->is_draft;
}

static inline bool htch__entry_is_reloading(const asset_entry *entry) {
    return entry->state == ENTRY_LOADED && entry->reload.is_pending;
}

/* Whether loading its key anew would give something else, as far as is known. */
static inline bool htch__entry_is_outdated(const asset_entry *entry) {
    return entry->content.is_stale || entry->content.outdated_edges > 0;
}

/* The part that reads the entry's own file, or NULL. */
static inline asset_entry *htch__entry_own_part(const asset_entry *entry) {
    const bool has_part = entry->kind->part != NULL && entry->content.edge_count > 0;
    return has_part ? entry->content.edges[0]->target : NULL;
}

#endif
