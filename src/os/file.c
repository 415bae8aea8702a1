#include "os/file.h"

#include <string.h>
#include <sys/stat.h>
#include <uv.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"

#define LARGEST_TRANSFER ((size_t)1 << 30)
#define NAMES_AT_ONCE 128

/* File times move in ticks: of up to 16 ms, or of 2 s where they have no fraction, as on FAT. */
#define FINE_TICK 0.02
#define COARSE_TICK 2.1

#if defined(_WIN32)
#define SEPARATORS "/\\"
#define HAS_DRIVES true
#else
#define SEPARATORS "/"
#define HAS_DRIVES false
#endif

bool htch__file_is_missing(int error) {
    return error == UV_ENOENT || error == UV_ENOTDIR || error == UV_ENAMETOOLONG;
}

htch_status htch__file_failure(int error, const char *action) {
    char cause[128];
    htch__error_set("cannot %s: %s", action, uv_strerror_r(error, cause, sizeof cause));
    if (error == UV_ENOMEM) {
        return HTCH_NO_MEMORY;
    }
    return htch__file_is_missing(error) ? HTCH_NOT_FOUND : HTCH_IO_ERROR;
}

static path_kind kind_of_mode(uint64_t mode) {
    switch (mode & S_IFMT) {
    case S_IFREG:
        return PATH_FILE;
    case S_IFDIR:
        return PATH_FOLDER;
    case S_IFLNK:
        return PATH_LINK;
    default:
        return PATH_SPECIAL;
    }
}

static file_facts facts_of(const uv_stat_t *status) {
    const uint64_t content[] = {status->st_size, (uint64_t)status->st_mtim.tv_sec,
                                (uint64_t)status->st_mtim.tv_nsec};
    const uint64_t content_stamp = htch__hash(content, sizeof content);
    const uint64_t place[] = {status->st_dev, status->st_ino};
    const uint64_t id = htch__hash(place, sizeof place);
    const uint64_t all[] = {content_stamp, id, (uint64_t)status->st_ctim.tv_sec,
                            (uint64_t)status->st_ctim.tv_nsec};
    return (file_facts){
        .kind = kind_of_mode(status->st_mode),
        .mode = (int)(status->st_mode & 0777),
        .size = status->st_size,
        .id = id,
        .name_count = status->st_nlink,
        .content_stamp = content_stamp,
        .stamp = htch__hash(all, sizeof all),
        .written_seconds = status->st_mtim.tv_sec,
        .changed_seconds = status->st_ctim.tv_sec,
        .changed_nanoseconds = status->st_ctim.tv_nsec,
    };
}

static int take_facts(uv_fs_t *request, int result, file_facts *out) {
    *out = result == 0 ? facts_of(&request->statbuf) : (file_facts){0};
    uv_fs_req_cleanup(request);
    return result;
}

int htch__file_examine(const char *path, file_facts *out) {
    uv_fs_t request;
    return take_facts(&request, uv_fs_stat(NULL, &request, path, NULL), out);
}

int htch__link_examine(const char *path, file_facts *out) {
    uv_fs_t request;
    return take_facts(&request, uv_fs_lstat(NULL, &request, path, NULL), out);
}

int htch__descriptor_examine(int descriptor, file_facts *out) {
    uv_fs_t request;
    return take_facts(&request, uv_fs_fstat(NULL, &request, descriptor, NULL), out);
}

bool htch__file_has_settled(const file_facts *facts) {
    uv_timeval64_t now;
    if (uv_gettimeofday(&now) != 0) {
        return false;
    }
    const double age = (double)(now.tv_sec - facts->changed_seconds) + now.tv_usec * 1e-6 -
                       (double)facts->changed_nanoseconds * 1e-9;
    return fabs(age) > (facts->changed_nanoseconds != 0 ? FINE_TICK : COARSE_TICK);
}

void htch__file_let_settle(const file_facts *facts) {
    if (facts->changed_nanoseconds != 0 && !htch__file_has_settled(facts)) {
        uv_sleep((unsigned)(FINE_TICK * 1000));
    }
}

void htch__real_path_append(byte_buffer *out, const char *path) {
    uv_fs_t request;
    const int result = uv_fs_realpath(NULL, &request, path, NULL);
    htch__buffer_text(out, result == 0 ? request.ptr : path);
    uv_fs_req_cleanup(&request);
}

static bool is_separator(char letter) {
    return letter != '\0' && strchr(SEPARATORS, letter) != NULL;
}

static bool is_drive_mark(char letter) {
    return HAS_DRIVES && letter == ':';
}

void htch__use_slashes(char *path) {
    for (; *path != '\0'; path++) {
        if (is_separator(*path)) {
            *path = '/';
        }
    }
}

void htch__absolute_path_append(byte_buffer *out, const char *path) {
    if (!is_separator(path[0]) && (path[0] == '\0' || !is_drive_mark(path[1]))) {
        htch__real_path_append(out, ".");
        htch__buffer_text(out, "/");
    }
    htch__buffer_text(out, path);
}

size_t htch__folder_length(const char *path) {
    size_t length = strlen(path);
    while (length > 0 && !is_separator(path[length - 1]) && !is_drive_mark(path[length - 1])) {
        length--;
    }
    return length;
}

int htch__file_open(const char *path, bool follows_link, int *descriptor, file_facts *facts) {
    const int flags = UV_FS_O_RDONLY | UV_FS_O_NONBLOCK | (follows_link ? 0 : UV_FS_O_NOFOLLOW);
    uv_fs_t request;
    const int opened = uv_fs_open(NULL, &request, path, flags, 0, NULL);
    uv_fs_req_cleanup(&request);
    *descriptor = opened >= 0 ? opened : NO_DESCRIPTOR;
    *facts = (file_facts){0};
    const int error = opened >= 0 ? htch__descriptor_examine(opened, facts) : opened;
    if (error != 0) {
        (void)htch__file_close(descriptor);
    }
    return error;
}

static uv_buf_t next_part(const void *bytes, size_t done, size_t size) {
    return uv_buf_init((char *)bytes + done,
                       (unsigned)htch__min_size(size - done, LARGEST_TRANSFER));
}

int htch__file_read(int descriptor, uint64_t offset, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const uv_buf_t part = next_part(bytes, done, size);
        uv_fs_t request;
        const int count =
            uv_fs_read(NULL, &request, descriptor, &part, 1, (int64_t)(offset + done), NULL);
        uv_fs_req_cleanup(&request);
        if (count > 0) {
            done += (size_t)count;
        } else if (count != UV_EINTR) {
            return count == 0 ? UV_EOF : count;
        }
    }
    return 0;
}

int htch__file_write(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const uv_buf_t part = next_part(bytes, done, size);
        uv_fs_t request;
        const int count = uv_fs_write(NULL, &request, descriptor, &part, 1, -1, NULL);
        uv_fs_req_cleanup(&request);
        if (count <= 0) {
            return count == 0 ? UV_EIO : count;
        }
        done += (size_t)count;
    }
    return 0;
}

int htch__file_close(int *descriptor) {
    if (*descriptor == NO_DESCRIPTOR) {
        return 0;
    }
    uv_fs_t request;
    const int error = uv_fs_close(NULL, &request, *descriptor, NULL);
    uv_fs_req_cleanup(&request);
    *descriptor = NO_DESCRIPTOR;
    return error;
}

static path_kind kind_of_entry(const uv_dirent_t *entry) {
    switch (entry->type) {
    case UV_DIRENT_FILE:
        return PATH_FILE;
    case UV_DIRENT_DIR:
        return PATH_FOLDER;
    default:
        return PATH_UNKNOWN;
    }
}

int htch__folder_read(const char *path, bool (*visit)(const char *name, path_kind kind, void *user),
                      void *user) {
    uv_fs_t request;
    int result = uv_fs_opendir(NULL, &request, path, NULL);
    uv_dir_t *folder = request.ptr;
    uv_fs_req_cleanup(&request);
    if (result < 0) {
        return result;
    }
    uv_dirent_t entries[NAMES_AT_ONCE];
    folder->dirents = entries;
    folder->nentries = NAMES_AT_ONCE;
    do {
        result = uv_fs_readdir(NULL, &request, folder, NULL);
        for (int i = 0; i < result; i++) {
            if (!visit(entries[i].name, kind_of_entry(&entries[i]), user)) {
                result = UV_ECANCELED;
            }
        }
        uv_fs_req_cleanup(&request);
    } while (result > 0);
    (void)uv_fs_closedir(NULL, &request, folder, NULL);
    uv_fs_req_cleanup(&request);
    return result;
}
