#include "support/load_checks.h"

#include <stdio.h>
#include <string.h>

#include <hatchery/inspect.h>

#include "support/text.h"

#define LISTING_CAPACITY 1024

void assert_key_holds(htch_assets *assets, const char *key, const char *text) {
    htch_asset asset;
    check_status(htch_load(assets, key, &asset), HTCH_OK, key, __FILE__, __LINE__);
    ck_assert_str_eq(htch_asset_bytes(assets, asset, NULL), text);
    assert_ok(htch_asset_release(assets, asset));
}

void assert_key_fails(htch_assets *assets, const char *key, htch_status status,
                      const char *mention) {
    htch_asset asset;
    check_status(htch_load(assets, key, &asset), status, key, __FILE__, __LINE__);
    assert_mentions(htch_last_error(), mention);
}

static bool append_listed(const char *key, void *user) {
    append_separated(user, LISTING_CAPACITY, " ", key);
    return true;
}

void assert_keys_listed(htch_assets *assets, const char *pattern, const char *keys) {
    char listing[LISTING_CAPACITY] = "";
    assert_ok(htch_list(assets, pattern, append_listed, listing));
    ck_assert_str_eq(listing, keys);
}

uint32_t pixel_checksum(htch_assets *assets, const char *key) {
    htch_asset asset;
    check_status(htch_load(assets, key, &asset), HTCH_OK, key, __FILE__, __LINE__);
    const htch_texture *texture = htch_asset_texture(assets, asset);
    const size_t size = (size_t)texture->width * (size_t)texture->height * 4;
    const uint32_t crc = htch_crc32(0, texture->pixels, size);
    assert_ok(htch_asset_release(assets, asset));
    return crc;
}
