/* The formats that PhysicsFS's own archivers read. Each sample holds a.txt, which says "first". */
#include <physfs.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "base/buffer.h"
#include "base/endian.h"
#include "support/files_fixture.h"

#define ARCHIVES HATCHERY_SOURCE_DIR "/tests/data/archives/"
#define SECTOR ((size_t)2048)

static void put_number(byte_buffer *out, uint32_t number) {
    htch__write_le32(htch__buffer_extend(out, 4), number);
}

static void put_padded(byte_buffer *out, const char *text, size_t size) {
    uint8_t *bytes = htch__buffer_extend(out, size);
    memset(bytes, 0, size);
    memcpy(bytes, text, strlen(text) + 1);
}

static void build_pak_of(byte_buffer *out, const char *name) {
    htch__buffer_text(out, "PACK");
    put_number(out, 17);
    put_number(out, 64);
    htch__buffer_text(out, "first");
    put_padded(out, name, 56);
    put_number(out, 12);
    put_number(out, 5);
}

static void build_pak(byte_buffer *out) {
    build_pak_of(out, "a.txt");
}

static void build_wad(byte_buffer *out) {
    htch__buffer_text(out, "PWAD");
    put_number(out, 1);
    put_number(out, 17);
    htch__buffer_text(out, "first");
    put_number(out, 12);
    put_number(out, 5);
    put_padded(out, "A.TXT", 8);
}

static void build_grp(byte_buffer *out) {
    htch__buffer_text(out, "KenSilverman");
    put_number(out, 1);
    put_padded(out, "A.TXT", 12);
    put_number(out, 5);
    htch__buffer_text(out, "first");
}

static void write_both_ways(uint8_t *bytes, uint32_t number) {
    htch__write_le32(bytes, number);
    htch__write_be32(bytes + 4, number);
}

static void write_iso_record(uint8_t *record, uint32_t sector, uint32_t size, const char *name) {
    const size_t length = name[0] != '\0' ? strlen(name) : 1;
    record[0] = (uint8_t)(33 + length);
    write_both_ways(record + 2, sector);
    write_both_ways(record + 10, size);
    record[25] = name[0] > 1 ? 0 : 2; /* a folder */
    record[32] = (uint8_t)length;
    memcpy(record + 33, name, strlen(name) + 1);
}

static void build_iso(byte_buffer *out) {
    put_padded(out, "", 16 * SECTOR);
    put_padded(out, "\1CD001\1", SECTOR);
    put_padded(out, "\377CD001\1", SECTOR);
    put_padded(out, "", SECTOR);
    htch__buffer_text(out, "first");
    uint8_t *volume = out->bytes + 16 * SECTOR;
    write_both_ways(volume + 80, 20);
    htch__write_le32(volume + 128, 0x00080800); /* the sector's size, both ways */
    write_iso_record(volume + 156, 18, SECTOR, "");
    uint8_t *folder = out->bytes + 18 * SECTOR;
    write_iso_record(folder, 18, SECTOR, "");        /* "." */
    write_iso_record(folder + 34, 18, SECTOR, "\1"); /* ".." */
    write_iso_record(folder + 68, 19, 5, "A.TXT;1");
}

static void build_7z(byte_buffer *out) {
    size_t size = 0;
    void *bytes = read_whole_file(ARCHIVES "lzma2.7z", &size);
    htch__buffer_append(out, bytes, size);
    free(bytes);
}

static void (*const builders[])(byte_buffer *) = {build_pak, build_wad, build_grp, build_iso,
                                                  build_7z};

/* Under a misleading name, and without its last `cut` bytes. */
static const char *save_sample(int number, size_t cut) {
    byte_buffer file = {.allocator = &files_heap.allocator};
    builders[number](&file);
    const char *path = scratch_write("game.zip", file.bytes, file.size - cut);
    htch__buffer_free(&file);
    return path;
}

static void read_often(void *source) {
    for (int i = 0; i < 200; i++) {
        file_bytes file;
        if (htch__source_read(source, SIZE_MAX, &file) != HTCH_OK ||
            strcmp((const char *)file.bytes, "first") != 0) {
            abort();
        }
        free_bytes(&file);
    }
    htch__source_release(source);
}

/* [A2] A read finishes even after an unmount, here on several threads at once. */
START_TEST(reads_by_content_on_many_threads) {
    const char *path = save_sample(_i, 0);
    assert_ok(mount_path(path));
    assert_reads("A.txt", "first");
    uv_thread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        file_source *source = NULL;
        assert_ok(htch__files_resolve(files, "a.txt", &source));
        ck_assert_uint_eq(htch__source_size(source), 5);
        ck_assert_int_eq(uv_thread_create(&threads[i], read_often, source), 0);
    }
    assert_ok(htch__files_unmount(files, path));
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        ck_assert_int_eq(uv_thread_join(&threads[i]), 0);
    }
}
END_TEST

START_TEST(refuses_a_cut_archive) {
    const htch_status status = mount_path(save_sample(_i, 2));
    if (status == HTCH_OK) {
        assert_refuses("a.txt", HTCH_BAD_DATA, "cut short");
    } else {
        assert_status(status, HTCH_BAD_DATA);
        assert_mentions(htch_last_error(), "cut short");
    }
}
END_TEST

/* With no checksum, only the file's stamp can tell. */
START_TEST(refuses_an_overwritten_archive) {
    assert_ok(mount_path(save_sample(0, 0)));
    char junk[200];
    memset(junk, 'x', sizeof junk);
    scratch_write("game.zip", junk, sizeof junk);
    assert_refuses("a.txt", HTCH_IO_ERROR, "overwritten");
}
END_TEST

START_TEST(explains_a_name_that_physfs_forbids) {
    byte_buffer file = {.allocator = &files_heap.allocator};
    build_pak_of(&file, "maps\\e1m1");
    assert_ok(mount_path(scratch_write("odd.pak", file.bytes, file.size)));
    htch__buffer_free(&file);
    assert_refuses("maps/e1m1", HTCH_UNSUPPORTED, "rename");
}
END_TEST

START_TEST(reads_folders_in_a_7z) {
    assert_ok(mount_path(ARCHIVES "lzma2.7z"));
    assert_lists(NULL, "a.txt dir/B.txt empty");
    assert_reads("DIR/b.txt", "second second second second");
    assert_reads("empty", "");
}
END_TEST

START_TEST(names_what_a_7z_cannot_have) {
    assert_ok(mount_path(ARCHIVES "ppmd.7z"));
    assert_refuses("a.txt", HTCH_UNSUPPORTED, "PPMd");
    assert_status(mount_path(ARCHIVES "encrypted.7z"), HTCH_UNSUPPORTED);
    assert_mentions(htch_last_error(), "encrypted");
}
END_TEST

/* [L] The limits hold in every format. */
START_TEST(keeps_the_limits) {
    limit_files((htch_limits){.archive_entries = 2});
    assert_status(mount_path(ARCHIVES "lzma2.7z"), HTCH_TOO_LARGE);
    limit_files((htch_limits){.file_size = 5});
    assert_ok(mount_path(ARCHIVES "lzma2.7z"));
    assert_reads("a.txt", "first");
    assert_refuses("dir/b.txt", HTCH_TOO_LARGE, "limit");
}
END_TEST

/* [A1] A mod that mounted as empty would silently override nothing. */
START_TEST(refuses_names_under_a_dot) {
    byte_buffer file = {.allocator = &files_heap.allocator};
    build_pak_of(&file, "./a.txt");
    assert_status(mount_path(scratch_write("dot.pak", file.bytes, file.size)), HTCH_UNSUPPORTED);
    assert_mentions(htch_last_error(), "\"./\"");
    htch__buffer_free(&file);
}
END_TEST

static void set_time(const char *path) {
    uv_fs_t request;
    ck_assert_int_eq(uv_fs_utime(NULL, &request, path, 1e9, 1e9, NULL), 0);
    uv_fs_req_cleanup(&request);
}

/* [A7] As a copy that keeps times does it. */
START_TEST(refuses_an_archive_that_was_overwritten_with_the_same_size_and_time) {
    const char *path = save_sample(0, 0);
    set_time(path);
    assert_ok(mount_path(path));
    size_t size = 0;
    char *bytes = read_whole_file(path, &size);
    bytes[12] = 'w';
    set_time(scratch_write("game.zip", bytes, size));
    free(bytes);
    assert_refuses("a.txt", HTCH_IO_ERROR, "overwritten");
}
END_TEST

/* [A2] These change a file's times, and none of its bytes. */
START_TEST(reads_an_archive_that_was_moved_linked_locked_or_deleted) {
    const char *path = save_sample(0, 0);
    const char *other = scratch_path("other");
    assert_ok(mount_path(path));
    uv_fs_t request;
    ck_assert_int_eq(_i == 0   ? uv_fs_rename(NULL, &request, path, other, NULL)
                     : _i == 1 ? uv_fs_link(NULL, &request, path, other, NULL)
                     : _i == 2 ? uv_fs_chmod(NULL, &request, path, 0400, NULL)
                               : uv_fs_unlink(NULL, &request, path, NULL),
                     0);
    uv_fs_req_cleanup(&request);
    assert_reads("a.txt", "first");
}
END_TEST

static size_t physfs_blocks;

static void *count_malloc(PHYSFS_uint64 size) {
    physfs_blocks++;
    return malloc(size);
}

static void *count_realloc(void *memory, PHYSFS_uint64 size) {
    physfs_blocks += memory == NULL;
    return realloc(memory, size);
}

static void count_free(void *memory) {
    physfs_blocks -= memory != NULL;
    free(memory);
}

/* [G6] PhysicsFS overwrites the reason while it tries the rest of its search path. */
START_TEST(a_7z_fails_alike_over_other_mounts_and_leaks_nothing) {
    htch__files_destroy(files);
    files = NULL;
    ck_assert(PHYSFS_setAllocator(
        &(PHYSFS_Allocator){NULL, NULL, count_malloc, count_realloc, count_free}));
    limit_files((htch_limits){0});
    assert_ok(mount_path(zip_of_text("base.zip", "a.txt", "base")));
    size_t size = 0;
    uint8_t *damaged = read_whole_file(ARCHIVES "lzma2.7z", &size);
    damaged[40] ^= 1;
    size_t blocks = 0;
    for (int round = 0; round < 3; round++) {
        assert_status(mount_path(ARCHIVES "encrypted.7z"), HTCH_UNSUPPORTED);
        assert_status(mount_bytes(damaged, size - 2), HTCH_BAD_DATA);
        assert_ok(mount_path(ARCHIVES "ppmd.7z"));
        assert_refuses("a.txt", HTCH_UNSUPPORTED, "PPMd");
        assert_ok(mount_bytes(damaged, size));
        assert_refuses("a.txt", HTCH_BAD_DATA, "damaged");
        assert_ok(htch__files_unmount(files, "memory"));
        assert_ok(htch__files_unmount(files, ARCHIVES "ppmd.7z"));
        blocks = round == 0 ? physfs_blocks : blocks;
    }
    ck_assert_uint_eq(physfs_blocks, blocks);
    free(damaged);
}
END_TEST

void add_tests(TCase *tests) {
    use_files(tests);
    tcase_add_loop_test(tests, reads_by_content_on_many_threads, 0, COUNT_OF(builders));
    tcase_add_loop_test(tests, refuses_a_cut_archive, 0, COUNT_OF(builders));
    tcase_add_test(tests, refuses_an_overwritten_archive);
    tcase_add_test(tests, explains_a_name_that_physfs_forbids);
    tcase_add_test(tests, refuses_names_under_a_dot);
    tcase_add_test(tests, reads_folders_in_a_7z);
    tcase_add_test(tests, names_what_a_7z_cannot_have);
    tcase_add_test(tests, keeps_the_limits);
    tcase_add_test(tests, refuses_an_archive_that_was_overwritten_with_the_same_size_and_time);
    tcase_add_loop_test(tests, reads_an_archive_that_was_moved_linked_locked_or_deleted, 0, 4);
    tcase_add_test(tests, a_7z_fails_alike_over_other_mounts_and_leaks_nothing);
}
