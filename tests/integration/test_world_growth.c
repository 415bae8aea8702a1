/* Memory grows in line with the work, and not at all with time. */
#include <stdio.h>
#include <uv.h>

#include "support/game.h"
#include "support/test_allocator.h"

/* A sanitizer keeps freed memory, and shadows the rest, so the process's size says nothing. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define IS_SANITIZED
#endif
#endif

#define HOUR 3600
#define LEVELS 6
#define POOLS_PER_LEVEL 4

static test_allocator heap;

static void start_counting(void) {
    stop_game();
    test_allocator_init(&heap);
    start_game(&(htch_assets_desc){.allocator = &heap.allocator}, NULL);
}

static htch_pool numbered_prefab(size_t number, const char *members) {
    char name[32];
    (void)snprintf(name, sizeof name, "thing%zu", number);
    return define_prefab(name, members);
}

static void make_pending_spawns(size_t count) {
    const htch_pool pool = define_prefab("ship", "");
    for (size_t i = 0; i < count; i++) {
        assert_ok(htch_spawn_async(game.world, pool, &(htch_spawn_desc){.auto_despawn = 1}, NULL));
    }
    wait_for_requests();
    ck_assert_uint_eq(game.spawns, count);
}

static void make_pending_opens(size_t count) {
    const htch_pool pool = define_prefab("ship", "");
    outcome all = {0};
    for (size_t i = 0; i < count; i++) {
        request_open(pool, 3, &all);
    }
    wait_for_requests();
    ck_assert_uint_eq(all.calls, count);
}

static void make_pools(size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_ok(htch_spawn_async(game.world, numbered_prefab(i, ""), NULL, NULL));
    }
    wait_for_requests();
    ck_assert_uint_eq(game.spawns, count);
}

/* Each prefab links to the next, so one open reaches them all. */
static void make_linked_pools(size_t count) {
    htch_pool pool = {0};
    for (size_t i = 0; i < count; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "%zu.prefab", i);
        pool =
            put_prefab(key, "{'components': {'body': {'link': '@%zu.prefab'}}}", (i + 1) % count);
    }
    open_pool(pool);
}

typedef struct cost {
    size_t calls, bytes;
} cost;

static cost cost_of(void (*work)(size_t count), size_t count) {
    start_counting();
    const cost before = {heap.calls, heap.bytes};
    work(count);
    return (cost){heap.calls - before.calls, heap.peak_bytes - before.bytes};
}

/* Ten times the requests or pools cost about ten times the allocations and bytes. */
START_TEST(cost_is_linear) {
    void (*const kinds[])(size_t) = {make_pending_spawns, make_pending_opens, make_pools,
                                     make_linked_pools};
    const size_t count = _i < 2 ? 2000 : 100;
    const cost small = cost_of(kinds[_i], count);
    const cost large = cost_of(kinds[_i], 10 * count);
    ck_assert_uint_le(large.calls, 13 * small.calls);
    ck_assert_uint_le(large.bytes, 16 * small.bytes);
}
END_TEST

/* A pool of three objects does not cost hundreds. */
START_TEST(a_small_pool_is_small) {
    start_counting();
    const htch_component_desc large = {.name = "large", .size = 4096};
    assert_ok(htch_component_register(game.world, &large, NULL));
    const htch_pool pool = open_pool(put_prefab("boss.prefab", "{'components': {'large': {}}}"));
    const size_t before = heap.bytes;
    assert_ok(htch_spawn_many(game.world, pool, NULL, 3, NULL, NULL));
    ck_assert_uint_lt(heap.bytes - before, 16 * large.size);
}
END_TEST

static void make_objects(size_t count, bool are_busy) {
    const htch_pool pool = open_pool(put_prefab("dot.prefab", "{}"));
    assert_ok(htch_pool_grow(game.world, pool, (uint32_t)count));
    for (uint32_t i = 0; i < count; i++) {
        const htch_spawn_desc busy = {.auto_despawn = 1 + i % 1000, .group = 1 + i % 10};
        (void)htch_spawn(game.world, pool, are_busy ? &busy : NULL, NULL);
    }
    ck_assert_uint_eq(stats_of(pool).live, count);
}

static void make_plain_objects(size_t count) {
    make_objects(count, false);
}

static void make_busy_objects(size_t count) {
    make_objects(count, true);
}

/* Beside its own bytes each further object costs 16 at most, or 32 with a timer and a group. The
 * timer wheel's first 200 KiB are not counted. */
START_TEST(bookkeeping_is_small) {
    void (*const work)(size_t) = _i == 0 ? make_plain_objects : make_busy_objects;
    const size_t count = 300000;
    const size_t few = cost_of(work, 2000).bytes;
    const size_t many = cost_of(work, 2000 + count).bytes;
    ck_assert_uint_le(many - few, count * (sizeof(htch_transform) + (_i == 0 ? 16 : 32)));
}
END_TEST

static int next_priority;

/* The `user` of each open is its priority. */
static void check_turn(const htch_open_event *event, void *user) {
    const int *priority = user;
    assert_ok(event->status);
    ck_assert_int_eq(*priority, next_priority--);
}

/* [G9] [A5] */
START_TEST(many_opens_complete_in_order_of_priority) {
    static int priorities[1000];
    next_priority = 999;
    for (size_t i = 0; i < 1000; i++) {
        priorities[i] = (int)(i * 377 % 1000);
        const htch_open_desc desc = {
            .on_complete = check_turn, .user = &priorities[i], .priority = priorities[i]};
        assert_ok(htch_pool_open(game.world, numbered_prefab(i, ""), &desc));
    }
    wait_for_requests();
    ck_assert_int_eq(next_priority, -1);
}
END_TEST

/* [D5] Timers that never get to fire leave nothing behind. */
START_TEST(abandoned_timers_do_not_pile_up) {
    start_counting();
    const htch_pool pool = open_prefab("spark", "'pool': {'auto_despawn': 3600}");
    const htch_instance restless = spawn(pool);
    const size_t before = heap.bytes;
    for (int i = 0; i < 100000; i++) {
        despawn(spawn(pool));
        assert_ok(htch_despawn_after(game.world, restless, 1000 + i));
    }
    ck_assert_uint_lt(heap.bytes - before, 100000);
}
END_TEST

/* Neighbouring levels share half of their pools. */
static htch_pool level_pools[LEVELS * POOLS_PER_LEVEL / 2];

static htch_pool pool_in(int level, int index) {
    return level_pools[((level * POOLS_PER_LEVEL / 2) + index) % (LEVELS * POOLS_PER_LEVEL / 2)];
}

static void define_levels(void) {
    static const char *const styles[] = {
        "'pool': {'prewarm': 20, 'shrink_after': 20}",
        "'pool': {'max': 30, 'when_full': 'recycle'}",
        "'pool': {'trim_interval': 2}, 'children': {'glow': {'base': '@glow.prefab'}}",
        "'pool': {'single_use': true}",
    };
    put_texture("glow.tga");
    put_prefab("glow.prefab", "{'components': {'body': {'image': '@glow.tga'}}}");
    for (size_t i = 0; i < sizeof level_pools / sizeof level_pools[0]; i++) {
        level_pools[i] = numbered_prefab(i, styles[i % 4]);
    }
}

/* Ten minutes, in updates of two seconds. */
static void play_level(int level) {
    for (int i = 0; i < POOLS_PER_LEVEL; i++) {
        assert_ok(htch_pool_open(game.world, pool_in(level, i), NULL));
    }
    wait_for_requests();
    for (int step = 0; step < 300; step++) {
        const htch_pool pool = pool_in(level, step % POOLS_PER_LEVEL);
        const htch_spawn_desc desc = {.group = 1, .auto_despawn = step % 5 == 0 ? HOUR : 7};
        assert_ok(htch_spawn_many(game.world, pool, &desc, step % 50 == 0 ? 25 : 2, NULL, NULL));
        assert_ok(htch_spawn_async(game.world, pool, &desc, NULL));
        game.now += 2;
        update(2);
    }
    htch_despawn_group(game.world, 1);
    for (int i = 0; i < POOLS_PER_LEVEL; i++) {
        assert_ok(htch_pool_close(game.world, pool_in(level, i)));
    }
}

static void play_hours(int hours) {
    for (int level = 0; level < hours * LEVELS; level++) {
        play_level(level);
    }
}

/* [R2] A day of level changes holds no more memory than its first hours did. */
START_TEST(a_day_of_levels_is_flat) {
    start_counting();
    define_levels();
    play_hours(4);
    const size_t early_bytes = heap.bytes;
    play_hours(20);
    ck_assert_uint_gt(game.spawns, 100000);
    ck_assert_uint_le(heap.bytes, early_bytes + (early_bytes / 50));
}
END_TEST

#ifndef IS_SANITIZED
static size_t resident_bytes(void) {
    size_t bytes = 0;
    ck_assert_int_eq(uv_resident_set_memory(&bytes), 0);
    return bytes;
}

/* [R2] With the default allocator, so does the process; and a release gives a spike back. */
START_TEST(resident_memory_is_flat) {
    if (qemu_lacks("measure of resident memory")) {
        return;
    }
    const size_t slack = (size_t)1 << 20;
    define_levels();
    play_hours(4);
    const size_t early_bytes = resident_bytes();
    play_hours(20);
    ck_assert_uint_le(resident_bytes(), early_bytes + slack);

    const htch_pool pool = cache_prefab("spark", "'pool': {'auto_despawn': 1}");
    assert_ok(htch_spawn_many(game.world, pool, NULL, 500000, NULL, NULL));
    const size_t spike = resident_bytes() - early_bytes;
    ck_assert_uint_gt(spike, 30 * slack);
    update(1);
    update(30);
    ck_assert_uint_le(resident_bytes(), early_bytes + (spike / 10));
}
END_TEST
#endif

/* [P2] A close does not go back over the opens that earlier ones cancelled. At this size, that
 * would outlast the guard against hangs. */
START_TEST(many_opens_can_be_cancelled) {
    const htch_pool pool = cache_prefab("ship", "");
    spawn(pool);
    outcome all = {0};
    for (int i = 0; i < 300000; i++) {
        request_open(pool, 0, &all);
        assert_ok(htch_pool_close(game.world, pool));
    }
    wait_for_requests();
    ck_assert_uint_eq(all.calls, 300000);
}
END_TEST

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_loop_test(tests, cost_is_linear, 0, 4);
    tcase_add_test(tests, a_small_pool_is_small);
    tcase_add_loop_test(tests, bookkeeping_is_small, 0, 2);
    tcase_add_test(tests, many_opens_complete_in_order_of_priority);
    tcase_add_test(tests, abandoned_timers_do_not_pile_up);
    tcase_add_test(tests, a_day_of_levels_is_flat);
#ifndef IS_SANITIZED
    tcase_add_test(tests, resident_memory_is_flat);
#endif
    tcase_add_test(tests, many_opens_can_be_cancelled);
}
