/* The two ways from a PNG's filtered rows to its pixels. */
#ifndef HTCH_CODEC_PNG_ROWS_H
#define HTCH_CODEC_PNG_ROWS_H

#include "codec/image/image_job.h"

#define UNKNOWN_FILTER "a row has an unknown filter"

#if defined(__SSE2__) || defined(_M_X64)
#define HAS_FAST_PNG_ROWS 1

/* For the PNGs that games mostly have: 8-bit RGB and RGBA, not interlaced. It works a whole pixel
 * at a time, in the block that becomes the texture. `rows` end one byte before the end of that
 * block, so reading stays ahead of writing. False if a row has an unknown filter. */
bool htch__png_unfilter(const image_job *job, const uint8_t *rows, size_t channels);
#endif

/* Stands in for stb_image's own, slower inflate. */
typedef struct row_source {
    size_t size;
    htch_status (*fill)(const void *context, uint8_t *rows);
    const void *context;
} row_source;

/* For any other PNG. stb_image trusts its input, so `file` has been checked. */
htch_status htch__stb_decode(image_job *job, const byte_buffer *file, const row_source *rows);

#endif
