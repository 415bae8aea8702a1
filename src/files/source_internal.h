/* What only the file system does with sources. */
#ifndef HTCH_FILES_SOURCE_INTERNAL_H
#define HTCH_FILES_SOURCE_INTERNAL_H

#include "files/volume.h"

/* Both return NULL when out of memory. This one takes the words of a flaw from the last error. */
file_source *htch__source_of_file(file_volume *volume, uint64_t origin, const char *key,
                                  const found_file *file);
/* Copies `bytes`. */
file_source *htch__source_of_bytes(const htch_allocator *allocator, uint64_t origin,
                                   const char *key, const void *bytes, size_t size);

/* Whether reading it is known to fail. */
bool htch__source_is_flawed(const file_source *source);

#endif
