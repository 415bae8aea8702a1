#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "base/limits.h"
#include "os/file.h"
#include "support/files_fixture.h"
#include "support/wine.h"

/* On Windows no name holds a backslash or a colon. */
#if defined(_WIN32)
#define CLICK_FILE "game/sfx/ui/Click1.wav"
#define COLON ""
#else
#define CLICK_FILE "game/sfx\\ui\\Click:1.wav"
#define COLON ":"
#endif

static void mount_game(void) {
    assert_ok(mount_path(scratch_path("game/")));
}

/* Twins cannot be made where the disk itself ignores case. */
static bool disk_tells_case(void) {
    scratch_write_text("probe", "");
    file_facts facts;
    const bool tells_case = htch__file_examine(scratch_path("PROBE"), &facts) != 0;
    if (!tells_case) {
        skip_for_lack_of("names that differ only in case");
    }
    return tells_case;
}

/* [A3] Keys ignore case and normal form, and listings have the file's own spelling. */
START_TEST(finds_any_spelling) {
    scratch_write_text("game/Gfx/Cafe\xCC\x81.png", "a");
    scratch_write_text(CLICK_FILE, "b");
    scratch_write_text("game/.git/HEAD", "litter");
    scratch_write_text("game/Gfx/Thumbs.db", "litter");
    scratch_write_text("game/.hatchery-7-1f.tmp", "litter");
    scratch_write_text("game/empty", "");
    mount_game();
    assert_reads("gfx\\CAF\xC3\x89.PNG", "a");
    assert_reads("SFX/ui/click" COLON "1.wav", "b");
    assert_reads("empty", "");
    assert_reads("gfx/thumbs.db", "litter");
    assert_refuses("gfx", HTCH_NOT_FOUND, "is a folder");
    assert_refuses("empty/a", HTCH_NOT_FOUND, "not found");
    assert_lists(NULL, "Gfx/Cafe\xCC\x81.png empty sfx/ui/Click" COLON "1.wav");
    assert_lists("gfx/*", "Gfx/Cafe\xCC\x81.png");
    assert_lists("EMPTY", "empty");
    assert_lists(".git/HEAD", "");
}
END_TEST

/* Such a name must not drop out of a pack unnoticed. Some disks cannot hold one. */
START_TEST(reads_names_that_are_not_utf8) {
    if (windows_lacks("names that are not Unicode")) {
        return;
    }
    uv_fs_t request;
    const int error = uv_fs_mkdir(NULL, &request, scratch_path("game/Été/caf\x82"), 0700, NULL);
    uv_fs_req_cleanup(&request);
    if (error != 0) {
        skip_for_lack_of("names that are not Unicode");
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
    ck_assert_int_eq(scratch_remove(twin), 0);
    assert_reads("gfx/a", "1");
}
END_TEST

/* [A3] Symbolic links are not followed, and the error says so. The mount itself may be one. */
START_TEST(refuses_links_and_pipes) {
    const char *secret = scratch_write_text("outside/secret", "no");
    scratch_write_text("game/a", "a");
    if (!scratch_link(secret, "game/file") ||
        !scratch_link(scratch_path("outside"), "game/folder") || !scratch_link(".", "game/loop") ||
        !scratch_link("game", "shortcut")) {
        return;
    }
    const bool has_pipe = scratch_pipe("game/pipe");
    assert_ok(mount_path(scratch_path("shortcut")));
    assert_refuses("file", HTCH_UNSUPPORTED, "symbolic link");
    assert_refuses("folder/secret", HTCH_UNSUPPORTED, "symbolic link");
    assert_lists(NULL, "a");
    assert_lists("file", "");
    if (has_pipe) {
        assert_refuses("pipe", HTCH_UNSUPPORTED, "pipe");
        assert_status(mount_path(scratch_path("game/pipe")), HTCH_UNSUPPORTED);
    }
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
    ck_assert_int_eq(scratch_remove(path), 0);
    assert_status(htch__source_read(source, SIZE_MAX, &file), HTCH_NOT_FOUND);
    if (scratch_pipe("game/a")) {
        assert_status(htch__source_read(source, SIZE_MAX, &file), HTCH_UNSUPPORTED);
        ck_assert_int_eq(scratch_remove(path), 0);
    }
    if (scratch_link(scratch_write_text("secret", "no"), "game/a")) {
        assert_status(htch__source_read(source, SIZE_MAX, &file), HTCH_UNSUPPORTED);
    }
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
        ck_assert_int_eq(scratch_remove(path), 0);
    }
}
END_TEST

/* [A2] Also in a folder so large that it is not read again at each change. */
START_TEST(follows_a_growing_folder_in_linear_time) {
    /* Wine itself reads the whole folder for each new name. */
    const int count = is_wine() ? 800 : 3000;
    mount_game();
    char name[32];
    for (int i = 0; i < count; i++) {
        (void)snprintf(name, sizeof name, "game/f%d", i);
        scratch_write_text(name, "");
        (void)identity_of(name + strlen("game/"));
    }
    /* Reading it each time would allocate about three times as often. */
    ck_assert_uint_lt(files_heap.calls, (size_t)count * 6);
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
    ck_assert_int_eq(scratch_rename(scratch_write_text("saved", "two"), scratch_path("game/a")), 0);
    ck_assert_uint_eq(identity_of("a").origin, first.origin);
    ck_assert_uint_ne(identity_of("a").version, first.version);
}
END_TEST

START_TEST(outlives_the_working_directory_and_its_own_folder) {
    const char *path = scratch_write_text("game/a", "a");
    ck_assert_int_eq(uv_chdir(scratch_path("")), 0);
    assert_ok(mount_path("game"));
    ck_assert_int_eq(uv_chdir("/"), 0);
    assert_reads("a", "a");
    ck_assert_int_eq(scratch_remove(path), 0);
    ck_assert_int_eq(scratch_remove(scratch_path("game")), 0);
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

/* [E2] Links are followed wherever they lead, and one that leads nowhere is no fall-back. */
START_TEST(follows_links_when_asked) {
    scratch_write_text("art/Ship.png", "ship");
    if (!scratch_link("../art", "game/gfx") || !scratch_link("gfx", "game/again") ||
        !scratch_link(scratch_write_text("notes", "notes"), "game/readme") ||
        !scratch_link("nowhere", "game/broken")) {
        return;
    }
    assert_ok(mount_path(zip_of_text("base.zip", "broken", "base")));
    mount_game();
    assert_ok(htch__files_follow_links(files, true));
    assert_reads("GFX/ship.png", "ship");
    assert_reads("readme", "notes");
    assert_refuses("broken", HTCH_IO_ERROR, "\"broken\" leads to nothing");
    assert_lists(NULL, "again/Ship.png gfx/Ship.png readme");
    assert_ok(htch__files_follow_links(files, false));
    assert_refuses("gfx/ship.png", HTCH_UNSUPPORTED, "htch_assets_set_follow_links");
    assert_lists(NULL, "");
}
END_TEST

/* [E2] A loop is an error that names it, for those who go into it. */
START_TEST(names_a_loop_of_links) {
    static const char *const targets[] = {"loop", ".", "..", "../../art"};
    scratch_write_text("game/a", "a");
    if (!scratch_link(targets[_i], "game/gfx/loop") || !scratch_link("../game", "art/a")) {
        return;
    }
    mount_game();
    assert_ok(htch__files_follow_links(files, true));
    assert_refuses("gfx/loop/a/a", HTCH_BAD_DATA, "loop at \"gfx/loop");
    int count = 0;
    assert_status(htch__files_list(files, NULL, count_file, &count), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "loop at \"gfx/loop");
    assert_lists("*", "a");
}
END_TEST

START_TEST(forgets_the_listings_of_folders_that_have_gone) {
    char name[32] = "game/0";
    scratch_write_text("game/0/deep/a", "a");
    mount_game();
    size_t first_bytes = 0;
    for (int i = 1; i <= 200; i++) {
        const char *old = scratch_path(name);
        (void)snprintf(name, sizeof name, "game/%d", i);
        ck_assert_int_eq(scratch_rename(old, scratch_path(name)), 0);
        char key[32];
        (void)snprintf(key, sizeof key, "%d/deep/a", i);
        assert_reads(key, "a");
        first_bytes = i == 1 ? files_heap.bytes : first_bytes;
    }
    ck_assert_uint_le(files_heap.bytes, first_bytes);
}
END_TEST

static source_identity recent_identity_of(const char *key) {
    file_source *source = NULL;
    assert_ok(htch__files_resolve_recent(files, key, &source));
    const source_identity identity = htch__source_identity(source);
    htch__source_release(source);
    return identity;
}

/* [U4] [A2] The look-ups that follow from one request check each folder once between them. */
START_TEST(trusts_a_folder_until_the_next_request) {
    assert_ok(mount_path(zip_of_text("base.zip", "gfx/a", "base")));
    scratch_write_text("game/gfx/other", "");
    mount_game();
    const source_identity base = identity_of("gfx/a");
    scratch_write_text("game/gfx/a", "mod");
    ck_assert(htch__identity_equals(recent_identity_of("gfx/a"), base));
    (void)identity_of("gfx/other");
    ck_assert(!htch__identity_equals(recent_identity_of("gfx/a"), base));
    scratch_write_text("game/gfx/new", "");
    (void)recent_identity_of("gfx/new");
}
END_TEST

/* The first searches sketch the files, and the later ones go by the sketches. */
START_TEST(suggests_the_same_from_sketches) {
    scratch_write_text("game/data/gfx/ships/frigate.png", "");
    scratch_write_text("game/data/gfx/ships/cruiser.png", "");
    const htch_mount_desc desc = {.at = "dlc/one", .root = "data"};
    assert_ok(htch__files_mount(files, scratch_path("game"), &desc));
    file_facts folder;
    ck_assert_int_eq(htch__file_examine(scratch_path("game/data/gfx/ships"), &folder), 0);
    while (!htch__file_has_settled(&folder)) {
        uv_sleep(10);
    }
    static const char *const wrong[] = {
        "dlc/one/gfx/ships/frigat.png", "dlc/one/gf/ship/firgate.png",
        "dlc/one/gfx/ships/frigate.webp", "art/frigate.png", "ships/frigate.png"};
    for (size_t i = 0; i < 2 * COUNT_OF(wrong); i++) {
        assert_refuses(wrong[i % COUNT_OF(wrong)], HTCH_NOT_FOUND,
                       "did you mean \"dlc/one/gfx/ships/frigate.png\"");
    }
    assert_lists(NULL, "dlc/one/gfx/ships/cruiser.png dlc/one/gfx/ships/frigate.png");
}
END_TEST

/* An editor's copy has a key. A name that would select from a sheet has none, but is not hidden. */
START_TEST(lists_names_with_a_hash_sign) {
    scratch_write_text("game/#level.json#", "copy");
    scratch_write_text("game/level.json#1", "");
    scratch_write_text("game/a.xml#b/c", "");
    mount_game();
    assert_lists(NULL, "#level.json# a.xml#b/c level.json#1");
    assert_lists("level.json#1", "level.json#1");
    assert_refuses("a.xml", HTCH_NOT_FOUND, "until it is renamed");
    assert_reads("#level.json#", "copy");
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
    tcase_add_test(tests, follows_links_when_asked);
    tcase_add_loop_test(tests, names_a_loop_of_links, 0, 4);
    tcase_add_test(tests, forgets_the_listings_of_folders_that_have_gone);
    tcase_add_test(tests, trusts_a_folder_until_the_next_request);
    tcase_add_test(tests, suggests_the_same_from_sketches);
    tcase_add_test(tests, lists_names_with_a_hash_sign);
}
