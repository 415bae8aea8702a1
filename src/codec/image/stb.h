/* A private copy of stb_image, on our allocator and under a cap. It trusts its input more than it
 * should, so it only gets files that a reader has checked. */
#ifndef HTCH_CODEC_STB_H
#define HTCH_CODEC_STB_H

#include "codec/image/image_job.h"

/* Stands in for stb_image's own, slower inflate: it supplies a PNG's filtered rows. */
typedef struct row_source {
    size_t size;
    htch_status (*fill)(const void *context, uint8_t *rows);
    const void *context;
} row_source;

/* Decodes `bytes` into the job, whose size is set. `rows` is NULL unless the file is a PNG. */
htch_status htch__stb_decode(image_job *job, const uint8_t *bytes, size_t size,
                             const row_source *rows);

#endif
