/* What stays in the cache, what a change of source does, sweeps and the two budgets. */
#include <string.h>

#include "support/assets_fixture.h"
#include "support/zip_builder.h"

/* [A6] [G4] */
START_TEST(the_games_references_are_counted_apart) {
    fixture_start((htch_assets_desc){0});
    fixture_put("top.note", "needs:leaf.note");
    fixture_put("leaf.note", "");
    const htch_asset top = fixture_load("top.note");
    assert_traced("load:leaf.note load:top.note");
    const htch_asset leaf = fixture_cache("leaf.note");
    assert_status(htch_asset_release(fixture.assets, leaf), HTCH_INVALID);

    assert_ok(htch_asset_retain(fixture.assets, top));
    assert_ok(htch_asset_release(fixture.assets, top));
    assert_ok(htch_assets_sweep(fixture.assets));
    assert_traced("sweep");
    assert_ok(htch_asset_release(fixture.assets, top));
    assert_ok(htch_assets_update(fixture.assets));
    ck_assert(htch_is_loaded(fixture.assets, "top.note"));
    assert_ok(htch_assets_sweep(fixture.assets));
    assert_traced("unload:top.note unload:leaf.note sweep");

    fixture_load("top.note");
    assert_status(htch_asset_retain(fixture.assets, top), HTCH_STALE);
    assert_status(htch_asset_release(fixture.assets, leaf), HTCH_STALE);
    ck_assert_ptr_null(htch_asset_key(fixture.assets, top));
}
END_TEST

/* [A6] */
START_TEST(a_load_with_no_callback_only_fills_the_cache) {
    fixture_start((htch_assets_desc){0});
    fixture_put("a.txt", "12345");
    assert_ok(htch_load_async(fixture.assets, "a.txt", NULL, NULL));
    ck_assert(!htch_is_loaded(fixture.assets, "a.txt"));
    fixture_wait();
    ck_assert(htch_is_loaded(fixture.assets, "a.txt"));
    ck_assert_uint_eq(fixture_stats().bytes, 5);
    assert_ok(htch_assets_sweep(fixture.assets));
    ck_assert_uint_eq(fixture_stats().loaded, 0);
    ck_assert_uint_eq(fixture_stats().bytes, 0);
}
END_TEST

/* [A2] */
START_TEST(later_requests_read_a_changed_source_afresh) {
    fixture_start((htch_assets_desc){0});
    const char *mod = zip_of_text("mod.zip", "a.txt", "mod");
    assert_ok(htch_mount(fixture.assets, zip_of_text("game.zip", "a.txt", "game"), NULL));
    const htch_asset first = fixture_load("a.txt");
    fixture_put("other.txt", "");
    ck_assert_uint_eq(fixture_load("a.txt").id, first.id);

    assert_ok(htch_mount(fixture.assets, mod, NULL));
    ck_assert(!htch_is_loaded(fixture.assets, "a.txt"));
    const htch_asset modded = fixture_load("a.txt");
    assert_ok(htch_unmount(fixture.assets, mod));
    ck_assert_str_eq(fixture_text(fixture_load("a.txt")), "game");
    fixture_put("a.txt", "put");
    ck_assert_str_eq(fixture_text(fixture_load("a.txt")), "put");
    ck_assert_str_eq(fixture_text(first), "game");
    ck_assert_str_eq(fixture_text(modded), "mod");
    ck_assert_uint_eq(fixture.reloads, 0);
}
END_TEST

/* [A2] With and without `watch`. */
START_TEST(a_read_finishes_from_the_source_that_it_chose) {
    fixture_start((htch_assets_desc){.workers = 1, .watch = _i == 1});
    const char *path = zip_of_text("game.zip", "a.txt", "game");
    assert_ok(htch_mount(fixture.assets, path, NULL));
    fixture_block_worker();
    load_result before;
    load_result after;
    fixture_request("a.txt", 0, &before);
    assert_ok(htch_unmount(fixture.assets, path));
    fixture_request("a.txt", 0, &after);
    fixture_unblock();
    fixture_wait();
    ck_assert_str_eq(fixture_text(before.asset), "game");
    assert_completed(&after, HTCH_NOT_FOUND);
}
END_TEST

/* [A2] */
START_TEST(a_changed_dependency_or_base_makes_its_dependents_afresh) {
    fixture_start((htch_assets_desc){0});
    fixture_put("level.note", "needs:ship.prefab needs:same.note");
    fixture_put("ship.prefab", "{'base': '@base.prefab'}");
    fixture_put("base.prefab", "{'components': {'a': {'b': '@hull.note'}}}");
    fixture_put("hull.note", "");
    fixture_put("same.note", "");
    const htch_asset first = fixture_load("level.note");
    fixture_forget();

    fixture_put("hull.note", "new");
    const htch_asset second = fixture_load("level.note");
    ck_assert_uint_ne(second.id, first.id);
    assert_traced("load:hull.note load:level.note");

    fixture_put("base.prefab", "{}");
    ck_assert(!htch_is_loaded(fixture.assets, "ship.prefab"));
    ck_assert_uint_ne(fixture_load("level.note").id, second.id);
    assert_traced("load:level.note");
}
END_TEST

START_TEST(an_asset_that_nobody_can_ask_for_again_goes_at_once) {
    fixture_start((htch_assets_desc){0});
    fixture_put("a.note", "old");
    const htch_asset old = fixture_load("a.note");
    fixture_put("a.note", "new");
    fixture_load("a.note");
    assert_ok(htch_asset_release(fixture.assets, old));
    assert_ok(htch_assets_update(fixture.assets));
    ck_assert_uint_eq(fixture_stats().loaded, 1);
}
END_TEST

/* [R5] */
START_TEST(weight_and_time_each_start_a_sweep_and_it_resets_both) {
    fixture_start((htch_assets_desc){.sweep_weight = 3, .sweep_interval = 10});
    fixture_put("a.note", "");
    fixture_cache("a.note");
    fixture.now = 9;
    assert_ok(htch_assets_add_weight(fixture.assets, 2));
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("load:a.note");
    assert_ok(htch_assets_add_weight(fixture.assets, 1));
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("unload:a.note sweep");

    assert_ok(htch_assets_add_weight(fixture.assets, 2));
    fixture.now = 18;
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("");
    fixture.now = 19;
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("sweep");
    assert_ok(htch_assets_add_weight(fixture.assets, 2));
    assert_ok(htch_assets_update(fixture.assets));
    ck_assert_uint_eq(fixture_stats().sweeps, 2);
}
END_TEST

/* [R6] */
START_TEST(the_memory_budget_frees_the_least_recently_used) {
    fixture_start((htch_assets_desc){.memory_budget = 300});
    const char *const keys[] = {"held.note", "a.note", "b.note", "c.note"};
    for (size_t i = 0; i < 4; i++) {
        fixture_put(keys[i], "size:100");
    }
    fixture_load("held.note");
    fixture_cache("a.note");
    fixture_cache("b.note");
    fixture_cache("a.note");
    fixture_cache("c.note");
    fixture_forget();
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("unload:b.note");

    fixture_put("huge.note", "size:1000");
    fixture_load("huge.note");
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("load:huge.note unload:a.note unload:c.note");
    ck_assert_uint_eq(fixture_stats().bytes, 1100);
}
END_TEST

/* [R6] */
START_TEST(a_dependency_is_as_old_as_its_last_holder) {
    fixture_start((htch_assets_desc){.memory_budget = 150});
    fixture_put("old.note", "needs:leaf.note");
    fixture_put("leaf.note", "size:100");
    fixture_put("new.note", "size:100");
    fixture_cache("old.note");
    fixture_cache("new.note");
    fixture_forget();
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("unload:old.note unload:leaf.note");
}
END_TEST

/* [G8] Each reading of the clock uses the whole budget. */
START_TEST(a_spent_budget_leaves_one_item_of_each_kind) {
    fixture_start((htch_assets_desc){.workers = 1});
    load_result results[2];
    fixture_put("a.note", "");
    fixture_put("b.note", "");
    fixture_request("a.note", 0, &results[0]);
    fixture_request("b.note", 0, &results[1]);
    fixture_await_decodes(2);
    fixture_block_worker();
    fixture.tick = 1;
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("load:a.note done:a.note(ok)");
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("load:b.note done:b.note(ok)");

    assert_ok(htch_asset_release(fixture.assets, results[0].asset));
    assert_ok(htch_asset_release(fixture.assets, results[1].asset));
    assert_ok(htch_assets_add_weight(fixture.assets, 10));
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("unload:a.note");
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("unload:b.note sweep");
}
END_TEST

/* [G8] With and without `watch`. */
START_TEST(an_idle_update_allocates_nothing) {
    fixture_start((htch_assets_desc){.watch = _i == 1});
    fixture_put("a.note", "");
    fixture_load("a.note");
    fixture_wait();
    const size_t calls = atomic_load(&fixture.heap.calls);
    for (int i = 0; i < 100; i++) {
        assert_ok(htch_assets_update(fixture.assets));
    }
    ck_assert_uint_eq(atomic_load(&fixture.heap.calls), calls);
}
END_TEST

/* [L] */
START_TEST(the_limits_are_settings) {
    const htch_limits limits = {.file_size = 100, .json_size = 4, .texture_side = 2};
    fixture_start((htch_assets_desc){.limits = &limits});
    char big[102] = {0};
    memset(big, 'x', 101);
    assert_ok(htch_mount(fixture.assets, zip_of_text("big.zip", "big.txt", big), NULL));
    fixture_put("a.prefab", "{   }");
    fixture_put_image("wide.png", 3, 1, 0);
    assert_status(htch_load(fixture.assets, "big.txt", NULL), HTCH_TOO_LARGE);
    assert_status(htch_load(fixture.assets, "a.prefab", NULL), HTCH_TOO_LARGE);
    assert_status(htch_load(fixture.assets, "wide.png", NULL), HTCH_TOO_LARGE);
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, the_games_references_are_counted_apart);
    tcase_add_test(tests, a_load_with_no_callback_only_fills_the_cache);
    tcase_add_test(tests, later_requests_read_a_changed_source_afresh);
    tcase_add_loop_test(tests, a_read_finishes_from_the_source_that_it_chose, 0, 2);
    tcase_add_test(tests, a_changed_dependency_or_base_makes_its_dependents_afresh);
    tcase_add_test(tests, an_asset_that_nobody_can_ask_for_again_goes_at_once);
    tcase_add_test(tests, weight_and_time_each_start_a_sweep_and_it_resets_both);
    tcase_add_test(tests, the_memory_budget_frees_the_least_recently_used);
    tcase_add_test(tests, a_dependency_is_as_old_as_its_last_holder);
    tcase_add_test(tests, a_spent_budget_leaves_one_item_of_each_kind);
    tcase_add_loop_test(tests, an_idle_update_allocates_nothing, 0, 2);
    tcase_add_test(tests, the_limits_are_settings);
}
