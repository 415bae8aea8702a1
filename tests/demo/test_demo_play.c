/* The demo, playing by itself with no display. */
#include <hatchery/hatchery.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "demo.h"

#define CANNON "shooter/bases/cannon.prefab"

/* Counts the pixels of a screenshot that are far greener than they are red or blue. */
static size_t count_green(const char *name) {
    htch_assets *assets = NULL;
    htch_asset image;
    assert_ok(htch_assets_create(NULL, &assets));
    assert_ok(htch_mount(assets, scratch_path(""), NULL));
    assert_ok(htch_load(assets, name, &image));
    const htch_texture *picture = htch_asset_texture(assets, image);
    ck_assert_int_eq(picture->width, 1280);
    ck_assert_int_eq(picture->height, 720);

    size_t count = 0;
    for (size_t i = 0; i < (size_t)1280 * 720; i++) {
        const uint8_t *pixel = picture->pixels + 4 * i;
        count += pixel[1] > pixel[0] + 60 && pixel[1] > pixel[2] + 60;
    }
    assert_ok(htch_asset_release(assets, image));
    assert_ok(htch_assets_destroy(assets));
    return count;
}

/* [R2] [S3] */
START_TEST(it_plays_every_wave_from_few_objects) {
    const tool_result *result = RUN_DEMO(0, "--frames", "5400");
    ck_assert_str_eq(result->err, "");
    ck_assert_int_gt(pool_in(result->out, "carrier").spawned, 0);
    ck_assert_int_gt(pool_in(result->out, "comet").spawned, 0);
    ck_assert_int_gt(pool_in(result->out, "drone").spawned, 0);
    ck_assert(pool_in(result->out, "wave_2").is_released);

    const pool_line lasers = pool_in(result->out, "laser");
    ck_assert_int_gt(lasers.spawned, 1000);
    ck_assert_int_eq(lasers.created, 64);
}
END_TEST

/* Copies the prefab into a mod, as a variant of itself that has the proposed settings. */
static void apply_proposal(const json_t *proposal) {
    const char *key = json_string_value(json_object_get(proposal, "key"));
    char path[512];
    (void)snprintf(path, sizeof path, "%s/assets/game/%s", HATCHERY_SOURCE_DIR, key);
    char *original = read_whole_file(path, NULL);
    (void)snprintf(path, sizeof path, "sized/%s.old.prefab", key);
    scratch_write_text(path, original);
    free(original);

    (void)snprintf(path, sizeof path, "sized/%s", key);
    write_json(path,
               "{'base': '@%s.old.prefab', 'pool': {'prewarm': %d, 'memory_release_ttl': %g}}", key,
               (int)json_integer_value(json_object_get(proposal, "prewarm")),
               json_number_value(json_object_get(proposal, "memory_release_ttl")));
}

/* It is good until the next run. */
static const json_t *report_of(const char *trace) {
    return json_array_get(output_lines(EXPECT_EXIT(0, "report", trace, "--json")), 0);
}

static long long sum_of(const json_t *pools, const char *name) {
    long long sum = 0;
    for (size_t i = 0; i < json_array_size(pools); i++) {
        sum += json_integer_value(json_object_get(json_array_get(pools, i), name));
    }
    return sum;
}

/* [I3] */
START_TEST(with_the_proposed_sizes_no_object_is_created_in_play) {
    const long score =
        number_after(RUN_DEMO(0, "--frames", "5400", "--trace", "first")->out, "score ");
    const json_t *pools = json_object_get(report_of("first"), "pools");
    const long long peaks = sum_of(pools, "peak");
    ck_assert_int_gt(sum_of(pools, "created_late"), 500);
    for (size_t i = 0; i < json_array_size(pools); i++) {
        apply_proposal(json_array_get(pools, i));
    }

    const tool_result *result =
        RUN_DEMO(0, "--frames", "5400", "--trace", "second", "--mod", "sized");
    ck_assert_int_eq(number_after(result->out, "score "), score);
    const json_t *report = report_of("second");
    pools = json_object_get(report, "pools");
    ck_assert_int_eq(sum_of(pools, "peak"), peaks);
    ck_assert_int_eq(sum_of(pools, "created_late") + sum_of(pools, "children_created_late"), 0);
    ck_assert_uint_eq(json_array_size(json_object_get(report, "findings")), 0);
}
END_TEST

/* [G9] */
START_TEST(two_runs_are_the_same) {
    char *first = strdup(RUN_DEMO(0, "--frames", "1500")->out);
    ck_assert_int_gt(number_after(first, "score "), 0);
    ck_assert_str_eq(RUN_DEMO(0, "--frames", "1500")->out, first);
    free(first);
}
END_TEST

/* [C6] Every wave and every kind of ship goes through a save. */
START_TEST(the_match_goes_on_after_each_quick_load) {
    const tool_result *result = RUN_DEMO(0, "--frames", "5400", "--quick-load", "100");
    ck_assert_str_eq(result->err, "");
    ck_assert_int_ge(pool_in(result->out, "player").spawned, 50);
    ck_assert_int_gt(pool_in(result->out, "carrier").spawned, 1);
}
END_TEST

#define SAVE_AND_LOAD "--frames", "710", "--press", "600:F5", "--press", "700:F9"

START_TEST(keys_do_not_disturb_a_quick_load) {
    static const char *const presses[] = {"700:Return", "700:Space", "700:F5", "700:F9"};
    char *undisturbed = strdup(RUN_DEMO(0, SAVE_AND_LOAD)->out);
    ck_assert_int_gt(number_after(undisturbed, "score "), 0);
    ck_assert_str_eq(RUN_DEMO(0, SAVE_AND_LOAD, "--press", presses[_i])->out, undisturbed);
    free(undisturbed);
}
END_TEST

START_TEST(enter_starts_a_match_once_a_quick_load_is_over) {
    const tool_result *result = RUN_DEMO(0, SAVE_AND_LOAD, "--press", "705:Return");
    ck_assert_int_eq(number_after(result->out, "score "), 0);
    ck_assert_int_eq(pool_in(result->out, "player").live, 1);
}
END_TEST

/* [A1] */
START_TEST(the_mod_fires_three_green_shots_for_each_blue_one) {
    const tool_result *result = RUN_DEMO(0, "--frames", "40", "--screenshot", "plain.png");
    const long shots = pool_in(result->out, "laser").spawned;
    ck_assert_int_gt(shots, 0);
    ck_assert_uint_eq(count_green("plain.png"), 0);

    result = RUN_DEMO(0, "--frames", "40", "--screenshot", "mod.png", "--mod", HATCHERY_MOD_ZIP);
    ck_assert_int_eq(pool_in(result->out, "laser").spawned, 3 * shots);
    ck_assert_uint_gt(count_green("mod.png"), 100);
}
END_TEST

/* In one step, so that the demo never sees half of the file. */
static void save_star(const char *text) {
    write_json("draft", "%s", text);
    const char *path = scratch_path("mod/shooter/effects/star.prefab");
    ck_assert_int_eq(scratch_rename(scratch_path("draft"), path), 0);
}

/* [A9] */
START_TEST(watch_survives_a_broken_edit_and_takes_the_mended_one) {
    save_star("{'pool': {'prewarm': 160}}");
    const tool_process demo = START_DEMO(UNTIL_STOPPED, "--watch", "--mod", "mod");
    await_output(demo.out_path, "watching for edits");

    save_star("{'pool': {'prewarn': 1}}");
    await_output(demo.err_path, "did you mean \"prewarm\"");

    save_star("{'pool': {'prewarm': 170}}");
    await_output(demo.out_path, "reloaded shooter/effects/star.prefab");
    interrupt(demo);
    ck_assert_int_gt(pool_in(FINISH_DEMO(0, demo)->out, "star").live, 0);
}
END_TEST

START_TEST(what_cannot_be_played_is_named) {
    assert_mentions(RUN_DEMO(1, "--frames", "1", "--mod", "absent.zip")->err, "absent.zip");
    assert_mentions(RUN_DEMO(1, "--frames", "1", "--screenshot", "no/a.png")->err, "no/a.png");
    assert_mentions(RUN_DEMO(1, "--frames", "1", "--trace", "no/trace")->err, "no/trace");

    write_json("mod/" CANNON, "{'components': {'gun': {'intervall': 1}}}");
    assert_mentions(RUN_DEMO(1, "--frames", "1", "--mod", "mod")->err, CANNON ":1:");
}
END_TEST

START_TEST(wrong_usage_is_refused) {
    assert_mentions(RUN_DEMO(0, "--help")->out, "--screenshot FILE");
    assert_mentions(RUN_DEMO(2, "--fames", "1")->err, "--fames is not an option");
    assert_mentions(RUN_DEMO(2, "--frames", "0")->err, "--frames takes a whole number");
    assert_mentions(RUN_DEMO(2, "--port", "65536")->err, "--port takes a whole number");
    assert_mentions(RUN_DEMO(2, "--press", "1:Retrun")->err, "--press takes a frame");
    assert_mentions(RUN_DEMO(2, "--mod")->err, "--mod needs a value");
    assert_mentions(RUN_DEMO(2, "--screenshot", "a.png")->err, "needs --frames");
    assert_mentions(RUN_DEMO(2, "--host", "--join")->err, "cannot go with --join");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, it_plays_every_wave_from_few_objects);
    tcase_add_test(tests, with_the_proposed_sizes_no_object_is_created_in_play);
    tcase_add_test(tests, two_runs_are_the_same);
    tcase_add_test(tests, the_match_goes_on_after_each_quick_load);
    tcase_add_loop_test(tests, keys_do_not_disturb_a_quick_load, 0, 4);
    tcase_add_test(tests, enter_starts_a_match_once_a_quick_load_is_over);
    tcase_add_test(tests, the_mod_fires_three_green_shots_for_each_blue_one);
    tcase_add_test(tests, watch_survives_a_broken_edit_and_takes_the_mended_one);
    tcase_add_test(tests, what_cannot_be_played_is_named);
    tcase_add_test(tests, wrong_usage_is_refused);
}
