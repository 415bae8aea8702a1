/* The commands that read: ls, load and show. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "support/tool.h"
#include "support/zip_builder.h"

#define GAME "-m", HATCHERY_GAME_ZIP
#define EVERYDAY HATCHERY_SOURCE_DIR "/tests/data/everyday/"

/* [A1] */
START_TEST(ls_gives_key_size_and_the_mount_that_wins) {
    scratch_write_text("base/a.txt", "old");
    scratch_write_text("base/deep/B.txt", "12345");
    zip_of_text("mod.zip", "a.txt", "newer!");
    scratch_write_text("base/\u00E9\177", "");
    const tool_result *result = EXPECT_EXIT(0, "ls", "-m", "base", "-m", "mod.zip");
    ck_assert_str_eq(result->out, "a.txt                6  mod.zip\n"
                                  "deep/B.txt           5  base\n"
                                  "\u00E9\\x7f                0  base\n");
    result = EXPECT_EXIT(0, "ls", "-m", "base", "-m", "mod.zip", "DEEP/*", "--json");
    ck_assert_str_eq(result->out, "{\"key\":\"deep/B.txt\",\"size\":5,\"mount\":\"base\"}\n");
}
END_TEST

START_TEST(a_pattern_that_matches_nothing_fails) {
    assert_mentions(EXPECT_EXIT(1, "ls", GAME, "*.png")->err, "**");
    const tool_result *result =
        EXPECT_EXIT(1, "load", GAME, "*.ogg", "textures/smoke.png", "--json");
    ck_assert_str_eq(output_column(result, "key"), "*.ogg textures/smoke.png");
    ck_assert_str_eq(output_column(result, "status"), "not_found ok");
}
END_TEST

START_TEST(load_describes_each_key) {
    scratch_write_text("game/digits.txt", "123456789");
    scratch_write_text("game/empty.prefab", "{}");
    const tool_result *result =
        EXPECT_EXIT(0, "load", "-m", "game", "-m", EVERYDAY "mixed-case.zip", "--json",
                    "--checksum", "gfx/ship.png", "digits.txt", "empty.prefab");
    ck_assert_str_eq(output_column(result, "key"), "gfx/ship.png digits.txt empty.prefab");
    ck_assert_str_eq(output_column(result, "type"), "texture bytes prefab");
    ck_assert_str_eq(output_column(result, "status"), "ok ok ok");
    ck_assert_str_eq(output_column(result, "width"), "24 - -");
    ck_assert_str_eq(output_column(result, "height"), "16 - -");
    ck_assert_str_eq(output_column(result, "crc32"), "12fdaaa3 cbf43926 a3a6bf43");
    assert_mentions(output_column(result, "bytes"), " 9 2");

    result = EXPECT_EXIT(0, "load", "-m", "game", "--json");
    ck_assert_str_eq(output_column(result, "crc32"), "- -");
    result = EXPECT_EXIT(0, "load", "-m", "game", "--checksum");
    assert_mentions(result->out, "cbf43926  digits.txt\n");
}
END_TEST

START_TEST(one_bad_file_does_not_stop_the_others) {
    scratch_write_text("game/a.png", "not a picture");
    write_texture("game/b.png");
    const tool_result *result = EXPECT_EXIT(1, "load", "-m", "game", "--json");
    ck_assert_str_eq(output_column(result, "status"), "bad_data ok");
    assert_mentions(output_column(result, "error"), "a.png");

    result = EXPECT_EXIT(1, "load", "-m", "game");
    assert_mentions(result->out, "texture         1        1");
    assert_mentions(result->err, "a.png");
}
END_TEST

/* [A8] */
START_TEST(a_sprite_lists_its_frames) {
    const tool_result *result = EXPECT_EXIT(0, "load", GAME, "--json", "textures/burst.json#*");
    ck_assert_str_eq(output_column(result, "key"), "textures/burst.json#*");
    const json_t *frames = json_object_get(json_array_get(output_lines(result), 0), "frames");
    ck_assert_uint_eq(json_array_size(frames), 4);
    assert_mentions(result->out, "{\"name\":\"burst 2\",\"x\":96,\"y\":0,\"width\":48,"
                                 "\"height\":48,\"rotated\":false}");

    result = EXPECT_EXIT(0, "load", GAME, "--json", "textures/*.json#explode");
    ck_assert_str_eq(output_column(result, "key"), "textures/burst.json#explode");
}
END_TEST

START_TEST(lines_come_once_each_in_the_order_asked) {
    enum {
        FILES = 1000
    };
    zip_builder zip = {0};
    char name[32];
    for (int i = FILES - 1; i >= 0; i--) {
        (void)snprintf(name, sizeof name, "%04d.txt", i);
        zip_add_text(&zip, name, name);
    }
    zip_save(&zip, "many.zip");
    const json_t *lines =
        output_lines(EXPECT_EXIT(0, "load", "-m", "many.zip", "--json", "00*", "*", "0007.txt"));
    ck_assert_uint_eq(json_array_size(lines), FILES);
    for (size_t i = 0; i < FILES; i++) {
        (void)snprintf(name, sizeof name, "%04zu.txt", i);
        ck_assert_str_eq(json_string_value(json_object_get(json_array_get(lines, i), "key")), name);
    }
}
END_TEST

START_TEST(show_prints_the_merged_prefab_with_sorted_keys) {
    write_json("game/base.prefab", "{'pool': {'prewarm': 2, 'max': 9}, 'components': {'z': {}}}");
    write_json("game/ship.prefab",
               "{'pool': {'max': null}, 'base': '@base.prefab', 'components': {'a': {'n': 1}}}");
    const tool_result *result = EXPECT_EXIT(0, "show", "-m", "game", "ship.prefab");
    json_t *shown = json_loads(result->out, 0, NULL);
    ck_assert_ptr_nonnull(shown);
    char *in_order = json_dumps(shown, JSON_COMPACT);
    ck_assert_str_eq(in_order,
                     "{\"components\":{\"a\":{\"n\":1},\"z\":{}},\"pool\":{\"prewarm\":2}}");

    result = EXPECT_EXIT(0, "show", "-m", "game", "ship.prefab", "--json");
    ck_assert(json_equal(shown, json_array_get(output_lines(result), 0)));
    free(in_order);
    json_decref(shown);

    assert_mentions(EXPECT_EXIT(1, "show", GAME, "textures/smoke.png")->err, "prefab");
}
END_TEST

START_TEST(real_art_loads_and_lives) {
    const char *art = corpus_path("art");
    if (art == NULL) {
        return;
    }
    EXPECT_EXIT(0, "pack", "-m", art, "-o", "art.zip");
    assert_mentions(EXPECT_EXIT(0, "load", "-m", "art.zip")->out, "texture       300        0");
#if defined(HATCHERY_HAS_EXPAT)
    write_json("game/ship.prefab", "{'components': {'look': {'hull': '@PNG/playerShip1_red.png',"
                                   "'shot': '@Spritesheet/sheet.xml#laserRed01.png'}}}");
    const tool_result *result =
        EXPECT_EXIT(0, "spawn", "-m", "art.zip", "-m", "game", "ship.prefab", "--json");
    ck_assert_str_eq(output_column(result, "event"), "loaded spawned despawned countdown released");
#endif
}
END_TEST

/* What cannot be printed is a failure, and never lands in another file. */
START_TEST(closed_standard_streams_are_no_crash) {
    if (windows_lacks("shell that closes a program's streams")) {
        return;
    }
    scratch_write_text("game/a.txt", "a");
    const tool_setting shell = {.program = "sh"};
    const char *const quiet = "\"$0\" load -m game <&- 2>&-";
    const char *const mute = "\"$0\" load -m game <&- >&- 2>&-";
    ck_assert_int_eq(RUN_WITH(shell, "-c", quiet, HATCHERY_TOOL)->status, 0);
    ck_assert_int_eq(RUN_WITH(shell, "-c", mute, HATCHERY_TOOL)->status, 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, closed_standard_streams_are_no_crash);
    tcase_add_test(tests, ls_gives_key_size_and_the_mount_that_wins);
    tcase_add_test(tests, a_pattern_that_matches_nothing_fails);
    tcase_add_test(tests, load_describes_each_key);
    tcase_add_test(tests, one_bad_file_does_not_stop_the_others);
    tcase_add_test(tests, a_sprite_lists_its_frames);
    tcase_add_test(tests, lines_come_once_each_in_the_order_asked);
    tcase_add_test(tests, show_prints_the_merged_prefab_with_sorted_keys);
    tcase_add_test(tests, real_art_loads_and_lives);
}
