/* The inside of a file system, for the files that implement it. */
#ifndef HTCH_FILES_FILE_STACK_H
#define HTCH_FILES_FILE_STACK_H

#include "base/table.h"
#include "files/file_system.h"
#include "files/mount.h"

typedef struct put_file {
    file_source *source;
    char folded[];
} put_file;

struct file_system {
    const htch_allocator *allocator;
    htch_limits limits;
    file_mount *mounts; /* the earliest first */
    size_t mount_count, mount_capacity;
    string_table puts; /* of put_file, by folded key */
    uint64_t changes;  /* also numbers the origins */
    /* How many more keys may be compared in search of a suggestion, as of that time. */
    double search_credit, search_time;
};

/* Walks the puts, then each mount from the latest; WALK_STOP ends one of them. Before each visit,
 * `*current` is set to the mount, or to NULL for a put. */
htch_status htch__files_walk(const file_system *files, walk_visitor visit, void *user,
                             const file_mount **current);

#endif
