/* Archives as real tools write them, against the table that comes with them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec/deflate.h"
#include "codec/text/unicode.h"
#include "support/files_fixture.h"

enum {
    ARCHIVE,
    NAME,
    NAME_IN_HEX,
    TYPE,
    SIZE,
    CRC,
    METHOD,
    FLAGS,
    LISTED_BY,
    CHECKED_BY,
    COLUMNS,
};

/* Ends the row's cells in place, and returns the next row. */
static char *split_row(char *text, const char *row[COLUMNS]) {
    for (size_t i = 0; i < COLUMNS; i++) {
        row[i] = text;
        text += strcspn(text, "\t\n");
        ck_assert(*text != '\0');
        *text++ = '\0';
    }
    return text;
}

static void append_key(byte_buffer *key, const char *const *row) {
    /* The table has only the stored name, which this archive's Unicode path field replaces. */
    if (strstr(row[ARCHIVE], "unicode-path") != NULL) {
        htch__buffer_text(key, "七个房间.txt");
        return;
    }
    char name[256];
    size_t length = 0;
    for (const char *hex = row[NAME_IN_HEX]; *hex != '\0'; hex += 2) {
        name[length++] = (char)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    }
    if (length == 0) {
        htch__buffer_text(key, row[NAME]);
    } else if (htch__utf8_is_valid(name, length)) {
        htch__buffer_append(key, name, length);
    } else {
        htch__cp437_append(key, name, length);
    }
}

/* What the error must name, or NULL if the entry must be read. */
static const char *refusal_of(const char *const *row) {
    static const char *const methods[][2] = {
        {"12", "bzip2"},    {"14", "LZMA"},         {"93", "zstd"},
        {"BZip2", "BZip2"}, {"Deflate", "Deflate"}, {"PPMD", "PPMd"},
    };
    if (strcmp(row[TYPE], "symlink") == 0) {
        return "symbolic link";
    }
    if ((strtoul(row[FLAGS], NULL, 16) & 1) != 0) {
        return "encrypted";
    }
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (strncmp(row[METHOD], methods[i][0], strlen(methods[i][0])) == 0) {
            return methods[i][1];
        }
    }
    return NULL;
}

static void check_entry(const char *const *row, const char *key) {
    if (strcmp(row[TYPE], "dir") == 0) {
        /* One archive has a file and a folder of the same name. */
        if (strstr(row[ARCHIVE], "dupdir") == NULL) {
            assert_lists(key, "");
        }
    } else if (refusal_of(row) != NULL) {
        assert_refuses(key, HTCH_UNSUPPORTED, refusal_of(row));
    } else {
        file_bytes file;
        check_status(read_key(key, &file), HTCH_OK, row[ARCHIVE], __FILE__, __LINE__);
        ck_assert_uint_eq(file.size, strtoul(row[SIZE], NULL, 10));
        ck_assert_uint_eq(htch__crc32(0, file.bytes, file.size), strtoul(row[CRC], NULL, 16));
        free_bytes(&file);
    }
}

/* [A7] Each entry has the right bytes, or an error that names the reason. */
START_TEST(reads_every_entry) {
    const char *folder = corpus_path("zips");
    if (folder == NULL) {
        return;
    }
    char *table = read_whole_file(corpus_path("zips/expected.tsv"), NULL);
    const char *row[COLUMNS];
    size_t count = 0;
    for (char *rest = split_row(table, row); *rest != '\0'; count++) {
        rest = split_row(rest, row);
        char path[4096];
        (void)snprintf(path, sizeof path, "%s/%s", folder, row[ARCHIVE]);
        assert_ok(mount_path(path));
        byte_buffer key = {.allocator = &files_heap.allocator};
        append_key(&key, row);
        check_entry(row, (const char *)key.bytes);
        htch__buffer_free(&key);
        assert_ok(htch__files_unmount(files, path));
    }
    ck_assert_uint_gt(count, 100);
    free(table);
    assert_ok(mount_path(corpus_path("zips/yauzl/empty.zip")));
    assert_lists(NULL, "");
}
END_TEST

void add_tests(TCase *tests) {
    use_files(tests);
    tcase_add_test(tests, reads_every_entry);
}
