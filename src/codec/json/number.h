/* Decimal numbers, read and written without the locale's decimal point. */
#ifndef HTCH_CODEC_NUMBER_H
#define HTCH_CODEC_NUMBER_H

#include "base/buffer.h"
#include "codec/json/value.h"

/* True if all of the text is a number as JSON writes them. */
bool htch__number_is_valid(const char *text, size_t length);

/* Reads a valid number. `real` is infinite if it is too large for a double. */
value_number htch__number_read(const char *text, size_t length);

/* False if `real` is too large for a float. Otherwise `*out` is it, kept within a float's range. */
bool htch__number_fit_float(double real, double *out);

/* Appends the shortest text that reads back as `number`, which is finite. */
void htch__number_write(byte_buffer *out, double number);

#endif
