/* The names in one folder on the disk, remembered so that they can be found in any letter case. */
#ifndef HTCH_FILES_FOLDER_LISTING_H
#define HTCH_FILES_FOLDER_LISTING_H

#include "base/arena.h"
#include "base/table.h"
#include "files/key.h"
#include "os/file.h"

typedef struct folder_entry {
    const char *name;          /* as on the disk */
    struct folder_entry *twin; /* the next whose name folds alike */
    path_kind kind;            /* when it was listed, if that is known */
} folder_entry;

typedef struct folder_listing {
    string_table entries; /* by folded name */
    memory_arena arena;
    uint64_t stamp;
    bool is_trusted;    /* it was read after the folder had settled at that stamp */
    bool has_backslash; /* in some name, which therefore folds to several */
} folder_listing;

/* Spells a path on the disk as a clean one. A name that is not UTF-8 is taken as code page 437, as
 * in a zip, which is where most such names come from. HTCH_NOT_FOUND if no key can spell it. */
htch_status htch__spell_disk_path(const htch_allocator *allocator, const char *path,
                                  clean_key *out);

void htch__listing_init(folder_listing *listing, const htch_allocator *allocator);
void htch__listing_free(folder_listing *listing);

bool htch__listing_is_current(const folder_listing *listing, const file_facts *folder);
/* Forgets every entry and reads the folder at `path`. One that has gone is empty. */
htch_status htch__listing_read(folder_listing *listing, const char *path, const file_facts *folder);
/* Ignores a name that no key can spell. False when out of memory. */
bool htch__listing_add(folder_listing *listing, const char *name, path_kind kind);

#endif
