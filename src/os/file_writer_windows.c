#include "os/file_writer.h"

#include "os/path.h"
#include "os/utf16_windows.h"

/* A reader that will not share the file with writers is turned away while it has one. */
bool htch__file_has_writer(const char *path) {
    system_path system = htch__system_path(path);
    wchar_t *wide = htch__to_utf16(system.text);
    htch__system_path_free(&system);
    if (wide == NULL) {
        return false;
    }
    HANDLE file = CreateFileW(wide, FILE_READ_DATA, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
    const bool is_open = file != INVALID_HANDLE_VALUE;
    const bool has_writer = !is_open && GetLastError() == ERROR_SHARING_VIOLATION;
    if (is_open) {
        (void)CloseHandle(file);
    }
    free(wide);
    return has_writer;
}
