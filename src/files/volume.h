/* A volume is one opened folder or archive. It is counted, because its sources outlive its mount.
 * The owner thread finds and walks its files; any thread reads them. */
#ifndef HTCH_FILES_VOLUME_H
#define HTCH_FILES_VOLUME_H

#include <stdatomic.h>

#include "files/key.h"
#include "files/physfs_state.h"
#include "files/source.h"
#include "os/file.h"

typedef struct file_volume file_volume;

typedef struct found_file {
    clean_key path;   /* in the file's own spelling */
    clean_key handle; /* what the volume needs to open it */
    uint64_t size, version;
    htch_status flaw; /* why it cannot be read, with the words in the last error */
} found_file;

/* Its strings are good during the visit. */
typedef struct walked_path {
    path_kind kind;
    const char *path;
    const char *folded;    /* a folder's ends in a slash, unless it is empty */
    const char *real_path; /* on the disk; NULL in an archive */
    uint64_t size;         /* in an archive */
} walked_path;

typedef enum walk_step {
    WALK_ON,
    WALK_PAST, /* this folder */
    WALK_STOP,
} walk_step;

typedef walk_step (*walk_visitor)(const walked_path *found, void *user);

/* One read of one file that our archiver serves. */
typedef struct served_file {
    const file_volume *volume;
    const char *handle;
    uint64_t size;
    int descriptor; /* closed for the volume, if it opens one */
} served_file;

typedef struct volume_methods {
    /* HTCH_NOT_FOUND comes with no message. */
    htch_status (*find)(file_volume *volume, const char *path, const folded_key *folded,
                        found_file *out);
    /* Leaves out litter. Only folders on the disk are visited, each before what it holds. */
    htch_status (*walk)(file_volume *volume, walk_visitor visit, void *user);
    /* These two are NULL where another of PhysicsFS's archivers serves the files. */
    htch_status (*measure)(served_file *file);
    htch_status (*fill)(served_file *file, void *bytes);
    void (*destroy)(file_volume *volume);
} volume_methods;

struct file_volume {
    const volume_methods *methods;
    const htch_allocator *allocator;
    const htch_limits *limits;
    atomic_size_t references;
    char *name;            /* the path as it was given */
    byte_buffer real_path; /* empty for an archive in memory */
    bool is_folder;
    physfs_mount physfs;
};

/* Both are borrowed by the volume. */
typedef struct volume_context {
    const htch_allocator *allocator;
    const htch_limits *limits;
} volume_context;

/* Gives it one reference, which the caller releases even after a failure. `path` may be NULL. */
htch_status htch__volume_init(file_volume *volume, const volume_methods *methods,
                              volume_context context, const char *name, const char *path);
file_volume *htch__volume_retain(file_volume *volume);
/* `volume` may be NULL. */
void htch__volume_release(file_volume *volume);

/* Reads a whole file through PhysicsFS. */
htch_status htch__volume_read(const file_volume *volume, const char *handle, size_t limit,
                              file_bytes *out);

/* The words that folders and archives share. Each sets the last error and returns its status. */
htch_status htch__check_file_size(uint64_t size, size_t limit);
htch_status htch__too_many_entries(const htch_limits *limits);
htch_status htch__link_flaw(const char *link);
htch_status htch__twin_flaw(const char *path, const char *twin);

#endif
