/* Decimal numbers, read and written without the locale's decimal point. */
#ifndef HTCH_CODEC_NUMBER_H
#define HTCH_CODEC_NUMBER_H

#include <float.h>

#include "base/buffer.h"
#include "codec/json/value.h"

/* Reads the JSON number that the text starts with, and returns its length: 0 if there is none.
 * `real` is infinite if it is too large for a double. */
size_t htch__number_read(const char *text, size_t length, value_number *out);

/* False if `real` is too large for a float. Otherwise `*out` is it, kept within a float's range. */
static inline bool htch__number_fit_float(double real, double *out) {
    /* Up to half a step past FLT_MAX rounds to it, as "3.4028235e38" must. */
    static const double float_end = 0x1.ffffffp127;
    if (fabs(real) >= float_end) {
        return false;
    }
    *out = fabs(real) > FLT_MAX ? copysign(FLT_MAX, real) : real;
    return true;
}

/* Appends the shortest text that reads back as `number`; null if it is not finite. */
void htch__json_write_double(byte_buffer *out, double number);
/* The same for a number that will be read into a float: 0.1F is "0.1". */
void htch__json_write_float(byte_buffer *out, float number);
void htch__json_write_integer(byte_buffer *out, bool is_negative, uint64_t magnitude);

#endif
