#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "files/zip/writer.h"
#include "support/files_fixture.h"
#include "support/tool.h"

#define PHRASE "to be or not to be or not to be or not to be or not to be or not to be"

static zip_writer writer;

static void start_zip(void) {
    assert_ok(htch__zip_writer_open(&writer, &files_heap.allocator, scratch_path("out.zip")));
}

static void add_text(const char *name, const char *text, bool may_deflate) {
    assert_ok(htch__zip_writer_add(&writer, name, text, strlen(text), may_deflate));
}

/* Ends the zip, has unzip test it, mounts it, and says whether it has a zip64 locator. */
static bool finish_zip(void) {
    assert_ok(htch__zip_writer_finish(&writer));
    htch__zip_writer_close(&writer);
    assert_unzip_accepts("out.zip");
    assert_ok(mount_path(scratch_path("out.zip")));
    size_t size = 0;
    uint8_t *bytes = read_whole_file(scratch_path("out.zip"), &size);
    const bool is_zip64 = memcmp(bytes + size - 42, "PK\6\7", 4) == 0;
    free(bytes);
    return is_zip64;
}

/* The second round writes zip64 from 50 bytes on, in place of 4 GiB. */
START_TEST(writes_what_others_read) {
    start_zip();
    writer.zip64_from = _i == 0 ? writer.zip64_from : 50;
    add_text("deflated", PHRASE, true);
    ck_assert_uint_lt(writer.file.size, 58 + strlen(PHRASE) / 2);
    add_text("stored", PHRASE, false);
    add_text("世界/tiny", "xy", true);
    add_text("empty", "", true);
    ck_assert_int_eq(finish_zip(), _i);
    assert_reads("deflated", PHRASE);
    assert_reads("stored", PHRASE);
    assert_reads("世界/tiny", "xy");
    assert_reads("empty", "");
}
END_TEST

START_TEST(uses_zip64_for_many_entries) {
    start_zip();
    char name[16];
    for (int i = 0; i <= UINT16_MAX; i++) {
        (void)snprintf(name, sizeof name, "%d", i);
        ck_assert(htch__zip_writer_add(&writer, name, name, strlen(name), false) == HTCH_OK);
    }
    ck_assert(finish_zip());
    assert_reads("65535", "65535");
}
END_TEST

void add_tests(TCase *tests) {
    use_files(tests);
    tcase_add_loop_test(tests, writes_what_others_read, 0, 2);
    tcase_add_test(tests, uses_zip64_for_many_entries);
}
