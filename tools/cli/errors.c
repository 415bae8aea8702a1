/* Beside a shared library, the tool has its own build of a few internal sources (CMakeLists.txt
 * lists them). These functions take their messages to the library's last error. */
#include <hatchery/base.h>

#include "base/error.h"
#include "text.h"

PRINTF_LIKE(3, 0)
static void compose(const char *before, const char *after, const char *format, va_list arguments) {
    byte_buffer message = new_text();
    htch__buffer_text(&message, before);
    htch__buffer_format_list(&message, format, arguments);
    htch__buffer_text(&message, after);
    (void)htch_fail(chars_of(&message));
    htch__buffer_free(&message);
}

void htch__error_set(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose("", "", format, arguments);
    va_end(arguments);
}

void htch__error_prepend(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose("", htch_last_error(), format, arguments);
    va_end(arguments);
}

void htch__error_append(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(htch_last_error(), "", format, arguments);
    va_end(arguments);
}

void htch__error_locate(const char *file, uint32_t line, uint32_t column) {
    if (line == 0) {
        htch__error_prepend("%s: ", file);
    } else {
        htch__error_prepend("%s:%u:%u: ", file, (unsigned)line, (unsigned)column);
    }
}
