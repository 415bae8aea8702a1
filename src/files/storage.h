/* The bytes of an archive: in memory, or in a file that stays open, so that it can be replaced or
 * deleted on the disk and still be read. Threads may share it. */
#ifndef HTCH_FILES_STORAGE_H
#define HTCH_FILES_STORAGE_H

#include "os/file.h"

typedef struct archive_storage {
    int descriptor;
    const uint8_t *bytes; /* borrowed */
    uint64_t size;
    const char *path; /* borrowed */
    file_facts facts; /* when it was opened */
    bool is_copy;     /* the descriptor is of a copy that nobody else writes to */
} archive_storage;

/* The caller closes the descriptor, even after a failure. */
htch_status htch__storage_open(archive_storage *storage, const char *path);

bool htch__storage_holds(const archive_storage *storage, uint64_t offset, uint64_t size);
/* Reads all `size` bytes. HTCH_BAD_DATA if they are not all inside the archive. */
htch_status htch__storage_read(const archive_storage *storage, uint64_t offset, void *bytes,
                               size_t size);
/* HTCH_IO_ERROR if the file may have been written to since it was opened. A backup program that
 * only marks the file can cause that too. */
htch_status htch__storage_check_unchanged(const archive_storage *storage);
/* The same, by its size and time of writing alone: for bytes that a checksum will cover. */
htch_status htch__storage_check_stamp(const archive_storage *storage);
/* Where an open file cannot be replaced, goes on from a copy and closes the file. After a failure
 * the file stays open. No other thread may be reading. */
htch_status htch__storage_let_go(archive_storage *storage);

#endif
