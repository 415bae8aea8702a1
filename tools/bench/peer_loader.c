#include "peer_loader.h"

#include <physfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool writes_pixels;

bool peer_deliver(const char *key, const uint8_t *pixels, int width, int height) {
    if (!writes_pixels) {
        return true;
    }
    peer_record record = {.width = width, .height = height};
    (void)snprintf(record.key, sizeof record.key, "%s", key);
    return fwrite(&record, sizeof record, 1, stdout) == 1 &&
           fwrite(pixels, (size_t)width * (size_t)height * 4, 1, stdout) == 1;
}

static bool load_file(const char *key, PHYSFS_sint64 size) {
    PHYSFS_File *file = PHYSFS_openRead(key);
    if (file == NULL) {
        return false;
    }
    uint8_t *bytes = malloc((size_t)size);
    const bool is_read = bytes != NULL && PHYSFS_readBytes(file, bytes, (uint64_t)size) == size;
    PHYSFS_close(file);
    const bool is_loaded = is_read && peer_decode(bytes, (size_t)size, key);
    free(bytes);
    return is_loaded;
}

static PHYSFS_EnumerateCallbackResult visit(void *extension, const char *folder, const char *name) {
    char key[PEER_KEY_SIZE];
    (void)snprintf(key, sizeof key, "%s%s%s", folder, folder[0] != '\0' ? "/" : "", name);
    const char *dot = strrchr(name, '.');
    PHYSFS_Stat facts;
    bool is_ok = PHYSFS_stat(key, &facts) != 0;
    if (is_ok && facts.filetype == PHYSFS_FILETYPE_DIRECTORY) {
        is_ok = PHYSFS_enumerate(key, visit, extension) != 0;
    } else if (is_ok && dot != NULL && strcmp(dot, extension) == 0) {
        is_ok = load_file(key, facts.filesize);
    }
    if (!is_ok) {
        printf("cannot load %s\n", key);
    }
    return is_ok ? PHYSFS_ENUM_OK : PHYSFS_ENUM_ERROR;
}

int main(int argc, char **argv) {
    writes_pixels = argc == 4 && strcmp(argv[3], "--pixels") == 0;
    if (argc != 3 && !writes_pixels) {
        (void)fprintf(stderr, "usage: %s ZIP EXTENSION [--pixels]\n", argv[0]);
        return 2;
    }
    /* libpng warns of colour profiles, in every round. */
    const bool is_ok = freopen("/dev/null", "w", stderr) != NULL && PHYSFS_init(argv[0]) &&
                       PHYSFS_mount(argv[1], NULL, 1) && PHYSFS_enumerate("", visit, argv[2]);
    PHYSFS_deinit();
    return is_ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
