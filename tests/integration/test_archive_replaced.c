/* Each way in which a build replaces an archive that a running game has mounted. They are the
 * system's own calls, as a build script makes them, so on Windows an open file is in their way. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "base/memory.h"
#include "os/file.h"
#include "support/assets_fixture.h"
#include "support/load_checks.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

#define GAME_ZIP "out/game.zip"

static const char *save_archive(const char *name, const char *text) {
    zip_builder zip = {0};
    zip_add_text(&zip, "a.note", text);
    zip_add_text(&zip, "music.ogg", text);
    return zip_save(&zip, name);
}

/* Windows refuses these for the moment in which the game looks at the file, as it does for a virus
 * scanner's look, so builds there try again. */
static void rename_patiently(const char *from, const char *to) {
    int error = htch__file_rename(from, to);
    for (int tries = 0; error != 0 && tries < 100; tries++) {
        uv_sleep(50);
        error = htch__file_rename(from, to);
    }
    ck_assert_msg(error == 0, "cannot rename to %s: %s", to, uv_strerror(error));
}

static void rename_over(const char *text) {
    rename_patiently(save_archive("out/new.tmp", text), scratch_path(GAME_ZIP));
}

static void move_aside(const char *text) {
    rename_patiently(scratch_path(GAME_ZIP), scratch_path("out/game.bak"));
    rename_over(text);
}

static void delete_and_create(const char *text) {
    ck_assert_int_eq(htch__file_delete(scratch_path(GAME_ZIP)), 0);
    rename_over(text);
}

static void overwrite(const char *text) {
    save_archive(GAME_ZIP, text);
}

static void (*const builds[])(const char *text) = {rename_over, move_aside, delete_and_create,
                                                   overwrite};

static void update_until_text(htch_asset asset, const char *text) {
    while (strcmp(fixture_text(asset), text) != 0) {
        fixture_update_until(&fixture.reloads, fixture.reloads + 1);
    }
}

static htch_asset start_watching_game(void) {
    fixture_start((htch_assets_desc){.watch = true});
    assert_ok(htch_mount(fixture.assets, save_archive(GAME_ZIP, "first"), NULL));
    return fixture_load("a.note");
}

/* [A9] */
START_TEST(a_watched_archive_is_replaced_again_and_again) {
    const htch_asset note = start_watching_game();
    const char *const texts[] = {"the second", "and the third"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        builds[_i](texts[i]);
        update_until_text(note, texts[i]);
        assert_key_holds(fixture.assets, "music.ogg", texts[i]);
    }
}
END_TEST

/* [A9] */
START_TEST(a_broken_build_leaves_the_old_archive_readable) {
    (void)start_watching_game();
    rename_patiently(scratch_write_text("out/new.tmp", "PK\3\4 and no more"),
                     scratch_path(GAME_ZIP));
    fixture_update_until(&fixture.logs, 1);
    assert_mentions(fixture.log, "its old contents stay");
    assert_key_holds(fixture.assets, "music.ogg", "first");
}
END_TEST

#if defined(_WIN32)
START_TEST(the_copy_lasts_only_as_long_as_the_mount) {
    scratch_write_text("temp/other", "");
    ck_assert_int_eq(uv_os_setenv("TMP", scratch_path("temp")), 0);
    const htch_asset note = start_watching_game();
    ck_assert_uint_eq(count_files("temp"), 2);
    rename_over("the second");
    update_until_text(note, "the second");
    assert_ok(htch_unmount(fixture.assets, scratch_path(GAME_ZIP)));
    fixture_wait();
    ck_assert_uint_eq(count_files("temp"), 1);
}
END_TEST

START_TEST(nothing_is_copied_without_watch) {
    scratch_write_text("temp/other", "");
    ck_assert_int_eq(uv_os_setenv("TMP", scratch_path("temp")), 0);
    fixture_start((htch_assets_desc){0});
    assert_ok(htch_mount(fixture.assets, save_archive(GAME_ZIP, "first"), NULL));
    move_aside("the second");
    assert_key_holds(fixture.assets, "music.ogg", "first");
    assert_ok(htch_assets_refresh(fixture.assets));
    assert_key_holds(fixture.assets, "music.ogg", "the second");
    ck_assert_uint_eq(count_files("temp"), 1);
}
END_TEST

START_TEST(an_archive_that_cannot_be_copied_is_read_in_place) {
    ck_assert_int_eq(uv_os_setenv("TMP", scratch_path("no such folder")), 0);
    const htch_asset note = start_watching_game();
    fixture_update_until(&fixture.logs, 1);
    assert_mentions(fixture.log, "game.zip\" stays open");
    assert_mentions(fixture.log, "cannot copy it to the temporary folder");
    move_aside("the second");
    update_until_text(note, "the second");
}
END_TEST
#endif

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_loop_test(tests, a_watched_archive_is_replaced_again_and_again, 0, COUNT_OF(builds));
    tcase_add_test(tests, a_broken_build_leaves_the_old_archive_readable);
#if defined(_WIN32)
    tcase_add_test(tests, the_copy_lasts_only_as_long_as_the_mount);
    tcase_add_test(tests, nothing_is_copied_without_watch);
    tcase_add_test(tests, an_archive_that_cannot_be_copied_is_read_in_place);
#endif
}
