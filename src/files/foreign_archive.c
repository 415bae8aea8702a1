#include "files/foreign_archive.h"

#include <string.h>

#include "base/endian.h"
#include "base/error.h"
#include "files/archiver.h"

#define ISO_SECTOR 2048
#define ISO_EXTENT_OFFSET 2
#define ISO_NAME_OFFSET 33

/* Paths, each ended by a NUL, in the order found. Looking into a folder adds to the end. */
typedef struct path_queue {
    byte_buffer paths;
    const char *folder;
    size_t count;
    bool has_dot;
} path_queue;

/* Every folder of an ISO starts with the records "." and "..". PhysicsFS 3.0.2 ignores them, but
 * first takes one that points to its own sector for a loop. So it is shown another sector. */
static void hide_iso_dot(const archive_storage *storage, uint64_t offset, uint8_t *bytes,
                         size_t size) {
    if (size != sizeof(uint32_t) || htch__read_le32(bytes) != offset / ISO_SECTOR ||
        offset < ISO_EXTENT_OFFSET) {
        return;
    }
    const uint64_t start = offset - ISO_EXTENT_OFFSET;
    uint8_t record[ISO_NAME_OFFSET + 1];
    if (htch__storage_holds(storage, start, sizeof record) &&
        htch__storage_read(storage, start, record, sizeof record) == HTCH_OK &&
        record[ISO_NAME_OFFSET - 1] == 1 && record[ISO_NAME_OFFSET] <= 1) {
        htch__write_le32(bytes, 0);
    }
}

htch_status htch__foreign_read(const archive_storage *storage, uint64_t offset, void *bytes,
                               size_t size, bool lists_iso) {
    const htch_status status = htch__storage_read(storage, offset, bytes, size);
    if (status == HTCH_OK && lists_iso) {
        hide_iso_dot(storage, offset, bytes, size);
    }
    return status;
}

static PHYSFS_EnumerateCallbackResult enqueue(void *user, const char *asked, const char *name) {
    (void)asked;
    path_queue *queue = user;
    const bool is_name = name[0] != '\0' && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
    queue->has_dot = queue->has_dot || strcmp(name, ".") == 0;
    const char *slash = queue->folder[0] != '\0' ? "/" : "";
    if (is_name && strlen(queue->folder) + strlen(slash) + strlen(name) <= KEY_MAX) {
        htch__buffer_format(&queue->paths, "%s%s%s", queue->folder, slash, name);
        htch__buffer_append(&queue->paths, "", 1);
        queue->count++;
    }
    return PHYSFS_ENUM_OK;
}

static htch_status look_into(const file_volume *volume, path_queue *queue, const char *folder) {
    physfs_path path;
    htch__physfs_path(&volume->physfs, folder, &path);
    queue->folder = folder;
    htch__physfs_clear_failure();
    if (!PHYSFS_enumerate(path.text, enqueue, queue)) {
        return htch__physfs_failure();
    }
    if (queue->paths.failed) {
        return htch__no_memory();
    }
    if (queue->has_dot) {
        return FAILURE(HTCH_UNSUPPORTED,
                       "its names hold \"./\", which PhysicsFS cannot open: pack it again from "
                       "\"*\" rather than \".\", or as a zip");
    }
    const htch_limits *limits = &volume->context->limits;
    return queue->count > limits->archive_entries ? htch__too_many_entries(limits) : HTCH_OK;
}

static htch_status index_path(archive_index *index, path_queue *queue, const char *name) {
    physfs_path path;
    htch__physfs_path(&index->volume->physfs, name, &path);
    PHYSFS_Stat facts = {.filetype = PHYSFS_FILETYPE_REGULAR};
    const bool is_examined = PHYSFS_stat(path.text, &facts);
    if (is_examined && facts.filetype == PHYSFS_FILETYPE_DIRECTORY) {
        return look_into(index->volume, queue, name);
    }
    const archive_entry entry = {
        .size = facts.filesize > 0 ? (uint64_t)facts.filesize : 0,
        .is_link = facts.filetype == PHYSFS_FILETYPE_SYMLINK,
        .is_unopenable = !is_examined,
        .stored_name = htch__arena_copy(&index->arena, name),
    };
    return entry.stored_name != NULL ? htch__index_add(index, name, strlen(name), &entry)
                                     : HTCH_NO_MEMORY;
}

htch_status htch__foreign_mount(served_file *whole, archive_index *index, const char *extension) {
    file_volume *volume = whole->volume;
    volume->unpacks_on_open = strcmp(extension, "7z") == 0;
    htch_status status = volume->unpacks_on_open ? htch__archiver_mount(volume) : HTCH_OK;
    if (status == HTCH_OK) {
        status = htch__physfs_mount(&volume->physfs, &whole->io, extension);
    }
    if (status != HTCH_OK) {
        /* Of the formats told by content, only 7z has parts that PhysicsFS does not support. */
        const bool is_whole_7z = volume->unpacks_on_open && whole->size > 32;
        if (status == HTCH_BAD_DATA || (status == HTCH_UNSUPPORTED && !is_whole_7z)) {
            return FAILURE(HTCH_BAD_DATA, "the %s archive is damaged or cut short", extension);
        }
        return status;
    }
    path_queue queue = {.paths = {.allocator = volume->context->allocator}};
    status = look_into(volume, &queue, "");
    for (size_t next = 0; status == HTCH_OK && next < queue.paths.size;) {
        /* A copy, because the queue moves as it grows. */
        char name[KEY_MAX + 1];
        const size_t size = strlen((const char *)queue.paths.bytes + next) + 1;
        memcpy(name, queue.paths.bytes + next, size);
        next += size;
        status = index_path(index, &queue, name);
    }
    htch__buffer_free(&queue.paths);
    return status;
}
