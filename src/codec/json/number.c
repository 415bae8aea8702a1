/* The C library does the rounding. It only ever reads digits and an exponent, such as "15e-1",
 * which mean the same in every locale. */
#include "codec/json/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No double's rounding depends on more digits than this. */
#define DIGITS_MAX 780
#define EXPONENT_MAX 1000000000000
#define ROUND_TRIP_DIGITS 17
/* As in JavaScript, numbers from 1e-6 to below 1e21 are written without an exponent. */
#define PLAIN_POINT_MIN (-5)
#define PLAIN_POINT_MAX 21

/* digits x 10^exponent, with no zero at either end of the digits. Zero has no digits. */
typedef struct decimal {
    char digits[DIGITS_MAX + 1];
    size_t count;
    int64_t exponent;
} decimal;

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* False if there is not one. */
static bool skip_digits(const char **at, const char *end) {
    const char *start = *at;
    while (*at < end && is_digit(**at)) {
        ++*at;
    }
    return *at > start;
}

static bool skip_either(const char **at, const char *end, char one, char other) {
    const bool found = *at < end && (**at == one || **at == other);
    *at += found;
    return found;
}

bool htch__number_is_valid(const char *text, size_t length) {
    const char *at = text;
    const char *end = text + length;
    (void)skip_either(&at, end, '-', '-');
    if (!skip_either(&at, end, '0', '0') && !skip_digits(&at, end)) {
        return false;
    }
    if (skip_either(&at, end, '.', '.') && !skip_digits(&at, end)) {
        return false;
    }
    if (skip_either(&at, end, 'e', 'E')) {
        (void)skip_either(&at, end, '+', '-');
        return skip_digits(&at, end) && at == end;
    }
    return at == end;
}

static int64_t read_exponent(const char *at, const char *end) {
    const bool is_negative = at < end && *at == '-';
    (void)skip_either(&at, end, '+', '-');
    int64_t exponent = 0;
    for (; at < end && exponent < EXPONENT_MAX; at++) {
        exponent = exponent * 10 + (*at - '0');
    }
    return is_negative ? -exponent : exponent;
}

static void add_digit(decimal *number, char digit) {
    if (number->count < DIGITS_MAX) {
        if (number->count > 0 || digit != '0') {
            number->digits[number->count++] = digit;
        }
        return;
    }
    number->exponent++;
    if (digit != '0') {
        number->digits[DIGITS_MAX - 1] = '1'; /* enough to break a tie */
    }
}

/* The text has no sign. Whatever stands between its digits is the decimal point. */
static void read_decimal(const char *at, const char *end, decimal *out) {
    out->count = 0;
    out->exponent = 0;
    bool in_fraction = false;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (is_digit(*at)) {
            add_digit(out, *at);
            out->exponent -= in_fraction;
        } else {
            in_fraction = true;
        }
    }
    if (at < end) {
        out->exponent += read_exponent(at + 1, end);
    }
    while (out->count > 0 && out->digits[out->count - 1] == '0') {
        out->count--;
        out->exponent++;
    }
    out->digits[out->count] = '\0';
}

static double to_double(const decimal *number) {
    char text[DIGITS_MAX + 32];
    (void)snprintf(text, sizeof text, "0%se%lld", number->digits, (long long)number->exponent);
    return strtod(text, NULL);
}

static bool to_integer(const decimal *number, uint64_t *out) {
    if (number->count == 0) {
        *out = 0;
        return true;
    }
    if (number->exponent < 0) {
        return false;
    }
    uint64_t whole = 0;
    for (uint64_t i = 0; i < number->count + (uint64_t)number->exponent; i++) {
        const uint64_t digit = i < number->count ? (uint64_t)(number->digits[i] - '0') : 0;
        if (whole > (UINT64_MAX - digit) / 10) {
            return false;
        }
        whole = whole * 10 + digit;
    }
    *out = whole;
    return true;
}

value_number htch__number_read(const char *text, size_t length) {
    const bool has_minus = text[0] == '-';
    decimal exact;
    read_decimal(text + has_minus, text + length, &exact);
    value_number number = {.is_negative = has_minus && exact.count > 0};
    number.is_integer = to_integer(&exact, &number.magnitude);
    const double size = number.is_integer ? (double)number.magnitude : to_double(&exact);
    number.real = has_minus ? -size : size;
    return number;
}

static void shortest_decimal(double size, decimal *out) {
    /* Up to DBL_DIG digits survive a normal double, so fewer would show here as trailing zeros. */
    for (int digits = isnormal(size) ? DBL_DIG : 1; digits <= ROUND_TRIP_DIGITS; digits++) {
        char text[64];
        (void)snprintf(text, sizeof text, "%.*e", digits - 1, size);
        read_decimal(text, text + strlen(text), out);
        if (to_double(out) == size) {
            return;
        }
    }
}

void htch__number_write(byte_buffer *out, double number) {
    static const char zeros[] = "000000000000000000000";
    decimal shortest;
    shortest_decimal(fabs(number), &shortest);
    const char *digits = shortest.digits;
    const int count = (int)shortest.count;
    const int point = count + (int)shortest.exponent;

    htch__buffer_text(out, signbit(number) ? "-" : "");
    if (count == 0) {
        htch__buffer_text(out, "0");
    } else if (point < PLAIN_POINT_MIN || point > PLAIN_POINT_MAX) {
        htch__buffer_format(out, "%c%s%se%d", digits[0], count > 1 ? "." : "", digits + 1,
                            point - 1);
    } else if (point <= 0) {
        htch__buffer_format(out, "0.%.*s%s", -point, zeros, digits);
    } else if (point < count) {
        htch__buffer_format(out, "%.*s.%s", point, digits, digits + point);
    } else {
        htch__buffer_format(out, "%s%.*s", digits, point - count, zeros);
    }
}

bool htch__number_fit_float(double real, double *out) {
    /* Up to half a step past FLT_MAX rounds to it, as "3.4028235e38" must. */
    static const double float_end = 0x1.ffffffp127;
    if (fabs(real) >= float_end) {
        return false;
    }
    *out = fmax(-FLT_MAX, fmin(real, FLT_MAX));
    return true;
}
