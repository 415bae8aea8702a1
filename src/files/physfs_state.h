/* PhysicsFS is one for the whole process, and the host may use it too. This shares it: each volume
 * gets a mount point of its own inside one private folder, and no setting is ever changed. */
#ifndef HTCH_FILES_PHYSFS_STATE_H
#define HTCH_FILES_PHYSFS_STATE_H

#include <physfs.h>

#include <hatchery/base.h>

#include "base/limits.h"

#define PHYSFS_NAME_CAPACITY 64

typedef struct physfs_mount {
    char name[PHYSFS_NAME_CAPACITY]; /* empty while it is not mounted */
    char point[PHYSFS_NAME_CAPACITY];
} physfs_mount;

typedef struct physfs_path {
    char text[PHYSFS_NAME_CAPACITY + (size_t)KEY_MAX * 2 + 1];
} physfs_path;

/* Counted. The first initialises PhysicsFS, unless the host has, and registers our archiver. The
 * last undoes just that. */
htch_status htch__physfs_acquire(void);
void htch__physfs_release(void);

/* The archiver for `extension` is tried first, and then all others. */
bool htch__physfs_mount(physfs_mount *mount, PHYSFS_Io *io, const char *extension);
/* Does nothing if it is not mounted. */
void htch__physfs_unmount(physfs_mount *mount);
void htch__physfs_path(const physfs_mount *mount, const char *inner, physfs_path *out);

/* PhysicsFS has few error codes and overwrites them freely, so a status and its message go around
 * it. Clear before a call; our callbacks note theirs; ask afterwards if the call failed. */
void htch__physfs_clear_failure(void);
void htch__physfs_note_failure(htch_status status);
/* What a callback noted, or else the best reading of PhysicsFS's code. */
htch_status htch__physfs_failure(void);

/* A read-only stream with nothing in it, which ours start from. */
PHYSFS_Io htch__physfs_blank_io(void *opaque);

#endif
