/* The tool's commands on scenes. */
#include "support/tool.h"

static void write_level(void) {
    scratch_start_afresh();
    write_texture("game/gold.png");
    write_json("game/coin.prefab", "{'pool': {'auto_despawn': 2}}");
    write_json("game/door.prefab", "{'children': {'hinge': {}}}");
    write_json("game/unused.prefab", "{}");
    write_json("game/two.scene.json",
               "{'hatchery_scene': 1, 'instances': [{'prefab': '@door.prefab'}]}");
    write_json("game/one.scene",
               "{'hatchery_scene': 1, 'instances': [ // The first level.\n"
               "{'prefab': '@coin.prefab', 'components': {'look': {'image': '@./gold.png'}}},\n"
               "{'prefab': '@coin.prefab', 'time_left': 'never',"
               " 'components': {'exit': {'to': '@?two.scene.json'}}}]}");
}

START_TEST(check_finds_a_scenes_faults) {
    write_json("game/a.scene",
               "{'hatchery_scene': 1, 'instances': [\n{'prefab': '@coim.prefab'}]}");
    write_json("game/b.scene", "{'hatchery_scene': 1, 'instances': [\n\n{'prefab': ");
    write_json("game/c.scene", "{'hatchery_scene': 2}");
    write_json("game/foreign.scene", "<scene/>");
    write_json("game/other.scene.json", "{'about': 'hatchery_scene'}");
    const tool_result *result = EXPECT_EXIT(1, "check", "-m", "game", "--json");
    ck_assert_str_eq(output_column(result, "file"), "a.scene b.scene c.scene -");
    ck_assert_str_eq(output_column(result, "line"), "2 3 1 -");
    ck_assert_str_eq(output_column(result, "status"), "not_found bad_data unsupported -");
}
END_TEST

START_TEST(a_scene_that_lacks_its_version_gets_a_warning) {
    write_json("game/a.scene", "{'hatchery_scen': 1, 'instances': [{'prefab': '@coin.prefab'}]}");
    scratch_write_text("game/empty.scene", "");
    write_json("game/foreign.scene", "{'instances': [{'mesh': 'a.obj'}]}");
    const tool_result *result = EXPECT_EXIT(0, "check", "-m", "game", "--json");
    ck_assert_str_eq(output_column(result, "file"), "a.scene empty.scene -");
    result = EXPECT_EXIT(0, "pack", "-m", "game", "a.scene", "-o", "level.zip");
    assert_mentions(result->err, "a.scene: warning: it is taken for mere bytes");
}
END_TEST

START_TEST(deps_and_pack_follow_a_scene) {
    const tool_result *result = EXPECT_EXIT(0, "deps", "-m", "game", "one.scene", "--json");
    ck_assert_str_eq(output_column(result, "relation"), "null link dependency deferred link");
    result = EXPECT_EXIT(0, "deps", "-m", "game", "door.prefab", "--reverse", "--json");
    ck_assert_str_eq(output_column(result, "key"), "door.prefab two.scene.json one.scene");
    EXPECT_EXIT(0, "pack", "-m", "game", "one.scene", "-o", "level.zip");
    result = EXPECT_EXIT(0, "ls", "-m", "level.zip", "--json");
    ck_assert_str_eq(output_column(result, "key"),
                     "coin.prefab door.prefab gold.png one.scene two.scene.json");
}
END_TEST

START_TEST(show_prints_a_scene_as_plain_json) {
    const tool_result *result = EXPECT_EXIT(0, "show", "-m", "game", "one.scene", "--json");
    ck_assert_str_eq(output_column(result, "hatchery_scene"), "1");
    assert_mentions(result->out, "\"@?two.scene.json\"");
}
END_TEST

START_TEST(spawn_runs_a_scene) {
    const tool_result *result =
        EXPECT_EXIT(0, "spawn", "-m", "game", "one.scene", "--count", "2", "--json");
    ck_assert_str_eq(output_column(result, "event"),
                     "spawned despawned despawned countdown released swept");
    ck_assert_str_eq(output_column(result, "live"), "4 2 0 0 0 0");
    write_json("game/bad.scene", "{'hatchery_scene': 1, 'instances': ["
                                 "{'prefab': '@door.prefab', 'children': {'hindge': null}}]}");
    assert_mentions(EXPECT_EXIT(1, "spawn", "-m", "game", "bad.scene")->err, "\"hinge\"");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, write_level, NULL);
    tcase_add_test(tests, check_finds_a_scenes_faults);
    tcase_add_test(tests, a_scene_that_lacks_its_version_gets_a_warning);
    tcase_add_test(tests, deps_and_pack_follow_a_scene);
    tcase_add_test(tests, show_prints_a_scene_as_plain_json);
    tcase_add_test(tests, spawn_runs_a_scene);
}
