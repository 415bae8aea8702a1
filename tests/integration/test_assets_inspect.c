/* What tools can learn of files and assets. */
#include <stdio.h>
#include <string.h>

#include "support/assets_fixture.h"
#include "support/zip_builder.h"

static char seen[1024];

static void add_reference(const htch_reference *reference, void *user) {
    static const char *const kinds[] = {"", "needs", "base", "link"};
    (void)user;
    const bool has_failed = reference->status != HTCH_OK && reference->status != HTCH_NOT_LOADED;
    ck_assert((reference->error != NULL) == has_failed);
    const size_t used = strlen(seen);
    (void)snprintf(seen + used, sizeof seen - used, "%s:%u %s %s=%s %s\n", reference->file,
                   reference->line, kinds[reference->kind], reference->written, reference->key,
                   htch_status_name(reference->status));
}

static void take_crc(const void *bytes, size_t size, void *user) {
    *(uint32_t *)user = htch_crc32(0, bytes, size);
}

START_TEST(a_file_is_described_and_read_without_loading_it) {
    fixture_start((htch_assets_desc){0});
    const char *path = zip_of_text("game.zip", "Art/S.json", "123456789");
    assert_ok(htch_mount(fixture.assets, path, NULL));
    htch_file_info info;
    assert_ok(htch_file_get_info(fixture.assets, "art/s.json#a", &info));
    ck_assert_str_eq(info.key, "Art/S.json");
    ck_assert_str_eq(info.mount, path);
    ck_assert_uint_eq(info.size, 9);
    uint32_t crc = 0;
    assert_ok(htch_file_read(fixture.assets, info.key, take_crc, &crc));
    ck_assert_uint_eq(crc, 0xCBF43926U);
    ck_assert_uint_eq(fixture_stats().loaded, 0);

    fixture_put("art/s.json", "");
    assert_ok(htch_file_get_info(fixture.assets, "art/s.json", &info));
    ck_assert_ptr_null(info.mount);
    assert_status(htch_file_get_info(fixture.assets, "art/z.json", &info), HTCH_NOT_FOUND);
    assert_status(htch_file_read(fixture.assets, "art/z.json", take_crc, &crc), HTCH_NOT_FOUND);
}
END_TEST

START_TEST(an_asset_knows_its_type_and_sizes) {
    fixture_start((htch_assets_desc){0});
    fixture_put_image("a.png", 2, 2, 0);
    const htch_asset_info info = htch_asset_get_info(fixture.assets, fixture_load("a.png"));
    ck_assert_str_eq(info.type, "texture");
    ck_assert_uint_eq(info.file_size, 18 + 16);
    ck_assert_uint_eq(info.memory, 16);
    fixture_put("a.prefab", "{}");
    const size_t memory = htch_asset_get_info(fixture.assets, fixture_load("a.prefab")).memory;
    ck_assert_uint_eq(fixture_stats().bytes, 16 + memory);
    ck_assert_ptr_null(htch_asset_get_info(fixture.assets, (htch_asset){0}).type);
}
END_TEST

START_TEST(every_broken_reference_is_visited) {
    fixture_start((htch_assets_desc){0});
    fixture_put("fx/a.prefab", "{'base': '@./base.prefab', 'components': {'c': {\n"
                               "'x': '@./gone.png',\n'y': '@bad.note',\n'z': '@next.prefab'}}}");
    fixture_put("fx/base.prefab", "{'components': {'c': {'w': '@OK.txt'}}}");
    fixture_put("ok.txt", "");
    fixture_put("bad.note", "bad");
    assert_status(htch_inspect(fixture.assets, "fx/a.prefab", add_reference, NULL), HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), "fx/a.prefab:2:6: fx/gone.png");
    ck_assert_str_eq(seen, "fx/a.prefab:1 base @./base.prefab=fx/base.prefab ok\n"
                           "fx/base.prefab:1 needs @OK.txt=OK.txt ok\n"
                           "fx/a.prefab:2 needs @./gone.png=fx/gone.png not_found\n"
                           "fx/a.prefab:3 needs @bad.note=bad.note bad_data\n"
                           "fx/a.prefab:4 link @next.prefab=next.prefab not_loaded\n");
}
END_TEST

START_TEST(a_broken_base_does_not_hide_the_other_references) {
    fixture_start((htch_assets_desc){0});
    fixture_put("a.prefab", "{'base': '@gone.prefab', 'components': {'c': {'x': '@x.png'}}}");
    assert_status(htch_inspect(fixture.assets, "a.prefab", add_reference, NULL), HTCH_NOT_FOUND);
    ck_assert_str_eq(seen, "a.prefab:1 base @gone.prefab=gone.prefab not_found\n"
                           "a.prefab:1 needs @x.png=x.png not_loaded\n");
}
END_TEST

START_TEST(a_sprite_names_the_image_that_it_found) {
    fixture_start((htch_assets_desc){0});
    fixture_put("s.json", "{'frames': {'a': {'frame': {'x': 0, 'y': 0, 'w': 1, 'h': 1}}},"
                          "'meta': {'image': 'old.png'}}");
    fixture_put_image("s.png", 1, 1, 0);
    assert_ok(htch_inspect(fixture.assets, "s.json#*", add_reference, NULL));
    ck_assert_str_eq(seen, "s.json:0 needs old.png=s.png ok\n");
}
END_TEST

void add_tests(TCase *tests) {
    use_assets_fixture(tests);
    tcase_add_test(tests, a_file_is_described_and_read_without_loading_it);
    tcase_add_test(tests, an_asset_knows_its_type_and_sizes);
    tcase_add_test(tests, every_broken_reference_is_visited);
    tcase_add_test(tests, a_broken_base_does_not_hide_the_other_references);
    tcase_add_test(tests, a_sprite_names_the_image_that_it_found);
}
