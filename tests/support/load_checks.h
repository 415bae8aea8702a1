/* Checks of what a key gives, through the public API. None leaves a reference behind. */
#ifndef HTCH_SUPPORT_LOAD_CHECKS_H
#define HTCH_SUPPORT_LOAD_CHECKS_H

#include <hatchery/hatchery.h>

#include "support/check_main.h"

void assert_key_holds(htch_assets *assets, const char *key, const char *text);
void assert_key_fails(htch_assets *assets, const char *key, htch_status status,
                      const char *mention);
/* `keys` has a space between each two. */
void assert_keys_listed(htch_assets *assets, const char *pattern, const char *keys);
/* The CRC-32 of a texture's pixels. */
uint32_t pixel_checksum(htch_assets *assets, const char *key);

#endif
