/* Files, through libuv's synchronous calls. What returns an int gives 0 or a libuv error, and
 * leaves the last error alone: many callers expect a file to be missing. */
#ifndef HTCH_OS_FILE_H
#define HTCH_OS_FILE_H

#include <hatchery/base.h>

#include "os/path.h"

#define NO_DESCRIPTOR (-1)

typedef enum path_kind {
    PATH_UNKNOWN,
    PATH_FILE,
    PATH_FOLDER,
    PATH_LINK,
    PATH_SPECIAL, /* a pipe, a socket or a device */
} path_kind;

typedef struct file_facts {
    path_kind kind;
    int mode;
    uint64_t size;
    uint64_t id;            /* which file it is, under whatever name */
    uint64_t name_count;    /* its hard links; 0 once it has been deleted */
    uint64_t content_stamp; /* of its size and time of writing */
    uint64_t stamp;         /* of those, of which file it is, and of any other change */
    int64_t written_seconds, changed_seconds, changed_nanoseconds;
} file_facts;

/* Sets the last error to "cannot `action`: cause", and returns the nearest status. */
htch_status htch__file_failure(int error, const char *action);
bool htch__file_is_missing(int error);

int htch__file_examine(const char *path, file_facts *out);
/* The same, but a symbolic link is not followed. */
int htch__link_examine(const char *path, file_facts *out);
int htch__descriptor_examine(int descriptor, file_facts *out);
/* Whether both paths lead to one file that exists. */
bool htch__is_same_file(const char *path, const char *other);
/* Whether its last change is so long ago that another one must give it another stamp. */
bool htch__file_has_settled(const file_facts *facts);
/* Sleeps until it has settled, if that takes no more than a few hundredths of a second. */
void htch__file_let_settle(const file_facts *facts);

/* Opens for reading. It never waits, even on a pipe. */
int htch__file_open(const char *path, bool follows_link, int *descriptor, file_facts *facts);
/* Opens a new file for writing. UV_EEXIST if the path is taken. */
int htch__file_create(const char *path, int *descriptor);
/* The same, but a file that is there is emptied. */
int htch__file_overwrite(const char *path, int *descriptor);
/* Reads all `size` bytes, or gives UV_EOF. Threads may share the descriptor. */
int htch__file_read(int descriptor, uint64_t offset, void *bytes, size_t size);
int htch__file_write(int descriptor, const void *bytes, size_t size);
/* The same at an offset, or for -1 where the last write ended. */
int htch__file_write_at(int descriptor, int64_t offset, const void *bytes, size_t size);
int htch__file_truncate(int descriptor, int64_t size);
/* Closes it, if it is open, and sets it to NO_DESCRIPTOR. */
int htch__file_close(int *descriptor);

/* Replaces a file at `to`. Windows gives UV_EPERM if some program has that one open. */
int htch__file_rename(const char *from, const char *to);
int htch__file_delete(const char *path);

/* Gives each name in a folder, until `visit` returns false, which is UV_ECANCELED. The kind may be
 * PATH_UNKNOWN. */
int htch__folder_read(const char *path, bool (*visit)(const char *name, path_kind kind, void *user),
                      void *user);

#endif
