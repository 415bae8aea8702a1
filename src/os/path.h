/* Paths, which are UTF-8 on every system, and what each system makes of them. */
#ifndef HTCH_OS_PATH_H
#define HTCH_OS_PATH_H

#include "base/buffer.h"

/* A path in the form that libuv needs. On Windows, one past 260 characters has a form of its own.
 * Where that cannot be made, `text` is the path as given, and the system says what is wrong. */
typedef struct system_path {
    const char *text;
    char *storage;
} system_path;

system_path htch__system_path(const char *path);
void htch__system_path_free(system_path *path);

/* Appends the absolute path, without links; or `path` itself, if it has none. */
void htch__real_path_append(byte_buffer *out, const char *path);
/* Appends a path that means the same after the working directory changes. Links stay in it. */
void htch__absolute_path_append(byte_buffer *out, const char *path);
/* Turns whatever this system takes to stand between two names of a path into `/`. */
void htch__use_slashes(char *path);
/* The length of the folder in `path`, with its last separator. */
size_t htch__folder_length(const char *path);

/* Whether the last name of a path that exists is known to be the one that its folder lists. Windows
 * also finds "Ship.png" as "ship.png", as "Ship.png." and as "SHIP~1.PNG". */
bool htch__name_is_exact(const char *path);

#endif
