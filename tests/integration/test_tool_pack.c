/* The tool's pack command. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <uv.h>

#include "base/compiler.h"
#include "support/tool.h"

#define GAME "-m", HATCHERY_GAME_ZIP

static const char *keys_in(const char *archive) {
    return output_column(EXPECT_EXIT(0, "ls", "-m", archive, "--json"), "key");
}

/* `other` is a whole path. */
static bool have_same_bytes(const char *name, const char *other) {
    size_t size = 0;
    size_t other_size = 0;
    void *bytes = read_whole_file(scratch_path(name), &size);
    void *other_bytes = read_whole_file(other, &other_size);
    const bool is_same = size == other_size && memcmp(bytes, other_bytes, size) == 0;
    free(bytes);
    free(other_bytes);
    return is_same;
}

/* [V3] */
START_TEST(deferred_references_are_checked_listed_and_packed) {
    write_json("game/door.prefab", "{'components': {'door': {'to': '@?./two.prefab'}}}");
    write_json("game/two.prefab",
               "{'components': {'door': {'to': '@?door.prefab', 'map': '@?a.png'}}}");
    assert_mentions(EXPECT_EXIT(1, "check", "-m", "game", "door.prefab")->err, "two.prefab:1:");
    EXPECT_EXIT(1, "pack", "-m", "game", "door.prefab", "-o", "out.zip");
    write_texture("game/a.png");
    EXPECT_EXIT(0, "check", "-m", "game");
    assert_mentions(EXPECT_EXIT(0, "deps", "-m", "game", "door.prefab")->out,
                    "two.prefab (deferred)");
    assert_mentions(EXPECT_EXIT(0, "show", "-m", "game", "door.prefab")->out, "\"@?two.prefab\"");
    EXPECT_EXIT(0, "pack", "-m", "game", "door.prefab", "-o", "out.zip");
    ck_assert_str_eq(keys_in("out.zip"), "a.png door.prefab two.prefab");
}
END_TEST

START_TEST(it_packs_all_that_the_keys_reach) {
    EXPECT_EXIT(0, "pack", GAME, "effects/fireball.prefab", "-o", "out.zip");
    ck_assert_str_eq(keys_in("out.zip"),
                     "effects/burst.prefab effects/effect.prefab effects/fireball.prefab "
                     "effects/trail.prefab textures/burst.json textures/burst.png "
                     "textures/fireball.png textures/smoke.png");
    EXPECT_EXIT(0, "check", "-m", "out.zip");
    assert_unzip_accepts("out.zip");
}
END_TEST

START_TEST(a_sheet_brings_its_pages) {
    EXPECT_EXIT(0, "pack", GAME, "textures/*.json", "-o", "out.zip");
    ck_assert_str_eq(keys_in("out.zip"), "textures/burst.json textures/burst.png");
}
END_TEST

START_TEST(the_same_files_give_the_same_bytes) {
    EXPECT_EXIT(0, "pack", "-m", HATCHERY_SOURCE_DIR "/assets/game", "-o", "folder.zip");
    ck_assert(have_same_bytes("folder.zip", HATCHERY_GAME_ZIP));
    EXPECT_EXIT(0, "pack", "-m", "folder.zip", "textures/**", "**", "-o", "folder.zip");
    ck_assert(have_same_bytes("folder.zip", HATCHERY_GAME_ZIP));
}
END_TEST

START_TEST(a_broken_reference_fails_unless_none_is_followed) {
    write_json("mod/a.prefab", "{'base': '@effects/effect.prefab'}");
    scratch_write_text("out.zip", "the old file");
    scratch_write_text("old", "the old file");
    const tool_result *result = EXPECT_EXIT(1, "pack", "-m", "mod", "-o", "out.zip");
    assert_mentions(result->err, "a.prefab:1:10: error");
    assert_mentions(result->err, "--no-follow");
    ck_assert(have_same_bytes("out.zip", scratch_path("old")));

    EXPECT_EXIT(0, "pack", "-m", "mod", "-o", "out.zip", "--no-follow");
    ck_assert_str_eq(keys_in("out.zip"), "a.prefab");
}
END_TEST

START_TEST(a_full_disk_leaves_the_old_file_and_no_other) {
    if (windows_lacks("limit on the size of files")) {
        return;
    }
    scratch_write_text("out/game.zip", "the old file");
    scratch_write_text("old", "the old file");
    const tool_setting small_disk = {.largest_file = 4096};
    const tool_result *result = RUN_WITH(small_disk, "pack", GAME, "-o", "out/game.zip", "--json");
    ck_assert_int_eq(result->status, 1);
    ck_assert_str_eq(output_column(result, "status"), "io_error");
    ck_assert(have_same_bytes("out/game.zip", scratch_path("old")));
    ck_assert_str_eq(keys_in("out"), "game.zip");
}
END_TEST

START_TEST(an_output_inside_the_mount_is_not_packed) {
    scratch_write_text("game/a.txt", "a");
    for (int run = 0; run < 2; run++) {
        EXPECT_EXIT(0, "pack", "-m", "game", "-o", "game/out.zip");
        ck_assert_str_eq(keys_in("game/out.zip"), "a.txt");
    }
}
END_TEST

static void assert_file_holds(const char *name, const char *expected) {
    char *text = read_whole_file(scratch_path(name), NULL);
    ck_assert_str_eq(text, expected);
    free(text);
}

static void write_user_of(const char *name, const char *key) {
    write_json(name, "{'components': {'c': {'file': '@%s'}}}", key);
}

/* A zip would pass for an earlier pack, if nothing asked for it. */
START_TEST(an_input_that_is_named_or_referred_to_is_never_the_output) {
    scratch_write_text("own/songs.zip", "music");
    write_user_of("own/radio.prefab", "Songs.zip");
    static const char *const operands[] = {"radio.prefab", "songs.zip", "**", "--no-follow"};
    const tool_result *result =
        EXPECT_EXIT(1, "pack", "-m", "own", "-o", "./own/songs.zip", operands[_i]);
    assert_mentions(result->err, "would destroy the input \"songs.zip\"");
    assert_file_holds("own/songs.zip", "music");
}
END_TEST

START_TEST(a_mounted_archive_is_not_replaced_by_a_part_of_itself) {
    EXPECT_EXIT(0, "pack", GAME, "-o", "game.zip");
    const tool_result *result =
        EXPECT_EXIT(1, "pack", "-m", "game.zip", "textures/**", "-o", "./game.zip");
    assert_mentions(result->err, "would lose its \"effects/");
    ck_assert(have_same_bytes("game.zip", HATCHERY_GAME_ZIP));
}
END_TEST

/* The files are sparse, so they take the pack many seconds and the disk no room. */
static void write_slow_mount(void) {
    for (int i = 0; i < 100; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "slow/%d.bin", i);
        uv_fs_t request;
        const int file =
            uv_fs_open(NULL, &request, scratch_write_text(name, ""), UV_FS_O_WRONLY, 0, NULL);
        uv_fs_req_cleanup(&request);
        ck_assert_int_eq(uv_fs_ftruncate(NULL, &request, file, 16 << 20, NULL), 0);
        ck_assert_int_eq(uv_fs_close(NULL, &request, file, NULL), 0);
    }
}

START_TEST(an_interrupted_pack_leaves_the_old_file_and_no_other) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    if (windows_lacks("signals to send to one process")) {
        return;
    }
    (void)signal(signals[_i],
                 SIG_DFL); /* the tool would inherit it as ignored from a background job */
    write_slow_mount();
    scratch_write_text("out/game.zip", "the old file");
    const tool_process pack = start_with(
        (tool_setting){0}, (const char *const[]){"pack", "-m", "slow", "-o", "out/game.zip", NULL});
    while (count_files("out") == 1) {
        uv_sleep(1);
    }
    ck_assert_int_eq(uv_kill(pack.id, signals[_i]), 0);
    ck_assert_int_eq(finish_process(pack)->status, -signals[_i]);
    ck_assert_uint_eq(count_files("out"), 1);
    assert_file_holds("out/game.zip", "the old file");
}
END_TEST

/* [E5] */
START_TEST(a_whole_mount_is_packed_without_leftovers) {
    static const char *const leftovers[] = {"game/a.txt~", "game/sub/#a.txt#",
                                            "game/sub/.a.txt.swp", "game/.env"};
    for (size_t i = 0; i < COUNT_OF(leftovers); i++) {
        scratch_write_text(leftovers[i], "");
    }
    scratch_write_text("game/a~.env", "");
    const tool_result *result = EXPECT_EXIT(0, "pack", "-m", "game", "-o", "out.zip", "--json");
    for (size_t i = 0; i < COUNT_OF(leftovers); i++) {
        assert_mentions(result->err, leftovers[i] + strlen("game/"));
    }
    ck_assert_uint_eq(
        json_array_size(json_object_get(json_array_get(output_lines(result), 0), "leftovers")), 4);
    ck_assert_str_eq(keys_in("out.zip"), "a~.env");
    EXPECT_EXIT(0, "pack", "-m", "game", "-o", "out.zip", "**", ".env");
    ck_assert_str_eq(keys_in("out.zip"), ".env a~.env");
}
END_TEST

/* [E5] */
START_TEST(a_leftover_that_a_pattern_takes_is_not_packed_in_silence) {
    scratch_write_text("game/ui/.env", "");
    scratch_write_text("game/ui/a.txt", "");
    assert_mentions(EXPECT_EXIT(0, "pack", "-m", "game", "-o", "out.zip", "ui/**")->err,
                    "ui/.env is packed");
    ck_assert_str_eq(
        EXPECT_EXIT(0, "pack", "-m", "game", "-o", "out.zip", "ui/**", "--exclude", "**/.env")->err,
        "");
}
END_TEST

START_TEST(a_file_that_no_key_can_name_is_not_left_out_in_silence) {
    scratch_write_text("game/a.json#b", "");
    scratch_write_text("game/c.txt", "");
    assert_mentions(EXPECT_EXIT(0, "pack", "-m", "game", "-o", "out.zip")->err,
                    "a.json#b is left out");
    ck_assert_str_eq(keys_in("out.zip"), "c.txt");
    assert_mentions(EXPECT_EXIT(0, "ls", "-m", "game")->err, "a.json#b is left out");
}
END_TEST

/* [E5] */
START_TEST(a_leftover_that_is_referred_to_is_packed) {
    scratch_write_text("game/sky.env/.env", "");
    write_user_of("game/a.prefab", "sky.env/.env");
    const tool_result *result =
        EXPECT_EXIT(0, "pack", "-m", "game", "-o", "out.zip", _i == 0 ? "--json" : "--no-follow");
    ck_assert_str_eq(result->err, "");
    ck_assert_str_eq(keys_in("out.zip"), "a.prefab sky.env/.env");
}
END_TEST

/* [E5] */
START_TEST(excluded_files_stay_out_but_not_in_silence) {
    write_user_of("game/a.prefab", "dlc/b.prefab");
    write_user_of("game/dlc/b.prefab", "only_for_b.txt");
    write_user_of("game/dlc/broken.prefab", "missing.txt");
    scratch_write_text("game/only_for_b.txt", "");
    scratch_write_text("game/art/a.PSD", "");
    const tool_result *result = EXPECT_EXIT(
        0, "pack", "-m", "game", "-o", "out.zip", "a.prefab", "art/*", "--exclude", "dlc/**",
        "--exclude=**/*.psd", "--exclude", "*.kra", _i == 0 ? "--json" : "--no-follow");
    assert_mentions(result->err,
                    "dlc/b.prefab is left out by --exclude, but a.prefab refers to it");
    assert_mentions(result->err, "\"*.kra\" matches no key");
    ck_assert_str_eq(keys_in("out.zip"), "a.prefab");
    EXPECT_EXIT(0, "pack", "-m", "game", "-o", "out.zip", "--exclude", "dlc/**");
    ck_assert_str_eq(keys_in("out.zip"), "a.prefab art/a.PSD only_for_b.txt");
    assert_mentions(EXPECT_EXIT(1, "pack", "-m", "game", "-o", "out.zip", "--exclude", "**")->err,
                    "no file");
}
END_TEST

#if defined(HATCHERY_HAS_LZ4)

static const char *checksums_in(const char *archive) {
    return output_column(EXPECT_EXIT(0, "load", "-m", archive, "--json", "--checksum"), "crc32");
}

START_TEST(cooking_changes_the_files_and_not_the_pixels) {
    EXPECT_EXIT(0, "pack", GAME, "--cook", "-o", "cooked.zip");
    ck_assert(!have_same_bytes("cooked.zip", HATCHERY_GAME_ZIP));
    char *plain = strdup(checksums_in(HATCHERY_GAME_ZIP));
    ck_assert_str_eq(checksums_in("cooked.zip"), plain);
    free(plain);
}
END_TEST

#endif

START_TEST(a_sheet_brings_the_rest_of_its_multipack) {
    const char *sheet = "{'frames': {'f': {'frame': {'x': 0, 'y': 0, 'w': 1, 'h': 1}}},"
                        "'meta': {'related_multi_packs': ['%s']}}";
    write_json("game/0.json", sheet, "1.json");
    write_json("game/1.json", sheet, "0.json");
    write_texture("game/0.png");
    write_texture("game/1.png");
    EXPECT_EXIT(0, "pack", "-m", "game", "0.json", "-o", "out.zip");
    ck_assert_str_eq(keys_in("out.zip"), "0.json 0.png 1.json 1.png");
}
END_TEST

START_TEST(an_empty_mount_is_not_packed) {
    scratch_write_text("empty/.DS_Store", "");
    assert_mentions(EXPECT_EXIT(1, "pack", "-m", "empty", "-o", "out.zip")->err, "no file");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, it_packs_all_that_the_keys_reach);
    tcase_add_test(tests, deferred_references_are_checked_listed_and_packed);
    tcase_add_test(tests, a_sheet_brings_its_pages);
    tcase_add_test(tests, an_empty_mount_is_not_packed);
    tcase_add_test(tests, a_sheet_brings_the_rest_of_its_multipack);
    tcase_add_test(tests, the_same_files_give_the_same_bytes);
    tcase_add_test(tests, a_broken_reference_fails_unless_none_is_followed);
    tcase_add_test(tests, a_full_disk_leaves_the_old_file_and_no_other);
    tcase_add_test(tests, an_output_inside_the_mount_is_not_packed);
    tcase_add_loop_test(tests, an_input_that_is_named_or_referred_to_is_never_the_output, 0, 4);
    tcase_add_test(tests, a_mounted_archive_is_not_replaced_by_a_part_of_itself);
    tcase_add_loop_test(tests, an_interrupted_pack_leaves_the_old_file_and_no_other, 0, 3);
    tcase_add_test(tests, a_whole_mount_is_packed_without_leftovers);
    tcase_add_test(tests, a_leftover_that_a_pattern_takes_is_not_packed_in_silence);
    tcase_add_test(tests, a_file_that_no_key_can_name_is_not_left_out_in_silence);
    tcase_add_loop_test(tests, a_leftover_that_is_referred_to_is_packed, 0, 2);
    tcase_add_loop_test(tests, excluded_files_stay_out_but_not_in_silence, 0, 2);
#if defined(HATCHERY_HAS_LZ4)
    tcase_add_test(tests, cooking_changes_the_files_and_not_the_pixels);
#endif
}
