/* Finds the loads that wait for one another, in time that grows about as the graph does. */
#ifndef HTCH_ASSETS_WAIT_GROUPS_H
#define HTCH_ASSETS_WAIT_GROUPS_H

#include "assets/entry.h"

/* Has the holder of an edge wait for the edge's target. */
void htch__wait_begin(entry_edge *edge);
/* Does nothing if the edge does not wait. */
void htch__wait_end(entry_edge *edge);

/* Has the next check of cycles look at a load, if that leads to links. */
void htch__group_queue_check(asset_entry *entry);
/* Call it when a load loses an edge, since its group may then be a cycle no longer. */
void htch__group_break_up(asset_entry *member);
/* Ends a group, and returns its members, linked by `next_member`. */
asset_entry *htch__group_take_members(asset_entry *member);

/* Whether the member's group waits for nothing else, and no thread has any of the other members. */
bool htch__group_is_stuck(const asset_entry *member);
/* Merges the cycles that the member's group has come to close. Returns whether the member waits, in
 * a group that is stuck. */
bool htch__group_check(asset_entry *member);

#endif
