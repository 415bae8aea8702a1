#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "base/buffer.h"
#include "base/endian.h"
#include "codec/deflate.h"
#include "support/files_fixture.h"

#define PHRASE "to be or not to be or not to be or not to be"

static void mount_zip(zip_builder *zip) {
    assert_ok(mount_path(zip_save(zip, "test.zip")));
}

static void append_zip(byte_buffer *out, zip_builder *zip) {
    size_t size = 0;
    uint8_t *bytes = zip_finish(zip, &size);
    htch__buffer_append(out, bytes, size);
    free(bytes);
}

static void append_zip_of(byte_buffer *out, const char *name, const char *text) {
    zip_builder zip = {0};
    zip_add_text(&zip, name, text);
    append_zip(out, &zip);
}

static byte_buffer new_buffer(void) {
    return (byte_buffer){.allocator = &files_heap.allocator};
}

static void append_filler(byte_buffer *out, size_t size) {
    memset(htch__buffer_extend(out, size), 'x', size);
}

static htch_status mount_and_free(byte_buffer *file) {
    const char *path = scratch_write("test.bin", file->bytes, file->size);
    htch__buffer_free(file);
    return mount_path(path);
}

/* [A3] Of two entries with one name the last wins; two that differ only in case are an error. */
START_TEST(sorts_out_names) {
    zip_builder zip = {0};
    zip_add_text(&zip, "same", "old");
    zip_add_text(&zip, "./same", "new");
    zip_add_text(&zip, "Twin", "1");
    zip_add_text(&zip, "twin", "2");
    zip_add_text(&zip, "twin", "3");
    zip_add_text(&zip, "caf\x82\\menu", "code page 437");
    zip_add_text(&zip, "c:odd%name", "odd");
    zip_add_text(&zip, "../outside", "no");
    zip_add_text(&zip, "folder/", "");
    zip_add_text(&zip, "__MACOSX/._same", "litter");
    mount_zip(&zip);
    assert_lists(NULL, "c:odd%name café/menu same twin");
    assert_reads("same", "new");
    assert_reads("CAFÉ/menu", "code page 437");
    assert_reads("c:odd%name", "odd");
    assert_refuses("TWIN", HTCH_BAD_DATA, "\"Twin\" and \"twin\"");
    assert_refuses("outside", HTCH_NOT_FOUND, "test.zip");
}
END_TEST

START_TEST(believes_a_unicode_path_only_for_its_own_name) {
    uint8_t field[] = {0x75, 0x70, 8, 0, 1, 0, 0, 0, 0, 0xE4, 0xB8, 0x96};
    htch__write_le32(field + 5, htch__crc32(0, "_", 1));
    zip_builder zip = {0};
    zip_add(&zip, &(zip_item){.name = "_", .extra = field, .extra_size = sizeof field});
    zip_add(&zip, &(zip_item){.name = "renamed", .extra = field, .extra_size = sizeof field});
    mount_zip(&zip);
    assert_lists(NULL, "renamed 世");
}
END_TEST

/* [A3] Symbolic links are not followed, and the error says so. */
START_TEST(does_not_follow_links) {
    zip_builder zip = {0};
    zip_add_text(&zip, "real/a", "a");
    zip_add(&zip, &(zip_item){.name = "link", .bytes = "real", .size = 4, .unix_mode = 0120777});
    mount_zip(&zip);
    assert_refuses("link", HTCH_UNSUPPORTED, "symbolic link");
    assert_refuses("link/a", HTCH_UNSUPPORTED, "symbolic link");
    assert_lists(NULL, "real/a");
}
END_TEST

/* [A7] Bytes are right, or there is an error; [L] and a bomb costs no memory. */
START_TEST(refuses_odd_entries) {
    static const struct {
        zip_item item;
        htch_status status;
        const char *mention;
    } cases[] = {
        {{.flags = 1}, HTCH_UNSUPPORTED, "encrypted"},
        {{.method = 99}, HTCH_UNSUPPORTED, "AES"},
        {{.method = 9}, HTCH_UNSUPPORTED, "Deflate64"},
        {{.method = 14}, HTCH_UNSUPPORTED, "LZMA"},
        {{.method = 4000}, HTCH_UNSUPPORTED, "4000"},
        {{.claimed_size = 5}, HTCH_BAD_DATA, "size"},
        {{.claimed_size = 5, .deflated = true}, HTCH_BAD_DATA, "damaged"},
        {{.claimed_size = 500, .deflated = true}, HTCH_BAD_DATA, "damaged"},
        {{.claimed_size = 1000000000, .deflated = true}, HTCH_BAD_DATA, "size"},
        {{.claimed_size = 2000000000, .deflated = true}, HTCH_TOO_LARGE, "limit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        zip_item item = cases[i].item;
        item.name = "a";
        item.bytes = PHRASE;
        item.size = strlen(PHRASE);
        zip_builder zip = {0};
        zip_add(&zip, &item);
        mount_zip(&zip);
        assert_refuses("a", cases[i].status, cases[i].mention);
    }
    ck_assert_uint_lt(files_heap.peak_bytes, 1000000);
}
END_TEST

/* [A7] No damaged byte, anywhere, gives wrong bytes. */
START_TEST(never_misreads_a_damaged_zip) {
    zip_builder zip = {0};
    zip_add(&zip,
            &(zip_item){.name = "a", .bytes = PHRASE, .size = strlen(PHRASE), .deflated = _i});
    size_t size = 0;
    uint8_t *bytes = zip_finish(&zip, &size);
    size_t refused = 0;
    for (size_t bit = 0; bit < size * 8; bit++) {
        bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
        file_bytes file = {0};
        const bool is_mounted = mount_bytes(bytes, size) == HTCH_OK;
        if (is_mounted && read_key("a", &file) == HTCH_OK) {
            ck_assert_str_eq((const char *)file.bytes, PHRASE);
        } else {
            refused++;
        }
        free_bytes(&file);
        ck_assert(!is_mounted || htch__files_unmount(files, "memory") == HTCH_OK);
        bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }
    ck_assert_uint_gt(refused, 200);
    free(bytes);
}
END_TEST

START_TEST(finds_a_zip_among_other_bytes) {
    static const size_t sizes[] = {1, 16359, 16360, 16361, 16362, 16363, 16364, 16365, 200000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        byte_buffer file = new_buffer();
        append_filler(&file, sizes[i]);
        append_zip_of(&file, "a", PHRASE);
        append_filler(&file, sizes[i]);
        assert_ok(mount_and_free(&file));
        assert_reads("a", PHRASE);
    }
}
END_TEST

START_TEST(is_not_fooled_by_a_comment) {
    byte_buffer file = new_buffer();
    append_zip_of(&file, "a", PHRASE);
    const size_t end = file.size;
    htch__buffer_text(&file, "see ");
    append_zip_of(&file, "inner", "no");
    append_zip(&file, &(zip_builder){0});
    file.bytes[end - 2] = (uint8_t)(file.size - end);
    assert_ok(mount_and_free(&file));
    assert_lists(NULL, "a");
}
END_TEST

/* Wherever the outer zip is cut, the inner one must not be mounted in its place. */
START_TEST(refuses_a_cut_zip_that_holds_a_zip) {
    byte_buffer inner = new_buffer();
    append_zip_of(&inner, "inner", PHRASE);
    zip_builder zip = {0};
    zip_add(&zip, &(zip_item){.name = "in.zip", .bytes = inner.bytes, .size = inner.size});
    zip_add_text(&zip, "last", PHRASE);
    byte_buffer outer = new_buffer();
    htch__buffer_text(&outer, _i == 0 ? "" : "MZ a program");
    append_zip(&outer, &zip);
    for (size_t size = 0; size < outer.size; size++) {
        assert_status(mount_bytes(outer.bytes, size), HTCH_BAD_DATA);
    }
    assert_mentions(htch_last_error(), "cut short");
    assert_ok(mount_and_free(&outer));
    assert_lists(NULL, "in.zip last");
    htch__buffer_free(&inner);
}
END_TEST

/* The stock zip archiver aborts on this one, so it must never see it, in any wrapping. */
START_TEST(keeps_a_damaged_zip_from_the_stock_archiver) {
    static const char *const marks[] = {
        "", "PACK", "IWAD", "KenSilverman", "DHF", "DMVL", "7z\xBC\xAF\x27\x1C"};
    size_t size = 0;
    void *bytes =
        read_whole_file(HATCHERY_SOURCE_DIR "/tests/fuzz/seeds/zip/false-zip64-end", &size);
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        memcpy(bytes, marks[i], strlen(marks[i]));
        ck_assert(mount_bytes(bytes, size) != HTCH_OK);
    }
    free(bytes);
}
END_TEST

START_TEST(refuses_split_zips) {
    byte_buffer last = new_buffer();
    append_zip_of(&last, "a", PHRASE);
    last.bytes[last.size - 18] = 2;
    assert_status(mount_and_free(&last), HTCH_UNSUPPORTED);
    assert_mentions(htch_last_error(), "split");
    assert_status(mount_bytes("PK\7\10PK\3\4 and so on", 18), HTCH_UNSUPPORTED);
    assert_mentions(htch_last_error(), "split");
}
END_TEST

/* Each holds a zip, as a real one might. */
START_TEST(names_the_kinds_that_it_does_not_read) {
    static const struct {
        size_t offset;
        const char *mark, *name;
    } cases[] = {
        {0, "Rar!\x1A\x07", "RAR"}, {257, "ustar", "tar"},           {0, "\x1F\x8B\x08", "gzip"},
        {0, "GDPC", "Godot"},       {0, "\x28\xB5\x2F\xFD", "zstd"}, {0, "BZh91AY&SY", "bzip2"},
        {0, "UnityWeb", "Unity"},   {0, "\xED\xAB\xEE\xDB", "RPM"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        byte_buffer file = new_buffer();
        append_filler(&file, cases[i].offset);
        htch__buffer_text(&file, cases[i].mark);
        append_zip_of(&file, "a", PHRASE);
        assert_status(mount_and_free(&file), HTCH_UNSUPPORTED);
        assert_mentions(htch_last_error(), cases[i].name);
    }
    assert_status(mount_bytes("\xFD\x37zXZ\0..", 8), HTCH_UNSUPPORTED);
    assert_mentions(htch_last_error(), "xz");
    assert_status(mount_bytes("....\xE1\x12\x6F\x5A....", 12), HTCH_UNSUPPORTED);
    assert_mentions(htch_last_error(), "Unreal");
}
END_TEST

START_TEST(names_what_is_no_archive) {
    static const char *const cases[][2] = {
        {"", "empty"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "LFS"},
        {"some notes", "not an archive"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_status(mount_path(scratch_write_text("game.zip", cases[i][0])), HTCH_BAD_DATA);
        assert_mentions(htch_last_error(), "game.zip");
        assert_mentions(htch_last_error(), cases[i][1]);
    }
    static const uint8_t zeros[40000];
    assert_status(mount_bytes(zeros, sizeof zeros), HTCH_BAD_DATA);
}
END_TEST

/* [L] Entries in one mount. More than 65,535 need zip64. */
START_TEST(counts_entries) {
    zip_builder zip = {0};
    char name[16];
    for (int i = 0; i < 66000; i++) {
        (void)snprintf(name, sizeof name, "%d/%d", i % 10, i);
        zip_add(&zip, &(zip_item){.name = name, .bytes = name, .size = strlen(name)});
    }
    const char *path = zip_save(&zip, "many.zip");
    limit_files((htch_limits){.archive_entries = 65999});
    assert_status(mount_path(path), HTCH_TOO_LARGE);
    ck_assert_uint_lt(files_heap.peak_bytes, 100000);
    limit_files((htch_limits){.archive_entries = 66000});
    assert_ok(mount_path(path));
    assert_reads("9/65999", "9/65999");
}
END_TEST

START_TEST(tells_a_tar_by_its_sum) {
    char header[512] = "PACK";
    memcpy(header + 148, "001037", 7); /* the name and eight spaces */
    byte_buffer file = new_buffer();
    htch__buffer_append(&file, header, sizeof header);
    append_zip_of(&file, "a", PHRASE);
    assert_status(mount_and_free(&file), HTCH_UNSUPPORTED);
    assert_mentions(htch_last_error(), "tar");
}
END_TEST

/* [G6] The encoding cannot be known, so each way in which the garbling shows names it. */
START_TEST(names_the_cause_of_garbled_names) {
    static const char *const pairs[][3] = {
        {"\x83\x41.png", "\x83\x61.png", "âa.png"}, /* Shift-JIS, told apart by a "case" */
        {"\x95\x5C\\a",
         "\x95\x5C"
         "a",
         "ò/a"},                                          /* Shift-JIS, with a "backslash" */
        {"\xB4\xE4\xCC\xEC", "\xB4\xE5\xCC\xEC", "┤σ╠∞"}, /* GBK */
    };
    zip_builder zip = {0};
    zip_add_text(&zip, pairs[_i][0], "one");
    zip_add_text(&zip, pairs[_i][1], "two");
    zip_add_text(&zip, "\x95\x5C.txt", "three");
    zip_add_text(&zip, "plain", "plain");
    mount_zip(&zip);
    file_news news;
    ck_assert(htch__files_take_news(files, &news) && news.kind == NEWS_WARNING);
    assert_mentions(news.text, "GBK or Shift-JIS");
    assert_refuses(pairs[_i][2], HTCH_BAD_DATA, "GBK or Shift-JIS");
    assert_refuses("表.txt", HTCH_NOT_FOUND, "GBK or Shift-JIS");
    assert_reads("plain", "plain");
}
END_TEST

START_TEST(takes_western_names_without_a_warning) {
    assert_ok(mount_path(zip_of_text("old.zip",
                                     "Gr\x94\xE1"
                                     "e/caf\x82",
                                     "a")));
    assert_reads("größe/café", "a");
    ck_assert(!htch__files_have_news(files));
}
END_TEST

/* Some tools let the offsets wrap round. The file is sparse, so it takes no room. */
START_TEST(names_a_large_zip_without_zip64) {
    byte_buffer zip = new_buffer();
    append_zip_of(&zip, "a", PHRASE);
    const char *path = scratch_write("large.zip", zip.bytes, 40);
    uv_fs_t request;
    const int descriptor = uv_fs_open(NULL, &request, path, UV_FS_O_WRONLY, 0, NULL);
    uv_fs_req_cleanup(&request);
    const uv_buf_t rest = uv_buf_init((char *)zip.bytes + 40, (unsigned)zip.size - 40);
    const int64_t offset = (INT64_C(1) << 32) + 40;
    ck_assert_int_eq(uv_fs_write(NULL, &request, descriptor, &rest, 1, offset, NULL), rest.len);
    ck_assert_int_eq(uv_fs_close(NULL, &request, descriptor, NULL), 0);
    htch__buffer_free(&zip);
    assert_status(mount_path(path), HTCH_UNSUPPORTED);
    assert_mentions(htch_last_error(), "4 GiB but is not zip64");
}
END_TEST

void add_tests(TCase *tests) {
    use_files(tests);
    tcase_add_test(tests, sorts_out_names);
    tcase_add_test(tests, believes_a_unicode_path_only_for_its_own_name);
    tcase_add_test(tests, does_not_follow_links);
    tcase_add_test(tests, refuses_odd_entries);
    tcase_add_loop_test(tests, never_misreads_a_damaged_zip, 0, 2);
    tcase_add_test(tests, finds_a_zip_among_other_bytes);
    tcase_add_test(tests, is_not_fooled_by_a_comment);
    tcase_add_loop_test(tests, refuses_a_cut_zip_that_holds_a_zip, 0, 2);
    tcase_add_test(tests, keeps_a_damaged_zip_from_the_stock_archiver);
    tcase_add_test(tests, refuses_split_zips);
    tcase_add_test(tests, names_the_kinds_that_it_does_not_read);
    tcase_add_test(tests, tells_a_tar_by_its_sum);
    tcase_add_test(tests, names_what_is_no_archive);
    tcase_add_test(tests, counts_entries);
    tcase_add_loop_test(tests, names_the_cause_of_garbled_names, 0, 3);
    tcase_add_test(tests, takes_western_names_without_a_warning);
    tcase_add_test(tests, names_a_large_zip_without_zip64);
}
