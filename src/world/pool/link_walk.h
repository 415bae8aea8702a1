/* Walks along a world's links, and the messages that name their way. They go breadth first and in
 * the order written, with no recursion and no memory. */
#ifndef HTCH_WORLD_POOL_LINK_WALK_H
#define HTCH_WORLD_POOL_LINK_WALK_H

#include "world/pool/held_prefab.h"

typedef struct link_walk {
    walk_level level;
    uint64_t id;
    held_prefab *first, *last;
} link_walk;

link_walk htch__link_walk_begin(htch_world *world, walk_level level);
link_walk htch__link_walk_from(held_prefab *start, walk_level level);
bool htch__link_walk_has(const link_walk *walk, const held_prefab *held);
/* Returns whether the prefab is new to the walk. */
bool htch__link_walk_add(link_walk *walk, held_prefab *held, held_prefab *asker,
                         uint32_t asker_link);
/* With no `wanted`, it visits them all. */
void htch__link_walk_add_links(link_walk *walk, held_prefab *held,
                               bool (*wanted)(const held_prefab *));
held_prefab *htch__link_walk_next(const link_walk *walk, const held_prefab *held);
/* Adds to the last error the links by which the outer walk came to `held`. */
void htch__link_walk_explain(const held_prefab *held);

bool htch__trail_is_fresh(const held_prefab *held);
/* Marks the way by which the outer walk came to `cause`. */
void htch__trail_leave(held_prefab *cause);
/* Returns the cause. To htch__link_walk_explain it then seems that the outer walk has come there.
 */
held_prefab *htch__trail_jump(held_prefab *held);

#endif
