#include "files/volume.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "files/archiver.h"

htch_status htch__volume_init(file_volume *volume, const volume_methods *methods,
                              volume_context context, const char *name, const char *path) {
    volume->methods = methods;
    volume->allocator = context.allocator;
    volume->limits = context.limits;
    atomic_init(&volume->references, 1);
    volume->name = htch__string_copy(context.allocator, name);
    volume->real_path = (byte_buffer){.allocator = context.allocator};
    if (path != NULL) {
        /* The game may change its working directory later. */
        htch__real_path_append(&volume->real_path, path);
    }
    return volume->name == NULL || volume->real_path.failed ? htch__no_memory() : HTCH_OK;
}

file_volume *htch__volume_retain(file_volume *volume) {
    atomic_fetch_add_explicit(&volume->references, 1, memory_order_relaxed);
    return volume;
}

void htch__volume_release(file_volume *volume) {
    if (volume != NULL && atomic_fetch_sub(&volume->references, 1) == 1) {
        htch__physfs_unmount(&volume->physfs);
        htch__string_free(volume->allocator, volume->name);
        htch__buffer_free(&volume->real_path);
        volume->methods->destroy(volume);
    }
}

static htch_status read_open_file(PHYSFS_File *file, const htch_allocator *allocator, size_t limit,
                                  file_bytes *out) {
    const PHYSFS_sint64 length = PHYSFS_fileLength(file);
    if (length < 0) {
        return htch__physfs_failure();
    }
    const htch_status status = htch__check_file_size((uint64_t)length, limit);
    if (status != HTCH_OK) {
        return status;
    }
    const size_t size = (size_t)length;
    uint8_t *bytes = htch__alloc(allocator, size + 1);
    if (bytes == NULL) {
        return HTCH_NO_MEMORY;
    }
    for (size_t done = 0; done < size;) {
        const PHYSFS_sint64 count = PHYSFS_readBytes(file, bytes + done, size - done);
        if (count <= 0) {
            htch__free(allocator, bytes, size + 1);
            return htch__physfs_failure();
        }
        done += (size_t)count;
    }
    bytes[size] = '\0';
    *out = (file_bytes){.bytes = bytes, .size = size};
    return HTCH_OK;
}

htch_status htch__volume_read(const file_volume *volume, const char *handle, size_t limit,
                              file_bytes *out) {
    char served_name[SERVED_NAME_MAX + 1];
    if (volume->methods->measure != NULL) {
        htch__archiver_name(handle, served_name);
        handle = served_name;
    }
    physfs_path path;
    htch__physfs_path(&volume->physfs, handle, &path);
    htch__physfs_clear_failure();
    PHYSFS_File *file = PHYSFS_openRead(path.text);
    if (file == NULL) {
        return htch__physfs_failure();
    }
    const htch_status status = read_open_file(file, volume->allocator, limit, out);
    (void)PHYSFS_close(file);
    return status;
}

htch_status htch__check_file_size(uint64_t size, size_t limit) {
    if (size > limit || size >= SIZE_MAX / 2) {
        return FAILURE(HTCH_TOO_LARGE,
                       "the file has %" PRIu64 " bytes, past the limit of %zu (see htch_limits)",
                       size, limit);
    }
    return HTCH_OK;
}

htch_status htch__too_many_entries(const htch_limits *limits) {
    return FAILURE(HTCH_TOO_LARGE,
                   "it has more entries than the limit of %" PRIu32
                   " (see archive_entries in htch_limits)",
                   limits->archive_entries);
}

htch_status htch__link_flaw(const char *link) {
    return FAILURE(HTCH_UNSUPPORTED,
                   "\"%s\" is a symbolic link, and symlinks are not followed: put the real file "
                   "there, or mount the folder that holds it",
                   link);
}

htch_status htch__twin_flaw(const char *path, const char *twin) {
    const bool is_first = strcmp(path, twin) < 0;
    return FAILURE(HTCH_BAD_DATA,
                   "\"%s\" and \"%s\" differ only in letter case or Unicode normal form, which "
                   "keys ignore: rename or remove one of them",
                   is_first ? path : twin, is_first ? twin : path);
}
