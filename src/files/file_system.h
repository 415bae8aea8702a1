/* The stack of mounts and puts of one asset manager. Any thread may look files up and
 * take news; the rest is for the owner. Arguments are checked here, but for `files` and `out`. */
#ifndef HTCH_FILES_FILE_SYSTEM_H
#define HTCH_FILES_FILE_SYSTEM_H

#include <hatchery/assets.h>

#include "base/error.h"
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
/* HTCH_NOT_FOUND if the key was not put. */
htch_status htch__files_unput(file_system *files, const char *key);
/* Whether symbolic links in mounted folders are followed. */
htch_status htch__files_follow_links(file_system *files, bool follows);

/* Finds the source of a clean key that has no `#name`; the caller releases it. A file that is there
 * but cannot be used, such as a link, is found too, and reading it gives the error. Otherwise it is
 * HTCH_NOT_FOUND, with a bare message, or HTCH_NO_MEMORY. */
htch_status htch__files_resolve(file_system *files, const char *key, file_source **out);
/* The same, for one of many look-ups that have a common cause. It trusts each folder that has been
 * checked since the last htch__files_resolve or news, so a mount without the key costs no I/O.
 * A miss in all of them is checked afresh. */
htch_status htch__files_resolve_recent(file_system *files, const char *key, file_source **out);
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

/* Appends the folded keys of the latest mount of `path`, each with its NUL. False if they cannot
 * all be told, or if that takes looking at more than `most` files and folders. */
bool htch__files_keys_of_mount(file_system *files, const char *path, size_t most,
                               byte_buffer *keys);

/* Reopens, in its place in the order, each archive whose file has changed and each path that now
 * leads to another folder. A mount keeps its origin, and a zip's unchanged files keep their
 * version. One that cannot be opened stays as it was, which is news once for each state of it. */
void htch__files_reopen(file_system *files);

/* What a file system has to tell its owner: keys that may have changed, and lines to log. */
typedef enum news_kind {
    NEWS_FILE,   /* the folded key of one file */
    NEWS_FOLDER, /* a folded prefix that ends in a slash, or "" for every key */
    NEWS_WARNING,
    NEWS_ERROR,
} news_kind;

typedef struct file_news {
    news_kind kind;
    char text[ERROR_CAPACITY];
} file_news;

/* Starts hot reload, before anything is mounted: changes on the disk become news, and mounts are
 * reopened, on another thread. `notify` runs on any thread, and must not mount or unmount. */
htch_status htch__files_watch(file_system *files, void (*notify)(void *context), void *context);
/* Afterwards `notify` does not run. No other thread may be using the file system. */
void htch__files_unwatch(file_system *files);
/* Neither of these touches the disk, or waits for a thread that does. */
bool htch__files_have_news(const file_system *files);
bool htch__files_take_news(file_system *files, file_news *out);
/* Whether a watched file that was just read may have been half written. News of it will follow. */
bool htch__files_is_being_written(file_system *files, const file_source *source);

#endif
