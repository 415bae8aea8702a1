#include "files/physfs_state.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "base/error.h"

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

static THREAD_LOCAL htch_status noted_failure;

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

static htch_status start(PHYSFS_Archiver archiver) {
    const bool was_ready = PHYSFS_isInit();
    shared.is_ours = !was_ready || is_owned_by_a_copy();
    archiver.info = (PHYSFS_ArchiveInfo){.extension = shared.extension,
                                         .description = shared.is_ours ? AS_OWNER : AS_GUEST,
                                         .author = "hatchery",
                                         .url = ""};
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

htch_status htch__physfs_acquire(const PHYSFS_Archiver *archiver) {
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, make_lock);
    if (!shared.has_lock) {
        return htch__no_memory();
    }
    uv_mutex_lock(&shared.lock);
    const htch_status status = shared.users == 0 ? start(*archiver) : HTCH_OK;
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

static htch_status check_initialised(void) {
    return PHYSFS_isInit() ? HTCH_OK
                           : FAILURE(HTCH_IO_ERROR, "the program has deinitialised PhysicsFS: do "
                                                    "that after the last asset manager has gone");
}

htch_status htch__physfs_mount(physfs_mount *mount, PHYSFS_Io *io, const char *foreign_extension) {
    static atomic_uint_least64_t mounts_made;
    if (check_initialised() != HTCH_OK) {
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

htch_status htch__physfs_check_mounted(const physfs_mount *mount) {
    const htch_status status = check_initialised();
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

void htch__physfs_clear_failure(void) {
    noted_failure = HTCH_OK;
    (void)PHYSFS_getLastErrorCode();
}

void htch__physfs_note_failure(htch_status status) {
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
