/* The prefabs that a world holds: which node a key has, and when a node is freed. */
#ifndef HTCH_WORLD_POOL_LINK_GRAPH_H
#define HTCH_WORLD_POOL_LINK_GRAPH_H

#include "world/pool/held_prefab.h"

/* Where a node's links have been listed up to. Start with zero. */
typedef struct link_cursor {
    uint32_t in_document;
    size_t in_asset;
} link_cursor;

/* The links of the document come first, so that their indices are the same here. */
bool htch__held_next_link(const held_prefab *held, link_cursor *cursor, asset_link *out);
uint32_t htch__held_count_links(const held_prefab *held);

/* --- Finding a key's prefab --- */

typedef enum lookup_purpose {
    FOR_USE,    /* a link, or a call that cannot wait */
    FOR_LOAD,   /* a pool's own prefab, whose reload is worth waiting for */
    FOR_RELOAD, /* a link that a reload brings */
} lookup_purpose;

/* Gives NULL when out of memory. The caller must hold the result or link to it. */
held_prefab *htch__links_find_or_add(htch_world *world, asset_link link, lookup_purpose purpose);
/* Makes a node that no key finds, or NULL. */
held_prefab *htch__links_create(htch_world *world, const char *key, const char *folded);
held_prefab *htch__links_newest(const htch_world *world, const char *key);
/* The newest ready prefab of a key that a prefab of another key links to, or NULL. */
held_prefab *htch__links_find_linked(const htch_world *world, const char *key);
/* Whether no source has changed since its read was asked for. */
bool htch__links_asked_lately(const held_prefab *held);
/* Whether the node itself is current, whatever it links to. Loads that were under way together
 * share a failure. A ready prefab that is being reloaded will change in place, so it needs no
 * second node. */
bool htch__links_node_is_current(const held_prefab *held);
/* A new request tries again whatever has failed before it. */
void htch__links_forget_failures(htch_world *world);
htch_asset htch__links_asset(const held_prefab *held);
/* Whether a load that started from nothing would get this prefab and all that it reaches. */
bool htch__links_are_current(held_prefab *held);
/* Whether a prefab of another key, which the world holds, or a held asset links to this key. */
bool htch__links_lead_to(const htch_world *world, const char *key);

/* --- Letting go --- */

void htch__links_release(held_prefab *held, drop_mode drop);
/* Has the next htch__links_free_unreachable look at it, unless it is held. */
void htch__links_suspect(held_prefab *held, drop_mode drop);
/* The array has one spare place, so that a prefab with no links has an array too. */
size_t htch__links_array_size(uint32_t count);
/* Drops its links, of which the first `made` have been looked up. */
void htch__links_drop(held_prefab *held, uint32_t made);
/* Cancels its request, if it has one, and wakes the loads that waited for it. */
void htch__links_stop_loading(held_prefab *held);
void htch__links_free_unreachable(htch_world *world);

#endif
