#include "support/skip.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>

void skip_for_lack_of(const char *what) {
    const char *test = tcase_name();
    printf("Not run in full: %s, as this system has no %s\n", test != NULL ? test : "all", what);
    (void)fflush(stdout);
}

bool windows_lacks(const char *what) {
#if defined(_WIN32)
    skip_for_lack_of(what);
    return true;
#else
    (void)what;
    return false;
#endif
}

bool qemu_lacks(const char *what) {
    const bool is_emulated = getenv("HATCHERY_UNDER_QEMU") != NULL;
    if (is_emulated) {
        skip_for_lack_of(what);
    }
    return is_emulated;
}
