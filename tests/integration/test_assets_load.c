/* Requests: completions, sharing, priorities, waiting and what errors say. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/assets_fixture.h"
#include "support/scratch.h"
#include "support/zip_builder.h"

START_TEST(bytes_load_with_their_own_spelling) {
    fixture_start((htch_assets_desc){0});
    assert_ok(htch_mount(fixture.assets, zip_of_text("game.zip", "Text/Hello.txt", "hello"), NULL));
    load_result result;
    fixture_request(".\\text\\HELLO.TXT", 0, &result);
    fixture_wait();
    assert_traced("done:.\\text\\HELLO.TXT(ok)");
    size_t size = 0;
    ck_assert_str_eq(htch_asset_bytes(fixture.assets, result.asset, &size), "hello");
    ck_assert_uint_eq(size, 5);
    ck_assert_str_eq(htch_asset_key(fixture.assets, result.asset), "Text/Hello.txt");
    ck_assert_uint_eq(fixture_load("/text/hello.txt").id, result.asset.id);

    fixture_put("empty", "");
    ck_assert_str_eq(htch_asset_bytes(fixture.assets, fixture_load("empty"), &size), "");
    ck_assert_uint_eq(size, 0);
}
END_TEST

static load_result second;

static void request_again(const char *what) {
    if (strcmp(what, "done") == 0) {
        fixture.on_event = NULL;
        fixture_request("a.txt", 0, &second);
    }
}

/* [G2] Not inside the call, even on a cache hit, and not in the update that asked. */
START_TEST(a_request_made_in_an_update_completes_in_the_next) {
    fixture_start((htch_assets_desc){0});
    fixture_put("a.txt", "a");
    fixture_load("a.txt");
    load_result first;
    fixture_request("a.txt", 0, &first);
    fixture.on_event = request_again;
    assert_ok(htch_assets_update(fixture.assets));
    assert_completed(&first, HTCH_OK);
    ck_assert_uint_eq(second.calls, 0);
    assert_ok(htch_assets_update(fixture.assets));
    assert_completed(&second, HTCH_OK);
}
END_TEST

/* [G2] A refused request gets no completion, and a failure with no callback is logged. */
START_TEST(every_failure_is_reported_once) {
    fixture_start((htch_assets_desc){0});
    load_result result = {0};
    htch_request request = {1};
    const htch_load_desc desc = {.on_complete = fixture_record, .user = &result};
    assert_status(htch_load_async(fixture.assets, "../out.txt", &desc, &request), HTCH_INVALID);
    ck_assert_uint_eq(request.id, 0);
    assert_ok(htch_load_async(fixture.assets, "missing.txt", NULL, NULL));
    fixture_wait();
    ck_assert_uint_eq(result.calls, 0);
    ck_assert_uint_eq(fixture.logs, 1);
    assert_mentions(fixture.log, "error: missing.txt: not found");
}
END_TEST

/* [A4] Direct or as a dependency. */
START_TEST(many_requests_cause_one_read) {
    fixture_start((htch_assets_desc){.workers = 4});
    fixture_put_image("a.png", 2, 2, 1);
    fixture_put("a.note", "needs:a.png needs:A.PNG");
    static load_result results[100];
    for (size_t i = 0; i < 100; i++) {
        fixture_request(i % 2 == 0 ? "a.note" : "a.png", 0, &results[i]);
    }
    ck_assert_uint_eq(fixture_stats().loading, 2);
    fixture_wait();
    for (size_t i = 0; i < 100; i++) {
        assert_completed(&results[i], HTCH_OK);
    }
    ck_assert_uint_eq(fixture_stats().files_read, 2);
    ck_assert_uint_eq(fixture_stats().loaded, 2);
    ck_assert_uint_eq(fixture_stats().loading, 0);
}
END_TEST

/* [A4] */
START_TEST(a_cancelled_load_is_read_only_if_another_wants_it) {
    fixture_start((htch_assets_desc){.workers = 1});
    fixture_put("unwanted.note", "");
    fixture_put("wanted.note", "");
    fixture_block_worker();
    load_result results[3];
    assert_ok(htch_load_cancel(fixture.assets, fixture_request("unwanted.note", 0, &results[0])));
    fixture_request("wanted.note", 0, &results[1]);
    assert_ok(htch_load_cancel(fixture.assets, fixture_request("wanted.note", 0, &results[2])));
    fixture_unblock();
    fixture_wait();
    assert_completed(&results[0], HTCH_CANCELLED);
    assert_completed(&results[1], HTCH_OK);
    assert_completed(&results[2], HTCH_CANCELLED);
    ck_assert_str_eq(fixture_decode_order(), "wanted.note");
}
END_TEST

/* [A4] */
START_TEST(a_new_request_takes_over_a_cancelled_read) {
    fixture_start((htch_assets_desc){0});
    fixture_put("a.note", "block");
    load_result results[2];
    const htch_request request = fixture_request("a.note", 0, &results[0]);
    fixture_await_decodes(1);
    assert_ok(htch_load_cancel(fixture.assets, request));
    ck_assert_uint_eq(fixture_stats().loading, 0);
    fixture_request("a.note", 0, &results[1]);
    fixture_unblock();
    fixture_wait();
    assert_completed(&results[1], HTCH_OK);
    ck_assert_uint_eq(fixture_stats().files_read, 1);
}
END_TEST

/* [A5] */
START_TEST(higher_priority_goes_first_and_equals_keep_their_order) {
    fixture_start((htch_assets_desc){.workers = 1});
    fixture_block_worker();
    const char *const keys[] = {"a.note", "b.note", "c.note", "d.note", "e.note", "a.note"};
    const int priorities[] = {-1, 0, 5, 0, 5, 9};
    load_result results[6];
    for (size_t i = 0; i < 5; i++) {
        fixture_put(keys[i], "");
    }
    for (size_t i = 0; i < 6; i++) {
        fixture_request(keys[i], priorities[i], &results[i]);
    }
    fixture_unblock();
    fixture_wait();
    ck_assert_str_eq(fixture_decode_order(), "a.note c.note e.note b.note d.note");
}
END_TEST

/* [A5] Both a priority that the asset had from the start, and one that is raised later. */
START_TEST(priority_passes_to_dependencies) {
    fixture_start((htch_assets_desc){.workers = 1});
    fixture_put("top.note", "needs:leaf.note");
    fixture_put("leaf.note", "");
    fixture_put("other.note", "");
    load_result results[3];
    fixture_hold_read("leaf.note");
    fixture_request("top.note", _i == 0 ? 9 : 0, &results[0]);
    while (fixture_stats().loading < 2) {
        assert_ok(htch_assets_update(fixture.assets));
    }
    fixture_hold_read(NULL);
    fixture_block_worker();
    fixture_request("other.note", 5, &results[1]);
    assert_ok(htch_assets_update(fixture.assets));
    ck_assert_uint_eq(fixture_stats().loading, 4);
    if (_i == 1) {
        fixture_request("top.note", 9, &results[2]);
    }
    fixture_unblock();
    fixture_wait();
    ck_assert_str_eq(fixture_decode_order(), "top.note leaf.note other.note");
}
END_TEST

/* [G10] */
START_TEST(wait_times_out_and_a_blocking_load_completes_nothing_else) {
    fixture_start((htch_assets_desc){.workers = 2});
    fixture_put("a.txt", "a");
    fixture_block_worker();
    assert_status(htch_assets_wait(fixture.assets, 0), HTCH_TIMED_OUT);
    assert_status(htch_assets_wait(fixture.assets, 0.01), HTCH_TIMED_OUT);
    load_result result;
    fixture_request("a.txt", 0, &result);
    fixture_load("a.txt");
    ck_assert_uint_eq(result.calls, 0);
    fixture_unblock();
    fixture_wait();
    assert_completed(&result, HTCH_OK);
}
END_TEST

static void request_for_ever(const htch_load_event *event, void *user) {
    const htch_load_desc again = {.on_complete = request_for_ever, .user = user};
    ++*(size_t *)user;
    (void)htch_load_async(event->assets, event->key, &again, NULL);
}

/* [G10] */
START_TEST(wait_covers_only_earlier_requests) {
    fixture_start((htch_assets_desc){0});
    static size_t calls;
    const htch_load_desc desc = {.on_complete = request_for_ever, .user = &calls};
    assert_ok(htch_load_async(fixture.assets, "missing.txt", &desc, NULL));
    fixture_wait();
    ck_assert_uint_eq(calls, 1);
}
END_TEST

/* [A2] A failed load is not cached, and neither are the documents that it read. */
START_TEST(a_mended_file_loads_on_retry) {
    fixture_start((htch_assets_desc){0});
    scratch_write_text("game/a.prefab", "{\"base\": \"@base.prefab\"}");
    assert_ok(htch_mount(fixture.assets, scratch_path("game"), NULL));
    assert_status(htch_load(fixture.assets, "a.prefab", NULL), HTCH_NOT_FOUND);
    scratch_write_text("game/base.prefab", "{\"pol\": {}}");
    assert_status(htch_load(fixture.assets, "a.prefab", NULL), HTCH_BAD_DATA);
    ck_assert_uint_eq(fixture_stats().bytes, 0);
    scratch_write_text("game/base.prefab", "{\"pool\": {}}");
    fixture_load("a.prefab");
}
END_TEST

/* [G6] */
START_TEST(an_error_names_place_key_archive_cause_and_chain) {
    fixture_start((htch_assets_desc){0});
    zip_builder zip = {0};
    zip_add_text(&zip, "level.note", "needs:ship.prefab");
    zip_add_text(&zip, "ship.prefab", "{\n\"components\": {\"a\": {\"b\": \"@hull.note\"}}}");
    zip_add_text(&zip, "hull.note", "bad");
    zip_add_text(&zip, "typo.prefab", "{\"components\": {\"a\": {\"b\": \"@hul.note\"}}}");
    const char *path = zip_save(&zip, "game.zip");
    assert_ok(htch_mount(fixture.assets, path, NULL));

    assert_status(htch_load(fixture.assets, "level.note", NULL), HTCH_BAD_DATA);
    char expected[512];
    (void)snprintf(expected, sizeof expected,
                   "ship.prefab:2:27: hull.note: decode of type \"note\" failed: a bad note "
                   "(in %s); needed by level.note",
                   path);
    ck_assert_str_eq(htch_last_error(), expected);

    assert_status(htch_load(fixture.assets, "typo.prefab", NULL), HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), "typo.prefab:1:28: hul.note: not found");
    assert_mentions(htch_last_error(), "game.zip");
    assert_mentions(htch_last_error(), "did you mean \"hull.note\"");
}
END_TEST

/* [G6] */
START_TEST(a_fault_in_a_base_names_the_archive_of_the_base) {
    fixture_start((htch_assets_desc){0});
    assert_ok(
        htch_mount(fixture.assets, zip_of_text("mod.zip", "base.prefab", "{\"pol\": 1}"), NULL));
    fixture_put("ship.prefab", "{'base': '@base.prefab'}");
    assert_status(htch_load(fixture.assets, "ship.prefab", NULL), HTCH_BAD_DATA);
    ck_assert_ptr_eq(strstr(htch_last_error(), "base.prefab:1:2: "), htch_last_error());
    assert_mentions(htch_last_error(), "mod.zip");
    assert_mentions(htch_last_error(), "ship.prefab");
}
END_TEST

START_TEST(the_default_log_escapes_control_characters) {
    const char *path = scratch_path("stderr.txt");
    ck_assert_ptr_nonnull(freopen(path, "w", stderr));
    htch_assets *assets = NULL;
    assert_ok(htch_assets_create(NULL, &assets));
    assert_ok(htch_load_async(assets, "\x1b[2Jgone.txt", NULL, NULL));
    assert_ok(htch_assets_wait(assets, HTCH_FOREVER));
    assert_ok(htch_assets_destroy(assets));
    ck_assert_int_eq(fflush(stderr), 0);
    char *text = read_whole_file(path, NULL);
    assert_mentions(text, "hatchery: error: \\x1b[2Jgone.txt");
    ck_assert_ptr_null(strchr(text, '\x1b'));
    free(text);
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, bytes_load_with_their_own_spelling);
    tcase_add_test(tests, a_request_made_in_an_update_completes_in_the_next);
    tcase_add_test(tests, every_failure_is_reported_once);
    tcase_add_test(tests, many_requests_cause_one_read);
    tcase_add_test(tests, a_cancelled_load_is_read_only_if_another_wants_it);
    tcase_add_test(tests, a_new_request_takes_over_a_cancelled_read);
    tcase_add_test(tests, higher_priority_goes_first_and_equals_keep_their_order);
    tcase_add_loop_test(tests, priority_passes_to_dependencies, 0, 2);
    tcase_add_test(tests, wait_times_out_and_a_blocking_load_completes_nothing_else);
    tcase_add_test(tests, wait_covers_only_earlier_requests);
    tcase_add_test(tests, a_mended_file_loads_on_retry);
    tcase_add_test(tests, an_error_names_place_key_archive_cause_and_chain);
    tcase_add_test(tests, a_fault_in_a_base_names_the_archive_of_the_base);
    tcase_add_test(tests, the_default_log_escapes_control_characters);
}
