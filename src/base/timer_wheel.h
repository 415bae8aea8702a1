/* A hierarchical timer wheel. Adding and removing a timer take constant time. Only
 * htch__wheel_reserve allocates, so a timer that was set always fires.
 *
 * The wheel holds only the numbers of its timers' owners, which are not 0. Each owner keeps its
 * deadline, of which the low 48 bits are enough, and its place in the wheel. Start with
 * `{.chunks.allocator = allocator}`. */
#ifndef HTCH_BASE_TIMER_WHEEL_H
#define HTCH_BASE_TIMER_WHEEL_H

#include "base/bits.h"
#include "base/chunk_lists.h"

#define WHEEL_LEVELS 6U
#define WHEEL_DIGIT_BITS 8U
#define WHEEL_TICK_MASK ((UINT64_C(1) << (WHEEL_LEVELS * WHEEL_DIGIT_BITS)) - 1)
/* There is a bucket for each digit of each level, and then two for overdue timers. */
#define WHEEL_OVERDUE (WHEEL_LEVELS * BYTE_SET_END)
#define WHEEL_BUCKETS (WHEEL_OVERDUE + 2)

typedef struct timer_wheel {
    chunk_lists chunks;                  /* A chunk's label is its bucket. */
    size_t promised;                     /* timers that are set, or will be */
    size_t room;                         /* how many the chunks are sure to hold */
    uint64_t cursor;                     /* every earlier deadline has been popped */
    uint64_t target;                     /* where the cursor is heading */
    uint32_t round;                      /* 0 or 1: the overdue bucket that is being filled */
    uint32_t emptying;                   /* the bucket that is being popped */
    byte_set occupied[WHEEL_LEVELS + 1]; /* A bucket that was emptied may still be listed. */
    uint32_t buckets[WHEEL_BUCKETS];
} timer_wheel;

/* Makes room for `count` timers beyond those promised. False when out of memory. A timer then adds
 * itself to `promised` for as long as it may be in the wheel. */
bool htch__wheel_reserve(timer_wheel *wheel, size_t count);

static inline bool htch__wheel_has_room(const timer_wheel *wheel, size_t count) {
    return wheel->promised + count <= wheel->room;
}

static inline bool htch__wheel_is_empty(const timer_wheel *wheel) {
    return wheel->chunks.used == 0;
}

/* How far `deadline` is past `now`, or 0. */
static inline uint64_t htch__ticks_until(uint64_t deadline, uint64_t now) {
    const uint64_t left = (deadline - now) & WHEEL_TICK_MASK;
    return left <= WHEEL_TICK_MASK / 2 ? left : 0;
}

static inline uint32_t htch__wheel_push(timer_wheel *wheel, uint32_t bucket, uint32_t owner) {
    if (wheel->buckets[bucket] == 0) {
        htch__set_add(&wheel->occupied[bucket / BYTE_SET_END], bucket % BYTE_SET_END);
    }
    return htch__chunks_push(&wheel->chunks, &wheel->buckets[bucket], bucket, owner);
}

/* Puts back a popped timer that is not due yet, and returns its place. A timer's level is the
 * highest digit in which its deadline differs from the cursor. */
static inline uint32_t htch__wheel_refile(timer_wheel *wheel, uint32_t owner, uint64_t deadline) {
    const uint64_t difference = (deadline ^ wheel->cursor) & WHEEL_TICK_MASK;
    const uint32_t level = htch__highest_bit(difference) / WHEEL_DIGIT_BITS;
    const uint32_t digit = (uint32_t)(deadline >> (level * WHEEL_DIGIT_BITS)) % BYTE_SET_END;
    return htch__wheel_push(wheel, level * BYTE_SET_END + digit, owner);
}

/* Returns the timer's place. Its deadline is less than 2^47 ticks ahead. */
static inline uint32_t htch__wheel_add(timer_wheel *wheel, uint32_t owner, uint64_t deadline) {
    if (htch__ticks_until(deadline, wheel->target) == 0) {
        return htch__wheel_push(wheel, WHEEL_OVERDUE + wheel->round, owner);
    }
    return htch__wheel_refile(wheel, owner, deadline);
}

/* Returns the owner whose timer has that place from now on, which may be the removed one. */
static inline uint32_t htch__wheel_remove(timer_wheel *wheel, uint32_t place) {
    const uint32_t bucket = htch__chunks_label(&wheel->chunks, place);
    return htch__chunks_remove(&wheel->chunks, &wheel->buckets[bucket], place);
}

/* Starts a round, at most 2^46 ticks on. A timer added from now on is not popped in this round. */
void htch__wheel_advance(timer_wheel *wheel, uint64_t due);
/* Moves the cursor to the next bucket that holds timers. False if the round ends first. */
bool htch__wheel_turn(timer_wheel *wheel);

/* Takes out a timer whose bucket has come up, and returns its owner; or 0, which ends the round.
 * The timer fires if it is due, and must otherwise be refiled. */
static inline uint32_t htch__wheel_pop(timer_wheel *wheel) {
    if (wheel->buckets[wheel->emptying] == 0 && !htch__wheel_turn(wheel)) {
        return 0;
    }
    return htch__chunks_pop(&wheel->chunks, &wheel->buckets[wheel->emptying]);
}

static inline bool htch__wheel_is_due(const timer_wheel *wheel, uint64_t deadline) {
    return htch__ticks_until(deadline, wheel->cursor) == 0;
}

/* The owner that `count` more pops will give, or 0: a hint for prefetching. */
static inline uint32_t htch__wheel_upcoming(const timer_wheel *wheel, uint32_t count) {
    uint32_t place = wheel->buckets[wheel->emptying];
    const uint32_t in_chunk = place % CHUNK_CELLS + 1 - CELL_FIRST_ITEM;
    if (place != 0 && in_chunk <= count) {
        place = htch__chunk_at(&wheel->chunks, place)[CELL_BEFORE];
        count -= in_chunk;
    }
    return place != 0 ? *htch__chunks_cell(&wheel->chunks, place - count) : 0;
}

/* Between rounds, gives a tick before which no timer is due. False if none is set. */
bool htch__wheel_next_due(timer_wheel *wheel, uint64_t *tick);

/* Frees the memory that a past peak left behind. */
void htch__wheel_shrink(timer_wheel *wheel, item_moved *moved, void *context);

#endif
