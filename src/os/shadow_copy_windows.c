#include "os/shadow_copy.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

/* Windows keeps the temporary folder's path within MAX_PATH letters, of up to three bytes each. */
#define FOLDER_CAPACITY (3 * (MAX_PATH + 1) + 1)
#define NAME_CAPACITY 64
#define PART_SIZE ((size_t)256 << 10)

static int create_temporary(int *descriptor) {
    static atomic_uint copies_made;
    char path[FOLDER_CAPACITY + NAME_CAPACITY];
    size_t length = FOLDER_CAPACITY;
    const int error = uv_os_tmpdir(path, &length);
    if (error != 0) {
        return error;
    }
    (void)snprintf(path + length, NAME_CAPACITY, "\\hatchery-%d-%u-%" PRIx64 ".tmp",
                   (int)uv_os_getpid(), atomic_fetch_add(&copies_made, 1), uv_hrtime());
    /* A short-lived file is written to the disk only when memory runs short. */
    const int flags =
        UV_FS_O_RDWR | UV_FS_O_CREAT | UV_FS_O_EXCL | UV_FS_O_TEMPORARY | UV_FS_O_SHORT_LIVED;
    system_path system = htch__system_path(path);
    uv_fs_t request;
    const int opened = uv_fs_open(NULL, &request, system.text, flags, 0600, NULL);
    uv_fs_req_cleanup(&request);
    htch__system_path_free(&system);
    *descriptor = opened >= 0 ? opened : NO_DESCRIPTOR;
    return opened >= 0 ? 0 : opened;
}

static int copy_bytes(int from, int to, uint64_t size) {
    void *part = malloc(PART_SIZE);
    int error = part != NULL ? 0 : UV_ENOMEM;
    for (uint64_t done = 0; error == 0 && done < size; done += PART_SIZE) {
        const size_t count = size - done < PART_SIZE ? (size_t)(size - done) : PART_SIZE;
        error = htch__file_read(from, done, part, count);
        if (error == 0) {
            error = htch__file_write(to, part, count);
        }
    }
    free(part);
    return error;
}

int htch__shadow_copy(int descriptor, uint64_t size, int *copy) {
    *copy = NO_DESCRIPTOR;
    int error = size <= SHADOW_COPY_MAX ? create_temporary(copy) : UV_EFBIG;
    if (error == 0) {
        error = copy_bytes(descriptor, *copy, size);
    }
    if (error != 0) {
        (void)htch__file_close(copy);
    }
    return error;
}
