#include "os/file.h"

#include <math.h>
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

/* On Windows, libuv lists a link to a folder as a folder, and has no flag against opening links. */
#define KNOWS_LINKS (UV_FS_O_NOFOLLOW != 0)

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

static int examine(const char *path, bool follows_link, file_facts *out) {
    system_path system = htch__system_path(path);
    uv_fs_t request;
    const int result = follows_link ? uv_fs_stat(NULL, &request, system.text, NULL)
                                    : uv_fs_lstat(NULL, &request, system.text, NULL);
    const int error = take_facts(&request, result, out);
    htch__system_path_free(&system);
    return error;
}

int htch__file_examine(const char *path, file_facts *out) {
    return examine(path, true, out);
}

int htch__link_examine(const char *path, file_facts *out) {
    return examine(path, false, out);
}

int htch__descriptor_examine(int descriptor, file_facts *out) {
    uv_fs_t request;
    return take_facts(&request, uv_fs_fstat(NULL, &request, descriptor, NULL), out);
}

bool htch__is_same_file(const char *path, const char *other) {
    file_facts first;
    file_facts second;
    return htch__file_examine(path, &first) == 0 && htch__file_examine(other, &second) == 0 &&
           first.id == second.id;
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

static int open_path(const char *path, int flags, int *descriptor) {
    system_path system = htch__system_path(path);
    uv_fs_t request;
    const int opened = uv_fs_open(NULL, &request, system.text, flags, 0666, NULL);
    uv_fs_req_cleanup(&request);
    htch__system_path_free(&system);
    *descriptor = opened >= 0 ? opened : NO_DESCRIPTOR;
    return opened >= 0 ? 0 : opened;
}

static bool is_link(const char *path) {
    file_facts facts;
    return htch__link_examine(path, &facts) == 0 && facts.kind == PATH_LINK;
}

int htch__file_open(const char *path, bool follows_link, int *descriptor, file_facts *facts) {
    const int flags = UV_FS_O_RDONLY | UV_FS_O_NONBLOCK | (follows_link ? 0 : UV_FS_O_NOFOLLOW);
    *descriptor = NO_DESCRIPTOR;
    *facts = (file_facts){0};
    if (!KNOWS_LINKS && !follows_link && is_link(path)) {
        return UV_ELOOP;
    }
    int error = open_path(path, flags, descriptor);
    if (error == 0) {
        error = htch__descriptor_examine(*descriptor, facts);
    }
    if (error != 0) {
        (void)htch__file_close(descriptor);
    }
    return error;
}

int htch__file_create(const char *path, int *descriptor) {
    return open_path(path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL, descriptor);
}

int htch__file_overwrite(const char *path, int *descriptor) {
    return open_path(path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_TRUNC, descriptor);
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
    return htch__file_write_at(descriptor, -1, bytes, size);
}

int htch__file_write_at(int descriptor, int64_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const uv_buf_t part = next_part(bytes, done, size);
        uv_fs_t request;
        const int64_t at = offset < 0 ? offset : offset + (int64_t)done;
        const int count = uv_fs_write(NULL, &request, descriptor, &part, 1, at, NULL);
        uv_fs_req_cleanup(&request);
        if (count <= 0) {
            return count == 0 ? UV_EIO : count;
        }
        done += (size_t)count;
    }
    return 0;
}

int htch__file_truncate(int descriptor, int64_t size) {
    uv_fs_t request;
    const int error = uv_fs_ftruncate(NULL, &request, descriptor, size, NULL);
    uv_fs_req_cleanup(&request);
    return error;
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

int htch__file_rename(const char *from, const char *to) {
    system_path source = htch__system_path(from);
    system_path target = htch__system_path(to);
    uv_fs_t request;
    const int error = uv_fs_rename(NULL, &request, source.text, target.text, NULL);
    uv_fs_req_cleanup(&request);
    htch__system_path_free(&source);
    htch__system_path_free(&target);
    return error;
}

int htch__file_delete(const char *path) {
    system_path system = htch__system_path(path);
    uv_fs_t request;
    const int error = uv_fs_unlink(NULL, &request, system.text, NULL);
    uv_fs_req_cleanup(&request);
    htch__system_path_free(&system);
    return error;
}

static path_kind kind_of_entry(const uv_dirent_t *entry) {
    switch (entry->type) {
    case UV_DIRENT_FILE:
        return PATH_FILE;
    case UV_DIRENT_DIR:
        return KNOWS_LINKS ? PATH_FOLDER : PATH_UNKNOWN;
    default:
        return PATH_UNKNOWN;
    }
}

int htch__folder_read(const char *path, bool (*visit)(const char *name, path_kind kind, void *user),
                      void *user) {
    system_path system = htch__system_path(path);
    uv_fs_t request;
    int result = uv_fs_opendir(NULL, &request, system.text, NULL);
    uv_dir_t *folder = request.ptr;
    uv_fs_req_cleanup(&request);
    htch__system_path_free(&system);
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
