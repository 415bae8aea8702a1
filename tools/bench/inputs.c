#include "inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include <hatchery/hatchery.h>

#include "child.h"
#include "race.h"

#define PATH_SIZE 1024
#define FILES_MAX 16
#define FILES_PER_FOLDER 1000
#define PREFAB_BASES 10

static char folder[PATH_SIZE / 2];
static char files[FILES_MAX][PATH_SIZE];
static size_t file_count;

static void remove_folder(void) {
    for (size_t i = 0; i < file_count; i++) {
        (void)remove(files[i]);
    }
    (void)remove(folder);
}

static void make_folder(void) {
    char parent[sizeof folder / 2];
    size_t size = sizeof parent;
    require(uv_os_tmpdir(parent, &size) == 0, "uv_os_tmpdir");
    (void)snprintf(folder, sizeof folder, "%s/hatchery-bench-XXXXXX", parent);
    uv_fs_t request;
    require(uv_fs_mkdtemp(NULL, &request, folder, NULL) == 0, "uv_fs_mkdtemp");
    (void)snprintf(folder, sizeof folder, "%s", request.path);
    uv_fs_req_cleanup(&request);
    require(atexit(remove_folder) == 0, "atexit");
}

const char *new_path(void) {
    if (file_count == 0) {
        make_folder();
    }
    require(file_count < FILES_MAX, "naming a file");
    (void)snprintf(files[file_count], PATH_SIZE, "%s/%zu.zip", folder, file_count);
    return files[file_count++];
}

static const char *find_data(const char *variable) {
    const char *path = getenv(variable);
    if (path == NULL || path[0] == '\0') {
        (void)fprintf(stderr, "bench: data is absent: tools/bench/run fetches it, or set %s\n",
                      variable);
        return NULL;
    }
    return path;
}

/* The tool does it, so that this process stays small. */
static const char *pack_pngs(const char *source, bool cooks) {
    if (source == NULL) {
        return NULL;
    }
    const char *path = new_path();
    const char *const arguments[] = {
        BENCH_TOOL, "pack", "-m", source, "**.png", "-o", path, cooks ? "--cook" : NULL, NULL,
    };
    child_finish(child_start(arguments));
    return path;
}

const char *png_zip(void) {
    static const char *path;
    if (path == NULL) {
        path = pack_pngs(is_smoke_test ? BENCH_SAMPLES : find_data("HATCHERY_BENCH_PNGS"), false);
    }
    return path;
}

const char *cooked_png_zip(void) {
    static const char *path;
    if (path == NULL) {
        path = pack_pngs(png_zip(), true);
    }
    return path;
}

static htch_assets *new_assets(void) {
    htch_assets *assets = NULL;
    require(htch_assets_create(NULL, &assets) == HTCH_OK, "htch_assets_create");
    return assets;
}

static const char *pack_and_destroy(htch_assets *assets) {
    const char *path = new_path();
    require(htch_pack(assets, path, NULL) == HTCH_OK, "htch_pack");
    htch_assets_destroy(assets);
    return path;
}

void mount_copies(htch_assets *assets, const char *zip, size_t copies) {
    for (size_t i = 0; i < copies; i++) {
        char at[32];
        (void)snprintf(at, sizeof at, "copy%zu", i);
        require(htch_mount(assets, zip, &(htch_mount_desc){.at = at}) == HTCH_OK, "htch_mount");
    }
}

const char *zip_of_copies(const char *zip, size_t copies) {
    htch_assets *assets = new_assets();
    mount_copies(assets, zip, copies);
    return pack_and_destroy(assets);
}

const char *jpeg_zip(void) {
    return is_smoke_test ? NULL : find_data("HATCHERY_BENCH_JPEGS");
}

const char *prefab_zip(size_t count) {
    htch_assets *assets = new_assets();
    for (size_t i = 0; i < count; i++) {
        char key[80];
        char base[80] = "";
        char text[320];
        if (i >= PREFAB_BASES) {
            (void)snprintf(base, sizeof base, "\"base\": \"@things/0/%zu.prefab\",",
                           i % PREFAB_BASES);
        }
        (void)snprintf(key, sizeof key, "things/%zu/%zu.prefab", i / FILES_PER_FOLDER, i);
        const int size = snprintf(text, sizeof text,
                                  "{%s\n  \"transform\": {\"position\": [%zu, 2], \"scale\": 2},\n"
                                  "  \"components\": {\n    \"body\": {\"mass\": %zu},\n"
                                  "    \"label\": {\"text\": \"thing %zu\"}\n  }\n}\n",
                                  base, i, i % 17, i);
        require(htch_put(assets, key, text, (size_t)size) == HTCH_OK, "htch_put");
    }
    return pack_and_destroy(assets);
}

const char *crowded_zip(size_t entries) {
    htch_assets *assets = new_assets();
    for (size_t i = 0; i < entries; i++) {
        char key[80];
        (void)snprintf(key, sizeof key, "levels/area%zu/object%zu.txt", i / FILES_PER_FOLDER, i);
        require(htch_put(assets, key, "", 0) == HTCH_OK, "htch_put");
    }
    return pack_and_destroy(assets);
}

/* How fast the system's cache is read depends on the size of the writes that filled it. So the
 * files that are compared are both written at once. */
static void write_at_once(const char *path, const uint8_t *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    require(file != NULL && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "writing");
}

music_files music_of_size(size_t size) {
    const size_t room = size + PATH_SIZE; /* for the zip's own records too */
    uint8_t *bytes = must_allocate(room, 1);
    require(uv_random(NULL, NULL, bytes, size, 0, NULL) == 0, "uv_random");
    const char *path = new_path();
    const char *key = path + strlen(folder) + 1;
    write_at_once(path, bytes, size);

    htch_assets *assets = new_assets();
    require(htch_mount(assets, folder, NULL) == HTCH_OK, "htch_mount");
    const char *zip = new_path();
    require(htch_pack(assets, zip, &(htch_pack_desc){.keys = &key, .key_count = 1}) == HTCH_OK,
            "htch_pack");
    htch_assets_destroy(assets);
    FILE *file = fopen(zip, "rb");
    require(file != NULL, "fopen");
    const size_t zip_size = fread(bytes, 1, room, file);
    require(feof(file) && fclose(file) == 0, "fread");
    write_at_once(zip, bytes, zip_size);
    free(bytes);
    return (music_files){path, folder, zip, key};
}
