/* A folder of the test's own, made on first use and removed when the test's process ends. */
#ifndef HTCH_SUPPORT_SCRATCH_H
#define HTCH_SUPPORT_SCRATCH_H

#include <stdbool.h>
#include <stddef.h>

/* The path of `name` in it, with the folders above it made. "" is the folder itself. Every path
 * stays good until the process ends. */
const char *scratch_path(const char *name);
/* Both return the file's path. */
const char *scratch_write(const char *name, const void *bytes, size_t size);
const char *scratch_write_text(const char *name, const char *text);
/* Makes `name` a symbolic link to `target`. False where this user may not make one. */
bool scratch_link(const char *target, const char *name);

/* A whole file, followed by a NUL. The caller frees it. `size` may be NULL. */
void *read_whole_file(const char *path, size_t *size);

/* The path of `name` in the folder that HATCHERY_CORPUS names. Without that folder it reports a
 * skip and returns NULL. */
const char *corpus_path(const char *name);

#endif
