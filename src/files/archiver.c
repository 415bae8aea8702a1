/* PhysicsFS holds its one lock while it opens and closes a file, but not while it measures or reads
 * it. So opening does nothing here, and all the work happens in `length` and `read`. */
#include "files/archiver.h"

#include <string.h>

#include "base/error.h"
#include "base/list.h"
#include "base/memory.h"

typedef struct served_stream {
    PHYSFS_Io io;
    served_file file;
    bool is_measured, is_read;
    size_t allocated;
    char handle[];
} served_stream;

/* Its address marks a stream as one of our volumes. */
static char volume_mark;

typedef struct volume_stream {
    PHYSFS_Io io;
    file_volume *volume;
} volume_stream;

void htch__archiver_name(const char *handle, char out[SERVED_NAME_MAX + 1]) {
    for (; *handle != '\0'; handle++) {
        *out++ = (char)('a' + ((uint8_t)*handle >> 4));
        *out++ = (char)('a' + ((uint8_t)*handle & 15));
    }
    *out = '\0';
}

static void handle_of_name(const char *name, size_t length, char *out) {
    for (size_t i = 0; i < length; i++) {
        out[i] = (char)((name[2 * i] - 'a') * 16 + (name[2 * i + 1] - 'a'));
    }
    out[length] = '\0';
}

static PHYSFS_sint64 fail_with(htch_status status) {
    htch__physfs_note_failure(status);
    return -1;
}

static PHYSFS_sint64 stream_length(PHYSFS_Io *io) {
    served_stream *stream = io->opaque;
    if (!stream->is_measured) {
        const htch_status status = stream->file.volume->methods->measure(&stream->file);
        if (status != HTCH_OK) {
            return fail_with(status);
        }
        stream->is_measured = true;
    }
    return (PHYSFS_sint64)stream->file.size;
}

static PHYSFS_sint64 stream_read(PHYSFS_Io *io, void *bytes, PHYSFS_uint64 size) {
    served_stream *stream = io->opaque;
    if (stream->is_read) {
        return 0;
    }
    const PHYSFS_sint64 length = stream_length(io);
    if (length < 0) {
        return length;
    }
    if (size < stream->file.size) {
        return fail_with(FAILURE(HTCH_INVALID, "a file can only be read whole"));
    }
    const htch_status status = stream->file.volume->methods->fill(&stream->file, bytes);
    (void)htch__file_close(&stream->file.descriptor);
    stream->is_read = true;
    return status == HTCH_OK ? length : fail_with(status);
}

static void stream_destroy(PHYSFS_Io *io) {
    served_stream *stream = io->opaque;
    (void)htch__file_close(&stream->file.descriptor);
    htch__free(stream->file.volume->allocator, stream, stream->allocated);
}

static PHYSFS_Io *open_file(void *opaque, const char *name) {
    const file_volume *volume = opaque;
    const size_t length = strlen(name) / 2;
    const size_t allocated = sizeof(served_stream) + length + 1;
    served_stream *stream = htch__alloc(volume->allocator, allocated);
    if (stream == NULL) {
        htch__physfs_note_failure(HTCH_NO_MEMORY);
        return NULL;
    }
    *stream = (served_stream){
        .io = htch__physfs_blank_io(stream),
        .file = {.volume = volume, .handle = stream->handle, .descriptor = NO_DESCRIPTOR},
        .allocated = allocated,
    };
    stream->io.length = stream_length;
    stream->io.read = stream_read;
    stream->io.destroy = stream_destroy;
    handle_of_name(name, length, stream->handle);
    return &stream->io;
}

static void *open_archive(PHYSFS_Io *io, const char *name, int for_writing, int *claimed) {
    (void)name;
    if (io == NULL || io->opaque != &volume_mark || for_writing) {
        PHYSFS_setErrorCode(PHYSFS_ERR_UNSUPPORTED);
        return NULL;
    }
    *claimed = 1;
    return CONTAINER_OF(io, volume_stream, io)->volume;
}

/* A host that walks its whole tree finds our folders empty. */
static PHYSFS_EnumerateCallbackResult list_nothing(void *opaque, const char *folder,
                                                   PHYSFS_EnumerateCallback visit,
                                                   const char *asked, void *user) {
    (void)opaque;
    (void)folder;
    (void)visit;
    (void)asked;
    (void)user;
    return PHYSFS_ENUM_OK;
}

/* PhysicsFS asks before each open, to look for links. The volume has done that already. */
static int describe(void *opaque, const char *name, PHYSFS_Stat *out) {
    (void)opaque;
    *out = (PHYSFS_Stat){
        .filesize = -1,
        .modtime = -1,
        .createtime = -1,
        .accesstime = -1,
        .filetype = name[0] == '\0' ? PHYSFS_FILETYPE_DIRECTORY : PHYSFS_FILETYPE_OTHER,
        .readonly = 1,
    };
    return 1;
}

static int refuse_to_change(void *opaque, const char *name) {
    (void)opaque;
    (void)name;
    PHYSFS_setErrorCode(PHYSFS_ERR_READ_ONLY);
    return 0;
}

static PHYSFS_Io *refuse_to_write(void *opaque, const char *name) {
    (void)refuse_to_change(opaque, name);
    return NULL;
}

/* The volume owns the mount, not the other way round. */
static void close_archive(void *opaque) {
    (void)opaque;
}

const PHYSFS_Archiver *htch__archiver(void) {
    static const PHYSFS_Archiver archiver = {
        .info = {.extension = ARCHIVER_EXTENSION,
                 .description = "hatchery's own mounts",
                 .author = "hatchery",
                 .url = ""},
        .openArchive = open_archive,
        .enumerate = list_nothing,
        .openRead = open_file,
        .openWrite = refuse_to_write,
        .openAppend = refuse_to_write,
        .remove = refuse_to_change,
        .mkdir = refuse_to_change,
        .stat = describe,
        .closeArchive = close_archive,
    };
    return &archiver;
}

htch_status htch__archiver_mount(file_volume *volume) {
    /* Only an archiver keeps the stream that it is mounted with, and ours does not. */
    volume_stream stream = {.io = htch__physfs_blank_io(&volume_mark), .volume = volume};
    const bool is_mounted = htch__physfs_mount(&volume->physfs, &stream.io, ARCHIVER_EXTENSION);
    return is_mounted ? HTCH_OK : htch__physfs_failure();
}
