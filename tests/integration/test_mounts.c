#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/load_checks.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

#define EVERYDAY HATCHERY_SOURCE_DIR "/tests/data/everyday/"
#define SHIP_PIXELS 0x12fdaaa3

static htch_assets *assets;

static void set_up(void) {
    assert_ok(htch_assets_create(NULL, &assets));
}

static void tear_down(void) {
    assert_ok(htch_assets_destroy(assets));
}

/* [A1] A later mount overrides an earlier one, and a put, which copies, overrides all. */
START_TEST(the_latest_mount_wins) {
    char put[] = "put";
    assert_ok(htch_put(assets, "c", put, strlen(put)));
    put[0] = 'x';
    zip_builder base = {0};
    zip_add_text(&base, "a", "base");
    zip_add_text(&base, "b", "base");
    scratch_write_text("mod/B", "mod");
    scratch_write_text("mod/c", "mod");
    assert_ok(htch_mount(assets, zip_save(&base, "base.zip"), NULL));
    assert_ok(htch_mount(assets, scratch_path("mod"), NULL));
    assert_key_holds(assets, "a", "base");
    assert_key_holds(assets, "b", "mod");
    assert_key_holds(assets, "c", "put");
    assert_keys_listed(assets, NULL, "B a c");
}
END_TEST

/* [A1] A damaged file in a later mount is an error, [A7] found by its CRC, [G6] and named. */
START_TEST(a_damaged_file_does_not_fall_back) {
    assert_ok(htch_mount(assets, zip_of_text("base.zip", "a.txt", "base"), NULL));
    assert_ok(htch_mount(assets, EVERYDAY "bit-flip.zip", NULL));
    assert_key_fails(assets, "a.txt", HTCH_BAD_DATA, "CRC");
    assert_mentions(htch_last_error(), "bit-flip.zip");
    assert_mentions(htch_last_error(), "a.txt");
}
END_TEST

static void keep_asset(const htch_load_event *event, void *asset) {
    assert_ok(event->status);
    *(htch_asset *)asset = event->asset;
}

/* [A2] A read finishes after an unmount. Later requests read afresh; holders keep the old asset. */
START_TEST(a_source_is_chosen_when_it_is_asked_for) {
    const char *mod = zip_of_text("mod.zip", "a", "mod");
    assert_ok(htch_mount(assets, zip_of_text("base.zip", "a", "base"), NULL));
    assert_ok(htch_mount(assets, mod, NULL));
    htch_asset old = {0};
    const htch_load_desc load = {.on_complete = keep_asset, .user = &old};
    assert_ok(htch_load_async(assets, "a", &load, NULL));
    assert_ok(htch_unmount(assets, mod));
    ck_assert_int_eq(scratch_remove(mod), 0);
    assert_ok(htch_assets_wait(assets, HTCH_FOREVER));
    assert_key_holds(assets, "a", "base");
    assert_ok(htch_put(assets, "a", "put", 3));
    assert_key_holds(assets, "a", "put");
    ck_assert_str_eq(htch_asset_bytes(assets, old, NULL), "mod");
    assert_ok(htch_asset_release(assets, old));
}
END_TEST

/* [A2] A file written later is found by the next request, without `watch`. */
START_TEST(a_file_written_later_is_found) {
    assert_ok(htch_mount(assets, scratch_path("game/"), NULL));
    assert_key_fails(assets, "saves/one", HTCH_NOT_FOUND, "game");
    scratch_write_text("game/Saves/One", "saved");
    assert_key_holds(assets, "saves/one", "saved");
}
END_TEST

/* [A3] Every spelling is one asset, under the file's own; and no key leaves its mount. */
START_TEST(keys_ignore_spelling) {
    scratch_write_text("secret", "no");
    scratch_write_text("game/Gfx/Caf\xC3\xA9", "a");
    const char *zip = zip_of_text("game.zip", "Gfx\\Caf\xC3\xA9", "a");
    assert_ok(htch_mount(assets, _i == 0 ? zip : scratch_path("game"), NULL));
    htch_asset first;
    htch_asset second;
    assert_ok(htch_load(assets, "./gfx\\CAFE\xCC\x81", &first));
    assert_ok(htch_load(assets, "/GFX/caf\xC3\xA9", &second));
    ck_assert_uint_eq(first.id, second.id);
    ck_assert_str_eq(htch_asset_key(assets, first), "Gfx/Caf\xC3\xA9");
    assert_ok(htch_asset_release(assets, first));
    assert_ok(htch_asset_release(assets, second));
    assert_key_fails(assets, "gfx/../../secret", HTCH_INVALID, "outside");
}
END_TEST

START_TEST(an_archive_in_memory_is_mounted) {
    size_t size = 0;
    void *bytes = read_whole_file(EVERYDAY "wrapper.zip", &size);
    const htch_mount_desc desc = {.at = "dlc", .root = "game", .bytes = bytes, .size = size};
    assert_ok(htch_mount(assets, "built in", &desc));
    ck_assert_uint_eq(pixel_checksum(assets, "dlc/gfx/ship.png"), SHIP_PIXELS);
    assert_ok(htch_unmount(assets, "built in"));
    assert_keys_listed(assets, NULL, "");
    free(bytes);
}
END_TEST

/* [A3] Zips as everyday tools leave them. */
START_TEST(everyday_zips_give_the_right_pixels) {
    static const char *const cases[][2] = {
        {EVERYDAY "explorer-edited.zip", "gfx/ship.png"},
        {EVERYDAY "leading-slash.zip", "gfx/ship.png"},
        {EVERYDAY "backslashes.zip", "gfx/ship.png"},
        {EVERYDAY "folders-last.zip", "gfx/ship.png"},
        {EVERYDAY "mixed-case.zip", "gfx/ship.png"},
        {EVERYDAY "appended.zip", "gfx/ship.png"},
        {EVERYDAY "fused.exe", "gfx/ship.png"},
        {EVERYDAY "macos-name.zip", "ボス.png"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        assert_ok(htch_mount(assets, cases[i][0], NULL));
        ck_assert_uint_eq(pixel_checksum(assets, cases[i][1]), SHIP_PIXELS);
        assert_ok(htch_unmount(assets, cases[i][0]));
    }
}
END_TEST

/* [G6] The error names the cause and the cure. */
START_TEST(everyday_mistakes_are_explained) {
    assert_ok(htch_mount(assets, EVERYDAY "wrapper.zip", NULL));
    assert_key_fails(assets, "gfx/ship.png", HTCH_NOT_FOUND, "game/gfx/ship.png");
    assert_mentions(htch_last_error(), "root \"game\"");
    assert_ok(htch_mount(assets, EVERYDAY "deflate64.zip", NULL));
    assert_key_fails(assets, "a.txt", HTCH_UNSUPPORTED, "Deflate64");
}
END_TEST

/* [E2] The setting is a change of source, and packs follow it too. */
START_TEST(links_are_followed_on_request) {
    scratch_write_text("art/a", "linked");
    if (!scratch_link(scratch_path("art"), "game/gfx")) {
        return;
    }
    assert_ok(htch_mount(assets, scratch_path("game"), NULL));
    assert_key_fails(assets, "gfx/a", HTCH_UNSUPPORTED, "symbolic link");
    assert_ok(htch_assets_set_follow_links(assets, true));
    assert_key_holds(assets, "gfx/a", "linked");
    assert_ok(htch_pack(assets, scratch_path("game.zip"), NULL));
    assert_ok(htch_assets_set_follow_links(assets, false));
    assert_key_fails(assets, "gfx/a", HTCH_UNSUPPORTED, "symbolic link");
    assert_ok(htch_mount(assets, scratch_path("game.zip"), NULL));
    assert_key_holds(assets, "gfx/a", "linked");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, the_latest_mount_wins);
    tcase_add_test(tests, a_damaged_file_does_not_fall_back);
    tcase_add_test(tests, a_source_is_chosen_when_it_is_asked_for);
    tcase_add_test(tests, a_file_written_later_is_found);
    tcase_add_loop_test(tests, keys_ignore_spelling, 0, 2);
    tcase_add_test(tests, links_are_followed_on_request);
    tcase_add_test(tests, an_archive_in_memory_is_mounted);
    tcase_add_test(tests, everyday_zips_give_the_right_pixels);
    tcase_add_test(tests, everyday_mistakes_are_explained);
}
