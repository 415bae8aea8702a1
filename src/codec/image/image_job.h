/* What the readers of each image format share. A reader parses its header and calls
 * htch__image_set_size. Unless `size_only`, it then makes sure that the file can hold that many
 * pixels, allocates them, and writes every one. If it fails, its caller frees them. */
#ifndef HTCH_CODEC_IMAGE_JOB_H
#define HTCH_CODEC_IMAGE_JOB_H

#include <string.h>

#include "base/endian.h"
#include "base/error.h"
#include "codec/image/image.h"

#define PIXEL_SIZE 4
#define OPAQUE_ALPHA 255

typedef struct image_job {
    const htch_allocator *allocator; /* NULL if `size_only` */
    const htch_limits *limits;
    const uint8_t *bytes;
    size_t size;
    bool size_only;
    const char *format; /* for messages */
    size_t width, height;
    uint8_t *pixels;
    size_t allocated;
    uint64_t spent; /* on the pixels and on working memory */
    unsigned orientation;
} image_job;

htch_status htch__png_read(image_job *job);
htch_status htch__jpeg_read(image_job *job);
htch_status htch__gif_read(image_job *job);
htch_status htch__bmp_read(image_job *job);
htch_status htch__psd_read(image_job *job);
htch_status htch__webp_read(image_job *job);
htch_status htch__cooked_read(image_job *job);
htch_status htch__tga_read(image_job *job);
/* A TGA has no signature, so it is told by a header that makes sense. */
bool htch__is_tga(const uint8_t *bytes, size_t size);

/* Checks the size against the limits. */
htch_status htch__image_set_size(image_job *job, uint32_t width, uint32_t height);
/* Call it before taking working memory, or letting a library take it. HTCH_TOO_LARGE once the
 * decode would pass its limit. */
htch_status htch__image_spend(image_job *job, uint64_t bytes);
/* Allocates the pixels, uninitialised, and `spare` bytes after them. */
htch_status htch__image_allocate(image_job *job, size_t spare);
/* Many writers leave an unused alpha channel at zero. If all of it is, this makes it opaque. */
void htch__image_mend_unused_alpha(image_job *job);
/* Sets the orientation from EXIF data, with or without the "Exif" that JPEG puts before it. */
void htch__image_read_exif(image_job *job, const uint8_t *exif, size_t size);

static inline size_t htch__image_bytes(const image_job *job) {
    return job->width * job->height * PIXEL_SIZE;
}

static inline uint8_t *htch__image_row(const image_job *job, size_t y) {
    return job->pixels + y * job->width * PIXEL_SIZE;
}

/* Whether the file has `count` bytes at `offset`. */
static inline bool htch__image_has(const image_job *job, uint64_t offset, uint64_t count) {
    return offset <= job->size && count <= job->size - offset;
}

static inline void htch__pixel_set(uint8_t *pixel, uint32_t red, uint32_t green, uint32_t blue,
                                   uint32_t alpha) {
    pixel[0] = (uint8_t)red;
    pixel[1] = (uint8_t)green;
    pixel[2] = (uint8_t)blue;
    pixel[3] = (uint8_t)alpha;
}

static inline htch_status htch__image_cut(const image_job *job) {
    return FAILURE(HTCH_BAD_DATA,
                   "the %s is cut short (truncated at %zu bytes); copy or export it again",
                   job->format, job->size);
}

static inline htch_status htch__image_damaged(const image_job *job, const char *why) {
    return FAILURE(HTCH_BAD_DATA, "the %s is damaged: %s; copy or export it again", job->format,
                   why);
}

static inline htch_status htch__image_unsupported(const image_job *job, const char *variant) {
    return FAILURE(HTCH_UNSUPPORTED, "a %s with %s is not supported; export it as PNG", job->format,
                   variant);
}

#endif
