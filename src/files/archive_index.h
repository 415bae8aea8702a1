/* The files of an archive, by folded path. Once it is built its entries do not change. */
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
    uint64_t size;
    uint32_t old_name; /* a hash of its stored name if that is not UTF-8, or else 0 */
    bool is_link;
    bool is_unopenable; /* PhysicsFS lists it, but cannot examine it */
    union {
        zip_placement zip;
        const char *stored_name; /* in any other archive: as PhysicsFS spells it */
    };
} archive_entry;

typedef struct archive_index {
    file_volume *volume;
    string_table entries;
    struct sketched_entry *in_order;
    size_t capacity;
    memory_arena arena;
    bool has_links;
    /* What each folder holds, by folded path. It is made when a host first asks. */
    string_table folders;
    bool has_folders;
} archive_index;

void htch__index_init(archive_index *index, file_volume *volume);
void htch__index_free(archive_index *index);
bool htch__index_reserve(archive_index *index, size_t count);

/* Adds the file that the archive calls `name`; the rest comes from `details`. It replaces an
 * earlier one of that name. A name that no key can spell, such as one that leads outside the
 * archive, is left out. */
htch_status htch__index_add(archive_index *index, const char *name, size_t length,
                            const archive_entry *details);

/* The entry of that folded path, or of a link on the way to it, or NULL. */
const archive_entry *htch__index_find(const archive_index *index, const folded_key *folded);
/* The entry of a path that is not folded, and may be of any length, or NULL. */
const archive_entry *htch__index_find_path(const archive_index *index, const char *path);
void htch__index_walk(const archive_index *index, const volume_walk *walk);
/* As a volume's `list`. `visit` may be NULL, to ask only whether there is such a folder. */
int htch__index_list(archive_index *index, const char *path, name_visitor *visit, void *user);

#endif
