/* Loads and holds every prefab that an entry's links reach, as far as they can be loaded. A reload
 * does this first, so that a world can switch to the new version at once. */
#ifndef HTCH_ASSETS_LINK_LOADER_H
#define HTCH_ASSETS_LINK_LOADER_H

#include "assets/entry.h"
#include "base/table.h"

typedef struct link_loader {
    string_table seen; /* by cache key */
    asset_entry **held;
    size_t count, capacity;
    size_t followed; /* how many of `held` have had their own links added */
} link_loader;

void htch__links_begin(link_loader *links, const asset_entry *entry);
/* Goes on as far as it can. Returns a load to wait for first, or NULL when all is done. */
asset_entry *htch__links_continue(link_loader *links);
/* If a link could not be loaded, makes its message the last error. */
void htch__links_explain_failure(const link_loader *links);
/* Also for a zeroed loader. */
void htch__links_end(link_loader *links);

#endif
