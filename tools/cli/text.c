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

size_text htch__format_duration(double seconds) {
    size_text result;
    const double milliseconds = seconds * 1e3;
    if (seconds < 1) {
        const int decimals = (milliseconds < 0.1) + (milliseconds < 10) + (milliseconds < 100);
        (void)snprintf(result.chars, sizeof result.chars, "%.*f ms", decimals, milliseconds);
    } else if (seconds < 60) {
        (void)snprintf(result.chars, sizeof result.chars, "%.1f s", seconds);
    } else {
        const long long whole = llround(seconds);
        (void)snprintf(result.chars, sizeof result.chars, "%lld min %d s", whole / 60,
                       (int)(whole % 60));
    }
    return result;
}

size_text htch__format_setting(double setting) {
    size_text result = {"never"};
    if (isfinite(setting)) {
        (void)snprintf(result.chars, sizeof result.chars, "%.15g", setting);
    }
    return result;
}
