/* An archive as a volume. Its format is told by its content. */
#ifndef HTCH_FILES_ARCHIVE_H
#define HTCH_FILES_ARCHIVE_H

#include "files/storage.h"
#include "files/volume.h"

/* Opens the file at `path` or, if that is NULL, `bytes`, which are borrowed. `name` is for
 * messages. The caller releases `*out`, if it is set, even after a failure. */
htch_status htch__archive_open(const volume_context *context, const char *name, const char *path,
                               const void *bytes, size_t size, file_volume **out);

/* Gives the extension of the PhysicsFS archiver that reads it, or NULL for what may be a zip. Fails
 * for a kind that is known and not read. */
htch_status htch__format_identify(const archive_storage *storage, const char **extension);
/* Keeps an archive on the disk out of a build's way, as htch__storage_let_go does. */
htch_status htch__archive_let_go(file_volume *volume);

#endif
