/* A cancel and a shutdown at each stage of a load. The fixture checks for leaks. */
#include <string.h>

#include "support/assets_fixture.h"

typedef enum load_stage {
    STAGE_QUEUED,
    STAGE_DECODING,
    STAGE_DEPENDENCY_HELD,
    STAGE_DEPENDENCY_QUEUED,
    STAGE_DEPENDENCY_DECODING,
    STAGE_DECODED,
    STAGE_LOADED,
    STAGE_FAILED,
    STAGE_COUNT,
} load_stage;

static void unblock_on_dispose(const char *what) {
    if (strcmp(what, "dispose") == 0) {
        fixture_unblock();
    }
}

static htch_request request_up_to(load_stage stage, load_result *result) {
    fixture_start((htch_assets_desc){.workers = 1});
    fixture.on_event = unblock_on_dispose;
    fixture_put("top.note", stage == STAGE_DECODING ? "needs:leaf.note block" : "needs:leaf.note");
    fixture_put("leaf.note", stage == STAGE_DEPENDENCY_DECODING ? "block" : "");
    if (stage == STAGE_FAILED) {
        fixture_put("leaf.note", "bad");
    }
    if (stage == STAGE_QUEUED) {
        fixture_block_worker();
    }
    const bool holds_leaf = stage == STAGE_DEPENDENCY_HELD || stage == STAGE_DEPENDENCY_QUEUED;
    if (holds_leaf) {
        fixture_hold_read("leaf.note");
    }
    const htch_request request = fixture_request("top.note", 0, result);
    while (holds_leaf && fixture_stats().loading < 2) {
        assert_ok(htch_assets_update(fixture.assets));
    }
    fixture_await_decodes(stage >= STAGE_DEPENDENCY_DECODING ? 2 : 1);
    if (stage == STAGE_DEPENDENCY_QUEUED) {
        fixture_hold_read(NULL);
    }
    if (stage == STAGE_DEPENDENCY_QUEUED || stage == STAGE_DECODED) {
        fixture_block_worker();
    }
    if (holds_leaf) {
        assert_ok(htch_assets_update(fixture.assets));
    }
    if (stage >= STAGE_LOADED) {
        assert_status(htch_load(fixture.assets, "top.note", NULL),
                      stage == STAGE_LOADED ? HTCH_OK : HTCH_BAD_DATA);
    }
    ck_assert_uint_eq(result->calls, 0);
    return request;
}

/* [G2] [A4] */
START_TEST(a_cancel_at_each_stage_gives_one_completion) {
    load_result result;
    const htch_request request = request_up_to((load_stage)_i, &result);
    assert_ok(htch_load_cancel(fixture.assets, request));
    ck_assert_uint_eq(result.calls, 0);
    assert_status(htch_load_cancel(fixture.assets, request), HTCH_STALE);
    fixture_unblock();
    fixture_wait();
    assert_ok(htch_assets_sweep(fixture.assets));
    ck_assert_uint_eq(fixture_stats().loaded, 0);
    ck_assert_uint_eq(fixture_stats().loading, 0);
    fixture_stop();
    assert_completed(&result, HTCH_CANCELLED);
    ck_assert_uint_eq(fixture.logs, 0);
    ck_assert((strstr(fixture_decode_order(), "leaf") != NULL) ==
              (_i >= STAGE_DEPENDENCY_DECODING));
}
END_TEST

/* [X1] [X3] The decode that is under way ends only once the manager is well into its shutdown. */
START_TEST(a_shutdown_at_each_stage_keeps_its_order) {
    load_result result;
    request_up_to((load_stage)_i, &result);
    fixture_forget();
    assert_ok(htch_assets_destroy(fixture.assets));
    fixture.assets = NULL;
    assert_completed(&result, HTCH_SHUT_DOWN);
    assert_traced(_i == STAGE_LOADED
                      ? "done:top.note(shut_down) dispose unload:top.note unload:leaf.note"
                      : "done:top.note(shut_down) dispose");
    ck_assert_uint_eq(fixture.logs, 0);
}
END_TEST

/* [G2] */
START_TEST(a_cancelled_request_stays_cancelled_in_shutdown) {
    load_result result;
    const htch_request request = request_up_to(STAGE_LOADED, &result);
    assert_ok(htch_load_cancel(fixture.assets, request));
    fixture_stop();
    assert_completed(&result, HTCH_CANCELLED);
}
END_TEST

static htch_asset texture;

static void use_the_manager(const char *what) {
    if (strcmp(what, "dispose") == 0) {
        assert_status(htch_load_async(fixture.assets, "a.png", NULL, NULL), HTCH_SHUT_DOWN);
        assert_status(htch_put(fixture.assets, "b.txt", "", 0), HTCH_SHUT_DOWN);
        ck_assert_uint_eq(htch_asset_texture(fixture.assets, texture)->pixels[0], 7);
        assert_ok(htch_asset_release(fixture.assets, texture));
    }
}

/* [X1] */
START_TEST(on_dispose_can_use_assets_but_not_ask_for_more) {
    fixture_start((htch_assets_desc){0});
    fixture_put_image("a.png", 1, 1, 7);
    texture = fixture_load("a.png");
    fixture.on_event = use_the_manager;
    fixture_stop();
    assert_traced("load:a.png dispose unload:a.png");
    ck_assert_uint_eq(fixture.logs, 0);
}
END_TEST

/* [X1] [X3] */
START_TEST(references_never_released_are_named_and_dependents_go_first) {
    fixture_start((htch_assets_desc){0});
    fixture_put("top.note", "needs:middle.note");
    fixture_put("middle.note", "needs:leaf.note");
    fixture_put("leaf.note", "");
    fixture_load("leaf.note");
    fixture_load("top.note");
    fixture_load("top.note");
    fixture_forget();
    fixture_stop();
    assert_traced("dispose unload:top.note unload:middle.note unload:leaf.note");
    ck_assert_uint_eq(fixture.logs, 2);
    assert_mentions(fixture.log, "warning: top.note: 2 references were never released");
    assert_mentions(fixture.log, "warning: leaf.note: 1 reference was never released");
}
END_TEST

/* [X3] The load waits for an update when it is cancelled, and then a put overtakes its dependency.
 * No worker is free to take it again before the shutdown. */
START_TEST(a_cancelled_load_that_a_put_overtakes_does_not_leak) {
    fixture_start((htch_assets_desc){.workers = 1});
    fixture.on_event = unblock_on_dispose;
    fixture_put("top.note", "needs:leaf.note");
    fixture_put("leaf.note", "old");
    fixture_cache("leaf.note");
    load_result result = {0};
    const htch_request request = fixture_request("top.note", 0, &result);
    fixture_await_decodes(2);
    fixture_block_worker();
    assert_ok(htch_load_cancel(fixture.assets, request));
    fixture_put("leaf.note", "new");
    fixture_stop();
    assert_completed(&result, HTCH_CANCELLED);
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_loop_test(tests, a_cancel_at_each_stage_gives_one_completion, 0, STAGE_COUNT);
    tcase_add_loop_test(tests, a_shutdown_at_each_stage_keeps_its_order, 0, STAGE_COUNT);
    tcase_add_test(tests, a_cancelled_request_stays_cancelled_in_shutdown);
    tcase_add_test(tests, a_cancelled_load_that_a_put_overtakes_does_not_leak);
    tcase_add_test(tests, on_dispose_can_use_assets_but_not_ask_for_more);
    tcase_add_test(tests, references_never_released_are_named_and_dependents_go_first);
}
