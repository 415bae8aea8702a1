#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "base/limits.h"
#include "os/file.h"
#include "support/files_fixture.h"

static void mount_game(void) {
    assert_ok(mount_path(scratch_path("game/")));
}

/* Twins cannot be made where the disk itself ignores case. */
static bool disk_tells_case(void) {
    scratch_write_text("probe", "");
    return access(scratch_path("PROBE"), F_OK) != 0;
}

/* [A3] Keys ignore case and normal form, and listings have the file's own spelling. */
START_TEST(finds_any_spelling) {
    scratch_write_text("game/Gfx/Cafe\xCC\x81.png", "a");
    scratch_write_text("game/sfx\\ui\\Click:1.wav", "b");
    scratch_write_text("game/.git/HEAD", "litter");
    scratch_write_text("game/Gfx/Thumbs.db", "litter");
    scratch_write_text("game/.hatchery-7-1f.tmp", "litter");
    scratch_write_text("game/empty", "");
    mount_game();
    assert_reads("gfx\\CAF\xC3\x89.PNG", "a");
    assert_reads("SFX/ui/click:1.wav", "b");
    assert_reads("empty", "");
    assert_reads("gfx/thumbs.db", "litter");
    assert_refuses("gfx", HTCH_NOT_FOUND, "is a folder");
    assert_refuses("empty/a", HTCH_NOT_FOUND, "not found");
    assert_lists(NULL, "Gfx/Cafe\xCC\x81.png empty sfx/ui/Click:1.wav");
    assert_lists("gfx/*", "Gfx/Cafe\xCC\x81.png");
    assert_lists("EMPTY", "empty");
    assert_lists(".git/HEAD", "");
}
END_TEST

/* Such a name must not drop out of a pack unnoticed. Some disks cannot hold one. */
START_TEST(reads_names_that_are_not_utf8) {
    if (mkdir(scratch_path("game/Été/caf\x82"), 0700) != 0) {
        return;
    }
    scratch_write_text("game/Été/caf\x82/men\x81", "a");
    mount_game();
    htch_status status = HTCH_NO_MEMORY;
    for (size_t skipped = 0; status != HTCH_OK; skipped++) {
        file_bytes file;
        test_allocator_fail(&files_heap, skipped, 1);
        status = read_key("été/CAFÉ/menü", &file);
        ck_assert(status == HTCH_OK || status == HTCH_NO_MEMORY);
        free_bytes(&file);
    }
    test_allocator_fail(&files_heap, 0, 0);
    assert_reads("été/CAFÉ/menü", "a");
    assert_lists(NULL, "Été/café/menü");
}
END_TEST

/* [A3] Two files that differ only in case are an error that names both. */
START_TEST(refuses_twins) {
    if (!disk_tells_case()) {
        return;
    }
    scratch_write_text("game/gfx/a", "1");
    scratch_write_text("game/Gfx/b", "2");
    for (int i = 0; i < 200; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "game/Gfx/._%d", i);
        scratch_write_text(name, "");
    }
    mount_game();
    assert_reads("gfx/a", "1");
    assert_reads("gfx/b", "2");
    const char *twin = scratch_write_text("game/Gfx/A", "3");
    assert_refuses("gfx/a", HTCH_BAD_DATA, "\"Gfx/A\" and \"gfx/a\"");
    assert_lists(NULL, "Gfx/A Gfx/b");
    ck_assert_int_eq(remove(twin), 0);
    assert_reads("gfx/a", "1");
}
END_TEST

/* [A3] Symbolic links are not followed, and the error says so. The mount itself may be one. */
START_TEST(refuses_links_and_pipes) {
    const char *secret = scratch_write_text("outside/secret", "no");
    scratch_write_text("game/a", "a");
    ck_assert_int_eq(symlink(secret, scratch_path("game/file")), 0);
    ck_assert_int_eq(symlink(scratch_path("outside"), scratch_path("game/folder")), 0);
    ck_assert_int_eq(symlink(".", scratch_path("game/loop")), 0);
    ck_assert_int_eq(symlink("game", scratch_path("shortcut")), 0);
    ck_assert_int_eq(mkfifo(scratch_path("game/pipe"), 0600), 0);
    assert_ok(mount_path(scratch_path("shortcut")));
    assert_refuses("file", HTCH_UNSUPPORTED, "symbolic link");
    assert_refuses("folder/secret", HTCH_UNSUPPORTED, "symbolic link");
    assert_refuses("pipe", HTCH_UNSUPPORTED, "pipe");
    assert_lists(NULL, "a");
    assert_lists("file", "");
    assert_status(mount_path(scratch_path("game/pipe")), HTCH_UNSUPPORTED);
}
END_TEST

START_TEST(checks_again_when_it_reads) {
    const char *path = scratch_write_text("game/a", "a");
    limit_files((htch_limits){.file_size = 3});
    mount_game();
    file_source *source = NULL;
    assert_ok(htch__files_resolve(files, "a", &source));
    file_bytes file;
    scratch_write_text("game/a", "longer");
    assert_status(htch__source_read(source, SIZE_MAX, &file), HTCH_TOO_LARGE);
    ck_assert_int_eq(remove(path), 0);
    assert_status(htch__source_read(source, SIZE_MAX, &file), HTCH_NOT_FOUND);
    ck_assert_int_eq(mkfifo(path, 0600), 0);
    assert_status(htch__source_read(source, SIZE_MAX, &file), HTCH_UNSUPPORTED);
    ck_assert_int_eq(remove(path), 0);
    ck_assert_int_eq(symlink(scratch_write_text("secret", "no"), path), 0);
    assert_status(htch__source_read(source, SIZE_MAX, &file), HTCH_UNSUPPORTED);
    htch__source_release(source);
}
END_TEST

/* [A2] A file written later is found by the next request, and a deleted one falls back. */
START_TEST(follows_the_disk) {
    assert_ok(mount_path(zip_of_text("base.zip", "new/a", "base")));
    mount_game();
    for (int i = 0; i < 50; i++) {
        uv_sleep(i % 25 == 0 ? 40 : 0); /* so that the listing is trusted in some rounds */
        assert_reads("new/a", "base");
        const char *path = scratch_write_text(i % 2 == 0 ? "game/New/A" : "game/New/a", "loose");
        assert_reads("new/a", "loose");
        ck_assert_int_eq(remove(path), 0);
    }
}
END_TEST

/* [A2] Also in a folder so large that it is not read again at each change. */
START_TEST(follows_a_growing_folder_in_linear_time) {
    enum {
        FILES = 3000
    };
    mount_game();
    char name[32];
    for (int i = 0; i < FILES; i++) {
        (void)snprintf(name, sizeof name, "game/f%d", i);
        scratch_write_text(name, "");
        (void)identity_of(name + strlen("game/"));
    }
    /* Reading it each time would allocate about three times as often. */
    ck_assert_uint_lt(files_heap.calls, (size_t)FILES * 6);
    scratch_write_text("game/LATE", "late");
    assert_reads("late", "late");
}
END_TEST

START_TEST(misses_without_reading_the_folder_again) {
    scratch_write_text("game/a", "a");
    mount_game();
    file_facts folder;
    ck_assert_int_eq(htch__file_examine(scratch_path("game"), &folder), 0);
    while (!htch__file_has_settled(&folder)) {
        uv_sleep(10);
    }
    file_source *source = NULL;
    assert_status(htch__files_resolve(files, "b", &source), HTCH_NOT_FOUND);
    const size_t calls = files_heap.calls;
    assert_status(htch__files_resolve(files, "c", &source), HTCH_NOT_FOUND);
    ck_assert_uint_eq(files_heap.calls, calls);
}
END_TEST

START_TEST(tells_versions_apart) {
    scratch_write_text("game/a", "one");
    mount_game();
    const source_identity first = identity_of("a");
    ck_assert(htch__identity_equals(identity_of("A"), first));
    ck_assert_int_eq(rename(scratch_write_text("saved", "two"), scratch_path("game/a")), 0);
    ck_assert_uint_eq(identity_of("a").origin, first.origin);
    ck_assert_uint_ne(identity_of("a").version, first.version);
}
END_TEST

START_TEST(outlives_the_working_directory_and_its_own_folder) {
    const char *path = scratch_write_text("game/a", "a");
    ck_assert_int_eq(chdir(scratch_path("")), 0);
    assert_ok(mount_path("game"));
    ck_assert_int_eq(chdir("/"), 0);
    assert_reads("a", "a");
    ck_assert_int_eq(remove(path), 0);
    ck_assert_int_eq(rmdir(scratch_path("game")), 0);
    assert_refuses("a", HTCH_NOT_FOUND, "\"game\"");
    assert_lists(NULL, "");
    scratch_write_text("game/a", "again");
    assert_reads("a", "again");
}
END_TEST

static bool count_file(const file_listing *file, void *count) {
    (void)file;
    ++*(int *)count;
    return true;
}

/* [L] The longest key is found and a longer path is not listed; a listing has a limit too. */
START_TEST(keeps_the_limits) {
    char name[KEY_MAX + 16] = "game/";
    char *key = name + strlen(name);
    for (size_t i = 0; i < KEY_MAX; i++) {
        key[i] = i % 8 == 3 ? '/' : 'a';
    }
    scratch_write_text(name, "deep");
    key[KEY_MAX] = 'b';
    scratch_write_text(name, "too deep");
    key[KEY_MAX] = '\0';
    mount_game();
    assert_reads(key, "deep");
    assert_lists(NULL, key);
    limit_files((htch_limits){.archive_entries = 100});
    mount_game();
    int count = 0;
    assert_status(htch__files_list(files, NULL, count_file, &count), HTCH_TOO_LARGE);
    ck_assert_int_eq(count, 0);
}
END_TEST

void add_tests(TCase *tests) {
    use_files(tests);
    tcase_add_test(tests, finds_any_spelling);
    tcase_add_test(tests, reads_names_that_are_not_utf8);
    tcase_add_test(tests, refuses_twins);
    tcase_add_test(tests, refuses_links_and_pipes);
    tcase_add_test(tests, checks_again_when_it_reads);
    tcase_add_test(tests, follows_the_disk);
    tcase_add_test(tests, follows_a_growing_folder_in_linear_time);
    tcase_add_test(tests, misses_without_reading_the_folder_again);
    tcase_add_test(tests, tells_versions_apart);
    tcase_add_test(tests, outlives_the_working_directory_and_its_own_folder);
    tcase_add_test(tests, keeps_the_limits);
}
