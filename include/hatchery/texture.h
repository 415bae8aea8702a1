/** @file
 * Textures, and the frames of sprite sheets.
 */
#ifndef HATCHERY_TEXTURE_H
#define HATCHERY_TEXTURE_H

#include <hatchery/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct htch_texture {
    int width, height;
    const uint8_t *pixels; /**< RGBA8, top row first; NULL when discarded or skipped. */
    void *user;            /**< The game's GPU texture, set in `on_texture_load`. */
} htch_texture;

/** Makes `bytes`, such as its video memory, count for the texture in the memory budget and the
 * stats, beside the pixels that are kept. A second call replaces the first.
 * Call from: that texture's `on_texture_load`; anywhere else it only sets the last error. */
HTCH_API void htch_texture_set_extra_memory(htch_texture *texture, size_t bytes);

/** A rectangle of a texture. */
typedef struct htch_frame {
    const htch_texture *texture;
    const char *name;
    int x, y, width, height; /**< Upright size: a rotated frame covers height x width. */
    bool rotated;            /**< Stored a quarter turn clockwise. */
    int offset_x, offset_y, source_width, source_height; /**< Before trimming. */
    float pivot_x, pivot_y; /**< As a fraction of the source size; 0.5 unless the sheet says. */
    double duration;        /**< 0 unless the sheet says. */
} htch_frame;

/** Returns a texture, or the texture of a sprite's first frame; NULL for any other asset or a stale
 * handle. The manager owns it, until the asset is freed or reloaded, and a texture that reloads
 * keeps its address. Call from: top level, a callback or a resource hook. */
HTCH_API const htch_texture *htch_asset_texture(htch_assets *assets, htch_asset asset);

/** Returns a sprite's frames in playing order, and their number in `count` (which may be NULL). A
 * plain texture has one. Any other asset or a stale handle gives NULL and 0. The manager owns the
 * frames, until the asset is freed or reloaded.
 * Call from: top level, a callback or a resource hook. */
HTCH_API const htch_frame *htch_asset_frames(htch_assets *assets, htch_asset asset, size_t *count);

/** The ways in which a frame can be stored mirrored. */
typedef enum htch_flip {
    HTCH_FLIP_X = 1, /**< Left for right. */
    HTCH_FLIP_Y = 2  /**< Top for bottom. */
} htch_flip;

/** Returns the htch_flip bits of one of htch_asset_frames(): turn the frame upright, then mirror it
 * so, within its own rectangle. It is 0 for a plain texture, any other asset, a stale handle or a
 * `frame` past the last. Call from: top level, a callback or a resource hook. */
HTCH_API uint32_t htch_asset_flips(htch_assets *assets, htch_asset asset, size_t frame);

/** Loads keys that end in `extension`, such as ".webp", as textures from now on. Their format is
 * told by content. Adding one again does nothing. Returns HTCH_INVALID for text that is no
 * extension, and HTCH_EXISTS if prefabs or a registered type have it. Call from: top level or a
 * callback. */
HTCH_API htch_status htch_texture_extension_add(htch_assets *assets, const char *extension);

#ifdef __cplusplus
}
#endif

#endif
