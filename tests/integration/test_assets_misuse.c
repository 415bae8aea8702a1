/* Calls from the wrong place, and with the wrong arguments. */
#include <string.h>

#include <uv.h>

#include "support/assets_fixture.h"

static htch_asset held;
static uv_thread_t owner;
static atomic_uint events_seen;
static atomic_bool has_broken_rule;

static bool visit_nothing(const char *key, void *user) {
    (void)key;
    (void)user;
    return false;
}

static bool all_are(const htch_status *statuses, size_t count, bool allowed) {
    for (size_t i = 0; i < count; i++) {
        if ((statuses[i] != HTCH_INVALID) != allowed) {
            return false;
        }
    }
    return true;
}

static bool top_level_calls_are_refused(void) {
    const htch_status statuses[] = {
        htch_assets_update(fixture.assets),
        htch_assets_wait(fixture.assets, 0),
        htch_load(fixture.assets, "held.txt", NULL),
        htch_assets_destroy(fixture.assets),
    };
    return all_are(statuses, sizeof statuses / sizeof statuses[0], false);
}

static bool changes_are(bool allowed) {
    const htch_status statuses[] = {
        htch_put(fixture.assets, "put.txt", "", 0),
        htch_mount(fixture.assets, "no such folder", NULL),
        htch_unmount(fixture.assets, "no such folder"),
        htch_load_cancel(fixture.assets, (htch_request){0}),
        htch_assets_add_weight(fixture.assets, 0),
        htch_assets_set_update_budget(fixture.assets, 0),
    };
    return all_are(statuses, sizeof statuses / sizeof statuses[0], allowed);
}

static bool reads_are(bool allowed) {
    const htch_status retained = htch_asset_retain(fixture.assets, held);
    const htch_status statuses[] = {
        retained,
        htch_asset_release(fixture.assets, held),
        htch_load_async(fixture.assets, "held.txt", NULL, NULL),
        htch_list(fixture.assets, NULL, visit_nothing, NULL),
    };
    return all_are(statuses, sizeof statuses / sizeof statuses[0], allowed) &&
           htch_is_loaded(fixture.assets, "held.txt") == allowed &&
           (htch_asset_bytes(fixture.assets, held, NULL) != NULL) == allowed;
}

static const struct {
    const char *event;
    bool may_read, may_change;
} rules[] = {
    {"decode", false, false}, {"free", false, false}, {"log", false, false},
    {"clock", false, false},  {"load", true, false},  {"unload", true, false},
    {"done", true, true},     {"sweep", true, true},  {"reload", true, true},
};

static void try_everything(const char *what) {
    const uv_thread_t self = uv_thread_self();
    bool is_right = (uv_thread_equal(&self, &owner) == 0) == (strcmp(what, "decode") == 0);
    for (unsigned i = 0; i < sizeof rules / sizeof rules[0]; i++) {
        if (strcmp(what, rules[i].event) == 0) {
            atomic_fetch_or(&events_seen, 1U << i);
            is_right = is_right && top_level_calls_are_refused() &&
                       changes_are(rules[i].may_change) && reads_are(rules[i].may_read);
        }
    }
    if (!is_right) {
        atomic_store(&has_broken_rule, true);
    }
}

/* [G1] [G3] */
START_TEST(each_callback_has_its_thread_and_its_calls) {
    owner = uv_thread_self();
    fixture_start((htch_assets_desc){.watch = true});
    fixture_put("held.txt", "held");
    fixture_put("a.note", "needs:a.png");
    fixture_put_image("a.png", 1, 1, 0);
    held = fixture_load("held.txt");
    fixture.on_event = try_everything;
    load_result result;
    fixture_request("a.note", 0, &result);
    assert_ok(htch_load_async(fixture.assets, "missing.txt", NULL, NULL));
    fixture_wait();
    fixture_put("a.note", "");
    fixture_wait();
    assert_ok(htch_assets_sweep(fixture.assets));
    fixture.on_event = NULL;
    ck_assert_uint_eq(atomic_load(&events_seen), (1U << (sizeof rules / sizeof rules[0])) - 1);
    ck_assert(!atomic_load(&has_broken_rule));
}
END_TEST

static void ask_for_a_sweep(const char *what) {
    if (strcmp(what, "done") == 0) {
        assert_ok(htch_assets_sweep(fixture.assets));
        ck_assert_uint_eq(fixture_stats().sweeps, 0);
    }
}

/* [G3] */
START_TEST(a_sweep_asked_for_in_a_callback_runs_later) {
    fixture_start((htch_assets_desc){0});
    fixture.on_event = ask_for_a_sweep;
    load_result result;
    fixture_request("missing.txt", 0, &result);
    fixture_wait();
    assert_ok(htch_assets_update(fixture.assets));
    assert_traced("done:missing.txt(not_found) sweep");
}
END_TEST

/* [G4] */
START_TEST(any_handle_is_safe) {
    fixture_start((htch_assets_desc){0});
    fixture_put("a.note", "block");
    load_result result;
    fixture_request("a.note", 0, &result);
    const uint64_t ids[] = {0, 1, UINT32_MAX, (uint64_t)2 << 32U, UINT64_MAX};
    for (size_t i = 0; i < sizeof ids / sizeof ids[0]; i++) {
        const htch_asset asset = {ids[i]};
        size_t count = 1;
        assert_status(htch_load_cancel(fixture.assets, (htch_request){ids[i]}), HTCH_STALE);
        assert_status(htch_asset_retain(fixture.assets, asset), HTCH_STALE);
        assert_status(htch_asset_release(fixture.assets, asset), HTCH_STALE);
        ck_assert_ptr_null(htch_asset_bytes(fixture.assets, asset, NULL));
        ck_assert_ptr_null(htch_asset_data(fixture.assets, asset));
        ck_assert_ptr_null(htch_asset_texture(fixture.assets, asset));
        ck_assert_ptr_null(htch_asset_frames(fixture.assets, asset, &count));
        ck_assert_uint_eq(count, 0);
    }
    fixture_stop();
}
END_TEST

/* [G5] */
START_TEST(bad_arguments_are_refused) {
    fixture_start((htch_assets_desc){0});
    htch_asset asset = {1};
    const htch_status statuses[] = {
        htch_assets_create(NULL, NULL),
        htch_assets_destroy(NULL),
        htch_assets_update(NULL),
        htch_assets_sweep(NULL),
        htch_assets_wait(fixture.assets, -1),
        htch_assets_wait(fixture.assets, NAN),
        htch_assets_set_update_budget(fixture.assets, -1),
        htch_assets_add_weight(fixture.assets, -1),
        htch_mount(NULL, ".", NULL),
        htch_mount(fixture.assets, NULL, NULL),
        htch_put(fixture.assets, NULL, "", 0),
        htch_list(fixture.assets, NULL, NULL, NULL),
        htch_load_async(fixture.assets, NULL, NULL, NULL),
        htch_load_async(fixture.assets, "", NULL, NULL),
        htch_load(fixture.assets, NULL, &asset),
        htch_type_register(fixture.assets, NULL),
        htch_decode_depend(&(htch_decode){0}, "a.txt"),
    };
    ck_assert(all_are(statuses, sizeof statuses / sizeof statuses[0], false));
    ck_assert_uint_eq(asset.id, 0);
    ck_assert(!htch_is_loaded(fixture.assets, NULL));
    ck_assert_uint_eq(htch_assets_get_stats(NULL).loaded, 0);
}
END_TEST

START_TEST(bad_settings_are_named) {
    const htch_allocator no_functions = {0};
    const struct {
        htch_assets_desc desc;
        const char *name;
    } cases[] = {
        {{.workers = -1}, "workers"},
        {{.update_budget = NAN}, "update_budget"},
        {{.sweep_interval = -1}, "sweep_interval"},
        {{.sweep_weight = -1}, "sweep_weight"},
        {{.pixels = (htch_pixels)3}, "pixels"},
        {{.allocator = &no_functions}, "allocator"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        htch_assets *assets = NULL;
        assert_status(htch_assets_create(&cases[i].desc, &assets), HTCH_INVALID);
        assert_mentions(htch_last_error(), cases[i].name);
    }
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, each_callback_has_its_thread_and_its_calls);
    tcase_add_test(tests, a_sweep_asked_for_in_a_callback_runs_later);
    tcase_add_test(tests, any_handle_is_safe);
    tcase_add_test(tests, bad_arguments_are_refused);
    tcase_add_test(tests, bad_settings_are_named);
}
