/* Reads that fail or come short, archives that change under a mount, and no descriptors or memory.
 */
#undef uv_fs_read /* the library calls faulty_read, and that calls libuv */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>
#if !defined(_WIN32)
#include <sys/resource.h>
#endif

#include "base/limits.h"
#include "support/files_fixture.h"

#define PHRASE "to be or not to be or not to be or not to be"
#define SAMPLE_7Z HATCHERY_SOURCE_DIR "/tests/data/archives/lzma2.7z"

static struct {
    size_t count;
    size_t failing; /* the number of the read that gives `result`; 0 for none */
    int result;
    bool are_short;
} reads;

/* Takes the place of uv_fs_read, for the library in this program. */
int faulty_read(uv_loop_t *loop, uv_fs_t *req, uv_file file, const uv_buf_t bufs[],
                unsigned int nbufs, int64_t offset, uv_fs_cb cb) {
    ck_assert(loop == NULL && cb == NULL && nbufs == 1);
    memset(req, 0, sizeof *req);
    if (++reads.count == reads.failing) {
        return reads.result;
    }
    const size_t size = reads.are_short && bufs[0].len > 3 ? 3 : bufs[0].len;
    const uv_buf_t part = uv_buf_init(bufs[0].base, (unsigned)size);
    return uv_fs_read(NULL, req, file, &part, 1, offset, NULL);
}

static void read_as_usual(void) {
    memset(&reads, 0, sizeof reads);
}

static const char *sample_path(int number) {
    if (number == 0) {
        scratch_write_text("game/A.txt", "first");
        return scratch_path("game");
    }
    return number == 1 ? zip_of_text("game.zip", "a.txt", "first") : SAMPLE_7Z;
}

static htch_status mount_and_read(const char *path) {
    file_bytes file = {0};
    htch_status status = mount_path(path);
    if (status == HTCH_OK) {
        status = read_key("a.txt", &file);
        assert_ok(htch__files_unmount(files, path));
    }
    if (status == HTCH_OK) {
        ck_assert_str_eq((const char *)file.bytes, "first");
    }
    free_bytes(&file);
    return status;
}

START_TEST(goes_on_after_a_short_or_interrupted_read) {
    reads.are_short = true;
    reads.failing = 2;
    reads.result = UV_EINTR;
    assert_ok(mount_and_read(sample_path(_i)));
    ck_assert_uint_gt(reads.count, 2);
}
END_TEST

START_TEST(reports_each_read_that_fails) {
    const char *path = sample_path(_i);
    assert_ok(mount_and_read(path));
    const size_t count = reads.count;
    ck_assert_uint_gt(count, 0);
    for (size_t i = 0; i < count * 2; i++) {
        reads.count = 0;
        reads.failing = i / 2 + 1;
        reads.result = i % 2 == 0 ? UV_EIO : 0;
        assert_status(mount_and_read(path), HTCH_IO_ERROR);
        assert_mentions(htch_last_error(), i % 2 == 0 ? "i/o error" : "cut short");
    }
}
END_TEST

/* [A2] The archive that was mounted is the one that is read. */
START_TEST(reads_an_archive_that_was_replaced_or_deleted) {
    const char *path = zip_of_text("game.zip", "a", PHRASE);
    assert_ok(mount_path(path));
    ck_assert_int_eq(scratch_rename(zip_of_text("next.zip", "a", "other"), path), 0);
    assert_reads("a", PHRASE);
    ck_assert_int_eq(scratch_remove(path), 0);
    assert_reads("a", PHRASE);
}
END_TEST

/* [A7] One that is changed in place gives errors, never other bytes. */
START_TEST(refuses_an_archive_that_was_overwritten_or_cut) {
    const char *path = zip_of_text("game.zip", "a", "12345");
    assert_ok(mount_path(path));
    zip_of_text("game.zip", "a", "abcdef");
    assert_refuses("a", HTCH_BAD_DATA, "overwritten");
    void *bytes = read_whole_file(path, NULL);
    scratch_write("game.zip", bytes, 32);
    free(bytes);
    assert_refuses("a", HTCH_IO_ERROR, "cut short");
}
END_TEST

#if defined(_WIN32)

START_TEST(survives_running_out_of_descriptors) {
    skip_for_lack_of("limit on descriptors to lower");
}
END_TEST

static bool is_open(const char *path) {
    /* Windows turns this away if the file is open anywhere. */
    HANDLE file = CreateFileA(path, GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL);
    return file == INVALID_HANDLE_VALUE || !CloseHandle(file);
}

START_TEST(leaks_no_descriptor) {
    const char *path = sample_path(_i);
    const char *junk = scratch_write_text("junk", "junk");
    assert_ok(mount_and_read(path));
    assert_status(mount_path(junk), HTCH_BAD_DATA);
    ck_assert(!is_open(_i == 0 ? scratch_path("game/A.txt") : path) && !is_open(junk));
}
END_TEST

#else

static rlim_t allow_descriptors(rlim_t count) {
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    const rlim_t before = limit.rlim_cur;
    limit.rlim_cur = count;
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
    return before;
}

/* [A1] A folder that cannot be read is an error, not a fall-back. Archives need no descriptor. */
START_TEST(survives_running_out_of_descriptors) {
    const char *zip = zip_of_text("base.zip", "a.txt", "base");
    assert_ok(htch__files_mount(files, zip, &(htch_mount_desc){.at = "packed"}));
    assert_ok(htch__files_mount(files, zip, &(htch_mount_desc){.at = "loose"}));
    assert_ok(htch__files_mount(files, sample_path(0), &(htch_mount_desc){.at = "loose"}));
    const rlim_t usual = allow_descriptors(0);
    assert_status(mount_path(zip), HTCH_IO_ERROR);
    assert_refuses("loose/a.txt", HTCH_IO_ERROR, "too many open files");
    assert_reads("packed/a.txt", "base");
    allow_descriptors(usual);
    assert_reads("loose/a.txt", "first");
}
END_TEST

START_TEST(leaks_no_descriptor) {
    const char *path = sample_path(_i);
    const char *junk = scratch_write_text("junk", "junk");
    const rlim_t usual = allow_descriptors(32);
    for (int i = 0; i < 40; i++) {
        assert_ok(mount_and_read(path));
        assert_status(mount_path(junk), HTCH_BAD_DATA);
    }
    allow_descriptors(usual);
}
END_TEST

#endif

static bool count_file(const file_listing *file, void *count) {
    (void)file;
    ++*(size_t *)count;
    return true;
}

static htch_status use_everything(const char *const paths[3]) {
    const htch_limits limits = htch__default_limits();
    htch_status status = htch__files_create(&files_heap.allocator, &limits, &files);
    for (size_t i = 0; i < 3 && status == HTCH_OK; i++) {
        status = mount_and_read(paths[i]);
        status = status == HTCH_OK ? mount_path(paths[i]) : status;
    }
    if (status == HTCH_OK) {
        status = htch__files_put(files, "put", PHRASE, strlen(PHRASE));
    }
    size_t count = 0;
    if (status == HTCH_OK) {
        status = htch__files_list(files, NULL, count_file, &count);
        ck_assert_uint_eq(count, status == HTCH_OK ? 4 : 0);
    }
    file_bytes file = {0};
    if (status == HTCH_OK) {
        status = read_key("put", &file);
    }
    free_bytes(&file);
    return status;
}

/* [G5] Each allocation fails in turn, once or from then on. */
START_TEST(survives_running_out_of_memory) {
    const char *const paths[] = {sample_path(0), sample_path(1), sample_path(2)};
    htch_status status = HTCH_NO_MEMORY;
    for (size_t skipped = 0; status != HTCH_OK; skipped++) {
        htch__files_destroy(files);
        ck_assert_uint_eq(files_heap.blocks, 0);
        const size_t failures = files_heap.failures;
        test_allocator_fail(&files_heap, skipped, _i == 0 ? 1 : SIZE_MAX);
        status = use_everything(paths);
        assert_status(status, files_heap.failures > failures ? HTCH_NO_MEMORY : HTCH_OK);
    }
    ck_assert_uint_gt(files_heap.failures, 50);
}
END_TEST

void add_tests(TCase *tests) {
    use_files(tests);
    tcase_add_checked_fixture(tests, read_as_usual, NULL);
    tcase_add_loop_test(tests, goes_on_after_a_short_or_interrupted_read, 0, 3);
    tcase_add_loop_test(tests, reports_each_read_that_fails, 0, 3);
    tcase_add_test(tests, reads_an_archive_that_was_replaced_or_deleted);
    tcase_add_test(tests, refuses_an_archive_that_was_overwritten_or_cut);
    tcase_add_test(tests, survives_running_out_of_descriptors);
    tcase_add_loop_test(tests, leaks_no_descriptor, 0, 3);
    tcase_add_loop_test(tests, survives_running_out_of_memory, 0, 2);
}
