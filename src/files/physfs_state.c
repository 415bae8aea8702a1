#include "files/physfs_state.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <uv.h>

#include "base/error.h"
#include "files/archiver.h"

#define PRIVATE_FOLDER ".hatchery"

static struct {
    uv_mutex_t lock;
    bool has_lock;
    size_t users;
    bool is_ours; /* we initialised PhysicsFS */
} shared;

static THREAD_LOCAL htch_status noted_failure;

static void make_lock(void) {
    shared.has_lock = uv_mutex_init(&shared.lock) == 0;
}

static htch_status start(void) {
    shared.is_ours = !PHYSFS_isInit();
    /* The argument is only a last resort for the base folder, which we never use. */
    const bool is_ready = !shared.is_ours || PHYSFS_init("./hatchery");
    if (is_ready && PHYSFS_registerArchiver(htch__archiver())) {
        return HTCH_OK;
    }
    const PHYSFS_ErrorCode code = PHYSFS_getLastErrorCode();
    if (is_ready && shared.is_ours) {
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
    if (--shared.users == 0) {
        (void)PHYSFS_deregisterArchiver(ARCHIVER_EXTENSION);
        if (shared.is_ours) {
            (void)PHYSFS_deinit();
        }
    }
    uv_mutex_unlock(&shared.lock);
}

bool htch__physfs_mount(physfs_mount *mount, PHYSFS_Io *io, const char *extension) {
    static atomic_uint_least64_t mounts_made;
    const uint64_t number = atomic_fetch_add(&mounts_made, 1);
    /* PhysicsFS ignores a second mount of one name, so the real path cannot be the name. */
    (void)snprintf(mount->name, sizeof mount->name, "hatchery:%" PRIu64 ".%s", number, extension);
    (void)snprintf(mount->point, sizeof mount->point, PRIVATE_FOLDER "/%" PRIu64, number);
    htch__physfs_clear_failure();
    /* In front, so that none of the host's archives is ever asked for one of our files. */
    if (!PHYSFS_mountIo(io, mount->name, mount->point, 0)) {
        mount->name[0] = '\0';
        return false;
    }
    return true;
}

void htch__physfs_unmount(physfs_mount *mount) {
    if (mount->name[0] != '\0') {
        (void)PHYSFS_unmount(mount->name);
        mount->name[0] = '\0';
    }
}

void htch__physfs_path(const physfs_mount *mount, const char *inner, physfs_path *out) {
    (void)snprintf(out->text, sizeof out->text, "%s/%s", mount->point, inner);
}

void htch__physfs_clear_failure(void) {
    noted_failure = HTCH_OK;
    (void)PHYSFS_getLastErrorCode();
}

void htch__physfs_note_failure(htch_status status) {
    noted_failure = status;
    PHYSFS_setErrorCode(PHYSFS_ERR_IO);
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
    case PHYSFS_ERR_BAD_FILENAME:
        return FAILURE(HTCH_UNSUPPORTED, "a name with ':' or '\\' can be read only from a zip or a "
                                         "folder: rename the file");
    default:
        return FAILURE(HTCH_BAD_DATA, "the archive is damaged or cut short");
    }
}

static PHYSFS_sint64 write_nothing(PHYSFS_Io *io, const void *bytes, PHYSFS_uint64 size) {
    (void)io;
    (void)bytes;
    (void)size;
    PHYSFS_setErrorCode(PHYSFS_ERR_READ_ONLY);
    return -1;
}

static PHYSFS_sint64 read_nothing(PHYSFS_Io *io, void *bytes, PHYSFS_uint64 size) {
    (void)io;
    (void)bytes;
    (void)size;
    return 0;
}

static int seek_to_start(PHYSFS_Io *io, PHYSFS_uint64 offset) {
    (void)io;
    return offset == 0;
}

static PHYSFS_sint64 zero(PHYSFS_Io *io) {
    (void)io;
    return 0;
}

static PHYSFS_Io *refuse_to_duplicate(PHYSFS_Io *io) {
    (void)io;
    PHYSFS_setErrorCode(PHYSFS_ERR_UNSUPPORTED);
    return NULL;
}

static int flush_nothing(PHYSFS_Io *io) {
    (void)io;
    return 1;
}

static void destroy_nothing(PHYSFS_Io *io) {
    (void)io;
}

PHYSFS_Io htch__physfs_blank_io(void *opaque) {
    return (PHYSFS_Io){
        .opaque = opaque,
        .read = read_nothing,
        .write = write_nothing,
        .seek = seek_to_start,
        .tell = zero,
        .length = zero,
        .duplicate = refuse_to_duplicate,
        .flush = flush_nothing,
        .destroy = destroy_nothing,
    };
}
