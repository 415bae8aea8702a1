/* Archives that PhysicsFS's own archivers, or the host's, read: 7z, PAK, WAD, GRP, ISO and more. */
#ifndef HTCH_FILES_FOREIGN_ARCHIVE_H
#define HTCH_FILES_FOREIGN_ARCHIVE_H

#include "files/archive.h"

/* Mounts the archive's storage and fills its index. */
htch_status htch__foreign_mount(archive_volume *archive, const char *extension);

#endif
