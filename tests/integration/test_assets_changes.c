/* What a change of source costs, and refreshing without `watch`. */
#include <stdio.h>
#include <string.h>

#include <uv.h>

#include "support/assets_fixture.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

static void mount_folder(bool watch) {
    fixture_start((htch_assets_desc){.watch = watch});
    scratch_write_text("game/other.txt", "");
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
}

static void refresh_and_wait(void) {
    assert_ok(htch_assets_refresh(fixture.assets));
    fixture_wait();
}

/* [U5] */
START_TEST(a_refresh_reloads_just_what_has_changed) {
    mount_folder(false);
    scratch_write_text("game/top.note", "needs:deep/leaf.note needs:ship.prefab");
    scratch_write_text("game/deep/leaf.note", "old");
    scratch_write_text("game/ship.prefab", "{\"base\": \"@base.prefab\"}");
    scratch_write_text("game/base.prefab", "{}");
    const htch_asset top = fixture_load("top.note");
    fixture_forget();
    refresh_and_wait();
    assert_traced("");

    scratch_write_text("game/deep/leaf.note", "newer");
    refresh_and_wait();
    assert_traced("load:deep/leaf.note reload:deep/leaf.note unload:deep/leaf.note");
    scratch_write_text("game/base.prefab", "{\"pool\": {}}");
    refresh_and_wait();
    assert_traced("reload:ship.prefab");
    ck_assert_uint_eq(fixture_load("top.note").id, top.id);

    fixture_put("deep/leaf.note", "a refresh is over once it is done");
    fixture_wait();
    assert_traced("");
}
END_TEST

/* [U5] */
START_TEST(a_refresh_reloads_a_superseded_asset_and_a_replaced_archive) {
    fixture_start((htch_assets_desc){0});
    const char *path = zip_of_text("game.zip", "a.txt", "game");
    assert_ok(htch_mount(fixture.assets, path, NULL));
    const htch_asset first = fixture_load("a.txt");
    fixture_put("a.txt", "put");
    const htch_asset second = fixture_load("a.txt");
    refresh_and_wait();
    ck_assert_str_eq(fixture_text(first), "put");
    ck_assert_uint_eq(fixture.reloads, 1);

    assert_ok(htch_unput(fixture.assets, "A.TXT"));
    assert_status(htch_unput(fixture.assets, "a.txt"), HTCH_NOT_FOUND);
    ck_assert_int_eq(scratch_rename(zip_of_text("new.zip", "a.txt", "rebuilt"), path), 0);
    refresh_and_wait();
    ck_assert_str_eq(fixture_text(first), "rebuilt");
    ck_assert_str_eq(fixture_text(second), "rebuilt");
}
END_TEST

/* [U5] */
START_TEST(a_refresh_keeps_the_old_version_of_a_broken_or_deleted_file) {
    mount_folder(false);
    const char *path = scratch_write_text("game/a.note", "old");
    const htch_asset asset = fixture_load("a.note");
    scratch_write_text("game/a.note", "now bad");
    refresh_and_wait();
    ck_assert_int_eq(scratch_remove(path), 0);
    refresh_and_wait();
    ck_assert_uint_eq(fixture.logs, 2);
    ck_assert_str_eq(fixture_text(asset), "old");
    ck_assert(!htch_is_loaded(fixture.assets, "a.note"));
    scratch_write_text("game/a.note", "mended");
    refresh_and_wait();
    ck_assert_str_eq(fixture_text(asset), "mended");
    ck_assert_uint_eq(fixture_load("a.note").id, asset.id);
}
END_TEST

/* [U5] */
START_TEST(progress_covers_a_refresh) {
    mount_folder(false);
    htch_world *world = NULL;
    assert_ok(htch_world_create(fixture.assets, NULL, &world));
    const htch_asset asset = fixture_load("other.txt");
    scratch_write_text("game/other.txt", "edited");
    assert_ok(htch_assets_refresh(fixture.assets));
    while (htch_progress(world) < 1) {
        (void)htch_update(world, 0);
    }
    ck_assert_str_eq(fixture_text(asset), "edited");
    assert_ok(htch_world_destroy(world));
}
END_TEST

/* [U5] With and without `watch`. */
START_TEST(unput_is_a_change_of_source) {
    mount_folder(_i == 1);
    fixture_put("other.txt", "put");
    const htch_asset asset = fixture_load("other.txt");
    assert_ok(htch_unput(fixture.assets, "other.txt"));
    ck_assert_str_eq(fixture_text(fixture_load("other.txt")), "");
    ck_assert_str_eq(fixture_text(asset), _i == 1 ? "" : "put");
}
END_TEST

/* [U4] A look-up allocates, and so does a reload. */
START_TEST(a_put_leaves_other_assets_alone) {
    mount_folder(true);
    for (int i = 0; i < 200; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%d.txt", i);
        fixture_put(name, "");
        fixture_load(name);
    }
    fixture_put("broken.note", "");
    fixture_load("broken.note");
    fixture_put("broken.note", "needs:missing.txt");
    fixture_put("minimap.bin", "");
    fixture_wait();
    const uint64_t files_read = fixture_stats().files_read;
    const size_t calls = atomic_load(&fixture.heap.calls);
    fixture_put("minimap.bin", "");
    ck_assert_double_gt(htch_assets_next_due(fixture.assets), 0);
    fixture_wait();
    ck_assert_uint_eq(fixture_stats().files_read, files_read);
    ck_assert_uint_lt(atomic_load(&fixture.heap.calls), calls + 5);
}
END_TEST

/* [U4] */
START_TEST(a_small_mod_leaves_other_assets_alone) {
    for (int i = 0; i < 300; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "game/%d.txt", i);
        scratch_write_text(name, "game");
    }
    fixture_start((htch_assets_desc){.watch = true});
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
    htch_asset last = {0};
    for (int i = 0; i < 300; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%d.txt", i);
        last = fixture_load(name);
    }
    const char *mod = zip_of_text("mods/mod.zip", "299.TXT", "mod");
    fixture_wait();
    const size_t calls = atomic_load(&fixture.heap.calls);
    assert_ok(htch_mount(fixture.assets, mod, NULL));
    fixture_wait();
    ck_assert_str_eq(fixture_text(last), "mod");
    assert_ok(htch_unmount(fixture.assets, mod));
    fixture_wait();
    ck_assert_str_eq(fixture_text(last), "game");
    ck_assert_uint_lt(atomic_load(&fixture.heap.calls), calls + 300);
}
END_TEST

/* [U4] The other reload never ends. */
START_TEST(a_reload_does_not_wait_for_others) {
    fixture_start((htch_assets_desc){.watch = true});
    fixture_put("slow.txt", "");
    fixture_put("ship.prefab", "{}");
    fixture_load("slow.txt");
    fixture_load("ship.prefab");
    fixture_hold_read("slow.txt");
    fixture_put("slow.txt", "changed");
    fixture_put("ship.prefab", "{'pool': {}}");
    fixture_forget();
    load_result result;
    fixture_request("ship.prefab", 0, &result);
    fixture_update_until(&result.calls, 1);
    assert_traced("reload:ship.prefab done:ship.prefab(ok)");
}
END_TEST

/* [U4] */
START_TEST(a_file_that_changes_in_every_frame_can_still_be_loaded) {
    fixture_start((htch_assets_desc){.watch = true});
    fixture_put("minimap.bin", "");
    fixture_load("minimap.bin");
    fixture_put("minimap.bin", "");
    load_result result;
    fixture_request("minimap.bin", 0, &result);
    while (result.calls == 0) {
        uv_sleep(1);
        fixture_put("minimap.bin", "");
        fixture_forget();
        (void)htch_assets_update(fixture.assets);
    }
    assert_completed(&result, HTCH_OK);
}
END_TEST

/* [A9] The sheet's own path to its image comes first, whenever that has a file. */
START_TEST(a_sprite_follows_the_image_that_it_would_choose) {
    fixture_start((htch_assets_desc){.watch = true});
    fixture_put("s.json", "{'meta': {'image': 'art/s.png'}, "
                          "'frames': {'a': {'frame': {'x': 0, 'y': 0, 'w': 1, 'h': 1}}}}");
    fixture_put_image("s.png", 1, 1, 1);
    const htch_asset sprite = fixture_load("s.json#a");
    fixture_put_image("art/s.png", 1, 1, 2);
    fixture_wait();
    ck_assert_uint_eq(htch_asset_texture(fixture.assets, sprite)->pixels[0], 2);
    assert_ok(htch_unput(fixture.assets, "art/s.png"));
    fixture_wait();
    ck_assert_uint_eq(htch_asset_texture(fixture.assets, sprite)->pixels[0], 1);
}
END_TEST

/* [G6] The fault shows in the merge, and then only to a world. */
START_TEST(a_fault_in_a_base_names_the_mount_that_the_base_came_from) {
    const char *const bases[] = {"{\"components\": {\"a\": {\"b\": \"@../out\"}}}",
                                 "{\"components\": {\"unknown\": {}}}"};
    const char *variant = "{\"base\": \"@ship: base.prefab\"}";
    fixture_start((htch_assets_desc){0});
    assert_ok(htch_mount(fixture.assets, zip_of_text("game.zip", "a.prefab", variant), NULL));
    const char *mod = zip_of_text("mod.zip", "ship: base.prefab", bases[_i]);
    assert_ok(htch_mount(fixture.assets, mod, NULL));
    htch_world *world = NULL;
    assert_ok(htch_world_create(fixture.assets, NULL, &world));
    assert_ok(htch_spawn_async(world, htch_pool_of(world, "a.prefab"), NULL, NULL));
    assert_ok(htch_wait(world, HTCH_FOREVER));
    assert_mentions(fixture.log, "error: ship: base.prefab:1:");
    assert_mentions(fixture.log, "mod.zip)");
    assert_ok(htch_world_destroy(world));
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, a_refresh_reloads_just_what_has_changed);
    tcase_add_test(tests, a_refresh_reloads_a_superseded_asset_and_a_replaced_archive);
    tcase_add_test(tests, a_refresh_keeps_the_old_version_of_a_broken_or_deleted_file);
    tcase_add_test(tests, progress_covers_a_refresh);
    tcase_add_loop_test(tests, unput_is_a_change_of_source, 0, 2);
    tcase_add_test(tests, a_put_leaves_other_assets_alone);
    tcase_add_test(tests, a_small_mod_leaves_other_assets_alone);
    tcase_add_test(tests, a_reload_does_not_wait_for_others);
    tcase_add_test(tests, a_file_that_changes_in_every_frame_can_still_be_loaded);
    tcase_add_test(tests, a_sprite_follows_the_image_that_it_would_choose);
    tcase_add_loop_test(tests, a_fault_in_a_base_names_the_mount_that_the_base_came_from, 0, 2);
}
