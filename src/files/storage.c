#include "files/storage.h"

#include <string.h>
#include <uv.h>

#include "base/error.h"
#include "os/shadow_copy.h"

htch_status htch__storage_open(archive_storage *storage, const char *path) {
    const int error = htch__file_open(path, true, &storage->descriptor, &storage->facts);
    if (error != 0) {
        return htch__file_failure(error, "open it");
    }
    if (storage->facts.kind != PATH_FILE) {
        return FAILURE(HTCH_UNSUPPORTED, "it is not a regular file: a pipe or a device cannot be "
                                         "mounted");
    }
    storage->path = path;
    storage->size = storage->facts.size;
    return HTCH_OK;
}

bool htch__storage_holds(const archive_storage *storage, uint64_t offset, uint64_t size) {
    return offset <= storage->size && size <= storage->size - offset;
}

htch_status htch__storage_read(const archive_storage *storage, uint64_t offset, void *bytes,
                               size_t size) {
    if (!htch__storage_holds(storage, offset, size)) {
        return FAILURE(HTCH_BAD_DATA,
                       "the archive is damaged or cut short: it points past its end");
    }
    if (storage->bytes != NULL) {
        memcpy(bytes, storage->bytes + offset, size);
        return HTCH_OK;
    }
    const int error = htch__file_read(storage->descriptor, offset, bytes, size);
    if (error == UV_EOF) {
        return FAILURE(HTCH_IO_ERROR,
                       "the archive has been cut short (truncated) since it was mounted");
    }
    return error == 0 ? HTCH_OK : htch__file_failure(error, "read the archive");
}

/* A writer can put back the time of writing, but not the time of the last change. That one also
 * moves when the file is renamed, linked, deleted or given another mode, which does no harm. */
static bool was_written(const archive_storage *storage, const file_facts *now) {
    const file_facts *then = &storage->facts;
    if (now->stamp == then->stamp || now->content_stamp != then->content_stamp) {
        return now->stamp != then->stamp;
    }
    file_facts named;
    return now->mode == then->mode && now->name_count == then->name_count &&
           htch__file_examine(storage->path, &named) == 0 && named.id == now->id;
}

static bool examine(const archive_storage *storage, file_facts *now) {
    return storage->bytes == NULL && !storage->is_copy &&
           htch__descriptor_examine(storage->descriptor, now) == 0;
}

static htch_status overwritten(void) {
    return FAILURE(HTCH_IO_ERROR,
                   "the archive has been overwritten since it was mounted: mount it again");
}

htch_status htch__storage_check_unchanged(const archive_storage *storage) {
    file_facts now;
    return examine(storage, &now) && was_written(storage, &now) ? overwritten() : HTCH_OK;
}

htch_status htch__storage_check_stamp(const archive_storage *storage) {
    file_facts now;
    const bool differs =
        examine(storage, &now) && now.content_stamp != storage->facts.content_stamp;
    return differs ? overwritten() : HTCH_OK;
}

htch_status htch__storage_let_go(archive_storage *storage) {
    int copy = NO_DESCRIPTOR;
    const int error = htch__shadow_copy(storage->descriptor, storage->size, &copy);
    if (error == UV_EFBIG) {
        return FAILURE(HTCH_TOO_LARGE, "it is over %u GiB, which is too large to copy",
                       (unsigned)(SHADOW_COPY_MAX >> 30));
    }
    if (error != 0) {
        return htch__file_failure(error, "copy it to the temporary folder");
    }
    /* A file that was written to meanwhile no longer matches its index, and its reads say so. */
    if (copy != NO_DESCRIPTOR && htch__storage_check_unchanged(storage) == HTCH_OK) {
        (void)htch__file_close(&storage->descriptor);
        storage->descriptor = copy;
        storage->is_copy = true;
    } else {
        (void)htch__file_close(&copy);
    }
    return HTCH_OK;
}
