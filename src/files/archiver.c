#include "files/archiver.h"

#include <string.h>
#include <uv.h>

#include "base/error.h"
#include "base/memory.h"
#include "os/allocator.h"

/* PhysicsFS holds its one lock while it opens a file, and examines each folder on the way to look
 * for links. Our own files have been found already, so while this thread opens one, the examining
 * is skipped and the opening is put off until the lock is free. */
static THREAD_LOCAL struct {
    const file_volume *volume;
    const char *handle;
} opening;

/* Its address marks a stream as one of our volumes. */
static char volume_mark;

static bool succeeds(htch_status status) {
    if (status != HTCH_OK) {
        htch__physfs_note_failure(status);
    }
    return status == HTCH_OK;
}

static int refuse(PHYSFS_ErrorCode code) {
    PHYSFS_setErrorCode(code);
    return 0;
}

static bool ensure_open(served_file *file) {
    file->is_open = file->is_open || succeeds(file->volume->methods->open(file));
    return file->is_open;
}

static PHYSFS_sint64 file_length(PHYSFS_Io *io) {
    served_file *file = io->opaque;
    return ensure_open(file) ? (PHYSFS_sint64)file->size : -1;
}

static PHYSFS_sint64 file_read(PHYSFS_Io *io, void *bytes, PHYSFS_uint64 size) {
    served_file *file = io->opaque;
    if (!ensure_open(file)) {
        return -1;
    }
    const uint64_t rest = file->size - file->position;
    const size_t count = (size_t)(size < rest ? size : rest);
    if (count > 0 && !succeeds(file->volume->methods->read(file, bytes, count))) {
        return -1;
    }
    file->position += count;
    return (PHYSFS_sint64)count;
}

static PHYSFS_sint64 file_write(PHYSFS_Io *io, const void *bytes, PHYSFS_uint64 size) {
    (void)io;
    (void)bytes;
    (void)size;
    PHYSFS_setErrorCode(PHYSFS_ERR_READ_ONLY);
    return -1;
}

static int file_seek(PHYSFS_Io *io, PHYSFS_uint64 offset) {
    served_file *file = io->opaque;
    if (offset > 0 && (!ensure_open(file) || offset > file->size)) {
        return refuse(PHYSFS_ERR_PAST_EOF);
    }
    file->position = offset;
    return 1;
}

static PHYSFS_sint64 file_tell(PHYSFS_Io *io) {
    const served_file *file = io->opaque;
    return (PHYSFS_sint64)file->position;
}

static int file_flush(PHYSFS_Io *io) {
    (void)io;
    return 1;
}

static void file_keep(PHYSFS_Io *io) {
    (void)io;
}

static void file_destroy(PHYSFS_Io *io) {
    served_file *file = io->opaque;
    (void)htch__file_close(&file->descriptor);
    htch__free(file->allocator, file->unpacked, (size_t)file->size);
    htch__free(file->allocator, file, sizeof *file + strlen(file->handle) + 1);
}

/* A volume that is no longer ours stays in PhysicsFS only for the host's open files. */
static bool is_abandoned(file_volume *volume) {
    return atomic_load(&volume->references) == 0;
}

/* The host's files take none of the game's memory, because they may outlive the asset manager. */
static PHYSFS_Io *create_file(file_volume *volume, const char *handle) {
    if (is_abandoned(volume)) {
        (void)refuse(PHYSFS_ERR_NOT_FOUND);
        return NULL;
    }
    const bool is_ours = opening.volume == volume;
    const htch_allocator *allocator =
        is_ours ? volume->context->allocator : htch__default_allocator();
    const size_t handle_size = strlen(handle) + 1;
    served_file *file = htch__alloc(allocator, sizeof *file + handle_size);
    if (file == NULL) {
        htch__physfs_note_failure(HTCH_NO_MEMORY);
        return NULL;
    }
    htch__served_file_init(file, volume, memcpy(file + 1, handle, handle_size));
    file->allocator = allocator;
    file->io.destroy = file_destroy;
    if (!is_ours && !ensure_open(file)) {
        file_destroy(&file->io);
        return NULL;
    }
    return &file->io;
}

static PHYSFS_Io *file_duplicate(PHYSFS_Io *io) {
    const served_file *file = io->opaque;
    return create_file(file->volume, file->handle);
}

void htch__served_file_init(served_file *file, file_volume *volume, const char *handle) {
    *file = (served_file){
        .io = {.opaque = file,
               .read = file_read,
               .write = file_write,
               .seek = file_seek,
               .tell = file_tell,
               .length = file_length,
               .duplicate = file_duplicate,
               .flush = file_flush,
               .destroy = file_keep},
        .volume = volume,
        .handle = handle,
        .descriptor = NO_DESCRIPTOR,
    };
}

/* PhysicsFS goes on along its search path after an archiver has failed to open a file, and the next
 * entry overwrites the reason. So ours is mounted behind each 7z, to take it down. */
static void note_foreign_failure(const file_volume *volume) {
    if (opening.volume == volume) {
        opening.volume = NULL;
        htch__physfs_note_failure(htch__physfs_failure());
    }
}

static int examine(void *opaque, const char *name, PHYSFS_Stat *out) {
    file_volume *volume = opaque;
    file_facts facts = {.kind = PATH_FILE};
    if (volume->methods->examine == NULL || is_abandoned(volume)) {
        note_foreign_failure(volume);
        return refuse(PHYSFS_ERR_NOT_FOUND);
    }
    const int error = opening.volume == volume ? 0 : volume->methods->examine(volume, name, &facts);
    *out = (PHYSFS_Stat){
        .filesize = (PHYSFS_sint64)facts.size,
        .modtime = volume->is_folder ? facts.written_seconds : -1,
        .createtime = -1,
        .accesstime = -1,
        .filetype = facts.kind == PATH_FILE     ? PHYSFS_FILETYPE_REGULAR
                    : facts.kind == PATH_FOLDER ? PHYSFS_FILETYPE_DIRECTORY
                    : facts.kind == PATH_LINK   ? PHYSFS_FILETYPE_SYMLINK
                                                : PHYSFS_FILETYPE_OTHER,
        .readonly = 1,
    };
    return error == 0 ||
           refuse(htch__file_is_missing(error) ? PHYSFS_ERR_NOT_FOUND : PHYSFS_ERR_IO);
}

static PHYSFS_Io *open_file(void *opaque, const char *name) {
    file_volume *volume = opaque;
    if (volume->methods->examine == NULL) {
        (void)examine(volume, name, NULL);
        return NULL;
    }
    return create_file(volume, opening.volume == volume ? opening.handle : name);
}

typedef struct host_listing {
    PHYSFS_EnumerateCallback visit;
    const char *asked;
    void *user;
    PHYSFS_EnumerateCallbackResult result;
} host_listing;

static bool pass_name_on(const char *name, path_kind kind, void *user) {
    (void)kind;
    host_listing *listing = user;
    listing->result = listing->visit(listing->user, listing->asked, name);
    return listing->result == PHYSFS_ENUM_OK;
}

static PHYSFS_EnumerateCallbackResult list(void *opaque, const char *folder,
                                           PHYSFS_EnumerateCallback visit, const char *asked,
                                           void *user) {
    file_volume *volume = opaque;
    host_listing listing = {visit, asked, user, PHYSFS_ENUM_OK};
    const int error = volume->methods->list != NULL && !is_abandoned(volume)
                          ? volume->methods->list(volume, folder, pass_name_on, &listing)
                          : 0;
    if (listing.result == PHYSFS_ENUM_STOP || error == 0 || htch__file_is_missing(error)) {
        return listing.result;
    }
    PHYSFS_setErrorCode(error == UV_ECANCELED ? PHYSFS_ERR_APP_CALLBACK : PHYSFS_ERR_IO);
    return PHYSFS_ENUM_ERROR;
}

static void *open_archive(PHYSFS_Io *io, const char *name, int for_writing, int *claimed) {
    (void)name;
    if (io == NULL || io->seek != file_seek || for_writing ||
        ((const served_file *)io->opaque)->handle != &volume_mark) {
        (void)refuse(PHYSFS_ERR_UNSUPPORTED);
        return NULL;
    }
    *claimed = 1;
    return ((const served_file *)io->opaque)->volume;
}

static int refuse_to_change(void *opaque, const char *name) {
    (void)opaque;
    (void)name;
    return refuse(PHYSFS_ERR_READ_ONLY);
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
        .openArchive = open_archive,
        .enumerate = list,
        .openRead = open_file,
        .openWrite = refuse_to_write,
        .openAppend = refuse_to_write,
        .remove = refuse_to_change,
        .mkdir = refuse_to_change,
        .stat = examine,
        .closeArchive = close_archive,
    };
    return &archiver;
}

htch_status htch__archiver_mount(file_volume *volume) {
    /* Only an archiver keeps the stream that it is mounted with, and ours does not. */
    served_file empty;
    htch__served_file_init(&empty, volume, &volume_mark);
    empty.is_open = true;
    return htch__physfs_mount(&volume->physfs, &empty.io, NULL);
}

htch_status htch__archiver_open(const file_volume *volume, const char *handle, PHYSFS_File **out) {
    physfs_path path;
    htch__physfs_path(&volume->physfs, handle, &path);
    /* PhysicsFS forbids two letters that a name may have. Our archiver goes by the handle. */
    for (char *letter = path.text;
         volume->methods->examine != NULL && (letter = strpbrk(letter, ":\\")) != NULL;) {
        *letter = '_';
    }
    htch__physfs_clear_failure();
    opening.volume = volume;
    opening.handle = handle;
    *out = PHYSFS_isInit() ? PHYSFS_openRead(path.text) : NULL;
    opening.volume = NULL;
    if (*out != NULL) {
        return HTCH_OK;
    }
    const htch_status status = htch__physfs_failure();
    return htch__physfs_check_mounted(&volume->physfs) == HTCH_OK ? status : HTCH_IO_ERROR;
}
