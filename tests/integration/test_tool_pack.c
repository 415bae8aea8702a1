/* The tool's pack command. */
#include <stdlib.h>
#include <string.h>

#include "support/tool.h"

#define GAME "-m", HATCHERY_GAME_ZIP

static const char *keys_in(const char *archive) {
    return output_column(EXPECT_EXIT(0, "ls", "-m", archive, "--json"), "key");
}

static bool have_same_bytes(const char *path, const char *other) {
    const tool_setting cmp = {.program = "cmp"};
    const int status = RUN_WITH(cmp, path, other)->status;
    ck_assert(status == 0 || status == 1);
    return status == 0;
}

START_TEST(it_packs_all_that_the_keys_reach) {
    EXPECT_EXIT(0, "pack", GAME, "effects/fireball.prefab", "-o", "out.zip");
    ck_assert_str_eq(keys_in("out.zip"),
                     "effects/burst.prefab effects/effect.prefab effects/fireball.prefab "
                     "effects/trail.prefab textures/burst.json textures/burst.png "
                     "textures/fireball.png textures/smoke.png");
    EXPECT_EXIT(0, "check", "-m", "out.zip");
    const tool_setting unzip = {.program = "unzip"};
    ck_assert_int_eq(RUN_WITH(unzip, "-t", "out.zip")->status, 0);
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
    ck_assert(have_same_bytes("out.zip", "old"));

    EXPECT_EXIT(0, "pack", "-m", "mod", "-o", "out.zip", "--no-follow");
    ck_assert_str_eq(keys_in("out.zip"), "a.prefab");
}
END_TEST

START_TEST(a_full_disk_leaves_the_old_file_and_no_other) {
    scratch_write_text("out/game.zip", "the old file");
    scratch_write_text("old", "the old file");
    const tool_setting small_disk = {.largest_file = 4096};
    const tool_result *result = RUN_WITH(small_disk, "pack", GAME, "-o", "out/game.zip", "--json");
    ck_assert_int_eq(result->status, 1);
    ck_assert_str_eq(output_column(result, "status"), "io_error");
    ck_assert(have_same_bytes("out/game.zip", "old"));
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
    tcase_add_test(tests, a_sheet_brings_its_pages);
    tcase_add_test(tests, an_empty_mount_is_not_packed);
    tcase_add_test(tests, a_sheet_brings_the_rest_of_its_multipack);
    tcase_add_test(tests, the_same_files_give_the_same_bytes);
    tcase_add_test(tests, a_broken_reference_fails_unless_none_is_followed);
    tcase_add_test(tests, a_full_disk_leaves_the_old_file_and_no_other);
    tcase_add_test(tests, an_output_inside_the_mount_is_not_packed);
#if defined(HATCHERY_HAS_LZ4)
    tcase_add_test(tests, cooking_changes_the_files_and_not_the_pixels);
#endif
}
