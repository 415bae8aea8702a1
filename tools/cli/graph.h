/* Which asset refers to which: what check, deps and pack work from. */
#ifndef HTCH_CLI_GRAPH_H
#define HTCH_CLI_GRAPH_H

#include "command.h"
#include "string_set.h"

typedef enum relation {
    RELATION_SHEET = 0, /* from a sprite to its file */
    RELATION_DEPENDENCY = HTCH_REFERENCE_DEPENDENCY,
    RELATION_BASE = HTCH_REFERENCE_BASE,
    RELATION_LINK = HTCH_REFERENCE_LINK,
    RELATION_DEFERRED = HTCH_REFERENCE_DEFERRED,
} relation;

typedef struct edge {
    size_t target;
    relation kind;
    char *key;  /* the target's, in the letter case in which it was written */
    char *file; /* where it was written */
    uint32_t line, column;
    htch_status status;
    char *error; /* NULL unless the load of the holder followed it and failed */
    size_t memory;
    bool is_only_read; /* A prefab's base, or a sheet: its file is needed, but not as an asset. */
} edge;

/* What htch_check found in a prefab, its bases or a scene. */
typedef struct fault {
    htch_status status;
    char *file, *message;
    uint32_t line, column;
} fault;

typedef struct node {
    const char *key;           /* in its file's own spelling, if it has a file */
    bool is_guess;             /* "#*" of a file that nothing says is a sprite sheet */
    bool is_no_sheet;          /* the guess was wrong */
    bool is_foreign_atlas;     /* it was wrong in a way that deserves a warning */
    bool has_failed_reference; /* which explains its own failure */
    htch_status status;
    char *error;
    string_set warnings;
    size_t memory;
    edge *edges;
    size_t edge_count, edge_capacity;
    fault *faults;
    size_t fault_count, fault_capacity;
} node;

typedef struct graph {
    session *tool;
    bool skips_leaves;          /* textures and bytes refer to nothing, so need not be loaded */
    const string_set *excluded; /* files that are not loaded, nor followed; may be NULL */
    string_set keys;            /* of the nodes, in their order */
    node *nodes;
    size_t node_capacity;
    string_set queue;
    size_t root_count; /* the nodes that were there before the load */
    size_t visiting;
} graph;

/* Returns the key's node, which is only made if it is new. */
size_t htch__graph_find(graph *all, const char *key);
/* The same, and htch__graph_load() will load it. */
size_t htch__graph_want(graph *all, const char *key);
/* Wants each key, and guesses that each JSON, XML or atlas file among them is a sprite sheet. */
void htch__graph_want_all(graph *all, const string_set *keys);
/* Loads what is wanted, and all that it reaches. Call it once. */
void htch__graph_load(graph *all);
void htch__graph_free(graph *all);

/* The numbers of all nodes, by key: their own order depends on the workers. The caller frees it. */
size_t *htch__graph_sorted(const graph *all);

/* Why the reference cannot be loaded, or NULL. */
const char *htch__graph_edge_error(const graph *all, const edge *reference);

#endif
