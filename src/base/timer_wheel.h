/* A hierarchical timer wheel. Adding, moving and removing a timer take constant time. Only
 * htch__wheel_reserve allocates, so a timer that was set always fires.
 *
 * A timer is its owner's number and a deadline in ticks. A bucket is a stack of small arrays. Each
 * owner keeps its timer's place, which the wheel rewrites whenever it moves the timer. */
#ifndef HTCH_BASE_TIMER_WHEEL_H
#define HTCH_BASE_TIMER_WHEEL_H

#include <hatchery/base.h>

#include "base/bits.h"

#define WHEEL_LEVELS 6
/* One for each digit of each level, two for overdue timers and one for parked ones. */
#define WHEEL_BUCKETS (WHEEL_LEVELS * BYTE_SET_END + 3)

typedef struct timer_wheel {
    const htch_allocator *allocator;
    uint32_t *(*place_of)(void *context, uint32_t owner);
    void *context;

    size_t reserved; /* timers that are set, or promised */
    size_t room;     /* how many the chunks are sure to hold */
    uint64_t cursor; /* every earlier deadline has been popped */
    uint64_t target; /* where the cursor is heading */
    uint32_t round;  /* 0 or 1: the overdue bucket that is being filled */

    struct timer_chunk **blocks;
    size_t block_capacity;
    uint32_t chunk_count, chunks_touched, free_chunk;
    byte_set occupied[WHEEL_LEVELS + 1];
    uint32_t tops[WHEEL_BUCKETS];
} timer_wheel;

/* Promises room for `count` more timers. False when out of memory. */
bool htch__wheel_reserve(timer_wheel *wheel, size_t count);

/* Whether one more promise needs no memory. */
static inline bool htch__wheel_has_room(const timer_wheel *wheel) {
    return wheel->reserved < wheel->room;
}

/* Gives back promises that were not used. */
static inline void htch__wheel_unreserve(timer_wheel *wheel, size_t count) {
    wheel->reserved -= count;
}

/* Both use one promise. A deadline is at most 2^46 ticks ahead. A parked timer does not run: it
 * only keeps a number of ticks for later. */
void htch__wheel_add(timer_wheel *wheel, uint32_t owner, uint64_t deadline);
void htch__wheel_park(timer_wheel *wheel, uint32_t owner, uint64_t ticks);
/* The timer's promise remains, to be used again or given back. */
void htch__wheel_remove(timer_wheel *wheel, uint32_t place);

bool htch__wheel_is_parked(const timer_wheel *wheel, uint32_t place);
uint64_t htch__wheel_parked_ticks(const timer_wheel *wheel, uint32_t place);
/* How far a running timer's deadline is past `now`, or 0. */
uint64_t htch__wheel_ticks_left(const timer_wheel *wheel, uint32_t place, uint64_t now);

/* Starts a round, at most 2^46 ticks on. A timer added from now on is not popped in this round. */
void htch__wheel_advance(timer_wheel *wheel, uint64_t due);
/* Removes the earliest due timer and gives its owner; its promise remains. Call it until it returns
 * false, before the next round. */
bool htch__wheel_pop(timer_wheel *wheel, uint32_t *owner);

/* The owner of a timer that a few more pops will give, or 0: a hint for prefetching. */
uint32_t htch__wheel_upcoming(const timer_wheel *wheel);

/* Frees the memory that a past peak left behind. */
void htch__wheel_shrink(timer_wheel *wheel);
void htch__wheel_free(timer_wheel *wheel);

#endif
