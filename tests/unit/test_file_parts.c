/* Reading a file in parts. */
#include <stdlib.h>
#include <string.h>

#include "files/archiver.h"
#include "files/file_stack.h"
#include "support/files_fixture.h"

#define SIZE ((size_t)1 << 20)
#define PART 4096

enum {
    LOOSE,
    STORED,
    DEFLATED,
    PUT,
    KINDS
};

static uint8_t whole[SIZE];
static file_source *source;
static source_reader reader;

static uint8_t *zip_of_whole(bool is_deflated, size_t *size) {
    zip_builder zip = {0};
    zip_add(&zip, &(zip_item){.name = "a", .bytes = whole, .size = SIZE, .deflated = is_deflated});
    return zip_finish(&zip, size);
}

/* `damage` is added to a byte in the middle of a zip. */
static void provide(int kind, uint8_t damage) {
    for (size_t i = 0; i < SIZE; i++) {
        whole[i] = (uint8_t)(i % 251);
    }
    if (kind == PUT) {
        assert_ok(htch__files_put(files, "a", whole, SIZE));
    } else if (kind == LOOSE) {
        scratch_write("game/a", whole, SIZE);
        assert_ok(mount_path(scratch_path("game")));
    } else {
        size_t size = 0;
        uint8_t *bytes = zip_of_whole(kind == DEFLATED, &size);
        bytes[size / 2] += damage;
        assert_ok(mount_path(scratch_write("game", bytes, size)));
        free(bytes);
    }
    assert_ok(htch__files_resolve(files, "a", &source));
}

static void finish(void) {
    htch__reader_close(&reader);
    htch__source_release(source);
}

static void assert_part(uint64_t position, size_t size) {
    uint8_t part[PART];
    size_t got = 0;
    assert_ok(htch__reader_seek(&reader, position));
    assert_ok(htch__reader_read(&reader, part, PART, &got));
    ck_assert_uint_eq(got, size);
    ck_assert_mem_eq(part, whole + position, size);
}

START_TEST(reads_any_part_even_after_an_unmount) {
    provide(_i, 0);
    assert_ok(htch__reader_open(&reader, source));
    ck_assert(_i == PUT || htch__files_unmount(files, scratch_path("game")) == HTCH_OK);
    assert_part(70001, PART);
    assert_part(0, PART);
    assert_part(SIZE - 10, 10);
    assert_part(SIZE, 0);
    assert_status(htch__reader_seek(&reader, SIZE + 1), HTCH_INVALID);
    finish();
}
END_TEST

/* [L] Only what has to be unpacked is held to file_size. */
START_TEST(takes_constant_memory_unless_it_unpacks) {
    limit_files((htch_limits){.file_size = SIZE - 1});
    provide(_i, 0);
    assert_status(htch__reader_open(&reader, source), _i == DEFLATED ? HTCH_TOO_LARGE : HTCH_OK);
    for (size_t at = 0; _i != DEFLATED && at < SIZE; at += PART) {
        assert_part(at, PART);
    }
    ck_assert_uint_lt(files_heap.peak_bytes, SIZE / 16);
    finish();
}
END_TEST

/* [A7] Also when the parts overlap. */
START_TEST(checks_the_crc_of_an_entry_that_is_read_through) {
    provide(_i, 1);
    assert_ok(htch__reader_open(&reader, source));
    uint8_t part[PART];
    htch_status status = HTCH_OK;
    for (size_t at = 0, got = 0; status == HTCH_OK && at < SIZE; at += PART - 100) {
        assert_ok(htch__reader_seek(&reader, at));
        status = htch__reader_read(&reader, part, PART, &got);
    }
    assert_status(status, HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "CRC");
    finish();
}
END_TEST

/* [A7] No CRC covers a part. */
START_TEST(refuses_a_part_of_an_overwritten_zip) {
    provide(STORED, 0);
    assert_ok(htch__reader_open(&reader, source));
    scratch_write("game", whole, SIZE);
    uint8_t part[PART];
    assert_status(htch__reader_read(&reader, part, PART, &(size_t){0}), HTCH_IO_ERROR);
    assert_mentions(htch_last_error(), "overwritten");
    finish();
}
END_TEST

/* A file is opened by whichever call first needs it, and that call gives the cause. */
START_TEST(a_seek_that_cannot_open_the_file_says_why) {
    provide(LOOSE, 0);
    served_file file;
    htch__served_file_init(&file, htch__next_mount(files, NULL)->volume, "gone");
    ck_assert(!file.io.seek(&file.io, 1));
    ck_assert_int_eq(PHYSFS_getLastErrorCode(), PHYSFS_ERR_NOT_FOUND);
    finish();
}
END_TEST

void add_tests(TCase *tests) {
    use_files(tests);
    tcase_add_loop_test(tests, reads_any_part_even_after_an_unmount, 0, KINDS);
    tcase_add_loop_test(tests, takes_constant_memory_unless_it_unpacks, 0, PUT);
    tcase_add_loop_test(tests, checks_the_crc_of_an_entry_that_is_read_through, STORED, PUT);
    tcase_add_test(tests, a_seek_that_cannot_open_the_file_says_why);
    tcase_add_test(tests, refuses_a_part_of_an_overwritten_zip);
}
