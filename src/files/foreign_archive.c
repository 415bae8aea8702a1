#include "files/foreign_archive.h"

#include <string.h>

#include "base/endian.h"
#include "base/error.h"
#include "base/memory.h"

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
static void hide_iso_dot(const storage_stream *stream, uint8_t *bytes, size_t count) {
    if (count != sizeof(uint32_t) || htch__read_le32(bytes) != stream->position / ISO_SECTOR ||
        stream->position < ISO_EXTENT_OFFSET) {
        return;
    }
    const archive_storage *storage = &stream->archive->storage;
    const uint64_t start = stream->position - ISO_EXTENT_OFFSET;
    uint8_t record[ISO_NAME_OFFSET + 1];
    if (htch__storage_holds(storage, start, sizeof record) &&
        htch__storage_read(storage, start, record, sizeof record) == HTCH_OK &&
        record[ISO_NAME_OFFSET - 1] == 1 && record[ISO_NAME_OFFSET] <= 1) {
        htch__write_le32(bytes, 0);
    }
}

static PHYSFS_sint64 stream_read(PHYSFS_Io *io, void *bytes, PHYSFS_uint64 size) {
    storage_stream *stream = io->opaque;
    const archive_storage *storage = &stream->archive->storage;
    const uint64_t rest = storage->size - stream->position;
    const size_t count = (size_t)(size < rest ? size : rest);
    htch_status status = htch__storage_read(storage, stream->position, bytes, count);
    /* Most of these formats have no checksum that would notice a changed file. */
    if (status == HTCH_OK && stream != &stream->archive->stream) {
        status = htch__storage_check_unchanged(storage);
    }
    if (status != HTCH_OK) {
        htch__physfs_note_failure(status);
        return -1;
    }
    if (stream->lists_iso) {
        hide_iso_dot(stream, bytes, count);
    }
    stream->position += count;
    return (PHYSFS_sint64)count;
}

static int stream_seek(PHYSFS_Io *io, PHYSFS_uint64 offset) {
    storage_stream *stream = io->opaque;
    if (offset > stream->archive->storage.size) {
        PHYSFS_setErrorCode(PHYSFS_ERR_PAST_EOF);
        return 0;
    }
    stream->position = offset;
    return 1;
}

static PHYSFS_sint64 stream_tell(PHYSFS_Io *io) {
    const storage_stream *stream = io->opaque;
    return (PHYSFS_sint64)stream->position;
}

static PHYSFS_sint64 stream_length(PHYSFS_Io *io) {
    const storage_stream *stream = io->opaque;
    return (PHYSFS_sint64)stream->archive->storage.size;
}

static void destroy_duplicate(PHYSFS_Io *io) {
    storage_stream *stream = io->opaque;
    htch__free(stream->archive->volume.allocator, stream, sizeof *stream);
}

static PHYSFS_Io *stream_duplicate(PHYSFS_Io *io) {
    const storage_stream *original = io->opaque;
    storage_stream *stream = htch__alloc(original->archive->volume.allocator, sizeof *stream);
    if (stream == NULL) {
        htch__physfs_note_failure(HTCH_NO_MEMORY);
        return NULL;
    }
    *stream = (storage_stream){.io = *io, .archive = original->archive};
    stream->io.opaque = stream;
    stream->io.destroy = destroy_duplicate;
    return &stream->io;
}

/* The first stream is part of the volume, so it is no matter whether an archiver destroys it. */
static PHYSFS_Io *first_stream(archive_volume *archive, const char *extension) {
    storage_stream *stream = &archive->stream;
    *stream = (storage_stream){.io = htch__physfs_blank_io(stream), .archive = archive};
    stream->lists_iso = strcmp(extension, "iso") == 0;
    stream->io.read = stream_read;
    stream->io.seek = stream_seek;
    stream->io.tell = stream_tell;
    stream->io.length = stream_length;
    stream->io.duplicate = stream_duplicate;
    return &stream->io;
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

static htch_status look_into(const archive_volume *archive, path_queue *queue, const char *folder) {
    physfs_path path;
    htch__physfs_path(&archive->volume.physfs, folder, &path);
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
    const htch_limits *limits = archive->volume.limits;
    return queue->count > limits->archive_entries ? htch__too_many_entries(limits) : HTCH_OK;
}

static htch_status index_path(archive_volume *archive, path_queue *queue, const char *name) {
    physfs_path path;
    htch__physfs_path(&archive->volume.physfs, name, &path);
    PHYSFS_Stat facts;
    if (!PHYSFS_stat(path.text, &facts)) {
        /* It is listed all the same, so that reading it says what is wrong. */
        facts = (PHYSFS_Stat){.filetype = PHYSFS_FILETYPE_REGULAR};
    }
    if (facts.filetype == PHYSFS_FILETYPE_DIRECTORY) {
        return look_into(archive, queue, name);
    }
    const size_t length = strlen(name);
    const archive_entry entry = {
        .size = facts.filesize > 0 ? (uint64_t)facts.filesize : 0,
        .version = archive->storage.stamp,
        .is_link = facts.filetype == PHYSFS_FILETYPE_SYMLINK,
        .stored_name = htch__arena_string(&archive->index.arena, name, length),
    };
    return entry.stored_name != NULL ? htch__index_add(&archive->index, name, length, &entry)
                                     : HTCH_NO_MEMORY;
}

htch_status htch__foreign_mount(archive_volume *archive, const char *extension) {
    if (!htch__physfs_mount(&archive->volume.physfs, first_stream(archive, extension), extension)) {
        const htch_status status = htch__physfs_failure();
        /* Of the formats told by content, only 7z has parts that PhysicsFS does not support. */
        const bool is_whole_7z = strcmp(extension, "7z") == 0 && archive->storage.size > 32;
        if (status == HTCH_BAD_DATA || (status == HTCH_UNSUPPORTED && !is_whole_7z)) {
            return FAILURE(HTCH_BAD_DATA, "the %s archive is damaged or cut short", extension);
        }
        return status;
    }
    path_queue queue = {.paths = {.allocator = archive->volume.allocator}};
    htch_status status = look_into(archive, &queue, "");
    for (size_t next = 0; status == HTCH_OK && next < queue.paths.size;) {
        /* A copy, because the queue moves as it grows. */
        char name[KEY_MAX + 1];
        const size_t size = strlen((const char *)queue.paths.bytes + next) + 1;
        memcpy(name, queue.paths.bytes + next, size);
        next += size;
        status = index_path(archive, &queue, name);
    }
    htch__buffer_free(&queue.paths);
    return status;
}
