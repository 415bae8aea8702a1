#include "os/new_file.h"

#include <inttypes.h>
#include <uv.h>

#include "base/error.h"
#include "os/file.h"

#define PENDING_MAX ((size_t)128 << 10)
#define OWNER_MAY_WRITE 0200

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
    const int error = htch__file_create(text_of(&file->temporary_path), &file->descriptor);
    file->is_temporary = error == 0;
    if (error == 0 && exists) {
        uv_fs_t request;
        (void)finish(&request, uv_fs_fchmod(NULL, &request, file->descriptor, old.mode, NULL));
    }
    return check(error, "create a file in its folder");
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

/* Windows will not rename over a file that is open, but it lets that file be renamed and deleted,
 * and its reader reads on. The name that it takes is none that an interrupted pack cleans up. */
static int replace_by_moving_aside(const htch_allocator *allocator, const char *from,
                                   const char *to) {
    byte_buffer aside = {.allocator = allocator};
    htch__buffer_format(&aside, "%.*s.hatchery-old-%" PRIx64 ".tmp", (int)htch__folder_length(to),
                        to, uv_hrtime());
    int error = aside.failed ? UV_ENOMEM : htch__file_rename(to, text_of(&aside));
    if (error == 0) {
        error = htch__file_rename(from, to);
        if (error == 0) {
            (void)htch__file_delete(text_of(&aside));
        } else {
            (void)htch__file_rename(text_of(&aside), to);
        }
    }
    htch__buffer_free(&aside);
    return error;
}

int htch__file_replace(const htch_allocator *allocator, const char *from, const char *to) {
    const int error = htch__file_rename(from, to);
    file_facts old;
    if (error == UV_EPERM && htch__file_examine(to, &old) == 0 && old.kind == PATH_FILE &&
        (old.mode & OWNER_MAY_WRITE) != 0) {
        return replace_by_moving_aside(allocator, from, to);
    }
    return error;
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
    error = htch__file_replace(file->path.allocator, text_of(&file->temporary_path),
                               text_of(&file->path));
    file->is_temporary = error != 0;
    if (error == UV_EBUSY) {
        return FAILURE(HTCH_IO_ERROR, "cannot replace it: another program has it open, or locked");
    }
    return check(error, "replace it");
}

void htch__new_file_close(new_file *file) {
    (void)htch__file_close(&file->descriptor);
    if (file->is_temporary) {
        (void)htch__file_delete(text_of(&file->temporary_path));
        file->is_temporary = false;
    }
    htch__buffer_free(&file->path);
    htch__buffer_free(&file->temporary_path);
    htch__buffer_free(&file->pending);
}
