/* Between UTF-8 and the UTF-16 of Windows' own calls. The caller frees the result, which is NULL
 * when memory runs out. What is not valid text becomes U+FFFD. */
#ifndef HTCH_OS_UTF16_WINDOWS_H
#define HTCH_OS_UTF16_WINDOWS_H

#include <stdlib.h>
#include <windows.h>

static inline wchar_t *htch__to_utf16(const char *text) {
    const int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = count > 0 ? malloc((size_t)count * sizeof *wide) : NULL;
    if (wide != NULL) {
        (void)MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    }
    return wide;
}

static inline char *htch__from_utf16(const wchar_t *wide) {
    const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = size > 0 ? malloc((size_t)size) : NULL;
    if (text != NULL) {
        (void)WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    }
    return text;
}

#endif
