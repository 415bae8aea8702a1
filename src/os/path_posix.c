#include "os/path.h"

#include <string.h>
#include <uv.h>

system_path htch__system_path(const char *path) {
    return (system_path){.text = path};
}

void htch__system_path_free(system_path *path) {
    *path = (system_path){0};
}

void htch__real_path_append(byte_buffer *out, const char *path) {
    uv_fs_t request;
    const int result = uv_fs_realpath(NULL, &request, path, NULL);
    htch__buffer_text(out, result == 0 ? request.ptr : path);
    uv_fs_req_cleanup(&request);
}

void htch__absolute_path_append(byte_buffer *out, const char *path) {
    if (path[0] != '/') {
        htch__real_path_append(out, ".");
        htch__buffer_text(out, "/");
    }
    htch__buffer_text(out, path);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): Windows writes to it. */
void htch__use_slashes(char *path) {
    (void)path;
}

size_t htch__folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? (size_t)(slash - path) + 1 : 0;
}

bool htch__name_is_exact(const char *path) {
    (void)path;
#if defined(__APPLE__)
    return false; /* Its disks ignore letter case and normal form. */
#else
    return true;
#endif
}
