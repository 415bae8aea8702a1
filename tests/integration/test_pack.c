#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>
#if !defined(_WIN32)
#include <sys/resource.h>
#endif

#include "os/file.h"
#include "support/load_checks.h"
#include "support/scratch.h"
#include "support/test_allocator.h"
#include "support/track.h"
#include "support/zip_builder.h"

#define EVERYDAY HATCHERY_SOURCE_DIR "/tests/data/everyday/"

static test_allocator heap;
static htch_assets *assets;
static const char *output;

static void set_up(void) {
    test_allocator_init(&heap);
    assert_ok(htch_assets_create(&(htch_assets_desc){.allocator = &heap.allocator}, &assets));
    output = scratch_write_text("out/game.zip", "old");
    scratch_write_text("game/B/Sheet.json", "{}{}{}{}{}{}{}{}{}{}{}{}");
    scratch_write_text("game/é", "");
    assert_ok(htch_mount(assets, scratch_path("game"), NULL));
    assert_ok(htch_put(assets, "a", "put", 3));
}

static void tear_down(void) {
    assert_ok(htch_assets_destroy(assets));
    ck_assert_uint_eq(heap.blocks, 0);
}

/* The old file is whole, and no temporary one is left beside it. */
static void assert_output_untouched(void) {
    const htch_mount_desc desc = {.at = "out"};
    assert_ok(htch_mount(assets, scratch_path("out"), &desc));
    assert_keys_listed(assets, "out/**", "out/game.zip");
    assert_key_holds(assets, "out/game.zip", "old");
    assert_ok(htch_unmount(assets, scratch_path("out")));
}

static void mount_output(void) {
    assert_ok(htch_mount(assets, output, &(htch_mount_desc){.at = "packed"}));
}

/* [A3] A pack uses each file's own spelling, once. */
START_TEST(packs_the_keys_given) {
    static const char *const keys[] = {"É", "b\\sheet.json#run", "b/SHEET.json"};
    assert_ok(htch_pack(assets, output, &(htch_pack_desc){.keys = keys, .key_count = 3}));
    size_t size = 0;
    uint8_t *bytes = read_whole_file(output, &size);
    ck_assert_uint_eq(bytes[size - 12], 2); /* the count in the end record */
    free(bytes);
    mount_output();
    assert_keys_listed(assets, "packed/**", "packed/B/Sheet.json packed/é");
    assert_key_holds(assets, "packed/b/sheet.json", "{}{}{}{}{}{}{}{}{}{}{}{}");
}
END_TEST

START_TEST(packs_onto_a_mounted_archive) {
    zip_of_text("out/game.zip", "older", "older");
    uv_fs_t request;
    ck_assert_int_eq(uv_fs_chmod(NULL, &request, output, 0640, NULL), 0);
    uv_fs_req_cleanup(&request);
    file_facts before;
    ck_assert_int_eq(htch__file_examine(output, &before), 0);
    assert_ok(htch_mount(assets, output, NULL));
    const char *path = scratch_link(output, "link.zip") ? scratch_path("link.zip") : output;
    assert_ok(htch_pack(assets, path, NULL));
    assert_key_holds(assets, "older", "older");
    mount_output();
    assert_keys_listed(assets, "packed/*", "packed/a packed/older packed/é");
    file_facts after;
    ck_assert_int_eq(htch__file_examine(output, &after), 0);
    ck_assert_int_eq(after.mode, before.mode);
}
END_TEST

START_TEST(never_packs_itself) {
    output = scratch_write_text("game/game.zip", "old");
    assert_ok(htch_pack(assets, output, NULL));
    mount_output();
    assert_keys_listed(assets, "packed/*", "packed/a packed/é");
}
END_TEST

START_TEST(never_replaces_a_file_that_it_would_pack) {
    static const char *const keys[] = {"b/sheet.json"};
    const htch_pack_desc desc = {.keys = _i == 0 ? NULL : keys, .key_count = (size_t)_i};
    assert_status(htch_pack(assets, scratch_path("game/B/Sheet.json"), &desc), HTCH_INVALID);
    assert_mentions(htch_last_error(), "would destroy the input \"B/Sheet.json\"");
    assert_key_holds(assets, "b/sheet.json", "{}{}{}{}{}{}{}{}{}{}{}{}");
}
END_TEST

START_TEST(tells_its_own_packs_from_other_zips_whatever_their_names) {
    static const char painting[] = "PK\3\4\x14\0\0\0\0\0\x20\x63\x55\x59 and so on";
    const char *path = scratch_write("game/art.kra", painting, sizeof painting);
    assert_status(htch_pack(assets, path, NULL), HTCH_INVALID);
    for (int run = 0; run < 2; run++) {
        assert_ok(htch_pack(assets, scratch_path("game/game.pak"), NULL));
    }
}
END_TEST

START_TEST(a_bad_file_leaves_the_old_pack) {
    static const char *const keys[] = {"b/shet.json"};
    const htch_pack_desc misspelt = {.keys = keys, .key_count = 1};
    assert_status(htch_pack(assets, output, &misspelt), HTCH_NOT_FOUND);
    assert_mentions(htch_last_error(), "did you mean \"B/Sheet.json\"");
    assert_ok(htch_put(assets, "z.png", "no image", 8));
    assert_status(htch_pack(assets, output, &(htch_pack_desc){.cook = true}), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "z.png");
    assert_ok(htch_mount(assets, EVERYDAY "bit-flip.zip", NULL));
    assert_status(htch_pack(assets, output, NULL), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), "bit-flip.zip");
    assert_output_untouched();
}
END_TEST

/* Packs "track", which is noise but for `zeros` bytes, and returns its method: 0 is stored. */
static uint8_t pack_track(htch_assets *packer, size_t size, size_t zeros) {
    uint8_t *track = calloc(1, size);
    ck_assert_ptr_nonnull(track);
    fill_with_noise(track, size - zeros);
    scratch_write("music/track", track, size);
    assert_ok(htch_mount(packer, scratch_path("music"), NULL));
    static const char *const keys[] = {"track"};
    assert_ok(htch_pack(packer, output, &(htch_pack_desc){.keys = keys, .key_count = 1}));

    htch_assets *player = NULL;
    htch_asset asset;
    size_t packed_size = 0;
    assert_ok(htch_assets_create(NULL, &player));
    assert_ok(htch_mount(player, output, NULL));
    assert_ok(htch_load(player, "track", &asset));
    const void *packed = htch_asset_bytes(player, asset, &packed_size);
    ck_assert(packed_size == size && memcmp(packed, track, size) == 0);
    assert_ok(htch_asset_release(player, asset));
    assert_ok(htch_assets_destroy(player));
    free(track);

    uint8_t *zip = read_whole_file(output, NULL);
    const uint8_t method = zip[8];
    free(zip);
    return method;
}

/* [T4] */
START_TEST(stores_what_deflate_barely_shrinks) {
    ck_assert_uint_eq(pack_track(assets, 200000, 9000), 0);
    ck_assert_uint_eq(pack_track(assets, 200000, 12000), 8);
}
END_TEST

/* [T4] */
START_TEST(packs_a_large_video_in_constant_memory) {
    const size_t size = ((size_t)16 << 20) + 1;
    ck_assert_uint_eq(pack_track(assets, size, size / 50), 0);
    ck_assert_uint_lt(heap.peak_bytes, 1 << 20);
    ck_assert_uint_eq(pack_track(assets, size, size - size / 10), 8);
}
END_TEST

/* [T4] [L] */
START_TEST(stores_a_file_past_file_size) {
    htch_assets *limited = NULL;
    const htch_limits limits = {.file_size = 100000};
    assert_ok(htch_assets_create(&(htch_assets_desc){.limits = &limits}, &limited));
    ck_assert_uint_eq(pack_track(limited, 100000, 100000), 8);
    ck_assert_uint_eq(pack_track(limited, 100001, 100001), 0);
    provide_track(limited, TRACK_STORED, 1);
    assert_status(htch_pack(limited, output, NULL), HTCH_BAD_DATA);
    assert_mentions(htch_last_error(), TRACK_KEY ": the entry is damaged");
    assert_ok(htch_assets_destroy(limited));
}
END_TEST

START_TEST(refuses_a_bad_call) {
    assert_status(htch_pack(NULL, output, NULL), HTCH_INVALID);
    assert_status(htch_pack(assets, NULL, NULL), HTCH_INVALID);
    assert_status(htch_pack(assets, output, &(htch_pack_desc){.key_count = 1}), HTCH_INVALID);
    assert_status(htch_pack(assets, scratch_path("out"), NULL), HTCH_IO_ERROR);
    assert_mentions(htch_last_error(), "folder");
    if (scratch_pipe("pipe")) {
        assert_status(htch_pack(assets, scratch_path("pipe"), NULL), HTCH_IO_ERROR);
    }
    const char *orphan = scratch_path("gone/game.zip");
    ck_assert_int_eq(scratch_remove(scratch_path("gone")), 0);
    assert_status(htch_pack(assets, orphan, NULL), HTCH_IO_ERROR);
    assert_mentions(htch_last_error(), orphan);
}
END_TEST

/* A limit on the size of files fails writes as a full disk does: in an entry, or at the end. */
START_TEST(a_full_disk_leaves_the_old_pack) {
#if defined(_WIN32)
    skip_for_lack_of("limit on the size of files");
#else
    static uint32_t noise[100000];
    const size_t count = _i == 0 ? sizeof noise / sizeof noise[0] : 20000;
    for (size_t i = 1; i < count; i++) {
        noise[i] = noise[i - 1] * 1664525 + 1013904223;
    }
    assert_ok(htch_put(assets, "noise", noise, count * sizeof noise[0]));
    struct rlimit usual;
    ck_assert(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &usual) == 0);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){50000, usual.rlim_max}), 0);
    const htch_status status = htch_pack(assets, output, NULL);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_status(status, HTCH_IO_ERROR);
    assert_mentions(htch_last_error(), "game.zip: cannot write");
    assert_output_untouched();
#endif
}
END_TEST

/* [G5] Each allocation fails in turn. In the end the cooked pixels are the same. */
START_TEST(running_out_of_memory_leaves_the_old_pack) {
    htch_pack_desc desc = {0};
#if defined(HATCHERY_HAS_LZ4)
    desc.cook = true;
#endif
    assert_ok(htch_mount(assets, EVERYDAY "backslashes.zip", NULL));
    for (size_t skipped = 0;; skipped++) {
        test_allocator_fail(&heap, skipped, 1);
        const htch_status status = htch_pack(assets, output, &desc);
        test_allocator_fail(&heap, 0, 0);
        if (status == HTCH_OK) {
            break;
        }
        assert_status(status, HTCH_NO_MEMORY);
        assert_output_untouched();
    }
    ck_assert_uint_gt(heap.failures, 20);
    mount_output();
    assert_keys_listed(assets, "packed/**",
                       "packed/B/Sheet.json packed/a packed/gfx/ship.png packed/é");
    ck_assert_uint_eq(pixel_checksum(assets, "packed/gfx/ship.png"), 0x12fdaaa3);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, packs_the_keys_given);
    tcase_add_test(tests, packs_onto_a_mounted_archive);
    tcase_add_test(tests, never_packs_itself);
    tcase_add_loop_test(tests, never_replaces_a_file_that_it_would_pack, 0, 2);
    tcase_add_test(tests, tells_its_own_packs_from_other_zips_whatever_their_names);
    tcase_add_test(tests, a_bad_file_leaves_the_old_pack);
    tcase_add_test(tests, stores_what_deflate_barely_shrinks);
    tcase_add_test(tests, packs_a_large_video_in_constant_memory);
    tcase_add_test(tests, stores_a_file_past_file_size);
    tcase_add_test(tests, refuses_a_bad_call);
    tcase_add_loop_test(tests, a_full_disk_leaves_the_old_pack, 0, 2);
    tcase_add_test(tests, running_out_of_memory_leaves_the_old_pack);
}
