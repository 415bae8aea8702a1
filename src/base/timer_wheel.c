#include "base/timer_wheel.h"

#include "base/error.h"
#include "base/memory.h"

#define DIGIT_BITS 8
#define TICK_MASK ((UINT64_C(1) << (WHEEL_LEVELS * DIGIT_BITS)) - 1)
#define OVERDUE_BUCKET (WHEEL_LEVELS * BYTE_SET_END)
#define PARKED_BUCKET (OVERDUE_BUCKET + 2)

#define CHUNK_TIMERS 32U
#define BLOCK_CHUNKS 256U
#define MOST_CHUNKS (UINT32_MAX / CHUNK_TIMERS - BLOCK_CHUNKS)
/* Chunk 0 stands for "none", and a cascade fills one chunk before it empties another. */
#define SPARE_CHUNKS 2U
#define POPS_AHEAD 6U

/* Only the low 48 bits of a deadline are kept: the cursor supplies the rest. */
typedef struct timer_chunk {
    uint32_t below; /* the next chunk of the bucket, always full; or the next free one */
    uint16_t bucket, count;
    uint32_t owners[CHUNK_TIMERS];
    uint32_t ticks_low[CHUNK_TIMERS];
    uint16_t ticks_high[CHUNK_TIMERS];
} timer_chunk;

static timer_chunk *chunk_at(const timer_wheel *wheel, uint32_t chunk) {
    return &wheel->blocks[chunk / BLOCK_CHUNKS][chunk % BLOCK_CHUNKS];
}

static uint64_t ticks_in(const timer_chunk *chunk, uint32_t index) {
    return (uint64_t)chunk->ticks_high[index] << 32 | chunk->ticks_low[index];
}

static uint32_t digit_of(uint64_t ticks, uint32_t level) {
    return (uint32_t)(ticks >> (level * DIGIT_BITS)) % BYTE_SET_END;
}

/* --- Memory --- */

/* At worst every bucket ends in a chunk that holds one timer. */
static size_t room_in(uint32_t chunk_count) {
    const size_t usable = chunk_count > SPARE_CHUNKS ? chunk_count - SPARE_CHUNKS : 0;
    return usable <= WHEEL_BUCKETS ? usable
                                   : WHEEL_BUCKETS + (usable - WHEEL_BUCKETS) * CHUNK_TIMERS;
}

/* The first block starts small and doubles. */
static bool grow_first_block(timer_wheel *wheel) {
    size_t capacity = wheel->chunk_count;
    timer_chunk *block = htch__grow(wheel->allocator, capacity > 0 ? wheel->blocks[0] : NULL,
                                    &capacity, capacity + 1, sizeof *block);
    if (block == NULL) {
        return false;
    }
    wheel->blocks[0] = block;
    wheel->chunk_count = (uint32_t)capacity;
    return true;
}

static bool add_chunks(timer_wheel *wheel) {
    if (wheel->chunk_count >= MOST_CHUNKS) {
        (void)htch__no_memory();
        return false;
    }
    const size_t index = wheel->chunk_count / BLOCK_CHUNKS;
    timer_chunk **blocks = htch__grow(wheel->allocator, wheel->blocks, &wheel->block_capacity,
                                      index + 1, sizeof(timer_chunk *));
    if (blocks == NULL) {
        return false;
    }
    wheel->blocks = blocks;
    if (index == 0) {
        return grow_first_block(wheel);
    }
    blocks[index] = htch__alloc(wheel->allocator, BLOCK_CHUNKS * sizeof(timer_chunk));
    if (blocks[index] == NULL) {
        return false;
    }
    wheel->chunk_count += BLOCK_CHUNKS;
    return true;
}

bool htch__wheel_reserve(timer_wheel *wheel, size_t count) {
    while (wheel->reserved + count > wheel->room) {
        if (!add_chunks(wheel)) {
            return false;
        }
        wheel->room = room_in(wheel->chunk_count);
    }
    wheel->reserved += count;
    return true;
}

static uint32_t take_chunk(timer_wheel *wheel) {
    const uint32_t chunk = wheel->free_chunk;
    if (chunk == 0) {
        return ++wheel->chunks_touched;
    }
    wheel->free_chunk = chunk_at(wheel, chunk)->below;
    return chunk;
}

/* Moves the chunk that `link` names to a free one. */
static void relocate(timer_wheel *wheel, uint32_t *link) {
    const uint32_t moved = take_chunk(wheel);
    timer_chunk *chunk = chunk_at(wheel, moved);
    *chunk = *chunk_at(wheel, *link);
    *link = moved;
    for (uint32_t i = 0; i < chunk->count; i++) {
        *wheel->place_of(wheel->context, chunk->owners[i]) = moved * CHUNK_TIMERS + i;
    }
}

static void vacate_chunks_from(timer_wheel *wheel, uint32_t end) {
    for (uint32_t *link = &wheel->free_chunk; *link != 0;) {
        if (*link >= end) {
            *link = chunk_at(wheel, *link)->below;
        } else {
            link = &chunk_at(wheel, *link)->below;
        }
    }
    if (wheel->chunks_touched >= end) {
        wheel->chunks_touched = end - 1;
    }
    for (uint32_t bucket = 0; bucket < WHEEL_BUCKETS; bucket++) {
        uint32_t *link = &wheel->tops[bucket];
        for (; *link != 0; link = &chunk_at(wheel, *link)->below) {
            if (*link >= end) {
                relocate(wheel, link);
            }
        }
    }
}

static void free_blocks_from(timer_wheel *wheel, uint32_t end) {
    while (wheel->chunk_count > end) {
        const uint32_t size = wheel->chunk_count < BLOCK_CHUNKS ? wheel->chunk_count : BLOCK_CHUNKS;
        wheel->chunk_count -= size;
        htch__free(wheel->allocator, wheel->blocks[wheel->chunk_count / BLOCK_CHUNKS],
                   size * sizeof(timer_chunk));
    }
    wheel->room = room_in(wheel->chunk_count);
}

void htch__wheel_shrink(timer_wheel *wheel) {
    uint32_t end = 0;
    while (room_in(end) < wheel->reserved) {
        end += BLOCK_CHUNKS;
    }
    if (end == 0) {
        htch__wheel_free(wheel);
    } else if (end <= wheel->chunk_count / 2) {
        vacate_chunks_from(wheel, end);
        free_blocks_from(wheel, end);
    }
}

void htch__wheel_free(timer_wheel *wheel) {
    free_blocks_from(wheel, 0);
    htch__free(wheel->allocator, wheel->blocks, wheel->block_capacity * sizeof(timer_chunk *));
    wheel->blocks = NULL;
    wheel->block_capacity = 0;
    wheel->chunks_touched = 0;
    wheel->free_chunk = 0;
}

/* --- Buckets --- */

static void write_timer(timer_wheel *wheel, uint32_t place, uint32_t owner, uint64_t ticks) {
    timer_chunk *chunk = chunk_at(wheel, place / CHUNK_TIMERS);
    const uint32_t index = place % CHUNK_TIMERS;
    chunk->owners[index] = owner;
    chunk->ticks_low[index] = (uint32_t)ticks;
    chunk->ticks_high[index] = (uint16_t)(ticks >> 32);
    *wheel->place_of(wheel->context, owner) = place;
}

static void push(timer_wheel *wheel, uint32_t bucket, uint32_t owner, uint64_t ticks) {
    uint32_t top = wheel->tops[bucket];
    if (top == 0 || chunk_at(wheel, top)->count == CHUNK_TIMERS) {
        top = take_chunk(wheel);
        timer_chunk *added = chunk_at(wheel, top);
        added->below = wheel->tops[bucket];
        added->bucket = (uint16_t)bucket;
        added->count = 0;
        wheel->tops[bucket] = top;
        htch__set_add(&wheel->occupied[bucket / BYTE_SET_END], bucket % BYTE_SET_END);
    }
    write_timer(wheel, top * CHUNK_TIMERS + chunk_at(wheel, top)->count++, owner, ticks);
}

typedef struct taken_timer {
    uint32_t owner, place;
    uint64_t ticks;
} taken_timer;

static taken_timer take_last(timer_wheel *wheel, uint32_t bucket) {
    const uint32_t top = wheel->tops[bucket];
    timer_chunk *chunk = chunk_at(wheel, top);
    const uint32_t index = --chunk->count;
    if (index == 0) {
        wheel->tops[bucket] = chunk->below;
        if (chunk->below == 0) {
            htch__set_remove(&wheel->occupied[bucket / BYTE_SET_END], bucket % BYTE_SET_END);
        }
        chunk->below = wheel->free_chunk;
        wheel->free_chunk = top;
    }
    return (taken_timer){chunk->owners[index], top * CHUNK_TIMERS + index, ticks_in(chunk, index)};
}

/* A timer's level is the highest digit in which its deadline differs from the cursor. */
static void file_timer(timer_wheel *wheel, uint32_t owner, uint64_t deadline) {
    uint32_t level = 0;
    for (uint64_t rest = (deadline ^ wheel->cursor) & TICK_MASK; rest >= BYTE_SET_END; level++) {
        rest >>= DIGIT_BITS;
    }
    push(wheel, level * BYTE_SET_END + digit_of(deadline, level), owner, deadline);
}

static bool is_after(uint64_t tick, uint64_t other) {
    return other - tick > UINT64_MAX / 2;
}

void htch__wheel_add(timer_wheel *wheel, uint32_t owner, uint64_t deadline) {
    if (is_after(deadline, wheel->target)) {
        file_timer(wheel, owner, deadline);
    } else {
        push(wheel, OVERDUE_BUCKET + wheel->round, owner, deadline);
    }
}

void htch__wheel_park(timer_wheel *wheel, uint32_t owner, uint64_t ticks) {
    push(wheel, PARKED_BUCKET, owner, ticks);
}

static uint32_t bucket_at(const timer_wheel *wheel, uint32_t place) {
    return chunk_at(wheel, place / CHUNK_TIMERS)->bucket;
}

void htch__wheel_remove(timer_wheel *wheel, uint32_t place) {
    const taken_timer last = take_last(wheel, bucket_at(wheel, place));
    if (last.place != place) {
        write_timer(wheel, place, last.owner, last.ticks);
    }
}

bool htch__wheel_is_parked(const timer_wheel *wheel, uint32_t place) {
    return bucket_at(wheel, place) == PARKED_BUCKET;
}

uint64_t htch__wheel_parked_ticks(const timer_wheel *wheel, uint32_t place) {
    return ticks_in(chunk_at(wheel, place / CHUNK_TIMERS), place % CHUNK_TIMERS);
}

uint64_t htch__wheel_ticks_left(const timer_wheel *wheel, uint32_t place, uint64_t now) {
    const uint64_t left = (htch__wheel_parked_ticks(wheel, place) - now) & TICK_MASK;
    return left <= TICK_MASK / 2 ? left : 0;
}

/* --- Turning --- */

void htch__wheel_advance(timer_wheel *wheel, uint64_t due) {
    wheel->target = due;
    wheel->round ^= 1;
}

/* The next digit of `level` that holds timers. Only the top level goes round. */
static uint32_t next_digit(const timer_wheel *wheel, uint32_t level) {
    const byte_set *digits = &wheel->occupied[level];
    const uint32_t digit = htch__set_next(digits, digit_of(wheel->cursor, level) + 1);
    return digit == BYTE_SET_END && level == WHEEL_LEVELS - 1 ? htch__set_next(digits, 0) : digit;
}

static void cascade(timer_wheel *wheel, uint32_t bucket) {
    while (wheel->tops[bucket] != 0) {
        const taken_timer timer = take_last(wheel, bucket);
        file_timer(wheel, timer.owner, timer.ticks);
    }
}

/* Jumps to the next bucket that holds timers. False if the target comes first. */
static bool step(timer_wheel *wheel) {
    for (uint32_t level = 0; level < WHEEL_LEVELS && wheel->cursor != wheel->target; level++) {
        const uint32_t digit = next_digit(wheel, level);
        if (digit == BYTE_SET_END) {
            continue;
        }
        const uint32_t shift = level * DIGIT_BITS;
        const uint32_t steps = (digit - digit_of(wheel->cursor, level)) % BYTE_SET_END;
        const uint64_t start = ((wheel->cursor >> shift) + steps) << shift;
        if (is_after(start, wheel->target)) {
            break;
        }
        wheel->cursor = start;
        if (level > 0) {
            cascade(wheel, level * BYTE_SET_END + digit);
        }
        return true;
    }
    wheel->cursor = wheel->target;
    return false;
}

bool htch__wheel_pop(timer_wheel *wheel, uint32_t *owner) {
    uint32_t bucket = OVERDUE_BUCKET + (wheel->round ^ 1);
    if (wheel->tops[bucket] == 0) {
        while (wheel->tops[digit_of(wheel->cursor, 0)] == 0) {
            if (!step(wheel)) {
                return false;
            }
        }
        bucket = digit_of(wheel->cursor, 0);
    }
    *owner = take_last(wheel, bucket).owner;
    return true;
}

uint32_t htch__wheel_upcoming(const timer_wheel *wheel) {
    const uint32_t top = wheel->tops[digit_of(wheel->cursor, 0)];
    if (top == 0) {
        return 0;
    }
    const timer_chunk *chunk = chunk_at(wheel, top);
    if (chunk->count >= POPS_AHEAD) {
        return chunk->owners[chunk->count - POPS_AHEAD];
    }
    const uint32_t index = CHUNK_TIMERS + chunk->count - POPS_AHEAD;
    return chunk->below != 0 ? chunk_at(wheel, chunk->below)->owners[index] : 0;
}
