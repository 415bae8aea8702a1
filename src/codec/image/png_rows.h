/* The fast path for the PNGs that games mostly have: 8-bit RGB and RGBA, not interlaced. It undoes
 * the row filters a whole pixel at a time, in the block that becomes the texture. */
#ifndef HTCH_CODEC_PNG_ROWS_H
#define HTCH_CODEC_PNG_ROWS_H

#include "codec/image/image_job.h"

#if defined(__SSE2__) || defined(_M_X64)
#define HAS_FAST_PNG_ROWS 1

/* `rows` are filtered, with 3 or 4 channels, and end one byte before the end of the job's block.
 * Reading then stays ahead of writing. False if a row has an unknown filter. */
bool htch__png_unfilter(const image_job *job, const uint8_t *rows, size_t channels);

#endif

#endif
