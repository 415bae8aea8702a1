/* `check` gives all the faults of a file, each once. In these files a "!" marks each place where
 * one is expected, and is not written. */
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "game_tool/dungeon.h"
#include "game_tool/run.h"
#include "os/allocator.h"
#include "support/test_allocator.h"
#include "support/text.h"

static char expected[2048];

static void start(void) {
    scratch_start_afresh();
    expected[0] = '\0';
    write_texture("game/rat.png");
    write_json("game/rat.prefab", "{'components': {'monster': {}}, 'children': {'tail': {}}}");
}

/* Write the files in the order of their names. */
static void write_marked(const char *name, const char *marked) {
    char text[2048];
    size_t size = 0;
    unsigned line = 1;
    unsigned column = 1;
    for (; *marked != '\0'; marked++) {
        char place[128];
        if (*marked == '!') {
            (void)snprintf(place, sizeof place, "%s:%u:%u", name, line, column);
            append_separated(expected, sizeof expected, " ", place);
            continue;
        }
        text[size++] = *marked;
        line += *marked == '\n';
        column = *marked == '\n' ? 1 : column + 1;
    }
    char path[128];
    (void)snprintf(path, sizeof path, "game/%s", name);
    write_json(path, "%.*s", (int)size, text);
}

static void assert_places(const tool_result *result) {
    char found[sizeof expected] = "";
    for (const char *line = result->err; *line != '\0'; line = strchr(line, '\n') + 1) {
        char place[128];
        (void)snprintf(place, sizeof place, "%.*s", (int)(strstr(line, ": ") - line), line);
        append_separated(found, sizeof found, " ", place);
    }
    ck_assert_msg(strcmp(found, expected) == 0, "expected %s\n%.2500s", expected, result->err);
}

static const char faulty_prefab[] =
    "{!'bass': 1, 'base': !'rat.prefab', '$schema': './game.schema.json',\n"
    " 'pool': {!'prewarn': 1, 'max': !-1, 'when_full': !'@drop'},\n"
    " 'transform': {'position': ![1], 'scale': !'big', !'size': 2},\n"
    " 'components': {!'monstr': {}, 'boss': !3, 'monster': {\n"
    "   !'sped': 1, 'armor': !128, 'mood': !'sad', 'tint': !'red', 'voice': !1,\n"
    "   'image': !'@rats.png', 'lair': !'@', 'spawn': !'@rat.png', 'stats': {'health': !1.5},\n"
    "   'drops': [{'weight': !256, !'nam': 'x'}, {'item': !'@gone.prefab'}]}},\n"
    " 'children': {'a': !4, !'b/c': {'pool': ![]}, 'd': {'children': !1, 'components': !2},\n"
    "   !'D': {'base': !'@gone.prefab', 'components': {'monster': {'flies': !0}}}}}";

/* [T2] */
START_TEST(a_prefab_gives_all_its_faults) {
    write_marked("a.prefab", faulty_prefab);
    assert_places(DUNGEON_EXIT(1, "whole", "check", "-m", "game"));
}
END_TEST

START_TEST(each_bad_item_is_a_fault) {
    write_marked("a.prefab", "{'components': {'monster': {'reach': [!'a', !'b'],\n"
                             " 'drops': [!1, {'tags': [!2, 'x', !3]}, !4]}}}");
    assert_places(DUNGEON_EXIT(1, "whole", "check", "-m", "game"));
}
END_TEST

static const char faulty_scene[] =
    "{'hatchery_scene': 1, !'save': true, 'saved': !1, '$schema': 'x', 'instances': [\n"
    " !7, !{'name': 'nameless'},\n"
    " {'prefab': !'rat.prefab', 'transform': {'position': !'here'}},\n"
    " {'prefab': !'@rats.prefab', 'children': {'any': {}},\n"
    "  'components': {'monster': {'armor': !999, 'target': '#/any'}, !'bos': {}}},\n"
    " {'prefab': '@rat.prefab', 'name': 'a', 'parent': !'#b', 'group': !-1, 'inactive': !'no'},\n"
    " {'prefab': '@rat.prefab', 'name': 'b', 'parent': '#a', !'prefabs': 1, 'time_left': !-1},\n"
    " {'prefab': '@rat.prefab', 'name': !'a', 'parent': !'#c', 'components': !1, 'children': !2},\n"
    " {'prefab': '@rat.prefab', 'node': !'nose', 'components': {'monster': {'flies': !1}}},\n"
    " {'prefab': '@rat.prefab', 'parent': !'#b/nose', 'children': {!'tale': {}, 'tail': {!'name': "
    "'x'}},\n"
    "  'components': {!'boss': {}, 'monster': {'target': !'#z', 'image': !'@gone.png', 'lair': "
    "!'@..'}}}]}";

/* [T2] */
START_TEST(a_scene_gives_all_its_faults) {
    write_marked("a.scene", faulty_scene);
    assert_places(DUNGEON_EXIT(1, "whole", "check", "-m", "game"));
}
END_TEST

/* [T2] The last of these is only a warning, of its letter case. */
START_TEST(each_use_of_a_bad_reference_is_a_fault) {
    write_marked("a.scene",
                 "{'hatchery_scene': 1, 'instances': [\n"
                 " {'prefab': !'@gone.prefab'}, {'prefab': !'@gone.prefab'},\n"
                 " {'prefab': '@rat.prefab', 'components': {'monster': {\n"
                 "  'image': !'@gone.png', 'lair': !'@./gone.png', 'spawn': !'@?gone.prefab'}}},\n"
                 " {'prefab': !'@RAT.prefab'}]}");
    const tool_result *result = DUNGEON_EXIT(1, "whole", "check", "-m", "game");
    assert_places(result);
    assert_mentions(result->out, "5 errors, 1 warning");
}
END_TEST

/* [T2] */
START_TEST(the_stock_tool_gives_all_faults_of_form) {
    write_marked("a.prefab", "{!'bass': 1, 'pool': {'max': !-1},\n"
                             " 'components': {'any': {'image': !'@rats.png', 'thing': 1}}}");
    write_marked("b.prefab", "{'pool': {'max': 1, 'when_full': 'recycle'}}");
    write_marked("b.scene", "{'hatchery_scene': 1, 'instances': [{'prefab': '@b.prefab'},\n"
                            " !{'prefab': '@b.prefab', 'group': !'x', 'children': {!'a': null}}]}");
    assert_places(EXPECT_EXIT(1, "check", "-m", "game"));
}
END_TEST

START_TEST(a_fault_in_a_base_is_reported_there_and_once) {
    write_marked("base.prefab", "{!'poo': 1, 'components': {'monster': {'armor': !999}}}");
    write_marked("cut.prefab", "{'pool': !");
    write_marked("one.prefab", "{'base': '@base.prefab', 'pool': {'max': !true}, 'children': {"
                               "'a': {'base': '@base.prefab'}, 'b': {'base': '@cut.prefab'}}}");
    write_marked("two.prefab", "{'base': '@base.prefab'}");
    write_marked("two.scene", "{'hatchery_scene': 1, 'instances': [{'prefab': '@two.prefab', "
                              "'components': {'monster': {'speed': ![]}}}]}");
    assert_places(DUNGEON_EXIT(1, "whole", "check", "-m", "game"));
    assert_places(DUNGEON_EXIT(1, "whole", "check", "-m", "game", "one.prefab", "two.scene"));
}
END_TEST

/* [T2] [G6] The base is sound by itself, and its own fault needs no variant to be named. */
START_TEST(a_fault_that_a_variant_causes_in_its_base_names_it) {
    write_json("game/z.prefab", "{'components': {'monster': {'target': '#/pet'}}, "
                                "'children': {'pet': {}}}");
    write_json("game/a.prefab", "{'base': '@z.prefab', 'children': {'pet': null}}");
    assert_mentions(DUNGEON_EXIT(1, "whole", "check", "-m", "game")->err,
                    "; in the prefab a.prefab");
    write_json("game/z.prefab", "{'components': {'monster': {'armor': 999}}}");
    ck_assert_ptr_null(strstr(DUNGEON_EXIT(1, "whole", "check", "-m", "game")->err, "a.prefab"));
}
END_TEST

START_TEST(a_missing_base_causes_no_further_faults) {
    write_marked("a.prefab", "{'base': !'@rats.prefab', 'components': {'monster': "
                             "{'target': '#/tail', 'flies': !1}}}");
    write_marked("a.scene", "{'hatchery_scene': 1, 'instances': [{'prefab': '@a.prefab', "
                            "'children': {'tail': null}, 'components': {'boss': {}}}]}");
    write_marked("b.prefab", "{'base': !'@rat.png'}");
    assert_places(DUNGEON_EXIT(1, "whole", "check", "-m", "game"));
}
END_TEST

/* [T2] */
START_TEST(a_prewarm_past_the_limit_of_a_pool_is_a_fault) {
    write_marked("a.prefab", "{'pool': {'prewarm': !16777217}}");
    write_marked("b.prefab", "{'pool': {'prewarm': 16777216}}");
    write_marked("c.prefab", "{'pool': {'prewarm': 16777217, 'max': 3}}");
    write_marked("d.prefab", "{'base': '@a.prefab'}");
    assert_places(EXPECT_EXIT(1, "check", "-m", "game"));
    assert_places(EXPECT_EXIT(1, "check", "-m", "game", "d.prefab"));
}
END_TEST

START_TEST(pack_refuses_a_bad_value) {
    write_marked("a.prefab", "{'components': {'monster': {'speeed': 1}}}");
    assert_mentions(
        DUNGEON_EXIT(1, "whole", "pack", "-m", "game", "-o", "a.zip")->err,
        "a.prefab:1:29: error: components.monster.speeed: unknown field \"speeed\"; did "
        "you mean \"speed\"?");
}
END_TEST

START_TEST(thousands_of_faults_are_all_given) {
    byte_buffer scene = {.allocator = htch__default_allocator()};
    htch__buffer_text(&scene, "{\"hatchery_scene\": 1, \"instances\": [\n");
    for (int i = 0; i < 3000; i++) {
        htch__buffer_format(
            &scene, "{\"prefab\": \"@rat.prefab\", \"name\": \"r%d\", \"parent\": \"#q%d\"},\n", i,
            i);
    }
    htch__buffer_text(&scene, "]}");
    scratch_write("game/a.scene", scene.bytes, scene.size);
    htch__buffer_free(&scene);
    assert_mentions(EXPECT_EXIT(1, "check", "-m", "game")->out, " 3000 errors");
}
END_TEST

/* --- The calls behind the commands --- */

static void count_fault(const htch_fault *fault, void *count) {
    ck_assert(fault->status != HTCH_OK && fault->line > 0 && fault->message[0] != '\0');
    ++*(size_t *)count;
}

static void ignore_text(const char *text, size_t size, void *user) {
    (void)user;
    ck_assert_uint_eq(strlen(text), size);
}

static htch_world *make_world(const htch_allocator *allocator) {
    htch_assets *assets = NULL;
    htch_world *world = NULL;
    assert_ok(htch_assets_create(&(htch_assets_desc){.allocator = allocator}, &assets));
    assert_ok(htch_mount(assets, scratch_path("game"), NULL));
    assert_ok(htch_world_create(assets, NULL, &world));
    ck_assert(dungeon_add_components(world));
    return world;
}

static void end_world(htch_world *world) {
    assert_ok(htch_assets_destroy(htch_world_assets(world)));
    assert_ok(htch_world_destroy(world));
}

START_TEST(a_check_returns_its_first_fault) {
    write_marked("a.prefab", "{'pool': {'max': -1}, 'bass': 1}");
    write_marked("b.prefab", "{'base': '@gone.prefab'}");
    write_marked("c.json", "{}");
    htch_world *world = make_world(NULL);
    assert_ok(htch_check(world, "rat.prefab", NULL));
    ck_assert_int_eq(htch_check(world, "a.prefab", NULL), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "a.prefab:1:18: pool.max: expected");
    ck_assert_int_eq(htch_check(world, "b.prefab", NULL), HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), "b.prefab:1:10: gone.prefab: not found");
    ck_assert_int_eq(htch_check(world, "gone.scene", NULL), HTCH_NOT_FOUND);
    ck_assert_int_eq(htch_check(world, "c.json", NULL), HTCH_INVALID);
    ck_assert_int_eq(htch_check(world, NULL, NULL), HTCH_INVALID);
    ck_assert_int_eq(htch_check(NULL, "a.prefab", NULL), HTCH_INVALID);
    ck_assert_int_eq(htch_world_schema(world, NULL, NULL), HTCH_INVALID);
    ck_assert_int_eq(htch_world_schema(NULL, ignore_text, NULL), HTCH_INVALID);
    ck_assert_int_eq(htch_world_enter_tool_mode(NULL), HTCH_INVALID);
    end_world(world);
}
END_TEST

/* With any one allocation failing, a call gives its whole result or says that memory ran out. */
START_TEST(lack_of_memory_hides_no_fault) {
    write_marked("a.prefab", faulty_prefab);
    write_marked("a.scene", faulty_scene);
    const char *key = _i == 0 ? "a.prefab" : "a.scene";
    test_allocator heap;
    test_allocator_init(&heap);
    htch_world *world = make_world(&heap.allocator);
    size_t whole = 0;
    const htch_check_desc counting = {.on_fault = count_fault, .user = &whole};
    assert_status(htch_check(world, key, &counting), HTCH_BAD_DATA);
    for (size_t skipped = 0; heap.failures == skipped; skipped++) {
        size_t count = 0;
        test_allocator_fail(&heap, skipped, 1);
        const htch_check_desc desc = {.on_fault = count_fault, .user = &count};
        const htch_status status = htch_check(world, key, &desc);
        ck_assert_msg(status == HTCH_NO_MEMORY || count == whole, "%s", htch_last_error());
        (void)assert_ok_or_no_memory(htch_world_schema(world, ignore_text, NULL));
    }
    test_allocator_fail(&heap, 0, 0);
    end_world(world);
    ck_assert_uint_eq(heap.blocks, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, a_prefab_gives_all_its_faults);
    tcase_add_test(tests, each_bad_item_is_a_fault);
    tcase_add_test(tests, a_scene_gives_all_its_faults);
    tcase_add_test(tests, each_use_of_a_bad_reference_is_a_fault);
    tcase_add_test(tests, the_stock_tool_gives_all_faults_of_form);
    tcase_add_test(tests, a_fault_in_a_base_is_reported_there_and_once);
    tcase_add_test(tests, a_fault_that_a_variant_causes_in_its_base_names_it);
    tcase_add_test(tests, a_missing_base_causes_no_further_faults);
    tcase_add_test(tests, a_prewarm_past_the_limit_of_a_pool_is_a_fault);
    tcase_add_test(tests, pack_refuses_a_bad_value);
    tcase_add_test(tests, thousands_of_faults_are_all_given);
    tcase_add_test(tests, a_check_returns_its_first_fault);
    tcase_add_loop_test(tests, lack_of_memory_hides_no_fault, 0, 2);
}
