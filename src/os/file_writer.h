/* Asking the system whether a file is still being written. */
#ifndef HTCH_OS_FILE_WRITER_H
#define HTCH_OS_FILE_WRITER_H

#include <stdbool.h>

/* Only Windows answers. Linux tells of writers in its folder events, and macOS does not tell. */
bool htch__file_has_writer(const char *path);

#endif
