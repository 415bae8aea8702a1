/* Reading a zip. Only its directory is believed, since local headers are often blank or wrong. */
#ifndef HTCH_FILES_ZIP_READER_H
#define HTCH_FILES_ZIP_READER_H

#include "files/archive_index.h"
#include "files/storage.h"

typedef struct zip_directory {
    uint64_t start, end; /* in the file */
    uint64_t base;       /* what to add to the zip's own offsets, for bytes put before it */
    uint64_t count;      /* as claimed */
    bool is_zip64;
    bool has_false_end; /* when none was found: the signature of one is near the file's end */
} zip_directory;

/* HTCH_NOT_FOUND, with no message, for a file that shows no sign of being a zip. */
htch_status htch__zip_locate(const archive_storage *storage, const htch_allocator *allocator,
                             zip_directory *out);
htch_status htch__zip_read_directory(const archive_storage *storage, const zip_directory *directory,
                                     archive_index *index);

/* Opens `file->entry`. It refuses what cannot be read or be true, before memory is spent on it. */
htch_status htch__zip_open_entry(const archive_storage *storage, served_file *file);
/* Reads at the file's position. Any thread may call it. */
htch_status htch__zip_read_entry(const archive_storage *storage, served_file *file, void *bytes,
                                 size_t size);

#endif
