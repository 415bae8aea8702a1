/* An entry is one load of one key, and then the asset that it gave.
 *
 * Whoever wants an entry holds it: a waiter, another entry's reference, a pool or the game. A load
 * that nobody holds any more is abandoned, and a loaded asset waits to be freed. */
#ifndef HTCH_ASSETS_ENTRY_H
#define HTCH_ASSETS_ENTRY_H

#include "assets/kind.h"
#include "base/arena.h"
#include "files/source.h"
#include "os/work_queue.h"

typedef enum entry_state {
    ENTRY_WORKING, /* with the workers: queued, running, or among their results */
    ENTRY_WAITING, /* for its references, or for its turn to go on */
    ENTRY_LOADED,
    ENTRY_FAILED,    /* out of the cache, and kept to explain itself to its holders */
    ENTRY_DISCARDED, /* holds nothing; only its memory is left to free */
} entry_state;

/* A reference as its holder keeps it. */
typedef struct entry_edge {
    asset_reference reference;
    asset_entry *holder;    /* while that has not loaded */
    asset_entry *target;    /* held; NULL if it was not followed */
    list_node wait_link;    /* in the target's `askers` */
    const char *chosen_key; /* the reference's key or one of its fall-backs, once followed */
    struct entry_edge *next_declared;
} entry_edge;

/* What a reload replaces. */
typedef struct entry_content {
    asset_job job;
    char *key;                /* the job's */
    source_identity identity; /* zero if there was no file */
    uint64_t file_size;
    memory_arena arena; /* the edges and their strings */
    entry_edge **edges;
    size_t edge_count, edge_capacity;
    uint64_t checked_epoch; /* when `is_stale` was last worked out */
    bool is_stale;
} entry_content;

/* What a worker hands back. It is the worker's, with the job and arena, in ENTRY_WORKING. */
typedef struct step_result {
    htch_status status;
    char *error;
    entry_edge *first_declared, *last_declared;
    size_t declared_count;
} step_result;

typedef struct entry_failure {
    htch_status status;
    /* Where it began: this entry, or one that it holds through `blamed` edges. */
    const asset_entry *origin;
    const entry_edge *blamed;    /* this entry's first edge that failed */
    const entry_edge *innermost; /* the last edge worth naming on the way to the origin */
    char *cause;                 /* the origin's; NULL if its file is missing or memory ran out */
} entry_failure;

/* Scratch for walking the graph with no recursion and no allocation. */
typedef struct entry_walk {
    uint64_t mark;
    asset_entry *next, *from;
    size_t cursor;
} entry_walk;

struct asset_entry {
    htch_assets *assets;
    const asset_kind *kind;
    entry_state state;
    htch_asset handle; /* none for a part or a draft */
    entry_content content;

    size_t holds, game_holds;
    bool is_cached;          /* new requests find it */
    bool is_draft;           /* a reload's new version */
    bool frees_dependencies; /* when it is freed, those left unheld go too */
    uint64_t last_use;
    list_node queue_link;  /* in the manager's `ready`, `unheld`, `doomed` or `discarded` */
    list_node loaded_link; /* in `loaded` or `unchecked` */

    /* While it loads. */
    file_source *source;
    work_item work;
    work_rank rank;
    step_result result;
    size_t unsettled; /* edges whose target is still loading */
    list_node askers; /* edges that wait for it */
    list_node waiters;
    bool counts_as_loading;
    entry_failure failure;

    struct asset_reload *reload; /* under way */
    uint64_t reload_epoch;       /* of the last attempt */
    uint64_t reload_complaint;   /* a hash of the last one logged */

    entry_walk walk;
    const char *cache_key; /* follows `key` */
    char key[];            /* in the file's own spelling */
};

/* Chooses the source of a clean key, and makes an entry that is held once and has not started.
 * With no file it has no `source`. NULL when out of memory. */
asset_entry *htch__entry_create(htch_assets *assets, const asset_kind *kind, const char *key,
                                const char *cache_key);
/* Frees an entry that is in no list and holds nothing. It may run the game's free_data. */
void htch__entry_free(asset_entry *entry);

/* Moves the edges that a step declared to the entry's own. False when out of memory. */
bool htch__entry_adopt_edges(asset_entry *entry);

/* The source of a clean key, which for a sprite is its sheet's. */
htch_status htch__resolve_key(htch_assets *assets, const char *key, file_source **out);
/* The first of a reference's keys that has a file, or else its first. NULL when out of memory. */
const char *htch__choose_key(htch_assets *assets, const asset_reference *reference);

static inline asset_entry *htch__job_entry(const asset_job *job) {
    return CONTAINER_OF(job, asset_entry, content.job);
}

static inline bool htch__entry_is_loading(const asset_entry *entry) {
    return entry->state == ENTRY_WORKING || entry->state == ENTRY_WAITING;
}

/* Whether the game can ever see it. */
static inline bool htch__entry_is_public(const asset_entry *entry) {
    return !entry->kind->is_part && !entry->is_draft;
}

/* The part that reads the entry's own file, or NULL. */
static inline asset_entry *htch__entry_own_part(const asset_entry *entry) {
    const bool has_part = entry->kind->part != NULL && entry->content.edge_count > 0;
    return has_part ? entry->content.edges[0]->target : NULL;
}

#endif
