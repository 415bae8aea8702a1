/* Holds a prefab to its limit on size before any of it is built. */
#ifndef HTCH_PREFAB_MEASURE_H
#define HTCH_PREFAB_MEASURE_H

#include "prefab/merge_tree.h"

/* HTCH_TOO_LARGE if the merged document, as JSON without spaces, would pass the merge tree's
 * `max_size`. It stops as soon as it knows. */
htch_status htch__merge_tree_measure(merge_tree *tree);

#endif
