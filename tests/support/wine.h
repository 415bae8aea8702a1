/* Tells Wine from Windows itself, for the few things in which they differ. */
#ifndef HTCH_SUPPORT_WINE_H
#define HTCH_SUPPORT_WINE_H

#include <stdbool.h>
#include <uv.h>

static inline bool is_wine(void) {
#if defined(_WIN32)
    return GetProcAddress(GetModuleHandleA("ntdll.dll"), "wine_get_version") != NULL;
#else
    return false;
#endif
}

#endif
