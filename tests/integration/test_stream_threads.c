/* Streams on a game's own threads, while the manager loads, unmounts and ends. */
#include <stdlib.h>
#include <uv.h>

#include "assets/state.h"
#include "support/assets_fixture.h"
#include "support/scratch.h"
#include "support/track.h"

#define PLAYERS 4

typedef struct player {
    uv_thread_t thread;
    htch_stream *stream;
    size_t piece, loops;
    htch_status status;
} player;

/* Loops the track until it fails or has been played often enough, and closes it. */
static void play(void *context) {
    player *self = context;
    for (size_t i = 0; self->status == HTCH_OK && i < self->loops; i++) {
        self->status = htch_stream_seek(self->stream, 0);
        if (self->status == HTCH_OK) {
            self->status = read_rest_of_track(self->stream, self->piece);
        }
    }
    htch_stream_close(self->stream);
}

static void start_playing(player *self, htch_stream *stream, size_t piece, size_t loops) {
    *self = (player){.stream = stream, .piece = piece, .loops = loops};
    ck_assert_int_eq(uv_thread_create(&self->thread, play, self), 0);
}

static htch_status finish_playing(player *self) {
    ck_assert_int_eq(uv_thread_join(&self->thread), 0);
    return self->status;
}

/* [T4] [T5] The last player to close is the one that closes the archive. */
START_TEST(many_read_one_archive_while_loads_go_on) {
    fixture_start((htch_assets_desc){.workers = 2});
    provide_track(fixture.assets, _i, 0);
    player players[PLAYERS];
    for (size_t i = 0; i < PLAYERS; i++) {
        start_playing(&players[i], open_track(fixture.assets), (size_t)1000 << (2 * i), 10);
    }
    for (int i = 0; i < 10; i++) {
        fixture_cache(TRACK_KEY);
        assert_ok(htch_assets_sweep(fixture.assets));
    }
    assert_ok(_i == TRACK_PUT ? htch_unput(fixture.assets, TRACK_KEY)
                              : htch_unmount(fixture.assets, scratch_path(TRACK_MOUNT)));
    for (size_t i = 0; i < PLAYERS; i++) {
        assert_ok(finish_playing(&players[i]));
    }
}
END_TEST

/* [T4] */
START_TEST(never_waits_for_the_manager) {
    fixture_start((htch_assets_desc){0});
    provide_track(fixture.assets, _i, 0);
    htch_stream *stream = open_track(fixture.assets);
    player one;
    htch__assets_lock(fixture.assets);
    start_playing(&one, stream, 4096, 2);
    assert_ok(finish_playing(&one));
    htch__assets_unlock(fixture.assets);
}
END_TEST

/* [T5] Half of the players read until they are told to stop, and half close at about that time. */
START_TEST(shutdown_meets_reads_and_closes) {
    for (int round = 0; round < 10; round++) {
        scratch_start_afresh();
        fixture_start((htch_assets_desc){0});
        provide_track(fixture.assets, _i, 0);
        player players[PLAYERS];
        for (size_t i = 0; i < PLAYERS; i++) {
            const size_t loops = i % 2 == 0 ? SIZE_MAX : (size_t)round % 2;
            start_playing(&players[i], open_track(fixture.assets), 4096, loops);
        }
        assert_ok(htch_assets_destroy(fixture.assets));
        fixture.assets = NULL;
        for (size_t i = 0; i < PLAYERS; i++) {
            const htch_status status = finish_playing(&players[i]);
            ck_assert(status == HTCH_SHUT_DOWN || (status == HTCH_OK && i % 2 == 1));
        }
    }
}
END_TEST

static test_allocator slow_heap;
static atomic_bool is_unpacking, has_unpacked;

/* The first read of a compressed entry allocates all of it, and is kept busy there. */
static void *allocate_slowly(size_t size, size_t align, void *user) {
    if (size == TRACK_SIZE) {
        is_unpacking = true;
        uv_sleep(50);
        has_unpacked = true;
    }
    return slow_heap.allocator.alloc(size, align, user);
}

static void read_once(void *context) {
    player *self = context;
    self->status = read_track(self->stream, 100);
}

/* [T5] */
START_TEST(shutdown_waits_for_a_read_under_way) {
    test_allocator_init(&slow_heap);
    htch_allocator allocator = slow_heap.allocator;
    allocator.alloc = allocate_slowly;
    htch_assets *assets = NULL;
    assert_ok(htch_assets_create(&(htch_assets_desc){.allocator = &allocator}, &assets));
    provide_track(assets, TRACK_DEFLATED, 0);
    player one = {.stream = open_track(assets)};
    ck_assert_int_eq(uv_thread_create(&one.thread, read_once, &one), 0);
    while (!is_unpacking) {
        uv_sleep(1);
    }
    assert_ok(htch_assets_destroy(assets));
    ck_assert(has_unpacked);
    assert_ok(finish_playing(&one));
    assert_status(read_track(one.stream, 100), HTCH_SHUT_DOWN);
    htch_stream_close(one.stream);
    ck_assert_uint_eq(slow_heap.blocks, 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_loop_test(tests, many_read_one_archive_while_loads_go_on, 0, TRACK_KINDS);
    tcase_add_loop_test(tests, never_waits_for_the_manager, 0, TRACK_KINDS);
    tcase_add_loop_test(tests, shutdown_meets_reads_and_closes, 0, TRACK_KINDS);
    tcase_add_test(tests, shutdown_waits_for_a_read_under_way);
}
