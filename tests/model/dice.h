/* The test's only source of chance, so that a seed replays an episode. */
#ifndef HTCH_MODEL_DICE_H
#define HTCH_MODEL_DICE_H

#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ANY_OF(array) ((array)[below(COUNT_OF(array))])

void dice_seed(uint64_t seed);
uint64_t any_bits(void);
uint32_t below(uint32_t bound);
/* Never true for 0, which is how an episode turns a feature off. */
bool one_in(uint32_t odds);

#endif
