/* What the file system says has changed. Every test here is of rules [A9] and [U4]. */
#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "files/file_stack.h"
#include "support/files_fixture.h"
#include "support/wine.h"

#define PATIENCE_MS 20000
/* Long enough for the watcher to see that a folder is missing. */
#define GAP_MS 700

static void ignore_news(void *context) {
    (void)context;
}

static void start_watching(void) {
    assert_ok(htch__files_watch(files, ignore_news, NULL));
}

static void watch_game(void) {
    scratch_write_text("game/a.txt", "old");
    start_watching();
    assert_ok(mount_path(scratch_path("game")));
}

static file_news next_news(void) {
    file_news news;
    for (int waited = 0; !htch__files_take_news(files, &news); waited++) {
        ck_assert_msg(waited < PATIENCE_MS, "no news");
        uv_sleep(1);
    }
    return news;
}

/* Each piece of news that await_news has passed over, after a space. */
static char other_news[ERROR_CAPACITY];

static void await_news(news_kind kind, const char *text) {
    other_news[0] = '\0';
    for (int waited = 0; waited < PATIENCE_MS; waited++) {
        for (file_news news; htch__files_take_news(files, &news);) {
            if (news.kind == kind && strcmp(news.text, text) == 0) {
                return;
            }
            const size_t length = strlen(other_news);
            (void)snprintf(other_news + length, sizeof other_news - length, " %.100s.", news.text);
        }
        uv_sleep(1);
    }
    ck_abort_msg("no news of \"%s\", only:%s", text, other_news);
}

/* News comes in order, so what has not come before that of a later write is not on its way. */
static void await_a_later_write(void) {
    scratch_write_text("game/later", "");
    await_news(NEWS_FILE, "later");
}

static void move(const char *from, const char *to) {
    ck_assert_int_eq(scratch_rename(scratch_path(from), scratch_path(to)), 0);
}

START_TEST(a_change_is_news_of_its_key_alone) {
    scratch_write_text("game/Data/Gfx/Ship.png", "old");
    scratch_write_text("game/Data/.git/HEAD", "");
    scratch_write_text("game/outside/a", "");
    start_watching();
    const htch_mount_desc desc = {.at = "DLC", .root = "data"};
    assert_ok(htch__files_mount(files, scratch_path("game"), &desc));
    scratch_write_text("game/Data/.git/HEAD", "litter");
    scratch_write_text("game/outside/a", "not under the root");
    scratch_write_text("game/Data/Gfx/Ship.png", "new");
    await_news(NEWS_FILE, "dlc/gfx/ship.png");
    ck_assert_str_eq(other_news, "");
}
END_TEST

START_TEST(a_busy_log_holds_nothing_back) {
    watch_game();
    FILE *log = fopen(scratch_path("game/log"), "w");
    ck_assert_ptr_nonnull(log);
    scratch_write_text("game/a.txt", "new");
    file_news news = {0};
    for (int i = 0; i < PATIENCE_MS && strcmp(news.text, "a.txt") != 0; i++) {
        ck_assert(fputc('x', log) == 'x' && fflush(log) == 0);
        uv_sleep(1);
        ck_assert(!htch__files_take_news(files, &news) || news.kind == NEWS_FILE);
    }
    ck_assert_str_eq(news.text, "a.txt");
    ck_assert_int_eq(fclose(log), 0);
}
END_TEST

START_TEST(a_renamed_folder_is_watched_under_its_new_name) {
    scratch_write_text("game/one/deep/a", "");
    watch_game();
    move("game/one", "game/two");
    await_news(NEWS_FOLDER, "two/");
    if (is_wine()) {
        skip_for_lack_of("events under a renamed folder's new name");
        return;
    }
    scratch_write_text("game/two/deep/a", "new");
    await_news(NEWS_FILE, "two/deep/a");
    ck_assert_ptr_null(strstr(other_news, "one/deep"));
}
END_TEST

START_TEST(an_unmount_leaves_the_watches_that_another_mount_needs) {
    scratch_write_text("game/mod/gfx/a", "");
    watch_game();
    assert_ok(mount_path(scratch_path("game/mod")));
    assert_ok(mount_path(zip_of_text("game/mod/gfx/b.zip", "b", "b")));
    assert_ok(htch__files_unmount(files, scratch_path("game/mod/gfx/b.zip")));
    assert_ok(htch__files_unmount(files, scratch_path(_i == 0 ? "game" : "game/mod")));
    scratch_write_text("game/mod/gfx/a", "new");
    await_news(NEWS_FILE, _i == 0 ? "gfx/a" : "mod/gfx/a");
}
END_TEST

START_TEST(a_folder_above_the_mount_can_be_swapped) {
    if (!is_wine() && windows_lacks("renaming of a folder with something open in it")) {
        return;
    }
    scratch_write_text("out/game/a", "old");
    scratch_write_text("next/game/a", "new");
    start_watching();
    assert_ok(mount_path(scratch_path("out/game")));
    move("out", "last");
    uv_sleep(_i == 0 ? 0 : GAP_MS);
    move("next", "out");
    await_news(NEWS_FOLDER, "");
    assert_reads("a", "new");
    /* That news may have been of the moment between the moves. The next then covers this write,
     * and only from there on is the new folder watched. */
    scratch_write_text("out/game/a", "newer");
    const file_news news = next_news();
    if (news.kind == NEWS_FOLDER) {
        ck_assert_str_eq(news.text, "");
        scratch_write_text("out/game/a", "newest");
        await_news(NEWS_FILE, "a");
    } else {
        ck_assert(news.kind == NEWS_FILE && strcmp(news.text, "a") == 0);
    }
}
END_TEST

START_TEST(an_archive_comes_back_with_its_folder) {
    if (!is_wine() && windows_lacks("renaming of a folder with something open in it")) {
        return;
    }
    start_watching();
    const char *path = zip_of_text("out/game.zip", "a", "old");
    assert_ok(mount_path(path));
    move("out", "gone");
    zip_of_text("next/game.zip", "a", "new");
    move("next", "out");
    assert_ok(mount_path(scratch_path("other/")));
    await_news(NEWS_FOLDER, "");
    assert_reads("a", "new");
}
END_TEST

static const char *save_version(const char *name, bool as_folder) {
    char path[32];
    (void)snprintf(path, sizeof path, as_folder ? "%s/a" : "%s", name);
    (void)(as_folder ? scratch_write_text(path, name) : zip_of_text(path, "a", name));
    return scratch_path(name);
}

START_TEST(a_mounted_link_can_be_pointed_elsewhere) {
    const bool is_watched = _i < 2;
    if (!scratch_link(save_version("one", _i % 2), "current") ||
        !scratch_link(save_version("two", _i % 2), "next")) {
        return;
    }
    if (is_watched) {
        start_watching();
    }
    assert_ok(mount_path(scratch_path("current")));
    const source_identity old = identity_of("a");
    move("next", "current");
    if (is_watched) {
        await_news(NEWS_FOLDER, "");
    } else {
        assert_reads("a", "one");
        htch__files_reopen(files);
    }
    assert_reads("a", "two");
    ck_assert(!htch__identity_equals(identity_of("a"), old));
}
END_TEST

/* [E2] */
START_TEST(what_followed_links_lead_to_is_watched) {
    scratch_write_text("art/ships/a", "");
    scratch_write_text("other/ships/a", "");
    if (!scratch_link(scratch_path("art"), "game/gfx") ||
        !scratch_link(scratch_write_text("notes", ""), "game/readme") ||
        !scratch_link(scratch_path("game"), "art/loop") || !scratch_link("..", "game/up")) {
        return;
    }
    watch_game();
    assert_ok(htch__files_follow_links(files, true));
    scratch_write_text("art/ships/a", "new");
    await_news(NEWS_FILE, "gfx/ships/a");
    scratch_write_text("saved", "by rename");
    move("saved", "notes");
    await_news(NEWS_FILE, "readme");
    ck_assert(scratch_link(scratch_path("other"), "next"));
    move("next", "game/gfx");
    await_news(NEWS_FOLDER, "gfx/");
    scratch_write_text("other/ships/b", "new");
    await_news(NEWS_FILE, "gfx/ships/b");
}
END_TEST

#if defined(__linux__) || defined(_WIN32)

/* Over an old file, and as a new one. */
START_TEST(a_file_is_news_only_once_its_writer_has_closed_it) {
    watch_game();
    const char *key = _i == 0 ? "a.txt" : "b.txt";
    const char *path = scratch_path(_i == 0 ? "game/a.txt" : "game/b.txt");
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    await_a_later_write();
    ck_assert_str_eq(other_news, "");
    ck_assert(fputs("half", file) >= 0 && fflush(file) == 0);
    uv_fs_t request;
    ck_assert_int_eq(uv_fs_chmod(NULL, &request, path, 0600, NULL), 0);
    uv_fs_req_cleanup(&request);
    await_a_later_write();
    ck_assert_str_eq(other_news, "");
    file_source *source = NULL;
    assert_ok(htch__files_resolve(files, key, &source));
    ck_assert(htch__files_is_being_written(files, source));
    ck_assert(fputs(" and half", file) >= 0 && fclose(file) == 0);
    await_news(NEWS_FILE, key);
    ck_assert(htch__files_is_being_written(files, source)); /* it is of the half */
    htch__source_release(source);
    assert_ok(htch__files_resolve(files, key, &source));
    ck_assert(!htch__files_is_being_written(files, source));
    htch__source_release(source);
}
END_TEST

#endif

#if defined(__linux__)
#include <sys/resource.h>

/* The writing began before the folder could be watched. */
START_TEST(a_writer_in_a_new_folder_is_known) {
    watch_game();
    scratch_write_text("next/deep/done", "whole");
    FILE *file = fopen(scratch_path("next/deep/a"), "w");
    ck_assert(file != NULL && fputs("half", file) >= 0 && fflush(file) == 0);
    move("next", "game/new");
    await_news(NEWS_FOLDER, "new/");
    for (int i = 0; i < 2; i++) {
        file_source *source = NULL;
        assert_ok(htch__files_resolve(files, i == 0 ? "new/deep/a" : "new/deep/done", &source));
        ck_assert_int_eq(htch__files_is_being_written(files, source), i == 0);
        htch__source_release(source);
    }
    ck_assert_int_eq(fclose(file), 0);
    await_news(NEWS_FILE, "new/deep/a");
}
END_TEST

/* [G5] However few descriptors are left, there is a status, and edits arrive or it says so. */
START_TEST(few_descriptors_give_a_status) {
    const char *path = scratch_path("game/");
    struct rlimit usual;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &usual), 0);
    size_t refusals = 0;
    for (rlim_t count = 0; count < 24; count++) {
        limit_files((htch_limits){0});
        ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){count, usual.rlim_max}), 0);
        const htch_status status = htch__files_watch(files, ignore_news, NULL);
        const htch_status mounted = mount_path(path);
        ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &usual), 0);
        ck_assert(mounted == HTCH_OK && (status == HTCH_OK || status == HTCH_IO_ERROR));
        refusals += status != HTCH_OK;
    }
    ck_assert(refusals > 0 && refusals < 24);
}
END_TEST
#endif

/* [G5] Whichever allocation of the watcher's thread fails, the change is still told. */
START_TEST(a_change_survives_a_lack_of_memory) {
    watch_game();
    test_allocator_fail(&files_heap, (size_t)_i, SIZE_MAX);
    scratch_write_text("game/a.txt", "new");
    file_news news = {.kind = NEWS_WARNING};
    for (int i = 0; i < PATIENCE_MS && news.kind != NEWS_FILE && news.kind != NEWS_FOLDER; i++) {
        uv_sleep(1);
        (void)htch__files_take_news(files, &news);
    }
    test_allocator_fail(&files_heap, 0, 0);
    ck_assert_str_eq(news.text, news.kind == NEWS_FILE ? "a.txt" : "");
}
END_TEST

/* In the second round, memory has run out before the burst is taken. */
START_TEST(a_warning_finds_room_after_a_burst) {
    start_watching();
    const size_t bytes = files_heap.bytes;
    for (int i = 0; i < 10000; i++) {
        htch__news_add(&files->news, NEWS_FILE, "one/of/many/files");
    }
    test_allocator_fail(&files_heap, 0, _i == 0 ? 0 : SIZE_MAX);
    for (file_news news; htch__files_take_news(files, &news);) {
    }
    ck_assert(_i == 1 || files_heap.bytes == bytes);
    test_allocator_fail(&files_heap, 0, SIZE_MAX);
    htch__news_add(&files->news, NEWS_WARNING, "out of memory");
    const file_news news = next_news();
    ck_assert_int_eq(news.kind, NEWS_WARNING);
    ck_assert_str_eq(news.text, "out of memory");
}
END_TEST

void add_tests(TCase *tests) {
    use_files(tests);
    tcase_add_loop_test(tests, a_warning_finds_room_after_a_burst, 0, 2);
    tcase_add_test(tests, a_change_is_news_of_its_key_alone);
    tcase_add_test(tests, a_busy_log_holds_nothing_back);
    tcase_add_test(tests, a_renamed_folder_is_watched_under_its_new_name);
    tcase_add_loop_test(tests, an_unmount_leaves_the_watches_that_another_mount_needs, 0, 2);
    tcase_add_loop_test(tests, a_folder_above_the_mount_can_be_swapped, 0, 2);
    tcase_add_test(tests, an_archive_comes_back_with_its_folder);
    tcase_add_loop_test(tests, a_mounted_link_can_be_pointed_elsewhere, 0, 4);
    tcase_add_test(tests, what_followed_links_lead_to_is_watched);
#if defined(__linux__) || defined(_WIN32)
    tcase_add_loop_test(tests, a_file_is_news_only_once_its_writer_has_closed_it, 0, 2);
#endif
#if defined(__linux__)
    tcase_add_test(tests, a_writer_in_a_new_folder_is_known);
    tcase_add_test(tests, few_descriptors_give_a_status);
#endif
    tcase_add_loop_test(tests, a_change_survives_a_lack_of_memory, 0, 4);
}
