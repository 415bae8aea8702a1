/* Our archiver inside PhysicsFS. It serves zips, which the stock one misreads, and folders, where
 * the stock one hangs on a pipe and obeys the host's setting for links. It is an ordinary one: a
 * host can list, examine, seek in and read the files under their own names.
 *
 * PhysicsFS is one for the whole process, and the host may use it too. So each volume gets a mount
 * point of its own inside one private folder, and no setting is ever changed. */
#ifndef HTCH_FILES_ARCHIVER_H
#define HTCH_FILES_ARCHIVER_H

#include "files/volume.h"

typedef struct physfs_path {
    char text[PHYSFS_NAME_CAPACITY + KEY_MAX + 1];
} physfs_path;

/* Counted. The first initialises PhysicsFS, unless the host has, and registers our archiver. The
 * last undoes just that. */
htch_status htch__physfs_acquire(void);
void htch__physfs_release(void);
/* HTCH_IO_ERROR if the host has deinitialised it too early. */
htch_status htch__physfs_check_initialised(void);

/* Mounts `io` with our archiver, or with the one for `foreign_extension` and then any other. */
htch_status htch__physfs_mount(physfs_mount *mount, PHYSFS_Io *io, const char *foreign_extension);
/* False if the host still has a file of it open, which PhysicsFS does not let go. */
bool htch__physfs_unmount(physfs_mount *mount);
void htch__physfs_path(const physfs_mount *mount, const char *inner, physfs_path *out);

/* PhysicsFS has few error codes and overwrites them freely, so a status and its message go around
 * it. Clear before a call; our callbacks note theirs; ask afterwards if the call failed. */
void htch__physfs_clear_failure(void);
/* What a callback noted, or else the best reading of PhysicsFS's code. */
htch_status htch__physfs_failure(void);

htch_status htch__archiver_mount(file_volume *volume);

/* Makes a file that is not open yet, and that its `io.destroy` would not free. */
void htch__served_file_init(served_file *file, file_volume *volume, const char *handle);

/* Opens a file of any volume through PhysicsFS. */
htch_status htch__archiver_open(const file_volume *volume, const char *handle, PHYSFS_File **out);

#endif
