/* Prefab files in the asset cache: what is read, what is held, and what a failure says. */
#include <stdio.h>
#include <string.h>

#include "support/game.h"

static void release_and_sweep(htch_asset asset) {
    assert_ok(htch_asset_release(game.assets, asset));
    assert_ok(htch_assets_sweep(game.assets));
}

static uint64_t files_read(void) {
    return htch_assets_get_stats(game.assets).files_read;
}

static void assert_refused(const char *key, htch_status status, const char *start) {
    assert_status(htch_load(game.assets, key, NULL), status);
    ck_assert_msg(strncmp(htch_last_error(), start, strlen(start)) == 0, "%s", htch_last_error());
}

static void trace_compactly(const char *text, size_t size, void *user) {
    (void)user;
    char compact[256] = "";
    for (size_t i = 0, used = 0; i < size && used + 1 < sizeof compact; i++) {
        if (text[i] != ' ' && text[i] != '\n') {
            compact[used++] = (char)(text[i] == '"' ? '\'' : text[i]);
        }
    }
    trace("%s", compact);
}

/* [F1] [F2] */
START_TEST(the_merged_text_has_sorted_keys_and_references_from_the_root) {
    put_texture("fx/glow.png");
    put_prefab("fx/effect.prefab", "{'pool': {'prewarm': 2, 'max': 9},"
                                   " 'components': {'s': {'image': '@./glow.png', 'gone': 1}}}");
    put_prefab("mod/fire.prefab.json", "{'base': '@../FX/Effect.prefab', 'pool': {'max': 4},"
                                       " 'components': {'s': {'gone': null, 'by': '@@me'}}}");
    const htch_asset fire = load_asset("mod/fire.prefab.json");
    assert_ok(htch_prefab_json(game.assets, fire, trace_compactly, NULL));
    assert_trace("{'components':{'s':{'by':'@@me','image':'@fx/glow.png'}},"
                 "'pool':{'max':4,'prewarm':2}}");
    ck_assert(htch_is_loaded(game.assets, "fx/glow.png"));
    release_and_sweep(fire);
}

START_TEST(only_a_loaded_prefab_has_merged_text) {
    put_texture("a.png");
    const htch_asset image = load_asset("a.png");
    assert_status(htch_prefab_json(game.assets, image, trace_compactly, NULL), HTCH_INVALID);
    assert_status(htch_prefab_json(game.assets, image, NULL, NULL), HTCH_INVALID);
    assert_status(htch_prefab_json(NULL, image, trace_compactly, NULL), HTCH_INVALID);
    release_and_sweep(image);
    assert_status(htch_prefab_json(game.assets, image, trace_compactly, NULL), HTCH_STALE);
    assert_trace("");
}

/* [F2] What a variant replaces is not loaded. */
START_TEST(what_a_variant_replaces_need_not_exist) {
    put_texture("new.png");
    put_prefab("ship.prefab", "{'components': {'body': {'image': '@old.png'}},"
                              " 'children': {'gun': {'base': '@gone.prefab'}}}");
    put_prefab("variant.prefab", "{'base': '@ship.prefab', 'children': {'gun': null},"
                                 " 'components': {'body': {'image': '@new.png'}}}");
    release_and_sweep(load_asset("variant.prefab"));
    ck_assert_uint_eq(files_read(), 3);
    assert_status(htch_load(game.assets, "ship.prefab", NULL), HTCH_NOT_FOUND);
}

/* [F3] A base is a document only: read once, shared, and freed with the last. */
START_TEST(a_base_is_read_once_and_freed_with_its_last_user) {
    put_prefab("base.prefab", "{'pool': {'max': 1}}");
    put_prefab("a.prefab", "{'base': '@base.prefab'}");
    put_prefab("b.prefab", "{'children': {'x': {'base': '@BASE.prefab'}}}");
    const htch_asset a = load_asset("a.prefab");
    const htch_asset b = load_asset("b.prefab");
    ck_assert(!htch_is_loaded(game.assets, "base.prefab"));
    release_and_sweep(a);
    release_and_sweep(load_asset("base.prefab"));
    ck_assert_uint_eq(files_read(), 3);

    release_and_sweep(b);
    ck_assert_uint_eq(htch_assets_get_stats(game.assets).bytes, 0);
    release_and_sweep(load_asset("base.prefab"));
    ck_assert_uint_eq(files_read(), 4);
}

/* [F3] */
START_TEST(a_plain_load_holds_dependencies_and_follows_no_link) {
    put_texture("a.png");
    put_prefab("next.prefab", "{}");
    const htch_pool pool = put_prefab(
        "a.prefab", "{'components': {'body': {'image': '@a.png', 'link': '@next.prefab'}},"
                    " 'children': {'x': {'components': {'body': {'link': '@no.prefab'}}}}}");
    const htch_asset prefab = load_asset("a.prefab");
    assert_ok(htch_assets_sweep(game.assets));
    ck_assert(htch_is_loaded(game.assets, "a.png"));
    ck_assert(!htch_is_loaded(game.assets, "next.prefab"));

    outcome opened = {0};
    request_open(pool, 0, &opened);
    wait_for_requests();
    assert_outcome(opened, HTCH_NOT_FOUND);
    assert_mentions(opened.error, "no.prefab");
    assert_mentions(opened.error, "a.prefab");
    release_and_sweep(prefab);
}

/* [F3] */
START_TEST(links_may_form_a_cycle_and_can_always_be_spawned) {
    const htch_pool first =
        put_prefab("a.prefab", "{'components': {'body': {'link': '@b.prefab'}}}");
    put_prefab("b.prefab", "{'components': {'body': {'link': '@c.prefab'}}}");
    put_prefab("c.prefab", "{'base': '@a.prefab', 'components': {'body': {'link': '@A.prefab'}}}");
    htch_pool pool = open_pool(first);
    assert_ok(htch_assets_sweep(game.assets));
    for (int i = 0; i < 3; i++) {
        pool = body_of(spawn(pool))->link;
    }
    ck_assert_uint_eq(pool.id, first.id);
}

/* [F2] */
START_TEST(a_cycle_fails_all_who_enter_it_and_can_be_mended) {
    const htch_pool a = put_prefab("a.prefab", "{'base': '@b.prefab'}");
    const htch_pool b = put_prefab("b.prefab", "{'children': {'x': {'base': '@./A.prefab'}}}");
    outcome first = {0};
    outcome second = {0};
    request_open(a, 0, &first);
    request_open(b, 0, &second);
    wait_for_requests();
    assert_outcome(first, HTCH_BAD_DATA);
    assert_outcome(second, HTCH_BAD_DATA);
    assert_mentions(first.error, "cycle");
    assert_mentions(first.error, "a.prefab -> b.prefab -> a.prefab");
    assert_mentions(second.error, "b.prefab -> a.prefab -> b.prefab");

    put_prefab("b.prefab", "{}");
    open_pool(a);
}

/* [F4] */
START_TEST(a_variants_transform_places_its_instances) {
    put_prefab("base.prefab", "{'transform': {'position': [1, 2, 3], 'scale': 2}}");
    const htch_pool pool = put_prefab(
        "a.prefab", "{'base': '@base.prefab', 'transform': {'position': [4, 5], 'rotation': 180}}");
    const htch_transform *place = htch_get_transform(game.world, spawn(open_pool(pool)));
    ck_assert(place->position.x == 4 && place->position.y == 5 && place->position.z == 0);
    ck_assert(place->rotation.z == 1 && place->rotation.w == 0);
    ck_assert(place->scale.x == 2 && place->scale.y == 2 && place->scale.z == 2);
}

/* [F5] [G6] */
START_TEST(a_fault_is_placed_in_its_own_file_and_names_who_asked) {
    put_prefab("typo.prefab", "{\n  'pool': {'prewarn': 1}\n}");
    put_prefab("twice.prefab", "{'pool': {},\n 'pool': {}}");
    put_prefab("a.prefab", "{'children': {'x': {'base': '@typo.prefab'}}}");
    assert_refused("twice.prefab", HTCH_BAD_DATA, "twice.prefab:2:2: ");
    assert_refused("a.prefab", HTCH_BAD_DATA, "typo.prefab:2:12: pool.prewarn: ");
    assert_mentions(htch_last_error(), "did you mean \"prewarm\"?");
    assert_mentions(htch_last_error(), "a.prefab");
}

/* [G6] */
START_TEST(a_missing_file_is_placed_where_it_was_named) {
    put_texture("glow.png");
    put_prefab("base.prefab", "{'components': {'s': {\n'image': '@glw.png'}}}");
    put_prefab("variant.prefab", "{'base': '@base.prefab'}");
    put_prefab("orphan.prefab", "{'base': '@bsae.prefab'}");
    assert_refused("variant.prefab", HTCH_NOT_FOUND, "base.prefab:2:10: ");
    assert_mentions(htch_last_error(), "glow.png");
    assert_mentions(htch_last_error(), "variant.prefab");
    assert_refused("orphan.prefab", HTCH_NOT_FOUND, "orphan.prefab:1:10: ");
    assert_mentions(htch_last_error(), "base.prefab");
}

/* [G6] */
START_TEST(a_failure_names_every_base_on_the_way) {
    put_texture("image.png");
    put_prefab("a.prefab", "{'base': '@b.prefab'}");
    put_prefab("b.prefab", "{'children': {'x': {'base': '@c.prefab'}}}");
    put_prefab("c.prefab", _i == 0 ? "{'base': '@image.png'}" : "{'base': '@missing.prefab'}");
    assert_status(htch_load(game.assets, "a.prefab", NULL),
                  _i == 0 ? HTCH_BAD_DATA : HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), _i == 0 ? "a base must be a prefab" : "missing.prefab");
    assert_mentions(htch_last_error(), "c.prefab:1:10");
    assert_mentions(htch_last_error(), "; needed by b.prefab:1:29; needed by a.prefab:1:10");
}

static void trace_reference(const htch_reference *reference, void *user) {
    static const char *const kinds[] = {"", "dependency", "base", "link"};
    (void)user;
    trace("%s(%s,%s,%s:%u,%s)", kinds[reference->kind], reference->written, reference->key,
          reference->file, reference->line, htch_status_name(reference->status));
}

/* [F1] Tools can follow references without the game's code. */
START_TEST(inspection_lists_what_is_left_after_the_merge) {
    put_texture("d/a.png");
    put_prefab("d/base.prefab", "{'components': {'s': {'a': '@./a.png', 'b': '@replaced.png'}}}");
    put_prefab("v.prefab", "{'base': '@d/base.prefab',\n'components': {'s': {'b': '@x.prefab'}}}");
    assert_ok(htch_inspect(game.assets, "v.prefab", trace_reference, NULL));
    assert_trace("base(@d/base.prefab,d/base.prefab,v.prefab:1,ok) "
                 "dependency(@./a.png,d/a.png,d/base.prefab:1,ok) "
                 "link(@x.prefab,x.prefab,v.prefab:2,not_loaded)");
}

/* Files 0 to 33, each of which names the next between `before` and `after`. */
static void put_chain(const char *before, const char *after) {
    for (int i = 0; i < 33; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "%d.prefab", i);
        put_prefab(key, "%s'@%d.prefab'%s", before, i + 1, after);
    }
    put_prefab("33.prefab", "{}");
}

/* [L] Bases, and then children. */
START_TEST(chains_stop_at_32) {
    put_chain(_i == 0 ? "{'base': " : "{'children': {'x': {'base': ", _i == 0 ? "}" : "}}}");
    assert_status(htch_load(game.assets, "0.prefab", NULL), HTCH_TOO_LARGE);
    assert_mentions(htch_last_error(), "limit of 32");
    spawn(open_pool(htch_pool_of(game.world, "1.prefab")));
}

/* [L] */
START_TEST(children_that_double_stop_at_4096_instances) {
    put_prefab("0.prefab", "{}");
    for (int i = 1; i <= 30; i++) {
        char key[32];
        (void)snprintf(key, sizeof key, "%d.prefab", i);
        put_prefab(key, "{'children': {'l': {'base': '@%d.prefab'}, 'r': {'base': '@%d.prefab'}}}",
                   i - 1, i - 1);
    }
    release_and_sweep(load_asset("11.prefab"));
    assert_status(htch_load(game.assets, "12.prefab", NULL), HTCH_TOO_LARGE);
    assert_status(htch_load(game.assets, "30.prefab", NULL), HTCH_TOO_LARGE);
    assert_mentions(htch_last_error(), "4096");
}

/* [L] */
START_TEST(the_size_limit_is_a_setting_and_holds_after_merging) {
    start_game(&(htch_assets_desc){.limits = &(htch_limits){.json_size = 1000}}, NULL);
    put_prefab("part.prefab", "{'components': {'c': {'text': '%0600d'}}}", 0);
    put_prefab("one.prefab", "{'children': {'l': {'base': '@part.prefab'}}}");
    put_prefab("two.prefab",
               "{'base': '@one.prefab', 'children': {'r': {'base': '@part.prefab'}}}");
    release_and_sweep(load_asset("one.prefab"));
    assert_status(htch_load(game.assets, "two.prefab", NULL), HTCH_TOO_LARGE);
    assert_mentions(htch_last_error(), "json_size");
}

void add_tests(TCase *tests) {
    use_game(tests);
    tcase_add_test(tests, the_merged_text_has_sorted_keys_and_references_from_the_root);
    tcase_add_test(tests, only_a_loaded_prefab_has_merged_text);
    tcase_add_test(tests, what_a_variant_replaces_need_not_exist);
    tcase_add_test(tests, a_base_is_read_once_and_freed_with_its_last_user);
    tcase_add_test(tests, a_plain_load_holds_dependencies_and_follows_no_link);
    tcase_add_test(tests, links_may_form_a_cycle_and_can_always_be_spawned);
    tcase_add_test(tests, a_cycle_fails_all_who_enter_it_and_can_be_mended);
    tcase_add_test(tests, a_variants_transform_places_its_instances);
    tcase_add_test(tests, a_fault_is_placed_in_its_own_file_and_names_who_asked);
    tcase_add_test(tests, a_missing_file_is_placed_where_it_was_named);
    tcase_add_loop_test(tests, a_failure_names_every_base_on_the_way, 0, 2);
    tcase_add_test(tests, inspection_lists_what_is_left_after_the_merge);
    tcase_add_loop_test(tests, chains_stop_at_32, 0, 2);
    tcase_add_test(tests, children_that_double_stop_at_4096_instances);
    tcase_add_test(tests, the_size_limit_is_a_setting_and_holds_after_merging);
}
