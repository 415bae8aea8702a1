/* What the default allocator keeps between loads goes back to the system, however the loads end. */
#include <stdio.h>
#include <string.h>
#include <uv.h>

#include <hatchery/hatchery.h>

#include "support/check_main.h"
#include "support/wine.h"

#define SIDE 1536
#define TEXTURE_BYTES ((size_t)SIDE * SIDE * 4)
#define TEXTURES 8
#define SLACK (TEXTURE_BYTES / 2)

static htch_assets *assets;
static size_t bytes_before;
static size_t completions;

static size_t resident_bytes(void) {
    size_t bytes = 0;
    ck_assert_int_eq(uv_resident_set_memory(&bytes), 0);
    return bytes;
}

/* Each texture is a TGA of one colour, whose pixels are freed as soon as it has loaded. */
static void start(htch_assets_desc desc) {
    static uint8_t file[18 + SIDE * SIDE / 128 * 5] = {
        [2] = 10, [13] = SIDE >> 8, [15] = SIDE >> 8, [16] = 32, [17] = 0x28,
    };
    memset(file + 18, 0xFF, sizeof file - 18);
    desc.pixels = HTCH_PIXELS_DISCARD;
    desc.workers = 1;
    assert_ok(htch_assets_create(&desc, &assets));
    for (char key[] = "0.tga"; key[0] < '0' + TEXTURES; key[0]++) {
        assert_ok(htch_put(assets, key, file, sizeof file));
    }
    completions = 0;
    bytes_before = resident_bytes();
}

static void on_loaded(const htch_load_event *event, void *user) {
    (void)user;
    assert_ok(event->status);
    assert_ok(htch_asset_release(assets, event->asset));
    completions++;
}

static void request_all(void) {
    for (char key[] = "0.tga"; key[0] < '0' + TEXTURES; key[0]++) {
        assert_ok(htch_load_async(assets, key, &(htch_load_desc){.on_complete = on_loaded}, NULL));
    }
}

static void check_returned_and_destroy(void) {
    ck_assert_uint_lt(resident_bytes(), bytes_before + SLACK);
    assert_ok(htch_assets_destroy(assets));
}

/* [R2] */
START_TEST(after_a_wait) {
    start((htch_assets_desc){0});
    request_all();
    assert_ok(htch_assets_wait(assets, HTCH_FOREVER));
    check_returned_and_destroy();
}
END_TEST

/* [R2] [G8] Even with no time to spare, each update gives one block back. */
START_TEST(after_updates) {
    start((htch_assets_desc){.update_budget = 1e-9});
    request_all();
    while (completions < TEXTURES) {
        uv_sleep(1);
        assert_ok(htch_assets_update(assets));
    }
    for (size_t i = 0; i < TEXTURES; i++) {
        assert_ok(htch_assets_update(assets));
    }
    check_returned_and_destroy();
}
END_TEST

/* [R2] No update follows. */
START_TEST(after_a_blocking_load) {
    start((htch_assets_desc){0});
    assert_ok(htch_load(assets, "0.tga", NULL));
    check_returned_and_destroy();
}
END_TEST

/* [R2] [G11] The loop is woken until the last block has gone. */
START_TEST(on_a_hosts_loop) {
    uv_loop_t loop;
    ck_assert_int_eq(uv_loop_init(&loop), 0);
    start((htch_assets_desc){.loop = &loop, .update_budget = 1e-9});
    request_all();
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_uint_eq(completions, TEXTURES);
    uv_async_t other_work;
    ck_assert_int_eq(uv_async_init(&loop, &other_work, NULL), 0);
    for (size_t i = 0; i < TEXTURES; i++) {
        uv_run(&loop, UV_RUN_NOWAIT);
    }
    check_returned_and_destroy();
    uv_close((uv_handle_t *)&other_work, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}
END_TEST

#define SMALL_TEXTURES 3000

/* Pixels of 36 KiB and of 4 KiB. One more texture is loaded last, and lives on. */
static void load_small_textures(uint8_t side, htch_asset *textures) {
    uint8_t file[18 + 96 * 96 / 128 * 5] = {[2] = 10, [12] = side, [14] = side, [16] = 32};
    memset(file + 18, 0xFF, sizeof file - 18);
    assert_ok(htch_assets_create(NULL, &assets));
    char key[32];
    for (size_t i = 0; i <= SMALL_TEXTURES; i++) {
        (void)snprintf(key, sizeof key, "%zu.tga", i);
        (void)htch_put(assets, key, file, sizeof file);
    }
    bytes_before = resident_bytes();
    for (size_t i = 0; i <= SMALL_TEXTURES; i++) {
        (void)snprintf(key, sizeof key, "%zu.tga", i);
        (void)htch_load(assets, key, &textures[i]);
    }
    ck_assert_uint_eq(htch_assets_get_stats(assets).loaded, SMALL_TEXTURES + 1);
}

/* [R2] Each size, by a sweep and by updates. */
START_TEST(after_many_small_textures) {
    static htch_asset textures[SMALL_TEXTURES + 1];
    /* Windows' heap gives back free pages that lie between blocks, and Wine's does not. */
    if (_i % 2 == 1 && is_wine()) {
        skip_for_lack_of("heap that gives back pages between its blocks");
        return;
    }
    load_small_textures(_i % 2 == 0 ? 96 : 32, textures);
    const size_t allowed = bytes_before + (resident_bytes() - bytes_before) / 10;
    for (size_t i = 0; i < SMALL_TEXTURES; i++) {
        (void)htch_asset_release(assets, textures[i]);
    }
    assert_ok(_i < 2 ? htch_assets_sweep(assets) : htch_assets_add_weight(assets, 10));
    for (int i = 0; _i >= 2 && i < 5000 && resident_bytes() > allowed; i++) {
        (void)htch_assets_update(assets);
        uv_sleep(1);
    }
    ck_assert_uint_le(resident_bytes(), allowed);
    assert_ok(htch_asset_release(assets, textures[SMALL_TEXTURES]));
    assert_ok(htch_assets_destroy(assets));
}
END_TEST

void add_tests(TCase *tests) {
    if (qemu_lacks("measure of resident memory")) {
        return;
    }
    tcase_add_loop_test(tests, after_many_small_textures, 0, 4);
    tcase_add_test(tests, after_a_wait);
    tcase_add_test(tests, after_updates);
    tcase_add_test(tests, after_a_blocking_load);
    tcase_add_test(tests, on_a_hosts_loop);
}
