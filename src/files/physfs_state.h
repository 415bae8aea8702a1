/* PhysicsFS is one for the whole process, and the host may use it too. This shares it: each volume
 * gets a mount point of its own inside one private folder, and no setting is ever changed. */
#ifndef HTCH_FILES_PHYSFS_STATE_H
#define HTCH_FILES_PHYSFS_STATE_H

#include <physfs.h>

#include <hatchery/base.h>

#include "base/limits.h"

/* Our archiver's extension starts with this, and so does that of any other copy of the library. */
#define ARCHIVER_EXTENSION "hatchery"
#define PHYSFS_NAME_CAPACITY 96

typedef struct physfs_mount {
    char point[PHYSFS_NAME_CAPACITY];
    /* Of our archiver there, and of another one in front of it. Empty while it is not mounted. */
    char own_name[PHYSFS_NAME_CAPACITY], foreign_name[PHYSFS_NAME_CAPACITY];
} physfs_mount;

typedef struct physfs_path {
    char text[PHYSFS_NAME_CAPACITY + KEY_MAX + 1];
} physfs_path;

/* Counted. The first initialises PhysicsFS, unless the host has, and registers our archiver. The
 * last undoes just that. */
htch_status htch__physfs_acquire(const PHYSFS_Archiver *archiver);
void htch__physfs_release(void);

/* Mounts `io` with our archiver, or with the one for `foreign_extension` and then any other. */
htch_status htch__physfs_mount(physfs_mount *mount, PHYSFS_Io *io, const char *foreign_extension);
/* False if the host still has a file of it open, which PhysicsFS does not let go. */
bool htch__physfs_unmount(physfs_mount *mount);
/* Fails if the host has taken the mount away. */
htch_status htch__physfs_check_mounted(const physfs_mount *mount);
void htch__physfs_path(const physfs_mount *mount, const char *inner, physfs_path *out);

/* PhysicsFS has few error codes and overwrites them freely, so a status and its message go around
 * it. Clear before a call; our callbacks note theirs; ask afterwards if the call failed. */
void htch__physfs_clear_failure(void);
void htch__physfs_note_failure(htch_status status);
/* What a callback noted, or else the best reading of PhysicsFS's code. */
htch_status htch__physfs_failure(void);

#endif
