#include <string.h>
#include <uv.h>

#include "base/memory.h"
#include "os/allocator.h"
#include "os/block_cache.h"
#include "os/pages.h"
#include "support/check_main.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define LIMIT (8 * MIB)
#define THREADS 3

static block_cache *cache;

static void create_cache(void) {
    cache = htch__blocks_create(LIMIT);
    ck_assert_ptr_nonnull(cache);
}

static void destroy_cache(void) {
    htch__blocks_destroy(cache);
}

static uint8_t *take(size_t size, uint8_t filling) {
    uint8_t *block = htch__alloc(htch__blocks_allocator(cache), size);
    return block != NULL ? memset(block, filling, size) : NULL;
}

static void give(void *block, size_t size) {
    htch__free(htch__blocks_allocator(cache), block, size);
}

/* Frees that many blocks together, and returns how many were kept. */
static size_t count_kept(size_t count, size_t size) {
    void *blocks[100];
    for (size_t i = 0; i < count; i++) {
        blocks[i] = take(size, 1);
        ck_assert_ptr_nonnull(blocks[i]);
    }
    for (size_t i = 0; i < count; i++) {
        give(blocks[i], size);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        blocks[i] = htch__alloc(htch__blocks_allocator(cache), size);
        kept += *(const uint8_t *)blocks[i]; /* a fresh mapping has zeros */
    }
    for (size_t i = 0; i < count; i++) {
        give(blocks[i], size);
    }
    while (htch__blocks_drain_one(cache)) {
    }
    ck_assert(!htch__blocks_are_in_use(cache));
    return kept;
}

START_TEST(a_freed_block_serves_a_like_size) {
    htch__blocks_open(cache);
    give(take(3 * MIB - 100, 7), 3 * MIB - 100);
    uint8_t *again = htch__alloc(htch__blocks_allocator(cache), 3 * MIB);
    ck_assert_uint_eq(again[MIB], 7); /* a fresh mapping has zeros */
    again[3 * MIB - 1] = 1;
    give(again, 3 * MIB);
}
END_TEST

START_TEST(a_block_is_cut_for_small_sizes_and_joined_again) {
    htch__blocks_open(cache);
    uint8_t *whole = take(3 * MIB, 7);
    give(whole, 3 * MIB);
    uint8_t *parts[3];
    for (size_t i = 0; i < 3; i++) {
        parts[i] = take(MIB, 7);
        ck_assert_ptr_eq(parts[i], whole + i * MIB);
    }
    give(parts[0], MIB);
    give(parts[2], MIB);
    give(parts[1], MIB);
    ck_assert_ptr_eq(htch__alloc(htch__blocks_allocator(cache), 3 * MIB), whole);
    ck_assert_uint_eq(whole[2 * MIB], 7);
    give(whole, 3 * MIB);
}
END_TEST

START_TEST(it_is_bounded_and_keeps_nothing_while_closed) {
    ck_assert_uint_eq(count_kept(4, MIB), 0);
    htch__blocks_open(cache);
    const size_t kept = count_kept(20, MIB);
    ck_assert(kept >= LIMIT / MIB / 2 && kept <= LIMIT / MIB);
    ck_assert_uint_eq(count_kept(4, MIB), 0);
    htch__blocks_open(cache);
    ck_assert_uint_ge(count_kept(100, 64 * KIB), 64);
    htch__blocks_open(cache);
    ck_assert_uint_eq(count_kept(1, LIMIT + 1), 0);
}
END_TEST

START_TEST(an_impossible_size_fails) {
    ck_assert_ptr_null(htch__alloc(htch__blocks_allocator(cache), SIZE_MAX - 1));
}
END_TEST

static void churn(void *is_wrong) {
    const uint8_t filling = (uint8_t)(uintptr_t)is_wrong;
    for (size_t i = 0; i < 100; i++) {
        const size_t size = (60 * KIB << i % 7) + i % 3;
        uint8_t *block = take(size, filling);
        *(bool *)is_wrong |= block == NULL || block[0] != filling || block[size - 1] != filling;
        give(block, size);
    }
}

START_TEST(threads_never_share_a_block) {
    uv_thread_t threads[THREADS];
    bool is_wrong[THREADS] = {false};
    for (size_t i = 0; i < THREADS; i++) {
        ck_assert_int_eq(uv_thread_create(&threads[i], churn, &is_wrong[i]), 0);
    }
    for (size_t i = 0; i < 20; i++) {
        (void)htch__blocks_drain_one(cache);
        htch__blocks_open(cache);
        uv_sleep(1);
    }
    for (size_t i = 0; i < THREADS; i++) {
        uv_thread_join(&threads[i]);
        ck_assert(!is_wrong[i]);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, create_cache, destroy_cache);
    tcase_add_test(tests, threads_never_share_a_block);
    /* Under AddressSanitizer every block is on the heap, and none is kept. */
    if (htch__is_mapped_size(MIB)) {
        tcase_add_test(tests, a_freed_block_serves_a_like_size);
        tcase_add_test(tests, it_is_bounded_and_keeps_nothing_while_closed);
        tcase_add_test(tests, an_impossible_size_fails);
    }
    if (htch__is_mapped_size(MIB) && PAGES_CAN_BE_CUT) {
        tcase_add_test(tests, a_block_is_cut_for_small_sizes_and_joined_again);
    }
}
