/* A source is the file that a key led to when it was asked for. It is counted and never changes, so
 * any thread may use it, and it can be read after its mount has gone. */
#ifndef HTCH_FILES_SOURCE_H
#define HTCH_FILES_SOURCE_H

#include <hatchery/base.h>

#define PUT_MOUNT_NAME "htch_put"

typedef struct file_source file_source;

/* Keep this in place of a source that has been read: a source holds its archive open. */
typedef struct source_identity {
    uint64_t origin;  /* which mount or put; never 0, never reused */
    uint64_t version; /* changes with the file, as far as its size, times or CRC show */
} source_identity;

/* From the file system's allocator, and followed by a NUL: free it with `size + 1`. */
typedef struct file_bytes {
    uint8_t *bytes;
    size_t size;
} file_bytes;

file_source *htch__source_retain(file_source *source);
/* `source` may be NULL. */
void htch__source_release(file_source *source);

/* The whole key, in the file's own spelling. */
const char *htch__source_key(const file_source *source);
/* The path that was mounted, or PUT_MOUNT_NAME. */
const char *htch__source_mount(const file_source *source);
/* Unpacked, as it was when the key was resolved. */
uint64_t htch__source_size(const file_source *source);
source_identity htch__source_identity(const file_source *source);
/* Whether it is the file of a mounted folder that has this stamp (see os/file.h). */
bool htch__source_is_loose_file(const file_source *source, uint64_t stamp);

/* Reads and checks the whole file. Past `limit` or the file_size limit it is HTCH_TOO_LARGE, before
 * anything is allocated. The message has only the cause: the caller adds the mount and the key. */
htch_status htch__source_read(const file_source *source, size_t limit, file_bytes *out);

static inline bool htch__identity_equals(source_identity a, source_identity b) {
    return a.origin == b.origin && a.version == b.version;
}

#endif
