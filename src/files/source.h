/* A source is the file that a key led to when it was asked for. It is counted and never changes, so
 * any thread may use it, and it can be read after its mount has gone. */
#ifndef HTCH_FILES_SOURCE_H
#define HTCH_FILES_SOURCE_H

#include <hatchery/base.h>

#include "base/buffer.h"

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

/* Reads a source in parts, on one thread at a time. A folder's file or a stored zip entry takes
 * constant memory. The source must outlive it. */
typedef struct source_reader {
    struct PHYSFS_File *file; /* NULL for a put or an empty file */
    const file_source *source;
    uint64_t size, position;
    uint64_t file_position; /* where `file` stands, if that is known */
} source_reader;

struct file_volume;
struct found_file;

/* Both return NULL when out of memory. This one takes the words of a flaw from the last error. */
file_source *htch__source_of_file(struct file_volume *volume, uint64_t origin, const char *key,
                                  const struct found_file *file);
/* Copies `bytes`. */
file_source *htch__source_of_bytes(const htch_allocator *allocator, uint64_t origin,
                                   const char *key, const char *folded, const void *bytes,
                                   size_t size);

file_source *htch__source_retain(file_source *source);
/* `source` may be NULL. */
void htch__source_release(file_source *source);

/* The whole key, in the file's own spelling. */
const char *htch__source_key(const file_source *source);
const char *htch__source_folded_key(const file_source *put);
/* The path that was mounted, or PUT_MOUNT_NAME. */
const char *htch__source_mount(const file_source *source);
/* Unpacked, as it was when the key was resolved. */
uint64_t htch__source_size(const file_source *source);
source_identity htch__source_identity(const file_source *source);
/* Whether it is the file of a mounted folder that has this stamp (see os/file.h). */
bool htch__source_is_loose_file(const file_source *source, uint64_t stamp);
/* Appends its path on the disk, if it is a sound file of a mounted folder. */
void htch__source_disk_path(const file_source *source, byte_buffer *out);
/* Whether reading it is known to fail. */
bool htch__source_is_flawed(const file_source *source);

/* Reads and checks the whole file. Past `limit` or the file_size limit it is HTCH_TOO_LARGE, before
 * anything is allocated. The message has only the cause: the caller adds the mount and the key. */
htch_status htch__source_read(const file_source *source, size_t limit, file_bytes *out);

/* Unless `status` is HTCH_OK, adds the key and the mount to the last error. Returns `status`. */
htch_status htch__source_blame(const file_source *source, htch_status status);

/* Close it even after a failure. What must be unpacked whole is held to the file_size limit. */
htch_status htch__reader_open(source_reader *reader, const file_source *source);
/* Gives fewer than `size` bytes only at the end, and on failure none. A zip entry that has been
 * read from its start is checked against its CRC by the read that reaches its end. */
htch_status htch__reader_read(source_reader *reader, void *bytes, size_t size, size_t *got);
/* HTCH_INVALID past the end. */
htch_status htch__reader_seek(source_reader *reader, uint64_t position);
void htch__reader_close(source_reader *reader);

static inline bool htch__identity_equals(source_identity a, source_identity b) {
    return a.origin == b.origin && a.version == b.version;
}

#endif
