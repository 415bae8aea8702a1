#include "os/new_file.h"

#include <inttypes.h>
#include <uv.h>

#include "base/error.h"
#include "os/file.h"

#define PENDING_MAX ((size_t)128 << 10)

static htch_status check(int error, const char *action) {
    if (error >= 0) {
        return HTCH_OK;
    }
    (void)htch__file_failure(error, action);
    return HTCH_IO_ERROR;
}

static int finish(uv_fs_t *request, int result) {
    uv_fs_req_cleanup(request);
    return result;
}

static const char *text_of(const byte_buffer *buffer) {
    return (const char *)buffer->bytes;
}

static htch_status name_files(new_file *file, const char *path) {
    /* Where `path` is a link, the file behind it is the one to replace. */
    htch__real_path_append(&file->path, path);
    if (file->path.failed) {
        return htch__no_memory();
    }
    const char *real = text_of(&file->path);
    htch__buffer_format(&file->temporary_path, "%.*s" TEMPORARY_FILE_PREFIX "%" PRIx64 ".tmp",
                        (int)htch__folder_length(real), real, (int)uv_os_getpid(), uv_hrtime());
    return file->temporary_path.failed ? htch__no_memory() : HTCH_OK;
}

htch_status htch__new_file_open(new_file *file, const htch_allocator *allocator, const char *path) {
    const byte_buffer empty = {.allocator = allocator};
    *file = (new_file){
        .path = empty, .temporary_path = empty, .pending = empty, .descriptor = NO_DESCRIPTOR};
    file_facts old;
    const bool exists = htch__file_examine(path, &old) == 0;
    if (exists && old.kind != PATH_FILE) {
        return FAILURE(HTCH_IO_ERROR, "cannot replace it: it is %s, not a file",
                       old.kind == PATH_FOLDER ? "a folder" : "a device or a pipe");
    }
    const htch_status status = name_files(file, path);
    if (status != HTCH_OK) {
        return status;
    }
    const int flags = UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL;
    uv_fs_t request;
    const int opened = finish(
        &request, uv_fs_open(NULL, &request, text_of(&file->temporary_path), flags, 0666, NULL));
    if (opened >= 0) {
        file->descriptor = opened;
        file->is_temporary = true;
        if (exists) {
            (void)finish(&request, uv_fs_fchmod(NULL, &request, opened, old.mode, NULL));
        }
    }
    return check(opened, "create a file in its folder");
}

static int write_pending(new_file *file) {
    const size_t size = file->pending.size;
    file->pending.size = 0;
    return htch__file_write(file->descriptor, file->pending.bytes, size);
}

htch_status htch__new_file_write(new_file *file, const void *bytes, size_t size) {
    file->size += size;
    if (size <= PENDING_MAX - file->pending.size) {
        htch__buffer_append(&file->pending, bytes, size);
        return file->pending.failed ? htch__no_memory() : HTCH_OK;
    }
    const int error = write_pending(file);
    return check(error != 0 ? error : htch__file_write(file->descriptor, bytes, size), "write");
}

htch_status htch__new_file_commit(new_file *file) {
    uv_fs_t request;
    int error = write_pending(file);
    if (error == 0) {
        error = finish(&request, uv_fs_fsync(NULL, &request, file->descriptor, NULL));
    }
    if (error == 0) {
        error = htch__file_close(&file->descriptor);
    }
    if (error != 0) {
        return check(error, "write");
    }
    error = finish(&request, uv_fs_rename(NULL, &request, text_of(&file->temporary_path),
                                          text_of(&file->path), NULL));
    file->is_temporary = error != 0;
    return check(error, "replace it");
}

void htch__new_file_close(new_file *file) {
    (void)htch__file_close(&file->descriptor);
    if (file->is_temporary) {
        uv_fs_t request;
        (void)finish(&request, uv_fs_unlink(NULL, &request, text_of(&file->temporary_path), NULL));
        file->is_temporary = false;
    }
    htch__buffer_free(&file->path);
    htch__buffer_free(&file->temporary_path);
    htch__buffer_free(&file->pending);
}
