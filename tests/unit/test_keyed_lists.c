/* Keyed lists, against a plain array that says which key each item is under. */
#include <string.h>

#include "base/keyed_lists.h"
#include "support/check_main.h"
#include "support/test_allocator.h"

enum {
    ITEMS = 40000
};

static test_allocator heap;
static keyed_lists lists;
static uint32_t keys[ITEMS], places[ITEMS];
static uint64_t seed = 1;

static uint32_t below(uint32_t limit) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % limit;
}

static void start(void) {
    test_allocator_init(&heap);
    lists = (keyed_lists){.chunks.allocator = &heap.allocator};
    memset(keys, 0, sizeof keys);
}

static void note_place(void *context, uint32_t item, uint32_t place) {
    (void)context;
    places[item] = place;
}

static bool add(uint32_t item, uint32_t key) {
    if (!htch__keyed_has_room(&lists, 1)) {
        if (!htch__keyed_reserve(&lists, 1)) {
            return false;
        }
        htch__keyed_unreserve(&lists, 1);
    }
    keys[item] = key;
    places[item] = htch__keyed_add(&lists, key, item);
    return true;
}

static void take_out(uint32_t item) {
    if (keys[item] != 0) {
        const uint32_t place = places[item];
        places[htch__keyed_remove(&lists, place)] = place;
        keys[item] = 0;
    }
}

/* Counts a key's items, if each is where the model has it. */
static size_t count_right(uint32_t key) {
    size_t count = 0;
    for (uint32_t place = htch__keyed_last(&lists, key); place != 0;
         place = htch__chunks_previous(&lists.chunks, place)) {
        const uint32_t item = *htch__chunks_cell(&lists.chunks, place);
        if (keys[item] != key || places[item] != place) {
            ck_abort_msg("item %u is in the wrong list or place", item);
        }
        count++;
    }
    return count;
}

static void assert_matches_model(void) {
    size_t expected = 0;
    size_t found = 0;
    uint32_t key_count = 0;
    for (uint32_t item = 0; item < ITEMS; item++) {
        expected += keys[item] != 0;
        if (keys[item] != 0 && htch__keyed_last(&lists, keys[item]) == places[item]) {
            found += count_right(keys[item]);
            key_count++;
        }
    }
    ck_assert_uint_eq(found, expected);
    ck_assert_uint_eq(lists.count, key_count);
}

/* [D7] With few keys or many, through peaks and troughs. Shrinking gives the peak's memory back. */
START_TEST(lists_follow_the_model) {
    static const uint32_t key_counts[] = {1, 50, 30000};
    start();
    for (int wave = 0; wave < 3; wave++) {
        for (int i = 0; i < 2 * ITEMS; i++) {
            const uint32_t item = below(ITEMS);
            take_out(item);
            (void)add(item, (1 + below(key_counts[_i])) << (8 * wave));
        }
        assert_matches_model();
        const size_t peak = heap.bytes;
        for (uint32_t item = 0; item < ITEMS; item++) {
            take_out(below(50) != 0 ? item : 0);
        }
        assert_matches_model();
        htch__keyed_shrink(&lists, note_place, NULL);
        assert_matches_model();
        ck_assert_uint_lt(heap.bytes, peak / 4);
    }
    for (uint32_t item = 0; item < ITEMS; item++) {
        take_out(item);
    }
    htch__keyed_shrink(&lists, note_place, NULL);
    ck_assert_uint_eq(heap.blocks, 0);
    ck_assert_uint_eq(htch__keyed_last(&lists, 1), 0);
}
END_TEST

/* [G5] What was promised needs no memory later, whatever others add or shrink meanwhile. */
START_TEST(a_promise_is_kept) {
    start();
    ck_assert(htch__keyed_reserve(&lists, 100));
    htch__keyed_shrink(&lists, note_place, NULL);
    test_allocator_fail(&heap, (size_t)_i, SIZE_MAX);
    uint32_t item = 100;
    while (add(item, item)) {
        item++;
    }
    htch__keyed_unreserve(&lists, 100);
    for (item = 0; item < 100; item++) {
        keys[item] = 1;
        places[item] = htch__keyed_add(&lists, 1, item);
    }
    ck_assert_uint_le(lists.chunks.used, lists.chunks.capacity);
    assert_matches_model();
    htch__keyed_free(&lists);
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

/* [G5] */
START_TEST(shrinking_without_memory_loses_nothing) {
    start();
    for (uint32_t item = 0; item < 5000; item++) {
        (void)add(item, 1 + item);
    }
    for (uint32_t item = 10; item < 5000; item++) {
        take_out(item);
    }
    test_allocator_fail(&heap, (size_t)_i, SIZE_MAX);
    htch__keyed_shrink(&lists, note_place, NULL);
    assert_matches_model();
    htch__keyed_free(&lists);
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, lists_follow_the_model, 0, 3);
    tcase_add_loop_test(tests, a_promise_is_kept, 0, 8);
    tcase_add_loop_test(tests, shrinking_without_memory_loses_nothing, 0, 5);
}
