/* Paths as people have them, on Windows above all: any letters, any length, either slash. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "os/file.h"
#include "support/assets_fixture.h"
#include "support/load_checks.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

#define PATH_CAPACITY 1024
#define LONG_NAME "a folder whose name is as long as those that build machines like to make"

/* The second is past the 260 characters that Windows takes as they are. */
static const char *const places[] = {
    "Zoë/игра 世界 🎮",
    LONG_NAME "/" LONG_NAME "/" LONG_NAME "/" LONG_NAME,
};

static const char *in_place(int place, const char *name) {
    static char path[PATH_CAPACITY];
    (void)snprintf(path, sizeof path, "%s/%s", places[place], name);
    return path;
}

static void update_until_text(htch_asset asset, const char *text) {
    while (strcmp(fixture_text(asset), text) != 0) {
        fixture_update_until(&fixture.reloads, fixture.reloads + 1);
    }
}

/* [A9] */
START_TEST(a_folder_is_read_and_watched_anywhere) {
    fixture_start((htch_assets_desc){.watch = true});
    scratch_write_text(in_place(_i, "game/Été/a.txt"), "old");
    assert_ok(htch_mount(fixture.assets, scratch_path(in_place(_i, "game")), NULL));
    assert_keys_listed(fixture.assets, NULL, "Été/a.txt");
    const htch_asset asset = fixture_load("été/a.txt");
    scratch_write_text(in_place(_i, "game/Été/a.txt"), "newer");
    update_until_text(asset, "newer");
    ck_assert_str_eq(fixture.log, "");
}
END_TEST

/* [A9] The second pack replaces an archive that is open. */
START_TEST(an_archive_is_packed_and_replaced_anywhere) {
    const char *path = scratch_path(in_place(_i, "out/jeu é.zip"));
    htch_assets *builder = NULL;
    assert_ok(htch_assets_create(NULL, &builder));
    assert_ok(htch_put(builder, "a.txt", "old", 3));
    assert_ok(htch_pack(builder, path, NULL));
    fixture_start((htch_assets_desc){.watch = true});
    assert_ok(htch_mount(fixture.assets, path, NULL));
    const htch_asset asset = fixture_load("a.txt");

    assert_ok(htch_put(builder, "a.txt", "newer", 5));
    assert_ok(htch_pack(builder, path, NULL));
    assert_ok(htch_assets_destroy(builder));
    update_until_text(asset, "newer");
}
END_TEST

/* [A3] Windows would find the file under each of these names. */
START_TEST(a_file_has_the_same_names_everywhere) {
    fixture_start((htch_assets_desc){0});
    scratch_write_text("game/Ship of the line.txt", "ship");
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
    static const char *const aliases[] = {"ship of the line.txt.", "ship of the line.txt::$DATA",
                                          "SHIPOF~1.TXT", "nul", "con"};
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++) {
        assert_key_fails(fixture.assets, aliases[i], HTCH_NOT_FOUND, "not found");
    }
    assert_keys_listed(fixture.assets, NULL, "Ship of the line.txt");
}
END_TEST

/* [A9] Windows tells a watcher of reads too. */
START_TEST(a_read_is_no_edit) {
    fixture_start((htch_assets_desc){.watch = true});
    const char *path = scratch_write_text("game/read.txt", "same");
    const char *archive = zip_of_text("mod.zip", "packed.txt", "same");
    scratch_write_text("game/saved.txt", "old");
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
    assert_ok(htch_mount(fixture.assets, archive, NULL));
    (void)fixture_load("read.txt");
    (void)fixture_load("packed.txt");
    const htch_asset saved = fixture_load("saved.txt");

    free(read_whole_file(path, NULL));
    free(read_whole_file(archive, NULL));
    /* What the reads set off is over before the second of two saves arrives. */
    scratch_write_text("game/saved.txt", "newer");
    update_until_text(saved, "newer");
    scratch_write_text("game/saved.txt", "the newest");
    update_until_text(saved, "the newest");
    ck_assert_uint_eq(fixture.reloads, 2);
    ck_assert_str_eq(fixture.log, "");
}
END_TEST

#if defined(_WIN32)

/* The scratch folder is C:\...\NAME, and the working directory for the length of the test. */
START_TEST(every_form_of_a_path_leads_to_the_file) {
    const char *archive = zip_of_text("sub/game.zip", "a", "a");
    const char *root = scratch_path("");
    ck_assert_int_eq(root[1], ':');
    char forms[7][PATH_CAPACITY] = {"sub\\game.zip", ".\\sub/..\\SUB\\\\game.zip"};
    (void)snprintf(forms[2], PATH_CAPACITY, "%s\\sub\\game.zip", root);
    (void)snprintf(forms[3], PATH_CAPACITY, "\\\\?\\%s\\sub\\game.zip", root);
    (void)snprintf(forms[4], PATH_CAPACITY, "%c:sub\\game.zip", root[0]);
    (void)snprintf(forms[5], PATH_CAPACITY, "%s\\sub\\game.zip", root + 2);
    (void)snprintf(forms[6], PATH_CAPACITY, "%s", archive);
    htch__use_slashes(forms[6]);
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        fixture_start((htch_assets_desc){0});
        ck_assert_int_eq(uv_chdir(root), 0);
        assert_ok(htch_mount(fixture.assets, forms[i], NULL));
        ck_assert_int_eq(uv_chdir(HATCHERY_SOURCE_DIR), 0);
        assert_ok(htch_assets_refresh(fixture.assets));
        assert_key_holds(fixture.assets, "a", "a");
        ck_assert_str_eq(fixture.log, "");
    }
}
END_TEST

/* Wine lets anyone write there. */
static bool move_to_top_of_drive(const char *from, const char *to) {
    const bool is_moved = scratch_rename(from, to) == 0;
    if (!is_moved) {
        skip_for_lack_of("drive whose top this user may write to");
    }
    return is_moved;
}

/* [A9] "C:" alone would be the working directory. */
START_TEST(an_archive_at_the_top_of_a_drive_is_watched) {
    char path[64];
    (void)snprintf(path, sizeof path, "%c:\\hatchery-test-%d.zip", scratch_path("")[0],
                   (int)uv_os_getpid());
    if (!move_to_top_of_drive(zip_of_text("game.zip", "a.txt", "old"), path)) {
        return;
    }
    ck_assert_int_eq(uv_chdir(scratch_path("")), 0);
    fixture_start((htch_assets_desc){.watch = true});
    assert_ok(htch_mount(fixture.assets, path, NULL));
    const htch_asset asset = fixture_load("a.txt");
    ck_assert(move_to_top_of_drive(zip_of_text("game.zip", "a.txt", "newer"), path));
    update_until_text(asset, "newer");
    ck_assert_str_eq(fixture.log, "");
    ck_assert(uv_chdir(HATCHERY_SOURCE_DIR) == 0 && scratch_remove(path) == 0);
}
END_TEST

/* [A9] Many programs let nobody read a file while they save it. */
START_TEST(an_editor_may_lock_the_file_that_it_saves) {
    fixture_start((htch_assets_desc){.watch = true});
    const char *path = scratch_write_text("game/a.txt", "old");
    scratch_write_text("game/b.txt", "old");
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
    const htch_asset locked = fixture_load("a.txt");
    const htch_asset other = fixture_load("b.txt");
    HANDLE file = CreateFileA(path, GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
    DWORD written = 0;
    ck_assert(WriteFile(file, "half", 4, &written, NULL) && FlushFileBuffers(file));
    scratch_write_text("game/b.txt", "later");
    update_until_text(other, "later");
    ck_assert(WriteFile(file, " and half", 9, &written, NULL) && CloseHandle(file));
    update_until_text(locked, "half and half");
    ck_assert_str_eq(fixture.log, "");
}
END_TEST

START_TEST(a_pack_says_when_another_program_holds_its_output) {
    fixture_start((htch_assets_desc){0});
    fixture_put("a", "a");
    const char *path = scratch_write_text("out/game.zip", "old");
    FILE *holder = fopen(path, "rb");
    assert_status(htch_pack(fixture.assets, path, NULL), HTCH_IO_ERROR);
    assert_mentions(htch_last_error(), "another program has it open");
    ck_assert_int_eq(fclose(holder), 0);
    assert_ok(htch_mount(fixture.assets, scratch_path("out"), NULL));
    assert_key_holds(fixture.assets, "game.zip", "old");
}
END_TEST

#endif

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_loop_test(tests, a_folder_is_read_and_watched_anywhere, 0, 2);
    tcase_add_loop_test(tests, an_archive_is_packed_and_replaced_anywhere, 0, 2);
    tcase_add_test(tests, a_file_has_the_same_names_everywhere);
    tcase_add_test(tests, a_read_is_no_edit);
#if defined(_WIN32)
    tcase_add_test(tests, every_form_of_a_path_leads_to_the_file);
    tcase_add_test(tests, an_archive_at_the_top_of_a_drive_is_watched);
    tcase_add_test(tests, an_editor_may_lock_the_file_that_it_saves);
    tcase_add_test(tests, a_pack_says_when_another_program_holds_its_output);
#endif
}
