/* Our archiver inside PhysicsFS. It serves zips, which the stock one misreads, and folders, where
 * the stock one hangs on a pipe and obeys the host's setting for links. It is an ordinary one: a
 * host can list, examine, seek in and read the files under their own names. */
#ifndef HTCH_FILES_ARCHIVER_H
#define HTCH_FILES_ARCHIVER_H

#include "files/volume.h"

const PHYSFS_Archiver *htch__archiver(void);
htch_status htch__archiver_mount(file_volume *volume);

/* Makes a file that is not open yet, and that its `io.destroy` would not free. */
void htch__served_file_init(served_file *file, file_volume *volume, const char *handle);

/* Opens a file of any volume through PhysicsFS. */
htch_status htch__archiver_open(const file_volume *volume, const char *handle, PHYSFS_File **out);

#endif
