#include "files/storage.h"

#include <string.h>
#include <uv.h>

#include "base/error.h"
#include "os/file.h"

htch_status htch__storage_open(archive_storage *storage, const char *path) {
    file_facts facts;
    const int error = htch__file_open(path, true, &storage->descriptor, &facts);
    if (error != 0) {
        return htch__file_failure(error, "open it");
    }
    if (facts.kind != PATH_FILE) {
        return FAILURE(HTCH_UNSUPPORTED, "it is not a regular file: a pipe or a device cannot be "
                                         "mounted");
    }
    storage->size = facts.size;
    storage->stamp = facts.stamp;
    storage->content_stamp = facts.content_stamp;
    return HTCH_OK;
}

void htch__storage_close(archive_storage *storage) {
    (void)htch__file_close(&storage->descriptor);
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

htch_status htch__storage_check_unchanged(const archive_storage *storage) {
    file_facts facts;
    if (storage->bytes == NULL && htch__descriptor_examine(storage->descriptor, &facts) == 0 &&
        facts.content_stamp != storage->content_stamp) {
        return FAILURE(HTCH_IO_ERROR,
                       "the archive has been overwritten since it was mounted: mount it again");
    }
    return HTCH_OK;
}
