/* The kinds of asset that this folder brings, and which one a key is. */
#ifndef HTCH_ASSETS_KINDS_H
#define HTCH_ASSETS_KINDS_H

#include <hatchery/texture.h>

#include "assets/kind.h"

/* These four take a clean key. Only the disk can tell the kind of one like "body.atlas#leg", so
 * the first is for a game's call, while that does not hold the lock. */
const asset_kind *htch__kind_of_key(const htch_assets *assets, const char *key);
/* The same with the lock held, on any thread. May unlock. */
const asset_kind *htch__kind_to_load(htch_assets *assets, const char *key);
/* The same for an update, which must not touch the disk: it goes by what a load has found. */
const asset_kind *htch__kind_as_loaded(htch_assets *assets, const char *key);
/* Whether the key is of that kind whatever the disk holds. */
bool htch__kind_is_certain(const htch_assets *assets, const char *key, const asset_kind *kind);

const asset_kind *htch__bytes_kind(void);
const asset_kind *htch__texture_kind(void);
const asset_kind *htch__sprite_kind(void);

/* Given the data of a loaded texture. The frame's address outlasts its reloads. */
const htch_frame *htch__texture_frame(const void *data);

/* The registered type with the longest extension that `key` has, and that length; else NULL and 0.
 */
const asset_kind *htch__custom_kind_of_key(const htch_assets *assets, const char *key,
                                           size_t *longest);
/* Fails unless it is well formed, and no registered type has it. */
htch_status htch__check_extension(const htch_assets *assets, const char *extension);
void htch__custom_types_free(htch_assets *assets);

#endif
