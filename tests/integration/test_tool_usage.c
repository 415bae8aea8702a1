/* What all of the tool's commands share: help, exit statuses, mounts and safe output. */
#define _GNU_SOURCE /* for pseudo-terminals */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#if !defined(_WIN32)
#include <unistd.h>
#endif

#include "support/tool.h"
#include "support/zip_builder.h"

#define GAME "-m", HATCHERY_GAME_ZIP
#define FIREBALL "effects/fireball.prefab"
#define COMMAND_COUNT 7

/* Each works on the sample game as it stands. */
static const char *const commands[COMMAND_COUNT][2] = {
    {"ls", "--json"},    {"load", "--json"}, {"show", "--json"},    {"spawn", "--json"},
    {"check", "--json"}, {"deps", "--json"}, {"pack", "-oout.zip"},
};

START_TEST(each_command_has_help_with_an_example) {
    const char *name = commands[_i][0];
    assert_mentions(EXPECT_EXIT(0, "--help")->out, name);
    const tool_result *result = EXPECT_EXIT(0, name, "--help");
    ck_assert_str_eq(result->err, "");
    const char *example = strstr(result->out, "Example:\n  hatchery ");
    ck_assert_ptr_nonnull(example);
    assert_mentions(example, name);
}
END_TEST

START_TEST(the_version_is_the_librarys) {
    assert_mentions(EXPECT_EXIT(0, "--version")->out, htch_version());
}
END_TEST

static const struct {
    const char *arguments[8];
    const char *mentions;
} misuses[] = {
    {{NULL}, "no command"},
    {{"lod", GAME}, "lod"},
    {{"ls"}, "-m MOUNT"},
    {{"ls", "-m"}, "needs a value"},
    {{"ls", GAME, "--jsn"}, "--jsn"},
    {{"ls", GAME, "--json=yes"}, "--json=yes"},
    {{"ls", GAME, "--cook"}, "--cook"},
    {{"ls", GAME, "a", "b"}, "quotes"},
    {{"show", GAME}, "KEY"},
    {{"pack", GAME}, "-o FILE"},
    {{"deps", GAME, FIREBALL, "--dot", "--json"}, "--dot"},
    {{"spawn", GAME, FIREBALL, "--count", "0"}, "--count"},
    {{"spawn", GAME, FIREBALL, "--count", "-1"}, "--count"},
    {{"spawn", GAME, FIREBALL, "--count", "2x"}, "--count"},
    {{"spawn", GAME, FIREBALL, "--count", "99999999999999999999"}, "--count"},
    {{"spawn", GAME, FIREBALL, "--ttl", "-1"}, "--ttl"},
    {{"spawn", GAME, FIREBALL, "--ttl", "nan"}, "--ttl"},
    {{"spawn", GAME, FIREBALL, "--auto-despawn=1,5"}, "--auto-despawn"},
};

START_TEST(wrong_usage_exits_with_2_and_says_why) {
    const tool_result *result = run_with((tool_setting){0}, misuses[_i].arguments);
    ck_assert_int_eq(result->status, 2);
    ck_assert_str_eq(result->out, "");
    assert_mentions(result->err, misuses[_i].mentions);
}
END_TEST

START_TEST(options_have_their_usual_spellings) {
    scratch_write_text("game/-odd.txt", "x");
    const tool_result *result = EXPECT_EXIT(0, "--json", "ls", "--mount=game", "--", "-odd.txt");
    ck_assert_str_eq(output_column(result, "key"), "-odd.txt");
    EXPECT_EXIT(0, "ls", "-mgame");
}
END_TEST

START_TEST(every_command_speaks_json) {
    const tool_result *result =
        EXPECT_EXIT(0, commands[_i][0], GAME, FIREBALL, commands[_i][1], "--json");
    ck_assert_uint_gt(json_array_size(output_lines(result)), 0);
    ck_assert_str_eq(result->err, "");
}
END_TEST

START_TEST(a_mount_that_fails_gives_one_line_and_nothing_else) {
    const tool_result *result =
        EXPECT_EXIT(1, commands[_i][0], GAME, "-m", "no.zip", FIREBALL, commands[_i][1], "--json");
    ck_assert_str_eq(output_column(result, "mount"), "no.zip");
    ck_assert_str_eq(output_column(result, "status"), "not_found");
    assert_mentions(output_column(result, "error"), "no.zip");
    assert_mentions(result->err, "no.zip");
}
END_TEST

/* [G6] */
START_TEST(a_missing_key_fails_and_the_nearest_is_named) {
    const tool_result *result =
        EXPECT_EXIT(1, commands[_i][0], GAME, "effects/firebal.prefab", commands[_i][1], "--json");
    assert_mentions(output_column(result, "status"), "not_found");
    assert_mentions(result->err, FIREBALL);
}
END_TEST

START_TEST(a_failed_write_to_stdout_is_an_error) {
    if (windows_lacks("/dev/full")) {
        return;
    }
    const tool_setting full_disk = {.out_path = "/dev/full"};
    const tool_result *result =
        RUN_WITH(full_disk, commands[_i][0], GAME, FIREBALL, commands[_i][1]);
    ck_assert_int_eq(result->status, 1);
    assert_mentions(result->err, "stdout");
}
END_TEST

static void assert_harmless(const char *output) {
    ck_assert_msg(strpbrk(output, "\033\a\r\177\377") == NULL, "raw control in: %s", output);
    ck_assert_ptr_null(strstr(output, "\302\233"));
}

/* Windows has neither control characters in names, nor arguments that are not text. */
#if defined(_WIN32)
#define ODD "\177\302\233"
#define NOT_TEXT ""
#else
#define ODD "\033"
#define NOT_TEXT "\377"
#endif
#define ODD_ZIP "odd" ODD NOT_TEXT ".zip"

START_TEST(control_characters_never_come_out_raw) {
    const char *key = "a\033[2J\a\r\177\302\233\"&.prefab";
    zip_builder zip = {0};
    zip_add_text(&zip, key, "{\"components\": {\"\\u001b\\u007f\\u009b\": {}}}");
    zip_save(&zip, ODD_ZIP);
    const char *name = commands[_i][0];
    const char *extra = strcmp(name, "pack") == 0 ? "-oout" ODD ".zip" : "--";
    const char *const keys[] = {key, "missing\033\a\177\302\233.prefab",
                                "bad" NOT_TEXT "\033.prefab"};
    for (size_t i = 0; i < 3; i++) {
        const tool_result *result = EXPECT_EXIT(i > 0, name, "-m", ODD_ZIP, extra, keys[i]);
        assert_harmless(result->out);
        assert_harmless(result->err);
        result = EXPECT_EXIT(i > 0, name, "-m", ODD_ZIP, "--json", extra, keys[i]);
        assert_harmless(result->out);
        ck_assert_uint_gt(json_array_size(output_lines(result)), 0);
    }
    ck_assert_str_eq(output_column(EXPECT_EXIT(0, "ls", "-m", ODD_ZIP, "--json"), "key"), key);
}
END_TEST

#if defined(_WIN32)

START_TEST(only_a_terminal_gets_a_bar_and_colour) {
    assert_harmless(EXPECT_EXIT(1, "load", GAME, "missing.png")->err);
    skip_for_lack_of("terminal that a path opens");
}
END_TEST

#else

/* What a failing load writes to a terminal on stderr. */
static const char *terminal_output(void) {
    static char seen[2048];
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    ck_assert(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    const tool_setting setting = {.err_path = ptsname(terminal)};
    ck_assert_int_eq(RUN_WITH(setting, "load", GAME, "missing.png")->status, 1);
    memset(seen, 0, sizeof seen);
    size_t length = 0;
    for (ssize_t count = 1; count > 0; length += count > 0 ? (size_t)count : 0) {
        count = read(terminal, seen + length, sizeof seen - 1 - length);
    }
    close(terminal);
    return seen;
}

START_TEST(only_a_terminal_gets_a_bar_and_colour) {
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    assert_harmless(EXPECT_EXIT(1, "load", GAME, "missing.png")->err);
    assert_mentions(terminal_output(), "\033[1;31merror");

    setenv("NO_COLOR", "1", 1);
    const char *plain = terminal_output();
    assert_mentions(plain, "] 0/1");
    ck_assert_ptr_null(strchr(plain, '\033'));
}
END_TEST

#endif

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, each_command_has_help_with_an_example, 0, COMMAND_COUNT);
    tcase_add_test(tests, the_version_is_the_librarys);
    tcase_add_loop_test(tests, wrong_usage_exits_with_2_and_says_why, 0,
                        sizeof misuses / sizeof misuses[0]);
    tcase_add_test(tests, options_have_their_usual_spellings);
    tcase_add_loop_test(tests, every_command_speaks_json, 0, COMMAND_COUNT);
    tcase_add_loop_test(tests, a_mount_that_fails_gives_one_line_and_nothing_else, 0,
                        COMMAND_COUNT);
    tcase_add_loop_test(tests, a_missing_key_fails_and_the_nearest_is_named, 0, COMMAND_COUNT);
    tcase_add_loop_test(tests, a_failed_write_to_stdout_is_an_error, 0, COMMAND_COUNT);
    tcase_add_loop_test(tests, control_characters_never_come_out_raw, 0, COMMAND_COUNT);
    tcase_add_test(tests, only_a_terminal_gets_a_bar_and_colour);
}
