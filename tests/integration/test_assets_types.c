/* Textures and a game's own types. */
#include "support/assets_fixture.h"

static uint8_t uploaded_shade(const htch_texture *texture) {
    return *(const uint8_t *)texture->user;
}

/* [A8] */
START_TEST(a_key_is_typed_by_its_extension) {
    fixture_start((htch_assets_desc){0});
    const char *const types[][2] = {
        {"a.prefab", "prefab"},      {"a.PREFAB.json", "prefab"},
        {"a.json", "bytes"},         {"a.png", "texture"},
        {"a.JPG", "texture"},        {"a.jpeg", "texture"},
        {"a.tga", "texture"},        {"a.bmp", "texture"},
        {"a.gif", "texture"},        {"a.psd", "texture"},
        {"a.json#b.note", "sprite"}, {"a.xml#*", "sprite"},
        {"a#b.note", "note"},        {"png", "bytes"},
    };
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++) {
        ck_assert_str_eq(htch_key_type(fixture.assets, types[i][0]), types[i][1]);
    }
}
END_TEST

START_TEST(a_plain_texture_has_one_frame) {
    fixture_start((htch_assets_desc){0});
    fixture_put_image("a.png", 3, 2, 9);
    const htch_asset asset = fixture_load("a.png");
    const htch_texture *texture = htch_asset_texture(fixture.assets, asset);
    ck_assert(texture->width == 3 && texture->height == 2 && texture->pixels[23] == 9);
    ck_assert_uint_eq(uploaded_shade(texture), 9);
    ck_assert_uint_eq(fixture_stats().bytes, 24);

    size_t count = 0;
    const htch_frame *frame = htch_asset_frames(fixture.assets, asset, &count);
    ck_assert_uint_eq(count, 1);
    ck_assert_ptr_eq(frame->texture, texture);
    ck_assert_str_eq(frame->name, "a.png");
    ck_assert(frame->width == 3 && frame->source_height == 2 && frame->pivot_x == 0.5F);
    ck_assert_ptr_null(htch_asset_bytes(fixture.assets, asset, NULL));
    ck_assert_ptr_null(htch_asset_data(fixture.assets, asset));
}
END_TEST

START_TEST(pixels_can_be_discarded_or_skipped) {
    fixture_start((htch_assets_desc){.pixels = _i == 0 ? HTCH_PIXELS_DISCARD : HTCH_PIXELS_SKIP});
    fixture_put_image("a.png", 256, 256, 9);
    const size_t before = atomic_load(&fixture.heap.bytes);
    const htch_texture *texture = htch_asset_texture(fixture.assets, fixture_load("a.png"));
    ck_assert(texture->width == 256 && texture->pixels == NULL);
    ck_assert_uint_eq(uploaded_shade(texture), _i == 0 ? 9 : 0);
    ck_assert_uint_eq(fixture_stats().bytes, 0);
    ck_assert_uint_lt(atomic_load(&fixture.heap.bytes), before + 65536);
}
END_TEST

START_TEST(a_hook_that_fails_fails_the_load_and_is_not_undone) {
    fixture_start((htch_assets_desc){0});
    fixture_put_image("refuse.png", 1, 1, 0);
    fixture_put("a.note", "refuse");
    assert_status(htch_load(fixture.assets, "refuse.png", NULL), HTCH_HOOK_FAILED);
    assert_mentions(htch_last_error(), "refuse.png: on_texture_load failed: no video memory");
    assert_status(htch_load(fixture.assets, "a.note", NULL), HTCH_HOOK_FAILED);
    assert_mentions(htch_last_error(), "a refused note");
    ck_assert_uint_eq(fixture.frees, 1);
    assert_traced("");
}
END_TEST

static bool decode_list(htch_decode *job, void *user) {
    job->data = user;
    return htch_decode_depend(job, "./b.txt") == HTCH_OK &&
           htch_decode_depend(job, "../../out.txt") == HTCH_INVALID &&
           htch_decode_depend(job, "../a.txt") == HTCH_OK &&
           htch_decode_depend(job, "fonts/b.txt") == HTCH_OK;
}

static bool name_dependencies(const htch_type_event *event, void *user) {
    for (size_t i = 0; i < event->dependency_count; i++) {
        ((char *)user)[i] = fixture_text(event->dependencies[i])[0];
    }
    return true;
}

/* [A8] */
START_TEST(a_registered_type_outranks_others_and_gets_its_dependencies_in_order) {
    fixture_start((htch_assets_desc){0});
    static char names[4];
    char extension[] = ".png";
    const char *const extensions[] = {extension, ".list.note", NULL};
    const htch_type_desc list = {.name = "list",
                                 .extensions = extensions,
                                 .decode = decode_list,
                                 .on_load = name_dependencies,
                                 .user = names};
    fixture_put_image("fonts/a.png", 1, 1, 0);
    fixture_put("a.txt", "A");
    fixture_put("fonts/b.txt", "B");
    const htch_asset texture = fixture_load("fonts/a.png");
    assert_ok(htch_type_register(fixture.assets, &list));
    extension[1] = 'x';

    ck_assert_ptr_eq(htch_asset_data(fixture.assets, fixture_load("fonts/a.png")), names);
    ck_assert_str_eq(names, "BAB");
    ck_assert_ptr_nonnull(htch_asset_texture(fixture.assets, texture));
    ck_assert_str_eq(htch_key_type(fixture.assets, "a.LIST.note"), "list");
}
END_TEST

START_TEST(a_type_needs_a_new_name_and_new_extensions) {
    fixture_start((htch_assets_desc){0});
    const char *extensions[] = {".new", NULL};
    htch_type_desc desc = {.name = "note", .extensions = extensions, .decode = decode_list};
    assert_status(htch_type_register(fixture.assets, &desc), HTCH_EXISTS);
    desc.name = "new";
    extensions[0] = ".NOTE";
    assert_status(htch_type_register(fixture.assets, &desc), HTCH_EXISTS);
    extensions[0] = "new";
    assert_status(htch_type_register(fixture.assets, &desc), HTCH_INVALID);
    extensions[0] = NULL;
    assert_status(htch_type_register(fixture.assets, &desc), HTCH_INVALID);
}
END_TEST

START_TEST(a_cycle_is_printed) {
    fixture_start((htch_assets_desc){0});
    fixture_put("self.note", "needs:self.note");
    assert_status(htch_load(fixture.assets, "self.note", NULL), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "cycle of references: self.note -> self.note");

    fixture_put("a.note", "needs:b.note");
    fixture_put("b.note", "needs:c.prefab");
    fixture_put("c.prefab", "{'components': {'x': {'y': '@a.note'}}}");
    assert_status(htch_load(fixture.assets, "a.note", NULL), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "a.note -> b.note -> c.prefab -> a.note");

    load_result results[2];
    fixture_request("a.note", 0, &results[0]);
    fixture_request("c.prefab", 0, &results[1]);
    fixture_wait();
    assert_mentions(results[0].error, "cycle");
    assert_mentions(results[1].error, "cycle");
    ck_assert_uint_eq(fixture_stats().loading, 0);
}
END_TEST

/* [A6] */
START_TEST(a_diamond_is_no_cycle) {
    fixture_start((htch_assets_desc){.workers = 1});
    fixture_put("top.note", "needs:left.note needs:right.note");
    fixture_put("left.note", "needs:leaf.note");
    fixture_put("right.note", "needs:left.note needs:leaf.note");
    fixture_put("leaf.note", "");
    fixture_load("top.note");
    assert_traced("load:leaf.note load:left.note load:right.note load:top.note");
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, a_key_is_typed_by_its_extension);
    tcase_add_test(tests, a_plain_texture_has_one_frame);
    tcase_add_loop_test(tests, pixels_can_be_discarded_or_skipped, 0, 2);
    tcase_add_test(tests, a_hook_that_fails_fails_the_load_and_is_not_undone);
    tcase_add_test(tests, a_registered_type_outranks_others_and_gets_its_dependencies_in_order);
    tcase_add_test(tests, a_type_needs_a_new_name_and_new_extensions);
    tcase_add_test(tests, a_cycle_is_printed);
    tcase_add_test(tests, a_diamond_is_no_cycle);
}
