/* The names in one folder on the disk, remembered so that they can be found in any letter case.
 * Listings form a tree, so that of a folder which has gone ends with its name. */
#ifndef HTCH_FILES_FOLDER_LISTING_H
#define HTCH_FILES_FOLDER_LISTING_H

#include "base/arena.h"
#include "base/table.h"
#include "files/volume.h"

typedef struct folder_entry {
    const char *name;              /* as on the disk */
    struct folder_entry *twin;     /* the next whose name folds alike */
    struct folder_listing *inside; /* once it has been entered */
    path_kind kind;                /* when it was listed, if that is known */
} folder_entry;

typedef struct folder_listing {
    file_volume *volume;
    const struct folder_listing *above;
    string_table entries; /* by folded name */
    memory_arena arena;
    uint64_t folder_id, stamp;
    uint64_t look;      /* during which it was last known to be current */
    bool is_trusted;    /* it was read after the folder had settled at that stamp */
    bool has_backslash; /* in some name, which therefore folds to several */
} folder_listing;

void htch__listing_init(folder_listing *listing, file_volume *volume, const folder_listing *above);
void htch__listing_free(folder_listing *listing);
/* The listing inside one of its entries, which may be empty or old. NULL when out of memory. */
folder_listing *htch__listing_enter(const folder_listing *listing, folder_entry *entry);

bool htch__listing_is_current(const folder_listing *listing, const file_facts *folder);
/* Reads the folder at `path` afresh. One that has gone is empty. */
htch_status htch__listing_read(folder_listing *listing, const char *path, const file_facts *folder);
/* Ignores a name that no key can spell. False when out of memory. */
bool htch__listing_add(folder_listing *listing, const char *name, path_kind kind);

#endif
