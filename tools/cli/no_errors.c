/* Beside a shared library, the tool has its own build of a few internal sources (CMakeLists.txt
 * lists them). They cannot reach the library's last error, and need not: the tool calls only those
 * of their functions that fail for lack of memory alone, and then its allocator exits. */
#include "base/error.h"

void htch__error_set(const char *format, ...) {
    (void)format;
}
