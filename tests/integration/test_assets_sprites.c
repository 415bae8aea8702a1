/* Sprite sheets in the cache. */
#include <stdio.h>

#include "support/assets_fixture.h"

#define FRAME(name, x) "{'filename': '" name "', 'frame': {'x': " #x ", 'y': 0, 'w': 2, 'h': 2}}"

static void put_sheet(const char *key, const char *image) {
    char text[512];
    (void)snprintf(text, sizeof text, "{'frames': [%s], 'meta': {'image': '%s'}}",
                   FRAME("a", 0) "," FRAME("b", 2) "," FRAME("a", 4), image);
    fixture_put(key, text);
}

static const htch_frame *load_frames(const char *key, size_t expected) {
    size_t count = 0;
    const htch_frame *frames = htch_asset_frames(fixture.assets, fixture_load(key), &count);
    ck_assert_uint_eq(count, expected);
    return frames;
}

static uint8_t shade_of(const char *key) {
    return htch_asset_texture(fixture.assets, fixture_load(key))->pixels[0];
}

/* [A8] [A4] */
START_TEST(sprites_share_their_sheet_and_its_texture) {
    fixture_start((htch_assets_desc){0});
    put_sheet("art/Sheet.json", "page.png");
    fixture_put_image("art/page.png", 6, 2, 1);
    const htch_frame *all = load_frames("art/sheet.json#*", 3);
    ck_assert(all[0].x == 0 && all[1].x == 2 && all[2].x == 4);
    ck_assert_str_eq(all[2].name, "a");
    ck_assert_int_eq(load_frames("art/sheet.json#a", 1)->x, 0);
    ck_assert_int_eq(load_frames("ART\\SHEET.JSON#b", 1)->x, 2);
    ck_assert_str_eq(htch_asset_key(fixture.assets, fixture_load("art/sheet.json#b")),
                     "art/Sheet.json#b");
    ck_assert_ptr_eq(all[1].texture,
                     htch_asset_texture(fixture.assets, fixture_load("art/page.png")));
    ck_assert_uint_eq(fixture_stats().files_read, 2);
}
END_TEST

START_TEST(the_sheet_goes_with_its_last_sprite) {
    fixture_start((htch_assets_desc){0});
    put_sheet("s.json", "s.png");
    fixture_put_image("s.png", 6, 2, 1);
    fixture_cache("s.json#a");
    const htch_asset b = fixture_load("s.json#b");
    assert_ok(htch_assets_sweep(fixture.assets));
    ck_assert_str_eq(htch_asset_frames(fixture.assets, b, NULL)->name, "b");
    assert_ok(htch_asset_release(fixture.assets, b));
    assert_ok(htch_assets_sweep(fixture.assets));
    ck_assert_uint_eq(fixture_stats().bytes, 0);
}
END_TEST

/* Each put is a better candidate than the one before, and so makes the sprite stale. */
START_TEST(an_image_is_sought_as_written_then_beside_the_sheet_then_by_its_name) {
    fixture_start((htch_assets_desc){0});
    put_sheet("art/s.json", "../pages/p.png");
    assert_status(htch_load(fixture.assets, "art/s.json#a", NULL), HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), "pages/p.png: not found");
    assert_mentions(htch_last_error(), "needed by art/s.json#a");
    fixture_put_image("art/s.png", 6, 2, 1);
    ck_assert_uint_eq(shade_of("art/s.json#a"), 1);
    fixture_put_image("art/p.png", 6, 2, 2);
    ck_assert_uint_eq(shade_of("art/s.json#a"), 2);
    fixture_put_image("pages/p.png", 6, 2, 3);
    ck_assert_uint_eq(shade_of("art/s.json#a"), 3);

    const char *const strays[] = {"/pages/p.png", "C:\\\\pages\\\\p.png", "../../../p.png"};
    for (size_t i = 0; i < 3; i++) {
        put_sheet("art/s.json", strays[i]);
        ck_assert_uint_eq(shade_of("art/s.json#a"), 2);
    }
}
END_TEST

START_TEST(a_sprite_loads_only_the_pages_that_it_uses) {
    fixture_start((htch_assets_desc){0});
    fixture_put("s.json", "{'textures': [{'image': '0.png', 'frames': [" FRAME(
                              "a", 0) "]},"
                                      "{'image': '1.png', 'frames': [" FRAME("b", 0) "]}]}");
    fixture_put_image("0.png", 2, 2, 10);
    fixture_put_image("1.png", 2, 2, 11);
    ck_assert_uint_eq(shade_of("s.json#b"), 11);
    assert_traced("load:1.png");
    const htch_frame *all = load_frames("s.json#*", 2);
    ck_assert(all[0].texture->pixels[0] == 10 && all[1].texture->pixels[0] == 11);
}
END_TEST

START_TEST(an_animation_can_span_related_sheets) {
    fixture_start((htch_assets_desc){0});
    fixture_put("0.json",
                "{'frames': [" FRAME(
                    "x", 0) "], 'animations': {'run': ['x', 'b']},"
                            "'meta': {'image': '0.png', 'related_multi_packs': ['1.json']}}");
    put_sheet("1.json", "1.png");
    fixture_put_image("0.png", 2, 2, 10);
    fixture_put_image("1.png", 6, 2, 11);
    load_frames("0.json#x", 1);
    ck_assert_uint_eq(fixture_stats().files_read, 2);
    const htch_frame *run = load_frames("0.json#run", 2);
    ck_assert(run[0].texture->pixels[0] == 10 && run[1].texture->pixels[0] == 11);
    assert_status(htch_load(fixture.assets, "0.json#none", NULL), HTCH_NOT_FOUND);
}
END_TEST

/* [G6] */
START_TEST(bad_sprites_are_refused) {
    fixture_start((htch_assets_desc){0});
    fixture_put("s.json", "{'frames': [" FRAME("walk", 0) "," FRAME("far", 4) "]}");
    fixture_put_image("s.png", 5, 2, 1);
    assert_status(htch_load(fixture.assets, "s.json#far", NULL), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "s.json#far: ");
    assert_mentions(htch_last_error(), "s.png");
    assert_status(htch_load(fixture.assets, "s.json#wlak", NULL), HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), "did you mean \"walk\"");
    fixture_put("s.json", "{\n'frames' 1}");
    assert_status(htch_load(fixture.assets, "s.json#walk", NULL), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "s.json:2:10: ");
}
END_TEST

/* [A9] */
START_TEST(frames_follow_their_texture_and_their_sheet) {
    fixture_start((htch_assets_desc){.watch = true});
    put_sheet("s.json", "s.png");
    fixture_put_image("s.png", 6, 2, 1);
    const htch_asset sprite = fixture_load("s.json#b");
    const htch_frame *frame = htch_asset_frames(fixture.assets, sprite, NULL);
    fixture_put_image("s.png", 6, 2, 2);
    fixture_wait();
    ck_assert_uint_eq(frame->texture->pixels[0], 2);
    fixture_forget();

    /* The new frame lies outside the old image. */
    fixture_put("s.json", "{'frames': [" FRAME("b", 8) "]}");
    fixture_put_image("s.png", 10, 2, 3);
    fixture_wait();
    assert_traced("load:s.png reload:s.png unload:s.png reload:s.json#b");
    frame = htch_asset_frames(fixture.assets, sprite, NULL);
    ck_assert(frame->x == 8 && frame->texture->width == 10);
    ck_assert_uint_eq(fixture.logs, 0);
}
END_TEST

/* [A2] [A9] */
START_TEST(a_new_sprite_waits_for_the_reload_of_its_image) {
    fixture_start((htch_assets_desc){.watch = true});
    fixture_put_image("s.png", 2, 2, 1);
    fixture_load("s.png");
    fixture_put_image("s.png", 2000, 2000, 2);
    put_sheet("s.json", "s.png");
    ck_assert_uint_eq(shade_of("s.json#b"), 2);
}
END_TEST

/* [A9] */
START_TEST(an_image_that_shrinks_from_under_a_frame_is_logged) {
    fixture_start((htch_assets_desc){.watch = true});
    put_sheet("s.json", "s.png");
    fixture_put_image("s.png", 6, 2, 1);
    fixture_load("s.json#a");
    fixture_load("s.json#b");
    fixture_put_image("s.png", 3, 2, 1);
    fixture_wait();
    ck_assert_uint_eq(fixture.logs, 1);
    assert_mentions(fixture.log, "error: s.json#b: ");
}
END_TEST

/* [A7] */
START_TEST(a_missing_page_never_takes_another_pages_image) {
    static const char *const images[][2] = {{"S.png", "gone.png"}, {"gone.png", "S.png"}};
    fixture_start((htch_assets_desc){0});
    fixture_put_image("s.png", 2, 2, 10);
    for (size_t i = 0; i < 2; i++) {
        char text[512];
        (void)snprintf(text, sizeof text,
                       "{'textures': [{'image': '%s', 'frames': [%s]}, "
                       "{'image': '%s', 'frames': [%s]}]}",
                       images[i][0], FRAME("a", 0), images[i][1], FRAME("b", 0));
        fixture_put("s.json", text);
        assert_status(htch_load(fixture.assets, "s.json#*", NULL), HTCH_NOT_FOUND);
        assert_mentions(htch_last_error(), "gone.png");
    }
}
END_TEST

#define ATLAS "b.png\nleg\n bounds: 0, 0, 2, 2\nLeg\n bounds: 2, 0, 2, 2\n rotate: 180\n"

static bool decode_nothing(htch_decode *job, void *user) {
    (void)job;
    (void)user;
    return true;
}

static void register_extension(const char *extension) {
    const char *const extensions[] = {extension, NULL};
    const htch_type_desc type = {
        .name = extension, .extensions = extensions, .decode = decode_nothing};
    assert_ok(htch_type_register(fixture.assets, &type));
}

/* [E3] [E4] */
START_TEST(an_atlas_is_a_sheet_unless_the_game_has_another_use_for_the_key) {
    fixture_start((htch_assets_desc){0});
    fixture_put("Body.atlas", ATLAS);
    fixture_put_image("b.png", 4, 2, 1);
    const htch_asset turned = fixture_load("body.atlas#Leg");
    ck_assert_str_eq(htch_asset_key(fixture.assets, turned), "Body.atlas#Leg");
    ck_assert_int_eq(load_frames("body.atlas#leg", 1)->x, 0);
    ck_assert_uint_eq(htch_asset_flips(fixture.assets, turned, 0), HTCH_FLIP_X | HTCH_FLIP_Y);
    ck_assert_uint_eq(htch_asset_flips(fixture.assets, turned, 1), 0);
    ck_assert_uint_eq(htch_asset_flips(fixture.assets, fixture_load("b.png"), 0), 0);
    ck_assert_uint_eq(htch_asset_flips(fixture.assets, (htch_asset){0}, 0), 0);
    ck_assert_str_eq(htch_key_type(fixture.assets, "body.atlas"), "bytes");

    fixture_put("body.atlas#arm", "a file");
    ck_assert_str_eq(fixture_text(fixture_load("BODY.atlas#ARM")), "a file");
    register_extension(".atlas");
    assert_status(htch_load(fixture.assets, "body.atlas#leg", NULL), HTCH_NOT_FOUND);
}
END_TEST

/* [A8] [E1] */
START_TEST(the_longest_extension_gives_the_type) {
    fixture_start((htch_assets_desc){0});
    register_extension(".json");
    register_extension(".map.png");
    ck_assert_str_eq(htch_key_type(fixture.assets, "a.webp"), "bytes");
    for (int i = 0; i < 2; i++) {
        assert_ok(htch_texture_extension_add(fixture.assets, ".WebP"));
    }
    assert_ok(htch_texture_extension_add(fixture.assets, ".image.json"));
    static const char *const types[][2] = {
        {"a.prefab.json", "prefab"}, {"a.json", ".json"},   {"a.map.png", ".map.png"},
        {"a.png", "texture"},        {"a.webp", "texture"}, {"a.image.json", "texture"},
    };
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++) {
        ck_assert_str_eq(htch_key_type(fixture.assets, types[i][0]), types[i][1]);
    }
    fixture_put("a.prefab.json", "{}");
    ck_assert_str_eq(htch_asset_get_info(fixture.assets, fixture_load("a.prefab.json")).type,
                     "prefab");
    register_extension(".webp");
    ck_assert_str_eq(htch_key_type(fixture.assets, "a.webp"), ".webp");

    assert_status(htch_texture_extension_add(fixture.assets, ".json"), HTCH_EXISTS);
    assert_status(htch_texture_extension_add(fixture.assets, ".prefab"), HTCH_EXISTS);
    assert_status(htch_texture_extension_add(fixture.assets, "webp"), HTCH_INVALID);
    assert_status(htch_texture_extension_add(fixture.assets, NULL), HTCH_INVALID);
    assert_status(htch_texture_extension_add(NULL, ".webp"), HTCH_INVALID);
}
END_TEST

static void count_warning(const char *message, void *user) {
    (void)message;
    ++*(int *)user;
}

static int warnings_of(const char *key) {
    int count = 0;
    assert_ok(htch_asset_warnings(fixture.assets, fixture_load(key), count_warning, &count));
    return count;
}

START_TEST(a_sheet_that_uses_another_image_than_its_own_gets_one_warning) {
    fixture_start((htch_assets_desc){0});
    put_sheet("a.json", "art/A.png");
    put_sheet("b.json", "art/a.png");
    fixture_put_image("art/a.png", 6, 2, 1);
    fixture_put_image("a.png", 6, 2, 1);
    ck_assert_int_eq(warnings_of("a.json#*") + warnings_of("b.json#*") + warnings_of("b.json"), 0);
    fixture_put_image("b.png", 6, 2, 1);
    ck_assert_int_eq(warnings_of("b.json#*"), 1);
    assert_status(htch_asset_warnings(fixture.assets, (htch_asset){0}, count_warning, NULL),
                  HTCH_STALE);
    assert_status(htch_asset_warnings(fixture.assets, fixture_load("a.png"), NULL, NULL),
                  HTCH_INVALID);
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, sprites_share_their_sheet_and_its_texture);
    tcase_add_test(tests, the_sheet_goes_with_its_last_sprite);
    tcase_add_test(tests, an_image_is_sought_as_written_then_beside_the_sheet_then_by_its_name);
    tcase_add_test(tests, a_sprite_loads_only_the_pages_that_it_uses);
    tcase_add_test(tests, a_missing_page_never_takes_another_pages_image);
    tcase_add_test(tests, an_animation_can_span_related_sheets);
    tcase_add_test(tests, bad_sprites_are_refused);
    tcase_add_test(tests, frames_follow_their_texture_and_their_sheet);
    tcase_add_test(tests, a_new_sprite_waits_for_the_reload_of_its_image);
    tcase_add_test(tests, an_image_that_shrinks_from_under_a_frame_is_logged);
    tcase_add_test(tests, an_atlas_is_a_sheet_unless_the_game_has_another_use_for_the_key);
    tcase_add_test(tests, the_longest_extension_gives_the_type);
    tcase_add_test(tests, a_sheet_that_uses_another_image_than_its_own_gets_one_warning);
}
