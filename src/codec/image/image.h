/* Images, told by content: PNG, JPEG, TGA, BMP, GIF, PSD, WebP and cooked textures. The pixels are
 * right or there is an error, whose message does not name the file. */
#ifndef HTCH_CODEC_IMAGE_H
#define HTCH_CODEC_IMAGE_H

#include <hatchery/assets.h>

#include "base/buffer.h"

typedef struct decoded_image {
    int width, height;
    uint8_t *pixels;      /* RGBA8, top row first */
    size_t allocated;     /* the size of the block at `pixels`, which can be a little over theirs */
    unsigned orientation; /* EXIF's, which is not applied; 0 if there is none */
} decoded_image;

/* With no `allocator` it reads only the header, and checks the size against the limits. Beside the
 * file, it takes at most twice `limits->file_size`. `out` is zeroed on failure. */
htch_status htch__image_decode(const htch_allocator *allocator, const void *bytes, size_t size,
                               const htch_limits *limits, decoded_image *out);

/* Frees the pixels, if there are any. The width and height stay. */
void htch__image_free(const htch_allocator *allocator, decoded_image *image);

/* Appends RGBA8 pixels as a cooked texture, the same bytes on every run. HTCH_UNSUPPORTED in a
 * build without LZ4. */
htch_status htch__image_cook(byte_buffer *out, const uint8_t *pixels, int width, int height);

#endif
