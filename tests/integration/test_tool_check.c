/* The commands that follow references: check and deps. */
#include <stdio.h>
#include <string.h>

#include "support/tool.h"
#include "support/zip_builder.h"

#define GAME "-m", HATCHERY_GAME_ZIP

START_TEST(the_samples_are_clean) {
    const tool_result *result = EXPECT_EXIT(0, "check", GAME, "-m", HATCHERY_MOD_ZIP);
    assert_mentions(result->out, ": 0 errors, 0 warnings");
    ck_assert_str_eq(result->err, "");
}
END_TEST

#define EXPORT(name) "-m", (HATCHERY_SOURCE_DIR "/tests/data/exports/" name)

START_TEST(a_file_that_loads_but_looks_wrong_gets_one_warning) {
    const tool_result *result =
        EXPECT_EXIT(0, "check", EXPORT("jpeg-exif"), EXPORT("rescaled-image"), EXPORT("gdx-atlas"),
                    "**", "ui.json#ok");
    assert_mentions(result->err, "photo.jpg: warning: its EXIF orientation (6)");
    assert_mentions(result->err, "ui.json: warning: the sheet is for an image of 64 x 64");
    assert_mentions(result->out, "0 errors, 2 warnings");
}
END_TEST

/* [E3] */
START_TEST(a_broken_atlas_or_spritemap_is_an_error) {
    write_json("game/a.atlas", "a.png\nsize: 8, 8\nleg\n  bounds: 1\n");
    write_json("game/b.json", "{'ATLAS': {'SPRITES': [{'SPRITE': {}}]}}");
    write_json("game/other.atlas", "of another program");
    const tool_result *result = EXPECT_EXIT(1, "check", "-m", "game", "--json");
    ck_assert_str_eq(output_column(result, "file"), "a.atlas b.json -");
}
END_TEST

START_TEST(files_for_other_code_are_no_broken_sheets) {
    write_json("game/hero.atlas", "hero.ktx\nsize: 8, 8\nleg\n  bounds: 0, 0, 2, 2\n");
    write_json("game/hero.ktx", "for the video card");
    write_json("game/mesh.atlas", "mesh.png\nleg\n  bounds: 0, 0, 2, 2\n  rotate: 45\n");
    write_json("game/own.atlas", "size: big");
    write_json("game/tips.json", "['bounds: keep inside', 'size: matters']");
    write_json("game/tables.json", "{'SPRITES': [1, 2]}");
    const tool_result *result = EXPECT_EXIT(0, "check", "-m", "game", "--json");
    ck_assert_str_eq(output_column(result, "file"), "hero.atlas mesh.atlas -");
    EXPECT_EXIT(0, "pack", "-m", "game", "-o", "game.zip");
    EXPECT_EXIT(1, "check", "-m", "game", "hero.atlas#leg");
    write_json("game/z.prefab", "{'components': {'c': {'parts': '@mesh.atlas#*'}}}");
    assert_mentions(EXPECT_EXIT(1, "check", "-m", "game")->out, "1 error, 1 warning");
}
END_TEST

START_TEST(a_sheets_fault_with_no_line_names_its_file) {
    write_json("game/a.atlas", "a.png\nsize: 8, 8\n");
    const tool_result *result = EXPECT_EXIT(1, "check", "-m", "game", "a.atlas#*");
    assert_mentions(result->err, "a.atlas: error: the sprite sheet has no frames");
}
END_TEST

START_TEST(every_broken_reference_is_reported_once_at_its_place) {
    write_json("game/base.prefab", "{'components': {'c': {\n"
                                   "'a': '@one.png',\n"
                                   " 'b': '@two.png',\n"
                                   "  'c': '@three.prefab'}}}");
    write_json("game/variant.prefab", "{'base': '@base.prefab'}");
    const tool_result *result = EXPECT_EXIT(1, "check", "-m", "game");
    assert_mentions(result->err, "base.prefab:2:6: error: ");
    assert_mentions(result->err, "three.prefab");
    assert_mentions(result->out, "2 keys checked: 3 errors, 0 warnings");

    result = EXPECT_EXIT(1, "check", "-m", "game", "--json");
    ck_assert_str_eq(output_column(result, "file"), "base.prefab base.prefab base.prefab -");
    ck_assert_str_eq(output_column(result, "line"), "2 3 4 -");
    ck_assert_str_eq(output_column(result, "column"), "6 7 8 -");
    ck_assert_str_eq(output_column(result, "errors"), "- - - 3");
}
END_TEST

START_TEST(bad_files_are_reported_with_a_place_where_there_is_one) {
    write_json("game/a:1.prefab", "{\n  'pool': nonsense}");
    scratch_write_text("game/b.png", "not a picture");
    write_json("game/data.json", "{'not': 'a sheet'}");
    write_json("game/sheet.json", "{'frames': {'f': {'frame': {'x': 0, 'y': 0, 'w': 1, 'h': 1}}},"
                                  "'meta': {'image': 'lost.png'}}");
    const tool_result *result = EXPECT_EXIT(1, "check", "-m", "game", "--json");
    ck_assert_str_eq(output_column(result, "file"), "a:1.prefab b.png sheet.json -");
    ck_assert_msg(strncmp(result->err, "a:1.prefab:2:", 13) == 0, "%s", result->err);
    assert_mentions(result->err, "\nb.png: error: ");
    assert_mentions(result->err, "lost.png");
}
END_TEST

/* [F2] [F3] */
static void write_chain_to_page(void) {
    write_json("game/sheet.json", "{'frames': {'f': {'frame': {'x': 0, 'y': 0, 'w': 1, 'h': 1}}}, "
                                  "'meta': {'image': 'page.png'}}");
    write_json("game/a.prefab", "{'components': {'c': {'sprite': '@sheet.json#f'}}}");
    write_json("game/b.prefab", "{'components': {'c': {'next': '@a.prefab'}}}");
    write_json("game/c.prefab", "{'base': '@a.prefab'}");
}

/* The page is damaged or missing; all is checked, or only the far end of the chain. */
START_TEST(one_fault_is_one_error_however_much_depends_on_it) {
    write_chain_to_page();
    const bool is_damaged = _i % 2 == 0;
    if (is_damaged) {
        scratch_write_text("game/page.png", "no image");
    }
    const tool_result *result = EXPECT_EXIT(1, "check", "-m", "game", _i < 2 ? "**" : "b.prefab");
    assert_mentions(result->out, ": 1 error, 0 warnings");
    assert_mentions(result->err, is_damaged ? "page.png: error" : "broken reference: page.png");
}
END_TEST

START_TEST(a_broken_sheet_in_utf16_is_an_error) {
    static const char cut[] = "{\"frames\": {\"f\": {\"frame\": {\"x\": 0, \"w\": 1, \"h\": 1";
    uint8_t bytes[2 * sizeof cut] = {0};
    bytes[_i] = 0xFF;
    bytes[1 - _i] = 0xFE;
    for (size_t i = 0; cut[i] != '\0'; i++) {
        bytes[(2 * i) + 2 + (size_t)_i] = (uint8_t)cut[i];
    }
    scratch_write("game/sheet.json", bytes, sizeof bytes);
    assert_mentions(EXPECT_EXIT(1, "check", "-m", "game")->err, "sheet.json:1:");
}
END_TEST

START_TEST(a_cycle_of_bases_is_an_error_and_one_of_links_is_not) {
    write_json("game/a.prefab", "{'components': {'c': {'next': '@b.prefab'}}}");
    write_json("game/b.prefab", "{'components': {'c': {'next': '@a.prefab'}}}");
    EXPECT_EXIT(0, "check", "-m", "game");
    const tool_result *result = EXPECT_EXIT(0, "deps", "-m", "game", "a.prefab", "--json");
    ck_assert_str_eq(output_column(result, "key"), "a.prefab b.prefab a.prefab");
    ck_assert_str_eq(output_column(result, "repeat"), "false false true");

    write_json("game/a.prefab", "{'base': '@b.prefab'}");
    write_json("game/b.prefab", "{'base': '@a.prefab'}");
    assert_mentions(EXPECT_EXIT(1, "check", "-m", "game")->err, "cycle");
    assert_mentions(EXPECT_EXIT(1, "deps", "-m", "game", "a.prefab")->err, "cycle");
}
END_TEST

START_TEST(links_are_followed_from_the_keys_given) {
    write_json("game/a.prefab", "{'components': {'c': {'next': '@b.prefab'}}}");
    write_json("game/b.prefab", "{'components': {'c': {'look': '@gone.png'}}}");
    write_json("game/unrelated.prefab", "{");
    const tool_result *result = EXPECT_EXIT(1, "check", "-m", "game", "a.prefab");
    assert_mentions(result->err, "b.prefab:1:31: error");
    ck_assert_ptr_null(strstr(result->err, "unrelated"));
}
END_TEST

/* [A3] */
START_TEST(another_letter_case_is_only_a_warning) {
    write_texture("game/Art/Ship.png");
    write_json("game/a.prefab", "{'components': {'c': {\n'wrong': '@art/ship.png',\n"
                                "'right': '@./Art/Ship.png'}}}");
    const tool_result *result = EXPECT_EXIT(0, "check", "-m", "game");
    assert_mentions(result->err, "a.prefab:2:10: warning: ");
    ck_assert_ptr_nonnull(strstr(result->err, "Art/Ship.png"));
    assert_mentions(result->out, "0 errors, 1 warning\n");
}
END_TEST

START_TEST(deps_prints_the_tree_with_memory) {
    const tool_result *result = EXPECT_EXIT(0, "deps", GAME, "effects/burst.prefab", "--json");
    ck_assert_str_eq(output_column(result, "key"),
                     "effects/burst.prefab effects/effect.prefab textures/burst.json#explode "
                     "textures/burst.png textures/burst.json");
    ck_assert_str_eq(output_column(result, "depth"), "0 1 1 2 2");
    ck_assert_str_eq(output_column(result, "relation"), "null base dependency dependency sheet");
    const json_t *page = json_array_get(output_lines(result), 3);
    ck_assert_int_ge(json_integer_value(json_object_get(page, "memory")), 192LL * 48 * 4);

    result = EXPECT_EXIT(0, "deps", GAME, "effects/fireball.prefab");
    assert_mentions(result->out, "    effects/burst.prefab (link)\n");
    assert_mentions(result->out, " KiB        textures/burst.png\n");
}
END_TEST

START_TEST(reversed_it_shows_what_uses_a_key) {
    write_json("extra/broken.prefab", "{");
    const tool_result *result =
        EXPECT_EXIT(0, "deps", GAME, "-m", "extra", "TEXTURES/burst.json", "--reverse", "--json");
    ck_assert_str_eq(output_column(result, "key"),
                     "textures/burst.json textures/burst.json#explode "
                     "effects/burst.prefab effects/fireball.prefab");
    result = EXPECT_EXIT(0, "deps", GAME, "effects/trail.prefab", "--reverse", "--dot");
    assert_mentions(result->out, "\"effects/fireball.prefab\" -> \"effects/trail.prefab\"");
}
END_TEST

START_TEST(a_key_stays_text_in_graphviz) {
    zip_builder zip = {0};
    zip_add_text(&zip, "a.prefab", "{\"components\": {\"c\": {\"f\": \"@x\\\"]; &y\\u001b\"}}}");
    zip_add_text(&zip, "x\"]; &y\033", "");
    zip_save(&zip, "odd.zip");
    const tool_result *result = EXPECT_EXIT(0, "deps", "-m", "odd.zip", "a.prefab", "--dot");
    assert_mentions(result->out, "\"a.prefab\" -> \"x\\\"]; &amp;y\\\\x1b\" [");
}
END_TEST

START_TEST(a_long_chain_of_links_gives_output_in_proportion) {
    enum {
        LENGTH = 1000
    };
    zip_builder zip = {0};
    for (int i = 0; i < LENGTH; i++) {
        char name[32];
        char json[96];
        (void)snprintf(name, sizeof name, "%d.prefab", i);
        (void)snprintf(json, sizeof json, "{\"components\": {\"c\": {\"next\": \"@%d.prefab\"}}}",
                       (i + 1) % LENGTH);
        zip_add_text(&zip, name, json);
    }
    zip_save(&zip, "chain.zip");
    const tool_result *result = EXPECT_EXIT(0, "deps", "-m", "chain.zip", "0.prefab");
    assert_mentions(result->out, " 999.prefab (link)");
    ck_assert_uint_lt(strlen(result->out), 120UL * LENGTH);
}
END_TEST

START_TEST(a_broken_sheet_is_told_from_other_data) {
    const char *sheet = "{'frames': {'f': {'frame': {'x': %d, 'y': 0, 'w': 1, 'h': 1}}}%s";
    write_json("game/cut.json", sheet, 0, "");
    write_json("game/negative.json", sheet, -1, "}");
    write_json("game/outside.json", sheet, 99, "}");
    write_texture("game/outside.png");
    write_json("game/timeline.json", "{'frames': [{'frame': 3}]}");
    const tool_result *result = EXPECT_EXIT(1, "check", "-m", "game", "--json");
    ck_assert_str_eq(output_column(result, "file"), "cut.json negative.json outside.json -");
    EXPECT_EXIT(1, "pack", "-m", "game", "negative.json", "-o", "out.zip");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_samples_are_clean);
    tcase_add_test(tests, a_file_that_loads_but_looks_wrong_gets_one_warning);
    tcase_add_test(tests, a_broken_atlas_or_spritemap_is_an_error);
    tcase_add_test(tests, files_for_other_code_are_no_broken_sheets);
    tcase_add_test(tests, a_sheets_fault_with_no_line_names_its_file);
    tcase_add_test(tests, every_broken_reference_is_reported_once_at_its_place);
    tcase_add_test(tests, bad_files_are_reported_with_a_place_where_there_is_one);
    tcase_add_loop_test(tests, one_fault_is_one_error_however_much_depends_on_it, 0, 4);
    tcase_add_loop_test(tests, a_broken_sheet_in_utf16_is_an_error, 0, 2);
    tcase_add_test(tests, a_cycle_of_bases_is_an_error_and_one_of_links_is_not);
    tcase_add_test(tests, links_are_followed_from_the_keys_given);
    tcase_add_test(tests, a_broken_sheet_is_told_from_other_data);
    tcase_add_test(tests, another_letter_case_is_only_a_warning);
    tcase_add_test(tests, deps_prints_the_tree_with_memory);
    tcase_add_test(tests, reversed_it_shows_what_uses_a_key);
    tcase_add_test(tests, a_key_stays_text_in_graphviz);
    tcase_add_test(tests, a_long_chain_of_links_gives_output_in_proportion);
}
