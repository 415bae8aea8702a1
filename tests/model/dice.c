#include "dice.h"

static uint64_t state;

void dice_seed(uint64_t seed) {
    state = seed;
}

/* SplitMix64: neighbouring seeds give unrelated streams. */
uint64_t any_bits(void) {
    state += 0x9e3779b97f4a7c15U;
    uint64_t bits = state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

uint32_t below(uint32_t bound) {
    return (uint32_t)(((any_bits() >> 32) * bound) >> 32);
}

bool one_in(uint32_t odds) {
    return odds != 0 && below(odds) == 0;
}
