/* Replicas: instances that a client spawns, moves and ends on a server's word. */
#ifndef HTCH_WORLD_REPLICA_H
#define HTCH_WORLD_REPLICA_H

#include "world/revision.h"
#include "world/slot_list.h"

/* A prefab's whole tree, inactive, from which the client claims the nodes that the server has. It
 * may lack any of them, even the root. */
typedef struct replica_tree {
    htch_world *world;
    const prefab_blueprint *blueprint;
    slot_list list; /* the slots by node, and room to list them again */
} replica_tree;

/* The pool is loaded. Only resource hooks run. On success, finish or abandon the tree. */
htch_status htch__replicas_begin(htch_world *world, pool_record *pool, replica_tree *tree);
/* None if the node has been claimed before. Give the slot its parent next. */
slot_ref htch__replicas_claim(replica_tree *tree, uint32_t node);
/* Activates what was claimed. The rest goes back to its pools, with no hook. */
void htch__replicas_finish(replica_tree *tree);
void htch__replicas_abandon(replica_tree *tree);

/* Gives a replica a parent, or none, and its transform there. `is_branch` says that it is where the
 * prefab put it. HTCH_BAD_DATA for a cycle. */
htch_status htch__replica_place(htch_world *world, slot_ref slot, slot_ref parent, bool is_branch,
                                const htch_transform *local);

#endif
