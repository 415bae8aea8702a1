/* Most numbers have few digits, and one exact multiplication or division rounds them correctly. The
 * C library rounds the rest. It only ever reads digits and an exponent, such as "15e-1", which mean
 * the same in every locale. */
#include "codec/json/number.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No double's rounding depends on more digits than this. */
#define DIGITS_MAX 780
#define INTEGER_DIGITS_MAX 20
#define EXPONENT_MAX 1000000000000
/* Reals from 1e-6 to below 2^63 are written without an exponent. Some parsers would take a larger
 * one for an integer, and refuse it. */
#define PLAIN_POINT_MIN (-5)
#define PLAIN_END 0x1p63
/* Numbers that people type have no more places than this. */
#define USUAL_PLACES 2

/* A double holds each of these exactly. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
/* The x87 would round the quotient twice. */
#define EXACT_POWERS (FLT_EVAL_METHOD == 2 ? 1 : (int)COUNT_OF(powers_of_ten))

/* The number is digits x 10^exponent, with no zero at either end of the digits. Zero has none. */
typedef struct decimal {
    int count;
    int64_t exponent;
    char digits[DIGITS_MAX];
} decimal;

/* --- Reading --- */

static bool is_digit(const char *at, const char *end) {
    return at < end && *at >= '0' && *at <= '9';
}

static const char *add_digits(decimal *number, const char *at, const char *end) {
    for (; is_digit(at, end); at++) {
        if (number->count == DIGITS_MAX) {
            number->exponent++;
            if (*at != '0') {
                number->digits[DIGITS_MAX - 1] = '1'; /* enough to break a tie */
            }
        } else if (number->count > 0 || *at != '0') {
            number->digits[number->count++] = *at;
        }
    }
    return at;
}

/* `at` is at the "e". It stays there if no digit follows. */
static const char *add_exponent(decimal *number, const char *at, const char *end) {
    const bool has_sign = at + 1 < end && (at[1] == '+' || at[1] == '-');
    const char *first = at + 1 + has_sign;
    const char *digit = first;
    int64_t exponent = 0;
    for (; is_digit(digit, end); digit++) {
        exponent = exponent < EXPONENT_MAX ? exponent * 10 + (*digit - '0') : exponent;
    }
    number->exponent += has_sign && at[1] == '-' ? -exponent : exponent;
    return digit > first ? digit : at;
}

static void trim_zeros(decimal *number) {
    while (number->count > 0 && number->digits[number->count - 1] == '0') {
        number->count--;
        number->exponent++;
    }
    number->exponent = number->count > 0 ? number->exponent : 0;
}

/* The digits, followed by `zeros` zeros. False if that does not fit. */
static bool to_integer(const decimal *number, int64_t zeros, uint64_t *out) {
    uint64_t whole = 0;
    for (int64_t i = 0; i < number->count + zeros; i++) {
        const uint64_t digit = i < number->count ? (uint64_t)(number->digits[i] - '0') : 0;
        if (i >= INTEGER_DIGITS_MAX - 1 && whole > (UINT64_MAX - digit) / 10) {
            return false;
        }
        whole = whole * 10 + digit;
    }
    *out = whole;
    return true;
}

static double to_double(const decimal *number) {
    uint64_t whole = 0;
    if (number->exponent <= 0 && -number->exponent < EXACT_POWERS &&
        to_integer(number, 0, &whole) && whole <= UINT64_C(1) << DBL_MANT_DIG) {
        return (double)whole / powers_of_ten[-number->exponent];
    }
    char text[DIGITS_MAX + 32];
    (void)snprintf(text, sizeof text, "0%.*se%lld", number->count, number->digits,
                   (long long)number->exponent);
    return strtod(text, NULL);
}

size_t htch__number_read(const char *text, size_t length, value_number *out) {
    const char *end = text + length;
    const bool has_minus = length > 0 && text[0] == '-';
    const char *at = text + has_minus;
    if (!is_digit(at, end)) {
        return 0;
    }
    decimal exact;
    exact.count = 0;
    exact.exponent = 0;
    at = *at == '0' ? at + 1 : add_digits(&exact, at, end);
    if (at < end && *at == '.' && is_digit(at + 1, end)) {
        const char *fraction = at + 1;
        at = add_digits(&exact, fraction, end);
        exact.exponent -= at - fraction;
    }
    if (at < end && (*at == 'e' || *at == 'E')) {
        at = add_exponent(&exact, at, end);
    }
    trim_zeros(&exact);
    const bool is_integer =
        exact.exponent >= 0 && to_integer(&exact, exact.exponent, &out->magnitude);
    const double size = is_integer ? (double)out->magnitude : to_double(&exact);
    if (!is_integer) {
        out->magnitude = size == 0 ? 1 : 0;
    }
    out->real = has_minus ? -size : size;
    return (size_t)(at - text);
}

/* --- Writing --- */

static void set_digits(decimal *number, uint64_t whole) {
    number->count = 0;
    for (uint64_t rest = whole; rest != 0; rest /= 10) {
        number->count++;
    }
    for (int i = number->count - 1; i >= 0; i--, whole /= 10) {
        number->digits[i] = (char)('0' + whole % 10);
    }
}

/* A float is read as a double and then narrowed, so that is the trip that it must survive. */
static bool reads_back(double read, double size, bool is_float) {
    return is_float ? htch__number_fit_float(read, &read) && (float)read == (float)size
                    : read == size;
}

/* Tries one number of places after another, for as long as a double holds the digits exactly. */
static bool find_short_decimal(double size, bool is_float, decimal *out) {
    const double whole_max = is_float ? 1e10 : 1e15;
    /* So many digits survive any number, so fewer would show among them as trailing zeros. */
    const double surviving = is_float ? 1e5 : 1e14;
    for (int places = 0; places < EXACT_POWERS && size * powers_of_ten[places] < whole_max;
         places++) {
        const double scaled = size * powers_of_ten[places];
        if (places > USUAL_PLACES && scaled < surviving && places + 1 < EXACT_POWERS) {
            continue;
        }
        const int64_t whole = (int64_t)(scaled + 0.5);
        if (reads_back((double)whole / powers_of_ten[places], size, is_float)) {
            set_digits(out, (uint64_t)whole);
            out->exponent = -places;
            trim_zeros(out);
            return true;
        }
    }
    return false;
}

static void round_to_digits(double size, int digits, decimal *out) {
    char text[64];
    const char *end = text + snprintf(text, sizeof text, "%.*e", digits - 1, size);
    out->count = 0;
    out->exponent = 1 - digits;
    const char *point = add_digits(out, text, end);
    (void)add_digits(out, point + strcspn(point, "0123456789e"), end);
    (void)add_exponent(out, strrchr(text, 'e'), end);
    trim_zeros(out);
}

static void shortest_decimal(double size, bool is_float, decimal *out) {
    if (find_short_decimal(size, is_float, out)) {
        return;
    }
    /* The search has tried DBL_DIG digits, unless the number is too large or too small for it. */
    const bool was_tried = size < 1e15 && size * powers_of_ten[EXACT_POWERS - 1] >= 1e14;
    int digits = isnormal(size) && !is_float ? DBL_DIG + was_tried : 1;
    do {
        round_to_digits(size, digits, out);
    } while (++digits <= DBL_DECIMAL_DIG && !reads_back(to_double(out), size, is_float));
}

/* `point` is how many of the digits stand before the decimal point. */
static void write_digits(byte_buffer *out, bool is_negative, const decimal *number, int point) {
    char text[2 * INTEGER_DIGITS_MAX];
    size_t length = 0;
    if (is_negative) {
        text[length++] = '-';
    }
    for (int i = point > 0 ? 0 : point - 1; i < point || i < number->count; i++) {
        if (i == point) {
            text[length++] = '.';
        }
        text[length++] = (char)(i >= 0 && i < number->count ? number->digits[i] : '0');
    }
    htch__buffer_append(out, text, length);
}

static void write_real(byte_buffer *out, double number, bool is_float) {
    if (!isfinite(number)) {
        htch__buffer_text(out, "null");
        return;
    }
    decimal shortest;
    shortest_decimal(fabs(number), is_float, &shortest);
    const int point = shortest.count + (int)shortest.exponent;
    const bool is_plain = point >= PLAIN_POINT_MIN && fabs(number) < PLAIN_END;
    write_digits(out, signbit(number) != 0, &shortest, is_plain ? point : 1);
    if (!is_plain) {
        htch__buffer_format(out, "e%d", point - 1);
    }
}

void htch__json_write_double(byte_buffer *out, double number) {
    write_real(out, number, false);
}

void htch__json_write_float(byte_buffer *out, float number) {
    write_real(out, number, true);
}

void htch__json_write_integer(byte_buffer *out, bool is_negative, uint64_t magnitude) {
    decimal number;
    set_digits(&number, magnitude);
    write_digits(out, is_negative, &number, number.count);
}
