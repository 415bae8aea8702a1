/* What a system cannot do is left out in the open. */
#ifndef HTCH_SUPPORT_SKIP_H
#define HTCH_SUPPORT_SKIP_H

#include <stdbool.h>

/* Says that the running test, or a part of it, cannot be done on this system. */
void skip_for_lack_of(const char *what);
/* On Windows it says the same and returns true. Elsewhere it returns false. */
bool windows_lacks(const char *what);
/* The same under qemu-user, which cmake/toolchains/arm64.cmake tells a program of. */
bool qemu_lacks(const char *what);

#endif
