#include "files/archiver.h"

#include <inttypes.h>
#include <stdio.h>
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

static THREAD_LOCAL htch_status noted_failure;

void htch__physfs_clear_failure(void) {
    noted_failure = HTCH_OK;
    (void)PHYSFS_getLastErrorCode();
}

static void note_failure(htch_status status) {
    noted_failure = status;
    PHYSFS_setErrorCode(status == HTCH_NOT_FOUND  ? PHYSFS_ERR_NOT_FOUND
                        : status == HTCH_BAD_DATA ? PHYSFS_ERR_CORRUPT
                                                  : PHYSFS_ERR_IO);
}

htch_status htch__physfs_failure(void) {
    if (noted_failure != HTCH_OK) {
        return noted_failure;
    }
    switch (PHYSFS_getLastErrorCode()) {
    case PHYSFS_ERR_OUT_OF_MEMORY:
        return htch__no_memory();
    case PHYSFS_ERR_UNSUPPORTED:
    case PHYSFS_ERR_BAD_PASSWORD:
        return FAILURE(HTCH_UNSUPPORTED,
                       "it is encrypted, or packed with a method that is not supported (in a 7z: "
                       "BZip2, Deflate, PPMd): pack it again with LZMA or as a zip, with no "
                       "password");
    default:
        return FAILURE(HTCH_BAD_DATA, "the archive is damaged or cut short");
    }
}

/* --- Open files --- */

static bool succeeds(htch_status status) {
    if (status != HTCH_OK) {
        note_failure(status);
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

static int file_seek(PHYSFS_Io *io, PHYSFS_uint64 offset) {
    served_file *file = io->opaque;
    if (offset > 0 && !ensure_open(file)) {
        return 0;
    }
    if (offset > file->size) {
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
        note_failure(HTCH_NO_MEMORY);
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

/* --- The archiver --- */

/* PhysicsFS goes on along its search path after an archiver has failed to open a file, and the next
 * entry overwrites the reason. So ours is mounted behind each 7z, to take it down. */
static void note_foreign_failure(const file_volume *volume) {
    if (opening.volume == volume) {
        opening.volume = NULL;
        note_failure(htch__physfs_failure());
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

/* --- Sharing PhysicsFS --- */

/* Our archiver's extension starts with this, and so does that of any other copy of the library. */
#define ARCHIVER_EXTENSION "hatchery"
#define PRIVATE_FOLDER ".hatchery"
#define HOME_CAPACITY 4096
/* The archiver's description tells other copies of the library who must deinitialise PhysicsFS. */
#define AS_GUEST "hatchery's zips and folders"
#define AS_OWNER "hatchery's zips and folders, for which PhysicsFS was initialised"

static struct {
    uv_mutex_t lock;
    bool has_lock;
    size_t users;
    bool is_ours; /* this or another copy of the library initialised PhysicsFS */
    char extension[32];
} shared;

static void make_lock(void) {
    shared.has_lock = uv_mutex_init(&shared.lock) == 0;
}

static bool is_owned_by_a_copy(void) {
    for (const PHYSFS_ArchiveInfo **info = PHYSFS_supportedArchiveTypes(); *info != NULL; info++) {
        if (strcmp((*info)->description, AS_OWNER) == 0) {
            return true;
        }
    }
    return false;
}

/* PhysicsFS wants a base folder and a home folder, though we use neither. A user in a container may
 * have no home, and is then lent one for the length of the call. */
static bool initialise(void) {
    if (PHYSFS_init("./hatchery")) {
        return true;
    }
    char home[HOME_CAPACITY];
    const int error = uv_os_getenv("HOME", home, &(size_t){sizeof home});
    if ((error != 0 && error != UV_ENOENT) || uv_os_setenv("HOME", "/") != 0) {
        return false;
    }
    const bool is_ready = PHYSFS_init("./hatchery");
    (void)(error == 0 ? uv_os_setenv("HOME", home) : uv_os_unsetenv("HOME"));
    return is_ready;
}

static htch_status start(void) {
    const bool was_ready = PHYSFS_isInit();
    shared.is_ours = !was_ready || is_owned_by_a_copy();
    const PHYSFS_Archiver archiver = {
        .info = {.extension = shared.extension,
                 .description = shared.is_ours ? AS_OWNER : AS_GUEST,
                 .author = "hatchery",
                 .url = ""},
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
    PHYSFS_ErrorCode code = PHYSFS_ERR_DUPLICATE;
    const bool is_ready = was_ready || initialise();
    for (unsigned copy = 1; code == PHYSFS_ERR_DUPLICATE; copy++) {
        (void)snprintf(shared.extension, sizeof shared.extension, ARCHIVER_EXTENSION "%u", copy);
        if (is_ready && PHYSFS_registerArchiver(&archiver)) {
            return HTCH_OK;
        }
        code = PHYSFS_getLastErrorCode();
    }
    if (is_ready && !was_ready) {
        (void)PHYSFS_deinit();
    }
    return FAILURE(code == PHYSFS_ERR_OUT_OF_MEMORY ? HTCH_NO_MEMORY : HTCH_IO_ERROR,
                   "cannot start PhysicsFS: %s", PHYSFS_getErrorByCode(code));
}

htch_status htch__physfs_acquire(void) {
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, make_lock);
    if (!shared.has_lock) {
        return htch__no_memory();
    }
    uv_mutex_lock(&shared.lock);
    const htch_status status = shared.users == 0 ? start() : HTCH_OK;
    if (status == HTCH_OK) {
        shared.users++;
    }
    uv_mutex_unlock(&shared.lock);
    return status;
}

void htch__physfs_release(void) {
    uv_mutex_lock(&shared.lock);
    if (--shared.users == 0 && PHYSFS_isInit()) {
        (void)PHYSFS_deregisterArchiver(shared.extension);
        if (shared.is_ours && !is_owned_by_a_copy()) {
            (void)PHYSFS_deinit();
        }
    }
    uv_mutex_unlock(&shared.lock);
}

htch_status htch__physfs_check_initialised(void) {
    return PHYSFS_isInit() ? HTCH_OK
                           : FAILURE(HTCH_IO_ERROR, "the program has deinitialised PhysicsFS: do "
                                                    "that after the last asset manager has gone");
}

htch_status htch__physfs_mount(physfs_mount *mount, PHYSFS_Io *io, const char *foreign_extension) {
    static atomic_uint_least64_t mounts_made;
    if (htch__physfs_check_initialised() != HTCH_OK) {
        return HTCH_IO_ERROR;
    }
    if (mount->point[0] == '\0') {
        (void)snprintf(mount->point, sizeof mount->point, PRIVATE_FOLDER "/%s-%" PRIu64,
                       shared.extension + strlen(ARCHIVER_EXTENSION),
                       (uint64_t)atomic_fetch_add(&mounts_made, 1));
    }
    /* PhysicsFS ignores a second mount of one name, so the real path cannot be the name. */
    char *name = foreign_extension != NULL ? mount->foreign_name : mount->own_name;
    (void)snprintf(name, PHYSFS_NAME_CAPACITY, "hatchery:%.40s.%.40s",
                   mount->point + sizeof PRIVATE_FOLDER,
                   foreign_extension != NULL ? foreign_extension : shared.extension);
    htch__physfs_clear_failure();
    /* In front, so that none of the host's archives is ever asked for one of our files. */
    if (!PHYSFS_mountIo(io, name, mount->point, 0)) {
        name[0] = '\0';
        return htch__physfs_failure();
    }
    return HTCH_OK;
}

static bool unmount(const char *name) {
    return name[0] == '\0' || !PHYSFS_isInit() || PHYSFS_unmount(name) ||
           PHYSFS_getLastErrorCode() != PHYSFS_ERR_FILES_STILL_OPEN;
}

bool htch__physfs_unmount(physfs_mount *mount) {
    const bool has_let_go = unmount(mount->foreign_name);
    return unmount(mount->own_name) && has_let_go;
}

/* Fails if the host has taken the mount away. */
static htch_status check_mounted(const physfs_mount *mount) {
    const htch_status status = htch__physfs_check_initialised();
    const char *name = mount->foreign_name[0] != '\0' ? mount->foreign_name : mount->own_name;
    if (status == HTCH_OK && PHYSFS_getMountPoint(name) == NULL) {
        return FAILURE(HTCH_IO_ERROR,
                       "the program has unmounted \"%s\" from PhysicsFS, which reads this mount: "
                       "leave that entry of the search path alone, or call htch_mount again",
                       name);
    }
    return status;
}

void htch__physfs_path(const physfs_mount *mount, const char *inner, physfs_path *out) {
    const size_t length = strlen(mount->point);
    memcpy(out->text, mount->point, length);
    out->text[length] = '/';
    memcpy(out->text + length + 1, inner, strlen(inner) + 1);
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
    return check_mounted(&volume->physfs) == HTCH_OK ? status : HTCH_IO_ERROR;
}
