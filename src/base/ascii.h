/* Single bytes of text. */
#ifndef HTCH_BASE_ASCII_H
#define HTCH_BASE_ASCII_H

#include <stdbool.h>
#include <stdint.h>

/* Unlike tolower, it does not follow the locale. */
static inline char htch__ascii_lower(char letter) {
    if (letter >= 'A' && letter <= 'Z') {
        return (char)(letter - 'A' + 'a');
    }
    return letter;
}

/* In UTF-8, any byte of a character but its first. */
static inline bool htch__is_continuation_byte(char byte) {
    return ((uint8_t)byte & 0xC0U) == 0x80U;
}

#endif
