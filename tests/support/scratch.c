#include "support/scratch.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#define PATH_CAPACITY 4096

typedef struct kept_path {
    struct kept_path *next;
    char text[];
} kept_path;

static kept_path *kept_paths;
static const char *root;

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

static void remove_tree(const char *path) {
    uv_fs_t request;
    const int unlinked = uv_fs_unlink(NULL, &request, path, NULL);
    uv_fs_req_cleanup(&request);
    if (unlinked == 0) {
        return;
    }
    if (uv_fs_scandir(NULL, &request, path, 0, NULL) >= 0) {
        uv_dirent_t entry;
        while (uv_fs_scandir_next(&request, &entry) == 0) {
            remove_tree(join(path, entry.name));
        }
    }
    uv_fs_req_cleanup(&request);
    uv_fs_rmdir(NULL, &request, path, NULL);
    uv_fs_req_cleanup(&request);
}

static void remove_root(void) {
    remove_tree(root);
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
    ck_assert_int_eq(atexit(remove_root), 0);
}

const char *scratch_path(const char *name) {
    if (root == NULL) {
        make_root();
    }
    char *path = join(root, name);
    for (char *slash = strchr(path + strlen(root), '/'); slash != NULL;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        uv_fs_t request;
        uv_fs_mkdir(NULL, &request, path, 0777, NULL);
        uv_fs_req_cleanup(&request);
        *slash = '/';
    }
    return path;
}

const char *scratch_write(const char *name, const void *bytes, size_t size) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file != NULL, "cannot write %s", path);
    ck_assert(size == 0 || fwrite(bytes, 1, size, file) == size);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

const char *scratch_write_text(const char *name, const char *text) {
    return scratch_write(name, text, strlen(text));
}

bool scratch_link(const char *target, const char *name) {
    uv_fs_t request;
    const int error = uv_fs_symlink(NULL, &request, target, scratch_path(name), 0, NULL);
    uv_fs_req_cleanup(&request);
    ck_assert_msg(error == 0 || error == UV_EPERM, "%s: %s", name, uv_strerror(error));
    return error == 0;
}

void *read_whole_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file != NULL, "cannot read %s", path);
    ck_assert_int_eq(fseek(file, 0, SEEK_END), 0);
    const size_t length = (size_t)ftell(file);
    ck_assert_int_eq(fseek(file, 0, SEEK_SET), 0);
    char *bytes = calloc(length + 1, 1);
    ck_assert(bytes != NULL && fread(bytes, 1, length, file) == length);
    ck_assert_int_eq(fclose(file), 0);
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
