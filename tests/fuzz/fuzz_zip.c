/* Mounts the input as a zip, and reads all that it lists. */
#include <stdlib.h>

#include "base/limits.h"
#include "base/memory.h"
#include "files/archive.h"
#include "files/file_system.h"
#include "os/allocator.h"
#include "os/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_file(const file_listing *file, void *files) {
    file_source *source = NULL;
    if (htch__files_resolve(files, file->key, &source) != HTCH_OK) {
        abort();
    }
    file_bytes read;
    if (htch__source_read(source, SIZE_MAX, &read) == HTCH_OK) {
        if (read.size != file->size || read.bytes[read.size] != '\0') {
            abort();
        }
        htch__free(htch__default_allocator(), read.bytes, read.size + 1);
    }
    htch__source_release(source);
    return true;
}

/* The other formats are parsed by PhysicsFS, which is not ours to fuzz. */
static bool is_foreign(const uint8_t *data, size_t size) {
    const archive_storage storage = {.descriptor = NO_DESCRIPTOR, .bytes = data, .size = size};
    const char *extension = NULL;
    return htch__format_identify(&storage, &extension) == HTCH_OK && extension != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static file_system *files;
    htch_limits limits = htch__default_limits();
    limits.file_size = 1 << 20;
    if (files == NULL &&
        htch__files_create(htch__default_allocator(), &limits, &files) != HTCH_OK) {
        abort();
    }
    const htch_mount_desc desc = {.at = size % 2 == 0 ? NULL : "at", .bytes = data, .size = size};
    if (!is_foreign(data, size) && htch__files_mount(files, "input", &desc) == HTCH_OK) {
        (void)htch__files_list(files, NULL, read_file, files);
        htch__files_explain_missing(files, "gfx/ship");
        (void)htch__files_unmount(files, "input");
    }
    return 0;
}
