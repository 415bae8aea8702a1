/* The files of an archive, by folded path. Once it is built it does not change. */
#ifndef HTCH_FILES_ARCHIVE_INDEX_H
#define HTCH_FILES_ARCHIVE_INDEX_H

#include "base/arena.h"
#include "base/table.h"
#include "files/volume.h"

typedef struct zip_placement {
    uint64_t header_offset, packed_size;
    uint32_t crc;
    uint16_t method, flags;
} zip_placement;

typedef struct archive_entry {
    const char *path, *folded;
    const char *twin; /* another path that folds alike */
    uint64_t size, version;
    bool is_link;
    union {
        zip_placement zip;
        const char *stored_name; /* in any other archive: as PhysicsFS spells it */
    };
} archive_entry;

typedef struct archive_index {
    string_table entries;
    memory_arena arena;
    bool has_links;
} archive_index;

void htch__index_init(archive_index *index, const htch_allocator *allocator);
void htch__index_free(archive_index *index);

/* Adds the file that the archive calls `name`, in UTF-8 or else code page 437; the rest comes from
 * `details`. It replaces an earlier one of that name. A name that no key can spell, such as one
 * that leads outside the archive, is left out. */
htch_status htch__index_add(archive_index *index, const char *name, size_t length,
                            const archive_entry *details);

/* The entry of that path, or of a link on the way to it, or NULL. */
const archive_entry *htch__index_find(const archive_index *index, const folded_key *folded);
void htch__index_walk(const archive_index *index, walk_visitor visit, void *user);

#endif
