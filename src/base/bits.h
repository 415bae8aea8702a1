/* Finding set bits, and a set of the numbers below 256. */
#ifndef HTCH_BASE_BITS_H
#define HTCH_BASE_BITS_H

#include <stdbool.h>
#include <stdint.h>

/* `word` is not 0. */
static inline uint32_t htch__lowest_bit(uint64_t word) {
#if defined(__GNUC__)
    return (uint32_t)__builtin_ctzll(word);
#else
    uint32_t bit = 0;
    while ((word >> bit & 1) == 0) {
        bit++;
    }
    return bit;
#endif
}

static inline uint32_t htch__count_bits(uint64_t word) {
    const uint64_t twos = word - (word >> 1 & UINT64_C(0x5555555555555555));
    const uint64_t mask = UINT64_C(0x3333333333333333);
    const uint64_t fours = (twos & mask) + (twos >> 2 & mask);
    const uint64_t eights = (fours + (fours >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F);
    return (uint32_t)(eights * UINT64_C(0x0101010101010101) >> 56);
}

/* `word` is not 0. */
static inline uint32_t htch__highest_bit(uint64_t word) {
#if defined(__GNUC__)
    return 63 - (uint32_t)__builtin_clzll(word);
#else
    uint32_t bit = 0;
    while ((word >>= 1) != 0) {
        bit++;
    }
    return bit;
#endif
}

#define BYTE_SET_WORDS 4
#define BYTE_SET_END 256U

typedef struct byte_set {
    uint64_t words[BYTE_SET_WORDS];
} byte_set;

static inline void htch__set_add(byte_set *set, uint32_t member) {
    set->words[member / 64] |= UINT64_C(1) << (member % 64);
}

static inline void htch__set_remove(byte_set *set, uint32_t member) {
    set->words[member / 64] &= ~(UINT64_C(1) << (member % 64));
}

static inline bool htch__set_has(const byte_set *set, uint32_t member) {
    return (set->words[member / 64] >> (member % 64) & 1) != 0;
}

static inline bool htch__set_is_empty(const byte_set *set) {
    return (set->words[0] | set->words[1] | set->words[2] | set->words[3]) == 0;
}

static inline bool htch__set_is_full(const byte_set *set) {
    return (set->words[0] & set->words[1] & set->words[2] & set->words[3]) == UINT64_MAX;
}

/* The least member that is `from` or more, else BYTE_SET_END. */
static inline uint32_t htch__set_next(const byte_set *set, uint32_t from) {
    for (uint32_t first = from; first < BYTE_SET_END; first = (first | 63U) + 1) {
        const uint64_t rest = set->words[first / 64] >> (first % 64);
        if (rest != 0) {
            return first + htch__lowest_bit(rest);
        }
    }
    return BYTE_SET_END;
}

#endif
