#include "base/timer_wheel.h"

#include "base/memory.h"

/* At worst every bucket ends in a chunk that holds one timer. */
static size_t chunks_for(size_t timers) {
    const size_t alone = htch__min_size(timers, WHEEL_BUCKETS);
    return alone + (timers - alone + CHUNK_ITEMS - 1) / CHUNK_ITEMS;
}

static void measure_room(timer_wheel *wheel) {
    const size_t alone = htch__min_size(wheel->chunks.capacity, WHEEL_BUCKETS);
    wheel->room = alone + (wheel->chunks.capacity - alone) * CHUNK_ITEMS;
}

bool htch__wheel_reserve(timer_wheel *wheel, size_t count) {
    const bool has_room = htch__chunks_reserve(&wheel->chunks, chunks_for(wheel->promised + count));
    measure_room(wheel);
    return has_room;
}

void htch__wheel_shrink(timer_wheel *wheel, item_moved *moved, void *context) {
    chunk_lists smaller;
    if (wheel->room == 0 ||
        !htch__chunks_begin_shrink(&wheel->chunks, chunks_for(wheel->promised), &smaller)) {
        return;
    }
    for (uint32_t bucket = 0; bucket < WHEEL_BUCKETS; bucket++) {
        htch__chunks_move(&wheel->chunks, &smaller, &wheel->buckets[bucket], moved, context);
    }
    htch__chunks_free(&wheel->chunks);
    wheel->chunks = smaller;
    measure_room(wheel);
}

void htch__wheel_advance(timer_wheel *wheel, uint64_t due) {
    wheel->target = due;
    wheel->emptying = WHEEL_OVERDUE + wheel->round;
    wheel->round ^= 1;
}

static uint32_t cursor_digit(const timer_wheel *wheel, uint32_t level) {
    return (uint32_t)(wheel->cursor >> (level * WHEEL_DIGIT_BITS)) % BYTE_SET_END;
}

/* The first digit of `level`, from `from` on, whose bucket holds timers; else BYTE_SET_END. */
static uint32_t next_digit(timer_wheel *wheel, uint32_t level, uint32_t from) {
    byte_set *digits = &wheel->occupied[level];
    uint32_t digit = htch__set_next(digits, from);
    while (digit != BYTE_SET_END && wheel->buckets[level * BYTE_SET_END + digit] == 0) {
        htch__set_remove(digits, digit);
        digit = htch__set_next(digits, digit + 1);
    }
    return digit;
}

/* Finds the next bucket that holds timers, and the tick at which it comes up. */
static bool find_next(timer_wheel *wheel, uint32_t *bucket, uint64_t *tick) {
    for (uint32_t level = 0; level < WHEEL_LEVELS && wheel->chunks.used > 0; level++) {
        const uint32_t now = cursor_digit(wheel, level);
        uint32_t digit = next_digit(wheel, level, now + 1);
        if (digit == BYTE_SET_END && level == WHEEL_LEVELS - 1) {
            /* Only the top level goes round. */
            digit = next_digit(wheel, level, 0);
        }
        if (digit != BYTE_SET_END) {
            const uint32_t shift = level * WHEEL_DIGIT_BITS;
            *bucket = level * BYTE_SET_END + digit;
            *tick = ((wheel->cursor >> shift) + (digit - now) % BYTE_SET_END) << shift;
            return true;
        }
    }
    return false;
}

bool htch__wheel_turn(timer_wheel *wheel) {
    uint32_t bucket = 0;
    uint64_t tick = 0;
    if (!find_next(wheel, &bucket, &tick) || tick - wheel->cursor > wheel->target - wheel->cursor) {
        /* No timer joins that bucket before the next round, so popping again gives none. */
        wheel->emptying = WHEEL_OVERDUE + (wheel->round ^ 1);
        wheel->cursor = wheel->target;
        return false;
    }
    wheel->cursor = tick;
    wheel->emptying = bucket;
    return true;
}

bool htch__wheel_next_due(timer_wheel *wheel, uint64_t *tick) {
    uint32_t bucket = 0;
    *tick = wheel->cursor;
    return wheel->buckets[WHEEL_OVERDUE + wheel->round] != 0 || find_next(wheel, &bucket, tick);
}
