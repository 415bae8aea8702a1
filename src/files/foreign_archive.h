/* Archives that PhysicsFS's own archivers, or the host's, read: 7z, PAK, WAD, GRP, ISO and more. */
#ifndef HTCH_FILES_FOREIGN_ARCHIVE_H
#define HTCH_FILES_FOREIGN_ARCHIVE_H

#include "files/archive_index.h"
#include "files/storage.h"

/* Mounts `whole`, which is the archive as a file of its volume, and fills the index. */
htch_status htch__foreign_mount(served_file *whole, archive_index *index, const char *extension);
/* Reads the archive for its archiver. `lists_iso` says that it reads an ISO's folders. */
htch_status htch__foreign_read(const archive_storage *storage, uint64_t offset, void *bytes,
                               size_t size, bool lists_iso);

#endif
