/* Hot reload. Every test here is of rule [A9]. */
#include <stdio.h>
#include <string.h>

#include <uv.h>

#include "support/assets_fixture.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

static void watch_folder(void) {
    fixture_start((htch_assets_desc){.watch = true});
    scratch_write_text("game/other.txt", "");
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
}

static void update_until_text(htch_asset asset, const char *text) {
    while (strcmp(fixture_text(asset), text) != 0) {
        fixture_update_until(&fixture.reloads, fixture.reloads + 1);
    }
}

static const uint8_t *old_pixels;
static htch_asset texture;

static void see_both_versions(const char *what) {
    if (strcmp(what, "reload") == 0) {
        ck_assert_uint_eq(old_pixels[0], 1);
        ck_assert_uint_eq(htch_asset_texture(fixture.assets, texture)->pixels[0], 2);
    }
}

START_TEST(the_new_asset_takes_the_old_ones_place) {
    watch_folder();
    fixture_write_image("game/deep/down/a.png", 1, 1, 1);
    texture = fixture_load("deep/down/a.png");
    const htch_texture *address = htch_asset_texture(fixture.assets, texture);
    const char *key = htch_asset_key(fixture.assets, texture);
    old_pixels = address->pixels;
    fixture_forget();
    fixture.on_event = see_both_versions;

    fixture_write_image("new.png", 2, 2, 2);
    ck_assert_int_eq(scratch_rename(scratch_path("new.png"), scratch_path("game/deep/down/a.png")),
                     0);
    fixture_update_until(&fixture.reloads, 1);
    assert_traced("load:deep/down/a.png reload:deep/down/a.png unload:deep/down/a.png");
    ck_assert_ptr_eq(htch_asset_frames(fixture.assets, texture, NULL)->texture, address);
    ck_assert(address->width == 2 && *(const uint8_t *)address->user == 2);
    ck_assert_str_eq(key, "deep/down/a.png");
    ck_assert_uint_eq(fixture_stats().bytes, 16);
    ck_assert_uint_eq(fixture_stats().loaded, 1);
}
END_TEST

START_TEST(edits_are_seen_in_new_folders_and_after_saves_by_rename) {
    watch_folder();
    scratch_write_text("game/new/newer/a.txt", "one");
    const htch_asset asset = fixture_load("new/newer/a.txt");
    const char *const texts[] = {"second", "the third", "and a fourth"};
    for (size_t i = 0; i < 3; i++) {
        const char *saved = scratch_write_text("game/new/newer/a.tmp", texts[i]);
        ck_assert_int_eq(scratch_rename(saved, scratch_path("game/new/newer/a.txt")), 0);
        update_until_text(asset, texts[i]);
    }
    scratch_write_text("game/new/newer/a.txt", "in place");
    update_until_text(asset, "in place");
}
END_TEST

START_TEST(a_burst_of_writes_is_one_reload) {
    watch_folder();
    scratch_write_text("game/a.txt", "old");
    const htch_asset asset = fixture_load("a.txt");
    const char *path = scratch_path("game/a.txt");
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    const uint64_t start = uv_hrtime();
    for (int i = 0; i < 10; i++) {
        ck_assert(fputc('x', file) == 'x' && fflush(file) == 0);
        uv_sleep(1);
        assert_ok(htch_assets_update(fixture.assets));
    }
    ck_assert_int_eq(fclose(file), 0);
    const bool was_a_burst = uv_hrtime() - start < 50000000; /* not on a stalled machine */
    update_until_text(asset, "xxxxxxxxxx");
    ck_assert(fixture.reloads == 1 || !was_a_burst);
}
END_TEST

START_TEST(a_half_written_file_is_logged_and_the_old_version_stays) {
    watch_folder();
    scratch_write_text("game/a.prefab", "{}");
    const htch_asset asset = fixture_load("a.prefab");
    scratch_write_text("game/a.prefab", "{\"pool\": ");
    fixture_update_until(&fixture.logs, 1);
    assert_mentions(fixture.log, "error: a.prefab:1:");
    ck_assert_uint_eq(fixture.reloads, 0);
    ck_assert_uint_eq(fixture_load("a.prefab").id, asset.id);
    scratch_write_text("game/a.prefab", "{\"pool\": {}}");
    fixture_update_until(&fixture.reloads, 1);
}
END_TEST

START_TEST(a_broken_edit_is_logged_once_and_retried_when_another_file_changes) {
    fixture_start((htch_assets_desc){.watch = true});
    fixture_put("a.note", "old");
    const htch_asset asset = fixture_load("a.note");
    fixture_put("a.note", "needs:later.txt");
    fixture_wait();
    fixture_put("unrelated.txt", "");
    fixture_wait();
    ck_assert_uint_eq(fixture.logs, 1);
    ck_assert_str_eq(fixture_text(asset), "old");
    fixture_put("later.txt", "");
    fixture_wait();
    ck_assert_str_eq(fixture_text(asset), "needs:later.txt");
}
END_TEST

START_TEST(a_deleted_file_keeps_its_asset_until_it_comes_back) {
    watch_folder();
    const char *path = scratch_write_text("game/a.txt", "old");
    const htch_asset asset = fixture_load("a.txt");
    ck_assert_int_eq(scratch_remove(path), 0);
    fixture_update_until(&fixture.logs, 1);
    assert_mentions(fixture.log, "warning: a.txt: its file has gone");
    ck_assert_str_eq(fixture_text(asset), "old");
    assert_status(htch_load(fixture.assets, "a.txt", NULL), HTCH_NOT_FOUND);
    scratch_write_text("game/a.txt", "it is back");
    update_until_text(asset, "it is back");
    ck_assert_uint_eq(fixture_load("a.txt").id, asset.id);
}
END_TEST

START_TEST(a_mounted_folder_can_be_deleted_and_made_again) {
    fixture_start((htch_assets_desc){.watch = true});
    const char *path = scratch_write_text("build/game/a.txt", "old");
    const char *folder = scratch_path("build/game");
    assert_ok(htch_mount(fixture.assets, folder, NULL));
    const htch_asset asset = fixture_load("a.txt");
    ck_assert(scratch_remove(path) == 0 && scratch_remove(folder) == 0);
    while (strstr(fixture.log, "has gone") == NULL) {
        fixture_update_until(&fixture.logs, fixture.logs + 1);
    }
    scratch_write_text("build/game/a.txt", "rebuilt");
    update_until_text(asset, "rebuilt");
}
END_TEST

static const char *save_archive(const char *name, const char *text) {
    zip_builder zip = {0};
    zip_add_text(&zip, "same.note", "same");
    zip_add_text(&zip, "a.note", text);
    return zip_save(&zip, name);
}

START_TEST(a_replaced_archive_reloads_what_changed_in_it) {
    fixture_start((htch_assets_desc){.watch = true});
    const char *path = save_archive("game.zip", "one");
    assert_ok(htch_mount(fixture.assets, path, NULL));
    const htch_asset asset = fixture_load("a.note");
    fixture_load("same.note");
    ck_assert_int_eq(scratch_rename(save_archive("new.zip", "two"), path), 0);
    update_until_text(asset, "two");

    scratch_write_text("game.zip", "PK\3\4 and no more");
    fixture_update_until(&fixture.logs, 1);
    ck_assert_str_eq(fixture_text(asset), "two");
    save_archive("game.zip", "three");
    update_until_text(asset, "three");
    fixture_wait();
    ck_assert_uint_eq(fixture.reloads, 2);
}
END_TEST

/* [A2] */
START_TEST(a_mount_an_unmount_or_a_put_reloads) {
    fixture_start((htch_assets_desc){.watch = true});
    const char *mod = zip_of_text("mod.zip", "a.txt", "mod");
    assert_ok(htch_mount(fixture.assets, zip_of_text("game.zip", "a.txt", "game"), NULL));
    const htch_asset asset = fixture_load("a.txt");
    assert_ok(htch_mount(fixture.assets, mod, NULL));
    update_until_text(asset, "mod");
    assert_ok(htch_unmount(fixture.assets, mod));
    update_until_text(asset, "game");

    load_result result;
    fixture_put("a.txt", "first");
    fixture_request("a.txt", 0, &result);
    fixture_put("a.txt", "second");
    ck_assert_uint_eq(fixture_load("a.txt").id, asset.id);
    ck_assert_str_eq(fixture_text(asset), "second");
    fixture_wait();
    ck_assert_uint_eq(result.asset.id, asset.id);
}
END_TEST

START_TEST(a_change_during_the_first_load_is_not_lost) {
    fixture_start((htch_assets_desc){.watch = true});
    fixture_put("a.note", "block");
    load_result result;
    fixture_request("a.note", 0, &result);
    fixture_await_decodes(1);
    fixture_put("a.note", "new");
    assert_ok(htch_assets_update(fixture.assets));
    fixture_unblock();
    fixture_wait();
    ck_assert_str_eq(fixture_text(result.asset), "new");
}
END_TEST

START_TEST(a_base_reloads_its_variants_but_a_dependency_only_itself) {
    fixture_start((htch_assets_desc){.watch = true});
    fixture_put("base.prefab", "{'components': {'a': {'b': '@old.note'}}}");
    fixture_put("ship.prefab", "{'base': '@base.prefab'}");
    fixture_put("old.note", "");
    fixture_put("new.note", "");
    fixture_load("ship.prefab");
    fixture_forget();
    fixture_put("old.note", "edited");
    fixture_wait();
    assert_traced("load:old.note reload:old.note unload:old.note");
    fixture_put("base.prefab", "{'components': {'a': {'b': '@new.note'}}}");
    fixture_wait();
    assert_ok(htch_assets_sweep(fixture.assets));
    assert_traced("load:new.note reload:ship.prefab unload:old.note sweep");
}
END_TEST

START_TEST(an_edit_that_would_close_a_cycle_is_refused) {
    fixture_start((htch_assets_desc){.watch = true});
    fixture_put("a.note", "needs:b.note");
    fixture_put("b.note", "");
    fixture_cache("a.note");
    fixture_put("b.note", "needs:a.note");
    fixture_wait();
    assert_mentions(fixture.log, "cycle of references: b.note -> a.note -> b.note");
    assert_ok(htch_assets_sweep(fixture.assets));
    ck_assert_uint_eq(fixture_stats().loaded, 0);
}
END_TEST

/* [X3] By a sweep, and by shutdown. */
START_TEST(an_asset_can_be_freed_while_it_reloads) {
    fixture_start((htch_assets_desc){.watch = true});
    fixture_put("a.note", "");
    fixture_cache("a.note");
    fixture_put("a.note", "block");
    assert_ok(htch_assets_update(fixture.assets));
    fixture_await_decodes(2);
    if (_i == 0) {
        assert_ok(htch_assets_sweep(fixture.assets));
        fixture_wait();
    }
    fixture_stop();
    ck_assert_uint_eq(fixture.reloads, 0);
    ck_assert_uint_eq(fixture.frees, 2);
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, the_new_asset_takes_the_old_ones_place);
    tcase_add_test(tests, edits_are_seen_in_new_folders_and_after_saves_by_rename);
    tcase_add_test(tests, a_burst_of_writes_is_one_reload);
    tcase_add_test(tests, a_half_written_file_is_logged_and_the_old_version_stays);
    tcase_add_test(tests, a_broken_edit_is_logged_once_and_retried_when_another_file_changes);
    tcase_add_test(tests, a_deleted_file_keeps_its_asset_until_it_comes_back);
    tcase_add_test(tests, a_mounted_folder_can_be_deleted_and_made_again);
    tcase_add_test(tests, a_replaced_archive_reloads_what_changed_in_it);
    tcase_add_test(tests, a_mount_an_unmount_or_a_put_reloads);
    tcase_add_test(tests, a_change_during_the_first_load_is_not_lost);
    tcase_add_test(tests, a_base_reloads_its_variants_but_a_dependency_only_itself);
    tcase_add_test(tests, an_edit_that_would_close_a_cycle_is_refused);
    tcase_add_loop_test(tests, an_asset_can_be_freed_while_it_reloads, 0, 2);
}
