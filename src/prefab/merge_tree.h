/* The shape of a prefab: its tree of children, and which documents have a say in each. Finding it
 * follows the bases that are left after merging, and no others. No component is looked at. */
#ifndef HTCH_PREFAB_MERGE_TREE_H
#define HTCH_PREFAB_MERGE_TREE_H

#include "prefab/layers.h"

typedef struct base_finder {
    /* Gives the document that `reference` names, or NULL if it is still to be read. */
    htch_status (*find)(void *context, const prefab_document *holder, const value *reference,
                        const prefab_document **out);
    void *context;
    struct file_system *files; /* for htch__reference_read */
    /* May be NULL. With it, a base that `find` does not give will never come, and is done without.
     */
    fault_handler *faults;
} base_finder;

typedef struct merge_node {
    layer_stack layers; /* its bases, then what is written for the node itself */
    merged_members members;
    struct merge_node *children;
    size_t child_count;
} merge_node;

typedef struct merge_tree {
    memory_arena arena;
    merge_node root;
    uint32_t node_count;
    size_t max_size;     /* of the merged prefab */
    uint64_t files_size; /* of each use of each document, which the merged prefab cannot pass */
    size_t work;         /* members looked at so far */
    bool is_complete;    /* false while a base is missing: only a check then goes on */
} merge_tree;

/* Free `out` after a failure too. */
htch_status htch__merge_tree_make(const prefab_document *document, base_finder bases,
                                  const htch_allocator *allocator, size_t max_size,
                                  merge_tree *out);
void htch__merge_tree_free(merge_tree *tree);

/* htch__layers_merge, refused once the whole prefab has cost too much. Members that are replaced or
 * removed take time but no room, so the limit on size alone would not bound the time. */
htch_status htch__merge_level(merge_tree *tree, memory_arena *arena, layer_stack objects,
                              merged_members *out);

#endif
