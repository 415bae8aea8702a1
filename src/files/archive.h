/* An archive as a volume. Its format is told by its content. */
#ifndef HTCH_FILES_ARCHIVE_H
#define HTCH_FILES_ARCHIVE_H

#include "files/archive_index.h"
#include "files/storage.h"

/* What PhysicsFS's own archivers read an archive through. */
typedef struct storage_stream {
    PHYSFS_Io io;
    struct archive_volume *archive;
    uint64_t position;
    bool lists_iso; /* it reads an ISO's folders, and no file */
} storage_stream;

typedef struct archive_volume {
    file_volume volume;
    archive_storage storage;
    archive_index index;
    storage_stream stream; /* unused in a zip */
} archive_volume;

/* Opens the file at `path`. `name` is for messages. */
htch_status htch__archive_open(volume_context context, const char *name, const char *path,
                               file_volume **out);
/* `bytes` are borrowed. */
htch_status htch__archive_open_bytes(volume_context context, const char *name, const void *bytes,
                                     size_t size, file_volume **out);
/* The stamp that its file had when it was opened. */
uint64_t htch__archive_stamp(const file_volume *volume);

#endif
