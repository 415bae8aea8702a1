/* Deflate and CRC-32, on whole buffers. libdeflate takes its own state from malloc. */
#ifndef HTCH_CODEC_DEFLATE_H
#define HTCH_CODEC_DEFLATE_H

#include <hatchery/base.h>

/* Continues `crc`, which starts at 0. */
uint32_t htch__crc32(uint32_t crc, const void *bytes, size_t size);

/* Inflates a raw stream into exactly `out_size` bytes. Bytes after the stream's end are ignored.
 * HTCH_BAD_DATA if it is damaged or has another size. */
htch_status htch__inflate(const void *in, size_t in_size, void *out, size_t out_size);

/* The same for a stream whose size is not known. HTCH_TOO_LARGE if `capacity` is too small. */
htch_status htch__inflate_up_to(const void *in, size_t in_size, void *out, size_t capacity,
                                size_t *out_size);

/* No stream of `in_size` bytes inflates to more: a larger claim is false, and needs no memory. */
uint64_t htch__inflate_bound(uint64_t in_size);

/* Makes a raw stream, the same for the same bytes on every run. `*out_size` is 0 if it does not fit
 * in `capacity`: give the input's size less one, and store what does not shrink. */
htch_status htch__deflate(const void *in, size_t in_size, void *out, size_t capacity,
                          size_t *out_size);

#endif
