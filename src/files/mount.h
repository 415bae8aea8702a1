/* A mount shows the part of a volume that is under its `root` at the keys that are under its `at`.
 */
#ifndef HTCH_FILES_MOUNT_H
#define HTCH_FILES_MOUNT_H

#include "base/arena.h"
#include "files/volume.h"

/* Both texts are empty, or end in a slash. */
typedef struct path_prefix {
    const char *text, *folded;
    size_t length, folded_length;
    size_t depth; /* how many names */
} path_prefix;

typedef struct file_mount {
    file_volume *volume;
    uint64_t origin;
    path_prefix at, root;
    uint64_t seen_stamp; /* of an archive's file, when opening it was last tried */
    memory_arena arena;
} file_mount;

/* A failure leaves nothing to close. */
htch_status htch__mount_open(file_mount *mount, volume_context context, const char *path,
                             const htch_mount_desc *desc);
void htch__mount_close(file_mount *mount);
/* Opens an archive again if its file has changed. After a failure the mount is as it was. */
htch_status htch__mount_reopen(file_mount *mount, bool *is_reopened);

/* HTCH_NOT_FOUND comes with no message. */
htch_status htch__mount_resolve(const file_mount *mount, const char *key, const folded_key *folded,
                                file_source **out);
/* Walks the volume, with keys in place of paths. A folder above the root has no key: "". */
htch_status htch__mount_walk(const file_mount *mount, walk_visitor visit, void *user);

#endif
