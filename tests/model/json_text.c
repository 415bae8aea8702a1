#include "json_text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "report.h"

void append(text *json, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t space = sizeof json->letters - json->size;
    const int size = vsnprintf(json->letters + json->size, space, format, arguments);
    va_end(arguments);
    EXPECT(size >= 0 && (size_t)size < space, "a file is too long for the test");
    json->size += (size_t)size;
}

void append_time(text *json, const char *name, double time) {
    if (isinf(time)) {
        append(json, "\"%s\": \"never\", ", name);
    } else if (time != 0) {
        append(json, "\"%s\": %.17g, ", name, time);
    }
}
