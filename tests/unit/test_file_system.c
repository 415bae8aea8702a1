#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "base/buffer.h"
#include "support/files_fixture.h"

static const char *const sample_keys[] = {"Game/Gfx/ship.png", "Game/readme", "other"};

/* A zip or a folder in which each file holds its own name. */
static const char *save_sample(bool as_folder) {
    zip_builder zip = {0};
    for (size_t i = 0; i < COUNT_OF(sample_keys); i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "sample/%s", sample_keys[i]);
        scratch_write_text(name, sample_keys[i]);
        zip_add_text(&zip, sample_keys[i], sample_keys[i]);
    }
    const char *path = zip_save(&zip, "sample.zip");
    return as_folder ? scratch_path("sample") : path;
}

START_TEST(mounts_a_root_at_a_prefix) {
    const char *path = save_sample(_i);
    const htch_mount_desc desc = {.at = "/DLC\\Été/", .root = "./game/"};
    assert_ok(htch__files_mount(files, path, &desc));
    assert_lists(NULL, "DLC/Été/Gfx/ship.png DLC/Été/readme");
    assert_lists("dlc/*/gfx/*", "DLC/Été/Gfx/ship.png");
    assert_lists("dlc/été/README", "DLC/Été/readme");
    assert_reads("dlc/ÉTÉ/gfx/ship.png", "Game/Gfx/ship.png");
    assert_refuses("dlc/été/../other", HTCH_NOT_FOUND, "not found");
    assert_refuses("readme", HTCH_NOT_FOUND, "did you mean \"DLC/Été/readme\"");
    assert_status(htch__files_mount(files, path, &(htch_mount_desc){.root = "gam"}),
                  HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), "\"gam\"");
    assert_status(htch__files_mount(files, path, &(htch_mount_desc){.root = ".."}), HTCH_INVALID);
    assert_status(htch__files_mount(files, path, &(htch_mount_desc){.at = ".."}), HTCH_INVALID);
}
END_TEST

START_TEST(mounts_one_path_twice) {
    const char *path = save_sample(_i);
    assert_ok(mount_path(path));
    assert_ok(htch__files_mount(files, path, &(htch_mount_desc){.at = "again"}));
    assert_lists("**/other", "again/other other");
    assert_reads("again/other", "other");
    assert_ok(htch__files_unmount(files, path));
    assert_lists("**/other", "other");
    assert_ok(htch__files_unmount(files, path));
    assert_status(htch__files_unmount(files, path), HTCH_NOT_FOUND);
}
END_TEST

/* [G6] A message names the mounts and the nearest key. */
START_TEST(suggests_the_nearest_key) {
    assert_refuses("a", HTCH_NOT_FOUND, "nothing is mounted");
    assert_ok(mount_path(save_sample(_i)));
    assert_ok(htch__files_put(files, "Game/Gfx/shop.pn", "", 0));
    static const char *const wrong[] = {"game/gfx/shpi.png", "game/gfx/ship.webp", "art/ship.png"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_refuses(wrong[i], HTCH_NOT_FOUND, "did you mean \"Game/Gfx/ship.png\"?");
    }
    assert_refuses("gfx/ship.png", HTCH_NOT_FOUND, "with root \"Game\"");
    assert_refuses("nothing/like/it", HTCH_NOT_FOUND, "sample");
    ck_assert_ptr_null(strstr(htch_last_error(), "did you mean"));
    for (int i = 0; i < 10; i++) {
        const char name[] = {(char)('0' + i), '\0'};
        char file[16];
        (void)snprintf(file, sizeof file, "%s/file", name);
        scratch_write_text(file, "");
        assert_ok(mount_path(scratch_path(name)));
    }
    assert_refuses("nothing/like/it", HTCH_NOT_FOUND, "and 3 more");
}
END_TEST

/* [G5] A refused call changes nothing. */
START_TEST(refuses_bad_arguments) {
    limit_files((htch_limits){.file_size = 2});
    assert_status(mount_path(NULL), HTCH_INVALID);
    assert_status(mount_path(""), HTCH_INVALID);
    assert_status(mount_path(scratch_path("absent.zip")), HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), "absent.zip");
    assert_status(mount_bytes(NULL, 1), HTCH_INVALID);
    assert_status(htch__files_unmount(files, NULL), HTCH_INVALID);
    assert_status(htch__files_put(files, "../a", "", 0), HTCH_INVALID);
    assert_status(htch__files_put(files, "a.json#b", "", 0), HTCH_INVALID);
    assert_status(htch__files_put(files, "a", NULL, 1), HTCH_INVALID);
    assert_status(htch__files_put(files, "a", "abc", 3), HTCH_TOO_LARGE);
    assert_status(htch__files_list(files, NULL, NULL, NULL), HTCH_INVALID);
    assert_lists(NULL, "");
}
END_TEST

/* [A2] A source is fixed when it is chosen. */
START_TEST(keeps_a_source_through_changes) {
    assert_ok(htch__files_put(files, "A", "old", 3));
    file_source *old = NULL;
    assert_ok(htch__files_resolve(files, "a", &old));
    assert_ok(mount_path(zip_of_text("base.zip", "a", "zip")));
    ck_assert(htch__identity_equals(identity_of("a"), htch__source_identity(old)));
    assert_ok(htch__files_put(files, "a", NULL, 0));
    ck_assert_uint_ne(identity_of("a").origin, htch__source_identity(old).origin);
    assert_reads("a", "");
    file_bytes file;
    assert_status(htch__source_read(old, 2, &file), HTCH_TOO_LARGE);
    assert_ok(htch__source_read(old, 3, &file));
    ck_assert_str_eq((const char *)file.bytes, "old");
    ck_assert_str_eq(htch__source_key(old), "A");
    free_bytes(&file);
    htch__source_release(old);
}
END_TEST

static bool unmount_and_stop(const file_listing *file, void *visits) {
    ++*(int *)visits;
    assert_ok(htch__files_unmount(files, file->mount));
    ck_assert_uint_eq(file->size, strlen(file->key));
    assert_mentions(file->mount, "sample");
    return false;
}

START_TEST(lets_a_visitor_unmount) {
    int visits = 0;
    const char *path = save_sample(_i);
    assert_ok(mount_path(path));
    assert_ok(htch__files_list(files, NULL, unmount_and_stop, &visits));
    assert_ok(mount_path(path));
    assert_ok(htch__files_list(files, "other", unmount_and_stop, &visits));
    ck_assert_int_eq(visits, 2);
}
END_TEST

static void reopen_into(byte_buffer *reports) {
    htch__files_reopen(files);
    for (file_news news; htch__files_take_news(files, &news);) {
        ck_assert_int_eq(news.kind, NEWS_ERROR);
        htch__buffer_format(reports, "%s\n", news.text);
    }
}

static void replace_base(const char *changing) {
    zip_builder zip = {0};
    zip_add_text(&zip, "changing", changing);
    zip_add_text(&zip, "steady", "steady");
    zip_add_text(&zip, "hidden", "base");
    ck_assert_int_eq(scratch_rename(zip_save(&zip, "next.zip"), scratch_path("base.zip")), 0);
}

/* Each volume has its own copy of the mount's name. */
static bool is_in_same_volume(const file_source *held, const char *key) {
    file_source *source = NULL;
    assert_ok(htch__files_resolve(files, key, &source));
    const bool is_same = htch__source_mount(source) == htch__source_mount(held);
    htch__source_release(source);
    return is_same;
}

/* [A9] A replaced archive takes its old place, and a broken one is reported once. */
START_TEST(reopens_a_replaced_archive) {
    replace_base("one");
    assert_ok(mount_path(scratch_path("base.zip")));
    assert_ok(mount_path(zip_of_text("mod.zip", "hidden", "mod")));
    const source_identity changing = identity_of("changing");
    const source_identity steady = identity_of("steady");
    byte_buffer reports = {.allocator = &files_heap.allocator};
    file_source *held = NULL;
    assert_ok(htch__files_resolve(files, "steady", &held));
    reopen_into(&reports);
    ck_assert(is_in_same_volume(held, "steady"));

    ck_assert_int_eq(scratch_rename(scratch_write_text("half", "PK\3\4"), scratch_path("base.zip")),
                     0);
    reopen_into(&reports);
    assert_mentions((const char *)reports.bytes, "cut short");
    htch__buffer_free(&reports);
    reopen_into(&reports);
    assert_reads("changing", "one");

    replace_base("two");
    reopen_into(&reports);
    ck_assert_uint_eq(reports.size, 0);
    ck_assert(!is_in_same_volume(held, "steady"));
    htch__source_release(held);
    assert_reads("changing", "two");
    assert_reads("hidden", "mod");
    ck_assert(!htch__identity_equals(identity_of("changing"), changing));
    ck_assert(htch__identity_equals(identity_of("steady"), steady));
}
END_TEST

/* [G6] */
START_TEST(says_that_a_key_is_a_folder) {
    assert_ok(htch__files_mount(files, save_sample(_i), &(htch_mount_desc){.at = "dlc"}));
    assert_ok(htch__files_put(files, "put/a", "", 0));
    static const char *const folders[] = {"dlc", "dlc/GAME", "dlc/game/gfx/", "put"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        assert_refuses(folders[i], HTCH_NOT_FOUND, "is a folder");
    }
    assert_refuses("dlc/gam", HTCH_NOT_FOUND, "not found");
}
END_TEST

/* [G6] Sketches rule most keys out, but never the nearest, also under a prefix. */
START_TEST(suggests_among_many_keys) {
    zip_builder zip = {0};
    char name[48];
    for (int i = 0; i < 20000; i++) {
        (void)snprintf(name, sizeof name, "data/set%d/tile_%05d.png", i % 7, i);
        zip_add(&zip, &(zip_item){.name = name});
    }
    const htch_mount_desc desc = {.at = "dlc", .root = "data"};
    assert_ok(htch__files_mount(files, zip_save(&zip, "many.zip"), &desc));
    static const char *const wrong[] = {
        "dlc/set0/tlie_19999.png",   "dlc/set0/tile_19999x.png",     "dlc/set0/tl_19999.pn",
        "dlc/set0/tile_19999xy.png", "dlc/set0/tile_19999.jpeg2000", "elsewhere/tile_19999.png",
        "dlc/set0/taxi_19999.png",
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_refuses(wrong[i], HTCH_NOT_FOUND, "did you mean \"dlc/set0/tile_19999.png\"");
    }
}
END_TEST

START_TEST(undoes_a_put) {
    assert_ok(mount_path(zip_of_text("base.zip", "a", "zip")));
    assert_ok(htch__files_put(files, "A", "put", 3));
    assert_ok(htch__files_unput(files, "./a"));
    assert_reads("a", "zip");
    assert_status(htch__files_unput(files, "a"), HTCH_NOT_FOUND);
}
END_TEST

static void resolve_often(void *found) {
    for (int i = 0; i < 500; i++) {
        file_bytes file;
        *(int *)found += read_key("game/readme", &file) == HTCH_OK;
        free_bytes(&file);
    }
}

/* [U3] Workers look files up while the owner changes the mounts. */
START_TEST(resolves_on_any_thread) {
    const char *folder = save_sample(true);
    const char *zip = save_sample(false);
    assert_ok(mount_path(folder));
    uv_thread_t threads[2];
    int found[2] = {0};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        ck_assert_int_eq(uv_thread_create(&threads[i], resolve_often, &found[i]), 0);
    }
    for (int i = 0; i < 100; i++) {
        assert_ok(mount_path(i % 2 == 0 ? zip : folder));
        assert_ok(htch__files_put(files, "game/readme", "", 0));
        assert_ok(htch__files_unput(files, "game/readme"));
        assert_ok(htch__files_unmount(files, i % 2 == 0 ? zip : folder));
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        ck_assert_int_eq(uv_thread_join(&threads[i]), 0);
        ck_assert_int_eq(found[i], 500);
    }
}
END_TEST

void add_tests(TCase *tests) {
    use_files(tests);
    tcase_add_loop_test(tests, mounts_a_root_at_a_prefix, 0, 2);
    tcase_add_loop_test(tests, mounts_one_path_twice, 0, 2);
    tcase_add_loop_test(tests, suggests_the_nearest_key, 0, 2);
    tcase_add_test(tests, refuses_bad_arguments);
    tcase_add_test(tests, keeps_a_source_through_changes);
    tcase_add_loop_test(tests, lets_a_visitor_unmount, 0, 2);
    tcase_add_test(tests, reopens_a_replaced_archive);
    tcase_add_loop_test(tests, says_that_a_key_is_a_folder, 0, 2);
    tcase_add_test(tests, suggests_among_many_keys);
    tcase_add_test(tests, undoes_a_put);
    tcase_add_test(tests, resolves_on_any_thread);
}
