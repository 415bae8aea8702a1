/* Our archiver inside PhysicsFS. It serves zips, which the stock one misreads, and folders, where
 * the stock one hangs on a pipe and obeys the host's setting for links. */
#ifndef HTCH_FILES_ARCHIVER_H
#define HTCH_FILES_ARCHIVER_H

#include "files/volume.h"

#define ARCHIVER_EXTENSION "hatchery"
#define SERVED_NAME_MAX ((size_t)KEY_MAX * 2)

const PHYSFS_Archiver *htch__archiver(void);

/* Mounts a volume that has `measure` and `fill`. */
htch_status htch__archiver_mount(file_volume *volume);

/* The name under which it serves a file: its handle in letters that PhysicsFS allows. */
void htch__archiver_name(const char *handle, char out[SERVED_NAME_MAX + 1]);

#endif
