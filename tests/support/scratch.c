#include "support/scratch.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <uv.h>

#include "os/allocator.h"
#include "os/file.h"
#include "os/new_file.h"
#include "support/skip.h"

#define PATH_CAPACITY 4096

typedef struct kept_path {
    struct kept_path *next;
    char text[];
} kept_path;

static kept_path *kept_paths;
static char *root;

static char *join(const char *folder, const char *name) {
    const size_t size = strlen(folder) + strlen(name) + 2;
    kept_path *path = malloc(sizeof *path + size);
    if (path == NULL) {
        abort();
    }
    (void)snprintf(path->text, size, "%s%s%s", folder, name[0] != '\0' ? "/" : "", name);
    path->next = kept_paths;
    kept_paths = path;
    return path->text;
}

int scratch_rename(const char *from, const char *to) {
    return htch__file_replace(htch__default_allocator(), from, to);
}

int scratch_remove(const char *path) {
    if (htch__file_delete(path) == 0) {
        return 0;
    }
    system_path system = htch__system_path(path);
    uv_fs_t request;
    const int error = uv_fs_rmdir(NULL, &request, system.text, NULL);
    uv_fs_req_cleanup(&request);
    htch__system_path_free(&system);
    return error;
}

static bool remove_tree(const char *name, path_kind kind, void *folder) {
    (void)kind;
    char *path = join(folder, name);
    if (htch__file_delete(path) != 0) {
        (void)htch__folder_read(path, remove_tree, path);
        (void)scratch_remove(path);
    }
    return true;
}

void scratch_start_afresh(void) {
    if (root != NULL) {
        (void)remove_tree("", PATH_FOLDER, root);
        root = NULL;
    }
}

static void make_folder(const char *path) {
    system_path system = htch__system_path(path);
    uv_fs_t request;
    (void)uv_fs_mkdir(NULL, &request, system.text, 0777, NULL);
    uv_fs_req_cleanup(&request);
    htch__system_path_free(&system);
#if defined(_WIN32)
    /* A watch under Wine covers a folder only once that has been opened, as any load does. */
    (void)htch__file_examine(path, &(file_facts){0});
#endif
}

static void make_root(void) {
    char temporary[PATH_CAPACITY];
    size_t size = sizeof temporary;
    ck_assert_int_eq(uv_os_tmpdir(temporary, &size), 0);
    uv_fs_t request;
    const char *pattern = join(temporary, "hatchery-test-XXXXXX");
    ck_assert_int_eq(uv_fs_mkdtemp(NULL, &request, pattern, NULL), 0);
    root = join(request.path, "");
    uv_fs_req_cleanup(&request);
    static bool will_be_removed;
    ck_assert(will_be_removed || atexit(scratch_start_afresh) == 0);
    will_be_removed = true;
}

const char *scratch_path(const char *name) {
    if (root == NULL) {
        make_root();
    }
    char *path = join(root, name);
    for (char *slash = strchr(path + strlen(root), '/'); slash != NULL;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        make_folder(path);
        *slash = '/';
    }
    return path;
}

const char *scratch_write(const char *name, const void *bytes, size_t size) {
    const char *path = scratch_path(name);
    system_path system = htch__system_path(path);
    uv_fs_t request;
    const int flags = UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_TRUNC;
    int file = uv_fs_open(NULL, &request, system.text, flags, 0666, NULL);
    uv_fs_req_cleanup(&request);
    htch__system_path_free(&system);
    ck_assert_msg(file >= 0, "cannot write %s: %s", path, uv_strerror(file));
    ck_assert(htch__file_write(file, bytes, size) == 0 && htch__file_close(&file) == 0);
    return path;
}

const char *scratch_write_text(const char *name, const char *text) {
    return scratch_write(name, text, strlen(text));
}

/* Windows lets only some users make links, and Wine only pretends to. */
bool scratch_link(const char *target, const char *name) {
    const char *path = scratch_path(name);
    file_facts facts;
    const bool is_folder = htch__file_examine(target, &facts) != 0 || facts.kind == PATH_FOLDER;
    uv_fs_t request;
    const int error =
        uv_fs_symlink(NULL, &request, target, path, is_folder ? UV_FS_SYMLINK_DIR : 0, NULL);
    uv_fs_req_cleanup(&request);
    ck_assert_msg(error == 0 || error == UV_EPERM, "%s: %s", name, uv_strerror(error));
    if (htch__link_examine(path, &facts) != 0) {
        skip_for_lack_of("symbolic links for this user");
    }
    return facts.kind == PATH_LINK;
}

bool scratch_pipe(const char *name) {
#if defined(_WIN32)
    (void)name;
    skip_for_lack_of("named pipes in folders");
    return false;
#else
    ck_assert_int_eq(mkfifo(scratch_path(name), 0600), 0);
    return true;
#endif
}

size_t count_files(const char *folder) {
    uv_fs_t listing;
    const int count = uv_fs_scandir(NULL, &listing, scratch_path(folder), 0, NULL);
    uv_fs_req_cleanup(&listing);
    ck_assert_int_ge(count, 0);
    return (size_t)count;
}

void *read_whole_file(const char *path, size_t *size) {
    int file = NO_DESCRIPTOR;
    file_facts facts;
    ck_assert_msg(htch__file_open(path, true, &file, &facts) == 0, "cannot read %s", path);
    const size_t length = (size_t)facts.size;
    char *bytes = calloc(length + 1, 1);
    ck_assert(bytes != NULL && htch__file_read(file, 0, bytes, length) == 0);
    ck_assert_int_eq(htch__file_close(&file), 0);
    if (size != NULL) {
        *size = length;
    }
    return bytes;
}

const char *corpus_path(const char *name) {
    const char *corpus = getenv("HATCHERY_CORPUS");
    if (corpus == NULL || corpus[0] == '\0') {
        printf("SKIPPED: %s needs HATCHERY_CORPUS\n", name);
        (void)fflush(stdout);
        return NULL;
    }
    return join(corpus, name);
}
