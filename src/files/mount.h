/* A mount shows the part of a volume that is under its `root` at the keys under its `at`. */
#ifndef HTCH_FILES_MOUNT_H
#define HTCH_FILES_MOUNT_H

#include "base/arena.h"
#include "base/list.h"
#include "files/source.h"
#include "files/volume.h"

/* Both texts are empty, or end in a slash. */
typedef struct path_prefix {
    const char *text, *folded;
    size_t length, folded_length;
    size_t depth; /* how many names */
} path_prefix;

typedef struct file_mount {
    list_node link;
    file_volume *volume;
    const char *name; /* the path as it was given */
    const char *path; /* absolute; NULL for an archive in memory */
    uint64_t origin;
    path_prefix at, root;
    uint64_t seen_state; /* of what the path led to, when opening it was last tried */
    struct watched_tree *tree;
    memory_arena arena;
} file_mount;

/* It has no volume yet. The caller destroys `*out`, which may be NULL, even after a failure. */
htch_status htch__mount_create(const htch_allocator *allocator, const char *path,
                               const htch_mount_desc *desc, file_mount **out);
void htch__mount_destroy(file_mount *mount);
/* Opens a volume for the mount, unless it has one and its path still leads to the same folder or
 * the same bytes. `desc` is NULL after the first time. `*out` is NULL if nothing was opened. */
htch_status htch__mount_open(file_mount *mount, const volume_context *context,
                             const htch_mount_desc *desc, file_volume **out);

/* HTCH_NOT_FOUND comes with no message. */
htch_status htch__mount_resolve(const file_mount *mount, const file_query *key, file_source **out);
/* Walks the volume, with keys in place of paths. A folder above the root has no key: "". */
htch_status htch__mount_walk(const file_mount *mount, const volume_walk *walk);
/* The folded key of a folded path of the volume. False if the mount does not show it. A folder's
 * path ends in a slash, and one above the root stands for all of the mount. */
bool htch__mount_key_of(const file_mount *mount, const char *folded, folded_key *out);

#endif
