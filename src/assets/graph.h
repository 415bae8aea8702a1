/* Walks over the edges between entries. None recurses or allocates. */
#ifndef HTCH_ASSETS_GRAPH_H
#define HTCH_ASSETS_GRAPH_H

#include "assets/entry.h"

/* A walk goes breadth first: follow `walk.next` from the start, and add entries on the way. Each is
 * added once, and its `walk.from` leads back to the start. Only one walk can be under way. */
typedef struct graph_walk {
    uint64_t mark;
    asset_entry *last;
} graph_walk;

void htch__walk_begin(graph_walk *walk, asset_entry *start);
/* `entry` may be NULL. */
void htch__walk_add(graph_walk *walk, asset_entry *from, asset_entry *entry);
/* Links the entries of the last walk by `next_member`, which other walks leave alone. */
asset_entry *htch__walk_keep(asset_entry *start);

/* Raises a load or a reload, and all that it waits for, to at least `priority`. */
void htch__raise_priority(asset_entry *entry, int64_t priority);

/* Whether a dependency of `holder` on `target`, both loading, would have them wait for each other
 * with no link on the way. If so, the last error prints the cycle. */
bool htch__would_wait_in_cycle(asset_entry *holder, asset_entry *target);
/* Whether `draft` holds the loaded `entry` with no link on the way, so that it could never take
 * that one's place. If so, the last error prints the cycle. */
bool htch__would_hold_itself(asset_entry *draft, asset_entry *entry);

#endif
