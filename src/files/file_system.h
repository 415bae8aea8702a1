/* The stack of mounts and puts of one asset manager. Only its owner thread may call these. They
 * check their own arguments, but for `files` and `out`. */
#ifndef HTCH_FILES_FILE_SYSTEM_H
#define HTCH_FILES_FILE_SYSTEM_H

#include <hatchery/assets.h>

#include "files/source.h"

typedef struct file_system file_system;

/* `allocator` is borrowed. `limits` is copied, and has no zeros. */
htch_status htch__files_create(const htch_allocator *allocator, const htch_limits *limits,
                               file_system **out);
/* Release every source first. `files` may be NULL. */
void htch__files_destroy(file_system *files);

/* A path may be mounted more than once; unmounting removes its latest mount. `desc` may be NULL. */
htch_status htch__files_mount(file_system *files, const char *path, const htch_mount_desc *desc);
htch_status htch__files_unmount(file_system *files, const char *path);
htch_status htch__files_put(file_system *files, const char *key, const void *bytes, size_t size);
/* Goes up with each mount, unmount, put and reopened archive. */
uint64_t htch__files_changes(const file_system *files);

/* Finds the source of a clean key that has no `#name`; the caller releases it. A file that is there
 * but cannot be used, such as a link, is found too, and reading it gives the error. Otherwise it is
 * HTCH_NOT_FOUND, with a bare message, or HTCH_NO_MEMORY. */
htch_status htch__files_resolve(file_system *files, const char *key, file_source **out);
/* Sets the last error to why `key` was not found: it names the mounts and the nearest key, but not
 * `key` itself. It searches, within a bound, so call it only for a message that will be shown. */
void htch__files_explain_missing(file_system *files, const char *key);

typedef struct file_listing {
    const char *key; /* in the file's own spelling */
    const char *mount;
    uint64_t size;
} file_listing;

/* Visits the files that win and match, in byte order of their keys, until `visit` returns false.
 * The list is made first, so `visit` may call anything here but destroy. */
htch_status htch__files_list(file_system *files, const char *pattern,
                             bool (*visit)(const file_listing *file, void *user), void *user);

/* Hot reload: watch every folder that this visits. They are the mounted folders with all that are
 * inside them, and the folders that hold mounted archives, by absolute path; one may come twice.
 * After an event, call htch__files_reopen, visit again for new folders, and resolve each loaded key
 * to compare identities. `visit` must not call the file system. */
htch_status htch__files_each_folder(file_system *files, void (*visit)(const char *path, void *user),
                                    void *user);
/* Reopens, in its place in the order, each archive whose file has changed. It keeps its origin, and
 * a zip's unchanged files keep their version. One that cannot be opened stays as it was, and
 * `report` gets the message, once for each state of the file unless a retry may help. */
void htch__files_reopen(file_system *files, void (*report)(const char *message, void *user),
                        void *user);

#endif
