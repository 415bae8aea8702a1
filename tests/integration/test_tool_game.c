/* A game's own tool: its setup, its types, and the commands that rest on references. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "game_tool/run.h"
#include "support/locales.h"
#include "support/zip_builder.h"

#define GAME "-m", "game"

static void write_game(void) {
    scratch_start_afresh();
    write_texture("game/floor.png");
    write_texture("game/rat.png");
    write_texture("game/wall.png");
    write_json("game/rat.prefab", "{'pool': {'auto_despawn': 1, 'prewarm': 2}, 'components': "
                                  "{'monster': {'image': '@rat.png', 'lair': '@plain.map'}}}");
    scratch_write_text("game/plain.map", "needs floor.png");
    scratch_write_text("game/walled.map", "needs wall.png");
    scratch_write_text("game/one.map", "base walled.map link rat.prefab later ./two.map");
    scratch_write_text("game/two.map", "later music.ogg later one.map");
    scratch_write_text("game/music.ogg", "la la");
    scratch_write_text("game/notes.txt", "to do");
    write_json("game/one.scene", "{'hatchery_scene': 1, 'instances': [{'prefab': '@rat.prefab'}]}");
}

/* [T1] Every hook of the dungeon aborts, and so does a map that is never freed. */
START_TEST(no_command_runs_a_hook) {
    DUNGEON_EXIT(0, "whole", "check", GAME);
    DUNGEON_EXIT(0, "whole", "show", GAME, "rat.prefab");
    DUNGEON_EXIT(0, "whole", "deps", GAME, "one.map");
    DUNGEON_EXIT(0, "whole", "pack", GAME, "--cook", "-o", "game.zip");
    assert_mentions(DUNGEON_EXIT(0, "whole", "spawn", GAME, "rat.prefab")->out, "by their timer");
    assert_mentions(DUNGEON_EXIT(0, "whole", "spawn", GAME, "one.scene")->out, "by their timer");
    assert_mentions(DUNGEON_EXIT(0, "whole", "load", GAME)->out, "\nmap             4        0");
}
END_TEST

/* [T1] */
START_TEST(a_setup_that_fails_says_why) {
    const tool_result *result = DUNGEON_EXIT(1, "twice", "check", GAME, "--json");
    assert_mentions(result->err, "dungeon_tool: error: setup failed: a component called "
                                 "\"monster\" is registered already");
    ck_assert_str_eq(output_column(result, "status"), "hook_failed");
    ck_assert_str_eq(output_column(result, "setup"), "dungeon_tool");
    assert_mentions(DUNGEON_EXIT(1, "silent", "ls", GAME)->err, "it returned false");
    assert_mentions(DUNGEON_EXIT(0, "silent", "--help")->out, "Usage: dungeon_tool COMMAND");
}
END_TEST

START_TEST(a_setup_may_mount_put_and_set_options) {
    write_texture("builtin/sky.tex");
    scratch_write_text("builtin/notes.txt", "older");
    const tool_result *result = DUNGEON_EXIT(0, "options", "load", "--json");
    ck_assert_str_eq(output_column(result, "type"), "prefab bytes texture");
    assert_mentions(DUNGEON_EXIT(0, "options", "ls")->out, "(put)");
    result = DUNGEON_EXIT(0, "options", "ls", GAME, "notes.txt", "--json");
    ck_assert_str_eq(output_column(result, "mount"), "game");
    result = DUNGEON_EXIT(0, "options", "spawn", GAME, "rat.prefab", "--json");
    ck_assert_str_eq(output_column(result, "time"), "0 0 1 1 31");

    write_json("game/two.scene", "{'hatchery_scene': 1, 'instances': ["
                                 "{'prefab': '@made.prefab'}, {'prefab': '@made.prefab'}]}");
    assert_mentions(DUNGEON_EXIT(1, "options", "check", GAME)->err, "more than its max of 1");
    assert_mentions(DUNGEON_EXIT(2, "whole", "ls")->err, "-m MOUNT");
}
END_TEST

START_TEST(a_setup_may_mount_a_path_of_the_command_line) {
    const tool_result *result = DUNGEON_EXIT(0, "prefixed", "ls", GAME, "**/notes.txt", "--json");
    ck_assert_str_eq(output_column(result, "key"), "data/notes.txt notes.txt");
    result = DUNGEON_EXIT(1, "prefixed", "check", GAME, "nothing");
    assert_mentions(result->err, "not found in \"game\"\n");
}
END_TEST

START_TEST(a_setup_may_read_the_mounts) {
    scratch_write_text("game/component.txt", "lamp");
    write_json("game/lamp.prefab", "{'components': {'lamp': {}}}");
    DUNGEON_EXIT(0, "scripted", "check", GAME, "lamp.prefab");
    assert_mentions(DUNGEON_EXIT(1, "scripted", "check", GAME)->err, "unknown component");
    const tool_result *result = DUNGEON_EXIT(1, "scripted", "ls", "-m", "gone", "--json");
    ck_assert_str_eq(output_column(result, "mount"), "- gone");
}
END_TEST

START_TEST(with_no_component_registered_all_are_ignored) {
    DUNGEON_EXIT(0, "maps", "check", GAME);
    DUNGEON_EXIT(0, "maps", "spawn", GAME, "rat.prefab");
}
END_TEST

START_TEST(unknown_components_can_be_ignored) {
    write_json("game/a.prefab", "{'components': {'gizmo': {}}}");
    DUNGEON_EXIT(1, "whole", "check", GAME);
    DUNGEON_EXIT(0, "whole", "check", GAME, "--ignore-unknown");
    write_json("game/a.prefab", "{'components': {'gizmo': {}, 'monster': {'flies': 1}}}");
    assert_mentions(DUNGEON_EXIT(1, "whole", "check", GAME, "--ignore-unknown")->out, "1 error");
}
END_TEST

/* [T2] [V7] */
START_TEST(deps_and_pack_follow_every_kind_of_reference) {
    const tool_result *result = DUNGEON_EXIT(0, "whole", "deps", GAME, "one.map", "--json");
    ck_assert_str_eq(output_column(result, "key"), "one.map walled.map wall.png rat.prefab rat.png "
                                                   "plain.map floor.png two.map music.ogg one.map");
    ck_assert_str_eq(output_column(result, "relation"),
                     "null base dependency link dependency dependency dependency deferred deferred "
                     "deferred");
    result = DUNGEON_EXIT(0, "whole", "deps", GAME, "wall.png", "--reverse", "--json");
    ck_assert_str_eq(output_column(result, "key"), "wall.png walled.map one.map two.map one.map");

    DUNGEON_EXIT(0, "whole", "pack", GAME, "one.map", "-o", "one.zip");
    result = EXPECT_EXIT(0, "ls", "-m", "one.zip", "--json");
    ck_assert_str_eq(output_column(result, "key"), "floor.png music.ogg one.map plain.map rat.png "
                                                   "rat.prefab two.map wall.png walled.map");
}
END_TEST

/* [T2] */
START_TEST(check_reports_each_broken_reference_of_a_type_once) {
    scratch_write_text("game/walled.map", "needs wal.png base b.map link c.prefab later d.ogg");
    scratch_write_text("game/bad.map", "wants floor.png");
    const tool_result *result = DUNGEON_EXIT(1, "whole", "check", GAME, "--json");
    ck_assert_str_eq(output_column(result, "file"),
                     "bad.map walled.map walled.map walled.map walled.map -");
    assert_mentions(result->err, "did you mean \"wall.png\"");
    assert_mentions(result->err, "that is no kind of reference");
    DUNGEON_EXIT(1, "whole", "pack", GAME, "one.map", "-o", "one.zip");
}
END_TEST

/* [T2] Rooms in a ring, joined by portals. No room may have all the others loaded again. */
START_TEST(one_broken_room_does_not_multiply_the_work) {
    const int rooms = 60;
    for (int i = 0; i < rooms; i++) {
        char path[64];
        char text[64];
        (void)snprintf(path, sizeof path, "ring/%d.map", i);
        (void)snprintf(text, sizeof text, "link %d.prefab %s", (i + 1) % rooms,
                       i == 0 ? "needs gone.png" : "");
        scratch_write_text(path, text);
        (void)snprintf(path, sizeof path, "ring/%d.prefab", i);
        write_json(path, "{'components': {'monster': {'lair': '@%d.map'}}}", i);
    }
    const tool_result *result = DUNGEON_EXIT(1, "counted", "check", "-m", "ring", "--json");
    ck_assert_str_eq(output_column(result, "file"), "0.map -");
    const char *count = strstr(result->err, "decodes: ") + strlen("decodes: ");
    ck_assert_int_le(strtol(count, NULL, 10), 4L * rooms);
}
END_TEST

/* [T2] The dungeon's type for JSON refuses any scene. */
START_TEST(a_type_for_all_json_leaves_scenes_alone) {
    write_json("game/a.scene.json", "{'hatchery_scene': 1, 'instances': [{'prefab': "
                                    "'@rat.prefab', 'components': {'monster': {'armour': 1}}}]}");
    assert_mentions(DUNGEON_EXIT(1, "whole", "check", GAME, "a.scene.json")->err, "\"armor\"");
    write_json("game/a.scene.json", "{'hatchery_scene': 1, 'instances': [{'prefab': "
                                    "'@rat.prefab'}]}");
    DUNGEON_EXIT(0, "whole", "pack", GAME, "a.scene.json", "-o", "a.zip");
    DUNGEON_EXIT(0, "whole", "spawn", "-m", "a.zip", "a.scene.json");
}
END_TEST

START_TEST(a_cycle_of_dependencies_is_reported) {
    scratch_write_text("game/a.map", "needs b.map");
    scratch_write_text("game/b.map", "base a.map");
    scratch_write_text("game/c.map", "needs c.map");
    scratch_write_text("game/d.map", "needs a.map");
    assert_mentions(DUNGEON_EXIT(1, "whole", "check", GAME, "d.map")->err, "cycle");
    assert_mentions(DUNGEON_EXIT(1, "whole", "check", GAME, "c.map")->err, "cycle");
}
END_TEST

START_TEST(unused_lists_what_the_keys_do_not_reach) {
    const tool_result *result = DUNGEON_EXIT(0, "whole", "unused", GAME, "one.map", "--json");
    ck_assert_str_eq(output_column(result, "key"), "notes.txt one.scene");
    ck_assert_str_eq(output_column(result, "mount"), "game game");
    ck_assert_int_eq(strncmp(output_column(result, "size"), "5 ", 2), 0);
    result = EXPECT_EXIT(0, "unused", GAME, "*.scene", "*.map", "MUSIC.ogg");
    ck_assert_str_eq(result->out, "floor.png\nnotes.txt\nwall.png\n");
    EXPECT_EXIT(2, "unused", GAME);
}
END_TEST

START_TEST(unused_counts_bases_and_sheets_as_used) {
    const tool_result *result =
        EXPECT_EXIT(0, "unused", "-m", HATCHERY_GAME_ZIP, "effects/burst.prefab");
    assert_mentions(result->out, "effects/fireball.prefab");
    ck_assert_ptr_null(strstr(result->out, "effects/effect.prefab"));
    ck_assert_ptr_null(strstr(result->out, "textures/burst."));
}
END_TEST

START_TEST(unused_lists_nothing_after_a_fault) {
    write_json("game/rat.prefab", "{'components': {'monster': {'image': '@rats.png'}}}");
    ck_assert_str_eq(EXPECT_EXIT(1, "unused", GAME, "rat.prefab")->out, "");
    ck_assert_str_eq(EXPECT_EXIT(1, "unused", GAME, "notes.text")->out, "");
}
END_TEST

static size_t count_mentions(const char *text, const char *word) {
    size_t count = 0;
    for (const char *at = strstr(text, word); at != NULL; at = strstr(at + 1, word)) {
        count++;
    }
    return count;
}

START_TEST(a_file_that_no_key_can_name_is_mentioned_once) {
    scratch_write_text("game/s.json#old", "{}");
    scratch_write_text("game.zip", "");
    ck_assert_str_eq(EXPECT_EXIT(0, "pack", GAME, "--exclude", "s.json#old", "-o", "game.zip")->err,
                     "");
    const tool_result *result = DUNGEON_EXIT(0, "whole", "pack", GAME, "*", "**", "-o", "game.zip");
    ck_assert_uint_eq(count_mentions(result->err, "s.json#old"), 1);
    ck_assert_uint_eq(count_mentions(EXPECT_EXIT(0, "unused", GAME, "one.scene")->out, "#old"), 1);
}
END_TEST

START_TEST(a_mounts_warning_is_given_once) {
    zip_of_text("old.zip", "\x93\xFA\x96\x7B\x8C\xEA.txt", "in Shift-JIS");
    const tool_result *result = DUNGEON_EXIT(0, "whole", "ls", "-m", "old.zip");
    ck_assert_uint_eq(count_mentions(result->err, "warning"), 1);
}
END_TEST

START_TEST(a_file_too_large_to_load_may_be_streamed) {
    uv_fs_t call;
    const int file =
        uv_fs_open(NULL, &call, scratch_path("game/music.ogg"), UV_FS_O_WRONLY, 0, NULL);
    uv_fs_req_cleanup(&call);
    ck_assert_int_eq(uv_fs_ftruncate(NULL, &call, file, ((int64_t)1 << 30) + 1, NULL), 0);
    ck_assert_int_eq(uv_fs_close(NULL, &call, file, NULL), 0);
    scratch_write_text("game/loud.map", "needs music.ogg");
    const tool_result *result = DUNGEON_EXIT(1, "whole", "check", GAME, "--json");
    ck_assert_str_eq(output_column(result, "file"), "loud.map -");
    ck_assert_str_eq(output_column(result, "status"), "too_large -");
}
END_TEST

START_TEST(the_schema_needs_no_mount) {
    const tool_result *result = EXPECT_EXIT(0, "schema", "--json");
    ck_assert_str_eq(output_column(result, "$schema"), "http://json-schema.org/draft-07/schema#");
    assert_mentions(DUNGEON_EXIT(0, "whole", "schema")->out, "\"monster\"");
    assert_mentions(EXPECT_EXIT(2, "schema", "extra")->err, "\"extra\"");
}
END_TEST

/* A game's main may set the user's locale, and Turkish has a decimal comma. */
START_TEST(a_locale_changes_no_json_and_no_setting) {
    if (!use_locale("tr_TR")) {
        return;
    }
    write_json("game/bat.prefab", "{'pool': {'auto_despawn': 0.25, 'memory_release_ttl': 2.5}}");
    const tool_result *result =
        DUNGEON_EXIT(0, "localised", "spawn", GAME, "bat.prefab", "--json", "--trace", "trace");
    assert_mentions(result->out, "\"time\":0.250,");
    ck_assert_ptr_nonnull(output_lines(result));
    ck_assert_ptr_nonnull(output_lines(DUNGEON_EXIT(0, "localised", "load", GAME, "--json")));
    result = DUNGEON_EXIT(0, "localised", "report", "trace", "--json");
    ck_assert_str_eq(output_column(result, "dropped_events"), "0");
    assert_mentions(DUNGEON_EXIT(0, "localised", "report", "trace")->out, " 2.5  bat.prefab");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, write_game, NULL);
    tcase_add_test(tests, no_command_runs_a_hook);
    tcase_add_test(tests, a_setup_that_fails_says_why);
    tcase_add_test(tests, a_setup_may_mount_put_and_set_options);
    tcase_add_test(tests, a_setup_may_mount_a_path_of_the_command_line);
    tcase_add_test(tests, a_setup_may_read_the_mounts);
    tcase_add_test(tests, with_no_component_registered_all_are_ignored);
    tcase_add_test(tests, unknown_components_can_be_ignored);
    tcase_add_test(tests, deps_and_pack_follow_every_kind_of_reference);
    tcase_add_test(tests, check_reports_each_broken_reference_of_a_type_once);
    tcase_add_test(tests, one_broken_room_does_not_multiply_the_work);
    tcase_add_test(tests, a_type_for_all_json_leaves_scenes_alone);
    tcase_add_test(tests, a_cycle_of_dependencies_is_reported);
    tcase_add_test(tests, unused_lists_what_the_keys_do_not_reach);
    tcase_add_test(tests, unused_counts_bases_and_sheets_as_used);
    tcase_add_test(tests, unused_lists_nothing_after_a_fault);
    tcase_add_test(tests, a_file_that_no_key_can_name_is_mentioned_once);
    tcase_add_test(tests, a_mounts_warning_is_given_once);
    tcase_add_test(tests, a_file_too_large_to_load_may_be_streamed);
    tcase_add_test(tests, the_schema_needs_no_mount);
    tcase_add_test(tests, a_locale_changes_no_json_and_no_setting);
}
