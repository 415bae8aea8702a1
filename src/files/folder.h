/* A folder on the disk as a volume. */
#ifndef HTCH_FILES_FOLDER_H
#define HTCH_FILES_FOLDER_H

#include "files/volume.h"

/* `name` is for messages. The caller releases `*out`, if it is set, even after a failure. */
htch_status htch__folder_open(const volume_context *context, const char *name, const char *path,
                              file_volume **out);

#endif
