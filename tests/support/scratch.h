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
/* These make `name` a symbolic link to `target`, and a named pipe. Where there are none to be had,
 * they report a skip and return false. */
bool scratch_link(const char *target, const char *name);
bool scratch_pipe(const char *name);

/* What rename() and remove() do on POSIX, on every system. They take whole paths. */
int scratch_rename(const char *from, const char *to);
int scratch_remove(const char *path);

/* Removes the folder, so that the next use makes another. */
void scratch_start_afresh(void);

/* Counts the entries of a folder in the scratch folder. */
size_t count_files(const char *folder);

/* A whole file, followed by a NUL. The caller frees it. `size` may be NULL. */
void *read_whole_file(const char *path, size_t *size);

/* The path of `name` in the folder that HATCHERY_CORPUS names. Without that folder it reports a
 * skip and returns NULL. */
const char *corpus_path(const char *name);

#endif
