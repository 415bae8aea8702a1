/* Stands in for libFuzzer: runs a fuzz target once on each file, or each file of a folder. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#define PATH_CAPACITY 4096

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t replayed;

static bool replay_stream(FILE *file) {
    const long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (length < 0 || fseek(file, 0, SEEK_SET) != 0) {
        return false;
    }
    /* No spare byte, so that a sanitizer sees a read past the end. */
    const size_t size = (size_t)length;
    uint8_t *bytes = malloc(size > 0 ? size : 1);
    const bool is_read = bytes != NULL && fread(bytes, 1, size, file) == size;
    if (is_read) {
        LLVMFuzzerTestOneInput(bytes, size);
        replayed++;
    }
    free(bytes);
    return is_read;
}

static bool replay_file(const char *path) {
    (void)fprintf(stderr, "%s\n", path);
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        return false;
    }
    const bool is_read = replay_stream(file);
    return fclose(file) == 0 && is_read;
}

static bool replay_path(const char *path) {
    uv_fs_t request;
    const bool is_folder = uv_fs_scandir(NULL, &request, path, 0, NULL) >= 0;
    bool is_read = is_folder || replay_file(path);
    uv_dirent_t entry;
    while (is_folder && is_read && uv_fs_scandir_next(&request, &entry) == 0) {
        char inner[PATH_CAPACITY];
        (void)snprintf(inner, sizeof inner, "%s/%s", path, entry.name);
        is_read = replay_path(inner);
    }
    uv_fs_req_cleanup(&request);
    return is_read;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (!replay_path(argv[i])) {
            (void)fprintf(stderr, "cannot read all of %s\n", argv[i]);
            return EXIT_FAILURE;
        }
    }
    printf("replayed %zu inputs\n", replayed);
    return replayed > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
