/* The links of a game's own types. A prefab only names its links, and leaves them to a world. A
 * game's asset holds its links, and the links of those, as edges of its own. */
#ifndef HTCH_ASSETS_LINKING_H
#define HTCH_ASSETS_LINKING_H

#include "assets/entry.h"

/* Has the holder of a link search its target, if that is known to have links. Returns whether so.
 */
bool htch__linking_queue_search(entry_edge *edge);
/* Declares the links that those searches find. False when out of memory. */
bool htch__linking_search(asset_entry *entry);

/* Sets `leads_to_links` on the entry and on all that hold it. Returns the holders that have thereby
 * come to depend on such an entry, linked by `next_member`. */
asset_entry *htch__linking_mark(asset_entry *entry);

#endif
