/* Writes a standard zip, one entry at a time. Nothing but the names and bytes, in their order,
 * decides what is written. */
#ifndef HTCH_FILES_ZIP_WRITER_H
#define HTCH_FILES_ZIP_WRITER_H

#include "os/new_file.h"

typedef struct zip_writer {
    new_file file;
    byte_buffer directory;
    byte_buffer header; /* scratch */
    uint64_t count;
    uint64_t zip64_from; /* the first size or offset that needs zip64; a test may lower it */
} zip_writer;

/* Whatever these return, end with htch__zip_writer_close. */
htch_status htch__zip_writer_open(zip_writer *writer, const htch_allocator *allocator,
                                  const char *path);
/* `name` is a clean key. An entry that is not worth deflating is stored. */
htch_status htch__zip_writer_add(zip_writer *writer, const char *name, const void *bytes,
                                 size_t size, bool may_deflate);
/* A stored entry in parts: begin it, and then append all `size` bytes. */
htch_status htch__zip_writer_begin(zip_writer *writer, const char *name, uint64_t size,
                                   uint32_t crc);
htch_status htch__zip_writer_append(zip_writer *writer, const void *bytes, size_t size);
/* Only now does the zip take the place of what was at its path. */
htch_status htch__zip_writer_finish(zip_writer *writer);

void htch__zip_writer_close(zip_writer *writer);

/* Only a stored entry streams in constant memory, which is worth more than a small saving. */
bool htch__zip_is_worth_deflating(uint64_t size, uint64_t packed_size);

#define ZIP_WRITER_MARK_SIZE 14
/* Whether a file that begins with these bytes looks like this writer's work, by its fixed date. */
bool htch__zip_writer_made(const uint8_t start[ZIP_WRITER_MARK_SIZE]);

#endif
