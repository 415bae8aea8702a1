/* What stays in the cache, what a change of source does, sweeps and the two budgets. */
#include <string.h>

#include "support/rig.h"
#include "support/zip_builder.h"

/* [A6] [G4] */
START_TEST(the_games_references_are_counted_apart) {
    rig_start((htch_assets_desc){0});
    rig_put("top.note", "needs:leaf.note");
    rig_put("leaf.note", "");
    const htch_asset top = rig_load("top.note");
    assert_traced("load:leaf.note load:top.note");
    const htch_asset leaf = rig_cache("leaf.note");
    assert_status(htch_asset_release(rig.assets, leaf), HTCH_INVALID);

    assert_ok(htch_asset_retain(rig.assets, top));
    assert_ok(htch_asset_release(rig.assets, top));
    assert_ok(htch_assets_sweep(rig.assets));
    assert_traced("sweep");
    assert_ok(htch_asset_release(rig.assets, top));
    assert_ok(htch_assets_update(rig.assets));
    ck_assert(htch_is_loaded(rig.assets, "top.note"));
    assert_ok(htch_assets_sweep(rig.assets));
    assert_traced("unload:top.note unload:leaf.note sweep");

    rig_load("top.note");
    assert_status(htch_asset_retain(rig.assets, top), HTCH_STALE);
    assert_status(htch_asset_release(rig.assets, leaf), HTCH_STALE);
    ck_assert_ptr_null(htch_asset_key(rig.assets, top));
}
END_TEST

/* [A6] */
START_TEST(a_load_with_no_callback_only_fills_the_cache) {
    rig_start((htch_assets_desc){0});
    rig_put("a.txt", "12345");
    assert_ok(htch_load_async(rig.assets, "a.txt", NULL, NULL));
    ck_assert(!htch_is_loaded(rig.assets, "a.txt"));
    rig_wait();
    ck_assert(htch_is_loaded(rig.assets, "a.txt"));
    ck_assert_uint_eq(rig_stats().bytes, 5);
    assert_ok(htch_assets_sweep(rig.assets));
    ck_assert_uint_eq(rig_stats().loaded, 0);
    ck_assert_uint_eq(rig_stats().bytes, 0);
}
END_TEST

/* [A2] */
START_TEST(later_requests_read_a_changed_source_afresh) {
    rig_start((htch_assets_desc){0});
    const char *mod = zip_of_text("mod.zip", "a.txt", "mod");
    assert_ok(htch_mount(rig.assets, zip_of_text("game.zip", "a.txt", "game"), NULL));
    const htch_asset first = rig_load("a.txt");
    rig_put("other.txt", "");
    ck_assert_uint_eq(rig_load("a.txt").id, first.id);

    assert_ok(htch_mount(rig.assets, mod, NULL));
    ck_assert(!htch_is_loaded(rig.assets, "a.txt"));
    const htch_asset modded = rig_load("a.txt");
    assert_ok(htch_unmount(rig.assets, mod));
    ck_assert_str_eq(rig_text(rig_load("a.txt")), "game");
    rig_put("a.txt", "put");
    ck_assert_str_eq(rig_text(rig_load("a.txt")), "put");
    ck_assert_str_eq(rig_text(first), "game");
    ck_assert_str_eq(rig_text(modded), "mod");
    ck_assert_uint_eq(rig.reloads, 0);
}
END_TEST

/* [A2] With and without `watch`. */
START_TEST(a_read_finishes_from_the_source_that_it_chose) {
    rig_start((htch_assets_desc){.workers = 1, .watch = _i == 1});
    const char *path = zip_of_text("game.zip", "a.txt", "game");
    assert_ok(htch_mount(rig.assets, path, NULL));
    rig_block_worker();
    load_result before;
    load_result after;
    rig_request("a.txt", 0, &before);
    assert_ok(htch_unmount(rig.assets, path));
    rig_request("a.txt", 0, &after);
    rig_unblock();
    rig_wait();
    ck_assert_str_eq(rig_text(before.asset), "game");
    assert_completed(&after, HTCH_NOT_FOUND);
}
END_TEST

/* [A2] */
START_TEST(a_changed_dependency_or_base_makes_its_dependents_afresh) {
    rig_start((htch_assets_desc){0});
    rig_put("level.note", "needs:ship.prefab needs:same.note");
    rig_put("ship.prefab", "{'base': '@base.prefab'}");
    rig_put("base.prefab", "{'components': {'a': {'b': '@hull.note'}}}");
    rig_put("hull.note", "");
    rig_put("same.note", "");
    const htch_asset first = rig_load("level.note");
    rig_forget();

    rig_put("hull.note", "new");
    const htch_asset second = rig_load("level.note");
    ck_assert_uint_ne(second.id, first.id);
    assert_traced("load:hull.note load:level.note");

    rig_put("base.prefab", "{}");
    ck_assert(!htch_is_loaded(rig.assets, "ship.prefab"));
    ck_assert_uint_ne(rig_load("level.note").id, second.id);
    assert_traced("load:level.note");
}
END_TEST

START_TEST(an_asset_that_nobody_can_ask_for_again_goes_at_once) {
    rig_start((htch_assets_desc){0});
    rig_put("a.note", "old");
    const htch_asset old = rig_load("a.note");
    rig_put("a.note", "new");
    rig_load("a.note");
    assert_ok(htch_asset_release(rig.assets, old));
    assert_ok(htch_assets_update(rig.assets));
    ck_assert_uint_eq(rig_stats().loaded, 1);
}
END_TEST

/* [R5] */
START_TEST(weight_and_time_each_start_a_sweep_and_it_resets_both) {
    rig_start((htch_assets_desc){.sweep_weight = 3, .sweep_interval = 10});
    rig_put("a.note", "");
    rig_cache("a.note");
    rig.now = 9;
    assert_ok(htch_assets_add_weight(rig.assets, 2));
    assert_ok(htch_assets_update(rig.assets));
    assert_traced("load:a.note");
    assert_ok(htch_assets_add_weight(rig.assets, 1));
    assert_ok(htch_assets_update(rig.assets));
    assert_traced("unload:a.note sweep");

    assert_ok(htch_assets_add_weight(rig.assets, 2));
    rig.now = 18;
    assert_ok(htch_assets_update(rig.assets));
    assert_traced("");
    rig.now = 19;
    assert_ok(htch_assets_update(rig.assets));
    assert_traced("sweep");
    assert_ok(htch_assets_add_weight(rig.assets, 2));
    assert_ok(htch_assets_update(rig.assets));
    ck_assert_uint_eq(rig_stats().sweeps, 2);
}
END_TEST

/* [R6] */
START_TEST(the_memory_budget_frees_the_least_recently_used) {
    rig_start((htch_assets_desc){.memory_budget = 300});
    const char *const keys[] = {"held.note", "a.note", "b.note", "c.note"};
    for (size_t i = 0; i < 4; i++) {
        rig_put(keys[i], "size:100");
    }
    rig_load("held.note");
    rig_cache("a.note");
    rig_cache("b.note");
    rig_cache("a.note");
    rig_cache("c.note");
    rig_forget();
    assert_ok(htch_assets_update(rig.assets));
    assert_traced("unload:b.note");

    rig_put("huge.note", "size:1000");
    rig_load("huge.note");
    assert_ok(htch_assets_update(rig.assets));
    assert_traced("load:huge.note unload:a.note unload:c.note");
    ck_assert_uint_eq(rig_stats().bytes, 1100);
}
END_TEST

/* [R6] */
START_TEST(a_dependency_is_as_old_as_its_last_holder) {
    rig_start((htch_assets_desc){.memory_budget = 150});
    rig_put("old.note", "needs:leaf.note");
    rig_put("leaf.note", "size:100");
    rig_put("new.note", "size:100");
    rig_cache("old.note");
    rig_cache("new.note");
    rig_forget();
    assert_ok(htch_assets_update(rig.assets));
    assert_traced("unload:old.note unload:leaf.note");
}
END_TEST

/* [G8] Each reading of the clock uses the whole budget. */
START_TEST(a_spent_budget_leaves_one_item_of_each_kind) {
    rig_start((htch_assets_desc){.workers = 1});
    load_result results[2];
    rig_put("a.note", "");
    rig_put("b.note", "");
    rig_request("a.note", 0, &results[0]);
    rig_request("b.note", 0, &results[1]);
    rig_await_decodes(2);
    rig_block_worker();
    rig.tick = 1;
    assert_ok(htch_assets_update(rig.assets));
    assert_traced("load:a.note done:a.note(ok)");
    assert_ok(htch_assets_update(rig.assets));
    assert_traced("load:b.note done:b.note(ok)");

    assert_ok(htch_asset_release(rig.assets, results[0].asset));
    assert_ok(htch_asset_release(rig.assets, results[1].asset));
    assert_ok(htch_assets_add_weight(rig.assets, 10));
    assert_ok(htch_assets_update(rig.assets));
    assert_traced("unload:a.note");
    assert_ok(htch_assets_update(rig.assets));
    assert_traced("unload:b.note sweep");
}
END_TEST

/* [G8] With and without `watch`. */
START_TEST(an_idle_update_allocates_nothing) {
    rig_start((htch_assets_desc){.watch = _i == 1});
    rig_put("a.note", "");
    rig_load("a.note");
    rig_wait();
    const size_t calls = atomic_load(&rig.heap.calls);
    for (int i = 0; i < 100; i++) {
        assert_ok(htch_assets_update(rig.assets));
    }
    ck_assert_uint_eq(atomic_load(&rig.heap.calls), calls);
}
END_TEST

/* [L] */
START_TEST(the_limits_are_settings) {
    const htch_limits limits = {.file_size = 100, .json_size = 4, .texture_side = 2};
    rig_start((htch_assets_desc){.limits = &limits});
    char big[102] = {0};
    memset(big, 'x', 101);
    assert_ok(htch_mount(rig.assets, zip_of_text("big.zip", "big.txt", big), NULL));
    rig_put("a.prefab", "{   }");
    rig_put_image("wide.png", 3, 1, 0);
    assert_status(htch_load(rig.assets, "big.txt", NULL), HTCH_TOO_LARGE);
    assert_status(htch_load(rig.assets, "a.prefab", NULL), HTCH_TOO_LARGE);
    assert_status(htch_load(rig.assets, "wide.png", NULL), HTCH_TOO_LARGE);
}
END_TEST

void add_tests(TCase *tests) {
    use_rig(tests);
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
