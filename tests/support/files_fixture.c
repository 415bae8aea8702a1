#include "support/files_fixture.h"

#include <string.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "base/memory.h"
#include "files/key.h"

file_system *files;
test_allocator files_heap;

void limit_files(htch_limits limits) {
    const htch_limits usual = htch__default_limits();
    limits.file_size = limits.file_size != 0 ? limits.file_size : usual.file_size;
    limits.archive_entries =
        limits.archive_entries != 0 ? limits.archive_entries : usual.archive_entries;
    htch__files_destroy(files);
    assert_ok(htch__files_create(&files_heap.allocator, &limits, &files));
}

static void set_up(void) {
    test_allocator_init(&files_heap);
    limit_files((htch_limits){0});
}

static void tear_down(void) {
    htch__files_destroy(files);
    files = NULL;
    ck_assert_uint_eq(files_heap.blocks, 0);
}

void use_files(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
}

htch_status mount_path(const char *path) {
    return htch__files_mount(files, path, NULL);
}

htch_status mount_bytes(const void *bytes, size_t size) {
    return htch__files_mount(files, "memory", &(htch_mount_desc){.bytes = bytes, .size = size});
}

htch_status read_key(const char *key, file_bytes *out) {
    *out = (file_bytes){0};
    clean_key clean;
    file_source *source = NULL;
    htch_status status = htch__key_clean(key, &clean);
    if (status == HTCH_OK) {
        status = htch__files_resolve(files, clean.text, &source);
    }
    if (status == HTCH_NOT_FOUND) {
        htch__files_explain_missing(files, clean.text);
    }
    if (status == HTCH_OK) {
        status = htch__source_read(source, SIZE_MAX, out);
    }
    htch__source_release(source);
    return status;
}

void free_bytes(file_bytes *file) {
    htch__free(&files_heap.allocator, file->bytes, file->size + 1);
    *file = (file_bytes){0};
}

source_identity identity_of(const char *key) {
    file_source *source = NULL;
    assert_ok(htch__files_resolve(files, key, &source));
    const source_identity identity = htch__source_identity(source);
    htch__source_release(source);
    return identity;
}

void assert_reads(const char *key, const char *text) {
    file_bytes file;
    check_status(read_key(key, &file), HTCH_OK, key, __FILE__, __LINE__);
    ck_assert_str_eq((const char *)file.bytes, text);
    ck_assert_uint_eq(file.size, strlen(text));
    free_bytes(&file);
}

void assert_refuses(const char *key, htch_status status, const char *mention) {
    file_bytes file;
    check_status(read_key(key, &file), status, key, __FILE__, __LINE__);
    ck_assert_ptr_null(file.bytes);
    assert_mentions(htch_last_error(), mention);
}

static bool append_key(const file_listing *file, void *user) {
    byte_buffer *keys = user;
    htch__buffer_format(keys, "%s%s", keys->size > 0 ? " " : "", file->key);
    return true;
}

void assert_lists(const char *pattern, const char *keys) {
    byte_buffer listed = {.allocator = &files_heap.allocator};
    assert_ok(htch__files_list(files, pattern, append_key, &listed));
    ck_assert_str_eq(listed.size > 0 ? (const char *)listed.bytes : "", keys);
    htch__buffer_free(&listed);
}
