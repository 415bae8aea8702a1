/* A file that is written under another name, and takes its path only once it is whole. */
#ifndef HTCH_OS_NEW_FILE_H
#define HTCH_OS_NEW_FILE_H

#include "base/buffer.h"

/* How the names of a process's temporary files begin, given its id. */
#define TEMPORARY_FILE_PREFIX ".hatchery-%d-"

typedef struct new_file {
    byte_buffer path, temporary_path;
    byte_buffer pending; /* small writes, gathered */
    uint64_t size;       /* of all that was written */
    int descriptor;
    bool is_temporary;
} new_file;

/* Whatever these three return, end with htch__new_file_close. */
htch_status htch__new_file_open(new_file *file, const htch_allocator *allocator, const char *path);
htch_status htch__new_file_write(new_file *file, const void *bytes, size_t size);
/* Syncs the file and renames it over its path. */
htch_status htch__new_file_commit(new_file *file);

/* Deletes the file, unless it was committed. */
void htch__new_file_close(new_file *file);

/* Renames a file over another, even one that is mounted. Gives 0 or a libuv error. */
int htch__file_replace(const htch_allocator *allocator, const char *from, const char *to);

#endif
