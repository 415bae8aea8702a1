/* Windows refuses a path past MAX_PATH unless it starts with \\?\, and takes such a path literally:
 * with no `/`, `.` or `..`. So every path is made whole first, and a long one gets that start. */
#include "os/path.h"

#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "os/utf16_windows.h"

#define LITERAL "\\\\?\\"
#define LITERAL_SHARE LITERAL "UNC\\"
#define SHARE "\\\\"
#define DEVICE "\\\\.\\"
/* A folder's path must leave room for a short name. */
#define LONG_PATH (MAX_PATH - 13)

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Resolves `a`, `\a` and `C:a`, without touching the disk. The caller frees it; NULL on failure. */
static char *whole_path(const char *path) {
    wchar_t *wide = htch__to_utf16(path);
    const DWORD capacity = wide != NULL ? GetFullPathNameW(wide, 0, NULL, NULL) : 0;
    wchar_t *whole = capacity > 0 ? calloc(capacity, sizeof *whole) : NULL;
    const DWORD length = whole != NULL ? GetFullPathNameW(wide, capacity, whole, NULL) : 0;
    char *text = length > 0 && length < capacity ? htch__from_utf16(whole) : NULL;
    free(whole);
    free(wide);
    return text;
}

static char *literal_path(const char *whole) {
    const bool is_shared = starts_with(whole, SHARE);
    const size_t size = sizeof LITERAL_SHARE + strlen(whole);
    char *text = malloc(size);
    if (text != NULL) {
        (void)snprintf(text, size, "%s%s", is_shared ? LITERAL_SHARE : LITERAL,
                       is_shared ? whole + strlen(SHARE) : whole);
    }
    return text;
}

system_path htch__system_path(const char *path) {
    char *text = whole_path(path);
    if (text != NULL && strlen(text) >= LONG_PATH && !starts_with(text, LITERAL) &&
        !starts_with(text, DEVICE)) {
        char *literal = literal_path(text);
        free(text);
        text = literal;
    }
    return (system_path){.text = text != NULL ? text : path, .storage = text};
}

void htch__system_path_free(system_path *path) {
    free(path->storage);
    *path = (system_path){0};
}

void htch__real_path_append(byte_buffer *out, const char *path) {
    system_path system = htch__system_path(path);
    uv_fs_t request;
    if (uv_fs_realpath(NULL, &request, system.text, NULL) == 0) {
        htch__buffer_text(out, request.ptr);
    } else {
        htch__buffer_text(out, path);
    }
    uv_fs_req_cleanup(&request);
    htch__system_path_free(&system);
}

void htch__absolute_path_append(byte_buffer *out, const char *path) {
    char *whole = whole_path(path[0] != '\0' ? path : ".");
    htch__buffer_text(out, whole != NULL ? whole : path);
    free(whole);
}

void htch__use_slashes(char *path) {
    for (char *slash = strchr(path, '\\'); slash != NULL; slash = strchr(slash, '\\')) {
        *slash = '/';
    }
}

size_t htch__folder_length(const char *path) {
    size_t length = strlen(path);
    while (length > 0 && strchr("/\\:", path[length - 1]) == NULL) {
        length--;
    }
    return length;
}

bool htch__name_is_exact(const char *path) {
    system_path system = htch__system_path(path);
    wchar_t *wide = htch__to_utf16(system.text);
    htch__system_path_free(&system);
    WIN32_FIND_DATAW found;
    HANDLE search = wide != NULL ? FindFirstFileW(wide, &found) : INVALID_HANDLE_VALUE;
    free(wide);
    if (search == INVALID_HANDLE_VALUE) {
        return false;
    }
    (void)FindClose(search);
    char *listed = htch__from_utf16(found.cFileName);
    const bool is_exact = listed != NULL && strcmp(listed, path + htch__folder_length(path)) == 0;
    free(listed);
    return is_exact;
}
