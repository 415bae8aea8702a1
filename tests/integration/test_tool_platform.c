/* The tool takes the same arguments, and gives the same bytes, on every system. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/load_checks.h"
#include "support/tool.h"

#define LONG_NAME "a folder whose name is as long as those that build machines like to make"
#define LONG_PATH LONG_NAME "/" LONG_NAME "/" LONG_NAME "/" LONG_NAME

/* It was written on Linux, by `hatchery pack --cook` of three files of the sample game. */
#define RECORDED_PACK HATCHERY_SOURCE_DIR "/tests/data/archives/cooked-on-linux.zip"

START_TEST(arguments_and_output_are_utf8_with_bare_line_feeds) {
    scratch_write_text("jeu é/世界 🎮.txt", "four");
    const tool_result *result = EXPECT_EXIT(0, "ls", "-m", "jeu é", "世界 🎮.txt", "--json");
    ck_assert_str_eq(result->out, "{\"key\":\"世界 🎮.txt\",\"size\":4,\"mount\":\"jeu é\"}\n");
    result = EXPECT_EXIT(1, "ls", "-m", "игра");
    assert_mentions(result->err, "игра");
    ck_assert_str_eq(result->err + strcspn(result->err, "\r\n"), "\n");
}
END_TEST

/* Some C libraries for Windows would match it against the working directory. */
START_TEST(a_pattern_arrives_as_it_was_typed) {
    scratch_write_text("game/a.txt", "");
    scratch_write_text("other.txt", "");
    const tool_result *result = EXPECT_EXIT(0, "ls", "-m", "game", "*.txt", "--json");
    ck_assert_str_eq(output_column(result, "key"), "a.txt");
}
END_TEST

START_TEST(a_relative_path_may_be_long) {
    scratch_write_text(LONG_PATH "/game/a.txt", "a");
    const tool_result *result =
        EXPECT_EXIT(0, "pack", "-m", LONG_PATH "/game", "-o", LONG_PATH "/game.zip", "--json");
    ck_assert_str_ne(output_column(result, "bytes"), "0");
    result = EXPECT_EXIT(0, "ls", "-m", LONG_PATH "/game.zip", "--json");
    ck_assert_str_eq(output_column(result, "key"), "a.txt");
}
END_TEST

/* [A2] The game reads the archive that it mounted until it asks for the new one. */
START_TEST(a_build_replaces_the_archive_of_a_running_game) {
    scratch_write_text("game/a.txt", "old");
    EXPECT_EXIT(0, "pack", "-m", "game", "-o", scratch_path("out/game.zip"));
    htch_assets *assets = NULL;
    assert_ok(htch_assets_create(NULL, &assets));
    assert_ok(htch_mount(assets, scratch_path("out/game.zip"), NULL));

    scratch_write_text("game/a.txt", "newer");
    for (int build = 0; build < 2; build++) {
        EXPECT_EXIT(0, "pack", "-m", "game", "-o", "out/game.zip");
    }
    assert_key_holds(assets, "a.txt", "old");
    assert_ok(htch_assets_refresh(assets));
    assert_ok(htch_assets_wait(assets, HTCH_FOREVER));
    assert_key_holds(assets, "a.txt", "newer");
    assert_ok(htch_assets_destroy(assets));
    ck_assert_uint_eq(count_files("out"), 1);
}
END_TEST

#if defined(HATCHERY_HAS_LZ4)
START_TEST(a_pack_that_was_cooked_elsewhere_loads) {
    const tool_result *result = EXPECT_EXIT(0, "load", "-m", RECORDED_PACK, "--json", "--checksum");
    ck_assert_str_eq(output_column(result, "crc32"), "70991090 d045a572 55974bc2");
}
END_TEST
#endif

void add_tests(TCase *tests) {
    tcase_add_test(tests, arguments_and_output_are_utf8_with_bare_line_feeds);
    tcase_add_test(tests, a_pattern_arrives_as_it_was_typed);
    tcase_add_test(tests, a_relative_path_may_be_long);
    tcase_add_test(tests, a_build_replaces_the_archive_of_a_running_game);
#if defined(HATCHERY_HAS_LZ4)
    tcase_add_test(tests, a_pack_that_was_cooked_elsewhere_loads);
#endif
}
