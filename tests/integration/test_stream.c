/* Streams, on the thread that owns the manager. */
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "base/endian.h"
#include "support/assets_fixture.h"
#include "support/scratch.h"
#include "support/track.h"
#include "support/zip_builder.h"

#define LOOSE_FILE TRACK_MOUNT "/" TRACK_KEY
#define PAST_4_GIB ((uint64_t)5 << 30)

static htch_stream *start_with(htch_assets_desc desc, int kind, uint8_t damage) {
    fixture_start(desc);
    provide_track(fixture.assets, kind, damage);
    return open_track(fixture.assets);
}

static htch_stream *start(int kind) {
    return start_with((htch_assets_desc){0}, kind, 0);
}

static void assert_blames_track(const char *cause) {
    assert_mentions(htch_last_error(), TRACK_KEY ": ");
    assert_mentions(htch_last_error(), cause);
    assert_mentions(htch_last_error(), scratch_path(TRACK_MOUNT));
}

static htch_status read_at(htch_stream *stream, uint64_t offset, size_t size) {
    assert_ok(htch_stream_seek(stream, offset));
    return read_track(stream, size);
}

/* [T4] */
START_TEST(reads_in_pieces_of_any_size) {
    static const size_t pieces[] = {TRACK_SIZE, 1, 777, 4096, 32768, 40000, TRACK_SIZE + 1};
    htch_stream *stream = start(_i);
    ck_assert_uint_eq(htch_stream_size(stream), TRACK_SIZE);
    ck_assert_uint_eq(htch_stream_tell(stream), 0);
    for (size_t i = 0; i < sizeof pieces / sizeof pieces[0]; i++) {
        assert_ok(read_rest_of_track(stream, pieces[i]));
        assert_ok(read_track(stream, pieces[i]));
        assert_ok(htch_stream_seek(stream, 0));
    }
    ck_assert_uint_eq(fixture_stats().loaded, 0);
    htch_stream_close(stream);
}
END_TEST

/* [T4] */
START_TEST(seeks_anywhere_up_to_the_end) {
    htch_stream *stream = start(_i);
    uint32_t dice = 1;
    for (int i = 0; i < 400; i++) {
        dice = dice * 1664525 + 1013904223;
        const uint64_t behind = htch_stream_tell(stream) * 99 / 100;
        const size_t size = 1 + (dice >> 4) % (i % 3 == 0 ? 100000 : 3000);
        assert_ok(read_at(stream, i % 2 == 0 ? (dice >> 8) % TRACK_SIZE : behind, size));
    }
    assert_ok(read_at(stream, TRACK_SIZE, 1));
    assert_ok(read_at(stream, 5, 10));
    assert_status(htch_stream_seek(stream, TRACK_SIZE + 1), HTCH_INVALID);
    assert_mentions(htch_last_error(), TRACK_KEY ": the offset 300008 is past the end");
    assert_status(htch_stream_seek(stream, UINT64_MAX), HTCH_INVALID);
    ck_assert_uint_eq(htch_stream_tell(stream), 15);
    assert_ok(read_rest_of_track(stream, 4096));
    htch_stream_close(stream);
}
END_TEST

static void assert_streams(const char *key, const char *text) {
    htch_stream *stream = NULL;
    assert_ok(htch_stream_open(fixture.assets, key, &stream));
    for (int loop = 0; loop < 2; loop++) {
        char found[64] = "";
        size_t got = SIZE_MAX;
        assert_ok(htch_stream_read(stream, found, sizeof found - 1, &got));
        ck_assert_uint_eq(got, strlen(text));
        ck_assert_str_eq(found, text);
        assert_ok(htch_stream_seek(stream, 0));
    }
    htch_stream_close(stream);
}

/* [T4] [A3] A key's type plays no part. */
START_TEST(reads_small_and_empty_files) {
    fixture_start((htch_assets_desc){0});
    scratch_write_text("game/loose.png", "");
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
    assert_ok(htch_mount(fixture.assets, zip_of_text("a.zip", "zipped.prefab", ""), NULL));
    assert_ok(
        htch_mount(fixture.assets, HATCHERY_SOURCE_DIR "/tests/data/archives/lzma2.7z", NULL));
    fixture_put("put", "");
    assert_streams("./LOOSE.png", "");
    assert_streams("zipped.prefab", "");
    assert_streams("put", "");
    assert_streams("a.txt", "first");
}
END_TEST

/* [T4] [L] */
START_TEST(takes_constant_memory_past_file_size) {
    fixture_start((htch_assets_desc){.limits = &(htch_limits){.file_size = 1000}});
    provide_track(fixture.assets, _i, 0);
    htch_stream *stream = NULL;
    const size_t before = fixture.heap.bytes;
    const htch_status status = htch_stream_open(fixture.assets, TRACK_KEY, &stream);
    if (_i == TRACK_DEFLATED) {
        assert_status(status, HTCH_TOO_LARGE);
        assert_blames_track("past the limit");
        assert_mentions(htch_last_error(), "is compressed: store it");
        ck_assert_ptr_null(stream);
        return;
    }
    assert_ok(status);
    const size_t calls = fixture.heap.calls;
    assert_ok(read_rest_of_track(stream, 1000));
    ck_assert_uint_eq(fixture.heap.calls, calls);
    ck_assert_uint_lt(fixture.heap.bytes - before, 48 << 10);
    htch_stream_close(stream);
}
END_TEST

/* [T4] */
START_TEST(unpacks_a_looping_sound_no_more_than_twice) {
    htch_stream *stream = start(TRACK_DEFLATED);
    assert_ok(read_at(stream, 0, TRACK_SIZE));
    assert_ok(read_at(stream, 0, TRACK_SIZE));
    const size_t calls = fixture.heap.calls;
    assert_ok(read_at(stream, 0, TRACK_SIZE));
    assert_ok(read_at(stream, 1000, 100));
    ck_assert_uint_eq(fixture.heap.calls, calls);
    htch_stream_close(stream);
}
END_TEST

/* What is skipped over takes no room on the disk. */
static void write_at(const char *path, uint64_t offset, const void *bytes, size_t size) {
    uv_fs_t request;
    const int file = uv_fs_open(NULL, &request, path, UV_FS_O_WRONLY | UV_FS_O_CREAT, 0600, NULL);
    uv_fs_req_cleanup(&request);
    const uv_buf_t part = uv_buf_init((char *)bytes, (unsigned)size);
    ck_assert_int_eq(uv_fs_write(NULL, &request, file, &part, 1, (int64_t)offset, NULL), (int)size);
    uv_fs_req_cleanup(&request);
    ck_assert_int_eq(uv_fs_close(NULL, &request, file, NULL), 0);
    uv_fs_req_cleanup(&request);
}

static void write_le64(uint8_t *bytes, uint64_t number) {
    htch__write_le32(bytes, (uint32_t)number);
    htch__write_le32(bytes + 4, (uint32_t)(number >> 32));
}

/* A zip64 of the stored entry "v", whose CRC is not worked out. Returns where its bytes start. */
static uint64_t write_huge_zip(const char *path) {
    uint8_t header[31] = {'P', 'K', 3, 4, [26] = 1, [30] = 'v'};
    uint8_t record[67] = {'P', 'K', 1, 2, [28] = 1, [30] = 20, [46] = 'v', [47] = 1, [49] = 16};
    uint8_t wide_end[56] = {'P', 'K', 6, 6, 44, [24] = 1, [32] = 1, [40] = sizeof record};
    uint8_t ends[42] = {'P', 'K', 6, 7, [16] = 1, [20] = 'P', 'K', 5, 6};
    const uint64_t directory = sizeof header + PAST_4_GIB;
    memset(record + 20, 0xFF, 8);
    write_le64(record + 51, PAST_4_GIB);
    write_le64(record + 59, PAST_4_GIB);
    write_le64(wide_end + 48, directory);
    write_le64(ends + 8, directory + sizeof record);
    write_at(path, 0, header, sizeof header);
    write_at(path, directory, record, sizeof record);
    write_at(path, directory + sizeof record, wide_end, sizeof wide_end);
    write_at(path, directory + sizeof record + sizeof wide_end, ends, sizeof ends);
    return sizeof header;
}

/* [T4] */
START_TEST(reads_past_4_gib) {
    if (windows_lacks("sparse files")) {
        return;
    }
    fixture_start((htch_assets_desc){0});
    const char *path = scratch_path(_i == TRACK_LOOSE ? "game/v" : "game");
    write_at(path, (_i == TRACK_LOOSE ? 0 : write_huge_zip(path)) + PAST_4_GIB - 4, "end", 4);
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
    htch_stream *stream = NULL;
    assert_ok(htch_stream_open(fixture.assets, "v", &stream));
    ck_assert_uint_eq(htch_stream_size(stream), PAST_4_GIB);
    assert_ok(htch_stream_seek(stream, PAST_4_GIB - 4));
    char text[16];
    assert_ok(htch_stream_read(stream, text, sizeof text, &(size_t){0}));
    ck_assert_str_eq(text, "end");
    ck_assert_uint_eq(htch_stream_tell(stream), PAST_4_GIB);
    ck_assert_uint_lt(fixture.heap.peak_bytes, 1 << 20);
    htch_stream_close(stream);
}
END_TEST

/* [T4] [A7] A decoder reads the header, looks at the end for the length, and comes back. The damage
 * is in the middle, where read_track() would notice it first, so the pieces there are not compared.
 */
START_TEST(checks_the_crc_whatever_seeks_lie_between) {
    htch_stream *stream = start_with((htch_assets_desc){0}, TRACK_STORED, 1);
    assert_ok(read_at(stream, 0, 8500));
    assert_ok(read_at(stream, TRACK_SIZE - 8500, 8500));
    assert_ok(read_at(stream, 0, 27));
    assert_ok(htch_stream_seek(stream, 4000));
    uint8_t piece[2048];
    size_t got = 1;
    htch_status status = HTCH_OK;
    while (status == HTCH_OK && got > 0) {
        status = htch_stream_read(stream, piece, sizeof piece, &got);
    }
    assert_status(status, HTCH_BAD_DATA);
    assert_blames_track("CRC");
    ck_assert_uint_eq(got, 0);
    assert_status(read_track(stream, sizeof piece), HTCH_BAD_DATA);
    assert_status(read_at(stream, 0, 10), HTCH_BAD_DATA);
    htch_stream_close(stream);
}
END_TEST

/* [T4] [A7] */
START_TEST(gives_nothing_of_a_damaged_compressed_entry) {
    htch_stream *stream = start_with((htch_assets_desc){0}, TRACK_DEFLATED, 1);
    assert_status(read_track(stream, 10), HTCH_BAD_DATA);
    assert_blames_track("damaged");
    htch_stream_close(stream);
}
END_TEST

/* [T5] */
START_TEST(keeps_its_source_through_an_unmount_or_a_put) {
    htch_stream *stream = start(_i);
    assert_ok(read_track(stream, 100));
    fixture_put(TRACK_KEY, "other");
    ck_assert(_i == TRACK_PUT ||
              htch_unmount(fixture.assets, scratch_path(TRACK_MOUNT)) == HTCH_OK);
    assert_ok(read_rest_of_track(stream, 4096));
    assert_streams(TRACK_KEY, "other");
    htch_stream_close(stream);
}
END_TEST

/* [T5] [A9] An editor or a build replaces the file by a rename. */
START_TEST(keeps_its_source_through_a_hot_reload) {
    if (windows_lacks("a rename over an open file")) {
        return;
    }
    htch_stream *stream = start_with((htch_assets_desc){.watch = true}, _i, 0);
    const htch_asset loaded = fixture_load(TRACK_KEY);
    assert_ok(read_track(stream, 100));
    const bool is_loose = _i == TRACK_LOOSE;
    const char *next =
        is_loose ? scratch_write_text("next", "other") : zip_of_text("next", TRACK_KEY, "other");
    ck_assert_int_eq(scratch_rename(next, scratch_path(is_loose ? LOOSE_FILE : TRACK_MOUNT)), 0);
    fixture_update_until(&fixture.reloads, 1);
    assert_ok(read_rest_of_track(stream, 4096));
    assert_streams(TRACK_KEY, "other");
    assert_ok(htch_asset_release(fixture.assets, loaded));
    htch_stream_close(stream);
}
END_TEST

/* [A7] What was read ahead is still given; read_track() sees to it that no new byte is. */
START_TEST(fails_when_its_file_is_overwritten_or_shrinks) {
    static const uint8_t zeros[2 * TRACK_SIZE];
    const int kind = _i / 2;
    const bool shrinks = _i % 2 == 0;
    htch_stream *stream = start(kind);
    assert_ok(read_track(stream, 100));
    scratch_write(kind == TRACK_LOOSE ? LOOSE_FILE : TRACK_MOUNT, zeros,
                  shrinks ? 1000 : sizeof zeros);
    assert_status(read_rest_of_track(stream, 4096), HTCH_IO_ERROR);
    assert_blames_track(shrinks ? "cut short" : "overwritten");
    assert_status(read_track(stream, 4096), HTCH_IO_ERROR);
    htch_stream_close(stream);
}
END_TEST

/* [T5] Backup programs and launchers change a file's attributes, and none of its bytes. */
START_TEST(plays_on_when_only_attributes_change) {
    htch_stream *stream = start(_i);
    assert_ok(read_track(stream, 100));
    uv_sleep(20);
    const char *path = scratch_path(_i == TRACK_LOOSE ? LOOSE_FILE : TRACK_MOUNT);
    uv_fs_t request;
    ck_assert_int_eq(uv_fs_stat(NULL, &request, path, NULL), 0);
    const int mode = (int)(request.statbuf.st_mode & 0777);
    uv_fs_req_cleanup(&request);
    ck_assert_int_eq(uv_fs_chmod(NULL, &request, path, mode, NULL), 0);
    uv_fs_req_cleanup(&request);
    assert_ok(read_rest_of_track(stream, 4096));
    htch_stream_close(stream);
}
END_TEST

static htch_stream *open_at_shutdown;

static void use_streams_in_dispose(const char *what) {
    htch_stream *late = NULL;
    if (strcmp(what, "dispose") == 0) {
        assert_status(htch_stream_open(fixture.assets, TRACK_KEY, &late), HTCH_SHUT_DOWN);
        assert_status(read_track(open_at_shutdown, 1), HTCH_SHUT_DOWN);
        htch_stream_close(open_at_shutdown);
        open_at_shutdown = NULL;
    }
}

/* [T5] [X3] */
START_TEST(can_only_be_closed_after_shutdown) {
    htch_stream *stream = start(_i);
    open_at_shutdown = open_track(fixture.assets);
    fixture.on_event = use_streams_in_dispose;
    assert_ok(read_track(stream, 100));
    assert_ok(htch_assets_destroy(fixture.assets));
    fixture.assets = NULL;
    ck_assert_ptr_null(open_at_shutdown);
    ck_assert_uint_eq(fixture.heap.blocks, 1);
    assert_status(read_track(stream, 1), HTCH_SHUT_DOWN);
    assert_mentions(htch_last_error(), TRACK_KEY);
    assert_status(htch_stream_seek(stream, 0), HTCH_SHUT_DOWN);
    ck_assert_uint_eq(htch_stream_tell(stream), 100);
    ck_assert_uint_eq(htch_stream_size(stream), TRACK_SIZE);
    htch_stream_close(stream);
}
END_TEST

/* [G6] */
START_TEST(refuses_a_bad_call) {
    htch_stream *stream = start(TRACK_STORED);
    htch_stream *other = stream;
    assert_status(htch_stream_open(fixture.assets, "music/them.ogg", &other), HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), "did you mean \"" TRACK_KEY);
    ck_assert_ptr_null(other);
    assert_status(htch_stream_open(fixture.assets, "../a", &other), HTCH_INVALID);
    assert_status(htch_stream_open(fixture.assets, NULL, &other), HTCH_INVALID);
    assert_status(htch_stream_open(fixture.assets, TRACK_KEY, NULL), HTCH_INVALID);
    assert_status(htch_stream_open(NULL, TRACK_KEY, &other), HTCH_INVALID);
    char byte = 0;
    size_t got = 1;
    assert_status(htch_stream_read(NULL, &byte, 1, &got), HTCH_INVALID);
    ck_assert_uint_eq(got, 0);
    assert_status(htch_stream_read(stream, NULL, 1, &got), HTCH_INVALID);
    assert_status(htch_stream_read(stream, &byte, 1, NULL), HTCH_INVALID);
    assert_ok(htch_stream_read(stream, NULL, 0, &got));
    assert_status(htch_stream_seek(NULL, 0), HTCH_INVALID);
    ck_assert_uint_eq(htch_stream_tell(NULL) + htch_stream_size(NULL), 0);
    ck_assert_uint_eq(htch_stream_tell(stream), 0);
    htch_stream_close(NULL);
    htch_stream_close(stream);
}
END_TEST

static htch_stream *open_in_decode;
static htch_status statuses_in_decode[2];

static void use_streams_in_decode(const char *what) {
    htch_stream *other = NULL;
    if (strcmp(what, "decode") == 0) {
        statuses_in_decode[0] = htch_stream_open(fixture.assets, TRACK_KEY, &other);
        statuses_in_decode[1] = read_track(open_in_decode, 1);
    }
}

/* [G3] */
START_TEST(is_not_for_decode) {
    open_in_decode = start(TRACK_PUT);
    fixture.on_event = use_streams_in_decode;
    fixture_put("a.note", "");
    fixture_cache("a.note");
    assert_status(statuses_in_decode[0], HTCH_INVALID);
    assert_status(statuses_in_decode[1], HTCH_INVALID);
    htch_stream_close(open_in_decode);
}
END_TEST

static htch_status peek_and_answer(const char *key, void *answer) {
    ck_assert_str_eq(key, TRACK_KEY);
    htch_stream_close(open_track(fixture.assets));
    return *(const htch_status *)answer;
}

/* [W9] An open cannot wait, like a blocking load. */
START_TEST(asks_on_read_when_it_opens) {
    static htch_status answers[] = {HTCH_OK, HTCH_IO_ERROR, HTCH_NOT_LOADED};
    fixture_start((htch_assets_desc){0});
    provide_track(fixture.assets, TRACK_LOOSE, 0);
    assert_ok(htch_assets_on_read(fixture.assets, peek_and_answer, &answers[_i]));
    htch_stream *stream = NULL;
    assert_status(htch_stream_open(fixture.assets, "MUSIC/theme.ogg", &stream), answers[_i]);
    if (answers[_i] != HTCH_OK) {
        assert_blames_track("on_read");
    }
    htch_stream_close(stream);
}
END_TEST

/* [G5] Each allocation fails in turn, and a read that failed can be tried again. */
START_TEST(survives_running_out_of_memory) {
    fixture_start((htch_assets_desc){0});
    provide_track(fixture.assets, _i, 0);
    size_t failures = 0;
    size_t skipped = 0;
    do {
        failures = fixture.heap.failures;
        test_allocator_fail(&fixture.heap, skipped++, 1);
        htch_stream *stream = NULL;
        if (assert_ok_or_no_memory(htch_stream_open(fixture.assets, TRACK_KEY, &stream))) {
            (void)assert_ok_or_no_memory(read_track(stream, 100));
            assert_ok(read_rest_of_track(stream, 4096));
        } else {
            assert_mentions(htch_last_error(), TRACK_KEY);
        }
        test_allocator_fail(&fixture.heap, 0, SIZE_MAX);
        htch_stream_close(stream);
    } while (fixture.heap.failures > failures);
    test_allocator_fail(&fixture.heap, 0, 0);
    ck_assert_uint_gt(failures, 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_loop_test(tests, reads_in_pieces_of_any_size, 0, TRACK_KINDS);
    tcase_add_loop_test(tests, seeks_anywhere_up_to_the_end, 0, TRACK_KINDS);
    tcase_add_test(tests, reads_small_and_empty_files);
    tcase_add_loop_test(tests, takes_constant_memory_past_file_size, 0, TRACK_PUT);
    tcase_add_test(tests, unpacks_a_looping_sound_no_more_than_twice);
    tcase_add_loop_test(tests, reads_past_4_gib, 0, TRACK_PAK);
    tcase_add_test(tests, checks_the_crc_whatever_seeks_lie_between);
    tcase_add_test(tests, gives_nothing_of_a_damaged_compressed_entry);
    tcase_add_loop_test(tests, keeps_its_source_through_an_unmount_or_a_put, 0, TRACK_KINDS);
    tcase_add_loop_test(tests, keeps_its_source_through_a_hot_reload, 0, TRACK_PUT);
    tcase_add_loop_test(tests, fails_when_its_file_is_overwritten_or_shrinks, 0,
                        2 * TRACK_DEFLATED);
    tcase_add_loop_test(tests, plays_on_when_only_attributes_change, 0, TRACK_PAK);
    tcase_add_loop_test(tests, can_only_be_closed_after_shutdown, 0, TRACK_KINDS);
    tcase_add_test(tests, refuses_a_bad_call);
    tcase_add_test(tests, is_not_for_decode);
    tcase_add_loop_test(tests, asks_on_read_when_it_opens, 0, 3);
    tcase_add_loop_test(tests, survives_running_out_of_memory, 0, TRACK_KINDS);
}
