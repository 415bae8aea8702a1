/* A file system for each test, on an allocator that must be empty at the end. */
#ifndef HTCH_SUPPORT_FILES_FIXTURE_H
#define HTCH_SUPPORT_FILES_FIXTURE_H

#include "files/file_system.h"
#include "support/check_main.h"
#include "support/scratch.h"
#include "support/test_allocator.h"
#include "support/zip_builder.h"

extern file_system *files;
extern test_allocator files_heap;

void use_files(TCase *tests);
/* Starts again with other limits; zero is the default. */
void limit_files(htch_limits limits);

htch_status mount_path(const char *path);
/* The bytes must outlive the mount, whose name is "memory". */
htch_status mount_bytes(const void *bytes, size_t size);

/* Cleans, resolves and reads a key, and explains one that is missing. */
htch_status read_key(const char *key, file_bytes *out);
void free_bytes(file_bytes *file);
source_identity identity_of(const char *key);

void assert_reads(const char *key, const char *text);
void assert_refuses(const char *key, htch_status status, const char *mention);
/* `keys` has a space between each two. */
void assert_lists(const char *pattern, const char *keys);

#endif
