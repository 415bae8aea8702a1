/* Loading that stays calm: rounds between updates, priority to the end, and the memory budget. */
#include <stdio.h>
#include <string.h>

#include <uv.h>

#include "support/assets_fixture.h"
#include "support/zip_builder.h"

#define MIB ((size_t)1 << 20)

static const char *numbered(size_t number, const char *extension) {
    static char key[32];
    (void)snprintf(key, sizeof key, "%zu%s", number, extension);
    return key;
}

/* With one worker, this returns once all that can be done without an update has been. */
static void let_worker_finish(void) {
    static size_t count;
    const char *key = numbered(count++, ".last.note");
    fixture_put(key, "");
    htch_request last;
    assert_ok(htch_load_async(fixture.assets, key, &(htch_load_desc){.priority = -1000}, &last));
    while (strstr(fixture_decode_order(), key) == NULL) {
        uv_sleep(1);
    }
    assert_ok(htch_load_cancel(fixture.assets, last));
}

static void start_with_one_worker(bool watch) {
    fixture_start((htch_assets_desc){.workers = 1, .watch = watch});
}

/* --- Rounds --- */

/* [U3] */
START_TEST(a_deep_load_needs_one_update) {
    start_with_one_worker(false);
    fixture_put("level.note", "needs:ship.prefab");
    fixture_put("ship.prefab", "{'base': '@b1.prefab', 'children': {'c': {'base': '@c.prefab'}}}");
    fixture_put("b1.prefab", "{'base': '@b2.prefab'}");
    fixture_put("b2.prefab", "{'components': {'a': {'b': '@hull.note'}}}");
    fixture_put("c.prefab", "{'components': {'a': {'b': '@s.json#a'}}}");
    fixture_put("s.json", "{'frames': {'a': {'frame': {'x': 0, 'y': 0, 'w': 1, 'h': 1}}}}");
    fixture_put("hull.note", "needs:plain.txt");
    fixture_put("plain.txt", "");
    fixture_put_image("s.png", 1, 1, 1);
    load_result result;
    fixture_request("level.note", 0, &result);
    let_worker_finish();
    assert_traced("");
    ck_assert(!htch_is_loaded(fixture.assets, "plain.txt"));
    assert_ok(htch_assets_update(fixture.assets));
    assert_completed(&result, HTCH_OK);
}
END_TEST

/* [U3] With and without `watch`. The old version is never handed to the game. */
START_TEST(a_put_before_the_next_update_reaches_a_dependency) {
    start_with_one_worker(_i == 1);
    fixture_put("top.note", "needs:changed.note needs:late.note");
    fixture_put("changed.note", "old");
    load_result result;
    fixture_request("top.note", 0, &result);
    let_worker_finish();
    fixture_put("changed.note", "new");
    fixture_put("late.note", "");
    fixture_wait();
    assert_completed(&result, HTCH_OK);
    assert_traced("load:changed.note load:late.note load:top.note done:top.note(ok)");
    ck_assert_str_eq(fixture_text(fixture_load("changed.note")), "new");
    ck_assert_uint_eq(fixture_load("top.note").id, result.asset.id);
    ck_assert_uint_eq(fixture.reloads, 0);
}
END_TEST

/* [U3] With and without `watch`. */
START_TEST(a_mount_before_the_next_update_reaches_a_base) {
    start_with_one_worker(_i == 1);
    const char *base = "{\"components\": {\"a\": {\"b\": \"@game.note\"}}}";
    const char *modded = "{\"components\": {\"a\": {\"b\": \"@mod.note\"}}}";
    assert_ok(htch_mount(fixture.assets, zip_of_text("game.zip", "base.prefab", base), NULL));
    fixture_put("ship.prefab", "{'base': '@base.prefab'}");
    fixture_put("game.note", "");
    fixture_put("mod.note", "");
    load_result result;
    fixture_request("ship.prefab", 0, &result);
    let_worker_finish();
    assert_ok(htch_mount(fixture.assets, zip_of_text("mod.zip", "base.prefab", modded), NULL));
    fixture_wait();
    assert_traced("load:mod.note done:ship.prefab(ok)");
}
END_TEST

static bool refuse_to_decode(htch_decode *job, void *user) {
    (void)job;
    (void)user;
    return htch_fail("refused");
}

/* [U3] */
START_TEST(an_unmount_or_a_new_type_before_the_next_update_counts_too) {
    start_with_one_worker(false);
    const char *path = zip_of_text("game.zip", "leaf.txt", "");
    assert_ok(htch_mount(fixture.assets, path, NULL));
    fixture_put("top.note", "needs:leaf.txt");
    load_result result;
    fixture_request("top.note", 0, &result);
    let_worker_finish();
    if (_i == 0) {
        assert_ok(htch_unmount(fixture.assets, path));
    } else {
        const char *const extensions[] = {".txt", NULL};
        const htch_type_desc type = {"text", extensions, .decode = refuse_to_decode};
        assert_ok(htch_type_register(fixture.assets, &type));
    }
    fixture_wait();
    assert_completed(&result, _i == 0 ? HTCH_NOT_FOUND : HTCH_BAD_DATA);
}
END_TEST

/* [U4] */
START_TEST(a_dependency_that_is_put_in_every_frame_does_not_hold_up_its_load) {
    start_with_one_worker(_i == 1);
    fixture_put("top.note", "needs:map.txt");
    fixture_put("map.txt", "");
    load_result result;
    fixture_request("top.note", 0, &result);
    for (int frame = 0; frame < 3; frame++) {
        let_worker_finish();
        fixture_put("map.txt", numbered((size_t)frame, ""));
        assert_ok(htch_assets_update(fixture.assets));
    }
    assert_completed(&result, HTCH_OK);
}
END_TEST

/* --- Priority --- */

static void decode_background(size_t count, const char *text) {
    for (size_t i = 0; i < count; i++) {
        fixture_put(numbered(i, ".note"), text);
        assert_ok(htch_load_async(fixture.assets, numbered(i, ".note"), NULL, NULL));
    }
}

/* [U8] */
START_TEST(decoded_loads_finish_in_order_of_priority) {
    start_with_one_worker(false);
    decode_background(2, "");
    let_worker_finish();
    fixture_put("urgent.note", "needs:1.note");
    load_result result;
    fixture_request("urgent.note", 5, &result);
    let_worker_finish();
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("load:1.note load:urgent.note done:urgent.note(ok) load:0.note");
}
END_TEST

/* [U8] */
START_TEST(cache_hits_complete_in_order_of_priority) {
    start_with_one_worker(false);
    fixture_put("a.txt", "");
    fixture_put("b.txt", "");
    fixture_load("a.txt");
    fixture_load("b.txt");
    load_result results[2];
    fixture_request("a.txt", 0, &results[0]);
    fixture_request("b.txt", 1, &results[1]);
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("done:b.txt(ok) done:a.txt(ok)");
}
END_TEST

/* [U8] The background's results have paused the worker. */
START_TEST(a_blocking_load_finishes_only_what_it_needs) {
    start_with_one_worker(false);
    decode_background(10, "size:33554432");
    fixture_await_decodes(2);
    fixture_put("cursor.note", "needs:0.note needs:9.note");
    fixture_load("cursor.note");
    assert_traced("load:0.note load:9.note load:cursor.note");
}
END_TEST

static void upload_slowly(const char *what) {
    if (strcmp(what, "load") == 0) {
        uv_sleep(10);
    }
}

/* [G10] The results would keep one update busy for seconds. */
START_TEST(a_wait_times_out_while_results_keep_coming) {
    start_with_one_worker(false);
    fixture.on_event = upload_slowly;
    decode_background(300, "");
    fixture_await_decodes(300);
    assert_status(htch_assets_wait(fixture.assets, 0.01), HTCH_TIMED_OUT);
    ck_assert_uint_lt(fixture.loads, 30);
}
END_TEST

/* --- Memory --- */

static size_t completions, peak_bytes, peak_alive;

static void release_at_once(const htch_load_event *event, void *user) {
    (void)user;
    completions += htch_asset_release(event->assets, event->asset) == HTCH_OK ? 1 : 0;
}

static void note_peaks(const char *what) {
    if (strcmp(what, "load") == 0) {
        const size_t bytes = fixture_stats().bytes;
        const size_t alive = atomic_load(&fixture.decoded) - fixture.frees;
        peak_bytes = bytes > peak_bytes ? bytes : peak_bytes;
        peak_alive = alive > peak_alive ? alive : peak_alive;
        fixture.now += 0.0005;
    }
}

/* [U2] Finishing uses up each update's time, and each note counts for 1 MiB. */
START_TEST(freeing_keeps_pace_with_loading) {
    fixture_start((htch_assets_desc){.workers = 1, .memory_budget = 16 * MIB});
    fixture.on_event = note_peaks;
    const htch_load_desc desc = {.on_complete = release_at_once};
    for (size_t i = 0; i < 100; i++) {
        fixture_put(numbered(i, ".note"), "size:1048576");
        assert_ok(htch_load_async(fixture.assets, numbered(i, ".note"), &desc, NULL));
    }
    while (completions < 100) {
        uv_sleep(1);
        fixture_forget();
        (void)htch_assets_update(fixture.assets);
    }
    ck_assert_uint_eq(peak_bytes, 16 * MIB);
    ck_assert_uint_le(peak_alive, 32);
    ck_assert_uint_eq(fixture.logs, 0);
}
END_TEST

/* [U2] */
START_TEST(use_beyond_the_budget_is_logged_once_with_the_largest) {
    fixture_start((htch_assets_desc){0});
    fixture_put("small.note", "size:1048576");
    fixture_put("large.note", "size:3145728");
    fixture_put("spare.note", "size:1048576");
    fixture_load("small.note");
    fixture_load("large.note");
    fixture_cache("spare.note");
    assert_ok(htch_assets_set_memory_budget(fixture.assets, 2 * MIB));
    for (int i = 0; i < 3; i++) {
        assert_ok(htch_assets_update(fixture.assets));
    }
    ck_assert_uint_eq(fixture_stats().bytes, 4 * MIB);
    ck_assert_uint_eq(fixture.logs, 1);
    assert_mentions(fixture.log, "the largest: large.note (3 MiB), small.note (1 MiB)");

    assert_ok(htch_assets_set_memory_budget(fixture.assets, 0));
    fixture_cache("spare.note");
    assert_ok(htch_assets_update(fixture.assets));
    ck_assert_uint_eq(fixture_stats().bytes, 5 * MIB);
}
END_TEST

static htch_texture *uploaded;

static bool upload_to_video_memory(htch_texture *texture, const char *key, void *user) {
    (void)key;
    (void)user;
    uploaded = texture;
    htch_texture_set_extra_memory(texture, 1);
    htch_texture_set_extra_memory(texture, 1000);
    return true;
}

/* [U6] With the pixels kept, and discarded. */
START_TEST(extra_memory_counts_in_the_stats_and_the_budget) {
    const htch_assets_desc desc = {
        .pixels = (htch_pixels)_i, .memory_budget = 999, .on_texture_load = upload_to_video_memory};
    fixture_reset();
    assert_ok(htch_assets_create(&desc, &fixture.assets));
    fixture_put_image("a.png", 2, 2, 1);
    const htch_asset asset = fixture_cache("a.png");
    const size_t expected = _i == HTCH_PIXELS_KEEP ? 1016 : 1000;
    htch_texture_set_extra_memory(uploaded, 5);
    assert_mentions(htch_last_error(), "only from on_texture_load");
    ck_assert_uint_eq(htch_asset_get_info(fixture.assets, asset).memory, expected);
    ck_assert_uint_eq(fixture_stats().bytes, expected);
    assert_ok(htch_assets_update(fixture.assets));
    ck_assert_uint_eq(fixture_stats().bytes, 0);
}
END_TEST

/* [U7] */
START_TEST(progress_is_below_one_until_a_cache_hit_completes) {
    fixture_start((htch_assets_desc){0});
    htch_world *world = NULL;
    assert_ok(htch_world_create(fixture.assets, NULL, &world));
    fixture_put("map.txt", "");
    fixture_load("map.txt");
    load_result result;
    fixture_request(_i == 0 ? "map.txt" : "missing.txt", 0, &result);
    ck_assert_double_lt(htch_progress(world), 1);
    assert_ok(htch_update(world, 0));
    ck_assert_uint_eq(result.calls, 1);
    ck_assert_double_eq(htch_progress(world), 1);
    assert_ok(htch_world_destroy(world));
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, a_deep_load_needs_one_update);
    tcase_add_loop_test(tests, a_put_before_the_next_update_reaches_a_dependency, 0, 2);
    tcase_add_loop_test(tests, a_mount_before_the_next_update_reaches_a_base, 0, 2);
    tcase_add_loop_test(tests, an_unmount_or_a_new_type_before_the_next_update_counts_too, 0, 2);
    tcase_add_loop_test(tests, a_dependency_that_is_put_in_every_frame_does_not_hold_up_its_load, 0,
                        2);
    tcase_add_test(tests, decoded_loads_finish_in_order_of_priority);
    tcase_add_test(tests, cache_hits_complete_in_order_of_priority);
    tcase_add_test(tests, a_blocking_load_finishes_only_what_it_needs);
    tcase_add_test(tests, a_wait_times_out_while_results_keep_coming);
    tcase_add_test(tests, freeing_keeps_pace_with_loading);
    tcase_add_test(tests, use_beyond_the_budget_is_logged_once_with_the_largest);
    tcase_add_loop_test(tests, extra_memory_counts_in_the_stats_and_the_budget, 0, 2);
    tcase_add_loop_test(tests, progress_is_below_one_until_a_cache_hit_completes, 0, 2);
}
