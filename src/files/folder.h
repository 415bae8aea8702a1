/* A folder on the disk as a volume. */
#ifndef HTCH_FILES_FOLDER_H
#define HTCH_FILES_FOLDER_H

#include "files/volume.h"

htch_status htch__folder_open(volume_context context, const char *path, file_volume **out);

#endif
