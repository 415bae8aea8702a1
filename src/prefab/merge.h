/* Merges a document with its bases, and its children with theirs. */
#ifndef HTCH_PREFAB_MERGE_H
#define HTCH_PREFAB_MERGE_H

#include "prefab/merge_tree.h"
#include "prefab/prefab.h"
#include "prefab/references.h"

/* It points into the documents that it was made from, which must outlive it. */
typedef struct merged_prefab {
    prefab tree;
    reference_list references;
    memory_arena arena;
} merged_prefab;

/* If a base is still to be read, this succeeds and leaves `out` empty, with `tree.root` NULL: call
 * it again once `bases` has them. After a failure there is nothing to free. */
htch_status htch__prefab_merge(const prefab_document *document, base_finder bases,
                               const htch_allocator *allocator, size_t max_size,
                               merged_prefab *out);
void htch__merged_free(merged_prefab *merged);

#endif
