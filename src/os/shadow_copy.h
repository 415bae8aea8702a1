/* Windows refuses to rename over a file that any program has open, which is how most builds write
 * their output. A reader that must not stand in their way reads a copy. */
#ifndef HTCH_OS_SHADOW_COPY_H
#define HTCH_OS_SHADOW_COPY_H

#include "os/file.h"

/* Past this, copying would hold up a game's start for longer than a few seconds. */
#define SHADOW_COPY_MAX ((uint64_t)1 << 30)

/* Copies the first `size` bytes to a temporary file, which is deleted when `*copy` is closed or the
 * process ends. Gives 0 or a libuv error: UV_EFBIG past the limit. `*copy` is NO_DESCRIPTOR after a
 * failure, and on systems where an open file is in nobody's way. */
int htch__shadow_copy(int descriptor, uint64_t size, int *copy);

#endif
