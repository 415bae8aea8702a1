/* The timeline that the tool's spawn command prints. */
#include <stdlib.h>
#include <string.h>

#include "support/tool.h"

#define FIREBALL "spawn", "--json", "-m", HATCHERY_GAME_ZIP, "effects/fireball.prefab"
#define OWN_PREFAB "spawn", "--json", "-m", "game", "a.prefab"
#define WHOLE_LIFE "loaded spawned despawned countdown released"

static double number_at(const tool_result *result, size_t line, const char *name) {
    const json_t *member = json_object_get(json_array_get(output_lines(result), line), name);
    ck_assert(json_is_number(member));
    return json_number_value(member);
}

/* [R1] [R2] */
START_TEST(a_pool_goes_through_its_whole_life) {
    const tool_result *result = EXPECT_EXIT(0, FIREBALL, "--count", "6");
    ck_assert_str_eq(output_column(result, "event"), WHOLE_LIFE);
    ck_assert_str_eq(output_column(result, "time"), "0 0 2 2 17");
    ck_assert_str_eq(output_column(result, "live"), "0 6 0 0 0");
    ck_assert_str_eq(output_column(result, "idle"), "4 0 6 6 0");
    ck_assert_double_gt(number_at(result, 3, "asset_bytes"), 32 * 32 * 4);
    ck_assert_double_gt(number_at(result, 3, "pool_bytes"), 0);
    ck_assert_double_eq(number_at(result, 4, "bytes"), 0);

    result = EXPECT_EXIT(0, "spawn", "-m", HATCHERY_GAME_ZIP, "effects/fireball.prefab");
    assert_mentions(result->out, "   17.000  released ");
}
END_TEST

static const struct {
    const char *auto_despawn, *ttl, *events, *times;
} timings[] = {
    {"0.25", "3", WHOLE_LIFE, "0 0 0.25 0.25 3.25"},
    {"31536000", "1e9", WHOLE_LIFE, "0 0 31536000 31536000 1031536000"},
    {"never", "5", WHOLE_LIFE, "0 0 1 1 6"},
    {"1e300", "5", WHOLE_LIFE, "0 0 1 1 6"},
    {"2", "never", "loaded spawned despawned kept", "0 0 2 2"},
    {"2", "1e300", "loaded spawned despawned kept", "0 0 2 2"},
    {"0", "0", WHOLE_LIFE, NULL},
};

/* [S2] */
START_TEST(it_ends_whatever_the_times) {
    const tool_result *result = EXPECT_EXIT(0, FIREBALL, "--ttl", timings[_i].ttl, "--auto-despawn",
                                            timings[_i].auto_despawn);
    ck_assert_str_eq(output_column(result, "event"), timings[_i].events);
    if (timings[_i].times != NULL) {
        ck_assert_str_eq(output_column(result, "time"), timings[_i].times);
    } else {
        ck_assert_double_lt(number_at(result, 4, "time"), 0.01);
    }
}
END_TEST

/* [R3] [R5] */
START_TEST(trimming_and_the_sweep_are_shown) {
    const tool_result *result = EXPECT_EXIT(0, "spawn", "--json", "-m", HATCHERY_GAME_ZIP,
                                            "effects/spark.prefab", "--count", "2");
    ck_assert_str_eq(output_column(result, "event"),
                     "loaded spawned despawned trimmed trimmed countdown released swept");
    ck_assert_str_eq(output_column(result, "idle"), "0 0 2 1 0 0 0 0");
    const double with_two_idle = 1 - 0.8 / 19;
    ck_assert_double_eq_tol(number_at(result, 3, "time"), 0.5 + with_two_idle, 0.005);
    ck_assert_double_eq_tol(number_at(result, 4, "time"), 1.5 + with_two_idle, 0.005);
    ck_assert_double_eq_tol(number_at(result, 6, "time"), 6.5 + with_two_idle, 0.005);
    ck_assert_double_gt(number_at(result, 6, "bytes"), 0);
    ck_assert_double_eq(number_at(result, 7, "time"), 300);
    ck_assert_double_eq(number_at(result, 7, "bytes"), 0);
}
END_TEST

static const struct {
    const char *pool, *last_event;
} policies[] = {
    {"'trim_interval': 1e-9", "swept"},
    {"'trim_interval': 1e6", "swept"},
    {"'trim_interval': 1e300", "kept"},
    {"'trim_interval': 1, 'memory_release_ttl': 'never'", "kept"},
    {"'single_use': true, 'memory_release_ttl': 0", "released"},
    {"'single_use': true, 'memory_release_ttl': 'never'", "kept"},
    {"'shrink_after': 0.1, 'prewarm': 100", "released"},
};

START_TEST(it_ends_whatever_the_policy) {
    write_json("game/a.prefab", "{'pool': {%s}, 'components': {'unknown': {'x': 1}}}",
               policies[_i].pool);
    const char *events = output_column(EXPECT_EXIT(0, OWN_PREFAB, "--count", "50"), "event");
    ck_assert_str_eq(strrchr(events, ' ') + 1, policies[_i].last_event);
}
END_TEST

/* [P3] [P4] */
START_TEST(a_full_pool_says_what_it_did) {
    write_json("game/a.prefab", "{'pool': {'max': 2}}");
    const tool_result *result = EXPECT_EXIT(0, OWN_PREFAB, "--count", "5");
    assert_mentions(output_column(result, "event"), "spawned full despawned");
    assert_mentions(output_column(result, "note"), "3 more");

    write_json("game/a.prefab", "{'pool': {'max': 2, 'when_full': 'recycle'}}");
    result = EXPECT_EXIT(0, OWN_PREFAB, "--count", "5");
    assert_mentions(output_column(result, "event"), "spawned recycled despawned");
    ck_assert_double_eq(number_at(result, 2, "live"), 2);
}
END_TEST

/* [F3] */
START_TEST(a_broken_link_fails_the_load) {
    write_json("game/a.prefab", "{'components': {'gun': {'shot': '@gone.prefab'}}}");
    const tool_result *result = EXPECT_EXIT(1, OWN_PREFAB);
    ck_assert_str_eq(output_column(result, "status"), "not_found");
    assert_mentions(result->err, "gone.prefab");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_pool_goes_through_its_whole_life);
    tcase_add_loop_test(tests, it_ends_whatever_the_times, 0, sizeof timings / sizeof timings[0]);
    tcase_add_test(tests, trimming_and_the_sweep_are_shown);
    tcase_add_loop_test(tests, it_ends_whatever_the_policy, 0,
                        sizeof policies / sizeof policies[0]);
    tcase_add_test(tests, a_full_pool_says_what_it_did);
    tcase_add_test(tests, a_broken_link_fails_the_load);
}
