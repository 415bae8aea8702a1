#include "text.h"

#include <stdio.h>
#include <string.h>

#include "codec/text/unicode.h"

void htch__text_add_escaped(byte_buffer *out, const char *raw) {
    htch__escape_append(out, raw, strlen(raw));
}

size_text htch__format_size(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    while (amount >= 1024 && unit + 1 < COUNT_OF(units)) {
        amount /= 1024;
        unit++;
    }
    size_text result;
    (void)snprintf(result.chars, sizeof result.chars, "%.*f %s", unit > 0, amount, units[unit]);
    return result;
}
